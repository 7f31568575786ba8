// The first thread reads and clears a tally between two barriers, and publishes what it found.
#include "passes/votes.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

ValueId word(Builder& b, ValueId variable) { return b.element(variable, b.u32(0)); }

ValueId is_first(Builder& b) {
  return b.with_constant(Op::equal, b.builtin(Builtin::local_index), 0);
}

}  // namespace

ValueId Votes::any(Builder& b, ValueId flag) {
  if (tally_ == no_value) {
    tally_ = b.variable(Space::shared, b.types().array(u32_type, 1));
    answer_ = b.variable(Space::shared, b.types().array(u32_type, 1));
  }
  const auto update = [&](Combine combine, std::uint32_t value) {
    return b.emit(Op::atomic, u32_type, {word(b, tally_), b.u32(value)},
                  immediates(combine, Scope::workgroup, Order::relaxed));
  };
  b.if_then(flag, [&] { update(Combine::bit_or, 1); });
  b.barrier();
  // The tally is an atomic, which `workgroupUniformLoad` may not take.
  b.if_then(is_first(b), [&] {
    const ValueId tally = update(Combine::exchange, 0);
    b.store(word(b, answer_), tally);
  });
  b.barrier();
  return b.with_constant(Op::not_equal, b.load(word(b, answer_)), 0);
}

void Votes::prepare(Module& module) const {
  if (tally_ == no_value) return;
  Region start;
  Builder b(module, start);
  b.if_then(is_first(b), [&] {
    const ValueId zero = b.u32(0);
    b.store(word(b, tally_), zero);
  });
  b.barrier();
  module.body.body.insert(module.body.body.begin() + 2, start.body.begin(), start.body.end());
}

}  // namespace wavekiln::passes
