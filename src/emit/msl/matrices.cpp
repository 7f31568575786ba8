// Cooperative matrices as SIMD-group matrices, which have 8 rows and 8 columns and suit any role.
#include "emit/msl/dialect.h"
#include "support/error.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

std::string matrix_arguments(const Type& type) {
  ensure(type.rows == 8 && type.cols == 8 && is_float(type.scalar) && !type.whole_workgroup,
         "only Metal's own matrices were offered");
  return text("<{}, 8, 8>", to_string(type.scalar));
}

}  // namespace

std::string MslDialect::declaration_for(const Type& type, const std::string& name, bool constant) {
  if (type.kind != TypeKind::cooperative) return declaration(type.scalar, name, constant);
  return text("simdgroup_matrix{} {}", matrix_arguments(type), name);
}

std::string MslDialect::literal_for(const Type& type, Bits bits) {
  if (type.kind != TypeKind::cooperative) return literal(type.scalar, bits);
  return text("make_filled_simdgroup_matrix{}({})", matrix_arguments(type),
              literal(type.scalar, bits));
}

bool MslDialect::own_instruction(const Inst& inst) {
  const auto result = [&] {
    std::string name = code.new_name();
    code.line("{};", declaration_for(module.type(inst.result()), name, false));
    code[inst.result()] = {name};
    return name;
  };
  if (inst.op == Op::cooperative_mma) {
    code.line("simdgroup_multiply_accumulate({}, {}, {}, {});", result(), code.operand(inst, 0),
              code.operand(inst, 1), code.operand(inst, 2));
    return true;
  }
  // Metal has nothing like a window, which would come as more operands.
  const bool loads = inst.op == Op::cooperative_load && inst.operands.size() == 2;
  const bool stores = inst.op == Op::cooperative_store && inst.operands.size() == 3;
  if (!loads && !stores) return false;
  const DType scalar = module.type(loads ? inst.result() : inst.operands[2]).scalar;
  code.line("simdgroup_{}({}, {}, {}, ulong2(0, 0), {});", loads ? "load" : "store",
            loads ? result() : code.operand(inst, 2), address(inst.operands[0], to_string(scalar)),
            code.operand(inst, 1), inst.immediate(0) != 0);
  return true;
}

}  // namespace wavekiln::emit
