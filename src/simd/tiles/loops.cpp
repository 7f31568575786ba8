// Each loop is written for one element and handed to the vectoriser, twice: once for the stretch in
// which nothing meets an edge, and once with checks for the rest of the line.
#include "simd/tiles/loops.h"

#include <algorithm>
#include <bit>

#include "simd/vector_ops.h"
#include "simd/vectorize.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// Lines run along the rows, unless those hold one element each.
unsigned long_axis(const Tile& tile) { return tile.sides[1] == 1 ? 0 : 1; }

/// Recipes up to this cost are bound by the latency of what they feed, not by their own work.
constexpr unsigned light_recipe = 8;

/// Rows that are folded one after another. More go in runs of so many, which keeps a sum accurate.
constexpr std::uint32_t longest_chain = 32;

/// Rows of a product's left factor that are read side by side.
constexpr std::uint32_t tallest_band = 4;

}  // namespace

std::uint32_t TileLoops::register_width(DType element) const {
  return target.vector_bytes /
         std::max<std::uint32_t>(static_cast<std::uint32_t>(size_of(element)), 4);
}

std::uint32_t TileLoops::width_for(const Tile& tile, unsigned axis) const {
  const std::uint32_t registers = tile.cost <= light_recipe ? 4 : 2;
  return std::clamp(std::bit_floor(tile.sides[axis]), 2U, registers * register_width(tile.element));
}

TilePointer TileLoops::new_buffer(DType element, std::array<std::uint32_t, 2> sides,
                                  bool whole_vectors) const {
  std::uint64_t pitch = sides[1];
  if (pitch > 1 || whole_vectors) pitch = round_up(pitch, register_width(element));
  // Rows a large power of two apart would all fall into the same few sets of the cache.
  if (sides[0] > 1 && pitch * size_of(element) % 1024 == 0) pitch += cache_line / size_of(element);
  if (sides[0] * pitch > INT32_MAX) {
    fail(ErrorCode::limit_exceeded, "{}: a tile of {}x{} is too large; use smaller tiles",
         builder.module().name, sides[0], sides[1]);
  }
  const TypeId array =
      builder.types().array(scalar_type(element), static_cast<std::uint32_t>(sides[0] * pitch));
  return std::make_shared<Tile>(Tile{.element = element,
                                     .sides = sides,
                                     .cost = 1,
                                     .buffer = builder.variable(Space::shared, array),
                                     .pitch = static_cast<std::uint32_t>(pitch)});
}

Values TileLoops::walk(const Tile& tile, const Line& line, ValueId length, std::uint32_t width,
                       const Values& carried, const Step& step) const {
  return walk_positions(
      tile, line, length, width, carried, [&](ValueId position, bool checked, const Values& own) {
        return step(element_of(builder, tile, line, position, checked), position, own);
      });
}

Values TileLoops::walk_positions(const Tile& tile, const Line& line, ValueId length,
                                 std::uint32_t width, const Values& carried,
                                 const Visit& visit) const {
  const ValueId unchecked = unchecked_length(builder, tile, line);
  const bool has_rest =
      length != no_value || unchecked != no_value || tile.sides[line.axis] % width != 0;
  if (length == no_value) length = builder.u32(tile.sides[line.axis]);
  const auto stretch = [&](ValueId begin, ValueId end, const Values& initial, bool checked) {
    return builder.for_loop(
        begin, end, builder.u32(1), initial, [&](ValueId vector, const Values& now) {
          return vectorize(builder, target, width, now, [&](ValueId lane, const Values& own) {
            const ValueId position =
                builder.add(builder.with_constant(Op::multiply, vector, width), lane);
            const auto work = [&] { return visit(position, checked, own); };
            if (!checked) return work();
            return builder.if_else(builder.less(position, length), work, [&] { return own; });
          });
        });
  };
  const ValueId clear = unchecked == no_value ? length : builder.op(Op::min, {length, unchecked});
  const ValueId clear_vectors = builder.with_constant(Op::divide, clear, width);
  Values after = stretch(builder.u32(0), clear_vectors, carried, false);
  if (!has_rest) return after;
  const ValueId vectors =
      builder.with_constant(Op::divide, builder.with_constant(Op::add, length, width - 1), width);
  return stretch(clear_vectors, vectors, after, true);
}

void TileLoops::write(const Tile& tile, std::array<ValueId, 2> extent, const Pointer& to) const {
  const unsigned axis = long_axis(tile);
  const ValueId lines = extent[1 - axis];
  builder.repeat(lines != no_value ? lines : builder.u32(tile.sides[1 - axis]), [&](ValueId line) {
    walk(tile, {axis, line}, extent[axis], width_for(tile, axis), {},
         [&](ValueId element, ValueId position, const Values&) {
           builder.store(axis == 1 ? to(line, position) : to(position, line), element);
           return Values{};
         });
  });
}

void TileLoops::write_row(const Tile& tile, ValueId row, std::uint32_t widest,
                          const Destination& to) const {
  walk(tile, {1, row}, no_value, std::min(width_for(tile, 1), widest), {},
       [&](ValueId element, ValueId position, const Values&) {
         const ValueId pointer = to(position);
         const DType stored = builder.types()[builder.type(pointer).element].scalar;
         builder.store(pointer, builder.convert(element, stored));
         return Values{};
       });
}

