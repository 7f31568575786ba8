// A command buffer is a list of closures, each of which owns a copy of what it was recorded with.
#pragma once

#include <functional>
#include <vector>

#include "driver/execution.h"
#include "driver/object.h"

namespace wavekiln::driver {

struct PassInstance;

class CommandBuffer : public Object {
 public:
  /// If it throws, the device is lost.
  using Command = std::function<void(Execution&)>;

  void record(Command command) { commands_.push_back(std::move(command)); }
  /// A command could not be recorded.
  void spoil(VkResult failure) noexcept { result_ = result_ == VK_SUCCESS ? failure : result_; }
  [[nodiscard]] VkResult result() const { return result_; }
  void reset();

  void execute(Execution& run) const;

  std::shared_ptr<PassInstance> pass;  ///< The render pass that is being recorded.

 private:
  std::vector<Command> commands_;
  VkResult result_ = VK_SUCCESS;
};
WK_HANDLE(VkCommandBuffer, CommandBuffer);

}  // namespace wavekiln::driver
