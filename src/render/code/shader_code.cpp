// Ports become thread variables, and what only graphics has becomes code of a compute kernel. The
// lanes of a subgroup are the pixels of a block, so derivatives are shuffles.
#include "render/code/shader_code.h"

#include <algorithm>
#include <utility>

#include "ir/access.h"
#include "ir/rewrite.h"

namespace wavekiln::render {
namespace {

using ir::Op;
using raster::from_lane;

Term lane_of(ir::Builder& builder) { return {builder, builder.builtin(ir::Builtin::local_index)}; }

bool writes_buffer(const ir::Module& module, const ir::Inst& inst) {
  return ir::is_access(inst.op) && inst.op != Op::load &&
         module.type(inst.operands[0]).space == ir::Space::global;
}

}  // namespace

ShaderCode::ShaderCode(Shader shader)
    : module(std::move(shader.module)),
      builder(module, module.body),
      ports_(std::move(shader.ports)),
      is_real_(module.new_value(module.types.pointer(ir::Space::thread, ir::bool_type))),
      end_(module.new_label()),
      has_subgroups_(module.subgroup_size != 0),
      needs_true_inputs_(shader.needs_true_inputs || has_subgroups_),
      needs_helpers_(has_subgroups_) {
  ir::replace_instructions(module, [&](ir::Builder& b, ir::Inst& inst) { return lower(b, inst); });
  code_ = std::exchange(module.body, {});
  module.group_size = {native::host_target().lanes(), 1, 1};
  // A subgroup that Vulkan says is larger has the rest of its invocations inactive.
  if (std::exchange(module.stage, ir::Stage::compute) == ir::Stage::fragment)
    module.subgroup_size = module.group_size[0];
}

std::uint32_t ShaderCode::neighbour_bit(unsigned axis) const {
  return axis == 0 ? 1 : has_subgroups_ ? 2 : host_block().width;
}

Term ShaderCode::place_in_block(unsigned axis) {
  const Term lane = lane_of(builder).as_signed();
  if (has_subgroups_) return ((lane >> axis) & 1) + ((lane >> (axis + 1)) & 2);
  const auto width = static_cast<unsigned>(host_block().width);
  return axis == 0 ? lane & (width - 1) : lane >> std::countr_zero(width);
}

Term ShaderCode::index_in_block() {
  if (!has_subgroups_) return lane_of(builder).as_signed();
  return place_in_block(1) * host_block().width + place_in_block(0);
}

ir::Replacement ShaderCode::lower(ir::Builder& b, ir::Inst& inst) {
  if (inst.op == Op::derivative) {
    needs_helpers_ = true;
    const Term value(b, inst.operands[0]);
    const std::uint32_t bit = neighbour_bit(inst.immediate(0));
    const Term second = from_lane(value, lane_of(b) | bit);
    return ir::Values{(second - from_lane(value, lane_of(b) & ~bit)).id()};
  }
  if (inst.op == Op::demote || inst.op == Op::terminate) {
    discards = true;
    b.store(is_real_, b.boolean(false));
    if (inst.op == Op::demote) return ir::Values{};
  }
  if (inst.op == Op::terminate || inst.op == Op::return_) {
    inst.op = Op::exit;
    inst.label = end_;
  }
  if (!writes_buffer(module, inst)) return std::nullopt;
  writes_memory = true;
  const std::vector<ir::TypeId> types = b.types_of(inst.results);
  return b.if_else(
      b.load(is_real_),
      [&] { return b.construct(inst.op, ir::no_label, inst.operands, types, {}, inst.immediates); },
      [&] { return types.empty() ? ir::Values{} : ir::Values{b.constant_bits(types[0], 0)}; });
}

bool ShaderCode::has_output(Port::Name name) const {
  return std::ranges::count(ports_.outputs, name, &Port::name) != 0;
}

Term ShaderCode::any_in_quad(Term condition) {
  for (const unsigned axis : {0U, 1U})
    condition = condition | from_lane(condition, lane_of(builder) ^ neighbour_bit(axis));
  return condition;
}

Term ShaderCode::run(const std::function<Term(const Port&)>& input, Term is_real) {
  builder.append({.op = Op::variable, .results = {is_real_}, .immediates = {0, 0}});
  builder.store(is_real_, is_real.id());
  std::vector<std::pair<Port, ir::ValueId>> outputs;
  std::vector<ir::Region> body(1);
  for (ir::Inst& inst : code_.body) {
    const ir::Space space =
        inst.op == Op::variable ? module.type(inst.result()).space : ir::Space::thread;
    if (space != ir::Space::input && space != ir::Space::output) {
      body[0].body.push_back(std::move(inst));
      continue;
    }
    const ir::ValueId variable = inst.result();
    const std::size_t port = std::exchange(inst.immediates[1], 0);
    module.set_type(variable, module.types.pointer(ir::Space::thread, ir::u32_type));
    builder.append(std::move(inst));
    if (space == ir::Space::input) {
      builder.store(variable, bitcast(input(ports_.inputs[port]), DType::u32).id());
    } else {
      outputs.emplace_back(ports_.outputs[port], variable);
    }
  }
  const auto emit = [&] { builder.construct(Op::scope, end_, {}, {}, std::move(body)); };
  // Idle lanes are cheaper than masks, wherever they can do no harm.
  if (needs_true_inputs_) {
    builder.if_then((needs_helpers_ ? any_in_quad(is_real) : is_real).id(), emit);
  } else {
    emit();
  }
  for (const auto& [port, variable] : outputs)
    outputs_.insert({{port.name, port.index}, is_real.with(builder.load(variable))});
  return is_real.with(builder.load(is_real_));
}

std::optional<Term> ShaderCode::output(Port::Name name, std::uint32_t index) const {
  const auto found = outputs_.find({name, index});
  return found != outputs_.end() ? std::optional(found->second) : std::nullopt;
}

ir::Module ShaderCode::finish() {
  builder.return_();
  return std::move(module);
}

}  // namespace wavekiln::render
