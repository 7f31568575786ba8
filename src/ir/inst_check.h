// What the verifier's type rules work with: one instruction, and ways to state what must hold.
#pragma once

#include <string_view>

#include "ir/module.h"

namespace wavekiln::ir {

class InstCheck {
 public:
  InstCheck(const Module& checked, const Inst& instruction) : module(checked), inst(instruction) {}

  /// Throws unless `condition` holds. `rule` completes "<opcode> must ...".
  void require(bool condition, std::string_view rule) const;

  /// These two throw if there is no such operand, or not exactly one result.
  [[nodiscard]] const Type& operand(std::size_t index) const;
  [[nodiscard]] const Type& result() const;
  /// What operand `index`, which must be a pointer, points at.
  [[nodiscard]] const Type& pointee(std::size_t index) const;
  /// Immediate `index`, which must be the number of a scalar type.
  [[nodiscard]] DType scalar(std::size_t index) const;
  void require_no_result() const { require(inst.results.empty(), "have no result"); }

  const Module& module;
  const Inst& inst;
};

inline bool is_scalar(const Type& type, DType scalar) {
  return type.kind == TypeKind::scalar && type.scalar == scalar;
}
inline bool is_scalar_or_vector(const Type& type) {
  return type.kind == TypeKind::scalar || type.kind == TypeKind::vector;
}

void check_signature(const Module& module);

// The rules of each family of opcodes.
void check_values(const InstCheck& check);
void check_image(const InstCheck& check);
void check_tile(const InstCheck& check);
void check_hopper(const InstCheck& check);
void check_warp(const InstCheck& check);
void check_cooperative(const InstCheck& check);
void check_lane(const InstCheck& check);

}  // namespace wavekiln::ir
