// Each index is held against its own array, so no arithmetic on addresses can wrap.
#include "passes/guard_accesses.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "ir/rewrite.h"
#include "support/format.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

class Guard {
 public:
  Guard(Module& module, const GuardOptions& options)
      : module_(module), reports_(options.reports), leaves_loads_(options.leaves_loads) {
    for (const std::size_t index : options.unbounded) unbounded_[module.params[index].value] = true;
  }

  std::vector<LengthParam> run() {
    const Definitions definitions = find_definitions(module_);
    for_each_inst(module_.body, [&](const Inst& inst) {
      if (is_access(inst.op)) plan(inst, definitions);
    });
    // Accesses hold no regions, so they come in the same order again.
    auto next = plans_.begin();
    replace_instructions(module_, [&](Builder& builder, const Inst& inst) -> Replacement {
      if (!is_access(inst.op)) return std::nullopt;
      const Plan& checks = *next++;
      if (checks.empty()) return std::nullopt;
      return guarded(builder, inst, checks);
    });
    const std::span added = std::span(module_.params).last(lengths_.size());
    for (std::size_t i = 0; i < added.size(); ++i)
      lengths_[i].leaves_loads = left_.get(added[i].value);
    return lengths_;
  }

 private:
  struct Check {
    Bound bound;
    ValueId length;  ///< No value where the array's count serves.
    std::size_t message;
  };
  using Plan = std::vector<Check>;

  [[nodiscard]] bool is_wide(const Bound& bound) const {
    return bound.index != no_value && size_of(module_.type(bound.index).scalar) == 8;
  }

  ValueId length_param(ValueId buffer, const Bound& bound) {
    const bool wide = is_wide(bound);
    ValueId& value =
        length_values_[{buffer, bound.offset, bound.stride, bound.element_size, bound.count, wide}];
    if (value != no_value) return value;
    const auto param = std::ranges::find(module_.params, buffer, &Param::value);
    lengths_.push_back({static_cast<std::size_t>(param - module_.params.begin()), bound, wide});
    return value = module_.add_param(wide ? u64_type : u32_type, text("{} length", param->name));
  }

  [[nodiscard]] bool is_left(const Inst& inst, const Access& access) const {
    const Type& array = module_.types[module_.type(access.object).element];
    if (!leaves_loads_ || inst.op != Op::load || array.kind != TypeKind::array) return false;
    const Bound& bound = access.bounds.front();
    return module_.types[array.element].kind == TypeKind::scalar && bound.ends_with_buffer &&
           bound.count == 0 && bound.stride == bound.element_size && !is_wide(bound);
  }

  void plan(const Inst& inst, const Definitions& definitions) {
    const Access access = describe_access(module_, definitions, inst);
    Plan& checks = plans_.emplace_back();
    if (unbounded_.get(access.object)) return;
    if (is_left(inst, access)) {
      left_[length_param(access.object, access.bounds.front())] = true;
      return;
    }
    for (const Bound& bound : access.bounds) {
      const Inst* const index = definitions.get(bound.index);
      if (!bound.ends_with_buffer && index != nullptr && index->op == Op::constant &&
          index->immediates[0] < bound.count &&
          index->immediates[0] + bound.neighbours <= bound.count) {
        continue;
      }
      checks.push_back(
          {bound, bound.ends_with_buffer ? length_param(access.object, bound) : no_value, 0});
      if (!reports_) continue;
      const auto [message, added] = messages_.try_emplace(
          out_of_bounds_message(inst.op, bound, object_name(module_, definitions, access.object)),
          module_.texts.size());
      if (added) module_.texts.push_back(message->first);
      checks.back().message = message->second;
    }
  }

  /// An index may be the result of an access that has been replaced by now.
  [[nodiscard]] ValueId current(ValueId value) const {
    const ValueId other = replaced_.get(value);
    return other == no_value ? value : other;
  }

  Values check_then_access(Builder& b, const Inst& inst, std::span<const Check> checks) {
    if (checks.empty()) {
      return b.construct(inst.op, no_label, inst.operands, b.types_of(inst.results), {},
                         inst.immediates);
    }
    const Check& check = checks.front();
    const Bound& bound = check.bound;
    const DType type = is_wide(bound) ? DType::u64 : DType::u32;
    const ValueId index = bound.index == no_value
                              ? b.u32(std::min<std::uint64_t>(bound.first_byte, INT32_MAX))
                              : b.convert(current(bound.index), type);
    const ValueId length =
        check.length != no_value ? check.length : b.constant_bits(scalar_type(type), bound.count);
    const ValueId starts_inside = b.less(index, length);
    ValueId inside = starts_inside;
    if (bound.neighbours > 1) {
      inside =
          b.bit_and(inside, b.less(b.with_constant(Op::add, index, bound.neighbours - 1), length));
    }
    const auto refuse = [&] {
      if (reports_) {
        const ValueId outside =
            bound.neighbours > 1 ? b.select(starts_inside, length, index) : index;
        b.emit_void(Op::fail,
                    {b.convert(outside, is_wide(bound) ? DType::i64 : DType::i32), length},
                    {check.message});
      }
      return inst.results.empty() ? Values{} : Values{b.constant_bits(b.type_id(inst.result()), 0)};
    };
    return b.if_else(inside, [&] { return check_then_access(b, inst, checks.subspan(1)); }, refuse);
  }

  Values guarded(Builder& builder, const Inst& inst, const Plan& checks) {
    Values results = check_then_access(builder, inst, checks);
    if (!results.empty()) replaced_[inst.result()] = results[0];
    return results;
  }

  Module& module_;
  bool reports_;
  bool leaves_loads_;
  ValueMap<bool> unbounded_;
  ValueMap<bool> left_;  ///< By the length's parameter.
  std::vector<Plan> plans_;
  std::vector<LengthParam> lengths_;
  std::map<std::tuple<ValueId, std::uint64_t, std::uint32_t, std::uint64_t, std::uint32_t, bool>,
           ValueId>
      length_values_;
  std::map<std::string, std::size_t> messages_;
  ValueMap<ValueId> replaced_;
};

}  // namespace

ir::Bits LengthParam::value(std::uint64_t buffer_bytes) const {
  // Indices are signed, and a negative one must not pass as a large one.
  const std::uint64_t length = array.length(buffer_bytes);
  return wide ? length : std::min<std::uint64_t>(length, INT32_MAX);
}

std::vector<LengthParam> guard_accesses(ir::Module& module, const GuardOptions& options) {
  return Guard(module, options).run();
}

}  // namespace wavekiln::passes
