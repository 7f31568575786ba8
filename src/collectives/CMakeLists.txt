# A library of its own, so that libwavekiln never needs MPI. It sees that one as any user does, and
# has its own copy of src/support.

find_package(MPI 3.0 QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "Leaving out the collectives: they need MPI 3.0 or later, such as libopenmpi-dev")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wavekiln_collectives SHARED ${sources})
target_compile_definitions(wavekiln_collectives PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(wavekiln_collectives
  PUBLIC wavekiln PRIVATE wavekiln_support_archive wavekiln_insides MPI::MPI_C)
target_link_options(wavekiln_collectives PRIVATE
  "$<$<NOT:$<PLATFORM_ID:Darwin>>:LINKER:--exclude-libs,ALL>")
set_source_files_properties(combine.cpp PROPERTIES COMPILE_OPTIONS -O3)
wavekiln_publish_library(wavekiln_collectives collectives CXX)
