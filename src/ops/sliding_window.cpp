// Checks a window against its images, and lays out the result.
#include "ops/sliding_window.h"

#include <numeric>

namespace wavekiln::ops {
namespace {

/// Kernels count in 32 bits, and places in the padding must wrap round to beyond any image.
constexpr std::uint64_t longest = INT32_MAX;

std::string to_text(const Size2& size) { return text("{}x{}", size.height, size.width); }

void check_request(std::string_view operation, const WindowRequest& request) {
  for (const auto& [name, size, least] : {std::tuple{"window", request.size, 1U},
                                          {"stride", request.stride, 1U},
                                          {"padding", request.padding, 0U},
                                          {"dilation", request.dilation, 1U}}) {
    if (std::min(size.height, size.width) < least || std::max(size.height, size.width) > longest) {
      fail(ErrorCode::invalid_argument, "{}: the {} is {}, but each side must be from {} to {}",
           operation, name, to_text(size), least, longest);
    }
  }
}

WindowSide side_of(const WindowRequest& request, std::uint64_t Size2::* side) {
  const auto narrow = [&](const Size2& size) { return static_cast<std::uint32_t>(size.*side); };
  return {narrow(request.size), narrow(request.stride), narrow(request.padding),
          narrow(request.dilation)};
}

std::uint64_t reach(const WindowSide& side) {
  return std::uint64_t{side.size - 1} * side.dilation + 1;
}

Size2 positions(std::string_view operation, const Window& window, const Size2& image) {
  const Size2 padded{image.height + 2ULL * window.down.padding,
                     image.width + 2ULL * window.across.padding};
  if (std::max({image.height, image.width, padded.height, padded.width}) > longest ||
      std::uint64_t{window.down.size} * window.across.size > longest) {
    fail(ErrorCode::limit_exceeded,
         "{}: the padded image is {} and the window {}x{}, but the limit for a side, and for the "
         "window's area, is {}",
         operation, to_text(padded), window.down.size, window.across.size, longest);
  }
  const Size2 covered{reach(window.down), reach(window.across)};
  if (covered.height > padded.height || covered.width > padded.width) {
    fail(ErrorCode::invalid_argument, "{}: the window covers {}, but the padded image is only {}",
         operation, to_text(covered), to_text(padded));
  }
  return {(padded.height - covered.height) / window.down.stride + 1,
          (padded.width - covered.width) / window.across.stride + 1};
}

Tensor with_batch(const Tensor& images) {
  const Shape& shape = images.shape();
  return shape.rank() == 4 ? images : images.reshape({1, shape[0], shape[1], shape[2]});
}

ImageSizes sizes_of(const Tensor& input, const Tensor& out) {
  // A launch refuses a tensor whose strides would not fit.
  const auto narrow = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  return {narrow(input.shape()[0]), narrow(input.shape()[2]), narrow(input.shape()[3]),
          narrow(out.shape()[2]),   narrow(out.shape()[3]),   narrow(input.stride(0)),
          narrow(input.stride(1)),  narrow(input.stride(2)),  narrow(input.stride(3))};
}

}  // namespace

// A stride that is known to be 1 lets a CPU load whole vectors.
Val<std::uint32_t> Images::index(Val<std::uint32_t> image, Val<std::uint32_t> channel,
                                 Val<std::uint32_t> y, Val<std::uint32_t> x) const {
  return image * sizes.image_stride + y * sizes.row_stride +
         (window.dense_rows ? x : x * sizes.pixel_stride) +
         (window.channels_last ? channel : channel * sizes.channel_stride);
}

std::uint64_t image_channels(std::string_view operation, const Tensor& input) {
  const Shape& shape = input.shape();
  if (shape.rank() != 3 && shape.rank() != 4) {
    fail(ErrorCode::invalid_argument,
         "{}: the input is {}, but must be [batch, channels, height, width], or lack the batch",
         operation, to_string(shape));
  }
  return shape[shape.rank() - 3];
}

bool has_channels_last(const Tensor& tensor) {
  return !tensor.is_contiguous() && tensor.shape()[1] > 1 && tensor.stride(1) == 1;
}

Tensor channels_moved_last(const Tensor& tensor) {
  std::vector<int> axes(tensor.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return tensor.permute(axes);
}

Tensor empty_with_channels_last(const Device& device, DType type, const Shape& shape) {
  std::vector lengths(shape.begin(), shape.end());
  std::rotate(lengths.begin() + 1, lengths.begin() + 2, lengths.end());
  std::vector<int> axes(shape.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return device.empty(type, lengths).permute(axes);
}

void require_one_a_channel(std::string_view operation, const Input& vector,
                           std::uint64_t channels) {
  if (vector.tensor == nullptr || vector.tensor->shape() == Shape{channels}) return;
  fail(ErrorCode::invalid_argument,
       "{}: {} is {}, but must have one element for each of {} channels", operation, vector.name,
       to_string(vector.tensor->shape()), channels);
}

Tensor sweep(const SweepResult& result, const WindowRequest& request,
             const std::function<void(const Sweep&)>& write) {
  const std::string_view operation = result.operation;
  const Device device = common_device(operation, result.inputs);
  check_request(operation, request);
  const bool batched = result.inputs.front().tensor->shape().rank() == 4;
  const Tensor input = with_batch(within_reach(*result.inputs.front().tensor));
  Window window{side_of(request, &Size2::height), side_of(request, &Size2::width)};
  const auto [height, width] = positions(operation, window, {input.shape()[2], input.shape()[3]});
  const Shape shape{input.shape()[0], result.channels, height, width};
  require_reach(operation, result.inputs, shape);

  const auto suits_channels_last = [&](const Tensor& out) {
    return has_channels_last(input) && channels_moved_last(with_batch(out)).is_contiguous();
  };
  const auto takes_view = [&](const Tensor& out) {
    return out.is_contiguous() || suits_channels_last(out);
  };
  std::optional<Tensor> given = result.out;
  if (!given && has_channels_last(input)) {
    const Tensor fresh = empty_with_channels_last(device, result.type, shape);
    given = batched ? fresh : fresh.select(0, 0);
  }
  const Shape visible = batched ? shape : Shape{result.channels, height, width};
  return produce({operation, result.inputs, result.type, visible, given, takes_view},
                 [&](const Tensor& out) {
                   window.channels_last = suits_channels_last(out);
                   window.dense_rows = input.stride(3) == 1;
                   write({window, sizes_of(input, with_batch(out)), input, with_batch(out)});
                 });
}

}  // namespace wavekiln::ops
