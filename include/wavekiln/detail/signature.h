// How a kernel's C++ parameters are described to the library, and how arguments bind to them.
#pragma once

#include <wavekiln/any.h>
#include <wavekiln/tensor.h>

#include <functional>
#include <string>
#include <tuple>

namespace wavekiln {
class Image;
struct Sampler;
}  // namespace wavekiln

namespace wavekiln::detail {

enum class ParameterKind : std::uint8_t {
  scalar,
  span,
  wide_span,
  matrix,
  constant,
  composite,  ///< A vector, array or struct, by value.
  image,
  sampler,
};

struct Parameter {
  ParameterKind kind;
  DType type;
  bool read_only;
  /// Of a composite, or of a span's elements where they are no scalars.
  const Layout* layout = nullptr;
  std::uint8_t dimensions = 0;  ///< Of an image.
  bool any = false;             ///< The launch fixes `type`, and may give no argument.
};

/// What stands for one parameter while tracing: a scalar; a span and its size; or a matrix with
/// its batches, rows and columns.
struct ParameterValues {
  std::array<Value, 4> values;
  std::optional<DType> type;  ///< Of an `Any`, if it was given.

  Value operator[](std::size_t index) const { return values[index]; }
};

using KernelBody = std::function<void(std::span<const ParameterValues>)>;

struct KernelDefinition;
WK_API std::shared_ptr<const KernelDefinition> define_kernel(
    std::string_view name, std::initializer_list<Parameter> parameters, KernelBody body,
    Location where);
WK_API const std::string& name_of(const KernelDefinition& kernel) noexcept;

/// One argument of a launch. It points into the caller's objects.
struct Argument {
  Literal scalar = 0;
  const Memory* memory = nullptr;
  const Tensor* tensor = nullptr;  ///< Set too if the memory is a tensor's.
  const void* object = nullptr;    ///< A composite, an image or a sampler.
};

template <class A, class Element>
inline constexpr bool is_buffer_of = false;
template <class T, class Element>
inline constexpr bool is_buffer_of<Buffer<T>, Element> =
    std::same_as<Canonical<T>, Canonical<Element>>;

/// What a tensor holds if it can stand for an array of `T`.
template <class T>
consteval DType tensor_type() {
  if constexpr (Component<ElementOf<T>>) return dtype_of<ElementOf<T>>;
  return layout_of<T>.scalar;
}

template <class P>
struct Binding {
  static_assert(Scalar<P>,
                "a kernel's parameters are Val<T>, Constant<T>, Span<T>, Matrix<T>, ImageView<T> "
                "and Val<Sampler>, by value");
  static constexpr Parameter parameter{ParameterKind::scalar, dtype_of<P>, true};
  static Val<P> traced(const ParameterValues& values) { return Val<P>(values[0]); }
  template <class A>
  static constexpr bool takes = LiteralFor<A, P>;
};
template <class T>
struct Binding<Constant<T>> : Binding<T> {
  static constexpr Parameter parameter{ParameterKind::constant, dtype_of<T>, true};
  static Constant<T> traced(const ParameterValues& values) { return Constant<T>(values[0]); }
};
template <Composite P>
struct Binding<P> {
  static_assert(sizeof(P) <= 1024, "a parameter holds up to 1024 bytes; pass more in a Span");
  static constexpr Parameter parameter{ParameterKind::composite, layout_of<P>.scalar, true,
                                       &layout_of<P>};
  static Val<P> traced(const ParameterValues& values) { return Val<P>(values[0]); }
  template <class A>
  static constexpr bool takes = std::same_as<A, P>;
};
template <class T, class Size>
struct Binding<Span<T, Size>> {
  using Element = std::remove_const_t<T>;
  static constexpr Parameter parameter{
      sizeof(Size) == 8 ? ParameterKind::wide_span : ParameterKind::span, tensor_type<Element>(),
      std::is_const_v<T>, Component<Element> ? nullptr : &layout_of<Element>};
  static Span<T, Size> traced(const ParameterValues& values) { return {values[0], values[1]}; }
  template <class A>
  static constexpr bool takes =
      is_buffer_of<A, Element> || (std::same_as<A, Tensor> && Component<ElementOf<Element>>);
};
template <class T>
struct Binding<Matrix<T>> {
  static constexpr Parameter parameter{ParameterKind::matrix, dtype_of<std::remove_const_t<T>>,
                                       std::is_const_v<T>};
  static Matrix<T> traced(const ParameterValues& values) {
    return Matrix<T>({values[0], values[1], values[2], values[3]});
  }
  template <class A>
  static constexpr bool takes = std::same_as<A, Tensor>;
};
template <ParameterKind Kind, class T>
struct AnyBinding {
  static constexpr Parameter parameter{.kind = Kind, .read_only = std::is_const_v<T>, .any = true};
  template <class A>
  static constexpr bool takes = std::same_as<A, Tensor> || std::same_as<A, std::optional<Tensor>> ||
                                std::same_as<A, std::nullopt_t>;
};
template <AnyType T>
struct Binding<Matrix<T>> : AnyBinding<ParameterKind::matrix, T> {
  static Matrix<T> traced(const ParameterValues& values) {
    return {{values[0], values[1], values[2], values[3]}, values.type};
  }
};
template <AnyType T>
struct Binding<Span<T>> : AnyBinding<ParameterKind::span, T> {
  static Span<T> traced(const ParameterValues& values) {
    return {values[0], values[1], values.type};
  }
};

template <class Function, class... Ps>
concept BodyFor = std::invocable<const Function&, decltype(Binding<Ps>::traced({}))...>;

// What is wrong with the arguments of a launch. The compiler's message shows these names.
template <std::size_t Wanted, std::size_t Given>
struct WrongNumberOfArguments {};
template <std::size_t Position, class Parameter, class Argument>
struct WrongArgumentType {};

template <class Parameters, class Arguments, std::size_t Position = 1>
struct Mismatch {
  using Type = void;
};
template <class... Ps, class... As, std::size_t Position>
  requires(sizeof...(Ps) != sizeof...(As))
struct Mismatch<std::tuple<Ps...>, std::tuple<As...>, Position> {
  using Type = WrongNumberOfArguments<sizeof...(Ps), sizeof...(As)>;
};
template <class P, class... Ps, class A, class... As, std::size_t Position>
  requires(sizeof...(Ps) == sizeof...(As))
struct Mismatch<std::tuple<P, Ps...>, std::tuple<A, As...>, Position> {
  using Type = std::conditional_t<
      Binding<P>::template takes<A>,
      typename Mismatch<std::tuple<Ps...>, std::tuple<As...>, Position + 1>::Type,
      WrongArgumentType<Position, P, A>>;
};
template <class Parameters, class... Arguments>
using MismatchOf = typename Mismatch<Parameters, std::tuple<Arguments...>>::Type;

template <class T>
  requires Scalar<SeenAs<T>>
Argument argument(T value) {
  return {.scalar = value};
}
template <Composite T>
Argument argument(const T& value) {
  return {.object = &value};
}
template <class T>
Argument argument(const Buffer<T>& buffer) {
  return {.memory = &Access::memory(buffer)};
}
WK_API Argument argument(const Image& image);
WK_API Argument argument(const Sampler& sampler);
inline Argument argument(const Tensor& tensor) {
  return {.memory = &Access::memory(tensor), .tensor = &tensor};
}
inline Argument argument(std::nullopt_t /*nothing*/) { return {}; }
inline Argument argument(const std::optional<Tensor>& tensor) {
  return tensor ? argument(*tensor) : Argument{};
}

// A lambda takes `Val<float>` where the kernel's type says `float`.
template <class P>
struct Declared {
  using Type = P;
};
template <class T>
struct Declared<Val<T>> {
  using Type = T;
};
template <class Result, class... Ps>
std::tuple<typename Declared<std::remove_cvref_t<Ps>>::Type...> declared(
    std::function<Result(Ps...)>);
template <class Function>
using ParametersOf = decltype(declared(std::function(std::declval<Function>())));
template <std::size_t I, class Function>
  requires(I < std::tuple_size_v<ParametersOf<Function>>)
using ParameterAt = std::tuple_element_t<I, ParametersOf<Function>>;

/// A lambda or function that names the types of its parameters.
template <class Function>
concept Declares = requires { typename ParametersOf<Function>; };
/// The kernel's type was deduced from `Function`, which still cannot be its body. From one with
/// `auto` parameters, none are deduced.
template <class Function, class... Ps>
concept Misdeclared = !BodyFor<Function, Ps...> &&
                      (std::same_as<ParametersOf<Function>, std::tuple<Ps...>> ||
                       (sizeof...(Ps) == 0 && std::is_class_v<Function> && !Declares<Function>));

}  // namespace wavekiln::detail
