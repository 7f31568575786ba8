// What fits in a cycle is an expression; the rest goes to a unit.
#include "emit/verilog/arithmetic.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ir/evaluate.h"
#include "support/error.h"

namespace wavekiln::emit::verilog {
namespace {

using ir::Op;

NodeId shift(Graph& graph, Op op, DType type, NodeId a, NodeId count) {
  const unsigned width = width_of(type);
  count = graph.slice(count, 0, static_cast<unsigned>(std::countr_zero(width)));
  const char* right = is_signed_integer(type) ? "$signed(@) >>> @" : "@ >> @";
  return graph.logic(width, op == Op::shift_left ? "@ << @" : right, {a, count},
                     graph.known(count) ? depth::wiring : depth::stage);
}

NodeId reverse(Graph& graph, NodeId a) {
  const unsigned width = graph.width(a);
  std::string bits = "@[0]";
  for (unsigned i = 1; i < width; ++i) bits += text(",{}@[{}]", i % 8 == 0 ? "\n      " : " ", i);
  return graph.logic(width, text("{{{}}}", bits), Nodes(width, a), depth::wiring);
}

NodeId compute_integer(Graph& graph, Op op, DType type, const Nodes& inputs) {
  const unsigned width = width_of(type);
  const bool is_signed = is_signed_integer(type);
  const NodeId a = inputs.front();
  const NodeId b = inputs.back();
  switch (op) {
    case Op::add: return graph.add(a, b);
    case Op::subtract: return graph.logic(width, "@ - @", inputs, depth::carry);
    case Op::multiply:
      if (const auto factor = graph.known(b)) return graph.multiply(a, *factor);
      if (const auto factor = graph.known(a)) return graph.multiply(b, *factor);
      return graph.unit(integer_unit(op, type), inputs);
    case Op::divide:
    case Op::remainder:
      return graph.slice(graph.unit(integer_unit(Op::divide, type), inputs),
                         op == Op::divide ? 0 : width, width);
    case Op::min: return graph.select(graph.less(a, b, is_signed), a, b);
    case Op::max: return graph.select(graph.less(a, b, is_signed), b, a);
    case Op::negate: return graph.logic(width, "-@", inputs, depth::carry);
    case Op::abs: {
      if (!is_signed) return a;
      const NodeId negated = compute_integer(graph, Op::negate, type, inputs);
      return graph.select(graph.slice(a, width - 1, 1), negated, a);
    }
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      return graph.logic(width, text("@ {} @", ir::operator_of(op)), inputs, depth::gate);
    case Op::bit_not: return graph.invert(a);
    case Op::shift_left:
    case Op::shift_right: return shift(graph, op, type, a, b);
    case Op::bit_count:
    case Op::leading_zeros: return graph.resize(graph.unit(integer_unit(op, type), inputs), width);
    case Op::bit_reverse: return reverse(graph, a);
    case Op::equal: return graph.equal(a, b);
    case Op::not_equal: return graph.invert(graph.equal(a, b));
    case Op::less: return graph.less(a, b, is_signed);
    case Op::less_equal: return graph.invert(graph.less(b, a, is_signed));
    default: internal_error("the operation takes integers");
  }
}

NodeId magnitude(Graph& graph, NodeId a) { return graph.slice(a, 0, graph.width(a) - 1); }

NodeId is_nan(Graph& graph, DType type, NodeId a) {
  const ir::Bits infinity = ir::identity_bits(ir::Combine::min, type);
  const NodeId limit = graph.constant(width_of(type) - 1, infinity);
  return graph.less(limit, magnitude(graph, a), false);
}

NodeId compute_float(Graph& graph, Op op, DType type, const Nodes& inputs) {
  const unsigned width = width_of(type);
  const NodeId a = inputs.front();
  const NodeId b = inputs.back();
  const auto apply = [&](Op other, const Nodes& operands) {
    return compute(graph, other, type, other >= Op::equal ? DType::boolean : type, operands);
  };
  const auto order = [&] { return graph.unit(float_unit(Op::less, type), inputs); };
  switch (op) {
    case Op::negate:
      return graph.logic(width, text("@ ^ {}", literal(width, std::uint64_t{1} << (width - 1))),
                         inputs, depth::wiring);
    case Op::abs: return graph.resize(magnitude(graph, a), width);
    case Op::subtract: return apply(Op::add, {a, apply(Op::negate, {b})});
    case Op::rsqrt:
      return apply(Op::divide, {graph.constant(width, ir::bits_of(type, 1)), apply(Op::sqrt, {a})});
    case Op::min:
    case Op::max: {
      const NodeId b_wins = apply(Op::less, op == Op::min ? Nodes{b, a} : Nodes{a, b});
      return graph.select(graph.either(is_nan(graph, type, a), b_wins), b, a);
    }
    case Op::equal: return graph.slice(order(), 0, 1);
    case Op::not_equal: return graph.invert(graph.slice(order(), 0, 1));
    case Op::less: return graph.slice(order(), 1, 1);
    case Op::less_equal: return graph.logic(1, "|@", {order()}, depth::gate);
    default: return graph.unit(float_unit(op, type), inputs);
  }
}

NodeId convert(Graph& graph, DType from, DType to, NodeId a) {
  if (from == to) return a;
  if (to == DType::boolean)
    return graph.logic(1, "|@", {is_float(from) ? magnitude(graph, a) : a}, depth::carry);
  if (!is_float(from) && !is_float(to))
    return graph.resize(a, width_of(to), is_signed_integer(from));
  if (from == DType::boolean) {
    const NodeId one = graph.constant(width_of(to), ir::bits_of(to, 1));
    return graph.select(a, one, graph.constant(width_of(to), 0));
  }
  return graph.unit(conversion_unit(from, to), {a});
}

}  // namespace

NodeId compute(Graph& graph, Op op, DType operand, DType result, const Nodes& inputs) {
  if (std::ranges::all_of(inputs, [&](NodeId id) { return graph.known(id).has_value(); })) {
    std::array<ir::Bits, 3> bits{};
    std::ranges::transform(inputs, bits.begin(), [&](NodeId id) { return *graph.known(id); });
    return graph.constant(width_of(result),
                          ir::evaluate(op, operand, result, bits[0], bits[1], bits[2]));
  }
  if (op == Op::bitcast) return inputs[0];
  if (op == Op::select) return graph.select(inputs[0], inputs[1], inputs[2]);
  if (op == Op::convert) return convert(graph, operand, result, inputs[0]);
  return is_float(operand) ? compute_float(graph, op, operand, inputs)
                           : compute_integer(graph, op, operand, inputs);
}

}  // namespace wavekiln::emit::verilog
