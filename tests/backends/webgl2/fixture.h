// The webgl2 device, on an EGL that can report a reset and counts the shaders that it compiles.
#pragma once

#include <wavekiln/wavekiln.h>

#include "scratch.h"
#include "support/host.h"
#include "throws.h"

namespace wavekiln {

class WebGl2 : public testing::Test {
 protected:
  void SetUp() override {
    const std::string expected = "," + environment("WAVEKILN_EXPECT").value_or("") + ",";
    if (expected.find(",webgl2,") == std::string::npos && !is_available("webgl2")) {
      GTEST_SKIP() << "no device has OpenGL ES 3.0";
    }
  }

  static Device open() { return open_device("webgl2"); }

 private:
  test::ScopedVariable library_{"WAVEKILN_EGL", STAND_IN_EGL};
};

}  // namespace wavekiln
