// How the text form spells enumerations; shared by the printer and the parser.
#pragma once

#include <array>
#include <span>
#include <string_view>

namespace wavekiln::ir {

inline constexpr auto role_names = std::to_array<std::string_view>({"left", "right", "sum"});
inline constexpr auto holder_names = std::to_array<std::string_view>({"subgroup", "workgroup"});
inline constexpr auto level_names = std::to_array<std::string_view>({"tile", "thread", "lane"});
inline constexpr auto stage_names =
    std::to_array<std::string_view>({"compute", "vertex", "fragment"});
inline constexpr auto space_names =
    std::to_array<std::string_view>({"thread", "shared", "global", "uniform", "input", "output"});

template <class Enum>
std::string_view spell(std::span<const std::string_view> names, Enum value) {
  return names[static_cast<std::size_t>(value)];
}

}  // namespace wavekiln::ir
