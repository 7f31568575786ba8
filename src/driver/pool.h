// The objects that a pool owns, and destroys with itself.
#pragma once

#include <span>
#include <unordered_map>

#include "driver/object.h"

namespace wavekiln::driver {

template <class Handle>
struct Pool : Object {
  using Class = typename ObjectFor<Handle>::type;

  /// Makes all of them or none. `make` takes an index, and gives a unique pointer.
  template <class Make>
  VkResult allocate(std::span<Handle> handles, const Make& make) {
    std::ranges::fill(handles, VK_NULL_HANDLE);
    try {
      for (std::size_t i = 0; i < handles.size(); ++i) {
        std::unique_ptr<Class> made = make(i);
        handles[i] = handle_of<Handle>(*made);
        members.emplace(handles[i], std::move(made));
      }
    } catch (...) {
      free(handles);
      std::ranges::fill(handles, VK_NULL_HANDLE);
      throw;
    }
    return VK_SUCCESS;
  }

  void free(std::span<const Handle> handles) {
    for (Handle handle : handles) members.erase(handle);
  }

  std::unordered_map<Handle, std::unique_ptr<Class>> members;
};

}  // namespace wavekiln::driver
