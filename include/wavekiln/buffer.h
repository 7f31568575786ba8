// Device memory with an element type known at compile time.
#pragma once

#include <wavekiln/detail/access.h>
#include <wavekiln/detail/layout.h>
#include <wavekiln/shape.h>

#include <memory>
#include <ranges>
#include <span>
#include <vector>

namespace wavekiln {

class Device;
template <Storable T>
class HostBuffer;

namespace detail {

struct Block;

/// Has `read` fill a vector of that many bytes.
template <Storable T>
std::vector<T> read_values(std::uint64_t bytes, const auto& read) {
  // std::vector<bool> packs its bits, so booleans pass through bytes.
  std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> host(bytes / sizeof(T));
  read(std::as_writable_bytes(std::span(host)));
  if constexpr (std::same_as<T, bool>) {
    return {host.begin(), host.end()};
  } else {
    return host;
  }
}

/// A run of untyped memory, shared by the buffers and tensors that name it.
class WK_API Memory {
 public:
  Memory() = default;
  explicit Memory(std::shared_ptr<Block> block);

  [[nodiscard]] bool allocated() const noexcept { return block_ != nullptr; }
  [[nodiscard]] std::uint64_t offset() const noexcept { return allocated() ? offset_ : 0; }
  [[nodiscard]] std::uint64_t bytes() const noexcept { return allocated() ? bytes_ : 0; }
  /// The rest throw for memory that was never allocated.
  [[nodiscard]] Device device() const;
  [[nodiscard]] const std::shared_ptr<Block>& block() const;
  [[nodiscard]] Memory view(std::uint64_t first, std::uint64_t count,
                            std::uint64_t element_bytes) const;
  /// Both sides of a copy must have the same size.
  void read(std::span<std::byte> to) const;
  void write(std::span<const std::byte> from) const;
  void copy_from(const Memory& from) const;
  /// Of pinned memory, once its copies are done.
  [[nodiscard]] std::byte* on_host() const;

  template <Storable T>
  [[nodiscard]] std::vector<T> download() const {
    return read_values<T>(bytes(), [&](std::span<std::byte> to) { read(to); });
  }

 private:
  std::shared_ptr<Block> block_;
  std::uint64_t offset_ = 0;
  std::uint64_t bytes_ = 0;
};

template <class Range>
concept HostData =
    std::ranges::contiguous_range<const Range> && std::ranges::sized_range<const Range> &&
    Storable<std::ranges::range_value_t<Range>>;

template <class Range>
concept HostDataWithNoLayout =
    std::ranges::contiguous_range<const Range> && !Storable<std::ranges::range_value_t<Range>>;

template <HostData Range>
std::span<const std::byte> bytes_of(const Range& range) {
  return std::as_bytes(std::span(std::ranges::data(range), std::ranges::size(range)));
}

}  // namespace detail

/// An array on a device. Copies of a `Buffer` name the same memory, which lives until the last of
/// them is gone and all work on it is done.
template <Storable T>
class Buffer {
 public:
  /// One with no memory and a size of 0, to be assigned later. Any other use throws.
  Buffer() = default;
  explicit Buffer(detail::Memory memory) : memory_(std::move(memory)) {}

  /// In elements.
  [[nodiscard]] std::uint64_t size() const noexcept { return memory_.bytes() / sizeof(T); }
  /// Where it lies.
  [[nodiscard]] Device device() const;

  /// `count` of the elements from `first` on, as a buffer that names the same memory.
  [[nodiscard]] Buffer view(Count first, Count count) const {
    return Buffer(memory_.view(first, count, sizeof(T)));
  }

  /// Waits for earlier work, then copies to the host.
  [[nodiscard]] std::vector<T> download() const { return memory_.download<T>(); }
  /// The same, into memory of the caller's, which must have the buffer's size.
  void download(std::span<T> to) const { memory_.read(std::as_writable_bytes(to)); }

  /// Replaces the contents, after earlier work. `from` must have the buffer's size.
  void upload(std::span<const T> from) const { memory_.write(std::as_bytes(from)); }

  /// Both queue a copy of as many elements, which lie elsewhere and belong to the same device.
  void copy_from(const Buffer& from) const { memory_.copy_from(from.memory_); }
  void copy_from(const HostBuffer<T>& from) const {
    memory_.copy_from(detail::Access::memory(from));
  }

 private:
  friend detail::Access;

  detail::Memory memory_;
};

/// An array in pinned host memory, which its device copies to and from while the host goes on.
/// Copies of a `HostBuffer` name the same memory.
template <Storable T>
class HostBuffer {
 public:
  /// One with no memory, to be assigned later.
  HostBuffer() = default;
  explicit HostBuffer(detail::Memory memory) : memory_(std::move(memory)) {}

  /// In elements.
  [[nodiscard]] std::uint64_t size() const noexcept { return memory_.bytes() / sizeof(T); }
  /// `count` of the elements from `first` on, in the same memory.
  [[nodiscard]] HostBuffer view(Count first, Count count) const {
    return HostBuffer(memory_.view(first, count, sizeof(T)));
  }

  /// Waits for the queued copies that touch these elements. Ask again after queueing another. The
  /// span lasts as long as any handle to the memory.
  [[nodiscard]] std::span<T> span() const {
    return {reinterpret_cast<T*>(memory_.on_host()), static_cast<std::size_t>(size())};
  }

  /// Queues a copy of as many elements.
  void copy_from(const Buffer<T>& from) const { memory_.copy_from(detail::Access::memory(from)); }

 private:
  friend detail::Access;

  detail::Memory memory_;
};

}  // namespace wavekiln
