if(NOT WAVEKILN_BUILD_COMMAND)
  return()
endif()

wavekiln_add_tests(cli wavekiln_command_parts)

# With no GPU, the cuBLAS peer is held to NVIDIA's own headers through a stand-in built on them.
find_path(WAVEKILN_CUBLAS_HEADERS cublas_v2.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES include)
if(WAVEKILN_CUBLAS_HEADERS)
  add_library(fake_cublas MODULE cublas/fake_cublas.cpp)
  target_include_directories(fake_cublas SYSTEM PRIVATE "${WAVEKILN_CUBLAS_HEADERS}")
  set_target_properties(fake_cublas PROPERTIES CXX_VISIBILITY_PRESET default)
  add_dependencies(cli_tests fake_cublas)
  target_compile_definitions(cli_tests PRIVATE FAKE_CUBLAS="$<TARGET_FILE:fake_cublas>")
endif()

function(has_numpy result python)
  execute_process(COMMAND "${python}" -c "import numpy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(WAVEKILN_NUMPY_PYTHON python3 HINTS /usr/bin VALIDATOR has_numpy REQUIRED
  DOC "A Python that has NumPy, for the tests of the command")

string(JOIN "," built ${WAVEKILN_BUILT_BACKENDS})
foreach(command devices run operations launch compile synth bench tune selftest exec speed_table usage)
  add_test(NAME command.${command}
    COMMAND "${WAVEKILN_NUMPY_PYTHON}" -B -m unittest ${command}_test
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(command.${command} PROPERTIES ENVIRONMENT
    "WAVEKILN_COMMAND=$<TARGET_FILE:wavekiln_command>;WAVEKILN_BUILT=${built};WAVEKILN_SHADERS=${PROJECT_BINARY_DIR}/spv")
endforeach()

add_executable(faulty_checks selftest/faulty_checks.cpp)
target_include_directories(faulty_checks PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(faulty_checks PRIVATE wavekiln_checks_parts)
add_executable(small_suite selftest/small_suite.cpp)
target_link_libraries(small_suite PRIVATE GTest::gtest_main)
foreach(program faulty_checks small_suite)
  target_compile_options(${program} PRIVATE -O0)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
endforeach()
set_property(TEST command.selftest APPEND PROPERTY ENVIRONMENT
  "WAVEKILN_SELFTEST_STAND_INS=${CMAKE_CURRENT_BINARY_DIR}")
