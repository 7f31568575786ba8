// Describes and opens the devices that compute through fragment shaders.
#include "gl/backend.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/backends.h"
#include "backends/webgl2/program.h"
#include "backends/webgl2/queue.h"
#include "tile/generic/lower.h"

namespace wavekiln::webgl2 {
namespace {

/// Gives 1 GiB, beyond which drivers and browsers refuse a texture whatever its sides.
constexpr std::int64_t longest_side = 8192;
/// Workgroups are only arithmetic on a thread's id.
constexpr std::uint32_t most_group_threads = 1024;

class Device final : public hal::Device {
 public:
  Device(std::unique_ptr<gl::Context> context, DeviceInfo info)
      : context_(std::move(context)), info_(std::move(info)) {}

  hal::Queue& queue() override { return queue_; }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return queue_.allocate(bytes);
  }

  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    auto pinned = std::make_unique<Pinned>(bytes);
    std::byte* const data = pinned->memory.data();
    return {std::move(pinned), data};
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    if (module.level == ir::Level::tile) tile::lower_generic(module, info_);
    return std::make_unique<Program>(*context_, std::move(module));
  }

  [[nodiscard]] bool is_lost() const override { return context_->is_lost(); }

 private:
  std::unique_ptr<gl::Context> context_;
  DeviceInfo info_;
  Queue queue_{*context_};
};

class Backend final : public gl::Backend {
 public:
  Backend() : gl::Backend(gl::Api::opengles, {3, 0}) {}

 private:
  void describe(gl::Context& context, DeviceInfo& info) override {
    std::array<GLint, 2> viewport{};
    context.functions().GetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
    const std::uint64_t side = std::bit_floor(static_cast<std::uint64_t>(std::min<std::int64_t>(
        {context.integer(GL_MAX_TEXTURE_SIZE), viewport[0], viewport[1], longest_side})));
    // A launch needs room for a spare as well.
    info.max_buffer_bytes =
        std::min(side * side, info.memory_bytes / 2 / texel_bytes) * texel_bytes;
    info.max_group_threads = most_group_threads;
    info.max_group_size = {most_group_threads, most_group_threads, most_group_threads};
    // One unit holds the old contents of the output.
    const auto units = static_cast<std::uint32_t>(context.integer(GL_MAX_TEXTURE_IMAGE_UNITS));
    info.capabilities = {.barriers = false,
                         .atomics = false,
                         .wide_atomics = false,
                         .scattered_writes = false,
                         .reports = false,
                         .max_buffers = units - 1};
    using enum DType;
    info.types = {boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32};
  }

  std::unique_ptr<hal::Device> make_device(std::unique_ptr<gl::Context> context,
                                           const DeviceInfo& info) override {
    return std::make_unique<Device>(std::move(context), info);
  }
};

}  // namespace
}  // namespace wavekiln::webgl2

wavekiln::hal::Backend& wavekiln::backends::webgl2() {
  // Never destroyed: a device may be opened from the destructor of a user's static object.
  static hal::Backend* const backend = new webgl2::Backend;
  return *backend;
}
