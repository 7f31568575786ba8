// Constants, and changes of shape.
#include "emit/stablehlo/arrays.h"

#include <algorithm>

namespace wavekiln::emit::stablehlo {
namespace {

using ir::Op;

/// Those of `axes` that vary in `dims`.
Axes varying(std::span<const Axis> axes, const Dims& dims) {
  Axes found(axes.begin(), axes.end());
  std::erase_if(found, [&](Axis axis) { return dims[axis] == 1; });
  return found;
}

Sides lengths_of(const Axes& axes, const Dims& dims) {
  Sides lengths;
  for (const Axis axis : axes) lengths.push_back(dims[axis]);
  return lengths;
}

Sides places_of(const Axes& some, const Axes& among) {
  Sides places;
  for (const Axis axis : some)
    places.push_back(static_cast<std::uint64_t>(std::ranges::find(among, axis) - among.begin()));
  return places;
}

}  // namespace

Sides sides_of(const Dims& dims) { return lengths_of(varying(all_axes, dims), dims); }

Array Arrays::constant(DType type, ir::Bits bits) {
  Array result{writer.constant(type, bits), uniform, bits};
  if (is_integer(type)) result.affine = wrapped({static_cast<std::int64_t>(bits)}, type);
  if (type == DType::boolean) (bits != 0 ? result.holds : result.fails).exact = true;
  return result;
}

Array Arrays::integer(DType type, std::int64_t value) {
  return constant(type, ir::convert_bits(DType::i64, type, static_cast<ir::Bits>(value)));
}

Array Arrays::affine(DType type, const Affine& form) {
  std::optional<Array> total;
  if (form.base != 0 || form.dims == uniform) total = integer(type, form.base);
  for (const Axis axis : varying(all_axes, form.dims)) {
    Array term{writer.op("iota", {}, type, {form.dims[axis]}, "iota_dimension = 0 : i64")};
    term.dims[axis] = form.dims[axis];
    if (form.steps[axis] != 1)
      term = native("multiply", {term, integer(type, form.steps[axis])}, type);
    total = total ? native("add", {*total, term}, type) : term;
  }
  total.value().affine = form;
  return total.value();
}

Array Arrays::count(DType type, Axis axis, std::uint64_t length) {
  Affine form;
  form.steps[axis] = length > 1 ? 1 : 0;
  form.dims[axis] = length;
  return affine(type, form);
}

Array Arrays::spread(const Array& x, const Dims& dims) {
  return {lay_out(x, {all_axes.begin(), all_axes.end()}, dims), dims};
}

Array Arrays::arrange(const Tensor& x, const Axes& axes, const Dims& dims) {
  const Axes order = varying(axes, dims);
  return {writer.broadcast(writer.reshape(x, lengths_of(order, dims)), sides_of(dims),
                           places_of(order, varying(all_axes, dims))),
          dims};
}

Tensor Arrays::lay_out(const Array& x, const Axes& axes, const Dims& dims) {
  const Axes order = varying(axes, dims);
  return writer.broadcast(x, lengths_of(order, dims), places_of(varying(all_axes, x.dims), order));
}

Array Arrays::reduce(Op op, const Array& x, const Dims& kept, const Array& neutral) {
  const Axes axes = varying(all_axes, x.dims);
  Axes gone = axes;
  std::erase_if(gone, [&](Axis axis) { return kept[axis] != 1; });
  if (gone.empty()) return x;
  const std::string body = writer.region({neutral, neutral}, [&](const Tensors& pair) {
    return Tensors{apply(op, Array{pair[0]}, Array{pair[1]})};
  });
  return {writer.op("reduce", {x, neutral}, x.type, sides_of(kept),
                    numbers("dimensions", places_of(gone, axes)), body),
          kept};
}

Array Arrays::any(const Array& mask) {
  // No box is empty.
  return mask.holds.exact ? boolean(true) : reduce(Op::bit_or, mask, uniform, boolean(false));
}

}  // namespace wavekiln::emit::stablehlo
