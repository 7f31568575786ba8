// Buffers and tensors that belong to a `Dispatcher`, and so to no one device.
#pragma once

#include <wavekiln/tensor.h>

namespace wavekiln {

class Dispatcher;

namespace detail {

struct ManagedHandle;

/// What both kinds of handle share. All of it throws for one that was default-constructed.
class WK_API Managed {
 public:
  Managed() = default;
  explicit Managed(std::shared_ptr<ManagedHandle> handle) : handle_(std::move(handle)) {}

  [[nodiscard]] const ManagedHandle& handle() const;
  [[nodiscard]] Dispatcher dispatcher() const;
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] std::uint64_t bytes() const;
  void require_type(DType type) const;
  /// The present contents, or those of the last commit.
  void read(std::span<std::byte> to, bool committed) const;
  void write(std::span<const std::byte> from) const;

  template <Storable T>
  [[nodiscard]] std::vector<T> values(bool committed) const {
    return read_values<T>(bytes(), [&](std::span<std::byte> to) { read(to, committed); });
  }

 private:
  std::shared_ptr<ManagedHandle> handle_;
};

}  // namespace detail

/// Copies of a `ManagedBuffer` name the same data.
template <Storable T>
class ManagedBuffer {
 public:
  ManagedBuffer() = default;
  explicit ManagedBuffer(detail::Managed data) : memory_(std::move(data)) {}

  /// In elements.
  [[nodiscard]] std::uint64_t size() const { return memory_.bytes() / sizeof(T); }

  /// Waits for earlier work, then copies to the host.
  [[nodiscard]] std::vector<T> download() const { return memory_.values<T>(false); }
  /// What it held at the last commit, or when it was made if that is later. It needs no device.
  [[nodiscard]] std::vector<T> committed() const { return memory_.values<T>(true); }
  /// Replaces the contents, as one more step of the work.
  void upload(std::span<const T> from) const { memory_.write(std::as_bytes(from)); }

 private:
  friend detail::Access;

  detail::Managed memory_;
};

/// The same with a shape, and an element type known at run time.
class ManagedTensor {
 public:
  ManagedTensor() = default;
  explicit ManagedTensor(detail::Managed data) : memory_(std::move(data)) {}

  /// These three are as for a `Tensor`. The shape lasts as long as any handle to the data.
  [[nodiscard]] DType dtype() const { return memory_.dtype(); }
  [[nodiscard]] const Shape& shape() const { return memory_.shape(); }
  [[nodiscard]] std::uint64_t size() const { return shape().elements(); }
  /// The one that it belongs to.
  [[nodiscard]] inline Dispatcher dispatcher() const;

  /// These three are as for a `ManagedBuffer`, and throw for another element type.
  template <Component T>
  [[nodiscard]] std::vector<T> download() const {
    memory_.require_type(dtype_of<T>);
    return memory_.values<T>(false);
  }
  template <Component T>
  [[nodiscard]] std::vector<T> committed() const {
    memory_.require_type(dtype_of<T>);
    return memory_.values<T>(true);
  }
  template <detail::HostData Range>
  void upload(const Range& from) const {
    memory_.require_type(dtype_of<std::ranges::range_value_t<Range>>);
    memory_.write(detail::bytes_of(from));
  }

 private:
  friend detail::Access;

  detail::Managed memory_;
};

}  // namespace wavekiln
