// The greatest element, or the mean, of each window.
#include "ops/stencil.h"

namespace wavekiln {
namespace {

using Index = Val<std::uint32_t>;
using ops::Images;
using ops::Pixel;
using ops::WindowSide;

template <class T>
Val<T> greatest(const Images& images, const Pixel& at) {
  using Limits = std::numeric_limits<T>;
  const T least = Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  const ops::Window& window = images.window;
  Var<T> best = least;
  ops::for_each_tap(window.down, [&](Index down) {
    ops::for_each_tap(window.across, [&](Index across) {
      const Val<T> value =
          images.load<T>(at.exists, at.image, at.channel, window.down.place(at.y, down),
                         window.across.place(at.x, across), least);
      if constexpr (Float<T>) {
        best = select((value > best) | isnan(value), value, best);
      } else {
        best = max(best, value);
      }
    });
  });
  return best;
}

/// How many of the taps of the window at `position` lie on an image of this length.
Index taps_inside(const WindowSide& side, Index position, Index length) {
  const Index first = position * side.stride;
  return min(first + side.size, length + side.padding) - max(first, side.padding);
}

template <class T>
Val<T> mean(const Images& images, const Pixel& at, bool count_padding) {
  const ops::Window& window = images.window;
  const Val<T> total = ops::window_sum<T>(window, [&](Index down, Index across) {
    return images.load<T>(at.exists, at.image, at.channel, window.down.place(at.y, down),
                          window.across.place(at.x, across));
  });
  if (count_padding) return total / static_cast<T>(window.taps());
  return total / cast<T>(taps_inside(window.down, at.y, images.sizes.height) *
                         taps_inside(window.across, at.x, images.sizes.width));
}

/// `compute(images, pixel)` may capture nothing but `variant`.
template <class Compute>
void launch_pool(std::string_view name, const ops::Sweep& pass, bool variant, Compute compute) {
  const ops::Stencil stencil(pass);
  const auto kernel = ops::kernel_for(std::pair{stencil, variant}, [&] {
    return Kernel(name, [=](Span<const Any> input, Val<ops::ImageSizes> sizes, Index channels,
                            Matrix<Any> out) {
      const Images images{stencil.window, input, sizes};
      ops::for_each_pixel(stencil, sizes, channels, out,
                          [&](const Pixel& at) { return compute(images, at); });
    });
  });
  pass.out.device().launch(kernel, pass.input.storage(), pass.sizes, pass.channels(),
                           ops::stencil_matrix(pass));
}

Tensor pool(std::string_view name, const Tensor& input, Size2 window, const PoolOptions& options,
            DType type, const std::function<void(const ops::Sweep&)>& write) {
  const std::uint64_t channels = ops::image_channels(name, input);
  const Shape& shape = input.shape();
  if (shape[shape.rank() - 1] == 0 || shape[shape.rank() - 2] == 0) {
    fail(ErrorCode::invalid_argument, "{}: the input is {}, so its images have no pixels", name,
         to_string(shape));
  }
  const Size2& padding = options.padding;
  if (padding.height > window.height / 2 || padding.width > window.width / 2) {
    fail(ErrorCode::invalid_argument,
         "{}: the padding is {}x{}, but may be at most half of the window, which is {}x{}", name,
         padding.height, padding.width, window.height, window.width);
  }
  return ops::sweep({name, {{"the input", input}}, type, channels, options.out},
                    {window, options.stride.value_or(window), padding}, write);
}

/// A type that holds every value of `type`, and that kernels compare natively.
DType compared_as(DType type) { return size_of(type) < 4 ? DType::f32 : type; }

}  // namespace

Tensor max_pool2d(const Tensor& input, Size2 window, const PoolOptions& options) {
  return pool("max_pool2d", input, window, options, input.dtype(), [&](const ops::Sweep& pass) {
    ops::with_one_of<float, double, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>(
        compared_as(input.dtype()), [&]<class T>(std::type_identity<T>) {
          launch_pool("max_pool2d", pass, false, [](const Images& images, const Pixel& at) {
            return greatest<T>(images, at);
          });
        });
  });
}

Tensor avg_pool2d(const Tensor& input, Size2 window, const PoolOptions& options) {
  const DType type = ops::float_result(input.dtype());
  return pool("avg_pool2d", input, window, options, type, [&](const ops::Sweep& pass) {
    ops::with_one_of<float, double>(compared_as(type), [&]<class T>(std::type_identity<T>) {
      launch_pool("avg_pool2d", pass, options.count_padding,
                  [all = options.count_padding](const Images& images, const Pixel& at) {
                    return mean<T>(images, at, all);
                  });
    });
  });
}

}  // namespace wavekiln
