# Run by CPack between installing and packing: what differs in a .deb from any other installed copy.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(prefix "${CPACK_TEMPORARY_DIRECTORY}/wavekiln${CPACK_PACKAGING_INSTALL_PREFIX}")

# Vulkan's loader would give every program on the machine a driver from share/vulkan. The other folder
# is as deep, so the manifest's relative path holds there, and through a link from the first.
set(data "${prefix}/${CPACK_WAVEKILN_DATADIR}")
if(EXISTS "${data}/vulkan")
  file(RENAME "${data}/vulkan" "${data}/wavekiln")
endif()

# Debian keeps a package's terms in one file.
set(doc "${prefix}/${CPACK_WAVEKILN_DOCDIR}")
file(READ "${doc}/LICENSE" license)
file(RENAME "${doc}/NOTICE" "${doc}/copyright")
file(APPEND "${doc}/copyright" "\n${license}")
file(REMOVE "${doc}/LICENSE")

set(collectives "${CPACK_TEMPORARY_DIRECTORY}/collectives${CPACK_PACKAGING_INSTALL_PREFIX}")
if(EXISTS "${collectives}")
  # Not INSTALL, which would put the DESTDIR that CPack has left set before this path.
  file(COPY "${doc}/copyright" DESTINATION "${collectives}/${CPACK_WAVEKILN_DOCDIR}-collectives"
    DIRECTORY_PERMISSIONS ${CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
endif()