void TileLoops::copy(const Tile& from, const Tile& buffer) const {
  write(from, {}, [&](ValueId row, ValueId col) { return buffer.pointer(builder, row, col); });
}

TilePointer TileLoops::buffered(const Tile& tile) const {
  TilePointer buffer = new_buffer(tile.element, tile.sides);
  copy(tile, *buffer);
  return buffer;
}

void TileLoops::store(const Tile& tile, const Window& window) const {
  write(tile, window.inside,
        [&](ValueId row, ValueId col) { return window.pointer(builder, row, col); });
}

ValueId TileLoops::reduce_line(const Tile& tile, const Line& line, Combine combine) const {
  const std::uint32_t width = width_for(tile, line.axis);
  const Values partial =
      walk(tile, line, no_value, width,
           {builder.identity(combine, builder.types().vector(tile.element, width))},
           [&](ValueId element, ValueId, const Values& so_far) {
             return Values{builder.op(op_for(combine), {so_far[0], element})};
           });
  return simd::reduce(builder, combine, partial[0]);
}

void TileLoops::reduce_columns(const Tile& tile, Combine combine, const Tile& result) const {
  builder.repeat(builder.u32(tile.sides[0]), [&](ValueId row) {
    const ValueId run = builder.with_constant(Op::divide, row, longest_chain);
    const ValueId first =
        builder.equal(row, builder.with_constant(Op::multiply, run, longest_chain));
    walk(tile, {1, row}, no_value, width_for(tile, 1), {},
         [&](ValueId element, ValueId col, const Values&) {
           const ValueId so_far = result.pointer(builder, run, col);
           const ValueId combined = builder.op(op_for(combine), {builder.load(so_far), element});
           builder.store(so_far, builder.select(first, element, combined));
           return Values{};
         });
  });
}

TilePointer TileLoops::reduce(const Tile& tile, Combine combine, unsigned axis) const {
  std::array sides = tile.sides;
  const bool in_runs = axis == 0 && long_axis(tile) == 1;
  sides[axis] = in_runs ? ceil_div(sides[0], longest_chain) : 1;
  TilePointer result = new_buffer(tile.element, sides);
  if (tile.sides[axis] == 1) {
    copy(tile, *result);
  } else if (axis != long_axis(tile)) {
    reduce_columns(tile, combine, *result);
    if (sides[0] > 1) return reduce(*result, combine, axis);
  } else {
    builder.repeat(builder.u32(sides[1 - axis]), [&](ValueId line) {
      const ValueId total = reduce_line(tile, {axis, line}, combine);
      builder.store(result->pointer(builder, line, builder.u32(0)), total);
    });
  }
  return result;
}

void TileLoops::add_dots(const Tile& a, const Tile& b, const Tile& sum) const {
  const auto [depth, cols] = b.sides;
  const TilePointer columns = new_buffer(sum.element, {cols, depth}, true);
  const bool turned = b.is(Op::tile_transpose);
  builder.repeat(builder.u32(turned ? cols : depth), [&](ValueId row) {
    write_row(turned ? *b.inputs[0] : b, row, UINT32_MAX, [&](ValueId col) {
      return turned ? columns->pointer(builder, row, col) : columns->pointer(builder, col, row);
    });
  });
  // A band of rows shares each load from the columns. Its sums and its elements stay in registers.
  std::uint32_t rows = std::clamp((target.registers - 1) / (cols + 1), 1U, tallest_band);
  while (a.sides[0] % rows != 0) --rows;
  builder.repeat(builder.u32(a.sides[0] / rows), [&](ValueId band) {
    add_band(a, *columns, sum, builder.with_constant(Op::multiply, band, rows), rows);
  });
}

void TileLoops::add_band(const Tile& a, const Tile& columns, const Tile& sum, ValueId first_row,
                         std::uint32_t rows) const {
  const std::uint32_t cols = columns.sides[0];
  const std::uint32_t width = register_width(sum.element);
  const auto row = [&](std::uint32_t i) { return builder.with_constant(Op::add, first_row, i); };
  const auto add_products = [&](ValueId position, bool checked, Values totals) {
    Values factors;
    for (std::uint32_t i = 0; i < rows; ++i) {
      factors.push_back(
          builder.convert(element_of(builder, a, {1, row(i)}, position, checked), sum.element));
    }
    for (std::uint32_t col = 0; col < cols; ++col) {
      const ValueId other = builder.load(columns.pointer(builder, builder.u32(col), position));
      for (std::uint32_t i = 0; i < rows; ++i) {
        ValueId& total = totals[i * cols + col];
        total = builder.add(builder.multiply(factors[i], other), total);
      }
    }
    return totals;
  };
  const Values zeros(std::size_t{rows} * cols,
                     builder.constant_bits(builder.types().vector(sum.element, width), 0));
  // Where the last row meets no edge, neither do those above it.
  const Values totals = walk_positions(a, {1, row(rows - 1)}, no_value, width, zeros, add_products);
  for (std::uint32_t i = 0; i < totals.size(); ++i) {
    const ValueId place = sum.pointer(builder, row(i / cols), builder.u32(i % cols));
    const ValueId total = simd::reduce(builder, Combine::add, totals[i]);
    builder.store(place, builder.add(builder.load(place), total));
  }
}

}  // namespace wavekiln::simd
