// Finds ROCm, and says what is wrong when it has no GPU to offer.
#include "backends/hip/runtime.h"

#include <filesystem>

#include "support/error.h"
#include "support/host.h"
#include "support/toolkits.h"

namespace wavekiln::hip {
namespace {

/// The first whose device properties have a layout that lasts.
constexpr int oldest_major = 6;

std::vector<std::string> usual_folders() {
#if defined(_WIN32)
  return toolkit_folders({"$ROCM_PATH", "$HIP_PATH", "$CONDA_PREFIX"});
#else
  return toolkit_folders({"$ROCM_PATH", "$HIP_PATH", "$CONDA_PREFIX", "/opt/rocm"});
#endif
}

LibrarySearch runtime_search() {
  return {.title = "the HIP runtime",
#if defined(_WIN32)
          .names = {"amdhip64_7.dll", "amdhip64_6.dll"},
#else
          .names = {"libamdhip64.so.7", "libamdhip64.so.6"},
#endif
          .folders = usual_folders(),
          .variable = "WAVEKILN_HIP_RUNTIME",
          .remedy = "on a machine with an AMD GPU, install ROCm 6 or 7"};
}

std::string remedy_for(int status) {
  if (status == error_old_driver) return "update the amdgpu driver";
  for (const char* variable :
       {"HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    if (environment(variable)) return text("check {}, which is set", variable);
  }
  return "check that rocminfo lists a GPU, and that this user or container may open /dev/kfd and "
         "/dev/dri";
}

}  // namespace

LibrarySearch Installation::search(std::string title, const std::string& file,
                                   const char* variable) const {
  const std::filesystem::path beside = std::filesystem::path(folder) / file;
  std::error_code ignored;
  return {.title = std::move(title),
          .names = {std::filesystem::exists(beside, ignored) ? beside.string() : file},
          .folders = usual_folders(),
          .variable = variable,
          .remedy = text("install it from ROCm {}.{}", major, minor)};
}

ErrorCode Runtime::error_code_of(int status) {
  switch (status) {
    case error_out_of_memory: return ErrorCode::out_of_memory;
    case error_old_driver:
    case error_no_device: return ErrorCode::unavailable;
    case error_launch_resources: return ErrorCode::limit_exceeded;
    case error_invalid_image:
    case error_no_binary:
    case error_invalid_kernel_file:
    case error_object_not_loaded: return ErrorCode::compile_failed;
    case error_illegal_address:
    case error_assert:
    case error_launch_failed: return ErrorCode::kernel_fault;
    case error_deinitialized:
    case error_ecc:
    case error_launch_timeout:
    case error_context_destroyed: return ErrorCode::device_lost;
    default: return ErrorCode::device_failure;
  }
}

Runtime::Runtime() {
  const SharedLibrary library(runtime_search());
  library.bind(get_version, "hipRuntimeGetVersion");
  int number = 0;
  get_version(&number);
  installation_ = {number / 10'000'000, number / 100'000 % 100, number % 100'000,
                   std::filesystem::path(library.path()).parent_path().string(),
                   library.find("wavekiln_is_stand_in") != nullptr};
  if (installation_.major < oldest_major) {
    fail(ErrorCode::unavailable, "{} is HIP {}.{}, and {} or later is needed; update ROCm",
         library.path(), installation_.major, installation_.minor, oldest_major);
  }
#define WK_BIND(name, symbol, parameters) library.bind(name, #symbol);
  WK_HIP_RUNTIME_FUNCTIONS(WK_BIND)
#undef WK_BIND
  library.bind(get_error_name, "hipGetErrorName");
  library.bind(get_error_text, "hipGetErrorString");
}

int Runtime::start() const {
  int status = initialize(0);
  int devices = 0;
  if (status == success) status = count_devices(&devices);
  if (status == success && devices == 0) status = error_no_device;
  if (status == success) return devices;
  // Without the kernel's driver, the first call into HIP says that the device is invalid.
  const bool none = status == error_no_device || status == error_invalid_device;
  fail(ErrorCode::unavailable, "the HIP runtime {}: {}; {}",
       none ? "found no GPU" : "did not start", describe(status), remedy_for(status));
}

std::string Runtime::describe(int status) const {
  return text("{} ({})", get_error_name(status), get_error_text(status));
}

void Runtime::check(int status, std::string_view doing) const {
  if (status == success) return;
  // HIP 7 keeps it until it is asked for, and the application would take it for its own.
  take_last_error();
  fail(error_code_of(status), "HIP failed while {}: {}", doing, describe(status));
}

}  // namespace wavekiln::hip
