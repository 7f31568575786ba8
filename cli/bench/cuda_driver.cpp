// Loads the CUDA driver, and binds each function to the symbol its header would pick.
#include "cli/bench/cuda_driver.h"

#include "support/error.h"
#include "support/shared_library.h"

namespace wavekiln::cli {
namespace {

CudaDriver load_driver() {
  const SharedLibrary library({.title = "the CUDA driver",
                               .names = {"libcuda.so.1", "nvcuda.dll"},
                               .folders = {"/usr/lib/wsl/lib", "/usr/local/nvidia/lib64"},
                               .variable = "WAVEKILN_CUDA_DRIVER",
                               .remedy = "install the NVIDIA driver to compare with cuBLAS"});
  CudaDriver driver{};
  library.bind(driver.init, "cuInit");
  library.bind(driver.error_string, "cuGetErrorString");
  library.bind(driver.device_count, "cuDeviceGetCount");
  library.bind(driver.device_at, "cuDeviceGet");
  library.bind(driver.device_name, "cuDeviceGetName");
  library.bind(driver.retain_context, "cuDevicePrimaryCtxRetain");
  library.bind(driver.release_context, "cuDevicePrimaryCtxRelease_v2");
  library.bind(driver.push_context, "cuCtxPushCurrent_v2");
  library.bind(driver.pop_context, "cuCtxPopCurrent_v2");
  library.bind(driver.allocate, "cuMemAlloc_v2");
  library.bind(driver.free, "cuMemFree_v2");
  library.bind(driver.copy_to_device, "cuMemcpyHtoD_v2");
  library.bind(driver.copy_to_host, "cuMemcpyDtoH_v2");
  library.bind(driver.copy_on_device, "cuMemcpyDtoD_v2");
  library.bind(driver.create_stream, "cuStreamCreate");
  library.bind(driver.destroy_stream, "cuStreamDestroy_v2");
  library.bind(driver.begin_capture, "cuStreamBeginCapture_v2");
  library.bind(driver.end_capture, "cuStreamEndCapture");
  library.bind(driver.destroy_graph, "cuGraphDestroy");
  library.bind(driver.instantiate, "cuGraphInstantiateWithFlags");
  library.bind(driver.launch_executable, "cuGraphLaunch");
  library.bind(driver.destroy_executable, "cuGraphExecDestroy");
  library.bind(driver.create_event, "cuEventCreate");
  library.bind(driver.destroy_event, "cuEventDestroy_v2");
  library.bind(driver.record_event, "cuEventRecord");
  library.bind(driver.wait_for_event, "cuEventSynchronize");
  // Only the newest drivers have its _v2, which takes the same arguments.
  library.bind(driver.elapsed_milliseconds, "cuEventElapsedTime");
  driver.check(driver.init(0), "start");
  return driver;
}

}  // namespace

const CudaDriver& CudaDriver::get() {
  static const CudaDriver driver = load_driver();
  return driver;
}

void CudaDriver::check(int result, const char* action) const {
  if (result == 0) return;
  const char* words = nullptr;
  error_string(result, &words);
  fail(ErrorCode::device_failure, "the CUDA driver could not {} for cuBLAS: {} ({})", action,
       words != nullptr ? words : "unknown error", result);
}

}  // namespace wavekiln::cli
