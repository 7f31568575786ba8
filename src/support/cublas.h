// The few functions of cuBLAS (cublas_api.h) that the provider and the benchmarks call, declared
// here so that building needs no toolkit. Enumerations pass as int.
#pragma once

#include <wavekiln/dtype.h>

#include <cstddef>

namespace wavekiln {

struct Cublas {
  static constexpr int not_transposed = 0;             // CUBLAS_OP_N
  static constexpr int transposed = 1;                 // CUBLAS_OP_T
  static constexpr int default_algorithm = -1;         // CUBLAS_GEMM_DEFAULT
  static constexpr int scalars_on_device = 1;          // CUBLAS_POINTER_MODE_DEVICE
  static constexpr int full_precision_reduction = 16;  // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_...

  /// The cudaDataType of f16, bf16, f32, f64, i8 or i32.
  static int data_type(DType type);
  /// The cublasComputeType_t that sums products of those as Wavekiln does.
  static int compute_type(DType factors, bool tf32);

  int (*create)(void** handle);
  int (*destroy)(void* handle);
  int (*version)(void* handle, int* version);
  const char* (*status_string)(int status);
  int (*set_stream)(void* handle, void* stream);
  int (*set_workspace)(void* handle, void* workspace, std::size_t bytes);
  int (*set_math_mode)(void* handle, int mode);
  int (*set_pointer_mode)(void* handle, int mode);
  int (*gemm)(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
              const void* alpha, const void* a, int a_type, int a_stride, const void* b, int b_type,
              int b_stride, const void* beta, void* c, int c_type, int c_stride, int compute_type,
              int algorithm);
  int (*batched_gemm)(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                      const void* alpha, const void* a, int a_type, int a_stride,
                      long long a_batch_stride, const void* b, int b_type, int b_stride,
                      long long b_batch_stride, const void* beta, void* c, int c_type, int c_stride,
                      long long c_batch_stride, int batches, int compute_type, int algorithm);
  int (*dot)(void* handle, int size, const void* x, int x_type, int x_step, const void* y,
             int y_type, int y_step, void* result, int result_type, int execution_type);
  int (*saxpy)(void* handle, int size, const float* alpha, const void* x, int x_step, void* y,
               int y_step);

  /// Throws `unavailable`.
  static Cublas load();
  /// Throws unless `status` is CUBLAS_STATUS_SUCCESS.
  void check(int status, const char* action) const;
};

}  // namespace wavekiln
