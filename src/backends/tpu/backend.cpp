// Describes and opens the devices of a PJRT plugin.
#include "hal/backend.h"

#include <bit>

#include "backends/backends.h"
#include "backends/tpu/program.h"
#include "support/error.h"
#include "support/host.h"

namespace wavekiln::tpu {
namespace {

/// Workgroups are only arithmetic on a thread's id.
constexpr std::uint32_t most_group_threads = 1024;

/// It is its own queue.
class Device final : public hal::Device, public hal::Queue {
 public:
  Device(const Plugin& plugin, const Chip& chip) : stream_(plugin, chip) {}

  hal::Queue& queue() override { return *this; }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return std::make_unique<Allocation>(bytes);
  }
  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    auto allocation = std::make_unique<Allocation>(bytes);
    allocation->pinned = true;
    std::byte* const data = memory_.on_host(*allocation);
    return {std::move(allocation), data};
  }
  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    return std::make_unique<Program>(std::move(module));
  }

  void clear(hal::Allocation& memory, std::uint64_t bytes) override {
    memory_.clear(own(memory), bytes);
  }
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override {
    memory_.copy(to, from, bytes);
  }
  void write(hal::Place to, std::span<const std::byte> from) override { memory_.write(to, from); }
  void read(hal::Place from, std::span<std::byte> to) override {
    stream_.synchronize();
    memory_.read(from, to);
  }
  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    static_cast<Program&>(program).launch(stream_, memory_, groups, arguments);
  }
  void replay(hal::Recording& /*recording*/) override { internal_error("tpu records nothing"); }
  std::shared_ptr<hal::Event> mark(hal::Timing timing) override { return stream_.mark(timing); }
  void wait_for(hal::Event& event) override { event.wait(); }
  void synchronize() override { stream_.synchronize(); }
  [[nodiscard]] bool is_lost() const override { return stream_.is_lost(); }

 private:
  Stream stream_;
  Memory memory_{stream_};
};

DeviceInfo tpu_with(std::uint64_t memory_bytes) {
  using enum DType;
  return {.name = "TPU",
          .architecture = "StableHLO",
          .kind = DeviceKind::discrete_gpu,
          .memory_bytes = memory_bytes,
          // A program may need room for a copy.
          .max_buffer_bytes = memory_bytes / 32 * 16,
          .max_group_threads = most_group_threads,
          .max_group_size = {most_group_threads, most_group_threads, most_group_threads},
          .types = {boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32},
          .capabilities = {
              .barriers = false, .atomics = false, .wide_atomics = false, .reports = false}};
}

hal::CodeGenerator::OfLaunch for_launch(ir::Module module) {
  return [kernel = emit::stablehlo::Kernel(std::move(module))](
             const ir::Size3& groups, std::span<const hal::Argument> arguments) {
    return kernel.source(Binding(kernel, groups, arguments).launch);
  };
}

class Backend final : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    const Plugin& plugin = Plugin::get();
    if (plugin.chips().empty()) {
      fail(ErrorCode::unavailable, "the PJRT plugin for the platform \"{}\" finds no device",
           plugin.platform());
    }
    std::vector<DeviceInfo> devices;
    for (const Chip& chip : plugin.chips()) {
      DeviceInfo& info = devices.emplace_back(
          tpu_with(chip.memory_bytes != 0 ? chip.memory_bytes : host_info().memory_bytes));
      info.driver = plugin.version();
      if (plugin.platform() == "tpu") {
        info.name = chip.kind;
        info.vendor = "Google";
        info.features.bf16 = true;
      } else {
        info.name = text("{} (a stand-in for a TPU)", chip.kind);
        info.kind = DeviceKind::simulator;
      }
    }
    return devices;
  }

  std::unique_ptr<hal::Device> open(std::size_t index, const DeviceInfo& /*info*/) override {
    const Plugin& plugin = Plugin::get();
    return std::make_unique<Device>(plugin, plugin.chips().at(index));
  }

  /// The tiles of all trips make one product, so sides matter only for their padding. A trip along
  /// the inner axis is a product of its own.
  std::optional<MmaSchedule> mma_schedule(const DeviceInfo& /*device*/, DType /*type*/,
                                          const MmaProblem& problem) override {
    const auto side = [](std::uint64_t length, std::uint64_t most) {
      return static_cast<std::uint32_t>(std::bit_ceil(std::clamp<std::uint64_t>(length, 16, most)));
    };
    return MmaSchedule{side(problem.m, 128), side(problem.n, 128), side(problem.k, 1024)};
  }

  std::optional<hal::CodeGenerator> code_generator() override {
    return hal::CodeGenerator{.device = tpu_with(std::uint64_t{32} << 30),
                              .for_launch = for_launch};
  }
};

}  // namespace
}  // namespace wavekiln::tpu

wavekiln::hal::Backend& wavekiln::backends::tpu() {
  // Never destroyed: a device may be opened from the destructor of a user's static object.
  static hal::Backend* const backend = new tpu::Backend;
  return *backend;
}
