// Works around two limits: a descriptor's alignment, and the workgroups of one dispatch.
#include "backends/vulkan/program.h"

#include <algorithm>

#include "hal/aliasing.h"
#include "hal/skip_to_views.h"
#include "hal/split_grid.h"
#include "passes/lower_builtins.h"
#include "passes/offset_buffers.h"
#include "passes/trip_slice.h"

namespace wavekiln::vulkan {
namespace {

std::set<std::size_t> find_tensors(const ir::Module& module) {
  std::set<std::size_t> tensors;
  ir::ValueMap<ir::ValueId> arrays;
  ir::for_each_inst(module.body, [&](const ir::Inst& inst) {
    if (inst.op == ir::Op::element) arrays[inst.result()] = inst.operands[0];
    if (inst.op != ir::Op::cooperative_load && inst.op != ir::Op::cooperative_store) return;
    const auto param =
        std::ranges::find(module.params, arrays.get(inst.operands[0]), &ir::Param::value);
    if (param != module.params.end()) tensors.insert(param - module.params.begin());
  });
  return tensors;
}

}  // namespace

Program::Program(const Context& context, ir::Module module)
    : context_(context),
      module_(std::move(module)),
      max_groups_(context.adapter.properties.limits.maxComputeWorkGroupCount),
      alignment_(std::max<std::uint64_t>(
          16, context.adapter.properties.limits.minStorageBufferOffsetAlignment)) {
  max_tile_groups = std::min(max_tile_groups, max_groups_[0]);
  pipeline({});
}

const std::shared_ptr<const Pipeline>& Program::pipeline(const Variant& variant) {
  std::shared_ptr<const Pipeline>& found = pipelines_[variant];
  if (!found) {
    ir::Module module = module_;
    if (module.level == ir::Level::tile) {
      TileUnits units = context_.adapter.tile_units;
      // Tensor addressing takes no such matrix.
      if (variant.irregular) units.workgroup = {};
      // The runtime launches a workgroup for each trip if it can count them, and there is room.
      const bool group_per_trip = max_tile_groups == INT32_MAX && passes::find_trip_slice(module);
      lower_tiles(module, context_.adapter.info, units, group_per_trip);
      tensors_.merge(find_tensors(module));
    }
    if (variant.skips) passes::offset_buffers(module);
    if (variant.in_parts) passes::offset_groups(module);
    found = std::make_shared<Pipeline>(context_, module, variant.overlap);
  }
  return found;
}

bool Program::has_irregular_matrix(std::span<const hal::Argument> arguments) const {
  return std::ranges::any_of(tensors_, [&](std::size_t pointer) {
    // After the pointer come the batches, the rows, the columns and the row stride.
    const auto number = [&](std::size_t which) { return arguments[pointer + 1 + which].bits; };
    return number(1) == 0 || number(2) == 0 || number(3) < number(2);
  });
}

void Program::launch(const ir::Size3& groups, std::span<const hal::Argument> arguments,
                     const Dispatch& dispatch) {
  const Variant variant{.overlap = hal::writes_aliased_buffer(module_.params, arguments)
                                       ? spirv::Overlap::possible
                                       : spirv::Overlap::none,
                        .skips = hal::needs_skips(arguments, alignment_),
                        .in_parts = hal::needs_split(groups, max_groups_),
                        .irregular = has_irregular_matrix(arguments)};
  const std::shared_ptr<const Pipeline>& chosen = pipeline(variant);
  if (!variant.skips && !variant.in_parts) return dispatch(chosen, groups, arguments);

  std::vector<hal::Argument> extended(arguments.begin(), arguments.end());
  if (variant.skips) hal::skip_to_views(extended, passes::array_params(module_), alignment_);
  if (!variant.in_parts) return dispatch(chosen, groups, extended);
  hal::split_grid(groups, max_groups_, extended,
                  [&](const auto&... part) { dispatch(chosen, part...); });
}

}  // namespace wavekiln::vulkan
