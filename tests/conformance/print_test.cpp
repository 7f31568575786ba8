// `print` and `WK_ASSERT`.
#include "conformance/conformance.h"
#include "reports.h"

namespace {

using std::uint32_t;
using testing::HasSubstr;
using wk::test::output_of;
using wk::test::report_of;

template <class... Parameters, class... Arguments>
std::string printed(const wk::Kernel<Parameters...>& kernel, const Arguments&... arguments) {
  return output_of([&] {
    device().launch(kernel, arguments...);
    device().synchronize();
  });
}

TEST(Print, LinesComeByLaunchWorkgroupAndThread) {
  REQUIRE(reports);
  const wk::Kernel greet = [](wk::Val<float> x) {
    const auto i = wk::global_id().x;
    WK_IF (i % 3 == 0) {
      wk::print("x = {} at {}", x, i);
      wk::print("done\n");
    }
  };
  const std::string output = output_of([&] {
    device().launch(greet, wk::Groups{2, 4}, 0.1F);
    device().launch(greet, wk::Groups{1, 1}, -2);
    static_cast<void>(device().zeros<int>(1).download());
  });
  EXPECT_EQ(output,
            "x = 0.1 at 0\ndone\nx = 0.1 at 3\ndone\nx = 0.1 at 6\ndone\nx = -2 at 0\ndone\n");
  EXPECT_EQ(output_of([] { device().synchronize(); }), "");
}

template <class T>
void expect_shown(T value, const std::string& expected) {
  if (!std::same_as<T, bool> && !device().info().supports(wk::dtype_of<T>)) return;
  const wk::Kernel<T> show = [](wk::Val<T> x) { wk::print("{}", x); };
  EXPECT_EQ(printed(show, wk::Groups{1, 1}, value), expected + "\n");
  EXPECT_EQ(output_of([&] { wk::print("{}", value); }), expected + "\n");
}

TEST(Print, EveryScalarTypeLooksAsItDoesOnTheHost) {
  REQUIRE(reports);
  expect_shown(true, "true");
  expect_shown<std::int8_t>(-128, "-128");
  expect_shown<std::uint16_t>(65535, "65535");
  expect_shown<std::int64_t>(-5'000'000'000, "-5000000000");
  expect_shown<std::uint64_t>(UINT64_MAX, "18446744073709551615");
  expect_shown(wk::Float16(-1.5F), "-1.5");
  expect_shown(wk::BFloat16(384.0F), "384");
  expect_shown(-std::numeric_limits<float>::infinity(), "-inf");
  expect_shown(1.0000000000000002, "1.0000000000000002");
}

TEST(Print, FieldsVectorsAndHostValues) {
  REQUIRE(reports);
  const wk::Kernel show = [](wk::Val<float> x) {
    wk::print("{{{:#06x}}} [{:7.2f}] [{:<3}] {} {:.1f} {} %s \"*/", wk::local_index() + 255, x, 7,
              wk::global_id() + 1U, wk::Vec2f{1, 2}, "a {} b");
  };
  EXPECT_EQ(printed(show, wk::Groups{1, 1}, 3.14159F),
            "{0x00ff} [   3.14] [7  ] (1, 1, 1) (1.0, 2.0) a {} b %s \"*/\n");
}

TEST(Print, AWrongTextIsRefusedWithItsLine) {
  const auto refused = [](const char* format, const std::string& words) {
    const wk::Kernel show = [format] { wk::print(format, wk::local_index()); };
    const auto launch = [&] { device().launch(show, wk::Groups{1, 1}); };
    EXPECT_TRUE(throws(wk::ErrorCode::invalid_kernel, words, launch));
    EXPECT_TRUE(throws(wk::ErrorCode::invalid_kernel, "print_test.cpp:", launch));
    EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument, words, [&] { wk::print(format, 1U); }));
  };
  refused("%d", "takes 0 values, not 1");
  refused("{} }", "has a lone }");
  refused("{:1000}", "{:1000} is no field");
  refused("{:.2f}", "{:.2f} does not suit a value of u32");
}

