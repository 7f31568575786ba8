// Each command is done when its call returns. The host reaches memory directly, as it does on a
// chip that has both a processor and programmable logic, so a copy takes the host's time.
#include "backends/fpga/device.h"

#include <chrono>
#include <cstring>

#include "backends/fpga/address_space.h"
#include "backends/fpga/program.h"

namespace wavekiln::fpga {
namespace {

constexpr std::uint32_t first_address = 0x8000'0000;

class Mapped final : public Allocation {
 public:
  Mapped(AddressSpace& space, std::uint64_t bytes, std::string_view device) : space_(space) {
    memory = HostMemory(bytes);
    const std::optional<std::uint32_t> taken = space.take(bytes);
    if (!taken) fail(ErrorCode::out_of_memory, "{}: there is no room for {} bytes", device, bytes);
    address = *taken;
    bytes_ = bytes;
    // A NaN in every float type, so that an element that nothing wrote shows.
    std::memset(memory.data(), 0xFF, bytes);
  }
  ~Mapped() override { space_.give_back(address, bytes_); }

 private:
  AddressSpace& space_;
  std::uint64_t bytes_ = 0;
};

std::byte* bytes_at(hal::Place place) {
  return static_cast<Allocation&>(place.allocation).memory.data() + place.offset;
}

/// The two are kept apart, so that the time between launches is a whole number of cycles.
struct Time {
  std::int64_t cycles = 0;
  std::chrono::steady_clock::duration copying{};
};

class Event final : public hal::Event {
 public:
  explicit Event(const Time& time) : time_(time) {}

  bool is_done() override { return true; }
  void wait() override {}
  double seconds_since(hal::Event& earlier) override {
    const Time& then = static_cast<Event&>(earlier).time_;
    return static_cast<double>(time_.cycles - then.cycles) / cycles_a_second +
           std::chrono::duration<double>(time_.copying - then.copying).count();
  }

 private:
  Time time_;
};

class Device final : public hal::Device, public hal::Queue {
 public:
  Device(DeviceInfo info, const BusOptions& options) : info_(std::move(info)), options_(options) {}

  hal::Queue& queue() override { return *this; }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return std::make_unique<Mapped>(space_, bytes, info_.id);
  }
  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    auto pinned = std::make_unique<Allocation>();
    pinned->memory = HostMemory(bytes);
    std::byte* const data = pinned->memory.data();
    return {std::move(pinned), data};
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    return std::make_unique<Program>(std::move(module), info_, options_);
  }
  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    time_.cycles += static_cast<Program&>(program).launch(groups, arguments);
  }

  void clear(hal::Allocation& memory, std::uint64_t bytes) override {
    on_host([&] { std::memset(bytes_at(memory), 0, bytes); });
  }
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override {
    on_host([&] { std::memcpy(bytes_at(to), bytes_at(from), bytes); });
  }
  void write(hal::Place to, std::span<const std::byte> from) override {
    on_host([&] { std::memcpy(bytes_at(to), from.data(), from.size()); });
  }
  void read(hal::Place from, std::span<std::byte> to) override {
    on_host([&] { std::memcpy(to.data(), bytes_at(from), to.size()); });
  }

  void replay(hal::Recording& /*recording*/) override { internal_error("fpga records nothing"); }
  std::shared_ptr<hal::Event> mark(hal::Timing /*timing*/) override {
    return std::make_shared<Event>(time_);
  }
  void wait_for(hal::Event& /*event*/) override {}
  void synchronize() override {}

 private:
  void on_host(const auto& copy) {
    const auto start = std::chrono::steady_clock::now();
    copy();
    time_.copying += std::chrono::steady_clock::now() - start;
  }

  DeviceInfo info_;
  BusOptions options_;
  AddressSpace space_{first_address, info_.memory_bytes};
  Time time_;
};

}  // namespace

std::unique_ptr<hal::Device> make_device(const DeviceInfo& info, const BusOptions& options) {
  return std::make_unique<Device>(info, options);
}

}  // namespace wavekiln::fpga
