# What `cpack` makes: a tarball of everything, and a .deb. Only the collectives need MPI, so they have
# a .deb of their own.

set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version)
  list(APPEND CPACK_GENERATOR DEB)
endif()
string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_SYSTEM_NAME)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_VENDOR "Wavekiln")
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "Wavekiln's maintainers")
endif()
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
# A source package leaves out what was built or fetched.
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|\\.deps|\\.cache|\\.git)(/|$)")

set(CPACK_DEB_COMPONENT_INSTALL ON)
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS)
set(CPACK_COMPONENTS_GROUPING IGNORE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
set(CPACK_PRE_BUILD_SCRIPTS "${PROJECT_SOURCE_DIR}/cmake/cpack_deb.cmake")
set(CPACK_WAVEKILN_DATADIR "${CMAKE_INSTALL_DATADIR}")
set(CPACK_WAVEKILN_DOCDIR "${CMAKE_INSTALL_DOCDIR}")

set(CPACK_DEBIAN_WAVEKILN_PACKAGE_NAME wavekiln)
set(CPACK_DEBIAN_WAVEKILN_DESCRIPTION
"Write a kernel once in C++, and run it on a GPU or on all cores of the CPU.
This has the library, its headers, the wavekiln command, and a Vulkan driver
for the CPU, which only programs started by `wavekiln exec` see.")
# These are loaded at run time, each by the one feature that needs it.
set(CPACK_DEBIAN_WAVEKILN_PACKAGE_RECOMMENDS "libvulkan1, libegl1, libpng16-16, libx11-xcb1, \
libxcb-shm0, libxcb-xkb1, libxcb-xtest0, libxkbcommon-x11-0")
set(CPACK_DEBIAN_WAVEKILN_PACKAGE_SUGGESTS "g++ (>= 4:12), cmake, pkgconf, libopenblas0-pthread")

set(CPACK_DEBIAN_COLLECTIVES_PACKAGE_NAME wavekiln-collectives)
set(CPACK_DEBIAN_COLLECTIVES_DESCRIPTION
  "All-reduce, all-gather and broadcast of tensors, over MPI and NCCL.")
set(CPACK_DEBIAN_COLLECTIVES_PACKAGE_DEPENDS "wavekiln (= ${PROJECT_VERSION})")

# The public libraries of a package, for ldconfig and for packages that are built against them. One
# whose soname has the minor version is gone from the next minor release.
function(wavekiln_deb_libraries component package)
  set(release ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  math(EXPR next_minor "${PROJECT_VERSION_MINOR} + 1")
  set(lines "")
  foreach(library IN LISTS ARGN)
    get_target_property(abi ${library} SOVERSION)
    string(APPEND lines "lib${library} ${abi} ${package} (>= ${release})")
    if(abi STREQUAL release)
      string(APPEND lines ", ${package} (<< ${PROJECT_VERSION_MAJOR}.${next_minor})")
    endif()
    string(APPEND lines "\n")
  endforeach()
  set(control "${PROJECT_BINARY_DIR}/generated/debian/${package}")
  file(CONFIGURE OUTPUT "${control}/shlibs" CONTENT "${lines}")
  file(CONFIGURE OUTPUT "${control}/triggers" CONTENT "activate-noawait ldconfig\n")
  set(CPACK_DEBIAN_${component}_PACKAGE_CONTROL_EXTRA "${control}/shlibs" "${control}/triggers"
    PARENT_SCOPE)
endfunction()
wavekiln_deb_libraries(WAVEKILN wavekiln wavekiln wavekiln_c)
if(TARGET wavekiln_collectives)
  wavekiln_deb_libraries(COLLECTIVES wavekiln-collectives wavekiln_collectives)
endif()

include(CPack)
