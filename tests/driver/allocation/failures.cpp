// Stands in front of glibc. An allocation belongs to the nearest caller outside the C and C++
// libraries.
#include "driver/allocation/failures.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <new>
#include <string_view>
#include <unordered_set>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): glibc's names
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace wavekiln::test {
namespace {

enum class Owner : std::uint8_t { system, driver, compiler, other };

Owner owner_at(void* address) {
  dl_find_object found{};
  if (_dl_find_object(address, &found) != 0) return Owner::other;
  const char* const slash = std::strrchr(found.dlfo_link_map->l_name, '/');
  const std::string_view name = slash != nullptr ? slash + 1 : "";
  if (name.starts_with("libwavekiln_vulkan")) return Owner::driver;
  if (name.starts_with("libwavekiln_jit")) return Owner::compiler;
  return name.starts_with("libc.so") || name.starts_with("libstdc++") ? Owner::system
                                                                      : Owner::other;
}

Owner owner_of(void* caller) {
  struct Search {
    void* caller;
    Owner owner;
  } search{caller, owner_at(caller)};
  if (search.owner != Owner::system) return search.owner;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [first, owner] = *static_cast<Search*>(data);
        void* const address =
            reinterpret_cast<void*>(_Unwind_GetIP(frame));  // NOLINT(*-int-to-ptr)
        if (address == first) first = nullptr;
        if (first == nullptr) owner = owner_at(address);
        return owner == Owner::system ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &search);
  return search.owner;
}

template <class T>
struct Unwatched {
  using value_type = T;
  Unwatched() = default;
  template <class U>
  explicit Unwatched(const Unwatched<U>& /*other*/) {}
  // NOLINTNEXTLINE(bugprone-sizeof-expression)
  T* allocate(std::size_t count) { return static_cast<T*>(__libc_malloc(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) { __libc_free(static_cast<void*>(block)); }
  bool operator==(const Unwatched&) const = default;
};

struct Books {
  std::mutex mutex;
  Failures failures;
  std::uint64_t asked = 0;
  std::unordered_set<void*, std::hash<void*>, std::equal_to<>, Unwatched<void*>> live;
};

Books& books() {
  static Books& kept = *new (__libc_malloc(sizeof(Books))) Books;
  return kept;
}

bool is_ours(Owner owner) { return owner == Owner::driver || owner == Owner::compiler; }

bool refuses(Owner owner, bool in_advance = false) {
  if (!is_ours(owner)) return false;
  const std::scoped_lock lock(books().mutex);
  const auto [first, for_good, inside_llvm] = books().failures;
  if (owner == Owner::compiler && !in_advance && !inside_llvm) return false;
  const std::uint64_t number = books().asked++;
  return for_good ? number >= first : number == first;
}

void forget(void* block) {
  const std::scoped_lock lock(books().mutex);
  books().live.erase(block);
}

template <class Allocate>
void* watched(void* caller, const Allocate& allocate, bool in_advance = false) {
  const Owner owner = owner_of(caller);
  if (refuses(owner, in_advance)) {
    errno = ENOMEM;
    return nullptr;
  }
  void* const block = allocate();
  if (block != nullptr && is_ours(owner)) {
    const std::scoped_lock lock(books().mutex);
    books().live.insert(block);
  }
  return block;
}

}  // namespace

void start_failing(const Failures& failures) {
  const std::scoped_lock lock(books().mutex);
  books().failures = failures;
  books().asked = 0;
}

std::uint64_t stop_failing() {
  const std::scoped_lock lock(books().mutex);
  books().failures = {};
  return books().asked;
}

std::size_t live_blocks() {
  const std::scoped_lock lock(books().mutex);
  return books().live.size();
}

}  // namespace wavekiln::test

using wavekiln::test::forget;
using wavekiln::test::watched;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, misc-new-delete-overloads)
#pragma GCC visibility push(default)

// The library's own would do, but this one finds its caller with no unwinding.
void* operator new(std::size_t bytes) {
  void* const block = watched(__builtin_return_address(0), [&] { return __libc_malloc(bytes); });
  return block != nullptr ? block : throw std::bad_alloc();
}

extern "C" {

void* malloc(std::size_t bytes) noexcept {
  return watched(__builtin_return_address(0), [&] { return __libc_malloc(bytes); });
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return watched(__builtin_return_address(0), [&] { return __libc_calloc(count, bytes); });
}

void* realloc(void* block, std::size_t bytes) noexcept {
  return watched(__builtin_return_address(0), [&] {
    forget(block);
    return __libc_realloc(block, bytes);
  });
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return watched(__builtin_return_address(0), [&] { return __libc_memalign(alignment, bytes); });
}

void free(void* block) noexcept {
  forget(block);
  __libc_free(block);
}

void* mmap(void* place, std::size_t bytes, int access, int flags, int file, off_t offset) noexcept {
  const auto map = [&] {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<void*>(syscall(SYS_mmap, place, bytes, access, flags, file, offset));
  };
  void* const block = watched(__builtin_return_address(0), map, (flags & MAP_NORESERVE) != 0);
  return block != nullptr ? block : MAP_FAILED;
}

int munmap(void* block, std::size_t bytes) noexcept {
  forget(block);
  return static_cast<int>(syscall(SYS_munmap, block, bytes));
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*work)(void*),
                   void* argument) noexcept {
  using namespace wavekiln::test;
  static const auto real =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (refuses(owner_of(__builtin_return_address(0)))) return EAGAIN;
  return real(thread, attributes, work, argument);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name, misc-new-delete-overloads)
