# The Python package against the built command: on an Xvfb, and on a mock of the kernel's uinput.
if(NOT WAVEKILN_HAS_INPUT)
  return()
endif()
find_package(Python3 3.11 COMPONENTS Interpreter REQUIRED)

add_library(mock_uinput MODULE mock_uinput.cpp)
target_link_libraries(mock_uinput PRIVATE wavekiln_warnings)
set_target_properties(mock_uinput PROPERTIES CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

foreach(name server uinput xtest)
  add_test(NAME python.${name} COMMAND Python3::Interpreter -B -W error -m unittest ${name}_test
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(python.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped=" ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/python;WAVEKILN_COMMAND=$<TARGET_FILE:wavekiln_command>;MOCK_UINPUT=$<TARGET_FILE:mock_uinput>")
endforeach()
