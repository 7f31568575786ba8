// Checks a module's structure: scopes, constructs, jumps and where each instruction may stand.
#include "ir/verify.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/inst_check.h"
#include "support/error.h"

namespace wavekiln::ir {
namespace {

class Verifier {
 public:
  explicit Verifier(const Module& module) : module_(module), values_(module.value_count()) {}

  void run() {
    check_signature(module_);
    for (const Param& param : module_.params) {
      state(param.value) = {.defined = true, .visible = true, .read_only = param.read_only};
    }
    if (!module_.body.params.empty() || module_.body.body.empty()) {
      fail(ErrorCode::invalid_kernel, "{}: the body must have code and no parameters",
           module_.name);
    }
    check_region(module_.body, module_.body.body.back());
    if (module_.level == Level::tile && distributes_ != 1) {
      fail(ErrorCode::invalid_kernel, "{}: a tile kernel must have one distribute", module_.name);
    }
  }

 private:
  struct ValueState {
    bool defined = false;
    bool visible = false;
    bool read_only = false;  ///< A pointer into a read-only parameter.
  };

  ValueState& state(ValueId value) { return values_.at(static_cast<std::size_t>(value)); }

  void define(const InstCheck& check, const Values& values) {
    for (const ValueId value : values) {
      check.require(value != no_value && !state(value).defined, "define only new values");
      state(value).defined = state(value).visible = true;
      check.require(module_.level == Level::tile || module_.type(value).kind != TypeKind::tile,
                    "not make a tile below the tile level");
    }
  }

  void check_region(const Region& region, const Inst& owner) {
    const InstCheck check(module_, owner);
    check.require(!region.body.empty(), "have no empty region");
    define(check, region.params);
    for (const Inst& inst : region.body) {
      const bool ends = info(inst.op).effect == Effect::terminator;
      InstCheck(module_, inst)
          .require(ends == (&inst == &region.body.back()),
                   ends ? "end its region" : "be followed by a terminator");
      check_inst(inst);
    }
    for (const ValueId value : region.params) state(value).visible = false;
    for (const Inst& inst : region.body) {
      for (const ValueId value : inst.results) state(value).visible = false;
    }
  }

  void check_form(const InstCheck& check) {
    const Inst& inst = check.inst;
    const OpInfo& row = info(inst.op);
    for (const ValueId operand : inst.operands) {
      check.require(static_cast<std::size_t>(operand) < values_.size() && state(operand).visible,
                    "use only values that are in scope");
    }
    check.require(row.operands == OpInfo::any || std::cmp_equal(row.operands, inst.operands.size()),
                  "have the number of operands that its opcode takes");
    const bool repeats = row.immediates.ends_with('*');
    check.require(repeats ? inst.immediates.size() + 2 >= row.immediates.size()
                          : inst.immediates.size() == row.immediates.size(),
                  "have the number of immediates that its opcode takes");
    for (std::size_t i = 0; i < inst.immediates.size(); ++i) {
      const auto names = immediate_names(immediate_kind(inst.op, i));
      check.require(names.empty() || inst.immediates[i] < names.size(), "have known immediates");
    }
    check.require(inst.regions.empty() != (row.effect == Effect::construct),
                  "have regions if and only if it is a construct");
  }

  [[nodiscard]] bool inside(Op op) const {
    return std::ranges::any_of(open_, [op](const Inst* outer) { return outer->op == op; });
  }

  void check_place(const InstCheck& check) {
    const Inst& inst = check.inst;
    const OpInfo& row = info(inst.op);
    check.require((row.levels & (1U << static_cast<unsigned>(module_.level))) != 0,
                  "not stand at this level");
    if (inst.op == Op::derivative || inst.op == Op::demote || inst.op == Op::terminate) {
      check.require(module_.stage == Stage::fragment, "stand in a fragment stage");
    }
    if (inst.op == Op::distribute) ++distributes_;
    if (inst.op == Op::distribute ||
        (inst.op == Op::variable && check.result().space != Space::thread)) {
      check.require(open_.empty(), "stand in the outermost region");
    }
    if (inst.op == Op::tile_store) check.require(inside(Op::distribute), "stand inside distribute");
    if (row.rule == Rule::tile || inst.op == Op::tile_map) {
      check.require(!inside(Op::tile_map), "not stand inside a tile_map");
    }
    if (inst.op == Op::return_ && module_.level == Level::tile) {
      check.require(open_.empty(), "come last in a tile kernel");
    }
  }

  void check_inst(const Inst& inst) {
    const InstCheck check(module_, inst);
    check_form(check);
    check_place(check);
    const OpInfo& row = info(inst.op);
    switch (row.rule) {
      case Rule::construct: check_construct(check); break;
      case Rule::terminator: check_terminator(check); break;
      case Rule::tile: check_tile(check); break;
      case Rule::hopper: check_hopper(check); break;
      case Rule::warp: check_warp(check); break;
      case Rule::cooperative: check_cooperative(check); break;
      case Rule::lane: check_lane(check); break;
      default: check_values(check);
    }
    if (!inst.regions.empty()) {
      check.require(inst.label != no_label && labels_.insert(inst.label).second,
                    "have a label of its own");
      open_.push_back(&inst);
      for (const Region& region : inst.regions) check_region(region, inst);
      open_.pop_back();
    }
    define(check, inst.results);

    const bool read_only = !inst.operands.empty() && state(inst.operands[0]).read_only;
    if (inst.op == Op::element || inst.op == Op::member) state(inst.result()).read_only = read_only;
    if (row.rule == Rule::store || row.rule == Rule::atomic || inst.op == Op::tile_store) {
      check.require(!read_only, "not write to a read-only parameter");
    }
  }

