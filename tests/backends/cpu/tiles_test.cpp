// Tile kernels, shaped for each target, against the host. Inputs are small whole numbers, so that
// sums are exact in any order.
#include <gtest/gtest.h>
#include <wavekiln/wavekiln.h>

#include <numeric>
#include <random>

#include "backends/cpu/device.h"
#include "harness.h"
#include "ir/text.h"
#include "runtime/device_state.h"

namespace wavekiln::test {
namespace {

using Numbers = std::vector<double>;
using In = Matrix<const float>;
using Out = Matrix<float>;

Numbers random_numbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Numbers numbers(count);
  for (double& number : numbers) number = static_cast<int>(random() % 9) - 4;
  return numbers;
}

Numbers table(unsigned rows, unsigned cols, const std::function<double(unsigned, unsigned)>& at) {
  Numbers numbers;
  for (unsigned i = 0; i < rows * cols; ++i) numbers.push_back(at(i / cols, i % cols));
  return numbers;
}

template <class T = float>
Numbers contents(const Tensor& tensor) {
  const std::vector<T> host = tensor.download<T>();
  return {host.begin(), host.end()};
}

class CpuTiles : public testing::TestWithParam<std::size_t> {
 protected:
  template <class T = float>
  Tensor upload(const Numbers& numbers, const Shape& shape) {
    std::vector<T> host;
    for (const double number : numbers) host.push_back(static_cast<T>(static_cast<float>(number)));
    return device.tensor(host, shape);
  }

  /// c = a b, where b is stored transposed. Beyond their edges both are `fill`.
  template <class T, class Sum>
  void check_product(unsigned m, unsigned n, unsigned k, MmaSchedule sides, float fill = 0) {
    const Kernel kernel = [sides, fill](Matrix<const T> a, Matrix<const T> b, Matrix<Sum> c) {
      const auto left = a.tiles(sides.m, sides.k);
      for (const auto [row, col] : distribute(c.tiles(sides.m, sides.n))) {
        Var sum = zeros<Sum>(sides.m, sides.n);
        for (const auto i : pipelined(left.cols())) {
          const auto right = b.tiles(sides.n, sides.k).load(col, i, static_cast<T>(fill));
          sum = mma(left.load(row, i, static_cast<T>(fill)), transposed(right), sum);
        }
        c.tiles(sides.m, sides.n).store(row, col, sum);
      }
    };
    const Numbers a = random_numbers(m * k, 1);
    const Numbers b = random_numbers(n * k, 2);
    const Tensor c = device.empty(dtype_of<Sum>, {m, n});
    device.launch(kernel, upload<T>(a, {m, k}), upload<T>(b, {n, k}), c);
    const double of_fills = (sides.k - k % sides.k) % sides.k * double{fill} * fill;
    EXPECT_EQ(contents<Sum>(c), table(m, n,
                                      [&](unsigned row, unsigned col) {
                                        return std::inner_product(&a[row * k], &a[row * k] + k,
                                                                  &b[col * k], of_fills);
                                      }))
        << sides.m << "x" << sides.n << "x" << sides.k;
  }

