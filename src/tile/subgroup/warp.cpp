// Products by mma.sync. A step takes 32 bytes along k, or eight f64, for a block of 16 by 8 sums.
// Its factors consist of parts of eight lines, which run along k for half a step. Lane i has the
// word that is quarter i % 4 of line i / 4.
#include <algorithm>

#include "tile/subgroup/lowering.h"

namespace wavekiln::tile::subgroup {
namespace {

using namespace ir;

/// A distance along the sum's side and along k.
struct Offset {
  std::uint32_t side = 0;
  std::uint32_t k = 0;
};

class WarpLowering final : public Lowering {
 public:
  WarpLowering(Module& module, const DeviceInfo& device, const Plan& plan, Pipeline pipeline,
               std::uint32_t capability)
      : Lowering(module, device, plan, pipeline), capability_(capability) {}

 private:
  ValueId lane_digit(std::uint32_t stride, std::uint32_t count, std::uint32_t weight) {
    Builder& b = builder_;
    const ValueId digit =
        b.with_constant(Op::remainder, b.with_constant(Op::divide, thread_index(), stride), count);
    return b.with_constant(Op::multiply, digit, weight);
  }

  /// The lane's words of two or four parts. The first is at `side` and `corner`, and each bit of a
  /// part's number adds one of `moves`. `factor` has the sum's side as its rows, as a left one
  /// does.
  Values load_parts(const Placed& factor, DType type, ValueId side, Offset corner,
                    const std::vector<Offset>& moves) {
    Builder& b = builder_;
    const auto size = static_cast<std::uint32_t>(size_of(type));
    const std::uint32_t count = 1U << moves.size();
    // All of a lane's accesses are then constant distances from a few addresses.
    const auto at = [&](ValueId row, ValueId k, Offset more) {
      if (factor.transposed) {
        std::swap(row, k);
        std::swap(more.side, more.k);
      }
      if (factor.swizzled) {
        // `k` and `more.k` have no bit in common, and the swizzle stays within 128 bytes.
        const std::uint32_t near = more.k % (128 / size);
        k = b.with_constant(Op::bit_xor, b.op(Op::bit_xor, {k, swizzle(factor, row)}), near);
        more.k -= near;
      }
      const ValueId own = b.add(b.with_constant(Op::multiply, row, factor.pitch), k);
      return b.element(factor.array, b.with_constant(Op::add, b.add(own, factor.start),
                                                     more.side * factor.pitch + more.k));
    };
    Values words;
    if (size == 2 || (size < 8 && !factor.transposed)) {
      ValueId k = b.u32(0);
      for (std::size_t bit = 0; bit < moves.size(); ++bit) {
        side = b.add(side, lane_digit(8U << bit, 2, moves[bit].side));
        k = b.add(k, lane_digit(8U << bit, 2, moves[bit].k));
      }
      ValueId& line = factor.transposed ? k : side;
      line = b.add(line, lane_digit(1, 8, 1));
      const ValueId loaded = b.emit(Op::load_matrices, b.types().vector(DType::u32, count),
                                    {at(side, k, corner)}, immediates(factor.transposed));
      for (std::uint32_t i = 0; i < count; ++i) words.push_back(b.extract(loaded, i));
      return words;
    }
    const std::uint32_t per_word = size == 1 ? 4 : 1;
    const ValueId row = b.add(side, lane_digit(4, 8, 1));
    const ValueId k = lane_digit(1, 4, per_word);
    for (std::uint32_t part = 0; part < count; ++part) {
      Offset first = corner;
      for (std::size_t bit = 0; bit < moves.size(); ++bit) {
        if ((part >> bit & 1) != 0) first = {first.side + moves[bit].side, first.k + moves[bit].k};
      }
      if (size > 1) {
        words.push_back(b.load(at(row, k, first)));
        continue;
      }
      ValueId word = b.u32(0);
      for (std::uint32_t i = 0; i < per_word; ++i) {
        const ValueId byte = b.bitcast(b.load(at(row, k, {first.side, first.k + i})), DType::u8);
        word = b.bit_or(word, b.with_constant(Op::shift_left, b.convert(byte, DType::u32),
                                              std::int64_t{8} * i));
      }
      words.push_back(word);
    }
    return words;
  }

  /// Two neighbouring blocks of a sum lie in the lanes just as one step's left factor must.
  Values parts_in_registers(const Fragment& left, std::uint32_t block, std::uint32_t step) {
    Values elements;
    for (std::uint32_t part = 0; part < 4; ++part) {
      const std::uint32_t row = std::min(2 * block + part % 2, left.row_slots() - 1);
      for (std::uint32_t i = 0; i < 2; ++i) {
        elements.push_back(left.at(row, 4 * step + part / 2 * 2 + i));
      }
    }
    return elements;
  }

