// The module is used up by the attempt, so one that failed is not tried again.
#include "render/late_code.h"

#include <utility>

#include "ir/verify.h"
#include "passes/optimize.h"
#include "support/error.h"

namespace wavekiln::render {

void LateCode::compile() const {
  const std::scoped_lock lock(mutex_);
  if (is_compiled()) return;
  std::optional<ir::Module> module = std::exchange(module_, std::nullopt);
  if (!module) fail(ErrorCode::compile_failed, "a shader could not be compiled before");
  ir::verify(*module);
  passes::optimize(*module);
  ready_ = &code_.emplace(std::move(*module), simd::Options{native::host_target()});
}

}  // namespace wavekiln::render
