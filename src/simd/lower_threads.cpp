// Chooses the vector width, gives threads their coordinates, and runs the vectoriser.
#include "simd/lower_threads.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/access.h"
#include "ir/rewrite.h"
#include "passes/promote_variables.h"
#include "passes/remove_dead_code.h"
#include "passes/simplify.h"
#include "simd/loop_over_vectors.h"
#include "simd/merge_accesses.h"
#include "simd/vectorize.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

constexpr std::uint32_t narrowest = 4;
constexpr double assumed_trips = 16;
/// Instructions of the longest code whose values get two registers each.
constexpr std::size_t longest_doubled = 400;
/// The same without a loop, where the processor overlaps one vector with the next by itself.
constexpr std::size_t longest_doubled_straight = 64;
/// What each further scalar of an access adds to that, in shuffles and moves for single lanes.
constexpr std::size_t size_of_neighbour = 24;
/// With so many instructions for each access, full registers matter more than simple addresses.
constexpr double least_work_per_access = 32;

void refuse_graphics(const Module& module) {
  for_each_inst(module.body, [&](const Inst& inst) {
    if (info(inst.op).rule == Rule::image ||
        (inst.op >= Op::derivative && inst.op <= Op::terminate)) {
      fail_at(module, inst, ErrorCode::unsupported,
              text("the cpu back end has no {}", info(inst.op).name));
    }
  });
}

/// What a thread's code is made of. The weights count an instruction in a loop many times.
struct Profile {
  std::size_t size = 0;
  std::size_t most_carried = 0;
  double weight = 0;
  double access_weight = 0;
  bool has_subgroups = false;
  bool has_loop = false;  ///< Or a barrier, which makes one.

  void add(const Module& module, const Region& region, double runs) {
    most_carried = std::max(most_carried, region.params.size());
    for (const Inst& inst : region.body) {
      if (inst.op == Op::constant) continue;
      ++size;
      weight += runs;
      if (is_access(inst.op)) {
        access_weight += runs;
        size += size_of_neighbour * (accessed_type(module, inst).width() - 1);
      }
      has_subgroups |= info(inst.op).rule == Rule::subgroup ||
                       (inst.op == Op::barrier && inst.immediate<Scope>(0) == Scope::subgroup);
      const bool loops = inst.op == Op::loop || inst.op == Op::for_;
      has_loop |= loops || inst.op == Op::barrier;
      for (const Region& inner : inst.regions)
        add(module, inner, loops ? assumed_trips * runs : runs);
    }
  }
};

std::uint32_t choose_width(const Module& module, const Target& target) {
  if (module.subgroup_size != 0) {
    ensure(module.subgroup_size >= 2 && module.subgroup_size <= 64, "a subgroup fits a vector");
    return module.subgroup_size;
  }
  Profile profile;
  profile.add(module, module.body, 1);
  if (profile.has_subgroups) return target.lanes();
  // Two registers for each value hide latency, and halve the cost of masks and branches. Long code
  // would only spill them, and take twice as long to compile.
  const bool doubled =
      profile.size <= (profile.has_loop ? longest_doubled : longest_doubled_straight) &&
      profile.most_carried <= target.registers / 3;
  const std::uint32_t widest = (doubled ? 2 : 1) * target.lanes();
  const std::uint32_t needed = std::max(std::bit_ceil(module.group_threads()), narrowest);
  if (profile.weight >= least_work_per_access * profile.access_weight) {
    return std::min(widest, needed);
  }
  // Where accesses matter, a vector stays within a row of the workgroup: its addresses are linear.
  for (std::uint32_t width = widest; width >= narrowest; width /= 2) {
    const bool worth_it = width >= target.lanes() || module.group_threads() > module.group_size[0];
    if (worth_it && module.group_size[0] % width == 0) return width;
  }
  return std::min(needed, target.lanes());
}

ValueId local_id(Builder& builder, ValueId index, unsigned axis) {
  const Size3& size = builder.module().group_size;
  if (size[axis] == 1) return builder.u32(0);
  std::uint32_t below = 1;
  for (unsigned i = 0; i < axis; ++i) below *= size[i];
  if (below > 1) index = builder.with_constant(Op::divide, index, below);
  if (below * size[axis] == builder.module().group_threads()) return index;
  return builder.with_constant(Op::remainder, index, size[axis]);
}

/// Writes threads' coordinates in terms of `index`, their place in the workgroup.
void expand_coordinates(Module& module, ValueId index) {
  replace_instructions(module, [&](Builder& builder, const Inst& inst) -> Replacement {
    if (inst.op != Op::builtin) return std::nullopt;
    const unsigned axis = inst.immediate(1);
    switch (inst.immediate<Builtin>(0)) {
      case Builtin::local_index: return Values{index};
      case Builtin::local_id: return Values{local_id(builder, index, axis)};
      case Builtin::global_id: {
        const DType type = builder.type(inst.result()).scalar;
        const ValueId group = builder.convert(builder.builtin(Builtin::group_id, axis), type);
        const ValueId first = builder.with_constant(Op::multiply, group, module.group_size[axis]);
        return Values{builder.add(first, builder.convert(local_id(builder, index, axis), type))};
      }
      default: return std::nullopt;
    }
  });
}

/// With one vector there is nobody to wait for.
void remove_suspends(Module& module) {
  replace_instructions(module, [](Builder&, const Inst& inst) {
    return inst.op == Op::suspend ? Replacement{Values{}} : std::nullopt;
  });
}

}  // namespace

void lower_threads(Module& module, const Target& target, const Lengths& lengths) {
  refuse_graphics(module);
  if (!module.debuggable) {
    merge_accesses(module);
    passes::simplify(module);
  }
  const std::uint32_t width = choose_width(module, target);
  const std::uint32_t threads = module.group_threads();
  const ValueId index = module.new_value(u32_type);
  expand_coordinates(module, index);

  Region thread;
  for (Inst& inst : std::exchange(module.body.body, {})) {
    const bool shared =
        inst.op == Op::variable && module.type(inst.result()).space == Space::shared;
    (shared ? module.body : thread).body.push_back(std::move(inst));
  }
  module.level = Level::lane;
  Builder builder(module, module.body);
  const ValueId vector = builder.emit(Op::vector_index, u32_type, {});
  vectorize(
      builder, target, width, {},
      [&](ValueId lane, const Values&) {
        Cloner cloner;
        const ValueId first = builder.with_constant(Op::multiply, vector, width);
        cloner.bind(index, threads <= width ? lane : builder.add(first, lane));
        if (threads % width != 0) {
          builder.if_then(builder.op(Op::less_equal, {builder.u32(threads), cloner(index)}),
                          [&] { builder.return_(); });
        }
        for (const Inst& inst : thread.body) cloner.copy(builder, inst);
        return Values{};
      },
      lengths);
  builder.return_();
  passes::remove_dead_code(module);  // See `recompute`.

  if (threads <= width) remove_suspends(module);
  passes::promote_variables(module);
  passes::simplify(module);
  loop_over_vectors(module, ceil_div(threads, width));
}

}  // namespace wavekiln::simd
