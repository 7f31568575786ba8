# The example page. It builds alone against an installed web build too; see docs/web.md.
cmake_minimum_required(VERSION 3.25)
project(wavekiln_web_example LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(wavekiln REQUIRED)
endif()

set(site "${PROJECT_BINARY_DIR}/site")
add_executable(fractal fractal.cpp)
target_link_libraries(fractal PRIVATE wavekiln::wavekiln $<TARGET_NAME_IF_EXISTS:wavekiln_warnings>)
target_link_options(fractal PRIVATE
  -sEXPORT_ES6 -sENVIRONMENT=web -sEXPORTED_RUNTIME_METHODS=ccall,HEAPU8
  -sJSPI_EXPORTS=use_device,draw)
set_target_properties(fractal PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${site}")
foreach(file index.html page.js gestures.js)
  configure_file(${file} "${site}/${file}" COPYONLY)
endforeach()