  [[nodiscard]] std::vector<TypeId> types_of(const Values& values, std::size_t first = 0) const {
    std::vector<TypeId> types;
    for (std::size_t i = first; i < values.size(); ++i) types.push_back(module_.type_id(values[i]));
    return types;
  }

  /// The types of the parameters that each of a construct's regions must have.
  [[nodiscard]] std::vector<TypeId> region_params(const InstCheck& check) const {
    const Inst& inst = check.inst;
    switch (inst.op) {
      case Op::if_:
        check.require(is_scalar(check.operand(0), DType::boolean), "test a boolean");
        return {};
      case Op::switch_:
        check.require(
            is_scalar(check.operand(0), DType::i32) || is_scalar(check.operand(0), DType::u32),
            "select by a 32-bit integer");
        check.require(std::set(inst.immediates.begin(), inst.immediates.end()).size() ==
                          inst.immediates.size(),
                      "have distinct cases");
        return {};
      case Op::for_: {
        const Type& index = check.operand(0);
        check.require(index.kind == TypeKind::scalar && is_integer(index.scalar) &&
                          check.operand(1) == index && check.operand(2) == index,
                      "count in one integer type");
        check.require(types_of(inst.operands, 3) == types_of(inst.results), "give what it carries");
        return types_of(inst.operands, 2);
      }
      case Op::distribute:
        check.require_no_result();
        check.require(types_of(inst.operands) == std::vector(3, u32_type), "count in u32");
        return types_of(inst.operands);
      case Op::tile_map: return map_params(check);
      case Op::cooperative_map: return element_params(check);
      default:
        check.require(
            std::ranges::all_of(inst.operands, [&](ValueId value) { return can_carry(value); }),
            "carry only scalars, vectors and tiles");
        return types_of(inst.operands);
    }
  }

  static std::vector<TypeId> map_params(const InstCheck& check) {
    std::vector<TypeId> elements;
    Type widest{.kind = TypeKind::tile, .scalar = check.result().scalar};
    for (std::size_t i = 0; i < check.inst.operands.size(); ++i) {
      const Type& tile = check.operand(i);
      check.require(tile.kind == TypeKind::tile &&
                        (tile.rows == 1 || tile.rows == check.result().rows) &&
                        (tile.cols == 1 || tile.cols == check.result().cols),
                    "take tiles whose sides are 1 or its result's");
      widest.rows = std::max(widest.rows, tile.rows);
      widest.cols = std::max(widest.cols, tile.cols);
      elements.push_back(scalar_type(tile.scalar));
    }
    check.require(widest == check.result(), "give a tile with its operands' longest sides");
    return elements;
  }

  /// A 16-bit float may have been lowered to its bits.
  [[nodiscard]] std::vector<TypeId> element_params(const InstCheck& check) const {
    const Type& matrix = check.operand(0);
    check.require(matrix.kind == TypeKind::cooperative && check.result() == matrix,
                  "take and give one type of cooperative matrix");
    std::vector<TypeId> as_bits{u32_type, u32_type, u16_type};
    if (size_of(matrix.scalar) == 2 && types_of(check.inst.regions[0].params) == as_bits) {
      return as_bits;
    }
    return {u32_type, u32_type, scalar_type(matrix.scalar)};
  }

  [[nodiscard]] bool can_carry(ValueId value) const {
    return module_.type(value).kind <= TypeKind::tile;
  }

  void check_construct(const InstCheck& check) const {
    const Inst& inst = check.inst;
    const std::size_t regions = inst.op == Op::if_       ? 2
                                : inst.op == Op::switch_ ? inst.immediates.size() + 1
                                                         : 1;
    check.require(inst.regions.size() == regions, "have the regions that its opcode takes");
    const std::vector<TypeId> params = region_params(check);
    for (const Region& region : inst.regions) {
      check.require(types_of(region.params) == params, "have region parameters of the right types");
    }
    for (const ValueId result : inst.results) {
      check.require(can_carry(result), "give only scalars, vectors and tiles");
    }
  }

  void check_terminator(const InstCheck& check) const {
    const Inst& inst = check.inst;
    check.require_no_result();
    if (inst.op != Op::exit && inst.op != Op::next) return;
    const auto target = std::find_if(open_.rbegin(), open_.rend(), [&](const Inst* outer) {
      return outer->label == inst.label || outer->op == Op::tile_map;
    });
    check.require(target != open_.rend() && (*target)->label == inst.label,
                  "name a construct around it, and not leave a tile_map on the way");
    const Inst& construct = **target;
    std::vector<TypeId> expected = types_of(construct.results);
    if (inst.op == Op::next) {
      check.require(
          construct.op == Op::loop || construct.op == Op::for_ || construct.op == Op::distribute,
          "name a loop");
      if (construct.op == Op::loop) expected = types_of(construct.operands);
    } else if (construct.op == Op::cooperative_map) {
      expected = types_of(construct.regions[0].params, 2);
    } else if (construct.op == Op::tile_map) {
      expected = {scalar_type(module_.type(construct.result()).scalar)};
    } else {
      check.require(construct.op != Op::distribute, "not leave distribute");
    }
    check.require(types_of(inst.operands) == expected, "pass the values that its construct takes");
  }

  const Module& module_;
  std::vector<ValueState> values_;
  std::vector<const Inst*> open_;
  std::set<Label> labels_;
  int distributes_ = 0;
};

}  // namespace

void verify(const Module& module) { Verifier(module).run(); }

}  // namespace wavekiln::ir
