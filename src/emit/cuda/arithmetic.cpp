// Literals and scalar arithmetic in CUDA C++.
#include <cmath>

#include "emit/cuda/dialect.h"
#include "support/error.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

constexpr std::string_view f16_to_f32 = R"(__device__ __forceinline__ f32 f16_to_f32(f16 x) {
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x));
  return wide;
})";

constexpr std::string_view f32_to_f16 = R"(__device__ __forceinline__ f16 f32_to_f16(f32 x) {
  f16 narrow;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
  return narrow;
})";

constexpr std::string_view f32_to_bf16 = R"(__device__ __forceinline__ bf16 f32_to_bf16(f32 x) {
#if __CUDA_ARCH__ >= 800
  bf16 narrow;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow) : "f"(x));
  return narrow;
#else
  const u32 bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
})";

constexpr std::string_view f32_to_pair =
    R"(__device__ __forceinline__ u32 f32_to_{0}x2(f32 low, f32 high) {{
#if __CUDA_ARCH__ >= 800
  u32 pair;
  asm("cvt.rn.{0}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
#else
  return f32_to_{0}(low) | (u32)f32_to_{0}(high) << 16;
#endif
}})";

constexpr std::string_view approximation = R"(__device__ __forceinline__ f32 {0}(f32 x) {{
  f32 y;
  asm("{1}.approx.ftz.f32 %0, %1;" : "=f"(y) : "f"(x));
  return y;
}})";

/// The instruction of the special-function unit for an opcode; empty if it is none of those.
std::string_view special_function(Op op) {
  switch (op) {
    case Op::fast_exp2: return "ex2";
    case Op::fast_log2: return "lg2";
    case Op::fast_sin: return "sin";
    case Op::fast_cos: return "cos";
    default: return {};
  }
}

std::string float_arithmetic(Op op, DType type, const Expressions& operands) {
  ensure(!is_half(type), "16-bit floats were widened");
  if (op == Op::negate) return "-" + operands[0];
  if (op != Op::remainder && !operator_of(op).empty()) return infix(op, operands[0], operands[1]);
  std::string function(op == Op::remainder ? "fmod" : info(op).name);
  if (op == Op::min || op == Op::max || op == Op::abs) function.insert(0, 1, 'f');
  return text("{}{}({})", function, type == DType::f32 ? "f" : "", join(operands, ", "));
}

}  // namespace

std::string CudaDialect::literal(DType type, Bits bits) {
  const double real = to_double(type, bits);
  switch (type) {
    case DType::boolean: return bits != 0 ? "true" : "false";
    case DType::f16:
    case DType::bf16: return cast(type, text("{:#06x}", bits));
    case DType::f32:
      if (real != 0 && !std::isnormal(static_cast<float>(real))) {
        return text("__uint_as_float({:#x}u)", bits);
      }
      return bracketed_if_negative(float_digits(static_cast<float>(real)) + "f");
    case DType::f64:
      if (real != 0 && !std::isnormal(real)) return text("__longlong_as_double({:#x}ull)", bits);
      return bracketed_if_negative(float_digits(real));
    default: return integer_literal(type, bits, "ull");
  }
}

std::string CudaDialect::arithmetic(Op op, DType operand, DType result,
                                    const Expressions& operands) {
  const std::string& a = operands[0];
  if (op == Op::select) return text("{} ? {} : {}", a, operands[1], operands[2]);
  if (op == Op::convert) return convert(operand, result, a);
  if (op == Op::bitcast) return bitcast(operand, result, a);
  if (const std::string_view instruction = special_function(op); !instruction.empty()) {
    require(text(approximation, info(op).name, instruction));
    return text("{}({})", info(op).name, a);
  }
  if (is_float(operand)) return float_arithmetic(op, operand, operands);
  if (op == Op::bit_count) return text("__popc({})", a);
  if (op == Op::leading_zeros) return text("__clz({})", a);
  if (op == Op::bit_reverse) return text("__brev({})", a);
  return integer_arithmetic(op, operand, operands);
}

std::string CudaDialect::convert(DType from, DType to, const std::string& value) {
  if (from == to) return value;
  if (from == DType::bf16) return text("__uint_as_float((u32){} << 16)", value);
  if (from == DType::f16) {
    require(f16_to_f32);
    return text("f16_to_f32({})", value);
  }
  if (is_half(to)) {
    require(to == DType::f16 ? f32_to_f16 : f32_to_bf16);
    return text("f32_to_{}({})", to_string(to), value);
  }
  return to == DType::boolean ? value + " != 0" : cast(to, value);
}

std::string bitcast(DType from, DType to, const std::string& value) {
  if (from == to) return value;
  if (from == DType::f32) return text("__float_as_uint({})", value);
  if (to == DType::f32) return text("__uint_as_float({})", value);
  if (from == DType::f64) return text("(u64)__double_as_longlong({})", value);
  if (to == DType::f64) return text("__longlong_as_double({})", value);
  return cast(to, value);
}

/// The f32 that an element of a vector of 16-bit floats was rounded from; empty if there is none.
std::string CudaDialect::unrounded(ValueId vector, std::size_t index) {
  const Inst* source = sources_.get(vector);
  if (source != nullptr && source->op == Op::compose) return unrounded(source->operands[index], 0);
  if (source == nullptr || source->op != Op::convert) return {};
  return code[source->operands[0]][index];
}

std::string CudaDialect::pack(ValueId vector, std::size_t first, std::size_t count) {
  const DType type = module.type(vector).scalar;
  const auto scalars = std::span(code[vector]).subspan(first, count);
  const std::size_t size = size_of(type);
  if (size >= 4) return bitcast(type, unsigned_of_size(size), scalars[0]);
  // One instruction rounds two floats, in a fraction of the time that rounding each takes.
  if (is_half(type) && language_.rounds_pairs) {
    const std::string low = unrounded(vector, first);
    const std::string high = unrounded(vector, first + 1);
    if (!low.empty() && !high.empty()) {
      require(text(f32_to_pair, to_string(type)));
      return text("f32_to_{}x2({}, {})", to_string(type), low, high);
    }
  }
  std::string word = bitcast(type, unsigned_of_size(size), scalars[0]);
  for (std::size_t i = 1; i < scalars.size(); ++i) {
    word +=
        text(" | (u32){} << {}", bitcast(type, unsigned_of_size(size), scalars[i]), 8 * size * i);
  }
  return word;
}

}  // namespace wavekiln::emit
