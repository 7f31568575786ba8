// Tile operations.
#include <algorithm>

#include "dsl/elementwise.h"
#include "dsl/operations.h"

namespace wavekiln::detail {
namespace {

using namespace ir;

constexpr std::uint64_t max_tile_elements = 1 << 20;

TypeId tile_type(const dsl::Step& step, DType scalar, TileSides sides) {
  step.require_tiles("a tile");
  if (sides.rows == 0 || sides.cols == 0 || sides.rows > max_tile_elements / sides.cols) {
    step.refuse("there can be no tile of {}x{}: one holds from 1 to {} elements", sides.rows,
                sides.cols, max_tile_elements);
  }
  return step.types().tile(scalar, static_cast<std::uint32_t>(sides.rows),
                           static_cast<std::uint32_t>(sides.cols));
}

TypeId tile_type(const dsl::Step& step, const TilePlace& place, TileSides sides) {
  return tile_type(step, step.module().matrix(step.take(place.matrix)).element, sides);
}

Values operands_of(const dsl::Step& step, const TilePlace& place, ValueId last) {
  return {step.take(place.matrix), step.take(place.batch), step.take(place.row),
          step.take(place.col), last};
}

bool is_column_major(const dsl::Step& step, const TilePlace& place) {
  return step.tracer.column_major.get(step.take(place.matrix));
}

TilePlace swapped(const TilePlace& place) {
  return {place.matrix, place.batch, place.col, place.row};
}

ValueId transpose(dsl::Step& step, ValueId tile) {
  const Type& type = step.type(tile);
  return step.emit(Op::tile_transpose, tile_type(step, type.scalar, {type.cols, type.rows}),
                   {tile});
}

Factors factors_of(DType type, bool tf32) {
  if (is_float8(type)) return type == DType::f8e4m3 ? Factors::e4m3 : Factors::e5m2;
  return tf32 && type == DType::f32 ? Factors::tf32 : Factors::plain;
}

void require_axis(const dsl::Step& step, unsigned axis) {
  if (axis > 1) step.refuse("a tile has axes 0 (rows) and 1 (columns), and no axis {}", axis);
}

}  // namespace

Value tile_count(Value length, std::uint64_t side, Location where) {
  dsl::Step step(where);
  tile_type(step, DType::u32, {side, 1});
  const auto size = static_cast<std::int64_t>(side);
  // Lengths are below 2^31, so the sum cannot wrap.
  return step.give(step.with_constant(
      Op::divide, step.with_constant(Op::add, step.take(length), size - 1), size));
}

Value tile_load(const TilePlace& place, TileSides sides, Value fill, Location where) {
  dsl::Step step(where);
  const auto load = [&](const TilePlace& at, TileSides stored) {
    return step.emit(Op::tile_load, tile_type(step, at, stored),
                     operands_of(step, at, step.take(fill)));
  };
  return step.give(is_column_major(step, place)
                       ? transpose(step, load(swapped(place), {sides.cols, sides.rows}))
                       : load(place, sides));
}

void tile_store(const TilePlace& place, TileSides sides, Value tile, Location where) {
  dsl::Step step(where);
  if (!step.tracer.inside(Op::distribute)) step.refuse("tiles are stored only inside distribute");
  const ValueId stored = dsl::stretch(step, step.take(tile), tile_type(step, place, sides));
  step.emit_void(Op::tile_store, is_column_major(step, place)
                                     ? operands_of(step, swapped(place), transpose(step, stored))
                                     : operands_of(step, place, stored));
}

Value tile_full(TileSides sides, Value value, Location where) {
  dsl::Step step(where);
  const ValueId scalar = step.take(value);
  return step.give(dsl::stretch(step, scalar, tile_type(step, step.type(scalar).scalar, sides)));
}

Value tile_iota(TileSides sides, unsigned axis, Location where) {
  dsl::Step step(where);
  require_axis(step, axis);
  return step.give(step.emit(Op::tile_iota, tile_type(step, DType::u32, sides), {}, {axis}));
}

Value tile_reduce(Operation operation, Value tile, unsigned axis, Location where) {
  dsl::Step step(where);
  require_axis(step, axis);
  const Type& type = step.type(step.take(tile));
  const TileSides left = axis == 0 ? TileSides{1, type.cols} : TileSides{type.rows, 1};
  return step.give(step.emit(Op::tile_reduce, tile_type(step, type.scalar, left), {step.take(tile)},
                             immediates(dsl::combine_for(operation), axis)));
}

Value tile_mma(Value a, Value b, Value sum, DType factors, bool tf32, Location where) {
  dsl::Step step(where);
  step.require_tiles("mma");
  const Values operands{step.take(a), step.take(b), step.take(sum)};
  const Type& left = step.type(operands[0]);
  const Type& right = step.type(operands[1]);
  const Type& total = step.type(operands[2]);
  if (left.cols != right.rows || total.rows != left.rows || total.cols != right.cols) {
    step.refuse("mma: the sides do not fit: a is {}x{}, b is {}x{}, the sum is {}x{}", left.rows,
                left.cols, right.rows, right.cols, total.rows, total.cols);
  }
  return step.give(step.emit(Op::tile_mma, step.type_id(operands[2]), operands,
                             immediates(factors_of(factors, tf32))));
}

Value tile_transpose(Value tile, Location where) {
  dsl::Step step(where);
  return step.give(transpose(step, step.take(tile)));
}

void open_map(std::span<Value> tiles, Location where) {
  dsl::Step step(where);
  Values operands;
  std::vector<TypeId> elements;
  for (const Value tile : tiles) {
    operands.push_back(step.take(tile));
    elements.push_back(scalar_type(step.type(operands.back()).scalar));
  }
  dsl::common_sides(step, operands);
  std::ranges::copy(step.open({.op = Op::tile_map, .operands = operands}, elements), tiles.begin());
}

Value close_map(Value element, Location where) {
  dsl::Step body(where);
  dsl::Tracer& tracer = body.tracer;
  const ValueId value = body.take(element);
  tracer.end_region(tracer.innermost().inst.label, Op::exit, {value});
  dsl::Tracer::Open map = std::move(tracer.innermost());
  tracer.open.pop_back();

  dsl::Step step(where);
  const ValueId result = step.module().new_value(
      tile_type(step, step.type(value).scalar, dsl::common_sides(step, map.inst.operands)));
  map.inst.results = {result};
  map.inst.regions.push_back(std::move(map.region));
  step.append(std::move(map.inst));
  return step.give(result);
}

}  // namespace wavekiln::detail
