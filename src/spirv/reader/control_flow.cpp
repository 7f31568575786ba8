// Turns structured control flow into regions, and inlines every call.
//
// Blocks are read in the order in which control reaches them. While a construct is open, its merge
// block is a *target*: an edge to it is an exit from the construct, from any depth. So is a loop's
// continue block, which follows a scope around the loop's body. An edge to any other block simply
// goes on there. Phis and returned values travel through variables.
#include <algorithm>
#include <functional>
#include <set>

#include "spirv/reader/instructions.h"
#include "spirv/reader/limits.h"
#include "spirv/reader/selections.h"
#include "spirv/reader/stages.h"
#include "spirv/reader/variables.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;
using Code = std::function<void()>;

const Function& function_called(const Reader& reader, Id id) {
  const auto found = reader.binary.functions.find(id);
  if (found == reader.binary.functions.end()) reader.malformed("%{} is no function", id);
  return found->second;
}

/// Finds recursion and runaway inlining before any work is spent on them.
class CallGraph {
 public:
  explicit CallGraph(Reader& reader) : reader_(reader) {}

  std::uint64_t inlined_size(Id id, std::uint64_t depth = 0) {
    reader_.limit(depth, limits::call_depth, "calls inside each other");
    const auto [entry, added] = sizes_.try_emplace(id, 0);
    if (!added && entry->second == 0) reader_.malformed("a shader may not be recursive");
    if (!added) return entry->second;
    std::uint64_t size = 0;
    for (const auto& [label, block] : function_called(reader_, id).blocks) {
      for (const Instruction& inst : block.code) {
        reader_.current = &inst;
        size += inst.op == OpFunctionCall ? 1 + inlined_size(inst[2], depth + 1) : 1;
        reader_.current = &inst;
        reader_.limit(size, limits::inlined_instructions, "instructions once calls are inlined");
      }
    }
    return entry->second = size;
  }

 private:
  Reader& reader_;
  std::map<Id, std::uint64_t> sizes_;  ///< 0 while it is being worked out.
};

/// One call of a function.
class Call {
 public:
  Call(Reader& reader, const Function& function)
      : reader_(reader),
        builder_(reader.builder),
        function_(function),
        may_join_(has_undeclared_joins(function)) {}

  void as_entry_point() {
    if (!function_.parameters.empty()) reader_.malformed("an entry point takes no parameters");
    if (reader_.options.stage == ir::Stage::compute) return follow(&block(function_.entry));
    initialise_outputs(reader_);
    label_ = builder_.module().new_label();
    build(ir::Op::scope, label_, {}, {[&] { follow(&block(function_.entry)); }});
    write_outputs(reader_);
    builder_.return_();
  }

  /// For the current instruction.
  void as_inlined() {
    const Instruction* const call = reader_.current;
    if (call->size() != 3 + function_.parameters.size()) {
      reader_.malformed("the function takes {} arguments", function_.parameters.size());
    }
    result_ = &reader_.result_type();
    if (result_->kind != Kind::other) returned_ = declare(*result_);
    const std::size_t outer = reader_.locals.size();
    for (std::size_t i = 0; i < function_.parameters.size(); ++i) {
      reader_.spend(16 + reader_.operand(3 + i).scalars.size());
      reader_.define((*function_.parameters[i])[1], reader_.operand(3 + i));
    }
    label_ = builder_.module().new_label();
    build(ir::Op::scope, label_, {}, {[&] { follow(&block(function_.entry)); }});
    for (; reader_.locals.size() > outer; reader_.locals.pop_back()) {
      reader_.values.erase(reader_.locals.back());
    }
    reader_.current = call;
    if (result_->kind != Kind::other) reader_.give(fetch(returned_));
  }

 private:
  struct Target {
    ir::Op jump{};
    ir::Label label = ir::no_label;
    bool reached = false;
  };

  [[nodiscard]] const Block& block(Id id) const {
    const auto found = function_.blocks.find(id);
    if (found == function_.blocks.end()) reader_.malformed("%{} is no block of the function", id);
    return found->second;
  }

