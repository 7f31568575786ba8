// Grids, arguments and names.
#include <locale>

#include "conformance/conformance.h"

namespace {

using std::uint32_t;
using std::uint64_t;

TEST(Launch, SaxpyIsRightForAnySize) {
  const wk::Kernel saxpy = [](wk::Val<float> a, wk::Span<const float> x, wk::Span<float> y) {
    auto i = wk::global_id().x;
    WK_IF (i < y.size()) {
      y[i] += a * x[i];
    }
  };
  for (const std::size_t n : {0, 1, 7, 255, 256, 257, 10007}) {
    const auto y = device().upload(std::vector<float>(n, 1));
    device().launch(saxpy, wk::Threads{n}, 2.0F, device().upload(counting<float>(n)), y);
    std::vector<float> expected = counting<float>(n);
    for (float& value : expected) value = 2 * value + 1;
    EXPECT_EQ(y.download(), expected);
  }
}

TEST(Launch, EveryThreadKnowsItsPlace) {
  const wk::Kernel places = [](wk::Span<uint32_t> out) {
    const auto global = wk::global_id();
    const auto local = wk::local_id();
    const auto group = wk::group_id();
    const auto count = wk::group_count();
    const wk::Extent size = wk::group_size();
    const auto at = ((global.z * count.y * size.y + global.y) * count.x * size.x + global.x) * 3;
    out[at] = local.x + 1000 * local.y + 1000000 * local.z;
    out[at + 1] = group.x + 100 * group.y + 10000 * group.z + 1000000 * count.z;
    out[at + 2] = wk::local_index();
  };
  for (const wk::Extent size : {wk::Extent{1}, {5, 3, 2}, {16, 4}, {3, 1, 7}, {67}, {2, 32}}) {
    std::vector<uint32_t> expected;
    for (uint64_t z = 0; z < 2 * size.z; ++z) {
      for (uint64_t y = 0; y < 3 * size.y; ++y) {
        for (uint64_t x = 0; x < 4 * size.x; ++x) {
          expected.push_back(x % size.x + 1000 * (y % size.y) + 1000000 * (z % size.z));
          expected.push_back(x / size.x + 100 * (y / size.y) + 10000 * (z / size.z) + 2000000);
          expected.push_back(x % size.x + size.x * (y % size.y + size.y * (z % size.z)));
        }
      }
    }
    const auto out = device().zeros<uint32_t>(expected.size());
    device().launch(places, wk::Groups{{4, 3, 2}, size}, out);
    EXPECT_EQ(out.download(), expected) << size.x << "x" << size.y << "x" << size.z;
  }
}

TEST(Launch, ThreadsCoverEveryAxis) {
  const wk::Kernel mark = [](wk::Span<uint32_t> out) {
    const auto id = wk::global_id();
    WK_IF ((id.x < 37) & (id.y < 11) & (id.z < 3)) {
      out[(id.z * 11 + id.y) * 37 + id.x] += 1;
    }
  };
  const auto out = device().zeros<uint32_t>(37 * 11 * 3);
  device().launch(mark, wk::Threads{37, 11, 3}, out);
  EXPECT_THAT(out.download(), testing::Each(1));
}

TEST(Launch, MoreThan65535GroupsRunAlongEachAxis) {
  constexpr uint32_t n = 70001;
  const wk::Kernel mark = [](wk::Span<uint32_t> out) {
    const auto id = wk::group_id();
    const auto global = wk::global_id();
    const auto count = wk::group_count();
    out[id.x + id.y + id.z] += global.x + global.y + global.z + count.x * count.y * count.z;
  };
  const auto out = device().zeros<uint32_t>(n);
  for (const wk::Extent count : {wk::Extent{n}, {1, n}, {1, 1, n}}) {
    device().launch(mark, wk::Groups{count, 1}, out);
  }
  std::vector<uint32_t> expected = counting<uint32_t>(n);
  for (uint32_t& value : expected) value = 3 * (value + n);
  EXPECT_TRUE(out.download() == expected);
}

TEST(Launch, TheLargestWorkgroupRuns) {
  const uint64_t size =
      std::min<uint64_t>(device().info().max_group_threads, device().info().max_group_size.x);
  const wk::Kernel number = [](wk::Span<uint32_t> out) {
    out[wk::global_id().x] = wk::global_id().x;
  };
  const auto out = device().zeros<uint32_t>(2 * size);
  device().launch(number, wk::Groups{2, size}, out);
  EXPECT_EQ(out.download(), counting<uint32_t>(2 * size));
}

TEST(Launch, WideIndicesWork) {
  REQUIRE_TYPE(uint64_t);
  const wk::Kernel number = [](wk::Span<uint64_t, uint64_t> out) {
    const auto i = wk::global_id<uint64_t>().x;
    WK_IF (i < out.size()) {
      out[i] = i + (out.size() << 32);
    }
  };
  const auto out = device().zeros<uint64_t>(300);
  device().launch(number, wk::Threads{300}, out);
  std::vector<uint64_t> expected(300);
  std::iota(expected.begin(), expected.end(), uint64_t{300} << 32);
  EXPECT_EQ(out.download(), expected);
}

template <class Real>
void expect_scalars_to_arrive() {
  const wk::Kernel gather = [](wk::Val<bool> a, wk::Val<std::int8_t> b, wk::Val<Real> c,
                               wk::Val<std::uint16_t> d, wk::Val<std::int64_t> e,
                               wk::Val<wk::Float16> f, wk::Val<wk::BFloat16> g, wk::Val<float> h,
                               wk::Span<Real> out, wk::Val<std::uint8_t> i) {
    int at = 0;
    const auto put = [&](const auto&... values) { ((out[at++] = wk::cast<Real>(values)), ...); };
    put(a, b, c, d, e, f, g, h, i);
  };
  const auto out = device().zeros<Real>(9);
  device().launch(gather, wk::Groups{1, 1}, true, -5, 0.1, 60000, -(1LL << 40), 1.5F, -3.0, 7, out,
                  200);
  EXPECT_THAT(out.download(),
              testing::ElementsAre(1, -5, Real(0.1), 60000, -0x1p40, 1.5, -3, 7, 200));
}

TEST(Launch, ScalarsOfEveryTypeArrive) {
  const bool has_f64 = device().info().supports(wk::DType::f64);
  if (device().info().types.size() < (has_f64 ? 13 : 12))
    GTEST_SKIP() << "the device lacks some types";
  has_f64 ? expect_scalars_to_arrive<double>() : expect_scalars_to_arrive<float>();
}

template <std::size_t>
using Wide = uint64_t;

template <std::size_t... I>
uint64_t sum_of_arguments(std::index_sequence<I...> /*positions*/) {
  const wk::Kernel<wk::Span<uint64_t>, Wide<I>...> sum = [](auto out, auto... values) {
    wk::Var total = uint64_t{0};
    ((total = total * 3 + values), ...);
    out[0] = total;
  };
  const auto out = device().zeros<uint64_t>(1);
  device().launch(sum, wk::Groups{1, 1}, out, static_cast<uint64_t>(I)...);
  return out.download()[0];
}

TEST(Launch, ArgumentsMayOutgrowPushConstants) {
  REQUIRE_TYPE(uint64_t);
  uint64_t expected = 0;
  for (int i = 0; i < 40; ++i) expected = expected * 3 + i;
  EXPECT_EQ(sum_of_arguments(std::make_index_sequence<40>{}), expected);
}

TEST(Launch, AKernelMayHaveNoParametersOrDoNothing) {
  const wk::Kernel nothing = [] {};
  const wk::Kernel idle = [](wk::Span<float>, wk::Val<int>) {};
  const auto untouched = device().upload(std::array{4.0F});
  device().launch(nothing, wk::Threads{wk::Extent{10, 2}});
  device().launch(idle, wk::Threads{10}, untouched, 1);
  device().launch(idle, wk::Threads{10}, device().empty<float>(0), 1);
  EXPECT_EQ(untouched.download()[0], 4);
}

TEST(Launch, AnyTextIsAName) {
  for (const std::string& name :
       {std::string("float"), std::string("main"), std::string("9 \"a\" */ b\n#error\\"),
        std::string(), std::string("größe\0x", 9), std::string(5000, 'n'),
        std::string("threadIdx")}) {
    const wk::Kernel named{name, [](wk::Span<uint32_t> out) { out[0] = 42; }};
    const auto out = device().zeros<uint32_t>(1);
    device().launch(named, wk::Groups{1, 1}, out);
    EXPECT_EQ(out.download()[0], 42);
  }
}

TEST(Launch, ConstantsAreExactUnderADecimalCommaLocale) {
  const std::locale before;
  try {
    std::locale::global(std::locale("de_DE.UTF-8"));
  } catch (const std::runtime_error&) {
    GTEST_SKIP() << "the de_DE.UTF-8 locale is not installed";
  }
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<float> values{0.5F,     0.1F, 1234567.875F, 3.4028235e38F, 1.17549435e-38F,
                                  -infinity};
  const wk::Kernel constants = [values](wk::Span<float> out) {
    for (std::size_t i = 0; i < values.size(); ++i) out[i] = values[i];
  };
  const auto out = device().zeros<float>(values.size());
  EXPECT_NO_THROW(device().launch(constants, wk::Groups{1, 1}, out));
  std::locale::global(before);
  EXPECT_EQ(out.download(), values);
}

TEST(Launch, AWideSpanReachesPast2To31Elements) {
  REQUIRE_TYPE(uint64_t);
  REQUIRE_TYPE(std::uint8_t);
  constexpr uint32_t far = 3000000000;
  if (is_slow_device() || device().info().max_buffer_bytes < uint64_t{far} + 16) {
    GTEST_SKIP() << "the device is slow, or its buffers end before 3 GB";
  }
  const wk::Kernel write = [](wk::Span<std::uint8_t, uint64_t> x, wk::Val<uint32_t> i) {
    x[i] = 7;
  };
  const wk::Kernel read = [](wk::Span<const std::uint8_t, uint64_t> x, wk::Span<std::uint8_t> out) {
    out[0] = x[x.size() - 1];
  };
  const auto large = device().empty<std::uint8_t>(far + 1);
  const auto out = device().zeros<std::uint8_t>(1);
  device().launch(write, wk::Groups{1, 1}, large, far);
  device().launch(read, wk::Groups{1, 1}, large, out);
  EXPECT_EQ(out.download()[0], 7);
}

}  // namespace
