// Sizes: a count given in any integer type, a tensor's shape, and the grids of a launch.
#pragma once

#include <wavekiln/dtype.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

namespace wavekiln {

namespace detail {
[[noreturn]] WK_API void refuse_negative_count(std::int64_t value);
}

/// A size that converts from any integer type. A negative one throws.
class Count {
 public:
  template <Integer T>
  constexpr Count(T value) : value_(static_cast<std::uint64_t>(value)) {
    if constexpr (std::is_signed_v<T>) {
      if (value < 0) detail::refuse_negative_count(value);
    }
  }
  constexpr operator std::uint64_t() const noexcept { return value_; }

 private:
  std::uint64_t value_;
};

/// The length of each axis, outermost first. No axes at all is a single number.
class WK_API Shape {
 public:
  /// No axes; lengths in braces; or a container of them.
  Shape() = default;
  Shape(std::initializer_list<Count> lengths) : lengths_(lengths.begin(), lengths.end()) {}
  template <class Range>
    requires Integer<typename Range::value_type>
  Shape(const Range& lengths) {
    for (const Count length : lengths) lengths_.push_back(length);
  }

  /// The number of axes.
  [[nodiscard]] std::size_t rank() const noexcept { return lengths_.size(); }
  /// The product of the lengths. Throws if it overflows.
  [[nodiscard]] std::uint64_t elements() const;
  /// Throws for an axis that the shape does not have.
  std::uint64_t operator[](std::size_t axis) const;
  [[nodiscard]] auto begin() const noexcept { return lengths_.begin(); }
  [[nodiscard]] auto end() const noexcept { return lengths_.end(); }
  bool operator==(const Shape&) const = default;

 private:
  std::vector<std::uint64_t> lengths_;
};

/// "128x64"; "scalar" for no axes.
WK_API std::string to_string(const Shape& shape);

/// A size along up to three axes.
struct Extent {
  constexpr Extent() = default;
  template <Integer T>
  constexpr Extent(T width) : x(Count(width)) {}
  constexpr Extent(Count width, Count height = 1, Count depth = 1)
      : x(width), y(height), z(depth) {}
  bool operator==(const Extent&) const = default;

  std::uint64_t x = 1;
  std::uint64_t y = 1;
  std::uint64_t z = 1;
};

/// At least this many threads: each axis is rounded up to whole workgroups of a size that suits
/// the device, so the kernel must test its index.
struct Threads {
  constexpr explicit Threads(Count x, Count y = 1, Count z = 1) : count(x, y, z) {}
  template <std::same_as<Extent> Whole>
  constexpr explicit Threads(const Whole& extent) : count(extent) {}

  Extent count;
};

/// Exactly `count` workgroups of `size` threads.
struct Groups {
  constexpr Groups(Extent group_count, Extent group_size) : count(group_count), size(group_size) {}

  Extent count;
  Extent size;
};

}  // namespace wavekiln
