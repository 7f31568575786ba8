// SPIR-V's types, with the layout that their decorations give them.
#pragma once

#include <wavekiln/dtype.h>

#include <optional>

#include "raster/port.h"
#include "spirv/reader/binary.h"

namespace wavekiln::spirv::reader {

enum class Kind : std::uint8_t {
  scalar,
  vector,  ///< Or a lane's share of a cooperative matrix.
  matrix,  ///< Of `count` columns.
  array,
  structure,
  pointer,
  image,
  sampler,
  sampled_image,
  other,  ///< Void, and functions.
};

/// The decorations of an id or a member that matter here.
struct Notes {
  std::string name;
  std::optional<std::uint32_t> set;
  std::optional<std::uint32_t> binding;
  std::optional<std::uint32_t> spec_id;
  std::optional<std::uint32_t> offset;
  std::optional<spv::BuiltIn> builtin;
  std::optional<spv::FPRoundingMode> rounding;
  std::optional<std::uint32_t> location;
  std::optional<raster::Port::Interpolation> interpolation;
  std::optional<raster::Port::Sampling> sampling;
  std::uint32_t component = 0;
  std::uint32_t array_stride = 0;
  std::uint32_t matrix_stride = 0;
  bool row_major = false;
  bool block = false;
  bool buffer_block = false;
  bool read_only = false;
  bool is_volatile = false;
  bool precise = false;
  bool second_source = false;
};

struct Type;

struct Member {
  const Type* type = nullptr;
  const Notes* notes = nullptr;
  std::uint64_t first_scalar = 0;
  std::uint64_t first_leaf = 0;
};

struct Type {
  Kind kind = Kind::other;
  const Instruction* declaration = nullptr;
  const Notes* notes = nullptr;
  DType scalar{};                 ///< Of a scalar, vector, matrix or image.
  const Type* element = nullptr;  ///< Null in a pointer that is only declared ahead.
  std::uint32_t count = 0;
  bool open = false;  ///< An array of any length, or a structure that ends in one.
  std::vector<Member> members;
  spv::StorageClass storage{};
  /// The numbers that stand for a pointer that may be a value. See pointer_values.h.
  const Type* held_as = nullptr;
  // Of a cooperative matrix.
  bool cooperative = false;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;

  /// Whether it is made only of numbers, booleans and pointers that may be values.
  bool is_data = false;
  // Counts stop growing far beyond every limit. An open array counts as empty.
  std::uint64_t scalars = 0;
  /// Its scalars, vectors and matrices, with an array counting as one element.
  std::uint64_t leaves = 0;
  std::uint32_t depth = 0;
  std::uint32_t scalar_mask = 0;  ///< 1 << DType for each that it holds.
  std::uint64_t bytes = 0;  ///< Of a structure with offsets: up to the end of its last scalar.

  [[nodiscard]] bool is_numeric() const { return kind <= Kind::matrix; }
  [[nodiscard]] bool is_address() const {
    return kind == Kind::pointer && storage == spv::StorageClass::PhysicalStorageBuffer;
  }
  /// Booleans and variable pointers cannot stand in a block.
  [[nodiscard]] bool has_layout() const { return is_data && (scalar_mask & 1) == 0; }
  [[nodiscard]] std::optional<DType> only_scalar() const;
  [[nodiscard]] const Type& part(std::uint32_t index) const {
    return kind == Kind::structure ? *members[index].type : *element;
  }
  [[nodiscard]] std::uint64_t first_scalar(std::uint32_t index) const {
    return kind == Kind::structure ? members[index].first_scalar : index * element->scalars;
  }
};

/// Up to the end of the member's last scalar.
std::uint64_t bytes_of(const Member& member);

/// Among those of a `Type::scalar_mask`.
DType smallest_scalar(std::uint32_t scalar_mask);
DType largest_scalar(std::uint32_t scalar_mask);
DType integer_of_size(std::size_t bytes, bool is_signed = false);

}  // namespace wavekiln::spirv::reader
