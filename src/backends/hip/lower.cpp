// Tiles become ordinary threads.
#include "backends/hip/lower.h"

#include "passes/lower_builtins.h"
#include "passes/trip_slice.h"
#include "support/error.h"
#include "support/math.h"
#include "tile/generic/lower.h"

namespace wavekiln::hip {
namespace {

/// The source aligns each variable to at least 16 bytes.
std::uint64_t padded_shared_bytes(const ir::Module& module) {
  std::uint64_t bytes = 0;
  for (const ir::Inst& inst : module.body.body) {
    if (inst.op != ir::Op::variable) continue;
    const ir::Type& pointer = module.type(inst.result());
    if (pointer.space != ir::Space::shared) continue;
    bytes =
        round_up(bytes, std::max(inst.immediate(0), 16U)) + module.types.size_of(pointer.element);
  }
  return bytes;
}

}  // namespace

emit::CudaSource lower(ir::Module module, const DeviceInfo& device) {
  if (module.level == ir::Level::tile) {
    // The runtime launches a block for each trip if it can count them.
    tile::lower_generic(module, device, passes::find_trip_slice(module).has_value());
  }
  if (const std::uint64_t bytes = padded_shared_bytes(module); bytes > device.max_shared_bytes) {
    fail(ErrorCode::limit_exceeded,
         "{}: with padding it needs {} bytes of shared memory, and {} has {}", module.name, bytes,
         device.name, device.max_shared_bytes);
  }
  // HIP counts a launch's threads along each axis in 32 bits, so any axis may have to be cut.
  passes::offset_groups(module);
  return emit::print_hip(std::move(module), device.subgroup_size);
}

}  // namespace wavekiln::hip
