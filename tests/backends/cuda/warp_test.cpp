// Which instructions products get on GPUs other than Hopper, and that NVRTC takes them for those.
#include <gmock/gmock.h>
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

#include "backends/cuda/generations.h"
#include "backends/cuda/lower.h"
#include "ir/text.h"
#include "real_nvrtc.h"
#include "scratch.h"

namespace wavekiln::cuda {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Work = std::function<void(const Device&)>;
using Warp = RealNvrtc;

const auto copies_ahead = HasSubstr("cp.async.wait_group");

std::string last_kernel(const char* target, const Work& work) {
  const test::ScopedVariable tiles("WAVEKILN_CUDA_TILES", "warp");
  return experimental::generate_code(target, work).back().contents;
}

/// For a GPU with 64 KiB of shared memory.
std::string source_for(std::uint32_t capability, std::string_view name, const Work& work) {
  const DeviceInfo device{.architecture = "sm_" + std::to_string(capability),
                          .kind = DeviceKind::discrete_gpu,
                          .max_shared_bytes = 64 << 10,
                          .max_group_threads = 1024,
                          .max_group_size = {1024, 1024, 64},
                          .subgroup_size = 32,
                          .features = generation_of(capability, name).features};
  return lower(ir::parse(last_kernel("ir", work)), device, tile_lowering(device)).source.text;
}

Work square_product(DType type, bool tf32 = false) {
  return [=](const Device& device) {
    const Tensor x = device.empty(type, {512, 512});
    matmul(x, x, {.tf32 = tf32, .split_k = 1});
  };
}

void attend(const Device& device) {
  const Tensor x = device.empty(DType::f16, {256, 64, 64});
  attention(x, x, x, {.causal = true});
}

TEST_F(Warp, MatmulHasAnInstructionForEachTypeOnAmpere) {
  const Compiler ampere(80, Version{13, 0});
  for (const auto& [type, instruction] : {std::pair(DType::f16, "m16n8k16.row.col.f32.f16"),
                                          {DType::bf16, "m16n8k16.row.col.f32.bf16"},
                                          {DType::f32, "m16n8k8.row.col.f32.tf32"},
                                          {DType::f64, "m8n8k4.row.col.f64"},
                                          {DType::i8, "m16n8k32.row.col.s32.s8"}}) {
    const std::string source = last_kernel("cuda", square_product(type, /*tf32=*/true));
    EXPECT_THAT(source, AllOf(HasSubstr(instruction), copies_ahead));
    expect_cubin(ampere, source);
  }
}

TEST_F(Warp, AttentionCopiesItsKeysAhead) {
  const std::string source = source_for(86, "GeForce RTX 3060", attend);
  EXPECT_THAT(source, AllOf(HasSubstr("ldmatrix.sync.aligned.m8n8.x4.trans"), copies_ahead));
  expect_cubin(Compiler(86, Version{13, 0}), source);
}

TEST_F(Warp, TuringHasShorterProductsAndCopiesThroughRegisters) {
  for (const Work& work : {square_product(DType::f16), Work(attend)}) {
    const std::string source = source_for(75, "GeForce RTX 2080", work);
    EXPECT_THAT(source, AllOf(HasSubstr("m16n8k8.row.col.f32.f16"), Not(copies_ahead)));
    expect_cubin(Compiler(75, Version{13, 0}), source);
  }
}

TEST(WarpUnits, AreLeftOutWhereTheyAreMissingOrWouldLoseBits) {
  const auto plain = Not(HasSubstr("mma.sync"));
  EXPECT_THAT(source_for(75, "GeForce GTX 1660", square_product(DType::f16)), plain);
  EXPECT_THAT(source_for(75, "GeForce RTX 2080", square_product(DType::bf16)), plain);
  EXPECT_THAT(source_for(86, "GeForce RTX 3060", square_product(DType::f64)), plain);
  EXPECT_THAT(source_for(80, "A100", square_product(DType::f32)), plain);
}

}  // namespace
}  // namespace wavekiln::cuda
