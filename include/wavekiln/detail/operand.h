// What may stand where a device value is wanted, and the operators that take it.
#pragma once

#include <wavekiln/detail/refuse.h>
#include <wavekiln/detail/trace.h>

namespace wavekiln {

/// Names the type of a two-dimensional block of `T`, as in `Val<Tile<float>>`.
template <Component T>
struct Tile {};

template <class T>
class Val;

namespace detail {

template <class T>
struct Form {
  using Element = T;
  template <class U>
  using With = U;
  static constexpr std::size_t width = 1;
};
template <class T>
struct Form<Tile<T>> {
  using Element = T;
  template <class U>
  using With = Tile<U>;
  static constexpr std::size_t width = 0;
};
template <class T, std::size_t N>
struct Form<Vec<T, N>> {
  using Element = T;
  template <class U>
  using With = Vec<U, N>;
  static constexpr std::size_t width = N;
};
template <class T>
using ElementOf = typename Form<T>::Element;
/// `U`, or a tile or vector of `U` if `T` is one.
template <class T, class U>
using Like = typename Form<T>::template With<U>;
template <class T>
concept TileType = Form<T>::width == 0;
template <class T>
concept VecType = Form<T>::width > 1;
template <class T>
concept Bitwise = std::integral<ElementOf<T>>;

/// A tile moves as its elements do.
template <class T>
inline constexpr const Layout& moved_as =
    layout_of<std::conditional_t<TileType<T>, ElementOf<T>, T>>;

/// Something that has a value on the device. An element of memory counts only as a temporary, so
/// that `auto t = buffer[i]` cannot turn into a load at some later point. The member's name is
/// one that no field of a user's struct has.
template <class A>
concept Expression = requires(A&& a) { std::forward<A>(a).wavekiln_value(Location{}); };
template <class... As>
concept OnDevice = (Expression<As> || ...);
/// A `Val`, `Var` or `Ref`, whether or not it may be read.
template <class A>
concept Traced = Expression<std::remove_cvref_t<A>>;
template <class A>
concept NamedElement = Traced<A> && !Expression<A>;

template <class A>
struct Held {
  using Type = std::remove_cvref_t<A>;
};
template <Expression A>
struct Held<A> {
  using Type = typename std::remove_cvref_t<A>::Type;
};
/// The type of a host value, or the one that a device value holds.
template <class A>
using TypeOf = typename Held<A>::Type;
template <class A, class T>
concept ExpressionOf = Expression<A> && std::same_as<TypeOf<A>, T>;

/// A host number or enumerator that may stand for a `T`: fractions never turn into integers
/// unasked.
template <class H, class T>
concept LiteralFor = (Float<T> && Number<H>) || (Integer<T> && Integer<SeenAs<H>>) ||
                     (std::same_as<T, bool> && std::same_as<H, bool>);

template <class T>
struct Operand;

/// The type of the piece `A` at position `I` of a `T`. Shorter vectors may be pieces of a vector.
template <class T, std::size_t I, class A>
struct Piece {
  using Type = typename Describe<T>::template Part<I>;
};
template <class T, std::size_t N, std::size_t I, class A>
struct Piece<Vec<T, N>, I, A> {
  using Type = Like<TypeOf<A>, T>;
};

template <class T, class... As, std::size_t... I>
consteval bool pieces_fit(std::index_sequence<I...> /*positions*/) {
  return (std::convertible_to<As, Operand<typename Piece<T, I, As>::Type>> && ...);
}
template <class T, class... As>
concept PiecesOf =
    sizeof...(As) > 1 && Composite<T> &&
    ((VecType<T> ? Form<TypeOf<As>>::width : 1) +
     ...) == layout_of<T>.count&& pieces_fit<T, As...>(std::index_sequence_for<As...>{});

/// An operand of type `T` with the line it was written on. A scalar may stand for a tile or vector.
template <class T>
struct Operand {
  template <class A>
    requires ExpressionOf<A, T> || ExpressionOf<A, ElementOf<T>>
  Operand(A&& expression, Location line = Location::current())
      : value(widened(std::forward<A>(expression).wavekiln_value(line), line)), where(line) {}
  template <LiteralFor<ElementOf<T>> H>
  Operand(H literal, Location line = Location::current())
      : value(widened(constant(dtype_of<ElementOf<T>>, literal, line), line)), where(line) {}
  template <std::same_as<T> H>
    requires Composite<H>
  Operand(const H& host, Location line = Location::current())
      : value(composite_constant(layout_of<T>, &host, line)), where(line) {}
  template <class... As>
    requires PiecesOf<T, As...>
  Operand(As&&... pieces)
      : value(assembled(std::index_sequence_for<As...>{}, std::forward<As>(pieces)...)) {}
  // clang-format off
  WK_DETAIL_REFUSE(WK_DETAIL_NAMED, Operand(NamedElement auto&& element)
                   requires ExpressionOf<std::remove_cvref_t<decltype(element)>, T> ||
                            ExpressionOf<std::remove_cvref_t<decltype(element)>, ElementOf<T>>);
  // clang-format on

  Value value;
  Location where;

