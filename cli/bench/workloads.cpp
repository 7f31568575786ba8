// The table itself. A new workload needs an entry here and a reference in references.cpp.
#include "cli/bench/workloads.h"

#include <algorithm>

#include "cli/bench/inputs.h"
#include "cli/bench/references.h"
#include "cli/console.h"

namespace wavekiln::cli {
namespace {

constexpr DefaultSizes vector_sizes{"2^27", "2^23", "2^18", "2^13"};
constexpr DefaultSizes row_sizes{"32768x4096", "2048x4096", "256x1024", "8x256"};

/// For an operation that reads and writes `Arrays` arrays as large as its first input.
template <int Arrays>
Work bytes_moved(const Problem& problem) {
  return {Arrays * static_cast<double>(problem.inputs[0].bytes.size()), "B"};
}

double products(const Problem& problem, std::uint64_t for_each_element) {
  return 2 * static_cast<double>(problem.result_shape.elements()) *
         static_cast<double>(for_each_element);
}

Work matmul_work(const Problem& problem) {
  return {products(problem, problem.inputs[0].shape[1]), "FLOP"};
}

/// Two products, of which a causal mask spares half.
Work attention_work(const Problem& problem) {
  return {products(problem, problem.size[2]) * (problem.arguments.flag("causal") ? 1 : 2), "FLOP"};
}

Work conv2d_work(const Problem& problem) {
  return {products(problem, problem.size[1] * 9), "FLOP"};
}

template <int Inputs>
Shapes elementwise(const Shape& size, const Arguments& /*arguments*/) {
  return {std::vector(Inputs, size), size};
}

template <int Inputs>
Shapes reduction(const Shape& size, const Arguments& /*arguments*/) {
  return {std::vector(Inputs, size), Shape{}};
}

Shapes norm_shapes(const Shape& size, const Arguments& /*arguments*/) {
  return {{size, Shape{size[size.rank() - 1]}}, size};
}

std::array<std::uint64_t, 3> product_sides(const Shape& size) {
  if (size.rank() == 1) return {size[0], size[0], size[0]};
  if (size.rank() != 3) wrong_usage("a product's size is N or MxNxK, not {}", to_string(size));
  return {size[0], size[1], size[2]};
}

Shapes matmul_shapes(const Shape& size, const Arguments& arguments) {
  const auto [m, n, k] = product_sides(size);
  return {{Shape{m, k}, arguments.flag("transpose_b") ? Shape{n, k} : Shape{k, n}}, {m, n}};
}

Shapes quantized_shapes(const Shape& size, const Arguments& arguments) {
  const auto [m, n, k] = product_sides(size);
  if (k % block_weights != 0) wrong_usage("K is {}, but a block has {} weights", k, block_weights);
  return {{Shape{m, k}, Shape{n, k / block_weights * block_bytes(arguments)}}, {m, n}};
}

Shapes attention_shapes(const Shape& size, const Arguments& arguments) {
  if (size.rank() != 4) {
    wrong_usage("a size of attention is BATCHxHEADSxTOKENSxWIDTH, not {}", to_string(size));
  }
  return elementwise<3>(size, arguments);
}

Shapes conv2d_shapes(const Shape& size, const Arguments& /*arguments*/) {
  if (size.rank() != 4) {
    wrong_usage("a size of conv2d is BATCHxCHANNELSxHxW, not {}", to_string(size));
  }
  return {{size, Shape{size[1], size[1], 3, 3}}, size};
}

template <int Inputs>
Workload streaming(std::string_view name, void (*reference)(const Problem&, const Expect&),
                   const DefaultSizes& sizes = vector_sizes) {
  return {.name = name,
          .size_form = "SHAPE",
          .shapes = elementwise<Inputs>,
          .sizes = sizes,
          .work = bytes_moved<Inputs + 1>,
          .reference = reference};
}

template <int Inputs>
Workload summing(std::string_view name) {
  return {.name = name,
          .size_form = "SHAPE",
          .shapes = reduction<Inputs>,
          .sizes = vector_sizes,
          .work = bytes_moved<Inputs>,
          .reference = reference_sum_of_products};
}

Workload norm(std::string_view name) {
  Workload workload = streaming<1>(name, reference_norm, row_sizes);
  workload.named_input = "weight";
  workload.shapes = norm_shapes;
  return workload;
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> table{
      {.name = "matmul",
       .size_form = "N or MxNxK",
       .options = {"transpose_b", "tf32", "dtype"},
       .shapes = matmul_shapes,
       .sizes = {"4096x4096x4096,8192x8192x8192", "1024x1024x1024", "128x128x128", "32x32x32"},
       .prefers_halves = true,
       .work = matmul_work,
       .reference = reference_matmul},
      streaming<2>("add", reference_scaled_sum),
      summing<1>("sum"),
      summing<2>("dot"),
      streaming<1>("softmax", reference_softmax, row_sizes),
      streaming<2>("saxpy", reference_scaled_sum),
      streaming<1>("copy", reference_copy),
      streaming<1>("gelu", reference_gelu),
      streaming<1>("cumsum", reference_cumsum),
      norm("rms_norm"),
      norm("layer_norm"),
      {.name = "attention",
       .size_form = "BATCHxHEADSxTOKENSxWIDTH",
       .options = {"causal"},
       .shapes = attention_shapes,
       .sizes = {"4x16x4096x128", "1x8x1024x64", "1x2x128x64", "1x1x32x64"},
       .prefers_halves = true,
       .work = attention_work,
       .reference = reference_attention},
      {.name = "quantized_matmul",
       .size_form = "N or MxNxK",
       .options = {"format"},
       .shapes = quantized_shapes,
       .sizes = {"1x14336x4096", "1x14336x4096", "1x512x1024", "1x32x128"},
       .prefers_halves = true,
       .work = matmul_work,
       .reference = reference_matmul},
      {.name = "conv2d",
       .size_form = "BATCHxCHANNELSxHxW, with as many 3x3 filters as channels",
       .fixed_arguments = {"padding=1"},
       .shapes = conv2d_shapes,
       .sizes = {"64x256x28x28", "4x128x28x28", "1x32x14x14", "1x4x6x6"},
       .prefers_halves = true,
       .work = conv2d_work,
       .reference = reference_conv2d},
  };
  return table;
}

const Workload& find_workload(std::string_view name) {
  const auto found = std::ranges::find(workloads(), name, &Workload::name);
  if (found == workloads().end()) {
    wrong_usage("there are no cases of \"{}\", only of {}", name,
                join(workloads(), ", ", [](const Workload& known) { return known.name; }));
  }
  return *found;
}

std::string workloads_help() {
  std::string help = "Operations, with their sizes and options:";
  for (const Workload& workload : workloads()) {
    help += text("\n  {:<18}{}", workload.name, workload.size_form);
    for (const Option& option : find_operation(workload.name).options) {
      if (std::ranges::count(workload.options, option.name) == 0) continue;
      help += text("  :{}", option.kind == Kind::flag ? std::string(option.name) : option.usage());
    }
  }
  return help;
}

}  // namespace wavekiln::cli
