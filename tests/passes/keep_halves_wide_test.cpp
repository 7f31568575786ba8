// Where f16 values are still rounded, and where no longer.
#include "passes/keep_halves_wide.h"

#include <gtest/gtest.h>

#include "passes/before_after.h"

namespace wavekiln::passes {
namespace {

using test::expect_becomes;

TEST(KeepHalvesWide, ASumIsRoundedOnlyWhereItsBitsAreNeeded) {
  expect_becomes(keep_halves_wide, R"(
    %h = convert %f : f16
    %sum = for ^l [0] %0, %x, %1, %h : f16 (%i : u32, %a : f16) {
      %b = add %a, %a : f16
      next ^l %b
    }
    %bits = bitcast %sum : u16
    %word = convert %bits : u32
    store %p, %word)",
                 R"(
    %h = convert %f : f16
    %wide = convert %h : f32
    %sum = for ^l [0] %0, %x, %1, %wide : f32 (%i : u32, %a : f32) {
      %b = add %a, %a : f32
      next ^l %b
    }
    %rounded = convert %sum : f16
    %bits = bitcast %rounded : u16
    %word = convert %bits : u32
    store %p, %word)");
}

TEST(KeepHalvesWide, BitsThatAreOnlyMovedAreLeftAlone) {
  test::expect_stays(keep_halves_wide, R"(
    %bits = convert %x : u16
    %h = bitcast %bits : f16
    %zero = constant [0] : f16
    %inside = less %t, %y : bool
    %moved = if ^a %inside : f16 { exit ^a %h } { exit ^a %zero }
    %back = bitcast %moved : u16
    %word = convert %back : u32
    store %p, %word)");
}

TEST(KeepHalvesWide, AThreadsOwnArrayWidensAndASharedOneDoesNot) {
  expect_becomes(keep_halves_wide, R"(
    %shared = variable [0, 0] : ptr<shared, array<f16, 64, 2>>
    %own = variable [0, 0] : ptr<thread, array<f16, 8, 2>>
    %q = element %shared, %t : ptr<shared, f16>
    %h = load %q : f16
    %to = element %own, %x : ptr<thread, f16>
    %twice = add %h, %h : f16
    store %to, %twice
    %from = element %own, %y : ptr<thread, f16>
    %back = load %from : f16
    store %q, %back)",
                 R"(
    %shared = variable [0, 0] : ptr<shared, array<f16, 64, 2>>
    %own = variable [0, 0] : ptr<thread, array<f32, 8, 4>>
    %q = element %shared, %t : ptr<shared, f16>
    %h = load %q : f16
    %to = element %own, %x : ptr<thread, f32>
    %wide = convert %h : f32
    %twice = add %wide, %wide : f32
    store %to, %twice
    %from = element %own, %y : ptr<thread, f32>
    %back = load %from : f32
    %rounded = convert %back : f16
    store %q, %rounded)");
}

}  // namespace
}  // namespace wavekiln::passes
