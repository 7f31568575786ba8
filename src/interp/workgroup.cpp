// Control flow and arithmetic.
#include "interp/workgroup.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/rewrite.h"
#include "support/error.h"

namespace wavekiln::interp {

using namespace ir;

namespace {

void merge(std::vector<std::uint32_t>& into, const std::vector<std::uint32_t>& more) {
  const auto middle = into.insert(into.end(), more.begin(), more.end());
  std::inplace_merge(into.begin(), middle, into.end());
}

}  // namespace

Workgroup::Workgroup(const Module& module, const Size3& groups, std::span<const Argument> arguments,
                     std::span<const Argument> reachable)
    : module_(module),
      groups_(groups),
      threads_(module.group_threads()),
      slots_(module.value_count()),
      returns_(threads_),
      definitions_(find_definitions(module)),
      orderings_{Ordering(threads_, true), Ordering(threads_, false)} {
  for (std::uint32_t t = 0; t < threads_; ++t) local_ids_.push_back(local_id(module.group_size, t));
  std::size_t used = 0;
  const auto reserve = [&](ValueId value) {
    slots_[static_cast<std::size_t>(value)] = used;
    used += module.type(value).width() * threads_;
  };
  for (const Param& param : module.params) reserve(param.value);
  for_each_inst(module.body, [&](const Inst& inst) {
    std::ranges::for_each(inst.results, reserve);
    for (const Region& region : inst.regions) std::ranges::for_each(region.params, reserve);
  });
  registers_.resize(used);

  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ValueId value = module.params[i].value;
    if (module.type(value).kind == TypeKind::scalar)
      std::fill_n(slot(value), threads_, arguments[i].bits);
  }
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op != Op::constant) return;
    std::fill_n(slot(inst.result()), module.type(inst.result()).width() * threads_,
                inst.immediates[0]);
  });
  declare_objects(arguments, reachable);
}

void Workgroup::run(const Size3& id) {
  id_ = id;
  taints_.clear();
  std::ranges::fill(returns_, nullptr);
  for (Ordering& ordering : orderings_) ordering.begin_group();
  Threads all(threads_);
  std::iota(all.begin(), all.end(), 0);
  try {
    execute(module_.body, std::move(all));
  } catch (const Error&) {
    show_printed();
    throw;
  }
  show_printed();
}

void Workgroup::execute(const Region& region, Threads active) {
  for (const Inst& inst : region.body) {
    if (active.empty()) return;
    const OpInfo& row = info(inst.op);
    if (row.effect == Effect::construct) {
      active = execute_construct(inst, active);
    } else if (inst.op == Op::exit || inst.op == Op::next) {
      Arrivals& target = arrivals_[inst.label];
      const bool exits = inst.op == Op::exit;
      const Values& to = exits ? target.construct->results : target.construct->regions[0].params;
      assign(std::span(to).last(inst.operands.size()), inst.operands, active);
      merge(exits ? target.exited : target.continued, active);
    } else if (inst.op == Op::barrier) {
      execute_barrier(inst, active);
    } else if (row.rule == Rule::subgroup) {
      execute_subgroup(inst, active);
    } else if (inst.op >= Op::variable && inst.op <= Op::compare_exchange) {
      access_memory(inst, active);
    } else if (inst.op == Op::print || inst.op == Op::fail) {
      execute_message(inst, active);
    } else if (inst.op == Op::return_) {
      for (const std::uint32_t thread : active) returns_[thread] = &inst;
    } else if (inst.op != Op::constant) {
      compute(inst, active);
    }
  }
}

Workgroup::Threads Workgroup::execute_construct(const Inst& inst, const Threads& active) {
  Arrivals& arrivals = arrivals_[inst.label];
  arrivals.construct = &inst;
  open_.push_back({&inst, &active});
  if (inst.op == Op::loop || inst.op == Op::for_) {
    execute_loop(inst, active, arrivals);
  } else if (inst.op == Op::scope) {
    execute(inst.regions[0], active);
  } else {
    require_defined(inst, inst.operands[0], active, "steers a branch");
    std::vector<Threads> sides(inst.regions.size());
    const Bits* const selector = slot(inst.operands[0]);
    for (const std::uint32_t thread : active) {
      const auto side = inst.op == Op::if_ ? (selector[thread] == 0 ? 1 : 0)
                                           : std::ranges::find(inst.immediates, selector[thread]) -
                                                 inst.immediates.begin();
      sides[static_cast<std::size_t>(side)].push_back(thread);
    }
    for (std::size_t i = 0; i < sides.size(); ++i) execute(inst.regions[i], std::move(sides[i]));
  }
  open_.pop_back();
  return std::exchange(arrivals.exited, {});
}

