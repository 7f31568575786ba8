# Images through the system's loader. lavapipe runs the same tests, which checks what they expect.

find_library(WAVEKILN_VULKAN_LOADER NAMES vulkan libvulkan.so.1)
if(NOT TARGET wavekiln_vulkan OR NOT WAVEKILN_VULKAN_LOADER)
  return()
endif()
find_program(WAVEKILN_GLSLANG NAMES glslang glslangValidator HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin"
  REQUIRED)

wavekiln_add_tests(driver_image wavekiln_khronos_headers "${WAVEKILN_VULKAN_LOADER}")
add_dependencies(driver_image_tests wavekiln_vulkan)
set_source_files_properties(fixture.cpp PROPERTIES
  COMPILE_DEFINITIONS "WAVEKILN_GLSLANG=\"${WAVEKILN_GLSLANG}\"")

set(ours "VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/share/vulkan/icd.d/wavekiln_icd.json")
set_tests_properties(driver_image PROPERTIES ENVIRONMENT "${ours}")
add_test(NAME driver_image.checked COMMAND driver_image_tests --gtest_filter=ImageShader*)
set_tests_properties(driver_image.checked PROPERTIES
  ENVIRONMENT "${ours};WAVEKILN_CHECK=1" FAIL_REGULAR_EXPRESSION "check: ")
add_test(NAME driver_image.lavapipe COMMAND ${CMAKE_COMMAND}
  "-DTOOLS=${WAVEKILN_DEPS_DIR}/vulkan-test" "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/lavapipe"
  "-DPROGRAM=$<TARGET_FILE:driver_image_tests>" -DARGUMENT=--gtest_filter=-OwnImage*
  -P "${PROJECT_SOURCE_DIR}/tests/backends/vulkan/run_validated.cmake")
set_tests_properties(driver_image.lavapipe PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot run here:")
