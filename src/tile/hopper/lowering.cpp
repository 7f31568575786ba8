// The split into roles, and the producer's side of it.
#include "tile/hopper/lowering.h"

#include <algorithm>

#include "support/math.h"

namespace wavekiln::tile::hopper {

using namespace ir;

namespace {

/// A warp has 16 rows, of which a thread holds two, 8 apart; four neighbouring threads share each 8
/// columns of those rows.
Layout wgmma_layout(std::uint32_t warpgroups) {
  return {{.threads = 32 * warpgroups, .thread_stride = 4, .run = 2, .step = 8},
          {.threads = 4, .run = 2}};
}

/// All start with an equal share of the registers, and the producer hands over most of its own.
std::uint32_t registers_for(bool producer, std::uint32_t consumers) {
  if (consumers == 2) return producer ? 40 : 232;
  return producer ? 32 : 160;
}

}  // namespace

Lowering::Lowering(Module& module, const DeviceInfo& device, const Plan& plan,
                   std::vector<std::uint32_t> stages)
    : ThreadLowering(module, device, plan.warpgroups * warpgroup_threads),
      plan_(plan),
      stages_(std::move(stages)),
      sum_layout_(wgmma_layout(plan.warpgroups)) {}

Layout Lowering::accumulator_layout(const Inst& mma) {
  return plan_.tensor_cores ? sum_layout_ : plain_layout(mma);
}

void Lowering::lower_kernel() {
  Builder& b = builder_;
  module_.subgroup_size = warp_threads;
  for_each_inst(source_, [&](const Inst& inst) {
    if (inst.op == Op::constant) zeros_[inst.result()] = inst.immediates[0] == 0;
    if (inst.op == Op::tile_full) zeros_[inst.result()] = zeros_.get(inst.operands[0]);
  });
  // The shuffle shows the compiler that a warp agrees, so descriptors stay in uniform registers.
  warpgroup_ = b.emit(Op::subgroup_shuffle, u32_type,
                      {b.with_constant(Op::divide, thread_index(), warpgroup_threads), b.u32(0)});
  if (plan_.rings.empty()) return run_role(/*producer=*/false);

  module_.group_size[0] += warpgroup_threads;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    rings_.emplace_back(b, plan_.rings[i], stages_[i]);
    reserved_shared_bytes_ += stages_[i] * Ring::bytes_per_stage(module_, plan_.rings[i]);
  }
  const ValueId leads_producer = b.with_constant(Op::equal, thread_index(), threads_);
  b.if_then(leads_producer, [&] {
    for (const Ring& ring : rings_) ring.initialise(b, threads_ / warp_threads);
    b.emit_void(Op::fence_async, {});
  });
  b.barrier();

  const auto role = [&](bool producer) {
    if (plan_.warpgroups > 1) {
      b.emit_void(Op::set_registers, {},
                  immediates(registers_for(producer, plan_.warpgroups), !producer));
    }
    b.if_then(producer ? leads_producer : b.boolean(true), [&] { run_role(producer); });
    return Values{};
  };
  b.if_else(
      b.with_constant(Op::equal, b.with_constant(Op::divide, thread_index(), threads_), 1),
      [&] { return role(true); }, [&] { return role(false); });
  b.return_();
}

void Lowering::run_role(bool producer) {
  producing_ = producer;
  cursors_.clear();
  while (cursors_.size() < rings_.size()) cursors_.push_back(Ring::new_cursor(builder_));
  if (!producer && plan_.takes_turns) {
    // The last warpgroup lets the first begin.
    builder_.if_then(builder_.with_constant(Op::equal, warpgroup_, plan_.warpgroups - 1), [&] {
      has_turn_ = true;
      end_turn();
    });
  }
  lower_region(source_);
}

void Lowering::barrier(bool /*buffers_too*/) {
  end_turn();
  builder_.emit_void(Op::named_barrier, {builder_.u32(1)}, {threads_});
}

void Lowering::lower(const Inst& inst) {
  if (inst.op == Op::return_) {
    finish(under_way_.size());
    // Shared memory must outlast the copy engine's reading of it.
    if (!outgoing_.empty()) builder_.emit_void(Op::tma_wait, {}, {0, 0});
    if (plan_.rings.empty()) builder_.return_();
  } else if (producing_) {
    produce(inst);
  } else {
    consume(inst);
  }
}

/// The producer holds no tiles. Zeros stand in for them, and are removed as dead code.
void Lowering::produce(const Inst& inst) {
  if (info(inst.op).rule != Rule::tile && inst.op != Op::tile_map) {
    return ThreadLowering::lower(inst);
  }
  if (inst.op == Op::tile_store) return;
  if (inst.op == Op::tile_load && plan_.fetch_of.contains(inst.result())) fetch(inst);
  Fragment& tile = fragments_[inst.result()] = new_fragment(inst.result());
  const std::vector<TypeId> types = share_types(inst.result());
  tile.elements.assign(types.size(), builder_.constant_bits(types.front(), 0));
}

void Lowering::fetch(const Inst& load) {
  Builder& b = builder_;
  const Fetch& planned = plan_.fetches[plan_.fetch_of.at(load.result())];
  const Values& loads = planned.loads;
  const Ring& ring = rings_[planned.ring];
  const ValueId cursor = cursors_[planned.ring];
  if (load.result() == loads.front()) ring.claim(b, cursor);

  const SharedTile tile(module_.type(load.result()));
  const Values at = corner(load, module_.type(load.result()));
  const ValueId address =
      b.add(b.emit(Op::shared_address, u32_type, {ring.array()}), place_in_ring(load.result()));
  for (std::uint32_t panel = 0; panel < tile.panels(); ++panel) {
    b.emit_void(
        Op::tma_load,
        {load.operands[0], at[0], at[1], b.with_constant(Op::add, at[2], panel * tile.panel_cols()),
         b.with_constant(Op::add, address, panel * tile.panel_bytes()),
         ring.full_barrier(b, cursor)},
        {tile.rows, tile.panel_cols()});
  }
  if (load.result() == loads.back()) ring.advance(b, cursor);
}

Values Lowering::corner(const Inst& inst, const Type& tile) {
  Builder& b = builder_;
  // No side reaches 2^31, so an index that is cut down to there stays outside and cannot wrap.
  const auto first = [&](std::size_t operand, std::uint32_t side) {
    const ValueId index =
        b.with_constant(Op::min, scalars_(inst.operands[operand]), ceil_div(1U << 31, side));
    return b.with_constant(Op::multiply, index, side);
  };
  return {scalars_(inst.operands[1]), first(2, tile.rows), first(3, tile.cols)};
}

const Ring& Lowering::ring_of(ValueId load) const {
  return rings_[plan_.fetches[plan_.fetch_of.at(load)].ring];
}

ValueId Lowering::place_in_ring(ValueId load) {
  const Fetch& planned = plan_.fetches[plan_.fetch_of.at(load)];
  const auto index = std::ranges::find(planned.loads, load) - planned.loads.begin();
  return ring_of(load).place(builder_, cursors_[planned.ring], static_cast<std::size_t>(index));
}

ValueId Lowering::shared_array(DType type, std::uint32_t bytes) {
  const std::uint32_t padded = round_up(bytes, swizzle_alignment);
  reserved_shared_bytes_ += padded;
  const auto count = static_cast<std::uint32_t>(padded / size_of(type));
  return builder_.variable(Space::shared, module_.types.array(scalar_type(type), count),
                           swizzle_alignment);
}

}  // namespace wavekiln::tile::hopper
