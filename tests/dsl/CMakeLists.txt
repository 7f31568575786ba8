wavekiln_add_tests(dsl)

# g++ prints the advice as a template's argument, and clang from version 19 on as the reason for a
# deleted function.
find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(WAVEKILN_CLANG_COMPILER NAMES clang++-19)
set(must_fail Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/must_fail/must_fail.py"
  "${PROJECT_SOURCE_DIR}/include")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_test(NAME dsl.must-fail COMMAND ${must_fail} "${CMAKE_CXX_COMPILER}")
  if(WAVEKILN_CLANG_COMPILER)
    add_test(NAME dsl.must-fail-clang COMMAND ${must_fail} "${WAVEKILN_CLANG_COMPILER}")
  endif()
endif()
