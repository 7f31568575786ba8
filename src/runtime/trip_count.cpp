// Cuts the slice that feeds `distribute` out of a kernel, as a short straight program.
#include "runtime/trip_count.h"

#include <algorithm>
#include <limits>

#include "passes/trip_slice.h"

namespace wavekiln::runtime {

using namespace ir;

std::optional<TripCount> TripCount::of(const Module& module) {
  const std::optional<ValueMap<bool>> needed = passes::find_trip_slice(module);
  if (!needed) return std::nullopt;
  const std::vector<Inst>& body = module.body.body;
  const auto distribute = std::ranges::find(body, Op::distribute, &Inst::op);

  TripCount count;
  ValueMap<std::size_t> numbers;
  std::size_t next = 0;
  for (const Param& param : module.params) numbers[param.value] = next++;
  for (const Inst& inst : std::span(body.begin(), distribute)) {
    if (inst.results.empty() || !needed->get(inst.result())) continue;
    Step step{.op = inst.op, .result = module.type(inst.result()).scalar};
    for (std::size_t i = 0; i < inst.operands.size(); ++i) {
      step.inputs[i] = numbers.get(inst.operands[i]);
      step.operand = module.type(inst.operands[i]).scalar;
    }
    if (inst.op == Op::constant) step.constant = inst.immediates[0];
    count.steps_.push_back(step);
    numbers[inst.result()] = next++;
  }
  for (std::size_t i = 0; i < 3; ++i) count.counts_[i] = numbers.get(distribute->operands[i]);
  return count;
}

std::uint64_t TripCount::evaluate(std::span<const hal::Argument> arguments,
                                  std::vector<Bits>& scratch) const {
  scratch.clear();
  for (const hal::Argument& argument : arguments) scratch.push_back(argument.bits);
  for (const auto& [op, operand, result, inputs, constant] : steps_) {
    scratch.push_back(op == Op::constant ? constant
                                         : ir::evaluate(op, operand, result, scratch[inputs[0]],
                                                        scratch[inputs[1]], scratch[inputs[2]]));
  }
  constexpr std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
  const std::uint64_t plane = scratch[counts_[1]] * scratch[counts_[2]];
  const std::uint64_t batches = scratch[counts_[0]];
  return batches != 0 && plane > most / batches ? most : plane * batches;
}

}  // namespace wavekiln::runtime
