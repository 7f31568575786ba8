// Branches become selections. A thread's accesses are freed of their order by comparing addresses:
// a load takes its value from any earlier store that it meets, and a store from any later one.
#include "emit/verilog/predication.h"

#include <bit>

#include "emit/verilog/circuit.h"
#include "emit/verilog/translator.h"

namespace wavekiln::emit::verilog {
namespace {

using namespace ir;

class Predication : Translator {
 public:
  Predication(const Module& module, const Options& options, Graph& graph)
      : Translator(module, options, graph), active_(graph.constant(1, 1)) {}

  /// Whether the kernel can be predicated.
  bool run() {
    walk(module().body);
    if (!possible_) return false;
    for (auto store = stores_.begin(); store != stores_.end(); ++store) {
      graph().line = store->line;
      NodeId value = store->value;
      for (auto later = store + 1; later != stores_.end(); ++later)
        value = overlay(store->address, value, *later);
      graph().add_node({.kind = Node::Kind::store,
                        .width = graph().width(value),
                        .inputs = {store->address, value, store->active}});
    }
    return true;
  }

 private:
  struct Store {
    NodeId address;
    NodeId value;
    NodeId active;
    LineId line;
  };
  struct Exit {
    NodeId active;
    Nodes values;
  };

  /// What `address` holds after `store`, if it held `value` before.
  NodeId overlay(NodeId address, NodeId value, const Store& store) {
    Graph& g = graph();
    const unsigned width = g.width(value);
    const unsigned stored = g.width(store.value);
    const auto low = static_cast<unsigned>(std::countr_zero(std::min(width, stored) / 8));
    const auto high = static_cast<unsigned>(std::countr_zero(std::max(width, stored) / 8));
    const NodeId block = g.slice(address, high, 32 - high);
    const NodeId meets =
        g.both(store.active, g.equal(block, g.slice(store.address, high, 32 - high)));
    if (width == stored) return g.select(meets, store.value, value);

    const NodeId place = g.slice(width < stored ? address : store.address, low, high - low);
    Nodes parts;
    for (unsigned i = 0; i < 1U << (high - low); ++i) {
      const NodeId here = g.both(meets, g.equal(place, g.constant(high - low, i)));
      if (width < stored) {
        value = g.select(here, g.slice(store.value, i * width, width), value);
      } else {
        parts.push_back(g.select(here, store.value, g.slice(value, i * stored, stored)));
      }
    }
    return width < stored ? value : g.concatenate(parts);
  }

  NodeId load(NodeId address, unsigned width, bool /*scratch*/) override {
    if (++loads_ > max_ports) possible_ = false;
    NodeId value =
        graph().add_node({.kind = Node::Kind::load, .width = width, .inputs = {address, active_}});
    for (const Store& earlier : stores_) value = overlay(address, value, earlier);
    return value;
  }

  void store(NodeId address, NodeId value, bool /*scratch*/) override {
    stores_.push_back({address, value, active_, graph().line});
    if (stores_.size() > max_ports) possible_ = false;
  }

  /// Whether any thread gets past the construct.
  bool construct(const Inst& inst) {
    Graph& g = graph();
    const NodeId entering = active_;
    const std::size_t jumps_before = open_jumps_;
    const Nodes cases = inst.op == Op::scope ? Nodes{} : conditions(inst);
    NodeId rest = entering;
    for (std::size_t i = 0; i < cases.size(); ++i) {
      g.line = inst.line;
      active_ = g.both(rest, cases[i]);
      rest = g.both(rest, g.invert(cases[i]));
      walk(inst.regions[i]);
    }
    active_ = rest;
    walk(inst.regions.back());

    const std::vector<Exit>& exits = exits_[inst.label];
    if (exits.empty() || !possible_) return false;
    g.line = inst.line;
    open_jumps_ -= exits.size();
    active_ = exits.back().active;
    Nodes results = exits.back().values;
    for (auto exit = exits.rbegin() + 1; exit != exits.rend(); ++exit) {
      active_ = g.either(exit->active, active_);
      for (std::size_t i = 0; i < results.size(); ++i)
        results[i] = g.select(exit->active, exit->values[i], results[i]);
    }
    if (open_jumps_ == jumps_before) active_ = entering;
    bind(inst.results, results);
    return true;
  }

  void walk(const Region& region) {
    for (const Inst& inst : region.body) {
      if (!possible_) return;
      graph().line = inst.line;
      switch (inst.op) {
        case Op::loop:
        case Op::for_:
        case Op::variable:
        case Op::atomic:
        case Op::compare_exchange:
        case Op::barrier: possible_ = false; break;
        case Op::if_:
        case Op::switch_:
        case Op::scope:
          if (!construct(inst)) return;
          break;
        case Op::exit:
          exits_[inst.label].push_back({active_, scalars(inst.operands)});
          [[fallthrough]];
        case Op::return_: ++open_jumps_; break;
        default: translate(inst);
      }
    }
  }

  NodeId active_;  ///< Whether the thread comes this way.
  bool possible_ = true;
  std::size_t open_jumps_ = 0;  ///< Those whose targets are still ahead.
  unsigned loads_ = 0;
  std::vector<Store> stores_;
  std::map<Label, std::vector<Exit>> exits_;
};

}  // namespace

std::optional<Graph> predicate(const Module& module, const Options& options) {
  Graph graph;
  if (!Predication(module, options, graph).run()) return std::nullopt;
  return graph;
}

}  // namespace wavekiln::emit::verilog
