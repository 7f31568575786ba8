// The back-end interface, on top of the allocators, the queues and pipelines.
#include "backends/vulkan/device.h"

#include "backends/vulkan/commands.h"
#include "backends/vulkan/program.h"
#include "backends/vulkan/staging.h"

namespace wavekiln::vulkan {
namespace {

class Device final : public hal::Device {
 public:
  Device(std::shared_ptr<const Instance> instance, Adapter adapter)
      : resources_(std::move(instance), std::move(adapter)) {}

  hal::Queue& queue() override { return *queue_; }
  std::unique_ptr<hal::Queue> create_queue() override { return vulkan::create_queue(resources_); }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    return resources_.allocate(resources_.memory, bytes);
  }

  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    std::unique_ptr<Range> range = resources_.allocate(resources_.staging, bytes);
    std::byte* const data = range->host();
    return {std::move(range), data};
  }

  std::unique_ptr<hal::Image> create_image(const hal::ImageDescription& description) override {
    if (!has_hardware_for(context_, description)) return nullptr;
    const auto texture = resources_.with_room(bytes_of(description), [&] {
      return std::make_shared<const Texture>(context_, description);
    });
    resources_.main.record(0, [&](Batch& batch) {
      batch.in_use.push_back(texture);
      texture->record_first_use(batch.commands);
    });
    return copied_image(resources_, texture);
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    context_.throw_if_lost();
    return std::make_unique<Program>(context_, std::move(module));
  }

  std::unique_ptr<hal::Recording> record(
      const std::function<void(hal::Commands&)>& issue) override {
    return record_commands(resources_, issue);
  }

  [[nodiscard]] bool is_lost() const override { return context_.is_lost(); }

 private:
  Resources resources_;
  const Context& context_ = resources_.context;
  std::unique_ptr<hal::Queue> queue_ = main_queue(resources_);
};

}  // namespace

std::unique_ptr<hal::Device> open_device(std::shared_ptr<const Instance> instance,
                                         Adapter adapter) {
  return std::make_unique<Device>(std::move(instance), std::move(adapter));
}

}  // namespace wavekiln::vulkan
