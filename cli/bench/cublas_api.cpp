// Loads the CUDA driver and cuBLAS, and binds each function to the symbol its header would pick.
#include "cli/bench/cublas_api.h"

#include "support/error.h"
#include "support/host.h"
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

Cublas load_cublas() {
  std::vector<std::string> folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto toolkit = environment(variable)) {
      for (const char* below : {"/lib64", "/lib", "/bin"}) folders.push_back(*toolkit + below);
    }
  }
  folders.insert(folders.end(), {"/usr/local/cuda/lib64", "/opt/cuda/lib64"});
  const SharedLibrary library(
      {.title = "cuBLAS",
       .names = {"libcublas.so.13", "libcublas.so.12", "cublas64_13.dll", "cublas64_12.dll"},
       .folders = folders,
       .variable = "WAVEKILN_CUBLAS",
       .remedy = "install the CUDA toolkit to compare with it"});
  Cublas cublas{};
  library.bind(cublas.create, "cublasCreate_v2");
  library.bind(cublas.destroy, "cublasDestroy_v2");
  library.bind(cublas.version, "cublasGetVersion_v2");
  library.bind(cublas.status_string, "cublasGetStatusString");
  library.bind(cublas.set_stream, "cublasSetStream_v2");
  library.bind(cublas.set_workspace, "cublasSetWorkspace_v2");
  library.bind(cublas.set_math_mode, "cublasSetMathMode");
  library.bind(cublas.set_pointer_mode, "cublasSetPointerMode_v2");
  library.bind(cublas.gemm, "cublasGemmEx");
  library.bind(cublas.dot, "cublasDotEx");
  library.bind(cublas.saxpy, "cublasSaxpy_v2");
  return cublas;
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

const Cublas& Cublas::get() {
  static const Cublas cublas = load_cublas();
  return cublas;
}

void Cublas::check(int status, const char* action) const {
  if (status == 0) return;
  fail(ErrorCode::device_failure, "cuBLAS could not {}: {}", action, status_string(status));
}

}  // namespace wavekiln::cli
