#include "emit/stablehlo/tiles.h"

#include <algorithm>
#include <cmath>

#include "emit/stablehlo/views.h"
#include "support/format.h"
#include "support/math.h"

namespace wavekiln::emit::stablehlo {
namespace {

using ir::Op;

std::uint64_t side_of(const TilePlace& place, std::size_t which) {
  return which == 0 ? 1 : which == 1 ? place.tile.rows : place.tile.cols;
}

/// Tile indices are compared before they are scaled, since a wild one could wrap into range.
Array meets(Arrays& arrays, const TilePlace& place, std::size_t which) {
  const Array& at = place.coordinates[which];
  return arrays.apply(
      Op::less, at,
      arrays.constant(at.type, ceil_div(place.lengths[which], side_of(place, which))));
}

/// The tiles as a view, if each coordinate is the same in all trips or counts along an axis of its
/// own. Neighbouring tiles then make one run.
std::optional<View> view_of(Arrays& arrays, const TilePlace& place) {
  if (!place.data.index.affine || size_of(place.data.memory->type) != size_of(place.tile.scalar))
    return std::nullopt;
  View view{place.data.index.affine->base, with_sides(uniform, place.tile)};
  for (std::size_t which = 0; which < 3; ++which) {
    const Array& at = place.coordinates[which];
    const std::uint64_t side = side_of(place, which);
    Run run{{}, place.lengths[which], static_cast<std::int64_t>(place.strides[which])};
    if (which > 0) run.axes.push_back(which == 1 ? row_axis : col_axis);
    if (run.length == 0) return std::nullopt;
    if (!at.affine) {
      if (at.dims != uniform) return std::nullopt;
      run.start = arrays.apply(Op::multiply, at, static_cast<std::int64_t>(side));
      view.runs.push_back(run);
      continue;
    }
    const std::uint64_t first = static_cast<std::uint64_t>(at.affine->base) * side;
    if (!at.affine->fits(at.type) || first >= run.length) return std::nullopt;
    view.base += static_cast<std::int64_t>(first) * run.stride;
    run.length -= first;
    if (at.dims != uniform) {
      const std::optional<Axis> axis = at.affine->only_axis();
      if (!axis || view.dims[*axis] != 1) return std::nullopt;
      const std::int64_t step = at.affine->steps[*axis];
      if (step < 0 || (step > 1 && side > 1)) return std::nullopt;
      run.axes.insert(run.axes.begin(), *axis);
      run.length = ceil_div(run.length, static_cast<std::uint64_t>(step));
      run.stride *= step;
      view.dims[*axis] = at.dims[*axis];
    }
    run.length = std::min(run.length, product(at.dims) * side);
    view.runs.push_back(run);
  }
  return view;
}

/// Each element's address, and whether it lies in the matrix.
std::pair<Pointer, Array> locate(Arrays& arrays, const TilePlace& place) {
  Pointer pointer = place.data;
  Array inside = arrays.boolean(true);
  for (std::size_t which = 0; which < 3; ++which) {
    const std::uint64_t side = side_of(place, which);
    const Array at = arrays.apply(
        Op::add,
        arrays.apply(Op::multiply, place.coordinates[which], static_cast<std::int64_t>(side)),
        arrays.count(DType::u32, which == 1 ? row_axis : col_axis, side));
    const Array within = arrays.apply(Op::less, at, arrays.constant(at.type, place.lengths[which]));
    inside = arrays.both(inside, arrays.both(meets(arrays, place, which), within));
    pointer = advanced(arrays, pointer, at, place.strides[which] * size_of(place.tile.scalar));
  }
  return {pointer, inside};
}

DType wide_type(DType type) { return is_float(type) && size_of(type) < 4 ? DType::f32 : type; }

}  // namespace

Dims with_sides(Dims dims, const ir::Type& tile) {
  dims[row_axis] = tile.rows;
  dims[col_axis] = tile.cols;
  return dims;
}

Array load_tile(Arrays& arrays, const TilePlace& place, const Array& fill) {
  const std::optional<View> view = fill.dims == uniform ? view_of(arrays, place) : std::nullopt;
  if (const auto read = view ? read_view(arrays, *place.data.memory, *view, fill) : std::nullopt) {
    Array inside = arrays.boolean(true);
    for (std::size_t which = 0; which < 3; ++which) {
      if (view->runs[which].start) inside = arrays.both(inside, meets(arrays, place, which));
    }
    return arrays.select(inside, *read, fill);
  }
  const auto [pointer, inside] = locate(arrays, place);
  return inside.is(0) ? fill
                      : arrays.select(inside, load(arrays, pointer, fill.type, inside), fill);
}

void store_tile(Arrays& arrays, const TilePlace& place, const Array& value, const Array& mask) {
  Array& memory = *place.data.memory;
  const std::optional<View> view = view_of(arrays, place);
  if (const auto written = view ? write_view(arrays, memory, *view, value, mask) : std::nullopt) {
    memory = as_memory(*written);
    return;
  }
  const auto [pointer, inside] = locate(arrays, place);
  if (!inside.is(0)) store(arrays, pointer, value, arrays.both(mask, inside));
}

Array transpose_tile(Arrays& arrays, const Array& x) {
  Dims dims = x.dims;
  std::swap(dims[row_axis], dims[col_axis]);
  return arrays.arrange(x, {z_axis, y_axis, col_axis, x_axis, row_axis}, dims);
}

Array reduce_tile(Arrays& arrays, ir::Combine combine, const Array& x, const ir::Type& tile,
                  Axis axis) {
  const DType wide = wide_type(x.type);
  // Only a NaN leaves a NaN as the least or most.
  const ir::Bits neutral = is_float(wide) && combine >= ir::Combine::min
                               ? ir::bits_of(wide, std::nan(""))
                               : ir::identity_bits(combine, wide);
  Dims whole = x.dims;
  whole[axis] = axis == row_axis ? tile.rows : tile.cols;
  Dims kept = x.dims;
  kept[axis] = 1;
  return arrays.convert(
      arrays.reduce(ir::op_for(combine), arrays.spread(arrays.convert(x, wide), whole), kept,
                    arrays.constant(wide, neutral)),
      x.type);
}

Array multiply_tiles(Arrays& arrays, Array a, Array b, const Array& sum, ir::Factors factors) {
  const DType wide = wide_type(sum.type);
  const std::uint64_t depth = a.dims[col_axis];
  // Every TPU's matrix unit takes bf16, which holds any i8; sums up to 2^24 are exact in its f32.
  const bool narrow =
      a.type == b.type && ((a.type == DType::bf16 && sum.type == DType::f32) ||
                           (a.type == DType::i8 && sum.type == DType::i32 && depth <= 1024));
  for (Array* factor : {&a, &b}) {
    *factor = narrow ? arrays.convert(*factor, DType::bf16)
                     : arrays.convert(arrays.convert(*factor, sum.type), wide);
  }
  // Trips that share a factor make one larger product: batches by rows by columns.
  std::array<Axes, 3> axes;
  for (const Axis axis : {z_axis, y_axis, x_axis})
    axes[b.dims[axis] == 1 ? 1 : a.dims[axis] == 1 ? 2 : 0].push_back(axis);
  axes[1].push_back(row_axis);
  axes[2].push_back(col_axis);
  Dims dims = united(a.dims, b.dims);
  dims[row_axis] = a.dims[row_axis];
  dims[col_axis] = b.dims[col_axis];
  Sides sides(3, 1);
  for (std::size_t i = 0; i < 3; ++i) {
    for (const Axis axis : axes[i]) sides[i] *= dims[axis];
  }
  const auto chain = [&](const Axes& second, const Axes& third) {
    Axes all = axes[0];
    all.insert(all.end(), second.begin(), second.end());
    all.insert(all.end(), third.begin(), third.end());
    return all;
  };
  Writer& writer = arrays.writer;
  // A TPU's default is to round f32 to bf16. HIGH takes three such products, which tf32 allows.
  const std::string precision =
      text("#stablehlo<precision {}>", narrow || !is_float(wide)      ? "DEFAULT"
                                       : factors == ir::Factors::tf32 ? "HIGH"
                                                                      : "HIGHEST");
  const Tensor product =
      writer.op("dot_general",
                {writer.reshape(arrays.lay_out(a, chain(axes[1], {col_axis}), a.dims),
                                {sides[0], sides[1], depth}),
                 writer.reshape(arrays.lay_out(b, chain({row_axis}, axes[2]), b.dims),
                                {sides[0], depth, sides[2]})},
                narrow ? DType::f32 : wide, sides,
                text("dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [0], "
                     "rhs_batching_dimensions = [0], lhs_contracting_dimensions = [2], "
                     "rhs_contracting_dimensions = [1]>, precision_config = [{0}, {0}]",
                     precision));
  const Array terms = arrays.convert(arrays.arrange(product, chain(axes[1], axes[2]), dims), wide);
  return arrays.convert(arrays.apply(Op::add, arrays.convert(sum, wide), terms), sum.type);
}

}  // namespace wavekiln::emit::stablehlo
