// An extension may be offered with its feature off, so each feature is asked for.
#include "backends/vulkan/hardware.h"

namespace wavekiln::vulkan {
namespace {

bool has_int8_dot_products(const Instance& instance, const Adapter& adapter,
                           const std::vector<VkExtensionProperties>& offered) {
  VkPhysicalDeviceShaderIntegerDotProductProperties dot{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES};
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  link(head, dot,
       adapter.properties.apiVersion >= VK_API_VERSION_1_3 ||
           has_extension(offered, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME));
  instance.vkGetPhysicalDeviceProperties2(adapter.handle, &head);
  return dot.integerDotProduct4x8BitPackedSignedAccelerated != VK_FALSE;
}

}  // namespace

DeviceFeatures hardware_features(const Instance& instance, const Adapter& adapter,
                                 const std::vector<VkExtensionProperties>& offered) {
  DeviceFeatures found{.f64 = adapter.features.core.features.shaderFloat64 != VK_FALSE};
  if (!adapter.info.is_gpu()) return found;  // Whatever else it offers, it emulates.

  VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR};
  VkPhysicalDeviceShaderFloat8FeaturesEXT fp8{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceRayQueryFeaturesKHR rays{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR};
  VkPhysicalDeviceMeshShaderFeaturesEXT meshes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT};
  VkPhysicalDeviceFeatures2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  link(head, bf16, has_extension(offered, VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME));
  link(head, fp8, has_extension(offered, VK_EXT_SHADER_FLOAT8_EXTENSION_NAME));
  link(head, matrices, has_extension(offered, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME));
  // NVIDIA offers ray-tracing pipelines on GPUs with no such cores too, but not ray queries.
  link(head, rays, has_extension(offered, VK_KHR_RAY_QUERY_EXTENSION_NAME));
  link(head, meshes, has_extension(offered, VK_EXT_MESH_SHADER_EXTENSION_NAME));
  instance.vkGetPhysicalDeviceFeatures2(adapter.handle, &head);

  found.f16 = adapter.features.v12.shaderFloat16 != VK_FALSE;
  found.bf16 = bf16.shaderBFloat16Type != VK_FALSE;
  found.fp8 = fp8.shaderFloat8 != VK_FALSE;
  found.int8 = has_int8_dot_products(instance, adapter, offered);
  found.tensor_cores = matrices.cooperativeMatrix != VK_FALSE;
  found.ray_tracing_cores = rays.rayQuery != VK_FALSE;
  found.mesh_shaders = meshes.meshShader != VK_FALSE;
  return found;
}

}  // namespace wavekiln::vulkan
