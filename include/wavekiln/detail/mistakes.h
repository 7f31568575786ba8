// Operators that catch the common mistakes with device values.
#pragma once

#include <wavekiln/detail/generic.h>

namespace wavekiln::detail::mistakes {

/// A scalar, vector or tile of either side.
template <class A>
concept Plain = Component<ElementOf<TypeOf<A>>>;
template <class A, class B>
concept Mixed = OnDevice<A, B> && Plain<A> && Plain<B> && !Meet<A, B>;

template <class T>
std::true_type is_val(const Val<T>&);
template <class A>
concept AVal = requires(A a) { mistakes::is_val(a); };
/// The left side of an update by a `B`, where that is a `Val` or the host's.
template <class A, class B>
concept Fixed = AVal<A> || (Traced<B> && Plain<A> && !Traced<A>);

template <class A>
inline constexpr bool is_read_only = false;
template <class T>
inline constexpr bool is_read_only<Ref<const T>> = true;
template <class A, class B>
concept MixedUpdate =
    Expression<A> && !AVal<A> && !is_read_only<A> && Plain<A> && Unfit<B, TypeOf<A>>;

// clang-format off
#define WK_DETAIL_OPERATOR(symbol) \
  WK_DETAIL_REFUSE_PAIR(WK_DETAIL_MIXED, operator symbol, Mixed<A, B>);
#define WK_DETAIL_UPDATE(symbol)                                                 \
  WK_DETAIL_OPERATOR(symbol)                                                     \
  WK_DETAIL_REFUSE_PAIR(WK_DETAIL_FIXED, operator symbol##=, Fixed<A, B>);       \
  WK_DETAIL_REFUSE_PAIR(WK_DETAIL_MIXED, operator symbol##=, MixedUpdate<A, B>); \
  WK_DETAIL_REFUSE_PAIR(WK_DETAIL_NAMED, operator symbol##=, NamedElement<A>);   \
  WK_DETAIL_REFUSE_PAIR(WK_DETAIL_READ_ONLY, operator symbol##=, is_read_only<A>);
WK_DETAIL_UPDATE(+) WK_DETAIL_UPDATE(-) WK_DETAIL_UPDATE(*) WK_DETAIL_UPDATE(/)
WK_DETAIL_UPDATE(%) WK_DETAIL_UPDATE(&) WK_DETAIL_UPDATE(|) WK_DETAIL_UPDATE(^)
WK_DETAIL_OPERATOR(<) WK_DETAIL_OPERATOR(<=) WK_DETAIL_OPERATOR(>) WK_DETAIL_OPERATOR(>=)
WK_DETAIL_OPERATOR(==) WK_DETAIL_OPERATOR(!=)
#undef WK_DETAIL_UPDATE
#undef WK_DETAIL_OPERATOR

WK_DETAIL_REFUSE(WK_DETAIL_FIXED, void operator++(AVal auto&&));
WK_DETAIL_REFUSE(WK_DETAIL_FIXED, void operator++(AVal auto&&, int));
WK_DETAIL_REFUSE(WK_DETAIL_FIXED, void operator--(AVal auto&&));
WK_DETAIL_REFUSE(WK_DETAIL_FIXED, void operator--(AVal auto&&, int));
// clang-format on

}  // namespace wavekiln::detail::mistakes
