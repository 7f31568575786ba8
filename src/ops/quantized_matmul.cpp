// The product with packed weights: its checks, the choice of a kernel, and the one for many rows.
#include <wavekiln/tune.h>

#include <bit>

#include "ops/quantized_product.h"
#include "support/math.h"

namespace wavekiln {
namespace {

using ops::block_weights;
using ops::QuantizedProduct;
using ops::Word;

constexpr std::string_view operation = "quantized_matmul";

/// It computes the result's transpose: the weights are then the left factor, which tensor cores
/// take from registers. Each step unpacks the next one's while its own product runs, and leaves
/// them in f32: NVIDIA's compiler would put factors into the registers that this product still
/// reads, and so wait for each of its parts. Only a CPU is given the `bytes` of the `halves`.
template <class T>
void multiply_tiles(BlockFormat format, Activation activation, const Schedule& sides,
                    const Span<const std::uint16_t>& halves, const Span<const Any>& bytes,
                    Word stride, const Matrix<const T>& x, const Span<const Any>& bias,
                    Val<Vec2u> bias_strides, const Matrix<Any>& out) {
  const std::uint32_t rows = sides[0];
  const std::uint32_t vectors = sides[1];
  const std::uint32_t depth = sides[2];
  const auto x_tiles = x.tiles(vectors, depth);
  const auto out_tiles = out.tiles(vectors, rows);
  for (const TileIndex at : distribute(out_tiles)) {
    // Past an edge the last row or block is read again: x is 0 there, or the result is dropped.
    const auto row = min(iota(rows, 1, 0) + at.col * rows, out.cols() - 1U);
    const auto unpack = [&](Word step) {
      const auto weight = [&](Word r, Word i) {
        const Word block =
            min(step * (depth / block_weights) + i / block_weights, x.cols() / block_weights - 1U);
        const Word first = r * stride + block * ops::block_halves(format);
        if (!bytes.given()) return ops::block_weight(format, halves, first, i % block_weights);
        return ops::block_code(format, bytes.as<std::int8_t>(), first, i % block_weights) *
               ops::from_f16_bits(cast<std::uint32_t>(halves[first]));
      };
      return map(weight, row, iota(1, depth, 1));
    };
    Var total = zeros<float>(rows, vectors);
    const auto add_product = [&](const Val<Tile<float>>& weights, Word step,
                                 const Val<Tile<float>>& sum) {
      return mma(cast<T>(weights), transposed(x_tiles.load(at.row, step)), sum);
    };
    if (target().kind == DeviceKind::cpu) {
      // A few rows at a time are unpacked, just before they are multiplied.
      for (auto step : range(x_tiles.cols())) total = add_product(unpack(step), step, total);
    } else if (target().capabilities.barriers) {
      Var weights = unpack(Word(0U));
      for (auto step : pipelined(x_tiles.cols())) {
        total = add_product(weights, step, total);
        weights = unpack(step + 1U);
      }
    } else {
      // No thread holds a tile of weights, and each step is summed apart to keep the chains short.
      for (auto step : range(x_tiles.cols()))
        total += add_product(unpack(step), step, zeros<float>(rows, vectors));
    }
    const auto finish = [&](Val<float> sum, Word r, Word v) {
      return ops::finish_sum(sum, v, r, bias, bias_strides, activation);
    };
    const auto vector = min(iota(1, vectors, 1) + at.row * vectors, out.rows() - 1U);
    out_tiles.store(at.row, at.col, transposed(map(finish, total, row, vector)));
  }
}

bool uses_tensor_cores(const DeviceInfo& device, DType type) {
  return device.features.tensor_cores && type != DType::f32;
}

Schedule usual_sides(const DeviceInfo& device, const QuantizedProduct& product) {
  const DType type = product.x.dtype();
  const std::uint64_t vectors = product.vectors();
  // A narrow product only waits for its weights, so each step asks for more of them.
  if (device.backend == "cuda" && uses_tensor_cores(device, type) && vectors <= 64) {
    return {64, std::bit_ceil(static_cast<std::uint32_t>(vectors)), 128};
  }
  const MmaSchedule dense =
      mma_schedule(device, type, {product.weights.rows, vectors, product.x.shape()[1]});
  return {dense.m, dense.n, round_up(dense.k, block_weights)};
}

void multiply_in_tiles(const QuantizedProduct& product) {
  const Device device = product.x.device();
  const ops::Packed& weights = product.weights;
  const Tensor x = ops::as_matrix(product.x);
  std::optional<Tensor> as_bytes;
  if (device.info().kind == DeviceKind::cpu) as_bytes = weights.halves.reinterpret(DType::i8);
  const auto launch = [&](const Schedule& sides) {
    const auto kernel = ops::kernel_for(std::tuple(weights.format, product.activation, sides), [&] {
      return Kernel(operation, [format = weights.format, activation = product.activation, sides](
                                   Span<const std::uint16_t> halves, Span<const Any> bytes,
                                   Word stride, Matrix<const Any> vectors, Span<const Any> bias,
                                   Val<Vec2u> bias_strides, Matrix<Any> out) {
        ops::with_one_of<float, Float16, BFloat16>(
            vectors.dtype(), [&]<class T>(std::type_identity<T>) {
              multiply_tiles<T>(format, activation, sides, halves, bytes, stride, vectors.as<T>(),
                                bias, bias_strides, out);
            });
      });
    });
    device.launch(kernel, weights.halves, as_bytes, weights.stride, x, product.bias,
                  product.bias_strides, product.out);
  };
  const std::uint64_t depth = weights.blocks * block_weights;
  const auto others = [&] {
    std::vector<Schedule> all;
    for (std::uint32_t side = 16; side <= 256 && side < 2 * product.vectors() + 16; side *= 2) {
      if (side * 8 < std::min<std::uint64_t>(product.vectors(), 512)) continue;
      all.insert(all.end(), {{64, side, 64}, {64, side, 128}, {128, side, 32}, {128, side, 64}});
    }
    return all;
  };
  run_tuned(device, operation,
            {ops::format_name(operation, weights.format), x.dtype(), product.vectors(),
             weights.rows, depth},
            usual_sides(device.info(), product), others, launch);
}

/// Up to this many vectors, reading the weights again for each few beats unpacking them into tiles.
std::uint64_t most_streamed_vectors(const DeviceInfo& device, DType type) {
  if (!device.capabilities.barriers) return 0;
  return uses_tensor_cores(device, type) ? 8 : 16;
}

bool has_kernels(const DeviceInfo& device, DType type) {
  // Tiles round the weights to the type of x, which a few vectors are otherwise spared.
  // On a CPU that rounding would only cost time.
  if (!device.capabilities.barriers || device.kind == DeviceKind::cpu) return type == DType::f32;
  return type == DType::f32 || type == DType::f16 || type == DType::bf16;
}

void multiply(const Tensor& x, const Tensor& weights, BlockFormat format,
              const QuantizedMatmulOptions& options, const Tensor& out) {
  const Device device = x.device();
  const std::uint64_t rows = weights.shape()[0];
  const std::uint64_t vectors = out.size() / rows;
  // A sum of nothing is that of one block of zeros.
  const Tensor left = x.size() != 0 ? x.reshape({vectors, x.size() / vectors})
                                    : device.zeros(DType::f32, {vectors, block_weights});
  const Tensor right =
      x.size() != 0 ? weights : device.zeros(DType::u8, {rows, 2 * ops::block_halves(format)});
  QuantizedProduct product{
      .x = has_kernels(device.info(), left.dtype()) ? left : cast(left, DType::f32),
      .weights = ops::as_packed(right, format),
      .activation = options.activation,
      .out = out.reshape({vectors, rows})};
  if (options.bias) {
    const Tensor bias = options.bias->broadcast_to(out.shape()).reshape({vectors, rows});
    product.bias = bias.storage();
    product.bias_strides = {static_cast<std::uint32_t>(bias.stride(0)),
                            static_cast<std::uint32_t>(bias.stride(1))};
  }
  if (vectors > most_streamed_vectors(device.info(), product.x.dtype())) {
    multiply_in_tiles(product);
  } else if (device.info().kind == DeviceKind::cpu) {
    ops::sweep_blocks(product);
  } else {
    ops::stream_blocks(product);
  }
}

}  // namespace

Tensor quantized_matmul(const Tensor& x, const Tensor& weights, BlockFormat format,
                        const QuantizedMatmulOptions& options) {
  const std::uint64_t depth =
      ops::count_blocks(operation, {"weights", weights}, format) * block_weights;
  if (weights.shape().rank() != 2 || x.shape().rank() == 0) {
    fail(ErrorCode::invalid_argument,
         "{}: x needs an axis and weights needs two: x is {}, weights is {}", operation,
         to_string(x.shape()), to_string(weights.shape()));
  }
  std::vector lengths(x.shape().begin(), x.shape().end());
  if (lengths.back() != depth) {
    fail(ErrorCode::invalid_argument,
         "{}: inner sizes differ: x is {}, and a row of {} bytes of {} holds {} weights", operation,
         to_string(x.shape()), weights.shape()[1], ops::format_name(operation, format), depth);
  }
  if (!is_float(x.dtype())) {
    fail(ErrorCode::invalid_argument, "{}: x must hold floats, but holds {}", operation,
         to_string(x.dtype()));
  }
  if (options.activation > Activation::silu) {
    fail(ErrorCode::invalid_argument, "{}: {} is no Activation", operation,
         static_cast<unsigned>(options.activation));
  }
  lengths.back() = weights.shape()[0];
  const Shape shape = lengths;
  if (options.bias && ops::broadcast_shape(options.bias->shape(), shape) != shape) {
    fail(ErrorCode::invalid_argument, "{}: bias is {}, which does not broadcast to the result's {}",
         operation, to_string(options.bias->shape()), to_string(shape));
  }
  const DType type = options.dtype.value_or(options.out ? options.out->dtype() : x.dtype());
  return ops::produce({operation,
                       {{"x", x}, {"weights", weights}, {"bias", options.bias}},
                       type,
                       shape,
                       options.out},
                      [&](const Tensor& out) { multiply(x, weights, format, options, out); });
}

}  // namespace wavekiln
