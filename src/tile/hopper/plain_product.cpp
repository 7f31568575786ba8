// Products of f32 in full precision, which the tensor cores lack. Each thread adds to its block of
// the sum in plain arithmetic, and reads both factors from their rings, 16 bytes at a time.
#include "tile/hopper/lowering.h"

namespace wavekiln::tile::hopper {

using namespace ir;

namespace {

constexpr std::uint32_t side_threads = 16;
constexpr std::uint32_t floats_in_access = 4;
/// Steps along K in a trip. The swizzle repeats after so many rows.
constexpr std::uint32_t unrolled = 8;

/// One factor as a thread reads it.
struct Reader {
  Builder& b;
  ValueId array;
  ValueId start;  ///< Of the tile, in bytes.
  SharedTile tile;
  bool k_major;
  Axis axis;
  ValueId base;

  [[nodiscard]] ValueId load(ValueId offset, std::uint32_t more, std::uint32_t count) const {
    const ValueId index = b.with_constant(Op::divide, b.add(start, offset), sizeof(float));
    return b.load(b.element(array, b.with_constant(Op::add, index, more / sizeof(float))), count);
  }

  /// The elements of `axis.run` slots from `slot` on, at four places along K from `first + k` on.
  /// Offsets that leave the swizzle as it is are added last, where they are part of the
  /// instruction.
  [[nodiscard]] std::vector<Values> read(std::uint32_t slot, ValueId first, std::uint32_t k) const {
    std::vector<Values> elements(axis.run);
    if (k_major) {
      for (std::uint32_t i = 0; i < axis.run; ++i) {
        const std::uint32_t row = axis.offset(slot + i);
        const ValueId offset = tile.offset(b, b.with_constant(Op::add, base, row % unrolled),
                                           b.with_constant(Op::add, first, k));
        const ValueId four = load(offset, (row - row % unrolled) * tile.span, floats_in_access);
        for (std::uint32_t j = 0; j < floats_in_access; ++j)
          elements[i].push_back(b.extract(four, j));
      }
      return elements;
    }
    const std::uint32_t col = axis.offset(slot);
    for (std::uint32_t j = 0; j < floats_in_access; ++j) {
      const ValueId offset = b.add(
          tile.offset(b, b.u32(k + j), b.with_constant(Op::add, base, col % tile.panel_cols())),
          b.with_constant(Op::multiply, first, tile.span));
      const ValueId run = load(offset, col / tile.panel_cols() * tile.panel_bytes(), axis.run);
      for (std::uint32_t i = 0; i < axis.run; ++i) elements[i].push_back(b.extract(run, i));
    }
    return elements;
  }
};

}  // namespace

/// Neighbouring threads read neighbouring pieces of a factor's row, or else neighbouring rows,
/// which the swizzle spreads over the banks.
Layout Lowering::plain_layout(const Inst& mma) const {
  const auto& [a, b] = plan_.products.at(mma.result());
  return {{side_threads, side_threads, a.k_major ? 1 : floats_in_access},
          {side_threads, 1, b.k_major ? 1 : floats_in_access}};
}

void Lowering::multiply_plainly(const Inst& mma) {
  Builder& b = builder_;
  Fragment sum = fragments_[mma.operands[2]];
  const auto reader = [&](const Factor& factor, const Axis& axis) {
    return Reader{b,
                  ring_of(factor.tile).array(),
                  place_in_ring(factor.tile),
                  SharedTile(module_.type(factor.tile)),
                  factor.k_major,
                  axis,
                  axis.base(b, thread_index())};
  };
  const Product& product = plan_.products.at(mma.result());
  const Reader left = reader(product.a, sum.layout.rows);
  const Reader right = reader(product.b, sum.layout.cols);

  const auto add_four_steps = [&](Values& totals, ValueId first, std::uint32_t k) {
    std::vector<Values> ys;
    for (std::uint32_t col = 0; col < sum.col_slots(); col += right.axis.run) {
      std::ranges::move(right.read(col, first, k), std::back_inserter(ys));
    }
    auto line = totals.begin();
    for (std::uint32_t row = 0; row < sum.row_slots(); row += left.axis.run) {
      for (const Values& x : left.read(row, first, k)) {
        for (std::uint32_t j = 0; j < floats_in_access; ++j) {
          for (auto total = line; const Values& y : ys) {
            *total = b.op(Op::fma, {x[j], y[j], *total});
            ++total;
          }
        }
        line += std::ssize(ys);
      }
    }
  };
  sum.elements = b.for_loop(b.u32(0), b.u32(module_.type(mma.operands[0]).cols), b.u32(unrolled),
                            sum.elements, [&](ValueId first, Values totals) {
                              for (std::uint32_t k = 0; k < unrolled; k += floats_in_access)
                                add_four_steps(totals, first, k);
                              return totals;
                            });
  fragments_[mma.result()] = std::move(sum);
}

}  // namespace wavekiln::tile::hopper
