# What the libraries that stand in for vendors' share. None of it is in libwavekiln.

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

wavekiln_add_layer(lockstep APART USES support)
set_target_properties(wavekiln_lockstep PROPERTIES EXCLUDE_FROM_ALL ON)
wavekiln_embed_text(wavekiln_lockstep kernel_side kernel_side.h)
