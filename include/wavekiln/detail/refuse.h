// Deleted overloads that catch a mistake, so that the first line of the error says what to write.
#pragma once

namespace wavekiln::detail {

/// A text as a template's argument, which g++ prints with a deleted function.
struct Advice {
  char text[160];
};

}  // namespace wavekiln::detail

#if defined(__clang__) && defined(__cpp_deleted_function)
#define WK_DETAIL_DELETE(text)                                                                  \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc++26-extensions\"") = \
      delete (text)_Pragma("clang diagnostic pop")
#else
#define WK_DETAIL_DELETE(text) = delete
#endif

/// Declares a function that no program may call. Unlike a `static_assert`, it is reported at the
/// user's line, and a `requires` expression sees that the call is wrong.
#define WK_DETAIL_REFUSE(text, ...)                                               \
  template <::wavekiln::detail::Advice advice = ::wavekiln::detail::Advice{text}> \
  __VA_ARGS__ WK_DETAIL_DELETE(text)

/// The same for a function of two operands, `A` and `B`, that meet a condition.
#define WK_DETAIL_REFUSE_PAIR(text, name, ...)                                    \
  template <class A, class B,                                                     \
            ::wavekiln::detail::Advice advice = ::wavekiln::detail::Advice{text}> \
    requires(__VA_ARGS__)                                                         \
  void name(A&&, B&&) WK_DETAIL_DELETE(text)

// What several of them say.
#define WK_DETAIL_NAMED "x[i] is usable only on the spot: write Val t = x[i], not auto t = x[i]"
#define WK_DETAIL_MIXED                                                                        \
  "the types differ, and nothing converts by itself: write cast<T>(value). Ids and sizes are " \
  "unsigned"
#define WK_DETAIL_FIXED \
  "a Val or a host number cannot change on the device: declare a Var, as in Var sum = 0.f"
#define WK_DETAIL_READ_ONLY \
  "this is const, and can only be read: declare the parameter without const"
#define WK_DETAIL_NO_LAYOUT \
  "a device cannot hold these elements; for a struct, write WK_STRUCT(Name, fields...)"