 private:
  static Value widened(Value given, [[maybe_unused]] Location line) {
    if constexpr (VecType<T>) return broadcast(given, Form<T>::width, line);
    return given;
  }
  template <std::size_t... I, class... As>
  static Value assembled(std::index_sequence<I...> /*positions*/, As&&... pieces) {
    return assemble(layout_of<T>, std::array{Operand<typename Piece<T, I, As>::Type>(
                                                 std::forward<As>(pieces), Location{})
                                                 .value...});
  }
};

/// A value of either side that cannot stand for a `T`.
template <class A, class T>
concept Unfit = (Expression<A> || Storable<TypeOf<A>>) && !std::convertible_to<A, Operand<T>>;

/// An index of any integer type.
struct Index {
  template <Expression A>
    requires Integer<TypeOf<A>>
  Index(A&& expression, Location line = Location::current())
      : value(std::forward<A>(expression).wavekiln_value(line)), where(line) {}
  template <Integer H>
  Index(H literal, Location line = Location::current())
      : value(constant(Count(literal) <= INT32_MAX ? DType::u32 : DType::u64, literal, line)),
        where(line) {}
  WK_DETAIL_REFUSE(WK_DETAIL_NAMED, Index(NamedElement auto&&));

  Value value;
  Location where;
};

/// The count of a shift of a `T`, which may be of any integer type.
template <class T>
struct ShiftCount : Operand<T> {
  using Operand<T>::Operand;
  template <Expression A>
    requires(Integer<TypeOf<A>> && !std::same_as<TypeOf<A>, ElementOf<T>>)
  ShiftCount(A&& count, Location line = Location::current())
      : Operand<T>(Val<ElementOf<T>>(convert(dtype_of<ElementOf<T>>,
                                             std::forward<A>(count).wavekiln_value(line), line)),
                   line) {}
};

template <class Result, class... Values>
Val<Result> record(Operation operation, Location where, Values... operands) {
  return Val<Result>(apply(operation, std::array<Value, sizeof...(Values)>{operands...}, where));
}

/// Every device value has `Base` as a base, by which operators in this namespace are found. Most
/// are in mistakes.h. These outrank the built-in ones, which the deleted conversion to `bool`
/// brings in.
namespace mistakes {
struct Base {};

template <ExpressionOf<bool> A>
Val<TypeOf<A>> operator!(A&& a) {
  return record<TypeOf<A>>(Operation::bit_not, {}, std::forward<A>(a).wavekiln_value({}));
}
// clang-format off
WK_DETAIL_REFUSE(WK_DETAIL_NAMED, void operator!(NamedElement auto&&));
WK_DETAIL_REFUSE_PAIR("&& could not short-circuit: write (a) & (b), or and_then",
                      operator&&, Traced<A> || Traced<B>);
WK_DETAIL_REFUSE_PAIR("|| could not short-circuit: write (a) | (b), or or_else",
                      operator||, Traced<A> || Traced<B>);
// clang-format on
}  // namespace mistakes

/// The operators of everything that has a value of type `T`. Both sides have the same element
/// type; `cast` converts.
template <class T>
class Operators : mistakes::Base {
  using In = Operand<T>;
  using Truth = Like<T, bool>;
  /// Vectors are equal or not as a whole.
  using Sameness = std::conditional_t<VecType<T>, bool, Truth>;

#define WK_DETAIL_BINARY(symbol, Result, operation, first, second, condition)            \
  friend Val<Result> operator symbol(In a, In b)                                         \
    requires(condition)                                                                  \
  {                                                                                      \
    return record<Result>(Operation::operation, a.where, (first).value, (second).value); \
  }
  WK_DETAIL_BINARY(+, T, add, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(-, T, subtract, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(*, T, multiply, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(/, T, divide, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(%, T, remainder, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(&, T, bit_and, a, b, Bitwise<T>)
  WK_DETAIL_BINARY(|, T, bit_or, a, b, Bitwise<T>)
  WK_DETAIL_BINARY(^, T, bit_xor, a, b, Bitwise<T>)
  WK_DETAIL_BINARY(==, Sameness, all_equal, a, b, Scalar<ElementOf<T>>)
  WK_DETAIL_BINARY(!=, Sameness, any_differs, a, b, Scalar<ElementOf<T>>)
  WK_DETAIL_BINARY(<, Truth, less, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(<=, Truth, less_equal, a, b, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(>, Truth, less, b, a, Number<ElementOf<T>>)
  WK_DETAIL_BINARY(>=, Truth, less_equal, b, a, Number<ElementOf<T>>)
#undef WK_DETAIL_BINARY

  friend Val<T> operator<<(In a, ShiftCount<T> count)
    requires Integer<ElementOf<T>>
  {
    return record<T>(Operation::shift_left, a.where, a.value, count.value);
  }
  friend Val<T> operator>>(In a, ShiftCount<T> count)
    requires Integer<ElementOf<T>>
  {
    return record<T>(Operation::shift_right, a.where, a.value, count.value);
  }
  friend Val<T> operator+(In a) { return Val<T>(a.value); }
  friend Val<T> operator-(In a)
    requires Number<ElementOf<T>>
  {
    return record<T>(Operation::negate, a.where, a.value);
  }
  friend Val<T> operator~(In a)
    requires Integer<ElementOf<T>>
  {
    return record<T>(Operation::bit_not, a.where, a.value);
  }
  friend Val<T> operator!(In a)
    requires std::same_as<ElementOf<T>, bool>
  {
    return record<T>(Operation::bit_not, a.where, a.value);
  }

 public:
  // clang-format off
  WK_DETAIL_REFUSE("the host cannot test a device value: write WK_IF (c), WK_WHILE (c), "
                   "select(c, a, b) or for (auto i : range(n))",
                   explicit operator bool() const requires std::same_as<T, bool>);
  // clang-format on
};

}  // namespace detail
}  // namespace wavekiln
