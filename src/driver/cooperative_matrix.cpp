// The shapes of VK_KHR_cooperative_matrix.
#include "driver/call.h"
#include "driver/object.h"
#include "driver/subgroups.h"
#include "spirv/reader/read.h"
#include "support/error.h"

namespace wavekiln::driver {
namespace {

VkComponentTypeKHR component_type(DType type) {
  switch (type) {
    case DType::f16: return VK_COMPONENT_TYPE_FLOAT16_KHR;
    case DType::f32: return VK_COMPONENT_TYPE_FLOAT32_KHR;
    case DType::i8: return VK_COMPONENT_TYPE_SINT8_KHR;
    case DType::u8: return VK_COMPONENT_TYPE_UINT8_KHR;
    case DType::i32: return VK_COMPONENT_TYPE_SINT32_KHR;
    case DType::u32: return VK_COMPONENT_TYPE_UINT32_KHR;
    default: internal_error("no matrix is made of this type");
  }
}

}  // namespace

VkResult api::get_physical_device_cooperative_matrix_properties_khr(
    VkPhysicalDevice, std::uint32_t* count, VkCooperativeMatrixPropertiesKHR* properties) {
  const auto shapes = spirv::reader::matrix_shapes(subgroup_sizes().usual);
  return answer(shapes.size(), count, properties,
                [&](std::size_t i, VkCooperativeMatrixPropertiesKHR& into) {
                  const spirv::reader::MatrixShape& shape = shapes[i];
                  into.MSize = shape.rows;
                  into.NSize = shape.columns;
                  into.KSize = shape.depth;
                  into.AType = into.BType = component_type(shape.factors);
                  into.CType = into.ResultType = component_type(shape.sum);
                  into.saturatingAccumulation = shape.saturates ? VK_TRUE : VK_FALSE;
                  into.scope = VK_SCOPE_SUBGROUP_KHR;
                });
}

}  // namespace wavekiln::driver
