// The operands of one statement of inline PTX, numbered as they are added.
#pragma once

#include "emit/code.h"

namespace wavekiln::emit {

class AsmOperands {
 public:
  /// Gives how the instruction names them: "{%1, %2}" as a vector, or else "%1". Outputs go first.
  std::string add(std::string_view constraint, const Expressions& values, bool vector = true) {
    Expressions names;
    for (const std::string& value : values) {
      names.push_back(text("%{}", outputs_.size() + inputs_.size()));
      (constraint[0] == '=' ? outputs_ : inputs_).push_back(text("\"{}\"({})", constraint, value));
    }
    return vector ? text("{{{}}}", join(names, ", ")) : names[0];
  }

  /// What the compiler must assume beyond the operands.
  enum class Effects : std::uint8_t { none, some, on_memory };

  void print(Code& code, const std::string& instruction, Effects effects) const {
    code.line("asm{}(\"{};\" : {} : {}{});", effects != Effects::none ? " volatile" : "",
              instruction, join(outputs_, ", "), join(inputs_, ", "),
              effects == Effects::on_memory ? " : \"memory\"" : "");
  }

 private:
  Expressions outputs_;
  Expressions inputs_;
};

}  // namespace wavekiln::emit
