// Circuits with a 64-bit bus. The board's is twice as wide, so a wrapper puts each of their beats
// in the low half of one of its own, and memory is laid out with gaps to match.
#include <regex>

#include "backends/fpga/board.h"
#include "backends/fpga/fixture.h"
#include "backends/fpga/verilator.h"
#include "emit/verilog/source.h"
#include "ir/text.h"
#include "support/format.h"

namespace wavekiln::fpga {
namespace {

/// z[i] = x[i] + y[i]. With a fence it is a state machine.
ir::Module add(bool fence) {
  return ir::parse(text(R"(kernel "add" thread compute group(64, 1, 1) subgroup(0) {{
      param %x "x" : ptr<global, array<u32, 0, 4>>
      param %y "y" : ptr<global, array<u32, 0, 4>>
      param %z "z" : ptr<global, array<u32, 0, 4>>
      %i = builtin [global_id, 0] : u32
      %p = element %x, %i : ptr<global, u32>
      %q = element %y, %i : ptr<global, u32>
      %r = element %z, %i : ptr<global, u32>
      %a = load %p : u32
      %b = load %q : u32
      %c = add %a, %b : u32
      {}
      store %r, %c
      return
    }})",
                        fence ? "barrier [subgroup, device, acquire_release, 4]" : ""));
}

std::string wrapped(const ir::Module& module) {
  const std::string top = text("module {} (", emit::verilog::top_module);
  const std::string wide = emit::verilog::generate(module, {.data_bits = 128}).text;
  const std::string ports = wide.substr(wide.find(top), wide.find(");") + 2 - wide.find(top));
  const std::map<std::string, std::string> adapted{
      {"m_axi_araddr", "araddr"},           {"m_axi_awaddr", "awaddr"},
      {"m_axi_arsize", "arsize"},           {"m_axi_awsize", "awsize"},
      {"m_axi_rdata", "m_axi_rdata[63:0]"}, {"m_axi_wdata", "m_axi_wdata[63:0]"},
      {"m_axi_wstrb", "m_axi_wstrb[7:0]"}};
  std::string connections = ".aclk(aclk), .aresetn(aresetn), .irq(irq)";
  const std::regex port(R"([sm]_axi_\w+)");
  for (std::sregex_iterator match(ports.begin(), ports.end(), port), end; match != end; ++match) {
    const std::string name = match->str();
    connections += text(",\n.{}({})", name, adapted.contains(name) ? adapted.at(name) : name);
  }
  std::string narrow = emit::verilog::generate(module, {.data_bits = 64}).text;
  narrow.replace(narrow.find(top), top.size(), "module narrow (");
  narrow.replace(0, narrow.find('\n'), "`line 2 \"narrow.v\" 0");
  return text(R"({}
      wire [31:0] araddr, awaddr;
      wire [2:0] arsize, awsize;
      wire unused = &m_axi_rdata[127:64];
      assign {{m_axi_araddr, m_axi_awaddr}} = {{araddr << 1, awaddr << 1}};
      assign {{m_axi_arsize, m_axi_awsize}} = {{arsize + 3'd1, awsize + 3'd1}};
      assign {{m_axi_wdata[127:64], m_axi_wstrb[15:8]}} = 0;
      narrow circuit ({});
    endmodule
{})",
              ports, connections, narrow);
}

/// Checks the sums, and gives the cycles that they took.
std::uint64_t run(const Exports& circuit, const BusOptions& bus, std::uint32_t count) {
  constexpr std::uint32_t base = 0x1000;
  std::vector<std::uint32_t> memory(2 * 3 * count);
  const auto word = [&](std::uint32_t i) -> std::uint32_t& { return memory[i / 2 * 4 + i % 2]; };
  for (std::uint32_t i = 0; i < 2 * count; ++i) word(i) = i * i;

  Board board(circuit, bus);
  const std::array<std::uint64_t, 3> buffers{base, base + 4 * count, base + 8 * count};
  board.start({count / 64, 1, 1}, buffers,
              {{2 * base, 4 * memory.size(), reinterpret_cast<std::byte*>(memory.data()), true}});
  EXPECT_TRUE(board.run(1000 * count));
  std::uint32_t right = 0;
  for (std::uint32_t i = 0; i < count; ++i)
    right += word(2 * count + i) == i * i + (count + i) * (count + i) ? 1 : 0;
  EXPECT_EQ(right, count);
  return board.finish();
}

TEST_F(Fpga, APipelineKeepsItsPaceOnA64BitBus) {
  const Exports& circuit = load_circuit(wrapped(add(false)), Effort::quick);
  EXPECT_EQ(run(circuit, {}, 256 + 1024) - run(circuit, {}, 256), 1024);
  run(circuit, {4, 1}, 256);
}

TEST_F(Fpga, AStateMachineRunsOnA64BitBus) {
  run(load_circuit(wrapped(add(true)), Effort::quick), {4, 1}, 256);
}

}  // namespace
}  // namespace wavekiln::fpga
