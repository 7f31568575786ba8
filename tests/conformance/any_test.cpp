// Parameters whose element type the launch fixes, and that may be left out.
#include "conformance/ops/views.h"

namespace {

using testing::ElementsAre;
using wk::Any;
using wk::Tensor;

const wk::Kernel add_spans = [](wk::Span<const Any> a, wk::Span<const Any> b, wk::Span<Any> out,
                                wk::Val<float> otherwise) {
  const auto i = wk::global_id().x;
  WK_IF (i < out.size()) {
    out.store(i, a.load<float>(i) + (b.given() ? b.load<float>(i) : otherwise));
  }
};

const wk::Kernel add_tiles = [](wk::Matrix<const Any> a, wk::Matrix<const Any> b,
                                wk::Matrix<Any> out, wk::Val<float> otherwise) {
  const auto tiles = out.tiles(2, 8);
  for (auto [row, col] : wk::distribute(tiles)) {
    const auto x = a.tiles(2, 8).load<float>(row, col, 1);
    tiles.store(row, col, b.given() ? x + b.tiles(2, 8).load<float>(row, col) : x + otherwise);
  }
};

class AnyType : public ForType {};
INSTANTIATE_TEST_SUITE_P(, AnyType,
                         testing::Values(DType::boolean, DType::i8, DType::u16, DType::i64,
                                         DType::f16, DType::bf16, DType::f32, DType::f64,
                                         DType::f8e4m3, DType::f8e5m2),
                         ForType::name);

TEST_P(AnyType, IsReadAndWrittenByOneKernel) {
  const Numbers values = type == DType::boolean ? Numbers{1, 0, 1} : Numbers{3, 0, 96};
  const Tensor a = to_device(type, values, {3});
  const Tensor wide = device().empty(DType::f32, {3});
  const Tensor back = device().zeros(type, {3});
  device().launch(add_spans, wk::Threads{3}, a, std::nullopt, wide, 0.5F);
  EXPECT_THAT(to_host(wide), ElementsAre(values[0] + 0.5, 0.5, values[2] + 0.5));
  device().launch(add_spans, wk::Threads{3}, wide, std::nullopt, back, -0.5F);
  EXPECT_EQ(to_host(back), values);
}

TEST_P(AnyType, TilesAreFilledPastTheEdge) {
  const Numbers values = type == DType::boolean ? Numbers{1, 0, 1} : Numbers{3, 0, 96};
  const Tensor wide = device().empty(DType::f32, {4});
  const Tensor back = device().zeros(type, {3});
  device().launch(add_tiles, to_device(type, values, {3}), std::nullopt, wide, 0.5F);
  EXPECT_THAT(to_host(wide), ElementsAre(values[0] + 0.5, 0.5, values[2] + 0.5, 1.5));
  device().launch(add_tiles, wide, std::nullopt, back, -0.5F);
  EXPECT_EQ(to_host(back), values);
}

TEST(Any, StoresConvertAsCastDoes) {
  REQUIRE_TYPE(std::int8_t);
  const Tensor a = floats({-300, -1.75, 0.25, 1e6});
  const auto stored = [&](DType type) {
    const Tensor out = device().empty(type, {4});
    device().launch(add_spans, wk::Threads{4}, a, std::nullopt, out, 0.F);
    return out;
  };
  EXPECT_THAT(to_host(stored(DType::i8)), ElementsAre(-128, -1, 0, 127));
  EXPECT_THAT(to_host(stored(DType::f8e4m3)), ElementsAre(-288, -1.75, 0.25, 448));
  EXPECT_THAT(to_host(stored(DType::boolean).reinterpret(DType::u8)), ElementsAre(1, 1, 1, 1));
}

TEST(Any, AnOptionalArgumentMayComeAndGo) {
  const Tensor a = floats({1, 2, 3, 4}, {2, 2});
  const Tensor out = device().empty(DType::f32, {2, 2});
  for (const bool given : {true, false, true}) {
    const auto b =
        given ? std::optional(to_device(DType::i32, {10, 20, 30, 40}, {2, 2})) : std::nullopt;
    device().launch(add_spans, wk::Threads{4}, a, b, out, 7.F);
    EXPECT_EQ(to_host(out), (given ? Numbers{11, 22, 33, 44} : Numbers{8, 9, 10, 11}));
    device().launch(add_tiles, a.transposed(), b, out, 7.F);
    EXPECT_EQ(to_host(out), (given ? Numbers{11, 23, 32, 44} : Numbers{8, 10, 9, 11}));
  }
}

TEST(Any, AMissingArgumentSurvivesAGraphAndMayLeaveNoneAtAll) {
  const Tensor a = floats({1, 2});
  const wk::Graph step(device(), [&] { device().launch(add_tiles, a, std::nullopt, a, 2.F); });
  step.launch();
  step.launch();
  const wk::Kernel clear = [](wk::Span<Any> x) {
    if (x.given()) x.store(0, wk::Val(0));
  };
  device().launch(clear, wk::Groups{1, 1}, std::nullopt);
  device().launch(clear, wk::Groups{1, 1}, a);
  EXPECT_THAT(to_host(a), ElementsAre(0, 6));
}

TEST(Any, AsGivesTheTypedParameter) {
  const wk::Kernel count = [](wk::Span<Any> total) { total.as<int>()[0] += 24; };
  const Tensor total = device().zeros(DType::i32, {});
  device().launch(count, wk::Groups{1, 1}, total);
  EXPECT_THAT(to_host(total), ElementsAre(24));
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_kernel, "this parameter holds f32, not i32",
                     [&] { device().launch(count, wk::Groups{1, 1}, floats({0})); }));

  const wk::Kernel twice = [](wk::Matrix<Any> x) {
    const auto tiles = x.as<float>().tiles(2, 2);
    for (auto [row, col] : wk::distribute(tiles)) tiles.store(row, col, tiles.load(row, col) * 2);
  };
  const Tensor a = floats({1, 2, 3, 4, 5, 6}, {2, 3});
  device().launch(twice, a.slice(1, 1, 2).transposed());
  EXPECT_THAT(to_host(a), ElementsAre(1, 4, 6, 4, 10, 12));
}

TEST(Any, UsingAMissingArgumentIsRefused) {
  const std::string words = "no tensor was given for this parameter";
  const auto refused = [&](const std::function<void()>& launch) {
    return throws(wk::ErrorCode::invalid_kernel, words, launch);
  };
  const Tensor a = floats({1});
  const auto none = std::nullopt;
  EXPECT_TRUE(refused([&] { device().launch(add_spans, wk::Threads{1}, none, a, a, 0.F); }));
  EXPECT_TRUE(refused([&] { device().launch(add_tiles, none, a, a, 0.F); }));
  EXPECT_TRUE(refused([&] { device().launch(add_tiles, a, a, none, 0.F); }));
  // Its size is the first thing that is asked of it.
  EXPECT_TRUE(refused([&] { device().launch(add_spans, wk::Threads{1}, a, a, none, 0.F); }));
}

}  // namespace
