// Shared memory, barriers and atomics.
#include "conformance/conformance.h"

namespace {

using std::uint32_t;

TEST(Workgroup, EachHasItsOwnSharedMemory) {
  REQUIRE(barriers);
  const wk::Kernel exchange = [](wk::Span<uint32_t> out) {
    const wk::Shared<uint32_t> ids(64);
    ids[wk::local_index()] = wk::group_id().x;
    wk::barrier();
    out[wk::global_id().x] = ids[(wk::local_index() + 33) % 64];
  };
  const auto out = device().zeros<uint32_t>(64 * 64);
  device().launch(exchange, wk::Groups{64, 64}, out);
  std::vector<uint32_t> expected = counting<uint32_t>(std::size_t{64} * 64);
  for (uint32_t& value : expected) value /= 64;
  EXPECT_EQ(out.download(), expected);
}

TEST(Workgroup, BarriersWorkInsideLoops) {
  REQUIRE(barriers);
  const wk::Kernel scan = [](wk::Span<uint32_t> x) {
    const auto size = static_cast<uint32_t>(wk::group_size().x);
    const auto t = wk::local_index();
    const wk::Shared<uint32_t> sums(size);
    wk::Var mine = x[wk::global_id().x];
    wk::Var distance = 1U;
    WK_WHILE (distance < size) {
      sums[t] = mine;
      wk::barrier();
      WK_IF (t >= distance) {
        mine += sums[t - distance];
      }
      wk::barrier();
      distance *= 2;
    }
    x[wk::global_id().x] = mine;
  };
  for (const uint32_t size : {1, 5, 64, 100, 128}) {
    std::vector<uint32_t> expected = counting<uint32_t>(std::size_t{3} * size);
    const auto x = device().upload(expected);
    device().launch(scan, wk::Groups{3, size}, x);
    for (auto group = expected.begin(); group != expected.end(); group += size) {
      std::partial_sum(group, group + size, group);
    }
    EXPECT_EQ(x.download(), expected) << size;
  }
}

/// The conditions are equal across the workgroup, but only at run time.
TEST(Workgroup, BarriersWorkUnderConditionsReadFromMemory) {
  REQUIRE(barriers);
  const wk::Kernel rotate = [](wk::Span<const uint32_t> turns, wk::Span<uint32_t> out) {
    const auto t = wk::local_index();
    const wk::Shared<uint32_t> ring(40);
    const wk::Local<uint32_t> kept(2);
    const wk::Val count = turns[wk::global_id().x];
    WK_IF (count == 9) {
      wk::return_();
    }
    kept[t % 2] = t * 1000;
    wk::Var value = t;
    for (auto turn : wk::range(count)) {
      WK_IF (turn == 1) {
        wk::continue_();
      }
      WK_IF (turn < 5) {
        ring[t] = value;
        wk::barrier();
        value = ring[(t + 1) % 40];
      } else {
        wk::break_();
      }
      wk::barrier();
    }
    out[wk::global_id().x] = value + kept[t % 2];
  };
  std::vector<uint32_t> turns;
  std::vector<uint32_t> expected;
  for (const auto& [count, moves] : {std::pair{0U, 0U}, {1, 1}, {3, 2}, {9, 0}, {8, 4}}) {
    for (uint32_t t = 0; t < 40; ++t) {
      turns.push_back(count);
      expected.push_back(count == 9 ? 0 : (t + moves) % 40 + t * 1000);
    }
  }
  const auto out = device().zeros<uint32_t>(200);
  device().launch(rotate, wk::Groups{5, 40}, device().upload(turns), out);
  EXPECT_EQ(out.download(), expected);
}

TEST(Workgroup, ABarrierOrdersBuffersToo) {
  REQUIRE(barriers);
  const wk::Kernel transpose = [](wk::Span<float> x) {
    const auto id = wk::local_id();
    x[id.y * 9 + id.x] += 0.5F;
    wk::barrier();
    const wk::Val mirrored = x[id.x * 9 + id.y];
    wk::barrier();
    x[id.y * 9 + id.x] = mirrored;
  };
  const auto x = device().upload(counting<float>(81));
  device().launch(transpose, wk::Groups{1, {9, 9}}, x);
  const std::vector<float> result = x.download();
  for (int i = 0; i < 81; ++i) EXPECT_EQ(result[i], 0.5 + (i % 9 * 9 + i / 9 % 9));
}

TEST(Workgroup, AllOfSharedMemoryCanBeUsed) {
  REQUIRE(barriers);
  const uint32_t size = device().info().max_shared_bytes / 8;
  const wk::Kernel fill = [size](wk::Span<uint32_t> out) {
    const wk::Shared<uint32_t> up(size);
    const wk::Shared<std::int32_t> down(size);
    for (auto i : wk::range(wk::local_index(), size, 64)) {
      up[i] = i;
      down[i] = -wk::cast<std::int32_t>(i) * 2;
    }
    wk::barrier();
    const auto last = size - 1 - wk::local_index();
    out[wk::local_index()] = up[last] - wk::cast<uint32_t>(down[last]);
  };
  const auto out = device().zeros<uint32_t>(64);
  device().launch(fill, wk::Groups{1, 64}, out);
  const std::vector<uint32_t> result = out.download();
  for (uint32_t t = 0; t < 64; ++t) EXPECT_EQ(result[t], 3 * (size - 1 - t));
}

TEST(Workgroup, NarrowNeighboursDoNotOverwriteEachOther) {
  REQUIRE(barriers);
  REQUIRE_TYPE(std::uint8_t);
  REQUIRE_TYPE(wk::BFloat16);
  const wk::Kernel reverse = [](wk::Span<std::uint8_t> out) {
    const auto t = wk::local_index();
    const wk::Shared<std::uint8_t> bytes(99);
    const wk::Shared<wk::BFloat16> halves(99);
    bytes[t] = wk::cast<std::uint8_t>(t);
    halves[t] = wk::cast<wk::BFloat16>(t);
    wk::barrier();
    out[t] = bytes[98 - t] + wk::cast<std::uint8_t>(halves[98 - t]);
  };
  const auto out = device().zeros<std::uint8_t>(99);
  device().launch(reverse, wk::Groups{1, 99}, out);
  const std::vector<std::uint8_t> result = out.download();
  for (int t = 0; t < 99; ++t) EXPECT_EQ(result[t], 2 * (98 - t));
}

TEST(Atomics, AHistogramCountsEveryElement) {
  REQUIRE(barriers);
  REQUIRE(atomics);
  const wk::Kernel histogram = [](wk::Span<uint32_t> counts) {
    const auto t = wk::local_index();
    const wk::Shared<uint32_t> bins(7);
    WK_IF (t < 7) {
      bins[t] = 0;
    }
    wk::barrier();
    wk::atomic_add(bins[wk::global_id().x * wk::global_id().x % 7], 1);
    wk::barrier();
    WK_IF (t < 7) {
      wk::atomic_add(counts[t], bins[t]);
    }
  };
  const auto counts = device().zeros<uint32_t>(7);
  device().launch(histogram, wk::Groups{200, 70}, counts);
  EXPECT_THAT(counts.download(), testing::ElementsAre(2000, 4000, 4000, 0, 4000, 0, 0));
}

template <class T>
void expect_no_atomics_of() {
  const wk::Kernel add = [](wk::Span<T> total) { wk::atomic_add(total[0], 1); };
  EXPECT_TRUE(throws(wk::ErrorCode::unsupported, "no 64-bit atomics",
                     [&] { device().launch(add, wk::Groups{1, 1}, device().zeros<T>(1)); }));
}

template <class T>
class AtomicIntegers : public testing::Test {};
using AtomicTypes = testing::Types<std::int32_t, uint32_t, std::int64_t, std::uint64_t>;
TYPED_TEST_SUITE(AtomicIntegers, AtomicTypes, );

TYPED_TEST(AtomicIntegers, EachUpdateHappensOnceAndGivesTheOldValue) {
  REQUIRE(atomics);
  using T = TypeParam;
  REQUIRE_TYPE(T);
  if (sizeof(T) == 8 && !device().info().capabilities.wide_atomics)
    return expect_no_atomics_of<T>();
  constexpr int n = 600;
  const wk::Kernel update = [](wk::Span<T> cells, wk::Span<T> tickets, wk::Span<T> swapped) {
    const auto i = wk::cast<T>(wk::global_id().x);
    tickets[i] = wk::atomic_add(cells[0], 1);
    wk::atomic_min(cells[1], i - 3);
    wk::atomic_max(cells[2], i - 3);
    wk::atomic_or(cells[3], T{1} << (i % 20));
    wk::atomic_and(cells[4], ~(T{1} << (i % 4)));
    wk::atomic_xor(cells[5], i + 1);
    swapped[i] = wk::atomic_exchange(cells[6], i + 1);
    WK_IF (wk::atomic_compare_exchange(cells[7], 0, 5) == 0) {
      wk::atomic_add(cells[8], 1);
    }
  };
  const auto cells = device().upload(std::array<T, 9>{0, 50, 50, 0, 255, 0, 0, 0, 0});
  const auto tickets = device().zeros<T>(n);
  const auto swapped = device().zeros<T>(n);
  device().launch(update, wk::Groups{10, n / 10}, cells, tickets, swapped);

  const std::vector<T> result = cells.download();
  constexpr bool is_signed = std::is_signed_v<T>;
  EXPECT_THAT(result, testing::ElementsAre(n, T(is_signed ? -3 : 0), T(is_signed ? n - 4 : -1),
                                           (1 << 20) - 1, 240, n, testing::_, 5, 1));
  std::vector<T> seen = tickets.download();
  std::ranges::sort(seen);
  EXPECT_EQ(seen, counting<T>(n));
  seen = swapped.download();
  seen.push_back(result[6]);
  std::ranges::sort(seen);
  EXPECT_EQ(seen, counting<T>(n + 1));
}

template <class T>
void expect_float_sums() {
  const wk::Kernel add = [](wk::Span<T> total) {
    const wk::Shared<T> part(1);
    WK_IF (wk::local_index() == 0) {
      part[0] = 0;
    }
    wk::barrier();
    wk::atomic_add(part[0], 0.25);
    wk::atomic_add(total[0], 0.5);
    wk::barrier();
    WK_IF (wk::local_index() == 0) {
      wk::atomic_add(total[1], part[0]);
    }
  };
  const auto total = device().zeros<T>(2);
  device().launch(add, wk::Groups{20, 50}, total);
  EXPECT_THAT(total.download(), testing::ElementsAre(500, 250));
}

TEST(Atomics, FloatsAdd) {
  REQUIRE(barriers);
  REQUIRE(atomics);
  expect_float_sums<float>();
}

TEST(Atomics, DoublesAdd) {
  REQUIRE(barriers);
  REQUIRE(atomics);
  REQUIRE_TYPE(double);
  if (!device().info().capabilities.wide_atomics) return expect_no_atomics_of<double>();
  expect_float_sums<double>();
}

}  // namespace
