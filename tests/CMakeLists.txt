# The tests. Each folder mirrors one of src/ or cli/, and has a CMakeLists.txt of its own.

find_package(GTest REQUIRED)

# wavekiln_add_test_program(<name> [<library>...])
#
# Makes <name>_tests of the current folder's sources. It lies beside the libraries, which is where
# the code it is linked with looks for the CPU compiler.
function(wavekiln_add_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ops/*.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name}_tests PRIVATE ${ARGN} wavekiln_static GTest::gmock)
  # Tests are long to compile and short to run.
  target_compile_options(${name}_tests PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  set_target_properties(${name}_tests PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
endfunction()

# The usual case: that program, run once.
function(wavekiln_add_tests name)
  wavekiln_add_test_program(${name} ${ARGN} GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt backends/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
