// Objective-C from C++: typed messages, owned references and autorelease pools, for the 64-bit
// ABIs of Apple's runtime and GNU's.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "support/shared_library.h"

namespace wavekiln::metal {

/// An object or a class that is not ours to release. A message to nil does nothing and gives 0.
using Id = struct AnyObject*;
using Selector = const struct AnySelector*;
using Int = std::intptr_t;
using UInt = std::uintptr_t;

class Runtime {
 public:
  /// Finds the runtime among the libraries that `library` itself has loaded.
  explicit Runtime(const SharedLibrary& library);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime() = default;

  [[nodiscard]] bool is_apples() const { return look_up_ == nullptr; }
  [[nodiscard]] Selector selector(const char* name) const { return register_name_(name); }
  /// Throws `unavailable` if there is none.
  [[nodiscard]] Id find_class(const char* name) const;

  /// The types must be exactly the method's. `objc_msgSend` only jumps to it, so it is called by
  /// that prototype: on arm64 a variadic call would put the arguments elsewhere.
  template <class Result, class... Arguments>
  Result send(Id receiver, Selector name, Arguments... arguments) const {
    Function function = is_apples() ? send_ : look_up_(receiver, name);
    // On x86-64 the address for a result of over 16 bytes displaces the receiver, so such a method
    // has an entry of its own. arm64 has a register for that address.
    if constexpr (std::is_class_v<Result>) {
      if (sizeof(Result) > 16 && send_for_structure_ != nullptr) function = send_for_structure_;
    }
    return reinterpret_cast<Result (*)(Id, Selector, Arguments...)>(function)(receiver, name,
                                                                              arguments...);
  }

 private:
  friend class Object;
  friend class Pool;
  using Function = void (*)();

  Function send_ = nullptr;
  Function send_for_structure_ = nullptr;
  Function (*look_up_)(Id, Selector) = nullptr;
  Selector (*register_name_)(const char*) = nullptr;
  Id (*get_class_)(const char*) = nullptr;
  void* (*push_pool_)() = nullptr;
  void (*pop_pool_)(void*) = nullptr;
  Selector retain_ = nullptr;
  Selector release_ = nullptr;
};

/// Releases, as it ends, what this thread has autoreleased since it began. A C++ program's threads
/// have no pool of their own, and would keep all that for ever.
class Pool {
 public:
  explicit Pool(const Runtime& runtime) : runtime_(runtime), token_(runtime.push_pool_()) {}
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() { runtime_.pop_pool_(token_); }

 private:
  const Runtime& runtime_;
  void* token_;
};

/// One reference to an object, or nil.
class Object {
 public:
  Object() = default;
  /// Takes over a reference that the caller owns.
  Object(const Runtime& runtime, Id owned) : runtime_(&runtime), id_(owned) {}
  Object(Object&& other) noexcept
      : runtime_(other.runtime_), id_(std::exchange(other.id_, nullptr)) {}
  Object& operator=(Object other) noexcept {
    std::swap(runtime_, other.runtime_);
    std::swap(id_, other.id_);
    return *this;
  }
  ~Object();

  static Object retain(const Runtime& runtime, Id borrowed);

  [[nodiscard]] Id get() const { return id_; }
  explicit operator bool() const { return id_ != nullptr; }

 private:
  const Runtime* runtime_ = nullptr;
  Id id_ = nullptr;
};

template <class Signature>
class Message;

/// A selector with its method's types. An `Object` is a result that the caller comes to own.
template <class Result, class... Arguments>
class Message<Result(Arguments...)> {
 public:
  Message(const Runtime& runtime, const char* name)
      : runtime_(runtime), selector_(runtime.selector(name)) {}

  [[nodiscard]] Selector selector() const { return selector_; }

  Result operator()(Id receiver, Arguments... arguments) const {
    if constexpr (std::is_same_v<Result, Object>) {
      return {runtime_, runtime_.send<Id, Arguments...>(receiver, selector_, arguments...)};
    } else {
      return runtime_.send<Result, Arguments...>(receiver, selector_, arguments...);
    }
  }
  Result operator()(const Object& receiver, Arguments... arguments) const {
    return (*this)(receiver.get(), arguments...);
  }

 private:
  const Runtime& runtime_;
  Selector selector_;
};

}  // namespace wavekiln::metal
