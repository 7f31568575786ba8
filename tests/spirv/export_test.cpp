// wavekiln/spirv.h as a user meets it. tests/backends/vulkan runs what it gives.
#include <wavekiln/debug.h>
#include <wavekiln/image.h>
#include <wavekiln/spirv.h>
#include <wavekiln/wavekiln.h>

#include "spirv/tools.h"
#include "throws.h"

namespace wavekiln::spirv {
namespace {

using testing::_;
using testing::AllOf;
using testing::AnyOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using enum DType;
using enum SpirvBindingKind;

using Export = WithSpirvTools;

int scale_line = 0;
const Kernel scale{
    "scale", [](Val<std::uint8_t> step, Val<double> factor, Constant<std::int32_t> shift,
                Span<const float> x, Span<Vec4f> y, Span<float>) {
      scale_line = __LINE__ + 1;
      y[global_id().x] = Val<Vec4f>(x[step] * cast<float>(factor) + cast<float>(shift));
      WK_ASSERT(step != 0, "no step");
    }};

SpirvOptions scale_options() { return {{"step", "factor", {"shift", -2}, "x", "größe"}}; }

TEST_F(Export, DescribesEveryParameter) {
  const SpirvModule module = to_spirv(scale, scale_options());
  EXPECT_EQ(module.name, "scale");
  EXPECT_THAT(module.bindings,
              ElementsAre(FieldsAre("x", 0, storage_buffer, true, false, f32, 4, 0, _),
                          FieldsAre("größe", 1, storage_buffer, false, true, f32, 16, 0, _),
                          FieldsAre("argument6", 2, storage_buffer, false, false, f32, 4, 0, _)));
  EXPECT_THAT(module.scalars,
              ElementsAre(FieldsAre("step", u8, 0), FieldsAre("factor", f64, 8),
                          FieldsAre("x.size", u32, 16), FieldsAre("größe.size", u32, 20),
                          FieldsAre("argument6.size", u32, 24)));
  EXPECT_EQ(module.scalar_bytes, 28U);
  EXPECT_THAT(module.constants, ElementsAre(FieldsAre("shift", i32, 0, 0xFFFFFFFE)));
  EXPECT_EQ(module.group_size, Extent(64));
  EXPECT_EQ(module.subgroup_size, 0U);
  EXPECT_FALSE(module.tile_grid);
}

TEST_F(Export, NamesAndLinesPointAtTheUsersSource) {
  SpirvOptions options = scale_options();
  const std::string code = disassemble(to_spirv(scale, options).words);
  EXPECT_THAT(code,
              AllOf(ContainsRegex("OpString \"[^\"]*export_test.cpp\""), HasSubstr("\"größe\""),
                    HasSubstr("OpDecorate %shift SpecId 0"),
                    ContainsRegex(text("OpLine %[0-9]+ {} 0\n([^L]|Load)*OpStore", scale_line)),
                    ContainsRegex(text("export_test.cpp:{}: [^\"]*no step", scale_line + 1))));
  options.debug_info = false;
  const SpirvModule bare = to_spirv(scale, options);
  EXPECT_THAT(disassemble(bare.words),
              Not(AnyOf(HasSubstr("OpName"), HasSubstr("OpMemberName"), HasSubstr("OpLine"),
                        HasSubstr("OpString"), HasSubstr("NonSemantic"))));
  EXPECT_THAT(bare.extensions, IsEmpty());
}

TEST_F(Export, EachVersionNamesItsVulkanAndTheExtensionsThatThisLacks) {
  const auto needs = [&](SpirvVersion version) {
    SpirvOptions options{
        .version = version,
        .features = {{"shaderInt8", "storageBuffer8BitAccess", "shaderInt64", "shaderFloat64"}}};
    const SpirvModule module = to_spirv(scale, options);
    EXPECT_THAT(disassemble(module.words),
                HasSubstr(text("Version: 1.{}", static_cast<int>(version))));
    EXPECT_THAT(module.features, ElementsAre("shaderFloat64", "shaderInt8"));
    return text("{:x} {}", module.vulkan_version, join(module.extensions, " "));
  };
  EXPECT_EQ(needs(SpirvVersion::v1_3),
            "401000 VK_KHR_shader_float16_int8 VK_KHR_shader_non_semantic_info");
  EXPECT_EQ(needs(SpirvVersion::v1_4),
            "401000 VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls "
            "VK_KHR_shader_non_semantic_info VK_KHR_spirv_1_4");
  EXPECT_EQ(needs(SpirvVersion::v1_5), "402000 VK_KHR_shader_non_semantic_info");
  EXPECT_EQ(needs(SpirvVersion::v1_6), "403000 ");
}

TEST_F(Export, AWorkgroupWithSubgroupOperationsIsDescribedAsItIsWritten) {
  const Kernel sums = [](Span<std::uint32_t> out) {
    out[global_id().y] = subgroup_sum(local_id().x);
  };
  const SpirvModule module = to_spirv(sums, {.group_size = {16, 8}, .subgroup_size = 64});
  EXPECT_THAT(disassemble(module.words), HasSubstr("LocalSize 128 1 1"));
  EXPECT_EQ(module.group_size, Extent(128));
  EXPECT_EQ(module.subgroup_size, 64U);
  EXPECT_TRUE(module.full_subgroups);
  EXPECT_THAT(module.features, ElementsAre("computeFullSubgroups", "subgroupSizeControl"));
}

const Kernel resample = [](ImageView<const Vec4i, 3> in, Val<Sampler> how, ImageView<Vec4i> out) {
  out.write(global_id().xy(), in.sample(how, {0.F, 0.5F, 1.F}) + in.read(global_id()));
};

TEST_F(Export, ImagesAndSamplersAreDescriptorsOfTheirOwn) {
  const SpirvModule module = to_spirv(resample, {{"in", "how", {"out", ImageFormat::rg16_sint}}});
  EXPECT_THAT(
      module.bindings,
      ElementsAre(
          FieldsAre("in", 0, sampled_image, true, false, i32, 0, 3, std::nullopt),
          FieldsAre("how", 1, sampler, true, false, std::nullopt, 0, 0, std::nullopt),
          FieldsAre("out", 2, storage_image, false, true, i32, 0, 2, ImageFormat::rg16_sint)));
  EXPECT_THAT(module.scalars, IsEmpty());
  EXPECT_THAT(disassemble(module.words),
              AllOf(HasSubstr("OpTypeImage %int 2D 0 0 0 2 Rg16i"),
                    HasSubstr("OpImageSampleExplicitLod"), HasSubstr("OpImageFetch")));
  EXPECT_THAT(to_spirv(resample).features,
              testing::Contains("shaderStorageImageWriteWithoutFormat"));
}

TEST_F(Export, ATileKernelSaysHowToSizeItsGrid) {
  const Kernel fill = [](Constant<std::uint32_t> rows, Val<std::uint32_t> cols, Matrix<float> out) {
    for (auto [row, col] : distribute(rows, cols / 16))
      out.tiles(8, 16).store(row, col, zeros<float>(8, 16));
  };
  const SpirvModule module = to_spirv(fill, {{{"rows", 3}, "cols", "out"}});
  EXPECT_EQ(objections(module.words), "");
  EXPECT_THAT(module.tile_grid.value().formula,
              ContainsRegex(R"(^min\(rows \* \(cols (/ 16|>> 4)\), 65535\)$)"));
  EXPECT_EQ(module.scalars.at(4).name, "out.row_stride");
  const auto groups = [&](std::vector<std::uint32_t> scalars) {
    return module.tile_grid.value().groups(std::as_bytes(std::span(scalars)));
  };
  EXPECT_EQ(groups({80, 0, 0, 0, 0, 0}), 15U);
  EXPECT_EQ(groups({1 << 30, 0, 0, 0, 0, 0}), 65535U);
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "take 24 bytes, not 4", [&] { groups({80}); }));
}

