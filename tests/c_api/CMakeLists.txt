# The C API, through the shared library: from C99, beside the C++ calls, and from ctypes.

find_package(Python3 REQUIRED COMPONENTS Interpreter)
find_program(WAVEKILN_GLSLANG NAMES glslang glslangValidator HINTS "${WAVEKILN_DEPS_DIR}/glslang/bin"
  REQUIRED)
set(shader "${CMAKE_CURRENT_BINARY_DIR}/blend.spv")
add_custom_command(OUTPUT "${shader}" DEPENDS c/blend.comp VERBATIM
  COMMAND "${WAVEKILN_GLSLANG}" --quiet -V "${CMAKE_CURRENT_SOURCE_DIR}/c/blend.comp" -o "${shader}")

file(GLOB sources CONFIGURE_DEPENDS c/*.c)
add_library(c99_objects OBJECT ${sources} "${shader}")
target_link_libraries(c99_objects PUBLIC wavekiln::c wavekiln_warnings Threads::Threads)
target_compile_definitions(c99_objects PRIVATE RELEASE="${PROJECT_VERSION}")
target_compile_options(c99_objects PRIVATE -Wstrict-prototypes -Wconversion)
set_target_properties(c99_objects PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)

add_library(c_api_objects OBJECT parity_test.cpp)
target_link_libraries(c_api_objects PUBLIC
  wavekiln::c wavekiln::wavekiln wavekiln_warnings GTest::gtest_main)
target_compile_options(c_api_objects PRIVATE -O0)

# LeakSanitizer needs no other build of the library, and fails a run that leaves anything behind.
# CUDA hangs under it, so runs that may load a real driver have programs without it.
include(CheckSourceRuns)
set(CMAKE_REQUIRED_LINK_OPTIONS -fsanitize=leak)
check_source_runs(C "int main(void) { return 0; }" WAVEKILN_HAS_LEAK_SANITIZER)
foreach(name c99 c_api)
  foreach(program ${name}_tests ${name}_leak_tests)
    add_executable(${program})
    target_link_libraries(${program} PRIVATE ${name}_objects)
    set_target_properties(${program} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
  endforeach()
  if(WAVEKILN_HAS_LEAK_SANITIZER AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    target_link_options(${name}_leak_tests PRIVATE -fsanitize=leak)
  endif()
endforeach()

add_test(NAME c_api.parity COMMAND c_api_leak_tests --gtest_filter=-*.Platform)
add_test(NAME c_api.platform COMMAND c_api_tests --gtest_filter=*.Platform)
set_tests_properties(c_api.parity PROPERTIES ENVIRONMENT WAVEKILN_DEVICE=simulated)
add_test(NAME c_api.simulated COMMAND c99_leak_tests "${shader}")
add_test(NAME c_api.cpu COMMAND c99_leak_tests "${shader}")
add_test(NAME c_api.cuda COMMAND c99_tests "${shader}")
foreach(backend simulated cpu cuda)
  set_tests_properties(c_api.${backend} PROPERTIES
    ENVIRONMENT WAVEKILN_DEVICE=${backend} SKIP_RETURN_CODE 77)
endforeach()
if(TARGET stand_in_hip)
  add_test(NAME c_api.hip COMMAND c99_leak_tests "${shader}")
  set(stand_in "$<TARGET_FILE:stand_in_hip>")
  set_tests_properties(c_api.hip PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "WAVEKILN_DEVICE=hip;WAVEKILN_HIP_RUNTIME=${stand_in};WAVEKILN_HIPRTC=${stand_in}")
endif()

add_test(NAME c_api.header COMMAND Python3::Interpreter -B -m unittest completeness_test misuse_test
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(c_api.header PROPERTIES
  ENVIRONMENT "WAVEKILN_LIBRARY=$<TARGET_FILE:wavekiln_c>;WAVEKILN_SHADER=${shader}")