TEST(Print, ATileKernelPrintsOnceForEachTripAndElement) {
  REQUIRE(reports);
  const wk::Kernel show = [](wk::Matrix<const int> x) {
    wk::print("start");
    const auto tiles = x.tiles(2, 3);
    for (auto [row, col] : wk::distribute(tiles)) {
      wk::print("tile {}", col);
      const auto element = [](wk::Val<int> value) {
        WK_IF (value % 7 == 4) {
          wk::print("found {}", value);
        }
        return value;
      };
      static_cast<void>(wk::map(element, tiles.load(row, col)));
    }
  };
  std::istringstream output(printed(show, device().tensor(counting<int>(12), {2, 6})));
  std::vector<std::string> lines;
  for (std::string line; std::getline(output, line);) lines.push_back(line);
  EXPECT_THAT(lines,
              testing::UnorderedElementsAre("start", "tile 0", "tile 1", "found 4", "found 11"));
}

TEST(Print, LostLinesAreCountedAndHideNoFailure) {
  REQUIRE(reports);
  if (device().info().backend == "simulated") GTEST_SKIP() << "it loses no line";
  constexpr std::ptrdiff_t threads = 400 * 1024;
  const wk::Kernel flood = [] {
    wk::print("");
    WK_ASSERT(wk::global_id().x + 1 != threads);
  };
  std::string report;
  const std::string output = output_of(
      [&] { report = report_of(device(), [&] { device().launch(flood, wk::Threads{threads}); }); });
  EXPECT_THAT(report, HasSubstr("assertion failed"));
  const std::size_t shown = output.find_first_not_of('\n');
  ASSERT_NE(shown, std::string::npos);
  EXPECT_THAT(output.substr(shown),
              HasSubstr("overflowed, and " + std::to_string(threads - shown) + " lines were lost"));
}

template <class T>
T halved(T x) {
  WK_ASSERT(x % 2 == 0, "{} is odd", x);
  return x / 2;
}

TEST(Assert, OneFunctionServesHostAndKernel) {
  REQUIRE(reports);
  EXPECT_EQ(halved(6), 3);
  EXPECT_TRUE(throws(wk::ErrorCode::kernel_fault, "assertion failed: x % 2 == 0: 7 is odd",
                     [] { halved(7); }));
  const wk::Kernel halve{"halve", [](wk::Span<int> x) {
                           x[wk::global_id().x] = halved<wk::Val<int>>(x[wk::global_id().x]);
                         }};
  const auto x = device().upload(std::array{4, 8, 12, 6});
  const auto launch = [&] { device().launch(halve, wk::Groups{2, 2}, x); };
  EXPECT_EQ(report_of(device(), launch), "");
  EXPECT_EQ(report_of(device(), launch),
            "-15: halve: assertion failed: x % 2 == 0: 3 is odd, in thread (1, 0, 0) of workgroup "
            "(1, 0, 0)");
  EXPECT_EQ(x.download()[3], 3);
}

TEST(Assert, AThreadThatFailsDoesNoHarmAndHoldsNobodyUp) {
  REQUIRE(reports);
  for (const bool waits : {false, true}) {
    const wk::Kernel write = [waits](wk::Span<int> x) {
      const auto at = wk::local_index() << 24;
      wk::print("trying");
      WK_ASSERT(at < x.size());
      if (waits) wk::barrier();
      x[at] = 1;
    };
    const auto launch = [&] { device().launch(write, wk::Groups{1, 64}, device().zeros<int>(1)); };
    std::string report;
    EXPECT_EQ(output_of([&] { report = report_of(device(), launch); }).size(), 64 * 7);
    EXPECT_THAT(report, HasSubstr("assertion failed: at < x.size(), in thread (1, 0, 0)"));
  }
}

TEST(Assert, AHostConditionFailsWhereAThreadComesToIt) {
  REQUIRE(reports);
  const wk::Kernel unreachable = [](wk::Val<uint32_t> which) {
    WK_IF (wk::local_index() == which) {
      WK_ASSERT(false, "reached");
    }
  };
  for (const uint32_t which : {9, 2}) {
    const auto launch = [&] { device().launch(unreachable, wk::Groups{1, 4}, which); };
    EXPECT_EQ(report_of(device(), launch).empty(), which == 9);
  }
}

}  // namespace
