// Translates the operations' options from C.
#include "c_api/options.h"

namespace wavekiln::c_api {
namespace {

constexpr Numbering activations{
    "WkActivation", WK_ACTIVATION_NONE,
    std::array{Activation::none, Activation::relu, Activation::sigmoid, Activation::tanh,
               Activation::gelu, Activation::gelu_tanh, Activation::silu}};

constexpr Numbering providers{
    "WkProvider", WK_PROVIDER_WAVEKILN,
    std::array{Provider::wavekiln, Provider::cublas, Provider::hipblas, Provider::mps}};

constexpr Numbering block_formats{"WkBlockFormat", WK_BLOCK_FORMAT_Q8_0,
                                  std::array{BlockFormat::q8_0, BlockFormat::q4_0}};

std::optional<Tensor> if_given(const WkTensor* tensor) {
  if (tensor == nullptr) return std::nullopt;
  return tensor->value;
}

std::optional<DType> if_given(WkDType type) {
  if (type == WK_DTYPE_NONE) return std::nullopt;
  return dtypes.value_of(type);
}

std::optional<double> if_given(double value, bool even_zero = false) {
  if (value == 0 && !even_zero) return std::nullopt;
  return value;
}

std::optional<int> axis_or_all(std::int32_t axis) {
  if (axis == WK_ALL_AXES) return std::nullopt;
  return axis;
}

std::uint64_t size_or(std::uint64_t given, std::uint64_t otherwise) {
  return given != 0 ? given : otherwise;
}

Size2 sizes_or(std::span<const std::uint64_t, 2> given, Size2 otherwise) {
  return {size_or(given[0], otherwise.height), size_or(given[1], otherwise.width)};
}

}  // namespace

BlockFormat block_format(WkBlockFormat format) { return block_formats.value_of(format); }

Output translate(const WkOptions& given) { return {.out = if_given(given.out)}; }

GeluOptions translate(const WkGeluOptions& given) {
  return {.approximate = given.approximate, .out = if_given(given.out)};
}

ReduceOptions translate(const WkReduceOptions& given, std::int32_t axis) {
  return {.axis = axis_or_all(axis), .keep_axis = given.keep_axis, .out = if_given(given.out)};
}

LengthOptions translate(const WkLengthOptions& given, std::int32_t axis) {
  return {.axis = axis,
          .epsilon = if_given(given.epsilon, given.has_epsilon).value_or(LengthOptions{}.epsilon),
          .out = if_given(given.out)};
}

NormOptions translate(const WkNormOptions& given) {
  return {.weight = if_given(given.weight),
          .bias = if_given(given.bias),
          .epsilon = if_given(given.epsilon, given.has_epsilon).value_or(NormOptions{}.epsilon),
          .residual = if_given(given.residual),
          .residual_out = if_given(given.residual_out),
          .out = if_given(given.out)};
}

RopeOptions translate(const WkRopeOptions& given) {
  return {.positions = if_given(given.positions),
          .offset = given.offset,
          .base = if_given(given.base).value_or(RopeOptions{}.base),
          .interleaved = given.interleaved,
          .rotated = given.rotated,
          .out = if_given(given.out)};
}

AttentionOptions translate(const WkAttentionOptions& given) {
  return {.causal = given.causal,
          .mask = if_given(given.mask),
          .key_lengths = if_given(given.key_lengths),
          .scale = if_given(given.scale, given.has_scale),
          .out = if_given(given.out)};
}

MatmulOptions translate(const WkMatmulOptions& given) {
  return {.a_scale = if_given(given.a_scale),
          .b_scale = if_given(given.b_scale),
          .bias = if_given(given.bias),
          .activation = activations.value_of(given.activation),
          .dtype = if_given(given.dtype),
          .tf32 = given.tf32,
          .split_k = given.split_k,
          .provider = providers.value_of(given.provider),
          .out = if_given(given.out)};
}

QuantizedMatmulOptions translate(const WkQuantizedMatmulOptions& given) {
  return {.bias = if_given(given.bias),
          .activation = activations.value_of(given.activation),
          .dtype = if_given(given.dtype),
          .out = if_given(given.out)};
}

QuantizeScaledOptions translate(const WkQuantizeScaledOptions& given, std::int32_t axis) {
  return {.axis = axis_or_all(axis),
          .scale_out = if_given(given.scale_out),
          .out = if_given(given.out)};
}

Conv2dOptions translate(const WkConv2dOptions& given) {
  const Conv2dOptions defaults;
  return {.stride = sizes_or(given.stride, defaults.stride),
          .padding = sizes_or(given.padding, defaults.padding),
          .dilation = sizes_or(given.dilation, defaults.dilation),
          .groups = size_or(given.groups, defaults.groups),
          .bias = if_given(given.bias),
          .activation = activations.value_of(given.activation),
          .out = if_given(given.out)};
}

PoolOptions translate(const WkPoolOptions& given, Size2 window) {
  return {.stride = sizes_or(given.stride, window),
          .padding = {given.padding[0], given.padding[1]},
          .count_padding = !given.exclude_padding,
          .out = if_given(given.out)};
}

BatchNormOptions translate(const WkBatchNormOptions& given) {
  return {
      .mean = if_given(given.mean),
      .variance = if_given(given.variance),
      .weight = if_given(given.weight),
      .bias = if_given(given.bias),
      .epsilon = if_given(given.epsilon, given.has_epsilon).value_or(BatchNormOptions{}.epsilon),
      .out = if_given(given.out)};
}

}  // namespace wavekiln::c_api
