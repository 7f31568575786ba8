// The consumers' order of events: when they wait for stages and for products, give stages back, and
// take turns on the tensor cores. A product is waited for at its first use, and no later one with
// it.
#include <algorithm>

#include "ir/search.h"
#include "tile/hopper/lowering.h"

namespace wavekiln::tile::hopper {

using namespace ir;

namespace {

/// Barrier 0 is the workgroup's and 1 the consumers'. Then each warpgroup waits at one of its own.
constexpr std::uint32_t first_turn_barrier = 2;

bool steers(const Inst& inst) {
  return info(inst.op).effect >= Effect::construct && inst.op != Op::tile_map;
}

}  // namespace

void wait_for_warp(Builder& b) {
  b.emit_void(Op::barrier, {},
              immediates(Scope::subgroup, Scope::subgroup, Order::acquire_release,
                         1U << static_cast<unsigned>(Space::shared)));
}

void Lowering::consume(const Inst& inst) {
  finish_for(inst);
  for (const std::size_t ring : rings_at(inst, &Fetch::first_use)) {
    rings_[ring].wait_until_full(builder_, cursors_[ring]);
  }
  const std::vector<std::size_t> last_to_use = rings_at(inst, &Fetch::last_use);
  const bool is_product = inst.op == Op::tile_mma && plan_.products.contains(inst.result());
  if (is_product && plan_.tensor_cores) {
    start_product(inst, last_to_use);
  } else {
    is_product ? multiply_plainly(inst) : consume_plain(inst);
    if (!plan_.tensor_cores && !last_to_use.empty()) wait_for_warp(builder_);
    for (const std::size_t ring : last_to_use) rings_[ring].advance(builder_, cursors_[ring]);
    release(last_to_use);
  }
  for (const ValueId result : inst.results) prepare_factor(inst, result);
}

/// Anything but a product of the plan's.
void Lowering::consume_plain(const Inst& inst) {
  const bool repeats = inst.op == Op::for_ || inst.op == Op::loop;
  if (repeats) ++loops_;
  if (inst.op == Op::for_ && plan_.running_sums.contains(inst.label)) {
    lower_running_sums(inst);
  } else if (inst.op == Op::tile_store && can_copy_out(inst)) {
    copy_out(inst);
  } else if (steers(inst) && !inst.regions.empty()) {
    // What is still under way is none of this construct's business.
    std::vector<UnderWay> outside = std::exchange(under_way_, {});
    ThreadLowering::lower(inst);
    under_way_ = std::move(outside);
  } else {
    // A streamed load too, for any use but a product's. Without one it is dead code.
    ThreadLowering::lower(inst);
  }
  if (repeats) --loops_;
}

bool Lowering::can_run_beside_products(const Inst& construct) const {
  return construct.op == Op::if_ && !jumps_out(construct) &&
         !any_within(construct, [](const Inst& inst) { return inst.op == Op::tile_mma; });
}

void Lowering::finish_for(const Inst& inst) {
  if (steers(inst) || inst.op == Op::tile_store) end_turn();
  if (steers(inst) && !can_run_beside_products(inst)) return finish(under_way_.size());

  const bool fetches = inst.op == Op::tile_load && plan_.fetch_of.contains(inst.result());
  const auto is_needed = [&](const UnderWay& product) {
    // No more than one stage of a ring is ever held, so the producer cannot be starved of them.
    if (fetches) {
      return std::ranges::count(product.rings,
                                plan_.fetches[plan_.fetch_of.at(inst.result())].ring) != 0;
    }
    return any_within(inst, [&](const Inst& user) {
      return std::ranges::count(user.operands, product.result) != 0;
    });
  };
  const auto last = std::find_if(under_way_.rbegin(), under_way_.rend(), is_needed);
  finish(static_cast<std::size_t>(under_way_.rend() - last));
}

void Lowering::finish(std::size_t count) {
  if (count == 0) return;
  end_turn();
  builder_.emit_void(Op::wgmma_wait, {}, {under_way_.size() - count});
  for (const UnderWay& product : std::span(under_way_).first(count)) {
    take_sums(product.result, product.sums);
    release(product.rings);
  }
  under_way_.erase(under_way_.begin(), under_way_.begin() + static_cast<std::ptrdiff_t>(count));
}

std::vector<std::size_t> Lowering::rings_at(const Inst& inst, Site Fetch::* use) const {
  std::vector<std::size_t> rings;
  for (const Fetch& fetch : plan_.fetches) {
    if (fetch.*use == site_of(inst)) rings.push_back(fetch.ring);
  }
  return rings;
}

void Lowering::release(const std::vector<std::size_t>& rings) {
  for (const std::size_t ring : rings) rings_[ring].release_previous(builder_, cursors_[ring]);
}

void Lowering::take_turn() {
  if (!plan_.takes_turns || std::exchange(has_turn_, true)) return;
  builder_.emit_void(Op::named_barrier,
                     {builder_.with_constant(Op::add, warpgroup_, first_turn_barrier)},
                     {2 * warpgroup_threads});
}

void Lowering::end_turn() {
  if (!std::exchange(has_turn_, false)) return;
  Builder& b = builder_;
  const ValueId next = b.select(b.with_constant(Op::equal, warpgroup_, plan_.warpgroups - 1),
                                b.u32(0), b.with_constant(Op::add, warpgroup_, 1));
  b.emit_void(Op::named_arrive, {b.with_constant(Op::add, next, first_turn_barrier)},
              {2 * warpgroup_threads});
}

}  // namespace wavekiln::tile::hopper
