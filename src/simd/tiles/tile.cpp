// Follows an element's coordinates through a recipe, down to its loads and buffers.
#include "simd/tiles/tile.h"

#include <algorithm>

#include "ir/bit_types.h"
#include "ir/rewrite.h"
#include "simd/vector_ops.h"
#include "support/processor.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// What a tile's row or column is, in terms of the line that is being walked.
enum class Coordinate : std::uint8_t { zero, line, position };
using Place = std::array<Coordinate, 2>;

Place place_of(const Line& line) {
  return line.axis == 1 ? Place{Coordinate::line, Coordinate::position}
                        : Place{Coordinate::position, Coordinate::line};
}

Place place_in(const Tile& input, const Tile& user, Place place) {
  if (user.is(Op::tile_transpose)) std::swap(place[0], place[1]);
  for (unsigned axis = 0; axis < 2; ++axis) {
    if (input.sides[axis] == 1) place[axis] = Coordinate::zero;
  }
  return place;
}

void for_each_load(const Tile& tile, Place place,
                   const std::function<void(const Tile&, Place)>& visit) {
  if (tile.is(Op::tile_load)) visit(tile, place);
  for (const TilePointer& input : tile.inputs) {
    for_each_load(*input, place_in(*input, tile, place), visit);
  }
}

struct Evaluator {
  Builder& builder;
  std::array<ValueId, 3> coordinates;
  bool checked;

  [[nodiscard]] ValueId element(const Tile& tile, Place place) const {
    const ValueId row = coordinates[static_cast<std::size_t>(place[0])];
    const ValueId col = coordinates[static_cast<std::size_t>(place[1])];
    if (tile.recipe == nullptr) return builder.load(tile.pointer(builder, row, col));
    Values inputs;
    for (const TilePointer& input : tile.inputs) {
      inputs.push_back(element(*input, place_in(*input, tile, place)));
    }
    const Inst& recipe = *tile.recipe;
    switch (recipe.op) {
      case Op::tile_load: return load(tile.window, row, col, recipe.operands.back());
      case Op::tile_full: return recipe.operands[0];
      case Op::tile_iota: return recipe.immediate(0) == 0 ? row : col;
      case Op::tile_transpose: return inputs[0];
      default: return Cloner().inline_region(builder, recipe.regions[0], recipe.label, inputs)[0];
    }
  }

  [[nodiscard]] ValueId load(const Window& window, ValueId row, ValueId col, ValueId fill) const {
    const auto inside = [&] { return Values{builder.load(window.pointer(builder, row, col))}; };
    if (!checked) return inside()[0];
    const ValueId row_inside = builder.less(row, window.inside[0]);
    return builder.if_else(builder.bit_and(row_inside, builder.less(col, window.inside[1])), inside,
                           [&] { return Values{fill}; })[0];
  }
};

}  // namespace

Window Window::of(Builder& builder, const Inst& access, const Type& type) {
  const MatrixParam matrix = builder.module().matrix(access.operands[0]);
  const ValueId batch = access.operands[1];
  const ValueId has_batch = builder.less(batch, matrix.batches);
  Window window{.data = matrix.data, .row_stride = matrix.row_stride};
  std::array<ValueId, 2> start{};
  for (unsigned axis = 0; axis < 2; ++axis) {
    const std::uint32_t side = axis == 0 ? type.rows : type.cols;
    // In 64 bits, so that a tile far outside does not wrap back in.
    const ValueId size = builder.convert(axis == 0 ? matrix.rows : matrix.cols, DType::u64);
    const ValueId wanted = builder.with_constant(
        Op::multiply, builder.convert(access.operands[2 + axis], DType::u64), side);
    const ValueId from = builder.op(Op::min, {wanted, size});
    const ValueId count = builder.with_constant(Op::min, builder.subtract(size, from), side);
    window.inside[axis] =
        builder.select(has_batch, builder.convert(count, DType::u32), builder.u32(0));
    window.beyond[axis] =
        builder.convert(builder.subtract(builder.subtract(size, from), count), DType::u32);
    start[axis] = builder.convert(from, DType::u32);
  }
  const ValueId batch_start = builder.multiply(batch, matrix.batch_stride);
  window.first = builder.add(
      builder.add(batch_start, builder.multiply(start[0], matrix.row_stride)), start[1]);
  return window;
}