void Workgroup::execute_loop(const Inst& inst, Threads active, Arrivals& arrivals) {
  const Region& body = inst.regions[0];
  const std::span<const ValueId> params = body.params;
  const std::span<const ValueId> operands = inst.operands;
  if (inst.op == Op::loop) {
    assign(params, operands, active);
    for (; !active.empty(); active = std::exchange(arrivals.continued, {})) execute(body, active);
    return;
  }
  for (const ValueId bound : operands.first(3)) {
    require_defined(inst, bound, active, "steers a loop");
  }
  assign(params.first(1), operands.first(1), active);
  assign(params.subspan(1), operands.subspan(3), active);
  const DType type = module_.type(params[0]).scalar;
  Bits* const index = slot(params[0]);
  const Bits* const end = slot(operands[1]);
  const Bits* const step = slot(operands[2]);
  while (!active.empty()) {
    Threads going;
    Threads done;
    for (const std::uint32_t t : active) {
      (evaluate(Op::less, type, DType::boolean, index[t], end[t]) != 0 ? going : done).push_back(t);
    }
    assign(inst.results, params.subspan(1), done);
    merge(arrivals.exited, done);
    execute(body, std::move(going));
    active = std::exchange(arrivals.continued, {});
    for (const std::uint32_t t : active)
      index[t] = evaluate(Op::add, type, type, index[t], step[t]);
  }
}

/// All sources are read before any target is written: carried values may swap places.
void Workgroup::assign(std::span<const ValueId> to, std::span<const ValueId> from,
                       const Threads& active) {
  for (Bank* const bank : {&registers_, &taints_}) {
    if (bank->empty()) continue;
    const auto for_each_element = [&](std::span<const ValueId> values, auto visit) {
      for (const ValueId value : values) {
        Bits* elements = slot(value, *bank);
        for (std::uint32_t e = module_.type(value).width(); e > 0; --e, elements += threads_) {
          for (const std::uint32_t thread : active) visit(elements[thread]);
        }
      }
    };
    scratch_.clear();
    for_each_element(from, [&](Bits& bits) { scratch_.push_back(bits); });
    auto saved = scratch_.begin();
    for_each_element(to, [&](Bits& bits) { bits = *saved++; });
  }
}

void Workgroup::rearrange(const Inst& inst, const Threads& active, Bank& bank) {
  const std::size_t first = inst.op == Op::extract ? inst.immediate(0) : 0;
  for (std::size_t e = 0; e < inst.operands.size(); ++e) {
    const Bits* const from = slot(inst.operands[e], bank) + first * threads_;
    Bits* const to = slot(inst.result(), bank) + e * threads_;
    for (const std::uint32_t thread : active) to[thread] = from[thread];
  }
}

void Workgroup::compute(const Inst& inst, const Threads& active) {
  if (inst.op == Op::builtin) {
    compute_builtin(inst, active);
  } else if (inst.op == Op::extract || inst.op == Op::compose) {
    rearrange(inst, active, registers_);
    if (!taints_.empty()) rearrange(inst, active, taints_);
  } else {
    compute_elementwise(inst, active);
  }
}

/// A missing operand repeats the last, and a select's one condition serves every element.
std::array<const Bits*, 3> Workgroup::inputs(const Inst& inst, std::size_t element, Bank& bank) {
  const auto input = [&](std::size_t index) {
    const ValueId value = inst.operands[std::min(index, inst.operands.size() - 1)];
    return slot(value, bank) + (module_.type(value).width() == 1 ? 0 : element * threads_);
  };
  return {input(0), input(1), input(2)};
}

void Workgroup::compute_elementwise(const Inst& inst, const Threads& active) {
  const Type& type = module_.type(inst.result());
  const DType operand_type = module_.type(inst.operands.back()).scalar;
  for (std::size_t e = 0; e < type.width(); ++e) {
    evaluate_each(inst.op, operand_type, type.scalar, inputs(inst, e, registers_),
                  slot(inst.result()) + e * threads_, active);
    if (!taints_.empty()) spread_taints(inst, e, active);
  }
}

void Workgroup::compute_builtin(const Inst& inst, const Threads& active) {
  const std::size_t axis = inst.immediate(1);
  Bits* const result = slot(inst.result());
  const auto fill = [&](auto value_for) {
    for (const std::uint32_t thread : active) result[thread] = value_for(thread);
  };
  const Bits first = Bits{id_[axis]} * module_.group_size[axis];
  const Bits kept = identity_bits(Combine::bit_and, module_.type(inst.result()).scalar);
  switch (inst.immediate<Builtin>(0)) {
    case Builtin::global_id:
      return fill([&](auto t) { return (first + local_ids_[t][axis]) & kept; });
    case Builtin::local_id: return fill([&](auto t) { return local_ids_[t][axis]; });
    case Builtin::group_id: return fill([&](auto) { return id_[axis]; });
    case Builtin::group_count: return fill([&](auto) { return groups_[axis]; });
    case Builtin::local_index: return fill([](auto t) { return t; });
  }
}

std::string Workgroup::who(std::uint32_t thread) const {
  return thread_words(module_.group_size, thread, id_);
}

std::string Workgroup::at_line(const Inst& inst) const {
  const SourceLine& line = module_.line(inst);
  return line.line == 0 ? "" : text(" at {}:{}", line.file, line.line);
}

void Workgroup::fault(const Inst& inst, const std::string& report) const {
  fail_at(module_, inst, ErrorCode::kernel_fault, report);
}

}  // namespace wavekiln::interp
