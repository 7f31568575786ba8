#include "emit/stablehlo/memory.h"

#include <algorithm>

#include "emit/stablehlo/views.h"
#include "support/format.h"

namespace wavekiln::emit::stablehlo {
namespace {

using ir::Op;

/// The threads of `dims` that are within `box`.
View view_of(const Affine& index, const Dims& dims, const Box& box) {
  View view{index.base, dims};
  for (const Axis axis : all_axes) {
    if (dims[axis] > 1)
      view.runs.push_back({{axis}, std::min(dims[axis], box.limits[axis]), index.steps[axis]});
  }
  return view;
}

/// StableHLO moves an index that is outside to the nearest end.
Array load_unit(Arrays& arrays, const Pointer& from, const Array& mask) {
  Writer& writer = arrays.writer;
  const Array& memory = *from.memory;
  const Array& index = from.index;
  if (index.affine) {
    const View view = view_of(*index.affine, index.dims, mask.holds);
    if (const auto read = read_view(arrays, memory, view, writer.constant(memory.type, 0)))
      return *read;
  }
  if (index.dims == uniform)
    return {writer.reshape(writer.dynamic_slice(memory, {index}, {1}), {})};
  return {writer.op("gather", {memory, index}, memory.type, index.sides,
                    text("dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], "
                         "start_index_map = [0], index_vector_dim = {}>, {}",
                         index.sides.size(), numbers("slice_sizes", {1}))),
          index.dims};
}

/// StableHLO drops an update whose index is outside.
Tensor store_unit(Arrays& arrays, const Pointer& to, const Array& value, const Array& mask) {
  Writer& writer = arrays.writer;
  const Array& memory = *to.memory;
  const Dims dims = united(to.index.dims, united(value.dims, mask.dims));
  if (to.index.affine) {
    if (const auto written = write_view(arrays, memory, view_of(*to.index.affine, dims, mask.holds),
                                        value, mask.holds.exact ? arrays.boolean(true) : mask)) {
      return *written;
    }
  }
  const Array outside = arrays.constant(to.index.type, memory.sides[0]);
  const Array index = arrays.spread(arrays.select(mask, to.index, outside), dims);
  const Tensor unit{"", memory.type};
  return writer.op(
      "scatter",
      {memory, writer.reshape(index, {product(dims), 1}),
       writer.reshape(arrays.spread(value, dims), {product(dims)})},
      memory.type, memory.sides,
      "scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], "
      "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>",
      writer.region({unit, unit}, [](const Tensors& pair) { return Tensors{pair[1]}; }));
}

std::int64_t units_in(const Pointer& pointer, std::uint64_t bytes) {
  return static_cast<std::int64_t>(bytes / size_of(pointer.memory->type) * pointer.threads);
}

}  // namespace

Array as_memory(const Tensor& units) {
  Array memory{units};
  memory.dims[x_axis] = units.sides[0];
  return memory;
}

Pointer pointer_to(Arrays& arrays, Array& memory) {
  return {&memory, arrays.integer(memory.sides[0] > INT32_MAX ? DType::i64 : DType::i32, 0)};
}

Pointer advanced(Arrays& arrays, Pointer pointer, std::uint64_t bytes) {
  pointer.index = arrays.apply(Op::add, pointer.index, units_in(pointer, bytes));
  return pointer;
}

Pointer advanced(Arrays& arrays, Pointer pointer, const Array& index, std::uint64_t stride) {
  const Array steps =
      arrays.convert(arrays.convert(index, size_of(index.type) == 8 ? DType::i64 : DType::i32),
                     pointer.index.type);
  pointer.index = arrays.apply(Op::add, pointer.index,
                               arrays.apply(Op::multiply, steps, units_in(pointer, stride)));
  return pointer;
}

Array load(Arrays& arrays, const Pointer& from, DType type, const Array& mask) {
  const DType whole = unsigned_type(size_of(type));
  const std::size_t unit = size_of(from.memory->type);
  Array bits = arrays.convert(load_unit(arrays, from, mask), whole);
  for (std::size_t byte = unit; byte < size_of(type); byte += unit) {
    const Array part = arrays.convert(load_unit(arrays, advanced(arrays, from, byte), mask), whole);
    bits = arrays.apply(Op::bit_or, bits,
                        arrays.apply(Op::shift_left, part, static_cast<std::int64_t>(8 * byte)));
  }
  return type == DType::boolean ? arrays.convert(bits, type) : arrays.bitcast(bits, type);
}

void store(Arrays& arrays, const Pointer& to, const Array& value, const Array& mask) {
  const DType unit = to.memory->type;
  const DType whole = unsigned_type(size_of(value.type));
  const Array bits =
      value.type == DType::boolean ? arrays.convert(value, whole) : arrays.bitcast(value, whole);
  for (std::size_t byte = 0; byte < size_of(whole); byte += size_of(unit)) {
    const Array part = arrays.apply(Op::shift_right, bits, static_cast<std::int64_t>(8 * byte));
    *to.memory =
        as_memory(store_unit(arrays, advanced(arrays, to, byte), arrays.convert(part, unit), mask));
  }
}

}  // namespace wavekiln::emit::stablehlo
