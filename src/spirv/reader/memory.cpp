// Loads, stores and access chains. An access is cut into runs of neighbouring scalars.
#include "spirv/reader/memory.h"

#include <algorithm>
#include <bit>

#include "ir/message.h"
#include "spirv/reader/descriptors.h"
#include "spirv/reader/images.h"
#include "spirv/reader/instructions.h"
#include "spirv/reader/places.h"
#include "spirv/reader/resources.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;
using Home = Object::Home;

constexpr std::string_view misaligned = "an offset or a stride is no multiple of its scalar's size";

/// Between values and the units of memory, which hold a boolean as a number.
Terms retype(const Terms& scalars, DType to) {
  if (to != DType::boolean && scalars[0].scalar() != DType::boolean) return repack(scalars, to);
  return each(scalars.size(), [&](std::size_t i) { return convert(scalars[i], to); });
}

Term load_push_constant(Reader& reader, Offset offset, DType scalar) {
  const std::size_t size = size_of(scalar);
  const Term word = push_word(reader, offset, size);
  if (size == 4) return bitcast(word, scalar);
  if (size == 8) {
    offset.constant += 4;
    return repack({word, push_word(reader, offset, 4)}, scalar)[0];
  }
  const Term byte = convert(reader.term(offset.emit(reader.builder)), DType::u32) & 3;
  return bitcast(convert(word >> (byte * 8), integer_of_size(size)), scalar);
}

/// Of an open array that starts at `first_byte`. If `partly`, an element that is cut short counts.
Term array_length(Reader& reader, const Object& buffer, Element descriptor, const Type& array,
                  std::uint64_t first_byte, bool partly) {
  const DType unit = smallest_scalar(array.scalar_mask);
  const std::uint32_t stride = array.notes->array_stride;
  if (stride == 0 || (first_byte | stride) % size_of(unit) != 0) reader.malformed(misaligned);
  Term units = units_in(reader, buffer, descriptor, unit);
  const std::uint64_t first = first_byte / size_of(unit);
  const std::uint64_t step = stride / size_of(unit);
  if (first != 0) units = units.apply(ir::Op::max, first) - first;
  return (units + (partly ? step - 1 : 0)) / step;
}

/// Gives whether every index is inside its array, and makes the launch fail if not.
Term check_bounds(Reader& reader, const Pointer& pointer, Element descriptor, bool writes) {
  const Object& object = *pointer.object;
  const std::string name = object.home == Home::buffer
                               ? label_of(reader.binding(object.resource), descriptor.number)
                           : object.name.empty() ? "an array"
                                                 : object.name;
  Term all = reader.term(reader.builder.boolean(true));
  for (const auto& [value, within, first_byte] : pointer.bounds) {
    reader.spend(16);
    const Term index = with_sign(reader.term(value), false);
    const Term length = within->open
                            ? array_length(reader, object, descriptor, *within, first_byte, true)
                            : reader.u32(within->count);
    const Term inside = index < convert(length, index.scalar());
    const std::uint64_t message = reader.add_text(
        text("out of bounds {} at index {{}} of {}{}, which has {{}} elements",
             writes ? "write" : "read", value == pointer.bounds[0].index ? "" : "a part of ",
             ir::escape_message(name)));
    reader.builder.if_then(inside.apply(ir::Op::bit_not).id(), [&] {
      reader.builder.emit_void(ir::Op::fail, {with_sign(index, true).id(), length.id()}, {message});
    });
    all = all & inside;
  }
  return all;
}

using Access = std::function<Terms(const Pointer& pointer, Element descriptor)>;

/// Calls `access` with what a variable pointer turns out to be. A null one gives zeros.
Terms with_choice(Reader& reader, const Pointer& pointer, const std::vector<DType>& results,
                  const std::function<Terms(const Pointer&)>& access, std::size_t first = 0) {
  if (first + 1 == pointer.choices.size() && !reader.options.check_indices) {
    return access(pointer.choices[first]);
  }
  ir::Builder& builder = reader.builder;
  if (first == pointer.choices.size()) {
    if (reader.options.check_indices) {
      builder.emit_void(ir::Op::fail, {}, {reader.add_text("an access through a null pointer")});
    }
    return each(results.size(), [&](std::size_t i) {
      return reader.term(builder.constant_bits(ir::scalar_type(results[i]), 0));
    });
  }
  reader.spend(16);
  const Pointer& choice = pointer.choices[first];
  const ir::Values values = builder.if_else(
      equal(reader.term(pointer.chosen), choice.target).id(),
      [&] { return ids_of(access(choice)); },
      [&] { return ids_of(with_choice(reader, pointer, results, access, first + 1)); });
  return each(values.size(), [&](std::size_t i) { return reader.term(values[i]); });
}

