// The HIP back end: which devices the runtime has that we can compile for.
#pragma once

#include "backends/hip/compiler.h"
#include "hal/streams/backend.h"

namespace wavekiln::hip {

class Backend final : public streams::Backend<Runtime, Compiler> {
 public:
  std::optional<hal::CodeGenerator> code_generator() override;

 private:
  int count_cards(const Runtime& runtime) override;
  Card examine(const Runtime& runtime, int ordinal, std::string& name) override;
  std::unique_ptr<hal::Device> open_card(const Runtime& runtime, const Card& card,
                                         const DeviceInfo& info) override;
};

}  // namespace wavekiln::hip