  ir::Values declare(const Type& type) {
    ir::Values variables;
    reader_.spend(type.is_data ? std::min(type.scalars, limits::value_scalars) : 0);
    for (const DType scalar : reader_.scalar_types(type)) {
      variables.push_back(builder_.variable(ir::Space::thread, ir::scalar_type(scalar)));
    }
    return variables;
  }

  void assign(const ir::Values& variables, const Type& type, Id value) {
    const ir::Values scalars = reader_.conform(reader_.scalars_of(value), type);
    reader_.spend(scalars.size());
    for (std::size_t i = 0; i < scalars.size(); ++i) builder_.store(variables[i], scalars[i]);
  }

  ir::Values fetch(ir::Values variables) {
    for (ir::ValueId& variable : variables) variable = builder_.load(variable);
    return variables;
  }

  /// Calls `visit` with each phi as the current instruction.
  void for_each_phi(const Block& of, const Code& visit) {
    const Instruction* const outer = reader_.current;
    for (const Instruction& inst : of.code) {
      reader_.current = &inst;
      reader_.spend(1);
      if (inst.op == OpPhi) {
        visit();
      } else if (inst.op != OpLine && inst.op != OpNoLine && inst.op != OpExtInst) {
        break;
      }
    }
    reader_.current = outer;
  }

  /// Where the builder stands must be around every edge into the block.
  void declare_phis(const Block& of) {
    for_each_phi(of, [&] {
      if (!phis_.contains(reader_.current)) phis_[reader_.current] = declare(reader_.result_type());
    });
  }

  void pass_phis(const Block& from, const Block& to) {
    declare_phis(to);
    for_each_phi(to, [&] {
      reader_.spend(reader_.operand_count() / 16);
      for (std::size_t i = 2; i < reader_.operand_count(); i += 2) {
        if (reader_.word(i + 1) != from.id) continue;
        return assign(phis_[reader_.current], reader_.result_type(), reader_.word(i));
      }
      reader_.malformed("it has no value for the edge from %{}", from.id);
    });
  }

  /// Jumps if `to` is a target, and otherwise gives it as the block to go on with.
  const Block* arrive(Id to) {
    const auto target = targets_.find(to);
    if (target == targets_.end()) return &block(to);
    target->second.reached = true;
    builder_.append({target->second.jump, target->second.label, builder_.line});
    return nullptr;
  }

  const Block* take_edge(const Block& from, Id to) {
    reader_.current = &from.code.back();
    pass_phis(from, block(to));
    return arrive(to);
  }

  /// Ends a region whose end is never reached. The nearest exit upsets no analysis.
  const Block* dead_end() {
    if (reader_.open_constructs.empty()) {
      builder_.return_();
    } else {
      builder_.exit(reader_.open_constructs.back());
    }
    return nullptr;
  }

  void build(ir::Op op, ir::Label label, ir::Values operands, const std::vector<Code>& parts,
             ir::Immediates immediates = {}) {
    reader_.open_constructs.push_back(label);
    reader_.limit(reader_.open_constructs.size(), limits::construct_depth,
                  "branches, loops and calls inside each other");
    std::vector<ir::Region> regions;
    for (const Code& part : parts) {
      reader_.spend(8);
      regions.push_back(builder_.region({}, [&](const ir::Values&) { part(); }));
    }
    reader_.open_constructs.pop_back();
    builder_.construct(op, label, std::move(operands), {}, std::move(regions),
                       std::move(immediates));
  }

  /// Builds a construct that is left for `merge`. Gives that block, unless nothing leads there.
  const Block* construct(ir::Op op, Id merge, ir::Values operands, const std::vector<Code>& parts,
                         ir::Immediates immediates = {}) {
    const ir::Label label = builder_.module().new_label();
    declare_phis(block(merge));
    const bool own = targets_.try_emplace(merge, Target{ir::Op::exit, label}).second;
    build(op, label, std::move(operands), parts, std::move(immediates));
    if (!own) return dead_end();
    if (targets_.extract(merge).mapped().reached) return &block(merge);
    seen_.insert(merge);
    return dead_end();
  }

