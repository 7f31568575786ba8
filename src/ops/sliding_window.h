// What convolution and pooling share: a window that slides over images, on the host and in kernels.
#pragma once

#include <wavekiln/ops/convolution.h>
#include <wavekiln/struct.h>

#include "ops/operands.h"

namespace wavekiln::ops {

/// Along one axis of an image.
struct WindowSide {
  std::uint32_t size = 1;
  std::uint32_t stride = 1;
  std::uint32_t padding = 0;
  std::uint32_t dilation = 1;
  auto operator<=>(const WindowSide&) const = default;

  /// Where the window at `position` has its element `tap`. In the padding before the image this
  /// wraps round, so one comparison with the image's length finds both edges.
  [[nodiscard]] Val<std::uint32_t> place(Val<std::uint32_t> position,
                                         Val<std::uint32_t> tap) const {
    return position * stride + tap * dilation - padding;
  }
};

/// What is compiled into a kernel.
struct Window {
  WindowSide down;
  WindowSide across;
  /// The channels of a pixel are neighbours, in the input and in the result.
  bool channels_last = false;
  bool dense_rows = false;  ///< The pixels of an input's row are neighbours.
  auto operator<=>(const Window&) const = default;

  [[nodiscard]] std::uint32_t taps() const { return down.size * across.size; }
};

/// What a kernel is told at each launch, so that a new size of image costs no compilation.
struct ImageSizes {
  std::uint32_t images;
  std::uint32_t height;
  std::uint32_t width;
  std::uint32_t out_height;
  std::uint32_t out_width;
  std::uint32_t image_stride;
  std::uint32_t channel_stride;
  std::uint32_t row_stride;
  std::uint32_t pixel_stride;
};
WK_STRUCT(ImageSizes, images, height, width, out_height, out_width, image_stride, channel_stride,
          row_stride, pixel_stride);

/// The input as a kernel reads it.
struct Images {
  Window window;
  Span<const Any> elements;
  Val<ImageSizes> sizes;

  /// `fill` beyond the image's edges, and where the element is not `wanted`.
  template <Component T>
  [[nodiscard]] Val<T> load(Val<bool> wanted, Val<std::uint32_t> image, Val<std::uint32_t> channel,
                            Val<std::uint32_t> y, Val<std::uint32_t> x, T fill = T{}) const {
    Var<T> value = fill;
    WK_IF (wanted & (y < sizes.height) & (x < sizes.width)) {
      value = elements.load<T>(index(image, channel, y, x));
    }
    return value;
  }

  [[nodiscard]] Val<std::uint32_t> index(Val<std::uint32_t> image, Val<std::uint32_t> channel,
                                         Val<std::uint32_t> y, Val<std::uint32_t> x) const;
};

/// A window as the user gave it.
struct WindowRequest {
  Size2 size;
  Size2 stride;
  Size2 padding;
  Size2 dilation = 1;
};

/// One pass of a window over a batch of images. Both tensors have four axes, and `out` is
/// contiguous in the layout that `window` names.
struct Sweep {
  Window window;
  ImageSizes sizes;
  Tensor input;
  Tensor out;

  [[nodiscard]] std::uint64_t channels() const { return out.shape()[1]; }
  /// The result with its axes in the order of memory.
  [[nodiscard]] Tensor stored() const {
    return window.channels_last ? out.permute({0, 2, 3, 1}) : out;
  }
};

/// Throws unless `input` has three or four axes.
std::uint64_t image_channels(std::string_view operation, const Tensor& input);

struct SweepResult {
  std::string_view operation;
  std::vector<Input> inputs;  ///< The images come first.
  DType type;
  std::uint64_t channels;
  const std::optional<Tensor>& out;
};
/// Like `produce`, after checking that the window fits. A new result is laid out as the input is.
Tensor sweep(const SweepResult& result, const WindowRequest& request,
             const std::function<void(const Sweep&)>& write);

/// Whether such a tensor of [batch, channels, ...] has its channels together, and no other axis.
bool has_channels_last(const Tensor& tensor);
/// The view of [batch, ..., channels].
Tensor channels_moved_last(const Tensor& tensor);
Tensor empty_with_channels_last(const Device& device, DType type, const Shape& shape);

/// The float type of a result that is computed from `type`.
inline DType float_result(DType type) {
  return is_float(type) && !is_float8(type) ? type : promote(type, DType::f32);
}

/// Throws unless a given `vector` has one element for each channel.
void require_one_a_channel(std::string_view operation, const Input& vector, std::uint64_t channels);

}  // namespace wavekiln::ops
