// The back-end interface in terms of a context, its memory and its queues.
#include "backends/cuda/device.h"

#include "backends/cuda/image.h"
#include "backends/cuda/program.h"

namespace wavekiln::cuda {
namespace {

class Device final : public hal::Device {
 public:
  Device(const Driver& driver, const Compiler& compiler, int handle, const DeviceInfo& info)
      : compiler_(compiler),
        handle_(handle),
        info_(info),
        tiles_(std::min(tile_lowering(info),
                        compiler.targets_hopper() ? TileLowering::hopper : TileLowering::warp)),
        context_(driver, handle, info.memory_bytes) {
    const auto scope = context_.enter();
    spare_ = std::make_unique<Memory>(context_, context_.main_stream(), TensorMaps::spare_bytes);
    queue_.clear(*spare_, TensorMaps::spare_bytes);
  }

  hal::Queue& queue() override { return queue_; }

  std::unique_ptr<hal::Queue> create_queue() override {
    const auto scope = context_.enter();
    return std::make_unique<Queue>(context_, context_.create_stream());
  }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    const auto scope = context_.enter();
    return std::make_unique<Memory>(context_, context_.main_stream(), bytes);
  }

  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    const auto scope = context_.enter();
    return context_.allocate_pinned(bytes);
  }

  std::unique_ptr<hal::Image> create_image(const hal::ImageDescription& description) override {
    const auto scope = context_.enter();
    if (!fits_an_array(context_.driver, handle_, description)) return nullptr;
    return std::make_unique<Image>(context_, description);
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    const auto scope = context_.enter();
    const std::size_t params = module.params.size();
    const LoweredKernel kernel = lower(std::move(module), info_, tiles_);
    auto program = std::make_unique<Program>(context_, compiler_, kernel, params, *spare_);
    if (kernel.persistent) program->make_persistent(info_.compute_units);
    return program;
  }

  std::unique_ptr<hal::Program> load_vendor_product() override { return load_cublas(); }

  std::unique_ptr<hal::Recording> record(
      const std::function<void(hal::Commands&)>& issue) override {
    // A launch may take scratch memory, which only a pool can give to a graph.
    if (context_.driver.begin_capture == nullptr || context_.pool() == nullptr) return nullptr;
    const auto scope = context_.enter();
    return Queue(context_, context_.create_stream()).capture(issue);
  }

  [[nodiscard]] bool is_lost() const override { return context_.is_lost(); }

 private:
  const Compiler& compiler_;
  int handle_;
  DeviceInfo info_;
  TileLowering tiles_;
  Context context_;
  Queue queue_{context_};
  std::unique_ptr<Memory> spare_;
};

}  // namespace

std::unique_ptr<hal::Device> open_device(const Driver& driver, const Compiler& compiler, int handle,
                                         const DeviceInfo& info) {
  return std::make_unique<Device>(driver, compiler, handle, info);
}

}  // namespace wavekiln::cuda
