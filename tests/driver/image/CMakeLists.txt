# Images through the system's loader. lavapipe runs the same tests, which checks what they expect.

wavekiln_add_tests(driver_image wavekiln_khronos_headers "${WAVEKILN_VULKAN_LIBRARY}")
target_sources(driver_image_tests PRIVATE ../harness.cpp)
target_compile_definitions(driver_image_tests PRIVATE WAVEKILN_GLSLANG="${WAVEKILN_GLSLANG}"
  WAVEKILN_MODULES="${modules}" WAVEKILN_MANIFEST="${manifest}")
add_dependencies(driver_image_tests wavekiln_vulkan)

add_test(NAME driver_image.checked COMMAND driver_image_tests --gtest_filter=ImageShader*:ImageYcbcr*)
set_tests_properties(driver_image.checked PROPERTIES
  ENVIRONMENT WAVEKILN_CHECK=1 FAIL_REGULAR_EXPRESSION "check: ")
add_test(NAME driver_image.lavapipe COMMAND ${CMAKE_COMMAND}
  "-DTOOLS=${WAVEKILN_DEPS_DIR}/vulkan-test" "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/lavapipe"
  "-DPROGRAM=$<TARGET_FILE:driver_image_tests>" -DARGUMENT=--gtest_filter=-OwnImage*
  -P "${PROJECT_SOURCE_DIR}/tests/backends/vulkan/run_validated.cmake")
set_tests_properties(driver_image.lavapipe PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot run here:")
