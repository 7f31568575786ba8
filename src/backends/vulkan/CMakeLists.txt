# The Vulkan back end. It needs only Khronos headers: the loader is opened at run time.

# Elsewhere Vulkan's handles are integers, which std::unique_ptr cannot own.
if(NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  wavekiln_backend_missing(vulkan "it needs a 64-bit target")
  return()
endif()

wavekiln_find_khronos_headers(vulkan_folder Vulkan-Headers vulkan/vulkan_core.h
  "define VK_EXT_shader_float8")
if(NOT vulkan_folder OR NOT WAVEKILN_SPIRV_HEADERS)
  string(CONCAT reason "the Vulkan and SPIR-V headers of Vulkan 1.4.321 are neither installed nor in "
         "${WAVEKILN_DEPS_DIR}/khronos/include, and could not be downloaded from github.com. "
         "Put micromamba on the path, or name a Vulkan SDK in VULKAN_SDK, and configure again")
  wavekiln_backend_missing(vulkan "${reason}")
  return()
endif()
add_library(wavekiln_khronos_headers INTERFACE)
target_include_directories(wavekiln_khronos_headers SYSTEM INTERFACE
  "${vulkan_folder}" "${WAVEKILN_SPIRV_HEADERS}")

wavekiln_add_layer(spirv/writer USES support ir passes)
wavekiln_add_layer(backends/vulkan USES support ir passes tile spirv/writer hal)
target_link_libraries(wavekiln_spirv_writer PRIVATE wavekiln_khronos_headers)
target_link_libraries(wavekiln_backends_vulkan PRIVATE wavekiln_khronos_headers)
