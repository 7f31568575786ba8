// The CUDA back end: which devices the driver has that we can compile for.
#pragma once

#include "backends/cuda/compiler.h"
#include "hal/streams/backend.h"

namespace wavekiln::cuda {

class Backend final : public streams::Backend<Driver, Compiler> {
 public:
  std::optional<MmaSchedule> mma_schedule(const DeviceInfo& device, DType type,
                                          const MmaProblem& problem) override;
  std::optional<hal::CodeGenerator> code_generator() override;

 private:
  int count_cards(const Driver& driver) override;
  Card examine(const Driver& driver, int ordinal, std::string& name) override;
  std::unique_ptr<hal::Device> open_card(const Driver& driver, const Card& card,
                                         const DeviceInfo& info) override;
};

}  // namespace wavekiln::cuda
