// The verifier refuses each kind of broken module, and says which rule it breaks.
#include "ir/text.h"
#include "throws.h"

namespace wavekiln::ir {
namespace {

testing::AssertionResult refuses(const std::string& level, const std::string& body,
                                 const std::string& words) {
  return throws(ErrorCode::invalid_kernel, words,
                [&] {
                  parse("kernel \"k\" " + level + R"( compute group(1, 1, 1) subgroup(0) {
      param %in "in" read_only matrix : ptr<global, array<f32, 0, 4>>
      param %n "" : u32  param %r "" : u32  param %c "" : u32  param %s "" : u32  param %b "" : u32
      param %x "" : f32
      %yes = constant [1] : bool
    )" + body + "\n}");
                });
}

TEST(Verify, ValuesMustHaveTheRightTypes) {
  EXPECT_TRUE(refuses("thread", "%a = add %n, %x : u32\nreturn", "add (u32, f32) -> (u32) must"));
  EXPECT_TRUE(refuses("thread", "%a = and %x, %x : f32\nreturn", "integers or booleans"));
  EXPECT_TRUE(refuses("thread", "%a = bitcast %x : u64\nreturn", "one size"));
  EXPECT_TRUE(refuses("thread", "%a = add %n : u32\nreturn", "number of operands"));
  EXPECT_TRUE(refuses("thread", "%a = constant [256] : u8\nreturn", "fit its type"));
  EXPECT_TRUE(refuses("thread", "%a = subgroup_reduce [add] %n : u32\nreturn", "a subgroup size"));
}

TEST(Verify, FastFunctionsTakeOnlyF32) {
  EXPECT_TRUE(
      refuses("thread", "%w = convert %x : f64\n%a = fast_sin %w : f64\nreturn", "take f32"));
}

TEST(Verify, AnImmediateThatStandsForATypeMustBeOne) {
  const std::string sums = "%sums = variable [0, 0] : ptr<thread, array<f32, 4, 4>>\n";
  for (const std::string type : {"99", "265"}) {  // The second is f16's number plus 256.
    EXPECT_TRUE(refuses("thread", "%a = mma_sync [" + type + ", 4, 8] %n, %n, %x : f32\nreturn",
                        "name a scalar type"));
    EXPECT_TRUE(refuses("thread",
                        sums + "wgmma [" + type + ", 0, 0, 0] %sums, %n, %n, %yes\nreturn",
                        "name a scalar type"));
  }
}

TEST(Verify, AVariableHasASize) {
  for (const std::string type : {"array<f32, 0, 4>", "cooperative<f32, 8, 8, sum, subgroup>"}) {
    EXPECT_TRUE(refuses("thread", "%v = variable [0, 0] : ptr<thread, " + type + ">\nreturn",
                        "have a size"));
  }
}

TEST(Verify, AReportNamesAText) {
  EXPECT_TRUE(refuses("thread", "print [0] %x\nreturn", "name a text"));
}

TEST(Verify, MemoryIsUsedAsDeclared) {
  const std::string at = "%p = element %in, %n : ptr<global, f32>\n";
  EXPECT_TRUE(refuses("thread", at + "store %p, %x\nreturn", "read-only"));
  EXPECT_TRUE(refuses("thread", at + "%v = load %p : u32\nreturn", "the pointer's type"));
  EXPECT_TRUE(refuses("thread", "%p = element %in, %n : ptr<shared, f32>\nreturn", "same space"));
  EXPECT_TRUE(refuses("thread", "%v = variable [0, 0] : ptr<shared, array<f64, 2, 4>>\nreturn",
                      "no type array"));
  EXPECT_TRUE(refuses("thread", "%v = variable [0, 0] : ptr<shared, bool>\nreturn", "no type ptr"));
  EXPECT_TRUE(refuses("thread",
                      "scope ^a { %v = variable [0, 0] : ptr<shared, u32>\nexit ^a }\nreturn",
                      "outermost"));
}

TEST(Verify, ControlFlowIsStructured) {
  EXPECT_TRUE(refuses("thread", "", "followed by a terminator"));
  EXPECT_TRUE(refuses("thread", "return\nreturn", "end its region"));
  EXPECT_TRUE(refuses(
      "thread", "scope ^a { %v = not %n : u32\nexit ^a }\n%w = not %v : u32\nreturn", "in scope"));
  EXPECT_TRUE(refuses("thread", "scope ^a { exit ^a }\nexit ^a", "a construct around it"));
  EXPECT_TRUE(refuses("thread", "scope ^a { next ^a }\nreturn", "name a loop"));
  EXPECT_TRUE(refuses("thread", "%v = scope ^a : u32 { exit ^a %x\n}\nreturn", "the values that"));
  EXPECT_TRUE(refuses("thread", "if ^a %yes { exit ^a }\nreturn", "the regions"));
  EXPECT_TRUE(
      refuses("thread", "scope ^a { exit ^a }\nscope ^a { exit ^a }\nreturn", "label of its own"));
}

TEST(Verify, InstructionsKeepToTheirLevelAndStage) {
  EXPECT_TRUE(refuses("thread", "%t = tile_full %x : tile<f32, 2, 2>\nreturn", "at this level"));
  EXPECT_TRUE(refuses("tile", "%i = builtin [local_index, 0] : u32\nreturn", "at this level"));
  EXPECT_TRUE(refuses("thread", "demote\nreturn", "fragment stage"));
  EXPECT_TRUE(refuses("tile", "return", "one distribute"));
}

TEST(Verify, TilesMustFitTogether) {
  const std::string tile = "%t = tile_full %x : tile<f32, 2, 3>\n";
  EXPECT_TRUE(refuses("tile", tile + "%p = tile_mma [plain] %t, %t, %t : tile<f32, 2, 3>\nreturn",
                      "fit together"));
  EXPECT_TRUE(
      refuses("tile", tile + "%p = tile_reduce [add, 0] %t : tile<f32, 2, 1>\nreturn", "one row"));
  EXPECT_TRUE(
      refuses("tile", tile + "tile_store %in, %n, %n, %n, %t\nreturn", "inside distribute"));
  EXPECT_TRUE(refuses(
      "tile", tile + "%m = tile_map ^m %t : tile<f32, 4, 3> (%e : f32) { exit ^m %e\n}\nreturn",
      "1 or its result's"));
}

}  // namespace
}  // namespace wavekiln::ir
