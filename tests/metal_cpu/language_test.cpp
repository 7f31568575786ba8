// Kernels as a Metal programmer writes them give what the language's specification says, and what
// it forbids is refused.
#include <cmath>
#include <numeric>

#include "metal_cpu/fixture.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Msl = MetalOnCpu;

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

TEST_F(Msl, AKernelTakesStructsAndAGridThatNoGroupDivides) {
  id out = zeros<float>(36);
  encode(pipeline(R"(
    #define SETTINGS 7
    struct Settings { float2 weights; uint pitch; };
    constant float bias[2] = {0.5, 0.25};
    static float weigh(Settings settings, thread const uint2& at) {
      return dot(settings.weights, float2(at)) + bias[at.y & 1];
    }
    [[kernel]] void k(constant Settings& settings [[ buffer(SETTINGS) ]], device float* out,
                      uint2 at [[thread_position_in_grid]], ushort2 size [[threads_per_grid]]) {
      const Settings local = settings;
      out[at.y * local.pitch + at.x] = weigh(local, at) + size.x * size.y * 100;
    })"),
         {out});
  const struct {
    float weights[2] = {1, 10};
    unsigned pitch[2] = {6};
  } settings;
  send<void>(encoder, "setBytes:length:atIndex:", &settings, sizeof settings, 7);
  send<void>(encoder, "dispatchThreads:threadsPerThreadgroup:", Size{5, 3}, Size{4, 2});
  ASSERT_EQ(finish(), "");
  const std::vector<float> got = read<float>(out);
  for (int y = 0; y < 6; ++y) {
    for (int x = 0; x < 6; ++x) {
      EXPECT_EQ(got[y * 6 + x], x < 5 && y < 3 ? 1500 + x + 10 * y + (y == 1 ? 0.25 : 0.5) : 0);
    }
  }
}

TEST_F(Msl, GroupsReduceThroughDeclaredAndBoundThreadgroupMemory) {
  id sums = zeros<unsigned>(4);
  encode(pipeline(R"(
    kernel void other() { threadgroup float unused[8192]; }
    kernel void k(const device uint* in [[buffer(0)]], device atomic_uint* sums [[buffer(1)]],
                  threadgroup uint* partial [[threadgroup(0)]], uint i [[thread_position_in_grid]],
                  uint t [[thread_index_in_threadgroup]], uint size [[threads_per_threadgroup]],
                  uint group [[threadgroup_position_in_grid]]) {
      threadgroup atomic_uint largest, odd;
      if (t == 0) {
        atomic_store_explicit(&largest, 0, memory_order_relaxed);
        atomic_store_explicit(&odd, 0, memory_order_relaxed);
      }
      threadgroup uint* mine = partial + t;
      *mine = in[i];
      for (uint step = size / 2; step > 0; step >>= 1) {
        threadgroup_barrier(mem_flags::mem_threadgroup);
        if (t < step) *mine += partial[t + step];
      }
      atomic_fetch_max_explicit(&largest, in[i], memory_order_relaxed);
      atomic_fetch_add_explicit(&odd, in[i] & 1, memory_order_relaxed);
      threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device);
      if (t != 0) return;
      atomic_fetch_add_explicit(sums, *mine, memory_order_relaxed);
      atomic_store_explicit(&sums[1 + group], atomic_load_explicit(&largest, memory_order_relaxed) +
                            1000 * atomic_load_explicit(&odd, memory_order_relaxed),
                            memory_order_relaxed);
    })"),
         {buffer(counting<unsigned>(768)), sums});
  send<void>(encoder, "setThreadgroupMemoryLength:atIndex:", 1024, 0);
  dispatch({3}, {256});
  ASSERT_EQ(finish(), "");
  EXPECT_THAT(read<unsigned>(sums), ElementsAre(767 * 384, 128255, 128511, 128767));
}

TEST_F(Msl, AWeakCompareExchangeSometimesFailsForNoReason) {
  id counts = zeros<int>(2);
  run(R"(
    kernel void k(device atomic_int* counts) {
      int seen = atomic_load_explicit(counts, memory_order_relaxed);
      do {
        atomic_fetch_add_explicit(counts + 1, 1, memory_order_relaxed);
      } while (!atomic_compare_exchange_weak_explicit(counts, &seen, seen + 1, memory_order_relaxed,
                                                      memory_order_relaxed));
    })",
      {counts}, {}, {10});
  EXPECT_THAT(read<int>(counts), ElementsAre(10, testing::Gt(10)));
}

