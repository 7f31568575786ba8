# The Metal-shaped library, through the Objective-C runtime, with MSL that no generator wrote.
if(TARGET wavekiln_metal_cpu_library)
  add_executable(metal_cpu_tests interface_test.cpp language_test.cpp
    $<TARGET_OBJECTS:wavekiln_lockstep> $<TARGET_OBJECTS:wavekiln_support>)
  target_include_directories(metal_cpu_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(metal_cpu_tests PRIVATE
    wavekiln_insides wavekiln_metal_cpu_library wavekiln_objc GTest::gmock GTest::gtest_main)
  target_compile_options(metal_cpu_tests PRIVATE -O0)
  add_test(NAME metal_cpu COMMAND metal_cpu_tests)
endif()
