// Runs an existing Vulkan compute shader, as SPIR-V, on any back end.
#pragma once

#include <wavekiln/image.h>
#include <wavekiln/shader_interface.h>

#include <map>

namespace wavekiln {

namespace detail {
class ShaderState;
}

/// The place of a descriptor: `3` for a binding of set 0, `{set, binding}`, or with a third number
/// an element of an array of descriptors.
struct ShaderSlot {
  template <Integer T>
  constexpr ShaderSlot(T number) : binding(Count(number)) {}
  constexpr ShaderSlot(Count of_set, Count number, Count index = 0)
      : set(of_set), binding(number), element(index) {}
  auto operator<=>(const ShaderSlot&) const = default;

  std::uint64_t set = 0;
  std::uint64_t binding = 0;
  std::uint64_t element = 0;
};

/// What a launch gives a shader. Each call replaces what an earlier one gave for the same place. As
/// in Vulkan, what the shader has no use for is ignored, so several shaders can share one of these.
class WK_API ShaderArguments {
 public:
  /// The shader sees a buffer's or a tensor's bytes, whatever their type.
  template <class T>
  ShaderArguments& bind(ShaderSlot slot, const Buffer<T>& buffer) {
    return bind_memory(slot, detail::Access::memory(buffer));
  }
  ShaderArguments& bind(ShaderSlot slot, const Tensor& tensor);
  /// For an image, a sampler, or a descriptor that combines the two.
  ShaderArguments& bind(ShaderSlot slot, const Image& image);
  ShaderArguments& bind(ShaderSlot slot, const Sampler& sampler);
  ShaderArguments& bind(ShaderSlot slot, const Image& image, const Sampler& sampler);

  /// All the push constants, laid out as the shader's block is: most often as a struct.
  template <class T>
    requires std::is_trivially_copyable_v<T> && (!std::is_pointer_v<T>) && (!std::ranges::view<T>)
  ShaderArguments& push(const T& constants) {
    return push_bytes(std::as_bytes(std::span(&constants, 1)));
  }
  /// The same for a layout that is known only at run time.
  ShaderArguments& push_bytes(std::span<const std::byte> bytes);

  /// The value must fit the constant's type. Each new set of values costs a compilation.
  template <Scalar T>
  ShaderArguments& specialize(Count id, T value) {
    constants_.insert_or_assign(id, value);
    return *this;
  }

 private:
  friend detail::ShaderState;

  struct Descriptor {
    std::optional<detail::Memory> memory{};
    std::optional<Image> image{};
    std::optional<Sampler> sampler{};
  };

  ShaderArguments& bind_memory(ShaderSlot slot, const detail::Memory& memory);

  std::map<ShaderSlot, Descriptor> descriptors_;
  std::vector<std::byte> push_;
  std::map<std::uint64_t, detail::Literal> constants_;
};

/// One entry point of a module. Copies of a `Shader` share their compiled code, and any thread may
/// use them.
///
/// The declarations are read at once and the code at the first launch. Either throws, with the
/// position of the word, `invalid_kernel` for a malformed module, `unsupported` or
/// `limit_exceeded`.
class WK_API Shader {
 public:
  /// The module is copied. `name` shows in errors and profilers. The entry point may be left out if
  /// there is only one for compute, or one is called "main".
  explicit Shader(std::span<const std::byte> module, std::string_view name = "shader",
                  std::string_view entry_point = {});
  explicit Shader(std::span<const std::uint32_t> module, std::string_view name = "shader",
                  std::string_view entry_point = {})
      : Shader(std::as_bytes(module), name, entry_point) {}
  /// Reads a .spv file, whose path becomes the name.
  [[nodiscard]] static Shader from_file(const std::string& path, std::string_view entry_point = {});

  // Moving copies, so that no shader is ever empty.
  Shader(const Shader&) = default;
  Shader& operator=(const Shader&) = default;

  /// As it was given.
  [[nodiscard]] const std::string& name() const noexcept;
  /// With the specialisation constants as `arguments` sets them, since sizes may depend on those.
  [[nodiscard]] ShaderInterface describe(const ShaderArguments& arguments = {}) const;

  /// Queues this many workgroups, and may return before they have run. Accesses are checked as the
  /// device's `DebugOptions` say.
  void launch(const Device& device, const Extent& groups, const ShaderArguments& arguments) const;

 private:
  std::shared_ptr<detail::ShaderState> state_;
};

}  // namespace wavekiln
