// Pointers exist only while reading: an access chain adds up an offset, and IR is made for each
// load, store or atomic. Every array in that IR is a flat one of scalars.
#pragma once

#include "ir/builder.h"
#include "spirv/reader/types.h"

namespace wavekiln::spirv::reader {

/// A constant plus multiples of values.
struct Offset {
  struct Step {
    ir::ValueId index = ir::no_value;
    std::uint64_t scale = 0;
  };

  std::uint64_t constant = 0;  ///< It wraps, and is read as signed.
  std::vector<Step> steps;

  void scale(std::uint64_t factor);
  [[nodiscard]] bool is_multiple_of(std::uint64_t unit) const;
  /// Emits the offset divided by `unit`, in 32 bits unless a step has 64.
  ir::ValueId emit(ir::Builder& builder, std::uint64_t unit = 1) const;
};

/// An IR variable that holds the bytes from `begin` to `end` of a block.
struct Segment {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  ir::ValueId variable = ir::no_value;
};

/// What a SPIR-V variable stands for.
struct Object {
  enum class Home : std::uint8_t {
    /// Laid out by us: an IR variable for each leaf of the type, which holds that leaf of every
    /// array element. An offset counts objects of the pointer's type.
    leaves,
    // These four have an explicit layout, and an offset counts bytes.
    buffer,
    push_constants,
    shared_block,
    address,  ///< Anywhere in memory, from `Pointer::address` on.
    handle,   ///< An image or a sampler.
    choice,   ///< One of `Pointer::choices`.
  };

  Home home{};
  std::string name;
  ir::Values leaves;
  std::size_t resource = 0;
  bool writable = true;
  Id variable = 0;
};

/// An index that has to lie inside an array, a vector or a matrix.
struct Bound {
  ir::ValueId index = ir::no_value;
  const Type* within = nullptr;
  std::uint64_t first_byte = 0;  ///< Of an open array.
};

/// One descriptor of an array.
struct Element {
  /// Its index or, with a row, its place among the states of the table.
  std::uint32_t number = 0;
  ir::ValueId row = ir::no_value;  ///< A u32, if it is looked up in a table.

  [[nodiscard]] bool is_looked_up() const { return row != ir::no_value; }
};

struct Pointer {
  const Object* object = nullptr;
  const Type* type = nullptr;  ///< Of what it points to.
  Offset offset;
  std::uint64_t leaf = 0;

  bool at_descriptors = false;  ///< It points to a whole array of descriptors.
  Offset descriptor;
  std::optional<Element> element;  ///< What `descriptor` is, inside a branch on it.

  const Notes* member = nullptr;       ///< The innermost, which says how matrices are laid out.
  std::uint32_t component_stride = 0;  ///< Of a column of a row-major matrix; otherwise 0.
  std::uint64_t stride = 0;            ///< Of the array that was entered last.
  bool is_volatile = false;
  bool whole = true;  ///< It spans the whole of its buffer, or of each of its IR variables.
  std::vector<Bound> bounds;

  const Type* image = nullptr;  ///< Of a pointer to a texel: what holds it.
  ir::Values texel;             ///< Its coordinates, and then its sample if the image has several.

  ir::ValueId address = ir::no_value;  ///< A u64.
  std::uint32_t alignment = 1;         ///< What `address` is known to be a multiple of.

  /// A variable pointer is the one of `choices` whose `target` is the u32 `chosen`.
  std::vector<Pointer> choices;
  ir::ValueId chosen = ir::no_value;
  std::uint32_t target = 0;
};

class Reader;

/// To a part that the type is known to have.
Pointer step(Reader& reader, Pointer pointer, std::uint32_t index);
/// To the part that an index of an access chain names.
Pointer step(Reader& reader, Pointer pointer, ir::ValueId index);
/// To the object `index` places on in the array that it points into. In an explicit layout those
/// are `stride` bytes apart.
Pointer displace(Reader& reader, Pointer pointer, ir::ValueId index, std::uint64_t stride);
/// To the same place as `type`, which is what the memory there holds.
Pointer retyped(Pointer pointer, const Type& type);

}  // namespace wavekiln::spirv::reader
