// One walk changes the types of values in place. A second converts the operands that no longer fit.
#include "passes/keep_halves_wide.h"

#include "ir/rewrite.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

class Widener {
 public:
  explicit Widener(Module& module) : module_(module) {}

  void run() {
    for_each_inst(module_.body, [&](const Inst& inst) { retype(inst); });
    replace_instructions(module_, [&](Builder& builder, Inst& inst) -> Replacement {
      const bool takes_wide = computes(inst) || inst.op == Op::convert || carries(inst) ||
                              (inst.op == Op::store && widened_.get(inst.operands[0]));
      for (ValueId& operand : inst.operands) {
        if (module_.type(operand).kind == TypeKind::pointer) continue;
        if (takes_wide && is_half(module_.type(operand))) {
          operand = builder.convert(operand, DType::f32);
        } else if (!takes_wide && widened_.get(operand)) {
          operand = builder.convert(operand, DType::f16);
        }
      }
      return std::nullopt;
    });
  }

 private:
  static bool is_half(const Type& type) {
    return (type.kind == TypeKind::scalar || type.kind == TypeKind::vector) &&
           type.scalar == DType::f16;
  }
  static bool computes(const Inst& inst) {
    return is_elementwise(inst.op) && inst.op != Op::convert && inst.op != Op::bitcast;
  }
  static bool carries(const Inst& inst) {
    return !inst.regions.empty() || inst.op == Op::exit || inst.op == Op::next;
  }

  void widen(ValueId value, TypeId type) {
    module_.set_type(value, type);
    widened_[value] = true;
  }

  void widen(const Values& values) {
    for (const ValueId value : values) {
      if (!is_half(module_.type(value))) continue;
      widen(value, module_.types.with_scalar(module_.type_id(value), DType::f32));
    }
  }

  void retype(const Inst& inst) {
    Types& types = module_.types;
    const bool follows = !inst.operands.empty() && widened_.get(inst.operands[0]);
    if (inst.op == Op::variable) {
      const Type& pointer = module_.type(inst.result());
      const Type& array = types[pointer.element];
      if (pointer.space == Space::thread && array.kind == TypeKind::array &&
          array.element == scalar_type(DType::f16)) {
        widen(inst.result(), types.pointer(Space::thread, types.array(f32_type, array.count)));
      }
    } else if (inst.op == Op::element && follows) {
      widen(inst.result(), types.pointer(Space::thread, f32_type));
    } else if (computes(inst) || carries(inst) || (inst.op == Op::load && follows)) {
      widen(inst.results);
      for (const Region& region : inst.regions) widen(region.params);
    }
  }

  Module& module_;
  ValueMap<bool> widened_;
};

}  // namespace

void keep_halves_wide(Module& module) { Widener(module).run(); }

}  // namespace wavekiln::passes
