// Control flow under masks.
//
// Where all lanes that are on go the same way, branches and exits stay as they are. A construct
// that gathers (see Flow) is a meeting place instead: an exit to it parks its lanes there, keeping
// their results in variables, and control falls to the innermost place where other lanes still have
// work, the drain. So code that touches memory runs only while some lane is on.
#include "simd/vectorize.h"

#include <algorithm>
#include <span>
#include <utility>

#include "passes/cost.h"
#include "simd/canonicalize.h"
#include "simd/lanes.h"
#include "simd/vector_ops.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// The instructions from some point to the end of a region.
using Code = std::span<const Inst>;

/// Up to this many instructions cost less to run for nothing than to branch around.
constexpr std::size_t longest_unguarded = 12;
/// Unmasked copies may add this many times the code's own size, and a little more to small code.
constexpr std::size_t growth_factor = 2;
constexpr std::size_t growth_allowance = 200;
/// Masks slow down only accesses, so code with more instructions than this for each gets no copy.
constexpr double most_copied_per_access = 32;
/// An access to a thread's own variable needs a blend at most.
constexpr double blended_weight = 0.125;

struct Survey {
  std::size_t size = 0;
  double accesses = 0;  ///< Each weighted by how much a mask slows it down.
  bool has_barrier = false;

  Survey(const Lanes& lanes, Code code) {
    for (const Inst& inst : code) {
      add(lanes, inst);
      for (const Region& region : inst.regions) {
        for_each_inst(region, [&](const Inst& inner) { add(lanes, inner); });
      }
    }
  }

  static double weight(const Lanes& lanes, const Inst& access) {
    if (access.op != Op::load && access.op != Op::store) return 1;
    const ValueId pointer = access.operands[0];
    if (lanes.builder.type(pointer).space == Space::thread) return blended_weight;
    return access.op == Op::load && lanes.shape(pointer).uniform() ? 0 : 1;
  }

  void add(const Lanes& lanes, const Inst& inst) {
    ++size;
    const Effect effect = info(inst.op).effect;
    if (effect == Effect::reads || effect == Effect::writes) accesses += weight(lanes, inst);
    has_barrier |= inst.op == Op::barrier;
  }
};

/// Whether `code` is a little arithmetic and an exit, which does no harm with every lane off.
bool is_harmless(Code code) {
  const auto is_cheap = [](const Inst& inst) {
    return info(inst.op).effect == Effect::pure && !passes::is_slow(inst.op);
  };
  return code.size() <= longest_unguarded && code.back().op == Op::exit &&
         std::all_of(code.begin(), code.end() - 1, is_cheap);
}

/// A construct that is being emitted.
struct Frame {
  const Inst* source = nullptr;
  Flow flow;
  Label label = no_label;
  /// Variables for the results of the lanes that are parked, and for which lanes those are.
  Values results;
  ValueId parked = no_value;
  /// The loops around the construct. An exit with no more around it runs at most once.
  int loop_depth = 0;
  bool any_parked = false;
};

class Vectorizer {
 public:
  Vectorizer(Builder& builder, const Target& target, const Inst& construct, std::uint32_t width,
             const Lengths& lengths)
      : builder_(builder),
        lanes_(builder, target, construct, width, lengths),
        spare_size_(growth_factor * Survey(lanes_, construct.regions[0].body).size +
                    growth_allowance) {}

  Values run(const Inst& construct, const Values& vectors) {
    const Values& params = construct.regions[0].params;
    lanes_.bind(params[0], builder_.u32(0));
    lanes_.bind(Values(params.begin() + 1, params.end()), vectors);
    emit_construct(construct, {});
    Values results;
    for (const ValueId result : construct.results) results.push_back(lanes_.vector(result));
    return results;
  }

 private:
  void emit(Code code, Mask mask) {
    for (std::size_t i = 0; i < code.size(); ++i) {
      const Inst& inst = code[i];
      builder_.line = inst.line;
      if (inst.regions.empty()) {
        emit_plain(inst, mask);
      } else if (const ValueId left = emit_construct(inst, mask); left != no_value) {
        const bool at_edge = mask.full() && splits_at_edge(inst);
        mask.lanes = left;
        mask = narrow(code.subspan(i + 1), mask, lanes_.flow(inst.label).gathers, at_edge);
      }
    }
  }

  /// Whether only the threads' coordinates decide where the lanes go, as in a test of bounds.
  [[nodiscard]] bool splits_at_edge(const Inst& construct) const {
    bool only_edges = construct.op != Op::loop;
    const auto visit = [&](const Inst& inst) {
      if (inst.op == Op::if_ || inst.op == Op::switch_)
        only_edges &= lanes_.is_edge(inst.operands[0]);
    };
    visit(construct);
    for (const Region& region : construct.regions) for_each_inst(region, visit);
    return only_edges;
  }

