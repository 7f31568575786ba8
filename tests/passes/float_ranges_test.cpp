// Bounds on floats hold for every input, and spare conversions their guards.
#include "passes/float_ranges.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "ir/builder.h"
#include "passes/before_after.h"
#include "passes/constants.h"
#include "passes/guard_arithmetic.h"
#include "support/format.h"

namespace wavekiln::passes {
namespace {

using ir::Op;
using Limits = std::numeric_limits<float>;

constexpr std::array corners{0.0F,          -0.0F,          0.5F,          -1.5F,
                             255.0F,        -3e9F,          1e30F,         Limits::denorm_min(),
                             Limits::max(), -Limits::max(), Limits::min(), Limits::quiet_NaN(),
                             HUGE_VALF,     -HUGE_VALF};

/// Random arithmetic on the parameter and on constants.
void add_arithmetic(ir::Module& module, std::mt19937& random) {
  constexpr std::array<std::pair<Op, int>, 13> ops{{{Op::min, 2},
                                                    {Op::max, 2},
                                                    {Op::add, 2},
                                                    {Op::subtract, 2},
                                                    {Op::multiply, 2},
                                                    {Op::divide, 2},
                                                    {Op::fma, 3},
                                                    {Op::negate, 1},
                                                    {Op::abs, 1},
                                                    {Op::floor, 1},
                                                    {Op::ceil, 1},
                                                    {Op::trunc, 1},
                                                    {Op::rint, 1}}};
  ir::Builder b(module, module.body);
  const auto constant = [&] { return b.real(ir::f32_type, corners[random() % corners.size()]); };
  const ir::ValueId x = module.add_param(ir::f32_type, "x");
  ir::Values values{x, constant(), constant(),
                    b.op(Op::min, {b.op(Op::max, {x, constant()}), constant()})};
  while (values.size() < 16) {
    const auto [op, count] = ops[random() % ops.size()];
    ir::Values operands;
    while (std::ssize(operands) < count) operands.push_back(values[random() % values.size()]);
    values.push_back(b.op(op, operands));
  }
}

TEST(FloatRanges, HoldWhatTheOperationsGive) {
  std::mt19937 random(1);
  int bounded = 0;
  for (int round = 0; round < 2000; ++round) {
    ir::Module module;
    add_arithmetic(module, random);
    const FloatRanges ranges = find_float_ranges(module);
    for (const float x : corners) {
      Constants known;
      known[module.params[0].value] = ir::bits_of(DType::f32, x);
      for (const ir::Inst& inst : module.body.body) {
        const auto bits = known[inst.result()] = constant_result(module, inst, known);
        const auto range = ranges.get(inst.result());
        if (!range || !bits) continue;
        const double value = ir::to_double(DType::f32, *bits);
        ASSERT_TRUE(value >= range->low && value <= range->high) << round << ": " << value;
        bounded += inst.op != Op::constant && std::isfinite(range->high - range->low) ? 1 : 0;
      }
    }
  }
  EXPECT_GT(bounded, 50'000);
}

/// Whether the conversion of a clamped float times 255 is guarded.
bool is_guarded(float low, float high, std::string_view type) {
  ir::Module module = test::kernel_with(text(R"(
    %low = constant [{}] : f32
    %high = constant [{}] : f32
    %scale = constant [255] : f32
    %raised = max %f, %low : f32
    %clamped = min %raised, %high : f32
    %scaled = multiply %clamped, %scale : f32
    %whole = convert %scaled : {})",
                                             low, high, type));
  guard_arithmetic(module);
  return test::count_of(Op::select, module) != 0;
}

TEST(FloatRanges, OnlyAConversionThatMayOverflowIsGuarded) {
  EXPECT_FALSE(is_guarded(0, 1, "u8"));
  EXPECT_FALSE(is_guarded(-1000, 1000, "i32"));
  EXPECT_TRUE(is_guarded(0, 1, "i8"));
  EXPECT_TRUE(is_guarded(-1, 1, "u32"));
  EXPECT_TRUE(is_guarded(0, 1e7, "i32"));
}

}  // namespace
}  // namespace wavekiln::passes
