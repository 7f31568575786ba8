// The shaders of glsl/ through the public API, against values worked out on the host.
#include "reports.h"
#include "shaders/shaders.h"

namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using wk::ErrorCode;
using wk::ShaderArguments;

namespace on_host {
using uint = std::uint32_t;  // NOLINT(readability-identifier-naming): GLSL's name.
#define FALL [[fallthrough]]
#include "shaders/glsl/flow.glsl"
}  // namespace on_host

class Features : public EachForm {
 protected:
  static std::vector<std::uint32_t> pitfall(int which, std::uint32_t count, std::size_t size,
                                            int groups = 1) {
    const auto results = device().zeros<std::uint32_t>(size);
    load("glsl/pitfalls")
        .launch(device(), groups,
                ShaderArguments().bind(0, results).push(count).specialize(0, which));
    return results.download();
  }
};
FOR_EACH_FORM(Features);

TEST_P(Features, ControlFlowGoesAsItDoesOnTheHost) {
  std::vector<std::uint32_t> expected;
  for (std::uint32_t i = 0; i < 7 * 128; ++i) expected.push_back(on_host::flow(i % 7, i / 7));
  const auto results = device().zeros<std::uint32_t>(expected.size());
  load("glsl/flow").launch(device(), expected.size() / 32, ShaderArguments().bind(0, results));
  EXPECT_EQ(results.download(), expected);
}

TEST_P(Features, AStoreBeforeContinueSurvives) {
  EXPECT_THAT(pitfall(0, 5, 6), ElementsAre(1, 7, 1, 7, 1, 0));
}

TEST_P(Features, AConstantLoopStopsAtItsBreak) {
  std::vector<std::uint32_t> expected{1, 1, 1, 1};
  expected.resize(20);
  EXPECT_EQ(pitfall(1, 0, 20), expected);
}

