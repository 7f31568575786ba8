// Exported kernels run in a program that has only their description.
#include <wavekiln/debug.h>
#include <wavekiln/image.h>
#include <wavekiln/wavekiln.h>

#include <bit>
#include <cstring>
#include <numeric>

#include "backends/vulkan/fixture.h"
#include "backends/vulkan/plain_host.h"

namespace wavekiln {
namespace {

using test::run_plainly;
using testing::Each;
using testing::ElementsAre;

std::uint64_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }

class Exported : public testing::TestWithParam<SpirvVersion> {
 protected:
  static SpirvOptions named(std::vector<SpirvParameter> parameters) {
    return {.parameters = std::move(parameters),
            .version = GetParam(),
            .subgroup_size = vulkan::first_adapter().info.subgroup_size};
  }
};

TEST_P(Exported, AConstantKeepsItsDefaultUntilThePipelineChangesIt) {
  const Kernel power = [](Constant<std::uint32_t> exponent, Constant<float> offset,
                          Constant<bool> negated, Val<float> factor, Span<float> x) {
    auto i = global_id().x;
    WK_IF (i < x.size()) {
      Var product = factor;
      for ([[maybe_unused]] auto step : range(exponent)) product *= x[i];
      x[i] = select(negated, -product, product) + offset;
    }
  };
  const SpirvModule module =
      to_spirv(power, named({{"exponent", 2}, {"offset", 0.5}, "negated", "factor", "x"}));
  test::PlainArguments arguments{{{"x", {1, 2, 3, 4}}}, {{"factor", bits(10)}, {"x.size", 3}}};
  EXPECT_THAT(run_plainly(module, arguments)["x"], ElementsAre(10.5, 40.5, 90.5, 4));
  arguments.constants = {{"exponent", 3}, {"negated", 1}};
  EXPECT_THAT(run_plainly(module, arguments)["x"], ElementsAre(-9.5, -79.5, -269.5, 4));
}

TEST_P(Exported, TheListedFeaturesAreAllThatItNeeds) {
  const Kernel mixed = [](Span<const std::uint8_t> bytes, Span<const Float16> halves,
                          Constant<std::int16_t> small, Val<double> wide, Span<float> out) {
    auto lanes = subgroup_sum(cast<std::int64_t>(bytes[3]));
    atomic_add(out[0], cast<float>(lanes) + cast<float>(halves[1]) + cast<float>(small) +
                           cast<float>(wide));
  };
  SpirvOptions options = named({"bytes", "halves", {"small", -3}, "wide", "out"});
  options.features = to_spirv(mixed, options).features;
  std::erase(*options.features, "shaderDenormPreserveFloat16");  // lavapipe lacks it.
  options.features->emplace_back("shaderBufferFloat32AtomicAdd");
  options.max_push_constant_bytes = 8;
  const SpirvModule module = to_spirv(mixed, options);
  ASSERT_TRUE(module.scalar_binding);
  // The float 2 has 64 for its last byte, and the half 2 for its last two.
  const auto memory = run_plainly(module, {{{"bytes", {2}}, {"halves", {2}}, {"out", {0}}},
                                           {{"bytes.size", 4},
                                            {"halves.size", 2},
                                            {"out.size", 1},
                                            {"wide", std::bit_cast<std::uint64_t>(5.0)}}});
  EXPECT_THAT(memory.at("out"), ElementsAre(64 * (64 * options.subgroup_size + 2 - 3 + 5)));
}

TEST_P(Exported, ImagesAndSamplersAreRealOnes) {
  const Kernel shift = [](ImageView<const Vec4f> in, Val<Sampler> how, ImageView<Vec4f> out) {
    auto i = global_id().x;
    auto next = in.sample(how, {(cast<float>(i) + 1.5F) / cast<float>(in.size().x), 0.25F});
    out.write({i, 1}, next + out.read({i, 0}) + in.read({i, 2}));
  };
  std::vector<float> texels(16);
  std::iota(texels.begin(), texels.end(), 0.F);
  for (const SpirvParameter& out : {SpirvParameter("out"), {"out", ImageFormat::rgba32_float}}) {
    const SpirvModule module = to_spirv(shift, named({"in", "how", out}));
    EXPECT_THAT(
        run_plainly(module, {{{"in", texels}, {"out", std::vector<float>(16, 100)}}})["out"],
        ElementsAre(100, 100, 100, 100, 100, 100, 100, 100, 104, 105, 106, 107, 100, 101, 102,
                    103));
  }
}

TEST_P(Exported, ABuiltInOperationRunsOnTheGridThatItDescribes) {
  constexpr std::size_t m = 150, k = 8, n = 140;
  const auto generated =
      experimental::generate_spirv(named({"parts", "a", "b", "c"}), [](const Device& device) {
        matmul(device.empty(DType::f32, {m, k}), device.empty(DType::f32, {k, n}));
      }).at(0);
  test::PlainArguments arguments{{{"a", std::vector<float>(m * k, 2)},
                                  {"b", std::vector<float>(k * n, 3)},
                                  {"c", std::vector<float>(m * n)}}};
  for (const SpirvScalar& scalar : generated.module.scalars) {
    std::memcpy(&arguments.scalars[scalar.name], &generated.scalars[scalar.offset],
                size_of(scalar.dtype));
  }
  EXPECT_EQ(arguments.scalars["c.rows"], m);
  EXPECT_GT(generated.groups.x, 1U);
  EXPECT_EQ(generated.module.tile_grid.value().groups(generated.scalars), generated.groups.x);
  EXPECT_THAT(run_plainly(generated.module, arguments)["c"], Each(48));
}

/// CTest runs this once more, and reads what the validation layer prints for it.
TEST_P(Exported, AFailedAssertionPrintsAndEndsTheThread) {
  const Kernel talks = [](Val<std::int8_t> small, Span<float> x) {
    print("100% é {} {:#06x} {:.2f} {} {}", small, x.size(), x[0], cast<std::int64_t>(small) << 40,
          x[0] > 1);
    x[1] = 7;
    WK_ASSERT(x[0] < 0, "it is {}", x[0]);
    x[1] = 8;
  };
  SpirvOptions options = named({"small", "x"});
  options.group_size = 1;
  EXPECT_THAT(run_plainly(to_spirv(talks, options),
                          {{{"x", {1.5, 0}}}, {{"small", 0xFD}, {"x.size", 2}}})["x"],
              ElementsAre(1.5, 7));
}

INSTANTIATE_TEST_SUITE_P(Spirv, Exported,
                         testing::Values(SpirvVersion::v1_3, SpirvVersion::v1_4, SpirvVersion::v1_5,
                                         SpirvVersion::v1_6));

}  // namespace
}  // namespace wavekiln
