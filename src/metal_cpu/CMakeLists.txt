# A library of its own that has the shape of Metal and runs on the CPU. See docs/metal-cpu.md.

# It lies in GCC's own folder, where find_library does not look.
execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libobjc.so
  OUTPUT_VARIABLE libobjc OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libobjc PARENT_PATH gcc_folder)
if(NOT EXISTS "${gcc_folder}/include/objc/runtime.h")
  message(STATUS "Metal on the CPU is not built: it needs GNU libobjc (libobjc-12-dev)")
  return()
endif()
add_library(wavekiln_objc INTERFACE)
target_compile_options(wavekiln_objc INTERFACE "-idirafter${gcc_folder}/include")
target_link_libraries(wavekiln_objc INTERFACE "${libobjc}")

wavekiln_add_layer(metal_cpu APART USES support lockstep)
set_target_properties(wavekiln_metal_cpu PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_libraries(wavekiln_metal_cpu PRIVATE wavekiln_objc)
wavekiln_embed_text(wavekiln_metal_cpu stdlib stdlib/types.metal stdlib/math.metal
  stdlib/atomic.metal stdlib/simdgroup.metal stdlib/keywords.metal)

add_library(wavekiln_metal_cpu_library SHARED $<TARGET_OBJECTS:wavekiln_metal_cpu>
  $<TARGET_OBJECTS:wavekiln_lockstep> $<TARGET_OBJECTS:wavekiln_support>)
target_link_libraries(wavekiln_metal_cpu_library PRIVATE
  wavekiln_objc Threads::Threads ${CMAKE_DL_LIBS})
# The Objective-C runtime cannot forget a class.
target_link_options(wavekiln_metal_cpu_library PRIVATE LINKER:-z,nodelete)
set_target_properties(wavekiln_metal_cpu_library PROPERTIES
  OUTPUT_NAME wavekiln_metal_cpu LINKER_LANGUAGE CXX)
if(NOT WAVEKILN_BUILD_TESTS)
  set_target_properties(wavekiln_metal_cpu_library PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
