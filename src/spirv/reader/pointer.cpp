// The arithmetic of access chains.
#include "spirv/reader/pointer.h"

#include <algorithm>

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {
namespace {

/// A constant, or a value if `value` is one.
struct Index {
  std::int64_t constant = 0;
  ir::ValueId value = ir::no_value;
};

void advance(Offset& offset, Index index, std::uint64_t scale) {
  if (index.value != ir::no_value) return offset.steps.push_back({index.value, scale});
  offset.constant += static_cast<std::uint64_t>(index.constant) * scale;
}

void enter_member(Reader& reader, Pointer& pointer, Index index) {
  const auto& members = pointer.type->members;
  if (index.value != ir::no_value || index.constant < 0 || index.constant >= std::ssize(members)) {
    reader.malformed("it names no member of a structure that has {}", members.size());
  }
  const Member& member = members[static_cast<std::size_t>(index.constant)];
  pointer.type = member.type;
  pointer.member = member.notes;
  pointer.is_volatile |= member.notes->is_volatile;
  if (pointer.object->home == Object::Home::choice) return;
  if (pointer.object->home == Object::Home::leaves) {
    pointer.leaf += member.first_leaf;
    return;
  }
  if (!member.notes->offset) reader.malformed("a member of a block has no Offset");
  pointer.offset.constant += *member.notes->offset;
  pointer.whole &= members.size() == 1 && pointer.object->home == Object::Home::buffer;
}

/// The bytes from one part to the next. Also notes how the part itself is laid out.
std::uint32_t enter_stride(Reader& reader, Pointer& pointer) {
  const Type& type = *pointer.type;
  const auto size = static_cast<std::uint32_t>(size_of(type.scalar));
  if (type.kind == Kind::array) {
    if (type.notes->array_stride == 0) reader.malformed("an array in a block has no ArrayStride");
    return type.notes->array_stride;
  }
  if (type.kind == Kind::vector) return std::max(std::exchange(pointer.component_stride, 0), size);
  if (pointer.member == nullptr || pointer.member->matrix_stride == 0) {
    reader.malformed("a matrix in a block has no MatrixStride");
  }
  if (!pointer.member->row_major) return pointer.member->matrix_stride;
  pointer.component_stride = pointer.member->matrix_stride;
  return size;
}

/// The check of the final address covers the index of an array of scalars that fills its memory.
void note_bound(Reader& reader, Pointer& pointer, Index index, bool covered) {
  const Type& type = *pointer.type;
  if (!reader.options.check_indices || covered) return;
  // Only a buffer gives an open array a length.
  if (type.open && pointer.object->home != Object::Home::buffer) return;
  if (index.value == ir::no_value) {
    if (static_cast<std::uint64_t>(index.constant) < type.count) return;
    index.value = reader.builder.integer(ir::i32_type, index.constant);
  }
  pointer.bounds.push_back({index.value, &type, pointer.offset.constant});
}

Pointer enter(Reader& reader, Pointer pointer, Index index) {
  reader.spend(1 + pointer.offset.steps.size() / 4);
  const Type& type = *pointer.type;
  for (Pointer& choice : pointer.choices) choice = enter(reader, std::move(choice), index);
  if (pointer.at_descriptors) {
    advance(pointer.descriptor, index, 1);
    pointer.at_descriptors = false;
    pointer.type = type.element;
    return pointer;
  }
  if (type.kind == Kind::structure) {
    enter_member(reader, pointer, index);
    return pointer;
  }
  if (type.kind == Kind::scalar || type.kind > Kind::array) {
    reader.malformed("it has more indices than its type has levels");
  }
  if (pointer.object->home == Object::Home::choice) {
    pointer.type = type.element;
    return pointer;
  }
  bool covered = pointer.whole && type.element->kind == Kind::scalar;
  std::uint64_t stride = 1;
  if (pointer.object->home == Object::Home::leaves) {
    pointer.offset.scale(type.count);
  } else {
    stride = enter_stride(reader, pointer);
    covered &= type.open && pointer.offset.constant == 0 && stride == size_of(type.element->scalar);
  }
  note_bound(reader, pointer, index, covered);
  advance(pointer.offset, index, stride);
  pointer.stride = stride;
  pointer.type = type.element;
  pointer.whole = false;
  return pointer;
}

Index index_from(Reader& reader, ir::ValueId index) {
  const DType type = reader.builder.type(index).scalar;
  if (const std::optional<ir::Bits> bits = reader.known.get(index)) {
    // Far enough to be outside anything, and near enough not to wrap back inside.
    const auto number = ir::to_int64(size_of(type) == 4 ? DType::i32 : type, *bits);
    if (size_of(type) < 8 || !reader.options.device_addresses) {
      return {std::clamp<std::int64_t>(number, INT32_MIN, INT32_MAX)};
    }
    if (number >= INT32_MIN && number <= INT32_MAX) return {number};
  }
  if (size_of(type) < 4) index = reader.builder.convert(index, DType::i32);
  return {.value = index};
}

}  // namespace

void Offset::scale(std::uint64_t factor) {
  constant *= factor;
  for (Step& step : steps) step.scale *= factor;
}

bool Offset::is_multiple_of(std::uint64_t unit) const {
  return constant % unit == 0 &&
         std::ranges::all_of(steps, [&](const Step& step) { return step.scale % unit == 0; });
}

ir::ValueId Offset::emit(ir::Builder& builder, std::uint64_t unit) const {
  const std::int64_t first = static_cast<std::int64_t>(constant) / static_cast<std::int64_t>(unit);
  if (steps.empty()) {
    return builder.integer(ir::i32_type, std::clamp<std::int64_t>(first, INT32_MIN, INT32_MAX));
  }
  DType type = builder.type(steps[0].index).scalar;
  for (const Step& step : steps) {
    if (size_of(builder.type(step.index).scalar) == 8) type = DType::i64;
  }
  ir::ValueId sum = ir::no_value;
  for (const Step& step : steps) {
    ir::ValueId term = step.index;
    if (size_of(builder.type(term).scalar) < size_of(type)) {
      term = builder.convert(builder.bitcast(term, DType::i32), type);
    }
    term = builder.bitcast(term, type);
    if (const auto scale = static_cast<std::int64_t>(step.scale / unit); scale != 1) {
      term = builder.with_constant(ir::Op::multiply, term, scale);
    }
    sum = sum == ir::no_value ? term : builder.add(sum, term);
  }
  return first == 0 ? sum : builder.with_constant(ir::Op::add, sum, first);
}

Pointer step(Reader& reader, Pointer pointer, std::uint32_t index) {
  return enter(reader, std::move(pointer), {index});
}

Pointer step(Reader& reader, Pointer pointer, ir::ValueId index) {
  return enter(reader, std::move(pointer), index_from(reader, index));
}

Pointer displace(Reader& reader, Pointer pointer, ir::ValueId index, std::uint64_t stride) {
  reader.spend(1 + pointer.offset.steps.size() / 4);
  for (Pointer& choice : pointer.choices)
    choice = displace(reader, std::move(choice), index, stride);
  const Index places = index_from(reader, index);
  const Object::Home home = pointer.object->home;
  if (home == Object::Home::choice || (places.value == ir::no_value && places.constant == 0)) {
    return pointer;
  }
  if (home == Object::Home::leaves) stride = 1;
  if (stride == 0) reader.malformed("the type of its pointer has no ArrayStride");
  // The constant part of an offset into a shared block has to stay in its segment.
  const bool apart = home == Object::Home::shared_block && places.value == ir::no_value;
  advance(pointer.offset,
          apart ? Index{.value = reader.builder.integer(ir::i32_type, places.constant)} : places,
          stride);
  pointer.whole = false;
  return pointer;
}

Pointer retyped(Pointer pointer, const Type& type) {
  pointer.type = &type;
  for (Pointer& choice : pointer.choices) choice.type = &type;
  return pointer;
}

}  // namespace wavekiln::spirv::reader
