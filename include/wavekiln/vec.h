// Small vectors and matrices as the host holds them. A buffer holds the same bytes, and a kernel
// sees them as `Val<Vec3f>` and the like.
#pragma once

#include <wavekiln/dtype.h>

#include <algorithm>
#include <array>
#include <utility>

namespace wavekiln {

/// Two, three or four components with no padding. Two and four are aligned to their size, up to 16
/// bytes, and move in one access; three are aligned as one.
template <Component T, std::size_t N>
struct Vec;

template <Component T>
struct alignas(2 * sizeof(T)) Vec<T, 2> {
  T x, y;

  constexpr T& operator[](std::size_t i) { return i == 0 ? x : y; }
  constexpr const T& operator[](std::size_t i) const { return i == 0 ? x : y; }
};

template <Component T>
struct Vec<T, 3> {
  T x, y, z;

  constexpr T& operator[](std::size_t i) { return i == 0 ? x : i == 1 ? y : z; }
  constexpr const T& operator[](std::size_t i) const { return i == 0 ? x : i == 1 ? y : z; }
  [[nodiscard]] constexpr Vec<T, 2> xy() const { return {x, y}; }
};

template <Component T>
struct alignas(sizeof(T) == 8 ? 16 : 4 * sizeof(T)) Vec<T, 4> {
  T x, y, z, w;

  constexpr T& operator[](std::size_t i) { return i == 0 ? x : i == 1 ? y : i == 2 ? z : w; }
  constexpr const T& operator[](std::size_t i) const {
    return i == 0 ? x : i == 1 ? y : i == 2 ? z : w;
  }
  [[nodiscard]] constexpr Vec<T, 2> xy() const { return {x, y}; }
  [[nodiscard]] constexpr Vec<T, 3> xyz() const { return {x, y, z}; }
};

/// Column-major, as in GLSL: `m[c]` is a column and `m[c][r]` an element.
template <Float T, std::size_t Rows, std::size_t Cols = Rows>
  requires(Cols >= 2 && Cols <= 4)
struct Mat {
  Vec<T, Rows> columns[Cols];

  /// Ones on the diagonal, and zeros elsewhere.
  static constexpr Mat identity() {
    Mat result{};
    for (std::size_t i = 0; i < std::min(Rows, Cols); ++i) result[i][i] = T(1);
    return result;
  }
  constexpr Vec<T, Rows>& operator[](std::size_t col) { return columns[col]; }
  constexpr const Vec<T, Rows>& operator[](std::size_t col) const { return columns[col]; }
};

// `Vec3f`, `Vec2i`, `Mat4d` and so on: f is float, d double, i int32_t, u uint32_t and b bool.
#define WK_DETAIL_ALIASES(n)               \
  using Vec##n##f = Vec<float, n>;         \
  using Vec##n##d = Vec<double, n>;        \
  using Vec##n##i = Vec<std::int32_t, n>;  \
  using Vec##n##u = Vec<std::uint32_t, n>; \
  using Vec##n##b = Vec<bool, n>;          \
  using Mat##n##f = Mat<float, n>;         \
  using Mat##n##d = Mat<double, n>;
WK_DETAIL_ALIASES(2)
WK_DETAIL_ALIASES(3)
WK_DETAIL_ALIASES(4)
#undef WK_DETAIL_ALIASES

}  // namespace wavekiln
