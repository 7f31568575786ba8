// The back-end interface, on top of the stream, the transfers and programs.
#include "backends/metal/device.h"

#include "backends/metal/mps.h"
#include "backends/metal/transfers.h"
#include "support/error.h"

namespace wavekiln::metal {
namespace {

Binding binding_of(hal::Place place) { return {&buffer_of(place.allocation), place.offset}; }

/// It is its own queue: Metal overlaps the command buffers of one queue that share no buffer.
class Device final : public hal::Device, public hal::Queue {
 public:
  explicit Device(Gpu gpu) : gpu_(std::move(gpu)) {}

  hal::Queue& queue() override { return *this; }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return gpu_.allocate(bytes,
                         gpu_.hardware.unified_memory ? Storage::shared : Storage::device_only);
  }
  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    std::unique_ptr<Buffer> buffer = gpu_.allocate(bytes, Storage::shared);
    std::byte* const data = buffer->host;
    return {std::move(buffer), data};
  }
  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    return std::make_unique<Program>(gpu_, std::move(module));
  }
  std::unique_ptr<hal::Program> load_vendor_product() override { return load_mps_product(gpu_); }
  [[nodiscard]] bool is_lost() const override { return stream_.is_lost(); }

  void clear(hal::Allocation& memory, std::uint64_t bytes) override {
    stream_.clear(buffer_of(memory), bytes);
  }
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override {
    transfers_.copy(binding_of(to), binding_of(from), bytes);
  }
  void write(hal::Place to, std::span<const std::byte> from) override {
    transfers_.write(binding_of(to), from);
  }
  void read(hal::Place from, std::span<std::byte> to) override {
    transfers_.read(binding_of(from), to);
  }
  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    static_cast<Launchable&>(program).launch(stream_, groups, arguments);
  }

  void replay(hal::Recording& /*recording*/) override { internal_error("Metal records nothing"); }
  std::shared_ptr<hal::Event> mark(hal::Timing timing) override { return stream_.mark(timing); }
  void wait_for(hal::Event& /*event*/) override {}
  void synchronize() override { stream_.synchronize(); }

 private:
  const Gpu gpu_;
  Stream stream_{gpu_};
  Transfers transfers_{gpu_, stream_};
};

}  // namespace

std::unique_ptr<hal::Device> open_device(Gpu gpu) {
  return std::make_unique<Device>(std::move(gpu));
}

}  // namespace wavekiln::metal
