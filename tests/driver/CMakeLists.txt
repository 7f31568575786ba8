# The Vulkan driver, through the system's loader: its own tests, and the library's on top of it.
if(NOT TARGET wavekiln_vulkan)
  return()
endif()
find_library(WAVEKILN_VULKAN_LIBRARY NAMES vulkan libvulkan.so.1 REQUIRED)
find_program(WAVEKILN_GLSLANG NAMES glslang glslangValidator HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin"
  REQUIRED)
set(manifest "${PROJECT_BINARY_DIR}/share/vulkan/icd.d/wavekiln_icd.json")

wavekiln_add_test_program(driver wavekiln_khronos_headers "${WAVEKILN_VULKAN_LIBRARY}" GTest::gtest_main)
add_custom_target(driver_test_shaders)
add_dependencies(driver_tests wavekiln_vulkan driver_test_shaders)
set(modules "${PROJECT_BINARY_DIR}/spv/driver")
file(MAKE_DIRECTORY "${modules}")
file(GLOB shaders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/shaders" shaders/*.comp)
foreach(shader IN LISTS shaders)
  string(REPLACE .comp .spv module "${modules}/${shader}")
  add_custom_command(OUTPUT "${module}"
    COMMAND "${WAVEKILN_GLSLANG}" --quiet --target-env vulkan1.3 -g ${shader} -o "${module}"
    DEPENDS shaders/${shader} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/shaders" VERBATIM)
  target_sources(driver_test_shaders PRIVATE "${module}")
endforeach()
# GLSL has no variable pointers.
find_program(WAVEKILN_SPIRV_AS spirv-as HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin" REQUIRED)
set(assembly "${PROJECT_SOURCE_DIR}/tests/shaders/assembly/variable_pointers.spvasm")
set(module "${modules}/variable_pointers.spv")
add_custom_command(OUTPUT "${module}" DEPENDS "${assembly}" VERBATIM
  COMMAND "${WAVEKILN_SPIRV_AS}" --target-env vulkan1.3 "${assembly}" -o "${module}")
target_sources(driver_tests PRIVATE "${module}")
set_source_files_properties(harness.cpp PROPERTIES COMPILE_DEFINITIONS
  "WAVEKILN_MODULES=\"${modules}\";WAVEKILN_MANIFEST=\"${manifest}\"")

# add_validated_test(<name> <program> <filter>)
function(add_validated_test name program filter)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DTOOLS=${WAVEKILN_DEPS_DIR}/vulkan-test"
    "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name}" "-DDRIVER=${manifest}"
    "-DPROGRAM=$<TARGET_FILE:${program}>" "-DARGUMENT=--gtest_filter=${filter}"
    -P "${PROJECT_SOURCE_DIR}/tests/backends/vulkan/run_validated.cmake")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot run here:")
endfunction()

add_validated_test(driver driver_tests -Misuse*)
add_validated_test(driver.conformance conformance_tests -Queues.*)
# The library binds a view together with the rest of its buffer. By default the layer takes all of
# that as touched, and so would object to queues that work on different views at once.
add_validated_test(driver.conformance-queues conformance_tests Queues.*)
set_tests_properties(driver.conformance-queues PROPERTIES
  ENVIRONMENT VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC=0)
add_validated_test(driver.backend vulkan_tests *)
add_validated_test(driver.shaders shaders_tests -Reader*)
# The validation layer would object to these.
add_test(NAME driver.misuse COMMAND driver_tests --gtest_filter=Misuse*)

add_test(NAME driver.exports COMMAND "${CMAKE_NM}" -D --defined-only $<TARGET_FILE:wavekiln_vulkan>)
set(symbol "[0-9a-f]+ T vk_icd")
set_tests_properties(driver.exports PROPERTIES PASS_REGULAR_EXPRESSION
  "^${symbol}GetInstanceProcAddr\n${symbol}GetPhysicalDeviceProcAddr\n${symbol}NegotiateLoaderICDInterfaceVersion\n$")

# If this fails, copy the generated page over the one in docs/.
add_test(NAME driver.command-page COMMAND ${CMAKE_COMMAND} -E compare_files
  "${PROJECT_BINARY_DIR}/generated/driver/vulkan-commands.md"
  "${PROJECT_SOURCE_DIR}/docs/vulkan-commands.md")

add_subdirectory(image)
add_subdirectory(present)
add_subdirectory(graphics)
add_subdirectory(allocation)
