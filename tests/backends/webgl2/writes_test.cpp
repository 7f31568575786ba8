// The writes that users may expect to be taken, against the simulator, and those that are refused.
#include <numeric>

#include "backends/webgl2/fixture.h"
#include "support/format.h"

struct Body {
  wavekiln::Vec3f position;
  std::uint8_t kind;
  std::uint16_t trail[5];
};
WK_STRUCT(Body, position, kind, trail);

namespace wavekiln {
namespace {

using std::uint32_t;
using Index = Val<uint32_t>;
using Words = Span<uint32_t>;
using WordKernel = Kernel<uint32_t, uint32_t, Words>;

/// More than any search would try, so that only an index that is solved passes.
constexpr uint32_t many = 3001;

template <class T>
std::vector<T> pattern(std::size_t size) {
  std::vector<T> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<T>(i * 2654435761U >> 7);
  return values;
}

class Writes : public WebGl2 {
 protected:
  /// `launch` gets the same buffer on both devices.
  template <class T = uint32_t, class Launch>
  static void expect_same(std::size_t size, const Launch& launch) {
    std::vector<std::vector<T>> results;
    for (const Device& device : {open_device("simulated"), open()}) {
      const Buffer<T> y = device.upload(pattern<T>(size));
      launch(device, y);
      results.push_back(y.download());
    }
    EXPECT_NE(results[0], pattern<T>(size));
    EXPECT_EQ(results[0], results[1]);
  }

  template <class Grid>
  static void expect_same(const Grid& grid, uint32_t a, uint32_t b, const WordKernel& kernel) {
    expect_same(40000, [&](const Device& device, const Buffer<uint32_t>& y) {
      device.launch(kernel, grid, a, b, y);
    });
  }

