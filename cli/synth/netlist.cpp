// The formats are those of Yosys's `write_json` and nextpnr's `--report`.
#include "cli/synth/netlist.h"

#include <nlohmann/json.hpp>

namespace wavekiln::cli {

using nlohmann::json;

std::vector<Port> ports_of(const std::string& netlist, const std::string& module) {
  const json design = json::parse(netlist);
  std::vector<Port> ports;
  if (!design.at("modules").contains(module)) return ports;
  for (const auto& [name, port] : design.at("modules").at(module).at("ports").items()) {
    ports.push_back({name, port.at("direction") == "input", port.at("bits").size()});
  }
  return ports;
}

Area area_of(const std::string& netlist, const std::string& module) {
  const json design = json::parse(netlist);
  Area area;
  for (const json& cell : design.at("modules").at(module).at("cells")) {
    const auto& type = cell.at("type").get_ref<const std::string&>();
    area.tables += type == "SB_LUT4" ? 1 : 0;
    area.flip_flops += type.starts_with("SB_DFF") ? 1 : 0;
    area.carries += type == "SB_CARRY" ? 1 : 0;
    area.memories += type.starts_with("SB_RAM40_4K") ? 1 : 0;
  }
  return area;
}

Placement read_placement(const std::string& report) {
  const json all = json::parse(report);
  const json& cells = all.at("utilization").at("ICESTORM_LC");
  const json& memories = all.at("utilization").at("ICESTORM_RAM");
  // There is one clock.
  return {cells.at("used"), cells.at("available"), memories.at("used"), memories.at("available"),
          all.at("fmax").front().at("achieved")};
}

}  // namespace wavekiln::cli
