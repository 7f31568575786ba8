// Variables, arrays, loads, stores and atomics.
#include "dsl/memory.h"

#include "dsl/composite.h"
#include "dsl/elementwise.h"
#include "dsl/layout.h"
#include "dsl/operations.h"
#include "ir/evaluate.h"

namespace wavekiln {
namespace {

using namespace ir;

/// What every back end can give one thread.
constexpr std::uint64_t max_local_bytes = 32 << 10;

detail::Value record_atomic(dsl::Step& step, Op op, Values operands, Immediates leading) {
  step.require_threads("an atomic");
  const Type& pointer = step.type(operands[0]);
  if (pointer.space == Space::thread) {
    step.refuse("atomics are for buffers and Shared arrays; no other thread sees a Local one");
  }
  const Scope scope = pointer.space == Space::shared ? Scope::workgroup : Scope::device;
  for (const std::uint64_t value : immediates(scope, Order::relaxed)) leading.push_back(value);
  return step.give(step.emit(op, pointer.element, std::move(operands), std::move(leading)));
}

}  // namespace

namespace dsl {

ValueId new_variable(Step& step, const detail::Layout& layout) {
  if (layout.size > max_local_bytes) {
    step.fail_here(
        ErrorCode::limit_exceeded,
        text("a value of {} bytes is over the limit of {} for one thread; read its parts "
             "from a Span one by one",
             layout.size, max_local_bytes));
  }
  return step.variable(Space::thread, memory_type(step.types(), layout, Space::thread));
}

ValueId checked_index(Step& step, detail::Value index, std::uint32_t count) {
  const ValueId position = step.take(index);
  const DType type = step.type(position).scalar;
  if (const auto known = step.tracer.constants.get(position);
      known && count != 0 && *known >= count) {
    step.refuse("the index {} is out of bounds for an array of {}", to_int64(type, *known), count);
  }
  return size_of(type) < 4 ? step.convert(position, DType::i32) : position;
}

}  // namespace dsl

namespace detail {

Value declare_variable(const Layout& layout, Value initial, Location where) {
  dsl::Step step(where);
  const ValueId value = step.take(initial);
  const Value variable = step.give(step.type(value).kind == TypeKind::tile
                                       ? step.variable(Space::thread, step.type_id(value))
                                       : dsl::new_variable(step, layout));
  store(layout, variable, initial, where);
  return variable;
}

Value declare_zeros(const Layout& layout, Location where) {
  const std::vector<std::byte> zeros(layout.size);
  return declare_variable(layout, composite_constant(layout, zeros.data(), where), where);
}

Value declare_array(Storage storage, const Layout& element, std::uint64_t size, Location where) {
  dsl::Step step(where);
  const bool shared = storage == Storage::workgroup;
  const std::string_view name = shared ? "a Shared array" : "a Local array";
  step.require_threads(name);
  if (size == 0) step.refuse("{} must have at least one element", name);
  const DeviceInfo& device = step.tracer.device;
  if (shared && !device.capabilities.barriers) {
    step.fail_here(ErrorCode::unsupported,
                   text("{} ({}) has no shared memory", device.id, device.name));
  }
  const std::uint64_t limit = shared ? device.max_shared_bytes : max_local_bytes;
  if (size > limit / element.size) {
    step.fail_here(ErrorCode::limit_exceeded,
                   text("{} of {} {} is over the limit of {} bytes on {}", name, size,
                        dsl::plural_name(element), limit, device.id));
  }
  const Space space = shared ? Space::shared : Space::thread;
  const TypeId array =
      dsl::array_type(step.types(), element, static_cast<std::uint32_t>(size), space);
  if (!shared) return step.give(step.variable(space, array));
  const ValueId pointer = step.module().new_value(step.types().pointer(space, array));
  const std::uint64_t alignment = element.kind == Layout::Kind::scalar ? 0 : 16;
  step.tracer.shared.push_back({Op::variable, no_label, step.line, {}, {pointer}, {alignment, 0}});
  return step.give(pointer);
}

Value element(Value array, Value index, Location where) {
  dsl::Step step(where);
  const ValueId pointer = step.take(array);
  const std::uint32_t count = step.types()[step.type(pointer).element].count;
  return step.give(step.element(pointer, dsl::checked_index(step, index, count)));
}

Value place_part(Value whole, std::uint32_t index, Location where) {
  dsl::Step step(where);
  return step.give(dsl::part_of(step, step.take(whole), index));
}

Value load(const Layout& layout, Value place, Location where) {
  dsl::Step step(where);
  return step.give(dsl::load_value(step, layout, step.take(place)));
}

void store(const Layout& layout, Value place, Value value, Location where) {
  dsl::Step step(where);
  const ValueId pointer = step.take(place);
  if (step.type(pointer).space == Space::global) step.require_threads("writing to a Span");
  const TypeId type = step.type(pointer).element;
  if (step.types()[type].kind != TypeKind::tile) {
    return dsl::store_value(step, layout, pointer, step.take(value));
  }
  step.require_tiles("a tile");
  step.store(pointer, dsl::stretch(step, step.take(value), type));
}

Value atomic(Operation operation, Value place, Value value, Location where) {
  dsl::Step step(where);
  return record_atomic(step, Op::atomic, {step.take(place), step.take(value)},
                       immediates(dsl::combine_for(operation)));
}

Value compare_exchange(Value place, Value expected, Value desired, Location where) {
  dsl::Step step(where);
  return record_atomic(step, Op::compare_exchange,
                       {step.take(place), step.take(expected), step.take(desired)}, {});
}

}  // namespace detail
}  // namespace wavekiln
