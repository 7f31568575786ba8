// A stand-in for the CUDA driver and cuBLAS that computes on the host. NVIDIA's headers give its
// functions their symbols, signatures and constants. Only the second of its two cards works.
#include <cublas_v2.h>
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace {

int held = 0;
int context_depth = 0;
float clock_milliseconds = 0;
bool tf32 = false;
bool has_workspace = false;
CUstream cublas_stream = nullptr;
/// Here a graph is the time that its calls take.
float* captured = nullptr;
cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;

CUresult hold(int change) {
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  held += change;
  return CUDA_SUCCESS;
}

cublasStatus_t ran(bool as_expected) {
  (captured != nullptr ? *captured : clock_milliseconds) += 1;
  return as_expected && context_depth > 0 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

template <class Function>
void with_element(cudaDataType type, Function function) {
  if (type == CUDA_R_16F) function(__half{});
  if (type == CUDA_R_16BF) function(__nv_bfloat16{});
  if (type == CUDA_R_32F) function(float{});
  if (type == CUDA_R_64F) function(double{});
}

double load(const void* array, cudaDataType type, int index) {
  double value = 0;
  with_element(type, [&]<class T>(T) { value = static_cast<const T*>(array)[index]; });
  return value;
}

void store(void* array, cudaDataType type, int index, double value) {
  with_element(type, [&]<class T>(T) { static_cast<T*>(array)[index] = static_cast<T>(value); });
}

cudaDataType accumulator_for(cudaDataType type) {
  return type == CUDA_R_64F ? CUDA_R_64F : CUDA_R_32F;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" int fake_resources_held() { return held + context_depth; }
extern "C" bool fake_used_tf32() { return tf32; }

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult /*error*/, const char** words) {
  *words = "refused by the stand-in";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  *count = 2;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = 100 + ordinal;
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  std::snprintf(name, room, "NVIDIA %s", device == 100 ? "First" : "Second");
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = reinterpret_cast<CUcontext>(&held);
  ++held;
  return device == 101 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  --held;
  return CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext /*context*/) {
  ++context_depth;
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  --context_depth;
  return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  *address = reinterpret_cast<CUdeviceptr>(std::malloc(bytes));
  return hold(1);
}
CUresult cuMemFree(CUdeviceptr address) {
  std::free(reinterpret_cast<void*>(address));
  return hold(-1);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  return hold(0);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  std::memcpy(to, reinterpret_cast<void*>(from), bytes);
  return hold(0);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return cuMemcpyHtoD(to, reinterpret_cast<void*>(from), bytes);
}
CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  *stream = reinterpret_cast<CUstream>(&captured);
  return flags == CU_STREAM_DEFAULT ? hold(1) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuStreamDestroy(CUstream /*stream*/) { return hold(-1); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
  captured = new float(0);
  const bool ready = stream != nullptr && stream == cublas_stream && has_workspace;
  return ready && mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL ? hold(0) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuStreamEndCapture(CUstream /*stream*/, CUgraph* graph) {
  *graph = reinterpret_cast<CUgraph>(std::exchange(captured, nullptr));
  return hold(1);
}
CUresult cuGraphDestroy(CUgraph graph) {
  delete reinterpret_cast<float*>(graph);
  return hold(-1);
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph,
                                     unsigned long long /*flags*/) {
  *executable = reinterpret_cast<CUgraphExec>(new float(*reinterpret_cast<float*>(graph)));
  return hold(1);
}
CUresult cuGraphLaunch(CUgraphExec executable, CUstream /*stream*/) {
  clock_milliseconds += *reinterpret_cast<float*>(executable);
  return hold(0);
}
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  delete reinterpret_cast<float*>(executable);
  return hold(-1);
}
CUresult cuEventCreate(CUevent* event, unsigned flags) {
  *event = reinterpret_cast<CUevent>(new float);
  return flags == CU_EVENT_DEFAULT ? hold(1) : CUDA_ERROR_INVALID_VALUE;
}
CUresult cuEventDestroy(CUevent event) {
  delete reinterpret_cast<float*>(event);
  return hold(-1);
}
CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  *reinterpret_cast<float*>(event) = clock_milliseconds;
  return hold(0);
}
CUresult cuEventSynchronize(CUevent /*event*/) { return hold(0); }
// The symbol that drivers of every age have.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  *milliseconds = *reinterpret_cast<float*>(end) - *reinterpret_cast<float*>(start);
  return hold(0);
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = reinterpret_cast<cublasHandle_t>(&held);
  tf32 = false;
  math_mode = CUBLAS_DEFAULT_MATH;
  pointer_mode = CUBLAS_POINTER_MODE_HOST;
  return ran(hold(1) == CUDA_SUCCESS);
}
cublasStatus_t cublasDestroy(cublasHandle_t /*handle*/) { return ran(hold(-1) == CUDA_SUCCESS); }
cublasStatus_t cublasGetVersion(cublasHandle_t /*handle*/, int* version) {
  *version = CUBLAS_VERSION;
  return CUBLAS_STATUS_SUCCESS;
}
const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "refused by the stand-in"; }
cublasStatus_t cublasSetStream(cublasHandle_t /*handle*/, cudaStream_t stream) {
  cublas_stream = stream;
  has_workspace = false;  // As its manual says.
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void* workspace, size_t /*bytes*/) {
  has_workspace = workspace != nullptr;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetMathMode(cublasHandle_t /*handle*/, cublasMath_t mode) {
  math_mode = mode;
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasSetPointerMode(cublasHandle_t /*handle*/, cublasPointerMode_t mode) {
  pointer_mode = mode;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmEx(cublasHandle_t /*handle*/, cublasOperation_t a_form,
                            cublasOperation_t b_form, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int a_stride, const void* b,
                            cudaDataType b_type, int b_stride, const void* beta, void* c,
                            cudaDataType c_type, int c_stride, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm) {
  const cudaDataType scalar = accumulator_for(c_type);
  for (int col = 0; col < n; ++col) {
    for (int row = 0; row < m; ++row) {
      double sum = 0;
      for (int i = 0; i < k; ++i) {
        const int at = a_form == CUBLAS_OP_T ? i + row * a_stride : row + i * a_stride;
        sum += load(a, a_type, at) * load(b, b_type, i + col * b_stride);
      }
      store(c, c_type, row + col * c_stride, load(alpha, scalar, 0) * sum);
    }
  }
  tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  return ran(
      b_form == CUBLAS_OP_N && load(beta, scalar, 0) == 0 &&
      (tf32 || compute == (scalar == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)) &&
      algorithm == CUBLAS_GEMM_DEFAULT && pointer_mode == CUBLAS_POINTER_MODE_HOST &&
      math_mode == CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

// The loader binds it for matmul's provider; the peer times no batches.
cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t, cublasOperation_t, cublasOperation_t, int,
                                          int, int, const void*, const void*, cudaDataType, int,
                                          long long, const void*, cudaDataType, int, long long,
                                          const void*, void*, cudaDataType, int, long long, int,
                                          cublasComputeType_t, cublasGemmAlgo_t) {
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasDotEx(cublasHandle_t /*handle*/, int size, const void* x, cudaDataType x_type,
                           int x_step, const void* y, cudaDataType y_type, int y_step, void* result,
                           cudaDataType result_type, cudaDataType execution_type) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += load(x, x_type, i * x_step) * load(y, y_type, i * y_step);
  store(result, result_type, 0, sum);
  return ran(execution_type == accumulator_for(x_type) &&
             pointer_mode == CUBLAS_POINTER_MODE_DEVICE);
}

cublasStatus_t cublasSaxpy(cublasHandle_t /*handle*/, int size, const float* alpha, const float* x,
                           int x_step, float* y, int y_step) {
  for (int i = 0; i < size; ++i) y[i * y_step] += *alpha * x[i * x_step];
  return ran(pointer_mode == CUBLAS_POINTER_MODE_HOST);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
