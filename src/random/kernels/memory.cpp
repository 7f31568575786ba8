// Contended atomics commute and their results go unused, so the order of threads never shows.
#include "random/kernels/memory.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ir/evaluate.h"
#include "support/math.h"

namespace wavekiln::test {
namespace {

using namespace ir;

constexpr std::uint32_t owned = 4;
constexpr std::uint32_t input_size = 1024;
/// What each counter is updated by.
constexpr std::array counter_combines{Combine::add,    Combine::add,    Combine::add,
                                      Combine::add,    Combine::min,    Combine::max,
                                      Combine::bit_or, Combine::bit_xor};

Bits noise(Dice& dice, DType type) {
  if (is_float(type)) return bits_of(type, (static_cast<double>(dice.below(255)) - 127) / 64);
  return dice.one_in(4) ? dice.bits() : dice.below(1000);
}

Immediates relaxed(Combine combine, Space space) {
  return immediates(combine, space == Space::shared ? Scope::workgroup : Scope::device,
                    Order::relaxed);
}

}  // namespace

Memory::Memory(Pool& pool, RandomKernel& kernel, std::uint32_t shared_arrays)
    : pool_(pool), b_(pool.b), kernel_(kernel), threads_(kernel.module.group_threads()) {
  Dice& dice = pool.dice;
  const ValueId scalar = kernel.module.add_param(u32_type, "scalar");
  kernel.buffers.push_back({dice.below(64)});
  kernel.scalars.push_back(DType::u32);
  // The same in all threads, which no compiler can know.
  const ValueId alike = add_buffer("alike", u32_type, threads_, true);
  std::ranges::fill(kernel.buffers.back(), dice.below(16));
  input_ = add_buffer("input", u32_type, input_size, true);
  hashes_ = add_buffer("hashes", u32_type, kernel.groups[0] * threads_);

  local_ = b_.builtin(Builtin::local_index);
  const ValueId group = b_.builtin(Builtin::group_id);
  first_thread_ = b_.with_constant(Op::multiply, group, threads_);
  thread_ = b_.add(first_thread_, local_);
  pool.add({group, true});
  pool.add({scalar, true});
  pool.add({b_.load(b_.element(alike, local_)), true});
  pool.add({b_.builtin(Builtin::local_id, dice.below(3))});
  pool.add({b_.emit(Op::builtin, dice.one_in(4) ? u64_type : u32_type, {},
                    immediates(Builtin::global_id, 0))});
  pool.add({local_});

  hash_ = dice.one_in(3) ? b_.element(hashes_, thread_) : b_.variable(Space::thread, u32_type);
  b_.store(hash_, thread_);
  arrays_.push_back(global_array(pool.number_type()));
  if (!pool.device.capabilities.barriers) shared_arrays = 0;
  // A back end may need some for itself.
  std::uint64_t room = std::uint64_t{pool.device.max_shared_bytes} * 3 / 4;
  for (std::uint32_t i = 0; i < shared_arrays; ++i) {
    const TypeId type = pool.number_type();
    const TypeId array = array_type(type, owned * threads_);
    if (b_.types().size_of(array) > room) continue;
    room -= b_.types().size_of(array);
    arrays_.push_back(
        {b_.variable(Space::shared, array), type, Space::shared, false, !dice.one_in(3)});
    fill(arrays_.back());
  }
  if (shared_arrays > 0 && pool.device.capabilities.atomics && dice.one_in(4)) {
    shared_counter_ = b_.variable(Space::shared, u32_type);
    b_.if_then(b_.with_constant(Op::equal, local_, 0), [&] { b_.store(shared_counter_, scalar); });
    b_.barrier();
  }
}

TypeId Memory::array_type(TypeId element, std::uint32_t count) {
  const auto stride = static_cast<std::uint32_t>(std::bit_ceil(b_.types().size_of(element)));
  return b_.types().intern(
      {.kind = TypeKind::array, .element = element, .count = count, .stride = stride});
}

ValueId Memory::add_buffer(const std::string& name, TypeId element, std::uint32_t count,
                           bool read_only) {
  const TypeId array = array_type(element, 0);
  const DType scalar = b_.types()[element].scalar;
  std::vector<std::uint32_t>& words =
      kernel_.buffers.emplace_back(round_up(count * b_.types()[array].stride, 16U) / 4);
  const std::span bytes = std::as_writable_bytes(std::span(words));
  for (std::size_t at = 0; at < bytes.size(); at += size_of(scalar)) {
    const Bits bits = noise(pool_.dice, scalar);
    std::memcpy(&bytes[at], &bits, size_of(scalar));
  }
  kernel_.scalars.push_back(scalar);
  return kernel_.module.add_param(b_.types().pointer(Space::global, array), name, read_only);
}

bool Memory::has_spare_buffer() const {
  const std::size_t float_types = pool_.device.supports(DType::f64) ? 4 : 3;
  // One parameter is a scalar.
  return kernel_.buffers.size() - 1 + float_types - float_outputs_.size() <
         pool_.device.capabilities.max_buffers;
}

Memory::Array Memory::global_array(TypeId element) {
  return {add_buffer("array", element, owned * kernel_.groups[0] * threads_), element,
          Space::global, false, !pool_.dice.one_in(3)};
}

void Memory::fill(const Array& array) {
  const ValueId first = pool_.of(array.element).id;
  if (array.lone) return b_.store(array.pointer, first);
  if (pool_.dice.one_in(2)) {
    return b_.repeat(b_.u32(owned),
                     [&](ValueId index) { b_.store(own_element(array, index), first); });
  }
  for (std::uint32_t i = 0; i < owned; ++i) {
    const ValueId value = pool_.dice.one_in(2) ? first : pool_.constant(array.element).id;
    b_.store(own_element(array, b_.u32(i)), value);
  }
}

void Memory::declare_local() {
  const std::size_t first = arrays_.size();
  const TypeId element = pool_.dice.one_in(8) ? bool_type : pool_.number_type();
  const TypeId array = array_type(element, owned);
  const std::uint32_t kind = pool_.dice.below(4);
  if (kind == 0) {
    const TypeId lone = pool_.number_type();
    const TypeId structure =
        b_.types().intern({.kind = TypeKind::structure, .members = {{lone, 0}, {array, 32}}});
    const ValueId variable = b_.variable(Space::thread, structure);
    arrays_.push_back(
        {b_.emit(Op::member, b_.types().pointer(Space::thread, lone), {variable}, {0}), lone,
         Space::thread, true});
    arrays_.push_back(
        {b_.emit(Op::member, b_.types().pointer(Space::thread, array), {variable}, {1}), element});
  } else {
    arrays_.push_back({b_.variable(Space::thread, kind == 1 ? element : array), element,
                       Space::thread, kind == 1});
  }
  for (std::size_t i = first; i < arrays_.size(); ++i) fill(arrays_[i]);
}

Memory::Array Memory::any_array() {
  return pool_.dice.one_in(3) ? arrays_.back() : arrays_[pool_.dice.below(arrays_.size())];
}

/// `owner` is a local index.
ValueId Memory::element(const Array& array, ValueId owner, ValueId index) {
  if (array.lone) return array.pointer;
  if (array.space == Space::thread) return b_.element(array.pointer, index);
  const bool global = array.space == Space::global;
  if (global) owner = b_.add(first_thread_, owner);
  const std::uint32_t owners = global ? kernel_.groups[0] * threads_ : threads_;
  return b_.element(array.pointer,
                    array.spread ? b_.add(owner, b_.with_constant(Op::multiply, index, owners))
                                 : b_.add(b_.with_constant(Op::multiply, owner, owned), index));
}

ValueId Memory::own_element(const Array& array, ValueId index) {
  return element(array, local_, index);
}

ValueId Memory::small_index() {
  if (pool_.dice.one_in(2)) return b_.u32(pool_.dice.below(owned));
  return b_.with_constant(Op::bit_and, pool_.of(u32_type).id, owned - 1);
}

Memory::Place Memory::any_place(const Array& array, ValueId owner) {
  const Type& type = b_.types()[array.element];
  // Such a device cannot read back what a loop wrote to places that change from trip to trip.
  if (loops > 0 && array.space == Space::global && !pool_.device.capabilities.scattered_writes)
    return {element(array, owner, b_.u32(pool_.dice.below(owned))), 1, array.element};
  const bool packed = !array.lone && !array.spread && type.kind == TypeKind::scalar &&
                      type.scalar != DType::boolean;
  if (!packed || !pool_.dice.one_in(4))
    return {element(array, owner, small_index()), 1, array.element};
  const std::uint32_t count = pool_.dice.among({2U, 4U});
  const ValueId first = b_.u32(count * pool_.dice.below(owned / count));
  return {element(array, owner, first), count, b_.types().vector(type.scalar, count)};
}

Value Memory::load(const Place& place) {
  const Value value = pool_.settled(b_.load(place.pointer, place.count));
  pool_.add(value);
  return value;
}

Value Memory::read_input() {
  Value index = pool_.selector();
  if (pool_.dice.one_in(2)) {
    const ValueId spaced = b_.with_constant(Op::multiply, thread_, 1 + pool_.dice.below(5));
    index = {b_.with_constant(Op::add, spaced, pool_.dice.below(9))};
  } else {
    index.id = b_.with_constant(Op::bit_and, index.id, input_size - 1);
  }
  const DType type = pool_.dice.among({DType::u32, DType::u32, DType::i32, DType::u64});
  const Value value{b_.load(b_.element(input_, b_.convert(index.id, type))), index.alike};
  pool_.add(value);
  return value;
}

Value Memory::read_own() { return load(any_place(any_array(), local_)); }

Value Memory::read_neighbour() {
  Array array = any_array();
  if (array.space == Space::thread) array = arrays_[0];
  const bool global = array.space == Space::global;
  const ValueId further = b_.with_constant(Op::add, local_, pool_.dice.below(threads_));
  const Place place = any_place(array, b_.with_constant(Op::remainder, further, threads_));
  if (pool_.dice.one_in(2)) write_own();
  b_.barrier(global);
  if (shared_counter_ != no_value) observe({b_.load(shared_counter_)});
  const Value value = load(place);
  b_.barrier(global);
  return value;
}

void Memory::write_own() {
  const Place place = any_place(any_array(), local_);
  b_.store(place.pointer, pool_.of(place.type).id);
}

void Memory::update_own(const Array& array) {
  const ValueId place = own_element(array, small_index());
  const ValueId operand = pool_.of(array.element).id;
  Immediates how =
      relaxed(pool_.dice.among({Combine::add, Combine::min, Combine::max, Combine::bit_and,
                                Combine::bit_or, Combine::bit_xor, Combine::exchange}),
              array.space);
  if (pool_.dice.one_in(4)) {
    const ValueId other = pool_.of(array.element).id;
    const ValueId present = b_.load(place);
    how.erase(how.begin());
    pool_.add({b_.emit(Op::compare_exchange, array.element,
                       {place, b_.select(pool_.condition().id, present, other), operand}, how)});
  } else {
    pool_.add({b_.emit(Op::atomic, array.element, {place, operand}, how)});
  }
}

void Memory::update_atomically() {
  const Array array = any_array();
  const Type& type = b_.types()[array.element];
  if (array.space != Space::thread && type.kind == TypeKind::scalar && is_integer(type.scalar) &&
      size_of(type.scalar) >= 4 &&
      (size_of(type.scalar) == 4 || pool_.device.capabilities.wide_atomics)) {
    return update_own(array);
  }
  const ValueId operand = pool_.of(u32_type).id;
  if (shared_counter_ != no_value) {
    b_.emit(Op::atomic, u32_type, {shared_counter_, operand}, relaxed(Combine::add, Space::shared));
  } else if (pool_.dice.one_in(6) && has_spare_buffer()) {
    // Sums of these stay exact.
    const ValueId tally = add_buffer("tally", f32_type, owned);
    std::ranges::fill(kernel_.buffers.back(), 0);
    const ValueId small = b_.convert(b_.with_constant(Op::bit_and, operand, 3), DType::f32);
    b_.emit(Op::atomic, f32_type, {b_.element(tally, small_index()), small},
            relaxed(Combine::add, Space::global));
  } else if (counters_ != no_value || has_spare_buffer()) {
    if (counters_ == no_value)
      counters_ = add_buffer("counters", u32_type, counter_combines.size());
    const std::uint32_t which = pool_.dice.below(counter_combines.size());
    const ValueId place = b_.element(counters_, which < owned ? small_index() : b_.u32(which));
    b_.emit(Op::atomic, u32_type, {place, operand},
            relaxed(counter_combines.at(which), Space::global));
  }
}

void Memory::observe(const Value& value) {
  const Type& type = b_.type(value.id);
  Value part = value;
  part.id = b_.extract(value.id, pool_.dice.below(type.width()));
  if (is_float(type.scalar)) {
    if (!float_outputs_.contains(type.scalar))
      float_outputs_[type.scalar] = global_array(scalar_type(type.scalar));
    const ValueId settled = pool_.settle(part).id;
    return b_.store(own_element(float_outputs_[type.scalar], b_.u32(pool_.dice.below(owned))),
                    settled);
  }
  if (size_of(type.scalar) == 8)
    part.id = b_.add(part.id, b_.with_constant(Op::shift_right, part.id, 32));
  const ValueId stirred = b_.with_constant(Op::multiply, b_.load(hash_), 31);
  b_.store(hash_, b_.add(stirred, b_.convert(part.id, DType::u32)));
}

void Memory::save_hash() {
  const ValueId hash = b_.load(hash_);
  b_.store(b_.element(hashes_, thread_), hash);
}

}  // namespace wavekiln::test
