// Width spreads from the results of arithmetic to whatever may hold one. A value that is only moved
// stays as it is, since a conversion would change the bits of a signalling NaN.
#include "passes/keep_halves_wide.h"

#include "ir/rewrite.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

bool computes(Op op) {
  return is_elementwise(op) && op != Op::convert && op != Op::bitcast && op != Op::select;
}

class Widener {
 public:
  explicit Widener(Module& module) : module_(module) {}

  void run() {
    for_each_inst(module_.body, [&](const Inst& inst) { survey(inst); });
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      widen(value);
    }
    replace_instructions(module_, [&](Builder& builder, Inst& inst) -> Replacement {
      for (std::size_t i = 0; i < inst.operands.size(); ++i) {
        ValueId& operand = inst.operands[i];
        if (module_.type(operand).kind == TypeKind::pointer) continue;
        if (!is_half(operand) && !wide_.get(operand)) continue;
        const bool takes_wide =
            computes(inst.op) || inst.op == Op::convert || wide_.get(receiver(inst, i));
        operand = builder.convert(operand, takes_wide ? DType::f32 : DType::f16);
      }
      return std::nullopt;
    });
  }

 private:
  struct Construct {
    Values carried;
    Values results;
  };

  [[nodiscard]] bool is_half(ValueId value) const {
    const Type& type = module_.type(value);
    return (type.kind == TypeKind::scalar || type.kind == TypeKind::vector) &&
           type.scalar == DType::f16;
  }

  [[nodiscard]] bool is_own_array(ValueId variable) const {
    const Type& pointer = module_.type(variable);
    const Type& array = module_.types[pointer.element];
    return pointer.space == Space::thread && array.kind == TypeKind::array &&
           array.element == scalar_type(DType::f16);
  }

  /// The value or array that an operand is handed on to unchanged, if there is one.
  [[nodiscard]] ValueId receiver(const Inst& inst, std::size_t operand) const {
    switch (inst.op) {
      case Op::select: return inst.result();
      case Op::store: return arrays_.get(inst.operands[0]);
      case Op::exit: return constructs_.at(inst.label).results[operand];
      case Op::next:
      case Op::loop: return constructs_.at(inst.label).carried[operand];
      case Op::for_: return constructs_.at(inst.label).carried[operand - 3];
      default: return no_value;
    }
  }

  void survey(const Inst& inst) {
    if (!inst.regions.empty()) survey_construct(inst);
    for (std::size_t i = 0; i < inst.operands.size(); ++i) {
      if (is_half(inst.operands[i])) followers_[inst.operands[i]].push_back(receiver(inst, i));
    }
    if (computes(inst.op) && is_half(inst.result())) pending_.push_back(inst.result());
    if (inst.op == Op::variable && is_own_array(inst.result())) {
      arrays_[inst.result()] = inst.result();
    } else if (inst.op == Op::element || inst.op == Op::load) {
      const ValueId array = arrays_[inst.result()] = arrays_.get(inst.operands[0]);
      if (array != no_value) followers_[array].push_back(inst.result());
    }
  }

  void survey_construct(const Inst& inst) {
    const Values& params = inst.regions[0].params;
    const bool counted = inst.op == Op::for_;
    const Construct& construct = constructs_[inst.label] = {
        Values(params.begin() + (counted ? 1 : 0), params.end()), inst.results};
    // A counted loop gives what it carries.
    for (std::size_t i = 0; counted && i < inst.results.size(); ++i) {
      followers_[construct.carried[i]].push_back(inst.results[i]);
      followers_[inst.results[i]].push_back(construct.carried[i]);
    }
  }

  void widen(ValueId value) {
    if (value == no_value || wide_.get(value)) return;
    wide_[value] = true;
    Types& types = module_.types;
    const Type& type = module_.type(value);
    if (type.kind == TypeKind::pointer) {
      const Type& pointee = types[type.element];
      const bool whole = pointee.kind == TypeKind::array;
      module_.set_type(value, types.pointer(type.space, whole ? types.array(f32_type, pointee.count)
                                                              : f32_type));
    } else {
      module_.set_type(value, types.with_scalar(module_.type_id(value), DType::f32));
    }
    for (const ValueId follower : followers_[value]) pending_.push_back(follower);
  }

  Module& module_;
  std::map<Label, Construct> constructs_;
  ValueMap<ValueId> arrays_;    ///< The thread's own array of f16 that a pointer leads into.
  ValueMap<Values> followers_;  ///< What must be wide if a value is.
  Values pending_;
  ValueMap<bool> wide_;
};

}  // namespace

void keep_halves_wide(Module& module) { Widener(module).run(); }

}  // namespace wavekiln::passes
