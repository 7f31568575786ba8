// Runs the suite on the device that WAVEKILN_DEVICE names, or the best one.
//
// If that device cannot be opened the run counts as skipped, unless the comma-separated
// WAVEKILN_EXPECT names it.
//
// `--generate TARGET FOLDER` runs the suite on the simulated device, and also writes each kernel's
// code for TARGET (a back end's name) into FOLDER as 1, 2, 3..., for an outside compiler to check.
//
// `--limited NAME` runs it on a simulated device that has no more than `limited_simulator` says.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>

#include "conformance/conformance.h"
#include "hal/forwarding.h"
#include "limited_simulator.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "support/host.h"

namespace {

using namespace wavekiln;

constexpr int skipped = 77;

/// Passes everything on, and writes the code of what is compiled.
class Recorder : public hal::ForwardingDevice {
 public:
  Recorder(std::unique_ptr<hal::Device> inner, hal::CodeGenerator generator,
           std::filesystem::path folder)
      : ForwardingDevice(std::move(inner)),
        generator_(std::move(generator)),
        folder_(std::move(folder)) {
    std::filesystem::create_directories(folder_);
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    ir::Module copy = module;
    if (copy.subgroup_size != 0) copy.subgroup_size = generator_.device.subgroup_size;
    const std::string code = generator_.generate(std::move(copy), generator_.device);
    std::ofstream file(folder_ / std::to_string(++written_), std::ios::binary);
    EXPECT_TRUE(file << code << std::flush);
    return ForwardingDevice::compile(std::move(module));
  }

 private:
  hal::CodeGenerator generator_;
  std::filesystem::path folder_;
  std::atomic<int> written_ = 0;
};

Device open_recorder(std::string_view target, const char* folder) {
  runtime::ListedDevice simulated = runtime::list_devices(runtime::find_backend("simulated"))[0];
  const auto generator = runtime::require_backend(runtime::find_backend(target)).code_generator();
  if (!generator || generator->generate == nullptr) {
    throw Error(ErrorCode::invalid_argument, "that back end generates no code for a kernel alone");
  }
  // So that kernels are optimised, checked and given their report buffer as on a real device.
  simulated.info.kind = DeviceKind::software;
  simulated.info.max_shared_bytes =
      std::min(simulated.info.max_shared_bytes, generator->device.max_shared_bytes);
  std::erase_if(simulated.info.types,
                [&](DType type) { return !generator->device.supports(type); });
  return Device(std::make_shared<detail::DeviceState>(
      simulated.info,
      std::make_unique<Recorder>(simulated.backend->open(0, simulated.info), *generator, folder)));
}

bool is_expected(const std::string& backend) {
  return ("," + environment("WAVEKILN_EXPECT").value_or("") + ",").find("," + backend + ",") !=
         std::string::npos;
}

const Device* under_test = nullptr;

}  // namespace

const wk::Device& device() { return *under_test; }

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool generates = argc == 4 && std::string_view(argv[1]) == "--generate";
  const bool limited = argc == 3 && std::string_view(argv[1]) == "--limited";
  std::optional<Device> opened;
  try {
    opened = generates ? open_recorder(argv[2], argv[3])
             : limited ? test::limited_simulator(argv[2])
                       : open_device();
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
    const bool excused = !generates && error.code() == ErrorCode::unavailable &&
                         !is_expected(environment("WAVEKILN_DEVICE").value_or("simulated"));
    return excused ? skipped : 1;
  }
  under_test = &*opened;
  std::cout << "Device: " << opened->info().id << " (" << opened->info().name << ")\n";
  return RUN_ALL_TESTS();
}
