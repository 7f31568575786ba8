# The Python package. After a build, python/ in the build folder can be put on PYTHONPATH.

# The set-up script's environment has nanobind, and what the tests need.
if(NOT SKBUILD AND NOT DEFINED Python_EXECUTABLE AND EXISTS "${WAVEKILN_DEPS_DIR}/python/bin/python")
  set(Python_EXECUTABLE "${WAVEKILN_DEPS_DIR}/python/bin/python")
endif()
find_package(Python 3.11 REQUIRED
  COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
set(WAVEKILN_PYTHON_EXECUTABLE "${Python_EXECUTABLE}" CACHE INTERNAL "What the module is built for")

execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG QUIET HINTS "${nanobind_folder}")
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python package needs nanobind 3.1 for ${Python_EXECUTABLE}; run "
                      "scripts/setup test, or turn WAVEKILN_BUILD_PYTHON off")
endif()

set(package "${PROJECT_BINARY_DIR}/python/wavekiln")
file(GLOB sources CONFIGURE_DEPENDS module/*.cpp)
nanobind_add_module(wavekiln_python STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN wavekiln
  ${sources})
target_link_libraries(wavekiln_python PRIVATE wavekiln::wavekiln wavekiln_warnings Threads::Threads)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(exports "${CMAKE_CURRENT_BINARY_DIR}/exports.map")
  file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: PyInit_*; local: *; };\n")
  target_link_options(wavekiln_python PRIVATE "LINKER:--version-script=${exports}")
endif()
set_source_files_properties(module/module.cpp PROPERTIES
  COMPILE_DEFINITIONS "WAVEKILN_PYTHON_VERSION=\"${PROJECT_VERSION}\"")
set_target_properties(wavekiln_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>")

file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/wavekiln"
  wavekiln/*.py wavekiln/*.pyi wavekiln/py.typed)
foreach(file IN LISTS files)
  add_custom_command(OUTPUT "${package}/${file}"
    COMMAND ${CMAKE_COMMAND} -E copy "${CMAKE_CURRENT_SOURCE_DIR}/wavekiln/${file}" "${package}/${file}"
    DEPENDS "wavekiln/${file}" COMMENT "Copying wavekiln/${file}" VERBATIM)
  target_sources(wavekiln_python PRIVATE "${package}/${file}")
endforeach()
