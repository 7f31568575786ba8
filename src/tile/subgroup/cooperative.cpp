// Products by VK_KHR_cooperative_matrix. No thread can tell which elements of such a matrix it
// has, so a sum leaves its matrices through shared memory, a block at a time.
#include <algorithm>

#include "tile/subgroup/lowering.h"

namespace wavekiln::tile::subgroup {
namespace {

using namespace ir;

class CooperativeLowering final : public Lowering {
 public:
  CooperativeLowering(Module& module, const DeviceInfo& device, const Plan& plan, Pipeline pipeline,
                      const ValueMap<bool>& held)
      : Lowering(module, device, plan, pipeline), held_(held) {}

 private:
  [[nodiscard]] TypeId matrix_type(DType scalar, std::uint32_t rows, std::uint32_t cols,
                                   Role role) const {
    return module_.types.intern({.kind = TypeKind::cooperative,
                                 .scalar = scalar,
                                 .rows = rows,
                                 .cols = cols,
                                 .role = role});
  }

  /// Of the subgroup's blocks, row by row.
  [[nodiscard]] std::vector<TypeId> block_types(const Type& sum) const {
    std::vector types(std::size_t{plan_.row_blocks(sum)} * plan_.col_blocks(sum),
                      matrix_type(sum.scalar, plan_.block_rows, plan_.block_cols, Role::sum));
    return types;
  }

  [[nodiscard]] std::vector<TypeId> share_types(ValueId tile) const override {
    return held_.get(tile) ? block_types(module_.type(tile)) : Lowering::share_types(tile);
  }

  Values zero_blocks(const Type& sum) {
    Values blocks;
    for (const TypeId type : block_types(sum)) blocks.push_back(builder_.constant_bits(type, 0));
    return blocks;
  }

  void lower(const Inst& inst) override {
    if (inst.op == Op::tile_full && held_.get(inst.result())) {
      starts_[inst.result()] = true;
      return unflatten(inst.results, zero_blocks(module_.type(inst.result())));
    }
    Lowering::lower(inst);
    for (std::size_t i = 0; inst.op == Op::for_ && i < inst.results.size(); ++i) {
      if (!starts_.get(inst.operands[3 + i])) continue;
      Fragment& sum = fragments_[inst.results[i]];
      sum.elements = elements_of(inst, sum, sum.elements);
    }
  }

  /// Each subgroup has room of its own for one block, so only its own lanes wait for each other.
  Values elements_of(const Inst& inst, const Fragment& sum, const Values& blocks) {
    Builder& b = builder_;
    const auto& [rows, cols] = plan_.layout;
    const std::uint32_t block_size = plan_.block_rows * plan_.block_cols;
    const Placed room{
        scratch(inst, sum.type.scalar, block_size * threads_ / plan_.lanes),
        b.with_constant(Op::multiply, b.with_constant(Op::divide, thread_index(), plan_.lanes),
                        block_size),
        plan_.block_cols};
    const ValueId top = b.subtract(rows.base(b, thread_index()), block_top(0));
    const ValueId left = b.subtract(cols.base(b, thread_index()), block_left(0));
    const std::uint32_t width =
        std::min(cols.run, 16 / static_cast<std::uint32_t>(size_of(sum.type.scalar)));
    const auto meet_subgroup = [&] {
      b.emit_void(Op::barrier, {},
                  immediates(Scope::subgroup, Scope::subgroup, Order::acquire_release,
                             1U << static_cast<unsigned>(Space::shared)));
    };

    Values elements(std::size_t{sum.row_slots()} * sum.col_slots());
    barrier(/*buffers_too=*/false);
    for (std::uint32_t block = 0; block < blocks.size(); ++block) {
      if (block != 0) meet_subgroup();
      b.emit_void(Op::cooperative_store,
                  {pointer(room, b.u32(0), b.u32(0)), b.u32(room.pitch), blocks[block]}, {0});
      meet_subgroup();
      const std::uint32_t first_row = block / plan_.col_blocks(sum.type) * rows.run;
      const std::uint32_t first_col = block % plan_.col_blocks(sum.type) * cols.run;
      for (std::uint32_t r = 0; r < rows.run && first_row + r < sum.row_slots(); ++r) {
        ValueId loaded = no_value;
        for (std::uint32_t c = 0; c < cols.run && first_col + c < sum.col_slots(); ++c) {
          if (c % width == 0) {
            loaded = b.load(pointer(room, b.with_constant(Op::add, top, rows.offset(r)),
                                    b.with_constant(Op::add, left, c)),
                            width);
          }
          elements[(first_row + r) * sum.col_slots() + first_col + c] =
              b.extract(loaded, c % width);
        }
      }
    }
    return elements;
  }

  void lower_product(const Inst& mma, const Product& product) override {
    Builder& b = builder_;
    const MatrixUnit& unit = product.unit;
    const std::vector<Placed> placed = place(mma, {product.left, product.right});
    const auto load = [&](const Placed& factor, TypeId type, ValueId row, ValueId col) {
      return b.emit(Op::cooperative_load, type, {pointer(factor, row, col), b.u32(factor.pitch)},
                    immediates(factor.transposed));
    };
    Fragment sum = fragments_[mma.operands[2]];
    const bool held = held_.get(mma.result());
    Values blocks = held ? sum.elements : zero_blocks(sum.type);
    const std::uint32_t cols = plan_.col_blocks(sum.type);
    for (std::uint32_t k = 0; k < module_.type(mma.operands[0]).cols; k += unit.k) {
      Values lefts;
      for (std::uint32_t row = 0; row < plan_.row_blocks(sum.type); ++row) {
        lefts.push_back(load(placed[0], matrix_type(unit.factor, unit.m, unit.k, Role::left),
                             block_top(row), b.u32(k)));
      }
      for (std::uint32_t col = 0; col < cols; ++col) {
        const ValueId right = load(placed[1], matrix_type(unit.factor, unit.k, unit.n, Role::right),
                                   b.u32(k), block_left(col));
        for (std::size_t row = 0; row < lefts.size(); ++row) {
          ValueId& block = blocks[row * cols + col];
          block = b.emit(Op::cooperative_mma, b.type_id(block), {lefts[row], right, block});
        }
      }
    }
    if (held) {
      sum.elements = std::move(blocks);
    } else {
      const Values products = elements_of(mma, sum, blocks);
      for (std::size_t i = 0; i < products.size(); ++i) {
        sum.elements[i] = b.add(sum.elements[i], products[i]);
      }
    }
    fragments_[mma.result()] = std::move(sum);
  }

  const ValueMap<bool>& held_;
  ValueMap<bool> starts_;  ///< The zeros with which the outermost loops of held sums start.
};

}  // namespace

void lower_to_cooperative(Module& module, const DeviceInfo& device, const Plan& plan,
                          Pipeline pipeline, const ValueMap<bool>& held) {
  CooperativeLowering(module, device, plan, pipeline, held).run(plan.group_per_trip);
}

}  // namespace wavekiln::tile::subgroup
