// The checker on a shader: common idioms pass, and a slip in each is reported with its lines.
#include "reports.h"
#include "shaders/shaders.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;

class Checker : public EachForm {
 protected:
  void SetUp() override {
    if (device().info().kind != wk::DeviceKind::simulator) GTEST_SKIP() << "it is no simulator";
  }

  /// The report for the wrong version, once the right one has passed.
  static std::string slip_in(int idiom) {
    const wk::Shader shader = load("glsl/planted_subgroup");
    const auto report = [&](bool wrong) {
      wk::ShaderArguments arguments;
      for (const int binding : {0, 1, 2}) arguments.bind(binding, device().zeros<int>(2048));
      arguments.specialize(0, idiom).specialize(1, wrong);
      return wk::test::report_of(device(), [&] { shader.launch(device(), 3, arguments); });
    };
    EXPECT_EQ(report(false), "");
    return report(true);
  }

  static testing::Matcher<std::string> has_line(int line) {
    if (GetParam() == "optimized") return testing::_;
    return HasSubstr("planted_subgroup.comp:" + std::to_string(line));
  }
};
FOR_EACH_FORM(Checker);

TEST_P(Checker, TheLastWorkgroupNeedsTheOthersFences) {
  EXPECT_THAT(slip_in(0), AllOf(HasSubstr("race between this read"), has_line(33), has_line(27)));
}

TEST_P(Checker, AFenceIsNoBarrier) {
  EXPECT_THAT(slip_in(1), AllOf(HasSubstr("race"), HasSubstr("tile"), has_line(40), has_line(37)));
}

TEST_P(Checker, PartlyFilledVariablesMayBeCopiedButNotUsed) {
  if (GetParam() == "optimized") GTEST_SKIP() << "spirv-opt leaves no variable to watch";
  EXPECT_THAT(slip_in(2), AllOf(HasSubstr("uninitialised"), HasSubstr("of list"), has_line(46)));
  EXPECT_THAT(slip_in(3), AllOf(HasSubstr("uninitialised"), has_line(51)));
  EXPECT_THAT(slip_in(4), AllOf(HasSubstr("of sign, in thread (9, 0, 0)"), has_line(56)));
}

TEST_P(Checker, EachElementAndRowOfATileCounts) {
  EXPECT_THAT(slip_in(5), AllOf(HasSubstr("uninitialised read at index 19 of tile"), has_line(59)));
  EXPECT_THAT(slip_in(6), AllOf(HasSubstr("out of bounds"), HasSubstr("index 8"), has_line(61)));
}

}  // namespace
