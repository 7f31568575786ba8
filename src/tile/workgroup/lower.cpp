// Decides whether a kernel suits whole-workgroup matrices, and with how many threads.
#include "tile/workgroup/lower.h"

#include <algorithm>

#include "ir/search.h"
#include "ir/verify.h"
#include "passes/simplify.h"
#include "tile/subgroup/plan.h"
#include "tile/subgroup/sums.h"
#include "tile/workgroup/lowering.h"

namespace wavekiln::tile {
namespace {

using namespace ir;

bool is_multiple(const Type& sum, const MatrixUnit& unit) {
  return sum.rows % unit.m == 0 && sum.cols % unit.n == 0;
}

class Survey {
 public:
  Survey(const Module& module, workgroup::Plan& plan)
      : module_(module), plan_(plan), sources_(find_definitions(module)) {}

  bool suits(const Region& region, bool in_loop) {
    return std::ranges::all_of(region.body, [&](const Inst& inst) { return suits(inst, in_loop); });
  }

 private:
  [[nodiscard]] bool is_tile(ValueId value) const {
    return module_.type(value).kind == TypeKind::tile;
  }

  [[nodiscard]] bool is_loaded(ValueId factor) const {
    const Inst* source = sources_.get(factor);
    if (source != nullptr && source->op == Op::tile_transpose)
      return is_loaded(source->operands[0]);
    if (source == nullptr || source->op != Op::tile_load) return false;
    const Inst* fill = sources_.get(source->operands[4]);
    return module_.matrix(source->operands[0]).aligned && fill != nullptr &&
           fill->op == Op::constant && fill->immediates[0] == 0;
  }

  /// A map runs where its result is stored, perhaps more than once, and has one sum's elements.
  bool map_suits(const Inst& map) {
    bool fits =
        !any_within(map, [](const Inst& it) { return info(it.op).effect == Effect::writes; });
    ValueId& sum = plan_.sum_in[map.result()];
    for (const ValueId operand : map.operands) {
      const ValueId other = plan_.sum_in.get(operand);
      fits &= sum == no_value || other == no_value || other == sum;
      if (other != no_value) sum = other;
    }
    return fits;
  }

  bool suits(const Inst& inst, bool in_loop) {
    switch (inst.op) {
      case Op::tile_full:
      case Op::tile_iota: return true;
      case Op::tile_load: return module_.matrix(inst.operands[0]).read_only;
      case Op::tile_transpose: return plan_.sum_in.get(inst.operands[0]) == no_value;
      case Op::tile_reduce: return false;
      case Op::tile_map: return map_suits(inst);
      case Op::tile_mma:
        return plan_.held.get(inst.result()) && is_loaded(inst.operands[0]) &&
               is_loaded(inst.operands[1]);
      case Op::tile_store:
        // Nothing would order two stores to one place.
        return plan_.sum_in.get(inst.operands[4]) != no_value && !in_loop &&
               !std::exchange(stored_[inst.operands[0]], true);
      default: break;
    }
    // Only the loop that adds to a sum may carry it.
    const bool carries = inst.op == Op::for_ || inst.op == Op::next;
    const auto is_recipe = [&](ValueId value) {
      return is_tile(value) && !(carries && plan_.held.get(value));
    };
    if (std::ranges::any_of(inst.operands, is_recipe) ||
        std::ranges::any_of(inst.results, is_recipe)) {
      return false;
    }
    for (const ValueId result : inst.results) {
      if (is_tile(result)) plan_.sum_in[result] = result;
    }
    const bool repeats = in_loop || inst.op == Op::for_ || inst.op == Op::loop;
    return std::ranges::all_of(inst.regions,
                               [&](const Region& region) { return suits(region, repeats); });
  }

  const Module& module_;
  workgroup::Plan& plan_;
  const ValueMap<const Inst*> sources_;
  ValueMap<bool> stored_;
};

/// The threads at which the units take all the products, and each thread's sums fit its registers.
std::optional<workgroup::Plan> choose_threads(const Module& module, const WorkgroupUnits& offered) {
  std::vector<const Inst*> products;
  std::uint64_t elements = 0;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op != Op::tile_mma) return;
    products.push_back(&inst);
    elements += std::uint64_t{module.type(inst.result()).rows} * module.type(inst.result()).cols;
  });
  if (products.empty() || elements > std::uint64_t{256} * 256) return std::nullopt;
  for (std::uint32_t threads = elements > std::uint64_t{128} * 128 ? 256 : 128; threads >= 32;
       threads /= 2) {
    const auto all_have = [&](const auto& suits) {
      return std::ranges::all_of(products, [&](const Inst* mma) {
        return std::ranges::any_of(offered.units, [&](const auto& entry) {
          return entry.first == threads && is_multiple(module.type(mma->result()), entry.second) &&
                 suits(entry.second, *mma);
        });
      });
    };
    const auto takes = [&](const MatrixUnit& unit, const Inst& mma) {
      const Type& left = module.type(mma.operands[0]);
      return subgroup::takes(unit, module, mma) &&
             std::max({left.rows, left.cols, module.type(mma.result()).cols}) <=
                 offered.longest_side;
    };
    if (elements / threads > 256 || !all_have(takes)) continue;
    return workgroup::Plan{.threads = threads,
                           .has_f16_sums = all_have([](const MatrixUnit& unit, const Inst&) {
                             return unit.sum == DType::f16;
                           })};
  }
  return std::nullopt;
}

}  // namespace

bool lower_workgroup(Module& module, const DeviceInfo& device, const WorkgroupUnits& offered,
                     bool group_per_trip) {
  std::optional<workgroup::Plan> plan = choose_threads(module, offered);
  if (!plan || device.subgroup_size == 0) return false;
  Module lowered = module;
  plan->held = isolate_sums(lowered, [](const Inst&) { return true; });
  if (!Survey(lowered, *plan).suits(lowered.body, false)) return false;
  try {
    workgroup::lower_to_matrices(lowered, device, *plan, group_per_trip);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::limit_exceeded) return false;
    throw;
  }
  verify(lowered);
  passes::simplify(lowered);
  module = std::move(lowered);
  return true;
}

}  // namespace wavekiln::tile
