// The conventions of Vulkan's calls: results, chains of structures, and lists.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

#include "support/format.h"

namespace wavekiln::driver {

/// The entry point logs the message and gives the result. For a `vkCmd` command,
/// `vkEndCommandBuffer` gives it.
class Refusal : public std::runtime_error {
 public:
  Refusal(VkResult code, const std::string& message) : std::runtime_error(message), result(code) {}
  VkResult result;
};

template <class... Args>
[[noreturn]] void refuse(VkResult result, fmt::format_string<Args...> pattern,
                         Args&&... arguments) {
  throw Refusal(result, text(pattern, std::forward<Args>(arguments)...));
}

/// Logs the exception that is being handled, and gives the result that stands for it.
VkResult failed(const char* command) noexcept;

/// The structure with this `sType` in a `pNext` chain, or null. Unknown ones are skipped.
template <class Structure>
const Structure* find_in(const void* chain, VkStructureType type) {
  const auto* link = static_cast<const VkBaseInStructure*>(chain);
  while (link != nullptr && link->sType != type) link = link->pNext;
  return reinterpret_cast<const Structure*>(link);
}

template <class Structure>
Structure* find_in(void* chain, VkStructureType type) {
  return const_cast<Structure*>(find_in<Structure>(static_cast<const void*>(chain), type));
}

/// The application may free its arrays as soon as a call returns.
template <class T>
std::vector<T> copy_of(const T* first, std::uint32_t count) {
  return {first, first + count};
}

/// Answers either call of a query for a list. `fill` gets an index and the place for that item.
template <class T, class Fill>
VkResult answer(std::size_t available, std::uint32_t* count, T* items, const Fill& fill) {
  if (items == nullptr || *count > available) *count = static_cast<std::uint32_t>(available);
  for (std::uint32_t i = 0; items != nullptr && i < *count; ++i) fill(i, items[i]);
  return *count < available ? VK_INCOMPLETE : VK_SUCCESS;
}

template <class T>
VkResult answer(std::span<const T> available, std::uint32_t* count, T* items) {
  return answer(available.size(), count, items,
                [&](std::size_t i, T& item) { item = available[i]; });
}

}  // namespace wavekiln::driver
