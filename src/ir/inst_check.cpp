// The verifier's messages about one instruction.
#include "ir/inst_check.h"

#include "ir/text.h"
#include "support/format.h"

namespace wavekiln::ir {

void InstCheck::require(bool condition, std::string_view rule) const {
  if (condition) return;
  const auto types = [&](const Values& values) {
    return join(values, ", ", [&](ValueId value) {
      return static_cast<std::size_t>(value) < module.value_count()
                 ? print(module.types, module.type_id(value))
                 : "?";
    });
  };
  fail_at(module, inst, ErrorCode::invalid_kernel,
          text("{} ({}) -> ({}) must {}", info(inst.op).name, types(inst.operands),
               types(inst.results), rule));
}

const Type& InstCheck::operand(std::size_t index) const {
  require(index < inst.operands.size(), "have more operands");
  return module.type(inst.operands[index]);
}

const Type& InstCheck::result() const {
  require(inst.results.size() == 1, "have one result");
  return module.type(inst.result());
}

const Type& InstCheck::pointee(std::size_t index) const {
  require(operand(index).kind == TypeKind::pointer, "take a pointer");
  return module.types[operand(index).element];
}

DType InstCheck::scalar(std::size_t index) const {
  require(inst.immediates[index] <= static_cast<std::uint64_t>(DType::f8e5m2),
          "name a scalar type");
  return inst.immediate<DType>(index);
}

}  // namespace wavekiln::ir