TEST_F(Export, ATileKernelPrints) {
  const Kernel talks = [](Matrix<float> out) {
    for (auto row : distribute(out.rows())) {
      print("row {}", row);
      out.tiles(1, 16).store(row, 0, zeros<float>(1, 16));
    }
  };
  EXPECT_THAT(disassemble(to_spirv(talks).words), HasSubstr("\"row %u\n\""));
}

TEST(ExportRefusal, NamesWhatIsWrongWithTheOptions) {
  const auto refused = [](const auto& kernel, const SpirvOptions& options, const char* words,
                          ErrorCode code = ErrorCode::invalid_argument) {
    return throws(code, words, [&] { to_spirv(kernel, options); });
  };
  const std::vector<std::string> none;
  EXPECT_TRUE(refused(scale, {{"a", "a"}}, "two parameters are called \"a\""));
  EXPECT_TRUE(refused(scale, {{{"step", 1}}}, "step: only a Constant has a default"));
  EXPECT_TRUE(refused(scale, {{"a", "b", {"shift", 1LL << 40}}}, "shift: 1099511627776"));
  EXPECT_TRUE(refused(scale, {{{"step", ImageFormat::r8_uint}}}, "only an image has a format"));
  EXPECT_TRUE(refused(resample, {{"a", "b", "c", "d"}}, "describe 4 parameters, but it has 3"));
  EXPECT_TRUE(refused(resample, {{{"in", ImageFormat::r8_unorm}}}, "r8_unorm are four f32"));
  EXPECT_TRUE(refused(scale, {.version = SpirvVersion{2}}, "1.2 cannot be written"));
  EXPECT_TRUE(refused(scale, {.subgroup_size = 24}, "24, not a power of two"));
  EXPECT_TRUE(refused(scale, {.features = {{"shaderInt128"}}}, "\"shaderInt128\" is no feature"));
  EXPECT_TRUE(refused(scale, {.group_size = 2048}, "too large", ErrorCode::limit_exceeded));
  EXPECT_TRUE(refused(scale, {.features = none}, "has no u8", ErrorCode::unsupported));
  EXPECT_TRUE(refused(resample, {.features = none}, "needs shaderStorageImageWriteWithoutFormat",
                      ErrorCode::unsupported));
}

}  // namespace
}  // namespace wavekiln::spirv
