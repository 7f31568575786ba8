# How every target of the project is compiled, and the rule that folders depend one way.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# The time goes into generated code, not into ours: -O3 would only slow the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

if(EMSCRIPTEN)
  include(cmake/web.cmake)
else()
  find_package(Threads REQUIRED)
  find_package(fmt 9 REQUIRED)
  find_package(nlohmann_json 3.9 REQUIRED)
endif()

add_library(wavekiln_warnings INTERFACE)
if(MSVC)
  target_compile_options(wavekiln_warnings INTERFACE /W4 $<$<BOOL:${WAVEKILN_WERROR}>:/WX>)
else()
  # -Wrestrict misfires inside g++ 12's std::string (GCC bug 105329).
  target_compile_options(wavekiln_warnings INTERFACE
    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    $<$<BOOL:${WAVEKILN_WERROR}>:-Werror>
    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=")
endif()

# What code that sees the library's insides is compiled with.
add_library(wavekiln_insides INTERFACE)
target_include_directories(wavekiln_insides INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(wavekiln_insides SYSTEM INTERFACE
  $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(wavekiln_insides INTERFACE WAVEKILN_BUILDING)
target_link_libraries(wavekiln_insides INTERFACE
  wavekiln_warnings Threads::Threads ${CMAKE_DL_LIBS})

# wavekiln_add_layer(<folder under src> [USES <folder>...] [APART])
#
# Makes the object library wavekiln_<folder> of that folder's sources. The build fails if they
# include a header of any other folder than those in USES. APART keeps it out of libwavekiln.
# Several back ends may ask for the same folder.
function(wavekiln_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "APART" "" "USES")
  string(REPLACE "/" "_" target "wavekiln_${folder}")
  if(TARGET ${target})
    return()
  endif()
  set(path "${PROJECT_SOURCE_DIR}/src/${folder}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${path}/*.cpp" "${path}/*.h")
  if(WAVEKILN_LEFT_OUT)
    list(FILTER files EXCLUDE REGEX "${WAVEKILN_LEFT_OUT}")
  endif()
  string(JOIN "," allowed ${folder} ${layer_USES})
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}.includes-checked")
  add_custom_command(OUTPUT "${stamp}"
    COMMAND ${CMAKE_COMMAND} "-DFOLDER=${path}" "-DALLOWED=${allowed}" "-DSTAMP=${stamp}"
            -P "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake"
    DEPENDS ${files} COMMENT "Checking what src/${folder} includes" VERBATIM)
  add_library(${target} OBJECT ${files} "${stamp}")
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE wavekiln_insides)
  if(NOT layer_APART)
    set_property(GLOBAL APPEND PROPERTY WAVEKILN_OBJECTS $<TARGET_OBJECTS:${target}>)
  endif()
endfunction()

# wavekiln_embed_text(<target> <name> <file>...)
#
# Lets the target include <NAME.inc>, which is a string literal of the files' text.
function(wavekiln_embed_text target name)
  set(literal "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(READ "${file}" text)
    string(REPLACE "#pragma once" "" text "${text}")
    cmake_path(GET file FILENAME title)
    string(APPEND literal "R\"text(#line 1 \"${title}\"\n${text})text\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "@literal@" @ONLY)
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
