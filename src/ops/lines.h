// In a kernel: a plane as lines along an axis, whether those are its rows or its columns.
#pragma once

#include "ops/schedule.h"

namespace wavekiln::ops {

/// Cuts planes into tiles. `band` numbers them across the lines, and `step` along.
class LineTiles {
  using Index = Val<std::uint32_t>;

 public:
  LineTiles(LineTile tile, const Index& band) : tile_(tile), band_(band) {}

  /// The axis that a reduction along the lines takes.
  [[nodiscard]] unsigned axis() const { return tile_.down ? 0 : 1; }
  [[nodiscard]] std::uint32_t along() const { return tile_.along; }
  /// The same with one element of each line to a tile, as a reduction leaves.
  [[nodiscard]] LineTiles reduced() const { return {{1, tile_.across, tile_.down}, band_}; }
  /// The same for a single line that stands for all.
  [[nodiscard]] LineTiles shared() const { return {{tile_.along, 1, tile_.down}, 0U}; }

  template <class T>
  [[nodiscard]] Val<Tile<T>> all(const Val<T>& value) const {
    return full<T>(rows(), cols(), value);
  }
  /// Where each element lies along its line.
  [[nodiscard]] Val<Tile<std::uint32_t>> positions(const Index& step) const {
    const LineTiles line = shared();
    return iota(line.rows(), line.cols(), axis()) + step * tile_.along;
  }

  /// Past the end of a line it gives `fill`, whether or not the matrix's own type holds that.
  template <class T>
  [[nodiscard]] Val<Tile<T>> load(const Matrix<const Any>& from, const Index& plane,
                                  const Index& step, T fill = 0) const {
    const DType type = from.dtype();
    const bool survives =
        fill == 0 || fill == 1 || type == dtype_of<T> || (is_float(type) && !is_float8(type));
    const Val<Tile<T>> loaded = from.tiles(rows(), cols(), plane)
                                    .template load<T>(row(step), col(step), survives ? fill : T{});
    return survives ? loaded : select(positions(step) < length_of(tile_, from), loaded, fill);
  }
  template <class T>
  void store(const Matrix<Any>& to, const Index& plane, const Index& step,
             const Val<Tile<T>>& value) const {
    to.tiles(rows(), cols(), plane).store(row(step), col(step), value);
  }

  static Index length_of(LineTile tile, const Matrix<const Any>& lines) {
    return tile.down ? lines.rows() : lines.cols();
  }
  static Index steps_of(LineTile tile, const Matrix<const Any>& lines) {
    return (length_of(tile, lines) + (tile.along - 1)) / tile.along;
  }
  static Index bands_of(LineTile tile, const Matrix<const Any>& lines) {
    return ((tile.down ? lines.cols() : lines.rows()) + (tile.across - 1)) / tile.across;
  }

 private:
  [[nodiscard]] std::uint32_t rows() const { return tile_.down ? tile_.along : tile_.across; }
  [[nodiscard]] std::uint32_t cols() const { return tile_.down ? tile_.across : tile_.along; }
  [[nodiscard]] Index row(const Index& step) const { return tile_.down ? step : band_; }
  [[nodiscard]] Index col(const Index& step) const { return tile_.down ? band_ : step; }

  LineTile tile_;
  Index band_;
};

/// A `distribute` loop in the order of memory, or with each plane's rows from the last `upwards`.
/// `body` takes the tiles of a band, the plane, and a number below `parts`.
template <class Body>
void distribute_lines(LineTile tile, const Val<std::uint32_t>& planes,
                      const Matrix<const Any>& lines, const Val<std::uint32_t>& parts, Body body,
                      bool upwards = false) {
  const Val bands = LineTiles::bands_of(tile, lines);
  const Val rows = tile.down ? parts : bands;
  for (auto at : distribute(planes, rows, tile.down ? bands : parts)) {
    const Val row = upwards ? rows - 1 - at.row : at.row;
    body(LineTiles(tile, tile.down ? at.col : row), at.batch, tile.down ? row : at.col);
  }
}

/// Room for what one pass hands to the next: `lines.length` elements for each line.
inline Tensor new_lines(const Device& device, DType type, const Lines& lines) {
  return device.empty(type, lines.down ? Shape{lines.planes, lines.length, lines.count}
                                       : Shape{lines.planes, lines.count, lines.length});
}

}  // namespace wavekiln::ops
