// Coordinates, barriers and subgroup operations in WGSL. The last two stand in uniform control
// flow, so all lanes take part in them.
#include "emit/wgsl/dialect.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

std::string_view builtin_name(Builtin which) {
  switch (which) {
    case Builtin::global_id: return "global_invocation_id";
    case Builtin::local_id: return "local_invocation_id";
    case Builtin::group_id: return "workgroup_id";
    case Builtin::group_count: return "num_workgroups";
    default: return "local_invocation_index";
  }
}

std::string_view combine_name(Combine combine) {
  switch (combine) {
    case Combine::add: return "Add";
    case Combine::multiply: return "Mul";
    case Combine::min: return "Min";
    case Combine::max: return "Max";
    case Combine::bit_and: return "And";
    case Combine::bit_or: return "Or";
    default: return "Xor";
  }
}

}  // namespace

/// Each is a parameter of its own, since Tint takes a structure of them to be all non-uniform.
std::string WgslDialect::builtin(Builtin which, unsigned axis, DType /*type*/) {
  const std::string_view name = builtin_name(which);
  const bool has_axes = which != Builtin::local_index;
  builtins_.insert(text("@builtin({0}) {0}: {1}", name, has_axes ? "vec3<u32>" : "u32"));
  return has_axes ? text("{}.{}", name, std::string_view("xyz").at(axis)) : std::string(name);
}

std::string WgslDialect::ballot(const std::string& /*lanes*/, const std::string& condition) {
  uses_subgroups_ = true;
  return text("subgroupBallot({}).x", condition);
}

std::string WgslDialect::subgroup(const Inst& inst, const std::string& /*lanes*/) {
  uses_subgroups_ = true;
  const std::string& value = code.operand(inst, 0);
  if (inst.op == Op::subgroup_shuffle) {
    return text("subgroupShuffle({}, {})", value, at_run_time(DType::u32, code.operand(inst, 1)));
  }
  std::string_view kind;
  if (inst.op == Op::subgroup_scan) kind = inst.immediate(1) != 0 ? "Exclusive" : "Inclusive";
  return text("subgroup{}{}({})", kind, combine_name(inst.immediate<Combine>(0)), value);
}

/// WGSL's two barriers wait for the whole workgroup, and each orders one space.
void WgslDialect::barrier(const Inst& inst, const std::string& /*lanes*/) {
  const auto orders = [&](Space space) {
    return (inst.immediate(3) >> static_cast<unsigned>(space) & 1) != 0;
  };
  if (orders(Space::global)) code.line("storageBarrier();");
  if (orders(Space::shared) || !orders(Space::global)) code.line("workgroupBarrier();");
}

}  // namespace wavekiln::emit
