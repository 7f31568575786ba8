# Runs PROGRAM on lavapipe under the validation layer, both from TOOLS, and fails on any message of
# the layer's. It also checks synchronisation, and puts every shader module through spirv-val.
# DRIVER may name the manifest of our own driver, to take lavapipe's place.
include("${CMAKE_CURRENT_LIST_DIR}/skip.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/../../find_lavapipe.cmake")

set(driver "${lavapipe}")
set(device llvmpipe)
if(DRIVER)
  set(driver "${DRIVER}")
  set(device "Wavekiln \\(")
endif()
set(layers "${TOOLS}/share/vulkan/explicit_layer.d")
if(NOT driver OR NOT EXISTS "${layers}/VkLayer_khronos_validation.json")
  skip("lavapipe and the validation layer are not both in ${TOOLS}")
endif()

file(REMOVE_RECURSE "${FOLDER}")
file(WRITE "${FOLDER}/vk_layer_settings.txt" "
khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.report_flags = error,warn,perf
khronos_validation.validate_sync = true
khronos_validation.syncval_shader_accesses_heuristic = true
khronos_validation.check_shaders_caching = false
")
set(ENV{VK_LAYER_SETTINGS_PATH} "${FOLDER}/vk_layer_settings.txt")
set(ENV{VK_DRIVER_FILES} "${driver}")
set(ENV{VK_ICD_FILENAMES} "${driver}")
set(ENV{VK_LAYER_PATH} "${layers}")
set(ENV{VK_INSTANCE_LAYERS} VK_LAYER_KHRONOS_validation)
set(ENV{LD_LIBRARY_PATH} "${TOOLS}/lib")
set(ENV{MESA_SHADER_CACHE_DIR} "${FOLDER}/../shader-cache")
set(ENV{WAVEKILN_DEVICE} vulkan)

execute_process(COMMAND "${PROGRAM}" ${ARGUMENT} RESULT_VARIABLE status
                OUTPUT_VARIABLE output ERROR_VARIABLE output ECHO_OUTPUT_VARIABLE ECHO_ERROR_VARIABLE)
if(output MATCHES "Validation (Error|Warning|Performance)")
  message(FATAL_ERROR "The validation layer objected")
elseif(status EQUAL 77)
  skip("no Vulkan device could be opened")
elseif(NOT status EQUAL 0)
  message(FATAL_ERROR "${PROGRAM} ended with ${status}")
elseif(NOT output MATCHES "${device}")
  message(FATAL_ERROR "${PROGRAM} did not run on ${device}")
endif()