  const Device device{std::make_shared<detail::DeviceState>(
      open_device("cpu").info(), backends::open_cpu_device(cpu_targets[GetParam()]))};
};

TEST_P(CpuTiles, ProductsTakeAnySidesAndTypes) {
  check_product<float, float>(50, 100, 70, {29, 75, 18});
  check_product<double, double>(9, 3, 5, {4, 1, 3});
  check_product<BFloat16, float>(3, 70, 40, {1, 64, 32});
  check_product<std::int8_t, std::int32_t>(20, 20, 3, {13, 9, 1});
  check_product<float, float>(5, 20, 21, {5, 20, 16}, 2);
}

TEST_P(CpuTiles, DeepProductsOfFewColumnsAreRight) {
  check_product<float, float>(70, 3, 700, {48, 2, 301}, 2);
  check_product<BFloat16, float>(50, 7, 600, {45, 7, 512});
  check_product<std::int8_t, std::int32_t>(40, 1, 90, {37, 1, 128});

  const Numbers a = random_numbers(100 * 333, 1);
  const Numbers b = random_numbers(333 * 2, 2);
  EXPECT_EQ(contents(matmul(upload(a, {100, 333}), upload(b, {333, 2}))),
            table(100, 2, [&](unsigned row, unsigned col) {
              double sum = 0;
              for (unsigned i = 0; i < 333; ++i) sum += a[row * 333 + i] * b[i * 2 + col];
              return sum;
            }));
}

TEST_P(CpuTiles, ReductionsAlongEitherAxisCountTheFill) {
  const Kernel kernel = [](In x, Out out) {
    for (const auto trip : distribute(1)) {
      const auto tile = x.tiles(7, 75).load(trip, 0, 1.0F);
      const auto rows = reduce_sum(tile, 1);
      out.tiles(7, 75).store(0, 0, rows * 100.0F + reduce_sum(tile, 0) - reduce_sum(rows, 0));
    }
  };
  const Numbers x = random_numbers(5 * 70, 3);
  const Numbers padded =
      table(7, 75, [&](unsigned r, unsigned c) { return r < 5 && c < 70 ? x[r * 70 + c] : 1; });
  const Tensor out = device.empty(DType::f32, {6, 72});
  device.launch(kernel, upload(x, {5, 70}), out);
  EXPECT_EQ(contents(out), table(6, 72, [&](unsigned row, unsigned col) {
              double result = 0;
              for (unsigned i = 0; i < padded.size(); ++i) {
                result += padded[i] * ((i / 75 == row ? 100 : 0) + (i % 75 == col ? 1 : 0) - 1);
              }
              return result;
            }));
}

TEST_P(CpuTiles, AMapMayBranchLoopAndLoad) {
  const Kernel kernel = [](In x, Span<const float> weights, Out out) {
    const auto weigh = [&](Val<float> count, Val<std::uint32_t> col, Val<bool> negative) {
      Var sum = 0.0F;
      WK_IF (negative) {
        sum = weights[col];
      } else {
        for (const auto i : range(cast<std::uint32_t>(count))) sum += weights[i];
      }
      return Val<float>(sum);
    };
    for (const auto [row, col] : distribute(out.tiles(3, 21))) {
      const auto tile = x.tiles(3, 21).load(row, col);
      Var negative = tile < 0.0F;
      WK_IF (row == 1U) {
        negative = tile < 1.0F;
      }
      out.tiles(3, 21).store(row, col, map(weigh, tile, iota(3, 21, 1), negative));
    }
  };
  const Numbers x = random_numbers(4 * 50, 4);
  const Numbers weights = random_numbers(21, 5);
  const Tensor out = device.empty(DType::f32, {4, 50});
  device.launch(kernel, upload(x, {4, 50}), upload(weights, {21}), out);
  EXPECT_EQ(contents(out), table(4, 50, [&](unsigned row, unsigned col) {
              const auto count = static_cast<int>(x[row * 50 + col]);
              if (count < (row < 3 ? 0 : 1)) return weights[col % 21];
              return std::accumulate(weights.begin(), weights.begin() + count, 0.0);
            }));
}

TEST_P(CpuTiles, AMapReadsAThreadVariableAsItWasAtTheTime) {
  const ir::Module module = ir::parse(R"(
    kernel "test" tile compute group(1, 1, 1) subgroup(0) {
      param %1 "out" matrix : ptr<global, array<u32, 0, 4>>
      param %2 "batches" : u32
      param %3 "rows" : u32
      param %4 "cols" : u32
      param %5 "row stride" : u32
      param %6 "batch stride" : u32
      distribute ^1 %2, %2, %2 (%7 : u32, %8 : u32, %9 : u32) {
        %10 = variable [0, 0] : ptr<thread, array<u32, 2, 4>>
        %11 = element %10, %2 : ptr<thread, u32>
        store %11, %4
        %12 = tile_iota [1] : tile<u32, 1, 5>
        %13 = tile_map ^2 %12 : tile<u32, 1, 5> (%14 : u32) {
          %15 = load %11 : u32
          %16 = add %14, %15 : u32
          exit ^2 %16
        }
        store %11, %7
        tile_store %1, %7, %8, %9, %13
        next ^1
      }
      return
    })");
  const Buffers after = run_natively(module, cpu_targets[GetParam()], {1, 1, 1},
                                     {{0, 0, 0, 0, 0}, {1}, {1}, {5}, {5}, {5}});
  EXPECT_EQ(after[0], (std::vector{5U, 6U, 7U, 8U, 9U}));
}

TEST_P(CpuTiles, CarriedTilesChangeAllAtOnce) {
  const Kernel kernel = [](In x, Out out) {
    for (const auto trip : distribute(1)) {
      Var a = x.tiles(9, 9).load(trip, 0);
      Var b = zeros<float>(9, 9);
      for ([[maybe_unused]] const auto i : range(x.batches() * 3U)) {
        const Val before = a;
        a = transposed(before) + b;
        b = before;
      }
      out.tiles(9, 9).store(0, 0, a * 10.0F + b);
    }
  };
  const Numbers x = random_numbers(81, 6);
  const Tensor out = device.empty(DType::f32, {9, 9});
  device.launch(kernel, upload(x, {9, 9}), out);
  // a goes through x, x', 2x and 3x'.
  EXPECT_EQ(contents(out), table(9, 9, [&](unsigned r, unsigned c) {
              return 30 * x[c * 9 + r] + 2 * x[r * 9 + c];
            }));
}

TEST_P(CpuTiles, ALoadComesBeforeAStoreToTheSameTensor) {
  const Kernel kernel = [](In x, Out out) {
    for (const auto trip : distribute(1)) {
      out.tiles(40, 40).store(0, 0, transposed(x.tiles(40, 40).load(trip, 0)));
    }
  };
  const Numbers x = random_numbers(1600, 7);
  const Tensor both = upload(x, {40, 40});
  device.launch(kernel, both, both);
  EXPECT_EQ(contents(both), table(40, 40, [&](unsigned r, unsigned c) { return x[c * 40 + r]; }));
}

TEST_P(CpuTiles, AnUpdateInPlaceReadsOldValuesHoweverItsViewsOverlap) {
  const Kernel update = [](In x, Out out) {
    for (const auto trip : distribute(1)) {
      const auto old = x.tiles(4, 200).load(trip, 0);
      out.tiles(4, 200).store(trip, 0, old * old + 1.0F);
    }
  };
  const Numbers x = random_numbers(1600, 8);
  // Each view is four rows of 200: its first element, and the elements from row to row.
  for (const auto& [from, from_pitch, to, to_pitch] : std::vector<std::array<unsigned, 4>>{
           {0, 200, 0, 200}, {0, 200, 200, 200}, {200, 200, 0, 200}, {0, 200, 0, 400}}) {
    const Tensor all = upload(x, {1600});
    const auto view = [&](unsigned first, unsigned pitch) {
      return all.slice(0, first, 4 * pitch).reshape({4, pitch}).slice(1, 0, 200);
    };
    device.launch(update, view(from, from_pitch), view(to, to_pitch));
    Numbers expected = x;
    for (unsigned i = 0; i < 800; ++i) {
      const double old = x[from + i / 200 * from_pitch + i % 200];
      expected[to + i / 200 * to_pitch + i % 200] = old * old + 1;
    }
    EXPECT_EQ(contents(all), expected) << from << " " << to << " " << to_pitch;
  }
}

TEST_P(CpuTiles, ALoadKeepsItsValuesAcrossAStoreInPlace) {
  const Kernel kernel = [](Out data, Out kept) {
    for (const auto trip : distribute(1)) {
      const auto top = data.tiles(2, 100).load(trip, 0);
      data.tiles(2, 100).store(trip, 0, top + 1.0F);
      kept.tiles(2, 100).store(trip, 0, top);
      const auto again = data.tiles(2, 100).load(trip, 0);
      WK_IF (trip < kept.rows()) {
        data.tiles(2, 100).store(trip, 0, 7.0F);
      }
      data.tiles(2, 100).store(trip, 0, again * 2.0F);
      // The first row repeats.
      const auto sums = data.tiles(2, 100).load(trip, 0) + data.tiles(1, 100).load(trip, 0);
      data.tiles(2, 100).store(trip, 0, sums);
    }
  };
  const Numbers x = random_numbers(200, 9);
  const Tensor data = upload(x, {2, 100}), kept = device.empty(DType::f32, {2, 100});
  device.launch(kernel, data, kept);
  EXPECT_EQ(contents(kept), x);
  EXPECT_EQ(contents(data), table(2, 100, [&](unsigned r, unsigned c) {
              return 2 * (x[r * 100 + c] + 1) + 2 * (x[c] + 1);
            }));
}

TEST_P(CpuTiles, ATileFarOutsideIsAllFillAndStoresNothing) {
  const Kernel kernel = [](Val<std::uint32_t> far, In x, Out out) {
    for (const auto zero : distribute(1)) {
      out.tiles(2, 16).store(
          0, 0, x.tiles(2, 16).load(zero, far, 5.0F) + x.tiles(2, 16, far).load(0, 0, 2.0F));
      out.tiles(2, 16).store(0, far, 9.0F);
    }
  };
  const Tensor out = device.empty(DType::f32, {2, 16});
  device.launch(kernel, 1U << 28, device.zeros(DType::f32, {2, 16}), out);
  EXPECT_EQ(contents(out), Numbers(32, 7));
}

INSTANTIATE_TEST_SUITE_P(Targets, CpuTiles, testing::Range(std::size_t{0}, cpu_targets.size()),
                         [](const auto& test) {
                           return std::string(cpu_targets[test.param].name);
                         });

}  // namespace
}  // namespace wavekiln::test
