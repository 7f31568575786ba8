// One open device under CUDA or HIP: a main stream of our own, the owners of handles, and the error
// after which the device is of no use.
#pragma once

#include <atomic>
#include <bit>
#include <functional>
#include <memory>

#include "hal/device.h"
#include "hal/streams/handles.h"
#include "support/error.h"

namespace wavekiln::streams {

/// A driver's handle with the call that gives it back, whose status is of no use to anyone.
template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

/// The device's and pinned memory lie in one address space.
class Addressed : public hal::Allocation {
 public:
  Address address = 0;
};

inline Address address_of(hal::Place place) {
  return static_cast<const Addressed&>(place.allocation).address + place.offset;
}

/// A `Target` is made of its `Driver` and a device's number, and its `Current` points the calling
/// thread at that device for as long as it lives. Any thread may use a context.
template <class Target>
class Context : public hal::Resource {
 public:
  using Driver = typename Target::Driver;

  Context(const Driver& loaded, int device) : driver(loaded), target_(loaded, device) {
    const Scope scope(*this);
    stream_ = create_stream();
  }

  /// Makes the device current, and afterwards puts back whichever the thread had: the application
  /// may use the driver itself. The methods below need one of these alive.
  ///
  /// While the application captures a graph, a strict mode forbids allocating, and waiting for or
  /// asking about any work, and spoils the capture. None of ours is part of it, so we are exempt.
  /// What `only_queues` work needs no exemption, and saves its two calls of the driver.
  class Scope {
   public:
    explicit Scope(const Context& context, bool only_queues = false) noexcept
        : driver_(context.driver), current_(context.target_), is_exempt_(!only_queues) {
      if (is_exempt_) driver_.exchange_capture_mode(&capture_mode_);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (is_exempt_) driver_.exchange_capture_mode(&capture_mode_);
    }

   private:
    const Driver& driver_;
    typename Target::Current current_;
    bool is_exempt_;
    int capture_mode_ = capture_relaxed;
  };

  /// Throws `device_lost` after a sticky error.
  [[nodiscard]] Scope enter(bool only_queues = false) const {
    if (is_lost()) {
      fail(ErrorCode::device_lost, "the {} device was lost earlier, to {}", Driver::title,
           driver.describe(loss_));
    }
    return Scope(*this, only_queues);
  }
  [[nodiscard]] bool is_lost() const { return loss_ != success; }

  /// Like `Driver::check`, but it remembers a sticky error.
  void check(int status, std::string_view doing) {
    if (status != success) report(status, doing);
  }
  void wait(StreamHandle stream) { check(driver.wait_for_stream(stream), "running queued work"); }

  /// Owns a handle of this context, to be destroyed once the main stream's work has ended.
  template <class Handle>
  Owned<Handle> own(Handle handle, int (*destroy)(Handle)) {
    return {handle, [this, destroy](Handle owned) {
              const Scope scope(*this);
              driver.wait_for_stream(main_stream());
              destroy(owned);
            }};
  }
  /// Owns one that the driver itself keeps for as long as queued work needs it.
  template <class Handle>
  Owned<Handle> own_unqueued(Handle handle, int (*destroy)(Handle)) {
    return {handle, [this, destroy](Handle owned) {
              const Scope scope(*this);
              destroy(owned);
            }};
  }

  Owned<StreamHandle> create_stream() {
    StreamHandle created = nullptr;
    check(driver.create_stream(&created, stream_non_blocking), "creating a stream");
    return {created, [this](StreamHandle owned) {
              const Scope scope(*this);
              driver.wait_for_stream(owned);
              driver.destroy_stream(owned);
            }};
  }
  [[nodiscard]] StreamHandle main_stream() const { return stream_.get(); }

  hal::Pinned allocate_pinned(std::uint64_t bytes) {
    struct PinnedMemory : Addressed {
      Owned<void*> data;
    };
    auto memory = std::make_unique<PinnedMemory>();
    void* data = nullptr;
    check(driver.allocate_pinned(&data, bytes, 0), text("pinning {} bytes", bytes));
    memory->data = own_unqueued(data, driver.free_pinned);
    memory->address = std::bit_cast<Address>(data);
    return {std::move(memory), static_cast<std::byte*>(data)};
  }

  const Driver& driver;

 private:
  void report(int status, std::string_view doing) {
    const ErrorCode code = Driver::error_code_of(status);
    if (code != ErrorCode::kernel_fault && code != ErrorCode::device_lost) {
      return driver.check(status, doing);
    }
    loss_ = status;
    fail(code, "{}: {}; the device's data is gone, and this process cannot use it again",
         code == ErrorCode::kernel_fault ? text("a {} kernel faulted", Driver::title)
                                         : text("the {} device was lost", Driver::title),
         driver.describe(status));
  }

  std::atomic<int> loss_ = success;  ///< The sticky error, once there has been one.
  Target target_;
  Owned<StreamHandle> stream_;
};

}  // namespace wavekiln::streams
