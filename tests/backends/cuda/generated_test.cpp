// NVRTC compiles what is generated for the built-in operations and for the conformance suite.
#include <gmock/gmock.h>
#include <wavekiln/generate.h>
#include <wavekiln/image.h>
#include <wavekiln/wavekiln.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "real_nvrtc.h"
#include "scratch.h"

namespace wavekiln::cuda {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Generated : public RealNvrtc {
 protected:
  void expect_compiles(const std::string& source) {
    expect_cubin(*hopper, source);
    const auto has = [&](const char* word) { return source.find(word) != std::string::npos; };
    if (!has("wgmma") && !has("tma_load") && !has("mma.sync")) expect_cubin(*turing, source);
  }
};

std::string matmul_source(DType type, int m, int n, int k) {
  const auto work = [&](const Device& device) {
    matmul(device.empty(type, {m, k}), device.empty(type, {k, n}));
  };
  return experimental::generate_code("cuda", work).at(0).contents;
}

TEST_F(Generated, BuiltInOperationsCompile) {
  for (const DType type : {DType::bf16, DType::f32, DType::f64, DType::i8}) {
    const auto work = [&](const Device& device) {
      const Tensor x = device.empty(type, {320, 320});
      add(x, x);
      sum(x);
      dot(x, x);
      softmax(x);
      matmul(x, x);
    };
    for (const auto& code : experimental::generate_code("cuda", work)) {
      SCOPED_TRACE(code.kernel + " of " + std::string(to_string(type)));
      expect_compiles(code.contents);
    }
  }
}

TEST_F(Generated, ALargeMatmulOverlapsItsProductsAndCopiesBothWays) {
  const std::string source = matmul_source(DType::bf16, 4096, 4096, 4096);
  EXPECT_THAT(source, AllOf(HasSubstr("m64n256k16.f32.bf16.bf16"), HasSubstr("tma_load(map1"),
                            HasSubstr("wait_group.sync.aligned 1"), HasSubstr("tma_store(map2"),
                            HasSubstr("setmaxnreg.inc")));
  expect_compiles(source);
}

TEST_F(Generated, AnUnalignedMatmulStillUsesTheCopyEngineForItsFactors) {
  const std::string source = matmul_source(DType::f16, 4095, 4097, 4093);
  EXPECT_THAT(source, AllOf(HasSubstr("tma_load(map1"), Not(HasSubstr("tma_store"))));
  expect_compiles(source);
}

TEST_F(Generated, HoppersPathCanBeTurnedOff) {
  const test::ScopedVariable off("WAVEKILN_CUDA_TILES", "generic");
  expect_cubin(*turing, matmul_source(DType::f16, 4096, 4096, 4096));
  const test::ScopedVariable wrong("WAVEKILN_CUDA_TILES", "fast");
  EXPECT_THAT([] { matmul_source(DType::f16, 64, 64, 64); },
              testing::ThrowsMessage<Error>(HasSubstr("auto, warp or generic")));
}

template <std::size_t N>
void launch_on_images(const Image& image) {
  const Kernel mix = [](ImageView<const Vec4f, N> in, Val<Sampler> how, ImageView<Vec4f, N> out) {
    auto at = out.size() / 2;
    out.write(at, in.sample(how, cast<float>(at)) + in.read(at) + out.read(at));
  };
  image.device().launch(mix, Threads{1}, image, Sampler{}, image);
}

TEST_F(Generated, ImagesOfEverySizeOfTexelUseSurfacesAndTextures) {
  const auto work = [](const Device& device) {
    using enum ImageFormat;
    for (const ImageFormat format : {r8_snorm, r16_float, rgba8_unorm, rg32_float, rgba32_float}) {
      launch_on_images<2>({device, format, 4, 4});
      launch_on_images<3>({device, format, 4, 4, 4});
    }
  };
  for (const auto& code : experimental::generate_code("cuda", work)) {
    EXPECT_THAT(code.contents,
                AllOf(HasSubstr("\"tex."), HasSubstr("\"suld."), HasSubstr("\"sust.")));
    expect_compiles(code.contents);
  }
}

/// CTest fills the folder first, with `conformance_tests --generate cuda`.
TEST_F(Generated, ConformanceKernelsCompile) {
  const auto folder = environment("WAVEKILN_CUDA_SOURCES");
  if (!folder) GTEST_SKIP() << "WAVEKILN_CUDA_SOURCES names no folder of generated sources";
  std::set<std::string> sources;
  for (const auto& entry : std::filesystem::directory_iterator(*folder)) {
    std::ostringstream source;
    source << std::ifstream(entry.path()).rdbuf();
    if (!sources.insert(source.str()).second) continue;
    SCOPED_TRACE(entry.path());
    expect_cubin(*hopper, source.str());
  }
  EXPECT_GT(sources.size(), 100);
}

}  // namespace
}  // namespace wavekiln::cuda
