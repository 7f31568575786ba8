// One walk in program order. Constants gather at the start of the kernel, each once.
#include "passes/simplify.h"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "ir/evaluate.h"
#include "passes/constants.h"
#include "passes/remove_dead_code.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

bool is_commutative(Op op) {
  return op == Op::add || op == Op::multiply || op == Op::bit_and || op == Op::bit_or ||
         op == Op::bit_xor || op == Op::equal || op == Op::not_equal;
}

/// A pure computation. It looks into an instruction's lists, which stay in place when that moves.
struct Expression {
  Op op{};
  TypeId type{};
  std::span<ValueId> operands;
  std::span<const std::uint64_t> immediates;

  bool operator==(const Expression& other) const {
    if (op != other.op || type != other.type) return false;
    const bool swapped =
        is_commutative(op) && operands[0] == other.operands[1] && operands[1] == other.operands[0];
    return (swapped || std::ranges::equal(operands, other.operands)) &&
           std::ranges::equal(immediates, other.immediates);
  }
};

struct Hash {
  std::size_t operator()(const Expression& it) const {
    constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
    const std::uint64_t factor = is_commutative(it.op) ? 1 : odd;
    std::uint64_t hash = 0;
    for (const ValueId operand : it.operands) {
      const auto id = static_cast<std::uint64_t>(operand);
      hash = hash * factor + id * id;
    }
    for (const std::uint64_t immediate : it.immediates) hash = hash * odd + immediate;
    return (hash * odd + static_cast<std::uint64_t>(it.op)) * odd +
           static_cast<std::uint64_t>(it.type);
  }
};

class Simplifier {
 public:
  explicit Simplifier(Module& module)
      : module_(module), replaced_(module.value_count()), expressions_(module.value_count()) {}

  void run() {
    std::size_t size = 0;
    for_each_inst(module_.body, [&](const Inst& inst) {
      ++size;
      if (inst.op == Op::exit) ++exits_[inst.label];
    });
    available_.reserve(size);
    rewrite_region(module_.body);
    std::vector<Inst>& result = module_.body.body;
    result.insert(result.begin(), std::move_iterator(constants_.begin()),
                  std::move_iterator(constants_.end()));
  }

 private:
  using Table = std::pmr::unordered_map<Expression, ValueId, Hash>;

  static std::size_t index(ValueId value) { return static_cast<std::size_t>(value); }

  ValueId constant(TypeId type, Bits bits) {
    ValueId& value = constant_values_[{type, bits}];
    if (value == no_value) {
      value = module_.new_value(type);
      bits_[value] = bits;
      constants_.push_back({.op = Op::constant, .results = {value}, .immediates = {bits}});
    }
    return value;
  }

  /// The expression behind `value` if it is an `op`.
  [[nodiscard]] const Expression* made_by(Op op, ValueId value) const {
    if (index(value) >= expressions_.size()) return nullptr;  // A new constant.
    const Expression* const expression = expressions_[index(value)];
    return expression != nullptr && expression->op == op ? expression : nullptr;
  }

  ValueId fold_constants(const Expression& it) {
    std::array<Bits, 3> operands{};
    for (std::size_t i = 0; i < it.operands.size(); ++i) {
      const std::optional<Bits> bits = bits_.get(it.operands[i]);
      if (!bits) return no_value;
      operands[i] = *bits;
    }
    return constant(it.type,
                    evaluate(it.op, module_.type(it.operands.back()).scalar,
                             module_.types[it.type].scalar, operands[0], operands[1], operands[2]));
  }

