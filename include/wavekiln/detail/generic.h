// How one function takes host and device values, scalars, vectors and tiles alike.
#pragma once

#include <wavekiln/value.h>

namespace wavekiln::detail {

/// Tiles and vectors decide the type in which operands meet, then device scalars.
template <class A>
inline constexpr int weight = Form<TypeOf<A>>::width != 1 ? 2
                              : Expression<A>             ? 1
                                                          : 0;

template <class A, class... As>
struct Heaviest {
  using Type = A;
};
template <class A, class B, class... As>
struct Heaviest<A, B, As...> : Heaviest<std::conditional_t<(weight<B> > weight<A>), B, A>, As...> {
};

template <class... As>
struct Meeting {
  using Type = TypeOf<typename Heaviest<As...>::Type>;
};
template <class... As>
  requires((weight<As> == 0 && std::is_arithmetic_v<TypeOf<As>>) && ...)
struct Meeting<As...> {
  using Type = std::common_type_t<TypeOf<As>...>;
};
template <class... As>
using Common = typename Meeting<As...>::Type;

template <class... As>
concept Meet = (std::convertible_to<As, Operand<Common<As...>>> && ...);
template <class... As>
concept Numbers = Number<ElementOf<Common<As...>>> && Meet<As...>;
template <class... As>
concept Floats = Float<ElementOf<Common<As...>>> && Meet<As...>;
template <class... As>
concept Integers = Integer<ElementOf<Common<As...>>> && Meet<As...>;
template <class... As>
concept BitPatterns = Bitwise<Common<As...>> && Meet<As...>;
template <class... As>
concept Scalars = Scalar<ElementOf<Common<As...>>> && Meet<As...>;

/// A host scalar stands for every component.
template <class H>
constexpr auto component(const H& host, [[maybe_unused]] std::size_t index) {
  if constexpr (VecType<H>) {
    return host[index];
  } else {
    return host;
  }
}

/// The host scalar or vector `Result` that `function` gives for each component.
template <class Result, class Function, class... Hs>
constexpr Result each(Function function, const Hs&... hosts) {
  if constexpr (VecType<Result>) {
    Result result{};
    for (std::size_t i = 0; i < Form<Result>::width; ++i) {
      result[i] = each<ElementOf<Result>>(function, component(hosts, i)...);
    }
    return result;
  } else {
    return static_cast<Result>(function(hosts...));
  }
}

/// The type that the host computes a `T` in.
template <class T>
using Computed = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

/// Records `operation`, or runs `host` if no operand is on the device.
template <bool Compares = false, class Host, class... As>
constexpr auto call(Operation operation, Host host, Location where, As&&... operands) {
  using T = Common<As...>;
  using Result = std::conditional_t<Compares, Like<T, bool>, T>;
  if constexpr (OnDevice<As...>) {
    return record<Result>(operation, where, Operand<T>(std::forward<As>(operands), where).value...);
  } else {
    return each<Result>(
        [host](auto... scalars) { return host(static_cast<Computed<ElementOf<T>>>(scalars)...); },
        operands...);
  }
}

/// While it lives, all that is recorded belongs to one line of the user's.
class InlinedAt {
 public:
  explicit InlinedAt(Location where) { enter_inlined(where); }
  InlinedAt(const InlinedAt&) = delete;
  InlinedAt& operator=(const InlinedAt&) = delete;
  ~InlinedAt() { leave_inlined(); }
};

/// Runs a formula on the host, or records it at the user's line with each operand read once.
template <class Formula, class... As>
constexpr auto formula(Formula body, Location where, As&&... operands) {
  if constexpr (OnDevice<As...>) {
    const auto hold = [where]<class A>(A&& operand) -> ValLike<A> {
      if constexpr (Expression<A>) {
        return ValLike<A>(std::forward<A>(operand).wavekiln_value(where));
      } else {
        return operand;
      }
    };
    return [&](const auto&... held) {
      const InlinedAt line(where);
      return body(held...);
    }(hold(std::forward<As>(operands))...);
  } else {
    return body(operands...);
  }
}

/// Calls `function` with 0 to N - 1, each as a constant.
template <std::size_t N, class Function>
constexpr auto with_indices(Function function) {
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return function(std::integral_constant<std::size_t, I>{}...);
  }(std::make_index_sequence<N>{});
}

}  // namespace wavekiln::detail
