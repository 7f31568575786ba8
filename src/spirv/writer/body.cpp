// A value of the IR is a list of SPIR-V scalars. GPUs compute on scalars anyway, and so vectors may
// be longer than SPIR-V's; real ones are built only to be stored. Constructs map to SPIR-V's
// structured ones, with phis for what they carry.
#include "spirv/writer/body.h"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/rewrite.h"
#include "spirv/writer/arithmetic.h"
#include "spirv/writer/cooperation.h"
#include "spirv/writer/images.h"
#include "spirv/writer/matrices.h"
#include "spirv/writer/memory.h"
#include "support/error.h"

namespace wavekiln::spirv {
namespace {

using enum spv::Op;
using ir::Inst;
using ir::Op;
using ir::ValueId;
using ir::Values;

/// A block that jumps lead to, with the scalars that each of them brings.
struct Join {
  Id label = 0;
  std::vector<std::pair<Id, Ids>> arrivals;
};

bool writes_code(Op op) {
  return op != Op::constant && op != Op::compose && op != Op::extract && op != Op::variable &&
         op != Op::element && op != Op::member;
}

class BodyWriter {
 public:
  BodyWriter(Assembler& out, const ir::Module& module, const Target& target,
             const Interface& layout, const std::set<ValueId>& contractible, Id entry)
      : out_(out),
        module_(module),
        layout_(layout),
        contractible_(contractible),
        memory_(out, module, target, layout),
        images_(out, module, layout),
        matrices_(out, module),
        definitions_(ir::find_definitions(module)),
        orders_images_(std::ranges::any_of(layout.slots,
                                           [](const Slot& slot) {
                                             return slot.kind == SlotKind::storage_image &&
                                                    slot.coherent;
                                           })),
        block_(entry) {}

  void run(std::span<const std::uint64_t> defaults) {
    ir::ValueMap<bool> used;
    ir::for_each_inst(module_.body, [&](const Inst& inst) {
      for (const ValueId operand : inst.operands) used[operand] = true;
    });
    for (std::size_t i = 0; i < module_.params.size(); ++i) {
      const ValueId value = module_.params[i].value;
      const Slot& slot = layout_.slots[i];
      if (slot.kind == SlotKind::scalar && used[value]) scalars_[value] = {memory_.load_param(i)};
      if (slot.kind != SlotKind::constant) continue;
      const std::uint64_t bits = slot.place < defaults.size() ? defaults[slot.place] : 0;
      scalars_[value] = {out_.specialisation_constant(scalar_of(value), slot.place, bits)};
      out_.name(single(value), module_.params[i].name);
    }
    write_region(module_.body);
    memory_.decorate_buffers();
  }

 private:
  [[nodiscard]] DType scalar_of(ValueId value) const { return module_.type(value).scalar; }
  Id single(ValueId value) { return scalars_[value].front(); }

  Ids flatten(const Values& values, std::size_t first = 0) {
    Ids all;
    for (std::size_t i = first; i < values.size(); ++i) {
      all.insert(all.end(), scalars_[values[i]].begin(), scalars_[values[i]].end());
    }
    return all;
  }

  void write_region(const ir::Region& region) {
    for (const Inst& inst : region.body) {
      if (writes_code(inst.op)) out_.line(module_.line(inst));
      if (inst.regions.empty()) {
        write_plain(inst);
      } else if (inst.op == Op::cooperative_map) {
        write_map(inst);
      } else if (!write_construct(inst)) {
        out_.emit(OpUnreachable);
        return;
      }
    }
  }

  void write_plain(const Inst& inst) {
    switch (inst.op) {
      case Op::variable: return memory_.variable(inst);
      case Op::element:
        return memory_.step(inst, single(inst.operands[1]), scalar_of(inst.operands[1]));
      case Op::member: return memory_.step(inst, out_.u32(inst.immediate(0)), DType::u32);
      case Op::store:
        return memory_.store(inst.operands[0], module_.type(inst.operands[1]),
                             scalars_[inst.operands[1]]);
      case Op::barrier: return write_barrier(out_, inst, orders_images_);
      case Op::image_write: images_.write(inst, flatten(inst.operands)); return;
      case Op::cooperative_store: transfer(inst); return;
      case Op::print: return out_.print(module_.texts[inst.immediate(0)], flatten(inst.operands));
      case Op::exit: return jump(exits_.at(inst.label), flatten(inst.operands));
      case Op::next: return jump(nexts_.at(inst.label), flatten(inst.operands));
      case Op::return_: return out_.emit(OpReturn);
      default: scalars_[inst.result()] = compute(inst);
    }
  }

