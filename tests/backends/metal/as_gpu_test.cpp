// The calls by which Apple's runtime is reached, and the kernels that only a GPU is given.
#include "backends/metal/fixture.h"

namespace wavekiln::test {
namespace {

class AsGpu : public OnStandIn {
  ScopedVariable front_{"WAVEKILN_METAL_LIBRARY", IOS_FRONT};
};
INSTANTIATE_TEST_SUITE_P(Metal, AsGpu, testing::Values("apple", "mac"));

TEST_P(AsGpu, AStructureComesBackWhole) {
  const DeviceInfo info = open_device("metal").info();
  EXPECT_EQ(info.kind, is_apple() ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu);
  EXPECT_EQ(info.max_group_size.x, 1024);
  EXPECT_EQ(info.max_group_size.y, 1024);
  EXPECT_EQ(info.max_group_size.z, 1024);
}

/// Small whole numbers, whose products every type holds exactly.
template <class T>
void expect_exact_product(const Device& device, Provider provider) {
  constexpr std::size_t rows = 130;
  constexpr std::size_t depth = 100;
  constexpr std::size_t cols = 70;
  const auto left = [](std::size_t i) { return static_cast<float>(i * i % 7 % 3) - 1; };
  const auto right = [](std::size_t i) { return static_cast<float>(i * i % 11 % 3) - 1; };
  const auto upload = [&](const auto& element, const Shape& shape) {
    std::vector<T> values;
    for (std::size_t i = 0; i < shape[0] * shape[1]; ++i) values.push_back(T(element(i)));
    return Tensor(device.upload(values), shape);
  };
  const std::vector<T> product =
      matmul(upload(left, {rows, depth}), upload(right, {depth, cols}), {.provider = provider})
          .template download<T>();
  for (std::size_t i = 0; i < rows * cols; ++i) {
    float sum = 0;
    for (std::size_t k = 0; k < depth; ++k) {
      sum += left(i / cols * depth + k) * right(k * cols + i % cols);
    }
    ASSERT_EQ(static_cast<float>(product.at(i)), sum) << "at " << i;
  }
}

TEST_P(AsGpu, ProductsInAGpusTilesAreRight) {
  const Device device = open_device("metal");
  expect_exact_product<float>(device, {});
  expect_exact_product<Float16>(device, {});
  expect_exact_product<BFloat16>(device, {});
  expect_exact_product<float>(device, Provider::mps);
}

}  // namespace
}  // namespace wavekiln::test
