// Regions, source lines and the lifetime of values during a trace.
#include "dsl/tracer.h"

#include <algorithm>
#include <atomic>

namespace wavekiln::dsl {
namespace {

using namespace ir;

/// Passes recurse into constructs, and SPIR-V allows no more.
constexpr std::size_t most_depth = 1023;
/// A host loop that runs away would otherwise take all memory.
constexpr std::uint32_t most_steps = 1 << 21;

thread_local Tracer* active_tracer = nullptr;

std::uint32_t next_serial() {
  static std::atomic<std::uint32_t> traces = 0;
  return ++traces;
}

SourceLine source_line(detail::Location where) { return {where.file_name(), where.line()}; }

Tracer& require_tracer(detail::Location where) {
  Tracer* const tracer = Tracer::current();
  if (tracer == nullptr) {
    throw_error(ErrorCode::invalid_kernel,
                "device values and control flow exist only inside a kernel's function",
                source_line(where));
  }
  if (tracer->abandoned) {
    throw_error(ErrorCode::invalid_kernel,
                text("{}: a host return or break left the device branch or loop that starts here; "
                     "write wavekiln::return_() or wavekiln::break_(), or assign to a Var",
                     tracer->module.name),
                source_line(*tracer->abandoned));
  }
  return *tracer;
}

}  // namespace

Tracer::Tracer(Module& traced, const DeviceInfo& target)
    : module(traced), device(target), serial(next_serial()), open(1), outer_(active_tracer) {
  begin_region();
  active_tracer = this;
}

Tracer::~Tracer() { active_tracer = outer_; }

Tracer* Tracer::current() noexcept { return active_tracer; }

bool Tracer::inside(Op op) const {
  return std::ranges::any_of(open, [op](const Open& construct) { return construct.inst.op == op; });
}

void Tracer::begin_region() {
  innermost().region = {};
  innermost().serial = ++regions_;
}

void Tracer::end_region(Label label, Op terminator, Values values) {
  std::vector<Inst>& body = innermost().region.body;
  body.push_back({terminator, label, innermost().inst.line, std::move(values)});
  const auto first = std::ranges::find(body, Effect::terminator,
                                       [](const Inst& inst) { return info(inst.op).effect; });
  body.erase(first + 1, body.end());
}

LineId Tracer::line_of(detail::Location where) {
  if (where.line() == 0 || inlined != 0) return line_;
  const auto [entry, added] = lines_.try_emplace({where.file_name(), where.line()},
                                                 static_cast<LineId>(module.lines.size()));
  if (added) module.lines.push_back(source_line(where));
  return line_ = entry->second;
}

Step::Step(detail::Location where) : Step(require_tracer(where), where) {}

Step::Step(Tracer& active, detail::Location where)
    : Builder(active.module, active.innermost().region), tracer(active) {
  line = tracer.line_of(where);
  if (++tracer.steps > most_steps) {
    fail_here(ErrorCode::limit_exceeded,
              text("the kernel is over the limit of {} operations; a plain host loop is unrolled, "
                   "so write a long one with range()",
                   most_steps));
  }
}

ValueId Step::take(detail::Value value) const {
  // Only the sides of a missing `Any` were never traced.
  if (value.trace == 0) refuse("no tensor was given for this parameter; ask given() first");
  if (value.trace != tracer.serial) {
    refuse("this value belongs to another kernel, or to an earlier trace of this one");
  }
  const auto id = static_cast<ValueId>(value.id);
  if (std::ranges::find(tracer.open, tracer.region_of.get(id), &Tracer::Open::serial) ==
      tracer.open.end()) {
    refuse(
        "this value was made inside a branch or loop that has ended; to keep it, declare a Var "
        "before the branch and assign to that");
  }
  return id;
}

detail::Value Step::give(ValueId value) {
  if (tracer.region_of[value] == 0) tracer.region_of[value] = tracer.innermost().serial;
  return {static_cast<std::uint32_t>(value), tracer.serial};
}

std::vector<detail::Value> Step::open(Inst construct, std::span<const TypeId> params) {
  if (tracer.open.size() > most_depth) {
    fail_here(ErrorCode::limit_exceeded,
              text("branches and loops inside each other are over the limit of {}", most_depth));
  }
  construct.label = module().new_label();
  construct.line = line;
  tracer.open.push_back({std::move(construct)});
  tracer.begin_region();
  std::vector<detail::Value> values;
  for (const TypeId type : params) {
    values.push_back(give(tracer.innermost().region.params.emplace_back(module().new_value(type))));
  }
  return values;
}

void Step::require_threads(std::string_view what) const {
  if (module().level != Level::tile) return;
  refuse(
      "{} is for kernels launched on Threads or Groups; launched without them, this is a tile "
      "kernel",
      what);
}

void Step::require_tiles(std::string_view what) const {
  if (module().level != Level::tile) {
    refuse("{} is for tile kernels, which are launched without Threads or Groups", what);
  }
  if (tracer.inside(Op::tile_map))
    refuse("{} cannot be used inside map, which sees one element", what);
}

void Step::fail_here(ErrorCode code, const std::string& message) const {
  throw_error(code, text("{}: {}", module().name, message),
              module().lines[static_cast<std::size_t>(line)]);
}

}  // namespace wavekiln::dsl

namespace wavekiln::detail {

bool is_tracing() noexcept { return dsl::Tracer::current() != nullptr; }

void enter_inlined(Location where) { ++dsl::Step(where).tracer.inlined; }

void leave_inlined() noexcept { --dsl::Tracer::current()->inlined; }

void note_use(Value value, Location where) { static_cast<void>(dsl::Step(where).take(value)); }

}  // namespace wavekiln::detail
