// The hand-written modules in library/, from which circuits are put together.
#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

namespace wavekiln::emit::verilog {

struct LibraryModule {
  std::string_view name;
  std::string_view text;
};

std::span<const LibraryModule> library();

/// The text of these modules and of all that they use. Each is marked with the name of its file.
std::string library_text(std::set<std::string> names);

}  // namespace wavekiln::emit::verilog
