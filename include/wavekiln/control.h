// Branches and loops that run on the device. Plain `if` and `for` run on the host, while the
// kernel is traced: they choose and unroll code.
#pragma once

#include <wavekiln/math.h>

#include <iterator>

namespace wavekiln {

namespace detail {

/// Owns an open construct, and reports it if a host `return` or `break` skips its end.
class Construct {
 public:
  explicit Construct(Location where) : where_(where) {}
  Construct(const Construct&) = delete;
  Construct& operator=(const Construct&) = delete;
  ~Construct() {
    if (open_) abandon_construct(where_);
  }

  void opened() { open_ = true; }
  void close(void (*how)() = close_construct) {
    open_ = false;
    how();
  }
  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] Location where() const { return where_; }

 private:
  Location where_;
  bool open_ = false;
};

template <class A>
concept NoCondition = Expression<A> && !std::same_as<TypeOf<A>, bool>;
#define WK_DETAIL_NO_CONDITION \
  "a condition is one bool: write n != 0 for a number, and all(c) or any(c) for a vector"

/// Drives the two trips of `WK_IF`: one traces the branch taken, the other its `else`. A host
/// condition takes one trip.
class Branch {
 public:
  explicit Branch(Operand<bool> condition) : construct_(condition.where) {
    open_if(condition.value, condition.where);
    construct_.opened();
  }
  explicit Branch(std::same_as<bool> auto condition) : construct_({}), taken_(condition) {}
  WK_DETAIL_REFUSE(WK_DETAIL_NO_CONDITION, explicit Branch(NoCondition auto&&));

  bool next() {
    ++trip_;
    if (trip_ == 1) return true;
    if (!construct_.is_open()) return false;
    taken_ = false;
    if (trip_ == 2) open_else();
    if (trip_ == 3) construct_.close();
    return trip_ == 2;
  }
  [[nodiscard]] bool taken() const { return taken_; }

 private:
  Construct construct_;
  bool taken_ = true;
  int trip_ = 0;
};

/// Drives `WK_WHILE`, whose condition must be traced inside the loop. A host condition may change
/// from trip to trip, so it makes a host loop, unless it is spelled `true`.
class While {
 public:
  explicit While(std::string_view spelling, Location where = Location::current())
      : construct_(where), on_device_(spelling == "true") {}

  bool enter() {
    if (construct_.is_open()) {
      construct_.close(on_device_ ? close_loop : close_as_block);
      if (on_device_) return false;
    }
    if (is_tracing()) {
      open_loop(construct_.where());
      construct_.opened();
    }
    return true;
  }
  bool test(Operand<bool> condition) {
    on_device_ = true;
    leave_loop_unless(condition.value, condition.where);
    return true;
  }
  bool test(std::same_as<bool> auto condition) {
    if (!condition && construct_.is_open()) construct_.close(close_as_block);
    return condition;
  }
  WK_DETAIL_REFUSE(WK_DETAIL_NO_CONDITION, bool test(NoCondition auto&&));

 private:
  Construct construct_;
  bool on_device_;
};

#undef WK_DETAIL_NO_CONDITION

/// Drives `WK_SWITCH`, and tells its cases which of them run.
class Switch {
 public:
  explicit Switch(Index selector) : construct_(selector.where) {
    open_switch(selector.value, selector.where);
    construct_.opened();
    innermost() = this;
  }
  template <class H>
    requires Integer<SeenAs<H>>
  explicit Switch(H selector) : construct_({}), host_(Literal(selector).integer) {
    innermost() = this;
  }
  Switch(const Switch&) = delete;
  Switch& operator=(const Switch&) = delete;
  ~Switch() { innermost() = outer_; }

  static Switch*& innermost() {
    static thread_local Switch* current = nullptr;
    return current;
  }

