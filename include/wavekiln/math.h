// Mathematical functions. Each takes device or host values, and works on vectors and tiles element
// by element.
#pragma once

#include <wavekiln/convert.h>

#include <cmath>

namespace wavekiln {

namespace detail {

template <Integer T>
constexpr T reversed_bits(T x) {
  std::uint64_t result = 0;
  for (std::size_t i = 0; i < sizeof(T) * 8; ++i) result = result << 1 | ((x >> i) & 1);
  return static_cast<T>(result);
}

WK_API std::uint64_t high_product(DType type, std::uint64_t a, std::uint64_t b) noexcept;

template <Integer T>
constexpr auto as_unsigned(T x) {
  return static_cast<std::make_unsigned_t<T>>(x);
}

template <class T>
constexpr T magnitude(T x) {
  if constexpr (Float<T>) {
    return std::abs(x);
  } else {
    return x > 0 ? x : static_cast<T>(0 - as_unsigned(x));
  }
}

}  // namespace detail

// `host` is the result for host scalars x and y.
#define WK_DETAIL_UNARY(name, operation, Operands, host)                                       \
  template <class A>                                                                           \
    requires detail::Operands<A>                                                               \
  constexpr auto name(A&& a, detail::Location where = detail::Location::current()) {           \
    return detail::call(                                                                       \
        detail::Operation::operation, [](auto x) { return host; }, where, std::forward<A>(a)); \
  }                                                                                            \
  WK_DETAIL_REFUSE(WK_DETAIL_NAMED, void name(detail::NamedElement auto&&));
#define WK_DETAIL_BINARY(name, Operands, compares, host)                                         \
  template <class A, class B>                                                                    \
    requires detail::Operands<A, B>                                                              \
  constexpr auto name(A&& a, B&& b, detail::Location where = detail::Location::current()) {      \
    return detail::call<compares>(                                                               \
        detail::Operation::name, [](auto x, auto y) { return host; }, where, std::forward<A>(a), \
        std::forward<B>(b));                                                                     \
  }                                                                                              \
  WK_DETAIL_REFUSE_PAIR(WK_DETAIL_NAMED, name, detail::NamedElement<A> || detail::NamedElement<B>);
#define WK_DETAIL_AS_IN_C(name) WK_DETAIL_UNARY(name, name, Floats, std::name(x))

// For floats, as in C, but for the few that say otherwise.
WK_DETAIL_AS_IN_C(sqrt)
WK_DETAIL_AS_IN_C(cbrt)
WK_DETAIL_AS_IN_C(exp)
WK_DETAIL_AS_IN_C(exp2)
WK_DETAIL_AS_IN_C(expm1)
WK_DETAIL_AS_IN_C(log)
WK_DETAIL_AS_IN_C(log2)
WK_DETAIL_AS_IN_C(log10)
WK_DETAIL_AS_IN_C(log1p)
WK_DETAIL_AS_IN_C(sin)
WK_DETAIL_AS_IN_C(cos)
WK_DETAIL_AS_IN_C(tan)
WK_DETAIL_AS_IN_C(asin)
WK_DETAIL_AS_IN_C(acos)
WK_DETAIL_AS_IN_C(atan)
WK_DETAIL_AS_IN_C(sinh)
WK_DETAIL_AS_IN_C(cosh)
WK_DETAIL_AS_IN_C(tanh)
WK_DETAIL_AS_IN_C(asinh)
WK_DETAIL_AS_IN_C(acosh)
WK_DETAIL_AS_IN_C(atanh)
WK_DETAIL_AS_IN_C(erf)
WK_DETAIL_AS_IN_C(floor)
WK_DETAIL_AS_IN_C(ceil)
WK_DETAIL_AS_IN_C(trunc)
/// To the nearest whole number, ties to even.
WK_DETAIL_AS_IN_C(rint)
/// To the nearest whole number, ties away from zero.
WK_DETAIL_AS_IN_C(round)
/// `1 / sqrt(x)`
WK_DETAIL_UNARY(rsqrt, rsqrt, Floats, 1 / std::sqrt(x))
/// Of integers too, whose least stays as it is.
WK_DETAIL_UNARY(abs, abs, Numbers, detail::magnitude(x))
WK_DETAIL_BINARY(pow, Floats, false, std::pow(x, y))
WK_DETAIL_BINARY(atan2, Floats, false, std::atan2(x, y))
WK_DETAIL_BINARY(hypot, Floats, false, std::hypot(x, y))
WK_DETAIL_BINARY(copysign, Floats, false, std::copysign(x, y))
/// Where one side of `min` or `max` is NaN, the result is the other.
WK_DETAIL_BINARY(min, Numbers, false, y < x || std::isnan(x) ? y : x)
WK_DETAIL_BINARY(max, Numbers, false, x < y || std::isnan(x) ? y : x)
/// Component by component, where `==` and `!=` compare whole vectors.
WK_DETAIL_BINARY(equal, Scalars, true, x == y)
WK_DETAIL_BINARY(not_equal, Scalars, true, x != y)

// These give their operand's type. Counts of zeros give the width for 0.
WK_DETAIL_UNARY(popcount, popcount, Integers, std::popcount(detail::as_unsigned(x)))
WK_DETAIL_UNARY(countl_zero, countl_zero, Integers, std::countl_zero(detail::as_unsigned(x)))
WK_DETAIL_UNARY(countr_zero, countr_zero, Integers, std::countr_zero(detail::as_unsigned(x)))
WK_DETAIL_UNARY(bit_reverse, bit_reverse, Integers, detail::reversed_bits(x))
/// The upper half of the full product.
WK_DETAIL_BINARY(multiply_high, Integers, false, detail::high_product(dtype_of<decltype(x)>, x, y))

/// A GPU's own approximations, for `float`. They are several times quicker, and hold their bounds
/// only for ordinary arguments: angles within a turn, and no NaNs, infinities or denormals.
namespace fast {
WK_DETAIL_UNARY(sin, fast_sin, Floats, std::sin(x))
WK_DETAIL_UNARY(cos, fast_cos, Floats, std::cos(x))
WK_DETAIL_UNARY(exp2, fast_exp2, Floats, std::exp2(x))
WK_DETAIL_UNARY(log2, fast_log2, Floats, std::log2(x))
WK_DETAIL_UNARY(exp, fast_exp, Floats, std::exp(x))
WK_DETAIL_UNARY(log, fast_log, Floats, std::log(x))
}  // namespace fast

#undef WK_DETAIL_AS_IN_C
#undef WK_DETAIL_UNARY
#undef WK_DETAIL_BINARY

#define WK_DETAIL_TEST(name)                                                                      \
  template <class A>                                                                              \
    requires detail::Floats<A>                                                                    \
  constexpr auto name(A&& a, detail::Location where = detail::Location::current()) {              \
    return detail::call<true>(                                                                    \
        detail::Operation::name, [](auto x) { return std::name(x); }, where, std::forward<A>(a)); \
  }
WK_DETAIL_TEST(isnan)
WK_DETAIL_TEST(isinf)
WK_DETAIL_TEST(isfinite)
#undef WK_DETAIL_TEST

/// `a * b + c`, rounded once where the device can do that.
template <class A, class B, class C>
  requires detail::Floats<A, B, C>
constexpr auto fma(A&& a, B&& b, C&& c, detail::Location where = detail::Location::current()) {
  return detail::call(
      detail::Operation::fma, [](auto x, auto y, auto z) { return std::fma(x, y, z); }, where,
      std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

/// `x` times 2 to the power of an `int32_t`.
template <class A, class B>
  requires detail::Floats<A> &&
           std::convertible_to<B, detail::Operand<detail::Like<detail::TypeOf<A>, std::int32_t>>>
constexpr auto ldexp(A&& x, B&& exponent, detail::Location where = detail::Location::current()) {
  using T = detail::TypeOf<A>;
  if constexpr (detail::OnDevice<A, B>) {
    return detail::record<T>(
        detail::Operation::ldexp, where, detail::Operand<T>(std::forward<A>(x), where).value,
        detail::Operand<detail::Like<T, std::int32_t>>(std::forward<B>(exponent), where).value);
  } else {
    const auto scale = [](auto size, int power) {
      return std::ldexp(static_cast<detail::Computed<decltype(size)>>(size), power);
    };
    return detail::each<T>(scale, x, exponent);
  }
}

/// `min(max(x, low), high)`
template <class A, class B, class C>
  requires detail::Numbers<A, B, C>
constexpr auto clamp(A&& x, B&& low, C&& high,
                     detail::Location where = detail::Location::current()) {
  return wavekiln::min(wavekiln::max(std::forward<A>(x), std::forward<B>(low), where),
                       std::forward<C>(high), where);
}

/// `condition ? a : b`, except that both sides are computed.
template <class C, class A, class B>
  requires std::same_as<detail::ElementOf<detail::TypeOf<C>>, bool> && detail::Meet<A, B> &&
           Component<detail::ElementOf<detail::Common<A, B>>>
constexpr auto select(C&& condition, A&& a, B&& b,
                      detail::Location where = detail::Location::current()) {
  using Sides = detail::Common<A, B>;
  using Element = detail::ElementOf<Sides>;
  using T = std::conditional_t<std::same_as<Sides, Element>,
                               detail::Like<detail::TypeOf<C>, Element>, Sides>;
  if constexpr (detail::OnDevice<C, A, B>) {
    return detail::record<T>(
        detail::Operation::select, where,
        detail::Operand<detail::Like<T, bool>>(std::forward<C>(condition), where).value,
        detail::Operand<T>(std::forward<A>(a), where).value,
        detail::Operand<T>(std::forward<B>(b), where).value);
  } else {
    const auto pick = [](bool first, auto x, auto y) {
      return first ? static_cast<Element>(x) : static_cast<Element>(y);
    };
    return detail::each<T>(pick, condition, a, b);
  }
}

}  // namespace wavekiln
