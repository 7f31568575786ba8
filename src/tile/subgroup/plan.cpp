// One survey of the kernel, and the choices that follow from it.
#include "tile/subgroup/plan.h"

#include <algorithm>
#include <bit>

#include "ir/rewrite.h"
#include "support/math.h"
#include "tile/subgroup/sums.h"

namespace wavekiln::tile::subgroup {
namespace {

using namespace ir;

class Planner {
 public:
  Planner(const Module& module, const DeviceInfo& device, const MatrixUnits& offered)
      : module_(module), device_(device), offered_(offered), sources_(find_definitions(module)) {}

  Plan run(bool roomy) {
    plan_.lanes = device_.subgroup_size;
    survey(module_.body, 0);
    if (products_.empty()) return plan_;
    arrange_subgroups();
    choose_layout();
    for (const Inst* mma : products_) make_room(*mma);
    if (!roomy) return plan_;
    for_each_inst(module_.body, [&](const Inst& inst) {
      if (inst.op == Op::for_ && inst.immediate(0) != 0) find_ring(inst);
    });
    for (const Inst* mma : products_) find_residents(*mma);
    return plan_;
  }

 private:
  [[nodiscard]] bool is_made_by(Op op, ValueId value) const {
    return sources_.get(value) != nullptr && sources_.get(value)->op == op;
  }

  [[nodiscard]] Factor trace(ValueId tile) const {
    Factor factor{tile};
    while (is_made_by(Op::tile_transpose, factor.source)) {
      factor = {sources_.get(factor.source)->operands[0], !factor.transposed};
    }
    return factor;
  }

  void survey(const Region& region, std::uint32_t loops) {
    for (const Inst& inst : region.body) {
      for (const ValueId result : inst.results) loops_around_[result] = loops;
      if (inst.op == Op::tile_mma) note_product(inst);
      const bool fits = inst.op == Op::tile_mma && plan_.products.contains(inst.result());
      for (std::size_t i = fits ? 2 : 0; i < inst.operands.size(); ++i) {
        if (inst.op != Op::tile_transpose) in_registers_[trace(inst.operands[i]).source] = true;
      }
      if (inst.op == Op::tile_map || fits) {
        after_product_[inst.result()] =
            fits || std::ranges::any_of(inst.operands,
                                        [&](ValueId tile) { return after_product_.get(tile); });
      }
      const bool repeats = inst.op == Op::for_ || inst.op == Op::loop;
      for (const Region& inner : inst.regions) survey(inner, loops + (repeats ? 1 : 0));
    }
  }

  void note_product(const Inst& mma) {
    const Type& sum = module_.type(mma.result());
    const auto unit = std::ranges::find_if(offered_.units, [&](const MatrixUnit& candidate) {
      const bool alike =
          products_.empty() || (candidate.m == plan_.block_rows && candidate.n == plan_.block_cols);
      return alike && candidate.m * candidate.n >= plan_.lanes && takes(candidate, module_, mma);
    });
    // A layout gives a single row or column to every thread.
    if (unit == offered_.units.end() || sum.rows == 1 || sum.cols == 1) return;
    plan_.block_rows = unit->m;
    plan_.block_cols = unit->n;
    plan_.products[mma.result()] = {*unit, trace(mma.operands[0]), trace(mma.operands[1])};
    products_.push_back(&mma);
    chained_ = chained_ || after_product_.get(mma.operands[0]);
  }

