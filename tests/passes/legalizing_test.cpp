// The passes that fit a kernel to a target keep what it computes, and remove what they promise to.
#include <gmock/gmock.h>

#include "ir/verify.h"
#include "passes/before_after.h"
#include "passes/fuse_multiply_add.h"
#include "passes/lower_builtins.h"
#include "passes/lower_far_exits.h"
#include "passes/lower_float_atomics.h"
#include "passes/nest_trip_ends.h"
#include "passes/run_module.h"
#include "passes/sample_kernels.h"
#include "passes/share_select_sides.h"
#include "random/kernels/run.h"

namespace wavekiln::passes {
namespace {

using ir::Op;
using testing::HasSubstr;
using testing::Not;

int count_far_jumps(const ir::Region& region, ir::Label owner, ir::Label innermost) {
  int count = 0;
  for (const ir::Inst& inst : region.body) {
    const bool jumps = inst.op == Op::exit || inst.op == Op::next;
    if (jumps && inst.label != owner && inst.label != innermost) ++count;
    for (const ir::Region& inner : inst.regions) {
      count += count_far_jumps(inner, inst.label, inst.op == Op::if_ ? innermost : inst.label);
    }
  }
  return count;
}

TEST(LowerFarExits, LeavesOnlyNearJumpsThatArriveWithTheSameValues) {
  int far_jumps = 0;
  for (unsigned seed = 0; seed < 4000; seed += 20) {
    const test::RandomKernel kernel = test::random_kernel(seed);
    ir::Module module = kernel.module;
    far_jumps += count_far_jumps(module.body, ir::no_label, ir::no_label);
    lower_far_exits(module);
    ir::verify(module);
    ASSERT_EQ(count_far_jumps(module.body, ir::no_label, ir::no_label), 0) << module.name;
    ASSERT_EQ(simulate(kernel, module), simulate(kernel, kernel.module)) << module.name;
  }
  EXPECT_GT(far_jumps, 150);
}

TEST(NestTripEnds, WhatFollowsAContinueBecomesItsOtherSide) {
  const auto looping = [](const std::string& body) {
    return "%r = for ^l [0] %0, %x, %1, %0 : u32 (%i : u32, %a : u32) {\n"
           "%c = less %i, %t : bool\n" +
           body + "}\nstore %p, %r";
  };
  const std::string rest = "store %p, %i\n%b = add %a, %i : u32\n";
  test::expect_becomes(
      nest_trip_ends, looping("if ^a %c { next ^l %y } { exit ^a }\n" + rest + "next ^l %b"),
      looping("%v = if ^a %c : u32 { exit ^a %y } {" + rest + "exit ^a %b }\nnext ^l %v"));
  // The first side may get to the rest too.
  test::expect_stays(nest_trip_ends, looping(R"(
    %d = less %t, %y : bool
    if ^a %c {
      if ^b %d { exit ^a } { exit ^b }
      next ^l %y
    } { exit ^a }
  )" + rest + "next ^l %b"));
}

TEST(NestTripEnds, KeepsTheResultsOfRandomKernels) {
  int changed = 0;
  for (unsigned seed = 0; seed < 4000; seed += 10) {
    const test::RandomKernel kernel = test::random_kernel(seed);
    ir::Module module = kernel.module;
    nest_trip_ends(module);
    if (ir::print(module) == ir::print(kernel.module)) continue;
    ++changed;
    ir::verify(module);
    ASSERT_EQ(simulate(kernel, module), simulate(kernel, kernel.module)) << module.name;
  }
  EXPECT_GT(changed, 5);
}

TEST(LowerFloatAtomics, CountsTheSameWithIntegerAtomics) {
  for (const DType type : {DType::f32, DType::f64}) {
    ir::Module module = test::float_atomics(type);
    const auto expected = test::simulate(module);
    lower_float_atomics(module, [](ir::Space, DType) { return false; });
    ir::verify(module);
    EXPECT_THAT(ir::print(module), Not(HasSubstr("atomic [add")));
    EXPECT_EQ(test::simulate(module), expected);
  }
}

TEST(LowerFloatAtomics, KeepsTheAdditionsThatTheTargetHas) {
  ir::Module module = test::float_atomics(DType::f32);
  lower_float_atomics(module, [](ir::Space, DType) { return true; });
  EXPECT_THAT(ir::print(module), HasSubstr("atomic [add, workgroup"));
  // The buffer also meets an exchange.
  EXPECT_THAT(ir::print(module), Not(HasSubstr("atomic [add, device")));
}

TEST(LowerBuiltins, AFlatGroupSeesTheOldCoordinates) {
  ir::Module module = test::coordinates();
  const auto expected = test::simulate(module, {3, 2, 2});
  flatten_group(module);
  EXPECT_EQ(module.group_size, (ir::Size3{6, 1, 1}));
  EXPECT_EQ(test::simulate(module, {3, 2, 2}), expected);
}

/// Stores `last`, which may use %a = 2, %b = 3, %c = 10 and their %product.
std::pair<float, bool> fuse(const std::string& last) {
  ir::Module module = ir::parse(R"(kernel "k" thread compute group(1, 1, 1) subgroup(0) {
    param %out "out" : ptr<global, f32>
    %a = constant [2] : f32
    %b = constant [3] : f32
    %c = constant [10] : f32
    %product = multiply %a, %b : f32
    %result = )" + last + R"( : f32
    store %out, %result
    return
  })");
  fuse_multiply_add(module);
  return {std::bit_cast<float>(test::simulate(module, {1, 1, 1})[0][0]),
          ir::print(module).find("fma") != std::string::npos};
}

TEST(FuseMultiplyAdd, FusesEitherSideOfASumOrDifference) {
  EXPECT_EQ(fuse("add %product, %c"), std::pair(16.F, true));
  EXPECT_EQ(fuse("add %c, %product"), std::pair(16.F, true));
  EXPECT_EQ(fuse("subtract %product, %c"), std::pair(-4.F, true));
  EXPECT_EQ(fuse("subtract %c, %product"), std::pair(4.F, true));
}

TEST(FuseMultiplyAdd, LeavesAProductThatIsUsedTwice) {
  EXPECT_EQ(fuse("subtract %product, %product"), std::pair(0.F, false));
}

/// `code` has the floats %f, %g and %h and the flag %c, and gives %r.
std::string with_floats(const std::string& code) {
  return "%g = convert %x : f32\n%h = convert %y : f32\n%c = less %x, %y : bool\n" + code +
         "\n%bits = bitcast %r : u32\nstore %p, %bits";
}

TEST(FuseMultiplyAdd, LeavesADifferenceToTheTargetButNeverTwoInARow) {
  std::size_t left = 0;
  const std::string first = "%a = multiply %f, %g : f32\n%d = subtract %h, %a : f32\n";
  test::expect_becomes(
      [&](ir::Module& module) { left = fuse_multiply_add(module, true).size(); },
      with_floats(first + "%b = multiply %g, %h : f32\n%r = subtract %d, %b : f32"),
      with_floats(first + "%n = negate %g : f32\n%r = fma %n, %h, %d : f32"));
  EXPECT_EQ(left, 2);
}

TEST(ShareSelectSides, AddsOnceWhereBothSidesStartAlike) {
  const std::string sum = "%a = add %f, %g : f32\n";
  const std::string choice = "\n%r = select %c, %b, %a : f32";
  test::expect_becomes(
      share_select_sides, with_floats(sum + "%b = subtract %f, %h : f32" + choice),
      with_floats("%n = negate %h : f32\n%m = select %c, %n, %g : f32\n%r = add %f, %m : f32"));
  test::expect_stays(share_select_sides, with_floats(sum + "%b = subtract %h, %f : f32" + choice));
}

}  // namespace
}  // namespace wavekiln::passes
