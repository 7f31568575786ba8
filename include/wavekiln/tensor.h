// Device memory with a shape, strides, and an element type known at run time.
#pragma once

#include <wavekiln/buffer.h>

namespace wavekiln {

/// An array of any rank on a device. A new one is in row-major order. Copies of a `Tensor`, and its
/// views, name the same memory. An axis below 0 counts from the last, which is -1.
class WK_API Tensor {
 public:
  /// One with no memory and a size of 0, to be assigned later.
  Tensor() = default;
  /// Throws unless the memory holds exactly the shape's elements.
  Tensor(detail::Memory memory, DType type, Shape shape);
  /// Gives a buffer a shape, without copying it.
  template <Component T>
  Tensor(const Buffer<T>& buffer, Shape shape)
      : Tensor(detail::Access::memory(buffer), dtype_of<T>, std::move(shape)) {}

  /// The type of its elements.
  [[nodiscard]] DType dtype() const noexcept { return dtype_; }
  /// A temporary gives a copy, so that `for (auto length : sum(a).shape())` is safe.
  [[nodiscard]] const Shape& shape() const& noexcept { return shape_; }
  [[nodiscard]] Shape shape() const&& { return shape_; }
  /// In elements.
  [[nodiscard]] std::uint64_t size() const noexcept { return memory_.allocated() ? size_ : 0; }
  /// Where it lies.
  [[nodiscard]] Device device() const;
  /// The elements from one step along an axis to the next; 0 where the axis is broadcast.
  [[nodiscard]] std::uint64_t stride(int axis) const;
  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool is_contiguous() const noexcept { return strides_.empty(); }

  // Views. None copies anything.
  /// `count` steps along an axis from `first` on, each `step` after the last.
  [[nodiscard]] Tensor slice(int axis, Count first, Count count, Count step = 1) const;
  /// One step along an axis, without that axis.
  [[nodiscard]] Tensor select(int axis, Count index) const;
  /// Axis `i` of the result is `axes[i]` of this.
  [[nodiscard]] Tensor permute(const std::vector<int>& axes) const;
  /// With two axes swapped.
  [[nodiscard]] Tensor transposed(int first = -2, int second = -1) const;
  /// Repeats axes of length 1, and puts more in front. Nothing may write to the repeats.
  [[nodiscard]] Tensor broadcast_to(const Shape& shape) const;
  /// The memory from the first element to the last, gaps included, along one axis.
  [[nodiscard]] Tensor storage() const;
  /// Any view of `storage()`. Windows may overlap.
  [[nodiscard]] Tensor as_strided(Shape shape, std::vector<std::uint64_t> strides,
                                  Count offset = 0) const;
  /// The same bytes as another type. If its size differs, so does the length of the last axis.
  [[nodiscard]] Tensor reinterpret(DType type) const;
  /// The same elements in row-major order under another shape. Throws unless `can_view_as(shape)`.
  [[nodiscard]] Tensor view_as(const Shape& shape) const;

  /// Whether strides can express that shape, as they can for every contiguous tensor of its size.
  [[nodiscard]] bool can_view_as(const Shape& shape) const;
  /// `view_as` where it can, and otherwise a copy, as in NumPy. To write to it, call `view_as`.
  [[nodiscard]] Tensor reshape(const Shape& shape) const;
  /// This tensor if it is contiguous, and otherwise a copy that is.
  [[nodiscard]] Tensor contiguous() const;
  /// Whether the memory from its first element to its last meets that of `other`.
  [[nodiscard]] bool may_overlap(const Tensor& other) const;
  /// Whether both name the same elements at every index.
  [[nodiscard]] bool is_same_view(const Tensor& other) const;
  /// The greatest power of two, up to 16, that the first element's address is a multiple of.
  [[nodiscard]] std::uint32_t alignment() const noexcept;

  /// The same memory without its shape. Throws for another element type, or if not contiguous.
  template <Component T>
  [[nodiscard]] Buffer<T> buffer() const {
    require_type(dtype_of<T>);
    return Buffer<T>(whole_memory("buffer"));
  }

  /// Waits for earlier work, then copies to the host in row-major order. Throws for another element
  /// type.
  template <Component T>
  [[nodiscard]] std::vector<T> download() const {
    require_type(dtype_of<T>);
    return contiguous().memory_.download<T>();
  }
  /// The same for any element type, into memory of exactly the tensor's size.
  void download_bytes(std::span<std::byte> to) const { contiguous().memory_.read(to); }

  /// Queues a copy from a tensor of the same device, type and shape.
  void copy_from(const Tensor& from) const;

 private:
  friend detail::Access;

  void require_type(DType type) const;
  [[nodiscard]] const detail::Memory& whole_memory(std::string_view user) const;
  [[nodiscard]] std::size_t find_axis(std::string_view user, int axis) const;
  [[nodiscard]] std::vector<std::uint64_t> strides() const;

  detail::Memory memory_;  ///< From the first element to the last.
  DType dtype_ = DType::f32;
  Shape shape_;
  std::uint64_t size_ = 0;
  std::vector<std::uint64_t> strides_;  ///< None if it is contiguous.
};

}  // namespace wavekiln
