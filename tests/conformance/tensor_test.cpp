// Views of tensors. Each starts from 0, 1, 2, ..., so an element's value is its place in memory.
#include "conformance/ops/views.h"

namespace {

using testing::ElementsAre;
using wk::Shape;
using wk::Tensor;

Tensor numbered(const Shape& shape) { return floats(counting<double>(shape.elements()), shape); }

#define EXPECT_REFUSED(call, words) \
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument, words, [&] { static_cast<void>(call); }))

TEST(Views, SliceAndSelectNameTheirElements) {
  const Tensor a = numbered({3, 5});
  const Tensor odd = a.slice(-1, 1, 2, 2);
  EXPECT_EQ(odd.shape(), (Shape{3, 2}));
  EXPECT_EQ(odd.stride(0), 5);
  EXPECT_EQ(odd.stride(-1), 2);
  EXPECT_THAT(to_host(odd), ElementsAre(1, 3, 6, 8, 11, 13));
  EXPECT_THAT(to_host(odd.slice(0, 1, 2)), ElementsAre(6, 8, 11, 13));
  EXPECT_THAT(to_host(odd.select(1, 1)), ElementsAre(3, 8, 13));
  EXPECT_EQ(odd.storage().size(), 13);
  const Tensor one = odd.select(0, 2).select(0, 0);
  EXPECT_EQ(one.shape(), Shape{});
  EXPECT_THAT(to_host(one), ElementsAre(11));
  EXPECT_THAT(to_host(a.slice(0, 2, 1, UINT64_MAX)), ElementsAre(10, 11, 12, 13, 14));
}

TEST(Views, PermuteAndTransposedReorderTheAxes) {
  const Tensor a = numbered({2, 3, 2});
  EXPECT_EQ(a.permute({1, -1, 0}).shape(), (Shape{3, 2, 2}));
  EXPECT_THAT(to_host(a.permute({1, -1, 0})), ElementsAre(0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11));
  EXPECT_THAT(to_host(a.transposed()), ElementsAre(0, 2, 4, 1, 3, 5, 6, 8, 10, 7, 9, 11));
  EXPECT_TRUE(a.transposed(0, 2).transposed(2, 0).is_same_view(a));
  EXPECT_FALSE(a.transposed(0, 2).is_same_view(a));
}

TEST(Views, BroadcastsAndWindowsRepeatElements) {
  const Tensor wide = numbered({2, 1}).broadcast_to({2, 2, 3});
  EXPECT_EQ(wide.size(), 12);
  EXPECT_EQ(wide.storage().size(), 2);
  EXPECT_THAT(to_host(wide), ElementsAre(0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1));
  EXPECT_THAT(to_host(numbered({9}).slice(0, 2, 7).as_strided({3, 2}, {2, 1}, 1)),
              ElementsAre(3, 4, 5, 6, 7, 8));
  EXPECT_THAT(to_host(numbered({4}).as_strided({2, 3}, {1, 1})), ElementsAre(0, 1, 2, 1, 2, 3));
}

TEST(Views, OfNothingAreEmpty) {
  const Tensor a = numbered({3, 4}).transposed();
  for (const Tensor& none :
       {a.slice(0, 4, 0), a.slice(0, 1, 2).slice(0, 0, 0), a.slice(1, 1, 0).transposed(),
        a.slice(1, 0, 0).select(0, 3), a.slice(1, 0, 0).reshape({0, 7}),
        numbered({1}).broadcast_to({2, 0})}) {
    EXPECT_EQ(none.size(), 0);
    EXPECT_EQ(to_host(none), Numbers{});
    EXPECT_FALSE(none.may_overlap(a));
    EXPECT_FALSE(a.may_overlap(none));
  }
}

TEST(Views, ContiguousCopiesOnlyIfItMust) {
  const Tensor a = numbered({3, 4});
  for (const Tensor& whole : {a, a.slice(0, 1, 2), a.slice(0, 1, 1).transposed(), a.select(0, 2)}) {
    EXPECT_TRUE(whole.is_contiguous());
    EXPECT_TRUE(whole.contiguous().is_same_view(whole));
  }
  const Tensor copied = a.slice(1, 1, 2).contiguous();
  EXPECT_FALSE(copied.may_overlap(a));
  EXPECT_THAT(copied.buffer<float>().download(), ElementsAre(1, 2, 5, 6, 9, 10));
}

/// Whether some strides reach these places in row-major order.
bool evenly_spaced(const Numbers& places, const Shape& shape) {
  std::size_t inner = 1;
  for (std::size_t axis = shape.rank(); axis-- > 0; inner *= shape[axis]) {
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (i / inner % shape[axis] == 0) continue;
      if (places[i] - places[i - inner] != places[inner] - places[0]) return false;
    }
  }
  return true;
}