  void follow(const Block* next) {
    while (next != nullptr) next = next->is_loop() ? read_loop(*next) : read_block(*next);
  }

  const Block* read_loop(const Block& header) {
    reader_.current = header.merge;
    const Id merge = reader_.word(0);
    const Id continuing = reader_.word(1);
    if (header.id == function_.entry) reader_.malformed("a function cannot start with a loop");
    const auto trip = [&] {
      if (!targets_.try_emplace(header.id, Target{ir::Op::next, reader_.open_constructs.back()})
               .second) {
        reader_.malformed("the loop merges at its own header");
      }
      const Code body = [&] { follow(read_block(header)); };
      if (continuing == header.id) {
        body();
      } else {
        follow(construct(ir::Op::scope, continuing, {}, {body}));
      }
      targets_.erase(header.id);
    };
    return construct(ir::Op::loop, merge, {}, {trip});
  }

  /// Tells the blocks that lie outside the construct that `header` starts, or stands in.
  [[nodiscard]] std::function<bool(Id)> leaves(const Block& header) const {
    return [&](Id id) {
      return targets_.contains(id) || (header.merge != nullptr && id == (*header.merge)[0]);
    };
  }

  const Block* read_branch(const Block& from) {
    const ir::ValueId condition = reader_.condition(0).id();
    const std::array<Id, 2> sides{reader_.word(1), reader_.word(2)};
    std::vector<Code> parts;
    for (const Id to : sides) parts.emplace_back([&, to] { follow(take_edge(from, to)); });
    const bool selects = from.merge != nullptr && !from.is_loop();
    if (const Block* const join =
            may_join_ ? find_join(reader_, function_, leaves(from)) : nullptr) {
      const Code joined = [&] { follow(construct(ir::Op::if_, join->id, {condition}, parts)); };
      return selects ? construct(ir::Op::scope, (*from.merge)[0], {}, {joined})
                     : construct(ir::Op::if_, join->id, {condition}, parts);
    }
    if (selects) return construct(ir::Op::if_, (*from.merge)[0], {condition}, parts);
    // One side jumps away, and the other follows the `if`. A loop's next trip is best left last.
    const auto stays = [&](Id to) {
      return !targets_.contains(to) ? 2 : targets_[to].jump == ir::Op::next ? 1 : 0;
    };
    const std::size_t staying = stays(sides[0]) >= stays(sides[1]) ? 0 : 1;
    const ir::Label label = builder_.module().new_label();
    parts[staying] = [&] { builder_.exit(label); };
    build(ir::Op::if_, label, {condition}, parts);
    return take_edge(from, sides[staying]);
  }

  /// Each case but the last runs if the switch entered at it or before it, and leaves for the next.
  void read_chain(const Cases& cases, const Cases::Chain& chain) {
    for (std::size_t i = chain.first; i < chain.last; ++i) {
      const Term entered = reader_.term(cases.position) <= i;
      const Code skip = [&] { arrive(cases.heads[i + 1]); };
      const Code run = [&] { follow(arrive(cases.heads[i])); };
      if (construct(ir::Op::if_, cases.heads[i + 1], {entered.id()}, {run, skip}) == nullptr)
        return;
    }
    follow(arrive(cases.heads[chain.last]));
  }

