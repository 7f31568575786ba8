// Each result becomes a constant, and each value that a construct carries a variable.
//
// Shading languages have no goto, so a jump that `break` and `continue` cannot make sets the
// variable `jump` and is handed on from one construct to the next. The same steps keep the mask of
// active lanes: all lanes that entered a construct meet at its end to vote on who goes on.
#include "emit/printer.h"

#include <algorithm>
#include <set>

#include "emit/control_flow.h"
#include "support/error.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

struct Jump {
  Label target = no_label;  ///< `no_label` returns.
  bool next = false;
  auto operator<=>(const Jump&) const = default;
};

/// A construct that is being printed.
struct Frame {
  const Inst* inst = nullptr;
  bool stops = false;           ///< A `break` inside ends at it.
  bool loses_lanes = false;     ///< Lanes vote at its end, so none may jump past that.
  bool votes_on_trips = false;  ///< Lanes leave this loop by way of its test.
  std::set<Jump> waiting;       ///< Jumps that arrive at its end with further to go.

  [[nodiscard]] bool loops() const { return inst->op == Op::loop || inst->op == Op::for_; }
};

class Printer {
 public:
  explicit Printer(Dialect& dialect)
      : dialect_(dialect),
        module_(dialect.module),
        code_(dialect.code),
        facts_(analyse_control_flow(module_)) {}

  void run() {
    for (std::size_t i = 0; i < module_.params.size(); ++i) {
      code_[module_.params[i].value] = {dialect_.parameter(i)};
    }
    if (facts_[no_label].uses_subgroup) {
      if (const auto first = dialect_.first_lanes()) {
        if (module_.subgroup_size > 32) mask_ = DType::u64;
        lanes_ = dialect_.define(mask_, *first, "lanes");
      }
    }
    region(module_.body);
    if (uses_jump_) {
      code_.prepend(text("{} = {};", dialect_.declaration(DType::u32, "jump", false), number(0)));
    }
  }

 private:
  void region(const Region& region) {
    for (const Inst& inst : region.body) {
      if (is_elementwise(inst.op)) {
        elementwise(inst);
      } else if (info(inst.op).rule == Rule::construct) {
        construct(inst);
      } else {
        instruction(inst);
      }
    }
  }

  [[nodiscard]] DType scalar(ValueId value) const { return module_.type(value).scalar; }

  void define(ValueId result, const Expressions& values) {
    for (const std::string& value : values) {
      code_[result].push_back(dialect_.define(module_.type(result), value));
    }
  }

  void elementwise(const Inst& inst) {
    for (std::size_t i = 0; i < module_.type(inst.result()).width(); ++i) {
      Expressions operands;
      for (const ValueId operand : inst.operands) {
        const Expressions& scalars = code_[operand];
        operands.push_back(scalars[scalars.size() == 1 ? 0 : i]);
      }
      define(inst.result(), {dialect_.arithmetic(inst.op, scalar(inst.operands.back()),
                                                 scalar(inst.result()), operands)});
    }
  }

  void instruction(const Inst& inst) {
    switch (inst.op) {
      case Op::constant:
        code_[inst.result()].assign(
            module_.type(inst.result()).width(),
            dialect_.literal_for(module_.type(inst.result()), inst.immediates[0]));
        return;
      case Op::compose: code_[inst.result()] = scalars_of(inst.operands); return;
      case Op::extract: code_[inst.result()] = {code_[inst.operands[0]][inst.immediate(0)]}; return;
      case Op::builtin:
        return define(inst.result(), {dialect_.builtin(inst.immediate<Builtin>(0),
                                                       inst.immediate(1), scalar(inst.result()))});
      case Op::variable:
      case Op::element:
      case Op::member: code_[inst.result()] = {dialect_.place(inst)}; return;
      case Op::load: return define(inst.result(), dialect_.load(inst));
      case Op::store: return dialect_.store(inst);
      case Op::atomic:
      case Op::compare_exchange: code_[inst.result()] = {dialect_.atomic(inst)}; return;
      case Op::barrier: return dialect_.barrier(inst, lanes_);
      case Op::subgroup_reduce:
      case Op::subgroup_scan:
      case Op::subgroup_shuffle: return define(inst.result(), {dialect_.subgroup(inst, lanes_)});
      case Op::subgroup_ballot: return ballot(inst);
      case Op::exit:
      case Op::next:
      case Op::return_: return terminator(inst);
      default:
        if (!dialect_.own_instruction(inst)) {
          fail_at(module_, inst, ErrorCode::unsupported,
                  text("this back end does not have {}", info(inst.op).name));
        }
    }
  }

