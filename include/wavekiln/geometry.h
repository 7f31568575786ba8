// Operators and functions of vectors, and GLSL's blending functions, for device and host values.
#pragma once

#include <wavekiln/math.h>

namespace wavekiln {

namespace detail {

template <class A>
concept Vector = VecType<TypeOf<A>>;
template <class A, class B>
concept TwoVectors = Vector<A> && std::same_as<TypeOf<A>, TypeOf<B>>;
template <class A>
inline constexpr std::size_t width_of = Form<TypeOf<A>>::width;

/// A host vector, and no device vector whose own operators would serve.
template <class... As>
concept HostVectorAmong = (Vector<As> || ...) && !((Vector<As> && Expression<As>) || ...);

/// The components that a swizzle names.
template <std::size_t Size>
struct Letters {
  consteval Letters(const char (&text)[Size]) {
    for (std::size_t i = 0; i + 1 < Size; ++i) {
      const std::size_t found = std::string_view("xyzwrgba").find(text[i]);
      indices[i] = found == std::string_view::npos ? 4 : found % 4;
      if (indices[i] >= needed) needed = indices[i] + 1;
    }
  }

  static constexpr std::size_t count = Size - 1;
  std::size_t indices[count]{};
  std::size_t needed = 0;  ///< How many components the vector must have.
};

}  // namespace detail

#define WK_DETAIL_OPERATOR(symbol, operation, Operands, compares)                    \
  template <class A, class B>                                                        \
    requires detail::HostVectorAmong<A, B> && detail::Operands<A, B>                 \
  constexpr auto operator symbol(A&& a, B&& b) {                                     \
    return detail::call<compares>(                                                   \
        detail::Operation::operation, [](auto x, auto y) { return x symbol y; }, {}, \
        std::forward<A>(a), std::forward<B>(b));                                     \
  }
#define WK_DETAIL_ASSIGNING(symbol, operation, Operands)               \
  WK_DETAIL_OPERATOR(symbol, operation, Operands, false)               \
  template <class T, std::size_t N, class B>                           \
    requires(!detail::Expression<B>) && detail::Operands<Vec<T, N>, B> \
  constexpr Vec<T, N>& operator symbol##=(Vec<T, N>& a, const B & b) { \
    return a = a symbol b;                                             \
  }
WK_DETAIL_ASSIGNING(+, add, Numbers)
WK_DETAIL_ASSIGNING(-, subtract, Numbers)
WK_DETAIL_ASSIGNING(*, multiply, Numbers)
WK_DETAIL_ASSIGNING(/, divide, Numbers)
WK_DETAIL_ASSIGNING(%, remainder, Integers)
WK_DETAIL_ASSIGNING(&, bit_and, BitPatterns)
WK_DETAIL_ASSIGNING(|, bit_or, BitPatterns)
WK_DETAIL_ASSIGNING(^, bit_xor, BitPatterns)
WK_DETAIL_ASSIGNING(<<, shift_left, Integers)
WK_DETAIL_ASSIGNING(>>, shift_right, Integers)
WK_DETAIL_OPERATOR(<, less, Numbers, true)
WK_DETAIL_OPERATOR(<=, less_equal, Numbers, true)
#undef WK_DETAIL_ASSIGNING
#undef WK_DETAIL_OPERATOR

template <class A, class B>
  requires detail::HostVectorAmong<A, B> && detail::Numbers<A, B>
constexpr auto operator>(A&& a, B&& b) {
  return std::forward<B>(b) < std::forward<A>(a);
}
template <class A, class B>
  requires detail::HostVectorAmong<A, B> && detail::Numbers<A, B>
