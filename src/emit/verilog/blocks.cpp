// A construct's results and a loop's carried values are registers, which the jumps assign.
#include "emit/verilog/blocks.h"

#include "emit/verilog/translator.h"

namespace wavekiln::emit::verilog {
namespace {

using namespace ir;

class Splitter : Translator {
 public:
  Splitter(const Module& module, const Options& options, Blocks& result)
      : Translator(module, options, result.graph), blocks_(result.blocks) {}

  /// Gives the bytes of the thread's arrays.
  std::uint64_t run() {
    enter(new_block());
    walk(module().body);
    return scratch_bytes();
  }

 private:
  /// Where the jumps that name a construct go, and what they assign.
  struct Targets {
    Jump exit;
    Jump next;
    std::optional<NodeId> step;  ///< Of a `for`, whose first register is its index.
  };

  NodeId load(NodeId address, unsigned width, bool scratch) override {
    return graph().add_node(
        {.kind = Node::Kind::load, .width = width, .inputs = {address}, .scratch = scratch});
  }

  void store(NodeId address, NodeId value, bool scratch) override {
    graph().add_node({.kind = Node::Kind::store,
                      .width = graph().width(value),
                      .inputs = {address, value},
                      .scratch = scratch});
  }

  std::size_t new_block() {
    blocks_.emplace_back();
    return blocks_.size() - 1;
  }

  void enter(std::size_t block) {
    current_ = block;
    blocks_[block].first = graph().size();
    graph().forget();
  }

  void leave(std::vector<Jump> jumps, Nodes conditions = {}) {
    Block& block = blocks_[current_];
    block.end = graph().size();
    block.conditions = std::move(conditions);
    block.jumps = std::move(jumps);
    block.line = graph().line;
  }

  /// A jump to a new block, in which registers stand for `values`.
  Jump new_target(const Values& values) {
    Jump jump{.target = new_block()};
    for (const ValueId value : values) {
      const Type& type = module().type(value);
      for (std::uint32_t i = 0; i < type.width(); ++i) {
        jump.registers.push_back(
            graph().add_node({.kind = Node::Kind::carried, .width = width_of(type.scalar)}));
      }
    }
    bind(values, jump.registers);
    return jump;
  }

  static Jump with(Jump jump, Nodes values) {
    jump.values = std::move(values);
    return jump;
  }

  void branch(const Inst& inst) {
    std::vector<Jump> arms;
    for (std::size_t i = 0; i < inst.regions.size(); ++i) arms.push_back(new_target({}));
    leave(arms, conditions(inst));
    for (std::size_t i = 0; i < arms.size(); ++i) {
      enter(arms[i].target);
      walk(inst.regions[i]);
    }
  }

  void loop(const Inst& inst, Targets& targets) {
    const Region& body = inst.regions[0];
    const Jump head = new_target(body.params);
    targets.next = head;
    targets.next.repeats = true;
    Nodes initial = scalars(inst.operands);
    const bool counts = inst.op == Op::for_;
    const NodeId end = counts ? initial[1] : 0;
    if (counts) {
      targets.step = initial[2];
      initial.erase(initial.begin() + 1, initial.begin() + 3);
    }
    leave({with(head, initial)});
    enter(head.target);
    if (counts) {
      const bool is_signed = is_signed_integer(module().type(body.params[0]).scalar);
      const Jump trip = new_target({});
      leave({trip, with(targets.exit, {head.registers.begin() + 1, head.registers.end()})},
            {graph().less(head.registers[0], end, is_signed)});
      enter(trip.target);
    }
    walk(body);
  }

  void construct(const Inst& inst) {
    Targets& targets = targets_[inst.label];
    targets.exit = new_target(inst.results);
    if (inst.op == Op::scope) {
      walk(inst.regions[0]);
    } else if (inst.op == Op::if_ || inst.op == Op::switch_) {
      branch(inst);
    } else {
      loop(inst, targets);
    }
    enter(targets.exit.target);
  }

  void next(const Inst& inst) {
    const Targets& targets = targets_[inst.label];
    Nodes values = scalars(inst.operands);
    if (targets.step)
      values.insert(values.begin(), graph().add(targets.next.registers[0], *targets.step));
    leave({with(targets.next, values)});
  }

  void walk(const Region& region) {
    for (const Inst& inst : region.body) {
      graph().line = inst.line;
      if (!inst.regions.empty()) {
        construct(inst);
      } else if (inst.op == Op::exit) {
        leave({with(targets_[inst.label].exit, scalars(inst.operands))});
      } else if (inst.op == Op::next) {
        next(inst);
      } else if (inst.op == Op::return_) {
        leave({Jump{}});
      } else {
        translate(inst);
      }
    }
  }

  std::vector<Block>& blocks_;
  std::size_t current_ = 0;
  std::map<Label, Targets> targets_;
};

/// Lets jumps pass through blocks that do nothing but jump on.
void shorten_jumps(Blocks& all) {
  const auto only_jumps = [&](const Block& block) {
    for (NodeId id = block.first; id < block.end; ++id) {
      if (!all.graph[id].inputs.empty()) return false;
    }
    return block.jumps.size() == 1 && !block.jumps[0].repeats;
  };
  for (Block& block : all.blocks) {
    for (Jump& jump : block.jumps) {
      while (jump.target != Jump::thread_end && only_jumps(all.blocks[jump.target])) {
        const Jump& onward = all.blocks[jump.target].jumps[0];
        // The second could read what the first assigns.
        if (!jump.registers.empty() && !onward.registers.empty()) break;
        jump.target = onward.target;
        if (jump.registers.empty()) {
          jump.registers = onward.registers;
          jump.values = onward.values;
        }
      }
    }
  }
}

}  // namespace

Blocks split_into_blocks(const Module& module, const Options& options) {
  Blocks result;
  result.scratch_bytes = Splitter(module, options, result).run();
  shorten_jumps(result);
  return result;
}

}  // namespace wavekiln::emit::verilog
