// The few functions of the CUDA driver (cuda.h) and of cuBLAS (cublas_api.h) that the peer calls,
// declared here so that the command builds with no toolkit. Enumerations pass as int.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavekiln::cli {

struct CudaDriver {
  using Address = std::uint64_t;
  static constexpr int capture_this_thread = 1;  // CU_STREAM_CAPTURE_MODE_THREAD_LOCAL

  int (*init)(unsigned flags);
  int (*error_string)(int error, const char** words);
  int (*device_count)(int* count);
  int (*device_at)(int* device, int ordinal);
  int (*device_name)(char* name, int room, int device);
  int (*retain_context)(void** context, int device);
  int (*release_context)(int device);
  int (*push_context)(void* context);
  int (*pop_context)(void** context);
  int (*allocate)(Address* address, std::size_t bytes);
  int (*free)(Address address);
  int (*copy_to_device)(Address to, const void* from, std::size_t bytes);
  int (*copy_to_host)(void* to, Address from, std::size_t bytes);
  int (*copy_on_device)(Address to, Address from, std::size_t bytes);
  int (*create_stream)(void** stream, unsigned flags);
  int (*destroy_stream)(void* stream);
  int (*begin_capture)(void* stream, int mode);
  int (*end_capture)(void* stream, void** graph);
  int (*destroy_graph)(void* graph);
  int (*instantiate)(void** executable, void* graph, std::uint64_t flags);
  int (*launch_executable)(void* executable, void* stream);
  int (*destroy_executable)(void* executable);
  int (*create_event)(void** event, unsigned flags);
  int (*destroy_event)(void* event);
  int (*record_event)(void* event, void* stream);
  int (*wait_for_event)(void* event);
  int (*elapsed_milliseconds)(float* milliseconds, void* start, void* end);

  /// Loads the driver at first use. Throws `unavailable`.
  static const CudaDriver& get();
  /// Throws unless `result` is CUDA_SUCCESS.
  void check(int result, const char* action) const;
};

struct Cublas {
  static constexpr int not_transposed = 0;             // CUBLAS_OP_N
  static constexpr int transposed = 1;                 // CUBLAS_OP_T
  static constexpr int default_algorithm = -1;         // CUBLAS_GEMM_DEFAULT
  static constexpr int compute_f32 = 68;               // CUBLAS_COMPUTE_32F
  static constexpr int compute_f64 = 70;               // CUBLAS_COMPUTE_64F
  static constexpr int compute_tf32 = 77;              // CUBLAS_COMPUTE_32F_FAST_TF32
  static constexpr int scalars_on_device = 1;          // CUBLAS_POINTER_MODE_DEVICE
  static constexpr int full_precision_reduction = 16;  // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_...
  // cudaDataType, from library_types.h
  static constexpr int f32 = 0;
  static constexpr int f64 = 1;
  static constexpr int f16 = 2;
  static constexpr int bf16 = 14;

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
  int (*dot)(void* handle, int size, const void* x, int x_type, int x_step, const void* y,
             int y_type, int y_step, void* result, int result_type, int execution_type);
  int (*saxpy)(void* handle, int size, const float* alpha, const void* x, int x_step, void* y,
               int y_step);

  /// Loads cuBLAS at first use. Throws `unavailable`.
  static const Cublas& get();
  /// Throws unless `status` is CUBLAS_STATUS_SUCCESS.
  void check(int status, const char* action) const;
};

}  // namespace wavekiln::cli
