// Finds a real driver, and says what is wrong when there is none that works.
#include "backends/cuda/driver.h"

#include "support/error.h"
#include "support/host.h"
#include "support/shared_library.h"

namespace wavekiln::cuda {
namespace {

/// The first with stream-ordered allocation, and with an NVRTC that lists its architectures.
constexpr Version oldest_driver{11, 2};

LibrarySearch driver_search() {
  return {.title = "the CUDA driver",
#if defined(_WIN32)
          .names = {"nvcuda.dll"},
#else
          // Not libcuda.so, which is also the name of the toolkit's stub.
          .names = {"libcuda.so.1"},
          .folders = {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64",
                      "/usr/lib/wsl/lib", "/usr/local/nvidia/lib64", "/usr/local/nvidia/lib",
                      "/run/opengl-driver/lib"},
#endif
          .variable = "WAVEKILN_CUDA_DRIVER",
          .remedy = "on a machine with an NVIDIA GPU, install the NVIDIA driver"};
}

bool is_stub(const SharedLibrary& library) {
  decltype(DriverFunctions::initialize) initialize = nullptr;
  library.bind(initialize, "cuInit");
  return initialize(0) == error_stub_library;
}

/// A stub on the library path hides the real driver, which may still be in its usual folder.
SharedLibrary load_real_driver() {
  const LibrarySearch search = driver_search();
  SharedLibrary first(search);
  if (!is_stub(first)) return first;
  const bool named = environment(search.variable).has_value();
  for (const std::string& folder : named ? std::vector<std::string>{} : search.folders) {
    try {
      SharedLibrary other({.title = search.title, .names = {folder + "/" + search.names[0]}});
      if (!is_stub(other)) return other;
    } catch (const Error&) {
      continue;  // The stub is the reason to give.
    }
  }
  fail(ErrorCode::unavailable, "{} is the CUDA toolkit's stub for linking, not a driver; {}",
       first.path(), named ? text("correct or unset {}", search.variable) : search.remedy);
}

std::string_view remedy_for(int status) {
  if (status == error_no_device) {
    return environment("CUDA_VISIBLE_DEVICES")
               ? "check CUDA_VISIBLE_DEVICES, which is set"
               : "check that nvidia-smi lists a GPU, and that a container was given it";
  }
  if (status == error_driver_mismatch) {
    return "the driver's library and its kernel module differ in version, so restart the machine";
  }
  return "check that nvidia-smi works, and reinstall the NVIDIA driver if it does not";
}

}  // namespace

std::string to_string(Version version) { return text("{}.{}", version.major, version.minor); }

ErrorCode Driver::error_code_of(int status) {
  switch (status) {
    case error_out_of_memory: return ErrorCode::out_of_memory;
    case error_device_unavailable:
    case error_no_device: return ErrorCode::unavailable;
    case error_launch_resources: return ErrorCode::limit_exceeded;
    case error_invalid_image:
    case error_no_binary:
    case error_invalid_ptx:
    case error_ptx_version: return ErrorCode::compile_failed;
    case error_illegal_address:
    case error_assert:
    case error_stack:
    case error_illegal_instruction:
    case error_misaligned_address:
    case error_address_space:
    case error_program_counter:
    case error_launch_failed: return ErrorCode::kernel_fault;
    case error_deinitialized:
    case error_ecc:
    case error_nvlink:
    case error_contained:
    case error_launch_timeout:
    case error_context_destroyed: return ErrorCode::device_lost;
    default: return ErrorCode::device_failure;
  }
}

Driver::Driver() {
  const SharedLibrary library = load_real_driver();
  library.bind(get_version, "cuDriverGetVersion");
  int number = 0;
  get_version(&number);
  version_ = {number / 1000, number % 1000 / 10};
  if (version_ < oldest_driver) {
    fail(ErrorCode::unavailable,
         "the NVIDIA driver runs CUDA {}, and {} or later is needed; update the driver",
         to_string(version_), to_string(oldest_driver));
  }
#define WK_BIND(name, symbol, parameters) library.bind(name, #symbol);
  WK_CUDA_DRIVER_FUNCTIONS(WK_BIND)
  if (version_.major >= 12) {
    WK_CUDA_12_DRIVER_FUNCTIONS(WK_BIND)
  }
#undef WK_BIND

  int status = initialize(0);
  int devices = 0;
  if (status == success) status = count_devices(&devices);
  if (status == success && devices == 0) status = error_no_device;
  if (status != success) {
    fail(ErrorCode::unavailable, "the CUDA driver {}: {}; {}",
         status == error_no_device ? "found no GPU" : "did not start", describe(status),
         remedy_for(status));
  }
}

std::string Driver::describe(int status) const {
  const char* name = nullptr;
  const char* words = nullptr;
  if (get_error_name(status, &name) != success || get_error_text(status, &words) != success) {
    return text("error {}", status);
  }
  return text("{} ({})", name, words);
}

void Driver::check(int status, std::string_view doing) const {
  if (status == success) return;
  fail(error_code_of(status), "CUDA failed while {}: {}", doing, describe(status));
}

std::uint32_t Driver::attribute(int device, int which) const {
  int value = 0;
  check(get_attribute(&value, which, device), "describing a device");
  return static_cast<std::uint32_t>(value);
}

}  // namespace wavekiln::cuda
