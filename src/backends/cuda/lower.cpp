// The best tile lowering that the device and the kernel suit; and images as CUDA's surfaces and
// textures.
#include "backends/cuda/lower.h"

#include "ir/rewrite.h"
#include "passes/texels.h"
#include "passes/trip_slice.h"
#include "support/error.h"
#include "support/host.h"
#include "support/parse_number.h"
#include "tile/generic/lower.h"
#include "tile/hopper/lower.h"
#include "tile/subgroup/lower.h"

namespace wavekiln::cuda {
namespace {

using namespace ir;

/// A surface moves a texel's bits as they are.
ImageFormat raw_format(ImageFormat format) {
  switch (texel_bytes(format)) {
    case 1: return ImageFormat::r8_uint;
    case 2: return ImageFormat::r16_uint;
    case 4: return ImageFormat::r32_uint;
    case 8: return ImageFormat::rg32_uint;
    default: return ImageFormat::rgba32_uint;
  }
}

/// Brings images into the form of emit/cuda/images.h.
void to_surfaces_and_textures(Module& module, LoweredKernel& kernel) {
  ValueMap<std::size_t> index_of;
  std::map<ValueId, Type> images;
  for (std::size_t i = 0; i < module.params.size(); ++i) {
    const ValueId value = module.params[i].value;
    const Type& type = module.type(value);
    index_of[value] = i;
    if (type.kind != TypeKind::image || !type.format) continue;
    kernel.surfaces.push_back(i);
    images[value] = type;
    module.set_type(value,
                    image_type(module.types, DType::u32, type.count, raw_format(*type.format)));
  }
  if (images.empty()) return;

  std::map<std::pair<ValueId, ValueId>, ValueId> textures;
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (info(inst.op).rule != Rule::image) return std::nullopt;
    const Type& image = images.at(inst.operands[0]);
    const ImageFormat format = image.format.value_or(ImageFormat{});
    if (inst.op == Op::image_read) {
      const ValueId raw = builder.emit(inst.op, module.types.vector(DType::u32, 4), inst.operands);
      return Values{passes::decode_texel(builder, format, passes::scalars_of(builder, raw, 4))};
    }
    if (inst.op == Op::image_write) {
      inst.operands[2] =
          passes::complete_texel(builder, passes::encode_texel(builder, format, inst.operands[2]));
    } else if (inst.op == Op::image_sample) {
      ValueId& texture = textures[{inst.operands[0], inst.operands[1]}];
      if (texture == no_value) {
        kernel.textures.push_back({index_of[inst.operands[0]], index_of[inst.operands[1]]});
        texture = module.add_param(module.types.intern(image), "texture", true);
      }
      inst.operands[0] = texture;
    }
    return std::nullopt;
  });
}

tile::MatrixUnits warp_units(const DeviceInfo& device) {
  if (!device.features.tensor_cores) return {};
  const std::string_view digits =
      std::string_view(device.architecture)
          .substr(std::min(device.architecture.size(), std::string_view("sm_").size()));
  return tile::warp_units(parse_number<std::uint32_t>(digits).value_or(0));
}

}  // namespace

TileLowering tile_lowering(const DeviceInfo& device) {
  const std::string choice = environment("WAVEKILN_CUDA_TILES").value_or("auto");
  if (choice == "generic") return TileLowering::generic;
  if (choice != "auto" && choice != "warp") {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_CUDA_TILES is \"{}\"; it takes auto, warp or generic", choice);
  }
  return choice == "auto" && device.architecture == "sm_90" ? TileLowering::hopper
                                                            : TileLowering::warp;
}

MmaSchedule tile_schedule(const DeviceInfo& device, DType type, const MmaProblem& problem) {
  const TileLowering tiles = tile_lowering(device);
  std::optional<MmaSchedule> schedule;
  if (tiles == TileLowering::hopper) schedule = tile::hopper_mma_schedule(device, type, problem);
  if (!schedule && tiles >= TileLowering::warp) {
    schedule = tile::subgroup_mma_schedule(device, warp_units(device), type, problem);
  }
  return schedule ? *schedule : tile::generic_mma_schedule(device, type, problem);
}

LoweredKernel lower(ir::Module module, const DeviceInfo& device, TileLowering tiles) {
  LoweredKernel kernel;
  to_surfaces_and_textures(module, kernel);
  if (module.level == Level::tile && tiles == TileLowering::hopper) {
    kernel.persistent = tile::lower_hopper(module, device);
  }
  if (module.level == Level::tile) {
    // The runtime launches a block for each trip if it can count them.
    const bool counted = passes::find_trip_slice(module).has_value();
    if (tiles == TileLowering::generic ||
        !tile::lower_subgroup(module, device, warp_units(device), counted)) {
      tile::lower_generic(module, device, counted);
    }
  }
  const std::string name = module.name;
  kernel.source = emit::print_cuda(std::move(module));
  if (kernel.source.dynamic_shared_bytes > device.max_shared_bytes) {
    fail(ErrorCode::limit_exceeded,
         "{}: with padding it needs {} bytes of shared memory, and {} has {}", name,
         kernel.source.dynamic_shared_bytes, device.name, device.max_shared_bytes);
  }
  return kernel;
}

}  // namespace wavekiln::cuda
