// `index_copy` against the same copies on the host.
#include "conformance/ops/views.h"

namespace {

using testing::ElementsAre;
using wk::Tensor;

/// What `target` is to hold afterwards.
Numbers copied(const Tensor& target, const Numbers& indices, const Tensor& source,
               std::size_t axis) {
  std::size_t inner = 1;
  for (std::size_t i = axis + 1; i < target.shape().rank(); ++i) inner *= target.shape()[i];
  Numbers all = elements_of(target);
  const Numbers given = elements_of(source);
  for (std::size_t i = 0; i < given.size(); ++i) {
    const auto step = static_cast<std::size_t>(indices[i / inner % indices.size()]);
    all[(i / inner / indices.size() * target.shape()[axis] + step) * inner + i % inner] = given[i];
  }
  return all;
}

TEST(IndexCopy, WritesTheStepsAlongAnyAxisAndNothingElse) {
  const Numbers indices{4, 0, 2};
  for (const auto& [type, index_type] :
       {std::pair{DType::f32, DType::i32}, {DType::bf16, DType::i64}}) {
    if (!device().info().supports(type) || !device().info().supports(index_type)) continue;
    for (const int axis : {0, 1, 2}) {
      const Tensor target = random_tensor(type, {5, 6, 67}, 1);
      const Tensor source = random_tensor(type, {67, 5, 6}, 2).permute({1, 2, 0}).slice(axis, 1, 3);
      const Numbers expected = copied(target, indices, source, static_cast<std::size_t>(axis));
      const Tensor given =
          wk::index_copy(target, to_device(index_type, indices, {3}), source, {.axis = axis - 3});
      EXPECT_TRUE(given.is_same_view(target));
      EXPECT_EQ(to_host(target), expected) << axis;
    }
  }
}

TEST(IndexCopy, TakesViewsAndConverts) {
  const Tensor whole = floats(Numbers(12, 9), {3, 4});
  const Tensor indices = to_device(DType::u32, {2, 7, 0}, {3}).slice(0, 0, 2, 2);
  const Tensor source = to_device(DType::i32, {-1, 5}, {2, 1}).broadcast_to({2, 2});
  wk::index_copy(whole.slice(1, 1, 2, 2), indices, source);
  EXPECT_THAT(to_host(whole), ElementsAre(9, 5, 9, 5, 9, 9, 9, 9, 9, -1, 9, -1));
}

TEST(IndexCopy, ReadsWhatOverlapsTheTargetFirst) {
  const Tensor order = to_device(DType::i32, {1, 2, 3, 0}, {4});
  wk::index_copy(order, order, order);
  EXPECT_THAT(to_host(order), ElementsAre(0, 1, 2, 3));
}

TEST(IndexCopy, OfNothingChangesNothing) {
  const Tensor target = floats({1, 2}, {2, 1});
  wk::index_copy(target, device().empty(DType::i32, {0}), device().empty(DType::f32, {0, 1}));
  EXPECT_THAT(to_host(target), ElementsAre(1, 2));
}

TEST(IndexCopy, LetsOneGraphFillACache) {
  const Tensor cache = floats(Numbers(8, 0), {2, 4, 1});
  const Tensor position = to_device(DType::i32, {0}, {1});
  const Tensor one = to_device(DType::i32, {1}, {1});
  const Tensor newest = floats({1, 3}, {2, 1, 1});
  const wk::Graph step(device(), [&] {
    wk::index_copy(cache, position, newest, {.axis = 1});
    wk::add(position, one, {.out = position});
    wk::scale(newest, 2, {.out = newest});
  });
  for (int i = 0; i < 3; ++i) step.launch();
  EXPECT_THAT(to_host(cache), ElementsAre(1, 2, 4, 0, 3, 6, 12, 0));
}

TEST(IndexCopy, AnIndexOutOfRangeIsSkippedAndReported) {
  for (const double wrong : {2.0, -1.0, 0x1p32}) {
    const DType type = wrong > INT32_MAX ? DType::i64 : DType::i32;
    if (!device().info().supports(type)) continue;
    const Tensor whole = floats(Numbers(8, 9), {4, 2});
    const auto write = [&] {
      wk::index_copy(whole.slice(0, 1, 2), to_device(type, {1, wrong}, {2}),
                     floats({1, 2, 3, 4}, {2, 2}));
      device().synchronize();
    };
    if (device().info().capabilities.reports) {
      const std::string number = std::to_string(static_cast<std::int64_t>(wrong));
      EXPECT_TRUE(throws(wk::ErrorCode::kernel_fault,
                         "index " + number + " at place 1 is not among the target's 2 steps",
                         write));
    } else {
      write();
    }
    EXPECT_THAT(to_host(whole), ElementsAre(9, 9, 9, 9, 1, 2, 9, 9));
  }
}

}  // namespace
