// Thread coordinates, barriers and subgroup operations in GLSL.
#include <array>

#include "emit/glsl/compute_dialect.h"

namespace wavekiln::emit {

using namespace ir;

std::string GlslComputeDialect::builtin(Builtin which, unsigned axis, DType /*type*/) {
  const char name = "xyz"[axis];
  switch (which) {
    case Builtin::global_id: return text("gl_GlobalInvocationID.{}", name);
    case Builtin::local_id: return text("gl_LocalInvocationID.{}", name);
    case Builtin::group_id: return text("gl_WorkGroupID.{}", name);
    case Builtin::group_count: return text("gl_NumWorkGroups.{}", name);
    case Builtin::local_index: break;
  }
  return "gl_LocalInvocationIndex";
}

std::string GlslComputeDialect::ballot(const std::string& /*lanes*/, const std::string& condition) {
  require_extension("GL_KHR_shader_subgroup_ballot");
  return text("subgroupBallot({}).x", condition);
}

std::string GlslComputeDialect::subgroup(const Inst& inst, const std::string& /*lanes*/) {
  const std::string& value = code.operand(inst, 0);
  if (inst.op == Op::subgroup_shuffle) {
    require_extension("GL_KHR_shader_subgroup_shuffle");
    return text("subgroupShuffle({}, {})", value, code.operand(inst, 1));
  }
  require_extension("GL_KHR_shader_subgroup_arithmetic");
  constexpr std::array combines{"Add", "Mul", "Min", "Max", "And", "Or", "Xor"};
  const char* const scan = inst.immediates.back() != 0 ? "Exclusive" : "Inclusive";
  return text("subgroup{}{}({})", inst.op == Op::subgroup_scan ? scan : "",
              combines.at(inst.immediate(0)), value);
}

/// A fence before the wait releases, and one after it acquires. Among those that wait one will do.
void GlslComputeDialect::barrier(const Inst& inst, const std::string& /*lanes*/) {
  const auto waiting = inst.immediate<Scope>(0);
  const auto seeing = inst.immediate<Scope>(1);
  const unsigned spaces = inst.immediate<Order>(2) == Order::relaxed ? 0 : inst.immediate(3);
  if (waiting == Scope::device) {
    fail_at(module, inst, ErrorCode::unsupported, "OpenGL has no barrier for a whole launch");
  }
  if (waiting == Scope::subgroup && target_.subgroup_size == 0) return fence(seeing, spaces);

  // On desktops `barrier` orders shared memory by itself; GLSL ES 3.10 does not say so.
  const bool implied = waiting == Scope::workgroup && !version().es &&
                       spaces == 1U << static_cast<unsigned>(Space::shared);
  if (!implied) fence(seeing, spaces);
  if (waiting == Scope::subgroup) require_extension("GL_KHR_shader_subgroup_basic");
  code.line("{}();", waiting == Scope::subgroup ? "subgroupBarrier" : "barrier");
  if (!implied && seeing > waiting) fence(seeing, spaces);
}

}  // namespace wavekiln::emit