  /// Adds one step to a block's four sums, by several instructions where the device has only
  /// smaller ones. `left` has its parts down first; each is one value or several.
  void multiply(const MatrixUnit& unit, const Values& left, const Values& right,
                std::span<ValueId> sums) {
    Builder& b = builder_;
    const bool turing = capability_ < 80;
    const bool short_blocks = unit.factor == DType::f64 || (turing && size_of(unit.factor) == 1);
    const std::size_t high = short_blocks ? 1 : 2;
    const std::size_t deep = short_blocks || turing ? 1 : 2;
    const std::size_t per_part = left.size() / 4;
    for (std::size_t k = 0; k < 2; k += deep) {
      for (std::size_t row = 0; row < 2; row += high) {
        const auto vector = [&](std::span<const ValueId> all, std::size_t first,
                                std::size_t count) {
          const std::span some = all.subspan(first, count);
          return b.compose({some.begin(), some.end()});
        };
        const ValueId before = vector(sums, 2 * row, 2 * high);
        const ValueId after =
            b.emit(Op::mma_sync, b.type_id(before),
                   {vector(left, (2 * k + row) * per_part, high * deep * per_part),
                    vector(right, k, deep), before},
                   immediates(unit.factor, 8 * high, unit.k / 2 * deep));
        for (std::uint32_t i = 0; i < 2 * high; ++i) sums[2 * row + i] = b.extract(after, i);
      }
    }
  }

  void lower_product(const Inst& mma, const Product& product) override {
    const MatrixUnit& unit = product.unit;
    const Fragment& left = fragments_[mma.operands[0]];
    const bool in_registers = !left.elements.empty() && left.layout == plan_.layout &&
                              plan_.across == 1 && size_of(unit.factor) == 2;
    std::vector factors{product.right};
    if (!in_registers) factors.push_back(product.left);
    std::vector<Placed> placed = place(mma, factors);
    placed[0].transposed = !placed[0].transposed;

    Fragment sum = fragments_[mma.operands[2]];
    const std::uint32_t rows = plan_.row_blocks(sum.type);
    const std::uint32_t cols = plan_.col_blocks(sum.type);
    Values sums(std::size_t{4} * rows * cols, builder_.constant_bits(scalar_type(unit.sum), 0));
    const auto in_blocks = [&](std::size_t element) -> ValueId& {
      const std::size_t row = element / sum.col_slots();
      const std::size_t col = element % sum.col_slots();
      return sums[4 * (row / 2 * cols + col / 2) + row % 2 * 2 + col % 2];
    };
    for (std::size_t i = 0; i < sum.elements.size(); ++i) in_blocks(i) = sum.elements[i];

    const Offset half_step{.k = unit.k / 2};
    for (std::uint32_t k = 0; k < module_.type(mma.operands[0]).cols; k += unit.k) {
      std::vector<Values> lefts;
      for (std::uint32_t row = 0; row < rows; ++row) {
        lefts.push_back(in_registers ? parts_in_registers(left, row, k / unit.k)
                                     : load_parts(placed[1], unit.factor, block_top(0),
                                                  {row * 16 * plan_.down, k}, {{8, 0}, half_step}));
      }
      for (std::uint32_t col = 0; col < cols; col += 2) {
        std::vector moves{half_step};
        if (col + 1 < cols) moves.push_back({8 * plan_.across, 0});
        const Values rights =
            load_parts(placed[0], unit.factor, block_left(0), {col * 8 * plan_.across, k}, moves);
        for (std::size_t i = 0; i < moves.size(); ++i) {
          for (std::size_t row = 0; row < rows; ++row) {
            multiply(unit, lefts[row], {rights[2 * i], rights[2 * i + 1]},
                     std::span(sums).subspan(4 * (row * cols + col + i), 4));
          }
        }
      }
    }
    for (std::size_t i = 0; i < sum.elements.size(); ++i) sum.elements[i] = in_blocks(i);
    fragments_[mma.result()] = std::move(sum);
  }

  const std::uint32_t capability_;
};

}  // namespace

void lower_to_warps(Module& module, const DeviceInfo& device, const Plan& plan, Pipeline pipeline,
                    std::uint32_t capability) {
  WarpLowering(module, device, plan, pipeline, capability).run(plan.group_per_trip);
}

}  // namespace wavekiln::tile::subgroup
