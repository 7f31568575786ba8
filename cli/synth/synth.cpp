// `wavekiln synth`: a kernel's circuit, mapped to an iCE40 by Yosys, and placed and routed by
// nextpnr. Both work in a scratch folder on files of fixed names, so that no user's text becomes
// part of a script.
#include <algorithm>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/synth/netlist.h"
#include "emit/verilog/interface.h"
#include "support/error.h"
#include "support/file.h"
#include "support/process.h"

namespace wavekiln::cli {
namespace {

const std::string kernel_module(emit::verilog::top_module);

std::string require_program(std::string_view name) {
  if (auto path = find_program(name)) return *std::move(path);
  fail(ErrorCode::unavailable,
       "{} was not found on the PATH; install Yosys and nextpnr-ice40, on Linux", name);
}

std::string verilog_for(const CompileOptions& options) {
  if (!options.operation.ends_with(".v")) return compile_to_source(options, "verilog");
  if (options != CompileOptions{.operation = options.operation}) {
    wrong_usage("a Verilog file takes no options");
  }
  const std::vector<std::byte> bytes = InputFile(options.operation).read(UINT32_MAX);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The ports have more wires than the chip has pins. So a shift register feeds every input, and
/// every output is folded into another. Each path through a port then starts or ends at a
/// flip-flop, as it would at an interconnect's register slice.
std::string wrapper_for(const std::vector<Port>& ports) {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  const std::string connections = join(ports, ",\n    ", [&](const Port& port) {
    if (port.name == "aclk") return std::string(".aclk(clock)");
    std::size_t& taken = port.is_input ? inputs : outputs;
    taken += port.bits;
    return text(".\\{} ({}[{}:{}])", port.name, port.is_input ? "inputs" : "outputs", taken - 1,
                taken - port.bits);
  });
  return text(R"(module wrapper (input wire clock, input wire serial_in, output wire serial_out);
  reg  [{0}:0] inputs;
  wire [{1}:0] outputs;
  reg  [{1}:0] folded;
  {2} kernel (
    {3});
  always @(posedge clock) begin
    inputs <= inputs << 1 | serial_in;
    folded <= folded << 1 ^ outputs;
  end
  assign serial_out = folded[{1}];
endmodule
)",
              inputs - 1, outputs - 1, kernel_module, connections);
}

std::string describe(const Area& area) {
  return text("{} LUT4s, {} flip-flops, {} carries, {} block RAMs", area.tables, area.flip_flops,
              area.carries, area.memories);
}

}  // namespace

void synth(const CompileOptions& options) {
  const std::string verilog = verilog_for(options);
  const std::string yosys = require_program("yosys");
  const std::string nextpnr = require_program("nextpnr-ice40");
  const ScratchFolder folder;
  folder.write("kernel.v", verilog);
  const auto run_yosys = [&](const std::string& script) {
    about("Yosys", [&] { run_program({yosys, "-q", "-p", script}, folder.path()); });
  };

  run_yosys("read_verilog -lib kernel.v; write_json ports.json");
  const std::vector<Port> ports = ports_of(folder.read("ports.json"), kernel_module);
  if (std::ranges::count(ports, "aclk", &Port::name) == 0) {
    fail(ErrorCode::invalid_argument,
         "{} has no module {} with a clock aclk; give it Verilog that Wavekiln generated",
         options.operation, kernel_module);
  }
  folder.write("wrapper.v", wrapper_for(ports));

  show_progress("synthesising");
  // The boundary stays, so that nothing of the wrapper makes the kernel smaller.
  run_yosys(
      text("read_verilog kernel.v wrapper.v; setattr -mod -set keep_hierarchy 1 {}; "
           "synth_ice40 -top wrapper -json netlist.json",
           kernel_module));
  const std::string netlist = folder.read("netlist.json");
  const Area area = area_of(netlist, kernel_module);
  print(text("kernel   {}\nwrapper  {}\n", describe(area), describe(area_of(netlist, "wrapper"))));

  show_progress("placing and routing");
  about("nextpnr could not put it on an iCE40 HX8K, which has 7680 logic cells and 32 block RAMs",
        [&] {
          run_program({nextpnr, "--quiet", "--hx8k", "--package", "ct256", "--seed", "1",
                       "--timing-allow-fail", "--json", "netlist.json", "--report", "report.json"},
                      folder.path());
        });
  const Placement placed = read_placement(folder.read("report.json"));
  print(
      text("placed   {} of {} logic cells and {} of {} block RAMs of an iCE40 HX8K\n"
           "clock    {:.1f} MHz\n",
           placed.cells, placed.cells_on_chip, placed.memories, placed.memories_on_chip,
           placed.megahertz));
}

}  // namespace wavekiln::cli
