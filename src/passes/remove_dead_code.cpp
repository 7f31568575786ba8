// Mark and sweep, so that cycles through loop-carried values die too.
#include "passes/remove_dead_code.h"

#include <map>
#include <span>

namespace wavekiln::passes {
namespace {

using namespace ir;

/// Whether a construct's results and carried values can be dropped one by one.
bool is_plain_construct(Op op) {
  return op == Op::if_ || op == Op::switch_ || op == Op::loop || op == Op::for_ || op == Op::scope;
}

/// How many of a plain construct's operands steer it; the rest are initial values.
std::size_t steering_operands(Op op) {
  if (op == Op::for_) return 3;
  return op == Op::if_ || op == Op::switch_ ? 1 : 0;
}

bool is_root(const Inst& inst) {
  if (inst.op == Op::distribute) return true;  // A tile kernel has one, whatever is left in it.
  const Effect effect = info(inst.op).effect;
  return effect == Effect::writes || (effect == Effect::convergent && inst.results.empty()) ||
         (effect == Effect::terminator && inst.label == no_label);
}

std::size_t number(ValueId value) { return static_cast<std::size_t>(value); }

class Sweeper {
 public:
  void run(Module& module) {
    sources_.resize(module.value_count());
    live_.resize(module.value_count());
    index(module.body, nullptr);
    for (Node& node : nodes_) {
      if (is_root(*node.inst)) mark(&node);
    }
    while (!pending_.empty()) {
      const ValueId value = pending_.back();
      pending_.pop_back();
      follow(value);
    }
    auto node = nodes_.begin();
    sweep(module.body, node);
  }

 private:
  struct Node {
    const Inst* inst;
    Node* parent;
    std::vector<Node*> jumps;  ///< Those that name this construct.
    bool live = false;
  };
  struct Source {
    Node* node = nullptr;
    std::size_t position = 0;  ///< Among the results, or among the carried values.
    bool carried = false;
  };

  static std::span<const ValueId> carried_values(const Inst& inst) {
    if (inst.op != Op::loop && inst.op != Op::for_) return {};
    return std::span(inst.regions[0].params).subspan(inst.op == Op::for_ ? 1 : 0);
  }

  void index(const Region& region, Node* parent) {
    for (const Inst& inst : region.body) {
      Node* const node = &nodes_.emplace_back(Node{&inst, parent});
      for (std::size_t i = 0; i < inst.results.size(); ++i)
        sources_[number(inst.results[i])] = {node, i};
      const auto carried = carried_values(inst);
      for (std::size_t i = 0; i < carried.size(); ++i)
        sources_[number(carried[i])] = {node, i, true};
      if (!inst.regions.empty()) constructs_[inst.label] = node;
      if (inst.op == Op::exit || inst.op == Op::next)
        constructs_[inst.label]->jumps.push_back(node);
      for (const Region& inner : inst.regions) index(inner, node);
    }
  }

  void use(ValueId value) {
    if (live_[number(value)]) return;
    live_[number(value)] = true;
    pending_.push_back(value);
  }

  void mark(Node* node) {
    if (node == nullptr || node->live) return;
    node->live = true;
    const Inst& inst = *node->inst;
    std::size_t needed = inst.operands.size();
    if (is_plain_construct(inst.op)) needed = steering_operands(inst.op);
    if (inst.op == Op::exit || inst.op == Op::next) {
      if (is_plain_construct(constructs_[inst.label]->inst->op)) needed = 0;
    }
    for (std::size_t i = 0; i < needed; ++i) use(inst.operands[i]);
    mark(node->parent);
    for (Node* const jump : node->jumps) mark(jump);
  }

  void follow(ValueId value) {
    const auto [node, position, carried] = sources_[number(value)];
    mark(node);
    if (node == nullptr || !is_plain_construct(node->inst->op)) return;
    const Inst& inst = *node->inst;
    for (const Node* const jump : node->jumps) {
      if ((jump->inst->op == Op::next) == carried) use(jump->inst->operands[position]);
    }
    if (carried) use(inst.operands[steering_operands(inst.op) + position]);
    // A counted loop gives what it carries, so the two live and die together.
    if (inst.op == Op::for_) use(carried ? inst.results[position] : carried_values(inst)[position]);
  }

  /// Keeps, of the last `keys.size()` of `values`, those whose key is live.
  void keep_live(Values& values, const Values& keys) const {
    std::size_t kept = values.size() - keys.size();
    const std::size_t first = kept;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (live_[number(keys[i])]) values[kept++] = values[first + i];
    }
    values.resize(kept);
  }

  /// `node` walks `nodes_`, which holds the instructions in this same order.
  void sweep(Region& region, std::deque<Node>::iterator& node) {
    auto kept = region.body.begin();
    for (Inst& inst : region.body) {
      const bool live = (node++)->live;
      if (is_plain_construct(inst.op)) {
        const auto carried = carried_values(inst);
        Keys& keys = keys_[inst.label] = {inst.results, {carried.begin(), carried.end()}};
        keep_live(inst.results, keys.results);
        keep_live(inst.operands, keys.carried);
        keep_live(inst.regions[0].params, keys.carried);
      } else if (const auto keys = keys_.find(inst.label); keys != keys_.end()) {
        keep_live(inst.operands, inst.op == Op::next ? keys->second.carried : keys->second.results);
      }
      for (Region& inner : inst.regions) sweep(inner, node);
      if (!live) continue;
      if (&*kept != &inst) *kept = std::move(inst);
      ++kept;
    }
    region.body.erase(kept, region.body.end());
  }

  /// A plain construct's values before the sweep.
  struct Keys {
    Values results;
    Values carried;
  };

  std::deque<Node> nodes_;
  std::map<Label, Node*> constructs_;
  std::map<Label, Keys> keys_;
  std::vector<Source> sources_;
  std::vector<bool> live_;
  Values pending_;
};

}  // namespace

void remove_dead_code(ir::Module& module) { Sweeper().run(module); }

}  // namespace wavekiln::passes
