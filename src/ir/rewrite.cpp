// Replacing and copying instructions.
#include "ir/rewrite.h"

#include <utility>

namespace wavekiln::ir {
namespace {

struct Replacer {
  Module& module;
  const std::function<Replacement(Builder&, Inst&)>& replace;
  ValueMap<ValueId> replaced;

  void run(Region& output) {
    std::vector<Inst> body = std::exchange(output.body, {});
    output.body.reserve(body.size());
    Builder builder(module, output);
    for (Inst& inst : body) {
      for (ValueId& operand : inst.operands) {
        if (const ValueId other = replaced.get(operand); other != no_value) operand = other;
      }
      for (Region& region : inst.regions) run(region);
      builder.line = inst.line;
      const Replacement values = replace(builder, inst);
      if (!values) {
        builder.append(std::move(inst));
        continue;
      }
      for (std::size_t i = 0; i < values->size(); ++i) replaced[inst.results[i]] = (*values)[i];
    }
  }
};

}  // namespace

void replace_instructions(Module& module,
                          const std::function<Replacement(Builder&, Inst&)>& replace) {
  Replacer{module, replace}.run(module.body);
}

void Cloner::bind(const Values& from, const Values& to) {
  for (std::size_t i = 0; i < from.size(); ++i) bind(from[i], to[i]);
}

ValueId Cloner::operator()(ValueId value) const {
  const auto found = values_.find(value);
  return found == values_.end() ? value : found->second;
}

Values Cloner::operator()(const Values& values) const {
  Values mapped = values;
  for (ValueId& value : mapped) value = (*this)(value);
  return mapped;
}

Label Cloner::operator()(Label label) const {
  const auto found = labels_.find(label);
  return found == labels_.end() ? label : found->second;
}

void Cloner::copy(Builder& builder, const Inst& inst) {
  if (!inst.regions.empty()) bind(inst.label, builder.module().new_label());
  std::vector<Region> regions;
  for (const Region& region : inst.regions) {
    regions.push_back(builder.region(builder.types_of(region.params), [&](const Values& params) {
      bind(region.params, params);
      for (const Inst& inner : region.body) copy(builder, inner);
    }));
  }
  builder.line = inst.line;
  bind(inst.results,
       builder.construct(inst.op, (*this)(inst.label), (*this)(inst.operands),
                         builder.types_of(inst.results), std::move(regions), inst.immediates));
}

Values Cloner::inline_region(Builder& builder, const Region& region, Label label,
                             const Values& arguments) {
  bind(region.params, arguments);
  std::vector<const Inst*> exits;
  for_each_inst(region, [&](const Inst& inst) {
    if (inst.op == Op::exit && inst.label == label) exits.push_back(&inst);
  });
  if (exits.size() == 1 && exits[0] == &region.body.back()) {
    for (std::size_t i = 0; i + 1 < region.body.size(); ++i) copy(builder, region.body[i]);
    return (*this)(exits[0]->operands);
  }
  const Label scope = builder.module().new_label();
  bind(label, scope);
  std::vector<Region> regions;
  regions.push_back(builder.region({}, [&](const Values&) {
    for (const Inst& inst : region.body) copy(builder, inst);
  }));
  return builder.construct(Op::scope, scope, {},
                           builder.types_of(exits.empty() ? Values{} : exits[0]->operands),
                           std::move(regions));
}

ValueMap<const Inst*> find_definitions(const Module& module) {
  ValueMap<const Inst*> definitions;
  for_each_inst(module.body, [&](const Inst& inst) {
    for (const ValueId result : inst.results) definitions[result] = &inst;
  });
  return definitions;
}

}  // namespace wavekiln::ir