TEST_F(Msl, SimdFunctionsWorkOnTheActiveLanes) {
  id out = zeros<int>(40 * 6);
  run(R"(
    template <typename T> T butterfly(T x) {
      for (ushort mask = 4; mask > 0; mask /= 2) x += simd_shuffle_xor(x, mask);
      return x;
    }
    kernel void k(device int* out, uint t [[thread_index_in_threadgroup]],
                  ushort lane [[thread_index_in_simdgroup]]) {
      out += t * 6;
      if (lane % 3 == 0) {
        out[0] = simd_sum(1);
        out[1] = metal::simd_prefix_exclusive_sum(2.0f);
      } else {
        out[0] = simd_min(lane) + 100 * simd_broadcast_first(lane);
        out[1] = popcount((simd_vote::vote_t)simd_ballot(true));
      }
      for (uint trip = 0; trip <= lane; ++trip) out[2] = simd_sum(1);
      out[3] = butterfly(int2(lane, 1)).x;
      out[4] = simd_shuffle_up(half(lane), 2);
      out[5] = simd_all(t < 39) + 2 * simd_any(t == 39) + 4 * simd_is_first();
    })",
      {out}, {}, {40});
  const std::vector<int> got = read<int>(out);
  for (int t = 0; t < 40; ++t) {
    const int lane = t % 32;
    const int lanes = t < 32 ? 32 : 8;
    const int thirds = (lanes + 2) / 3;
    EXPECT_THAT(
        std::vector(&got[t * 6], &got[t * 6] + 6),
        ElementsAre(lane % 3 == 0 ? thirds : 101, lane % 3 == 0 ? lane / 3 * 2 : lanes - thirds,
                    lanes - lane, lane / 8 * 64 + 28, lane < 2 ? lane : lane - 2,
                    (t < 32 ? 1 : 2) + (lane == 0 ? 4 : 0)))
        << "thread " << t;
  }
}

TEST_F(Msl, MatricesMultiplyWithOriginsAndTransposes) {
  id out = zeros<float>(16 * 16);
  run(R"(
    kernel void k(const device float* in, device float* out, uint t [[thread_index_in_threadgroup]],
                  uint s [[simdgroup_index_in_threadgroup]]) {
      alignas(16) threadgroup half tile[16][16];
      for (uint i = t; i < 256; i += 128) tile[i / 16][i % 16] = half(in[i]);
      threadgroup_barrier(mem_flags::mem_threadgroup);
      simdgroup_float8x8 sums(1);
      for (uint k = 0; k < 16; k += 8) {
        simdgroup_half8x8 a, b;
        simdgroup_load(a, &tile[0][0], 16, ulong2(k, s / 2 * 8));
        simdgroup_load(b, &tile[0][0], 16, ulong2(k, s % 2 * 8), true);
        simdgroup_multiply_accumulate(sums, a, b, sums);
      }
      simdgroup_store(sums, out, 16, ulong2(s % 2 * 8, s / 2 * 8));
    })",
      {buffer(counting<float>(256)), out}, {}, {128});
  const std::vector<float> got = read<float>(out);
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < 16; ++j) {
      int sum = i % 8 == j % 8 ? 1 : 0;
      for (int k = 0; k < 16; ++k) sum += (i * 16 + k) * (j * 16 + k);
      ASSERT_EQ(got[i * 16 + j], sum) << i << ", " << j;
    }
  }
}

TEST_F(Msl, VectorsNarrowTypesAndFunctionsFollowTheSpecification) {
  id reals = buffer<float>({1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0});
  id bits = zeros<unsigned>(8);
  run(R"(
    static_assert(sizeof(float3) == 16 && alignof(half4) == 8 && sizeof(packed_float3) == 12, "");
    static_assert(sizeof(1.0) == 4, "");
    kernel void k(device float4* reals, device uint* bits) {
      const float4 v = reals[0];
      reals[1] = select(float4(v.zw, v.yx), -v, v > 3) * 2;
      reals[1] += 1;
      reals[2] = float4(fma(v.xyz, v.xyz, 1.0f), precise::exp(v.x));
      bits[0] = as_type<ushort>(half(v.x + 0x3p-11f));
      bits[1] = as_type<ushort>(bfloat(v.x + 0x3p-8f));
      bits[2] = as_type<uint>(uchar4(v));
      bits[3] = clz(bits[7]) + 100 * clz(ushort(1));
      bits[4] = reverse_bits(6u);
      bits[5] = mulhi(-2, 3) == -1 && mulhi(0x80000000u, 6u) == 3;
      bits[6] = 1u << uint(v.x + 32);
      bits[7] = all(uint4(v == v) == 1) + rotate(0x80000001u, 1u);
    })",
      {reals, bits});
  EXPECT_THAT(read<float>(reals),
              ElementsAre(1, 2, 3, 4, 7, 9, 5, -7, 2, 5, 10, testing::FloatEq(std::exp(1.0F))));
  EXPECT_THAT(read<unsigned>(bits),
              ElementsAre(0x3c02, 0x3f82, 0x04030201, 1532, 0x60000000, 1, 2, 4));
}

