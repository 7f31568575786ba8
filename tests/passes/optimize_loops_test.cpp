// Hoisting, counting and unrolling, and the optimiser as a whole.
#include <gtest/gtest.h>

#include "passes/before_after.h"
#include "passes/count_loops.h"
#include "passes/hoist_invariants.h"
#include "passes/optimize.h"
#include "random/kernels/run.h"
#include "support/format.h"

namespace wavekiln::passes {
namespace {

using ir::Op;
using test::count_of;
using test::expect_becomes;
using test::expect_stays;

/// Adds up %v over a loop from 0 to `end`, and stores the sum.
std::string summing(const std::string& end, const std::string& body) {
  return "%sum = for ^l [0] %0, " + end + ", %1, %0 : u32 (%i : u32, %a : u32) {\n" + body +
         "\n%b = add %a, %v : u32\nnext ^l %b }\nstore %p, %sum";
}

const std::string loading = "%q = element %in, %y : ptr<global, u32>\n%v = load %q : u32\n";

TEST(HoistInvariants, ArithmeticRisesThroughAllTheLoopsThatItCan) {
  expect_becomes(hoist_invariants, R"(
    for ^outer [0] %0, %x, %1 (%i : u32) {
      for ^inner [0] %0, %y, %1 (%j : u32) {
        %a = multiply %x, %y : u32
        %b = add %a, %i : u32
        %c = add %b, %j : u32
        store %p, %c
        next ^inner
      }
      next ^outer
    })",
                 R"(
    %a = multiply %x, %y : u32
    for ^outer [0] %0, %x, %1 (%i : u32) {
      %b = add %a, %i : u32
      for ^inner [0] %0, %y, %1 (%j : u32) {
        %c = add %b, %j : u32
        store %p, %c
        next ^inner
      }
      next ^outer
    })");
}

TEST(HoistInvariants, ALoadHappensOnlyIfTheLoopWouldHaveMadeIt) {
  expect_becomes(hoist_invariants, summing("%5", loading), loading + summing("%5", ""));
  expect_becomes(hoist_invariants, summing("%x", loading), R"(
    %q = element %in, %y : ptr<global, u32>
    %any = less %0, %x : bool
    %r = if ^g %any : u32 {
      %v = load %q : u32
      %sum = for ^l [0] %0, %x, %1, %0 : u32 (%i : u32, %a : u32) {
        %b = add %a, %v : u32
        next ^l %b
      }
      exit ^g %sum
    } { exit ^g %0 }
    store %p, %r)");
  expect_stays(
      hoist_invariants,
      summing("%5",
              "%c = less %i, %x : bool\nif ^a %c { exit ^l %a } { exit ^a }\n%v = load %p : u32"));
}

TEST(HoistInvariants, WhatOtherCodeOrOtherThreadsMayChangeStays) {
  const std::string place = "%q = element %in, %y : ptr<global, u32>\n";
  expect_stays(hoist_invariants, place + summing("%5", "%v = load %q : u32\nstore %p, %i"));
  expect_stays(
      hoist_invariants,
      place +
          summing("%5", "%v = load %q : u32\nbarrier [workgroup, workgroup, acquire_release, 6]"));
  // Which lanes take part changes from trip to trip.
  expect_stays(hoist_invariants, summing("%t", "%v = subgroup_reduce [add] %x : u32"));
}

/// A loop as shaders have it. It gives its sum and its counter.
std::string shader_loop(const std::string& first, const std::string& test,
                        const std::string& following) {
  return "%sum, %last = loop ^l " + first +
         ", %0 : u32, u32 (%i : u32, %a : u32) {\n%stays = " + test +
         " : bool\nif ^a %stays { exit ^a } { exit ^l %a, %i }\n%b = add %a, %i : u32\n%j = " +
         following + " : u32\nnext ^l %j, %b }\n%r = xor %sum, %last : u32\nstore %p, %r";
}

TEST(CountLoops, AShadersLoopBecomesCounted) {
  expect_becomes(count_loops, shader_loop("%t", "less %i, %x", "add %i, %1"), R"(
    %last, %sum = for ^l [0] %t, %x, %1, %t, %0 : u32, u32 (%i : u32, %counter : u32, %a : u32) {
      %b = add %a, %i : u32
      %j = add %i, %1 : u32
      next ^l %j, %b
    }
    %r = xor %sum, %last : u32
    store %p, %r)");
}

TEST(CountLoops, ACounterThatMayWrapIsLeftAlone) {
  const auto is_counted = [](const char* first, const char* test, const char* following) {
    ir::Module module = test::kernel_with(shader_loop(first, test, following));
    count_loops(module);
    return count_of(Op::for_, module) == 1;
  };
  EXPECT_TRUE(is_counted("%x", "less %i, %t", "add %i, %2"));
  EXPECT_FALSE(is_counted("%t", "less %i, %x", "add %i, %2"));
  EXPECT_TRUE(is_counted("%x", "less_equal %i, %t", "add %i, %1"));
  EXPECT_FALSE(is_counted("%t", "less_equal %i, %x", "add %i, %1"));
  EXPECT_TRUE(is_counted("%0", "not_equal %i, %x", "add %i, %1"));
  EXPECT_FALSE(is_counted("%t", "not_equal %i, %x", "add %i, %1"));
  EXPECT_FALSE(is_counted("%0", "less %i, %a", "add %i, %1"));
}

TEST(UnrollLoops, AnyFormOfShortLoopFoldsAway) {
  // (0 + 1 + 2 + 3) ^ 4, and (8 + 4 + 2 + 1) ^ 0.
  expect_becomes(optimize, shader_loop("%0", "less %i, %4", "add %i, %1"), "store %p, %2");
  expect_becomes(optimize, shader_loop("%8", "less %0, %i", "shift_right %i, %1"),
                 "%r = constant [15] : u32\nstore %p, %r");
}

TEST(UnrollLoops, AnExitCutsALongLoopShort) {
  expect_becomes(optimize, R"(
    for ^l [0] %0, %x, %1 (%i : u32) {
      %done = less %1, %i : bool
      if ^a %done { exit ^l } { exit ^a }
      store %p, %i
      next ^l
    })",
                 R"(
    %none = less_equal %x, %0 : bool
    scope ^l {
      if ^a %none { exit ^l } { exit ^a }
      store %p, %0
      %one = less_equal %x, %1 : bool
      if ^b %one { exit ^l } { exit ^b }
      store %p, %1
      %two = less_equal %x, %2 : bool
      if ^c %two { exit ^l } { exit ^c }
      exit ^l
    })");
}

