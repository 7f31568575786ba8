// Tiles to and from matrices: 16 bytes at a time where alignment allows, clipped at the edges.
#include <algorithm>

#include "ir/bit_types.h"
#include "tile/generic/thread_lowering.h"
#include "tile/place.h"

namespace wavekiln::tile {

using namespace ir;

namespace {

/// Runs of narrow elements as 32-bit words, the first in the low bits.
Values to_words(Builder& b, const Values& elements, DType type) {
  const auto bits = static_cast<std::int64_t>(8 * size_of(type));
  Values words;
  std::int64_t shift = 0;
  for (const ValueId element : elements) {
    const ValueId part = b.convert(b.bitcast(element, unsigned_of_size(size_of(type))), DType::u32);
    if (shift == 0) {
      words.push_back(part);
    } else {
      words.back() = b.bit_or(words.back(), b.with_constant(Op::shift_left, part, shift));
    }
    shift = (shift + bits) % 32;
  }
  return words;
}

Values from_words(Builder& b, const Values& words, DType type) {
  const auto bits = static_cast<std::int64_t>(8 * size_of(type));
  Values elements;
  for (const ValueId word : words) {
    for (std::int64_t shift = 0; shift < 32; shift += bits) {
      const ValueId part =
          b.convert(b.with_constant(Op::shift_right, word, shift), unsigned_of_size(size_of(type)));
      elements.push_back(b.bitcast(part, type));
    }
  }
  return elements;
}

}  // namespace

/// The part of a matrix that one load or store touches.
struct ThreadLowering::Window {
  MatrixParam matrix;
  ValueId meets;      ///< Whether any of the tile lies in the matrix. The rest assumes so.
  ValueId origin;     ///< The index of the tile's first element.
  ValueId rows_left;  ///< From that element to the matrix's edges.
  ValueId cols_left;
  std::uint32_t width;  ///< Elements in one wide access.
  ValueId wide;         ///< Whether no such access straddles the edge.
  /// Whether loads give their elements packed. Taking a word apart waits for its load. Inside a
  /// branch that holds up the loads after it, and NVRTC does not move it out.
  bool in_words;
};

ThreadLowering::Window ThreadLowering::open_window(const Inst& inst, const Fragment& tile) {
  Builder& b = builder_;
  const Place place(b, scalars_, inst, tile.type);
  const MatrixParam& matrix = place.matrix;
  Window window{matrix, place.meets};
  window.origin = b.add(b.add(place.start, place.left), b.multiply(place.top, matrix.row_stride));
  window.rows_left = b.subtract(matrix.rows, place.top);
  window.cols_left = b.subtract(matrix.cols, place.left);
  const Axis& cols = tile.layout.cols;
  window.width =
      matrix.aligned && cols.step == 1
          ? std::min<std::uint32_t>({cols.run, tile.type.cols & (0 - tile.type.cols),
                                     16 / static_cast<std::uint32_t>(size_of(matrix.element))})
          : 1;
  const ValueId covered = b.with_constant(Op::min, window.cols_left, tile.type.cols);
  window.wide =
      b.with_constant(Op::equal, b.with_constant(Op::remainder, covered, window.width), 0);
  const std::size_t size = size_of(matrix.element);
  window.in_words =
      device_.backend == "cuda" && !multiplies_ && size < 4 && window.width * size >= 4;
  return window;
}

/// Nothing but the tile's own elements is read, since another thread may be updating the rest.
Values ThreadLowering::load_elements(const Window& window, const Fragment& tile,
                                     std::uint32_t width, ValueId fill, bool clipped) {
  Builder& b = builder_;
  const ValueId rows =
      b.select(window.meets, b.with_constant(Op::min, window.rows_left, tile.type.rows), b.u32(0));
  const ValueId cols = b.with_constant(Op::min, window.cols_left, tile.type.cols);
  const auto packed = [&](bool wanted, const Values& scalars) {
    return window.in_words && wanted ? to_words(b, scalars, tile.type.scalar) : scalars;
  };
  Values elements;
  for (std::uint32_t r = 0; r < tile.row_slots(); ++r) {
    const ValueId row = position(tile.layout.rows, tile.type.rows, r);
    const ValueId start = b.add(window.origin, b.multiply(row, window.matrix.row_stride));
    for (std::uint32_t c = 0; c < tile.col_slots(); c += width) {
      const ValueId col = position(tile.layout.cols, tile.type.cols, c);
      const ValueId inside = clipped ? b.bit_and(b.less(row, rows), b.less(col, cols))
                                     : b.bit_and(holds(tile.layout.rows, tile.type.rows, r),
                                                 holds(tile.layout.cols, tile.type.cols, c));
      const auto read = [&] {
        const ValueId loaded = b.load(b.element(window.matrix.data, b.add(start, col)), width);
        Values neighbours;
        for (std::uint32_t i = 0; i < width; ++i) neighbours.push_back(b.extract(loaded, i));
        return packed(width > 1, neighbours);
      };
      const Values neighbours =
          b.if_else(inside, read, [&] { return packed(width > 1, Values(width, fill)); });
      elements.insert(elements.end(), neighbours.begin(), neighbours.end());
    }
  }
  return packed(width == 1, elements);
}

/// Away from the edges no access has a branch of its own, so that all are in flight together.
void ThreadLowering::lower_load(const Inst& inst) {
  Builder& b = builder_;
  Fragment tile = new_fragment(inst.result());
  const Window window = open_window(inst, tile);
  const ValueId fill = scalars_(inst.operands[4]);
  const auto whole = [&] { return load_elements(window, tile, window.width, fill, false); };
  const auto clipped = [&] {
    const auto wide = [&] { return load_elements(window, tile, window.width, fill, true); };
    const auto narrow = [&] { return load_elements(window, tile, 1, fill, true); };
    return window.width == 1 ? narrow() : b.if_else(window.wide, wide, narrow);
  };
  const ValueId fits = b.bit_and(b.less(b.u32(tile.type.rows - 1), window.rows_left),
                                 b.less(b.u32(tile.type.cols - 1), window.cols_left));
  tile.elements = b.if_else(b.bit_and(window.meets, fits), whole, clipped);
  if (window.in_words) tile.elements = from_words(b, tile.elements, tile.type.scalar);
  fragments_[inst.result()] = std::move(tile);
}

void ThreadLowering::store_elements(const Window& window, const Fragment& tile,
                                    std::uint32_t width) {
  Builder& b = builder_;
  for (std::uint32_t r = 0; r < tile.row_slots(); ++r) {
    const ValueId row = position(tile.layout.rows, tile.type.rows, r);
    const ValueId start = b.add(window.origin, b.multiply(row, window.matrix.row_stride));
    const ValueId row_inside =
        b.bit_and(owns(tile.layout.rows, tile.type.rows, r), b.less(row, window.rows_left));
    for (std::uint32_t c = 0; c < tile.col_slots(); c += width) {
      const ValueId col = position(tile.layout.cols, tile.type.cols, c);
      const ValueId col_inside =
          b.bit_and(owns(tile.layout.cols, tile.type.cols, c), b.less(col, window.cols_left));
      b.if_then(b.bit_and(row_inside, col_inside), [&] {
        Values neighbours;
        for (std::uint32_t i = 0; i < width; ++i) neighbours.push_back(tile.at(r, c + i));
        b.store(b.element(window.matrix.data, b.add(start, col)), b.compose(neighbours));
      });
    }
  }
}

void ThreadLowering::lower_store(const Inst& inst) {
  const Fragment& tile = fragments_[inst.operands[4]];
  const Window window = open_window(inst, tile);
  // Another load or store of these elements may have given them to other threads.
  const bool ordered = reused_matrices_.get(inst.operands[0]);
  if (ordered) barrier(/*buffers_too=*/true);
  builder_.if_then(window.meets, [&] {
    const auto store = [&](std::uint32_t width) {
      store_elements(window, tile, width);
      return Values{};
    };
    if (window.width == 1) return store_elements(window, tile, 1);
    builder_.if_else(window.wide, [&] { return store(window.width); }, [&] { return store(1); });
  });
  if (ordered) barrier(/*buffers_too=*/true);
}

}  // namespace wavekiln::tile
