// Accesses that only the IR can spell yet, against the interpreter. Buffers end at a guard page, so
// a lane that is off and still reads past the end crashes the test.
#include <gtest/gtest.h>

#include <numeric>

#include "harness.h"
#include "ir/text.h"
#include "support/format.h"

namespace wavekiln::test {
namespace {

constexpr std::uint32_t threads = 75;

/// Runs `body` in the first `threads` threads of 128. It may use %1 and %2, an input and an output
/// of one `element` for each of those threads, and %3, the thread's x.
void expect_as_interpreted(std::string_view element, std::uint32_t bytes, std::string_view body) {
  const ir::Module module = ir::parse(text(R"(
    kernel "test" thread compute group(64, 1, 1) subgroup(0) {{
      param %1 "in" read_only : ptr<global, array<{0}, 0, {1}>>
      param %2 "out" : ptr<global, array<{0}, 0, {1}>>
      %3 = builtin [global_id, 0] : u32
      %4 = constant [{2}] : u32
      %5 = less %3, %4 : bool
      if ^1 %5 {{
        {3}
        exit ^1
      }} {{
        exit ^1
      }}
      return
    }})",
                                           element, bytes, threads, body));
  Buffers buffers(2, std::vector<std::uint32_t>(threads * bytes / 4));
  std::iota(buffers[0].begin(), buffers[0].end(), 1);
  const Buffers expected = interpret(module, {2, 1, 1}, buffers);
  ASSERT_NE(expected[1], buffers[1]);
  for (const simd::Target& target : cpu_targets) {
    EXPECT_EQ(run_natively(module, target, {2, 1, 1}, buffers), expected) << target.name;
  }
}

TEST(CpuMemory, AThreadsVectorsAreLoadedCarriedAndStored) {
  for (const std::uint32_t count : {2, 3, 4}) {
    const std::string vector = text("vec<u32, {}>", count);
    expect_as_interpreted(vector, count * 4,
                          text(R"(
      %10 = element %1, %3 : ptr<global, {0}>
      %11 = load %10 : {0}
      %12 = constant [20] : u32
      %13 = for ^2 [0] %3, %4, %12, %11 : {0} (%14 : u32, %15 : {0}) {{
        %16 = add %15, %11 : {0}
        next ^2 %16
      }}
      %17 = element %2, %3 : ptr<global, {0}>
      store %17, %13)",
                               vector));
  }
}

TEST(CpuMemory, TheLastMemberOfEachStructureIsReadWithoutOverrun) {
  for (const std::uint32_t bytes : {8, 12, 16, 20}) {
    const std::string structure = text("struct<u32 @ 0, u32 @ {}>", bytes - 4);
    expect_as_interpreted(structure, bytes,
                          text(R"(
      %10 = constant [43] : u32
      %11 = add %3, %10 : u32
      %12 = less %11, %4 : bool
      if ^2 %12 {{
        %13 = element %1, %11 : ptr<global, {0}>
        %14 = member [1] %13 : ptr<global, u32>
        %15 = load %14 : u32
        %16 = element %2, %3 : ptr<global, {0}>
        %17 = member [0] %16 : ptr<global, u32>
        store %17, %15
        exit ^2
      }} {{
        exit ^2
      }})",
                               structure));
  }
}

TEST(CpuMemory, QuotientsAreExactAtTheEdgesOfTheType) {
  for (const char* type : {"u32", "i32"}) {
    expect_as_interpreted("u32", 4,
                          text(R"(
      %10 = constant [5] : u32
      %11 = not %3 : u32
      %12 = bit_reverse %11 : u32
      %13 = remainder %3, %10 : u32
      %14 = subtract %10, %3 : u32
      %15 = shift_right %14, %13 : u32
      %16 = bitcast %12 : {0}
      %17 = bitcast %15 : {0}
      %18 = divide %16, %17 : {0}
      %19 = remainder %16, %17 : {0}
      %20 = xor %18, %19 : {0}
      %21 = bitcast %20 : u32
      %22 = element %2, %3 : ptr<global, u32>
      store %22, %21)",
                               type));
  }
}

TEST(CpuMemory, IntegersDividedByAConstantRoundAsADivisionDoes) {
  for (const char* divisor : {"255", "127", "65535", "1023", "16777215", "3.3"}) {
    expect_as_interpreted("u32", 4,
                          text(R"(
      %10 = constant [0] : u32
      %11 = constant [100000] : u32
      %12 = constant [{}] : f32
      %13 = constant [31] : u32
      %14 = for ^2 [0] %3, %11, %4, %10 : u32 (%15 : u32, %16 : u32) {{
        %17 = convert %15 : f32
        %18 = divide %17, %12 : f32
        %19 = bitcast %18 : u32
        %20 = multiply %16, %13 : u32
        %21 = add %20, %19 : u32
        next ^2 %21
      }}
      %22 = element %2, %3 : ptr<global, u32>
      store %22, %14)",
                               divisor));
  }
}

TEST(CpuMemory, ANanLosesToANumberOnEitherSide) {
  expect_as_interpreted("u32", 4, R"(
    %10 = not %3 : u32
    %11 = bitcast %10 : f32
    %12 = convert %3 : f32
    %13 = min %12, %11 : f32
    %14 = max %11, %13 : f32
    %15 = min %11, %11 : f32
    %16 = max %15, %14 : f32
    %17 = bitcast %16 : u32
    %18 = element %2, %3 : ptr<global, u32>
    store %18, %17)");
}

TEST(CpuMemory, IndicesMayRunBackwards) {
  expect_as_interpreted("u32", 4, R"(
    %10 = constant [74] : u32
    %11 = subtract %10, %3 : u32
    %12 = element %1, %11 : ptr<global, u32>
    %13 = load %12 : u32
    %14 = element %2, %3 : ptr<global, u32>
    store %14, %13)");
}

TEST(CpuMemory, AThreadsOwnStructuresMixSizes) {
  expect_as_interpreted("u32", 4,
                        text(R"(
    %10 = variable [0, 0] : ptr<thread, array<{0}, 3, 16>>
    %11 = constant [3] : u32
    %12 = remainder %3, %11 : u32
    %13 = element %10, %12 : ptr<thread, {0}>
    %14 = member [0] %13 : ptr<thread, u8>
    %15 = member [1] %13 : ptr<thread, vec<u32, 2>>
    %16 = convert %3 : u8
    %17 = compose %3, %12 : vec<u32, 2>
    store %14, %16
    store %15, %17
    %18 = load %14 : u8
    %19 = load %15 : vec<u32, 2>
    %20 = convert %18 : u32
    %21 = extract [1] %19 : u32
    %22 = shift_left %20, %21 : u32
    %23 = element %2, %3 : ptr<global, u32>
    store %23, %22)",
                             "struct<u8 @ 0, vec<u32, 2> @ 8>"));
}

}  // namespace
}  // namespace wavekiln::test
