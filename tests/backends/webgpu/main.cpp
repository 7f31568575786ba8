// Runs the tests if there is a webgpu device, and counts as skipped if not.
#include <gtest/gtest.h>
#include <wavekiln/wavekiln.h>

#include <iostream>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  try {
    const wavekiln::DeviceInfo info = wavekiln::open_device("webgpu").info();
    std::cout << "Device: " << info.id << " (" << info.name << ")\n";
  } catch (const wavekiln::Error& error) {
    std::cout << error.what() << '\n';
    return error.code() == wavekiln::ErrorCode::unavailable ? 77 : 1;
  }
  return RUN_ALL_TESTS();
}
