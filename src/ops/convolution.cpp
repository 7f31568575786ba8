// Convolution as a matrix product of the weights with the images' patches. The matrix of patches
// never exists: each of its tiles is gathered from the images when the product needs it.
#include "ops/activation.h"
#include "ops/stencil.h"
#include "support/math.h"

namespace wavekiln {
namespace {

using Index = Val<std::uint32_t>;
using ops::ImageSizes;

/// The result is [images x groups, filters, pixels], or with channels last [groups, images x
/// pixels, filters], so that its rows, and those of the patches, run along memory.
struct Plan {
  ops::Window window;
  std::uint32_t filters = 0;  ///< Sides of the tiles.
  std::uint32_t pixels = 0;
  std::uint32_t depth = 0;
  /// Each tap has a matrix of weights, [filters, channels], so that a step of the product reads one
  /// place of every window. With few channels that would leave the tiles half empty, and one matrix
  /// has them all: [filters, channels x taps].
  bool tap_by_tap = false;
  Activation activation = Activation::none;
  auto operator<=>(const Plan&) const = default;
};

template <class T>
void implicit_product(const Plan& plan, const ops::Images& images, Index groups, Index channels,
                      Matrix<const T> weights, Matrix<const Any> bias, Matrix<T> out) {
  using Sum = ops::Accumulator<T>;
  const ops::Window& window = plan.window;
  const bool last = window.channels_last;
  const std::uint32_t rows = last ? plan.pixels : plan.filters;
  const std::uint32_t cols = last ? plan.filters : plan.pixels;
  const std::uint32_t matrices = plan.tap_by_tap ? window.taps() : 1;
  const Index steps = weights.tiles(plan.filters, plan.depth).cols();
  const auto grid = out.tiles(rows, cols);

  for (const BatchedTileIndex at : distribute(out.batches(), grid.rows(), grid.cols())) {
    const Index group = at.batch % groups;
    const Index filter_tile = last ? at.col : at.row;
    const Val pixel = last ? iota(plan.pixels, 1, 0) + at.row * plan.pixels
                           : iota(1, plan.pixels, 1) + at.col * plan.pixels;
    const Val line = pixel / images.sizes.out_width;
    const Val xs = pixel % images.sizes.out_width;
    const Val ys = last ? line % images.sizes.out_height : line;
    // Pixels beyond the edge are never stored, so they only have to stay within the input.
    const Val image_of = last ? min(line / images.sizes.out_height, images.sizes.images - 1)
                              : full<std::uint32_t>(1, plan.pixels, at.batch / groups);

    Var total = zeros<Sum>(rows, cols);
    for (auto step : pipelined(matrices * steps)) {
      const Index matrix = plan.tap_by_tap ? step / steps : Index(0U);
      const Index part = step - matrix * steps;
      const auto gather = [&](Index image, Index y, Index x, Index offset) {
        const Index k = part * plan.depth + offset;
        const Index tap = plan.tap_by_tap ? matrix : k % window.taps();
        const Index channel = plan.tap_by_tap ? k : k / window.taps();
        return images.load<T>(channel < channels, image, group * channels + channel,
                              window.down.place(y, tap / window.across.size),
                              window.across.place(x, tap % window.across.size));
      };
      const Val filters = weights.tiles(plan.filters, plan.depth, group * matrices + matrix)
                              .load(filter_tile, part);
      const Val patches =
          map(gather, image_of, ys, xs, last ? iota(1, plan.depth, 1) : iota(plan.depth, 1, 0));
      total = last ? mma(patches, transposed(filters), total) : mma(filters, patches, total);
    }
    if (bias.given()) {
      total += last ? bias.tiles(1, cols, group).load<Sum>(0, at.col)
                    : bias.tiles(rows, 1, group).load<Sum>(at.row, 0);
    }
    const auto finish = [&](Val<Sum> sum) { return cast<T>(ops::activate(plan.activation, sum)); };
    out.tiles(rows, cols, at.batch).store(at.row, at.col, map(finish, total));
  }
}

/// The tensors of the product, with a batch for each group.
struct Factors {
  Tensor weights;
  std::optional<Tensor> bias;
  Tensor out;
};

Factors factors_of(const ops::Sweep& pass, const Tensor& weight, const Conv2dOptions& options,
                   bool tap_by_tap) {
  const std::uint64_t groups = options.groups;
  const std::uint64_t filters = pass.channels() / groups;
  const std::uint64_t channels = weight.shape()[1];
  const std::uint64_t taps = pass.window.taps();
  const std::uint64_t images = pass.sizes.images;
  const std::uint64_t pixels = std::uint64_t{pass.sizes.out_height} * pass.sizes.out_width;
  const bool last = pass.window.channels_last;
  const Tensor weights =
      tap_by_tap ? weight.reshape({groups, filters, channels, taps}).permute({0, 3, 1, 2})
                 : weight.reshape({groups, filters, channels * taps});
  Factors factors{
      .weights = ops::as_matrix(ops::converted(weights, pass.out.dtype())),
      .out = last ? pass.stored().reshape({images * pixels, groups, filters}).transposed(0, 1)
                  : pass.out.reshape({images * groups, filters, pixels})};
  if (options.bias) {
    factors.bias = ops::as_matrix(
        options.bias->reshape(last ? Shape{groups, 1, filters} : Shape{groups, filters, 1}));
  }
  return factors;
}

void multiply(const ops::Sweep& pass, const Tensor& weight, const Conv2dOptions& options) {
  const Device device = pass.out.device();
  const std::uint64_t channels = weight.shape()[1];
  const bool tap_by_tap = channels >= 32;
  const Factors factors = factors_of(pass, weight, options, tap_by_tap);
  const Shape& shape = factors.out.shape();
  const std::uint64_t depth = tap_by_tap ? channels : channels * pass.window.taps();
  const MmaSchedule sides =
      mma_schedule(device.info(), pass.out.dtype(), {shape[1], shape[2], depth, shape[0]});
  const bool last = pass.window.channels_last;
  const Plan plan{pass.window, last ? sides.n : sides.m, last ? sides.m : sides.n, sides.k,
                  tap_by_tap,  options.activation};
  ops::with_one_of<Float16, BFloat16, float, double>(
      pass.out.dtype(), [&]<class T>(std::type_identity<T>) {
        const auto kernel = ops::kernel_for(plan, [&] {
          return Kernel("conv2d", [plan](Span<const Any> input, Val<ImageSizes> sizes, Index groups,
                                         Index group_channels, Matrix<const T> weights,
                                         Matrix<const Any> bias, Matrix<T> out) {
            implicit_product(plan, {plan.window, input, sizes}, groups, group_channels, weights,
                             bias, out);
          });
        });
        device.launch(kernel, pass.input.storage(), pass.sizes, std::uint64_t{options.groups},
                      channels, factors.weights, factors.bias, factors.out);
      });
}

/// Each filter reads one channel, so there is nothing for a product to share. `multiplier` filters
/// read the same one.
template <class Sum>
void depthwise(const ops::Sweep& pass, const Tensor& weight, const Conv2dOptions& options) {
  const ops::Stencil stencil(pass);
  const auto multiplier = static_cast<std::uint32_t>(pass.channels() / options.groups);
  const Activation activation = options.activation;
  const auto kernel = ops::kernel_for(std::tuple{stencil, multiplier, activation}, [&] {
    return Kernel("conv2d", [=](Span<const Any> input, Val<ImageSizes> sizes, Index filters,
                                Span<const Any> weights, Span<const Any> bias, Matrix<Any> out) {
      const ops::Window& window = stencil.window;
      const ops::Images images{window, input, sizes};
      ops::for_each_pixel(stencil, sizes, filters, out, [&](const ops::Pixel& at) {
        Var<Sum> total = Sum{0};
        WK_IF (at.exists) {
          total = ops::window_sum<Sum>(window, [&](Index down, Index across) {
            return weights.load<Sum>(at.channel * window.taps() + down * window.across.size +
                                     across) *
                   images.load<Sum>(true, at.image, at.channel / multiplier,
                                    window.down.place(at.y, down),
                                    window.across.place(at.x, across));
          });
          if (bias.given()) total += bias.load<Sum>(at.channel);
        }
        return ops::activate(activation, Val<Sum>(total));
      });
    });
  });
  const auto bias = options.bias ? std::optional(options.bias->contiguous()) : std::nullopt;
  pass.out.device().launch(kernel, pass.input.storage(), pass.sizes, pass.channels(),
                           weight.contiguous(), bias, ops::stencil_matrix(pass));
}

void check_shapes(const Tensor& input, const Tensor& weight, const Conv2dOptions& options) {
  const std::uint64_t channels = ops::image_channels("conv2d", input);
  const std::uint64_t groups = options.groups;
  const Shape& filters = weight.shape();
  const auto refuse = [&](std::string_view problem) {
    fail(ErrorCode::invalid_argument, "conv2d: {}: the input is {}, the weight is {}, groups is {}",
         problem, to_string(input.shape()), to_string(filters), groups);
  };
  if (filters.rank() != 4) refuse("the weight must be [filters, channels / groups, height, width]");
  if (groups == 0 || channels % groups != 0 || filters[0] % groups != 0) {
    refuse("the groups must divide both the channels and the filters");
  }
  if (filters[1] != channels / groups) {
    refuse(text("the weight must have {} channels", channels / groups));
  }
  ops::require_one_a_channel("conv2d", {"bias", options.bias}, filters[0]);
}

}  // namespace

Tensor conv2d(const Tensor& input, const Tensor& weight, const Conv2dOptions& options) {
  check_shapes(input, weight, options);
  const DType type = ops::float_result(promote(input.dtype(), weight.dtype()));
  const Shape& filters = weight.shape();
  const ops::SweepResult result{
      "conv2d",
      {{"the input", input}, {"the weight", weight}, {"bias", options.bias}},
      type,
      filters[0],
      options.out};
  const ops::WindowRequest window{
      {filters[2], filters[3]}, options.stride, options.padding, options.dilation};
  return ops::sweep(result, window, [&](const ops::Sweep& pass) {
    if (filters[1] != 1 || filters[0] / options.groups >= 16)
      return multiply(pass, weight, options);
    (type == DType::f64 ? depthwise<double> : depthwise<float>)(pass, weight, options);
  });
}

}  // namespace wavekiln
