# How every target of the project is compiled, and the rule that folders depend one way.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
# The CPU compiler and the driver are looked for by name.
set(CMAKE_DEBUG_POSTFIX "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# The time goes into generated code, not into ours: -O3 would only slow the build.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

if(EMSCRIPTEN)
  include(cmake/web.cmake)
else()
  find_package(Threads REQUIRED)
  wavekiln_find_package(fmt 9 fmt::fmt-header-only libfmt-dev)
  wavekiln_find_package(nlohmann_json 3.9 nlohmann_json::nlohmann_json nlohmann-json3-dev)
endif()

# A parent project that names no build type has not asked for a slow compiler of kernels.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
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

# wavekiln_check_includes(<target> <path> [USES <folder>...] [PARTS <subfolder>...] [TOP <file>])
#
# The target's build fails if a source under the path includes a header of any other folder than
# those in USES. Each of the PARTS may include those before it. Of the folder's own files, only TOP
# may include any of them.
function(wavekiln_check_includes target path)
  cmake_parse_arguments(PARSE_ARGV 2 rule "" "TOP" "USES;PARTS")
  file(GLOB_RECURSE files "${path}/*.cpp" "${path}/*.h")
  string(JOIN "," allowed ${rule_USES})
  string(JOIN "," parts ${rule_PARTS})
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/${target}.includes-checked")
  add_custom_command(OUTPUT "${stamp}"
    COMMAND ${CMAKE_COMMAND} "-DFOLDER=${path}" "-DALLOWED=${allowed}" "-DPARTS=${parts}"
            "-DTOP=${rule_TOP}" "-DSTAMP=${stamp}"
            -P "${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake"
    DEPENDS ${files} COMMENT "Checking what ${target} includes" VERBATIM)
  target_sources(${target} PRIVATE "${stamp}")
endfunction()

# wavekiln_add_layer(<folder under src> [APART] [OWN_OPTIONS] <options of wavekiln_check_includes>)
#
# Makes the object library wavekiln_<folder> of that folder's sources. APART keeps it out of
# libwavekiln. OWN_OPTIONS is for one that is optimised differently. Several back ends may ask for the
# same folder.
function(wavekiln_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "APART;OWN_OPTIONS" "" "")
  string(REPLACE "/" "_" target "wavekiln_${folder}")
  if(TARGET ${target})
    return()
  endif()
  set(path "${PROJECT_SOURCE_DIR}/src/${folder}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${path}/*.cpp" "${path}/*.h")
  if(WAVEKILN_LEFT_OUT)
    list(FILTER files EXCLUDE REGEX "${WAVEKILN_LEFT_OUT}")
  endif()
  add_library(${target} OBJECT ${files})
  wavekiln_check_includes(${target} "${path}" USES ${folder} ${layer_UNPARSED_ARGUMENTS})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PRIVATE wavekiln_insides)
  if(NOT layer_OWN_OPTIONS)
    wavekiln_use_standard_headers(${target})
  endif()
  if(NOT layer_APART)
    set_property(GLOBAL APPEND PROPERTY WAVEKILN_OBJECTS $<TARGET_OBJECTS:${target}>)
  endif()
endfunction()

# wavekiln_keep_statics(<target>)
#
# For a library that links the support layer and is never unloaded. Its static objects, LLVM's among
# them, outlive exit(), during which other threads may still be at work in it. Waiting for those in
# a handler would not do: what they first construct meanwhile would be destroyed before it ran.
function(wavekiln_keep_statics target)
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    target_link_options(${target} PRIVATE LINKER:--wrap=__cxa_atexit)
  endif()
endfunction()

# wavekiln_publish_library(<target> <name> C|CXX)
#
# Makes the target a library that users link as wavekiln::<name>, which exports only the public API
# of that language.
function(wavekiln_publish_library target name language)
  add_library(wavekiln::${name} ALIAS ${target})
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${wavekiln_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  if(language STREQUAL "C")
    set(abi ${wavekiln_VERSION_MAJOR})
    set(symbols "wk_*;")
  else()
    target_compile_features(${target} PUBLIC cxx_std_20)
    # Source keeps working across releases, but public structs grow, so each minor one has a new soname.
    set(abi ${wavekiln_VERSION_MAJOR}.${wavekiln_VERSION_MINOR})
    # Mangled, as a demangled template begins with its return type.
    set(symbols "_ZN8wavekiln*; _ZN[KRO]8wavekiln*; _ZNK[RO]8wavekiln*; _ZT[ISV]N8wavekiln*;")
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} SOVERSION ${abi} LINKER_LANGUAGE CXX)
  # A wheel cannot hold links, so there the file has the soname for its name.
  if(NOT SKBUILD)
    set_target_properties(${target} PROPERTIES VERSION ${wavekiln_VERSION})
  endif()
  if(UNIX AND NOT APPLE AND NOT EMSCRIPTEN)
    set(exports "${wavekiln_BINARY_DIR}/generated/${target}.map")
    configure_file("${wavekiln_SOURCE_DIR}/cmake/exports.map.in" "${exports}" @ONLY)
    # Threads live on in the library's code, so dlclose must leave it mapped.
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${exports}")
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
