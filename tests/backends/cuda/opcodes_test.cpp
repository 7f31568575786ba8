// NVRTC compiles every thread-level opcode, in every type that it takes.
#include <gmock/gmock.h>

#include "backends/cuda/tensor_maps.h"
#include "backends/every_opcode.h"
#include "ir/verify.h"
#include "real_nvrtc.h"

namespace wavekiln::cuda {
namespace {

using namespace ir;

TEST_F(RealNvrtc, CompilesEveryOpcode) {
  for (const Module& module : test::kernels_of_every_opcode(32)) {
    SCOPED_TRACE(module.name);
    const std::string source = emit::print_cuda(module).text;
    expect_cubin(*hopper, source);
    expect_cubin(*turing, source);
  }
}

TEST_F(RealNvrtc, CompilesTheRepackingKernel) {
  verify(repack_kernel(DType::u16));
  expect_cubin(*hopper, emit::print_cuda(repack_kernel(DType::u16)).text);
}

TEST_F(RealNvrtc, NeighboursMoveInOneWideAccess) {
  // NVRTC knows no sm_76, so it gives PTX, which can be read.
  const Compiler compiler(76, {99, 0});
  EXPECT_THAT(compiler.compile(emit::print_cuda(repack_kernel(DType::u16)).text, "repack").image,
              testing::ContainsRegex("st.global.v4.[ub]32"));
}

}  // namespace
}  // namespace wavekiln::cuda
