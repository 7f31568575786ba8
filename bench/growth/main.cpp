// Usage: compile_growth [SCALE [SHAPE|all [TARGET]...]]
//
// How the processor time and the memory of compiling grow when a kernel is made ten times, or SCALE
// times, as large. `ir` is tracing and building SSA, and `reader` the same from SPIR-V. The other
// targets also optimise and generate code: `cpu`'s is machine code.
#include <wavekiln/generate.h>
#include <wavekiln/shader.h>
#include <wavekiln/spirv.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "growth.h"

namespace wk = wavekiln;

namespace {

struct Cost {
  double milliseconds = 0;
  double megabytes = 0;
};

std::function<void()> compiling(const Grown& kernel, const std::string& target) {
  const auto launch = [kernel](const wk::Device& device) {
    const wk::Tensor data = device.empty(wk::DType::f32, {64});
    device.launch(kernel, wk::Groups{1, 64}, data, data);
  };
  if (target == "cpu") {
    return [kernel] {
      const wk::Device device = wk::open_device("cpu");
      const wk::Tensor data = device.empty(wk::DType::f32, {64});
      device.prepare([&] { device.launch(kernel, wk::Groups{1, 64}, data, data); });
    };
  }
  if (target != "reader") return [=] { wk::experimental::generate_code(target, launch); };
  return [module = wk::to_spirv(kernel)] {
    wk::experimental::generate_code("ir", [&](const wk::Device& device) {
      const wk::Tensor data = device.empty(wk::DType::f32, {64});
      const std::vector<std::byte> scalars(module.scalar_bytes);
      wk::Shader(module.words)
          .launch(device, 1, wk::ShaderArguments().bind(0, data).bind(1, data).push_bytes(scalars));
    });
  };
}

/// The least of a few tries.
Cost cost_of(const ::Shape& shape, int scale, const std::string& target) {
  Cost least{INFINITY, INFINITY};
  for (int tries = 0; tries < 5 && (tries == 0 || least.milliseconds * tries < 200); ++tries) {
    const std::function<void()> compile = compiling(shape.make(scale), target);
    take_peak_bytes();
    const std::clock_t start = std::clock();
    compile();
    const double taken = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    least = {std::min(least.milliseconds, taken),
             std::min(least.megabytes, static_cast<double>(take_peak_bytes()) / 1e6)};
  }
  return least;
}

void report(const ::Shape& shape, int scale, const std::string& target) try {
  std::printf("%-11s %-10s", shape.name, target.c_str());
  const Cost usual = cost_of(shape, 1, target);
  const Cost large = cost_of(shape, scale, target);
  std::printf("%8.2f %9.1f %7.1fx %9.2f %8.1f %7.1fx\n", usual.milliseconds, large.milliseconds,
              large.milliseconds / usual.milliseconds, usual.megabytes, large.megabytes,
              large.megabytes / usual.megabytes);
  std::fflush(stdout);
} catch (const wk::Error& error) {
  if (error.category() == wk::ErrorCategory::kernel || error.code() == wk::ErrorCode::internal)
    throw;
  std::printf("  %s\n", std::string(to_string(error.code())).c_str());
}

}  // namespace

int main(int argc, char** argv) try {
  const int scale = argc > 1 ? std::stoi(argv[1]) : 10;
  const std::string_view wanted = argc > 2 ? argv[2] : "all";
  std::vector<std::string> targets{"ir",   "spirv", "cuda",      "hip",     "msl",    "wgsl",
                                   "glsl", "essl",  "stablehlo", "verilog", "reader", "cpu"};
  if (argc > 3) targets.assign(argv + 3, argv + argc);
  setenv("WAVEKILN_CACHE_MB", "0", /*overwrite=*/1);
  std::printf("%-22s%8s %9s %8s %9s %8s\n", "", "ms", "ms", "", "MB", "MB");
  for (const ::Shape& shape : shapes()) {
    if (wanted != "all" && wanted != shape.name) continue;
    for (const std::string& target : targets) report(shape, scale, target);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