TEST(Views, ReshapeIsAViewWheneverStridesCanSayIt) {
  const Tensor a = numbered({4, 6, 4});
  for (const Tensor& view :
       {a.slice(0, 0, 1), a.select(2, 1), a.slice(2, 0, 1).transposed(0, 1),
        a.select(0, 1).transposed(), a.slice(1, 0, 3).slice(2, 0, 2, 2),
        a.slice(1, 0, 3, 2).slice(2, 1, 2), a.select(0, 0).select(1, 0).broadcast_to({2, 2, 6}),
        numbered({}).broadcast_to({4, 6})}) {
    const Numbers places = elements_of(view);
    for (const Shape& shape :
         {Shape{24}, {4, 6}, {6, 4}, {2, 12}, {12, 2}, {3, 8}, {2, 2, 3, 2}, {1, 4, 1, 2, 3, 1}}) {
      SCOPED_TRACE(wk::to_string(view.shape()) + " as " + wk::to_string(shape));
      const Tensor result = view.reshape(shape);
      EXPECT_EQ(result.shape(), shape);
      EXPECT_EQ(elements_of(result), places);
      EXPECT_EQ(view.can_view_as(shape), evenly_spaced(places, shape));
      EXPECT_EQ(result.may_overlap(a) || result.may_overlap(view), view.can_view_as(shape));
      if (view.can_view_as(shape)) {
        EXPECT_TRUE(view.view_as(shape).is_same_view(result));
      } else {
        EXPECT_REFUSED(view.view_as(shape), "reshape would copy it");
      }
    }
    EXPECT_FALSE(view.can_view_as({25}));
    EXPECT_REFUSED(view.view_as({25}), "24 elements cannot take the shape 25");
  }
}

TEST(Views, ReinterpretKeepsTheBytes) {
  EXPECT_THAT(floats({1, -2}).reinterpret(DType::u32).download<std::uint32_t>(),
              ElementsAre(0x3F800000, 0xC0000000));
  const Tensor bytes = device().tensor(counting<std::uint8_t>(24), {3, 8});
  const Tensor words = bytes.slice(1, 4, 4).reinterpret(DType::u32);
  EXPECT_EQ(words.shape(), (Shape{3, 1}));
  EXPECT_EQ(words.alignment(), 4);
  EXPECT_THAT(words.download<std::uint32_t>(), ElementsAre(0x07060504, 0x0F0E0D0C, 0x17161514));
  EXPECT_TRUE(words.reinterpret(DType::u8).is_same_view(bytes.slice(1, 4, 4)));
  EXPECT_EQ(bytes.slice(0, 0, 0).reinterpret(DType::u16).shape(), (Shape{0, 4}));

  const Tensor odd_rows = bytes.as_strided({2, 4}, {6, 1});
  for (const Tensor& broken : {bytes.slice(1, 0, 6), bytes.slice(1, 2, 4), bytes.slice(1, 0, 4, 2),
                               odd_rows, bytes.select(0, 0).select(0, 0)}) {
    EXPECT_REFUSED(broken.reinterpret(DType::u32), "u8 are not whole, aligned runs of u32");
  }
}

TEST(Views, OverlapIsJudgedFromFirstElementToLast) {
  const Tensor a = numbered({4, 4});
  EXPECT_FALSE(a.slice(0, 0, 2).may_overlap(a.slice(0, 2, 2)));
  EXPECT_TRUE(a.slice(0, 0, 3).may_overlap(a.slice(0, 2, 2)));
  EXPECT_TRUE(a.select(1, 0).may_overlap(a.select(1, 1)));
  EXPECT_FALSE(a.may_overlap(numbered({4, 4})));
  EXPECT_FALSE(a.slice(0, 1, 1).reinterpret(DType::u8).may_overlap(a.slice(0, 2, 1)));
}

TEST(Views, AreWrittenThroughAndKeepTheirMemoryAlive) {
  const Tensor a = numbered({2, 3});
  a.slice(1, 0, 2, 2).copy_from(floats({10, 20, 30, 40}, {2, 2}).transposed());
  EXPECT_THAT(to_host(a), ElementsAre(10, 1, 30, 20, 4, 40));
  const Tensor square = a.slice(1, 1, 2);
  square.copy_from(square.transposed());
  EXPECT_THAT(to_host(a), ElementsAre(10, 1, 4, 20, 30, 40));
  const Tensor flat = a.reshape({6});
  flat.slice(0, 1, 5).copy_from(flat.slice(0, 0, 5));
  EXPECT_THAT(to_host(a), ElementsAre(10, 10, 1, 4, 20, 30));

  const Tensor column = numbered({2, 3}).select(1, 2);
  const Tensor other = floats(Numbers(6, -1));
  std::array<float, 2> host{};
  column.download_bytes(std::as_writable_bytes(std::span(host)));
  EXPECT_THAT(host, ElementsAre(2, 5));
}

