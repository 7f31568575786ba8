// A kernel as a SPIR-V module for your own Vulkan code, with all that is needed to run it. Neither
// a device nor a driver is used.
#pragma once

#include <wavekiln/device.h>
#include <wavekiln/image_format.h>

#include <optional>

namespace wavekiln {

/// Of the module's SPIR-V.
enum class SpirvVersion : std::uint8_t { v1_3 = 3, v1_4, v1_5, v1_6 };

/// What a kernel's C++ does not say about one of its parameters.
class SpirvParameter {
 public:
  SpirvParameter(const char* called) : name(called) {}
  SpirvParameter(std::string called) : name(std::move(called)) {}
  /// A `Constant` with its default, which is otherwise 0.
  template <Scalar T>
  SpirvParameter(std::string called, T initial) : name(std::move(called)), value_(initial) {}
  /// An image with its format, which is otherwise left open.
  SpirvParameter(std::string called, ImageFormat texels)
      : name(std::move(called)), format(texels) {}

  std::string name;
  std::optional<ImageFormat> format;

 private:
  friend detail::Access;

  std::optional<detail::Literal> value_;
};

struct SpirvOptions {
  /// In order. Those left out are called "argument1", "argument2" and so on, by their place.
  std::vector<SpirvParameter> parameters{};
  SpirvVersion version = SpirvVersion::v1_5;
  Extent group_size = 64;  ///< A tile kernel chooses its own.

  // The devices that the module is meant for.
  std::uint32_t subgroup_size = 32;  ///< 0 refuses subgroup operations.
  std::uint32_t max_shared_bytes = 32768;
  std::uint32_t max_push_constant_bytes = 128;
  /// What the module may use, as Vulkan names it: "shaderInt64". Unset: what desktop GPUs share.
  std::optional<std::vector<std::string>> features{};

  // Promises that make the code faster.
  /// No buffer or image that the kernel writes overlaps another.
  bool disjoint = false;
  /// Each matrix's strides are multiples of 16 bytes.
  bool aligned_matrices = false;

  /// Names, source lines, and the kernel's prints and assertions.
  bool debug_info = true;
};

/// Vulkan's descriptor types of those names.
enum class SpirvBindingKind : std::uint8_t {
  storage_buffer,  ///< For a span, a matrix, or scalars that do not fit the push constants.
  storage_image,   ///< For an image that the kernel may write.
  sampled_image,   ///< For a const one.
  sampler,         ///< For a `Val<Sampler>`.
};

/// A descriptor of set 0.
struct SpirvBinding {
  std::string name;
  std::uint32_t binding = 0;
  SpirvBindingKind kind{};  ///< Its descriptor type.
  bool read = false;        ///< By the kernel.
  bool written = false;     ///< By the kernel.
  /// The scalar in a buffer's elements, unless they are structures, or in an image's texels.
  std::optional<DType> dtype{};
  std::uint32_t element_bytes = 0;  ///< Of a buffer.
  std::uint32_t dimensions = 0;     ///< Of an image.
  std::optional<ImageFormat> format{};
};

/// One narrower than 32 bits is the low bits of a `uint32_t`. A `bool` is a u32.
struct SpirvScalar {
  std::string name;  ///< "a" for a `Val`; "x.size" for a span's elements; "m.rows" and so on.
  DType dtype{};
  std::uint32_t offset = 0;
};

/// A specialisation constant, of `size_of(dtype)` bytes. A `bool` is a u32, like `VkBool32`.
struct SpirvConstant {
  std::string name;
  DType dtype{};
  std::uint32_t id = 0;
  std::uint64_t default_bits = 0;  ///< Of its value, unless the pipeline gives one.
};

/// How many workgroups along x suit a tile kernel: one for each trip of its `distribute` loop, up
/// to the 65,535 that every device allows. Any number above 0 gives the same result.
struct SpirvTileGrid {
  /// In C's notation, over the names of the scalars and constants.
  std::string formula;
  /// The same from the scalars' bytes, with the constants at their defaults.
  std::function<std::uint64_t(std::span<const std::byte> scalars)> groups;
};

/// The code, and what a pipeline and a dispatch of it need.
struct SpirvModule {
  std::string name;  ///< The kernel's. The entry point is "main".
  std::vector<std::uint32_t> words;

  std::vector<SpirvBinding> bindings;
  std::vector<SpirvScalar> scalars;
  std::uint32_t scalar_bytes = 0;
  /// The scalars are push constants, unless they are too many and go in this one of the bindings.
  std::optional<std::uint32_t> scalar_binding;
  std::vector<SpirvConstant> constants;

  Extent group_size;
  std::optional<SpirvTileGrid> tile_grid;  ///< Only of a tile kernel.
  /// The size that the pipeline must give subgroups, with their basic, arithmetic, ballot and
  /// shuffle operations; 0 if it uses none.
  std::uint32_t subgroup_size = 0;
  bool full_subgroups = false;  ///< Whether the pipeline must require them.

  std::uint32_t vulkan_version = 0;     ///< The oldest that will do, as `VK_API_VERSION_1_2` is.
  std::vector<std::string> features;    ///< Features to enable, and properties that must hold.
  std::vector<std::string> extensions;  ///< Device extensions to enable under `vulkan_version`.
};

namespace detail {
WK_API SpirvModule to_spirv(const KernelDefinition& kernel, const SpirvOptions& options);
}

/// Throws `unsupported`, with the line, if the kernel needs more than the options allow.
template <class... Parameters>
SpirvModule to_spirv(const Kernel<Parameters...>& kernel, const SpirvOptions& options = {}) {
  return detail::to_spirv(*detail::Access::definition(kernel), options);
}

namespace experimental {

/// A module, and the grid and scalars of its first launch.
struct GeneratedSpirv {
  SpirvModule module;
  Extent groups{0, 0, 0};
  std::vector<std::byte> scalars{};
};

/// Like `generate_code`, and so for built-in operations too. Each launch fixes its kernel's
/// workgroup size, constants and alignment.
WK_API std::vector<GeneratedSpirv> generate_spirv(const SpirvOptions& options,
                                                  const std::function<void(const Device&)>& work);

}  // namespace experimental
}  // namespace wavekiln
