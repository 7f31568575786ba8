// Which loops come to prefetch.
#include <gtest/gtest.h>

#include "count_of.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "simd/lower.h"
#include "support/format.h"

namespace wavekiln::simd {
namespace {

/// The prefetches in a kernel whose 16 threads sum elements of `type`, `step` apart. `more` is put
/// into the loop, where %14 is the index and %17 the element.
int prefetches(std::string_view type, int size, int step, std::string_view more = "") {
  ir::Module module = ir::parse(text(R"(kernel "test" thread compute group(16, 1, 1) subgroup(0) {{
    param %1 "in" read_only : ptr<global, array<{0}, 0, {1}>>
    param %2 "out" : ptr<global, array<u32, 0, 4>>
    param %3 "n" : u32
    %4 = builtin [local_id, 0] : u32
    %5 = constant [0] : u32
    %6 = constant [1] : u32
    %7 = constant [{2}] : u32
    %8 = element %2, %4 : ptr<global, u32>
    %9 = loop ^1 %5, %5 : u32 (%10 : u32, %11 : u32) {{
      %12 = less_equal %3, %10 : bool
      if ^2 %12 {{
        exit ^1 %11
      }} {{
        exit ^2
      }}
      %13 = multiply %10, %7 : u32
      %14 = add %13, %4 : u32
      %15 = element %1, %14 : ptr<global, {0}>
      %16 = load %15 : {0}
      %17 = convert %16 : u32
      {3}
      %30 = add %11, %17 : u32
      %31 = add %10, %6 : u32
      next ^1 %31, %30
    }}
    store %8, %9
    return
  }})",
                                     type, size, step, more));
  lower(module, {target_for(InstructionSet::avx512)});
  ir::verify(module);
  return static_cast<int>(test::count_of(ir::Op::prefetch, module));
}

TEST(PrefetchStreams, ALoopOverNarrowElementsAsksAhead) {
  EXPECT_EQ(prefetches("u8", 1, 16), 1);
  EXPECT_EQ(prefetches("u16", 2, 17), 1);
}

TEST(PrefetchStreams, WordsLongStepsAndLoopsThatWriteAreLeftAlone) {
  EXPECT_EQ(prefetches("i32", 4, 16), 0);
  EXPECT_EQ(prefetches("u8", 1, 4000), 0);
  EXPECT_EQ(prefetches("u8", 1, 16, "store %8, %17"), 0);
}

}  // namespace
}  // namespace wavekiln::simd
