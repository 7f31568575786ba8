// Which of Hopper's units a user's kernel gets, read from the source that is generated for it.
#include <gmock/gmock.h>
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Halves = Matrix<const BFloat16>;

const auto multiplies = HasSubstr("wgmma.mma_async");
const auto streams = HasSubstr("tma_load(");
const auto overlaps = HasSubstr("wgmma.wait_group.sync.aligned 1");
const auto takes_turns = HasSubstr("bar.arrive");
const auto copies_out = HasSubstr("tma_store(");

struct Variant {
  MmaSchedule tile{128, 128, 64};
  unsigned stages = 0;
  float fill = 0;
  bool pipelines = true;
  bool rescales = false;
  bool stores_first = false;
};

std::string source_of(const Variant& variant) {
  const Kernel kernel = [variant](Halves a, Halves b, Matrix<float> c) {
    const MmaSchedule tile = variant.tile;
    const auto out = c.tiles(tile.m, tile.n);
    for (auto [row, col] : distribute(out)) {
      if (variant.stores_first) out.store(row, col, 0.F);
      Var total = zeros<float>(tile.m, tile.n);
      const auto step = [&, down = row, across = col](Val<std::uint32_t> k) {
        const BFloat16 fill(variant.fill);
        total = mma(a.tiles(tile.m, tile.k).load(down, k, fill),
                    b.tiles(tile.k, tile.n).load(k, across, fill), total);
        if (variant.rescales) total *= 0.5F;
      };
      if (variant.pipelines) {
        for (auto k : pipelined(a.cols(), variant.stages)) step(k);
      } else {
        for (auto k : range(a.cols())) step(k);
      }
      out.store(row, col, total);
    }
  };
  const auto work = [&](const Device& device) {
    const Tensor x = device.empty(DType::bf16, {512, 512});
    device.launch(kernel, x, x, device.empty(DType::f32, {512, 512}));
  };
  return experimental::generate_code("cuda", work).at(0).contents;
}

TEST(Hopper, APlainProductGetsEveryUnit) {
  EXPECT_THAT(source_of({}), AllOf(multiplies, streams, overlaps, copies_out));
}

TEST(Hopper, ASumThatTheLoopReadsIsWaitedForInEachTrip) {
  EXPECT_THAT(source_of({.rescales = true}), AllOf(multiplies, streams, Not(overlaps)));
}

TEST(Hopper, LoadsThatCannotBeMadeEarlyStillFeedTheTensorCores) {
  EXPECT_THAT(source_of({.fill = 1}), AllOf(multiplies, Not(streams), copies_out));
}

TEST(Hopper, LoadsOfAMatrixThatIsOnlyReadAreMadeEarlyInAnyLoop) {
  EXPECT_THAT(source_of({.pipelines = false}), AllOf(multiplies, streams, Not(overlaps)));
  EXPECT_THAT(source_of({.stores_first = true}), AllOf(multiplies, streams, Not(copies_out)));
}

TEST(Hopper, WarpgroupsTakeTurnsOnlyWhereThereIsWorkBetweenProducts) {
  EXPECT_THAT(source_of({.rescales = true}), takes_turns);
  EXPECT_THAT(source_of({.tile = {64, 128, 64}, .rescales = true}), Not(takes_turns));
  EXPECT_THAT(source_of({}), Not(takes_turns));
}

std::string matmul_source(DType type, bool tf32 = false) {
  const auto work = [&](const Device& device) {
    const Tensor x = device.empty(type, {4096, 4096});
    matmul(x, x.transposed(), {.tf32 = tf32});
  };
  return experimental::generate_code("cuda", work).at(0).contents;
}

TEST(Hopper, EachTypeGetsItsOwnInstruction) {
  EXPECT_THAT(matmul_source(DType::f16), AllOf(HasSubstr("k16.f32.f16.f16"), streams));
  EXPECT_THAT(matmul_source(DType::f32, true), AllOf(HasSubstr("k8.f32.tf32.tf32"), streams));
  EXPECT_THAT(matmul_source(DType::f8e4m3), AllOf(HasSubstr("k32.f32.e4m3.e4m3"), streams));
  EXPECT_THAT(matmul_source(DType::f8e5m2), AllOf(HasSubstr("k32.f32.e5m2.e5m2"), streams));
  EXPECT_THAT(matmul_source(DType::i8), AllOf(HasSubstr("k32.s32.s8.s8"), streams));
  EXPECT_THAT(matmul_source(DType::f32), AllOf(Not(multiplies), streams));
}

TEST(Hopper, AttentionWeighsItsScoresWhileTheLastWeightsAreMultiplied) {
  const auto work = [](const Device& device) {
    const Tensor x = device.empty(DType::bf16, {4, 16, 4096, 128});
    attention(x, x, x, {.causal = true});
  };
  EXPECT_THAT(experimental::generate_code("cuda", work).at(0).contents,
              AllOf(multiplies, streams, overlaps, takes_turns, copies_out));
}

TEST(Hopper, OtherKernelsGetTheGenericLowering) {
  EXPECT_THAT(source_of({.tile = {48, 32, 16}}), Not(multiplies));
  EXPECT_THAT(source_of({.tile = {64, 32, 8}}), Not(multiplies));
  // Two stages of these would take 384 KB.
  EXPECT_THAT(source_of({.tile = {128, 256, 256}}), Not(multiplies));
}

TEST(Hopper, TheRingTakesWhatSharedMemoryIsLeftUnlessTheLoopAsksForLess) {
  // A stage is 32 KB and two mbarriers, and so much again waits for the copy engine.
  EXPECT_THAT(source_of({}), HasSubstr(std::to_string(7 * 32768 + 2 * 48) + " bytes"));
  EXPECT_THAT(source_of({.stages = 2}), HasSubstr(std::to_string(3 * 32768 + 2 * 16) + " bytes"));
}

TEST(Hopper, SmallProblemsGetSmallerTiles) {
  experimental::generate_code("cuda", [](const Device& device) {
    const auto sides = [&](int m, int n) {
      return mma_schedule(device.info(), DType::bf16, {m, n, 4096});
    };
    EXPECT_EQ(sides(8192, 8192), (MmaSchedule{128, 256, 64}));
    EXPECT_EQ(sides(1024, 1024), (MmaSchedule{128, 64, 64}));
    EXPECT_EQ(sides(1, 512), (MmaSchedule{64, 64, 64}));
  });
}

}  // namespace
}  // namespace wavekiln