  bool next() {
    if (!std::exchange(entered_, true)) return true;
    if (construct_.is_open()) construct_.close();
    return false;
  }
  /// Whether the case with these values runs on the host.
  bool picks(std::span<const Literal> values) {
    bool matches = values.empty();
    for (const Literal& value : values) matches = matches || value.integer == host_;
    return matches && !std::exchange(matched_, true);
  }
  [[nodiscard]] bool on_device() const { return construct_.is_open(); }

 private:
  Construct construct_;
  Switch* outer_ = innermost();
  std::uint64_t host_ = 0;
  bool entered_ = false;
  bool matched_ = false;
};

/// Drives `WK_CASE` and `WK_DEFAULT`. Ending with it, a case may end in a host `break`.
class Case {
 public:
  template <class... Hs>
    requires(Integer<SeenAs<Hs>> && ...)
  explicit Case(Location where, Hs... values) {
    const std::array<Literal, sizeof...(Hs)> literals{values...};
    Switch* const around = Switch::innermost();
    on_device_ = around == nullptr || around->on_device();
    if (on_device_) open_case(literals, where);
    runs_ = on_device_ || around->picks(literals);
  }
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case() {
    if (on_device_) end_case();
  }

  bool next() { return std::exchange(runs_, false); }

 private:
  bool on_device_;
  bool runs_;
};

/// A host range of one element, whose one trip traces the body of a device loop. `Open` starts
/// the loop and gives its index.
template <class Open>
class Loop {
 public:
  using Index = std::invoke_result_t<Open&>;

  struct Iterator {
    Index operator*() const { return index; }
    void operator++() { construct->close(); }
    bool operator!=(std::default_sentinel_t /*end*/) const { return construct->is_open(); }

    Construct* construct;
    Index index;
  };

  Loop(Open open, Location where) : open_(std::move(open)), construct_(where) {}

  Iterator begin() {
    Iterator first{&construct_, open_()};
    construct_.opened();
    return first;
  }
  static std::default_sentinel_t end() { return {}; }

 private:
  Open open_;
  Construct construct_;
};

/// The type that a loop counts in: the one asked for, else its bounds', else `uint32_t`.
template <class Asked, class... Bounds>
using Counter =
    std::conditional_t<!std::is_void_v<Asked>, Asked,
                       std::conditional_t<OnDevice<Bounds...>, Common<Bounds...>, std::uint32_t>>;

/// A host step keeps its sign, whatever type the loop counts in.
template <class T, class C>
Value step_value(C&& step, Location where) {
  if constexpr (Integer<std::remove_cvref_t<C>>) {
    return constant(DType::i64, step, where);
  } else {
    return Operand<T>(std::forward<C>(step), where).value;
  }
}

}  // namespace detail

/// `for (auto i : range(begin, end, step))` counts from `begin` up to but not including `end`.
/// A negative step counts down, and a step of 0 gives no trips. Host bounds alone count in
/// `uint32_t`; `range<int32_t>(-1, 2)` names another type.
template <class Asked = void, class A, class B, class C = int>
  requires Integer<detail::Counter<Asked, A, B, C>>
auto range(A&& begin, B&& end, C&& step = 1, detail::Location where = detail::Location::current()) {
  using T = detail::Counter<Asked, A, B, C>;
  const auto value = [where]<class X>(X&& bound) {
    return detail::Operand<T>(std::forward<X>(bound), where).value;
  };
  const auto open = [first = value(std::forward<A>(begin)), last = value(std::forward<B>(end)),
                     stride = detail::step_value<T>(std::forward<C>(step), where),
                     where] { return Val<T>(detail::open_for(first, last, stride, where)); };
  return detail::Loop(open, where);
}

/// Counts from 0 up to but not including `end`.
template <class Asked = void, class B>
  requires Integer<detail::Counter<Asked, B>>
auto range(B&& end, detail::Location where = detail::Location::current()) {
  return range<Asked>(0, std::forward<B>(end), 1, where);
}