  Ids compute(const Inst& inst) {
    const ir::Type& type = module_.type(inst.result());
    switch (inst.op) {
      case Op::cooperative_load: return {transfer(inst)};
      case Op::cooperative_mma: return {matrices_.multiply(inst, flatten(inst.operands))};
      case Op::constant: {
        if (type.kind == ir::TypeKind::cooperative) {
          return {matrices_.constant(type, inst.immediates[0])};
        }
        Ids repeated(type.width(), out_.constant(type.scalar, inst.immediates[0]));
        return repeated;
      }
      case Op::compose: return flatten(inst.operands);
      case Op::extract: return {scalars_[inst.operands[0]][inst.immediates[0]]};
      case Op::builtin: return {builtin(inst.immediate<ir::Builtin>(0), inst.immediate(1))};
      case Op::load: return memory_.load(inst.operands[0], type);
      case Op::atomic:
      case Op::compare_exchange:
        return {write_atomic(out_, module_, inst, memory_.address(inst.operands[0]),
                             flatten(inst.operands, 1), orders_images_)};
      case Op::image_size:
      case Op::image_read:
      case Op::image_sample: return images_.write(inst, flatten(inst.operands));
      case Op::subgroup_ballot: return write_ballot(out_, single(inst.operands[0]));
      default: return for_each_element(inst, type);
    }
  }

  Id transfer(const Inst& inst) {
    return matrices_.transfer(inst, memory_.address(inst.operands[0]), flatten(inst.operands, 1));
  }

  /// The scalars from outside that a region uses. Constants need not be handed to it, and a pointer
  /// cannot be: `steps` gets the instructions that make it again.
  Values captured_by(const ir::Region& region, std::vector<const Inst*>& steps) {
    ir::ValueMap<bool> known;
    Values captured;
    const std::function<void(ValueId)> use = [&](ValueId value) {
      const Inst* const source = definitions_.get(value);
      if (std::exchange(known[value], true)) return;
      if (module_.type(value).kind != ir::TypeKind::pointer) {
        if (source == nullptr || source->op != Op::constant) captured.push_back(value);
      } else if (source != nullptr) {
        std::ranges::for_each(source->operands, use);
        steps.push_back(source);
      }
    };
    for (const ValueId param : region.params) known[param] = true;
    ir::for_each_inst(region, [&](const Inst& inst) {
      std::ranges::for_each(inst.operands, use);
      for (const ValueId result : inst.results) known[result] = true;
      for (const ir::Region& inner : inst.regions) {
        for (const ValueId param : inner.params) known[param] = true;
      }
    });
    return captured;
  }

  /// The region becomes a function, with a scope around it for its exits to leave.
  void write_map(const Inst& inst) {
    const ir::Region& body = inst.regions[0];
    std::vector<const Inst*> steps;
    const Values captured = captured_by(body, steps);
    const Ids arguments = flatten(captured);
    std::map<ValueId, Ids> outside;
    for (const ValueId value : captured) outside[value] = std::exchange(scalars_[value], {});
    Ids types = define(body.params);
    types = words(types, define(captured));
    Ids params = words(flatten(body.params), flatten(captured));

    const Id plain = std::exchange(types[2], matrices_.element_type(scalar_of(inst.result())));
    const Id element = types[2];
    if (element != plain) params[2] = out_.new_id();
    const Id function = out_.new_id();
    const Id block = block_;
    out_.write_helper([&] {
      out_.emit(OpFunction, element, function, spv::FunctionControlMask::MaskNone,
                out_.unique_type(OpTypeFunction, words(element, types)));
      for (std::size_t i = 0; i < params.size(); ++i) {
        out_.emit(OpFunctionParameter, types[i], params[i]);
      }
      start_block(out_.new_id());
      if (element != plain) out_.emit(OpBitcast, plain, single(body.params[2]), params[2]);
      for (const Inst* step : steps) write_plain(*step);
      Join& merge = exits_[inst.label] = {out_.new_id()};
      write_selection(inst, merge);
      const Id result = out_.new_id();
      arrive(merge, {plain}, {result});
      out_.emit(OpReturnValue,
                element != plain ? out_.compute(OpBitcast, element, result) : result);
      out_.emit(OpFunctionEnd);
    });
    block_ = block;
    for (auto& [value, ids] : outside) scalars_[value] = std::move(ids);
    for (const Inst* step : steps) write_plain(*step);
    scalars_[inst.result()] = {matrices_.map(inst, single(inst.operands[0]), function, arguments)};
  }

