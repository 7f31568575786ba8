// The back-end interface in terms of a context and its queues. Images stay in buffers, since AMD's
// recent GPUs for data centres have no texture hardware.
#include "backends/hip/device.h"

#include "backends/hip/lower.h"
#include "backends/hip/program.h"

namespace wavekiln::hip {
namespace {

/// Freeing waits for the whole device. That is rare, since the runtime keeps a pool of these.
struct Memory final : streams::Addressed {
  Owned<void*> data;
};

/// Finds out whether commands call a vendor's library.
struct Survey final : hal::Commands {
  void clear(hal::Allocation& /*memory*/, std::uint64_t /*bytes*/) override {}
  void copy(hal::Place /*to*/, hal::Place /*from*/, std::uint64_t /*bytes*/) override {}
  void launch(hal::Program& program, const ir::Size3& /*groups*/,
              std::span<const hal::Argument> /*arguments*/) override {
    calls_library = calls_library || dynamic_cast<Program*>(&program) == nullptr;
  }

  bool calls_library = false;
};

class Device final : public hal::Device {
 public:
  Device(const Runtime& runtime, const Compiler& compiler, int ordinal, DeviceInfo info)
      : compiler_(compiler), info_(std::move(info)), context_(runtime, ordinal) {}

  hal::Queue& queue() override { return queue_; }

  std::unique_ptr<hal::Queue> create_queue() override {
    const auto scope = context_.enter();
    return std::make_unique<Queue>(context_, context_.create_stream());
  }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    const auto scope = context_.enter();
    auto memory = std::make_unique<Memory>();
    void* data = nullptr;
    context_.check(context_.driver.allocate(&data, bytes), text("allocating {} bytes", bytes));
    memory->data = context_.own(data, context_.driver.free);
    memory->address = std::bit_cast<Address>(data);
    return memory;
  }

  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    const auto scope = context_.enter();
    return context_.allocate_pinned(bytes);
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    const auto scope = context_.enter();
    const std::size_t params = module.params.size();
    return std::make_unique<Program>(context_, compiler_, lower(std::move(module), info_), params);
  }

  std::unique_ptr<hal::Program> load_vendor_product() override {
    return load_hipblas(context_.driver.installation());
  }

  std::unique_ptr<hal::Recording> record(
      const std::function<void(hal::Commands&)>& issue) override {
    // hipBLAS moves its workspace when it needs more, and a graph would keep the old address.
    Survey survey;
    issue(survey);
    if (survey.calls_library) return nullptr;
    const auto scope = context_.enter();
    return Queue(context_, context_.create_stream()).capture(issue);
  }

  [[nodiscard]] bool is_lost() const override { return context_.is_lost(); }

 private:
  const Compiler& compiler_;
  DeviceInfo info_;
  Context context_;
  Queue queue_{context_};
};

}  // namespace

std::unique_ptr<hal::Device> open_device(const Runtime& runtime, const Compiler& compiler,
                                         int ordinal, const DeviceInfo& info) {
  return std::make_unique<Device>(runtime, compiler, ordinal, info);
}

}  // namespace wavekiln::hip
