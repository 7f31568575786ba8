// Memory as a kernel sees it: buffers, arrays of a workgroup or of one thread, and atomics.
#pragma once

#include <wavekiln/value.h>

namespace wavekiln {

namespace detail {

template <Storable T, Storage Where>
class FixedArray {
 public:
  explicit FixedArray(Count size, Location where = Location::current())
      : array_(declare_array(Where, layout_of<T>, size, where)),
        size_(static_cast<std::uint32_t>(size)) {}
  // A copy names the same array, which nobody would expect of a local one. An assignment would
  // happen once, on the host, whatever device branch or loop it stood in.
  FixedArray(const FixedArray&)
    requires(Where == Storage::workgroup)
  = default;
  FixedArray(FixedArray&&) noexcept = default;
  FixedArray& operator=(const FixedArray&) = delete;

  Ref<T> operator[](Index index) const {
    return {element(array_, index.value, index.where), index.where};
  }
  [[nodiscard]] std::uint32_t size() const { return size_; }

 private:
  Value array_;
  std::uint32_t size_;
};

template <class T>
concept AtomicInteger = Integer<T> && sizeof(T) >= 4;

}  // namespace detail

/// A kernel's parameter for a buffer. With the usual 32-bit `Size` it takes up to 2^31 - 1
/// elements; `Span<T, uint64_t>` takes any buffer.
template <class T, class Size = std::uint32_t>
class Span {
  static_assert(Storable<std::remove_const_t<T>>,
                "a Span cannot hold this type; for a struct, write WK_STRUCT(Name, fields...)");
  static_assert(std::same_as<Size, std::uint32_t> || std::same_as<Size, std::uint64_t>);

 public:
  Span(detail::Value array, detail::Value size) : array_(array), size_(size) {}
  Span(const Span&) = default;
  Span& operator=(const Span&) = delete;  // As for arrays.
  operator Span<const T, Size>() const { return {array_, size_}; }

  Ref<T> operator[](detail::Index index) const {
    // A 32-bit index counts as signed, which only a narrow span's limit makes harmless.
    if constexpr (sizeof(Size) == 8)
      index.value = detail::convert(DType::u64, index.value, index.where);
    return {detail::element(array_, index.value, index.where), index.where};
  }
  /// In elements.
  [[nodiscard]] Val<Size> size() const { return Val<Size>(size_); }

 private:
  detail::Value array_;
  detail::Value size_;
};

/// An array that the threads of a workgroup share. It starts with no defined contents.
template <Storable T>
using Shared = detail::FixedArray<T, detail::Storage::workgroup>;

/// An array of one thread's own. It starts with no defined contents.
template <Storable T>
using Local = detail::FixedArray<T, detail::Storage::thread>;

// Each atomic updates an element of a buffer or shared array and gives the value it had before.
// None orders other accesses.
#define WK_DETAIL_ATOMIC(name, operation, condition)                                           \
  template <class T>                                                                           \
    requires(!std::is_const_v<T> && (condition))                                               \
  Val<T> name(Ref<T>&& element, detail::Operand<std::type_identity_t<T>> value) {              \
    return Val<T>(detail::atomic(detail::Operation::operation, detail::Access::place(element), \
                                 value.value, value.where));                                   \
  }
WK_DETAIL_ATOMIC(atomic_add, add, Number<T> && sizeof(T) >= 4)
WK_DETAIL_ATOMIC(atomic_min, min, detail::AtomicInteger<T>)
WK_DETAIL_ATOMIC(atomic_max, max, detail::AtomicInteger<T>)
WK_DETAIL_ATOMIC(atomic_and, bit_and, detail::AtomicInteger<T>)
WK_DETAIL_ATOMIC(atomic_or, bit_or, detail::AtomicInteger<T>)
WK_DETAIL_ATOMIC(atomic_xor, bit_xor, detail::AtomicInteger<T>)
WK_DETAIL_ATOMIC(atomic_exchange, exchange, detail::AtomicInteger<T>)
#undef WK_DETAIL_ATOMIC

/// Stores `desired` if the element equals `expected`.
template <class T>
  requires(!std::is_const_v<T> && detail::AtomicInteger<T>)
Val<T> atomic_compare_exchange(Ref<T>&& element, detail::Operand<std::type_identity_t<T>> expected,
                               detail::Operand<std::type_identity_t<T>> desired) {
  return Val<T>(detail::compare_exchange(detail::Access::place(element), expected.value,
                                         desired.value, desired.where));
}

}  // namespace wavekiln