  /// As few subgroups as hold the sums, though four keep a multiprocessor busy. Each gets a part
  /// that is near to square, which needs the fewest factors, or whole rows that it can multiply on.
  void arrange_subgroups() {
    std::uint64_t bytes = 0;
    std::uint32_t rows = 0;
    std::uint32_t cols = 0;
    for (const Inst* mma : products_) {
      const Type& sum = module_.type(mma->result());
      if (!is_made_by(Op::tile_mma, mma->operands[2])) {
        // One that is only added to another is in registers beside it.
        const bool in_place = sources_.get(mma->operands[2]) == nullptr || chained_;
        bytes += module_.types.size_of(module_.type_id(mma->result())) * (in_place ? 1 : 2);
      }
      rows = std::max(rows, sum.rows);
      cols = std::max(cols, sum.cols);
    }
    constexpr std::uint64_t bytes_per_thread = 512;
    const std::uint64_t most_threads =
        std::min<std::uint64_t>({256, device_.max_group_threads, device_.max_group_size.x});
    const std::uint64_t wanted =
        std::max<std::uint64_t>(bytes / bytes_per_thread, std::uint64_t{4} * plan_.lanes);
    while (plan_.threads() < wanted && std::uint64_t{2} * plan_.threads() <= most_threads) {
      const bool more_down = plan_.down * plan_.block_rows < rows;
      const bool more_across = plan_.across * plan_.block_cols < cols;
      if (!more_down && !more_across) break;
      const bool taller = chained_ || rows / plan_.down >= cols / plan_.across;
      (more_down && (taller || !more_across) ? plan_.down : plan_.across) *= 2;
    }
  }

  /// mma.sync gives a row of a block to four lanes. Elsewhere the choice is ours, and the fewer
  /// lanes share a row the wider are their accesses.
  void choose_layout() {
    const std::uint32_t in_row =
        offered_.capability != 0 ? 4 : std::max(plan_.lanes / plan_.block_rows, 1U);
    const std::uint32_t in_col = plan_.lanes / in_row;
    plan_.layout.rows = {.threads = in_col * plan_.down,
                         .thread_stride = in_row,
                         .run = plan_.block_rows / in_col,
                         .step = in_col};
    plan_.layout.cols = {.threads = in_row * plan_.across,
                         .run = plan_.block_cols / in_row,
                         .far_threads = plan_.across,
                         .far_stride = plan_.lanes * plan_.down};
  }

  void make_room(const Inst& mma) {
    const Product& product = plan_.products.at(mma.result());
    const Type& sum = module_.type(mma.result());
    const std::uint32_t depth = module_.type(mma.operands[0]).cols;
    const auto fit = [&](const Factor& factor, std::uint32_t side, bool rows_run_along_k) {
      const auto size = static_cast<std::uint32_t>(size_of(product.unit.factor));
      // What ldmatrix cannot load comes an element at a time, 32 bytes of a row at once.
      const bool singly = size == 8 || (size == 4 && !rows_run_along_k);
      const std::uint32_t unit = (singly ? 32 : 16) / size;
      if (offered_.capability == 0 || size == 8 || (size != 2 && !rows_run_along_k)) {
        needs_padding_[factor.source] = true;
      }
      Storage& storage = plan_.storage[factor.source];
      storage.scalar = product.unit.factor;
      storage.rows = std::max(storage.rows, rows_run_along_k ? side : depth);
      storage.pitch =
          std::max(storage.pitch, (ceil_div(rows_run_along_k ? depth : side, unit) | 1) * unit);
    };
    fit(product.left, round_up(sum.rows, plan_.block_rows * plan_.down), !product.left.transposed);
    fit(product.right, round_up(sum.cols, plan_.block_cols * plan_.across),
        product.right.transposed);
  }

  /// Copies are fastest into rows that start where a line of the banks does.
  void try_swizzle(ValueId source) {
    const Type& tile = module_.type(source);
    Storage& storage = plan_.storage.at(source);
    const std::size_t bytes = tile.cols * size_of(tile.scalar);
    if (needs_padding_.get(source) || storage.pitch * size_of(tile.scalar) != bytes + 16 ||
        (bytes != 64 && bytes % 128 != 0)) {
      return;
    }
    storage.pitch = tile.cols;
    storage.swizzled = true;
  }