  /// `x op bits`, for integers and booleans.
  ValueId fold_with_constant(Expression& it, Bits bits) {
    const ValueId x = it.operands[0];
    const ValueId y = it.operands[1];
    const DType scalar = module_.type(x).scalar;
    const Bits ones = identity_bits(Combine::bit_and, scalar);
    switch (it.op) {
      case Op::add:
        if (const Expression* const inner = made_by(Op::add, x)) {
          if (const std::optional<Bits> first = bits_.get(inner->operands[1])) {
            const Bits sum = (*first + bits) & ones;
            it.operands[0] = inner->operands[0];
            it.operands[1] = constant(it.type, sum);
            return sum == 0 ? it.operands[0] : no_value;
          }
        }
        [[fallthrough]];
      case Op::subtract:
      case Op::bit_xor:
      case Op::shift_left:
      case Op::shift_right: return bits == 0 ? x : no_value;
      case Op::multiply: return bits == 0 ? y : bits == 1 ? x : no_value;
      case Op::divide: return bits == 1 ? x : no_value;
      case Op::remainder: return bits == 1 ? constant(it.type, 0) : no_value;
      case Op::bit_and: return bits == 0 ? y : bits == ones ? x : no_value;
      case Op::bit_or: return bits == 0 ? x : bits == ones ? y : no_value;
      default: return no_value;
    }
  }

  [[nodiscard]] ValueId fold_compose(const Expression& it) const {
    ValueId whole = no_value;
    for (std::size_t i = 0; i < it.operands.size(); ++i) {
      const Expression* const part = made_by(Op::extract, it.operands[i]);
      if (part == nullptr || part->immediates[0] != i) return no_value;
      if (i > 0 && part->operands[0] != whole) return no_value;
      whole = part->operands[0];
    }
    return module_.type_id(whole) == it.type ? whole : no_value;
  }

  /// A value that already equals `it`, if there is one. May also put `it` in a simpler form.
  ValueId fold(Expression& it) {
    if (it.op == Op::constant) return constant(it.type, it.immediates[0]);
    if (it.op == Op::compose) return fold_compose(it);
    if (it.op == Op::builtin) {
      const bool local = static_cast<Builtin>(it.immediates[0]) == Builtin::local_id;
      return local && module_.group_size[it.immediates[1]] == 1 ? constant(it.type, 0) : no_value;
    }
    if (it.op == Op::extract) {
      if (const std::optional<Bits> bits = bits_.get(it.operands[0]))
        return constant(it.type, *bits);
      const Expression* const whole = made_by(Op::compose, it.operands[0]);
      return whole != nullptr ? whole->operands[it.immediates[0]] : no_value;
    }
    return is_elementwise(it.op) ? fold_elementwise(it) : no_value;
  }

  ValueId fold_elementwise(Expression& it) {
    if (const ValueId folded = fold_constants(it); folded != no_value) return folded;
    const std::span<ValueId> operands = it.operands;
    if (it.op == Op::select) {
      if (const std::optional<Bits> bits = bits_.get(operands[0]))
        return operands[*bits != 0 ? 1 : 2];
      return operands[1] == operands[2] ? operands[1] : no_value;
    }
    if (it.op == Op::convert || it.op == Op::bitcast) {
      if (module_.type_id(operands[0]) == it.type) return operands[0];
    }
    if (it.op == Op::bitcast || it.op == Op::bit_not) {
      const Expression* const inner = made_by(it.op, operands[0]);
      const bool undoes = inner != nullptr && module_.type_id(inner->operands[0]) == it.type;
      return undoes ? inner->operands[0] : no_value;
    }
    if (operands.size() != 2) return no_value;
    if (is_commutative(it.op) && bits_.get(operands[0])) std::swap(operands[0], operands[1]);
    if ((it.op == Op::bit_and || it.op == Op::bit_or) && operands[0] == operands[1]) {
      return operands[0];
    }
    const std::optional<Bits> bits = bits_.get(operands[1]);
    if (!bits || is_float(module_.type(operands[0]).scalar)) return no_value;
    return fold_with_constant(it, *bits);
  }

  void rewrite_pure(Inst& inst) {
    Expression expression{inst.op, module_.type_id(inst.result()), inst.operands, inst.immediates};
    if (const ValueId folded = fold(expression); folded != no_value) {
      replaced_[index(inst.result())] = folded;
      return;
    }
    const auto [entry, added] = available_.try_emplace(expression, inst.result());
    if (!added) {
      replaced_[index(inst.result())] = entry->second;
      return;
    }
    added_.push_back(&*entry);
    expressions_[index(inst.result())] = &entry->first;
    output_->push_back(std::move(inst));
  }

