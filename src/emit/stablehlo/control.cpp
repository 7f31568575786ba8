// Control flow. Both arms of a branch run, each under a mask, and a jump parks the active threads
// at its target. A loop is a `while` that runs until no thread is left in it.
#include <algorithm>
#include <set>

#include "emit/stablehlo/lowering.h"
#include "ir/search.h"

namespace wavekiln::emit::stablehlo {

using namespace ir;

namespace {

/// Unrolling keeps addresses regular, but the time to compile grows with it.
constexpr std::uint64_t most_copies = 4;

bool only_continues(const Inst& loop) {
  return std::ranges::all_of(jumps_of(loop), [&](const Inst* jump) {
    return jump->op == Op::next && jump->label == loop.label;
  });
}

std::vector<Array*> addresses_of(std::vector<Array>& parts) {
  std::vector<Array*> addresses;
  for (Array& part : parts) addresses.push_back(&part);
  return addresses;
}

}  // namespace

void Lowering::walk(const Region& region) {
  for (const Inst& inst : region.body) {
    if (mask_.is(0)) return;
    if (inst.op == Op::return_) {
      mask_ = arrays_.boolean(false);
    } else if (info(inst.op).effect == Effect::terminator) {
      jump({inst.label, inst.op}, parts_of(inst.operands));
    } else {
      inst.regions.empty() ? lower(inst) : construct(inst);
    }
  }
}

void Lowering::jump(const Target& target, const Parts& parts) {
  const Array mask = std::exchange(mask_, arrays_.boolean(false));
  if (mask.is(0)) return;
  const auto [found, first] = arrivals_.try_emplace(target, Arrival{mask, parts});
  if (first) return;
  Arrival& arrival = found->second;
  for (std::size_t i = 0; i < parts.size(); ++i)
    arrival.parts[i] = arrays_.select(mask, parts[i], arrival.parts[i]);
  arrival.mask = arrays_.apply(Op::bit_or, arrival.mask, mask);
}

Lowering::Arrival Lowering::take(const Target& target) {
  auto node = arrivals_.extract(target);
  return node ? std::move(node.mapped()) : Arrival{arrays_.boolean(false)};
}

void Lowering::construct(const Inst& inst) {
  const Array entry = mask_;
  switch (inst.op) {
    case Op::if_: branch(inst); break;
    case Op::switch_: choose(inst); break;
    case Op::scope: walk(inst.regions[0]); break;
    case Op::tile_map: map(inst); break;
    case Op::distribute: distribute(inst); break;
    case Op::loop: loop_apart(inst); break;
    default:
      if (unroll(inst)) break;
      const auto is_uniform = [&](ValueId bound) { return scalar(bound).dims == uniform; };
      std::ranges::all_of(std::span(inst.operands).first(3), is_uniform) && only_continues(inst)
          ? loop_together(inst)
          : loop_apart(inst);
  }
  const Arrival after = take({inst.label, Op::exit});
  mask_ = after.mask;
  if (mask_.is(0)) return;
  bind(inst.results, after.parts);
  if (std::ranges::all_of(jumps_of(inst),
                          [&](const Inst* jump) { return jump->label == inst.label; })) {
    mask_ = entry;
  } else {
    mask_.holds.limits = intersection(mask_.holds, entry.holds).limits;
  }
}

void Lowering::branch(const Inst& inst) {
  const Target end{inst.label, Op::exit};
  const Array entry = mask_;
  const Array condition = scalar(inst.operands[0]);
  const auto run_arm = [&](const Region& arm, const Array& taken) {
    mask_ = arrays_.both(entry, taken);
    walk(arm);
    return take(end);
  };
  const Arrival yes = run_arm(inst.regions[0], condition);
  Arrival both = run_arm(inst.regions[1], arrays_.negation(condition));
  if (both.mask.is(0)) {
    both = yes;
  } else if (!yes.mask.is(0)) {
    // The condition varies along fewer axes than the masks may.
    for (std::size_t i = 0; i < yes.parts.size(); ++i)
      both.parts[i] = arrays_.select(condition, yes.parts[i], both.parts[i]);
    both.mask = arrays_.apply(Op::bit_or, yes.mask, both.mask);
  }
  mask_ = both.mask;
  jump(end, both.parts);
}

void Lowering::choose(const Inst& inst) {
  const Array selector = scalar(inst.operands[0]);
  Array rest = mask_;
  for (std::size_t i = 0; i < inst.immediates.size(); ++i) {
    const Array chosen = arrays_.apply(Op::equal, selector, inst.immediate<std::int64_t>(i));
    mask_ = arrays_.both(rest, chosen);
    rest = arrays_.both(rest, arrays_.negation(chosen));
    walk(inst.regions[i]);
  }
  mask_ = rest;
  walk(inst.regions.back());
}

void Lowering::map(const Inst& inst) {
  const Dims outer = std::exchange(domain_, with_sides(domain_, module_.type(inst.result())));
  bind(inst.regions[0].params, parts_of(inst.operands));
  walk(inst.regions[0]);
  domain_ = outer;
}

void Lowering::distribute(const Inst& inst) {
  const Array entry = mask_;
  const Parts counts = parts_of(inst.operands);
  if (std::ranges::all_of(counts, [](const Array& count) { return count.constant.has_value(); })) {
    Parts indices;
    for (const Axis axis : {z_axis, y_axis, x_axis}) {
      domain_[axis] = counts[indices.size()].constant.value_or(0);
      indices.push_back(arrays_.count(DType::u32, axis, std::max<std::uint64_t>(domain_[axis], 1)));
    }
    if (product(domain_) != 0) trip(inst, indices);
    domain_ = uniform;
  } else {
    // No array can have a length that only the device knows, so the trips take turns.
    const Array plane = arrays_.apply(Op::multiply, counts[1], counts[2]);
    const Array trips = arrays_.apply(Op::multiply, counts[0], plane);
    Array index = arrays_.integer(DType::u32, 0);
    repeat(
        inst, {&index}, [&] { return arrays_.apply(Op::less, index, trips); },
        [&] {
          const Array rest = arrays_.apply(Op::remainder, index, plane);
          trip(inst,
               {arrays_.apply(Op::divide, index, plane), arrays_.apply(Op::divide, rest, counts[2]),
                arrays_.apply(Op::remainder, rest, counts[2])});
          index = arrays_.apply(Op::add, index, 1);
        });
  }
  mask_ = entry;
  jump({inst.label, Op::exit}, {});
}

Lowering::Arrival Lowering::trip(const Inst& loop, const Parts& params) {
  bind(loop.regions[0].params, params);
  walk(loop.regions[0]);
  return take({loop.label, Op::next});
}

bool Lowering::unroll(const Inst& loop) {
  Parts params = parts_of(loop.operands);
  const Array end = params[1];
  const Array step = params[2];
  params.erase(params.begin() + 1, params.begin() + 3);
  const Array enters = arrays_.apply(Op::less, params[0], end);
  const Array distance = arrays_.apply(Op::subtract, end, params[0]);
  std::uint64_t trips = 0;
  if (!enters.is(0)) {
    if (!enters.is(1) || !distance.constant || !step.constant || step.is(0)) return false;
    trips = (*distance.constant - 1) / *step.constant + 1;
    if (trips > most_copies / copies_) return false;
  }
  const Array entry = mask_;
  const std::uint64_t outer = std::exchange(copies_, copies_ * trips);
  for (std::uint64_t i = 0; i < trips && !mask_.is(0); ++i) {
    const Arrival next = trip(loop, params);
    mask_ = only_continues(loop) ? entry : next.mask;
    params[0] = arrays_.apply(Op::add, params[0], step);
    std::ranges::copy(next.parts, params.begin() + 1);
  }
  copies_ = outer;
  jump({loop.label, Op::exit}, {params.begin() + 1, params.end()});
  return true;
}

/// A counted loop in which all threads take the same trips.
void Lowering::loop_together(const Inst& loop) {
  const Array entry = mask_;
  const Array entered = arrays_.any(entry);
  const std::span initial = std::span(loop.operands).subspan(3);
  Parts params = widened(initial, parts_of(initial));
  params.insert(params.begin(), scalar(loop.operands[0]));
  repeat(
      loop, addresses_of(params),
      [&] {
        return arrays_.both(entered, arrays_.apply(Op::less, params[0], scalar(loop.operands[1])));
      },
      [&] {
        std::ranges::copy(trip(loop, params).parts, params.begin() + 1);
        params[0] = arrays_.apply(Op::add, params[0], scalar(loop.operands[2]));
      });
  mask_ = entry;
  jump({loop.label, Op::exit}, {params.begin() + 1, params.end()});
}

void Lowering::loop_apart(const Inst& loop) {
  const bool counted = loop.op == Op::for_;
  const std::ptrdiff_t indices = counted ? 1 : 0;
  const Target end{loop.label, Op::exit};
  const Box bounds{mask_.holds.limits};
  const std::span initial = std::span(loop.operands).subspan(counted ? 3 : 0);
  Parts params = widened(initial, parts_of(initial));
  if (counted) {
    const Array& begin = scalar(loop.operands[0]);
    params.insert(params.begin(),
                  arrays_.spread(begin, united(begin.dims, scalar(loop.operands[2]).dims)));
  }
  // Of the threads that could start a trip, those at the end of their count leave.
  const auto staying = [&](const Array& ready) {
    if (!counted) return ready;
    const Array more = arrays_.apply(Op::less, params[0], scalar(loop.operands[1]));
    mask_ = arrays_.both(ready, arrays_.negation(more));
    jump(end, {params.begin() + 1, params.end()});
    return arrays_.both(ready, more);
  };
  Array active = arrays_.spread(staying(Array(mask_)), domain_);

  std::vector<Array*> state = addresses_of(params);
  state.push_back(&active);
  std::map<Target, std::span<const ValueId>> ways_out;
  if (counted) ways_out[end] = loop.results;
  for (const Inst* jump : jumps_of(loop)) {
    if (jump->op != Op::return_) ways_out[{jump->label, jump->op}] = jump->operands;
  }
  ways_out.erase({loop.label, Op::next});
  for (const auto& [target, values] : ways_out) {
    // It changes in place, since a loop around this one may carry it too.
    Arrival& arrival = arrivals_.try_emplace(target, Arrival{arrays_.boolean(false)}).first->second;
    const Parts parts = widened(values, arrival.parts);
    arrival.mask = arrays_.spread(arrival.mask, domain_);
    arrival.parts.resize(parts.size());
    std::ranges::copy(parts, arrival.parts.begin());
    state.push_back(&arrival.mask);
    std::ranges::copy(addresses_of(arrival.parts), std::back_inserter(state));
  }
  repeat(
      loop, state, [&] { return arrays_.any(active); },
      [&] {
        mask_ = active;
        mask_.holds = bounds;
        const Arrival next = trip(loop, params);
        std::ranges::copy(next.parts, params.begin() + indices);
        if (counted) params[0] = arrays_.apply(Op::add, params[0], scalar(loop.operands[2]));
        active = staying(next.mask);
      });
}

/// `parts`, or zeros if there are none, along every axis that values like these can come to have.
Lowering::Parts Lowering::widened(std::span<const ValueId> like, Parts parts) {
  std::size_t next = 0;
  for (const ValueId value : like) {
    const Type& type = module_.type(value);
    const Dims dims = type.kind == TypeKind::tile ? with_sides(domain_, type) : domain_;
    for (std::size_t i = 0; i < type.width(); ++i, ++next) {
      if (next == parts.size()) parts.push_back(arrays_.constant(type.scalar, 0));
      parts[next] = arrays_.spread(parts[next], dims);
    }
  }
  return parts;
}

/// A `while` that carries `state`, which `body` changes in place, and the memory that `loop`
/// writes.
void Lowering::repeat(const Inst& loop, std::vector<Array*> state,
                      const std::function<Array()>& condition, const std::function<void()>& body) {
  std::set<ValueId> own;
  for_each_inst(loop.regions[0], [&](const Inst& inst) {
    if (inst.op == Op::variable) own.insert(inst.result());
    if (inst.op != Op::store && inst.op != Op::tile_store) return;
    const ValueId root = kernel_.root(inst.operands[0]);
    if (!own.contains(root) && std::ranges::count(state, pointers_[root].memory) == 0)
      state.push_back(pointers_[root].memory);
  });
  Parts initial;
  for (const Array* part : state) initial.push_back(*part);
  const auto assume = [&](const Tensors& tensors) {
    for (std::size_t i = 0; i < state.size(); ++i) *state[i] = {tensors[i], initial[i].dims};
  };
  assume(arrays_.writer.loop(
      {initial.begin(), initial.end()},
      [&](const Tensors& params) {
        assume(params);
        return Tensors{condition()};
      },
      [&](const Tensors& params) {
        assume(params);
        body();
        Tensors next;
        for (std::size_t i = 0; i < state.size(); ++i)
          next.push_back(arrays_.spread(*state[i], initial[i].dims));
        return next;
      }));
}

}  // namespace wavekiln::emit::stablehlo
