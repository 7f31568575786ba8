if(NOT TARGET wavekiln_backends_webgpu)
  return()
endif()

add_library(other_wgpu MODULE other_version/library.cpp)
set_target_properties(other_wgpu PROPERTIES CXX_VISIBILITY_PRESET default)

wavekiln_add_test_program(webgpu)
add_dependencies(webgpu_tests other_wgpu)
target_compile_definitions(webgpu_tests PRIVATE OTHER_VERSION="$<TARGET_FILE:other_wgpu>")
target_include_directories(webgpu_tests SYSTEM PRIVATE "${WAVEKILN_DEPS_DIR}/wgpu/include")

# add_lavapipe_test(<name> <subgroups> <program> [<argument>...])
function(add_lavapipe_test name subgroups program)
  list(JOIN ARGN "$<SEMICOLON>" arguments)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DTOOLS=${WAVEKILN_DEPS_DIR}/vulkan-test"
    "-DPROGRAM=$<TARGET_FILE:${program}>" "-DARGUMENT=${arguments}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/run_on_lavapipe.cmake")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot run here:"
    ENVIRONMENT WAVEKILN_WEBGPU_SUBGROUPS=${subgroups})
endfunction()

add_lavapipe_test(webgpu auto webgpu_tests)
add_lavapipe_test(conformance.webgpu native conformance_tests)
add_lavapipe_test(conformance.webgpu-emulated emulated conformance_tests "--gtest_filter=*Subgroup*")
add_lavapipe_test(random.webgpu native random_tests 0 100 webgpu)
add_lavapipe_test(random.webgpu-emulated emulated random_tests 100 50 webgpu)

# With no Vulkan driver, wgpu-native would take OpenGL.
add_test(NAME webgpu.no-driver COMMAND webgpu_tests)
set_tests_properties(webgpu.no-driver PROPERTIES
  ENVIRONMENT "VK_DRIVER_FILES=/none.json;VK_ICD_FILENAMES=/none.json"
  PASS_REGULAR_EXPRESSION "finds no device under Vulkan" SKIP_REGULAR_EXPRESSION "install wgpu-native")

# Debian's own Python has its NumPy.
find_program(WAVEKILN_PYTHON python3 HINTS /usr/bin REQUIRED)
add_test(NAME conformance.tint COMMAND "${WAVEKILN_PYTHON}" -B
  "${CMAKE_CURRENT_SOURCE_DIR}/tint_test.py" $<TARGET_FILE:conformance_tests>)
set_tests_properties(conformance.tint PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
  "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/clients:${PROJECT_SOURCE_DIR}/tests/web;WAVEKILN_BUILD=${PROJECT_BINARY_DIR}")
