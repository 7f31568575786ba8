// The members of Vulkan's structures of features and properties, as vk.xml lists them. A value has
// the same name in every structure that holds it, so the driver states each only once.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace wavekiln::driver {

struct Member {
  VkStructureType structure;
  std::string_view name;
  std::size_t offset;
  std::size_t size;
};

#include <driver/members.inc>

/// A name that one of the tables has. A misspelt one does not compile.
template <const auto&... Tables>
struct MemberName {
  consteval MemberName(const char* name) : text(name) {  // NOLINT(*-explicit-*)
    const auto has_it = [&](const auto& table) {
      for (const Member& member : table) {
        if (member.name == text) return true;
      }
      return false;
    };
    if (!(has_it(Tables) || ...)) throw std::invalid_argument("vk.xml has no such member");
  }

  std::string_view text;
};

/// Calls `visit` with each member of the known structures in a chain, and with its place there.
template <class Table, class Visit>
void for_each_member(const void* chain, const Table& table, const Visit& visit) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link != nullptr;
       link = link->pNext) {
    for (const Member& member : table) {
      if (member.structure != link->sType) continue;
      visit(member,
            reinterpret_cast<std::byte*>(const_cast<VkBaseInStructure*>(link)) + member.offset);
    }
  }
}

}  // namespace wavekiln::driver
