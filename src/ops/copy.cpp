// Copies between views, with or without conversion, and filling.
#include <wavekiln/ops/reductions.h>

#include "ops/each_element.h"
#include "ops/working_type.h"
#include "support/matrix_layout.h"

namespace wavekiln {
namespace {

using detail::Literal;

Tensor copy_as(std::string_view operation, const Tensor& a, DType type, const Shape& shape,
               const std::optional<Tensor>& out) {
  const ops::Result result{operation, {{"a", a}}, type, shape, out, ops::any_view, true};
  return ops::produce(result, [&](const Tensor& target) {
    const bool same = a.dtype() == type;
    const Tensor source = same ? ops::as_bits(a) : a;
    ops::each_element({operation, ops::Formula::convert, source.dtype(), &source},
                      same ? ops::as_bits(target) : target);
  });
}

double real_of(const Literal& value) {
  if (value.type == DType::f64) return value.real;
  return value.type == DType::u64 ? static_cast<double>(value.integer)
                                  : static_cast<double>(static_cast<std::int64_t>(value.integer));
}

/// Floats may round, but not overflow.
bool holds_float(DType type, double value) {
  if (!std::isfinite(value)) return type != DType::f8e4m3 || std::isnan(value);
  // Each bound lies halfway from the greatest number to the one that would follow it.
  switch (type) {
    case DType::f8e4m3: return std::abs(value) <= 464;
    case DType::f8e5m2: return std::abs(value) < 61440;
    case DType::f16: return std::abs(value) < 65536 && std::abs(static_cast<float>(value)) < 65520;
    case DType::bf16: return std::abs(value) < 0x1.fefffp127;
    case DType::f32: return std::abs(value) < 0x1.ffffffp127;
    default: return true;
  }
}

bool holds_integer(DType type, const Literal& value) {
  const bool is_signed = is_signed_integer(type);
  const int bits =
      type == DType::boolean ? 1 : 8 * static_cast<int>(size_of(type)) - (is_signed ? 1 : 0);
  const double real = real_of(value);
  if (real < 0 && !is_signed) return false;
  if (value.type == DType::f64) {
    return std::trunc(real) == real && real >= -std::ldexp(1, bits) && real < std::ldexp(1, bits);
  }
  return std::cmp_less_equal(std::bit_width(real < 0 ? ~value.integer : value.integer), bits);
}

/// A conversion would saturate an infinity.
std::uint8_t float8_bits(DType type, double value) {
  if (std::isinf(value)) return value < 0 ? 0xFC : 0x7C;
  const auto narrow = static_cast<float>(value);
  return type == DType::f8e4m3 ? std::bit_cast<std::uint8_t>(Float8E4M3(narrow))
                               : std::bit_cast<std::uint8_t>(Float8E5M2(narrow));
}

std::string spelled(const Literal& value) {
  if (value.type == DType::f64) return text("{}", value.real);
  return value.type == DType::u64 ? text("{}", value.integer)
                                  : text("{}", static_cast<std::int64_t>(value.integer));
}

}  // namespace

Tensor copy(const Tensor& a, const Output& options) {
  const Shape& shape = options.out ? options.out->shape() : a.shape();
  ops::require_broadcast("copy", {"a", a}, shape);
  return copy_as("copy", a, a.dtype(), shape, options.out);
}

Tensor cast(const Tensor& a, DType type, const Output& options) {
  return copy_as("cast", a, type, a.shape(), options.out);
}

Tensor transpose(const Tensor& a, const TransposeOptions& options) {
  for (const int axis : {options.first, options.second})
    ops::find_axis("transpose", a.shape(), axis);
  const Tensor view = a.transposed(options.first, options.second);
  return copy_as("transpose", view, a.dtype(), view.shape(), options.out);
}

Tensor detail::fill_with(const Tensor& target, Literal value) {
  const DType type = target.dtype();
  ops::common_device("fill", {{"target", target}});
  if (!(is_float(type) ? holds_float(type, real_of(value)) : holds_integer(type, value))) {
    fail(ErrorCode::invalid_argument, "fill: {} does not fit in {}", spelled(value),
         to_string(type));
  }
  if (has_repeats(target)) {
    fail(ErrorCode::invalid_argument, "fill: target is a broadcast view, which cannot be written");
  }
  if (target.size() == 0) return target;
  const Tensor out = is_float8(type) ? target.reinterpret(DType::u8) : target;
  ops::each_element({.operation = "fill",
                     .formula = ops::Formula::fill,
                     .type = out.dtype(),
                     .number = is_float8(type) ? float8_bits(type, real_of(value)) : value},
                    out);
  return target;
}

Tensor Tensor::contiguous() const { return is_contiguous() ? *this : copy(*this); }

void Tensor::copy_from(const Tensor& from) const {
  if (from.dtype_ != dtype_ || from.shape_ != shape_) {
    fail(ErrorCode::invalid_argument, "copy_from: the source is {} {}, but the target is {} {}",
         to_string(from.shape_), to_string(from.dtype_), to_string(shape_), to_string(dtype_));
  }
  if (is_contiguous() && from.is_contiguous() && !may_overlap(from))
    return memory_.copy_from(from.memory_);
  copy(from, {.out = *this});
}

}  // namespace wavekiln
