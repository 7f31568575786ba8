// A fixture for tests that compile for the host.
#pragma once

#include <gtest/gtest.h>

#include "lockstep/program.h"
#include "support/error.h"
#include "support/host.h"

namespace wavekiln::test {

/// Skips without clang, unless WAVEKILN_EXPECT names it.
class NeedsClang : public testing::Test {
 protected:
  void SetUp() override {
    try {
      lockstep::require_compiler();
    } catch (const Error& error) {
      const std::string expected = "," + environment("WAVEKILN_EXPECT").value_or("") + ",";
      ASSERT_EQ(expected.find(",clang,"), std::string::npos) << error.what();
      GTEST_SKIP() << error.what();
    }
  }
};

}  // namespace wavekiln::test
