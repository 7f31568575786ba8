// Parameters whose element type is fixed by the launch, so that one kernel serves all types with no
// template. It is traced again for each.
#pragma once

#include <wavekiln/memory.h>
#include <wavekiln/tile.h>

#include <optional>

namespace wavekiln {

/// As in `Matrix<const Any>` and `Span<Any>`. They take a `Tensor` of any element type, or a
/// `std::optional` of one.
struct Any {};

namespace detail {
template <class T>
concept AnyType = std::same_as<std::remove_const_t<T>, Any>;
/// `U`, const if `T` is.
template <class T, class U>
using AsConstAs = std::conditional_t<std::is_const_v<T>, const U, U>;

/// What the launch gave for such a parameter.
class WK_API AnyArgument {
 public:
  explicit AnyArgument(std::optional<DType> type) : type_(type) {}

  /// False for an empty `std::optional`, and then all else throws.
  [[nodiscard]] bool given() const noexcept { return type_.has_value(); }
  [[nodiscard]] DType dtype(Location where = Location::current()) const;

 protected:
  void require(DType type, Location where) const;
  /// Between a value as memory holds it and any other type; either may be a tile.
  [[nodiscard]] Value from_stored(DType to, Value value, Location where) const;
  [[nodiscard]] Value to_stored(DType from, Value value, Location where) const;
  [[nodiscard]] const Layout& stored_layout(Location where) const;

 private:
  std::optional<DType> type_;
};
}  // namespace detail

template <detail::AnyType T>
class Tiles<T> : public detail::TileGrid, public detail::AnyArgument {
 public:
  Tiles(const detail::TileGrid& grid, const detail::AnyArgument& argument)
      : TileGrid(grid), AnyArgument(argument) {}

  /// Converts as `cast` does. `fill` goes by way of the matrix's own type.
  template <Component U>
  [[nodiscard]] Val<Tile<U>> load(
      detail::Position row, detail::Position col,
      detail::Operand<detail::FillFor<U>> fill = detail::FillFor<U>{}) const {
    const detail::Value stored = to_stored(dtype_of<detail::FillFor<U>>, fill.value, row.where);
    return Val<Tile<U>>(from_stored(dtype_of<U>, load_value(row, col, stored), row.where));
  }

  /// Converts as `cast` does.
  template <detail::Expression A>
    requires(!std::is_const_v<T>)
  void store(detail::Position row, detail::Position col, A&& tile) const {
    const detail::Value value = std::forward<A>(tile).wavekiln_value(row.where);
    store_value(row, col,
                to_stored(dtype_of<detail::ElementOf<detail::TypeOf<A>>>, value, row.where));
  }
};

template <detail::AnyType T>
class Matrix<T> : public detail::MatrixSides, public detail::AnyArgument {
 public:
  Matrix(const detail::MatrixValues& values, std::optional<DType> type)
      : MatrixSides(values), AnyArgument(type) {}

  /// Throws unless it holds `U`.
  template <Component U>
  [[nodiscard]] auto as(detail::Location where = detail::Location::current()) const {
    require(dtype_of<U>, where);
    return Matrix<detail::AsConstAs<T, U>>(values());
  }

  [[nodiscard]] Tiles<T> tiles(Count tile_rows, Count tile_cols, detail::Position batch = 0,
                               detail::Location where = detail::Location::current()) const {
    require(dtype(where), where);
    return {{values(), batch.value, {tile_rows, tile_cols}, where}, *this};
  }
};

template <detail::AnyType T>
class Span<T, std::uint32_t> : public detail::AnyArgument {
 public:
  Span(detail::Value array, detail::Value size, std::optional<DType> type)
      : AnyArgument(type), array_(array), size_(size) {}
  Span(const Span&) = default;
  Span& operator=(const Span&) = delete;  // As for arrays.

  /// Throws unless it holds `U`.
  template <Component U>
  [[nodiscard]] auto as(detail::Location where = detail::Location::current()) const {
    require(dtype_of<U>, where);
    return Span<detail::AsConstAs<T, U>>(array_, size_);
  }

  // Both convert as `cast` does.
  template <Component U>
  [[nodiscard]] Val<U> load(detail::Index index) const {
    const detail::Layout& layout = stored_layout(index.where);
    const detail::Value place = detail::element(array_, index.value, index.where);
    return Val<U>(from_stored(dtype_of<U>, detail::load(layout, place, index.where), index.where));
  }
  template <detail::Expression A>
    requires(!std::is_const_v<T> && Component<detail::TypeOf<A>>)
  void store(detail::Index index, A&& value) const {
    const detail::Value stored =
        to_stored(dtype_of<detail::TypeOf<A>>, std::forward<A>(value).wavekiln_value(index.where),
                  index.where);
    detail::store(stored_layout(index.where), detail::element(array_, index.value, index.where),
                  stored, index.where);
  }

  [[nodiscard]] Val<std::uint32_t> size() const { return Val<std::uint32_t>(size_); }

 private:
  detail::Value array_;
  detail::Value size_;
};

}  // namespace wavekiln
