// The parameters and the latency of each arithmetic module.
#include "emit/verilog/units.h"

#include "support/error.h"

namespace wavekiln::emit::verilog {
namespace {

using ir::Op;

unsigned fraction_bits(DType type) {
  switch (type) {
    case DType::f16: return 10;
    case DType::bf16: return 7;
    case DType::f32: return 23;
    default: return 52;
  }
}

std::string float_parameters(DType type, std::string_view prefix = "") {
  const unsigned fraction = fraction_bits(type);
  return text(".{0}E({1}), .{0}F({2})", prefix, width_of(type) - 1 - fraction, fraction);
}

std::string integer_parameters(DType type) {
  return text(".WIDTH({}), .SIGNED({})", width_of(type), is_signed_integer(type) ? 1 : 0);
}

}  // namespace

Unit integer_unit(Op op, DType type) {
  const unsigned width = width_of(type);
  if (op == Op::divide) {
    const std::string name = text("divide_{}", to_string(type));
    return {"wk_divide", integer_parameters(type), name, 2 * width, width + 2, true};
  }
  const std::string_view name = ir::info(op).name;
  const bool multiplies = op == Op::multiply;
  return {text("wk_{}", name), text(".WIDTH({})", width), text("{}_{}", name, width),
          multiplies ? width : 8, multiplies ? 2U : 1U};
}

Unit float_unit(Op op, DType type) {
  const std::string_view name = op == Op::less ? "compare" : ir::info(op).name;
  Unit unit{text("wk_float_{}", name), float_parameters(type), text("{}_{}", name, to_string(type)),
            width_of(type)};
  const auto integral = [&](int mode) {
    unit.module = "wk_float_integral";
    unit.parameters += text(", .MODE({})", mode);
    unit.latency = 2;
  };
  switch (op) {
    case Op::add: unit.latency = 7; break;
    case Op::multiply: unit.latency = 6; break;
    case Op::fma: unit.latency = 9; break;
    case Op::divide:
    case Op::sqrt:
      unit.latency = fraction_bits(type) + (op == Op::divide ? 9 : 10);
      unit.can_be_serial = true;
      break;
    case Op::less:
      unit.width = 2;
      unit.latency = 1;
      break;
    case Op::floor: integral(0); break;
    case Op::ceil: integral(1); break;
    case Op::trunc: integral(2); break;
    case Op::rint: integral(3); break;
    default: internal_error("other functions of floats have been expanded");
  }
  return unit;
}

Unit conversion_unit(DType from, DType to) {
  const auto unit = [&](const char* module, const std::string& first, const std::string& second,
                        unsigned latency) {
    return Unit{module, text("{}, {}", first, second),
                text("{}_to_{}", to_string(from), to_string(to)), width_of(to), latency};
  };
  if (!is_float(from))
    return unit("wk_float_from_integer", float_parameters(to), integer_parameters(from), 5);
  if (!is_float(to))
    return unit("wk_float_to_integer", float_parameters(from), integer_parameters(to), 2);
  return unit("wk_float_convert", float_parameters(from), float_parameters(to, "TO_"), 4);
}

}  // namespace wavekiln::emit::verilog
