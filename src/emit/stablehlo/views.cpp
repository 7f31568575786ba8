// With its runs in the order of falling strides, a view is cut out one run at a time: the last axis
// is trimmed to the run's length times its stride, and split into those two. Writing goes the other
// way.
#include "emit/stablehlo/views.h"

#include <algorithm>

#include "support/math.h"

namespace wavekiln::emit::stablehlo {
namespace {

std::uint64_t stride_of(const Run& run) { return static_cast<std::uint64_t>(run.stride); }
bool moves(const Run& run) { return run.length > 1 && run.stride != 0; }

/// Sorts the runs, and gives the elements from the first to the last if the view can be cut out.
std::optional<std::uint64_t> settle(View& view, const Tensor& memory) {
  std::ranges::stable_sort(view.runs, std::greater{}, &Run::stride);
  const std::uint64_t most = 2 * memory.sides[0] + 4096;
  std::uint64_t span = 1;
  for (std::size_t i = view.runs.size(); i-- > 0;) {
    const Run& run = view.runs[i];
    if (!moves(run)) continue;
    if (run.stride < 0 || stride_of(run) < span || run.length - 1 > most / stride_of(run))
      return std::nullopt;
    span += (run.length - 1) * stride_of(run);
  }
  return span;
}

struct Outline {
  Axes axes;
  Sides lengths;  ///< Of each run, in memory
  Sides places;   ///< and in the launch.
};

Outline outline_of(const View& view) {
  Outline outline;
  for (const Run& run : view.runs) {
    outline.lengths.push_back(run.length);
    outline.places.push_back(1);
    for (const Axis axis : run.axes) {
      outline.axes.push_back(axis);
      outline.places.back() *= view.dims[axis];
    }
  }
  return outline;
}

/// The elements of `x` where they belong among `span`, with zeros between.
Tensor lay_down(Arrays& arrays, const View& view, const Array& x, std::uint64_t span) {
  Writer& writer = arrays.writer;
  const Outline outline = outline_of(view);
  const Tensor zero = writer.constant(x.type, 0);
  Tensor laid = writer.reshape(arrays.lay_out(x, outline.axes, view.dims), outline.places);
  laid = writer.window(laid, outline.lengths, zero);
  Sides sides = outline.lengths;
  std::uint64_t last = 1;
  for (std::size_t i = view.runs.size(); i-- > 0; sides.pop_back()) {
    const Run& run = view.runs[i];
    if (!moves(run)) continue;
    if (last != stride_of(run)) {
      Sides from = sides;
      from.push_back(last);
      Sides to = sides;
      to.push_back(stride_of(run));
      laid = writer.window(writer.reshape(laid, from), to, zero);
    }
    last = run.length * stride_of(run);
  }
  return writer.window(writer.reshape(laid, {last}), {span}, zero);
}

}  // namespace

std::optional<Array> read_view(Arrays& arrays, const Tensor& memory, View view,
                               const Tensor& fill) {
  if (!settle(view, memory)) return std::nullopt;
  Writer& writer = arrays.writer;
  Tensor cut = writer.bitcast(memory, fill.type);
  std::int64_t first = view.base;
  Sides sides;
  Sides moving;
  const auto trim = [&](std::uint64_t length) {
    Sides trimmed = sides;
    trimmed.push_back(length);
    cut = writer.window(cut, trimmed, fill, std::exchange(first, 0));
  };
  for (std::size_t i = 0; i < view.runs.size(); ++i) {
    const Run& run = view.runs[i];
    if (!moves(run)) continue;
    trim(run.length * stride_of(run));
    sides.push_back(run.length);
    moving.push_back(i);
    Sides split = sides;
    split.push_back(stride_of(run));
    cut = writer.reshape(cut, split);
  }
  trim(1);
  const Outline outline = outline_of(view);
  Sides padded = outline.places;
  Tensors starts;
  for (std::size_t i = 0; i < view.runs.size(); ++i) {
    const Run& run = view.runs[i];
    if (run.start) padded[i] = round_up(run.length, padded[i]);
    starts.push_back(run.start.value_or(writer.constant(DType::u32, 0)));
  }
  cut = writer.window(writer.broadcast(writer.reshape(cut, sides), outline.lengths, moving), padded,
                      fill);
  return arrays.arrange(writer.dynamic_slice(cut, starts, outline.places), outline.axes, view.dims);
}

std::optional<Tensor> write_view(Arrays& arrays, const Tensor& memory, View view,
                                 const Array& value, const Array& mask) {
  const std::optional<std::uint64_t> span = settle(view, memory);
  const auto repeats = [](const Run& run) {
    return run.start || (run.length > 1 && run.stride == 0);
  };
  if (!span || std::ranges::any_of(view.runs, repeats) ||
      united(view.dims, united(value.dims, mask.dims)) != view.dims) {
    return std::nullopt;
  }
  const std::int64_t start = std::max<std::int64_t>(view.base, 0);
  const std::int64_t end = std::min(view.base + static_cast<std::int64_t>(*span),
                                    static_cast<std::int64_t>(memory.sides[0]));
  if (start >= end) return memory;
  Writer& writer = arrays.writer;
  const Sides inside{static_cast<std::uint64_t>(end - start)};
  const auto laid = [&](const Array& x) {
    return writer.window(lay_down(arrays, view, x, *span), inside, writer.constant(x.type, 0),
                         start - view.base);
  };
  Tensor part = writer.bitcast(laid(value), memory.type);
  if (!mask.is(1) || product(outline_of(view).lengths) != *span) {
    const Tensor old = writer.window(memory, inside, writer.constant(memory.type, 0), start);
    part = writer.op("select", {laid(mask), part, old}, memory.type, inside);
  }
  return writer.update(memory, part,
                       arrays.integer(start > INT32_MAX ? DType::i64 : DType::i32, start));
}

}  // namespace wavekiln::emit::stablehlo