/// Leaves the innermost device loop or switch.
inline void break_(detail::Location where = detail::Location::current()) {
  detail::jump(detail::Jump::break_loop, where);
}
/// Starts the next trip of the innermost device loop.
inline void continue_(detail::Location where = detail::Location::current()) {
  detail::jump(detail::Jump::continue_loop, where);
}
/// Ends this thread.
inline void return_(detail::Location where = detail::Location::current()) {
  detail::jump(detail::Jump::return_kernel, where);
}

}  // namespace wavekiln

#define WK_DETAIL_JOIN_NOW(a, b) a##b
#define WK_DETAIL_JOIN(a, b) WK_DETAIL_JOIN_NOW(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `guard` is a name being declared
#define WK_DETAIL_IF(guard, ...)                                       \
  for (::wavekiln::detail::Branch guard{(__VA_ARGS__)}; guard.next();) \
    if (guard.taken())
#define WK_DETAIL_WHILE(guard, ...) \
  for (::wavekiln::detail::While guard{#__VA_ARGS__}; guard.enter() && guard.test((__VA_ARGS__));)
#define WK_DETAIL_ONCE(Driver, guard, ...) \
  for (::wavekiln::detail::Driver guard{__VA_ARGS__}; guard.next();)
// NOLINTEND(bugprone-macro-parentheses)

/// `WK_IF (condition) { ... } else { ... }`. A host `return` or `break` inside it is reported.
/// A host `continue` cannot be seen, and only ends the branch: write `wavekiln::continue_()`.
#define WK_IF(...) WK_DETAIL_IF(WK_DETAIL_JOIN(wk_branch_, __COUNTER__), __VA_ARGS__)

/// `WK_WHILE (condition) { ... }`
#define WK_WHILE(...) WK_DETAIL_WHILE(WK_DETAIL_JOIN(wk_loop_, __COUNTER__), __VA_ARGS__)

/// `WK_SWITCH (integer) { WK_CASE (1, 2) { ... } WK_DEFAULT { ... } }`. Cases do not fall through,
/// the default comes last, and `wavekiln::break_()` leaves the switch.
#define WK_SWITCH(...) \
  WK_DETAIL_ONCE(Switch, WK_DETAIL_JOIN(wk_switch_, __COUNTER__), (__VA_ARGS__))
#define WK_CASE(...)                                          \
  WK_DETAIL_ONCE(Case, WK_DETAIL_JOIN(wk_case_, __COUNTER__), \
                 ::wavekiln::detail::Location::current(), __VA_ARGS__)
#define WK_DEFAULT                                            \
  WK_DETAIL_ONCE(Case, WK_DETAIL_JOIN(wk_case_, __COUNTER__), \
                 ::wavekiln::detail::Location::current())

namespace wavekiln {

namespace detail {
/// `b()` where `a` equals `goes_on`, and `a` elsewhere.
template <class A, class Lazy>
auto lazily(A&& a, Lazy& b, bool goes_on, Location where) {
  if constexpr (OnDevice<A, decltype(b())>) {
    Var<bool> result(Val<bool>(Operand<bool>(std::forward<A>(a), where).value), where);
    WK_IF (Operand<bool>(equal(result, goes_on, where), where)) {
      result = Operand<bool>(b(), where);
    }
    return Val<bool>(result, where);
  } else {
    return a == goes_on ? bool{b()} : a;
  }
}
}  // namespace detail

/// `a && b()`: `b` runs only in threads where `a` holds. To give a `Var` or an element, `b` needs
/// the return type `Val<bool>`.
template <std::convertible_to<detail::Operand<bool>> A, class Lazy>
auto and_then(A&& a, Lazy b, detail::Location where = detail::Location::current()) {
  return detail::lazily(std::forward<A>(a), b, true, where);
}

/// `a || b()`: `b` runs only in threads where `a` does not hold.
template <std::convertible_to<detail::Operand<bool>> A, class Lazy>
auto or_else(A&& a, Lazy b, detail::Location where = detail::Location::current()) {
  return detail::lazily(std::forward<A>(a), b, false, where);
}

}  // namespace wavekiln