TEST_F(Msl, WhatMetalForbidsIsAnErrorWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"kernel void k() { double x; }", "'double' is not supported"},
      {"kernel void k() { long long x; }", "'long long' is not supported"},
      {"using f32 = float; void f(const f32* p) {}", "explicit address space"},
      {"kernel void k(device int* p) { threadgroup int* q = p; }", "cannot initialize"},
      {"kernel void k(device int* p) { *(thread int*)p = 1; }", "address space"},
      {"kernel void k(constant int* p) { *p = 1; }", "read-only"},
      {"void f() { threadgroup int x; }", "only a kernel function"},
      {"kernel void k() { threadgroup int x = 1; }", "initialiser"},
      {"kernel void k(int n) {}", "'n' is no pointer"},
      {"kernel int k() { return 1; }", "must return void"},
      {"kernel void k(int i [[thread_position_in_grid]]) {}", "'int' is not valid"},
      {"kernel void k(uint i [[threads_per_grid]], uint2 j [[thread_position_in_grid]]) {}",
       "same number of components"},
      {"kernel void k(device float4* p) { int4 v = *p; }", "no viable conversion"},
      {"kernel void k(device uint* p) { *p = min(*p, 1); }", "ambiguous"},
      {"kernel void k(device long* p) { *p = simd_sum(*p); }", "no bool, bfloat, long"},
      {"kernel void k(device long* p) { *p = as_type<long>(1); }", "of one size"},
      {"kernel void k(threadgroup atomic_float* p) {"
       " atomic_fetch_add_explicit(p, 1, memory_order_relaxed); }",
       "no atomic operation on a float"},
      {"kernel void k(device atomic_int* p) { atomic_load_explicit(p, memory_order_seq_cst); }",
       "must be memory_order_relaxed"},
      {"kernel void k(device int* p [[buffer(0)]) {", "error"},
      {"kernel void k() {", "never closed"},
  };
  for (const auto& [source, words] : cases) {
    ASSERT_EQ(library(source), nullptr) << source;
    EXPECT_THAT(description(error), HasSubstr(words)) << source;
    EXPECT_THAT(description(error), HasSubstr("program_source:2:")) << source;
    EXPECT_EQ(send<long>(error, "code"), 3);
  }
}

TEST_F(Msl, IndicesAreDistinctAndAtMost30) {
  ASSERT_EQ(library("kernel void k(device int* a [[buffer(31)]]) {}"), nullptr);
  EXPECT_THAT(description(error), HasSubstr("not between 0 and 30"));
  ASSERT_EQ(library("kernel void k(device int* a [[buffer(1)]], device int* b [[buffer(1)]]) {}"),
            nullptr);
  EXPECT_THAT(description(error), HasSubstr("'b' in 'k' is already taken"));
}

TEST_F(Msl, AnOlderVersionLacksWhatCameLater) {
  const std::string source = "kernel void k(device bfloat* p) {}";
  options = autoreleased(send(class_named("MTLCompileOptions"), "new"));
  send<void>(options, "setLanguageVersion:", 0x30000);
  EXPECT_EQ(library(source), nullptr);
  send<void>(options, "setLanguageVersion:", 0x30001);
  EXPECT_NE(library(source), nullptr);
  send<void>(options, "setLanguageVersion:", 0x40000);
  EXPECT_EQ(library(source), nullptr);
  EXPECT_THAT(description(error), HasSubstr("4.0 is not supported"));
}

TEST_F(Msl, FastMathIsTheDefaultAndAssumesThatNothingIsNan) {
  const std::string source = "kernel void k(device float* p) { p[1] = isnan(p[0]); }";
  id values = buffer<float>({NAN, 7});
  run(source, {values});
  EXPECT_EQ(read<float>(values)[1], 0);
  options = autoreleased(send(class_named("MTLCompileOptions"), "new"));
  send<void>(options, "setMathMode:", 0);
  run(source, {values});
  EXPECT_EQ(read<float>(values)[1], 1);
}

TEST_F(Msl, WhatNeedsAllThreadsFailsTheCommandBufferWithoutThem) {
  const std::string head = "kernel void k(device float* p, uint t [[thread_position_in_grid]]) {";
  encode(pipeline(head + "if (t != 5) threadgroup_barrier(mem_flags::mem_none); }"),
         {zeros<float>(64)});
  dispatch({}, {32});
  EXPECT_THAT(finish(), HasSubstr("thread 5 has returned"));
  EXPECT_EQ(send<long>(commands, "status"), 5);
  encode(pipeline(head + "if (t != 5) simdgroup_store(simdgroup_float8x8(0), p); }"),
         {zeros<float>(64)});
  dispatch({}, {32});
  EXPECT_THAT(finish(), HasSubstr("needs all 32 lanes"));
}

}  // namespace
}  // namespace wavekiln::test
