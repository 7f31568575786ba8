// Factors that come from registers, and the places of blocks.
#include "tile/subgroup/lowering.h"

#include <algorithm>

namespace wavekiln::tile::subgroup {

using namespace ir;

Lowering::Lowering(Module& module, const DeviceInfo& device, const Plan& plan, Pipeline pipeline)
    : ThreadLowering(module, device, plan.threads()), plan_(plan), pipeline_(pipeline) {
  reserved_shared_bytes_ = plan.resident_bytes() + plan.stage_bytes() * pipeline.stages;
  module.subgroup_size = plan.lanes;
}

const Placed& Lowering::reserve(ValueId source, std::uint32_t stages) {
  if (!placed_.contains(source)) {
    const Storage& storage = plan_.storage.at(source);
    const TypeId array =
        module_.types.array(scalar_type(storage.scalar), stages * storage.elements());
    placed_[source] = {builder_.variable(Space::shared, array, storage.swizzled ? 128 : 16),
                       no_value, storage.pitch, storage.swizzled};
  }
  placed_[source].start = builder_.u32(0);
  return placed_[source];
}

void Lowering::lower(const Inst& inst) {
  if (inst.op == Op::for_ && plan_.rings.contains(inst.label)) {
    lower_ring(inst, plan_.rings.at(inst.label));
  } else if (inst.op == Op::tile_mma && plan_.products.contains(inst.result())) {
    lower_product(inst, plan_.products.at(inst.result()));
  } else if (inst.results.empty() || !plan_.in_ring.get(inst.result())) {
    ThreadLowering::lower(inst);
  }
  for (const ValueId result : inst.results) {
    if (std::ranges::count(plan_.residents, result) == 0) continue;
    const Placed& room = reserve(result, 1);
    barrier(/*buffers_too=*/false);
    stage(fragments_[result], room.array, 0, room.pitch, 0, module_.type(result).rows);
    barrier(/*buffers_too=*/false);
  }
}

std::vector<Placed> Lowering::place(const Inst& mma, const std::vector<Factor>& factors) {
  std::map<ValueId, std::uint32_t> starts;
  std::uint32_t size = 0;
  for (const Factor& factor : factors) {
    if (!placed_.contains(factor.source) && starts.try_emplace(factor.source, size).second) {
      size += plan_.storage.at(factor.source).elements();
    }
  }
  ValueId array = no_value;
  if (size != 0) {
    array = scratch(mma, module_.type(mma.operands[0]).scalar, size);
    barrier(/*buffers_too=*/false);
    for (const auto& [source, start] : starts) {
      stage(fragments_[source], array, start, plan_.storage.at(source).pitch, 0,
            module_.type(source).rows);
    }
    barrier(/*buffers_too=*/false);
  }
  std::vector<Placed> places;
  for (const auto& [source, transposed] : factors) {
    places.push_back(starts.contains(source) ? Placed{array, builder_.u32(starts.at(source)),
                                                      plan_.storage.at(source).pitch}
                                             : placed_.at(source));
    places.back().transposed = transposed;
  }
  return places;
}

ValueId Lowering::pointer(const Placed& factor, ValueId row, ValueId col) {
  Builder& b = builder_;
  if (factor.transposed) std::swap(row, col);
  if (factor.swizzled) col = b.op(Op::bit_xor, {col, swizzle(factor, row)});
  const ValueId within = b.add(b.with_constant(Op::multiply, row, factor.pitch), col);
  return b.element(factor.array, b.add(factor.start, within));
}

ValueId Lowering::swizzle(const Placed& factor, ValueId row) {
  Builder& b = builder_;
  const std::uint32_t width = 16 / b.types()[b.type(factor.array).element].stride;
  const std::uint32_t pieces = std::min(factor.pitch / width, 8U);
  const ValueId line = b.with_constant(Op::divide, row, 8 / pieces);
  return b.with_constant(Op::multiply, b.with_constant(Op::remainder, line, pieces), width);
}

ValueId Lowering::block_top(std::uint32_t block) {
  Builder& b = builder_;
  const ValueId subgroup = b.with_constant(Op::divide, thread_index(), plan_.lanes);
  const ValueId first = b.with_constant(
      Op::multiply, b.with_constant(Op::remainder, subgroup, plan_.down), plan_.block_rows);
  return b.with_constant(Op::add, first, std::int64_t{block} * plan_.down * plan_.block_rows);
}

ValueId Lowering::block_left(std::uint32_t block) {
  Builder& b = builder_;
  const ValueId column =
      b.with_constant(Op::divide, thread_index(), std::int64_t{plan_.lanes} * plan_.down);
  return b.with_constant(Op::add, b.with_constant(Op::multiply, column, plan_.block_cols),
                         std::int64_t{block} * plan_.across * plan_.block_cols);
}

}  // namespace wavekiln::tile::subgroup