  void ballot(const Inst& inst) {
    const std::string lanes = vote(code_.operand(inst, 0));
    if (mask_ == DType::u32) {
      code_[inst.result()] = {lanes, number(0)};
      return;
    }
    const std::string high = dialect_.define(
        mask_,
        dialect_.arithmetic(Op::shift_right, mask_, mask_, {lanes, dialect_.literal(mask_, 32)}));
    for (const std::string& half : {lanes, high}) {
      define(inst.result(), {dialect_.arithmetic(Op::convert, mask_, DType::u32, {half})});
    }
  }

  // Variables.

  Expressions scalars_of(std::span<const ValueId> values) {
    Expressions all;
    for (const ValueId value : values) {
      all.insert(all.end(), code_[value].begin(), code_[value].end());
    }
    return all;
  }

  /// With no initial values the variables stay unset.
  void declare(std::span<const ValueId> variables, std::span<const ValueId> initial = {}) {
    for (std::size_t i = 0; i < variables.size(); ++i) {
      for (std::size_t j = 0; j < module_.type(variables[i]).width(); ++j) {
        const std::string& name = code_[variables[i]].emplace_back(code_.new_name());
        code_.line("{}{};", dialect_.declaration_for(module_.type(variables[i]), name, false),
                   initial.empty() ? "" : " = " + code_[initial[i]][j]);
      }
    }
  }

  /// Assigns all at once: a source that an earlier assignment overwrites is saved first.
  void assign(std::span<const ValueId> variables, const Values& values) {
    const Expressions to = scalars_of(variables);
    Expressions from;
    std::set<std::string> overwritten;
    for (const ValueId value : values) {
      for (const std::string& source : code_[value]) {
        from.push_back(overwritten.contains(source) ? dialect_.define(module_.type(value), source)
                                                    : source);
        overwritten.insert(to[from.size() - 1]);
      }
    }
    for (std::size_t i = 0; i < to.size(); ++i) {
      if (to[i] != from[i]) code_.line("{} = {};", to[i], from[i]);
    }
  }

  // Jumps.

  std::string number(std::uint32_t value) { return dialect_.literal(DType::u32, value); }
  std::string number(Jump jump) {
    return number(2 * static_cast<std::uint32_t>(jump.target) + (jump.next ? 2 : 1));
  }

  void terminator(const Inst& inst) {
    if (frames_.empty()) return;
    const Jump jump{inst.label, inst.op == Op::next};
    for (const Frame& frame : frames_) {
      if (frame.inst->label != jump.target) continue;
      const std::span<const ValueId> targets =
          jump.next ? frame.inst->regions[0].params : frame.inst->results;
      assign(targets.last(inst.operands.size()), inst.operands);
    }
    const Frame& innermost = frames_.back();
    const bool falls_there = innermost.inst->label == jump.target &&
                             (innermost.loops() ? jump.next : innermost.inst->op != Op::switch_);
    if (!falls_there) take_step(jump, false);
  }

  /// Goes as far as one statement can. `under_way` says that `jump` already holds its number.
  void take_step(Jump jump, bool under_way) {
    if (jump.target == no_label && std::ranges::none_of(frames_, &Frame::loses_lanes)) {
      return code_.line("return;");
    }
    Frame& stop = *std::find_if(frames_.rbegin(), frames_.rend(),
                                [](const Frame& frame) { return frame.stops; });
    if (stop.inst->label == jump.target && (jump.next || !stop.votes_on_trips)) {
      if (under_way) code_.line("jump = {};", number(0));
      return code_.line("{};", jump.next ? "continue" : "break");
    }
    if (!under_way) code_.line("jump = {};", number(jump));
    uses_jump_ = true;
    stop.waiting.insert(jump);
    code_.line("{};", stop.votes_on_trips ? "continue" : "break");
  }

  void hand_on_jumps(const Frame& frame) {
    const Jump own{frame.inst->label};
    if (frame.waiting.contains(own)) {
      code_.line("if (jump == {}) {{ jump = {}; }}", number(own), number(0));
    }
    if (frame.loses_lanes) lanes_ = vote(text("jump == {}", number(0)));
    for (const Jump jump : frame.waiting) {
      if (jump == own) continue;
      code_.line("if (jump == {}) {{", number(jump));
      take_step(jump, true);
      code_.line("}}");
    }
  }

  // Constructs.

  std::string vote(const std::string& condition) {
    return dialect_.define(mask_, dialect_.ballot(lanes_, condition), "lanes");
  }

