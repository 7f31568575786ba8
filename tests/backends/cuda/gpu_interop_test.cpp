// Memory, streams and graphs that an application makes with the real driver.
#include <wavekiln/wavekiln.h>

#include <bit>

#include "../../../examples/bare_cuda.h"
#include "real_gpu.h"
#include "throws.h"

namespace wavekiln::cuda {
namespace {

using testing::Each;

class GpuInterop : public Gpu {
 protected:
  void SetUp() override {
    Gpu::SetUp();
    if (!gpu) return;
    ordinal = std::stoi(gpu->info().id.substr(std::string_view("cuda:").size()));
    driver.emplace(ordinal);
    driver->call("cuStreamCreate", &stream, unsigned{stream_non_blocking});
    driver->call("cuMemAlloc_v2", &data, bytes);
  }
  void TearDown() override {
    if (!driver) return;
    driver->call("cuStreamDestroy_v2", stream);
    gpu->synchronize();
    driver->call("cuMemFree_v2", data);
  }

  void set(float* address, std::size_t count, float value) {
    driver->call("cuMemsetD32Async", address, std::bit_cast<unsigned>(value), count, stream);
  }
  std::vector<float> read(const float* address, std::size_t count) {
    std::vector<float> host(count);
    driver->call("cuMemcpyDtoHAsync_v2", host.data(), address, count * sizeof(float), stream);
    driver->call("cuStreamSynchronize", stream);
    return host;
  }
  /// Between the application's own calls on its stream, with no wait.
  void expect_doubling(float* address, std::size_t count) {
    const Tensor x = wrap(*gpu, address, DType::f32, {count});
    set(address, count, 3);
    wrap_stream(*gpu, stream).run([&] { add(x, x, {.out = x}); });
    EXPECT_EQ(std::ranges::count(read(address, count), 6), count);
  }
  testing::AssertionResult is_too_long(float* address, std::size_t count) {
    return throws(ErrorCode::invalid_argument, "beyond the end",
                  [&] { wrap(*gpu, address, count); });
  }

  static constexpr std::size_t size = 1 << 20;
  static constexpr std::size_t bytes = size * sizeof(float);
  int ordinal = 0;
  std::optional<BareCuda> driver;
  void* stream = nullptr;
  float* data = nullptr;
};

TEST_F(GpuInterop, DevicePinnedAndManagedMemoryAreWrappedToTheirEnds) {
  float* pinned = nullptr;
  float* managed = nullptr;
  driver->call("cuMemHostAlloc", &pinned, bytes, 0U);
  driver->call("cuMemAllocManaged", &managed, bytes, 1U);
  for (float* const start : {data, pinned, managed}) {
    expect_doubling(start + 1, size - 1);
    EXPECT_TRUE(is_too_long(start + 1, size));
  }
  driver->call("cuMemFreeHost", pinned);
  driver->call("cuMemFree_v2", managed);
}

/// As PyTorch's expandable segments are.
TEST_F(GpuInterop, AWrapMayCrossMappingsButNotLeaveThem) {
  const std::array<int, 8> properties{allocation_pinned, 0, location_device, ordinal};
  const std::array access{location_device, ordinal, 3};
  std::size_t piece = 0;
  driver->call("cuMemGetAllocationGranularity", &piece, &properties, 0);
  char* start = nullptr;
  driver->call("cuMemAddressReserve", &start, 3 * piece, std::size_t{0}, Address{0}, 0ULL);
  for (char* const at : {start, start + piece}) {
    std::uint64_t handle = 0;
    driver->call("cuMemCreate", &handle, piece, &properties, 0ULL);
    driver->call("cuMemMap", at, piece, std::size_t{0}, handle, 0ULL);
    driver->call("cuMemRelease", handle);
  }
  driver->call("cuMemSetAccess", start, 2 * piece, &access, std::size_t{1});
  const std::size_t count = 2 * piece / sizeof(float);
  expect_doubling(reinterpret_cast<float*>(start) + 1, count - 1);
  EXPECT_TRUE(is_too_long(reinterpret_cast<float*>(start) + 1, count));
  for (char* const at : {start, start + piece}) driver->call("cuMemUnmap", at, piece);
  driver->call("cuMemAddressFree", start, 3 * piece);
}

/// In the strictest mode, with kernels that are compiled and temporaries that are made meanwhile.
TEST_F(GpuInterop, OperationsGoIntoTheApplicationsGraph) {
  constexpr std::size_t side = 64;
  const auto matrix = [&] {
    return wrap(*gpu, data + 1, DType::f32, {side, side}, {.owner = std::make_shared<int>()});
  };
  const Tensor weights = fill(gpu->empty(DType::f32, {side, side}), 1. / side);
  fill(matrix(), 0);
  const Tensor beside = fill(gpu->empty(DType::f32, {side}), 1);

  driver->call("cuStreamBeginCapture_v2", stream, 0);
  wrap_stream(*gpu, stream).run([&] {
    const Tensor product = matmul(cast(matrix(), DType::f16), cast(weights, DType::f16));
    add(cast(product, DType::f32), matrix(), {.out = matrix()});
    for (int i = 0; i < 2; ++i) relu(matrix(), {.out = matrix()});
  });
  for (int i = 0; i < 3; ++i) add(beside, beside, {.out = beside});
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "being captured",
                     [&] { wrap_stream(*gpu, stream).synchronize(); }));
  void* graph = nullptr;
  void* executable = nullptr;
  driver->call("cuStreamEndCapture", stream, &graph);
  driver->call("cuGraphInstantiateWithFlags", &executable, graph, 0ULL);
  EXPECT_THAT(read(data + 1, side * side), Each(0));

  const Tensor later = gpu->zeros(DType::f32, {side, side});
  gpu->synchronize();
  set(data + 1, side * side, 1);
  for (int i = 0; i < 3; ++i) driver->call("cuGraphLaunch", executable, stream);
  EXPECT_THAT(read(data + 1, side * side), Each(8));
  EXPECT_THAT(later.download<float>(), Each(0));
  EXPECT_THAT(beside.download<float>(), Each(8));
  driver->call("cuGraphExecDestroy", executable);
  driver->call("cuGraphDestroy", graph);
}

}  // namespace
}  // namespace wavekiln::cuda
