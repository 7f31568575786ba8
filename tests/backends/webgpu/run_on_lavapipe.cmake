# Runs PROGRAM on wgpu-native over the lavapipe in the folder TOOLS.
include("${CMAKE_CURRENT_LIST_DIR}/../../find_lavapipe.cmake")

set(status 77)
if(lavapipe)
  set(ENV{VK_DRIVER_FILES} "${lavapipe}")
  set(ENV{VK_ICD_FILENAMES} "${lavapipe}")
  set(ENV{LD_LIBRARY_PATH} "${TOOLS}/lib")
  set(ENV{MESA_SHADER_CACHE_DIR} "${CMAKE_CURRENT_BINARY_DIR}/shader-cache")
  set(ENV{GALLIVM_PERF} nopt)  # Each kernel runs once, so compiling it takes most of the time.
  set(ENV{WAVEKILN_DEVICE} webgpu)
  execute_process(COMMAND "${PROGRAM}" ${ARGUMENT} RESULT_VARIABLE status
                  OUTPUT_VARIABLE output ERROR_VARIABLE output ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE)
endif()
if(status EQUAL 77 AND NOT ",$ENV{WAVEKILN_EXPECT}," MATCHES ",webgpu,")
  message("Cannot run here: it needs wgpu-native, and lavapipe in ${TOOLS}")
elseif(NOT status EQUAL 0)
  message(FATAL_ERROR "${PROGRAM} ended with ${status}")
elseif(NOT output MATCHES "webgpu:0 \\(llvmpipe")
  message(FATAL_ERROR "${PROGRAM} did not run on lavapipe")
endif()
