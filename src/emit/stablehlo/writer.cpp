#include "emit/stablehlo/writer.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>

#include "support/format.h"

namespace wavekiln::emit::stablehlo {
namespace {

std::string type_of(const Tensor& x) {
  std::string spelled = "tensor<";
  for (const std::uint64_t side : x.sides) spelled += text("{}x", side);
  if (x.type == DType::boolean) return spelled + "i1>";
  if (is_float(x.type)) return text("{}{}>", spelled, to_string(x.type));
  return text("{}{}{}>", spelled, is_signed_integer(x.type) ? "i" : "ui", 8 * size_of(x.type));
}

std::string names_of(const Tensors& all) {
  return join(all, ", ", [](const Tensor& x) { return x.name; });
}
std::string types_of(const Tensors& all) { return join(all, ", ", type_of); }
std::string declared(const Tensor& x) { return text("{}: {}", x.name, type_of(x)); }

void note_uses(std::string_view code, std::set<std::size_t>& used) {
  for (std::size_t at = code.find('%'); at != code.npos; at = code.find('%', at + 1)) {
    std::size_t number = 0;
    std::from_chars(code.data() + at + 1, code.data() + code.size(), number);
    used.insert(number);
  }
}

/// The user's text as a symbol. XLA names files after it.
std::string symbol(std::string_view name) {
  std::string safe = "kernel_";
  for (const char c : name.substr(0, 64)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    safe += plain ? c : '_';
  }
  return safe;
}

}  // namespace

DType unsigned_type(std::uint64_t bytes) {
  return bytes == 1 ? DType::u8 : bytes == 2 ? DType::u16 : bytes == 4 ? DType::u32 : DType::u64;
}

std::uint64_t product(std::span<const std::uint64_t> sides) {
  return std::accumulate(sides.begin(), sides.end(), std::uint64_t{1}, std::multiplies{});
}

std::string numbers(std::string_view name, const Sides& values) {
  return text("{} = array<i64{}{}>", name, values.empty() ? "" : ": ", join(values, ", "));
}

std::string Writer::body(Tensors& params, const Build& build, std::string_view terminator,
                         Tensors& results) {
  for (Tensor& param : params) param.name = text("%{}", next_number_++);
  blocks_.emplace_back();
  results = build(params);
  const std::string indent(2 * blocks_.size() + 2, ' ');
  std::vector lines{
      text("\"{}\"({}) : ({}) -> ()", terminator, names_of(results), types_of(results))};
  std::set<std::size_t> used;
  note_uses(lines[0], used);
  for (auto& all = blocks_.back().statements; !all.empty(); all.pop_back()) {
    if (!used.contains(all.back().number)) continue;
    note_uses(all.back().text, used);
    lines.push_back(std::move(all.back().text));
  }
  blocks_.pop_back();
  std::ranges::reverse(lines);
  return text("{}{}\n{}}}", indent, join(lines, "\n" + indent), indent.substr(2));
}

std::string Writer::module(std::string_view name, Tensors params,
                           std::span<const std::size_t> donors, const Build& build) {
  Tensors results;
  const std::string code = body(params, build, "func.return", results);
  std::vector<std::string> heads;
  for (const Tensor& param : params) heads.push_back(declared(param));
  for (std::size_t i = 0; i < donors.size(); ++i)
    heads[donors[i]] += text(" {{tf.aliasing_output = {} : i32}}", i);
  return text("module @{} {{\n  func.func public @main({}) -> ({}) {{\n{}\n}}\n", symbol(name),
              join(heads, ", "), types_of(results), code);
}

std::string Writer::region(Tensors params, const Build& build) {
  Tensors results;
  const std::string code = body(params, build, "stablehlo.return", results);
  return text("{{ ^bb0({}):\n{}", join(params, ", ", declared), code);
}

std::string Writer::statement(const std::string& operation, std::size_t results) {
  for (const Block& block : blocks_) {
    if (const auto found = block.numbers.find(operation); found != block.numbers.end())
      return text("%{}", found->second);
  }
  const std::size_t number = next_number_++;
  blocks_.back().numbers.emplace(operation, number);
  blocks_.back().statements.push_back(
      {number, text("%{}{} = {}", number, results > 1 ? text(":{}", results) : "", operation)});
  return text("%{}", number);
}

Tensor Writer::op(std::string_view name, const Tensors& operands, DType type, Sides sides,
                  std::string_view attributes, std::string_view region) {
  Tensor result{"", type, std::move(sides)};
  result.name = statement(text("\"stablehlo.{}\"({}){}{} : ({}) -> {}", name, names_of(operands),
                               region.empty() ? "" : text(" ({})", region),
                               attributes.empty() ? "" : text(" {{{}}}", attributes),
                               types_of(operands), type_of(result)),
                          1);
  return result;
}

Tensors Writer::loop(const Tensors& initial, const Build& condition, const Build& body) {
  const std::string test = region(initial, condition);
  const std::string name =
      statement(text("\"stablehlo.while\"({0}) ({1}, {2}) : ({3}) -> ({3})", names_of(initial),
                     test, region(initial, body), types_of(initial)),
                initial.size());
  Tensors results = initial;
  for (std::size_t i = 0; i < results.size(); ++i) results[i].name = text("{}#{}", name, i);
  return results;
}

Tensor Writer::constant(DType type, ir::Bits bits) {
  // A float is given by its bits, which is exact and has NaNs and infinities.
  const std::string value = type == DType::boolean    ? (bits != 0 ? "true" : "false")
                            : is_float(type)          ? text("0x{:0{}X}", bits, 2 * size_of(type))
                            : is_signed_integer(type) ? text("{}", ir::to_int64(type, bits))
                                                      : text("{}", bits);
  return op("constant", {}, type, {}, text("value = dense<{}> : {}", value, type_of({"", type})));
}

Tensor Writer::bitcast(const Tensor& x, DType type) {
  return x.type == type ? x : op("bitcast_convert", {x}, type, x.sides);
}

Tensor Writer::reshape(const Tensor& x, const Sides& sides) {
  return x.sides == sides ? x : op("reshape", {x}, x.type, sides);
}

Tensor Writer::broadcast(const Tensor& x, const Sides& sides, const Sides& places) {
  Sides sorted = places;
  std::ranges::sort(sorted);
  Tensor ordered = x;
  if (sorted != places) {
    Sides permutation;
    Sides turned;
    for (const std::uint64_t place : sorted) {
      permutation.push_back(
          static_cast<std::uint64_t>(std::ranges::find(places, place) - places.begin()));
      turned.push_back(x.sides[permutation.back()]);
    }
    ordered = op("transpose", {x}, x.type, turned, numbers("permutation", permutation));
  }
  if (product(x.sides) == product(sides)) return reshape(ordered, sides);
  return op("broadcast_in_dim", {ordered}, x.type, sides, numbers("broadcast_dimensions", sorted));
}

Tensor Writer::window(const Tensor& x, const Sides& sides, const Tensor& fill, std::int64_t first) {
  const Sides zeros(sides.size(), 0);
  Sides starts = zeros;
  Sides limits = zeros;
  Sides kept = zeros;
  Sides before = zeros;
  Sides after = zeros;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const std::int64_t from = i + 1 == sides.size() ? first : 0;
    const auto inside = [&](std::int64_t at) {
      return std::min(static_cast<std::uint64_t>(std::max<std::int64_t>(at, 0)), x.sides[i]);
    };
    starts[i] = inside(from);
    limits[i] = inside(from + static_cast<std::int64_t>(sides[i]));
    kept[i] = limits[i] - starts[i];
    if (kept[i] == 0) return broadcast(fill, sides);
    before[i] = starts[i] - static_cast<std::uint64_t>(from);
    after[i] = sides[i] - kept[i] - before[i];
  }
  Tensor part = x;
  if (kept != x.sides) {
    part = op("slice", {x}, x.type, kept,
              text("{}, {}, {}", numbers("start_indices", starts), numbers("limit_indices", limits),
                   numbers("strides", Sides(sides.size(), 1))));
  }
  if (kept == sides) return part;
  return op("pad", {part, fill}, x.type, sides,
            text("{}, {}, {}", numbers("edge_padding_low", before),
                 numbers("edge_padding_high", after), numbers("interior_padding", zeros)));
}

Tensor Writer::dynamic_slice(const Tensor& x, const Tensors& starts, const Sides& sides) {
  if (sides == x.sides) return x;
  Tensors operands{x};
  operands.insert(operands.end(), starts.begin(), starts.end());
  return op("dynamic_slice", operands, x.type, sides, numbers("slice_sizes", sides));
}

Tensor Writer::update(const Tensor& x, const Tensor& part, const Tensor& start) {
  if (part.sides == x.sides) return part;
  return op("dynamic_update_slice", {x, part, start}, x.type, x.sides);
}

}  // namespace wavekiln::emit::stablehlo
