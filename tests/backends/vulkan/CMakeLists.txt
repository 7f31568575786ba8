if(NOT TARGET wavekiln_backends_vulkan)
  return()
endif()

wavekiln_add_test_program(vulkan wavekiln_khronos_headers)
add_executable(vulkan_canary canary/main.cpp)
target_link_libraries(vulkan_canary PRIVATE wavekiln_static wavekiln_khronos_headers)
add_executable(vulkan_versions versions/main.cpp)
target_include_directories(vulkan_versions PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(vulkan_versions PRIVATE wavekiln_static wavekiln_khronos_headers)

# add_checked_test(<name> <script> <program> [<argument>])
function(add_checked_test name script program)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND}
    "-DTOOLS=${WAVEKILN_DEPS_DIR}/vulkan-test" "-DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name}"
    "-DPROGRAM=$<TARGET_FILE:${program}>" "-DARGUMENT=${ARGN}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/${script}.cmake")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Cannot run here:")
endfunction()

add_checked_test(vulkan run_validated vulkan_tests)
add_checked_test(conformance.vulkan run_validated conformance_tests)
# lavapipe's cooperative matrices are slow to compile, so they get only some of the products.
add_checked_test(conformance.vulkan-subgroup run_validated conformance_tests
  "--gtest_filter=MatrixUnits.Sides*:MatrixUnits.Trips*:MatrixUnits.ASum*:MatmulOf.*/i8:AttentionOf.*/f16")
set_tests_properties(conformance.vulkan-subgroup PROPERTIES ENVIRONMENT WAVEKILN_VULKAN_TILES=subgroup)
add_checked_test(conformance.spirv-val validate_generated conformance_tests
                 $<TARGET_FILE:vulkan_versions>)

add_checked_test(vulkan.debug-printf run_validated vulkan_tests --gtest_filter=*AssertionPrints*/3)
set_tests_properties(vulkan.debug-printf PROPERTIES
  ENVIRONMENT "VK_LAYER_PRINTF_ONLY_PRESET=1;VK_LAYER_PRINTF_TO_STDOUT=1"
  FAIL_REGULAR_EXPRESSION "Validation Error"
  PASS_REGULAR_EXPRESSION
    "100% é -3 0x0002 1.50 -3298534883328 1\n.*exported_test.cpp:[0-9]+: [^\n]*it is 1.5\n.*PASSED")

# Silence means something only if the same checks catch a program that is wrong.
add_checked_test(vulkan.catches-hazard run_validated vulkan_canary hazard)
add_checked_test(vulkan.catches-invalid-module run_validated vulkan_canary invalid-module)
add_checked_test(vulkan.catches-invalid-file validate_generated vulkan_canary)
set_tests_properties(vulkan.catches-hazard PROPERTIES
  PASS_REGULAR_EXPRESSION "SYNC-HAZARD.*The validation layer objected")
set_tests_properties(vulkan.catches-invalid-module PROPERTIES
  PASS_REGULAR_EXPRESSION "(spirv-val|InconsistentSpirv).*The validation layer objected")
set_tests_properties(vulkan.catches-invalid-file PROPERTIES
  PASS_REGULAR_EXPRESSION "spirv-val rejected")

# Known failures of Debian 12's tools, which scripts/setup links where it cannot get newer ones: the
# layer ignores the setting that checks synchronisation, and on Mesa 22.3 the samples' contended
# float atomics lose updates.
if(IS_SYMLINK "${WAVEKILN_DEPS_DIR}/vulkan-test/bin/spirv-val")
  message(STATUS "With the system's Vulkan tools, the hazard, printf and sample tests are left out")
  set_tests_properties(vulkan.catches-hazard vulkan.debug-printf PROPERTIES DISABLED ON)
  set_tests_properties(vulkan PROPERTIES ENVIRONMENT "GTEST_FILTER=-VulkanKernels.SamplesAreRight*")
endif()
