// What `wavekiln synth` reads from the JSON that Yosys and nextpnr write. Each throws if its file
// lacks what it needs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavekiln::cli {

struct Port {
  std::string name;
  bool is_input = false;
  std::size_t bits = 0;
};

/// Empty if there is no such module.
std::vector<Port> ports_of(const std::string& netlist, const std::string& module);

/// iCE40 primitives.
struct Area {
  std::uint64_t tables = 0;
  std::uint64_t flip_flops = 0;
  std::uint64_t carries = 0;
  std::uint64_t memories = 0;
};

/// Leaves out the modules that it instantiates.
Area area_of(const std::string& netlist, const std::string& module);

struct Placement {
  std::uint64_t cells = 0;
  std::uint64_t cells_on_chip = 0;
  std::uint64_t memories = 0;
  std::uint64_t memories_on_chip = 0;
  double megahertz = 0;
};

Placement read_placement(const std::string& report);

}  // namespace wavekiln::cli