  static testing::AssertionResult is_refused(int line, const std::string& words,
                                             const WordKernel& kernel) {
    const Device device = open();
    const auto y = device.zeros<uint32_t>(40000);
    const auto launch = [&] { device.launch(kernel, Threads{many}, many, 5, y); };
    EXPECT_TRUE(throws(ErrorCode::unsupported, text("writes_test.cpp:{}:", line), launch));
    EXPECT_THAT(y.download(), testing::Each(0));
    return throws(ErrorCode::unsupported, words, launch);
  }
};

TEST_F(Writes, MayBeShiftedSpacedReversedOrRotated) {
  const std::vector<std::function<Index(Index, Index, Index)>> indices{
      [](Index i, Index, Index k) { return i + k; },
      [](Index i, Index, Index k) { return i * k + 2; },
      [](Index i, Index n, Index) { return n - 1 - i; },
      [](Index i, Index n, Index k) { return (i + k) % n; },
      [](Index i, Index, Index) { return i << 2 | 1; },
      [](Index i, Index n, Index k) { return i % k * n + i / k; },
      [](Index i, Index, Index k) { return i / (k * 3) * 50 + i / k % 3 * 11 + (i - i / k * k); }};
  for (const auto& index : indices) {
    expect_same(Threads{many}, many, 7, [=](Index n, Index k, Words y) {
      const auto i = global_id().x;
      WK_IF (i < n) {
        y[index(i, n, k)] = i;
      }
    });
  }
}

TEST_F(Writes, MayFillRowsOfAnyWidth) {
  const WordKernel fill = [](Index width, Index height, Words y) {
    const auto id = global_id();
    WK_IF ((id.x >= width) | (id.y >= height)) {
      return_();
    }
    y[(id.z * height + id.y) * width + id.x] = id.x + 100 * id.y + 10000 * id.z;
  };
  for (const uint32_t width : {1, 5, 64, 67}) expect_same(Threads{width, 37, 4}, width, 37, fill);
}

TEST_F(Writes, MayComeFromGroupAndLocalIds) {
  expect_same(Groups{50, {8, 8}}, 0, 0, [](Index, Index, Words y) {
    for (uint32_t k = 0; k < 3; ++k) y[group_id().x * 192 + k * 64 + local_index()] = local_id().y;
  });
  expect_same(Groups{many, 4}, 0, 0, [](Index, Index, Words y) {
    WK_IF (local_id().x == 2) {
      y[group_id().x] = global_id().x + group_count().x;
    }
  });
}

TEST_F(Writes, MayStandInLoops) {
  expect_same(Groups{20, 64}, 9999, 0, [](Index n, Index, Words y) {
    for (auto i : range(global_id().x, n, group_count().x * 64)) y[i] = y[i] * 3 + i;
  });
  expect_same(Groups{20, 64}, 9999, 0, [](Index n, Index, Words y) {
    Var i = global_id().x;
    WK_WHILE (i < n) {
      y[i] += 1;
      i += group_count().x * 64;
    }
  });
  expect_same(Threads{many}, 5 * many - 2, 5, [](Index n, Index chunk, Words y) {
    const auto first = global_id().x * chunk;
    Var sum = 0U;
    for (auto i : range(first, min(first + chunk, n))) {
      sum += y[i];
      y[i] = sum;
    }
  });
}

/// Were each block to run all trips, they would be more than llvmpipe lets a shader make.
TEST_F(Writes, ALongLoopRunsOnlyTheTripThatABlockNeeds) {
  expect_same(100000, [](const Device& device, const Buffer<uint32_t>& y) {
    const Kernel fill = [](Words out) {
      for (auto i : range(out.size())) out[i] = i * i;
    };
    device.launch(fill, Groups{1, 1}, y);
  });
}

TEST_F(Writes, MayBeReadBackThroughAnyArgument) {
  const Kernel mix = [](Index trips, Words y, Span<const uint32_t> same, Words other) {
    const auto i = global_id().x;
    WK_IF (i < y.size()) {
      for (auto k : range(trips)) {
        y[i] += k;
        other[i] = same[i] ^ other[i];
      }
    }
  };
  expect_same(2 * many + 3, [&](const Device& device, const Buffer<uint32_t>& y) {
    device.launch(mix, Threads{many}, 4, y.view(1, many), y.view(1, many), y.view(many + 2, many));
  });
}

TEST_F(Writes, OfASingleTripAreReadBackInLaterOnes) {
  expect_same(Threads{many}, 9, 2, [](Index n, Index special, Words y) {
    const auto first = global_id().x * 10;
    for (auto j : range(n)) {
      WK_IF (j == special) {
        y[first + j + 1] = 99;
      } else {
        y[first + j] += 1;
      }
    }
  });
}

TEST_F(Writes, ToSeveralBuffersAllSeeTheOldContents) {
  const Kernel exchange = [](Words a, Words b) {
    const auto i = global_id().x;
    WK_IF (i < a.size()) {
      const Val kept = a[i];
      a[i] = b[i];
      b[i] = kept;
    }
  };
  const Device device = open();
  const auto a = device.upload(pattern<uint32_t>(many));
  const auto b = device.zeros<uint32_t>(many);
  device.launch(exchange, Threads{many}, a, b);
  EXPECT_THAT(a.download(), testing::Each(0));
  EXPECT_EQ(b.download(), pattern<uint32_t>(many));
}

template <class T>
void change_some(const Device& device, const Buffer<T>& y) {
  const Kernel change = [](Span<T> x) {
    const auto i = global_id().x;
    WK_IF ((i < x.size()) & (i % 3 != 0)) {
      x[i] = ~x[i];
    }
  };
  device.launch(change, Threads{many}, y.view(4001, many));
}

TEST_F(Writes, OfAnyWidthLeaveTheirNeighbours) {
  expect_same<std::uint8_t>(20000, change_some<std::uint8_t>);
  expect_same<std::int16_t>(20000, change_some<std::int16_t>);
  expect_same<std::uint64_t>(8000, change_some<std::uint64_t>);
}

TEST_F(Writes, MayPickAPlaceInAStructByData) {
  const Kernel step = [](Span<Body> bodies) {
    const auto i = global_id().x;
    WK_IF (i < bodies.size()) {
      bodies[i].trail[cast<int>(bodies[i].kind) % 5] = 9;
      bodies[i].position.y += cast<float>(bodies[i].trail[2]);
    }
  };
  std::vector<Body> bodies(many, {{1, 2, 3}, 0, {1, 1, 1, 1, 1}});
  for (uint32_t i = 0; i < many; ++i) bodies[i].kind = static_cast<std::uint8_t>(i);
  const Device device = open();
  const Buffer<Body> buffer = device.upload(bodies);
  device.launch(step, Threads{many}, buffer);
  for (const Body& body : buffer.download()) {
    ASSERT_EQ(body.position, (Vec3f{1, body.kind % 5 == 2 ? 11.F : 3.F, 3}));
    ASSERT_EQ(body.trail[body.kind % 5], 9);
    ASSERT_EQ(std::accumulate(std::begin(body.trail), std::end(body.trail), 0), 13);
  }
}

TEST_F(Writes, ThatAreScatteredAreRefusedWithTheirLine) {
  const WordKernel by_data = [](Index, Index, Words y) { y[y[global_id().x] % 16] = 1; };
  EXPECT_TRUE(is_refused(__LINE__ - 1, "no scattered writes", by_data));
  const WordKernel hashed = [](Index n, Index, Words y) { y[global_id().x * 7919 % n] = 1; };
  EXPECT_TRUE(is_refused(__LINE__ - 1, "write to argument 3", hashed));
}

TEST_F(Writes, OfASubgroupAreRefusedWithAdviceThatCanBeTaken) {
  const WordKernel total = [](Index n, Index, Words y) { y[global_id().x] = subgroup_sum(n); };
  EXPECT_TRUE(is_refused(__LINE__ - 1, "do without where it is 0", total));
}

TEST_F(Writes, OfAnEarlierTripAreNotReadBack) {
  const WordKernel running = [](Index, Index k, Words y) {
    const auto first = global_id().x * k;
    for (auto j : range(1U, k)) y[first + j] = y[first + j - 1] + 1;
  };
  EXPECT_TRUE(is_refused(__LINE__ - 2, "another trip", running));
}

}  // namespace
}  // namespace wavekiln
