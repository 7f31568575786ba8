// A loop is first rehearsed on what is constant in it, trip by trip, until no path leads to another
// trip. That finds the length of any form of loop (counting down, halving, tested at the end or
// left by an exit), and what will remain of it once constants are folded.
#include "passes/unroll_loops.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/rewrite.h"
#include "passes/constants.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

struct Limit {
  std::size_t trips;
  std::size_t instructions;  ///< In all trips, after folding.
};
constexpr Limit plain_limit{32, 256};
/// An array that stays in memory costs far more than long code does.
constexpr Limit array_limit{64, 2048};
/// Rehearsing every loop of a nest takes the cube of its depth.
constexpr int deepest_nest = 6;

using Known = std::vector<std::optional<Bits>>;
using Arrays = std::set<ValueId>;

bool is_loop(const Inst& inst) { return inst.op == Op::loop || inst.op == Op::for_; }

class Rehearsal {
 public:
  /// It overwrites the entries of `constants` for values within the loop. The `pinned` arrays stay
  /// in memory whatever is unrolled.
  Rehearsal(const Module& module, const Inst& loop, Constants& constants, const Arrays& pinned)
      : module_(module), loop_(loop), constants_(constants), pinned_(pinned) {}

  /// The arrays that the loop itself has indexed by a constant that differs between trips.
  [[nodiscard]] const Arrays& walked() const { return walked_; }

  /// What is known of the region's parameters on each trip, if the loop is worth unrolling.
  std::optional<std::vector<Known>> run(std::size_t most_trips) {
    std::vector<Known> trips;
    Known params = known(loop_.operands);
    const bool counted = loop_.op == Op::for_;
    if (counted) params.erase(params.begin() + 1, params.begin() + 3);
    while (!counted || on_index(Op::less, params[0], 1) != 0U) {
      if (trips.size() == most_trips || (!trips.empty() && params == trips.back()))
        return std::nullopt;
      trips.push_back(params);
      assign(loop_.regions[0].params, params);
      visit(loop_.regions[0]);
      const auto next = arrivals_.extract({loop_.label, Op::next});
      if (next.empty()) break;
      if (size_ > array_limit.instructions) return std::nullopt;
      params = next.mapped();
      if (counted) params.insert(params.begin(), on_index(Op::add, trips.back()[0], 2));
    }
    const Limit& limit = indexes_array_ ? array_limit : plain_limit;
    const bool fits = trips.size() <= limit.trips && size_ <= limit.instructions;
    if (trips.size() > 1 && (!fits || (has_loop_ && !indexes_array_))) return std::nullopt;
    return trips;
  }

 private:
  [[nodiscard]] Known known(const Values& values) const {
    Known found;
    for (const ValueId value : values) found.push_back(constants_.get(value));
    return found;
  }

  void assign(const Values& values, const Known& bits) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      constants_[values[i]] = i < bits.size() ? bits[i] : std::nullopt;
    }
  }

  /// `index op` the loop's end or step.
  [[nodiscard]] std::optional<Bits> on_index(Op op, std::optional<Bits> index,
                                             std::size_t operand) const {
    const std::optional<Bits> other = constants_.get(loop_.operands[operand]);
    if (!index || !other) return std::nullopt;
    const DType type = module_.type(loop_.operands[0]).scalar;
    return evaluate(op, type, op == Op::less ? DType::boolean : type, *index, *other);
  }

  void arrive(const Inst& jump) {
    const Known passed = known(jump.operands);
    Known& merged = arrivals_.try_emplace({jump.label, jump.op}, passed).first->second;
    for (std::size_t i = 0; i < passed.size(); ++i) {
      if (merged[i] != passed[i]) merged[i].reset();
    }
  }

  /// Gives whether a path leads on.
  bool visit_construct(const Inst& inst) {
    const bool loops = is_loop(inst);
    // An inner loop whose bounds are known on this trip will be unrolled in the next round.
    Rehearsal inner(module_, inst, constants_, pinned_);
    const auto trips = loops && !has_loop_ ? inner.run(array_limit.trips) : std::nullopt;
    const std::size_t size_before = size_;
    has_loop_ |= loops;
    const auto selector =
        loops || inst.op == Op::scope ? std::nullopt : constants_.get(inst.operands[0]);
    if (selector) {
      visit(inst.regions[taken_region(inst, *selector)]);
    } else {
      ++size_;
      for (const Region& region : inst.regions) {
        assign(region.params, {});
        visit(region);
      }
    }
    if (trips) {
      size_ = size_before + inner.size_ + trips->size();
      has_loop_ = false;
      indexes_array_ |= inner.indexes_array_;
    }
    const auto exit = arrivals_.extract({inst.label, Op::exit});
    assign(inst.results, loops || exit.empty() ? Known{} : exit.mapped());
    return loops || !exit.empty();
  }

  void visit_plain(const Inst& inst) {
    // A device may round another way than the host, and so make a trip that was not foreseen.
    const bool rounds = !inst.operands.empty() && is_float(module_.type(inst.operands[0]).scalar);
    const std::optional<Bits> bits =
        rounds ? std::nullopt : constant_result(module_, inst, constants_);
    for (const ValueId result : inst.results) constants_[result] = bits;
    if (inst.op == Op::element && module_.type(inst.result()).space == Space::thread) {
      const std::optional<Bits> index = constants_.get(inst.operands[1]);
      if (index && first_indices_.try_emplace(&inst, *index).first->second != *index) {
        walked_.insert(inst.operands[0]);
        indexes_array_ |= !pinned_.contains(inst.operands[0]);
      }
    }
    if (!bits && inst.op != Op::element && inst.op != Op::member) ++size_;
  }

  void visit(const Region& region) {
    for (const Inst& inst : region.body) {
      if (inst.op == Op::exit || inst.op == Op::next) return arrive(inst);
      if (inst.regions.empty()) {
        visit_plain(inst);
      } else if (!visit_construct(inst)) {
        return;
      }
    }
  }

  const Module& module_;
  const Inst& loop_;
  Constants& constants_;
  const Arrays& pinned_;
  Arrays walked_;
  std::map<std::pair<Label, Op>, Known> arrivals_;
  std::map<const Inst*, Bits> first_indices_;
  std::size_t size_ = 0;
  bool has_loop_ = false;
  bool indexes_array_ = false;  ///< It or an inner loop walks an array that is not pinned.
};