constexpr auto operator>=(A&& a, B&& b) {
  return std::forward<B>(b) <= std::forward<A>(a);
}
template <Scalar T, std::size_t N>
constexpr bool operator==(const Vec<T, N>& a, const Vec<T, N>& b) {
  return detail::with_indices<N>([&](auto... i) { return ((a[i] == b[i]) && ...); });
}
template <Number T, std::size_t N>
constexpr Vec<T, N> operator-(const Vec<T, N>& a) {
  return detail::each<Vec<T, N>>([](T x) { return -x; }, a);
}
template <Integer T, std::size_t N>
constexpr Vec<T, N> operator~(const Vec<T, N>& a) {
  return detail::each<Vec<T, N>>([](T x) { return ~x; }, a);
}
template <std::size_t N>
constexpr Vec<bool, N> operator!(const Vec<bool, N>& a) {
  return a ^ true;
}

/// A vector of these scalars and shorter vectors: `vec(x, y, 0)`, `vec(rgb, alpha)`.
template <class... As,
          class T = Vec<detail::ElementOf<detail::Common<As...>>, (detail::width_of<As> + ...)>>
  requires detail::PiecesOf<T, As...>
constexpr auto vec(As&&... pieces) {
  if constexpr (detail::OnDevice<As...>) {
    return Val<T>(std::forward<As>(pieces)...);
  } else {
    T result{};
    std::size_t filled = 0;
    const auto append = [&]<class H>(const H& piece) {
      for (std::size_t i = 0; i < detail::width_of<H>; ++i) {
        result[filled++] = static_cast<detail::ElementOf<T>>(detail::component(piece, i));
      }
    };
    (append(pieces), ...);
    return result;
  }
}

/// `swizzle<"zyx">(v)`: two to four of the letters xyzw, or rgba.
template <detail::Letters Which, detail::Vector A>
  requires(Which.needed <= detail::width_of<A>)
constexpr auto swizzle(A&& vector, detail::Location where = detail::Location::current()) {
  const auto pick = [](const auto& v) {
    return detail::with_indices<Which.count>(
        [&](auto... i) { return wavekiln::vec(v[Which.indices[i]]...); });
  };
  return detail::formula(pick, where, std::forward<A>(vector));
}

/// `assign<"xz">(v, value)` writes those components of a variable or an element, and no others.
template <detail::Letters Which, detail::Vector A, detail::Vector B>
  requires(Which.needed <= detail::width_of<A> && Which.count == detail::width_of<B>)
constexpr void assign(A&& vector, B&& value, detail::Location where = detail::Location::current()) {
  const ValLike<A, detail::TypeOf<B>> held = std::forward<B>(value);
  for (std::size_t i = 0; i < Which.count; ++i) {
    if constexpr (detail::Expression<A>) {
      static_cast<A&&>(vector)[{Which.indices[i], where}] = held[{i, where}];
    } else {
      vector[Which.indices[i]] = held[i];
    }
  }
}

// Each is a formula of its operands a, b and c, which may be device or host values.
#define WK_DETAIL_OF_ONE(name, condition, ...)                                           \
  template <class A>                                                                     \
    requires(condition)                                                                  \
  constexpr auto name(A&& first, detail::Location where = detail::Location::current()) { \
    return detail::formula([](const auto& a) { return __VA_ARGS__; }, where,             \
                           std::forward<A>(first));                                      \
  }
#define WK_DETAIL_OF_TWO(name, condition, ...)                                              \
  template <class A, class B>                                                               \
    requires(condition)                                                                     \
  constexpr auto name(A&& first, B&& second,                                                \
                      detail::Location where = detail::Location::current()) {               \
    return detail::formula([](const auto& a, const auto& b) { return __VA_ARGS__; }, where, \
                           std::forward<A>(first), std::forward<B>(second));                \
  }

namespace detail {
template <class A, class Function>
constexpr auto fold_components(const A& vector, Function function) {
  return with_indices<width_of<A>>([&](auto... i) { return function(vector[i.value]...); });
}
}  // namespace detail

/// Whether one component holds, and whether all do.
WK_DETAIL_OF_ONE(any,
                 (detail::Vector<A> && std::same_as<detail::ElementOf<detail::TypeOf<A>>, bool>),
                 detail::fold_components(a,
                                         [](auto... x) -> ValLike<A, bool> { return (... | x); }))
