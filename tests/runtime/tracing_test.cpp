// What WAVEKILN_TRACE writes, on every device that there is.
#include <wavekiln/wavekiln.h>

#include <nlohmann/json.hpp>

#include "scratch.h"
#include "throws.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;

/// In the order in which they started.
std::vector<nlohmann::json> spans_in(const std::string& file) {
  std::vector<nlohmann::json> spans = nlohmann::json::parse(file).at("traceEvents");
  std::erase_if(spans, [](const nlohmann::json& event) { return event["ph"] != "X"; });
  std::ranges::sort(spans, {}, [](const nlohmann::json& span) { return double{span["ts"]}; });
  return spans;
}

TEST(Tracing, HoldsCompilesCopiesAndKernelsInTheirOrderWhileTheDeviceIsStillOpen) {
  for (const DeviceInfo& info : detect_platform().devices) {
    SCOPED_TRACE(info.id);
    const test::ScratchFolder folder;
    const test::ScopedVariable trace("WAVEKILN_TRACE", folder.path("trace.json"));
    const Kernel kernel{"a \"name\"\n\\ \xFF", [](Span<int> x) { x[0] += 1; }};
    const Device device = open_device(info.id);
    const auto x = device.upload(std::array{1, 2});
    device.synchronize();
    const Queue queue(device);
    queue.launch(Graph(device, [&] { device.launch(kernel, Groups{1, 1}, x); }));
    EXPECT_THAT(x.download(), ElementsAre(2, 2));

    std::vector<std::string> seen;
    for (const nlohmann::json& span : spans_in(folder.read("trace.json"))) {
      seen.push_back(span["cat"].get<std::string>() + ": " + span["name"].get<std::string>());
      EXPECT_GE(span["dur"], 0);
      EXPECT_LT(span["ts"], 600e6);
    }
    const std::string name = "a \"name\"\n\\ \uFFFD";
    ASSERT_THAT(seen, testing::UnorderedElementsAre("copy: upload", "compile: " + name,
                                                    "kernel: " + name, "copy: download"));
    EXPECT_EQ(seen.front(), "copy: upload");
    // The clock of fpga counts cycles and copies, and so stands still while the host compiles.
    EXPECT_EQ(seen[1], (info.backend == "fpga" ? "kernel: " : "compile: ") + name);

    const Image image(device, ImageFormat::r32_float, 1, 1);
    image.upload(std::array{1.F});
    EXPECT_THAT(image.download<float>(), ElementsAre(1));
    EXPECT_EQ(spans_in(folder.read("trace.json")).size(), seen.size() + 2);
  }
}

TEST(Tracing, AFileThatCannotBeWrittenIsNamed) {
  const test::ScratchFolder folder;
  const test::ScopedVariable trace("WAVEKILN_TRACE", folder.path("none/trace.json"));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "none/trace.json: No such file",
                     [] { open_device("simulated"); }));
}

}  // namespace
}  // namespace wavekiln
