// Quantizing to eight bits with a scale for the whole tensor or for each vector along an axis.
#include <wavekiln/ops/quantized.h>
#include <wavekiln/ops/reductions.h>

#include <utility>

#include "ops/operands.h"

namespace wavekiln {
namespace {

using Word = Val<std::uint32_t>;

/// -128 is left unused, so that i8 is symmetric.
float greatest(DType type) {
  if (type == DType::i8) return 127;
  return type == DType::f8e4m3 ? 448 : 57344;
}

/// Zeros, and vectors with no elements, get the scale 1.
const auto find_scales = [](Span<const Any> highs, Span<const Any> lows, Val<float> limit,
                            Span<float> scales) {
  const Word i = global_id().x;
  WK_IF (i < scales.size()) {
    if (highs.given()) {
      const Val<float> magnitude = max(highs.load<float>(i), -lows.load<float>(i));
      const Val<float> scale = max(magnitude / limit, std::numeric_limits<float>::min());
      scales[i] = select(magnitude == 0.F, 1.F, select(isnan(magnitude), magnitude, scale));
    } else {
      scales[i] = 1.F;
    }
  }
};

/// The elements that share a scale are `inner` apart, within a run of `run`.
const auto divide = [](Span<const Any> a, Span<const float> scales, Word run, Word inner,
                       Span<Any> values) {
  const Word i = global_id().x;
  WK_IF (i < a.size()) {
    const Val<float> scaled = a.load<float>(i) / scales[i / run * inner + i % inner];
    values.store(i, is_float(values.dtype()) ? scaled : rint(scaled));
  }
};

}  // namespace

ScaledTensor quantize_scaled(const Tensor& a, DType type, const QuantizeScaledOptions& options) {
  constexpr std::string_view operation = "quantize_scaled";
  if (type != DType::i8 && !is_float8(type)) {
    fail(ErrorCode::invalid_argument, "{}: the type must be i8, {} or {}, but is {}", operation,
         to_string(DType::f8e4m3), to_string(DType::f8e5m2), to_string(type));
  }
  const Device device = a.device();
  std::vector<std::uint64_t> lengths(a.shape().rank(), 1);
  std::uint64_t run = a.size();
  std::uint64_t inner = 1;
  if (options.axis) {
    const std::size_t axis = ops::find_axis(operation, a.shape(), *options.axis);
    lengths.assign(a.shape().begin(), a.shape().end());
    for (std::size_t later = axis + 1; later < lengths.size(); ++later) inner *= lengths[later];
    run = std::exchange(lengths[axis], 1) * inner;
  }
  const ops::Result values{operation, {{"a", a}}, type, a.shape(), options.out};
  ops::check_output(values, "out");
  ops::check_output({operation, {{"a", a}}, DType::f32, lengths, options.scale_out}, "scale_out");
  if (options.out && options.scale_out && options.out->may_overlap(*options.scale_out)) {
    fail(ErrorCode::invalid_argument, "{}: out and scale_out overlap", operation);
  }

  static const Kernel scales_kernel("quantize_scales", find_scales);
  static const Kernel values_kernel("quantize", divide);
  const Tensor whole = a.contiguous();
  std::optional<Tensor> highs;
  std::optional<Tensor> lows;
  if (a.size() != 0) {
    highs = max(whole, ReduceOptions{.axis = options.axis});
    lows = min(whole, ReduceOptions{.axis = options.axis});
  }
  const Tensor scale = device.empty(DType::f32, lengths);
  device.launch(scales_kernel, Threads{scale.size()}, highs, lows, greatest(type), scale);
  const Tensor quantized = ops::produce(values, [&](const Tensor& target) {
    device.launch(values_kernel, Threads{a.size()}, whole, scale, run, inner, target);
  });
  // Last, since it may overlap `a`.
  if (options.scale_out) options.scale_out->copy_from(scale);
  return {quantized, options.scale_out.value_or(scale)};
}

}  // namespace wavekiln
