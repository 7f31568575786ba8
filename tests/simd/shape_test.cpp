// The rules for shapes against the arithmetic itself.
#include "simd/shape.h"

#include <gtest/gtest.h>

#include <random>

namespace wavekiln::simd {
namespace {

using ir::Bits;
using ir::Op;

constexpr std::size_t width = 8;

/// A value in each lane, and what the rules say of it.
struct Sample {
  std::array<Bits, width> lanes{};
  Shape shape;
};

bool fits(const Sample& sample, Bits all) {
  const Shape& shape = sample.shape;
  const Bits known = shape.known >= 64 ? all : (Bits{1} << shape.known) - 1;
  bool holds = (sample.lanes[0] & known) == shape.low;
  for (std::size_t i = 0; i < width; ++i) {
    const auto offset = static_cast<Bits>(shape.uniform() ? 0 : shape.offsets[i]);
    holds &= sample.lanes[i] == ((sample.lanes[0] + offset) & all);
  }
  return holds;
}

/// The lane's number, constants, and numbers near the edges of the type that are partly known.
std::vector<Sample> starting_samples(DType type, Bits all, std::mt19937_64& random) {
  std::vector<Sample> samples{{{0, 1, 2, 3, 4, 5, 6, 7}, constant_shape(type, 0)}};
  samples[0].shape.offsets = {0, 1, 2, 3, 4, 5, 6, 7};
  for (unsigned i = 0; i < 8; ++i) {
    const std::array numbers{random() % 9, all - random() % 40, all / 2 - random() % 40,
                             Bits{1} << random() % 8, random() & all};
    const Bits number = numbers[random() % numbers.size()];
    Sample& sample = samples.emplace_back(Sample{{}, constant_shape(type, number)});
    sample.lanes.fill(number);
    if (i % 2 == 0) continue;
    sample.shape.known = static_cast<unsigned>(random() % 8);
    sample.shape.low &= (Bits{1} << sample.shape.known) - 1;
  }
  return samples;
}

TEST(Shapes, WhatIsProvedHoldsInEveryLane) {
  constexpr std::array ops{Op::add,     Op::add,       Op::subtract,   Op::multiply,
                           Op::divide,  Op::remainder, Op::shift_left, Op::shift_right,
                           Op::bit_and, Op::bit_or,    Op::bit_xor,    Op::min,
                           Op::less,    Op::less_equal};
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  int with_offsets = 0;
  for (int round = 0; round < 3000; ++round) {
    const DType type = std::array{DType::u32, DType::i32, DType::u64, DType::i64}[round % 4];
    const Bits all = ir::identity_bits(ir::Combine::bit_and, type);
    std::vector<Sample> samples = starting_samples(type, all, random);
    for (int step = 0; step < 100; ++step) {
      const Op op = ops[random() % ops.size()];
      const DType result = op == Op::less || op == Op::less_equal ? DType::boolean : type;
      const Sample a = samples[random() % 4 == 0 ? 0 : random() % samples.size()];
      const Sample b = samples[random() % samples.size()];
      Sample made{{}, integer_shape(op, type, result, a.shape, b.shape, Certainty::proved)};
      if (made.shape.varying) continue;
      for (std::size_t i = 0; i < width; ++i) {
        made.lanes[i] = ir::evaluate(op, type, result, a.lanes[i], b.lanes[i]);
      }
      ASSERT_TRUE(fits(made, all)) << ir::info(op).name << " in round " << round;
      with_offsets += made.shape.uniform() ? 0 : 1;
      if (result == type) samples.push_back(made);
    }
  }
  EXPECT_GT(with_offsets, 30'000);
}

TEST(Shapes, AShiftOfAnUnalignedIndexIsOnlyLikely) {
  const auto halved = [](Certainty certainty) {
    return integer_shape(Op::shift_right, DType::u32, DType::u32, {.offsets = {0, 1, 2, 3}},
                         constant_shape(DType::u32, 1), certainty);
  };
  EXPECT_TRUE(halved(Certainty::proved).varying);
  EXPECT_EQ(halved(Certainty::likely).offsets, (Offsets{0, 0, 1, 1}));
}

}  // namespace
}  // namespace wavekiln::simd
