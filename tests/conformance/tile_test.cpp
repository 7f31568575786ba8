// Users' tile kernels: every operation, at sides that suit no hardware and on matrices they cut.
#include "conformance/conformance.h"

namespace {

using std::size_t;
using std::uint32_t;
using wk::DType;
using In = wk::Matrix<const float>;
using Out = wk::Matrix<float>;
using Numbers = std::vector<double>;

struct Sides {
  uint32_t rows;
  uint32_t cols;
};

/// A matrix of small whole numbers, so that every result is exact.
struct Host {
  Host(size_t row_count, size_t col_count, unsigned seed)
      : rows(row_count),
        cols(col_count),
        values(random_numbers(DType::i32, rows * cols, seed, -9, 9)) {}

  double operator()(size_t row, size_t col) const { return values[row * cols + col]; }
  [[nodiscard]] wk::Tensor tensor(DType type = DType::f32) const {
    return to_device(type, values, {rows, cols});
  }

  size_t rows;
  size_t cols;
  Numbers values;
};

Numbers table(size_t rows, size_t cols, const std::function<double(size_t, size_t)>& element) {
  Numbers values;
  for (size_t i = 0; i < rows * cols; ++i) values.push_back(element(i / cols, i % cols));
  return values;
}

double fold(size_t count, const std::function<double(size_t)>& term) {
  double total = 0;
  for (size_t i = 0; i < count; ++i) total += term(i);
  return total;
}

class Tiles : public testing::TestWithParam<Sides> {
 protected:
  const uint32_t m = GetParam().rows;
  const uint32_t n = GetParam().cols;
};
INSTANTIATE_TEST_SUITE_P(, Tiles,
                         testing::Values(Sides{1, 1}, Sides{1, 300}, Sides{70, 1}, Sides{5, 7},
                                         Sides{16, 64}, Sides{48, 40}),
                         [](const auto& sides) {
                           return std::to_string(sides.param.rows) + "x" +
                                  std::to_string(sides.param.cols);
                         });

TEST_P(Tiles, EdgesAreFilledOnLoadAndClippedOnStore) {
  const wk::Kernel pad = [m = m, n = n](In in, Out out) {
    for (auto [row, col] : wk::distribute(out.tiles(m, n).rows() + 1, out.tiles(m, n).cols() + 1)) {
      const auto y = wk::iota(m, n, 0) + row * m;
      const auto x = wk::iota(1, n, 1) + col * n;
      out.tiles(m, n).store(row, col,
                            in.tiles(m, n).load(row, col, -50) + wk::cast<float>(100 * y + x));
    }
  };
  for (const size_t cols : {44, 45}) {
    const Host in(21, cols, 1);
    const wk::Tensor out = device().zeros(DType::f32, {53, cols + 8});
    device().launch(pad, in.tensor(), out);
    EXPECT_EQ(to_host(out), table(53, cols + 8, [&](size_t r, size_t c) {
                return (r < in.rows && c < in.cols ? in(r, c) : -50) +
                       static_cast<double>(100 * r + c);
              }));
  }
}

TEST_P(Tiles, ReductionsLeaveARowOrColumnThatRepeats) {
  const wk::Kernel centre = [m = m, n = n](In in, Out out, Out sums) {
    for (auto [row, col] : wk::distribute(in.tiles(m, n))) {
      const auto x = in.tiles(m, n).load(row, col);
      out.tiles(m, n).store(row, col,
                            x - 100 * wk::reduce_max(x - 20, 1) + wk::reduce_min(x + 20, 0));
      sums.tiles(1, 1).store(row, col,
                             wk::reduce_sum(wk::reduce_sum(x, 0), 1) +
                                 wk::reduce_product(wk::full<float>(1, 3, 2), 1));
    }
  };
  const Host in(size_t{2} * m, size_t{2} * n, 2);
  const wk::Tensor out = device().zeros(DType::f32, {in.rows, in.cols});
  const wk::Tensor sums = device().zeros(DType::f32, {2, 2});
  device().launch(centre, in.tensor(), out, sums);
  EXPECT_EQ(to_host(out), table(in.rows, in.cols, [&](size_t r, size_t c) {
              double high = -99;
              double low = 99;
              for (size_t i = 0; i < n; ++i) high = std::max(high, in(r, c / n * n + i) - 20);
              for (size_t i = 0; i < m; ++i) low = std::min(low, in(r / m * m + i, c) + 20);
              return in(r, c) - 100 * high + low;
            }));
  EXPECT_EQ(to_host(sums), table(2, 2, [&](size_t r, size_t c) {
              return 8 + fold(size_t{m} * n,
                              [&](size_t i) { return in(r * m + i / n, c * n + i % n); });
            }));
}

TEST_P(Tiles, TranspositionSwapsRowsAndColumns) {
  const wk::Kernel flip = [m = m, n = n](In in, Out out) {
    for (auto [row, col] : wk::distribute(in.tiles(m, n))) {
      const auto x = in.tiles(m, n).load(row, col);
      out.tiles(n, m).store(col, row, wk::select(wk::transposed(x > 0), wk::transposed(x), -1.0F));
    }
  };
  const Host in(75, 52, 3);
  const wk::Tensor out = device().zeros(DType::f32, {52, 75});
  device().launch(flip, in.tensor(), out);
  EXPECT_EQ(to_host(out),
            table(52, 75, [&](size_t r, size_t c) { return in(c, r) > 0 ? in(c, r) : -1; }));
}

TEST_P(Tiles, AProductTakesAFusedEpilogue) {
  const wk::Kernel layer = [m = m, n = n](In a, In b_transposed, In bias, wk::Val<float> scale,
                                          Out c) {
    for (auto [row, col] : wk::distribute(c.tiles(m, n))) {
      wk::Var sum = wk::zeros<float>(m, n);
      for (auto k : wk::pipelined(a.tiles(m, 12).cols())) {
        sum = wk::mma(a.tiles(m, 12).load(row, k),
                      wk::transposed(b_transposed.tiles(n, 12).load(col, k)), sum);
      }
      c.tiles(m, n).store(row, col, wk::max(sum * scale + bias.tiles(1, n).load(0, col), 0));
    }
  };
  const Host a(50, 29, 4);
  const Host b(44, 29, 5);
  const Host bias(1, 44, 6);
  const wk::Tensor c = device().zeros(DType::f32, {50, 44});
  device().launch(layer, a.tensor(), b.tensor(), bias.tensor(), 0.5F, c);
  EXPECT_EQ(to_host(c), table(50, 44, [&](size_t r, size_t j) {
              return std::max(
                  0.5 * fold(29, [&](size_t k) { return a(r, k) * b(j, k); }) + bias(0, j), 0.0);
            }));
}

TEST_P(Tiles, AMapMayBranchLoopAndGather) {
  const wk::Kernel gather = [m = m, n = n](wk::Span<const float> values, Out out) {
    for (auto [row, col] : wk::distribute(out.tiles(m, n))) {
      const auto look_up = [&, first = col * n](wk::Val<uint32_t> y, wk::Val<uint32_t> x) {
        wk::Var sum = values[x];  // Out of bounds for any element that is not the tile's.
        WK_IF (y % 2 == 1) {
          for (auto i : wk::range((first + x) % 3)) sum += wk::cast<float>(i + y);
        }
        return wk::Val(sum);
      };
      out.tiles(m, n).store(row, col,
                            wk::map(look_up, wk::iota(m, 1, 0) + row * m, wk::iota(1, n, 1)));
    }
  };
  const Host values(1, n, 7);
  const wk::Tensor out = device().zeros(DType::f32, {9, 50});
  device().launch(gather, values.tensor(), out);
  EXPECT_EQ(to_host(out), table(9, 50, [&](size_t r, size_t c) {
              return values(0, c % n) +
                     fold(r % 2 * (c % 3), [&](size_t i) { return static_cast<double>(i + r); });
            }));
}

TEST(Tile, ControlFlowCarriesTiles) {
  const wk::Kernel walk = [](In in, wk::Span<const uint32_t> limits, Out out) {
    for (auto row : wk::distribute(limits[0])) {
      WK_IF (row == 1) {
        wk::continue_();
      }
      wk::Var now = wk::zeros<float>(2, 8);
      wk::Var before = wk::full<float>(2, 8, 1);
      for (auto k : wk::pipelined(5)) {
        const auto x = in.tiles(2, 8).load(row, k);
        WK_IF (k == limits[1] + row) {
          wk::break_();
        } else WK_IF (k == 1) {
          wk::continue_();
        }
        const wk::Val sum = now + before + x;
        before = now;
        now = sum;
      }
      out.tiles(2, 8).store(row, 0, now - 2 * before);
    }
  };
  const Host in(8, 40, 8);
  const wk::Tensor out = device().zeros(DType::f32, {8, 8});
  device().launch(walk, in.tensor(), device().upload(std::array{4U, 2U}), out);
  EXPECT_EQ(to_host(out), table(8, 8, [&](size_t r, size_t c) {
              double now = 0;
              double before = 1;
              for (size_t k = 0; k < 5 && k != 2 + r / 2; ++k) {
                if (k != 1) before = std::exchange(now, now + before + in(r, k * 8 + c));
              }
              return r / 2 == 1 ? 0 : now - 2 * before;
            }));
}

TEST(Tile, ATripSeesWhatItStored) {
  REQUIRE(barriers);
  const wk::Kernel mirror = [](Out x) {
    for (auto i : wk::distribute(x.batches())) {
      const auto whole = x.tiles(32, 32, i);
      const auto original = whole.load(0, 0);
      whole.store(0, 0, original + wk::transposed(original));
      x.tiles(16, 32, i).store(0, 0, x.tiles(16, 32, i).load(1, 0) + 1);
    }
  };
  const Host in(size_t{5} * 32, 32, 9);
  const wk::Tensor x = in.tensor().reshape({5, 32, 32});
  device().launch(mirror, x);
  EXPECT_EQ(to_host(x), table(in.rows, 32, [&](size_t r, size_t c) {
              const size_t top = r - r % 32;
              const size_t from = r % 32 | 16;
              return in(top + from, c) + in(top + c, from) + (r % 32 < 16 ? 1 : 0);
            }));
}

TEST(Tile, WildIndicesTouchNothing) {
  const wk::Kernel wild = [](In in, wk::Val<uint32_t> far, Out out) {
    for (auto i : wk::distribute(1)) {
      out.tiles(4, 4).store(i, i,
                            in.tiles(4, 4).load(far, 0, 1) + in.tiles(4, 4).load(0, far, 2) +
                                in.tiles(4, 4, far).load(0, 0, 4));
      out.tiles(4, 4).store(far, 0, 9.0F);
      out.tiles(4, 4, far).store(0, 0, 9.0F);
    }
  };
  for (const uint32_t far : {1U, 0x40000000U, 0xFFFFFFFFU}) {
    const wk::Tensor out = device().zeros(DType::f32, {4, 4});
    device().launch(wild, Host(4, 4, 10).tensor(), far, out);
    EXPECT_THAT(to_host(out), testing::Each(7)) << far;
  }
}

TEST(Tile, OneProductMayFeedAnotherAndRunDeep) {
  const wk::Kernel chain = [](In a, In b, Out c) {
    for (auto row : wk::distribute(a.tiles(24, 300).rows())) {
      const auto right = b.tiles(300, 40).load(0, 0);
      const auto first = wk::mma(a.tiles(24, 300).load(row, 0), right, wk::zeros<float>(24, 40));
      c.tiles(24, 8).store(row, 0,
                           wk::mma(first, b.tiles(40, 8).load(0, 0), wk::full<float>(24, 8, 3)));
    }
  };
  const Host a(30, 300, 11);
  const Host b(300, 40, 12);
  const wk::Tensor c = device().zeros(DType::f32, {30, 8});
  device().launch(chain, a.tensor(), b.tensor(), c);
  EXPECT_EQ(to_host(c), table(30, 8, [&](size_t r, size_t j) {
              return 3 + fold(40, [&](size_t p) {
                       return b(p, j) * fold(300, [&](size_t k) { return a(r, k) * b(k, p); });
                     });
            }));
}

TEST(Tile, HalvesMultiplyIntoF32AtTheDevicesOwnSchedule) {
  using T = wk::Float16;
  REQUIRE_TYPE(T);
  const wk::Kernel product = [](wk::Matrix<const T> a, wk::Matrix<const T> b, Out c) {
    const wk::MmaSchedule schedule = wk::mma_schedule<T>();
    const auto a_tiles = a.tiles(schedule.m, schedule.k);
    const auto b_tiles = b.tiles(schedule.k, schedule.n);
    const auto c_tiles = c.tiles(schedule.m, schedule.n);
    for (auto [row, col] : wk::distribute(c_tiles)) {
      wk::Var acc = wk::zeros<float>(schedule.m, schedule.n);
      for (auto k : wk::pipelined(a_tiles.cols())) {
        acc = wk::mma(a_tiles.load(row, k), b_tiles.load(k, col), acc);
      }
      c_tiles.store(row, col, acc);
    }
  };
  const wk::Tensor c = device().zeros(DType::f32, {3, 8});
  device().launch(product, to_device(DType::f16, Numbers(900, -229), {3, 300}),
                  to_device(DType::f16, Numbers(2400, 1), {300, 8}), c);
  EXPECT_THAT(to_host(c), testing::Each(-68700));
}

TEST(Tile, AKernelMayStoreNothing) {
  const wk::Kernel idle = [](Out x) {
    for (auto [row, col] : wk::distribute(x.tiles(2, 2)))
      static_cast<void>(x.tiles(2, 2).load(row, col));
  };
  const Host in(4, 4, 13);
  const wk::Tensor x = in.tensor();
  device().launch(idle, x);
  EXPECT_EQ(to_host(x), in.values);
}

}  // namespace