WK_DETAIL_OF_ONE(all,
                 (detail::Vector<A> && std::same_as<detail::ElementOf<detail::TypeOf<A>>, bool>),
                 detail::fold_components(a,
                                         [](auto... x) -> ValLike<A, bool> { return (... & x); }))
/// These five are as in GLSL.
WK_DETAIL_OF_TWO(dot, (detail::TwoVectors<A, B> && detail::Numbers<A>),
                 detail::fold_components(a* b, [](auto... x) { return (... + x); }))
WK_DETAIL_OF_TWO(cross, (detail::TwoVectors<A, B> && detail::width_of<A> == 3),
                 swizzle<"yzx">(a) * swizzle<"zxy">(b) - swizzle<"zxy">(a) * swizzle<"yzx">(b))
WK_DETAIL_OF_ONE(length, detail::Vector<A>&& detail::Floats<A>, wavekiln::sqrt(dot(a, a)))
WK_DETAIL_OF_TWO(distance, (detail::TwoVectors<A, B> && detail::Floats<A>), length(a - b))
WK_DETAIL_OF_ONE(normalize, detail::Vector<A>&& detail::Floats<A>, a* wavekiln::rsqrt(dot(a, a)))
/// `reflect(incident, normal)`, for a normal of length 1.
WK_DETAIL_OF_TWO(reflect, (detail::TwoVectors<A, B> && detail::Floats<A>), a - 2 * dot(b, a) * b)
/// `x - floor(x)`
WK_DETAIL_OF_ONE(fract, detail::Floats<A>, a - wavekiln::floor(a))
/// -1, 0 or 1.
WK_DETAIL_OF_ONE(sign, detail::Numbers<A>,
                 cast<detail::ElementOf<detail::TypeOf<A>>>(cast<int>(a > 0) - cast<int>(a < 0)))
/// `step(edge, x)` is 0 below the edge, and 1 from there on.
WK_DETAIL_OF_TWO(step, (detail::Floats<A, B>),
                 cast<detail::ElementOf<detail::Common<A, B>>>(a <= b))
#undef WK_DETAIL_OF_ONE
#undef WK_DETAIL_OF_TWO

/// `from` where `share` is 0, and `to` where it is 1.
template <class A, class B, class C>
  requires detail::Floats<A, B, C>
constexpr auto mix(A&& from, B&& to, C&& share,
                   detail::Location where = detail::Location::current()) {
  const auto blend = [](const auto& a, const auto& b, const auto& t) {
    return a * (1 - t) + b * t;
  };
  return detail::formula(blend, where, std::forward<A>(from), std::forward<B>(to),
                         std::forward<C>(share));
}

/// Rises smoothly from 0 at `low` to 1 at `high`.
template <class A, class B, class C>
  requires detail::Floats<A, B, C>
constexpr auto smoothstep(A&& low, B&& high, C&& x,
                          detail::Location where = detail::Location::current()) {
  const auto rise = [](const auto& a, const auto& b, const auto& c) {
    const auto t = wavekiln::clamp((c - a) / (b - a), 0, 1);
    return t * t * (3 - 2 * t);
  };
  return detail::formula(rise, where, std::forward<A>(low), std::forward<B>(high),
                         std::forward<C>(x));
}

/// Both vectors have length 1, and `ratio` is the index of refraction that the ray leaves over the
/// one it enters. Total reflection gives zeros.
template <class A, class B, class C>
  requires detail::TwoVectors<A, B> && detail::Floats<A, C>
constexpr auto refract(A&& incident, B&& normal, C&& ratio,
                       detail::Location where = detail::Location::current()) {
  const auto bend = [](const auto& ray, const auto& n, const auto& eta) {
    const auto cosine = dot(n, ray);
    const auto k = 1 - eta * eta * (1 - cosine * cosine);
    return select(k < 0, 0, eta * ray - (eta * cosine + wavekiln::sqrt(k)) * n);
  };
  return detail::formula(bend, where, std::forward<A>(incident), std::forward<B>(normal),
                         std::forward<C>(ratio));
}

}  // namespace wavekiln
