// Literals and scalar arithmetic in MSL. `as_type` wants an operand of exactly the right size, so
// every literal has its own type.
#include <cmath>

#include "emit/msl/dialect.h"
#include "support/error.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

std::string_view function_of(Op op) {
  switch (op) {
    case Op::min: return "fmin";
    case Op::max: return "fmax";
    case Op::abs: return "fabs";
    case Op::sqrt: return "precise::sqrt";
    case Op::rsqrt: return "precise::rsqrt";
    case Op::exp: return "precise::exp";
    case Op::log: return "precise::log";
    case Op::sin: return "precise::sin";
    case Op::cos: return "precise::cos";
    case Op::fast_exp2: return "fast::exp2";
    case Op::fast_log2: return "fast::log2";
    case Op::fast_sin: return "fast::sin";
    case Op::fast_cos: return "fast::cos";
    default: return info(op).name;
  }
}

std::string float_arithmetic(Op op, const Expressions& operands) {
  if (op == Op::negate) return "-" + operands[0];
  if (!operator_of(op).empty()) return infix(op, operands[0], operands[1]);
  return text("{}({})", function_of(op), join(operands, ", "));
}

}  // namespace

std::string MslDialect::literal(DType type, Bits bits) {
  switch (type) {
    case DType::boolean: return bits != 0 ? "true" : "false";
    case DType::f16:
    case DType::bf16: return text("as_type<{}>((u16){:#06x})", to_string(type), bits);
    case DType::f32: {
      const auto real = static_cast<float>(to_double(type, bits));
      if (real != 0 && !std::isnormal(real)) return text("as_type<f32>({:#x}u)", bits);
      return bracketed_if_negative(float_digits(real) + "f");
    }
    case DType::f64: internal_error("f64 was refused");
    default: return integer_literal(type, bits, "ul");
  }
}

std::string MslDialect::arithmetic(Op op, DType operand, DType result,
                                   const Expressions& operands) {
  const std::string& a = operands[0];
  switch (op) {
    case Op::select: return text("{} ? {} : {}", a, operands[1], operands[2]);
    case Op::convert:
      if (operand == result) return a;
      return result == DType::boolean ? a + " != 0" : cast(result, a);
    case Op::bitcast: return text("as_type<{}>({})", to_string(result), a);
    case Op::bit_count: return text("popcount({})", a);
    case Op::leading_zeros: return text("clz({})", a);
    case Op::bit_reverse: return text("reverse_bits({})", a);
    default: break;
  }
  if (!is_float(operand)) return integer_arithmetic(op, operand, operands);
  ensure(operand == DType::f32, "16-bit floats were widened");
  return float_arithmetic(op, operands);
}

}  // namespace wavekiln::emit
