// What a kernel does with each buffer and variable, so that a dialect can choose how to declare it.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

struct MemoryUse {
  /// The counts of words that loads and stores move at once (1, 2 and 4), joined by `|`.
  std::uint32_t load_widths = 0;
  std::uint32_t store_widths = 0;
  bool atomic = false;

  [[nodiscard]] bool read() const { return load_widths != 0 || atomic; }
  [[nodiscard]] bool written() const { return store_widths != 0 || atomic; }
  [[nodiscard]] std::uint32_t widths() const { return load_widths | store_widths; }
};

/// By the value of the parameter or variable. Takes what `lower_memory_to_words` leaves.
ir::ValueMap<MemoryUse> find_memory_uses(const ir::Module& module);

}  // namespace wavekiln::passes
