// Vectors become their scalars, and pointers 32-bit addresses.
#include "emit/verilog/translator.h"

#include <algorithm>

#include "emit/code.h"
#include "emit/verilog/arithmetic.h"
#include "ir/access.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::emit::verilog {

using namespace ir;

std::string param_name(const Module& module, std::size_t index) {
  const std::string own = identifier_part(module.params[index].name);
  return text("p{}{}{}", index, own.empty() ? "" : "_", own);
}

unsigned param_width(const Module& module, std::size_t index) {
  const Type& type = module.type(module.params[index].value);
  return type.kind == TypeKind::scalar ? width_of(type.scalar) : 32;
}

Translator::Translator(const Module& module, const Options& options, Graph& graph)
    : module_(module), options_(options), graph_(graph) {
  for (std::size_t i = 0; i < module.params.size(); ++i)
    values_[module.params[i].value] = {input(param_name(module, i), param_width(module, i), true)};
}

Nodes Translator::scalars(const Values& values) const {
  Nodes all;
  for (const ValueId value : values) {
    const Nodes own = values_.get(value);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

void Translator::bind(const Values& values, const Nodes& scalars) {
  auto next = scalars.begin();
  for (const ValueId value : values) {
    const std::uint32_t count = module_.type(value).width();
    values_[value].assign(next, next + count);
    next += count;
  }
}

Nodes Translator::conditions(const Inst& branch) {
  const NodeId selector = values_[branch.operands[0]][0];
  if (branch.op == Op::if_) return {selector};
  Nodes cases;
  for (const std::uint64_t value : branch.immediates)
    cases.push_back(graph_.equal(selector, graph_.constant(32, value)));
  return cases;
}

NodeId Translator::input(const std::string& name, unsigned width, bool uniform) {
  const auto [entry, is_new] = inputs_.try_emplace(name, graph_.size());
  if (is_new)
    graph_.add_node({.kind = Node::Kind::input, .width = width, .text = name, .uniform = uniform});
  return entry->second;
}

NodeId Translator::builtin(Builtin which, unsigned axis, unsigned width) {
  const auto along_axis = [&](std::string_view stem, unsigned own_width, bool uniform) {
    return graph_.resize(input(text("{}_{}", stem, "xyz"[axis]), own_width, uniform), width);
  };
  const Size3& size = module_.group_size;
  switch (which) {
    case Builtin::local_id:
      return size[axis] == 1 ? graph_.constant(width, 0) : along_axis("local", 16, false);
    case Builtin::group_id: return along_axis("group", 32, false);
    case Builtin::group_count: return along_axis("groups", 32, true);
    case Builtin::global_id: {
      const NodeId first = graph_.multiply(builtin(Builtin::group_id, axis, width), size[axis]);
      return graph_.add(first, builtin(Builtin::local_id, axis, width));
    }
    case Builtin::local_index: break;
  }
  NodeId index = graph_.constant(width, 0);
  for (const unsigned inner : {2U, 1U, 0U}) {
    index = graph_.multiply(index, size[inner]);
    index = graph_.add(index, builtin(Builtin::local_id, inner, width));
  }
  return index;
}

NodeId Translator::variable(const Inst& inst) {
  const std::uint64_t start = scratch_bytes_;
  scratch_bytes_ += round_up(module_.types.size_of(module_.type(inst.result()).element), 16);
  if (scratch_bytes_ > max_thread_bytes) {
    fail_at(module_, inst, ErrorCode::limit_exceeded,
            text("a thread's arrays so far take {} bytes, and a circuit has at most {}",
                 scratch_bytes_, max_thread_bytes));
  }
  return graph_.constant(32, start);
}

NodeId Translator::offset(NodeId address, std::uint64_t bytes) {
  return graph_.add(address, graph_.constant(32, bytes));
}

Nodes Translator::access(const Inst& inst) {
  const Type& pointer = module_.type(inst.operands[0]);
  const Type& type = accessed_type(module_, inst);
  const bool scratch = pointer.space == Space::thread;
  const auto size = static_cast<unsigned>(8 * size_of(type.scalar));
  // Only neighbours in an array of scalars are known to be aligned as a whole.
  const bool together = !scratch && module_.types[pointer.element].kind == TypeKind::scalar;
  const unsigned count = together ? std::min(type.width(), options_.data_bits / size) : 1;

  Nodes loaded;
  for (unsigned first = 0; first < type.width(); first += count) {
    const NodeId address = offset(values_[inst.operands[0]][0], first * size / 8);
    if (inst.op == Op::store) {
      Nodes parts;
      for (unsigned i = 0; i < count; ++i)
        parts.push_back(graph_.resize(values_[inst.operands[1]][first + i], size));
      store(address, graph_.concatenate(parts), scratch);
    } else {
      const NodeId whole = load(address, count * size, scratch);
      for (unsigned i = 0; i < count; ++i)
        loaded.push_back(graph_.slice(whole, i * size, width_of(type.scalar)));
    }
  }
  return loaded;
}

/// Only a state machine gets these, and it runs one thread at a time.
NodeId Translator::atomic(const Inst& inst) {
  const DType type = module_.type(inst.result()).scalar;
  const bool scratch = module_.type(inst.operands[0]).space == Space::thread;
  const Nodes operands = scalars(inst.operands);
  const NodeId old = load(operands[0], width_of(type), scratch);
  NodeId value = operands.back();
  if (inst.op == Op::compare_exchange) {
    value = graph_.select(graph_.equal(old, operands[1]), value, old);
  } else if (const auto combine = inst.immediate<Combine>(0); combine != Combine::exchange) {
    value = compute(graph_, op_for(combine), type, type, {old, value});
  }
  store(operands[0], value, scratch);
  return old;
}

Nodes Translator::results_of(const Inst& inst) {
  if (inst.op == Op::barrier) return {};  // A fence, and a state machine keeps all in order.
  if (inst.op == Op::load || inst.op == Op::store) return access(inst);
  const Type& type = module_.type(inst.result());
  Nodes operands = scalars(inst.operands);
  const auto pointee = [&]() -> const Type& {
    return module_.types[module_.type(inst.operands[0]).element];
  };
  switch (inst.op) {
    case Op::constant: {
      Nodes elements(type.width(), graph_.constant(width_of(type.scalar), inst.immediates[0]));
      return elements;
    }
    case Op::compose: return operands;
    case Op::extract: return {operands[inst.immediate(0)]};
    case Op::builtin:
      return {builtin(inst.immediate<Builtin>(0), inst.immediate(1), width_of(type.scalar))};
    case Op::variable: return {variable(inst)};
    case Op::element: {
      const NodeId bytes = graph_.multiply(graph_.resize(operands[1], 32), pointee().stride);
      return {graph_.add(operands[0], bytes)};
    }
    case Op::member: return {offset(operands[0], pointee().members[inst.immediate(0)].offset)};
    case Op::atomic:
    case Op::compare_exchange: return {atomic(inst)};
    default:
      return {compute(graph_, inst.op, module_.type(inst.operands.back()).scalar, type.scalar,
                      operands)};
  }
}

void Translator::translate(const Inst& inst) { bind(inst.results, results_of(inst)); }

}  // namespace wavekiln::emit::verilog
