// Tile sides for matrix products.
#include "simd/tiles/mma_schedule.h"

#include <gtest/gtest.h>

#include "support/math.h"

namespace wavekiln::simd {
namespace {

MmaSchedule schedule(std::uint32_t threads, const MmaProblem& problem) {
  return mma_schedule(target_for(InstructionSet::avx512), {48 << 10, 2 << 20}, threads, DType::f32,
                      problem);
}

TEST(MmaSchedule, EveryThreadGetsAnEqualShareWithLittlePadding) {
  for (const std::uint32_t threads : {1, 2, 6, 16}) {
    for (const std::uint32_t side : {1000, 1024, 1500, 2048}) {
      const auto [m, n, k] = schedule(threads, {side, side, side});
      const std::uint32_t rounds = ceil_div(ceil_div(side, m) * ceil_div(side, n), threads);
      EXPECT_LE(1.0 * rounds * threads * m * n * round_up(side, k), 1.2 * side * side * side)
          << side << " on " << threads << " threads";
    }
  }
}

TEST(MmaSchedule, ASmallProblemIsOneSmallTile) {
  EXPECT_EQ(schedule(16, {3, 5, 7}), (MmaSchedule{4, 8, 8}));
  EXPECT_EQ(schedule(16, {0, 0, 0}), (MmaSchedule{1, 1, 1}));
  EXPECT_EQ(schedule(16, {10, 10, 10}), (MmaSchedule{12, 16, 16}));
}

TEST(MmaSchedule, HundredsOfThreadsAllGetWork) {
  for (const std::uint32_t threads : {64, 192, 768}) {
    const auto [m, n, k] = schedule(threads, {4096, 4096, 4096});
    EXPECT_GE(ceil_div(4096U, m) * ceil_div(4096U, n), threads);
    EXPECT_GE(std::min(m, n), 32U);
  }
}

TEST(MmaSchedule, OnlyAProductOfFewColumnsTakesLongRows) {
  EXPECT_EQ(schedule(2, {4096, 4, 4096}).k, 4096U);
  EXPECT_EQ(schedule(2, {4096, 64, 4096}).k, 256U);
  EXPECT_EQ(schedule(2, {4, 4096, 4096}).k, 256U);
  EXPECT_EQ(schedule(2, {4096, std::uint64_t{1} << 32, 4096}).k, 256U);
  EXPECT_EQ(schedule(2, {4096, UINT64_MAX, 4096}).k, 256U);
}

TEST(MmaSchedule, ThePackedOperandFitsTheSecondCacheLevel) {
  const MmaSchedule sides =
      mma_schedule(target_for(InstructionSet::avx2), {32 << 10, 256 << 10}, 2, DType::f64, {});
  EXPECT_LE(sides.n * sides.k * sizeof(double), 256U << 10);
}

}  // namespace
}  // namespace wavekiln::simd
