// Between pointers and numbers, and the instructions that compare and convert pointers.
#include "spirv/reader/pointer_values.h"

#include <algorithm>

#include "spirv/reader/instructions.h"
#include "spirv/reader/limits.h"
#include "support/math.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;
using Home = Object::Home;

Id id_of(const Type& type) { return (*type.declaration)[0]; }

/// What the offset of a variable pointer counts in an explicit layout. Every scalar is aligned.
std::uint64_t unit_of(const Type& pointee) { return size_of(largest_scalar(pointee.scalar_mask)); }

/// In 64 bits throughout, unlike `Offset::emit`.
Term address_of(Reader& reader, const Pointer& pointer) {
  Term sum = reader.term(pointer.address);
  for (const auto& [index, scale] : pointer.offset.steps) {
    sum = sum + convert(with_sign(reader.term(index), true), DType::u64) * scale;
  }
  return sum + pointer.offset.constant;
}

std::uint64_t part_of(const Reader& reader, const Pointer& pointer) {
  if (pointer.object->home != Home::shared_block) return pointer.leaf;
  const std::vector<Segment>& segments = reader.shared_segments;
  const auto after =
      std::ranges::upper_bound(segments, pointer.offset.constant, {}, &Segment::begin);
  return after == segments.begin() ? 0 : round_up(std::prev(after)->begin, unit_of(*pointer.type));
}

/// Variables that are the same memory share a target, so that their pointers compare as equal.
std::uint32_t target_number(Reader& reader, const Pointer& pointer) {
  const Object& object = *pointer.object;
  const Target wanted{id_of(*pointer.type), object.variable, part_of(reader, pointer)};
  Targets& targets = reader.targets;
  for (std::uint32_t i = 0; i < targets.all.size(); ++i) {
    const Target& target = targets.all[i];
    reader.spend(1);
    if (target.pointee != wanted.pointee || target.part != wanted.part) continue;
    const Object& other = *reader.value(target.variable).pointers[0].object;
    if (other.home == object.home && other.resource == object.resource &&
        (object.home != Home::leaves || &other == &object)) {
      return i + 1;
    }
  }
  targets.all.push_back(wanted);
  reader.limit(targets.all.size(), limits::pointer_targets, "targets of variable pointers");
  if (targets.followed.contains(wanted.pointee)) {
    reader.limit(targets.readings + 1, limits::readings, "readings to find where pointers lead");
    targets.came_late = true;
  }
  return static_cast<std::uint32_t>(targets.all.size());
}

Terms words_of(Reader& reader, const Pointer& pointer) {
  const Object& object = *pointer.object;
  if (object.home == Home::choice) {
    Terms words(3, reader.u32(0));
    for (const Pointer& choice : pointer.choices) {
      const Term chosen = equal(reader.term(pointer.chosen), choice.target);
      const Terms theirs = words_of(reader, choice);
      for (std::size_t i = 0; i < 3; ++i) words[i] = select(chosen, theirs[i], words[i]);
    }
    return words;
  }
  const bool shared = object.home == Home::leaves && !object.leaves.empty() &&
                      reader.builder.type(object.leaves[0]).space == ir::Space::shared;
  if (!shared && object.home != Home::buffer && object.home != Home::shared_block) {
    reader.malformed("a variable pointer leads only into a storage buffer or shared memory");
  }
  if (pointer.at_descriptors) reader.unsupported("variable pointers to arrays of descriptors");
  const std::uint64_t unit = shared ? 1 : unit_of(*pointer.type);
  if (pointer.component_stride != 0 || !pointer.offset.is_multiple_of(unit)) {
    reader.malformed("a variable pointer leads into a matrix, or to what is not aligned");
  }
  const auto word = [&](const Offset& offset, std::uint64_t by) {
    return convert(reader.term(offset.emit(reader.builder, by)), DType::u32);
  };
  return {reader.u32(target_number(reader, pointer)), word(pointer.descriptor, 1),
          word(pointer.offset, unit)};
}

Pointer into_target(Reader& reader, const Type& pointee, std::uint32_t index,
                    const ir::Values& words) {
  reader.spend(16);
  const Target target = reader.targets.all[index];
  const Pointer& variable = reader.value(target.variable).pointers[0];
  Pointer pointer{.object = variable.object, .type = &pointee, .whole = false, .target = index + 1};
  pointer.is_volatile = variable.is_volatile;
  const Object& object = *pointer.object;
  if (object.home == Home::leaves) {
    pointer.leaf = target.part;
    pointer.offset.steps.push_back({words[2], 1});
    return pointer;
  }
  if (object.home == Home::buffer && reader.binding(object.resource).count != 1) {
    pointer.descriptor.steps.push_back({words[1], 1});
  }
  const Term further = reader.term(words[2]) - target.part / unit_of(pointee);
  pointer.offset = {target.part, {{further.id(), unit_of(pointee)}}};
  return pointer;
}