ValueId Window::pointer(Builder& builder, ValueId row, ValueId col) const {
  return builder.element(data,
                         builder.add(builder.add(first, builder.multiply(row, row_stride)), col));
}

ValueId Tile::pointer(Builder& builder, ValueId row, ValueId col) const {
  return builder.element(buffer, builder.add(builder.with_constant(Op::multiply, row, pitch), col));
}

bool Tile::reads(const Tile& other, bool elsewhere) const {
  if (buffer == other.buffer) return !elsewhere;
  return std::ranges::any_of(inputs, [&](const TilePointer& input) {
    return input->reads(other, elsewhere && !is(Op::tile_transpose));
  });
}

ValueId unchecked_length(Builder& builder, const Tile& tile, const Line& line) {
  ValueId length = no_value;
  for_each_load(tile, place_of(line), [&](const Tile& load, Place place) {
    if (length == no_value) length = builder.u32(tile.sides[line.axis]);
    for (unsigned axis = 0; axis < 2; ++axis) {
      const ValueId inside = load.window.inside[axis];
      if (place[axis] == Coordinate::position) {
        length = builder.op(Op::min, {length, inside});
        continue;
      }
      const ValueId zero = builder.u32(0);
      const ValueId at = place[axis] == Coordinate::line ? line.index : zero;
      length = builder.select(builder.less(at, inside), length, zero);
    }
  });
  return length;
}

ValueId element_of(Builder& builder, const Tile& tile, const Line& line, ValueId position,
                   bool checked) {
  return Evaluator{builder, {builder.u32(0), line.index, position}, checked}.element(
      tile, place_of(line));
}

ValueId zeros_from(Builder& builder, const Tile& tile, unsigned axis) {
  if (tile.is(Op::tile_transpose)) return zeros_from(builder, *tile.inputs[0], 1 - axis);
  const ValueId side = builder.u32(tile.sides[axis]);
  if (!tile.is(Op::tile_load)) return side;
  const ValueId fill =
      builder.bitcast(tile.recipe->operands.back(), unsigned_of_size(size_of(tile.element)));
  return builder.select(builder.with_constant(Op::equal, fill, 0), tile.window.inside[axis], side);
}

std::pair<const Tile*, bool> sole_load(const Tile& tile) {
  const Place straight = place_of({});
  std::vector<std::pair<const Tile*, bool>> found;
  for_each_load(tile, straight, [&](const Tile& load, Place place) {
    if (std::ranges::count(place, Coordinate::zero) == 0)
      found.emplace_back(&load, place != straight);
  });
  return found.size() == 1 ? found.front() : std::pair<const Tile*, bool>{};
}

void prefetch_row(Builder& builder, const Tile& tile, ValueId row) {
  const Place along_row = place_of({});
  for_each_load(tile, along_row, [&](const Tile& load, Place place) {
    if (place != along_row) return;
    builder.if_then(builder.less(row, load.window.inside[0]), [&] {
      const ValueId start = load.window.pointer(builder, row, builder.u32(0));
      const auto row_bytes = static_cast<std::int64_t>(load.sides[1] * size_of(load.element));
      builder.for_loop(builder.integer(i64_type, 0), builder.integer(i64_type, row_bytes),
                       builder.integer(i64_type, cache_line), {},
                       [&](ValueId bytes, const Values&) {
                         builder.emit_void(Op::prefetch, {offset(builder, start, bytes, u8_type)});
                         return Values{};
                       });
    });
  });
}

}  // namespace wavekiln::simd
