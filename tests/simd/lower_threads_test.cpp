// The forms of memory access and control flow that thread-level code turns into.
#include <gtest/gtest.h>

#include <algorithm>

#include "count_of.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "simd/lower.h"
#include "support/format.h"

namespace wavekiln::simd {
namespace {

using ir::Op;

/// `body` may use %1, an input; %2, an output; %3, a number; and %4, the thread's x.
ir::Module lowered(std::string_view body, std::string_view group = "64, 1, 1") {
  ir::Module module = ir::parse(text(R"(kernel "test" thread compute group({}) subgroup(0) {{
    param %1 "in" read_only : ptr<global, array<u32, 0, 4>>
    param %2 "out" : ptr<global, array<u32, 0, 4>>
    param %3 "n" : u32
    %4 = builtin [global_id, 0] : u32
    {}
    return
  }})",
                                     group, body));
  lower(module, {target_for(InstructionSet::avx2)});
  ir::verify(module);
  return module;
}

/// out[x] = in[%20], where `index` defines %20.
ir::Module copy_from(std::string_view index, std::string_view group = "64, 1, 1") {
  return lowered(text(R"({}
    %21 = element %1, %20 : ptr<global, u32>
    %22 = load %21 : u32
    %23 = element %2, %4 : ptr<global, u32>
    store %23, %22)",
                      index),
                 group);
}

int count(const ir::Module& module, Op op) { return static_cast<int>(test::count_of(op, module)); }

/// The width of each plain load.
std::vector<std::uint32_t> loads(const ir::Module& module) {
  std::vector<std::uint32_t> widths;
  ir::for_each_inst(module.body, [&](const ir::Inst& inst) {
    if (inst.op == Op::load) widths.push_back(module.type(inst.result()).width());
  });
  return widths;
}

TEST(LowerThreads, NeighbouringIndicesAreOneVectorAccess) {
  const ir::Module module = copy_from("%20 = add %4, %3 : u32");
  EXPECT_EQ(loads(module), std::vector{16U});
  EXPECT_EQ(count(module, Op::store), 1);
  EXPECT_EQ(count(module, Op::gather) + count(module, Op::scatter), 0);
}

TEST(LowerThreads, AnIndexThatAVectorSharesIsOneScalarLoad) {
  EXPECT_EQ(loads(copy_from("%10 = constant [48] : u32\n %20 = divide %4, %10 : u32")),
            std::vector{1U});
}

TEST(LowerThreads, AnIndexThatMayChangeWithinAVectorIsGathered) {
  EXPECT_EQ(count(copy_from("%10 = constant [24] : u32\n %20 = divide %4, %10 : u32"), Op::gather),
            1);
}

TEST(LowerThreads, ASmallStrideIsLoadsAndAShuffle) {
  const ir::Module module = copy_from("%20 = add %4, %4 : u32");
  EXPECT_EQ(loads(module), (std::vector{8U, 8U, 8U, 8U}));
  EXPECT_EQ(count(module, Op::gather), 0);
}

TEST(LowerThreads, LanesThatShareElementsLoadThemOnce) {
  const ir::Module module = copy_from("%10 = constant [4] : u32\n %20 = divide %4, %10 : u32");
  EXPECT_EQ(loads(module), (std::vector{2U, 2U}));
}

TEST(LowerThreads, AClampedIndexIsTestedBeforeItIsGathered) {
  const ir::Module module = copy_from("%20 = min %4, %3 : u32");
  EXPECT_EQ(loads(module), (std::vector{8U, 8U}));
  EXPECT_EQ(count(module, Op::gather), 1);
}

TEST(LowerThreads, AnIndexIntoRowsOfUnknownLengthIsForecastInScalarCode) {
  const ir::Module module = copy_from("%20 = remainder %4, %3 : u32");
  EXPECT_EQ(loads(module), (std::vector{8U, 8U}));
  EXPECT_EQ(count(module, Op::mask_bits), 0);
}

