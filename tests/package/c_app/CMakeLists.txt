# A user's project with no C++ in it. It takes the Wavekiln in FOLDER, or else an installed copy.
cmake_minimum_required(VERSION 3.20)
project(c_app LANGUAGES C)

if(FOLDER)
  add_subdirectory("${FOLDER}" wavekiln)
else()
  find_package(wavekiln REQUIRED)
endif()
add_executable(c_app from_c.c)
target_link_libraries(c_app PRIVATE wavekiln::c)
