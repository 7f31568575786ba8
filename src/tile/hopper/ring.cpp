// A cursor counts twice round the ring, so that it holds both the stage and the phase's parity.
#include "tile/hopper/ring.h"

#include "support/math.h"
#include "tile/hopper/shared_tile.h"

namespace wavekiln::tile::hopper {

using namespace ir;

std::uint32_t Ring::bytes_per_stage(const Module& module, const RingPlan& plan) {
  std::uint32_t bytes = 32;  // Two mbarriers, and any padding after their arrays.
  for (const ValueId load : plan.loads) {
    bytes += round_up(SharedTile(module.type(load)).bytes(), swizzle_alignment);
  }
  return bytes;
}

Ring::Ring(Builder& b, const RingPlan& plan, std::uint32_t stages) : stages_(stages) {
  for (const ValueId load : plan.loads) {
    const std::uint32_t bytes = SharedTile(b.type(load)).bytes();
    offsets_.push_back(stage_bytes_);
    copied_bytes_ += bytes;
    stage_bytes_ += round_up(bytes, swizzle_alignment);
  }
  full_ = b.variable(Space::shared, b.types().array(u64_type, stages));
  empty_ = b.variable(Space::shared, b.types().array(u64_type, stages));
  const DType element = b.type(plan.loads.front()).scalar;
  const auto count =
      static_cast<std::uint32_t>(std::size_t{stages} * stage_bytes_ / size_of(element));
  tiles_ =
      b.variable(Space::shared, b.types().array(scalar_type(element), count), swizzle_alignment);
}

void Ring::initialise(Builder& b, std::uint32_t consumer_warps) const {
  b.repeat(b.u32(stages_), [&](ValueId index) {
    b.emit_void(Op::mbarrier_init, {b.element(full_, index)}, {1});
    b.emit_void(Op::mbarrier_init, {b.element(empty_, index)}, {consumer_warps});
  });
}

ValueId Ring::new_cursor(Builder& b) {
  const ValueId cursor = b.variable(Space::thread, u32_type);
  b.store(cursor, b.u32(0));
  return cursor;
}

ValueId Ring::stage(Builder& b, ValueId cursor, std::uint32_t ahead) const {
  return b.with_constant(Op::remainder, b.with_constant(Op::add, b.load(cursor), ahead), stages_);
}

ValueId Ring::parity(Builder& b, ValueId cursor) const {
  return b.with_constant(Op::divide, b.load(cursor), stages_);
}

void Ring::advance(Builder& b, ValueId cursor) const {
  const ValueId following = b.with_constant(Op::add, b.load(cursor), 1);
  b.store(cursor, b.with_constant(Op::remainder, following, 2 * stages_));
}

ValueId Ring::place(Builder& b, ValueId cursor, std::size_t index) const {
  return b.with_constant(Op::add, b.with_constant(Op::multiply, stage(b, cursor), stage_bytes_),
                         offsets_[index]);
}

void Ring::claim(Builder& b, ValueId cursor) const {
  // The other parity: in the first round nothing has been read, and nothing need be waited for.
  b.emit_void(Op::mbarrier_wait, {b.element(empty_, stage(b, cursor)),
                                  b.with_constant(Op::bit_xor, parity(b, cursor), 1)});
  b.emit_void(Op::mbarrier_arrive, {full_barrier(b, cursor)}, {copied_bytes_});
}

ValueId Ring::full_barrier(Builder& b, ValueId cursor) const {
  return b.element(full_, stage(b, cursor));
}

void Ring::wait_until_full(Builder& b, ValueId cursor) const {
  b.emit_void(Op::mbarrier_wait, {full_barrier(b, cursor), parity(b, cursor)});
}

void Ring::release_previous(Builder& b, ValueId cursor) const {
  const ValueId empty = b.element(empty_, stage(b, cursor, stages_ - 1));
  b.if_then(leads_warp(b), [&] { b.emit_void(Op::mbarrier_arrive, {empty}, {0}); });
}

ValueId leads_warp(Builder& b) {
  const ValueId lane =
      b.with_constant(Op::remainder, b.builtin(Builtin::local_index), warp_threads);
  return b.with_constant(Op::equal, lane, 0);
}

}  // namespace wavekiln::tile::hopper
