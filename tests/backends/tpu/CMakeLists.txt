if(NOT TARGET wavekiln_backends_tpu OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

add_library(stand_in_pjrt MODULE stand_in/plugin.cpp stand_in/worker.cpp)
target_link_libraries(stand_in_pjrt PRIVATE wavekiln_insides)
target_compile_definitions(stand_in_pjrt PRIVATE
  "PYTHON=\"${WAVEKILN_DEPS_DIR}/python/bin/python\"" "JAX_FOLDER=\"${WAVEKILN_DEPS_DIR}/jax\""
  "WORKER=\"${CMAKE_CURRENT_SOURCE_DIR}/stand_in/worker.py\"")

# XLA compiles each new shape of launch, so the whole suite takes too long for CI.
string(JOIN ":" part Activation.* Arithmetic.* Attention.* Backend* Capabilities.* Cast.* Control.*
  Conv2d.* Copy.* Dot.* Embedding.* Fill.* Float* Function* Halves/* Integer* Ir.* Launch.* Matmul.*
  Memory.* Pitfalls.* Pool2d.* Softmax.* Tile.*)
add_test(NAME conformance.tpu COMMAND conformance_tests "--gtest_filter=${part}")
add_test(NAME random.tpu COMMAND random_tests 0 5 tpu)
set_tests_properties(conformance.tpu random.tpu PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "WAVEKILN_DEVICE=tpu;WAVEKILN_PJRT_PLUGIN=$<TARGET_FILE:stand_in_pjrt>")

wavekiln_add_tests(tpu)
add_dependencies(tpu_tests stand_in_pjrt)
target_compile_definitions(tpu_tests PRIVATE "STAND_IN_PJRT=\"$<TARGET_FILE:stand_in_pjrt>\"")