  void find_ring(const Inst& loop) {
    const Region& body = loop.regions[0];
    if (!runs_straight(loop) || size_of(module_.type(body.params[0]).scalar) != 4) return;
    Ring ring{.index = body.params[0], .stages = loop.immediate(0) > 1 ? loop.immediate(0) : 0};
    ValueMap<bool> fixed;  // Tied to this trip.
    for (std::size_t i = 1; i < body.params.size(); ++i) fixed[body.params[i]] = true;
    for (const Inst& inst : body.body) {
      const bool free =
          std::ranges::none_of(inst.operands, [&](ValueId v) { return fixed.get(v); });
      if (free && (is_elementwise(inst.op) || inst.op == Op::constant)) {
        ring.placing.push_back(inst);
        continue;
      }
      for (const ValueId result : inst.results) fixed[result] = true;
      if (!free || inst.op != Op::tile_load || !module_.matrix(inst.operands[0]).read_only)
        continue;
      const Type& tile = module_.type(inst.result());
      if (plan_.storage.contains(inst.result()) && !in_registers_.get(inst.result()) &&
          tile.cols * size_of(tile.scalar) % 16 == 0) {
        ring.loads.push_back(inst);
        plan_.in_ring[inst.result()] = true;
        try_swizzle(inst.result());
      }
    }
    if (ring.loads.empty()) return;
    plan_.rings[loop.label] = std::move(ring);
    for_each_inst(body, [&](const Inst& inst) {
      if (inst.op == Op::tile_transpose && plan_.in_ring.get(inst.operands[0])) {
        plan_.in_ring[inst.result()] = true;
      }
    });
  }

  void find_residents(const Inst& mma) {
    const Product& product = plan_.products.at(mma.result());
    for (const ValueId source : {product.left.source, product.right.source}) {
      if (sources_.get(source) != nullptr && !is_made_by(Op::for_, source) &&
          !plan_.in_ring.get(source) &&
          loops_around_.get(source) < loops_around_.get(mma.result()) &&
          std::ranges::count(plan_.residents, source) == 0) {
        plan_.residents.push_back(source);
      }
    }
  }

  const Module& module_;
  const DeviceInfo& device_;
  const MatrixUnits& offered_;
  const ValueMap<const Inst*> sources_;
  Plan plan_;
  std::vector<const Inst*> products_;
  ValueMap<std::uint32_t> loops_around_;
  ValueMap<bool> in_registers_;  ///< Used as more than a factor for the units.
  ValueMap<bool> after_product_;
  ValueMap<bool> needs_padding_;  ///< Not all of its loads are by ldmatrix.
  bool chained_ = false;          ///< One product gives another's left factor.
};

}  // namespace

std::uint32_t Plan::row_blocks(const Type& sum) const {
  return ceil_div(sum.rows, block_rows * down);
}

std::uint32_t Plan::col_blocks(const Type& sum) const {
  return ceil_div(sum.cols, block_cols * across);
}

std::uint32_t Plan::stage_bytes() const {
  std::uint32_t bytes = 0;
  for (const auto& [label, ring] : rings) {
    for (const Inst& load : ring.loads) bytes += storage.at(load.result()).bytes();
  }
  return bytes;
}

std::uint32_t Plan::resident_bytes() const {
  std::uint32_t bytes = 0;
  for (const ValueId source : residents) bytes += storage.at(source).bytes();
  return bytes;
}

bool takes(const MatrixUnit& unit, const Module& module, const Inst& mma) {
  const Type& left = module.type(mma.operands[0]);
  const Factors factors = left.scalar == DType::f32 ? Factors::tf32 : Factors::plain;
  return unit.factor == left.scalar && unit.sum == module.type(mma.result()).scalar &&
         mma.immediate<Factors>(0) == factors && left.cols % unit.k == 0;
}

Plan make_plan(const Module& module, const DeviceInfo& device, const MatrixUnits& offered,
               bool roomy) {
  return Planner(module, device, offered).run(roomy);
}

}  // namespace wavekiln::tile::subgroup
