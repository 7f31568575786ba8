// Tile kernels: code that speaks of blocks of a matrix instead of threads. The back end decides
// how threads, shared memory, tensor cores or vector registers carry it out.
#pragma once

#include <wavekiln/control.h>
#include <wavekiln/convert.h>
#include <wavekiln/threads.h>

namespace wavekiln {

namespace detail {
using Position = Operand<std::uint32_t>;
template <class A>
concept TileExpression = Expression<A> && TileType<TypeOf<A>>;

/// The sizes that come with a matrix parameter.
struct MatrixValues {
  Value data;
  Value batches;
  Value rows;
  Value cols;
};

/// What `Tiles` of all element types share.
class TileGrid {
 public:
  TileGrid(const MatrixValues& matrix, Value batch, TileSides sides, Location where)
      : data_(matrix.data),
        batch_(batch),
        sides_(sides),
        rows_(tile_count(matrix.rows, sides.rows, where)),
        cols_(tile_count(matrix.cols, sides.cols, where)) {}

  /// How many tiles there are down and across, those cut by an edge included.
  [[nodiscard]] Val<std::uint32_t> rows() const { return rows_; }
  [[nodiscard]] Val<std::uint32_t> cols() const { return cols_; }

 protected:
  [[nodiscard]] Value load_value(const Position& row, const Position& col, Value fill) const {
    return tile_load({data_, batch_, row.value, col.value}, sides_, fill, row.where);
  }
  void store_value(const Position& row, const Position& col, Value tile) const {
    tile_store({data_, batch_, row.value, col.value}, sides_, tile, row.where);
  }

 private:
  Value data_;
  Value batch_;
  TileSides sides_;
  Val<std::uint32_t> rows_;
  Val<std::uint32_t> cols_;
};

/// The same for `Matrix`es.
class MatrixSides {
 public:
  explicit MatrixSides(const MatrixValues& values) : values_(values) {}
  MatrixSides(const MatrixSides&) = default;
  MatrixSides& operator=(const MatrixSides&) = delete;  // As for arrays.

  /// How many matrices there are, and the sides of each, in elements.
  [[nodiscard]] Val<std::uint32_t> batches() const { return Val<std::uint32_t>(values_.batches); }
  [[nodiscard]] Val<std::uint32_t> rows() const { return Val<std::uint32_t>(values_.rows); }
  [[nodiscard]] Val<std::uint32_t> cols() const { return Val<std::uint32_t>(values_.cols); }

 protected:
  [[nodiscard]] const MatrixValues& values() const { return values_; }

 private:
  MatrixValues values_;
};

/// The type in which a load's fill is given: 8-bit floats have no literals.
template <class T>
using FillFor = std::conditional_t<Float8Type<T>, float, T>;
}  // namespace detail

/// One matrix cut into tiles, which are addressed by their row and column in that grid.
template <class T>
class Tiles : public detail::TileGrid {
  using Element = std::remove_const_t<T>;
  using Fill = detail::FillFor<Element>;

 public:
  using TileGrid::TileGrid;

  /// Elements beyond the matrix's edges read as `fill`.
  [[nodiscard]] Val<Tile<Element>> load(detail::Position row, detail::Position col,
                                        detail::Operand<Fill> fill = Fill{}) const {
    return Val<Tile<Element>>(
        load_value(row, col, detail::cast_on_device<Element, Fill>(fill.value, row.where)));
  }

  /// Elements beyond the matrix's edges are dropped. A scalar, row or column is repeated to fit.
  void store(detail::Position row, detail::Position col, detail::Operand<Tile<Element>> tile) const
    requires(!std::is_const_v<T>)
  {
    store_value(row, col, tile.value);
  }
  // clang-format off
  WK_DETAIL_REFUSE(WK_DETAIL_MIXED, void store(detail::Position, detail::Position,
                   detail::Unfit<Tile<Element>> auto&&) const requires(!std::is_const_v<T>));
  WK_DETAIL_REFUSE(WK_DETAIL_READ_ONLY, void store(detail::Position, detail::Position, auto&&) const
                   requires std::is_const_v<T>);
  // clang-format on
};

/// A tile kernel's parameter for a `Tensor`. The tensor's last axis gives the columns, the one
/// before it the rows, and all others together a batch of such matrices. A view will do if the
/// elements of its rows, or of its columns, are neighbours, and its batches are evenly spaced.
template <class T>
class Matrix : public detail::MatrixSides {
  static_assert(Component<std::remove_const_t<T>> && !std::same_as<std::remove_const_t<T>, bool>,
                "a Matrix holds integers or floats");

 public:
  using MatrixSides::MatrixSides;
  operator Matrix<const T>() const { return Matrix<const T>(values()); }

