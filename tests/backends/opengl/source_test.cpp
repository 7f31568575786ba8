// Generated GLSL, which Khronos's compiler holds to the letter where Mesa's is lenient.
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

#include "emit/glsl/compute.h"
#include "random/kernels/random_kernel.h"
#include "runtime/registry.h"
#include "scratch.h"
#include "throws.h"

namespace wavekiln {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// All that the compiler prints, if it refuses any of them.
std::string objections(const std::vector<std::string>& sources) {
  const test::ScratchFolder folder;
  for (std::size_t i = 0; i < sources.size(); ++i) folder.write(text("{}.comp", i), sources[i]);
  const std::string command = text("cd '{}' && '{}' *.comp >output 2>&1", folder.path(), GLSLANG);
  return std::system(command.c_str()) == 0 ? "" : "rejected: " + folder.read("output");
}

std::vector<std::string> generated(std::string_view target,
                                   const std::function<void(const Device&)>& work) {
  std::vector<std::string> sources;
  for (auto& code : experimental::generate_code(target, work)) sources.push_back(code.contents);
  return sources;
}

TEST(Glsl, TheCompilerRefusesWhatOnlyADesktopTakes) {
  const std::string body = "\nlayout(local_size_x = 1) in;\nvoid main() { uint x = 1; }\n";
  EXPECT_EQ(objections({"#version 430" + body}), "");
  EXPECT_THAT(objections({"#version 310 es" + body}), HasSubstr("rejected"));
}

TEST(Glsl, RandomKernelsAreValidInEveryVersion) {
  const std::array<emit::GlslTarget, 4> targets{{
      {},
      {.subgroup_size = 32},
      {.version = {.number = 310, .es = true, .precise = false}},
      {.version = {.number = 320, .es = true}, .subgroup_size = 32},
  }};
  std::vector<std::string> sources;
  for (unsigned seed = 1; seed < 60; ++seed) {
    const emit::GlslTarget& target = targets.at(seed % targets.size());
    const auto& backend = runtime::find_backend(target.version.es ? "opengles" : "opengl");
    const DeviceInfo device = runtime::require_backend(backend).code_generator().value().device;
    sources.push_back(emit::print_glsl(test::random_kernel(seed, device).module, target).text);
  }
  EXPECT_EQ(objections(sources), "");
}

TEST(Glsl, TheCoreOperationsAreValid) {
  for (const char* target : {"glsl", "essl"}) {
    const auto sources = generated(target, [](const Device& device) {
      for (const DType type : {DType::f32, DType::f16}) {
        const Tensor a = device.empty(type, {1024, 1024});
        softmax(matmul(add(a, a), a));
        sum(a);
      }
    });
    EXPECT_GE(sources.size(), 8);
    EXPECT_EQ(objections(sources), "") << target;
  }
}

TEST(Glsl, AKernelsNameStaysText) {
  const Kernel odd{"gl_main__*/\n#error \\", [](Span<int> x) { x[0] = 1; }};
  EXPECT_EQ(objections(generated("essl",
                                 [&](const Device& device) {
                                   device.launch(odd, Groups{1, 1}, device.empty<int>(1));
                                 })),
            "");
}

TEST(Glsl, SixteenBytesMoveAsOne) {
  const auto source_of = [](const std::function<void(const Tensor&)>& operation) {
    return generated(
               "glsl",
               [&](const Device& device) { operation(device.empty(DType::f32, {2048, 2048})); })
        .at(0);
  };
  const std::string added = source_of([](const Tensor& a) { add(a, a); });
  EXPECT_THAT(added, ContainsRegex(R"(uvec4 v[0-9]+ = x4_p[0-9a-z_]+\[)"));
  EXPECT_THAT(added, ContainsRegex(R"(\] = uvec4\()"));
  EXPECT_THAT(source_of([](const Tensor& a) { matmul(a, a); }),
              ContainsRegex(R"(uvec4 v[0-9]+ = x4_shared)"));
}

}  // namespace
}  // namespace wavekiln
