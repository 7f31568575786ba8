// Control flow, maps and generated tiles: all that needs no data from other threads.
#include "tile/generic/thread_lowering.h"

#include <algorithm>
#include <utility>

#include "ir/search.h"
#include "support/error.h"

namespace wavekiln::tile {

using namespace ir;

namespace {

/// Beyond this a thread's code and registers grow past what any GPU compiler takes.
constexpr std::uint32_t max_elements_per_thread = 512;

}  // namespace

Fragment Fragment::transposed() const {
  Fragment view{{layout.cols, layout.rows}, type};
  std::swap(view.type.rows, view.type.cols);
  for (std::uint32_t col = 0; col < col_slots(); ++col) {
    for (std::uint32_t row = 0; row < row_slots(); ++row) view.elements.push_back(at(row, col));
  }
  return view;
}

Values trip_indices(Builder& builder, ValueId trip, const Values& counts, std::uint32_t band) {
  const auto split = [&](ValueId value, ValueId size) {
    const ValueId whole = builder.op(Op::divide, {value, size});
    return std::pair(whole, builder.subtract(value, builder.multiply(whole, size)));
  };
  const ValueId rows = counts[1];
  const ValueId cols = counts[2];
  const auto [batch, within] = split(trip, builder.multiply(rows, cols));
  if (band == 1) {
    const auto [row, col] = split(within, cols);
    return {batch, row, col};
  }
  const ValueId full_height = builder.with_constant(Op::min, rows, band);
  const auto [band_number, place] = split(within, builder.multiply(cols, full_height));
  const ValueId top = builder.multiply(band_number, full_height);
  const auto [col, down] =
      split(place, builder.op(Op::min, {builder.subtract(rows, top), full_height}));
  return {batch, builder.add(top, down), col};
}

ThreadLowering::ThreadLowering(Module& module, const DeviceInfo& device, std::uint32_t threads)
    : module_(module), device_(device), threads_(threads), builder_(module, module.body) {}

void ThreadLowering::run(bool group_per_trip) {
  group_per_trip_ = group_per_trip;
  layouts_ =
      plan_layouts(module_, threads_, [&](const Inst& mma) { return accumulator_layout(mma); });
  ValueMap<bool> used;
  for_each_inst(module_.body, [&](const Inst& inst) {
    multiplies_ = multiplies_ || inst.op == Op::tile_mma;
    if (inst.op == Op::tile_load || inst.op == Op::tile_store) {
      reused_matrices_[inst.operands[0]] = std::exchange(used[inst.operands[0]], true);
    }
    for (std::size_t i = inst.op == Op::tile_mma ? 2 : 0; i < inst.operands.size(); ++i) {
      needs_own_layout_[inst.operands[i]] = true;
    }
  });
  source_ = std::exchange(module_.body, {});
  module_.level = Level::thread;
  module_.group_size = {threads_, 1, 1};
  lower_kernel();
}

Layout ThreadLowering::accumulator_layout(const Inst& mma) {
  return register_block_layout(module_.type(mma.result()), threads_);
}

void ThreadLowering::lower_region(const Region& region) {
  for (const Inst& inst : region.body) {
    builder_.line = inst.line;
    for (const ValueId result : inst.results) {
      if (module_.type(result).kind != TypeKind::tile) continue;
      const Fragment tile = new_fragment(result);
      if (tile.row_slots() * tile.col_slots() <= max_elements_per_thread) continue;
      fail_at(
          module_, inst, ErrorCode::limit_exceeded,
          text("a tile of {}x{} is too large for {}, where {} threads hold up to {} elements each",
               tile.type.rows, tile.type.cols, device_.id, threads_, max_elements_per_thread));
    }
    lower(inst);
  }
}

void ThreadLowering::lower(const Inst& inst) {
  switch (inst.op) {
    case Op::distribute: return lower_distribute(inst);
    case Op::tile_load: return lower_load(inst);
    case Op::tile_store: return lower_store(inst);
    case Op::tile_full:
    case Op::tile_iota: return lower_generator(inst);
    case Op::tile_map: return lower_map(inst);
    case Op::tile_reduce: return lower_reduce(inst);
    case Op::tile_mma: return lower_mma(inst);
    case Op::tile_transpose: return lower_transpose(inst);
    case Op::exit: return builder_.exit(scalars_(inst.label), flatten(inst.operands));
    case Op::next: return builder_.next(scalars_(inst.label), flatten(inst.operands));
    default:
      if (inst.regions.empty()) return scalars_.copy(builder_, inst);
      return lower_construct(inst, [&](const Region& region) { lower_region(region); });
  }
}

void ThreadLowering::lower_construct(const Inst& inst,
                                     const std::function<void(const Region&)>& body) {
  const Label label = module_.new_label();
  scalars_.bind(inst.label, label);
  Values operands = flatten(inst.operands);
  std::vector<Region> regions;
  for (const Region& region : inst.regions) {
    regions.push_back(builder_.region(flat_types(region.params), [&](const Values& params) {
      unflatten(region.params, params);
      body(region);
    }));
  }
  unflatten(inst.results,
            builder_.construct(inst.op, label, std::move(operands), flat_types(inst.results),
                               std::move(regions),
                               inst.op == Op::for_ ? Immediates{0} : inst.immediates));
}

void ThreadLowering::lower_distribute(const Inst& inst) {
  const Values counts = scalars_(inst.operands);
  const auto has_one = [&](std::size_t axis) {
    return std::ranges::any_of(source_.body, [&](const Inst& other) {
      return other.op == Op::constant && other.result() == inst.operands[axis] &&
             other.immediates[0] == 1;
    });
  };
  const ValueId group = builder_.builtin(Builtin::group_id);
  const Label label = module_.new_label();
  scalars_.bind(inst.label, label);
  std::vector<Region> body;
  body.push_back(builder_.region({&u32_type, 1}, [&](const Values& trip) {
    const ValueId number = group_per_trip_ ? group : trip[0];
    // So that the trip's number need not be divided by the size of a single batch.
    if (has_one(0) && !multiplies_) {
      const ValueId row =
          has_one(1) ? builder_.u32(0) : builder_.op(Op::divide, {number, counts[2]});
      const ValueId col = builder_.subtract(number, builder_.multiply(row, counts[2]));
      scalars_.bind(inst.regions[0].params,
                    Values{builder_.u32(0), row, has_one(2) ? builder_.u32(0) : col});
    } else {
      scalars_.bind(inst.regions[0].params,
                    trip_indices(builder_, number, counts, multiplies_ ? 8 : 1));
    }
    lower_region(inst.regions[0]);
  }));
  const ValueId trips = builder_.multiply(counts[0], builder_.multiply(counts[1], counts[2]));
  builder_.construct(Op::for_, label,
                     group_per_trip_ ? Values{builder_.u32(0), builder_.u32(1), builder_.u32(1)}
                                     : Values{group, trips, builder_.builtin(Builtin::group_count)},
                     {}, std::move(body), {0});
}

void ThreadLowering::lower_map(const Inst& inst) {
  // Slots past the tile's edge hold rubbish, which must not become an address, a trip count or a
  // report.
  const bool harmless = !any_inst(inst.regions[0], [](const Inst& inner) {
    return inner.op == Op::load || inner.op == Op::loop || inner.op == Op::for_ ||
           info(inner.op).effect == Effect::writes;
  });
  Fragment result = new_fragment(inst.result());
  for (std::uint32_t row = 0; row < result.row_slots(); ++row) {
    for (std::uint32_t col = 0; col < result.col_slots(); ++col) {
      Values arguments;
      for (const ValueId operand : inst.operands)
        arguments.push_back(fragments_[operand].at(row, col));
      const auto compute = [&] {
        return scalars_.inline_region(builder_, inst.regions[0], inst.label, arguments);
      };
      const auto skip = [&] {
        return Values{builder_.constant_bits(scalar_type(result.type.scalar), 0)};
      };
      const auto inside = [&] {
        return builder_.bit_and(holds(result.layout.rows, result.type.rows, row),
                                holds(result.layout.cols, result.type.cols, col));
      };
      result.elements.push_back(
          (harmless ? compute() : builder_.if_else(inside(), compute, skip))[0]);
    }
  }
  fragments_[inst.result()] = std::move(result);
}

void ThreadLowering::lower_generator(const Inst& inst) {
  Fragment result = new_fragment(inst.result());
  for (std::uint32_t row = 0; row < result.row_slots(); ++row) {
    for (std::uint32_t col = 0; col < result.col_slots(); ++col) {
      if (inst.op == Op::tile_full) {
        result.elements.push_back(scalars_(inst.operands[0]));
      } else if (inst.immediate(0) == 0) {
        result.elements.push_back(position(result.layout.rows, result.type.rows, row));
      } else {
        result.elements.push_back(position(result.layout.cols, result.type.cols, col));
      }
    }
  }
  fragments_[inst.result()] = std::move(result);
}

Fragment ThreadLowering::new_fragment(ValueId tile) const {
  return {layouts_.get(tile), module_.type(tile)};
}

std::vector<TypeId> ThreadLowering::share_types(ValueId tile) const {
  const Fragment share = new_fragment(tile);
  std::vector types(std::size_t{share.row_slots()} * share.col_slots(),
                    scalar_type(share.type.scalar));
  return types;
}

std::vector<TypeId> ThreadLowering::flat_types(const Values& values) const {
  std::vector<TypeId> types;
  for (const ValueId value : values) {
    if (module_.type(value).kind == TypeKind::tile) {
      const std::vector<TypeId> share = share_types(value);
      types.insert(types.end(), share.begin(), share.end());
    } else {
      types.push_back(module_.type_id(value));
    }
  }
  return types;
}

Values ThreadLowering::flatten(const Values& values) {
  Values flat;
  for (const ValueId value : values) {
    if (module_.type(value).kind == TypeKind::tile) {
      flat.insert(flat.end(), fragments_[value].elements.begin(), fragments_[value].elements.end());
    } else {
      flat.push_back(scalars_(value));
    }
  }
  return flat;
}

void ThreadLowering::unflatten(const Values& values, const Values& flat) {
  auto next = flat.begin();
  for (const ValueId value : values) {
    if (module_.type(value).kind == TypeKind::tile) {
      Fragment& tile = fragments_[value] = new_fragment(value);
      const auto count = std::ssize(share_types(value));
      tile.elements.assign(next, next + count);
      next += count;
    } else {
      scalars_.bind(value, *next++);
    }
  }
}

ValueId ThreadLowering::position(const Axis& axis, std::uint32_t length, std::uint32_t slot) {
  if (length == 1) return builder_.u32(0);
  return builder_.with_constant(Op::add, axis.base(builder_, thread_index()), axis.offset(slot));
}

ValueId ThreadLowering::holds(const Axis& axis, std::uint32_t length, std::uint32_t slot) {
  if (length == 1 || axis.last_base() + axis.offset(slot) < length) return builder_.boolean(true);
  return builder_.with_constant(Op::less, position(axis, length, slot), length);
}

ValueId ThreadLowering::owns(const Axis& axis, std::uint32_t length, std::uint32_t slot) {
  if (length > 1) return holds(axis, length, slot);
  return builder_.with_constant(Op::equal, axis.coordinate(builder_, thread_index()), 0);
}

}  // namespace wavekiln::tile
