// A buffer is an array's bytes. An image is an array of [depth x] height x width [x channels].
#include "cli/shader_data.h"

#include <algorithm>

#include "cli/console.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::cli {
namespace {

std::uint64_t channels_of(const ShaderBinding& image, const Shape& shape) {
  if (shape.rank() == image.dimensions) return 1;
  if (shape.rank() == image.dimensions + 1) return shape[image.dimensions];
  fail(ErrorCode::invalid_argument,
       "its shape is {}, and the image needs {}height x width [x channels]", to_string(shape),
       image.dimensions == 3 ? "depth x " : "");
}

/// The declared one, or else the one that holds such channels and reads as the shader's type.
ImageFormat format_for(const ShaderBinding& image, DType channel, std::uint64_t channels) {
  if (const std::optional<ImageFormat> format = image.format) {
    if (channel_type(*format) == channel && channel_count(*format) == channels) return *format;
    fail(ErrorCode::invalid_argument, "it has {} channels of {}, and the {} image needs {} of {}",
         channels, to_string(channel), to_string(*format), channel_count(*format),
         to_string(channel_type(*format)));
  }
  const bool is_signed = is_signed_integer(channel);
  const std::string_view kind = image.dtype != DType::f32
                                    ? (image.dtype == DType::i32 ? "sint" : "uint")
                                : is_float(channel) ? "float"
                                : is_signed         ? "snorm"
                                                    : "unorm";
  for (int i = 0; i <= static_cast<int>(ImageFormat::rgba32_sint); ++i) {
    const auto format = static_cast<ImageFormat>(i);
    if (channel_type(format) == channel && channel_count(format) == channels &&
        to_string(format).ends_with(kind)) {
      return format;
    }
  }
  fail(ErrorCode::invalid_argument,
       "no image that is read as {} has {} channels of {}; it has 1, 2 or 4, of up to 32 bits",
       to_string(image.dtype.value_or(DType::f32)), channels, to_string(channel));
}

/// Integers cannot be filtered.
Sampler default_sampler(bool integers) { return {integers ? Filter::nearest : Filter::linear}; }

}  // namespace

const ShaderBinding* find_binding(const ShaderInterface& shader, const ShaderSlot& slot) {
  for (const ShaderBinding& binding : shader.bindings) {
    if (binding.set == slot.set && binding.binding == slot.binding &&
        binding.kind != ShaderBindingKind::sampler &&
        (binding.count == 0 || slot.element < binding.count)) {
      return &binding;
    }
  }
  return nullptr;
}

/// Integers may well hold packed floats or bytes, but a float of another size is never meant.
void check_fit(const ShaderBinding& binding, const std::string& path, const Array& array) {
  if (!is_buffer(binding)) {
    about(path, [&] { return format_for(binding, array.type, channels_of(binding, array.shape)); });
    return;
  }
  if (!binding.dtype || binding.dtype == array.type) return;
  const std::string mismatch =
      text("{} holds {}, and the shader sees binding {} as {}", path, to_string(array.type),
           binding.binding, to_string(*binding.dtype));
  if (is_float(array.type) && is_float(*binding.dtype)) {
    fail(ErrorCode::invalid_argument, "{}; convert the array with astype", mismatch);
  }
  const bool both_integers = is_integer(array.type) && is_integer(*binding.dtype);
  if (array.type != DType::u8 &&
      (!both_integers || size_of(array.type) > size_of(*binding.dtype))) {
    tell(text("{}; it gets the bytes as they are", mismatch));
  }
}

Array zeros_for(const ShaderBinding& binding, const Extent& threads) {
  if (is_buffer(binding)) {
    const std::uint64_t count = Shape{threads.x, threads.y, threads.z}.elements();
    const std::uint64_t bytes =
        binding.fixed_bytes + bytes_for(DType::u8, {count, binding.element_bytes});
    const DType type = binding.dtype.value_or(DType::u32);
    return Array::zeros(type, {ceil_div(bytes, size_of(type))});
  }
  std::vector<std::uint64_t> lengths{threads.y, threads.x};
  if (binding.dimensions == 3) lengths.insert(lengths.begin(), threads.z);
  const unsigned channels = binding.format ? channel_count(*binding.format) : 4;
  if (channels > 1) lengths.push_back(channels);
  return Array::zeros(binding.format ? channel_type(*binding.format) : *binding.dtype, lengths);
}

void bind_samplers(ShaderArguments& arguments, const ShaderInterface& shader) {
  const bool integers = std::ranges::any_of(shader.bindings, [](const ShaderBinding& binding) {
    return binding.kind == ShaderBindingKind::sampled_image && binding.dtype != DType::f32;
  });
  for (const ShaderBinding& binding : shader.bindings) {
    if (binding.kind != ShaderBindingKind::sampler) continue;
    for (std::uint32_t i = 0; i < std::max(binding.count, 1U); ++i) {
      arguments.bind({binding.set, binding.binding, i}, default_sampler(integers));
    }
  }
}

void bind_placeholders(ShaderArguments& arguments, const ShaderInterface& shader,
                       const Device& device) {
  arguments.push_bytes(std::vector<std::byte>(shader.push_bytes));
  bind_samplers(arguments, shader);
  for (const ShaderBinding& binding : shader.bindings) {
    for (std::uint32_t i = 0; i < std::max(binding.count, 1U); ++i) {
      const ShaderSlot slot(binding.set, binding.binding, i);
      if (is_buffer(binding)) {
        arguments.bind(slot, device.empty(DType::u8, {binding.fixed_bytes}));
      } else if (binding.dtype && size_of(*binding.dtype) == 4) {  // The reader refuses the rest.
        BoundArray(device, &binding, zeros_for(binding, 1)).bind(arguments, slot, std::nullopt);
      }
    }
  }
}

BoundArray::BoundArray(const Device& device, const ShaderBinding* binding, const Array& array)
    : type_(array.type), shape_(array.shape) {
  if (binding == nullptr || is_buffer(*binding)) {
    tensor_ = upload(device, array);
    return;
  }
  const ImageFormat format = format_for(*binding, type_, channels_of(*binding, shape_));
  image_ = binding->dimensions == 2 ? Image(device, format, shape_[1], shape_[0])
                                    : Image(device, format, shape_[2], shape_[1], shape_[0]);
  image_->upload_bytes(array.bytes);
}

void BoundArray::bind(ShaderArguments& arguments, const ShaderSlot& slot,
                      std::optional<Sampler> sampler) const {
  if (!image_) {
    arguments.bind(slot, tensor_);
    return;
  }
  const bool integers = to_string(image_->format()).ends_with("int");
  arguments.bind(slot, *image_, sampler.value_or(default_sampler(integers)));
}

Array BoundArray::download() const {
  if (!image_) return cli::download(tensor_);
  Array array = Array::zeros(type_, shape_);
  image_->download_bytes(array.bytes);
  return array;
}

}  // namespace wavekiln::cli
