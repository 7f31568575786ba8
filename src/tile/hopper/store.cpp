// Stores by way of shared memory. Each warp sends its own 16 rows a panel at a time, through two
// buffers of its own: it waits for no other warp, and the ring keeps most of shared memory. The
// copy engine takes a panel from there, or the warp itself if the matrix is not aligned.
#include "tile/hopper/lowering.h"

namespace wavekiln::tile::hopper {

using namespace ir;

namespace {

constexpr std::uint32_t warp_rows = 16;
constexpr std::uint32_t buffer_bytes = warp_rows * 128;
constexpr std::uint32_t buffers = 2;

/// Stores the panel at byte `start` of `array` to a batch, row and column of the matrix, with
/// neighbouring lanes on neighbouring elements so that their stores merge.
void send_by_rows(Builder& b, const MatrixParam& matrix, const Values& place,
                  const SharedTile& strip, ValueId array, ValueId start) {
  const ValueId lane =
      b.with_constant(Op::remainder, b.builtin(Builtin::local_index), warp_threads);
  const ValueId origin = b.add(b.multiply(place[0], matrix.batch_stride),
                               b.add(b.multiply(place[1], matrix.row_stride), place[2]));
  b.repeat(b.u32(warp_rows * strip.panel_cols() / warp_threads), [&](ValueId turn) {
    const ValueId index = b.add(b.with_constant(Op::multiply, turn, warp_threads), lane);
    const ValueId row = b.with_constant(Op::divide, index, strip.panel_cols());
    const ValueId col = b.with_constant(Op::remainder, index, strip.panel_cols());
    const ValueId byte = b.add(start, strip.offset(b, row, col));
    const ValueId value =
        b.load(b.element(array, b.with_constant(Op::divide, byte, strip.element_bytes)));
    const ValueId inside = b.bit_and(b.less(row, b.subtract(matrix.rows, place[1])),
                                     b.less(col, b.subtract(matrix.cols, place[2])));
    const ValueId to = b.add(origin, b.add(b.multiply(row, matrix.row_stride), col));
    b.if_then(inside, [&] { b.store(b.element(matrix.data, to), value); });
  });
}

}  // namespace

/// The copy lands at no known time, so nothing else in the kernel may touch that matrix.
bool Lowering::can_copy_out(const Inst& store) const {
  const Type& tile = module_.type(store.operands[4]);
  return !reused_matrices_.get(store.operands[0]) &&
         layouts_.get(store.operands[4]) == sum_layout_ &&
         tile.rows % (wgmma_m * plan_.warpgroups) == 0 && tile.cols % 16 == 0 &&
         SharedTile::suits(tile);
}

void Lowering::copy_out(const Inst& store) {
  Builder& b = builder_;
  const Fragment& tile = fragments_[store.operands[4]];
  const MatrixParam matrix = module_.matrix(store.operands[0]);
  const SharedTile strip(tile.type.scalar, warp_rows, tile.type.cols);
  ValueId& array = outgoing_[tile.type.scalar];
  if (array == no_value) {
    array = shared_array(tile.type.scalar, threads_ / warp_threads * buffers * buffer_bytes);
  }
  const ValueId warp = b.with_constant(Op::divide, thread_index(), warp_threads);
  const Values at = corner(store, tile.type);
  const ValueId top = b.add(at[1], b.with_constant(Op::multiply, warp, warp_rows));

  for (std::uint32_t turn = 0; turn < tile.row_slots() / 2 * strip.panels(); ++turn) {
    const std::uint32_t block = turn / strip.panels();
    const std::uint32_t first_col = turn % strip.panels() * strip.panel_cols();
    const ValueId start =
        b.with_constant(Op::add, b.with_constant(Op::multiply, warp, buffers * buffer_bytes),
                        turn % buffers * buffer_bytes);
    if (turn == 0 || turn >= buffers) {
      // Copies land in any order, and a loop may store to one place again.
      b.emit_void(Op::tma_wait, {},
                  immediates(turn == 0 ? 0 : buffers - 1, turn == 0 && loops_ > 0));
      wait_for_warp(b);
    }
    write_panel(tile, block, first_col, strip, start);
    if (matrix.aligned) b.emit_void(Op::fence_async, {});
    wait_for_warp(b);

    const Values place{at[0], b.with_constant(Op::add, top, block * wgmma_m * plan_.warpgroups),
                       b.with_constant(Op::add, at[2], first_col)};
    const ValueId inside =
        b.bit_and(b.less(place[0], matrix.batches),
                  b.bit_and(b.less(place[1], matrix.rows), b.less(place[2], matrix.cols)));
    if (!matrix.aligned) {
      b.if_then(inside, [&] { send_by_rows(b, matrix, place, strip, array, start); });
      continue;
    }
    const ValueId from = b.add(b.emit(Op::shared_address, u32_type, {array}), start);
    b.if_then(b.bit_and(inside, leads_warp(b)), [&] {
      b.emit_void(Op::tma_store, {matrix.data, place[0], place[1], place[2], from},
                  {warp_rows, strip.panel_cols()});
    });
    b.emit_void(Op::tma_commit, {});
  }
}

/// `start` is the buffer's place in its array, in bytes.
void Lowering::write_panel(const Fragment& tile, std::uint32_t block, std::uint32_t first_col,
                           const SharedTile& strip, ValueId start) {
  Builder& b = builder_;
  const ValueId array = outgoing_.at(tile.type.scalar);
  const ValueId lane = b.with_constant(Op::remainder, thread_index(), warp_threads);
  const auto split = [&](std::uint32_t by) {
    return std::pair(b.with_constant(Op::divide, lane, by),
                     b.with_constant(Op::remainder, lane, by));
  };
  if (strip.element_bytes == 2) {
    const auto [half, row] = split(warp_rows);
    const ValueId buffer = b.add(b.emit(Op::shared_address, u32_type, {array}), start);
    for (std::uint32_t col = 0; col < strip.panel_cols(); col += 16) {
      const ValueId piece = b.with_constant(Op::add, b.with_constant(Op::multiply, half, 8), col);
      b.emit_void(Op::store_matrices, {b.add(buffer, strip.offset(b, row, piece)),
                                       sixteen_columns(b, tile, block, first_col + col)});
    }
    return;
  }
  const auto [row, pair] = split(4);
  for (std::uint32_t lower = 0; lower < 2; ++lower) {
    for (std::uint32_t col = 0; col < strip.panel_cols(); col += 8) {
      const ValueId offset =
          strip.offset(b, b.with_constant(Op::add, row, 8 * lower),
                       b.with_constant(Op::add, b.with_constant(Op::multiply, pair, 2), col));
      const ValueId index = b.with_constant(Op::divide, b.add(start, offset), strip.element_bytes);
      const std::uint32_t slot = (first_col + col) / 4;
      b.store(b.element(array, index),
              b.compose({tile.at(2 * block + lower, slot), tile.at(2 * block + lower, slot + 1)}));
    }
  }
}

}  // namespace wavekiln::tile::hopper
