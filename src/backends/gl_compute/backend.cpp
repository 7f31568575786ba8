// Describes and opens devices, and generates GLSL without one.
#include "backends/gl_compute/backend.h"

#include "backends/gl_compute/program.h"
#include "backends/gl_compute/queue.h"
#include "gl/backend.h"
#include "support/format.h"
#include "tile/generic/lower.h"

namespace wavekiln::gl_compute {
namespace {

gl::Version least_version(gl::Api api) {
  return api == gl::Api::opengl ? gl::Version{4, 3} : gl::Version{3, 1};
}

std::string generate(ir::Module module, const DeviceInfo& device) {
  const gl::Api api = device.backend == "opengl" ? gl::Api::opengl : gl::Api::opengles;
  if (module.level == ir::Level::tile) tile::lower_generic(module, device);
  return emit::print_glsl(std::move(module), typical_limits(api).shader, /*aliased=*/true).text;
}

class Device final : public hal::Device {
 public:
  Device(std::unique_ptr<gl::Context> context, DeviceInfo info)
      : context_(std::move(context)), info_(std::move(info)) {
    context_->run([&] { limits_ = query_limits(*context_); });
  }

  hal::Queue& queue() override { return queue_; }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return std::make_unique<Buffer>(*context_, bytes, Storage::device);
  }

  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    auto buffer = std::make_unique<Buffer>(*context_, bytes, Storage::pinned);
    std::byte* const data = buffer->on_host();
    return {std::move(buffer), data};
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    return std::make_unique<Program>(*context_, limits_, info_, std::move(module));
  }

  [[nodiscard]] bool is_lost() const override { return context_->is_lost(); }

 private:
  std::unique_ptr<gl::Context> context_;
  DeviceInfo info_;
  Limits limits_;
  Queue queue_{*context_};
};

class Backend final : public gl::Backend {
 public:
  explicit Backend(gl::Api api) : gl::Backend(api, least_version(api)), api_(api) {}

  std::optional<hal::CodeGenerator> code_generator() override {
    const bool es = api_ == gl::Api::opengles;
    DeviceInfo info{.id = text("the {} target", es ? "essl" : "glsl"),
                    .backend = es ? "opengles" : "opengl",
                    .name = "a typical GPU",
                    .architecture = gl::to_string(api_, least_version(api_)),
                    .kind = es ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu,
                    .memory_bytes = std::uint64_t{4} << 30};
    state_limits(info, typical_limits(api_));
    return hal::CodeGenerator{std::move(info), generate};
  }

 private:
  void describe(gl::Context& context, DeviceInfo& info) override {
    const Limits limits = query_limits(context);
    state_limits(info, limits);
    if (limits.multiprocessors != 0) info.compute_units = limits.multiprocessors;
  }

  std::unique_ptr<hal::Device> make_device(std::unique_ptr<gl::Context> context,
                                           const DeviceInfo& info) override {
    return std::make_unique<Device>(std::move(context), info);
  }

  gl::Api api_;
};

}  // namespace

std::unique_ptr<hal::Backend> make_backend(gl::Api api) { return std::make_unique<Backend>(api); }

}  // namespace wavekiln::gl_compute
