// Products as wgmma. One is started where the kernel has it, and waited for at its first use.
#include <algorithm>

#include "tile/hopper/lowering.h"

namespace wavekiln::tile::hopper {

using namespace ir;

namespace {

/// Where a slot of a fragment lies in the array for its block of rows.
std::uint32_t sum_index(std::uint32_t row_slot, std::uint32_t col_slot) {
  return col_slot / 2 * 4 + row_slot % 2 * 2 + col_slot % 2;
}

}  // namespace

ValueId sixteen_columns(Builder& b, const Fragment& tile, std::uint32_t block,
                        std::uint32_t first_col) {
  Values scalars(8);
  for (std::uint32_t row = 0; row < 2; ++row) {
    for (std::uint32_t col = 0; col < 4; ++col) {
      scalars[sum_index(row, col)] = tile.at(2 * block + row, first_col / 4 + col);
    }
  }
  return b.compose(scalars);
}

Lowering::Sums Lowering::new_sums(const Fragment& tile) {
  Builder& b = builder_;
  Sums sums;
  for (std::uint32_t row = 0; row < tile.row_slots(); ++row) {
    if (row % 2 == 0) {
      sums.push_back(b.variable(Space::thread, b.types().array(f32_type, 2 * tile.col_slots())));
    }
    for (std::uint32_t col = 0; col < tile.col_slots(); ++col) {
      b.store(b.element(sums.back(), b.u32(sum_index(row, col))), tile.at(row, col));
    }
  }
  for (const ValueId array : sums) b.emit_void(Op::pin_registers, {array});
  return sums;
}

void Lowering::take_sums(ValueId tile, const Sums& sums) {
  Builder& b = builder_;
  for (const ValueId array : sums) b.emit_void(Op::pin_registers, {array});
  Fragment& result = fragments_[tile] = new_fragment(tile);
  for (std::uint32_t row = 0; row < result.row_slots(); ++row) {
    for (std::uint32_t col = 0; col < result.col_slots(); ++col) {
      result.elements.push_back(b.load(b.element(sums[row / 2], b.u32(sum_index(row, col)))));
    }
  }
}

/// The tensor cores never drain inside the loop: a trip waits only for the one before it.
void Lowering::lower_running_sums(const Inst& loop, const Stream& stream) {
  Builder& b = builder_;
  const Values& params = loop.regions[0].params;
  const ValueId begin = scalars_(loop.operands[0]);
  // The wait comes before the path with no trips joins, or the sums may be copied while in use.
  const auto with_trips = [&] {
    for (const std::size_t i : stream.running_sums) {
      running_[params[i + 1]] = new_sums(fragments_[loop.operands[i + 3]]);
    }
    lower_construct(loop, [&](const Region& body) {
      after_first_trip_ = b.op(Op::not_equal, {scalars_(params[0]), begin});
      lower_region(body);
    });
    b.emit_void(Op::wgmma_wait, {}, {0});
    rings_.at(loop.label).release_previous(b, cursors_.at(loop.label));
    for (const std::size_t i : stream.running_sums) {
      take_sums(loop.results[i], running_[params[i + 1]]);
    }
    return flatten(loop.results);
  };
  const auto without = [&] {
    return flatten(Values(loop.operands.begin() + 3, loop.operands.end()));
  };
  unflatten(loop.results,
            b.if_else(b.less(begin, scalars_(loop.operands[1])), with_trips, without));
  running_.clear();
}

void Lowering::start_product(const Inst& mma) {
  Builder& b = builder_;
  const ValueId result = mma.result();
  const auto streamed = plan_.stream_of.find(result);
  const Label label = streamed != plan_.stream_of.end() ? streamed->second : no_label;
  const bool opens = label != no_label && result == plan_.streams.at(label).products.front();
  const bool closes = label != no_label && result == plan_.streams.at(label).products.back();
  if (opens) rings_.at(label).wait_until_full(b, cursors_.at(label));

  if (running_.contains(mma.operands[2])) {
    // What the loop itself carries is never looked at.
    fragments_[result] = fragments_[mma.operands[2]];
    issue(mma, running_[result] = running_[mma.operands[2]]);
    if (closes) {
      b.emit_void(Op::wgmma_commit, {});
      b.emit_void(Op::wgmma_wait, {}, {1});
      b.if_then(after_first_trip_,
                [&] { rings_.at(label).release_previous(b, cursors_.at(label)); });
    }
  } else {
    const Sums sums = new_sums(fragments_[mma.operands[2]]);
    issue(mma, sums);
    b.emit_void(Op::wgmma_commit, {});
    under_way_[result] = sums;
    if (closes) stages_in_use_.push_back(label);
  }
  if (closes) rings_.at(label).advance(b, cursors_.at(label));
}

void Lowering::finish_products() {
  if (under_way_.empty()) return;
  builder_.emit_void(Op::wgmma_wait, {}, {0});
  for (const Label label : stages_in_use_) {
    rings_.at(label).release_previous(builder_, cursors_.at(label));
  }
  for (const auto& [tile, sums] : under_way_) take_sums(tile, sums);
  stages_in_use_.clear();
  under_way_.clear();
}

void Lowering::issue(const Inst& mma, const Sums& sums) {
  Builder& b = builder_;
  const Product& product = plan_.products.at(mma.result());
  const Operand left = operand(product.a, /*is_a=*/true);
  const Operand right = operand(product.b, /*is_a=*/false);
  b.emit_void(Op::wgmma_fence, {});
  for (std::uint32_t k = 0; k < module_.type(mma.operands[0]).cols; k += wgmma_k) {
    for (std::uint32_t block = 0; block < sums.size(); ++block) {
      const ValueId row = b.with_constant(Op::add, top_row_, block * wgmma_m * plan_.warpgroups);
      b.emit_void(Op::wgmma,
                  {sums[block],
                   left.registers != nullptr
                       ? sixteen_columns(b, *left.registers, block, k)
                       : SharedTile(left.type).descriptor(b, left.address, left.k_major, row, k),
                   SharedTile(right.type).descriptor(b, right.address, right.k_major, b.u32(0), k),
                   b.boolean(true)},
                  immediates(left.type.scalar, Factors::plain, !left.k_major, !right.k_major));
    }
  }
}

/// One product's result is laid out just as the next one wants its left factor.
bool Lowering::reads_registers(const Factor& a) const {
  return !a.streamed && !a.transposed && layouts_.get(a.tile) == sum_layout_;
}

Lowering::Operand Lowering::operand(const Factor& factor, bool is_a) {
  Operand found{.type = module_.type(factor.tile), .k_major = is_a != factor.transposed};
  if (factor.streamed) {
    const Label label = plan_.stream_of.at(factor.tile);
    found.address = rings_.at(label).address(builder_, cursors_.at(label), factor.tile);
  } else if (is_a && reads_registers(factor)) {
    found.registers = &fragments_[factor.tile];
  } else {
    // Only what a loop carries has no copy yet, and the next product may stand in another branch.
    const bool carried = shared_copies_.get(factor.tile) == no_value;
    if (carried) share(factor.tile);
    found.address = shared_copies_[factor.tile];
    if (carried) shared_copies_[factor.tile] = no_value;
  }
  return found;
}

void Lowering::share(ValueId tile) {
  Builder& b = builder_;
  const Fragment& held = fragments_[tile];
  const auto& [rows, cols] = held.layout;
  const SharedTile shape(held.type);
  const ValueId array = shared_array(held.type.scalar, shape.bytes());
  const std::uint32_t width = cols.step == 1 ? std::min(cols.run, 8U) : 1;

  barrier(/*buffers_too=*/false);  // Another warp may still be reading the last trip's.
  for (std::uint32_t r = 0; r < held.row_slots(); ++r) {
    for (std::uint32_t c = 0; c < held.col_slots(); c += width) {
      b.if_then(b.bit_and(owns(rows, shape.rows, r), owns(cols, shape.cols, c)), [&] {
        Values neighbours;
        for (std::uint32_t i = 0; i < width; ++i) neighbours.push_back(held.at(r, c + i));
        const ValueId offset =
            shape.offset(b, position(rows, shape.rows, r), position(cols, shape.cols, c));
        b.store(b.element(array, b.with_constant(Op::divide, offset, shape.element_bytes)),
                b.compose(neighbours));
      });
    }
  }
  b.emit_void(Op::fence_async, {});
  barrier(/*buffers_too=*/false);
  shared_copies_[tile] = b.emit(Op::shared_address, u32_type, {array});
}

}  // namespace wavekiln::tile::hopper
