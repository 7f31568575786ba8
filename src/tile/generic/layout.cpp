// Layout arithmetic, and the choice of a layout for each group of connected tiles.
#include "tile/generic/layout.h"

#include <algorithm>
#include <bit>
#include <map>

#include "support/math.h"

namespace wavekiln::tile {

using namespace ir;

namespace {

constexpr std::uint32_t access_bytes = 16;

/// What a group of connected tiles asks of its layout.
struct Needs {
  std::uint32_t rows = 1;
  std::uint32_t cols = 1;
  std::uint32_t run = 1;  ///< Neighbours that fill the widest access to an aligned matrix.
  std::uint32_t unaligned_store = 0;  ///< The elements of the largest.
  bool reduces_rows = false;
  const Inst* mma = nullptr;
};

/// Neighbouring threads take neighbouring columns, so that their accesses merge.
Layout streaming_layout(const Needs& needs, std::uint32_t threads) {
  const std::uint32_t share = std::bit_floor(std::max(needs.rows * needs.cols / threads, 1U));
  // Runs that are stored one element at a time would write each cache line many times over.
  const std::uint32_t run = needs.unaligned_store == needs.rows * needs.cols
                                ? 1
                                : std::min({needs.run, share, 1U << std::countr_zero(needs.cols)});
  // Spare threads would each load a single row again, and race with an update of it in place.
  std::uint32_t across =
      needs.rows == 1 ? threads : std::min(threads, std::bit_ceil(needs.cols / run));
  // A row that stays within a subgroup is reduced without a barrier.
  if (needs.reduces_rows)
    across = std::min(across, std::max(32U, threads / std::bit_floor(needs.rows)));
  return {{.threads = threads / across, .thread_stride = across}, {.threads = across, .run = run}};
}

class Groups {
 public:
  explicit Groups(const Module& module) : module_(module) {
    for_each_inst(module.body, [&](const Inst& inst) { connect(inst); });
  }

  ValueId root(ValueId value) {
    while (parents_.get(value) != no_value) {
      const ValueId above = parents_.get(parents_.get(value));
      if (above != no_value) parents_[value] = above;
      value = parents_.get(value);
    }
    return value;
  }

 private:
  void join(ValueId a, ValueId b) {
    if (module_.type(a).kind == TypeKind::tile && root(a) != root(b)) parents_[root(a)] = root(b);
  }

  /// Joins the last values of two lists, pair by pair.
  void join_tails(const Values& a, const Values& b) {
    for (auto x = a.rbegin(), y = b.rbegin(); x != a.rend() && y != b.rend(); ++x, ++y)
      join(*x, *y);
  }

  void connect(const Inst& inst) {
    if (!inst.regions.empty()) constructs_[inst.label] = &inst;
    switch (inst.op) {
      case Op::tile_map:
      case Op::tile_reduce:
        for (const ValueId operand : inst.operands) join(operand, inst.result());
        break;
      case Op::tile_mma: join(inst.operands[2], inst.result()); break;
      case Op::for_: join_tails(inst.operands, inst.results); [[fallthrough]];
      case Op::loop: join_tails(inst.operands, inst.regions[0].params); break;
      case Op::next: join_tails(inst.operands, constructs_[inst.label]->regions[0].params); break;
      case Op::exit: join_tails(inst.operands, constructs_[inst.label]->results); break;
      default: break;
    }
  }

  const Module& module_;
  ValueMap<ValueId> parents_;
  std::map<Label, const Inst*> constructs_;
};

}  // namespace

std::uint32_t Axis::slots(std::uint32_t length) const {
  return length / period() * run + std::min(run, ceil_div(length % period(), step));
}

ValueId Axis::coordinate(Builder& builder, ValueId thread) const {
  const auto digit = [&](std::uint32_t stride, std::uint32_t count) {
    return builder.with_constant(Op::remainder, builder.with_constant(Op::divide, thread, stride),
                                 count);
  };
  const std::uint32_t near = threads / far_threads;
  if (far_threads == 1) return digit(thread_stride, near);
  return builder.add(digit(thread_stride, near),
                     builder.with_constant(Op::multiply, digit(far_stride, far_threads), near));
}

ValueId Axis::base(Builder& builder, ValueId thread) const {
  const ValueId at = coordinate(builder, thread);
  const ValueId turn = builder.with_constant(Op::divide, at, step);
  return builder.add(builder.with_constant(Op::multiply, turn, std::int64_t{step} * run),
                     builder.with_constant(Op::remainder, at, step));
}

Layout register_block_layout(const Type& sum, std::uint32_t threads) {
  // The squarer a thread's block, the fewer operands it loads for each product.
  std::uint32_t across = 1;
  while (across < threads && sum.cols * (threads / across) > sum.rows * across) across *= 2;
  const auto axis = [&](std::uint32_t length, std::uint32_t count, std::uint32_t stride) {
    const auto widest =
        std::min(4U, access_bytes / static_cast<std::uint32_t>(size_of(sum.scalar)));
    return Axis{count, stride, std::clamp(std::bit_floor(length / count), 1U, widest)};
  };
  return {axis(sum.rows, threads / across, across), axis(sum.cols, across, 1)};
}

ValueMap<Layout> plan_layouts(const Module& module, std::uint32_t threads,
                              const AccumulatorLayout& accumulator) {
  Groups groups(module);
  std::map<ValueId, Needs> needs;
  Values tiles;
  const auto note = [&](const Values& values) {
    for (const ValueId value : values) {
      const Type& type = module.type(value);
      if (type.kind != TypeKind::tile) continue;
      tiles.push_back(value);
      Needs& group = needs[groups.root(value)];
      group.rows = std::max(group.rows, type.rows);
      group.cols = std::max(group.cols, type.cols);
    }
  };
  for_each_inst(module.body, [&](const Inst& inst) {
    note(inst.results);
    for (const Region& region : inst.regions) note(region.params);
    if (inst.op == Op::tile_mma) needs[groups.root(inst.result())].mma = &inst;
    if (inst.op == Op::tile_reduce && inst.immediate(1) == 1) {
      needs[groups.root(inst.result())].reduces_rows = true;
    }
    if (inst.op != Op::tile_load && inst.op != Op::tile_store) return;
    const MatrixParam matrix = module.matrix(inst.operands[0]);
    const ValueId tile = inst.op == Op::tile_load ? inst.result() : inst.operands[4];
    Needs& group = needs[groups.root(tile)];
    if (matrix.aligned) {
      group.run =
          std::max(group.run, access_bytes / static_cast<std::uint32_t>(size_of(matrix.element)));
    } else if (inst.op == Op::tile_store) {
      group.unaligned_store =
          std::max(group.unaligned_store, module.type(tile).rows * module.type(tile).cols);
    }
  });

  ValueMap<Layout> layouts;
  for (const ValueId tile : tiles) {
    const Needs& group = needs[groups.root(tile)];
    layouts[tile] =
        group.mma != nullptr ? accumulator(*group.mma) : streaming_layout(group, threads);
  }
  return layouts;
}

}  // namespace wavekiln::tile
