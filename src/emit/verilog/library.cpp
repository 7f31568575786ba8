// Finds what a module uses from its text: an instance starts an indented line and has parameters.
#include "emit/verilog/library.h"

#include "support/format.h"

namespace wavekiln::emit::verilog {

std::string library_text(std::set<std::string> names) {
  for (std::size_t known = 0; known != names.size();) {
    known = names.size();
    for (const LibraryModule& user : library()) {
      if (!names.contains(std::string(user.name))) continue;
      for (const LibraryModule& used : library()) {
        if (user.text.find(text("  {} #(", used.name)) != std::string_view::npos)
          names.emplace(used.name);
      }
    }
  }
  std::string all;
  for (const LibraryModule& module : library()) {
    if (names.contains(std::string(module.name)))
      all += text("\n`line 1 \"{}.v\" 0\n{}", module.name, module.text);
  }
  return all;
}

}  // namespace wavekiln::emit::verilog