/// Defines %20 and %21, the input's elements 2i and 2i + 1 for an i that is looked up.
std::string pair_of_loads(std::string_view between) {
  return text(R"(
    %10 = element %1, %4 : ptr<global, u32>
    %11 = load %10 : u32
    %12 = add %11, %11 : u32
    %13 = element %1, %12 : ptr<global, u32>
    %20 = load %13 : u32
    %14 = element %2, %4 : ptr<global, u32>
    {}
    %15 = constant [1] : u32
    %16 = add %12, %15 : u32
    %17 = element %1, %16 : ptr<global, u32>
    %21 = load %17 : u32
    %22 = add %20, %21 : u32
    store %14, %22)",
              between);
}

TEST(LowerThreads, AThreadsNeighbouringLoadsAreOne) {
  const ir::Module module = lowered(pair_of_loads(""));
  EXPECT_EQ(std::ranges::count(loads(module), 2U), 16);
  EXPECT_EQ(count(module, Op::gather), 0);
}

TEST(LowerThreads, ALoadDoesNotPassAStoreThatMayChangeIt) {
  EXPECT_EQ(count(lowered(pair_of_loads("store %14, %3")), Op::gather), 2);
}

TEST(LowerThreads, AVectorStaysWithinARowOfTheWorkgroup) {
  const ir::Module module = copy_from(R"(
    %10 = builtin [global_id, 1] : u32
    %11 = multiply %10, %3 : u32
    %20 = add %11, %4 : u32)",
                                      "8, 8, 1");
  EXPECT_EQ(loads(module), std::vector{8U});
  EXPECT_EQ(count(module, Op::gather), 0);
}

std::string guarded_store(std::string_view tested) {
  return text(R"(
    %10 = builtin [group_id, 0] : u32
    %11 = less {}, %3 : bool
    if ^1 %11 {{
      %12 = element %2, %4 : ptr<global, u32>
      store %12, %3
      exit ^1
    }} {{
      exit ^1
    }})",
              tested);
}

TEST(LowerThreads, AUniformConditionNeedsNoMask) {
  const ir::Module module = lowered(guarded_store("%10"));
  EXPECT_EQ(count(module, Op::if_), 1);
  EXPECT_EQ(count(module, Op::mask_bits) + count(module, Op::masked_store), 0);
}

TEST(LowerThreads, ABoundsCheckGetsAnUnmaskedCopy) {
  const ir::Module module = lowered(guarded_store("%4"));
  EXPECT_EQ(count(module, Op::store), 1);
  EXPECT_EQ(count(module, Op::masked_store), 1);
}

/// Where `tested` is below a number, each thread reads two of the six words of a record.
ir::Module guarded_record(std::string_view tested) {
  return lowered(text(R"(
    %5 = element %1, %4 : ptr<global, u32>
    %6 = load %5 : u32
    %10 = less {}, %3 : bool
    if ^1 %10 {{
      %11 = constant [6] : u32
      %12 = multiply %6, %11 : u32
      %13 = element %1, %12 : ptr<global, u32>
      %14 = load %13 : vec<u32, 2>
      %15 = element %2, %12 : ptr<global, u32>
      store %15, %14
      exit ^1
    }} {{
      exit ^1
    }})",
                      tested));
}

TEST(LowerThreads, MaskedCodeIsShortAtAnEdgeAndFastElsewhere) {
  EXPECT_EQ(count(guarded_record("%4"), Op::gather), 2);
  EXPECT_EQ(count(guarded_record("%6"), Op::gather), 0);
}

TEST(LowerThreads, AMaskedRecordIsStoredInOneLoopOverTheLanes) {
  std::string stores;
  for (int i = 1; i <= 3; ++i) {
    stores += text(R"(%{0}00 = constant [{1}] : u32
      %{0}01 = add %12, %{0}00 : u32
      %{0}02 = element %2, %{0}01 : ptr<global, u32>
      store %{0}02, %13
      )",
                   i, 4 * (i - 1));
  }
  const ir::Module module = lowered(text(R"(
    %5 = element %1, %4 : ptr<global, u32>
    %6 = load %5 : u32
    %10 = less %6, %3 : bool
    if ^1 %10 {{
      %11 = constant [12] : u32
      %12 = multiply %4, %11 : u32
      %13 = compose %6, %4, %3, %6 : vec<u32, 4>
      {}
      exit ^1
    }} {{
      exit ^1
    }})",
                                         stores));
  EXPECT_EQ(count(module, Op::loop), 1);
  EXPECT_EQ(count(module, Op::extract), 0);
}

