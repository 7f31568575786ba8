// C++ objects as Objective-C ones on GNU libobjc: classes made of lambdas, retain counts, and
// Cocoa's rules of ownership.
#pragma once

#include <objc/runtime.h>

#include <atomic>
#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#include "support/format.h"

#define WK_METAL_EXPORT extern "C" __attribute__((visibility("default")))

namespace wavekiln::metal_cpu {

using UInt = std::uint64_t;
using Int = std::int64_t;

/// The start of every object. Nothing that derives from it may be virtual, since `isa` comes first.
struct Object {
  Class isa = nullptr;
  std::atomic<UInt> references = 1;
  void (*destroy)(Object*) = nullptr;
};

template <class T>
inline Class class_of = nullptr;

void retain(Object* object);
/// The memory is kept for a while after the last, so that a late message is reported.
void release(Object* object);
void autorelease(Object* object);

/// Gives what `pop_pool` takes.
std::size_t push_pool();
void pop_pool(std::size_t pool);

extern std::atomic<std::size_t> live_objects;

/// Reports it with the message that is being handled, and aborts, as Metal's validation layer does.
[[noreturn]] void misuse(const std::string& what);

template <class... Args>
void require(bool condition, fmt::format_string<Args...> pattern, Args&&... arguments) {
  if (!condition) misuse(text(pattern, std::forward<Args>(arguments)...));
}

template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(T* shared) : object_(shared) { retain(object_); }
  Ref(const Ref& other) : Ref(other.object_) {}
  Ref& operator=(Ref other) {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() { release(object_); }

  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  /// Hands the reference over.
  T* leak() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

template <class T>
Ref<T> make() {
  T* const object = new T();
  object->isa = class_of<T>;
  object->references = 0;
  object->destroy = [](Object* own) { static_cast<T*>(own)->~T(); };
  ++live_objects;
  return object;
}

/// Notes the message for `misuse`.
void begin_message(const void* receiver, SEL selector);
void check_argument(const Object* argument, Class expected, bool may_be_nil);
/// The caller owns what `alloc`, `new` and `copy` methods give. All else is autoreleased.
Object* hand_over(Object* result, SEL selector);

template <class T>
concept Instance = requires(T* object) { object->isa; };

/// A parameter `T&` is an object that must not be nil, and `T*` one that may be.
template <class Parameter>
struct Passed {
  using Type = Parameter;
  static Parameter get(Type value) { return value; }
};
template <Instance T>
struct Passed<T&> {
  using Type = T*;
  static T& get(T* value) {
    check_argument(value, class_of<T>, false);
    return *value;
  }
};
template <Instance T>
struct Passed<T*> {
  using Type = T*;
  static T* get(T* value) {
    check_argument(value, class_of<T>, true);
    return value;
  }
};

template <class Body, class Signature = decltype(&Body::operator())>
struct Method;
template <class Body, class Result, class Self, class... Parameters>
struct Method<Body, Result (Body::*)(Self, Parameters...) const> {
  static auto call(typename Passed<Self>::Type self, SEL selector,
                   typename Passed<Parameters>::Type... arguments) {
    begin_message(self, selector);
    try {
      if constexpr (requires(Result result) { result.leak(); }) {
        return hand_over(
            Body()(Passed<Self>::get(self), Passed<Parameters>::get(arguments)...).leak(),
            selector);
      } else {
        return Body()(Passed<Self>::get(self), Passed<Parameters>::get(arguments)...);
      }
    } catch (const std::exception& error) {
      misuse(error.what());
    }
  }
};

/// Registers the class once its methods have been added, at the end of the statement.
class Definition {
 public:
  Definition(const char* name, Class parent);
  Definition(const Definition&) = delete;
  Definition& operator=(const Definition&) = delete;
  ~Definition();

  /// `Body` takes the receiver and the arguments. If it takes a `Class`, this is a class method.
  template <class Body>
  Definition& on(const char* selector, Body) {
    return add(selector, takes_class(&Body::operator()),
               reinterpret_cast<void*>(&Method<Body>::call));
  }

  [[nodiscard]] Class get() const { return class_; }

 private:
  template <class Body, class Result, class Self, class... Rest>
  static bool takes_class(Result (Body::*)(Self, Rest...) const) {
    return std::is_same_v<Self, Class>;
  }
  Definition& add(const char* selector, bool of_class, void* function);

  Class class_;
};

template <class T>
struct Define : Definition {
  explicit Define(const char* name, Class parent = class_of<Object>) : Definition(name, parent) {
    class_of<T> = get();
  }

  /// Lets programs make instances themselves.
  Definition& with_alloc() {
    return on("alloc", [](Class) { return make<T>(); });
  }
  Definition& with_new() {
    return with_alloc().on("new", [](Class) { return make<T>(); }).on("init", [](T& self) {
      return &self;
    });
  }
};

}  // namespace wavekiln::metal_cpu
