#include "metal_cpu/foundation.h"

#include <objc/message.h>

#include <thread>

#include "metal_cpu/device.h"

namespace wavekiln::metal_cpu {
namespace {

constexpr UInt utf8_encoding = 4;

struct Pool : Object {
  std::size_t place = 0;
  std::thread::id thread;
};

Pool* open(Pool& pool) {
  pool.place = push_pool();
  pool.thread = std::this_thread::get_id();
  autorelease(&pool);  // So it goes with its contents, or with a pool around it.
  return &pool;
}

IMP refuse_selector(id receiver, SEL selector) {
  begin_message(receiver, selector);
  misuse("unrecognized selector");
}

void define_root() {
  Define<Object>("NSObject", nullptr)
      .on("retain",
          [](Object& self) {
            retain(&self);
            return &self;
          })
      .on("release", [](Object& self) { release(&self); })
      .on("autorelease",
          [](Object& self) {
            autorelease(&self);
            return &self;
          })
      .on("retainCount", [](Object& self) { return self.references.load(); })
      .on("respondsToSelector:", [](Object& self, SEL selector) {
        return class_respondsToSelector(self.isa, selector) != NO && system_has(selector);
      });

  const auto drain = [](Pool& self) {
    require(self.thread == std::this_thread::get_id(), "the pool is another thread's");
    pop_pool(self.place);
  };
  Define<Pool>("NSAutoreleasePool")
      .with_alloc()
      .on("new", [](Class) { return open(*make<Pool>().leak()); })
      .on("init", [](Pool& self) { return open(self); })
      .on("retain", [](Pool&) { misuse("a pool cannot be retained"); })
      .on("drain", drain)
      .on("release", drain);
}

}  // namespace

Ref<String> make_string(std::string text) {
  Ref<String> string = make<String>();
  string->text = std::move(text);
  return string;
}

Ref<Failure> make_failure(std::string domain, Int code, std::string description) {
  Ref<Failure> failure = make<Failure>();
  failure->domain = std::move(domain);
  failure->code = code;
  failure->description = std::move(description);
  return failure;
}

void report(Failure** out, Ref<Failure> failure) {
  if (out == nullptr) return;
  *out = failure.leak();
  autorelease(*out);
}

void define_foundation() {
  __objc_msg_forward2 = refuse_selector;
  define_root();
  Define<String>("NSString")
      .with_alloc()
      .on("stringWithUTF8String:", [](Class, const char* text) { return make_string(text); })
      .on("initWithUTF8String:",
          [](String& self, const char* text) {
            self.text = text;
            return &self;
          })
      .on("initWithBytes:length:encoding:",
          [](String& self, const char* bytes, UInt length, UInt encoding) {
            require(encoding == utf8_encoding, "this library knows only UTF-8");
            self.text.assign(bytes, length);
            return &self;
          })
      .on("UTF8String", [](String& self) { return self.text.c_str(); });
  Define<Array>("NSArray")
      .on("count", [](Array& self) -> UInt { return self.items.size(); })
      .on("objectAtIndex:", [](Array& self, UInt index) {
        require(index < self.items.size(), "index {} is beyond {} items", index, self.items.size());
        return self.items[index].get();
      });
  Define<Failure>("NSError")
      .on("domain", [](Failure& self) { return make_string(self.domain); })
      .on("code", [](Failure& self) { return self.code; })
      .on("localizedDescription", [](Failure& self) { return make_string(self.description); });
}

WK_METAL_EXPORT void* objc_autoreleasePoolPush() { return reinterpret_cast<void*>(push_pool()); }

WK_METAL_EXPORT void objc_autoreleasePoolPop(void* pool) {
  pop_pool(reinterpret_cast<std::size_t>(pool));
}

}  // namespace wavekiln::metal_cpu
