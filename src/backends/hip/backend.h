// The HIP back end: which devices the runtime has that we can compile for.
#pragma once

#include <mutex>

#include "backends/hip/compiler.h"
#include "hal/backend.h"

namespace wavekiln::hip {

class Backend final : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override;
  std::unique_ptr<hal::Device> open(std::size_t index, const DeviceInfo& info) override;
  MmaSchedule mma_schedule(const DeviceInfo& device, DType type,
                           const MmaProblem& problem) override;
  std::optional<hal::CodeGenerator> code_generator() override;

 private:
  struct Card {
    int ordinal = 0;
    DeviceInfo info;
    Compiler compiler;
  };

  /// Fills `cards_` or throws. The runtime fixes its list when it starts, so once is enough.
  void find_cards();

  std::mutex mutex_;
  std::optional<Runtime> runtime_;
  std::vector<Card> cards_;
};

}  // namespace wavekiln::hip
