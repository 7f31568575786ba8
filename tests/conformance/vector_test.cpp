// Vectors and small matrices, against values worked out by hand.
#include <cstring>

#include "conformance/conformance.h"

namespace {

using wk::Vec2f;
using wk::Vec3f;
using wk::Vec4f;
using wk::Vec4i;

static_assert(sizeof(Vec3f) == 12 && alignof(Vec3f) == 4 && alignof(Vec2f) == 8 &&
              alignof(Vec4f) == 16 && alignof(wk::Vec4d) == 16 && sizeof(wk::Mat3f) == 36);
static_assert(wk::dot(wk::Vec3i{1, 2, 3}, wk::Vec3i{4, 5, 6}) == 32);

template <class T>
std::vector<double> scalars_of(const std::vector<T>& values) {
  std::vector<float> floats(values.size() * sizeof(T) / sizeof(float));
  std::memcpy(floats.data(), values.data(), floats.size() * sizeof(float));
  return {floats.begin(), floats.end()};
}

/// `function` gives `expected` from these two operands, on the device and on the host.
template <class Result, class A, class B, class Function>
void expect_on_both(A a, B b, Function function, const std::vector<Result>& expected) {
  const wk::Kernel apply = [function](wk::Span<const A> first, wk::Val<B> second,
                                      wk::Span<Result> out) {
    for (std::size_t i = 0; const auto& result : function(wk::Val(first[0]), second)) {
      out[i++] = result;
    }
  };
  const auto out = device().zeros<Result>(expected.size());
  device().launch(apply, wk::Groups{1, 1}, device().upload(std::array{a}), b, out);
  EXPECT_TRUE(all_close(scalars_of(out.download()), scalars_of(expected), 1e-5));
  const auto host = function(a, b);
  EXPECT_TRUE(
      all_close(scalars_of(std::vector(host.begin(), host.end())), scalars_of(expected), 1e-5));
}

TEST(Vector, OperatorsAndFunctionsWorkOnEachComponent) {
  const auto function = [](auto a, auto b) {
    return std::array{a + b,
                      2 * a - b / 2,
                      -a * b.x,
                      Vec3f{1, 0, 2} * a.z,
                      wk::max(a, b),
                      wk::clamp(a, -1, Vec3f{0, 1, 2}),
                      wk::select(a < b, a, 0),
                      wk::cast<float>(wk::cast<int>(a) << 2),
                      wk::sqrt(b * b),
                      wk::sign(a - 1),
                      wk::fract(a / 4),
                      wk::step(1, a),
                      wk::mix(a, b, 0.25F),
                      wk::smoothstep(0, 4, a)};
  };
  expect_on_both<Vec3f>(Vec3f{1, -2, 3}, Vec3f{4, 6, -8}, function,
                        {{5, 4, -5},
                         {0, -7, 10},
                         {-4, 8, -12},
                         {3, 0, 6},
                         {4, 6, 3},
                         {0, -1, 2},
                         {1, -2, 0},
                         {4, -8, 12},
                         {4, 6, 8},
                         {0, -1, 1},
                         {0.25, 0.5, 0.75},
                         {1, 0, 1},
                         {1.75, 0, 0.25},
                         {0.15625, 0, 0.84375}});
}

TEST(Vector, GeometryAndSwizzles) {
  const auto function = [](auto a, auto b) {
    const auto [x, y, z] = a;
    const auto flag = [](auto truth) { return wk::cast<float>(truth); };
    return std::array{
        wk::vec(wk::dot(a, b), wk::length(a), wk::distance(a, b)),
        wk::cross(a, b),
        wk::normalize(a),
        wk::reflect(a, b),
        wk::refract(a / 5, b, 0.5F),
        wk::refract(a / 5, b, 2.0F),
        wk::swizzle<"zxx">(a),
        wk::vec(z, wk::swizzle<"gr">(a)),
        wk::vec(a.xy(), x + y),
        wk::vec(flag(a == b), flag(a != b), flag(a == wk::vec(x, y, z))),
        wk::vec(flag(wk::any(a > 0)), flag(wk::all(a > 0)), flag(wk::any(wk::equal(a, b))))};
  };
  expect_on_both<Vec3f>(Vec3f{3, -4, 0}, Vec3f{0, 1, 0}, function,
                        {{-4, 5, std::sqrt(34.0F)},
                         {0, 0, 3},
                         {0.6F, -0.8F, 0},
                         {3, 4, 0},
                         {0.3F, -std::sqrt(0.91F), 0},
                         {0, 0, 0},
                         {0, 3, 3},
                         {0, -4, 3},
                         {3, -4, -1},
                         {0, 1, 1},
                         {1, 0, 1}});
}

TEST(Vector, AComponentIsWrittenWithoutItsNeighbours) {
  const wk::Kernel write = [](wk::Span<Vec4i> data) {
    const auto lane = wk::local_id().x;
    data[0][lane] = wk::cast<int>(lane) + 10;
    wk::Var mine = Vec4i{1, 2, 3, 4};
    mine.y += 5;
    mine[lane] *= -1;
    wk::assign<"wx">(mine, mine.xy());
    const wk::Val fixed = mine;
    mine = 0;
    data[lane + 1] = {fixed.xyz(), fixed[3 - lane] + mine.x};
    WK_IF (lane < 2) {
      WK_IF (lane == 0) {
        wk::assign<"zx">(data[5], wk::Vec2i{7, 8});
      } else {
        data[5].y = 9;
      }
    }
  };
  const auto data = device().zeros<Vec4i>(6);
  device().launch(write, wk::Groups{1, 4}, data);
  EXPECT_EQ(data.download(), (std::vector<Vec4i>{{10, 11, 12, 13},
                                                 {7, 7, 3, -1},
                                                 {-7, -7, 3, 3},
                                                 {7, 7, -3, 7},
                                                 {7, 7, 3, 7},
                                                 {8, 9, 7, 0}}));
}

template <class T>
class Vectors : public testing::Test {};
using VectorTypes = testing::Types<wk::Vec<std::uint8_t, 4>, wk::Vec<wk::Float16, 2>, Vec3f, Vec4f,
                                   wk::Vec4d, wk::Vec2b>;
TYPED_TEST_SUITE(Vectors, VectorTypes, );

TYPED_TEST(Vectors, PassThroughBuffersAndSharedArrays) {
  using V = TypeParam;
  using T = decltype(V::x);
  REQUIRE_TYPE(T);
  if (sizeof(T) == 1) REQUIRE_TYPE(std::uint8_t);
  std::vector<V> values(96);
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (std::size_t c = 0; c < sizeof(V) / sizeof(T); ++c)
      values[i][c] = wk::cast<T>((i + 5 * c) % 7);
  }
  const wk::Kernel reverse = [](wk::Span<const V> in, wk::Span<V> out) {
    const auto i = wk::global_id().x;
    if (!wk::target().capabilities.barriers) {
      out[i] = in[i + 47 - 2 * wk::local_index()];
      return;
    }
    const wk::Shared<V> held(48);
    held[47 - wk::local_index()] = in[i];
    wk::barrier();
    out[i] = held[wk::local_index()];
  };
  const auto data = device().empty<V>(96);
  device().launch(reverse, wk::Groups{2, 48}, device().upload(values), data);
  std::reverse(values.begin(), values.begin() + 48);
  std::reverse(values.begin() + 48, values.end());
  EXPECT_TRUE(data.download() == values);
}

