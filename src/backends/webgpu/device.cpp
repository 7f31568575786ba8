// The back-end interface, on top of the stream, the transfers and programs.
#include "backends/webgpu/device.h"

#include <cstring>

#include "backends/webgpu/describe.h"
#include "backends/webgpu/half_check.h"
#include "backends/webgpu/program.h"
#include "backends/webgpu/transfers.h"
#include "support/error.h"
#include "support/host_memory.h"
#include "support/log.h"

namespace wavekiln::webgpu {
namespace {

/// No WebGPU buffer can stay mapped while the device uses it, so this is plain memory.
struct PinnedMemory final : hal::Allocation {
  explicit PinnedMemory(std::uint64_t bytes) : host(bytes) {}

  HostMemory host;
};

/// Null for the device's memory.
std::byte* host_address(hal::Place place) {
  const auto* const pinned = dynamic_cast<PinnedMemory*>(&place.allocation);
  return pinned != nullptr ? pinned->host.data() + place.offset : nullptr;
}

Span span_at(hal::Place place, std::uint64_t bytes) {
  return static_cast<DeviceMemory&>(place.allocation).whole.part(place.offset, bytes);
}

/// It is its own queue, since WebGPU has only one.
class Device final : public hal::Device, public hal::Queue {
 public:
  Device(std::unique_ptr<Gpu> gpu, const Adapter& adapter, const DeviceInfo& info)
      : gpu_(std::move(gpu)),
        stream_(*gpu_, adapter.limits),
        transfers_(*gpu_, stream_, adapter.limits),
        compiler_{*gpu_, adapter.limits, info, target_for(adapter)} {
    compiler_.target.converts_f16 = adapter.f16 && converts_f16_exactly(*gpu_, stream_);
    log_line(LogLevel::info, "webgpu: f16 is converted by {}",
             compiler_.target.converts_f16 ? "the device" : "integer arithmetic");
  }

  hal::Queue& queue() override { return *this; }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return std::make_unique<DeviceMemory>(stream_.allocate(bytes));
  }
  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    auto memory = std::make_unique<PinnedMemory>(bytes);
    std::byte* const data = memory->host.data();
    return {std::move(memory), data};
  }
  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    return std::make_unique<Program>(compiler_, std::move(module));
  }
  [[nodiscard]] bool is_lost() const override { return gpu_->is_lost(); }

  void clear(hal::Allocation& memory, std::uint64_t bytes) override {
    if (std::byte* const host = host_address(memory)) {
      std::memset(host, 0, static_cast<std::size_t>(bytes));
    } else {
      stream_.clear(span_at(memory, bytes));
    }
  }

  /// The host's side of a copy is over when the call returns, so pinned memory needs no order.
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override {
    const auto size = static_cast<std::size_t>(bytes);
    if (std::byte* const host = host_address(from)) return write(to, {host, size});
    if (std::byte* const host = host_address(to)) return read(from, {host, size});
    transfers_.copy(span_at(to, bytes), span_at(from, bytes));
  }

  void write(hal::Place to, std::span<const std::byte> from) override {
    if (std::byte* const host = host_address(to)) {
      std::memcpy(host, from.data(), from.size());
    } else {
      transfers_.write(span_at(to, from.size()), from.data());
    }
  }

  void read(hal::Place from, std::span<std::byte> to) override {
    if (const std::byte* const host = host_address(from)) {
      std::memcpy(to.data(), host, to.size());
    } else {
      transfers_.read(span_at(from, to.size()), to.data());
    }
  }

  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    static_cast<Program&>(program).launch(stream_, groups, arguments);
  }

  void replay(hal::Recording& /*recording*/) override { internal_error("WebGPU records nothing"); }
  std::shared_ptr<hal::Event> mark(hal::Timing timing) override { return stream_.mark(timing); }
  void wait_for(hal::Event& /*event*/) override {}
  void synchronize() override { stream_.synchronize(); }

 private:
  std::unique_ptr<Gpu> gpu_;
  Stream stream_;
  Transfers transfers_;
  Compiler compiler_;
};

}  // namespace

std::unique_ptr<hal::Device> open_device(std::unique_ptr<Gpu> gpu, const Adapter& adapter,
                                         const DeviceInfo& info) {
  return std::make_unique<Device>(std::move(gpu), adapter, info);
}

}  // namespace wavekiln::webgpu
