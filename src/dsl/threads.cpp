// Coordinates, barriers and subgroup operations.
#include <wavekiln/threads.h>

#include "dsl/elementwise.h"
#include "dsl/operations.h"

namespace wavekiln {
namespace {

using namespace ir;

/// Gives the subgroup's size, on which the kernel from now on relies.
std::uint32_t use_subgroups(dsl::Step& step) {
  step.require_threads("a subgroup");
  const DeviceInfo& device = step.tracer.device;
  if (device.subgroup_size == 0) {
    step.fail_here(ErrorCode::unsupported,
                   text("{} ({}) has no subgroups of a fixed size; test target().subgroup_size, "
                        "and {} where it is 0",
                        device.id, device.name,
                        device.capabilities.barriers ? "use a Shared array" : "do without"));
  }
  return step.module().subgroup_size = device.subgroup_size;
}

}  // namespace

const DeviceInfo& target() { return dsl::Step({}).tracer.device; }

Extent group_size(detail::Location where) {
  const dsl::Step step(where);
  step.require_threads("group_size");
  const Size3& size = step.module().group_size;
  return {size[0], size[1], size[2]};
}

std::uint32_t subgroup_size(detail::Location where) {
  dsl::Step step(where);
  return use_subgroups(step);
}

void barrier(detail::Location where) {
  dsl::Step step(where);
  step.require_threads("a barrier");
  step.barrier(/*buffers_too=*/true);
}

namespace detail {

Value coordinate(Coordinate which, unsigned axis, DType type, Location where) {
  dsl::Step step(where);
  step.require_threads("a thread's or workgroup's index");
  if (which == Coordinate::subgroup_lane || which == Coordinate::subgroup_id) {
    const Op part = which == Coordinate::subgroup_lane ? Op::remainder : Op::divide;
    return step.give(
        step.with_constant(part, step.builtin(Builtin::local_index), use_subgroups(step)));
  }
  constexpr std::array builtins{Builtin::global_id, Builtin::local_id, Builtin::group_id,
                                Builtin::group_count, Builtin::local_index};
  return step.give(step.emit(Op::builtin, scalar_type(type), {},
                             immediates(builtins.at(static_cast<std::size_t>(which)), axis)));
}

Value subgroup_fold(Operation operation, Fold fold, Value value, Location where) {
  dsl::Step step(where);
  use_subgroups(step);
  Immediates how = immediates(dsl::combine_for(operation));
  if (fold != Fold::whole) how.push_back(fold == Fold::exclusive ? 1 : 0);
  const Op op = fold == Fold::whole ? Op::subgroup_reduce : Op::subgroup_scan;
  return step.give(dsl::elementwise(step, {step.take(value)}, [&](const Values& scalars) {
    return step.emit(op, step.type_id(scalars[0]), scalars, how);
  }));
}

Value subgroup_shuffle(Value value, Value lane, Location where) {
  dsl::Step step(where);
  const ValueId source = step.with_constant(Op::bit_and, step.take(lane), use_subgroups(step) - 1);
  return step.give(dsl::elementwise(step, {step.take(value)}, [&](const Values& scalars) {
    return step.emit(Op::subgroup_shuffle, step.type_id(scalars[0]), {scalars[0], source});
  }));
}

Value subgroup_ballot(Value condition, Location where) {
  dsl::Step step(where);
  if (use_subgroups(step) > 64) {
    step.fail_here(ErrorCode::unsupported, "a ballot holds 64 lanes, and the subgroup has more");
  }
  const ValueId halves =
      step.emit(Op::subgroup_ballot, step.types().vector(DType::u32, 2), {step.take(condition)});
  const ValueId low = step.convert(step.extract(halves, 0), DType::u64);
  const ValueId high = step.convert(step.extract(halves, 1), DType::u64);
  return step.give(step.bit_or(low, step.with_constant(Op::shift_left, high, 32)));
}

}  // namespace detail
}  // namespace wavekiln
