// The command's names for the matrix product, and for quantized weights.
#include "cli/operations/families.h"

namespace wavekiln::cli {
namespace {

constexpr Option provider_option{"provider", Kind::choice, "wavekiln",
                                 "wavekiln|cublas|hipblas|mps"};
constexpr Option format_option{"format", Kind::choice, "q4_0", "q8_0|q4_0"};
constexpr Option type_option{"dtype", Kind::type};

BlockFormat format_of(const Arguments& arguments) {
  return arguments.choice<BlockFormat>(format_option.name, format_option.choices);
}

Tensor apply_matmul(Call& call) {
  const Arguments& given = call.arguments;
  return matmul(given.flag("transpose_a") ? call[0].transposed() : call[0],
                given.flag("transpose_b") ? call[1].transposed() : call[1],
                {.a_scale = call.tensor("a_scale"),
                 .b_scale = call.tensor("b_scale"),
                 .bias = call.tensor("bias"),
                 .activation = activation_of(call),
                 .dtype = given.type("dtype"),
                 .tf32 = given.flag("tf32"),
                 .split_k = given.count("split_k"),
                 .provider = given.choice<Provider>(provider_option.name, provider_option.choices),
                 .out = call.out});
}

Shape right_factor(const Shape& left, const Arguments& arguments) {
  std::vector<std::uint64_t> lengths(left.begin(), left.end());
  if (lengths.size() >= 2 && arguments.flag("transpose_a") == arguments.flag("transpose_b")) {
    std::swap(lengths.back(), lengths[lengths.size() - 2]);
  }
  return lengths;
}

Tensor apply_quantize_scaled(Call& call) {
  const ScaledTensor scaled =
      quantize_scaled(call[0], call.arguments.type("dtype").value(),
                      {.axis = call.arguments.axis("axis"), .out = call.out});
  call.named["scale_out"] = scaled.scale;
  return scaled.values;
}

Tensor apply_quantized_matmul(Call& call) {
  return quantized_matmul(
      call[0], call[1], format_of(call.arguments),
      {call.tensor("bias"), activation_of(call), call.arguments.type("dtype"), call.out});
}

Shape packed_weights(const Shape& x, const Arguments& arguments) {
  const std::uint64_t block_bytes = format_of(arguments) == BlockFormat::q4_0 ? 18 : 34;
  return {4096, length_from_end(x, 0) / 32 * block_bytes};
}

}  // namespace

std::vector<Operation> product_operations() {
  return {
      {.name = "matmul",
       .inputs = {{"A"}, {"B", Role::data, right_factor}},
       .summary = "activation(A B * a_scale * b_scale + bias); earlier axes are batches",
       .options = {flag_option("transpose_a"),
                   flag_option("transpose_b"),
                   tensor_option("a_scale", Role::scale),
                   tensor_option("b_scale", Role::scale),
                   tensor_option("bias"),
                   activation_option,
                   type_option,
                   flag_option("tf32"),
                   {"split_k", Kind::count, "0"},
                   provider_option},
       .apply = apply_matmul,
       .usual_shape = "1024x1024"},
      {.name = "quantize",
       .inputs = {{"A"}},
       .summary = "A's rows as GGUF blocks",
       .options = {format_option},
       .apply =
           [](Call& call) { return quantize(call[0], format_of(call.arguments), {call.out}); }},
      {.name = "quantize_scaled",
       .inputs = {{"A"}},
       .summary = "A as 8-bit numbers, and their scales",
       .options = {{"dtype", Kind::type, "i8"}, {"axis", Kind::axis}, {"scale_out", Kind::result}},
       .apply = apply_quantize_scaled},
      {.name = "dequantize",
       .inputs = {{"BLOCKS", Role::blocks}},
       .summary = "rows of GGUF blocks as f32",
       .options = {format_option},
       .apply =
           [](Call& call) { return dequantize(call[0], format_of(call.arguments), {call.out}); },
       .usual_shape = "2048x2448"},  // A whole number of blocks in both formats.
      {.name = "quantized_matmul",
       .inputs = {{"X"}, {"BLOCKS", Role::blocks, packed_weights}},
       .summary = "X times the transpose of rows of GGUF blocks",
       .options = {format_option, tensor_option("bias"), activation_option, type_option},
       .apply = apply_quantized_matmul,
       .usual_shape = "1x4096"},
  };
}

}  // namespace wavekiln::cli