TEST_P(Features, EveryTripOfALongLoopRuns) {
  std::uint32_t state = 1;
  for (std::uint32_t i = 0; i < 200'000; ++i) state = state * 1664525U + i;
  EXPECT_THAT(pitfall(2, 200'000, 1), ElementsAre(state));
}

TEST_P(Features, EachWorkgroupHasItsOwnSharedMemory) {
  std::vector<std::uint32_t> expected;
  for (std::uint32_t i = 0; i < 64 * 8; ++i) expected.push_back(i / 8);
  EXPECT_EQ(pitfall(3, 0, expected.size(), 64), expected);
}

TEST_P(Features, TheMemoryModelHintsAndClearedSharedMemoryAreRead) {
  const auto results = device().zeros<std::uint32_t>(10);
  const auto flag = device().upload(std::vector<std::uint32_t>{100});
  load("glsl/memory_model")
      .launch(device(), 1, ShaderArguments().bind(0, results).bind(1, flag).specialize(0, 10));
  EXPECT_THAT(results.download(), testing::Each(100 + 2 + 4 + 6 + 8));
}

TEST_P(Features, BlocksAreLaidOutAsTheirDecorationsSay) {
  const auto numbers = [](std::size_t count, float first = 0) {
    std::vector<float> values = counting<float>(count);
    for (float& value : values) value += first;
    return device().upload(values);
  };
  const auto results = device().zeros<float>(27);
  const auto turned = numbers(12);
  const struct {
    std::uint32_t one = 1;
    std::array<float, 8> rest{1, 2, 3, 4, 5, 6, 7, 8};
  } constants;
  load("glsl/layouts")
      .launch(device(), 1,
              ShaderArguments()
                  .bind(0, results)
                  .bind({1, 2}, numbers(40))
                  .bind(1, numbers(4 + 3 * 8 + 7))
                  .bind(2, numbers(15))
                  .bind(3, turned)
                  .bind({0, 4, 0}, numbers(3, 100))
                  .bind({0, 4, 1}, numbers(4, 200))
                  .bind({0, 4, 2}, numbers(5, 300))
                  .push(constants));
  // By the rules of std140, std430 and the scalar layout.
  EXPECT_THAT(results.download(),
              ElementsAreArray<float>({4,  5,  6, 16, 24, 25, 33, 37,  34,  38, 12, 13, 14, 15,
                                       16, 17, 3, 4,  5,  6,  4,  301, 202, 4,  4,  5,  8}));
  EXPECT_THAT(turned.download(), ElementsAre(0, 1, 2, -7, 4, 5, -1, -4, -2, -5, -3, -6));
}

TEST_P(Features, SpecialisationConstantsSetValuesAndSizes) {
  const wk::Shader shader = load("glsl/constants");
  const auto results = device().zeros<float>(6);
  ShaderArguments arguments;
  shader.launch(device(), 1, arguments.bind(0, results));
  EXPECT_THAT(results.download(), ElementsAre(3, 3.5, 0, 0, 0, 0));
  arguments.specialize(0, 3).specialize(1, 9).specialize(2, 2).specialize(7, true).specialize(99,
                                                                                              1);
  shader.launch(device(), 1, arguments);
  EXPECT_THAT(results.download(), ElementsAre(12, 10, 8, 6, 4, 2));
  EXPECT_EQ(shader.describe(arguments).group_size, wk::Extent(3, 2));
  EXPECT_EQ(shader.describe(arguments).bindings[0].fixed_bytes, 24U);
}

TEST_P(Features, PrintfTakesTheConversionsOfC) {
  const struct {
    int number = -2;
    float real = 1.5F;
  } constants;
  const std::string output = wk::test::output_of([&] {
    load("glsl/printing").launch(device(), 1, ShaderArguments().push(constants));
    device().synchronize();
  });
  EXPECT_EQ(output, "{-2} 4294967294 0x00FF  1.50% 1.500000, 2.000000 1.500000e+00 %s\n");
}

TEST_P(Features, ImagesAreReadSampledAndWritten) {
  using enum wk::ImageFormat;
  const wk::Image picture(device(), r32_float, 4, 2);
  picture.upload(std::vector<float>{0, 2, 4, 6, 10, 12, 14, 16});
  const wk::Image volume(device(), r8_uint, 2, 1, 2);
  volume.upload(std::vector<std::uint8_t>{1, 2, 3, 4});
  const wk::Image counts(device(), r32_sint, 4, 2);
  counts.upload(counting<int>(8));
  const wk::Image result(device(), rgba32_float, 4, 2);
  load("glsl/images")
      .launch(device(), 1,
              ShaderArguments()
                  .bind(0, picture, wk::Sampler{})
                  .bind(1, result)
                  .bind(2, volume)
                  .bind(3, wk::Sampler{wk::Filter::nearest, wk::Addressing::repeat})
                  .bind(4, counts));
  EXPECT_THAT(
      result.download<float>(),
      testing::Pointwise(testing::FloatNear(0.02F),
                         std::vector<float>{1,  0, 1, 3, 3,  10, 3, 3, 5,  0, 5, 3, 6,  10, 6, 3,
                                            11, 2, 1, 3, 13, 12, 3, 3, 15, 2, 5, 3, 16, 12, 6, 3}));
  EXPECT_THAT(counts.download<int>(), ElementsAre(-8, -7, -6, -5, -4, -3, -2, -1));
}

TEST_P(Features, LayersAndRowsAreImagesToo) {
  const wk::Image layers(device(), wk::ImageFormat::r32_float, 2, 2, 3);
  layers.upload(counting<float>(12));
  const wk::Image row(device(), wk::ImageFormat::r32_float, 8, 1);
  load("glsl/layers")
      .launch(device(), 1, ShaderArguments().bind(0, layers, wk::Sampler{}).bind(1, row));
  EXPECT_THAT(
      row.download<float>(),
      testing::Pointwise(testing::FloatNear(0.02F), std::vector{6., 7., 5., 4., 9.5, 10., 3., 8.}));
}

class Faults : public EachForm {
 protected:
  void SetUp() override {
    if (GetParam() == "optimized") GTEST_SKIP() << "it has no lines";
    wk::DebugOptions checked = before_;
    checked.check_bounds = true;
    wk::set_debug_options(device(), checked);
  }
  void TearDown() override { wk::set_debug_options(device(), before_); }

  static std::string report_of(int which) {
    return wk::test::report_of(device(), [&] {
      load("glsl/faults")
          .launch(device(), 1,
                  ShaderArguments()
                      .bind(0, device().zeros<float>(4))
                      .bind(1, device().zeros<float>(4 + 3 * 4))
                      .specialize(0, which));
    });
  }

 private:
  wk::DebugOptions before_ = wk::debug_options(device());
};
FOR_EACH_FORM(Faults);

template <class... Words>
auto says(Words... words) {
  return testing::AllOf(testing::HasSubstr(words)...);
}

TEST_P(Faults, AnIndexOutOfBoundsIsReportedInTheShadersOwnTerms) {
  EXPECT_THAT(report_of(0), says("faults.comp:11", "out of bounds write", "index 4", "Data.data"));
  EXPECT_THAT(report_of(1), says("faults.comp:12", "out of bounds read", "index 3",
                                 "has 3 elements", "particles (binding 1)", "thread (3, 0, 0)"));
  // These two stay inside their memory.
  EXPECT_THAT(report_of(2), says("faults.comp:13", "out of bounds write", "index 4", "tile"));
  EXPECT_THAT(report_of(3), says("faults.comp:14", "out of bounds write", "index -1"));
}

TEST_P(Faults, TheSimulatorFindsTheOtherKinds) {
  if (device().info().kind != wk::DeviceKind::simulator) GTEST_SKIP() << "it is no simulator";
  EXPECT_THAT(report_of(4), says("faults.comp:15", "race", "Data.data"));
  EXPECT_THAT(report_of(5), says("faults.comp:16", "uninitialised", "tile"));
  EXPECT_THAT(report_of(6), says("faults.comp:17", "barrier"));
}

TEST(Shaders, TheInterfaceTellsWhatALaunchNeeds) {
  using enum wk::ShaderBindingKind;
  const wk::ShaderInterface shader = wk::Shader(module_words("glsl/layouts")).describe();
  std::map<std::string, wk::ShaderBinding> bindings;
  for (const wk::ShaderBinding& binding : shader.bindings) bindings[binding.name] = binding;
  const auto summary = [&](const char* name) {
    const wk::ShaderBinding& it = bindings[name];
    return std::tuple(it.set, it.binding, it.kind, it.count, it.read_only, it.fixed_bytes,
                      it.element_bytes);
  };
  EXPECT_EQ(bindings.size(), 6U);
  EXPECT_THAT(summary("settings"), testing::FieldsAre(1, 2, uniform_buffer, 1, true, 156, 0));
  EXPECT_THAT(summary("Items"), testing::FieldsAre(0, 1, storage_buffer, 1, true, 16, 32));
  EXPECT_THAT(summary("many.values"), testing::FieldsAre(0, 4, storage_buffer, 3, true, 0, 4));
  EXPECT_THAT(summary("Turned.turned"), testing::FieldsAre(0, 3, storage_buffer, 1, false, 48, 0));
  EXPECT_THAT(
      wk::Shader(module_words("glsl/layers")).describe().bindings,
      testing::Contains(testing::AllOf(testing::Field(&wk::ShaderBinding::kind, image_with_sampler),
                                       testing::Field(&wk::ShaderBinding::dimensions, 3))));
  EXPECT_EQ(shader.push_bytes, 36U);
  EXPECT_THAT(shader.push_constants.at(1), testing::FieldsAre("pair", 16, 8, wk::DType::f32));
  EXPECT_THAT(wk::Shader(module_words("glsl/constants")).describe().constants,
              testing::Contains(testing::FieldsAre("offset", 1, wk::DType::i32, 0xFFFFFFFD)));
}

TEST(Shaders, WrongArgumentsAreRefusedByName) {
  const auto refused = [](const char* name, const ShaderArguments& arguments, const char* words) {
    return throws(ErrorCode::invalid_argument, words,
                  [&] { wk::Shader(module_words(name)).launch(device(), 1, arguments); });
  };
  const auto buffer = device().zeros<float>(1);
  EXPECT_TRUE(refused("vkyard/saxpy", ShaderArguments().bind(0, buffer).push(std::uint64_t{0}),
                      "Y.y (binding 1) needs a buffer"));
  EXPECT_TRUE(refused("vkyard/saxpy", ShaderArguments().bind(0, buffer).bind(1, buffer).push(1),
                      "reads 8 bytes of push constants and was given 4; they are count at 0 (u32), "
                      "a at 4 (f32)"));
  EXPECT_TRUE(refused("glsl/constants", ShaderArguments().bind(0, buffer),
                      "too small: it has 4 bytes and the shader declares 8"));
  EXPECT_TRUE(
      refused("glsl/constants", ShaderArguments().specialize(0, -1), "-1 does not fit in u32"));
  EXPECT_TRUE(
      refused("glsl/constants", ShaderArguments().specialize(1, 0.5), "takes i32, not a float"));
  EXPECT_TRUE(refused("glsl/images", ShaderArguments().bind(0, buffer),
                      "picture (binding 0) needs an image"));
  EXPECT_TRUE(refused("glsl/flow", ShaderArguments().bind(0, wk::open_simulator(4).zeros<int>(32)),
                      "but the launch is on"));
}

TEST(Shaders, NamesStayText) {
  std::vector<std::uint32_t> words = module_words("vkyard/saxpy");
  const std::span bytes(reinterpret_cast<char*>(words.data()), words.size() * 4);
  for (const std::string_view name : {"Constants", "count", "saxpy"}) {
    while (const auto found = std::ranges::search(bytes, name)) {
      std::ranges::copy(std::string_view("*/\"\n{"), found.begin());
    }
  }
  const auto y = device().upload(std::vector{1.0F});
  const struct {
    std::uint32_t count = 1;
    float a = 0.5F;
  } constants;
  wk::Shader(words, "while \"*/\n{}")
      .launch(
          device(), 1,
          ShaderArguments().bind(0, device().upload(std::vector{3.0F})).bind(1, y).push(constants));
  EXPECT_THAT(y.download(), ElementsAre(2.5F));
}

}  // namespace
