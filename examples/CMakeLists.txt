# Built with Wavekiln, or alone against an installed copy:
#   cmake -S examples -B my-build -DCMAKE_PREFIX_PATH=<prefix> && cmake --build my-build
cmake_minimum_required(VERSION 3.25)
project(wavekiln_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(wavekiln REQUIRED OPTIONAL_COMPONENTS collectives)
endif()

if(EMSCRIPTEN)
  add_subdirectory(web)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(examples first_steps quickstart fused_layer histogram tiled_matmul l2_norm nbody path_tracer fft)
if(UNIX)
  list(APPEND examples failover interop)
endif()
foreach(example IN LISTS examples)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE
    wavekiln::wavekiln ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:wavekiln_warnings>)
endforeach()

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE wavekiln::c $<TARGET_NAME_IF_EXISTS:wavekiln_warnings>)
set_target_properties(from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_subdirectory(pytorch)
if(TARGET wavekiln::collectives)
  add_subdirectory(collectives)
endif()
