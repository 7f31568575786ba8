// What one C-like language spells its own way. The printer owns values and control flow; a dialect
// owns types, expressions, memory and whatever stands around the kernel's body.
#pragma once

#include <optional>

#include "emit/code.h"
#include "ir/evaluate.h"

namespace wavekiln::emit {

/// Prints one module. A call may write statements to `code`, ahead of what it returns.
class Dialect {
 public:
  explicit Dialect(const ir::Module& printed) : module(printed) {}
  Dialect(const Dialect&) = delete;
  Dialect& operator=(const Dialect&) = delete;
  virtual ~Dialect() = default;

  // Scalars.
  /// "const f32 name", to which the printer adds any initial value.
  virtual std::string declaration(DType type, const std::string& name, bool constant) = 0;
  virtual std::string literal(DType type, ir::Bits bits) = 0;
  /// The same two for one expression of a value of any type. A cooperative matrix is only one.
  virtual std::string declaration_for(const ir::Type& type, const std::string& name,
                                      bool constant) {
    return declaration(type.scalar, name, constant);
  }
  virtual std::string literal_for(const ir::Type& type, ir::Bits bits) {
    return literal(type.scalar, bits);
  }
  /// An element-wise opcode, with the types that `ir::evaluate` takes.
  virtual std::string arithmetic(ir::Op op, DType operand, DType result,
                                 const Expressions& operands) = 0;
  virtual std::string builtin(ir::Builtin which, unsigned axis, DType type) = 0;
  /// The value of a scalar parameter, or the place of a buffer.
  virtual std::string parameter(std::size_t index) = 0;

  // Memory.
  /// The place that a `variable`, `element` or `member` names.
  virtual std::string place(const ir::Inst& inst) = 0;
  /// An expression for each scalar; the printer evaluates them at once.
  virtual Expressions load(const ir::Inst& inst) = 0;
  virtual void store(const ir::Inst& inst) = 0;
  /// An `atomic` or `compare_exchange`. Gives the name of the old value.
  virtual std::string atomic(const ir::Inst& inst) = 0;

  // Threads together. `lanes` is the mask of those that take part: a u32, or a u64 for over 32.
  /// The lanes at the kernel's start; nothing if the language itself keeps track of them.
  virtual std::optional<std::string> first_lanes() = 0;
  /// The mask of those among `lanes` for which `condition` holds.
  virtual std::string ballot(const std::string& lanes, const std::string& condition) = 0;
  /// A reduction, scan or shuffle.
  virtual std::string subgroup(const ir::Inst& inst, const std::string& lanes) = 0;
  virtual void barrier(const ir::Inst& inst, const std::string& lanes) = 0;

  /// The lines that open and close a block which runs once, and which `break` leaves.
  virtual std::array<std::string_view, 2> breakable_block() { return {"do {", "} while (false);"}; }
  /// Prints whatever should stand just before a loop.
  virtual void annotate_loop(const ir::Inst& loop) = 0;
  /// Prints an opcode that is this target's own and names its results. False if it is none.
  virtual bool own_instruction(const ir::Inst& inst) = 0;

  /// Declares a constant and gives its name.
  std::string define(DType type, const std::string& value, std::string_view stem = "v") {
    std::string name = code.new_name(stem);
    code.line("{} = {};", declaration(type, name, true), value);
    return name;
  }

  std::string define(const ir::Type& type, const std::string& value) {
    std::string name = code.new_name();
    code.line("{} = {};", declaration_for(type, name, true), value);
    return name;
  }

  const ir::Module& module;
  Code code;
};

}  // namespace wavekiln::emit
