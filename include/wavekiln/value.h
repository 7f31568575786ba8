// Values on the device: `Val` (fixed), `Var` (assignable) and `Ref` (an element of memory).
#pragma once

#include <wavekiln/detail/members.h>

// These classes inherit the fields of users' structs, which may have any name.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#endif

namespace wavekiln {

template <class T>
class Ref;

namespace detail {

template <class H>
struct Spelling {
  using Type = H;
};
template <Scalar H>
struct Spelling<H> {
  using Type = std::tuple_element_t<
      static_cast<std::size_t>(dtype_of<H>),
      std::tuple<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                 std::uint32_t, std::int64_t, std::uint64_t, Float16, BFloat16, float, double>>;
};
/// The one spelling of a host type on the device: `long long` and `long` may both be `int64_t`.
template <class H>
using Canonical = typename Spelling<H>::Type;

/// What a `Val` or `Var` of `T` may start as.
template <class A, class T>
concept Initial = ExpressionOf<A, T> || LiteralFor<std::remove_cvref_t<A>, T> ||
                  (Composite<T> && std::same_as<std::remove_cvref_t<A>, T>);
/// One value for all components of the vector `T`.
template <class A, class T>
concept Filler = VecType<T> && Initial<A, ElementOf<T>>;

}  // namespace detail

/// A value that never changes. It has no conversion to `bool`: branch on it with `WK_IF`.
template <class T>
class Val : public detail::Operators<T>, public detail::Members<T, Val<T>> {
 public:
  /// What it holds.
  using Type = T;

  explicit Val(detail::Value value)
      : detail::Members<T, Val>(detail::Parts{value, {}}), value_(value) {}
  explicit Val(detail::Part part)
      : Val(detail::value_part(detail::layout_of<T>, part.whole, part.index)) {}
  template <class A>
    requires(!std::same_as<std::remove_cvref_t<A>, Val>) &&
            (detail::Initial<A, T> || detail::Filler<A, T>)
  explicit(detail::Filler<A, T>) Val(A&& from, detail::Location where = detail::Location::current())
      : Val(detail::Operand<T>(std::forward<A>(from), where).value) {}
  /// From its components, columns, elements or fields.
  template <class... As>
    requires detail::PiecesOf<T, As...>
  Val(As&&... pieces) : Val(detail::Operand<T>(std::forward<As>(pieces)...).value) {}
  Val(const Val&) = default;
  Val& operator=(const Val&) WK_DETAIL_DELETE(WK_DETAIL_FIXED);
  WK_DETAIL_REFUSE(WK_DETAIL_FIXED, void operator=(auto&&));

  auto operator[](detail::Index index) const
    requires detail::Indexable<T>
  {
    using Element = typename detail::Describe<T>::Element;
    return Val<Element>(
        detail::value_element(detail::layout_of<Element>, value_, index.value, index.where));
  }

  [[nodiscard]] detail::Value wavekiln_value([[maybe_unused]] detail::Location where) const {
    if constexpr (detail::Composite<T>) detail::note_use(value_, where);
    return value_;
  }

