// Which tiles get a buffer.
#include <gtest/gtest.h>

#include "count_of.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "simd/lower.h"
#include "support/format.h"

namespace wavekiln::simd {
namespace {

/// The buffers in a kernel that squares the tile of `from` at column `col`, and stores it to the
/// matrix %7 at column %17. The other matrix is %1.
int buffers(Overlap overlap, std::string_view from, std::string_view col) {
  std::string params;
  for (int id = 1; id <= 12; ++id) {
    params += text("param %{0} \"{0}\" {1}\n", id,
                   id % 6 == 1 ? "matrix : ptr<global, array<f32, 0, 4>>" : ": u32");
  }
  ir::Module module = ir::parse(text(R"(kernel "test" tile compute group(1, 1, 1) subgroup(0) {{
    {0}
    %13 = constant [1] : u32
    %14 = constant [0] : f32
    distribute ^1 %13, %13, %4 (%15 : u32, %16 : u32, %17 : u32) {{
      %18 = tile_load {1}, %15, %16, {2}, %14 : tile<f32, 1, 2048>
      %19 = tile_map ^2 %18, %18 : tile<f32, 1, 2048> (%20 : f32, %21 : f32) {{
        %22 = multiply %20, %21 : f32
        exit ^2 %22
      }}
      tile_store %7, %15, %16, %17, %19
      next ^1
    }}
    return
  }})",
                                     params, from, col));
  lower(module, {target_for(InstructionSet::avx512), overlap});
  ir::verify(module);
  return static_cast<int>(test::count_of(ir::Op::variable, module));
}

TEST(LowerTiles, AnElementWiseUpdateInPlaceNeedsNoBuffer) {
  EXPECT_EQ(buffers(Overlap::none, "%7", "%17"), 0);
  EXPECT_EQ(buffers(Overlap::in_step, "%1", "%17"), 0);
}

TEST(LowerTiles, ALoadThatAStoreMayOvertakeGetsABuffer) {
  EXPECT_EQ(buffers(Overlap::none, "%1", "%13"), 0);
  EXPECT_EQ(buffers(Overlap::none, "%7", "%13"), 1);
  EXPECT_EQ(buffers(Overlap::in_step, "%1", "%13"), 1);
  EXPECT_EQ(buffers(Overlap::any, "%1", "%17"), 1);
}

}  // namespace
}  // namespace wavekiln::simd
