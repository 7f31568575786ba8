# What `cmake --install` copies. Nothing in it names the prefix, so the copy may be moved.

include(CMakePackageConfigHelpers)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/wavekiln")

install(TARGETS wavekiln EXPORT wavekiln)
install(DIRECTORY include/wavekiln TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# Users need nothing but the library, so its exported target is the whole package.
install(EXPORT wavekiln NAMESPACE wavekiln:: FILE wavekilnConfig.cmake
  DESTINATION "${package_folder}")
write_basic_package_version_file(wavekilnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/wavekilnConfigVersion.cmake" DESTINATION "${package_folder}")

if(TARGET wavekiln_command)
  file(RELATIVE_PATH to_libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
  set_property(TARGET wavekiln_command APPEND PROPERTY INSTALL_RPATH
    "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/${to_libraries}")
  install(TARGETS wavekiln_command)
  install(TARGETS wavekiln_checks DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()
