// The few functions of the CUDA driver (cuda.h) that the cuBLAS peer calls, declared here so that
// the command builds with no toolkit. Enumerations pass as int.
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

}  // namespace wavekiln::cli