  const Block* read_switch(const Block& from) {
    if (from.merge == nullptr || from.is_loop()) reader_.malformed("it has no OpSelectionMerge");
    const Id merge = (*from.merge)[0];
    const Cases cases = find_cases(reader_, function_, leaves(from));
    std::vector<Code> parts;
    for (const Cases::Chain& chain : cases.chains) {
      if (leaves(from)(cases.heads[chain.first])) {
        parts.emplace_back([&] { take_edge(from, cases.heads[chain.first]); });
        continue;
      }
      for (std::size_t i = chain.first; i <= chain.last; ++i)
        pass_phis(from, block(cases.heads[i]));
      parts.emplace_back([&] { read_chain(cases, chain); });
    }
    if (parts.size() == 1) return construct(ir::Op::scope, merge, {}, parts);
    return construct(ir::Op::switch_, merge, {cases.selector}, parts, cases.numbers);
  }

  const Block* read_terminator(const Block& from) {
    switch (reader_.op()) {
      case OpBranch: return take_edge(from, reader_.word(0));
      case OpBranchConditional: return read_branch(from);
      case OpSwitch: return read_switch(from);
      case OpUnreachable: return dead_end();
      case OpReturnValue:
        if (result_ == nullptr || result_->kind == Kind::other) {
          reader_.malformed("the function gives no value");
        }
        assign(returned_, *result_, reader_.word(0));
        break;
      case OpReturn: break;
      case OpKill:
      case OpTerminateInvocation:
        require_fragment_stage(reader_);
        builder_.emit_void(ir::Op::terminate, {});
        return nullptr;
      default: reader_.unsupported("this instruction");
    }
    if (label_ == ir::no_label) {
      builder_.return_();
    } else {
      builder_.exit(label_);
    }
    return nullptr;
  }

  void read_instruction(const Block& within) {
    switch (reader_.op()) {
      case OpSelectionMerge:
      case OpLoopMerge: return;
      case OpPhi:
        if (!phis_.contains(reader_.current)) reader_.malformed("it does not start its block");
        return reader_.give(fetch(phis_[reader_.current]));
      case OpVariable:
        if (within.id != function_.entry) reader_.malformed("it does not start its function");
        return reader_.define(reader_.word(1), realise_local(reader_));
      case OpFunctionCall:
        return Call(reader_, function_called(reader_, reader_.word(2))).as_inlined();
      case OpUndef: read_constant(reader_); return;
      default: break;
    }
    if (!read_memory(reader_) && !read_composite(reader_) && !read_extended(reader_) &&
        !read_arithmetic(reader_) && !read_matrix(reader_) && !read_barrier(reader_, within) &&
        !read_atomic(reader_) && !read_subgroup(reader_) && !read_image(reader_) &&
        !read_pointer_operation(reader_) && !read_cooperative_matrix(reader_) &&
        !read_fragment_operation(reader_)) {
      reader_.unsupported("this instruction");
    }
  }

  const Block* read_block(const Block& next) {
    if (!seen_.insert(next.id).second) {
      reader_.malformed("the control flow is not structured: it comes to %{} again", next.id);
    }
    if (next.line != nullptr) {
      reader_.current = next.line;
      read_extended(reader_);
    }
    for (const Instruction& inst : next.code.first(next.code.size() - 1)) {
      reader_.current = &inst;
      reader_.spend(1);
      read_instruction(next);
    }
    reader_.current = &next.code.back();
    return read_terminator(next);
  }

  Reader& reader_;
  ir::Builder& builder_;
  const Function& function_;
  bool may_join_;
  const Type* result_ = nullptr;
  ir::Values returned_;
  ir::Label label_ = ir::no_label;  ///< Of the scope around an inlined function.
  std::map<Id, Target> targets_;
  std::set<Id> seen_;
  std::map<const Instruction*, ir::Values> phis_;
};

}  // namespace

void read_code(Reader& reader) {
  const Id function = (*reader.entry_point)[1];
  const Function& entry = function_called(reader, function);
  CallGraph(reader).inlined_size(function);
  reader.current = entry.header;
  reader.in_code = true;
  ir::Region code =
      reader.builder.region({}, [&](const ir::Values&) { Call(reader, entry).as_entry_point(); });
  for (ir::Inst& inst : code.body) reader.builder.append(std::move(inst));
  reader.current = entry.header;
}

}  // namespace wavekiln::spirv::reader