TEST(Views, MistakesAreNamed) {
  const Tensor a = numbered({3, 4});
  EXPECT_REFUSED(a.slice(2, 0, 1), "slice: the shape 3x4 has no axis 2");
  EXPECT_REFUSED(a.slice(1, 0, 3, 2), "slice: 3 steps of 2 from 0 on do not lie within axis 1");
  EXPECT_REFUSED(a.slice(1, 1, 2, UINT64_MAX), "do not lie within axis 1");
  EXPECT_REFUSED(a.slice(1, 5, 0), "do not lie within axis 1");
  EXPECT_REFUSED(a.slice(1, 0, 2, 0), "slice: the step must be at least 1");
  EXPECT_REFUSED(a.select(-2, 3), "select: axis -2 of the shape 3x4 has no index 3");
  EXPECT_REFUSED(a.permute({0, -2}), "permute: {0, -2} does not name each axis");
  EXPECT_REFUSED(a.permute({1}), "permute: {1} does not name each axis");
  EXPECT_REFUSED(a.select(0, 0).transposed(), "transposed: the shape 4 has no axis -2");
  EXPECT_REFUSED(a.broadcast_to({4}), "the shape 3x4 does not broadcast to 4");
  EXPECT_REFUSED(a.broadcast_to({6, 4}), "the shape 3x4 does not broadcast to 6x4");
  EXPECT_REFUSED(a.as_strided({2, 2}, {1}), "the shape 2x2 takes 2 strides, not 1");
  EXPECT_REFUSED(a.as_strided({3}, {4}, 4), "does not lie within 12 elements");
  EXPECT_REFUSED(a.as_strided({3}, {std::uint64_t{1} << 63}), "does not lie within 12 elements");
  EXPECT_REFUSED(a.transposed().reshape({5}), "12 elements cannot take the shape 5");
  EXPECT_REFUSED(a.transposed().buffer<float>(), "take its contiguous()");
  EXPECT_REFUSED(a.copy_from(a.transposed()), "the source is 4x3 f32, but the target is 3x4 f32");
  EXPECT_REFUSED(a.slice(0, 0, 1).broadcast_to({3, 4}).copy_from(a), "is a broadcast view");
}

TEST(Views, OfATensorWithNoMemoryAreRefused) {
  const Tensor none;
  const std::string words = "default-constructed or moved from";
  EXPECT_REFUSED(none.slice(0, 0, 0), words);
  EXPECT_REFUSED(none.permute({}), words);
  EXPECT_REFUSED(none.broadcast_to({2}), words);
  EXPECT_REFUSED(none.as_strided({}, {}), words);
  EXPECT_REFUSED(none.reinterpret(DType::u8), words);
  EXPECT_REFUSED(none.reshape({1}), words);
}

TEST(Views, ASpanTakesOnlyContiguousOnes) {
  const wk::Kernel negate = [](wk::Span<float> x) {
    const auto i = wk::global_id().x;
    WK_IF (i < x.size()) {
      x[i] = -x[i];
    }
  };
  const Tensor a = numbered({3, 3});
  device().launch(negate, wk::Threads{9}, a.select(0, 1));
  EXPECT_THAT(to_host(a), ElementsAre(0, 1, 2, -3, -4, -5, 6, 7, 8));
  EXPECT_REFUSED(device().launch(negate, wk::Threads{9}, a.select(1, 1)),
                 "argument 1: a Span takes no view with gaps");
}

/// Gives each element its own row and column, so that a transposed reading cannot pass.
const wk::Kernel mark = [](wk::Matrix<const float> in, wk::Matrix<float> out) {
  const auto grid = out.tiles(8, 16);
  for (auto at : wk::distribute(out.batches(), grid.rows(), grid.cols())) {
    const auto place = (wk::iota(8, 1, 0) + at.row * 8) * 100 + wk::iota(1, 16, 1) + at.col * 16;
    out.tiles(8, 16, at.batch)
        .store(at.row, at.col,
               in.tiles(8, 16, at.batch).load(at.row, at.col) * 4096 + wk::cast<float>(place));
  }
};

TEST(TileViews, AMatrixTakesRowsOrColumnsWithGaps) {
  const auto views = [] {
    return std::vector{numbered({2, 19, 48}).slice(2, 4, 21), numbered({2, 21, 19}).transposed(),
                       numbered({21, 2, 24}).slice(2, 1, 19).permute({1, 2, 0})};
  };
  std::vector<Tensor> inputs = views();
  inputs.push_back(numbered({19, 1}).broadcast_to({2, 19, 21}));
  for (const Tensor& in : inputs) {
    for (const Tensor& out : views()) {
      Numbers memory = to_host(out.storage());
      const Numbers places = elements_of(out);
      const Numbers given = elements_of(in);
      for (std::size_t i = 0; i < places.size(); ++i) {
        const std::size_t place = i / 21 % 19 * 100 + i % 21;
        memory[static_cast<std::size_t>(places[i] - places[0])] =
            given[i] * 4096 + static_cast<double>(place);
      }
      device().launch(mark, in, out);
      EXPECT_EQ(to_host(out.storage()), memory);
    }
  }
}

