#include "metal_cpu/object.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

namespace wavekiln::metal_cpu {
namespace {

thread_local Class receiver_class = nullptr;
thread_local SEL current_selector = nullptr;

struct Pools {
  std::vector<Object*> objects;
  std::vector<std::size_t> starts;
};
thread_local Pools pools;

/// It has no methods.
Class dead_class() {
  static Class dead = Definition("DeallocatedObject", nullptr).get();
  return dead;
}

}  // namespace

std::atomic<std::size_t> live_objects = 0;

void retain(Object* object) {
  if (object != nullptr) ++object->references;
}

void release(Object* object) {
  if (object == nullptr) return;
  require(object->isa != dead_class(), "an object was released more often than it was retained");
  if (--object->references != 0) return;
  object->destroy(object);
  --live_objects;
  static std::array<std::atomic<void*>, 4096> graves;
  static std::atomic<std::size_t> next;
  operator delete(graves[next++ % graves.size()].exchange(new (object) Object{dead_class()}));
}

void autorelease(Object* object) {
  if (object == nullptr) return;
  require(!pools.starts.empty(), "an object of class {} is autoreleased with no pool in place",
          class_getName(object->isa));
  pools.objects.push_back(object);
}

std::size_t push_pool() {
  pools.starts.push_back(pools.objects.size());
  return pools.starts.size();
}

void pop_pool(std::size_t pool) {
  require(pool >= 1 && pool <= pools.starts.size(), "the pool is not in place on this thread");
  while (pools.objects.size() > pools.starts[pool - 1]) {
    Object* const last = pools.objects.back();
    pools.objects.pop_back();
    release(last);
  }
  pools.starts.resize(pool - 1);
}

void misuse(const std::string& what) {
  std::fprintf(stderr, "[%s %s]: %s\n", class_getName(receiver_class),
               sel_getName(current_selector), what.c_str());
  std::abort();
}

void begin_message(const void* receiver, SEL selector) {
  receiver_class = *static_cast<const Class*>(receiver);
  current_selector = selector;
}

void check_argument(const Object* argument, Class expected, bool may_be_nil) {
  if (argument == nullptr && may_be_nil) return;
  Class actual = argument == nullptr ? nullptr : argument->isa;
  for (Class each = actual; each != nullptr; each = class_getSuperclass(each)) {
    if (each == expected) return;
  }
  misuse(text("an argument is {} and not {}", class_getName(actual), class_getName(expected)));
}

Object* hand_over(Object* result, SEL selector) {
  const std::string_view name = sel_getName(selector);
  if (!name.starts_with("alloc") && !name.starts_with("new") && !name.starts_with("copy")) {
    autorelease(result);
  }
  return result;
}

Definition::Definition(const char* name, Class parent)
    : class_(objc_allocateClassPair(parent, name, 0)) {
  require(class_ != nullptr, "the process already has a class {}", name);
}

Definition::~Definition() { objc_registerClassPair(class_); }

Definition& Definition::add(const char* selector, bool of_class, void* function) {
  // Only forwarding would read the types, and nothing is forwarded.
  class_addMethod(of_class ? object_getClass(reinterpret_cast<id>(class_)) : class_,
                  sel_registerName(selector), reinterpret_cast<IMP>(function), "@@:");
  return *this;
}

}  // namespace wavekiln::metal_cpu
