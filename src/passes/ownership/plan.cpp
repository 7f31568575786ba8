// Stores that differ only by a constant share an inverse where they can. A load is then held
// against each store to its memory that may come before it.
#include "passes/ownership/plan.h"

#include <algorithm>
#include <ranges>

#include "passes/ownership/index_reader.h"
#include "support/format.h"

namespace wavekiln::passes::ownership {
namespace {

using namespace ir;
using Kind = Source::Kind;

/// A site as this launch has it.
struct Access {
  std::size_t index = 0;
  const Site* site = nullptr;
  Sum address;
  Facts facts;
  Interval bytes;  ///< Of all threads.

  [[nodiscard]] Interval run() const {
    return {address.constant, address.constant + site->bytes - 1};
  }
};
using Accesses = std::vector<const Access*>;

bool overlap(Interval a, Interval b) { return a.low <= b.high && b.low <= a.high; }

/// The accesses have the same terms.
std::optional<Inverse> invert_together(const Accesses& accesses, Number most_attempts) {
  Facts facts = accesses[0]->facts;
  std::vector<Interval> runs;
  for (const Access* access : accesses) {
    if (!runs.empty()) facts.join(access->facts);
    runs.push_back(access->run());
  }
  return invert(accesses[0]->address.terms, std::move(runs), facts, most_attempts);
}

std::size_t shared_loops(const Site& a, const Site& b) {
  return static_cast<std::size_t>(std::ranges::mismatch(a.loops, b.loops).in1 - a.loops.begin());
}

class Planner {
 public:
  Planner(const Survey& survey, const Launch& launch) : survey_(survey), launch_(launch) {
    readers_.try_emplace(0, survey, sources_, launch.groups, launch.arguments);
  }

  std::vector<Output> run() {
    std::map<Bits, Accesses> stores;
    for (std::size_t i = 0; i < survey_.sites.size(); ++i) {
      const Access* const store = survey_.sites[i].stores() ? access(i) : nullptr;
      if (store != nullptr) stores[memory_of(i)].push_back(store);
    }
    std::vector<Output> outputs;
    outputs.reserve(stores.size());
    for (const auto& [memory, accesses] : stores) outputs.push_back(output(accesses));
    for (std::size_t i = 0; i < survey_.sites.size(); ++i) {
      const auto written = stores.find(memory_of(i));
      if (!survey_.sites[i].stores() && written != stores.end()) order_load(i, written->second);
    }
    for (Output& output : outputs) finish(output.method);
    return outputs;
  }

 private:
  [[nodiscard]] Bits memory_of(std::size_t site) const {
    return launch_.arguments[survey_.sites[site].address.param];
  }

  [[noreturn]] void refuse(const Access& access, const std::string& what) const {
    fail_at(survey_.module, *access.site->inst, ErrorCode::unsupported, what);
  }
  [[nodiscard]] const std::string& name_of(const Access& access) const {
    return survey_.module.params[access.site->address.param].name;
  }

  IndexReader& reader(std::size_t guard) {
    std::vector<std::size_t> missing;
    for (; !readers_.contains(guard); guard = survey_.guards[guard].outer) missing.push_back(guard);
    IndexReader* outer = &readers_.at(guard);
    for (const std::size_t inner : std::views::reverse(missing)) {
      outer = &readers_.try_emplace(inner, *outer).first->second;
      outer->assume(survey_.guards[inner].condition, survey_.guards[inner].holds);
    }
    return *outer;
  }

  /// Null if no thread gets there.
  const Access* access(std::size_t index) {
    const Site& site = survey_.sites[index];
    // A copy, since what an index tells of its loops holds only inside them.
    IndexReader here = reader(site.guard);
    const Sum address = here.read(site.address);
    if (here.facts().is_unreachable()) return nullptr;
    Interval bytes = here.facts().range(address);
    bytes.high += site.bytes - 1;
    return &accesses_.emplace_back(Access{index, &site, address, here.facts(), bytes});
  }

  /// An index that depends on data must name one thread: its chance collisions are no pattern.
  [[nodiscard]] Number most_attempts(const Terms& terms) const {
    bool has_data = false;
    sources_.for_each_leaf(
        terms, [&](std::size_t leaf) { has_data |= sources_[leaf].kind == Kind::data; });
    return has_data ? 1 : most_candidates;
  }

  /// One inverse for all, or one for each, whichever has fewer candidates.
  std::vector<Inverse> invert_stores(const Accesses& stores) {
    const Number most = most_attempts(stores[0]->address.terms);
    const std::optional<Inverse> together = invert_together(stores, most);
    if (together && together->attempts <= std::ssize(stores)) return {*together};
    std::vector<Inverse> apart;
    Number attempts = 0;
    for (const Access* store : stores) {
      std::optional<Inverse> alone = invert_together({store}, most);
      if (!alone) {
        refuse(*store,
               text("this device has no scattered writes, and the index of this write to {} "
                    "does not tell which thread makes it; compute it from the thread's id "
                    "and the arguments, and test each coordinate against its size",
                    name_of(*store)));
      }
      attempts += alone->attempts;
      apart.push_back(std::move(*alone));
    }
    return together && together->attempts <= attempts ? std::vector{*together} : apart;
  }

