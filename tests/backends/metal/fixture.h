// Tests that run the back end against the Metal-shaped CPU library.
#pragma once

#include <gmock/gmock.h>
#include <wavekiln/wavekiln.h>

#include <numeric>

#include "lockstep/needs_clang.h"
#include "scratch.h"
#include "support/shared_library.h"
#include "throws.h"

namespace wavekiln::test {

template <class T>
std::vector<T> counting(std::size_t size, T first = 0) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// The parameter is the machine that the library plays. No test may leave an object behind.
class OnStandIn : public NeedsClang, public testing::WithParamInterface<const char*> {
 protected:
  void TearDown() override { EXPECT_EQ(live_objects(), objects_at_start_); }

  static bool is_apple() { return GetParam() == std::string_view("apple"); }

  [[nodiscard]] std::size_t live_objects() const {
    std::size_t (*count)() = nullptr;
    library_.bind(count, "wavekiln_metal_live_objects");
    return count();
  }

  /// Takes an MTLCommandBufferError.
  void fail_next_commit(long code) const {
    void (*fail_next)(long) = nullptr;
    library_.bind(fail_next, "wavekiln_metal_fail_next");
    fail_next(code);
  }

 private:
  ScopedVariable path_{"WAVEKILN_METAL_LIBRARY", STAND_IN};
  ScopedVariable profile_{"WAVEKILN_METAL_CPU_PROFILE", GetParam()};
  SharedLibrary library_{{.title = "the stand-in", .names = {STAND_IN}}};
  std::size_t objects_at_start_ = live_objects();
};

}  // namespace wavekiln::test