 private:
  detail::Value value_;
};
template <detail::Expression A>
Val(A&&) -> Val<detail::TypeOf<A>>;
template <Storable H>
Val(H) -> Val<detail::Canonical<H>>;

/// For `auto [x, y] = vector`.
template <std::size_t I, class T, std::size_t N>
Val<T> get(const Val<Vec<T, N>>& vector) {
  return Val<T>(detail::Part{vector.wavekiln_value({}), {}, I});
}

/// A kernel's parameter whose value is compiled in, so that code that depends on it folds away.
/// Each new value costs a compilation. In exported SPIR-V it is a specialisation constant.
template <Scalar T>
class Constant : public Val<T> {
 public:
  explicit Constant(detail::Value value) : Val<T>(value) {}
};

// The compound assignments, increments and decrements of a class with a `place_` and a `where_`.
#define WK_DETAIL_UPDATE(symbol, operation, Right, qualifier, Element) \
  void operator symbol(detail::Right<Type> right) qualifier            \
    requires(!std::is_const_v<T> && Element<detail::ElementOf<Type>>)  \
  {                                                                    \
    detail::update<Type>(place_, detail::Operation::operation, right); \
  }
#define WK_DETAIL_STEP(symbol, operation, qualifier, ...)                    \
  void operator symbol(__VA_ARGS__) qualifier                                \
    requires(!std::is_const_v<T> && Integer<Type>)                           \
  {                                                                          \
    detail::update<Type>(place_, detail::Operation::operation, {1, where_}); \
  }
#define WK_DETAIL_UPDATES(qualifier)                                 \
  WK_DETAIL_UPDATE(+=, add, Operand, qualifier, Number)              \
  WK_DETAIL_UPDATE(-=, subtract, Operand, qualifier, Number)         \
  WK_DETAIL_UPDATE(*=, multiply, Operand, qualifier, Number)         \
  WK_DETAIL_UPDATE(/=, divide, Operand, qualifier, Number)           \
  WK_DETAIL_UPDATE(%=, remainder, Operand, qualifier, Number)        \
  WK_DETAIL_UPDATE(&=, bit_and, Operand, qualifier, std::integral)   \
  WK_DETAIL_UPDATE(|=, bit_or, Operand, qualifier, std::integral)    \
  WK_DETAIL_UPDATE(^=, bit_xor, Operand, qualifier, std::integral)   \
  WK_DETAIL_UPDATE(<<=, shift_left, ShiftCount, qualifier, Integer)  \
  WK_DETAIL_UPDATE(>>=, shift_right, ShiftCount, qualifier, Integer) \
  WK_DETAIL_STEP(++, add, qualifier, )                               \
  WK_DETAIL_STEP(++, add, qualifier, int)                            \
  WK_DETAIL_STEP(--, subtract, qualifier, )                          \
  WK_DETAIL_STEP(--, subtract, qualifier, int)

namespace detail {
template <class T>
void update(Value place, Operation operation, const Operand<T>& right) {
  const Value left = load(moved_as<T>, place, right.where);
  store(moved_as<T>, place, apply(operation, std::array{left, right.value}, right.where),
        right.where);
}

/// An element of the vector, matrix or array `T` at `place`.
template <class T>
auto element_of(Value place, const Index& index) {
  return MemberOf<Ref<T>, typename Describe<std::remove_const_t<T>>::Element>(
      element(place, index.value, index.where), index.where);
}
}  // namespace detail

/// A variable. It cannot be copied, since a copy could mean its value or itself: write
/// `Val before = variable` for the first and take a reference for the second.
template <class T>
class Var : public detail::Operators<T>, public detail::Members<T, Var<T>> {
 public:
  /// What it holds.
  using Type = T;

  /// Zero throughout.
  Var(detail::Location where = detail::Location::current())
    requires Storable<T>
      : Var(detail::declare_zeros(detail::layout_of<T>, where), where) {}
  template <class A>
    requires(!std::same_as<std::remove_cvref_t<A>, Var>) &&
            (detail::Initial<A, T> || detail::Filler<A, T>)
  explicit(detail::Filler<A, T>) Var(A&& from, detail::Location where = detail::Location::current())
      : Var(detail::declare_variable(detail::moved_as<T>,
                                     detail::Operand<T>(std::forward<A>(from), where).value, where),
            where) {}
  template <class... As>
    requires detail::PiecesOf<T, As...>
  Var(As&&... pieces) : Var(Val<T>(std::forward<As>(pieces)...), detail::Location{}) {}
  explicit Var(detail::Part part)
      : Var(detail::place_part(part.whole, part.index, part.where), part.where) {}
  Var(const Var&) = delete;  // Write `Val before = variable`, or take a reference.
  WK_DETAIL_REFUSE("a Var cannot be copied: write Val before = variable, or take a reference",
                   Var(std::same_as<Var> auto&));
  /// A new variable with the same value, so that `std::swap` and containers work.
  Var(Var&& other) : Var(Val<T>(other, other.where_), other.where_) {}

  void operator=(detail::Operand<T> value) {
    detail::store(detail::moved_as<T>, place_, value.value, value.where);
  }
  // Not const, or every other right side would convert to a temporary `Var` just as well.
  void operator=(Var& other) { *this = detail::Operand<T>(other, {}); }
  WK_DETAIL_REFUSE(WK_DETAIL_MIXED, void operator=(detail::Unfit<T> auto&&));
  WK_DETAIL_UPDATES()