Terms pointer_at(Reader& reader, std::size_t operand) {
  const Type& type = *reader.operand(operand).type;
  if (type.kind != Kind::pointer) reader.malformed("%{} is no pointer", reader.word(operand));
  const Type& first = *reader.operand(2).type;
  if (type.storage != first.storage || type.element != first.element) {
    reader.malformed("its pointers differ in type");
  }
  const ir::Values scalars = reader.scalars_of(reader.word(operand));
  return each(scalars.size(), [&](std::size_t i) { return reader.term(scalars[i]); });
}

Term are_equal(Reader& reader) {
  const Terms a = pointer_at(reader, 2);
  const Terms b = pointer_at(reader, 3);
  Term same = equal(a[0], b[0]);
  for (std::size_t i = 1; i < a.size(); ++i) same = same & equal(a[i], b[i]);
  return same;
}

/// Unlike OpPtrAccessChain, OpPtrDiff is not promised an ArrayStride on the type of its pointers.
std::uint64_t stride_between(Reader& reader) {
  const Type& type = *reader.operand(2).type;
  if (type.notes->array_stride != 0) return type.notes->array_stride;
  for (const std::size_t operand : {2U, 3U}) {
    const Pointer pointer = reader.pointer(operand);
    const std::uint64_t stride = (pointer.choices.empty() ? pointer : pointer.choices[0]).stride;
    if (stride != 0) return stride;
  }
  return type.element->kind == Kind::scalar ? size_of(type.element->scalar) : 0;
}

Term difference(Reader& reader) {
  const Term from = pointer_at(reader, 2).back();
  const Term distance = with_sign(from - pointer_at(reader, 3).back(), true);
  const Type& type = *reader.operand(2).type;
  // If one shared variable is a block, all are.
  if (type.storage == spv::StorageClass::Workgroup && reader.shared_segments.empty()) {
    return distance;
  }
  const std::uint64_t unit = type.is_address() ? 1 : unit_of(*type.element);
  const std::uint64_t stride = stride_between(reader);
  if (stride < unit) reader.malformed("the type of its pointers has no ArrayStride");
  return distance / (stride / unit);
}

}  // namespace

ir::Values pointer_to_scalars(Reader& reader, const Type& type, const Pointer& pointer) {
  reader.scalar_types(type);  // It refuses the storage classes that have no such pointers.
  if (type.is_address() != (pointer.object->home == Home::address) ||
      type.element != pointer.type) {
    reader.malformed("a pointer does not lead to what its type says");
  }
  if (type.is_address()) return {address_of(reader, pointer).id()};
  return ids_of(words_of(reader, pointer));
}

Pointer pointer_from_scalars(Reader& reader, const Type& type, const ir::Values& scalars) {
  static const Object anywhere{.home = Home::address};
  static const Object undecided{.home = Home::choice};
  if (type.is_address()) {
    return {.object = &anywhere, .type = type.element, .whole = false, .address = scalars[0]};
  }
  Pointer pointer{.object = &undecided, .type = type.element, .chosen = scalars[0]};
  const Id pointee = id_of(*type.element);
  reader.targets.followed.insert(pointee);
  for (std::uint32_t i = 0; i < reader.targets.all.size(); ++i) {
    reader.spend(1);
    const Target target = reader.targets.all[i];
    if (target.pointee != pointee || reader.value(target.variable).type->storage != type.storage) {
      continue;
    }
    pointer.choices.push_back(into_target(reader, *type.element, i, scalars));
  }
  return pointer;
}

bool read_pointer_operation(Reader& reader) {
  switch (reader.op()) {
    case OpPtrEqual: reader.give(are_equal(reader)); break;
    case OpPtrNotEqual: reader.give(are_equal(reader).apply(ir::Op::bit_not)); break;
    case OpPtrDiff:
      reader.give(convert(difference(reader), reader.result_shape(is_integer).scalar));
      break;
    case OpConvertPtrToU:
      if (!reader.operand(2).type->is_address()) {
        reader.malformed("%{} is no pointer to PhysicalStorageBuffer", reader.word(2));
      }
      reader.give(convert(pointer_at(reader, 2)[0], reader.result_shape(is_integer).scalar));
      break;
    case OpConvertUToPtr:
      if (!reader.result_type().is_address()) {
        reader.malformed("its type is no pointer to PhysicalStorageBuffer");
      }
      reader.give(convert(with_sign(reader.integers(2, 1)[0], false), DType::u64));
      break;
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