  /// Cuts one matrix of the batch into tiles with these sides. A batch index past the end names a
  /// matrix with nothing in it.
  [[nodiscard]] Tiles<T> tiles(Count tile_rows, Count tile_cols, detail::Position batch = 0,
                               detail::Location where = detail::Location::current()) const {
    return {values(), batch.value, {tile_rows, tile_cols}, where};
  }
};

/// What `distribute` gives each trip. These two keep their fields, so `auto [row, col]` is safe.
struct TileIndex {
  Val<std::uint32_t> row;
  Val<std::uint32_t> col;
};
/// The same with the matrix of a batch.
struct BatchedTileIndex {
  Val<std::uint32_t> batch;
  Val<std::uint32_t> row;
  Val<std::uint32_t> col;
};

namespace detail {
template <class Pick>
auto distribute(const Position& batches, const Position& rows, const Position& cols, Pick pick) {
  const auto open = [counts = std::array{batches.value, rows.value, cols.value}, where = rows.where,
                     pick] {
    std::array<Value, 3> at;
    open_distribute(counts, at, where);
    return pick(Val<std::uint32_t>(at[0]), Val<std::uint32_t>(at[1]), Val<std::uint32_t>(at[2]));
  };
  return Loop(open, rows.where);
}
}  // namespace detail

/// The outer loop of a tile kernel. Its trips are independent, and the device shares them out in
/// any order. A tile kernel has exactly one, and stores only inside it.
inline auto distribute(detail::Position batches, detail::Position rows, detail::Position cols) {
  return detail::distribute(batches, rows, cols, [](auto batch, auto row, auto col) {
    return BatchedTileIndex{batch, row, col};
  });
}
/// Gives a `TileIndex`.
inline auto distribute(detail::Position rows, detail::Position cols) {
  return detail::distribute(1, rows, cols,
                            [](auto, auto row, auto col) { return TileIndex{row, col}; });
}
/// Gives one index.
inline auto distribute(detail::Position count) {
  return detail::distribute(1, count, 1, [](auto, auto index, auto) { return index; });
}
/// A trip for each of a matrix's `Tiles`.
inline auto distribute(const detail::TileGrid& tiles,
                       detail::Location where = detail::Location::current()) {
  return distribute({tiles.rows(), where}, {tiles.cols(), where});
}

/// Like `range(count)`, but tiles may be fetched ahead of the trip that uses them, so the loop must
/// not store what it loads. `stages` is how many trips are in flight; 0 lets the device choose.
inline auto pipelined(detail::Position count, Count stages = 0) {
  const auto open = [count, stages] {
    return Val<std::uint32_t>(detail::open_pipelined(count.value, stages, count.where));
  };
  return detail::Loop(open, count.where);
}

/// The tile sides at which the device being traced for multiplies matrices of `T` fastest: large
/// ones, unless `problem` gives their sizes, as in `mma_schedule<float>({.k = 64})`.
template <Component T>
MmaSchedule mma_schedule(const MmaProblem& problem = {}) {
  return mma_schedule(target(), dtype_of<T>, problem);
}

/// A tile with `value` throughout.
template <Scalar T>
Val<Tile<T>> full(Count rows, Count cols, detail::Operand<std::type_identity_t<T>> value) {
  return Val<Tile<T>>(detail::tile_full({rows, cols}, value.value, value.where));
}
/// A tile of zeros.
template <Scalar T>
Val<Tile<T>> zeros(Count rows, Count cols, detail::Location where = detail::Location::current()) {
  return full<T>(rows, cols, {T{}, where});
}

/// A tile whose elements are their own row (axis 0) or column (axis 1).
inline Val<Tile<std::uint32_t>> iota(Count rows, Count cols, unsigned axis,
                                     detail::Location where = detail::Location::current()) {
  return Val<Tile<std::uint32_t>>(detail::tile_iota({rows, cols}, axis, where));
}

/// Applies `function`, which takes a `Val` for each tile, to every element. A tile with one row or
/// column is repeated to fit the others. The function may branch, loop and read spans.
template <class Function, detail::TileExpression... As>
  requires(sizeof...(As) > 0)
auto map(Function function, As&&... tiles) {
  const detail::Location where;
  std::array<detail::Value, sizeof...(As)> elements{
      std::forward<As>(tiles).wavekiln_value(where)...};
  detail::open_map(elements, where);
  const auto result = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return Val(function(Val<detail::ElementOf<detail::TypeOf<As>>>(elements[I])...));
  }(std::index_sequence_for<As...>{});
  using Element = typename decltype(result)::Type;
  return Val<Tile<Element>>(detail::close_map(result.wavekiln_value(where), where));
}

// Reductions leave one row (axis 0) or one column (axis 1).
#define WK_DETAIL_REDUCE(name, operation)                                                         \
  template <detail::TileExpression A>                                                             \
    requires Number<detail::ElementOf<detail::TypeOf<A>>>                                         \
  auto name(A&& tile, unsigned axis, detail::Location where = detail::Location::current()) {      \
    return Val<detail::TypeOf<A>>(detail::tile_reduce(                                            \
        detail::Operation::operation, std::forward<A>(tile).wavekiln_value(where), axis, where)); \
  }
WK_DETAIL_REDUCE(reduce_sum, add)
WK_DETAIL_REDUCE(reduce_product, multiply)
WK_DETAIL_REDUCE(reduce_min, min)
WK_DETAIL_REDUCE(reduce_max, max)
#undef WK_DETAIL_REDUCE

/// How exactly `mma` takes its factors.
enum class MmaPrecision : std::uint8_t {
  full,
  tf32,  ///< f32 factors may lose all but 10 bits of their fraction.
};

/// `sum + a * b` as matrices. Products are formed and added in the element type of `sum`. Tensor
/// cores may keep only 14 bits of a sum of 8-bit floats, so add long ones up in parts.
template <detail::TileExpression A, detail::ExpressionOf<detail::TypeOf<A>> B,
          detail::TileExpression C>
auto mma(A&& a, B&& b, C&& sum, MmaPrecision precision = MmaPrecision::full,
         detail::Location where = detail::Location::current()) {
  return Val<detail::TypeOf<C>>(detail::tile_mma(
      std::forward<A>(a).wavekiln_value(where), std::forward<B>(b).wavekiln_value(where),
      std::forward<C>(sum).wavekiln_value(where), dtype_of<detail::ElementOf<detail::TypeOf<A>>>,
      precision == MmaPrecision::tf32, where));
}

/// Its rows as columns.
template <detail::TileExpression A>
auto transposed(A&& tile, detail::Location where = detail::Location::current()) {
  return Val<detail::TypeOf<A>>(
      detail::tile_transpose(std::forward<A>(tile).wavekiln_value(where), where));
}

}  // namespace wavekiln