  auto operator[](detail::Index index)
    requires detail::Indexable<T>
  {
    return detail::element_of<T>(place_, index);
  }
  auto operator[](detail::Index index) const
    requires detail::Indexable<T>
  {
    return detail::element_of<const T>(place_, index);
  }

  [[nodiscard]] detail::Value wavekiln_value(detail::Location where) const {
    return detail::load(detail::moved_as<T>, place_, where);
  }

 private:
  Var(detail::Value place, detail::Location where)
      : detail::Members<T, Var>(detail::Parts{place, where}), place_(place), where_(where) {}

  detail::Value place_;
  detail::Location where_;
};
template <detail::Expression A>
Var(A&&) -> Var<detail::TypeOf<A>>;
template <Storable H>
Var(H) -> Var<detail::Canonical<H>>;

/// What `memory[index]` gives. It works only as a temporary: keep its value with
/// `Val value = memory[index]`. A member of it reads or writes that member alone.
template <class T>
class Ref : public detail::Operators<std::remove_const_t<T>>,
            public detail::Members<std::remove_const_t<T>, Ref<T>> {
 public:
  /// What it holds.
  using Type = std::remove_const_t<T>;

  Ref(detail::Value place, detail::Location where)
      : detail::Members<Type, Ref>(detail::Parts{place, where}), place_(place), where_(where) {}
  explicit Ref(detail::Part part)
      : Ref(detail::place_part(part.whole, part.index, part.where), part.where) {}
  Ref(const Ref&) = delete;

  // clang-format off
  void operator=(detail::Operand<Type> value) && requires(!std::is_const_v<T>) {
    detail::store(detail::layout_of<Type>, place_, value.value, where_);
  }
  void operator=(Ref&& other) && requires(!std::is_const_v<T>) {
    detail::store(detail::layout_of<Type>, place_, std::move(other).wavekiln_value(where_), where_);
  }
  WK_DETAIL_REFUSE(WK_DETAIL_READ_ONLY, void operator=(auto&&) && requires std::is_const_v<T>);
  WK_DETAIL_REFUSE(WK_DETAIL_MIXED,
                   void operator=(detail::Unfit<Type> auto&&) && requires(!std::is_const_v<T>));
  WK_DETAIL_REFUSE(WK_DETAIL_NAMED,
                   void operator=(detail::NamedElement auto&&) && requires(!std::is_const_v<T>));
  WK_DETAIL_REFUSE(WK_DETAIL_NAMED, void operator=(auto&&) &);
  // In place of the implicit one, which would outrank those.
  void operator=(const volatile Ref&) && = delete;
  WK_DETAIL_UPDATES(&&)

  auto operator[](detail::Index index) && requires detail::Indexable<Type> {
    return detail::element_of<T>(place_, index);
  }

  [[nodiscard]] detail::Value wavekiln_value(detail::Location /*where*/) && {
    return detail::load(detail::layout_of<Type>, place_, where_);
  }
  // clang-format on

 private:
  friend detail::Access;

  detail::Value place_;
  detail::Location where_;
};

#undef WK_DETAIL_UPDATES
#undef WK_DETAIL_STEP
#undef WK_DETAIL_UPDATE

/// For a function that serves both sides: a plain `U` where `A` is a host type, and a `Val` of it
/// where `A` is a device value.
template <class A, class U = detail::TypeOf<A>>
using ValLike = std::conditional_t<detail::Expression<A>, Val<U>, U>;
/// The same with a `Var`.
template <class A, class U = detail::TypeOf<A>>
using VarLike = std::conditional_t<detail::Expression<A>, Var<U>, U>;

}  // namespace wavekiln

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

template <class T, std::size_t N>
struct std::tuple_size<wavekiln::Val<wavekiln::Vec<T, N>>>
    : std::integral_constant<std::size_t, N> {};
template <std::size_t I, class T, std::size_t N>
struct std::tuple_element<I, wavekiln::Val<wavekiln::Vec<T, N>>>
    : std::type_identity<wavekiln::Val<T>> {};
