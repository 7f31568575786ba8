// fpga devices with a bus of the test's choosing, which lint every circuit that they are given.
#pragma once

#include <gtest/gtest.h>
#include <wavekiln/wavekiln.h>

#include "backends/fpga/bus.h"
#include "hal/device.h"

namespace wavekiln::fpga {

class Fpga : public testing::Test {
 protected:
  void SetUp() override;
};

DeviceInfo device_info();
std::unique_ptr<hal::Device> open_insides(const BusOptions& options = {});
Device open(const BusOptions& options = {});

/// As a user would count them.
std::int64_t cycles_of(const Device& device, const std::function<void()>& work);

}  // namespace wavekiln::fpga