TEST(Vector, ATensorMayBeReadAsVectors) {
  const wk::Kernel lengths = [](wk::Span<const Vec2f> in, wk::Span<float> out) {
    out[wk::global_id().x] = wk::length(in[wk::global_id().x]) + wk::cast<float>(in.size());
  };
  const auto out = device().zeros<float>(2);
  device().launch(lengths, wk::Groups{1, 2}, device().tensor(std::array{3.F, 4.F, 5.F, 12.F}), out);
  EXPECT_THAT(out.download(), testing::Pointwise(testing::FloatEq(), {7.0F, 15.0F}));
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument, "no whole number of vectors of 2 f32", [&] {
    device().launch(lengths, wk::Groups{1, 1}, device().zeros(wk::DType::f32, {3}), out);
  }));
}

TEST(Vector, SubgroupsCombineEachComponent) {
  REQUIRE_SUBGROUPS();
  const wk::Kernel combine = [](wk::Span<wk::Vec2u> out) {
    const auto lane = wk::subgroup_lane();
    const auto mine = wk::vec(lane, 1);
    out[4 * lane] = wk::subgroup_inclusive_sum(mine);
    out[4 * lane + 1] = {wk::subgroup_shuffle_xor(mine, 1).x, wk::subgroup_exclusive_max(lane * 3)};
    out[4 * lane + 2] = {wk::subgroup_shuffle_up(lane, 1), wk::subgroup_shuffle_down(lane, 1)};
    WK_IF (lane >= 2) {
      out[4 * lane + 3] = {wk::subgroup_first(lane + 5), wk::cast<unsigned>(wk::subgroup_elect())};
    }
  };
  const std::uint32_t size = device().info().subgroup_size;
  const auto out = device().zeros<wk::Vec2u>(4 * size);
  device().launch(combine, wk::Groups{1, size}, out);
  std::vector<wk::Vec2u> expected;
  for (std::uint32_t i = 0; i < size; ++i) {
    expected.insert(expected.end(), {{i * (i + 1) / 2, i + 1},
                                     {i ^ 1, i == 0 ? 0 : 3 * (i - 1)},
                                     {(i + size - 1) % size, (i + 1) % size},
                                     {i < 2 ? 0U : 7U, i == 2 ? 1U : 0U}});
  }
  EXPECT_EQ(out.download(), expected);
}

TEST(SmallMatrix, ProductsFollowColumnMajorOrder) {
  using Wide = wk::Mat<float, 2, 3>;
  const auto function = [](auto m, auto v) {
    const auto square = m * wk::transposed(m);
    const auto mixed = (2 * square - wk::Mat2f::identity() * v.x + square) / 2;
    return std::array{m * v,
                      (v.xy() * m).xy(),
                      square[0],
                      square[1],
                      mixed[0],
                      wk::vec(wk::determinant(square), m[2][1]),
                      wk::inverse(square)[1] * 24};
  };
  expect_on_both<Vec2f>(Wide{{{1, 2}, {3, 4}, {5, 6}}}, Vec3f{1, 10, 100}, function,
                        {{531, 642}, {21, 43}, {35, 44}, {44, 56}, {52, 66}, {24, 6}, {-44, 35}});
}

TEST(SmallMatrix, AnInverseUndoesItsMatrix) {
  const auto function = [](auto big, auto small) {
    const auto one = wk::inverse(big) * big;
    const auto other = small * wk::inverse(small);
    return std::array{one[0],
                      one[1],
                      one[2],
                      one[3],
                      wk::vec(other[0], wk::determinant(small)),
                      wk::vec(other[2], wk::determinant(big))};
  };
  expect_on_both<Vec4f>(
      wk::Mat4f{{{1, 0, 2, -1}, {3, 0, 0, 5}, {2, 1, 4, -3}, {1, 0, 5, 0}}},
      wk::Mat3f{{{2, -3, 1}, {2, 0, -1}, {1, 4, 5}}}, function,
      {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 49}, {0, 0, 1, 30}});
}

}  // namespace
