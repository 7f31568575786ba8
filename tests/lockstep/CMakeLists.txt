# Running a GPU's source on the host. It needs only src/support, so the rest is not linked.
if(TARGET wavekiln_lockstep)
  add_executable(lockstep_tests program_test.cpp
    $<TARGET_OBJECTS:wavekiln_lockstep> $<TARGET_OBJECTS:wavekiln_support>)
  target_include_directories(lockstep_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(lockstep_tests PRIVATE wavekiln_insides GTest::gmock GTest::gtest_main)
  target_compile_options(lockstep_tests PRIVATE -O0)
  add_test(NAME lockstep COMMAND lockstep_tests)
endif()
