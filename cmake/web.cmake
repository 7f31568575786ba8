# What differs when Emscripten builds the library. docs/web.md says what a page must know.

if(EMSCRIPTEN_VERSION VERSION_LESS 4.0.9)
  message(FATAL_ERROR "This is Emscripten ${EMSCRIPTEN_VERSION}; the web build needs 4.0.9 or later")
endif()

set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
# A page is downloaded before it runs, and its time goes into generated code.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")
add_compile_options(-fwasm-exceptions)

# These serve only SPIR-V shaders, the IR's own tests, or drivers that no browser has.
set(left_out runtime/shader.cpp ir/parse.cpp ir/scanner.cpp tile/hopper/ tile/subgroup/
  tile/workgroup/ emit/cuda/ emit/hip/ emit/msl/ emit/verilog/ backends/webgpu/native/)
list(TRANSFORM left_out PREPEND "/src/")
list(JOIN left_out "|" WAVEKILN_LEFT_OUT)

# Only headers of these are used, so the host's will do. They are linked into a folder of their own,
# because the one that they lie in has the host's C library too.
set(borrowed "${PROJECT_BINARY_DIR}/borrowed")
file(MAKE_DIRECTORY "${borrowed}")
foreach(header fmt/format.h nlohmann/json.hpp xxhash.h)
  string(REGEX MATCH "^[^/]+" entry ${header})
  find_path(WAVEKILN_HOST_${entry} ${header} REQUIRED NO_CMAKE_FIND_ROOT_PATH
    PATHS /usr/local/include /usr/include /opt/homebrew/include)
  file(CREATE_LINK "${WAVEKILN_HOST_${entry}}/${entry}" "${borrowed}/${entry}" SYMBOLIC)
endforeach()
set(WAVEKILN_XXHASH_HEADERS "${borrowed}")
foreach(library fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads)
  if(NOT TARGET ${library})
    add_library(${library} INTERFACE IMPORTED)
    target_include_directories(${library} INTERFACE "${borrowed}")
  endif()
endforeach()