TEST(UnrollLoops, LongerLoopsUnrollOnlyToFreeAnArray) {
  const std::string start =
      "%n = constant [48] : u32\n%own = variable [0, 0] : ptr<thread, array<u32, 48, 4>>\n";
  ir::Module with_array = test::kernel_with(start + R"(
    for ^fill [0] %0, %n, %1 (%k : u32) {
      %place = element %own, %k : ptr<thread, u32>
      %value = multiply %k, %x : u32
      store %place, %value
      next ^fill
    })" + summing("%n", "%q = element %own, %i : ptr<thread, u32>\n%v = load %q : u32"));
  optimize(with_array);
  EXPECT_EQ(count_of(Op::for_, with_array) + count_of(Op::variable, with_array), 0);
  expect_stays(optimize, start + summing("%n", "%v = multiply %i, %x : u32"));
}

TEST(UnrollLoops, NoLongLoopUnrollsForAnArrayThatAnotherKeepsInMemory) {
  ir::Module module = test::kernel_with(R"(
    %n = constant [48] : u32
    %own = variable [0, 0] : ptr<thread, array<u32, 48, 4>>
    for ^fill [0] %0, %n, %1 (%k : u32) {
      %place = element %own, %k : ptr<thread, u32>
      %value = multiply %k, %x : u32
      store %place, %value
      next ^fill
    })" + summing("%y", "%q = element %own, %i : ptr<thread, u32>\n%v = load %q : u32"));
  optimize(module);
  EXPECT_EQ(count_of(Op::for_, module), 2);
}

TEST(UnrollLoops, AnOuterLoopUnrollsIfThatBoundsTheInner) {
  ir::Module module = test::kernel_with(R"(
    for ^outer [0] %0, %4, %1 (%i : u32) {
      for ^inner [0] %0, %i, %1 (%j : u32) {
        store %p, %j
        next ^inner
      }
      next ^outer
    })");
  optimize(module);
  EXPECT_EQ(count_of(Op::for_, module), 0);
  EXPECT_EQ(count_of(Op::store, module), 0 + 1 + 2 + 3);
}

TEST(UnrollLoops, ANestGrowsOnlySoFar) {
  std::string nest = "store %p, %x\n";
  for (int depth = 0; depth < 40; ++depth) {
    nest = text(
        "for ^{0} [0] %0, %4, %1 (%i{0} : u32) {{\n%q{0} = element %own, %i{0} : ptr<thread, u32>\n"
        "store %q{0}, %x\n{1}next ^{0} }}\n",
        depth, nest);
  }
  ir::Module module =
      test::kernel_with("%own = variable [0, 0] : ptr<thread, array<u32, 4, 4>>\n" + nest);
  optimize(module);
  EXPECT_LT(count_of(Op::store, module), 12000);
}

TEST(RandomKernels, AWrongInstructionShows) {
  int planted = 0;
  int noticed = 0;
  for (unsigned seed = 0; seed < 6000; seed += 100) {
    const test::RandomKernel kernel = test::random_kernel(seed);
    ir::Module module = kernel.module;
    optimize(module);
    bool changed = false;
    ir::for_each_inst(module.body, [&](ir::Inst& inst) {
      if (inst.op != Op::min && inst.op != Op::max) return;
      inst.op = inst.op == Op::min ? Op::max : Op::min;
      changed = true;
    });
    if (!changed) continue;
    ++planted;
    noticed +=
        find_difference(kernel, simulate(kernel, kernel.module), simulate(kernel, module)) ? 1 : 0;
  }
  EXPECT_GT(noticed, planted / 3);
  EXPECT_GT(planted, 5);
}

}  // namespace
}  // namespace wavekiln::passes
