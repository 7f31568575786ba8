// Loads cuBLAS, and binds each function to the symbol that its header would pick.
#include "support/cublas.h"

#include "support/error.h"
#include "support/shared_library.h"
#include "support/toolkits.h"

namespace wavekiln {

int Cublas::data_type(DType type) {
  switch (type) {
    case DType::f32: return 0;    // CUDA_R_32F
    case DType::f64: return 1;    // CUDA_R_64F
    case DType::f16: return 2;    // CUDA_R_16F
    case DType::i8: return 3;     // CUDA_R_8I
    case DType::i32: return 10;   // CUDA_R_32I
    case DType::bf16: return 14;  // CUDA_R_16BF
    default: internal_error("cuBLAS is given only its own types");
  }
}

int Cublas::compute_type(DType factors, bool tf32) {
  if (factors == DType::f64) return 70;            // CUBLAS_COMPUTE_64F
  if (factors == DType::i8) return 72;             // CUBLAS_COMPUTE_32I
  return tf32 && factors == DType::f32 ? 77 : 68;  // CUBLAS_COMPUTE_32F_FAST_TF32, _32F
}

Cublas Cublas::load() {
  const SharedLibrary library(
      {.title = "cuBLAS",
       .names = {"libcublas.so.13", "libcublas.so.12", "cublas64_13.dll", "cublas64_12.dll"},
       .folders = cuda_folders(),
       .variable = "WAVEKILN_CUBLAS",
       .remedy = "install the CUDA toolkit"});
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
  library.bind(cublas.batched_gemm, "cublasGemmStridedBatchedEx");
  library.bind(cublas.dot, "cublasDotEx");
  library.bind(cublas.saxpy, "cublasSaxpy_v2");
  return cublas;
}

void Cublas::check(int status, const char* action) const {
  constexpr int alloc_failed = 3;
  constexpr int arch_mismatch = 8;
  constexpr int not_supported = 15;
  if (status == 0) return;
  ErrorCode code = status == alloc_failed ? ErrorCode::out_of_memory : ErrorCode::device_failure;
  if (status == arch_mismatch || status == not_supported) code = ErrorCode::unsupported;
  fail(code, "cuBLAS could not {}: {}", action, status_string(status));
}

}  // namespace wavekiln
