// Which NVRTC suits a device and a driver, and the calls that compile with it.
#include "backends/cuda/compiler.h"

#include <algorithm>
#include <filesystem>

#include "support/binary_identity.h"
#include "support/error.h"
#include "support/shared_library.h"
#include "support/toolkits.h"

namespace wavekiln::cuda {
namespace {

constexpr int oldest_major = 11;
constexpr int newest_major = 13;
constexpr const char* standard_option = "--std=c++17";

/// The newest CUDA whose code this device runs under this driver: 13 dropped all before Turing.
int best_major(std::uint32_t capability, Version driver) {
  return std::min(driver.major, capability < 75 ? 12 : newest_major);
}

/// NVRTC opens this library by its bare name, and the build on PyPI does not look beside itself.
/// The system's loader finds one that is already loaded.
void load_builtins(const SharedLibrary& nvrtc, Version version) {
  const std::filesystem::path file =
      std::filesystem::path(nvrtc.path())
          .replace_filename(text("libnvrtc-builtins.so.{}.{}", version.major, version.minor));
  if (std::error_code ignored; std::filesystem::exists(file, ignored)) {
    const SharedLibrary builtins({.title = "NVRTC's built-ins", .names = {file.string()}});
  }
}

LibrarySearch nvrtc_search(int major) {
  std::vector<std::string> roots;
  // In a wheel, our folder is in the Python package, and pip puts NVIDIA's packages beside that.
  const std::filesystem::path package = std::filesystem::path(own_library_folder()).parent_path();
  if (std::error_code ignored; std::filesystem::exists(package / "__init__.py", ignored)) {
    const std::string name = major >= 13 ? text("cu{}", major) : "cuda_nvrtc";
    roots.push_back((package.parent_path() / "nvidia" / name).string());
  }
  return {.title = "NVRTC",
#if defined(_WIN32)
          .names = {major == 11 ? "nvrtc64_112_0.dll" : text("nvrtc64_{}0_0.dll", major)},
#else
          .names = {major == 11 ? "libnvrtc.so.11.2" : text("libnvrtc.so.{}", major)},
#endif
          .folders = cuda_folders(std::move(roots)),
          .variable = "WAVEKILN_NVRTC"};
}

}  // namespace

Compiler::Compiler(std::uint32_t capability, Version driver) {
  const int best = best_major(capability, driver);
  std::vector<int> majors;
  for (int major = best; major >= oldest_major; --major) majors.push_back(major);
  // The others are tried last, if only to say why they will not do.
  for (int major = best + 1; major <= newest_major; ++major) majors.push_back(major);

  std::string reason;
  for (const int major : majors) {
    bool loaded = false;
    try {
      const SharedLibrary library(nvrtc_search(major));
      loaded = true;
      adopt(library, capability, driver);
      return;
    } catch (const Error& error) {
      if (loaded || reason.empty()) reason = error.what();
    }
  }
  fail(ErrorCode::unavailable,
       "{}; install NVRTC from the CUDA {} toolkit, and if it is in no usual folder set CUDA_HOME, "
       "or WAVEKILN_NVRTC to the library's file",
       reason, best);
}

void Compiler::adopt(const SharedLibrary& library, std::uint32_t capability, Version driver) {
#define WK_BIND(name, symbol, parameters) library.bind(nvrtc_.name, #symbol);
  WK_NVRTC_FUNCTIONS(WK_BIND)
#undef WK_BIND
  library.bind(nvrtc_.get_error_name, "nvrtcGetErrorString");

  Version version;
  int count = 0;
  nvrtc_.get_version(&version.major, &version.minor);
  nvrtc_.count_architectures(&count);
  std::vector<int> known(static_cast<std::size_t>(count));
  nvrtc_.get_architectures(known.data());
  std::erase_if(known, [&](int other) { return other > static_cast<int>(capability); });

  const std::string name = text("NVRTC {} ({})", to_string(version), library.path());
  if (known.empty()) {
    fail(ErrorCode::unavailable, "{} no longer compiles for sm_{}", name, capability);
  }
  // A cubin runs on any driver of its major version, PTX only on one that is as new as NVRTC.
  const int nearest = std::ranges::max(known);
  const bool exact = nearest == static_cast<int>(capability);
  if (exact ? version.major > driver.major : version > driver) {
    fail(ErrorCode::unavailable, "{} is too new for the driver, which runs CUDA {}", name,
         to_string(driver));
  }
  load_builtins(library, version);
  const bool hopper = capability == 90 && version.major >= 12;
  target_ = text("{}_{}{}", exact ? "sm" : "compute", nearest, hopper ? "a" : "");
  identity_ = text("{} {} {} {}", to_string(version), target_, standard_option,
                   binary_identity(nvrtc_.get_version));
}

Compiler::Output Compiler::compile(const std::string& source, const std::string& kernel) const {
  const std::string architecture = "--gpu-architecture=" + target_;
  std::array options{architecture.c_str(), standard_option};
  const streams::Getter cubin{nvrtc_.get_cubin_size, nvrtc_.get_cubin};
  const streams::Getter ptx{nvrtc_.get_ptx_size, nvrtc_.get_ptx};
  return streams::compile(
      nvrtc_, source,
      {"NVRTC", target_, kernel, "kernel.cu", options, target_.starts_with("sm") ? cubin : ptx});
}

}  // namespace wavekiln::cuda