  /// Comes before `code` where lanes may have been turned off. It deals with all being on, by an
  /// unmasked copy of `code`, and with none being on; it gives the mask for the remaining case.
  Mask narrow(Code code, Mask mask, bool may_be_empty, bool at_edge) {
    if (mask.may_be_full) {
      const Survey survey(lanes_, code);
      // All vectors must wait at one barrier, not at copies of it.
      if (static_cast<double>(survey.size) <= most_copied_per_access * survey.accesses &&
          !survey.has_barrier && survey.size <= spare_size_) {
        spare_size_ -= survey.size;
        builder_.if_then(all_lanes_on(builder_, mask.lanes), [&] { emit(code, {}); });
        mask.may_be_full = false;
        mask.is_rare = at_edge;
      }
    }
    if (may_be_empty && !only_parks(code)) {
      builder_.if_then(no_lane_on(builder_, mask.lanes), [&] { builder_.exit(drain_); });
    }
    return mask;
  }

  [[nodiscard]] bool only_parks(Code code) const {
    return is_harmless(code) && lanes_.flow(code.back().label).gathers;
  }

  void emit_plain(const Inst& inst, const Mask& mask) {
    switch (inst.op) {
      case Op::exit:
      case Op::next: emit_jump(inst, mask); return;
      case Op::element:
      case Op::member:
      case Op::compose: return;  // The access that uses it looks at its operands.
      case Op::extract:
        if (const Values& parts = lanes_.parts(inst.operands[0]); !parts.empty()) {
          lanes_.bind(inst.result(), parts[inst.immediate(0)]);
          return;
        }
        break;
      default: break;
    }
    if (info(inst.op).effect == Effect::convergent) {
      vectorize_convergent(lanes_, inst, mask);
    } else if (inst.op == Op::atomic || inst.op == Op::compare_exchange) {
      vectorize_atomic(lanes_, inst, mask);
    } else if (info(inst.op).effect != Effect::pure) {
      vectorize_memory(lanes_, inst, mask);
    } else {
      emit_arithmetic(inst);
    }
  }

  void emit_arithmetic(const Inst& inst) {
    Values operands;
    for (const ValueId operand : inst.operands) {
      const bool one_choice =
          inst.op == Op::select && operands.empty() && lanes_.shape(operand).uniform();
      operands.push_back(one_choice ? lanes_.held(operand)
                                    : lanes_.held_like(inst.result(), operand));
    }
    lanes_.bind(inst.result(), builder_.emit(inst.op, lanes_.held_type(inst.result()),
                                             std::move(operands), inst.immediates));
  }

  /// `values` as `receivers` are held, then the mask if the construct has to carry it.
  Values hand_over(const Values& receivers, const Values& values, const Flow& flow,
                   const Mask& mask) {
    Values held;
    for (std::size_t i = 0; i < values.size(); ++i) {
      held.push_back(lanes_.held_like(receivers[i], values[i]));
    }
    if (flow.gathers || flow.loses_lanes) held.push_back(lanes_.vector(mask));
    return held;
  }

  void emit_jump(const Inst& inst, const Mask& mask) {
    Frame& frame = frames_.at(inst.label);
    if (inst.op == Op::next) {
      builder_.next(frame.label,
                    hand_over(frame.source->regions[0].params, inst.operands, frame.flow, mask));
    } else if (frame.flow.gathers) {
      park(frame, inst.operands, mask);
      builder_.exit(drain_);
    } else {
      builder_.exit(frame.label, hand_over(frame.source->results, inst.operands, frame.flow, mask));
    }
  }

