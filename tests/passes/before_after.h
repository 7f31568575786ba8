// Shows what a pass does by the text of a kernel's body before and after it.
#pragma once

#include <functional>
#include <string>

#include "count_of.h"
#include "ir/module.h"

namespace wavekiln::test {

using Pass = std::function<void(ir::Module&)>;

/// A kernel for 64 threads. `body` may use the u32 arrays %out and %in, the uniform array %table,
/// the scalars %x and %y (u32), %s (i32) and %f (f32), the u32 constants %0 to %9, the local index
/// %t, and %p, which points at element %t of %out.
ir::Module kernel_with(const std::string& body);

/// Both sides are simplified before they are compared, so dead code and the order of constants do
/// not count.
void expect_becomes(const Pass& pass, const std::string& before, const std::string& after);
inline void expect_stays(const Pass& pass, const std::string& body) {
  expect_becomes(pass, body, body);
}

}  // namespace wavekiln::test
