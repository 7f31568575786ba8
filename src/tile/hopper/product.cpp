// Products as wgmma: their sums, and their factors in rings, shared copies or registers.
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

Lowering::Sums Lowering::new_sums(const Fragment& tile, bool keeps) {
  Builder& b = builder_;
  Sums sums;
  for (std::uint32_t row = 0; row < tile.row_slots(); ++row) {
    if (row % 2 == 0) {
      sums.push_back(b.variable(
          Space::thread, b.types().array(scalar_type(tile.type.scalar), 2 * tile.col_slots())));
    }
    for (std::uint32_t col = 0; keeps && col < tile.col_slots(); ++col) {
      b.store(b.element(sums.back(), b.u32(sum_index(row, col))), tile.at(row, col));
    }
  }
  if (!keeps) return sums;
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
void Lowering::lower_running_sums(const Inst& loop) {
  Builder& b = builder_;
  const Values& params = loop.regions[0].params;
  const std::vector<std::size_t>& positions = plan_.running_sums.at(loop.label);
  const ValueId begin = scalars_(loop.operands[0]);
  // The wait comes before the path with no trips joins, or the sums may be copied while in use.
  const auto with_trips = [&] {
    for (const std::size_t i : positions) {
      running_[params[i + 1]] = new_sums(fragments_[loop.operands[i + 3]], /*keeps=*/true);
    }
    lower_construct(loop, [&](const Region& body) {
      after_first_trip_ = b.op(Op::not_equal, {scalars_(params[0]), begin});
      lower_region(body);
    });
    b.emit_void(Op::wgmma_wait, {}, {0});
    release(running_rings_);
    for (const std::size_t i : positions) {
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

void Lowering::start_product(const Inst& mma, const std::vector<std::size_t>& last_to_use) {
  Builder& b = builder_;
  const ValueId result = mma.result();
  const ValueId sum = mma.operands[2];
  const Product& product = plan_.products.at(result);
  const Operand left = operand(product.a, /*is_a=*/true);
  const Operand right = operand(product.b, /*is_a=*/false);
  if (running_.contains(sum)) {
    // What the loop itself carries is never looked at.
    fragments_[result] = fragments_[sum];
    issue(mma, left, right, running_[result] = running_[sum], /*keeps=*/true);
    if (!last_to_use.empty()) {
      b.emit_void(Op::wgmma_commit, {});
      b.emit_void(Op::wgmma_wait, {}, {1});
      running_rings_ = last_to_use;
      b.if_then(after_first_trip_, [&] { release(running_rings_); });
    }
  } else {
    const bool keeps = !zeros_.get(sum);
    const Sums sums = new_sums(fragments_[sum], keeps);
    take_turn();
    issue(mma, left, right, sums, keeps);
    b.emit_void(Op::wgmma_commit, {});
    under_way_.push_back({result, sums, last_to_use});
  }
  for (const std::size_t ring : last_to_use) rings_[ring].advance(b, cursors_[ring]);
}

void Lowering::issue(const Inst& mma, const Operand& left, const Operand& right, const Sums& sums,
                     bool keeps) {
  Builder& b = builder_;
  const auto step = static_cast<std::uint32_t>(wgmma_k_bytes / size_of(left.type.scalar));
  const ValueId top = b.with_constant(Op::multiply, warpgroup_, wgmma_m);
  auto words = left.words.begin();
  b.emit_void(Op::wgmma_fence, {});
  for (std::uint32_t k = 0; k < module_.type(mma.operands[0]).cols; k += step) {
    for (std::uint32_t block = 0; block < sums.size(); ++block) {
      const ValueId row = b.with_constant(Op::add, top, block * wgmma_m * plan_.warpgroups);
      b.emit_void(Op::wgmma,
                  {sums[block],
                   left.address == no_value
                       ? *words++
                       : SharedTile(left.type).descriptor(b, left.address, left.k_major, row, k),
                   SharedTile(right.type).descriptor(b, right.address, right.k_major, b.u32(0), k),
                   b.boolean(keeps || k != 0)},
                  immediates(left.type.scalar, mma.immediates[0], !left.k_major, !right.k_major));
    }
  }
}

/// One product's result is laid out just as the next one wants its left factor, if that has 16
/// bits.
bool Lowering::reads_registers(const Factor& a) const {
  return !a.streamed && a.k_major && layouts_.get(a.tile) == sum_layout_ &&
         size_of(module_.type(a.tile).scalar) == 2;
}

bool Lowering::travels_packed(ValueId tile) const {
  return plan_.carried_factors.contains(tile) && layouts_.get(tile) == sum_layout_;
}

std::vector<TypeId> Lowering::share_types(ValueId tile) const {
  std::vector<TypeId> types = ThreadLowering::share_types(tile);
  if (travels_packed(tile)) types.assign(types.size() / 8, module_.types.vector(DType::u32, 4));
  return types;
}

/// Only what a loop carries was not prepared. It is done for this product alone, since the next may
/// stand in another branch.
Lowering::Operand Lowering::operand(const Factor& factor, bool is_a) {
  Operand found{.type = module_.type(factor.tile), .k_major = factor.k_major || factor.flipped};
  if (factor.flipped) std::swap(found.type.rows, found.type.cols);
  const Fragment& held = fragments_[factor.tile];
  if (factor.streamed) {
    found.address =
        builder_.add(builder_.emit(Op::shared_address, u32_type, {ring_of(factor.tile).array()}),
                     place_in_ring(factor.tile));
  } else if (travels_packed(factor.tile)) {
    found.words = held.elements;
  } else if (is_a && reads_registers(factor)) {
    found.words = packed_.contains(factor.tile) ? packed_[factor.tile] : pack(held);
  } else {
    const auto copy = shared_copies_.find({factor.tile, factor.flipped});
    found.address = copy != shared_copies_.end() ? copy->second
                                                 : share(factor.flipped ? held.transposed() : held);
  }
  return found;
}

/// Here rather than at its product, which may stand in a loop, or after the start of another
/// product whose sums need the registers that packing frees.
void Lowering::prepare_factor(const Inst& source, ValueId tile) {
  if (travels_packed(tile)) {
    if (source.op == Op::tile_map) fragments_[tile].elements = pack(fragments_[tile]);
    return;
  }
  const auto prepare = [&](const Factor& factor, bool is_a) {
    if (factor.tile != tile || factor.streamed) return;
    if (std::ranges::count(under_way_, tile, &UnderWay::result) != 0) finish(under_way_.size());
    const Fragment& held = fragments_[tile];
    if (is_a && reads_registers(factor)) {
      if (!packed_.contains(tile)) packed_[tile] = pack(held);
    } else if (!shared_copies_.contains({tile, factor.flipped})) {
      shared_copies_[{tile, factor.flipped}] = share(factor.flipped ? held.transposed() : held);
    }
  };
  for (const auto& [result, product] : plan_.products) {
    prepare(product.a, /*is_a=*/true);
    prepare(product.b, /*is_a=*/false);
  }
}

Values Lowering::pack(const Fragment& held) {
  Values words;
  for (std::uint32_t col = 0; col < held.type.cols; col += 16) {
    for (std::uint32_t block = 0; block < held.row_slots() / 2; ++block) {
      words.push_back(builder_.emit(Op::pin_registers, builder_.types().vector(DType::u32, 4),
                                    {sixteen_columns(builder_, held, block, col)}));
    }
  }
  return words;
}

ValueId Lowering::share(const Fragment& held) {
  Builder& b = builder_;
  const auto& [rows, cols] = held.layout;
  const SharedTile shape(held.type);
  const ValueId array = shared_array(held.type.scalar, shape.bytes());
  const std::uint32_t width = cols.step == 1 ? std::min(cols.run, 16 / shape.element_bytes) : 1;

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
  return b.emit(Op::shared_address, u32_type, {array});
}

}  // namespace wavekiln::tile::hopper
