// A device of wgpu-native's, with its errors as exceptions.
#pragma once

#include <wavekiln/error.h>

#include <atomic>

#include "backends/webgpu/native/library.h"

namespace wavekiln::webgpu {

class Context {
 public:
  /// Asks for the adapter's best limits, and for those of its features that kernels can use.
  Context(const Library& library, abi::Adapter adapter, std::string adapter_name);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] abi::Device device() const { return device_.get(); }
  [[nodiscard]] abi::Queue queue() const { return queue_.get(); }
  [[nodiscard]] bool has_timestamps() const { return has_timestamps_; }
  [[nodiscard]] bool is_lost() const { return lost_; }

  /// Throws if the device is lost, or if a call on this thread has failed since the last check.
  /// `code` is for a failure that is no lack of memory.
  void check(std::string_view doing, ErrorCode code = ErrorCode::device_failure) const;

  /// Throws `out_of_memory`.
  [[nodiscard]] Owned<abi::Buffer> create_buffer(std::uint64_t bytes, abi::Flags usage) const;

  const Library& api;

 private:
  std::string name_;
  bool has_timestamps_ = false;
  std::atomic<bool> lost_ = false;
  Owned<abi::Device> device_;
  Owned<abi::Queue> queue_;
};

}  // namespace wavekiln::webgpu