/// Whether more than `most` loops lie within each other, from `inst` down.
bool nests_deeper(const Inst& inst, int most) {
  if (is_loop(inst) && most-- == 0) return true;
  return std::ranges::any_of(inst.regions, [most](const Region& region) {
    return std::ranges::any_of(region.body,
                               [most](const Inst& inner) { return nests_deeper(inner, most); });
  });
}

/// The arrays that some loop walks which cannot be unrolled. Deep nests are passed over: the time
/// to rehearse one is exponential.
Arrays find_pinned(const Module& module, Constants constants) {
  const Arrays none;
  Arrays pinned;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (!is_loop(inst) || nests_deeper(inst, 2)) return;
    Rehearsal rehearsal(module, inst, constants, none);
    if (!rehearsal.run(array_limit.trips))
      pinned.insert(rehearsal.walked().begin(), rehearsal.walked().end());
  });
  return pinned;
}

/// The loop's body as a scope that gives the values for the next trip. The parameters are gone.
Inst take_trip(Module& module, Inst& loop) {
  Inst trip{Op::scope, module.new_label(), loop.line};
  trip.regions = std::move(loop.regions);
  const Values params = std::exchange(trip.regions[0].params, {});
  for (const ValueId carried : std::span(params).subspan(loop.op == Op::for_ ? 1 : 0)) {
    trip.results.push_back(module.new_value(module.type_id(carried)));
  }
  for_each_inst(trip.regions[0], [&](Inst& jump) {
    if (jump.op != Op::next || jump.label != loop.label) return;
    jump.op = Op::exit;
    jump.label = trip.label;
  });
  return trip;
}

/// Builds the body of the scope that takes the loop's place and label.
void write_trips(Builder& b, Inst& loop, const std::vector<Known>& trips) {
  const bool counted = loop.op == Op::for_;
  const Values params = loop.regions[0].params;
  const Inst trip = take_trip(b.module(), loop);
  Values values = loop.operands;
  if (counted) values.erase(values.begin() + 1, values.begin() + 3);
  const auto carried = [&] { return Values(values.begin() + 1, values.end()); };
  for (const Known& known : trips) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (const std::optional<Bits> bits = known[i])
        values[i] = b.constant_bits(b.type_id(params[i]), *bits);
    }
    if (counted) {
      b.if_then(b.op(Op::less_equal, {loop.operands[1], values[0]}),
                [&] { b.exit(loop.label, carried()); });
    }
    Cloner cloner;
    cloner.bind(params, values);
    cloner.copy(b, trip);
    values = cloner(trip.results);
    if (counted) values.insert(values.begin(), b.add(cloner(params[0]), loop.operands[2]));
  }
  if (counted) return b.exit(loop.label, carried());
  // No thread gets here.
  values.clear();
  for (const ValueId result : loop.results) values.push_back(b.constant_bits(b.type_id(result), 0));
  b.exit(loop.label, values);
}

}  // namespace

bool unroll_loops(Module& module, std::size_t& allowance) {
  Constants constants = find_constants(module);
  const Arrays pinned = find_pinned(module, constants);
  bool unrolled = false;
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (!is_loop(inst) || nests_deeper(inst, deepest_nest)) return std::nullopt;
    std::size_t size = 0;
    for_each_inst(inst.regions[0], [&](const Inst&) { ++size; });
    const auto trips = Rehearsal(module, inst, constants, pinned)
                           .run(std::min(array_limit.trips, 1 + allowance / size));
    if (!trips) return std::nullopt;
    allowance -= size * (std::max<std::size_t>(trips->size(), 1) - 1);
    unrolled = true;
    std::vector<Region> regions;
    regions.push_back(
        builder.region({}, [&](const Values&) { write_trips(builder, inst, *trips); }));
    return builder.construct(Op::scope, inst.label, {}, builder.types_of(inst.results),
                             std::move(regions));
  });
  return unrolled;
}

}  // namespace wavekiln::passes
