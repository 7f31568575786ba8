# Turns WAVEKILN_BACKENDS into the list of back ends to try, WAVEKILN_WANTED_BACKENDS.

set(every_backend cuda hip metal vulkan webgpu tpu cpu opengl opengles webgl2 fpga)
set(known ${every_backend})
if(EMSCRIPTEN)
  set(known webgpu webgl2)
endif()
if(WAVEKILN_BACKENDS STREQUAL "auto")
  set(WAVEKILN_WANTED_BACKENDS ${known})
else()
  string(REPLACE "," ";" WAVEKILN_WANTED_BACKENDS "${WAVEKILN_BACKENDS}")
  list(TRANSFORM WAVEKILN_WANTED_BACKENDS STRIP)
  list(REMOVE_ITEM WAVEKILN_WANTED_BACKENDS none simulated "")
  list(REMOVE_DUPLICATES WAVEKILN_WANTED_BACKENDS)
  foreach(backend IN LISTS WAVEKILN_WANTED_BACKENDS)
    if(NOT backend IN_LIST known)
      string(JOIN ", " names ${known})
      message(FATAL_ERROR "WAVEKILN_BACKENDS names \"${backend}\"; it takes auto, none, "
                          "or a list of these with commas between: ${names}, simulated")
    endif()
  endforeach()
endif()

# A back end's CMakeLists.txt calls this, and returns, when it lacks something. That is an error
# only if the back end was asked for by name.
function(wavekiln_backend_missing backend reason)
  if(NOT WAVEKILN_BACKENDS STREQUAL "auto")
    message(FATAL_ERROR "The ${backend} back end cannot be built: ${reason}")
  endif()
  message(STATUS "Leaving out the ${backend} back end: ${reason}")
endfunction()
