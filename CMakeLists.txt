cmake_minimum_required(VERSION 3.25)
project(wavekiln VERSION 0.1.0 DESCRIPTION "A portable GPU compute stack" LANGUAGES C CXX)

set(WAVEKILN_BACKENDS auto CACHE STRING
    "Back ends to build: auto, none, or a list such as cuda,vulkan,cpu. simulated is always built")
set(WAVEKILN_DEPS_DIR "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH
    "Where the set-up script puts what the system's packages do not have")
option(WAVEKILN_BUILD_COMMAND "Build the wavekiln command" ${PROJECT_IS_TOP_LEVEL})
option(WAVEKILN_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WAVEKILN_BUILD_TESTS "Build the tests" OFF)
option(WAVEKILN_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  find_program(WAVEKILN_CCACHE ccache)
  if(WAVEKILN_CCACHE)
    set(CMAKE_CXX_COMPILER_LAUNCHER "${WAVEKILN_CCACHE}")
  endif()
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)
include(cmake/backends.cmake)
include(cmake/khronos.cmake)
include(cmake/gl.cmake)

add_subdirectory(src)
if(WAVEKILN_BUILD_COMMAND)
  add_subdirectory(cli)
endif()
if(WAVEKILN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(WAVEKILN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/install.cmake)

# The library looks beside itself for vendors' libraries, so link those that scripts/setup fetched.
file(GLOB_RECURSE fetched "${WAVEKILN_DEPS_DIR}/nvrtc-*/libnvrtc*.so.*"
     "${WAVEKILN_DEPS_DIR}/wgpu/lib/libwgpu_native.*")
file(MAKE_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
foreach(library IN LISTS fetched)
  cmake_path(GET library FILENAME name)
  file(CREATE_LINK "${library}" "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${name}" SYMBOLIC)
endforeach()
