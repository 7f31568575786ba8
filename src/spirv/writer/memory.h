// Buffers, shared arrays and thread variables, and the pointers into them.
//
// A short array that is loaded or stored whole is declared as a vector, where its offsets allow.
// SPIR-V pointers cannot be cast, so for a wide access to a longer array, memory is declared once
// more, over the same bytes, as an array of vectors: a view.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "ir/module.h"
#include "spirv/writer/assembler.h"
#include "spirv/writer/write.h"

namespace wavekiln::spirv {

/// Values come and go as lists of scalars.
class Memory {
 public:
  Memory(Assembler& out, const ir::Module& module, const Target& target, const Interface& layout);

  /// Loads a scalar parameter.
  Id load_param(std::size_t index);

  // These note what a pointer stands for; the code is written where it is used.
  void variable(const ir::Inst& inst);
  /// An `element` or a `member`.
  void step(const ir::Inst& inst, Id index, DType index_type);

  /// A SPIR-V pointer to a scalar.
  Id address(ir::ValueId pointer);
  Ids load(ir::ValueId pointer, const ir::Type& type);
  void store(ir::ValueId pointer, const ir::Type& type, const Ids& scalars);

  /// Says how the buffers are accessed, once all their views are known.
  void decorate_buffers();

 private:
  static constexpr std::uint32_t widest_access = 16;

  /// A parameter or a variable.
  struct Root {
    ir::TypeId type{};
    spv::StorageClass storage{};
    bool explicit_layout = false;
    const ir::Param* param = nullptr;
    const Slot* slot = nullptr;
    std::uint32_t offset = 0;    ///< Of a shared array with an explicit layout.
    std::map<Id, Id> variables;  ///< By the type that they hold.
  };

  struct Path {
    Root* root = nullptr;
    Ids indices;
    DType last_index_type = DType::u32;
    /// The most that the type it points at may ask for, given the offsets and strides around it.
    std::uint32_t alignment = widest_access;
    std::uint32_t vector_width = 0;  ///< Of the SPIR-V vector that it points into, if it does.
  };

  /// How a wide access is cut up: each chunk is one vector of `count` times `scalar` in a view.
  struct Chunk {
    DType scalar{};
    std::uint32_t count = 0;
    std::uint32_t bytes = 0;
  };

  bool find_whole_accesses();
  void lay_out_shared_arrays(const Target& target);
  [[nodiscard]] bool is_vector(const Root& root, ir::TypeId id, std::uint32_t alignment) const;
  [[nodiscard]] std::uint32_t part_alignment(const ir::Type& whole, std::size_t member,
                                             std::uint32_t alignment) const;
  Id declare(Root& root, Id type, bool is_block);
  Id declare_scalars();
  Id type_in(const Root& root, ir::TypeId id, std::uint32_t alignment);
  Id new_structure(const Root& root, const ir::Type& type, std::uint32_t alignment);
  Id scalar_in(const Root& root, DType scalar, std::uint32_t count = 1);
  Id add_to_index(Id index, DType type, std::uint32_t amount);

  /// The memory operands of a load or store.
  [[nodiscard]] Words access(ir::ValueId pointer) const;
  Id chain(Root& root, Ids indices, Id pointee);
  /// Nothing, unless the access is to the whole of a SPIR-V vector.
  std::optional<Id> vector_address(ir::ValueId pointer, const ir::Type& type);
  Id scalar_address(ir::ValueId pointer, std::uint32_t element);
  [[nodiscard]] std::optional<Chunk> chunk_for(ir::ValueId pointer, const ir::Type& type) const;
  Id chunk_address(ir::ValueId pointer, const Chunk& chunk, std::uint32_t number);

  Assembler& out_;
  const ir::Module& module_;
  const Interface& layout_;
  Id scalars_ = 0;
  std::map<ir::ValueId, Root> roots_;
  ir::ValueMap<Path> paths_;
  std::map<ir::ValueId, std::uint32_t> shared_offsets_;
  std::set<ir::TypeId> accessed_whole_;  ///< Vectors and arrays of up to four scalars.
  std::map<std::tuple<const Root*, ir::TypeId, std::uint32_t>, Id> structures_;
};

}  // namespace wavekiln::spirv
