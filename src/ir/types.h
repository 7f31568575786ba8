// The IR's types. A module interns them, so two types are equal exactly when their ids are.
#pragma once

#include <wavekiln/dtype.h>
#include <wavekiln/image_format.h>

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace wavekiln::ir {

enum class TypeId : std::uint32_t {};

/// Scalars have the same ids in every module.
constexpr TypeId scalar_type(DType type) { return static_cast<TypeId>(type); }
inline constexpr TypeId bool_type = scalar_type(DType::boolean);
inline constexpr TypeId u8_type = scalar_type(DType::u8);
inline constexpr TypeId u16_type = scalar_type(DType::u16);
inline constexpr TypeId i32_type = scalar_type(DType::i32);
inline constexpr TypeId u32_type = scalar_type(DType::u32);
inline constexpr TypeId i64_type = scalar_type(DType::i64);
inline constexpr TypeId u64_type = scalar_type(DType::u64);
inline constexpr TypeId f32_type = scalar_type(DType::f32);
inline constexpr TypeId f64_type = scalar_type(DType::f64);

enum class TypeKind : std::uint8_t {
  scalar,
  vector,  ///< `count` scalars. At lane level, one for each thread of a SIMD register.
  /// `rows` by `cols` scalars at thread level, dealt to threads as only the driver knows.
  cooperative,
  tile,       ///< `rows` by `cols` scalars, held by a whole workgroup.
  array,      ///< In memory only: `count` of `element`, `stride` bytes apart. Count 0: any number.
  structure,  ///< In memory only.
  pointer,    ///< To an `element` in `space`. Never stored, selected or carried by a construct.
  image,      ///< Of `count` dimensions, read as four scalars.
  sampler,
};

enum class Space : std::uint8_t {
  thread,   ///< One thread's own.
  shared,   ///< One workgroup's.
  global,   ///< A buffer.
  uniform,  ///< A buffer that nothing writes while the kernel runs.
  input,    ///< A graphics stage's input.
  output,
};

/// What a cooperative matrix is to a product.
enum class Role : std::uint8_t { left, right, sum };

struct Member {
  TypeId type{};
  std::uint32_t offset = 0;
  auto operator<=>(const Member&) const = default;
};

struct Type {
  TypeKind kind = TypeKind::scalar;
  DType scalar = DType::boolean;  ///< Of a scalar, vector, matrix, tile or image.
  Space space = Space::thread;
  TypeId element{};
  std::uint32_t count = 0;
  std::uint32_t stride = 0;
  std::uint32_t rows = 0;
  std::uint32_t cols = 0;
  std::vector<Member> members;
  std::optional<ImageFormat> format;  ///< Of an image, once it is known.
  Role role = Role::left;
  bool whole_workgroup = false;  ///< A cooperative matrix is otherwise one subgroup's.
  auto operator<=>(const Type&) const = default;

  /// Scalars in a scalar or vector.
  [[nodiscard]] std::uint32_t width() const { return kind == TypeKind::vector ? count : 1; }
};

class Types {
 public:
  Types();

  /// The reference stays good while more types are added.
  const Type& operator[](TypeId id) const { return types_[static_cast<std::size_t>(id)]; }
  [[nodiscard]] std::size_t size() const { return types_.size(); }

  TypeId intern(const Type& type);
  /// A count of 1 gives the scalar.
  TypeId vector(DType scalar, std::uint32_t count);
  TypeId tile(DType scalar, std::uint32_t rows, std::uint32_t cols);
  /// With the elements packed.
  TypeId array(TypeId element, std::uint32_t count);
  TypeId pointer(Space space, TypeId element);
  /// A scalar, vector or tile like `shape`, made of `scalar`.
  TypeId with_scalar(TypeId shape, DType scalar);

  /// Bytes in memory. An array of any number of elements counts as empty.
  [[nodiscard]] std::uint64_t size_of(TypeId id) const;

 private:
  std::deque<Type> types_;
  std::map<Type, TypeId> ids_;
};

}  // namespace wavekiln::ir