  Ids for_each_element(const Inst& inst, const ir::Type& type) {
    Ids results;
    for (std::size_t i = 0; i < type.width(); ++i) {
      Ids operands;
      for (const ValueId operand : inst.operands) {
        const Ids& scalars = scalars_[operand];
        operands.push_back(scalars[scalars.size() == 1 ? 0 : i]);
      }
      results.push_back(ir::info(inst.op).rule == ir::Rule::subgroup
                            ? write_subgroup(out_, inst, type.scalar, operands)
                            : write_arithmetic(out_, inst.op, scalar_of(inst.operands.back()),
                                               type.scalar, operands,
                                               contractible_.contains(inst.result())));
    }
    return results;
  }

  Id load_input(spv::BuiltIn which, std::uint32_t count) {
    const Id type = out_.type(DType::u32, count);
    Id& variable = inputs_[which];
    if (variable == 0) {
      variable = out_.variable(spv::StorageClass::Input, type);
      out_.decorate(variable, spv::Decoration::BuiltIn, which);
    }
    return out_.compute(OpLoad, type, variable);
  }

  Id builtin(ir::Builtin which, std::uint32_t axis) {
    using enum spv::BuiltIn;
    if (which == ir::Builtin::local_index) return local_index();
    constexpr std::array inputs{GlobalInvocationId, LocalInvocationId, WorkgroupId, NumWorkgroups};
    const Id axes = load_input(inputs.at(static_cast<std::size_t>(which)), 3);
    return out_.compute(OpCompositeExtract, out_.type(DType::u32), axes, axis);
  }

  /// Full subgroups are runs of an index that is made from them. A workgroup that is no multiple of
  /// the subgroup cannot require those; there we rely on drivers cutting its one dimension in
  /// order.
  Id local_index() {
    using enum spv::BuiltIn;
    if (!layout_.full_subgroups) return load_input(LocalInvocationIndex, 1);
    out_.require(spv::Capability::GroupNonUniform);
    const Id word = out_.type(DType::u32);
    const Id subgroup = load_input(SubgroupId, 1);
    const Id first = out_.compute(OpIMul, word, subgroup, out_.u32(layout_.subgroup_size));
    return out_.compute(OpIAdd, word, first, load_input(SubgroupLocalInvocationId, 1));
  }

  void start_block(Id label) {
    out_.emit(OpLabel, label);
    block_ = label;
  }

  void jump(Join& join, Ids scalars) {
    join.arrivals.emplace_back(block_, std::move(scalars));
    out_.emit(OpBranch, join.label);
  }

  /// Gives `values` new ids, and tells the type of each.
  Ids define(const Values& values) {
    Ids types;
    for (const ValueId value : values) {
      for (std::uint32_t i = 0; i < module_.type(value).width(); ++i) {
        scalars_[value].push_back(out_.new_id());
        const ir::Type& type = module_.type(value);
        types.push_back(type.kind == ir::TypeKind::cooperative ? matrices_.type(type)
                                                               : out_.type(type.scalar));
      }
    }
    return types;
  }

  /// Starts the block of `join`, in which `ids` are what the jumps bring.
  void arrive(const Join& join, const Ids& types, const Ids& ids) {
    start_block(join.label);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      Words sources;
      for (const auto& [block, scalars] : join.arrivals) {
        sources.insert(sources.end(), {scalars[i], block});
      }
      out_.emit(sources.empty() ? OpUndef : OpPhi, types[i], ids[i], sources);
    }
  }

