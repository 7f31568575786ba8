// The Metal-shaped library behind the entry points of Apple's runtime on x86-64, and with iOS's one
// way to a device. The back end takes it for a real GPU.
#include <dlfcn.h>

namespace {

/// The library is loaded and not linked, so that nobody finds GNU's entry points through this one.
template <class Result, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  static void* const library = dlopen(STAND_IN, RTLD_NOW | RTLD_LOCAL);
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library, name))(arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): Apple chose these.
extern "C" {

void* sel_registerName(const char* name) { return call<void*>(__func__, name); }
void* objc_getClass(const char* name) { return call<void*>(__func__, name); }
void* objc_autoreleasePoolPush() { return call<void*>(__func__); }
void objc_autoreleasePoolPop(void* pool) { call<void>(__func__, pool); }
void* MTLCreateSystemDefaultDevice() { return call<void*>(__func__); }
bool MPSSupportsMTLDevice(void* device) { return call<bool>(__func__, device); }

[[gnu::used, gnu::visibility("hidden")]] void* find_method(void* receiver, void* selector) {
  return call<void*>("objc_msg_lookup", receiver, selector);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

// Each looks the method up and jumps to it, with the arguments where the caller put them. No method
// takes more than two floats.
asm(R"(
.macro entry name, receiver, selector
  .globl \name
  .type \name, @function
\name:
  .irp register, rdi, rsi, rdx, rcx, r8, r9
    push %\register
  .endr
  sub $24, %rsp
  movsd %xmm0, (%rsp)
  movsd %xmm1, 8(%rsp)
  mov \receiver, %rdi
  mov \selector, %rsi
  call find_method
  movsd (%rsp), %xmm0
  movsd 8(%rsp), %xmm1
  add $24, %rsp
  .irp register, r9, r8, rcx, rdx, rsi, rdi
    pop %\register
  .endr
  jmp *%rax
.endm
.pushsection .text
entry objc_msgSend, %rdi, %rsi
entry objc_msgSend_stret, %rsi, %rdx
.popsection
)");
