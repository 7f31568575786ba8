// Products of every element type that tensor cores take, and the loops and views that their
// lowerings treat apart. Elements are small integers, so results are exact.
#include "conformance/conformance.h"

namespace {

using std::size_t;
using std::uint32_t;
using wk::DType;
using wk::Float16;
using wk::Matrix;
using Numbers = std::vector<double>;

Numbers small_integers(size_t count, unsigned seed, double low = -3) {
  Numbers values = random_numbers(DType::f64, count, seed, low, low + 6);
  for (double& value : values) value = std::round(value);
  return values;
}

Numbers product(const Numbers& a, const Numbers& b, size_t k) {
  const size_t n = b.size() / k;
  Numbers c(a.size() / k * n);
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t col = 0; col < n; ++col) c[i / k * n + col] += a[i] * b[i % k * n + col];
  }
  return c;
}

wk::Tensor matrix(DType type, const Numbers& values, size_t rows, bool transposed = false) {
  const size_t cols = values.size() / rows;
  if (!transposed) return to_device(type, values, {rows, cols});
  Numbers swapped(values.size());
  for (size_t i = 0; i < values.size(); ++i) swapped[i % cols * rows + i / cols] = values[i];
  return to_device(type, swapped, {cols, rows});
}

/// Each side ends within a tile, and all rows are aligned.
template <class T, class Sum>
void expect_product(const wk::MmaSchedule& tile, bool transposed, double low = -3) {
  const wk::Kernel kernel = [=](Matrix<const T> a, Matrix<const T> b, Matrix<Sum> c) {
    const auto factor = [&](const Matrix<const T>& from, uint32_t rows, uint32_t cols,
                            wk::Val<uint32_t> down, wk::Val<uint32_t> across) {
      return transposed ? wk::transposed(from.tiles(cols, rows).load(across, down))
                        : from.tiles(rows, cols).load(down, across);
    };
    for (auto [row, col] : wk::distribute(c.tiles(tile.m, tile.n))) {
      wk::Var sum = wk::zeros<Sum>(tile.m, tile.n);
      for (auto k : wk::pipelined(6)) {
        sum = wk::mma(factor(a, tile.m, tile.k, row, k), factor(b, tile.k, tile.n, k, col), sum,
                      std::same_as<T, float> ? wk::MmaPrecision::tf32 : wk::MmaPrecision::full);
      }
      c.tiles(tile.m, tile.n).store(row, col, sum);
    }
  };
  const size_t m = 80;
  const size_t n = 48;
  const size_t k = 4 * size_t{tile.k} + 16;
  const Numbers a = small_integers(m * k, 1, low);
  const Numbers b = small_integers(k * n, 2, low);
  const wk::Tensor c = matrix(wk::dtype_of<Sum>, Numbers(m * n, 99), m);
  device().launch(kernel, matrix(wk::dtype_of<T>, a, m, transposed),
                  matrix(wk::dtype_of<T>, b, k, transposed), c);
  EXPECT_TRUE(all_close(to_host(c), product(a, b, k), 0)) << "transposed " << transposed;
}

class MatrixUnits : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_TYPE(Float16); }
};

TEST_F(MatrixUnits, BytesMultiplyWithTheirSigns) {
  REQUIRE_TYPE(std::int8_t);
  expect_product<std::int8_t, std::int32_t>({32, 32, 32}, false);
  expect_product<std::uint8_t, uint32_t>({32, 32, 32}, true, 200);
}

TEST_F(MatrixUnits, Tf32KeepsSmallIntegers) {
  for (const bool transposed : {false, true})
    expect_product<float, float>({32, 32, 16}, transposed);
}

TEST_F(MatrixUnits, DoublesKeepAllTheirDigits) {
  REQUIRE_TYPE(double);
  expect_product<double, double>({32, 32, 16}, false, 1 << 20);
}

TEST_F(MatrixUnits, EightBitFloatsMultiplyIntoF32) {
  REQUIRE_TYPE(std::uint8_t);
  expect_product<wk::Float8E4M3, float>({32, 32, 16}, false);
}

TEST_F(MatrixUnits, SidesNeedNotBeWholeBlocks) {
  expect_product<Float16, float>({5, 24, 16}, false);
  expect_product<Float16, float>({24, 10, 16}, true);
}

using Halves = Matrix<const Float16>;

TEST_F(MatrixUnits, TripsWithWholeTilesLeadOnToOneThatIsClipped) {
  const wk::Kernel from_second_tile = [](Halves a, Halves b, Matrix<float> c) {
    for (auto row : wk::distribute(c.tiles(32, 32).rows())) {
      wk::Var sum = wk::zeros<float>(32, 32);
      for (auto k : wk::pipelined(a.tiles(32, 32).cols() - 1)) {
        sum = wk::mma(a.tiles(32, 32).load(row, k + 1), b.tiles(32, 32).load(k + 1, 0), sum);
      }
      c.tiles(32, 32).store(row, 0, sum);
    }
  };
  const size_t m = 40;
  for (const size_t k : {32, 64, 192, 200, 384, 392}) {
    const Numbers a = small_integers(m * k, 6);
    Numbers b = small_integers(k * 32, 7);
    const wk::Tensor c = matrix(DType::f32, Numbers(m * 32, 99), m);
    device().launch(from_second_tile, matrix(DType::f16, a, m), matrix(DType::f16, b, k), c);
    std::fill_n(b.begin(), 32 * 32, 0);
    EXPECT_TRUE(all_close(to_host(c), product(a, b, k), 0)) << "k " << k;
  }
}

TEST_F(MatrixUnits, ASumMayStartFromATileAndRunThroughNestedLoops) {
  const wk::Kernel nested = [](Halves a, Halves b, Matrix<const float> bias, Matrix<Float16> c) {
    for (auto row : wk::distribute(c.tiles(32, 32).rows())) {
      wk::Var sum = wk::zeros<float>(32, 32) + bias.tiles(1, 32).load(0, 0);
      for (auto part : wk::range(a.tiles(32, 48).cols())) {
        for (auto k : wk::pipelined(3)) {
          sum = wk::mma(a.tiles(32, 16).load(row, part * 3 + k),
                        b.tiles(16, 32).load(part * 3 + k, 0), sum);
        }
      }
      c.tiles(32, 32).store(row, 0, wk::cast<Float16>(wk::max(sum, 0.F)));
    }
  };
  // A row stride may be aligned while the row ends within 16 bytes.
  const size_t m = 40;
  const size_t k = 91;
  const Numbers a = small_integers(m * 96, 3);
  Numbers b = small_integers(size_t{96} * 32, 4);
  const Numbers bias = small_integers(32, 5);
  const wk::Tensor c = matrix(DType::f16, Numbers(m * 32, 99), m);
  device().launch(nested, matrix(DType::f16, a, m).slice(1, 0, k), matrix(DType::f16, b, 96),
                  matrix(DType::f32, bias, 1), c);
  std::fill(b.begin() + k * 32, b.end(), 0);
  Numbers expected = product(a, b, 96);
  for (size_t i = 0; i < expected.size(); ++i) {
    expected[i] = std::max(expected[i] + bias[i % 32], 0.0);
  }
  EXPECT_TRUE(all_close(to_host(c), expected, 0));

  // All rows of a broadcast view are one.
  device().launch(nested, matrix(DType::f16, a, m).slice(0, 0, 1).broadcast_to({m, 96}),
                  matrix(DType::f16, b, 96), matrix(DType::f32, bias, 1), c);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = expected[i % 32];
  EXPECT_TRUE(all_close(to_host(c), expected, 0));
}

}  // namespace
