// Machine code that is made only when a scene is carried out, where all that is missing can be
// compiled at once on all threads.
#pragma once

#include <atomic>
#include <mutex>

#include "native/code.h"

namespace wavekiln::render {

class LateCode {
 public:
  explicit LateCode(ir::Module module) : module_(std::move(module)) {}

  [[nodiscard]] bool is_compiled() const { return ready_ != nullptr; }
  /// Any threads may call it at once.
  void compile() const;
  /// Once it is compiled.
  [[nodiscard]] const native::Code& get() const { return *ready_; }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<ir::Module> module_;
  mutable std::optional<native::Code> code_;
  mutable std::atomic<const native::Code*> ready_ = nullptr;
};

}  // namespace wavekiln::render
