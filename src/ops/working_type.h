// The few types that operations compute in, and the types of their results.
#pragma once

#include "ops/operands.h"

namespace wavekiln::ops {

/// The type of 32 or 64 bits that holds every value of `type`.
constexpr DType working_type(DType type) {
  if (size_of(type) >= 4) return type;
  return is_float(type) ? DType::f32 : DType::i32;
}

/// `type` if it is a float type, and otherwise the smallest one that holds it.
inline DType fraction_type(DType type) { return is_float(type) ? type : promote(type, DType::f16); }

/// Of a sum or product of many: integers take 64 bits, and 8-bit floats 32.
constexpr DType total_type(DType type) {
  if (is_float(type)) return is_float8(type) ? DType::f32 : type;
  return is_integer(type) && !is_signed_integer(type) ? DType::u64 : DType::i64;
}

/// Like `with_type`, for the working type of `type`.
template <class Function>
void with_working_type(DType type, Function function) {
  with_one_of<float, double, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>(
      working_type(type), function);
}

/// The same bits as unsigned integers, which no conversion disturbs, if the device has those.
inline Tensor as_bits(const Tensor& a) {
  constexpr std::array by_size{DType::u8, DType::u16, DType::u32, DType::u64};
  const DType type = by_size[static_cast<std::size_t>(std::countr_zero(size_of(a.dtype())))];
  return a.device().info().supports(type) ? a.reinterpret(type) : a;
}

/// For `Result::takes_view`.
inline bool any_view(const Tensor& /*out*/) { return true; }

/// The shape that two operands broadcast to. Throws if there is none.
inline Shape shape_of_both(std::string_view operation, const Input& a, const Input& b) {
  if (a.tensor->shape() == b.tensor->shape()) return a.tensor->shape();
  std::optional<Shape> shape = broadcast_shape(a.tensor->shape(), b.tensor->shape());
  if (!shape) {
    fail(ErrorCode::invalid_argument, "{}: the shapes do not fit together: {} is {}, {} is {}",
         operation, a.name, to_string(a.tensor->shape()), b.name, to_string(b.tensor->shape()));
  }
  return std::move(*shape);
}

/// Throws unless the operand is missing or broadcasts to `shape`.
inline void require_broadcast(std::string_view operation, const Input& operand,
                              const Shape& shape) {
  if (operand.tensor == nullptr || broadcast_shape(operand.tensor->shape(), shape) == shape) return;
  fail(ErrorCode::invalid_argument, "{}: {} is {}, which does not broadcast to {}", operation,
       operand.name, to_string(operand.tensor->shape()), to_string(shape));
}

inline void require_epsilon(std::string_view operation, double epsilon) {
  if (epsilon >= 0 && std::isfinite(epsilon)) return;
  fail(ErrorCode::invalid_argument, "{}: epsilon is {}, but must be finite and at least 0",
       operation, epsilon);
}

}  // namespace wavekiln::ops