TEST(LowerThreads, FieldsOfOneRecordShareTheirLanesAddresses) {
  const ir::Module module = lowered(R"(
    %10 = element %1, %4 : ptr<global, u32>
    %11 = load %10 : u32
    %12 = constant [8] : u32
    %13 = add %11, %12 : u32
    %14 = element %1, %11 : ptr<global, u32>
    %15 = load %14 : vec<u32, 4>
    %16 = element %2, %13 : ptr<global, u32>
    store %16, %15)");
  const auto lanes = static_cast<int>(std::ranges::count(loads(module), 4U));
  EXPECT_GE(lanes, 8);
  EXPECT_EQ(count(module, Op::extract), lanes);
}

TEST(LowerThreads, UnmaskedCopiesAreBounded) {
  constexpr int exits = 100;
  std::string body = "%5 = element %2, %4 : ptr<global, u32>\n";
  for (int i = 1; i <= exits; ++i) {
    body += text(R"(%{0}0 = load %5 : u32
      %{0}1 = less %{0}0, %3 : bool
      if ^{0} %{0}1 {{
        return
      }} {{
        exit ^{0}
      }}
      store %5, %4
    )",
                 i);
  }
  const ir::Module module = lowered(body);
  EXPECT_LE(count(module, Op::store) + count(module, Op::masked_store), 4 * exits);
}

TEST(LowerThreads, ALoopCounterStaysUniformWhenLanesLeaveEarly) {
  const ir::Module module = lowered(R"(
    %10 = constant [0] : u32
    %11 = constant [1] : u32
    %12 = for ^1 [0] %10, %3, %11, %4 : u32 (%13 : u32, %14 : u32) {
      %15 = element %1, %13 : ptr<global, u32>
      %16 = load %15 : u32
      %17 = less %16, %14 : bool
      if ^2 %17 {
        exit ^1 %16
      } {
        exit ^2
      }
      %18 = add %14, %16 : u32
      next ^1 %18
    }
    %19 = element %2, %4 : ptr<global, u32>
    store %19, %12)");
  EXPECT_EQ(loads(module), std::vector{1U});
}

TEST(LowerThreads, AtomicsOnOneAddressAreCombined) {
  const ir::Module module = lowered(R"(
    %10 = element %2, %3 : ptr<global, u32>
    %11 = atomic [add, device, relaxed] %10, %4 : u32)");
  EXPECT_EQ(count(module, Op::atomic), 1);
  EXPECT_EQ(count(module, Op::loop), 0);
}

TEST(LowerThreads, ABarrierKeepsLoadedValuesAndRecomputesIndices) {
  const ir::Module module = lowered(R"(
    %10 = element %1, %4 : ptr<global, u32>
    %11 = load %10 : u32
    %12 = add %4, %3 : u32
    barrier [workgroup, workgroup, acquire_release, 6]
    %13 = element %2, %12 : ptr<global, u32>
    store %13, %11)");
  EXPECT_EQ(count(module, Op::suspend), 0);
  EXPECT_EQ(count(module, Op::for_), 2);
  EXPECT_EQ(count(module, Op::variable), 2) << "where each vector stands, and the loaded value";
}

TEST(LowerThreads, ConditionalBarriersCopyLittleCode) {
  constexpr int barriers = 40;
  std::string body = "%6 = element %2, %3 : ptr<global, u32>\n";
  for (int i = 1; i <= barriers; ++i) {
    body += text(R"(%{0}0 = constant [{0}] : u32
      %{0}1 = less %{0}0, %3 : bool
      if ^{0} %{0}1 {{
        barrier [workgroup, workgroup, acquire_release, 6]
        exit ^{0}
      }} {{
        exit ^{0}
      }}
      %{0}2 = atomic [add, device, relaxed] %6, %{0}0 : u32
    )",
                 i);
  }
  EXPECT_EQ(count(lowered(body), Op::atomic), barriers);
}

}  // namespace
}  // namespace wavekiln::simd
