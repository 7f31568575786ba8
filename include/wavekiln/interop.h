// Sharing memory and streams with other code, without a copy: host memory on `cpu` and `simulated`,
// device memory and streams on `cuda` and `hip`. Elsewhere these throw `unsupported`.
#pragma once

#include <wavekiln/queue.h>

namespace wavekiln {

/// What a pointer that is shared with a device points into.
enum class AddressSpace : std::uint8_t { none, host, cuda, hip };
/// `none` for a device that shares nothing.
WK_API AddressSpace address_space(const Device& device) noexcept;

struct WrapOptions {
  /// In elements, one for each axis. Without them, row-major order.
  std::vector<std::uint64_t> strides{};
  /// Kept until the last handle is gone and all work on the memory is done. A later call on the
  /// device then lets go of it. Without one, letting go of the last handle waits for that work.
  std::shared_ptr<const void> owner{};
};

/// A tensor over the caller's memory, which is aligned for its element type.
WK_API Tensor wrap(const Device& device, void* address, DType type, const Shape& shape,
                   const WrapOptions& options = {});

namespace detail {
WK_API Memory wrap_memory(const Device& device, void* address, const Layout& element,
                          std::uint64_t elements, std::shared_ptr<const void> owner);
WK_API void* address_of(const Memory& memory);
}  // namespace detail

/// The same as a buffer of `size` elements.
template <Storable T>
Buffer<T> wrap(const Device& device, T* address, Count size,
               std::shared_ptr<const void> owner = {}) {
  return Buffer<T>(
      detail::wrap_memory(device, address, detail::layout_of<T>, size, std::move(owner)));
}

/// Where the first element lies, for as long as a handle lives. Neither waits: order the other
/// code's use with `synchronize`, or with a stream.
WK_API void* address_of(const Tensor& tensor);
template <Storable T>
T* address_of(const Buffer<T>& buffer) {
  return static_cast<T*>(detail::address_of(detail::Access::memory(buffer)));
}

/// A queue whose work goes to the caller's `cudaStream_t` or `hipStream_t`, in order with the
/// caller's own. Null is the legacy default stream. The stream must outlive the queue's handles,
/// though not its work. Neither making one nor letting go of it waits.
WK_API Queue wrap_stream(const Device& device, void* stream);

/// The `cudaStream_t` or `hipStream_t` under a queue.
WK_API void* stream_of(const Queue& queue);

/// For other code that is about to use `tensor` on the stream of `queue`: what that code queues
/// there next starts after our work on the tensor, on any queue. The host does not wait.
WK_API void hand_over(const Tensor& tensor, const Queue& queue);
/// For other code that has used it there: our later work on the tensor, on any queue, and the reuse
/// of its memory, start after what the stream holds now. The host does not wait.
WK_API void take_back(const Tensor& tensor, const Queue& queue);

}  // namespace wavekiln
