// The analysis starts from the best hope and walks the code until nothing has to be taken back.
// Values that constructs carry only ever lose precision, which bounds the number of walks.
#include "simd/shapes.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

namespace wavekiln::simd {
namespace {

using namespace ir;

const Shape varying{.varying = true};

Offsets lane_offsets(std::uint32_t width) {
  Offsets offsets(width);
  std::iota(offsets.begin(), offsets.end(), 0);
  return offsets;
}

class Analysis {
 public:
  Analysis(const Module& module, Certainty certainty) : module_(module), certainty_(certainty) {}

  Shapes run(const Inst& construct, const Shape& lane) {
    const Values& params = construct.regions[0].params;
    for (const ValueId param : params) shapes_.values[param] = varying;
    shapes_.values[params[0]] = lane;
    for_each_inst(construct.regions[0], [&](const Inst& inst) {
      if (inst.op == Op::exit) ++exits_[inst.label];
    });
    do {
      changed_ = false;
      visit_construct(construct);
    } while (changed_);
    return std::move(shapes_);
  }

 private:
  [[nodiscard]] Shape shape(ValueId value) const { return shapes_.values.get(value); }

  void raise(bool& flag, bool wanted) {
    changed_ |= wanted && !flag;
    flag |= wanted;
  }

  /// Lets a value that a construct carries also be of `incoming` shape.
  void merge(ValueId carried, const Shape& incoming) {
    const bool first = reached_.insert(carried).second;
    const Shape merged = first ? incoming : join(shape(carried), incoming);
    changed_ |= merged != shape(carried);
    shapes_.values[carried] = merged;
  }

  void visit_construct(const Inst& inst) {
    Flow& flow = shapes_.flows[inst.label];
    const auto ends_in_exit = [&](const Region& region) {
      return region.body.back().op == Op::exit && region.body.back().label == inst.label;
    };
    flow.single_exit = inst.op != Op::loop && exits_[inst.label] == 1 &&
                       std::ranges::any_of(inst.regions, ends_in_exit);
    if (inst.op == Op::loop) {
      enter_loop(inst, inst.operands);
    } else if (inst.op != Op::scope) {
      raise(flow.splits, !shape(inst.operands[0]).uniform());
      raise(flow.gathers, flow.splits);
    }
    around_.push_back(&inst);
    for (const Region& region : inst.regions) {
      for (const Inst& inner : region.body) visit(inner);
    }
    around_.pop_back();
  }

  void enter_loop(const Inst& loop, const Values& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      merge(loop.regions[0].params[i], shape(values[i]));
    }
  }

  /// An exit that passes a construct where other lanes may wait cannot be a plain jump.
  void visit_exit(const Inst& exit) {
    bool passes_waiting_lanes = false;
    auto target = around_.rbegin();
    for (; (*target)->label != exit.label; ++target) {
      Flow& passed = shapes_.flows[(*target)->label];
      passes_waiting_lanes |= passed.gathers;
      raise(passed.loses_lanes, passes_waiting_lanes);
    }
    Flow& flow = shapes_.flows[exit.label];
    raise(flow.gathers, passes_waiting_lanes);
    for (std::size_t i = 0; i < exit.operands.size(); ++i) {
      merge((*target)->results[i],
            flow.gathers && !flow.single_exit ? varying : shape(exit.operands[i]));
    }
  }

  void visit(const Inst& inst) {
    if (!inst.regions.empty()) {
      visit_construct(inst);
    } else if (inst.op == Op::exit) {
      visit_exit(inst);
    } else if (inst.op == Op::next) {
      enter_loop(*around_.back(), inst.operands);
    } else if (!inst.results.empty()) {
      shapes_.values[inst.result()] = shape_of(inst);
    }
  }

  [[nodiscard]] Shape shape_of(const Inst& inst) const {
    switch (inst.op) {
      case Op::constant:
        return constant_shape(module_.type(inst.result()).scalar, inst.immediates[0]);
      case Op::variable:  // Only a thread's own are declared in here.
      case Op::atomic:
      case Op::compare_exchange:
      case Op::subgroup_scan: return varying;
      case Op::subgroup_reduce:
      case Op::subgroup_ballot: return {};
      case Op::subgroup_shuffle:
        return shape(inst.operands[0]).uniform() || shape(inst.operands[1]).uniform() ? Shape{}
                                                                                      : varying;
      case Op::select: return selected(inst);
      default: break;
    }
    const auto is_varying = [&](ValueId value) { return shape(value).varying; };
    if (std::ranges::any_of(inst.operands, is_varying)) return varying;
    if (is_elementwise(inst.op) && is_integer(module_.type(inst.operands[0]).scalar)) {
      return integer_shape(inst.op, module_.type(inst.operands[0]).scalar,
                           module_.type(inst.result()).scalar, shape(inst.operands.front()),
                           shape(inst.operands.back()), certainty_);
    }
    const auto is_uniform = [&](ValueId value) { return shape(value).uniform(); };
    return std::ranges::all_of(inst.operands, is_uniform) ? Shape{} : varying;
  }

  [[nodiscard]] Shape selected(const Inst& inst) const {
    if (!shape(inst.operands[0]).uniform()) return varying;
    const Shape yes = shape(inst.operands[1]);
    const Shape no = shape(inst.operands[2]);
    // One side for all lanes is what an index falls back on at an edge.
    if (certainty_ == Certainty::likely && yes.uniform() != no.uniform()) {
      return yes.uniform() ? no : yes;
    }
    return join(yes, no);
  }

  const Module& module_;
  Certainty certainty_;
  Shapes shapes_;
  std::map<Label, int> exits_;
  std::set<ValueId> reached_;
  std::vector<const Inst*> around_;
  bool changed_ = false;
};

}  // namespace

Shapes find_shapes(const Module& module, const Inst& construct, std::uint32_t width) {
  return Analysis(module, Certainty::proved)
      .run(construct, {.offsets = lane_offsets(width), .known = 32});
}

ValueMap<Shape> guess_shapes(const Module& module, const Inst& construct, std::uint32_t length) {
  const auto known = static_cast<unsigned>(std::countr_zero(length));
  return Analysis(module, Certainty::likely)
      .run(construct, {.offsets = lane_offsets(length), .known = known})
      .values;
}

}  // namespace wavekiln::simd