  void park(Frame& frame, const Values& values, const Mask& mask) {
    const bool first = !std::exchange(frame.any_parked, true) && frame.loop_depth == loop_depth_;
    const bool alone = first || frame.flow.single_exit;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const ValueId value = lanes_.held_like(frame.source->results[i], values[i]);
      builder_.store(frame.results[i],
                     alone ? value : lanes_.blend(mask, value, builder_.load(frame.results[i])));
    }
    if (!frame.flow.loses_lanes) return;
    const ValueId arriving = lanes_.vector(mask);
    builder_.store(frame.parked,
                   alone ? arriving : builder_.bit_or(arriving, builder_.load(frame.parked)));
  }

  ValueId zeroed_variable(TypeId type) {
    const ValueId variable = builder_.variable(Space::thread, type);
    builder_.store(variable, builder_.constant_bits(type, 0));
    return variable;
  }

  /// Gives the lanes that come out of it, or no value if those are the ones that went in.
  ValueId emit_construct(const Inst& inst, const Mask& mask) {
    const Flow& flow = lanes_.flow(inst.label);
    Frame& frame = frames_[inst.label] = {.source = &inst,
                                          .flow = flow,
                                          .label = builder_.module().new_label(),
                                          .loop_depth = loop_depth_};
    std::vector<TypeId> types;
    for (const ValueId result : inst.results) types.push_back(lanes_.held_type(result));
    if (flow.loses_lanes) types.push_back(lanes_.vector_type(DType::boolean));
    const Values results =
        flow.gathers ? emit_gathering(frame, types, mask) : emit_branching(frame, types, mask);
    lanes_.bind(inst.results, results);
    return flow.loses_lanes ? results.back() : no_value;
  }

  Values emit_gathering(Frame& frame, const std::vector<TypeId>& types, const Mask& mask) {
    for (const TypeId type : types) frame.results.push_back(zeroed_variable(type));
    if (frame.flow.loses_lanes) frame.parked = frame.results.back();
    const Label outer_drain = std::exchange(drain_, frame.label);
    if (frame.flow.splits) {
      emit_each_arm(*frame.source, mask);
    } else {
      emit_branching(frame, {}, mask);
    }
    drain_ = outer_drain;
    Values results;
    for (const ValueId variable : frame.results) results.push_back(builder_.load(variable));
    return results;
  }

  /// The construct as itself, with scalar conditions.
  Values emit_branching(const Frame& frame, const std::vector<TypeId>& results, const Mask& mask) {
    const Inst& inst = *frame.source;
    const bool loops = inst.op == Op::loop;
    Values operands;
    if (loops) {
      operands = hand_over(inst.regions[0].params, inst.operands, frame.flow, mask);
    } else if (inst.op != Op::scope) {
      operands = {lanes_.held(inst.operands[0])};
    }
    const Values carried = loops ? operands : Values{};
    loop_depth_ += loops ? 1 : 0;
    std::vector<Region> regions;
    for (const Region& region : inst.regions) {
      regions.push_back(builder_.region(builder_.types_of(carried), [&](const Values& params) {
        if (loops) lanes_.bind(region.params, params);
        const bool carries_mask = loops && params.size() > region.params.size();
        emit(region.body, carries_mask ? mask.with(params.back()) : mask);
      }));
    }
    loop_depth_ -= loops ? 1 : 0;
    return builder_.construct(inst.op, frame.label, std::move(operands), results,
                              std::move(regions), inst.immediates);
  }

  void emit_each_arm(const Inst& inst, const Mask& mask) {
    const ValueId selector = lanes_.vector(inst.operands[0]);
    const bool at_edge = mask.full() && lanes_.is_edge(inst.operands[0]);
    ValueId remaining = lanes_.vector(mask);
    for (std::size_t i = 0; i + 1 < inst.regions.size(); ++i) {
      const ValueId chosen =
          inst.op == Op::if_
              ? selector
              : builder_.equal(selector, builder_.constant_bits(builder_.type_id(selector),
                                                                inst.immediate(i)));
      emit_arm(inst.regions[i].body, mask.with(builder_.bit_and(remaining, chosen)), at_edge);
      remaining = builder_.bit_and(remaining, builder_.op(Op::bit_not, {chosen}));
    }
    emit_arm(inst.regions.back().body, mask.with(remaining), at_edge);
  }

  void emit_arm(Code code, const Mask& mask, bool at_edge) {
    if (is_harmless(code)) {
      emit(code.first(code.size() - 1), mask);
      park(frames_.at(code.back().label), code.back().operands, mask);
      return;
    }
    drain_ = builder_.module().new_label();
    const Label arm = drain_;
    std::vector<Region> regions;
    regions.push_back(
        builder_.region({}, [&](const Values&) { emit(code, narrow(code, mask, true, at_edge)); }));
    builder_.construct(Op::scope, arm, {}, {}, std::move(regions));
  }

  Builder& builder_;
  Lanes lanes_;
  std::map<Label, Frame> frames_;
  Label drain_ = no_label;
  int loop_depth_ = 0;
  std::size_t spare_size_;
};

}  // namespace

Values vectorize(Builder& builder, const Target& target, std::uint32_t width, const Values& vectors,
                 const LaneBody& body, const Lengths& lengths) {
  Module& module = builder.module();
  std::vector<TypeId> params{u32_type};
  for (const ValueId vector : vectors) params.push_back(scalar_type(builder.type(vector).scalar));
  Inst scope{.op = Op::scope, .label = module.new_label()};
  scope.regions.push_back(builder.region(params, [&](const Values& values) {
    Values results = body(values[0], Values(values.begin() + 1, values.end()));
    for (const ValueId result : results) {
      scope.results.push_back(module.new_value(builder.type_id(result)));
    }
    if (!builder.terminated()) builder.exit(scope.label, std::move(results));
  }));
  const Inst canonical = canonicalize(module, scope);
  return Vectorizer(builder, target, canonical, width, lengths).run(canonical, vectors);
}

}  // namespace wavekiln::simd
