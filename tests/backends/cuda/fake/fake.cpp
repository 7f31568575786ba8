// The functions of the stand-in that give or record something.
#include "fake.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

using namespace wavekiln::cuda;
using fake::call;
using fake::state;

fake::State& fake::state() {
  static State instance;
  return instance;
}

int fake::call(const char* symbol) {
  const std::string_view name = symbol;
  auto count = state().calls.find(name);
  if (count == state().calls.end()) count = state().calls.emplace(name, 0).first;
  ++count->second;
  for (const char* prefix :
       {"cuMem", "cuStream", "cuEvent", "cuModule", "cuLaunch", "cuFunc", "cuGraph"}) {
    if (!name.starts_with(prefix)) continue;
    if (state().current_contexts == 0) ++state().calls_without_context;
    if (state().capture_mode == capture_relaxed) continue;
    ++(name == "cuLaunchKernel" ? state().launches_in_strict_mode : state().calls_in_strict_mode);
  }
  const auto failure = state().failures.find(name);
  if (failure == state().failures.end() || failure->second.second-- <= 0) return success;
  return failure->second.first;
}

namespace {

template <class T>
int give(T* result, std::type_identity_t<T> value, const char* symbol) {
  const int status = call(symbol);
  if (status == success) *result = value;
  return status;
}

template <class T>
int create(T** handle, const char* symbol) {
  return give(handle, reinterpret_cast<T*>(&state()), symbol);
}

Address next_address() {
  static Address address = 0;
  return address += 1 << 20;
}

int attribute(int which, int device) {
  const int capability = state().capabilities.at(static_cast<std::size_t>(device));
  switch (which) {
    case attribute_major: return capability / 10;
    case attribute_minor: return capability % 10;
    case attribute_multiprocessors: return 10;
    case attribute_integrated: return 0;
    case attribute_shared_bytes: return 48 * 1024;
    case attribute_shared_opt_in: return 227 * 1024;
    case attribute_memory_pools: return state().pools ? 1 : 0;
    default: return 1024;
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

fake::State* fake_cuda_state() { return &state(); }

int cuDriverGetVersion(int* version) { return give(version, state().driver_version, __func__); }
int cuGetErrorName(int status, const char** name) {
  static std::string kept;
  kept = "CUDA_ERROR_" + std::to_string(status);
  return give(name, kept.c_str(), __func__);
}
int cuGetErrorString(int /*status*/, const char** words) { return give(words, "words", __func__); }
int cuDeviceGetCount(int* count) {
  return give(count, static_cast<int>(state().capabilities.size()), __func__);
}
int cuDeviceGet(int* device, int ordinal) { return give(device, ordinal, __func__); }
int cuDeviceGetName(char* name, int /*room*/, int device) {
  std::ranges::copy("Fake " + std::to_string(device), name);
  return call(__func__);
}
int cuDeviceGetUuid(Uuid* uuid, int device) {
  return give(uuid, {{0xAB, static_cast<std::uint8_t>(device), 2, 3, 4, 5, 6, 7, 8, 9, 10}},
              __func__);
}
int cuDeviceTotalMem_v2(std::size_t* bytes, int /*device*/) {
  return give(bytes, 1 << 30, __func__);
}
int cuDeviceGetAttribute(int* value, int which, int device) {
  return give(value, attribute(which, device), __func__);
}

int cuDevicePrimaryCtxRetain(ContextHandle* context, int /*device*/) {
  return create(context, __func__);
}
int cuCtxPushCurrent_v2(ContextHandle /*context*/) {
  ++state().current_contexts;
  return call(__func__);
}
int cuCtxPopCurrent_v2(ContextHandle* /*context*/) {
  --state().current_contexts;
  return call(__func__);
}
int cuStreamCreate(StreamHandle* stream, unsigned /*flags*/) { return create(stream, __func__); }
int cuStreamGetCtx(StreamHandle stream, ContextHandle* context) {
  if (stream == state().stream_of_another_context) return give(context, nullptr, __func__);
  return create(context, __func__);
}
int cuStreamIsCapturing(StreamHandle stream, int* status) {
  return give(status, stream != nullptr && stream == state().captured_stream ? 1 : 0, __func__);
}
int cuThreadExchangeStreamCaptureMode(int* mode) {
  std::swap(*mode, state().capture_mode);
  return success;
}
int cuPointerGetAttributes(unsigned count, int* which, void** answers, Address address) {
  const auto found = std::ranges::find_if(state().ranges, [&](const fake::Range& range) {
    return address - range.start < range.bytes;
  });
  const bool known = found != state().ranges.end();
  const fake::Range range =
      known ? *found : fake::Range{.type = 0, .ordinal = -2, .has_context = false};
  for (unsigned i = 0; i < count; ++i) {
    const auto answer = [&](auto value) { std::memcpy(answers[i], &value, sizeof value); };
    switch (which[i]) {
      case pointer_context: answer(range.has_context ? std::bit_cast<Address>(&state()) : 0); break;
      case pointer_memory_type: answer(range.type); break;
      case pointer_on_device: answer(known ? address : 0); break;
      case pointer_is_managed: answer(range.managed); break;
      case pointer_ordinal: answer(range.ordinal); break;
      case pointer_range_start: answer(range.start); break;
      case pointer_range_size: answer(range.bytes); break;
      default: return 1;
    }
  }
  return call(__func__);
}
int cuEventCreate(EventHandle* event, unsigned /*flags*/) { return create(event, __func__); }
int cuMemPoolCreate(PoolHandle* pool, const PoolProperties* /*properties*/) {
  return create(pool, __func__);
}
int cuModuleLoadData(ModuleHandle* module, const void* /*image*/) {
  return create(module, __func__);
}
int cuMemHostAlloc(void** data, std::size_t /*bytes*/, unsigned /*flags*/) {
  return create(data, __func__);
}
int cuStreamEndCapture(StreamHandle /*stream*/, GraphHandle* graph) {
  return create(graph, __func__);
}
int cuGraphInstantiateWithFlags(ExecutableHandle* executable, GraphHandle /*graph*/,
                                std::uint64_t /*flags*/) {
  return create(executable, __func__);
}
int cuMemAlloc_v2(Address* address, std::size_t /*bytes*/) {
  return give(address, next_address(), __func__);
}
int cuMemAllocFromPoolAsync(Address* address, std::size_t /*bytes*/, PoolHandle /*pool*/,
                            StreamHandle /*stream*/) {
  return give(address, next_address(), __func__);
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* groups, FunctionHandle /*function*/,
                                                int /*threads*/, std::size_t /*shared_bytes*/) {
  return give(groups, 1, __func__);
}
int cuFuncSetAttribute(FunctionHandle /*function*/, int /*which*/, int value) {
  return give(&state().dynamic_shared_limit, value, __func__);
}

int cuLaunchKernel(FunctionHandle /*function*/, unsigned x, unsigned y, unsigned z,
                   unsigned /*size_x*/, unsigned /*size_y*/, unsigned /*size_z*/,
                   unsigned shared_bytes, StreamHandle stream, void** arguments, void** /*extra*/) {
  fake::Launch& launch =
      state().launches.emplace_back(fake::Launch{{x, y, z}, shared_bytes, stream});
  for (const std::size_t position : state().recorded_arguments) {
    std::memcpy(launch.wide_arguments.emplace_back().data(), arguments[position], 16);
  }
  return call(__func__);
}

int cuTensorMapEncodeTiled(TensorMap* /*map*/, int /*type*/, unsigned /*rank*/, void* data,
                           const std::uint64_t* sides, const std::uint64_t* strides,
                           const std::uint32_t* /*box*/, const std::uint32_t* /*steps*/,
                           int /*interleave*/, int /*swizzle*/, int /*promotion*/, int /*fill*/) {
  state().maps.push_back(
      {std::bit_cast<Address>(data), {sides[0], sides[1], sides[2]}, {strides[0], strides[1]}});
  return call(__func__);
}

const char* nvrtcGetErrorString(int /*status*/) { return "NVRTC_ERROR_FAKE"; }
int nvrtcVersion(int* major, int* minor) {
  *minor = 0;
  return give(major, state().nvrtc_major, __func__);
}
int nvrtcGetNumSupportedArchs(int* count) {
  return give(count, static_cast<int>(state().architectures.size()), __func__);
}
int nvrtcGetSupportedArchs(int* architectures) {
  std::ranges::copy(state().architectures, architectures);
  return call(__func__);
}
int nvrtcCompileProgram(ProgramHandle /*program*/, int /*count*/, const char* const* options) {
  state().architecture_option = options[0];
  return call(__func__);
}
int nvrtcGetCUBINSize(ProgramHandle /*program*/, std::size_t* size) {
  return give(size, 1, __func__);
}
int nvrtcGetPTXSize(ProgramHandle /*program*/, std::size_t* size) {
  return give(size, 1, __func__);
}
}
// NOLINTEND(readability-identifier-naming)
