// The declarations of types.
#include <algorithm>
#include <bit>

#include "spirv/reader/instructions.h"
#include "spirv/reader/limits.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

constexpr std::uint64_t beyond_limits = std::uint64_t{1} << 40;

std::uint64_t capped_product(std::uint64_t a, std::uint64_t b) {
  return b != 0 && a > beyond_limits / b ? beyond_limits : a * b;
}

std::uint64_t bytes_in(const Type& type, const Notes& member) {
  switch (type.kind) {
    case Kind::structure: return type.bytes;
    case Kind::array:
      if (type.count == 0) return 0;
      return capped_product(type.count - 1, type.notes->array_stride) +
             bytes_in(*type.element, member);
    case Kind::matrix: {
      const std::uint64_t runs = member.row_major ? type.element->count : type.count;
      return (runs - 1) * member.matrix_stride + type.scalars / runs * size_of(type.scalar);
    }
    default: return type.scalars * size_of(type.scalar);
  }
}

Type scalar(DType type) {
  return {.kind = Kind::scalar,
          .scalar = type,
          .is_data = true,
          .scalars = 1,
          .leaves = 1,
          .scalar_mask = 1U << static_cast<unsigned>(type)};
}

Type number(const Reader& reader) {
  const std::uint32_t bits = reader.word(1);
  if (reader.op() == OpTypeInt) {
    if (bits < 8 || bits > 64 || !std::has_single_bit(bits)) {
      reader.unsupported(text("integers of {} bits", bits));
    }
    return scalar(integer_of_size(bits / 8, reader.word(2) != 0));
  }
  constexpr std::uint32_t bfloat16_encoding = 0;
  if (reader.operand_count() > 2) {
    if (bits == 16 && reader.word(2) == bfloat16_encoding) return scalar(DType::bf16);
  } else if (bits == 16 || bits == 32 || bits == 64) {
    return scalar(bits == 16 ? DType::f16 : bits == 32 ? DType::f32 : DType::f64);
  }
  reader.unsupported(text("this kind of {}-bit float", bits));
}

Type repeated(Kind kind, const Type& element, std::uint32_t count) {
  return {.kind = kind,
          .scalar = element.scalar,
          .element = &element,
          .count = count,
          .is_data = element.is_data,
          .scalars = capped_product(element.scalars, count),
          .leaves = element.leaves,
          .depth = element.depth + 1,
          .scalar_mask = element.scalar_mask};
}

Type vector_or_matrix(const Reader& reader) {
  const Type& element = reader.type(reader.word(1));
  const bool vector = reader.op() == OpTypeVector;
  if (vector ? element.kind != Kind::scalar
             : element.kind != Kind::vector || element.cooperative || !is_float(element.scalar)) {
    reader.malformed("it cannot be made of %{}", reader.word(1));
  }
  if (reader.word(2) < 2 || reader.word(2) > 4) {
    reader.malformed("it has {} parts, and not 2, 3 or 4", reader.word(2));
  }
  return repeated(vector ? Kind::vector : Kind::matrix, element, reader.word(2));
}

/// A length of 0 is refused only where the type is used: it may come from the default of a
/// specialisation constant that every launch replaces.
Type array(Reader& reader) {
  const Type& element = reader.type(reader.word(1));
  const bool open = reader.op() == OpTypeRuntimeArray;
  const std::int64_t length = open ? 0 : reader.constant(reader.word(2));
  const auto count = static_cast<std::uint32_t>(std::clamp<std::int64_t>(length, 0, UINT32_MAX));
  Type type = repeated(Kind::array, element, count);
  type.open = open;
  type.is_data &= !element.open;
  return type;
}

Type structure(Reader& reader) {
  Type type{.kind = Kind::structure, .is_data = true};
  for (; type.count + 1 < reader.operand_count(); ++type.count) {
    if (type.open) reader.malformed("a run-time array is not its last member");
    const Type& part = reader.type(reader.word(type.count + 1));
    const auto notes = reader.member_notes.find({reader.word(0), type.count});
    const Member& member = type.members.emplace_back(
        Member{&part, notes != reader.member_notes.end() ? &notes->second : &reader.notes_of(0),
               type.scalars, type.leaves});
    type.open = part.open;
    type.is_data &= part.is_data;
    type.scalars = std::min(type.scalars + part.scalars, beyond_limits);
    type.leaves = std::min(type.leaves + part.leaves, beyond_limits);
    type.depth = std::max(type.depth, part.depth + 1);
    type.scalar_mask |= part.scalar_mask;
    type.bytes = std::max(type.bytes, member.notes->offset.value_or(0) + bytes_of(member));
  }
  return type;
}

