// The passes that rewrite arithmetic: identities and ranges.
#include <gtest/gtest.h>

#include "passes/before_after.h"
#include "passes/reduce_strength.h"
#include "passes/simplify_algebra.h"

namespace wavekiln::passes {
namespace {

/// `before` and `after` each give a scalar %r.
void expect_result(const test::Pass& pass, const std::string& before, const std::string& after) {
  const std::string use = "\n%used = convert %r : u32\nstore %p, %used";
  test::expect_becomes(pass, before + use, after + use);
}

void expect_kept(const test::Pass& pass, const std::string& code) {
  expect_result(pass, code, code);
}

TEST(SimplifyAlgebra, CancelsAndGathersIntegers) {
  const auto expect = [](const char* before, const char* after) {
    expect_result(simplify_algebra, before, after);
  };
  expect("%r = subtract %x, %x : u32", "%r = constant [0] : u32");
  expect("%a = add %x, %y : u32\n%r = subtract %a, %x : u32", "%r = bitcast %y : u32");
  expect("%a = subtract %x, %y : u32\n%r = add %y, %a : u32", "%r = bitcast %x : u32");
  expect("%a = multiply %x, %2 : u32\n%r = multiply %a, %3 : u32", "%r = multiply %x, %6 : u32");
  expect("%a = add %x, %7 : u32\n%r = subtract %a, %3 : u32", "%r = add %x, %4 : u32");
  expect_kept(simplify_algebra, "%a = subtract %x, %y : u32\n%r = add %a, %x : u32");
  // 0 / 0 is 0.
  expect_kept(simplify_algebra, "%r = divide %x, %x : u32");
}

TEST(SimplifyAlgebra, TurnsComparisonsRoundUnlessANanCouldTell) {
  expect_result(simplify_algebra, "%c = less %x, %y : bool\n%r = not %c : bool",
                "%r = less_equal %y, %x : bool");
  expect_kept(simplify_algebra, "%g = abs %f : f32\n%c = less %f, %g : bool\n%r = not %c : bool");
  expect_kept(simplify_algebra, "%r = equal %f, %f : bool");
}

TEST(SimplifyAlgebra, SeesThroughAFlagThatWasMadeANumber) {
  const std::string flag = "%c = less %x, %y : bool\n";
  expect_result(simplify_algebra,
                flag + "%n = select %c, %5, %0 : u32\n%r = not_equal %n, %0 : bool",
                "%r = less %x, %y : bool");
  expect_result(simplify_algebra, flag + "%n = convert %c : u32\n%r = equal %n, %2 : bool",
                "%r = constant [0] : bool");
}

TEST(SimplifyAlgebra, AChoiceOfItsOwnConditionIsLogic) {
  const std::string flags = "%c = less %x, %y : bool\n%d = less %t, %y : bool\n";
  expect_result(simplify_algebra, flags + "%r = select %c, %d, %c : bool",
                flags + "%r = and %c, %d : bool");
  expect_result(simplify_algebra, flags + "%r = select %c, %c, %d : bool",
                flags + "%r = or %c, %d : bool");
}

TEST(SimplifyAlgebra, JoinsConversionsOnlyIfTheFirstLosesNothingThatTheSecondKeeps) {
  expect_result(simplify_algebra, "%a = convert %s : i64\n%r = convert %a : f32",
                "%r = convert %s : f32");
  expect_result(simplify_algebra, "%a = convert %x : i16\n%r = convert %a : u8",
                "%r = convert %x : u8");
  expect_kept(simplify_algebra, "%a = convert %s : u64\n%r = convert %a : f32");
  expect_kept(simplify_algebra, "%a = convert %x : u8\n%r = convert %a : u32");
}

TEST(SimplifyAlgebra, ChangesNoFloat) {
  const auto with = [](const std::string& op, const std::string& constant) {
    return "%c = constant [" + constant + "] : f32\n%r = " + op + ", %c : f32";
  };
  expect_result(simplify_algebra, with("divide %f", "4"), with("multiply %f", "0.25"));
  expect_result(simplify_algebra, with("multiply %f", "1"), "%r = bitcast %f : f32");
  expect_result(simplify_algebra, with("add %f", "-0"), "%r = bitcast %f : f32");
  for (const std::string& code :
       {with("divide %f", "3"), with("divide %f", "1.70141183e38"), with("add %f", "0"),
        with("multiply %f", "0"), with("fma %f, %f", "-0")}) {
    expect_kept(simplify_algebra, code);
  }
  expect_kept(simplify_algebra, "%r = subtract %f, %f : f32");
}

TEST(ReduceStrength, DividesUnsignedNumbersByShifting) {
  expect_result(reduce_strength, "%r = divide %x, %8 : u32", "%r = shift_right %x, %3 : u32");
  expect_result(reduce_strength, "%r = remainder %x, %8 : u32", "%r = and %x, %7 : u32");
  expect_kept(reduce_strength, "%r = divide %x, %6 : u32");
}

TEST(ReduceStrength, DropsTheSignOnlyOfWhatCannotBeNegative) {
  const std::string values =
      "%i = bitcast %t : i32\n%four = constant [4] : i32\n%six = constant [6] : i32\n";
  expect_result(reduce_strength, values + "%r = divide %i, %four : i32",
                values + "%two = constant [2] : i32\n%r = shift_right %i, %two : i32");
  expect_result(reduce_strength, values + "%r = remainder %i, %six : i32",
                "%u = remainder %t, %6 : u32\n%r = bitcast %u : i32");
  expect_kept(reduce_strength, values + "%r = remainder %s, %four : i32");
}

TEST(ReduceStrength, DropsWhatRangesDecide) {
  const std::string bounds = "%63 = constant [63] : u32\n%64 = constant [64] : u32\n";
  expect_result(reduce_strength, bounds + "%r = less %t, %64 : bool", "%r = constant [1] : bool");
  expect_result(reduce_strength, "%r = less %x, %0 : bool", "%r = constant [0] : bool");
  for (const char* idle : {"and %t, %63", "min %t, %63", "remainder %t, %64"}) {
    expect_result(reduce_strength, bounds + "%r = " + idle + " : u32", "%r = bitcast %t : u32");
  }
  expect_kept(reduce_strength, bounds + "%r = less %t, %63 : bool");
  // Both may wrap.
  expect_kept(reduce_strength, "%a = add %x, %5 : u32\n%r = less %a, %5 : bool");
  expect_kept(reduce_strength, bounds + "%a = subtract %t, %1 : u32\n%r = less %a, %64 : bool");
}

TEST(ReduceStrength, KnowsACountedLoopsIndex) {
  test::expect_becomes(
      reduce_strength,
      "for ^l [0] %2, %5, %1 (%i : u32) { %r = remainder %i, %5 : u32\nstore %p, %r\nnext ^l }",
      "for ^l [0] %2, %5, %1 (%i : u32) { store %p, %i\nnext ^l }");
}

TEST(ReduceStrength, KnowsWhereALoopWithLongStepsStops) {
  const auto loop = [](const std::string& first, const std::string& body) {
    return "for ^l [0] " + first + ", %7, %4 (%i : u32) { " + body + "\nnext ^l }";
  };
  const std::string body = "%r = min %i, %5 : u32\nstore %p, %r";
  test::expect_becomes(reduce_strength, loop("%1", body), loop("%1", "store %p, %i"));
  test::expect_becomes(reduce_strength, loop("%2", body), loop("%2", body));
  test::expect_becomes(reduce_strength, loop("%t", body), loop("%t", body));
}

TEST(ReduceStrength, TakesAConstantOutOfAShiftedSumThatCannotWrap) {
  expect_result(reduce_strength, "%a = add %t, %6 : u32\n%r = shift_right %a, %1 : u32",
                "%a = shift_right %t, %1 : u32\n%r = add %a, %3 : u32");
  expect_kept(reduce_strength, "%a = add %t, %5 : u32\n%r = shift_right %a, %1 : u32");
  expect_kept(reduce_strength, "%a = add %x, %6 : u32\n%r = shift_right %a, %1 : u32");
}

}  // namespace
}  // namespace wavekiln::passes
