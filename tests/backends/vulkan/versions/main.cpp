// Replaces each kernel of IR text in a folder by its SPIR-V of every version: 7.3, 7.4, 7.5 and 7.6
// for the file 7. One with products also gives 7.subgroup and 7.workgroup, which may use
// cooperative matrices. A kernel that is there twice is written once.
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "backends/vulkan/typical_units.h"
#include "ir/text.h"
#include "spirv/writer/target.h"

int main(int argc, char** argv) {
  using namespace wavekiln;
  if (argc != 2) return 2;
  const std::vector<std::filesystem::path> paths(std::filesystem::directory_iterator(argv[1]), {});
  std::vector<std::string> everything;
  for (const spirv::Feature& feature : spirv::known_features())
    everything.emplace_back(feature.name);

  bool saved = true;
  std::set<std::string> seen;
  for (const std::filesystem::path& path : paths) {
    std::ostringstream source;
    source << std::ifstream(path).rdbuf();
    std::filesystem::remove(path);
    if (!seen.insert(source.str()).second) continue;
    const ir::Module module = ir::parse(source.str());
    const auto save = [&](const std::string& suffix, const std::vector<std::uint32_t>& words) {
      std::ofstream file(path.string() + "." + suffix, std::ios::binary);
      saved &=
          file.write(reinterpret_cast<const char*>(words.data()), std::ssize(words) * 4).good();
    };
    bool multiplies = false;
    ir::for_each_inst(module.body,
                      [&](const ir::Inst& inst) { multiplies |= inst.op == ir::Op::tile_mma; });
    for (const char* choice : {"subgroup", "workgroup"}) {
      if (multiplies) save(choice, vulkan::write_with_units(module, choice));
    }
    for (std::size_t minor = 3; minor <= 6; ++minor) {
      SpirvOptions options{.version = static_cast<SpirvVersion>(minor),
                           .max_shared_bytes = 1 << 18};
      if (module.subgroup_size != 0) options.subgroup_size = module.subgroup_size;
      // Each kernel meets both settings of each of these, and each version all four pairs.
      const std::size_t turn = minor + seen.size();
      if (turn % 2 != 0) options.features = everything;
      options.disjoint = turn / 2 % 2 != 0;
      save(std::to_string(minor), vulkan::export_module(module, options, {}).words);
    }
  }
  return saved ? 0 : 1;
}