/// Its sides are checked only where it is used, since they often are specialisation constants.
Type cooperative_matrix(Reader& reader) {
  const Type& element = reader.type(reader.word(1));
  if (element.kind != Kind::scalar || element.scalar == DType::boolean) {
    reader.malformed("it cannot be made of %{}", reader.word(1));
  }
  if (static_cast<spv::Scope>(reader.constant(reader.word(2))) != spv::Scope::Subgroup) {
    reader.unsupported("cooperative matrices of another scope than the subgroup");
  }
  const auto side = [&](std::size_t operand) {
    return static_cast<std::uint32_t>(reader.constant(reader.word(operand)));
  };
  const std::uint64_t elements =
      std::min(std::uint64_t{side(3)} * side(4), limits::matrix_elements);
  const std::uint64_t share = elements / std::max(reader.options.subgroup_size, 1U);
  Type type = repeated(Kind::vector, element, std::max(static_cast<std::uint32_t>(share), 1U));
  type.cooperative = true;
  type.rows = side(3);
  type.columns = side(4);
  return type;
}

/// `pointee` is null if it is not known yet.
Type pointer(const Reader& reader, const Type* pointee) {
  using enum spv::StorageClass;
  static const Type address = scalar(DType::u64);
  static const Type word = scalar(DType::u32);
  static const Type words = repeated(Kind::vector, word, 3);
  const auto storage = static_cast<spv::StorageClass>(reader.word(1));
  Type type{.kind = Kind::pointer, .element = pointee, .storage = storage};
  if (storage == PhysicalStorageBuffer) {
    require_device_addresses(reader);
    type.held_as = &address;
    type.scalar_mask = address.scalar_mask;
  } else if (pointee == nullptr) {
    reader.malformed("only a pointer to PhysicalStorageBuffer can be declared ahead");
  } else if (storage == StorageBuffer || storage == Workgroup) {
    type.held_as = &words;
    type.scalar_mask = scalar(DType::boolean).scalar_mask;  // It has no layout either.
  } else {
    return type;
  }
  type.is_data = true;
  type.scalar = type.held_as->scalar;
  type.scalars = type.held_as->scalars;
  type.leaves = 1;
  return type;
}

std::optional<Type> make_type(Reader& reader) {
  switch (reader.op()) {
    case OpTypeVoid:
    case OpTypeFunction: return Type{};
    case OpTypeBool: return scalar(DType::boolean);
    case OpTypeInt:
    case OpTypeFloat: return number(reader);
    case OpTypeVector:
    case OpTypeMatrix: return vector_or_matrix(reader);
    case OpTypeArray:
    case OpTypeRuntimeArray: return array(reader);
    case OpTypeStruct: return structure(reader);
    case OpTypeCooperativeMatrixKHR: return cooperative_matrix(reader);
    case OpTypeForwardPointer: return pointer(reader, nullptr);
    case OpTypePointer: return pointer(reader, &reader.type(reader.word(2)));
    case OpTypeImage:
      return Type{.kind = Kind::image, .scalar = reader.type(reader.word(1)).scalar};
    case OpTypeSampler: return Type{.kind = Kind::sampler};
    case OpTypeSampledImage: {
      const Type& image = reader.type(reader.word(1));
      if (image.kind != Kind::image) reader.malformed("%{} is no image type", reader.word(1));
      return Type{.kind = Kind::sampled_image, .scalar = image.scalar, .element = &image};
    }
    default: return std::nullopt;
  }
}

}  // namespace

std::optional<DType> Type::only_scalar() const {
  if (!std::has_single_bit(scalar_mask)) return std::nullopt;
  return static_cast<DType>(std::countr_zero(scalar_mask));
}

std::uint64_t bytes_of(const Member& member) {
  return std::min(bytes_in(*member.type, *member.notes), beyond_limits);
}

DType smallest_scalar(std::uint32_t scalar_mask) {
  std::optional<DType> smallest;
  for (; scalar_mask != 0; scalar_mask &= scalar_mask - 1) {
    const auto scalar = static_cast<DType>(std::countr_zero(scalar_mask));
    if (!smallest || size_of(scalar) < size_of(*smallest)) smallest = scalar;
  }
  return smallest.value_or(DType::u32);
}

DType largest_scalar(std::uint32_t scalar_mask) {
  DType largest = smallest_scalar(scalar_mask);
  for (; scalar_mask != 0; scalar_mask &= scalar_mask - 1) {
    const auto scalar = static_cast<DType>(std::countr_zero(scalar_mask));
    if (size_of(scalar) > size_of(largest)) largest = scalar;
  }
  return largest;
}

DType integer_of_size(std::size_t bytes, bool is_signed) {
  switch (bytes) {
    case 1: return is_signed ? DType::i8 : DType::u8;
    case 2: return is_signed ? DType::i16 : DType::u16;
    case 4: return is_signed ? DType::i32 : DType::u32;
    default: return is_signed ? DType::i64 : DType::u64;
  }
}

bool read_type(Reader& reader) {
  std::optional<Type> type = make_type(reader);
  if (!type) return false;
  reader.limit(type->depth, limits::type_depth, "types inside each other");
  reader.spend(type->members.size() * (1 + type->depth / 16));
  type->declaration = reader.current;
  type->notes = &reader.notes_of(reader.word(0));
  const auto [entry, added] = reader.types.try_emplace(reader.word(0));
  Type& declared = entry->second;
  if (!added && !(declared.is_address() && declared.element == nullptr && type->is_address())) {
    reader.malformed("%{} is defined twice", reader.word(0));
  }
  declared = *std::move(type);
  return true;
}

}  // namespace wavekiln::spirv::reader
