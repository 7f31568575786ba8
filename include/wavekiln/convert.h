// Conversions of scalars, vectors and tiles, on the device and on the host.
#pragma once

#include <wavekiln/detail/mistakes.h>

#include <bit>
#include <limits>

namespace wavekiln {

namespace detail {

template <class U, class T>
constexpr U cast_on_host(T value) {
  if constexpr (std::same_as<T, U>) {
    return value;
  } else if constexpr (!std::is_arithmetic_v<T>) {
    return cast_on_host<U>(static_cast<float>(value));
  } else if constexpr (Float<T> && Integer<U>) {
    using Limits = std::numeric_limits<U>;
    if (value >= static_cast<T>(Limits::max())) return Limits::max();
    if (value > static_cast<T>(Limits::min())) return static_cast<U>(value);
    return value <= 0 ? Limits::min() : U{0};
  } else {
    return U(static_cast<Computed<U>>(value));
  }
}

template <class U, class T>
Value cast_on_device(Value value, Location where) {
  if constexpr (std::same_as<T, U>) {
    return value;
  } else if constexpr (Float8Type<T>) {
    return cast_on_device<U, float>(from_float8(T::fraction_bits, value, where), where);
  } else if constexpr (Float8Type<U>) {
    return to_float8(U::fraction_bits, convert(DType::f32, value, where), where);
  } else {
    return convert(dtype_of<U>, value, where);
  }
}

}  // namespace detail

/// Converts a value, or each element of a vector or tile. Integers wrap. A float becomes an integer
/// by dropping its fraction and clamping to the range, and NaN becomes 0.
template <Component U, class A>
  requires Component<detail::ElementOf<detail::TypeOf<A>>>
constexpr auto cast(A&& value, detail::Location where = detail::Location::current()) {
  using T = detail::ElementOf<detail::TypeOf<A>>;
  using Result = detail::Like<detail::TypeOf<A>, U>;
  if constexpr (detail::Expression<A>) {
    return Val<Result>(
        detail::cast_on_device<U, T>(std::forward<A>(value).wavekiln_value(where), where));
  } else {
    return detail::each<Result>(detail::cast_on_host<U, T>, value);
  }
}

// clang-format off
template <Component U, detail::Advice advice = detail::Advice{WK_DETAIL_NAMED}>
void cast(detail::NamedElement auto&&) WK_DETAIL_DELETE(WK_DETAIL_NAMED);
// clang-format on

/// The same bits as another type of the same size.
template <Component U, class A, Component T = detail::ElementOf<detail::TypeOf<A>>>
  requires(sizeof(U) == sizeof(T) && !std::same_as<U, bool> && !std::same_as<T, bool>)
constexpr auto bit_cast(A&& value, detail::Location where = detail::Location::current()) {
  using Result = detail::Like<detail::TypeOf<A>, U>;
  if constexpr (detail::Expression<A>) {
    return Val<Result>(detail::reinterpret(detail::layout_of<U>.scalar,
                                           std::forward<A>(value).wavekiln_value(where), where));
  } else {
    return std::bit_cast<Result>(value);
  }
}

}  // namespace wavekiln
