// How a host type lies in memory. The device follows this, so the two always agree.
#pragma once

#include <wavekiln/vec.h>

#include <tuple>

namespace wavekiln {
namespace detail {

struct Layout;

struct Field {
  const Layout* layout;
  std::uint32_t offset;
};

struct Layout {
  enum class Kind : std::uint8_t { scalar, vector, array, structure };

  Kind kind;
  std::uint32_t size;
  DType scalar = DType::u8;  ///< Of a scalar or vector. An 8-bit float travels as a u8.
  std::uint32_t count = 0;   ///< Components, elements or fields.
  const Layout* element = nullptr;
  const Field* fields = nullptr;

  [[nodiscard]] constexpr Field part(std::uint32_t index) const {
    return kind == Kind::structure ? fields[index] : Field{element, index * element->size};
  }
};

/// Has `layout` for each type that a device can hold. One with parts also has their types as
/// `Part<I>`, and one that can be indexed has `Element`.
template <class T>
struct Describe {};

}  // namespace detail

/// What buffers, arrays, variables and parameters hold: scalars, 8-bit floats, `Vec`, `Mat`,
/// `std::array`, and structs that were named to `WK_STRUCT`.
template <class T>
concept Storable = requires { detail::Describe<T>::layout; };

namespace detail {

template <Storable T>
inline constexpr const Layout& layout_of = Describe<T>::layout;

template <Scalar T>
struct Describe<T> {
  static constexpr Layout layout{Layout::Kind::scalar, sizeof(T), dtype_of<T>};
};
template <Float8Type T>
struct Describe<T> {
  static constexpr Layout layout{Layout::Kind::scalar, 1};
};

template <Layout::Kind Kind, class E, std::size_t N>
struct Repeated {
  using Element = E;
  template <std::size_t I>
  using Part = E;
  static constexpr Layout layout{Kind, N * sizeof(E), layout_of<E>.scalar, N, &layout_of<E>};
};
template <class T, std::size_t N>
struct Describe<Vec<T, N>> : Repeated<Layout::Kind::vector, T, N> {};
template <class T, std::size_t Rows, std::size_t Cols>
struct Describe<Mat<T, Rows, Cols>> : Repeated<Layout::Kind::array, Vec<T, Rows>, Cols> {};
template <Storable T, std::size_t N>
  requires(N > 0)
struct Describe<std::array<T, N>> : Repeated<Layout::Kind::array, T, N> {};

/// The type as which a kernel sees a field: a C array as a `std::array`, an enumeration as its
/// integer.
template <class T>
struct Seen {
  using Type = T;
};
template <class T>
using SeenAs = typename Seen<std::remove_cv_t<T>>::Type;
template <class T, std::size_t N>
struct Seen<T[N]> {
  using Type = std::array<SeenAs<T>, N>;
};
template <class T>
  requires std::is_enum_v<T>
struct Seen<T> : Seen<std::underlying_type_t<T>> {};

template <class T, std::size_t Offset>
struct FieldAt {
  using Type = SeenAs<T>;
  static_assert(Storable<Type>,
                "WK_STRUCT: a field must be a number, bool, Vec, Mat, array, or a struct that was "
                "named to WK_STRUCT before");
  static_assert(Offset % alignof(Type) == 0, "WK_STRUCT: a device cannot read a packed struct");
  static constexpr Field field{&layout_of<Type>, Offset};
};

template <class T, class... Fields>
struct Structure {
  static_assert(std::is_trivially_copyable_v<T>, "WK_STRUCT: the struct must be plain data");

  template <std::size_t I>
  using Part = typename std::tuple_element_t<I, std::tuple<Fields...>>::Type;
  static constexpr Field fields[]{Fields::field...};
  static constexpr Layout layout{.kind = Layout::Kind::structure,
                                 .size = sizeof(T),
                                 .count = sizeof...(Fields),
                                 .fields = fields};

  static constexpr bool is_in_order = [] {
    std::int64_t last = -1;
    return ((std::exchange(last, Fields::field.offset) < Fields::field.offset) && ...);
  }();
  static_assert(is_in_order, "WK_STRUCT: name the fields in the order in which they are declared");
};

/// `WK_STRUCT` declares this function beside the struct.
template <class T>
concept StructType = requires { wavekiln_structure(std::type_identity<T>{}); };
template <StructType T>
struct Describe<T> : decltype(wavekiln_structure(std::type_identity<T>{})){};

/// What a device holds and is no plain scalar.
template <class T>
concept Composite = Storable<T> && !Scalar<T>;

}  // namespace detail
}  // namespace wavekiln
