// The objects behind Vulkan's handles.
//
// A command is implemented by defining it: `vkCreateBuffer` is `api::create_buffer`, declared in
// the generated <driver/api.h>. Its entry point turns exceptions into results (driver/call.h). A
// command that is not defined is refused. Older forms of a command call the newest.
//
// As Vulkan allows, valid usage is assumed, and the application's allocators are not used.
#pragma once

#include <driver/api.h>
#include <vulkan/vk_icd.h>

#include <atomic>
#include <cstdint>
#include <memory>

namespace wavekiln::driver {

/// Every handle points to one of these.
struct Object {
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  /// The loader keeps its table here in dispatchable objects.
  std::uintptr_t loader_word = ICD_LOADER_MAGIC;
  /// Unlike an address, it is never used again.
  const std::uint64_t serial = ++made_so_far;

 private:
  static inline std::atomic<std::uint64_t> made_so_far = 0;
};

template <class Handle>
struct ObjectFor;

/// Says which class lies behind a type of handle.
#define WK_HANDLE(Handle, Class) \
  template <>                    \
  struct ObjectFor<Handle> {     \
    using type = Class;          \
  }

/// Null for a null handle.
template <class Handle>
typename ObjectFor<Handle>::type* pointer_to(Handle handle) {
  return static_cast<typename ObjectFor<Handle>::type*>(reinterpret_cast<Object*>(handle));
}

template <class Handle>
typename ObjectFor<Handle>::type& from(Handle handle) {
  return *pointer_to(handle);
}

template <class Handle>
Handle handle_of(typename ObjectFor<Handle>::type& object) {
  return reinterpret_cast<Handle>(static_cast<Object*>(&object));
}

template <class Handle, class... Arguments>
VkResult create(Handle* handle, Arguments&&... arguments) {
  using Class = typename ObjectFor<Handle>::type;
  *handle = handle_of<Handle>(*new Class(std::forward<Arguments>(arguments)...));
  return VK_SUCCESS;
}

template <class Handle>
void destroy(Handle handle) {
  delete pointer_to(handle);
}

}  // namespace wavekiln::driver
