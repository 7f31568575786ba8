// The bounds-checked mode gives the simulator's reports on every device, and spares memory.
#include "conformance/conformance.h"
#include "reports.h"

namespace {

using std::uint32_t;
using testing::HasSubstr;
using wk::test::report_of;

struct Node {
  std::array<int, 3> links;
  int weight;
};
WK_STRUCT(Node, links, weight);

class Bounds : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE(reports);
    wk::DebugOptions options = before_;
    options.check_bounds = true;
    wk::set_debug_options(device(), options);
  }
  void TearDown() override { wk::set_debug_options(device(), before_); }

  /// Runs two workgroups of 8 over ten numbers.
  std::string report(const wk::Kernel<wk::Span<int>>& kernel,
                     std::source_location here = std::source_location::current()) {
    return report_of(device(), [&] { device().launch(kernel, wk::Groups{2, 8}, ten); }, here);
  }

  const wk::Buffer<int> ten = device().upload(counting<int>(10));

 private:
  const wk::DebugOptions before_ = wk::debug_options(device());
};

TEST_F(Bounds, AReportNamesTheIndexTheFirstThreadAndTheLine) {
  const auto writes = [](wk::Span<int> x) { x[wk::global_id().x] = 1; };
  EXPECT_EQ(report(writes),
            "-1: kernel: out of bounds write at index 10 of argument 1, which has 10 elements, in "
            "thread (2, 0, 0) of workgroup (1, 0, 0)");
  const auto reads = [](wk::Span<int> x) { wk::atomic_add(x[9], x[wk::local_index() - 1]); };
  EXPECT_THAT(report(reads), HasSubstr("out of bounds read at index -1 of argument 1"));
  const auto far = [](wk::Span<int> x) { wk::atomic_add(x[wk::local_index() << 30], 1); };
  EXPECT_THAT(report(far), HasSubstr("out of bounds atomic at index 1073741824"));
}

TEST_F(Bounds, TheDeviceCarriesOnAndTheFirstFaultIsReportedOnce) {
  const wk::Kernel fill = [](wk::Val<uint32_t> at, wk::Span<int> x) { x[at] = 7; };
  const auto three_launches = [&] {
    for (const int at : {11, 3, 10}) device().launch(fill, wk::Groups{1, 1}, at, ten);
  };
  EXPECT_THAT(report_of(device(), three_launches), HasSubstr("index 11"));
  EXPECT_THAT(ten.download(), testing::ElementsAre(0, 1, 2, 7, 4, 5, 6, 7, 8, 9));
  device().launch(fill, wk::Groups{1, 1}, 0, device().empty<int>(0));
  EXPECT_TRUE(throws(wk::ErrorCode::kernel_fault, "which has 0 elements",
                     [&] { static_cast<void>(ten.download()); }));
}

TEST_F(Bounds, ArraysAreCheckedAndBarriersStillMeet) {
  const auto shared = [](wk::Span<int> x) {
    const wk::Shared<int> parts(7);
    parts[wk::local_index()] = 1;
    wk::barrier();
    wk::atomic_add(x[0], parts[0]);
  };
  EXPECT_THAT(report(shared), HasSubstr("index 7 of a shared array, which has 7 elements"));
  const auto local = [](wk::Span<int> x) {
    const wk::Local<int> kept(3);
    for (int i = 0; i < 3; ++i) kept[i] = 0;
    kept[wk::local_index()] = 1;
    wk::atomic_add(x[0], kept[wk::local_index() % 3]);
  };
  EXPECT_THAT(report(local), HasSubstr("index 3 of a local array"));
}

TEST_F(Bounds, AnInnerArrayDoesNotSpillIntoTheNextField) {
  const wk::Kernel link = [](wk::Val<uint32_t> at, wk::Span<Node> nodes) {
    nodes[0].links[at] = 9;
  };
  const auto nodes = device().upload(std::array{Node{{}, 5}, Node{{}, 6}});
  EXPECT_THAT(report_of(device(), [&] { device().launch(link, wk::Groups{1, 1}, 3, nodes); }),
              HasSubstr("write at index 3 of an array in argument 2, which has 3 elements"));
  EXPECT_EQ(nodes.download()[0].weight, 5);
}

TEST_F(Bounds, ASearchThatRunsOffTheEndStops) {
  const auto search = [](wk::Span<int> x) {
    wk::Var at = wk::local_index();
    WK_WHILE (x[at] != -1) {
      at = wk::min(at + 1, 1000U);
    }
  };
  EXPECT_THAT(report(search), HasSubstr("out of bounds read at index 10"));
}

TEST_F(Bounds, AWideIndexIsNotCutShort) {
  REQUIRE_TYPE(std::uint64_t);
  const wk::Kernel write = [](wk::Val<std::uint64_t> at, wk::Span<int, std::uint64_t> x) {
    x[at] = 1;
  };
  const auto launch = [&] { device().launch(write, wk::Groups{1, 1}, (1ULL << 32) + 1, ten); };
  EXPECT_THAT(report_of(device(), launch), HasSubstr("write at index 4294967297"));
}

TEST_F(Bounds, ALookUpInATileKernelIsChecked) {
  const wk::Kernel look_up = [](wk::Span<const int> table, wk::Matrix<int> x) {
    const auto tiles = x.tiles(4, 8);
    for (auto [row, col] : wk::distribute(tiles)) {
      const auto entry = [&](wk::Val<int> index) -> wk::Val<int> { return table[index] * 2; };
      tiles.store(row, col, wk::map(entry, tiles.load(row, col)));
    }
  };
  const wk::Tensor inside = device().tensor(std::array{9, 0, 4}, {1, 3});
  device().launch(look_up, ten, inside);
  EXPECT_THAT(inside.download<int>(), testing::ElementsAre(18, 0, 8));
  EXPECT_THAT(report_of(device(), [&] { device().launch(look_up, ten, inside); }),
              HasSubstr("out of bounds read at index 18 of argument 1, which has 10 elements"));
}

TEST_F(Bounds, GuardedKernelsAndBuiltInOperationsPass) {
  const auto guarded = [](wk::Span<int> x) {
    WK_IF (wk::global_id().x < x.size()) {
      x[wk::global_id().x] += 1;
    }
  };
  EXPECT_EQ(report(guarded), "");
  const wk::Tensor x(ten, {2, 5});
  EXPECT_EQ(wk::matmul(x, x.reshape({5, 2})).download<int>()[0], 95);
  const wk::Tensor real = device().tensor(counting<float>(35), {5, 7});
  EXPECT_EQ(wk::sum(wk::add(real, device().tensor(counting<float>(7)))).download<float>()[0], 700);
}

}  // namespace
