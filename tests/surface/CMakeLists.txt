# Nothing public disappears, and nothing appears unlisted or undocumented.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

function(has_clang result python)
  execute_process(COMMAND "${python}" -c "import clang.cindex" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(WAVEKILN_CLANG_PYTHON python3 HINTS /usr/bin VALIDATOR has_clang REQUIRED
  DOC "A Python that has clang 19's module, for the test of the public surface")

add_test(NAME surface COMMAND "${WAVEKILN_CLANG_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/check.py"
  --build "${PROJECT_BINARY_DIR}")
add_test(NAME surface.unique_types COMMAND "${WAVEKILN_CLANG_PYTHON}" -B
  "${CMAKE_CURRENT_SOURCE_DIR}/unique_types_test.py")