  /// The one region that can run, if that is known.
  [[nodiscard]] std::optional<std::size_t> only_region(const Inst& inst) const {
    if (inst.op == Op::scope) return 0;
    if (inst.op != Op::if_ && inst.op != Op::switch_) return std::nullopt;
    const std::optional<Bits> bits = bits_.get(inst.operands[0]);
    return bits ? std::optional(taken_region(inst, *bits)) : std::nullopt;
  }

  /// Puts a region's code in the place of its construct, unless an early exit needs a scope.
  bool inline_taken(Inst& inst, std::size_t taken) {
    std::size_t exits = exits_[inst.label];
    for (std::size_t i = 0; i < inst.regions.size(); ++i) {
      if (i == taken) continue;
      for_each_inst(inst.regions[i], [&](const Inst& inner) {
        if (inner.op == Op::exit && inner.label == inst.label) --exits;
      });
    }
    Region region = std::move(inst.regions[taken]);
    const Inst& last = region.body.back();
    const bool falls_out = last.op == Op::exit && last.label == inst.label;
    if (exits > (falls_out ? 1 : 0)) {
      inst = {Op::scope, inst.label, inst.line, {}, inst.results};
      inst.regions.push_back(std::move(region));
      return false;
    }
    const Values results = falls_out ? last.operands : Values{};
    if (falls_out) region.body.pop_back();
    rewrite(region.body);
    for (std::size_t i = 0; i < results.size(); ++i)
      replaced_[index(inst.results[i])] = current(results[i]);
    return true;
  }

  void rewrite_construct(Inst& inst) {
    if (const auto taken = only_region(inst); taken && inline_taken(inst, *taken)) return;
    for (Region& region : inst.regions) {
      const std::size_t outer = added_.size();
      rewrite_region(region);
      for (; added_.size() > outer; added_.pop_back()) {
        expressions_[index(added_.back()->second)] = nullptr;
        available_.erase(Expression(added_.back()->first));
      }
    }
    output_->push_back(std::move(inst));
  }

  void rewrite_region(Region& region) {
    std::vector<Inst> body = std::exchange(region.body, {});
    region.body.reserve(body.size());
    std::vector<Inst>* const outer = std::exchange(output_, &region.body);
    rewrite(body);
    output_ = outer;
  }

  [[nodiscard]] ValueId current(ValueId value) const {
    const ValueId other = index(value) < replaced_.size() ? replaced_[index(value)] : no_value;
    return other == no_value ? value : other;
  }

  void rewrite(std::vector<Inst>& body) {
    for (Inst& inst : body) {
      // An inlined region may have jumped away.
      if (!output_->empty() && info(output_->back().op).effect == Effect::terminator) return;
      for (ValueId& operand : inst.operands) operand = current(operand);
      if (inst.op == Op::tile_transpose) {
        transposed_from_[inst.result()] = inst.operands[0];
        replaced_[index(inst.result())] = transposed_from_.get(inst.operands[0]);
        if (replaced_[index(inst.result())] != no_value) continue;
      }
      // Equal tiles stay apart: each may want a layout, or an accumulator, of its own.
      if (info(inst.op).effect == Effect::pure && inst.results.size() == 1 &&
          module_.type(inst.result()).kind != TypeKind::tile) {
        rewrite_pure(inst);
      } else if (!inst.regions.empty()) {
        rewrite_construct(inst);
      } else {
        output_->push_back(std::move(inst));
      }
    }
  }

  Module& module_;
  std::vector<Inst>* output_ = nullptr;
  std::map<Label, std::size_t> exits_;
  Values replaced_;
  ValueMap<ValueId> transposed_from_;
  std::vector<Inst> constants_;
  std::map<std::pair<TypeId, Bits>, ValueId> constant_values_;
  Constants bits_;
  std::pmr::monotonic_buffer_resource arena_;
  Table available_{&arena_};                     ///< The expressions in scope.
  std::vector<const Table::value_type*> added_;  ///< The same, oldest first.
  std::vector<const Expression*> expressions_;
};

}  // namespace

void simplify(ir::Module& module) {
  Simplifier(module).run();
  remove_dead_code(module);
}

}  // namespace wavekiln::passes
