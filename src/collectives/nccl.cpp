// Loads NCCL 2.13 or later.
#include "collectives/nccl.h"

#include "support/error.h"
#include "support/shared_library.h"
#include "support/toolkits.h"

namespace wavekiln::collectives {

Nccl Nccl::load() {
  const SharedLibrary library({.title = "NCCL",
                               .names = {"libnccl.so.2"},
                               .folders = cuda_folders({"$NCCL_HOME"}),
                               .variable = "WAVEKILN_NCCL",
                               .remedy = "install it, or name its file in WAVEKILN_NCCL"});
  Nccl nccl{};
  library.bind(nccl.get_unique_id, "ncclGetUniqueId");
  library.bind(nccl.init_rank, "ncclCommInitRank");
  library.bind(nccl.destroy, "ncclCommDestroy");
  library.bind(nccl.abort, "ncclCommAbort");
  library.bind(nccl.get_async_error, "ncclCommGetAsyncError");
  library.bind(nccl.get_error_string, "ncclGetErrorString");
  library.bind(nccl.get_last_error, "ncclGetLastError");
  library.bind(nccl.group_start, "ncclGroupStart");
  library.bind(nccl.group_end, "ncclGroupEnd");
  library.bind(nccl.all_reduce, "ncclAllReduce");
  library.bind(nccl.all_gather, "ncclAllGather");
  library.bind(nccl.broadcast, "ncclBroadcast");

  // The back end has loaded it, so its name is enough, wherever it lies.
  const SharedLibrary driver(
      {.title = "the CUDA driver", .names = {"libcuda.so.1"}, .variable = "WAVEKILN_CUDA_DRIVER"});
  driver.bind(nccl.get_stream_context, "cuStreamGetCtx");
  driver.bind(nccl.push_context, "cuCtxPushCurrent_v2");
  driver.bind(nccl.pop_context, "cuCtxPopCurrent_v2");
  driver.bind(nccl.create_event, "cuEventCreate");
  driver.bind(nccl.record_event, "cuEventRecord");
  driver.bind(nccl.query_event, "cuEventQuery");
  driver.bind(nccl.destroy_event, "cuEventDestroy_v2");
  return nccl;
}

std::optional<int> Nccl::data_type(DType type) {
  switch (type) {
    case DType::i8: return 0;
    case DType::u8: return 1;
    case DType::i32: return 2;
    case DType::u32: return 3;
    case DType::i64: return 4;
    case DType::u64: return 5;
    case DType::f16: return 6;
    case DType::f32: return 7;
    case DType::f64: return 8;
    case DType::bf16: return 9;
    default: return std::nullopt;
  }
}

int Nccl::operation(Reduction reduction) {
  switch (reduction) {
    case Reduction::sum: return 0;
    case Reduction::product: return 1;
    case Reduction::max: return 2;
    case Reduction::min: break;
  }
  return 3;
}

std::string Nccl::describe(int status) const {
  const std::string_view warning = get_last_error(nullptr);
  return text("{}{}{}", get_error_string(status), warning.empty() ? "" : ": ", warning);
}

void Nccl::check(int status, std::string_view action) const {
  if (status == 0) return;
  fail(ErrorCode::device_failure, "NCCL could not {}: {}", action, describe(status));
}

void Nccl::check_cuda(int status, std::string_view action) {
  if (status == 0) return;
  fail(ErrorCode::device_failure, "CUDA could not {} for NCCL: error {}", action, status);
}

}  // namespace wavekiln::collectives
