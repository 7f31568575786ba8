// Matrix products, quantized weights, convolution and pooling.
#include <wavekiln/ops/convolution.h>
#include <wavekiln/ops/quantized.h>

#include "operation.h"

namespace wavekiln::python {
namespace {

using Name = std::string_view;

/// `names` are in the order of the enumeration.
template <class Enumeration>
Enumeration choose(const char* option, Name name, std::initializer_list<Name> names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<Enumeration>(found - names.begin());
  std::string all;
  for (const Name known : names) all.append(all.empty() ? "" : ", ").append(known);
  refuse(std::string(option) + ": \"" + std::string(name) + "\" is none of " + all);
}

Activation activation_from(Name name) {
  return choose<Activation>("activation", name,
                            {"none", "relu", "sigmoid", "tanh", "gelu", "gelu_tanh", "silu"});
}
Provider provider_from(Name name) {
  return choose<Provider>("provider", name, {"wavekiln", "cublas", "hipblas", "mps"});
}
BlockFormat format_from(Name name) { return choose<BlockFormat>("format", name, {"q8_0", "q4_0"}); }

Size2 size_from(const char* option, nb::handle sides) {
  const std::vector<std::int64_t> numbers = integers_from(sides);
  if (numbers.empty() || numbers.size() > 2)
    refuse(std::string(option) + " takes one number or two, not " + std::to_string(numbers.size()));
  return {numbers.front(), numbers.back()};
}

void define_packing(nb::module_& module, const char* name,
                    Tensor (*operation)(const Tensor&, BlockFormat, const Output&),
                    const char* first, const char* text) {
  define(
      module, name,
      [operation](Operand a, Name format, Option out) {
        return run(out, [&] { return operation(*a, format_from(format), {target(out)}); });
      },
      nb::arg(first), "format"_a, nb::kw_only(), optional("out"), text);
}

void bind_quantized(nb::module_& module) {
  define_packing(module, "quantize", quantize, "a",
                 "Packs the last axis, whose length is a multiple of 32, into GGUF's blocks.");
  define_packing(module, "dequantize", dequantize, "blocks",
                 "Unpacks the last axis, into f32 or the type of out.");
  define(
      module, "quantized_matmul",
      [](Operand x, Operand weights, Name format, Option bias, Name activation, nb::handle dtype,
         Option out) {
        const std::optional<DType> type = optional_dtype_from(dtype);
        return run(out, [&] {
          return quantized_matmul(*x, *weights, format_from(format),
                                  {.bias = given(bias),
                                   .activation = activation_from(activation),
                                   .dtype = type,
                                   .out = target(out)});
        });
      },
      "x"_a, "weights"_a, "format"_a, nb::kw_only(), optional("bias"), "activation"_a = "none",
      optional("dtype"), optional("out"),
      "x of [..., k] times the transpose of n rows of k packed weights.");
  module.def(
      "quantize_scaled",
      [](Operand a, nb::handle dtype, std::optional<int> axis, Option scale_out, Option out) {
        const DType type = dtype_from(dtype);
        const QuantizeScaledOptions options{
            .axis = axis, .scale_out = target(scale_out, "scale_out"), .out = target(out)};
        ScaledTensor scaled = unlocked([&] { return quantize_scaled(*a, type, options); });
        return nb::make_tuple(result_in(out, std::move(scaled.values)),
                              result_in(scale_out, std::move(scaled.scale)));
      },
      "a"_a, "dtype"_a, nb::kw_only(), optional("axis"), optional("scale_out"), optional("out"),
      "Values in i8 or an 8-bit float, and the f32 scale whose product with them is near a.");
}

nb::object pool(Tensor (*operation)(const Tensor&, Size2, const PoolOptions&), Operand input,
                nb::handle window, nb::handle stride, nb::handle padding, bool count_padding,
                Option out) {
  const Size2 sides = size_from("window", window);
  const PoolOptions options{.stride = stride.is_none() ? sides : size_from("stride", stride),
                            .padding = size_from("padding", padding),
                            .count_padding = count_padding,
                            .out = target(out)};
  return run(out, [&] { return operation(*input, sides, options); });
}

void bind_images(nb::module_& module) {
  define(
      module, "conv2d",
      [](Operand input, Operand weight, nb::handle stride, nb::handle padding, nb::handle dilation,
         std::int64_t groups, Option bias, Name activation, Option out) {
        const Conv2dOptions options{.stride = size_from("stride", stride),
                                    .padding = size_from("padding", padding),
                                    .dilation = size_from("dilation", dilation),
                                    .groups = groups,
                                    .bias = given(bias),
                                    .activation = activation_from(activation),
                                    .out = target(out)};
        return run(out, [&] { return conv2d(*input, *weight, options); });
      },
      "input"_a, "weight"_a, nb::kw_only(), "stride"_a = 1, "padding"_a = 0, "dilation"_a = 1,
      "groups"_a = 1, optional("bias"), "activation"_a = "none", optional("out"),
      "Cross-correlation with weights of [output channels, channels / groups, height, width].");
  define(
      module, "max_pool2d",
      [](Operand input, nb::handle window, nb::handle stride, nb::handle padding, Option out) {
        return pool(max_pool2d, input, window, stride, padding, true, out);
      },
      "input"_a, "window"_a, nb::kw_only(), optional("stride"), "padding"_a = 0, optional("out"),
      "The greatest element of each window.");
  define(
      module, "avg_pool2d",
      [](Operand input, nb::handle window, nb::handle stride, nb::handle padding,
         bool count_padding, Option out) {
        return pool(avg_pool2d, input, window, stride, padding, count_padding, out);
      },
      "input"_a, "window"_a, nb::kw_only(), optional("stride"), "padding"_a = 0,
      "count_padding"_a = true, optional("out"), "The mean of each window.");
}

}  // namespace

void bind_products(nb::module_& module) {
  bind_quantized(module);
  bind_images(module);
  define(
      module, "matmul",
      [](Operand a, Operand b, Option a_scale, Option b_scale, Option bias, Name activation,
         nb::handle dtype, bool tf32, std::int64_t split_k, Name provider, Option out) {
        const std::optional<DType> type = optional_dtype_from(dtype);
        return run(out, [&] {
          return matmul(*a, *b,
                        {.a_scale = given(a_scale),
                         .b_scale = given(b_scale),
                         .bias = given(bias),
                         .activation = activation_from(activation),
                         .dtype = type,
                         .tf32 = tf32,
                         .split_k = split_k,
                         .provider = provider_from(provider),
                         .out = target(out)});
        });
      },
      "a"_a, "b"_a, nb::kw_only(), optional("a_scale"), optional("b_scale"), optional("bias"),
      "activation"_a = "none", optional("dtype"), "tf32"_a = false, "split_k"_a = 0,
      "provider"_a = "wavekiln", optional("out"),
      "activation(a b * a_scale * b_scale + bias), over the last two axes.");
}

}  // namespace wavekiln::python
