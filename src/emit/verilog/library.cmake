# Makes the text of the Verilog library's modules part of wavekiln_emit, as library.h declares it.

if(EMSCRIPTEN)
  return()
endif()

file(GLOB modules CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/library/*.v")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
set(entries "")
foreach(module IN LISTS modules)
  cmake_path(GET module STEM name)
  file(READ "${module}" text)
  string(APPEND entries "      {\"${name}\", R\"verilog(${text})verilog\"},\n")
endforeach()
file(CONFIGURE OUTPUT verilog_library.cpp @ONLY CONTENT [[
#include "emit/verilog/library.h"

std::span<const wavekiln::emit::verilog::LibraryModule> wavekiln::emit::verilog::library() {
  static constexpr LibraryModule modules[] = {
@entries@  };
  return modules;
}
]])
target_sources(wavekiln_emit PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/verilog_library.cpp")
