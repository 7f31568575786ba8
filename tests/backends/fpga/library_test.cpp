// Yosys reads every module of the Verilog library, and finds no latch, loop or undriven wire.
#include "emit/verilog/library.h"

#include <gtest/gtest.h>

#include "support/host.h"
#include "support/process.h"

namespace wavekiln::fpga {
namespace {

TEST(VerilogLibrary, IsAcceptedByYosys) {
  const std::optional<std::string> yosys = find_program("yosys");
  const std::string expected = "," + environment("WAVEKILN_EXPECT").value_or("") + ",";
  if (!yosys && expected.find(",fpga,") == std::string::npos) GTEST_SKIP() << "Yosys is missing";
  ASSERT_TRUE(yosys);

  std::set<std::string> names;
  for (const auto& module : emit::verilog::library()) names.emplace(module.name);
  const ScratchFolder folder;
  folder.write("library.v", emit::verilog::library_text(names));
  const std::string script =
      "read_verilog library.v; hierarchy -check; proc; check -assert; select -assert-none "
      "t:$dlatch";
  EXPECT_EQ(run_program({*yosys, "-q", "-p", script}, folder.path()), "");
}

}  // namespace
}  // namespace wavekiln::fpga
