// Messages as a compiler of Objective-C would send them, and a device to send them to.
#pragma once

#include <gmock/gmock.h>
#include <objc/message.h>
#include <objc/runtime.h>

#include <string>
#include <utility>
#include <vector>

#include "lockstep/needs_clang.h"

extern "C" {
id MTLCreateSystemDefaultDevice();
id MTLCopyAllDevices();
std::size_t wavekiln_metal_live_objects();
void wavekiln_metal_fail_next(long code);
}

namespace wavekiln::test {

struct Size {
  unsigned long width = 1;
  unsigned long height = 1;
  unsigned long depth = 1;
};

/// An `int` goes as an NSInteger.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, int>, long, T>;

template <class Result = id, class... Arguments>
Result send(id receiver, const char* name, Arguments... arguments) {
  SEL selector = sel_registerName(name);
  void* const method = reinterpret_cast<void*>(objc_msg_lookup(receiver, selector));
  return reinterpret_cast<Result (*)(id, SEL, Wide<Arguments>...)>(method)(receiver, selector,
                                                                           arguments...);
}

inline id class_named(const char* name) { return reinterpret_cast<id>(objc_getClass(name)); }
inline id autoreleased(id object) { return object ? send(object, "autorelease") : nullptr; }
inline id string(const std::string& text) {
  return send(class_named("NSString"), "stringWithUTF8String:", text.c_str());
}
inline std::string description(id error) {
  return error ? send<const char*>(send(error, "localizedDescription"), "UTF8String") : "";
}

/// Each test ends with nothing left alive.
class MetalOnCpu : public NeedsClang {
 protected:
  void SetUp() override {
    NeedsClang::SetUp();
    if (IsSkipped() || HasFailure()) return;
    pool = send(class_named("NSAutoreleasePool"), "new");
    open_device();
  }
  void TearDown() override {
    if (pool) send<void>(pool, "drain");
    EXPECT_EQ(wavekiln_metal_live_objects(), 0);
  }

  void open_device() {
    device = autoreleased(MTLCreateSystemDefaultDevice());
    queue = autoreleased(send(device, "newCommandQueue"));
  }

  template <class T>
  id buffer(const std::vector<T>& values) {
    return autoreleased(send(device, "newBufferWithBytes:length:options:", values.data(),
                             values.size() * sizeof(T), 0));
  }
  template <class T>
  id zeros(std::size_t count) {
    return buffer(std::vector<T>(count));
  }
  template <class T>
  static std::vector<T> read(id from) {
    const T* const first = send<T*>(from, "contents");
    return {first, first + send<std::size_t>(from, "length") / sizeof(T)};
  }

  /// Nil if it leaves an error in `error`. The source starts on line 2.
  id library(const std::string& source) {
    return autoreleased(send(device, "newLibraryWithSource:options:error:",
                             string("#include <metal_stdlib>\nusing namespace metal; " + source),
                             options, &error));
  }
  id pipeline(const std::string& source, const char* name = "k") {
    id compiled = library(source);
    if (!compiled) throw std::runtime_error(description(error));
    id function = autoreleased(send(compiled, "newFunctionWithName:", string(name)));
    return autoreleased(
        send(device, "newComputePipelineStateWithFunction:error:", function, &error));
  }

  /// Begins a command buffer, with a compute encoder that has these bound.
  void encode(id state, const std::vector<id>& buffers) {
    commands = send(queue, "commandBuffer");
    encoder = send(commands, "computeCommandEncoder");
    send<void>(encoder, "setComputePipelineState:", state);
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      send<void>(encoder, "setBuffer:offset:atIndex:", buffers[i], 0, i);
    }
  }
  void dispatch(Size groups, Size group) {
    send<void>(encoder, "dispatchThreadgroups:threadsPerThreadgroup:", groups, group);
  }
  /// Gives the command buffer's error, if it has one.
  std::string finish() {
    if (encoder) send<void>(std::exchange(encoder, nullptr), "endEncoding");
    send<void>(commands, "commit");
    send<void>(commands, "waitUntilCompleted");
    return description(send(commands, "error"));
  }
  void run(const std::string& source, const std::vector<id>& buffers, Size groups = {},
           Size group = {}) {
    encode(pipeline(source), buffers);
    dispatch(groups, group);
    EXPECT_EQ(finish(), "");
  }

  id pool = nullptr;
  id device = nullptr;
  id queue = nullptr;
  id options = nullptr;
  id error = nullptr;
  id commands = nullptr;
  id encoder = nullptr;
};

}  // namespace wavekiln::test
