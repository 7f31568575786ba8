// Vendors' libraries as matmul's providers: on its own back end each one's results and order, and
// elsewhere its refusal.
#include "conformance/conformance.h"

namespace {

using wk::DType;

struct Vendor {
  wk::Provider provider;
  std::string library;
  std::string backend;
};

const std::array<Vendor, 3> vendors{{{wk::Provider::cublas, "cuBLAS", "cuda"},
                                     {wk::Provider::hipblas, "hipBLAS", "hip"},
                                     {wk::Provider::mps, "Metal Performance Shaders", "metal"}}};

wk::Provider provider() {
  const auto found = std::ranges::find(vendors, device().info().backend, &Vendor::backend);
  return found != vendors.end() ? found->provider : wk::Provider::wavekiln;
}

void multiply(const wk::Tensor& a, const wk::Tensor& b, const wk::Tensor& c, bool tf32 = false) {
  wk::matmul(a, b, {.tf32 = tf32, .provider = provider(), .out = c});
}

class VendorProduct : public testing::Test {
 protected:
  void SetUp() override {
    if (provider() == wk::Provider::wavekiln) GTEST_SKIP() << "this back end has no provider";
    const wk::Tensor one = numbers(DType::f32, {1, 1, 1});
    try {
      device().prepare([&] { multiply(one, one, one); });
    } catch (const wk::Error& error) {
      if (error.code() != wk::ErrorCode::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }

  /// Small whole numbers, whose sums are exact in every type.
  wk::Tensor numbers(DType type, const wk::Shape& shape) {
    return to_device(type, random_numbers(DType::i8, shape.elements(), ++seed_, -3, 3), shape);
  }

  static std::vector<double> product(const wk::Tensor& a, const wk::Tensor& b) {
    const std::vector<double> x = to_host(a);
    const std::vector<double> y = to_host(b);
    const std::size_t m = a.shape()[1];
    const std::size_t k = a.shape()[2];
    const std::size_t n = b.shape()[2];
    std::vector<double> sums(std::max(a.shape()[0], b.shape()[0]) * m * n);
    for (std::size_t at = 0; at < sums.size(); ++at) {
      const std::size_t row = at / (m * n) % a.shape()[0] * m + at / n % m;
      const std::size_t top = at / (m * n) % b.shape()[0] * k;
      for (std::size_t i = 0; i < k; ++i) sums[at] += x[row * k + i] * y[(top + i) * n + at % n];
    }
    return sums;
  }

  static void check(const wk::Tensor& a, const wk::Tensor& b, DType type, bool tf32 = false) {
    SCOPED_TRACE(to_string(a.shape()) + " by " + to_string(b.shape()));
    const wk::Tensor c =
        device().empty(type, {std::max(a.shape()[0], b.shape()[0]), a.shape()[1], b.shape()[2]});
    ASSERT_NO_THROW(multiply(a, b, c, tf32));
    EXPECT_EQ(to_host(c), product(a, b));
  }

 private:
  unsigned seed_ = 0;
};

// It comes first, so that the library starts while the graph is being recorded.
TEST_F(VendorProduct, AGraphRecordsIt) {
  const wk::Tensor a = numbers(DType::f32, {1, 40, 3000});
  const wk::Tensor b = numbers(DType::f32, {1, 3000, 24});
  const wk::Tensor c = device().zeros(DType::f32, {1, 40, 24});
  const wk::Graph graph(device(), [&] { multiply(a, b, c); });
  EXPECT_THAT(to_host(c), testing::Each(0));
  for (int turn = 0; turn < 2; ++turn) {
    a.copy_from(numbers(DType::f32, a.shape()));
    graph.launch();
    EXPECT_EQ(to_host(c), product(a, b));
  }
}

TEST_F(VendorProduct, ItTakesEachTypeInEachLayout) {
  const std::pair<DType, DType> types[] = {{DType::f16, DType::f16},  {DType::bf16, DType::bf16},
                                           {DType::bf16, DType::f32}, {DType::f32, DType::f32},
                                           {DType::f64, DType::f64},  {DType::i8, DType::i32}};
  for (const auto& [in, out] : types) {
    SCOPED_TRACE(to_string(in));
    if (provider() == wk::Provider::mps && in != DType::f16 && in != DType::f32) continue;
    check(numbers(in, {1, 33, 19}), numbers(in, {1, 19, 7}), out);
    check(numbers(in, {3, 20, 8}).transposed(), numbers(in, {1, 12, 20}).transposed(), out);
    check(numbers(in, {1, 9, 30}).slice(2, 3, 17), numbers(in, {2, 17, 5}), out);
    check(numbers(in, {1, 1, 6}).broadcast_to({1, 5, 6}), numbers(in, {1, 6, 1}), out);
    check(numbers(in, {2, 1, 9}), numbers(in, {2, 9, 3}), out, /*tf32=*/true);
    check(numbers(in, {1, 5, 32}), numbers(in, {1, 16, 32}).transposed(), out);
    check(numbers(in, {1, 3, 0}), numbers(in, {1, 0, 2}), out);
  }
}

TEST_F(VendorProduct, ABiasAndAnActivationFollowIt) {
  const wk::Tensor a = numbers(DType::f16, {1, 5, 11});
  const wk::Tensor b = numbers(DType::f16, {1, 11, 3});
  const wk::Tensor bias = to_device(DType::f32, {1, 2, 3}, {3});
  std::vector<double> expected = product(a, b);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    expected[i] = std::max(expected[i] + static_cast<double>(i % 3 + 1), 0.0);
  }
  EXPECT_EQ(to_host(wk::matmul(
                a, b, {.bias = bias, .activation = wk::Activation::relu, .provider = provider()})),
            expected);
}

TEST_F(VendorProduct, ItIsOrderedWithWorkOnOtherQueues) {
  const wk::Tensor a = numbers(DType::f32, {1, 256, 256});
  const wk::Tensor between = device().zeros(DType::f32, a.shape());
  const wk::Tensor c = device().zeros(DType::f32, a.shape());
  const wk::Queue first(device());
  const wk::Queue second(device());
  first.run([&] {
    for (int i = 0; i < 20; ++i) multiply(a, a, c);
    multiply(a, a, between);
  });
  second.run([&] { multiply(between, a, c); });
  EXPECT_EQ(to_host(c), product(to_device(DType::f32, product(a, a), a.shape()), a));
}

TEST(VendorProductRefusal, NamesTheBackEndOrTheTypes) {
  const wk::Tensor a = device().zeros(DType::i32, {1, 2, 2});
  for (const Vendor& vendor : vendors) {
    const std::string words = device().info().backend == vendor.backend
                                  ? " does not multiply i32 into i32"
                                  : " works only on " + vendor.backend + ", but the tensors are on";
    EXPECT_TRUE(throws(wk::ErrorCode::unsupported, vendor.library + words,
                       [&] { wk::matmul(a, a, {.provider = vendor.provider}); }));
  }
}

}  // namespace