/// Calls `access` with the descriptor, unless an index turns out to be wrong.
Terms guarded(Reader& reader, const Pointer& pointer, bool writes,
              const std::vector<DType>& results, const Access& access) {
  const Object& object = *pointer.object;
  if (object.home == Home::choice) {
    return with_choice(reader, pointer, results, [&](const Pointer& choice) {
      return guarded(reader, choice, writes, results, access);
    });
  }
  if (object.home == Home::handle) reader.malformed("it points to an image or a sampler");
  if (writes && !object.writable) reader.malformed("it writes to read-only memory");
  const auto checked = [&](Element descriptor) {
    if (pointer.bounds.empty()) return access(pointer, descriptor);
    return if_inside(reader, check_bounds(reader, pointer, descriptor, writes), results,
                     [&] { return access(pointer, descriptor); });
  };
  return object.home == Home::buffer ? with_descriptor(reader, pointer, results, checked)
                                     : checked({});
}

void check_alignment(const Reader& reader, const Pointer& pointer) {
  if (pointer.object->home != Home::leaves &&
      !pointer.offset.is_multiple_of(size_of(pointer.type->scalar))) {
    reader.malformed(misaligned);
  }
}

/// Calls `visit` with the first scalar and the length of each run, in order.
void for_each_run(Reader& reader, const Pointer& pointer,
                  const std::function<void(const Pointer&, std::uint32_t)>& visit) {
  const Type& type = *pointer.type;
  if (type.kind == Kind::scalar) {
    check_alignment(reader, pointer);
    visit(pointer, 1);
  } else if (type.kind == Kind::pointer) {
    for_each_run(reader, retyped(pointer, *type.held_as), visit);
  } else if (type.kind == Kind::vector && pointer.component_stride == 0 && !pointer.is_volatile &&
             pointer.object->home != Home::push_constants) {
    const Pointer first = step(reader, pointer, 0);
    check_alignment(reader, first);
    visit(first, type.count);
  } else if (type.scalars != 0) {
    for (std::uint32_t i = 0; i < type.count; ++i) {
      for_each_run(reader, step(reader, pointer, i), visit);
    }
  }
}

/// Other workgroups may change a volatile scalar at any time, so it is accessed atomically.
bool is_polled(const Pointer& scalar) {
  const Home home = scalar.object->home;
  return scalar.is_volatile && (home == Home::buffer || home == Home::address) &&
         size_of(scalar.type->scalar) >= 4;
}

Term poll(Reader& reader, const Pointer& scalar, Element descriptor, ir::Combine combine,
          Term bits) {
  const Place place = locate(reader, scalar, descriptor, true, bits.scalar());
  return at_units(reader, place, 0, 1, {bits.scalar()}, [&](ir::ValueId address) {
    return Terms{reader.term(
        reader.builder.emit(ir::Op::atomic, ir::scalar_type(bits.scalar()), {address, bits.id()},
                            ir::immediates(combine, ir::Scope::device, ir::Order::relaxed)))};
  })[0];
}

Terms load_run(Reader& reader, const Pointer& first, std::uint32_t count, Element descriptor) {
  const DType scalar = first.type->scalar;
  if (first.object->home == Home::push_constants) {
    return {load_push_constant(reader, first.offset, scalar)};
  }
  if (is_polled(first)) {
    const Term zero = convert(reader.u32(0), integer_of_size(size_of(scalar)));
    return {bitcast(poll(reader, first, descriptor, ir::Combine::bit_or, zero), scalar)};
  }
  const Place place = locate(reader, first, descriptor, false);
  const std::size_t per_scalar = std::max<std::size_t>(size_of(scalar) / size_of(place.unit), 1);
  return retype(load_units(reader, place, count * per_scalar), scalar);
}

void read_load(Reader& reader) {
  const Pointer pointer = with_memory_operands(reader, reader.pointer(2), 3);
  if (pointer.object->home != Home::handle || pointer.image != nullptr) {
    return reader.give(load(reader, pointer));
  }
  if (pointer.at_descriptors) reader.unsupported("copies of whole arrays of descriptors");
  const std::size_t parts = pointer.type->kind == Kind::sampled_image ? 2 : 1;
  reader.define(reader.word(1), {pointer.type, {}, std::vector(parts, pointer)});
}

void read_copy(Reader& reader) {
  // A second set of memory operands would be the source's, so only a lone word is both's.
  const std::size_t both = reader.operand_count() == 3 ? 2 : reader.operand_count();
  const ir::Values scalars = load(reader, with_memory_operands(reader, reader.pointer(1), both));
  store(reader, with_memory_operands(reader, reader.pointer(0), 2), scalars);
}

