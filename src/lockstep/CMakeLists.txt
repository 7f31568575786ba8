# What the libraries that stand in for vendors' share. None of it is in libwavekiln.

find_library(WAVEKILN_CLANG_LIBRARY libclang-cpp.so.19.1 HINTS /usr/lib/llvm-19/lib)
find_library(WAVEKILN_CLANG_LLVM LLVM-19 HINTS /usr/lib/llvm-19/lib)
find_path(WAVEKILN_CLANG_HEADERS clang/FrontendTool/Utils.h HINTS /usr/lib/llvm-19/include)
if(NOT WAVEKILN_CLANG_LIBRARY OR NOT WAVEKILN_CLANG_LLVM OR NOT WAVEKILN_CLANG_HEADERS)
  message(STATUS "Stand-ins for GPUs are not built: they need libclang-19-dev and libclang-cpp19")
  return()
endif()

add_executable(wavekiln_clang_server EXCLUDE_FROM_ALL ../clang_server/main.cpp)
target_include_directories(wavekiln_clang_server SYSTEM PRIVATE "${WAVEKILN_CLANG_HEADERS}")
target_link_libraries(wavekiln_clang_server PRIVATE
  wavekiln_warnings "${WAVEKILN_CLANG_LIBRARY}" "${WAVEKILN_CLANG_LLVM}")
target_compile_options(wavekiln_clang_server PRIVATE -O0)
set_target_properties(wavekiln_clang_server PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

wavekiln_add_layer(lockstep APART USES support)
set_target_properties(wavekiln_lockstep PROPERTIES EXCLUDE_FROM_ALL ON)
wavekiln_embed_text(wavekiln_lockstep kernel_side kernel_side.h)
add_dependencies(wavekiln_lockstep wavekiln_clang_server)
set_property(SOURCE clang.cpp PROPERTY COMPILE_DEFINITIONS
  WAVEKILN_CLANG_SERVER="$<TARGET_FILE:wavekiln_clang_server>"
  WAVEKILN_CLANG_LIBRARY="${WAVEKILN_CLANG_LIBRARY}")
