// Every expression has operands of exactly the widths that it needs, so Verilog's rules for
// extending them never come into play.
#include "emit/verilog/graph.h"

#include <algorithm>
#include <bit>

#include "support/format.h"

namespace wavekiln::emit::verilog {
namespace {

using Kind = Node::Kind;

std::uint64_t ones(unsigned width) {
  return width >= 64 ? UINT64_MAX : (std::uint64_t{1} << width) - 1;
}

}  // namespace

std::string literal(unsigned width, std::uint64_t bits) {
  return bits < 0x10000 ? text("{}'d{}", width, bits) : text("{}'h{:x}", width, bits);
}

std::optional<std::uint64_t> Graph::known(NodeId id) const {
  if (nodes_[id].kind != Kind::constant) return std::nullopt;
  return nodes_[id].bits;
}

NodeId Graph::add_node(Node node) {
  node.line = line;
  nodes_.push_back(std::move(node));
  return size() - 1;
}

NodeId Graph::add_once(Node node) {
  const auto [entry, is_new] = made_.try_emplace({node.text, node.inputs}, size());
  if (!is_new) return entry->second;
  node.uniform = std::ranges::all_of(node.inputs, [&](NodeId id) { return nodes_[id].uniform; });
  return add_node(std::move(node));
}

NodeId Graph::constant(unsigned width, std::uint64_t bits) {
  bits &= ones(width);
  return add_once(
      {.kind = Kind::constant, .width = width, .text = literal(width, bits), .bits = bits});
}

NodeId Graph::logic(unsigned width, std::string expression, Nodes inputs, unsigned depth) {
  return add_once({.kind = Kind::logic,
                   .width = width,
                   .inputs = std::move(inputs),
                   .text = std::move(expression),
                   .depth = depth});
}

NodeId Graph::unit(Unit unit, Nodes inputs) {
  Node node{
      .kind = Kind::unit, .width = unit.width, .inputs = std::move(inputs), .text = unit.name};
  node.unit = std::move(unit);
  return add_once(std::move(node));
}

NodeId Graph::slice(NodeId a, unsigned low, unsigned width) {
  if (width == this->width(a)) return a;
  if (const auto bits = known(a)) return constant(width, low < 64 ? *bits >> low : 0);
  return add_once({.kind = Kind::logic,
                   .width = width,
                   .inputs = {a},
                   .text = width == 1 ? text("@[{}]", low) : text("@[{}:{}]", low + width - 1, low),
                   .drops_bits = true});
}

NodeId Graph::concatenate(const Nodes& parts) {
  if (parts.size() == 1) return parts[0];
  unsigned total = 0;
  std::optional<std::uint64_t> bits = 0;
  for (const NodeId part : parts) {
    const bool folds = bits && known(part) && total + width(part) <= 64;
    bits = folds ? std::optional(*bits | *known(part) << total) : std::nullopt;
    total += width(part);
  }
  if (bits) return constant(total, *bits);
  return logic(total, text("{{{}}}", join(parts, ", ", [](NodeId) { return "@"; })),
               {parts.rbegin(), parts.rend()}, depth::wiring);
}

NodeId Graph::resize(NodeId a, unsigned width, bool is_signed) {
  const unsigned own = this->width(a);
  if (width <= own) return slice(a, 0, width);
  const NodeId sign = is_signed ? slice(a, own - 1, 1) : constant(1, 0);
  if (const auto bit = known(sign)) return concatenate({a, constant(width - own, 0 - *bit)});
  return logic(width, text("{{{{{}{{@}}}}, @}}", width - own), {sign, a}, depth::wiring);
}

NodeId Graph::add(NodeId a, NodeId b) {
  if (known(a) && known(b)) return constant(width(a), *known(a) + *known(b));
  if (known(a) == 0U) return b;
  if (known(b) == 0U) return a;
  return logic(width(a), "@ + @", {a, b}, depth::carry);
}

NodeId Graph::multiply(NodeId a, std::uint64_t factor) {
  const unsigned bits = width(a);
  factor &= ones(bits);
  if (known(a) || factor == 0) return constant(bits, known(a).value_or(0) * factor);
  if (factor == 1) return a;
  if (std::has_single_bit(factor))
    return logic(bits, text("@ << {}", std::countr_zero(factor)), {a}, depth::wiring);
  return logic(bits, "@ * @", {a, constant(bits, factor)}, depth::stage);
}

NodeId Graph::equal(NodeId a, NodeId b) {
  if (a == b) return constant(1, 1);
  if (known(a) && known(b)) return constant(1, known(a) == known(b) ? 1 : 0);
  return logic(1, "@ == @", {a, b}, depth::carry);
}

NodeId Graph::less(NodeId a, NodeId b, bool is_signed) {
  if (is_signed) return logic(1, "$signed(@) < $signed(@)", {a, b}, depth::carry);
  if (known(b) == 0U || known(a) == ones(width(a))) return constant(1, 0);
  return logic(1, "@ < @", {a, b}, depth::carry);
}

NodeId Graph::select(NodeId condition, NodeId yes, NodeId no) {
  if (yes == no || known(condition) == 1U) return yes;
  if (known(condition) == 0U) return no;
  return logic(width(yes), "@ ? @ : @", {condition, yes, no}, depth::gate);
}

NodeId Graph::invert(NodeId a) {
  if (const auto bits = known(a)) return constant(width(a), ~*bits);
  return logic(width(a), "~@", {a}, depth::wiring);
}

NodeId Graph::both(NodeId a, NodeId b) {
  if (known(a) == 1U || known(b) == 0U) return b;
  if (known(b) == 1U || known(a) == 0U) return a;
  return logic(1, "@ & @", {a, b}, depth::gate);
}

NodeId Graph::either(NodeId a, NodeId b) {
  if (known(a) == 0U || known(b) == 1U) return b;
  if (known(b) == 0U || known(a) == 1U) return a;
  return logic(1, "@ | @", {a, b}, depth::gate);
}

}  // namespace wavekiln::emit::verilog
