// Which cooperative matrices a kernel gets, read from the SPIR-V that is written for it.
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

#include <set>
#include <spirv/unified1/spirv.hpp11>

#include "backends/vulkan/fixture.h"
#include "backends/vulkan/typical_units.h"
#include "ir/text.h"

namespace wavekiln::vulkan {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Not;
using Work = std::function<void(const Device&)>;

const auto multiplies = Contains(spv::Op::OpCooperativeMatrixMulAddKHR);
const auto by_subgroups = AllOf(multiplies, Contains(spv::Op::OpCooperativeMatrixLoadKHR));
const auto by_workgroup = AllOf(multiplies, Contains(spv::Op::OpCooperativeMatrixLoadTensorNV));

std::set<spv::Op> opcodes(const Work& work, const char* choice) {
  const std::vector<std::uint32_t> words =
      write_with_units(ir::parse(experimental::generate_code("ir", work).at(0).contents), choice);
  std::set<spv::Op> found;
  for (std::size_t i = 5; i < words.size(); i += words[i] >> 16) {
    found.insert(static_cast<spv::Op>(words[i] & 0xFFFF));
  }
  return found;
}

Work square_product(DType type, int side) {
  return [=](const Device& device) {
    const Tensor x = device.empty(type, {side, side});
    matmul(x, x, {.split_k = 1});
  };
}

TEST(VulkanTiles, MatmulGetsTheMatricesThatAreAskedFor) {
  for (const DType type : {DType::f16, DType::bf16}) {
    EXPECT_THAT(opcodes(square_product(type, 512), "auto"), by_subgroups);
    EXPECT_THAT(opcodes(square_product(type, 512), "workgroup"), by_workgroup);
    EXPECT_THAT(opcodes(square_product(type, 512), "generic"), Not(multiplies));
  }
}

TEST(VulkanTiles, F32KeepsAllItsBits) {
  EXPECT_THAT(opcodes(square_product(DType::f32, 512), "auto"), Not(multiplies));
}

TEST(VulkanTiles, AnEpilogueRunsOnAWorkgroupsMatrix) {
  const Work fused = [](const Device& device) {
    const Tensor x = device.empty(DType::f16, {512, 512});
    matmul(x, x, {.bias = x.select(0, 0), .activation = Activation::gelu, .split_k = 1});
  };
  EXPECT_THAT(opcodes(fused, "workgroup"),
              AllOf(by_workgroup, Contains(spv::Op::OpCooperativeMatrixPerElementOpNV)));
}

TEST(VulkanTiles, SubgroupsTakeWhatAWorkgroupCannot) {
  const Work attend = [](const Device& device) {
    const Tensor x = device.empty(DType::f16, {64, 256, 64});
    attention(x, x, x, {.causal = true});
  };
  EXPECT_THAT(opcodes(attend, "workgroup"), by_subgroups);
  EXPECT_THAT(opcodes(square_product(DType::f16, 511), "workgroup"), by_subgroups);
}

TEST(VulkanTiles, AWorkgroupTakesTilesThatOverflowSharedMemory) {
  const Kernel kernel = [](Matrix<const Float16> a, Matrix<float> c) {
    for (auto [row, col] : distribute(c.tiles(128, 256))) {
      Var sum = zeros<float>(128, 256);
      for (auto k : pipelined(8)) {
        sum = mma(a.tiles(128, 64).load(row, k), a.tiles(64, 256).load(k, col), sum);
      }
      c.tiles(128, 256).store(row, col, sum);
    }
  };
  const Work work = [&](const Device& device) {
    device.launch(kernel, device.empty(DType::f16, {512, 512}),
                  device.empty(DType::f32, {512, 512}));
  };
  EXPECT_THAT(opcodes(work, "auto"), by_workgroup);
}

TEST(VulkanTiles, AnUnknownChoiceIsNamed) {
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "WAVEKILN_VULKAN_TILES is \"fast\"",
                     [] { opcodes(square_product(DType::f16, 64), "fast"); }));
}

TEST(VulkanTiles, ADriversMatricesAreFound) {
  const Adapter adapter = first_adapter();
  if (adapter.features.matrices.cooperativeMatrix == VK_FALSE) {
    GTEST_SKIP() << adapter.info.name << " has no cooperative matrices";
  }
  EXPECT_THAT(adapter.tile_units.subgroup.units,
              Contains(testing::Field(&tile::MatrixUnit::factor, DType::f16)));
}

}  // namespace
}  // namespace wavekiln::vulkan