  Ids new_ids(std::size_t count) {
    Ids ids(count);
    for (Id& id : ids) id = out_.new_id();
    return ids;
  }

  /// Whether the code after it can be reached.
  bool write_construct(const Inst& inst) {
    Join& merge = exits_[inst.label] = {out_.new_id()};
    if (inst.op == Op::loop || inst.op == Op::for_) {
      write_loop(inst, merge);
    } else {
      write_selection(inst, merge);
    }
    const Ids types = define(inst.results);
    arrive(merge, types, flatten(inst.results));
    return !merge.arrivals.empty();
  }

  /// A scope is a switch with only a default, which can be left from any depth of `if`s.
  void write_selection(const Inst& inst, const Join& merge) {
    const Ids labels = new_ids(inst.regions.size());
    out_.emit(OpSelectionMerge, merge.label, spv::SelectionControlMask::MaskNone);
    if (inst.op == Op::if_) {
      out_.emit(OpBranchConditional, single(inst.operands[0]), labels);
    } else {
      Words cases;
      for (std::size_t i = 0; i < inst.immediates.size(); ++i) {
        cases.insert(cases.end(), {inst.immediate(i), labels[i]});
      }
      out_.emit(OpSwitch, inst.op == Op::switch_ ? single(inst.operands[0]) : out_.u32(0),
                labels.back(), cases);
    }
    for (std::size_t i = 0; i < labels.size(); ++i) {
      start_block(labels[i]);
      write_region(inst.regions[i]);
    }
  }

  void write_loop(const Inst& inst, Join& merge) {
    const ir::Region& body = inst.regions[0];
    const bool counted = inst.op == Op::for_;
    const Ids types = define(body.params);
    const Ids following = new_ids(types.size());  // The parameters of the next trip.
    Join& latch = nexts_[inst.label] = {out_.new_id()};
    const Id first_block = out_.new_id();

    Join header{out_.new_id(), {{latch.label, following}}};
    jump(header, counted ? words(single(inst.operands[0]), flatten(inst.operands, 3))
                         : flatten(inst.operands));
    arrive(header, types, flatten(body.params));
    out_.line(module_.line(inst));
    const Id go_on =
        counted ? write_arithmetic(out_, Op::less, scalar_of(body.params[0]), DType::boolean,
                                   {single(body.params[0]), single(inst.operands[1])})
                : 0;
    // The lowerings for matrices unroll what gains by it, and a driver that adds to that spills.
    out_.emit(OpLoopMerge, merge.label, latch.label,
              matrices_.any() ? spv::LoopControlMask::DontUnroll : spv::LoopControlMask::MaskNone);
    if (counted) {
      out_.emit(OpBranchConditional, go_on, first_block, merge.label);
      merge.arrivals.emplace_back(block_, flatten(body.params, 1));
    } else {
      out_.emit(OpBranch, first_block);
    }

    start_block(first_block);
    write_region(body);

    const int skipped = counted ? 1 : 0;
    arrive(latch, Ids(types.begin() + skipped, types.end()),
           Ids(following.begin() + skipped, following.end()));
    if (counted) {
      out_.emit(OpIAdd, types[0], following[0], single(body.params[0]), single(inst.operands[2]));
    }
    out_.emit(OpBranch, header.label);
  }

  Assembler& out_;
  const ir::Module& module_;
  const Interface& layout_;
  const std::set<ValueId>& contractible_;
  Memory memory_;
  Images images_;
  Matrices matrices_;
  ir::ValueMap<const Inst*> definitions_;
  bool orders_images_;
  Id block_;
  ir::ValueMap<Ids> scalars_;
  std::map<ir::Label, Join> exits_;
  std::map<ir::Label, Join> nexts_;
  std::map<spv::BuiltIn, Id> inputs_;
};

}  // namespace

void write_body(Assembler& out, const ir::Module& module, const Target& target,
                const Interface& layout, std::span<const std::uint64_t> defaults,
                const std::set<ir::ValueId>& contractible, Id entry) {
  BodyWriter(out, module, target, layout, contractible, entry).run(defaults);
}

}  // namespace wavekiln::spirv
