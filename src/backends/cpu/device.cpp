// Buffers are host memory, and a launch shares its workgroups out among the thread pool.
#include "backends/cpu/device.h"

#include <bit>
#include <optional>
#include <tuple>

#include "hal/aliasing.h"
#include "hal/host_device.h"
#include "hal/sharing.h"
#include "native/runner.h"
#include "support/host_memory.h"

namespace wavekiln::backends {
namespace {

struct Buffer : hal::Allocation {
  explicit Buffer(std::uint64_t bytes) : memory(bytes) {}
  [[nodiscard]] std::uintptr_t address() const {
    return std::bit_cast<std::uintptr_t>(memory.data());
  }
  HostMemory memory;
};

struct Sharing final : hal::Sharing {
  hal::Allocation& foreign_memory() override { return everything; }
  std::uint64_t expose(hal::Allocation& memory) override {
    return static_cast<Buffer&>(memory).address();
  }
  Buffer everything{0};
};

simd::Overlap overlap_of(const ir::Module& kernel, std::span<const hal::Argument> arguments) {
  if (!hal::writes_aliased_buffer(kernel.params, arguments)) return simd::Overlap::none;
  const auto layout = [&](std::size_t index) {
    const std::size_t end = index + ir::MatrixParam::param_count;  // The strides come last.
    return std::tuple(arguments[index].offset,
                      size_of(kernel.matrix(kernel.params[index].value).element),
                      arguments[end - 2].bits, arguments[end - 1].bits);
  };
  const auto are_in_step = [&](std::size_t one, std::size_t other) {
    return kernel.params[one].matrix && kernel.params[other].matrix && layout(one) == layout(other);
  };
  return hal::writes_aliased_buffer(kernel.params, arguments, are_in_step) ? simd::Overlap::any
                                                                           : simd::Overlap::in_step;
}

class Program : public hal::Program {
 public:
  Program(ir::Module module, const simd::Target& target)
      : target_(target), code_(module, {target, simd::Overlap::none}) {
    if (module.level == ir::Level::tile) tile_kernel_ = std::move(module);
  }

  /// A tile kernel is compiled again when it first writes a buffer that it is given twice.
  const native::Code& code_for(std::span<const hal::Argument> arguments) {
    if (!tile_kernel_) return code_;
    const simd::Overlap overlap = overlap_of(*tile_kernel_, arguments);
    if (overlap == simd::Overlap::none) return code_;
    std::optional<native::Code>& code =
        overlap == simd::Overlap::any ? careful_code_ : in_step_code_;
    if (!code) code.emplace(*tile_kernel_, simd::Options{target_, overlap});
    return *code;
  }

 private:
  simd::Target target_;
  native::Code code_;
  std::optional<ir::Module> tile_kernel_;
  std::optional<native::Code> in_step_code_;
  std::optional<native::Code> careful_code_;
};

class Device final : public hal::HostDevice {
 public:
  explicit Device(const simd::Target& target) : target_(target) {}

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return std::make_unique<Buffer>(bytes);
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    return std::make_unique<Program>(std::move(module), target_);
  }

  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    words_.clear();
    for (const hal::Argument& argument : arguments) {
      words_.push_back(argument.buffer != nullptr ? reinterpret_cast<std::uintptr_t>(address_of(
                                                        {*argument.buffer, argument.offset}))
                                                  : argument.bits);
    }
    runner_.run(static_cast<Program&>(program).code_for(arguments), words_, groups);
  }

  hal::Sharing* sharing() override { return &sharing_; }

 private:
  std::byte* address_of(hal::Place place) override {
    return std::bit_cast<std::byte*>(static_cast<Buffer&>(place.allocation).address() +
                                     static_cast<std::uintptr_t>(place.offset));
  }

  simd::Target target_;
  Sharing sharing_;
  native::Runner runner_;
  std::vector<std::uint64_t> words_;  ///< Kept, so that a launch allocates nothing.
};

}  // namespace

std::unique_ptr<hal::Device> open_cpu_device(const simd::Target& target) {
  return std::make_unique<Device>(target);
}

}  // namespace wavekiln::backends
