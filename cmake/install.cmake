# What `cmake --install` copies, which is also what the tarball, the .deb and the wheel hold. Nothing
# in it names the prefix, so the copy may be moved.

include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME wavekiln)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/wavekiln")
set(staged "${PROJECT_BINARY_DIR}/generated/install")
# The build tree is a prefix for find_package too.
set(built_package "${PROJECT_BINARY_DIR}/lib/cmake/wavekiln")

# Sets `result` to the way between two folders of the installed copy.
function(wavekiln_way result from to)
  foreach(folder from to)
    cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}" NORMALIZE)
  endforeach()
  file(RELATIVE_PATH way "${from}" "${to}")
  string(REGEX REPLACE "/$" "" way "${way}")
  set(${result} "${way}" PARENT_SCOPE)
endfunction()

# Lets a target that is installed in `folder` find libwavekiln.
function(wavekiln_reach_libraries target folder)
  wavekiln_way(way "${folder}" "${CMAKE_INSTALL_LIBDIR}")
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH
    "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${way}")
endfunction()

# Installs the imported targets of a component.
function(wavekiln_install_targets component)
  install(EXPORT ${component} NAMESPACE wavekiln:: FILE ${component}Targets.cmake
    DESTINATION "${package_folder}" COMPONENT ${component})
  export(EXPORT ${component} NAMESPACE wavekiln:: FILE "${built_package}/${component}Targets.cmake")
endfunction()

# Installs a library and its file for pkg-config, in a component.
function(wavekiln_install_library target component description requires)
  set(link "-l${target}")
  set(links "")
  if(SKBUILD AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    set(link "-l:$<TARGET_FILE_NAME:${target}>")
    set(links NAMELINK_SKIP)
  endif()
  install(TARGETS ${target} EXPORT ${component} COMPONENT ${component}
    LIBRARY COMPONENT ${component} ${links})
  if(EMSCRIPTEN)
    return()
  endif()
  string(REPLACE "_" "-" name ${target})
  set(folder "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  wavekiln_way(to_prefix "${folder}" .)
  wavekiln_way(to_headers . "${CMAKE_INSTALL_INCLUDEDIR}")
  wavekiln_way(to_libraries . "${CMAKE_INSTALL_LIBDIR}")
  file(READ "${PROJECT_SOURCE_DIR}/cmake/wavekiln.pc.in" text)
  string(CONFIGURE "${text}" text @ONLY)
  file(GENERATE OUTPUT "${staged}/${name}.pc" CONTENT "${text}")
  install(FILES "${staged}/${name}.pc" DESTINATION "${folder}" COMPONENT ${component})
endfunction()

set(components ${WAVEKILN_BUILT_BACKENDS})
wavekiln_install_library(wavekiln wavekiln "${PROJECT_DESCRIPTION}" "")
wavekiln_install_targets(wavekiln)
install(DIRECTORY include/wavekiln TYPE INCLUDE PATTERN collectives.h EXCLUDE)
install(FILES LICENSE NOTICE TYPE DOC)

if(TARGET wavekiln_c)
  wavekiln_reach_libraries(wavekiln_c "${CMAKE_INSTALL_LIBDIR}")
  wavekiln_install_library(wavekiln_c wavekiln "Wavekiln's C API" "")
endif()

# It goes wherever libwavekiln does, which looks for it there.
if(TARGET wavekiln_jit_module)
  install(TARGETS wavekiln_jit_module LIBRARY
    DESTINATION "$<IF:$<PLATFORM_ID:Windows>,${CMAKE_INSTALL_BINDIR},${CMAKE_INSTALL_LIBDIR}>")
endif()

if(TARGET wavekiln_command)
  list(APPEND components command)
  wavekiln_reach_libraries(wavekiln_command "${CMAKE_INSTALL_BINDIR}")
  install(TARGETS wavekiln_command EXPORT wavekiln)
  install(TARGETS wavekiln_checks DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

if(TARGET wavekiln_vulkan)
  list(APPEND components driver)
  set(manifest_folder "${CMAKE_INSTALL_DATADIR}/vulkan/icd.d")
  wavekiln_way(library_folder "${manifest_folder}" "${CMAKE_INSTALL_LIBDIR}")
  configure_file(src/driver/wavekiln_icd.json.in "${staged}/wavekiln_icd.json")
  install(TARGETS wavekiln_vulkan LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  install(FILES "${staged}/wavekiln_icd.json" DESTINATION "${manifest_folder}")
endif()

if(TARGET wavekiln_collectives)
  wavekiln_reach_libraries(wavekiln_collectives "${CMAKE_INSTALL_LIBDIR}")
  wavekiln_install_library(wavekiln_collectives collectives
    "Wavekiln's tensors between processes and machines" "wavekiln = ${PROJECT_VERSION}")
  wavekiln_install_targets(collectives)
  install(FILES include/wavekiln/collectives.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/wavekiln"
    COMPONENT collectives)
else()
  file(REMOVE "${built_package}/collectivesTargets.cmake") # An earlier configuration may have had them.
endif()

# In a wheel, the Python package's folder is the prefix.
if(SKBUILD AND TARGET wavekiln_python)
  wavekiln_reach_libraries(wavekiln_python .)
  install(TARGETS wavekiln_python LIBRARY DESTINATION .)
endif()

configure_file(cmake/wavekilnConfig.cmake.in "${built_package}/wavekilnConfig.cmake" @ONLY)
write_basic_package_version_file("${built_package}/wavekilnConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES "${built_package}/wavekilnConfig.cmake" "${built_package}/wavekilnConfigVersion.cmake"
  DESTINATION "${package_folder}")

if(PROJECT_IS_TOP_LEVEL AND NOT SKBUILD AND NOT EMSCRIPTEN)
  include(cmake/cpack.cmake)
endif()
