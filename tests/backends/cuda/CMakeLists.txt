if(NOT TARGET wavekiln_backends_cuda)
  return()
endif()

# Stands in for both the driver and NVRTC.
add_library(fake_cuda MODULE fake/defaults.cpp fake/fake.cpp)
target_link_libraries(fake_cuda PRIVATE wavekiln_insides)
set_target_properties(fake_cuda PROPERTIES CXX_VISIBILITY_PRESET default)

wavekiln_add_test_program(cuda GTest::gtest_main)
target_sources(cuda_tests PRIVATE ../every_opcode.cpp)
add_dependencies(cuda_tests fake_cuda)
target_compile_definitions(cuda_tests PRIVATE FAKE_CUDA="$<TARGET_FILE:fake_cuda>")
add_test(NAME cuda COMMAND cuda_tests --gtest_filter=-*.ConformanceKernelsCompile)

set(sources "${CMAKE_CURRENT_BINARY_DIR}/sources")
add_test(NAME conformance.cuda-source COMMAND conformance_tests --generate cuda "${sources}")
add_test(NAME conformance.nvrtc COMMAND cuda_tests --gtest_filter=*.ConformanceKernelsCompile)
add_test(NAME conformance.cuda-clean COMMAND ${CMAKE_COMMAND} -E rm -rf "${sources}")
set_tests_properties(conformance.cuda-source PROPERTIES FIXTURES_SETUP cuda_sources)
set_tests_properties(conformance.cuda-clean PROPERTIES FIXTURES_CLEANUP cuda_sources)
set_tests_properties(conformance.nvrtc PROPERTIES FIXTURES_REQUIRED cuda_sources
  ENVIRONMENT "WAVEKILN_CUDA_SOURCES=${sources}" SKIP_REGULAR_EXPRESSION "SKIPPED")

foreach(tiles warp generic)
  add_test(NAME conformance.cuda-${tiles} COMMAND conformance_tests)
  set_tests_properties(conformance.cuda-${tiles} PROPERTIES
    ENVIRONMENT "WAVEKILN_DEVICE=cuda;WAVEKILN_CUDA_TILES=${tiles}" SKIP_RETURN_CODE 77)
endforeach()

find_path(WAVEKILN_CUDA_HEADERS nvrtc.h
  HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES include
  DOC "The CUDA toolkit's headers, which only a test uses")
if(WAVEKILN_CUDA_HEADERS)
  target_include_directories(cuda_tests SYSTEM PRIVATE "${WAVEKILN_CUDA_HEADERS}")
endif()