TEST(TileViews, AColumnMajorMatrixIsAFactorAndIsFilledPastItsEdges) {
  const wk::Kernel product = [](wk::Matrix<const float> a, wk::Matrix<const float> b,
                                wk::Matrix<float> c) {
    for (auto i : wk::distribute(1)) {
      c.tiles(16, 16).store(i, 0,
                            wk::mma(a.tiles(16, 16).load(i, 0, 1), b.tiles(16, 16).load(0, 0),
                                    wk::zeros<float>(16, 16)));
    }
  };
  const Tensor c = device().zeros(DType::f32, {2, 3}).transposed();
  // The first factor is [0 3 1; 1 4 1; 2 5 1], with the last column from the fill.
  device().launch(product, numbered({2, 3}).transposed(), numbered({2, 3}).transposed(), c);
  EXPECT_THAT(to_host(c), ElementsAre(5, 17, 6, 24, 7, 31));
}

TEST(TileViews, ThatAMatrixCannotTakeAreRefused) {
  const Tensor a = numbered({2, 3, 4, 4});
  const std::string words = "argument 1: a Matrix takes a view only if";
  EXPECT_REFUSED(device().launch(mark, a.slice(3, 0, 2, 2), a), words);
  EXPECT_REFUSED(device().launch(mark, a.slice(1, 0, 2), a), words);
  EXPECT_REFUSED(device().launch(mark, a, numbered({4}).broadcast_to({4, 4})),
                 "argument 2: it is a broadcast view");
}

TEST(Float8Tensors, HoldEveryCodeAndConvertAsTheFormatsSay) {
  REQUIRE_TYPE(std::uint8_t);
  const Tensor codes = device().tensor(counting<std::uint8_t>(256));
  for (const auto& [type, bits, bias] : {std::tuple{DType::f8e4m3, 3, 7}, {DType::f8e5m2, 2, 15}}) {
    Numbers values;
    for (int code = 0; code < 256; ++code) {
      const int exponent = code % 128 >> bits;
      const int fraction = code % (1 << bits);
      double value = std::ldexp(fraction + (exponent == 0 ? 0 : 1 << bits),
                                std::max(exponent, 1) - bias - bits);
      if (exponent == 31) value = fraction == 0 ? infinity : not_a_number;
      if (code % 128 == 127) value = not_a_number;
      values.push_back(code < 128 ? value : -value);
    }
    const Tensor narrow = codes.reinterpret(type);
    EXPECT_TRUE(all_close(to_host(narrow), values, 0));
    const Tensor wide = wk::cast(narrow, DType::f32);
    EXPECT_TRUE(all_close(to_host(wide), values, 0));
    for (double& value : values) value = std::clamp(value, -57344.0, 57344.0);
    EXPECT_TRUE(all_close(to_host(wk::cast(wide, type)), values, 0));
  }
}

TEST(Float8Tensors, CountAsF16BesideAnotherType) {
  for (const DType narrow : {DType::f8e4m3, DType::f8e5m2}) {
    const DType other = narrow == DType::f8e4m3 ? DType::f8e5m2 : DType::f8e4m3;
    for (const auto& [with, result] : {std::pair{narrow, narrow},
                                       {DType::boolean, narrow},
                                       {other, DType::f16},
                                       {DType::i8, DType::f16},
                                       {DType::u16, DType::f32},
                                       {DType::i32, DType::f64},
                                       {DType::f16, DType::f16},
                                       {DType::bf16, DType::bf16},
                                       {DType::f32, DType::f32}}) {
      EXPECT_EQ(wk::promote(narrow, with), result) << wk::to_string(with);
      EXPECT_EQ(wk::promote(with, narrow), result) << wk::to_string(with);
    }
  }
  REQUIRE_TYPE(std::uint8_t);
  REQUIRE_TYPE(wk::Float16);
  const Tensor a = to_device(DType::f8e4m3, {448, 1.125}, {2});
  EXPECT_THAT(wk::add(a, to_device(DType::f8e5m2, {1024, 16}, {2})).download<wk::Float16>(),
              ElementsAre(1472, 17.125));
  EXPECT_THAT(wk::add(a, a).download<wk::Float8E4M3>(), ElementsAre(448, 2.25));
  EXPECT_THAT(wk::sum(a).download<float>(), ElementsAre(449.125));
}

}  // namespace
