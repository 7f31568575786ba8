# The Vulkan driver: a library for the system's loader, and the manifest that names it.

function(wavekiln_driver_missing reason)
  message(STATUS "Leaving out the Vulkan driver: ${reason}")
endfunction()

if(NOT TARGET wavekiln_native OR NOT TARGET wavekiln_khronos_headers)
  wavekiln_driver_missing("it needs what the cpu and vulkan back ends need")
  return()
elseif(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  wavekiln_driver_missing("it runs only on Linux")
  return()
endif()
get_target_property(khronos wavekiln_khronos_headers INTERFACE_INCLUDE_DIRECTORIES)
list(GET khronos 0 headers)
set(registry NOTFOUND)
find_file(registry vk.xml PATHS "${headers}/../share/vulkan/registry" "${headers}/../registry"
  NO_DEFAULT_PATH NO_CACHE)
find_package(Python3 3.9 COMPONENTS Interpreter)
if(NOT registry OR NOT Python3_FOUND)
  wavekiln_driver_missing("it needs Python 3.9, and the vk.xml that belongs to ${headers}")
  return()
endif()

# XCB is loaded at run time, so only its headers are looked for.
find_path(WAVEKILN_XCB_HEADERS xcb/shm.h)
set(left_out "")
if(NOT WAVEKILN_XCB_HEADERS)
  message(STATUS "The Vulkan driver will have no X11 surfaces: xcb/shm.h is missing")
  set(left_out VK_KHR_xcb_surface VK_KHR_xlib_surface)
  file(GLOB x11_sources present/x11/*.cpp)
  set_source_files_properties(${x11_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()

# The generator reads the sources, to see which commands they define. It rewrites only what changes.
set(generated "${PROJECT_BINARY_DIR}/generated/driver")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB generator CONFIGURE_DEPENDS generate/*.py)
set(outputs api.h entry_points.inc extensions.inc formats.inc members.inc vulkan-commands.md)
list(TRANSFORM outputs PREPEND "${generated}/")
add_custom_command(OUTPUT "${generated}/stamp" BYPRODUCTS ${outputs}
  COMMAND Python3::Interpreter -B "${CMAKE_CURRENT_SOURCE_DIR}/generate/generate.py"
          "${registry}" "${generated}" ${left_out}
  COMMAND ${CMAKE_COMMAND} -E touch "${generated}/stamp"
  DEPENDS ${generator} ${sources} extensions.txt "${registry}"
  COMMENT "Generating the driver's tables from vk.xml" VERBATIM)
add_custom_target(wavekiln_driver_tables DEPENDS "${generated}/stamp")

wavekiln_add_layer(render APART USES support ir passes raster simd native)
target_compile_definitions(wavekiln_render PRIVATE WAVEKILN_VERSION="${PROJECT_VERSION}")
set(layers support ir passes interp raster spirv/reader simd native render)
wavekiln_add_layer(driver APART USES ${layers} PARTS image graphics present)
add_dependencies(wavekiln_driver wavekiln_driver_tables)
target_link_libraries(wavekiln_driver PRIVATE wavekiln_khronos_headers)
target_compile_definitions(wavekiln_driver PRIVATE VK_NO_PROTOTYPES
  WAVEKILN_VERSION="${PROJECT_VERSION}"
  "WAVEKILN_DRIVER_VERSION=VK_MAKE_API_VERSION(0,${PROJECT_VERSION_MAJOR},${PROJECT_VERSION_MINOR},${PROJECT_VERSION_PATCH})")
target_include_directories(wavekiln_driver SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
if(WAVEKILN_XCB_HEADERS)
  target_include_directories(wavekiln_driver SYSTEM PRIVATE "${WAVEKILN_XCB_HEADERS}")
endif()

add_library(wavekiln_vulkan MODULE)
foreach(layer IN LISTS layers ITEMS driver)
  string(REPLACE "/" "_" layer ${layer})
  target_sources(wavekiln_vulkan PRIVATE $<TARGET_OBJECTS:wavekiln_${layer}>)
endforeach()
add_dependencies(wavekiln_vulkan wavekiln_jit_module)
target_link_libraries(wavekiln_vulkan PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The loader closes the library with each instance, but the pool's threads live on in its code.
target_link_options(wavekiln_vulkan PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic
  LINKER:--gc-sections LINKER:--no-undefined
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
wavekiln_keep_statics(wavekiln_vulkan)
set_target_properties(wavekiln_vulkan PROPERTIES
  LINKER_LANGUAGE CXX LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# A manifest's path to its library is relative to itself, so the tree may be moved.
set(library_folder ../../../lib)
configure_file(wavekiln_icd.json.in "${PROJECT_BINARY_DIR}/share/vulkan/icd.d/wavekiln_icd.json")
