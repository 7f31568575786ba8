# Needs nothing of ROCm to build: the runtime, hipRTC and hipBLAS are loaded at run time.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  wavekiln_backend_missing(hip "ROCm is only for 64-bit systems")
  return()
endif()
wavekiln_add_layer(emit USES support ir passes)
wavekiln_add_layer(backends/hip USES support ir passes tile hal emit)
