// A compiled program, loaded into the process.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lockstep/kernel_side.h"

namespace wavekiln::lockstep {

using Entry = void (*)(const void* arguments);

class Image {
 public:
  /// Takes a shared object's contents. Throws `compile_failed` if it needs an unknown symbol.
  explicit Image(std::string_view file);

  [[nodiscard]] State& state() const;
  /// Null if there is none.
  [[nodiscard]] Entry entry(const std::string& name) const;
  [[nodiscard]] std::vector<std::span<std::byte>> shared_memory(const std::string& entry) const;

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
  std::map<std::string, std::span<std::byte>> sections_;
};

}  // namespace wavekiln::lockstep
