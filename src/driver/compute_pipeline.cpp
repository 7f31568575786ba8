// Compute pipelines, and dispatching them. Code that reaches images is compiled at the first
// dispatch with each combination of their states, and any other when the pipeline is made.
#include <variant>

#include "driver/command_buffer.h"
#include "driver/device.h"
#include "driver/memory.h"
#include "driver/pipeline.h"
#include "driver/pipeline_cache.h"
#include "driver/program.h"

namespace wavekiln::driver {

class ComputePipeline final : public Pipeline {
 public:
  ComputePipeline(const Device& device, const VkComputePipelineCreateInfo& info,
                  native::CodeStore* cache)
      : checks_(device.checks), variants_({device, info.stage, info.layout}) {
    if (!variants_.reaches_images()) only_ = &variants_.get({}, {}, cache, checks_);
  }

  void bind(Execution& run) override { run.pipeline = this; }

  /// Several queues may call it at once.
  void dispatch(Execution& run, const Grid& grid) {
    // The application may have destroyed its cache by now, which leaves the one on disk.
    Code& code = only_ != nullptr ? *only_ : variants_.get({}, run.compute, nullptr, checks_);
    if (code.checker) code.checker->check(run.compute, grid);
    code.program.dispatch(run, grid);
  }

 private:
  struct Code {
    Code(spirv::reader::Translation read, const ShaderSource& source, std::monostate,
         native::CodeStore* cache, bool checks)
        : program(std::move(read), source, cache) {
      if (checks) checker.emplace(source);
    }

    Program program;
    std::optional<Checker> checker;
  };

  bool checks_;
  Variants<std::monostate, Code> variants_;
  Code* only_ = nullptr;
};

namespace {

void dispatch(Execution& run, const Grid& grid) {
  if (run.pipeline == nullptr) refuse(VK_ERROR_UNKNOWN, "a dispatch has no pipeline bound");
  run.pipeline->dispatch(run, grid);
}

}  // namespace

VkResult api::create_compute_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                                       const VkComputePipelineCreateInfo* infos,
                                       const VkAllocationCallbacks*, VkPipeline* pipelines) {
  return create_pipelines("vkCreateComputePipelines", std::span(infos, count), pipelines,
                          [&](const VkComputePipelineCreateInfo& info) {
                            return std::make_unique<ComputePipeline>(from(device), info,
                                                                     pointer_to(cache));
                          });
}

void api::cmd_dispatch_base(VkCommandBuffer commands, std::uint32_t first_x, std::uint32_t first_y,
                            std::uint32_t first_z, std::uint32_t x, std::uint32_t y,
                            std::uint32_t z) {
  from(commands).record([grid = Grid{{x, y, z}, {first_x, first_y, first_z}}](Execution& run) {
    dispatch(run, grid);
  });
}

void api::cmd_dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y,
                       std::uint32_t z) {
  cmd_dispatch_base(commands, 0, 0, 0, x, y, z);
}

void api::cmd_dispatch_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset) {
  from(commands).record([counts = from(buffer).range(offset, sizeof(ir::Size3))](Execution& run) {
    Grid grid{};
    std::ranges::copy(counts, reinterpret_cast<std::byte*>(grid.groups.data()));
    dispatch(run, grid);
  });
}

}  // namespace wavekiln::driver
