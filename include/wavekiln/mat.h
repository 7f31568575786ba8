// Arithmetic of small matrices, for device and host values.
#pragma once

#include <wavekiln/geometry.h>

namespace wavekiln {

namespace detail {

template <class T>
struct MatForm {};
template <class T, std::size_t Rows, std::size_t Cols>
struct MatForm<Mat<T, Rows, Cols>> {
  using Element = T;
  static constexpr std::size_t rows = Rows;
  static constexpr std::size_t cols = Cols;
};
template <class A>
using MatOf = MatForm<TypeOf<A>>;
template <class A>
concept SmallMatrix = requires { MatOf<A>::rows; };
template <class A>
concept Square = SmallMatrix<A> && MatOf<A>::rows == MatOf<A>::cols;
template <class A, class M>
concept FactorFor = std::convertible_to<A, Operand<typename MatOf<M>::Element>>;

/// The matrix whose columns are `column(0)` and on.
template <std::size_t Cols, class Column>
constexpr auto by_columns(Column column) {
  using First = decltype(column(0));
  using Result = ValLike<First, Mat<ElementOf<TypeOf<First>>, width_of<First>, Cols>>;
  return with_indices<Cols>([&](auto... col) { return Result{column(col.value)...}; });
}

/// The vector whose components are `component(0)` and on.
template <std::size_t N, class Component>
constexpr auto by_components(Component component) {
  return with_indices<N>([&](auto... i) { return wavekiln::vec(component(i.value)...); });
}

/// The determinant of what is left of a square matrix without one row and one column, signed.
template <class M>
constexpr auto cofactor(const M& m, std::size_t row, std::size_t col) {
  constexpr std::size_t n = MatOf<M>::rows;
  const auto at = [&](std::size_t r, std::size_t c) {
    return m[c < col ? c : c + 1][r < row ? r : r + 1];
  };
  const int sign = (row + col) % 2 == 0 ? 1 : -1;
  if constexpr (n == 2) {
    return sign * at(0, 0);
  } else {
    const auto pair = [&](std::size_t a, std::size_t b) {
      return at(a, 0) * at(b, 1) - at(b, 0) * at(a, 1);
    };
    if constexpr (n == 3) {
      return sign * pair(0, 1);
    } else {
      return sign * (pair(0, 1) * at(2, 2) - pair(0, 2) * at(1, 2) + pair(1, 2) * at(0, 2));
    }
  }
}

}  // namespace detail

/// A vector counts as a column on the right, and as a row on the left.
template <detail::SmallMatrix A, class B>
  requires std::same_as<detail::TypeOf<B>,
                        Vec<typename detail::MatOf<A>::Element, detail::MatOf<A>::cols>>
constexpr auto operator*(A&& matrix, B&& column) {
  const auto product = [](const auto& m, const auto& v) {
    return detail::with_indices<detail::MatOf<A>::cols>(
        [&](auto... col) { return (... + (m[col.value] * v[col.value])); });
  };
  return detail::formula(product, {}, std::forward<A>(matrix), std::forward<B>(column));
}

template <class A, detail::SmallMatrix B>
  requires std::same_as<detail::TypeOf<A>,
                        Vec<typename detail::MatOf<B>::Element, detail::MatOf<B>::rows>>
constexpr auto operator*(A&& row, B&& matrix) {
  const auto product = [](const auto& v, const auto& m) {
    return detail::by_components<detail::MatOf<B>::cols>(
        [&](std::size_t col) { return dot(v, m[col]); });
  };
  return detail::formula(product, {}, std::forward<A>(row), std::forward<B>(matrix));
}

// `column` is column `col` of the result of operands a and b.
#define WK_DETAIL_OPERATOR(symbol, condition, Shaping, column)                           \
  template <class A, class B>                                                            \
    requires(condition)                                                                  \
  constexpr auto operator symbol(A&& first, B&& second) {                                \
    const auto result = [](const auto& a, const auto& b) {                               \
      return detail::by_columns<detail::MatOf<Shaping>::cols>(                           \
          [&](std::size_t col) { return column; });                                      \
    };                                                                                   \
    return detail::formula(result, {}, std::forward<A>(first), std::forward<B>(second)); \
  }
WK_DETAIL_OPERATOR(+,
                   (detail::SmallMatrix<A> && std::same_as<detail::TypeOf<A>, detail::TypeOf<B>>),
                   A, a[col] + b[col])
WK_DETAIL_OPERATOR(-,
                   (detail::SmallMatrix<A> && std::same_as<detail::TypeOf<A>, detail::TypeOf<B>>),
                   A, a[col] - b[col])
WK_DETAIL_OPERATOR(*, detail::MatOf<A>::cols == detail::MatOf<B>::rows, B, a* b[col])
WK_DETAIL_OPERATOR(*, (detail::FactorFor<B, A>), A, a[col] * b)
WK_DETAIL_OPERATOR(*, (detail::FactorFor<A, B>), B, a* b[col])
WK_DETAIL_OPERATOR(/, (detail::FactorFor<B, A>), A, a[col] / b)
#undef WK_DETAIL_OPERATOR

/// Its rows as columns.
template <detail::SmallMatrix A>
constexpr auto transposed(A&& matrix, detail::Location where = detail::Location::current()) {
  const auto flip = [](const auto& m) {
    return detail::by_columns<detail::MatOf<A>::rows>([&](std::size_t row) {
      return detail::by_components<detail::MatOf<A>::cols>(
          [&](std::size_t col) { return m[col][row]; });
    });
  };
  return detail::formula(flip, where, std::forward<A>(matrix));
}

/// By cofactors.
template <detail::Square A>
constexpr auto determinant(A&& matrix, detail::Location where = detail::Location::current()) {
  const auto expand = [](const auto& m) {
    return dot(m[0], detail::by_components<detail::MatOf<A>::rows>(
                         [&](std::size_t row) { return detail::cofactor(m, row, 0); }));
  };
  return detail::formula(expand, where, std::forward<A>(matrix));
}

/// By cofactors, so a singular matrix gives infinities or NaNs.
template <detail::Square A>
constexpr auto inverse(A&& matrix, detail::Location where = detail::Location::current()) {
  const auto invert = [](const auto& m) {
    constexpr std::size_t n = detail::MatOf<A>::rows;
    const auto adjugate = detail::by_columns<n>([&](std::size_t col) {
      return detail::by_components<n>(
          [&](std::size_t row) { return detail::cofactor(m, col, row); });
    });
    return adjugate * (1 / determinant(m));
  };
  return detail::formula(invert, where, std::forward<A>(matrix));
}

}  // namespace wavekiln