  Output output(const Accesses& stores) {
    Output made{stores[0]->site->address.param, stores[0]->bytes};
    std::map<Terms, Accesses> alike;
    for (const Access* store : stores) {
      alike[store->address.terms].push_back(store);
      made.method.stores.insert(store->index);
      made.bytes = {std::min(made.bytes.low, store->bytes.low),
                    std::max(made.bytes.high, store->bytes.high)};
    }
    Number attempts = 1;
    Number unit = 16;
    for (const auto& [terms, accesses] : alike) {
      for (Inverse& inverse : invert_stores(accesses)) {
        attempts = std::max(attempts, inverse.attempts);
        unit = std::min(unit, inverse.unit);
        made.method.formulas.push_back(std::move(inverse.formula));
        made.numbers.insert(made.numbers.end(), inverse.numbers.begin(), inverse.numbers.end());
      }
    }
    made.method.unit = static_cast<std::uint32_t>(unit);
    made.method.searches = attempts > 1;
    made.numbers.insert(made.numbers.begin(), static_cast<std::uint32_t>(attempts));
    made.numbers.insert(made.numbers.begin(), launch_.groups.begin(), launch_.groups.end());
    return made;
  }

  /// How many of a store's loops there are down to the innermost one that its address moves with.
  [[nodiscard]] std::size_t moving_loops(const Access& store) const {
    const std::vector<Label>& loops = store.site->loops;
    std::size_t depth = 0;
    sources_.for_each_leaf(store.address.terms, [&](std::size_t leaf) {
      const Source& source = sources_[leaf];
      if (source.kind == Kind::coordinate || store.facts.range(Digit{leaf}).count() == 1) return;
      const auto id = static_cast<std::uint32_t>(source.id);
      const Label loop = source.kind == Kind::trip ? Label{id} : survey_.loop_of.get(ValueId{id});
      const auto found = std::ranges::find(loops, loop);
      if (found != loops.end()) {
        depth = std::max(depth, static_cast<std::size_t>(found - loops.begin()) + 1);
      }
    });
    return depth;
  }

  /// Whether both happen in the same one trip of the loop, if at all.
  bool keep_to_a_trip(const Access& store, const Access& load, Label loop) {
    const Digit trips = sources_.intern({Kind::trip, static_cast<Bits>(loop)});
    const Interval of_store = store.facts.range(trips);
    return of_store.count() == 1 && load.facts.range(trips).within(of_store);
  }

  /// Whether the two meet only within one trip of each of the store's first `depth` loops.
  bool meet_within_trips(const Access& store, const Access& load, std::size_t depth) {
    if (store.address.terms != load.address.terms) return false;
    if (shared_loops(*store.site, *load.site) < depth) return false;
    const std::optional<Inverse> inverse = invert_together({&store, &load}, most_candidates);
    if (!inverse || inverse->attempts != 1) return false;
    return std::ranges::all_of(std::span(store.site->loops).first(depth), [&](Label loop) {
      return inverse->formula.trips.contains(loop) || keep_to_a_trip(store, load, loop);
    });
  }

  /// Whether their constants keep the two apart. They meet within the trips that the store moves
  /// with. But where it stands still at one trip or value, the load may come at another.
  [[nodiscard]] bool stay_apart(const Access& store, const Access& load) const {
    bool apart = store.address.terms == load.address.terms && !overlap(store.run(), load.run());
    sources_.for_each_leaf(store.address.terms, [&](std::size_t leaf) {
      const Interval at_store = store.facts.range(Digit{leaf});
      if (sources_[leaf].kind == Kind::coordinate || at_store.count() != 1) return;
      apart = apart && load.facts.range(Digit{leaf}).within(at_store);
    });
    return apart;
  }

  void order_load(std::size_t index, const Accesses& stores) {
    const Access* load = nullptr;
    for (const Access* store : stores) {
      std::size_t shared = shared_loops(*store->site, survey_.sites[index]);
      const auto comes_later = [&](std::size_t depth) {
        return store->index > index && shared <= depth;
      };
      if (comes_later(0)) continue;
      if (load == nullptr) load = access(index);
      if (load == nullptr) return;
      while (shared != 0 && keep_to_a_trip(*store, *load, store->site->loops[shared - 1])) --shared;
      if (comes_later(0) || !overlap(store->bytes, load->bytes)) continue;
      const std::size_t depth = moving_loops(*store);
      if (depth != 0 && !meet_within_trips(*store, *load, depth)) {
        refuse(*load, text("this device cannot read from {} what another trip of a loop "
                           "writes there; keep the value in a variable, or use two launches",
                           name_of(*load)));
      }
      if (stay_apart(*store, *load) || comes_later(depth)) continue;
      forwarded_[index].insert(store->index);
      const auto inner = std::span(store->site->loops).subspan(depth);
      carrying_.insert(inner.begin(), inner.end());
    }
  }

  /// Parts of threads may run in any order only if no byte has two candidates.
  void finish(Method& method) const {
    method.forwarded = forwarded_;
    const bool unique = method.formulas.size() == 1 && !method.searches;
    for (const auto& [loop, value] : method.formulas[0].trips) {
      if (unique && survey_.independent.at(loop) && !carrying_.contains(loop)) {
        method.cut_loops.insert(loop);
      }
    }
  }

  const Survey& survey_;
  const Launch& launch_;
  Sources sources_;
  std::map<std::size_t, IndexReader> readers_;  ///< By guard.
  std::deque<Access> accesses_;
  std::map<std::size_t, std::set<std::size_t>> forwarded_;
  std::set<Label> carrying_;  ///< Loops whose trips leave a value in a buffer for a later load.
};

}  // namespace

std::vector<Output> plan_launch(const Survey& survey, const Launch& launch) {
  return Planner(survey, launch).run();
}

}  // namespace wavekiln::passes::ownership
