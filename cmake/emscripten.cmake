# A toolchain file for web builds: the Emscripten on the path, or else the one from `scripts/setup web`.

if(NOT WAVEKILN_DEPS_DIR)
  set(WAVEKILN_DEPS_DIR "${CMAKE_CURRENT_LIST_DIR}/../.deps" CACHE PATH
      "Where the set-up script puts what the system's packages do not have")
  get_filename_component(WAVEKILN_DEPS_DIR "${WAVEKILN_DEPS_DIR}" ABSOLUTE)
endif()
file(GLOB fetched_emscripten "${WAVEKILN_DEPS_DIR}/emscripten/lib/emscripten-*")
find_program(WAVEKILN_EMCC NAMES emcc emcc.bat PATHS ${fetched_emscripten})
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WAVEKILN_EMCC)
if(NOT WAVEKILN_EMCC)
  message(FATAL_ERROR "There is no emcc on the path; activate an emsdk, or run scripts/setup web")
endif()

file(REAL_PATH "${WAVEKILN_EMCC}" emscripten_folder)
cmake_path(GET emscripten_folder PARENT_PATH emscripten_folder)
include("${emscripten_folder}/cmake/Modules/Platform/Emscripten.cmake")