/// If `displaced`, the first index counts whole objects of the base's type.
void read_access_chain(Reader& reader, bool displaced) {
  Pointer pointer = reader.pointer(2);
  if (displaced) {
    pointer = displace(reader, std::move(pointer), reader.integers(3, 1)[0].id(),
                       reader.operand(2).type->notes->array_stride);
  }
  for (std::size_t i = displaced ? 4 : 3; i < reader.operand_count(); ++i) {
    pointer = step(reader, std::move(pointer), reader.integers(i, 1)[0].id());
  }
  if (reader.result_type().kind != Kind::pointer) reader.malformed("its type is no pointer");
  reader.spend(16 * (1 + pointer.choices.size()) + pointer.offset.steps.size() * 8);
  reader.define(reader.word(1), {&reader.result_type(), {}, {std::move(pointer)}});
}

void read_array_length(Reader& reader) {
  const Pointer block = reader.pointer(2);
  if (block.object->home != Home::buffer || block.type->kind != Kind::structure) {
    reader.malformed("it needs a pointer to a buffer's block");
  }
  const Pointer array = step(reader, block, reader.word(3));
  if (!array.type->open) reader.malformed("that member is no run-time array");
  reader.give(with_descriptor(reader, array, {DType::u32}, [&](Element element) {
    return Terms{
        array_length(reader, *array.object, element, *array.type, array.offset.constant, false)};
  }));
}

}  // namespace

Pointer with_memory_operands(const Reader& reader, Pointer pointer, std::size_t operand) {
  if (operand >= reader.operand_count()) return pointer;
  const auto has = [&](spv::MemoryAccessShift flag) {
    return (reader.word(operand) >> static_cast<unsigned>(flag) & 1) != 0;
  };
  if (has(spv::MemoryAccessShift::Volatile)) {
    pointer.is_volatile = true;
    for (Pointer& choice : pointer.choices) choice.is_volatile = true;
  }
  if (has(spv::MemoryAccessShift::Aligned)) {
    const std::uint32_t bytes = reader.word(operand + 1);
    if (!std::has_single_bit(bytes))
      reader.malformed("an alignment of {} is no power of two", bytes);
    // It is said of the address plus the offset.
    pointer.alignment = std::min(bytes, 16U);
    while (!pointer.offset.is_multiple_of(pointer.alignment)) pointer.alignment /= 2;
  }
  return pointer;
}

ir::Values load(Reader& reader, const Pointer& pointer) {
  const auto access = [&](const Pointer& actual, Element descriptor) {
    Terms scalars;
    for_each_run(reader, actual, [&](const Pointer& first, std::uint32_t count) {
      for (const Term scalar : load_run(reader, first, count, descriptor))
        scalars.push_back(scalar);
    });
    return scalars;
  };
  return ids_of(guarded(reader, pointer, false, reader.scalar_types(*pointer.type), access));
}

void store(Reader& reader, const Pointer& pointer, const ir::Values& scalars) {
  const ir::Values all = reader.conform(scalars, *pointer.type);
  guarded(reader, pointer, true, {}, [&](const Pointer& actual, Element descriptor) {
    std::size_t done = 0;
    for_each_run(reader, actual, [&](const Pointer& first, std::uint32_t count) {
      const Terms run = each(count, [&](std::size_t) { return reader.term(all[done++]); });
      reader.spend(2 * count);
      if (is_polled(first)) {
        poll(reader, first, descriptor, ir::Combine::exchange, with_sign(run[0], false));
        return;
      }
      const Place place = locate(reader, first, descriptor, true);
      store_units(reader, place, retype(run, place.unit));
    });
    return Terms{};
  });
}

Term update_scalar(Reader& reader, const Pointer& pointer, std::optional<DType> wanted,
                   const std::function<Term(ir::ValueId)>& update) {
  if (pointer.image != nullptr) return update_texel(reader, pointer, update);
  const DType scalar = pointer.type->scalar;
  return guarded(reader, pointer, true, {scalar}, [&](const Pointer& actual, Element descriptor) {
    check_alignment(reader, actual);
    const Place place = locate(reader, actual, descriptor, true, wanted);
    if (reader.builder.type(place.base).space == ir::Space::thread) {
      reader.malformed("it is not on a buffer or on shared memory");
    }
    if (size_of(place.unit) != size_of(scalar)) {
      reader.unsupported("atomics on shared memory that is also seen as smaller scalars");
    }
    return at_units(reader, place, 0, 1, {scalar},
                    [&](ir::ValueId address) { return Terms{bitcast(update(address), scalar)}; });
  })[0];
}

bool read_memory(Reader& reader) {
  switch (reader.op()) {
    case OpLoad: read_load(reader); break;
    case OpStore: {
      const ir::Values scalars = reader.scalars_of(reader.word(1));
      store(reader, with_memory_operands(reader, reader.pointer(0), 2), scalars);
      break;
    }
    case OpCopyMemory: read_copy(reader); break;
    case OpAccessChain:
    case OpInBoundsAccessChain: read_access_chain(reader, false); break;
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: read_access_chain(reader, true); break;
    case OpArrayLength: read_array_length(reader); break;
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
