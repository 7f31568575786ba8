# The library: a target for each folder, in the order in which they may depend on each other.

wavekiln_add_layer(support)
find_path(WAVEKILN_XXHASH_HEADERS xxhash.h REQUIRED DOC "xxHash 0.8 or later; only its header is used")
target_include_directories(wavekiln_support SYSTEM PRIVATE "${WAVEKILN_XXHASH_HEADERS}")
target_link_libraries(wavekiln_support PRIVATE nlohmann_json::nlohmann_json)
wavekiln_add_layer(ir USES support)
wavekiln_add_layer(passes USES support ir)
wavekiln_add_layer(interp USES support ir)
wavekiln_add_layer(dsl USES support ir passes)
wavekiln_add_layer(tile USES support ir passes)
if(NOT EMSCRIPTEN)
  wavekiln_add_layer(raster USES support ir passes)
  wavekiln_add_layer(spirv/reader USES support ir passes raster)
  target_link_libraries(wavekiln_spirv_reader PRIVATE wavekiln_spirv_headers)
endif()
wavekiln_add_layer(hal USES support ir)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_subdirectory(lockstep)
  add_subdirectory(metal_cpu)
endif()

# Each back end brings in the folders that only it needs (spirv/writer, emit, simd, jit).
wavekiln_add_layer(backends/simulated USES support ir passes interp tile hal)
foreach(backend IN LISTS WAVEKILN_WANTED_BACKENDS)
  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/backends/${backend}/CMakeLists.txt")
    add_subdirectory(backends/${backend})
  endif()
endforeach()
if(TARGET wavekiln_emit)
  include(emit/verilog/library.cmake)
endif()

if(EMSCRIPTEN)
  add_subdirectory(browser)
else()
  add_subdirectory(driver)
endif()

wavekiln_add_layer(runtime USES support ir passes dsl tile spirv/reader hal)
target_link_libraries(wavekiln_runtime PRIVATE nlohmann_json::nlohmann_json)
wavekiln_add_layer(dispatcher USES support runtime)
wavekiln_add_layer(ops USES support)
# Hundreds of kernel templates, each of which runs once: optimising them would take most of the build.
if(EMSCRIPTEN)
  target_compile_options(wavekiln_ops PRIVATE -Oz)
elseif(NOT MSVC)
  target_compile_options(wavekiln_ops PRIVATE -Og)
endif()

set(built "")
foreach(backend IN LISTS WAVEKILN_WANTED_BACKENDS)
  if(TARGET wavekiln_backends_${backend})
    list(APPEND built ${backend})
    string(TOUPPER ${backend} upper)
    target_compile_definitions(wavekiln_runtime PRIVATE WAVEKILN_WITH_${upper})
  endif()
endforeach()
list(APPEND built simulated)
message(STATUS "Wavekiln back ends: ${built}")
set(WAVEKILN_BUILT_BACKENDS ${built} PARENT_SCOPE)

get_property(objects GLOBAL PROPERTY WAVEKILN_OBJECTS)
if(EMSCRIPTEN)
  add_library(wavekiln STATIC ${objects})
  target_link_libraries(wavekiln INTERFACE wavekiln_page)
else()
  add_library(wavekiln SHARED ${objects})
  target_link_libraries(wavekiln PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endif()
add_library(wavekiln::wavekiln ALIAS wavekiln)
target_include_directories(wavekiln PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(wavekiln PUBLIC cxx_std_20)
# Source keeps working across releases, but public structs grow, so each minor one has a new soname.
set_target_properties(wavekiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINKER_LANGUAGE CXX)

# The same code with nothing hidden, for tests of the insides.
add_library(wavekiln_static STATIC EXCLUDE_FROM_ALL ${objects})
target_link_libraries(wavekiln_static PUBLIC wavekiln_insides)
set_target_properties(wavekiln_static PROPERTIES LINKER_LANGUAGE CXX)

if(TARGET wavekiln_jit_module)
  add_dependencies(wavekiln wavekiln_jit_module)
  add_dependencies(wavekiln_static wavekiln_jit_module)
endif()
