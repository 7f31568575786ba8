// A kernel: a C++ function that is traced, then compiled for each device it is launched on.
#pragma once

#include <wavekiln/detail/signature.h>

namespace wavekiln {

/// `Parameters` are the types of `Val`s, and `Constant`s, `Span`s and `Matrix`es, and are deduced
/// from a lambda. The function runs at first use, and again for each device and workgroup size, so
/// it must capture by value. Copies of a `Kernel` share their compiled code.
template <class... Parameters>
class Kernel {
 public:
  /// The name shows in errors, generated code and profilers. Any text will do.
  template <class Function>
    requires detail::BodyFor<Function, Parameters...>
  Kernel(std::string_view name, Function function,
         detail::Location where = detail::Location::current())
      : definition_(detail::define_kernel(
            name, {detail::Binding<Parameters>::parameter...},
            [body = std::move(function)](std::span<const detail::ParameterValues> values) {
              trace(body, values, std::index_sequence_for<Parameters...>{});
            },
            where)) {}
  template <class Function>
    requires detail::BodyFor<Function, Parameters...>
  Kernel(Function function, detail::Location where = detail::Location::current())
      : Kernel("kernel", std::move(function), where) {}
#define WK_DETAIL_MISDECLARED                                                                      \
  "write Val<float> for a float, and likewise: a kernel takes Vals, Spans and the like by value, " \
  "none of them auto, and is not mutable"
  WK_DETAIL_REFUSE(WK_DETAIL_MISDECLARED,
                   Kernel(std::string_view, detail::Misdeclared<Parameters...> auto));
  WK_DETAIL_REFUSE(WK_DETAIL_MISDECLARED, Kernel(detail::Misdeclared<Parameters...> auto));
#undef WK_DETAIL_MISDECLARED

  // Moving copies, so that no kernel is ever empty.
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;

  /// As it was given, or "kernel".
  [[nodiscard]] const std::string& name() const noexcept { return detail::name_of(*definition_); }

 private:
  friend detail::Access;

  template <class Function, std::size_t... I>
  static void trace(const Function& body,
                    [[maybe_unused]] std::span<const detail::ParameterValues> values,
                    std::index_sequence<I...> /*positions*/) {
    static_assert(std::is_void_v<decltype(body(detail::Binding<Parameters>::traced(values[I])...))>,
                  "a kernel returns nothing: write its result to a Span, Matrix or image");
    body(detail::Binding<Parameters>::traced(values[I])...);
  }

  std::shared_ptr<const detail::KernelDefinition> definition_;
};

// A deduction guide cannot compute a parameter pack, so each length up to 24 has its own pair.
#define WK_DETAIL_P(n) detail::ParameterAt<n, F>
#define WK_DETAIL_P4(n) \
  WK_DETAIL_P(n), WK_DETAIL_P((n) + 1), WK_DETAIL_P((n) + 2), WK_DETAIL_P((n) + 3)
#define WK_DETAIL_GUIDE(n, ...)                                 \
  template <class F>                                            \
    requires(std::tuple_size_v<detail::ParametersOf<F>> == (n)) \
  Kernel(F) -> Kernel<__VA_ARGS__>;                             \
  template <class F>                                            \
    requires(std::tuple_size_v<detail::ParametersOf<F>> == (n)) \
  Kernel(std::string_view, F) -> Kernel<__VA_ARGS__>;
#define WK_DETAIL_GUIDES(n, ...)                                                                   \
  WK_DETAIL_GUIDE((n) + 1, __VA_ARGS__ WK_DETAIL_P(n))                                             \
  WK_DETAIL_GUIDE((n) + 2, __VA_ARGS__ WK_DETAIL_P(n), WK_DETAIL_P((n) + 1))                       \
  WK_DETAIL_GUIDE((n) + 3, __VA_ARGS__ WK_DETAIL_P(n), WK_DETAIL_P((n) + 1), WK_DETAIL_P((n) + 2)) \
  WK_DETAIL_GUIDE((n) + 4, __VA_ARGS__ WK_DETAIL_P4(n))
WK_DETAIL_GUIDE(0, )
WK_DETAIL_GUIDES(0, )
WK_DETAIL_GUIDES(4, WK_DETAIL_P4(0), )
WK_DETAIL_GUIDES(8, WK_DETAIL_P4(0), WK_DETAIL_P4(4), )
WK_DETAIL_GUIDES(12, WK_DETAIL_P4(0), WK_DETAIL_P4(4), WK_DETAIL_P4(8), )
WK_DETAIL_GUIDES(16, WK_DETAIL_P4(0), WK_DETAIL_P4(4), WK_DETAIL_P4(8), WK_DETAIL_P4(12), )
WK_DETAIL_GUIDES(20, WK_DETAIL_P4(0), WK_DETAIL_P4(4), WK_DETAIL_P4(8), WK_DETAIL_P4(12),
                 WK_DETAIL_P4(16), )
#undef WK_DETAIL_GUIDES
#undef WK_DETAIL_GUIDE
#undef WK_DETAIL_P4
#undef WK_DETAIL_P

}  // namespace wavekiln
