// What a SPIR-V compute shader expects of a launch.
#pragma once

#include <wavekiln/image_format.h>
#include <wavekiln/shape.h>

#include <optional>
#include <string>
#include <vector>

namespace wavekiln {

/// What `ShaderArguments::bind` must be given.
enum class ShaderBindingKind : std::uint8_t {
  storage_buffer,      ///< A `Buffer` or `Tensor`.
  uniform_buffer,      ///< The same, which is only read.
  storage_image,       ///< An `Image` to read and write.
  sampled_image,       ///< An `Image` to sample.
  sampler,             ///< A `Sampler`.
  image_with_sampler,  ///< An `Image` and a `Sampler` together.
};

/// Variables that share a binding count as one.
struct ShaderBinding {
  std::string name;  ///< Empty if the module has no names.
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  ShaderBindingKind kind{};  ///< What to bind.
  std::uint32_t count = 1;   ///< Of an array of descriptors; 0 if the shader leaves it open.
  bool read_only = true;     ///< As declared.
  /// The scalar of a buffer that holds no other, or of an image's texels.
  std::optional<DType> dtype{};
  /// A buffer has this many bytes, and then any number of elements if `element_bytes` is not 0.
  std::uint64_t fixed_bytes = 0;
  std::uint32_t element_bytes = 0;      ///< Of the open array at its end.
  std::uint32_t dimensions = 0;         ///< Of the `Image` to bind, in which layers are the last.
  std::optional<ImageFormat> format{};  ///< Of an image that declares one.
};

/// A member of the block of push constants.
struct ShaderPushConstant {
  std::string name;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
  std::optional<DType> dtype{};  ///< Its scalar, if it holds no other.
};

/// A specialisation constant.
struct ShaderConstant {
  std::string name;
  std::uint32_t id = 0;
  DType dtype{};
  std::uint64_t default_bits = 0;  ///< Of its value, unless a launch gives one.
};

/// All that a module declares, whether or not its code uses it.
struct ShaderInterface {
  std::string entry_point;  ///< Its name.
  Extent group_size;
  std::vector<ShaderBinding> bindings;
  std::vector<ShaderPushConstant> push_constants;  ///< The members of the block.
  std::uint32_t push_bytes = 0;
  std::vector<ShaderConstant> constants;
};

}  // namespace wavekiln