  void construct(const Inst& inst) {
    const ConstructFacts& facts = facts_[inst.label];
    const bool lanes_part = !lanes_.empty() && facts.divergent;
    Frame frame{.inst = &inst, .loses_lanes = lanes_part && facts.passed};
    frame.votes_on_trips = frame.loops() && lanes_part && facts.uses_subgroup;
    const bool breakable = frame.loops() || inst.op == Op::switch_;
    frame.stops = breakable || facts.left_early || frame.loses_lanes;

    const std::string entering = lanes_;
    uses_jump_ = uses_jump_ || frame.loses_lanes || frame.votes_on_trips;
    frames_.push_back(frame);
    // Where nothing asks for the lanes they are not followed, so nothing may vote there either.
    if (!facts.uses_subgroup) lanes_.clear();
    if (frame.loops()) {
      loop(inst, frame.votes_on_trips);
    } else {
      declare(inst.results);
      const Expressions lanes = lanes_of_branches(inst, lanes_part && facts.uses_subgroup);
      if (frame.stops && !breakable) code_.line("{}", dialect_.breakable_block()[0]);
      branches(inst, lanes);
      if (frame.stops && !breakable) code_.line("{}", dialect_.breakable_block()[1]);
    }
    frame = std::move(frames_.back());
    frames_.pop_back();
    lanes_ = entering;
    hand_on_jumps(frame);
  }

  void nested_region(const Region& inner, const std::string& lanes) {
    lanes_ = lanes;
    region(inner);
  }

  Expressions lanes_of_branches(const Inst& inst, bool needed) {
    Expressions lanes(inst.regions.size(), lanes_);
    if (!needed || inst.op == Op::scope) return lanes;
    std::string others = lanes_;
    for (std::size_t i = 0; i + 1 < lanes.size(); ++i) {
      const std::string& selector = code_.operand(inst, 0);
      lanes[i] =
          vote(inst.op == Op::if_ ? selector : text("{} == {}", selector, case_value(inst, i)));
      others += " & ~" + lanes[i];
    }
    lanes.back() = dialect_.define(mask_, others, "lanes");
    return lanes;
  }

  std::string case_value(const Inst& inst, std::size_t index) {
    return dialect_.literal(scalar(inst.operands[0]), inst.immediate(index));
  }

  void branches(const Inst& inst, const Expressions& lanes) {
    if (inst.op == Op::switch_) {
      code_.line("switch ({}) {{", code_.operand(inst, 0));
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        code_.line("{}: {{", i + 1 < lanes.size() ? "case " + case_value(inst, i) : "default");
        nested_region(inst.regions[i], lanes[i]);
        code_.line("}}");
      }
    } else if (inst.op == Op::if_) {
      code_.line("if ({}) {{", code_.operand(inst, 0));
      nested_region(inst.regions[0], lanes[0]);
      const Inst& first = inst.regions[1].body.front();
      if (first.op != Op::exit || first.label != inst.label || !first.operands.empty()) {
        code_.line("}} else {{");
        nested_region(inst.regions[1], lanes[1]);
      }
    } else {
      code_.line("{{");
      nested_region(inst.regions[0], lanes[0]);
    }
    code_.line("}}");
  }

  void loop(const Inst& inst, bool votes) {
    const Region& body = inst.regions[0];
    std::string start;
    std::string test;
    std::string step;
    if (inst.op == Op::for_) {
      declare(inst.results, std::span(inst.operands).subspan(3));
      for (std::size_t i = 0; i < inst.results.size(); ++i) {
        code_[body.params[i + 1]] = code_[inst.results[i]];
      }
      const std::string& index = code_[body.params[0]].emplace_back(code_.new_name("index"));
      start = text("{} = {}", dialect_.declaration(scalar(body.params[0]), index, false),
                   code_.operand(inst, 0));
      test = text(" {} < {}", index, code_.operand(inst, 1));
      step = text(" {} += {}", index, code_.operand(inst, 2));
    } else {
      declare(inst.results);
      declare(body.params, inst.operands);
    }
    std::string lanes = lanes_;
    if (votes) {
      lanes = code_.new_name("lanes");
      code_.line("{} = {};", dialect_.declaration(mask_, lanes, false), lanes_);
    }
    dialect_.annotate_loop(inst);
    code_.line("for ({};{};{}) {{", start, votes ? "" : test, step);
    if (votes) {
      const std::string goes_on = dialect_.define(
          DType::boolean, text("jump == {}{}", number(0), test.empty() ? "" : " &&" + test));
      code_.line("{} = {};", lanes, dialect_.ballot(lanes, goes_on));
      code_.line("if (!{}) {{ break; }}", goes_on);
    }
    nested_region(body, lanes);
    code_.line("}}");
  }

  Dialect& dialect_;
  const Module& module_;
  Code& code_;
  std::map<Label, ConstructFacts> facts_;
  std::vector<Frame> frames_;
  std::string lanes_;  ///< Names the active lanes; empty if nothing asks for them.
  DType mask_ = DType::u32;
  bool uses_jump_ = false;
};

}  // namespace

void print_body(Dialect& dialect) {
  ensure(dialect.module.level == Level::thread, "the printer takes thread-level code");
  if (dialect.module.stage != Stage::compute) {
    fail(ErrorCode::unsupported, "{}: this back end runs only compute kernels",
         dialect.module.name);
  }
  Printer(dialect).run();
}

}  // namespace wavekiln::emit
