// Inner loops go first, so an instruction rises through as many loops as it can.
#include "passes/hoist_invariants.h"

#include <algorithm>
#include <set>

#include "ir/rewrite.h"
#include "ir/search.h"
#include "passes/constants.h"
#include "passes/memory_effects.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

/// Scalars loaded ahead of one loop. Each holds a register throughout, and no compiler undoes that.
constexpr std::uint32_t most_loaded = 16;

class Hoister {
 public:
  Hoister(Builder& builder, Inst& loop, const MemoryEffects& effects, bool has_a_trip)
      : builder_(builder), loop_(loop), effects_(effects), has_a_trip_(has_a_trip) {}

  Replacement run() {
    for (const ValueId param : loop_.regions[0].params) varying_.insert(param);
    hoist_from(loop_.regions[0]);
    if (guarded_.empty()) return std::nullopt;
    const auto run_loop = [&] {
      for (Inst& inst : guarded_) builder_.append(std::move(inst));
      return builder_.construct(loop_.op, loop_.label, loop_.operands,
                                builder_.types_of(loop_.results), std::move(loop_.regions),
                                loop_.immediates);
    };
    return builder_.if_else(builder_.less(loop_.operands[0], loop_.operands[1]), run_loop, [&] {
      return Values(loop_.operands.begin() + 3, loop_.operands.end());
    });
  }

 private:
  static bool uses_any(const Inst& inst, const std::set<ValueId>& values) {
    return std::ranges::any_of(inst.operands,
                               [&](ValueId value) { return values.contains(value); });
  }

  bool claim_move(const Inst& inst) {
    if (uses_any(inst, varying_)) return false;
    if (inst.op != Op::load) return info(inst.op).effect == Effect::pure;
    if (!certain_ || effects_.may_change(loop_, inst.operands[0])) return false;
    loaded_ += builder_.type(inst.result()).width();
    return loaded_ <= most_loaded;
  }

  void hoist_from(Region& region) {
    std::vector<Inst> kept;
    for (Inst& inst : region.body) {
      if (!claim_move(inst)) {
        if (inst.op == Op::scope) hoist_from(inst.regions[0]);
        certain_ = certain_ && (inst.regions.empty() || !jumps_out(inst));
        varying_.insert(inst.results.begin(), inst.results.end());
        kept.push_back(std::move(inst));
      } else if ((inst.op == Op::load && !has_a_trip_) || uses_any(inst, behind_guard_)) {
        behind_guard_.insert(inst.result());
        guarded_.push_back(std::move(inst));
      } else {
        builder_.append(std::move(inst));
      }
    }
    region.body = std::move(kept);
  }

  Builder& builder_;
  Inst& loop_;
  const MemoryEffects& effects_;
  bool has_a_trip_;
  bool certain_ = true;  ///< Every trip gets as far as the instruction at hand.
  std::uint32_t loaded_ = 0;
  std::set<ValueId> varying_;
  /// What may run only once it is known that there is a first trip, and the values that it gives.
  std::vector<Inst> guarded_;
  std::set<ValueId> behind_guard_;
};

}  // namespace

void hoist_invariants(Module& module) {
  const MemoryEffects effects(module);
  const Constants constants = find_constants(module);
  const auto has_a_trip = [&](const Inst& loop) {
    if (loop.op == Op::loop) return true;
    const std::optional<Bits> begin = constants.get(loop.operands[0]);
    const std::optional<Bits> end = constants.get(loop.operands[1]);
    const DType type = module.type(loop.operands[0]).scalar;
    return begin && end && evaluate(Op::less, type, DType::boolean, *begin, *end) != 0;
  };
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (inst.op != Op::loop && inst.op != Op::for_) return std::nullopt;
    return Hoister(builder, inst, effects, has_a_trip(inst)).run();
  });
}

}  // namespace wavekiln::passes
