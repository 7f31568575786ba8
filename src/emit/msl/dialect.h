// The MSL dialect. Each group of its methods has a source file of its own.
#pragma once

#include <set>

#include "emit/cpp_syntax.h"
#include "emit/dialect.h"
#include "emit/msl/source.h"

namespace wavekiln::emit {

class MslDialect final : public Dialect {
 public:
  MslDialect(const ir::Module& printed, const MslTarget& target,
             std::span<const std::size_t> bound_as);

  // arithmetic.cpp
  std::string literal(DType type, ir::Bits bits) override;
  std::string arithmetic(ir::Op op, DType operand, DType result,
                         const Expressions& operands) override;

  // memory.cpp
  std::string place(const ir::Inst& inst) override;
  Expressions load(const ir::Inst& inst) override;
  void store(const ir::Inst& inst) override;
  std::string atomic(const ir::Inst& inst) override;

  // threads.cpp
  std::string builtin(ir::Builtin which, unsigned axis, DType type) override;
  std::optional<std::string> first_lanes() override { return std::nullopt; }
  std::string ballot(const std::string& lanes, const std::string& condition) override;
  std::string subgroup(const ir::Inst& inst, const std::string& lanes) override;
  void barrier(const ir::Inst& inst, const std::string& lanes) override;

  // matrices.cpp
  std::string declaration_for(const ir::Type& type, const std::string& name,
                              bool constant) override;
  std::string literal_for(const ir::Type& type, ir::Bits bits) override;
  bool own_instruction(const ir::Inst& inst) override;

  // source.cpp
  std::string declaration(DType type, const std::string& name, bool constant) override;
  std::string parameter(std::size_t index) override;
  void annotate_loop(const ir::Inst& /*loop*/) override {}
  /// Puts the types and the signature around the printed body.
  MslSource finish();

 private:
  /// "device f32*"
  [[nodiscard]] std::string pointer_to(std::string_view type, ir::Space space) const;
  /// Where `pointer` points, as a pointer to `type`.
  std::string address(ir::ValueId pointer, std::string_view type);
  std::string variable(const ir::Inst& inst);
  std::string compare_exchange(const ir::Inst& inst, const std::string& object);

  /// Makes the kernel take the input with that attribute, under the same name.
  std::string input(std::string_view type, std::string_view attribute);
  void fence(std::string_view spaces, ir::Scope scope);

  [[nodiscard]] std::string name_of(std::size_t param) const;
  [[nodiscard]] bool shares_binding(std::size_t param) const;
  std::string scalars_structure();

  MslTarget target_;
  std::span<const std::size_t> bound_as_;
  bool coherent_ = false;
  MslSource source_;
  Expressions arguments_;
  std::set<std::string> inputs_;
};

}  // namespace wavekiln::emit
