// The shader's interface, its function and its execution modes.
#include "spirv/writer/write.h"

#include "spirv/writer/accesses.h"
#include "spirv/writer/body.h"
#include "spirv/writer/legalize.h"
#include "spirv/writer/matrices.h"
#include "support/math.h"

namespace wavekiln::spirv {
namespace {

using enum spv::Op;
using spv::ExecutionMode;

SlotKind kind_of(const ir::Param& param, const ir::Type& type) {
  switch (type.kind) {
    case ir::TypeKind::pointer: return SlotKind::buffer;
    case ir::TypeKind::image:
      return param.read_only ? SlotKind::sampled_image : SlotKind::storage_image;
    case ir::TypeKind::sampler: return SlotKind::sampler;
    default: return param.specialised ? SlotKind::constant : SlotKind::scalar;
  }
}

Interface lay_out(const ir::Module& module, const Target& target) {
  Interface layout{.group_size = module.group_size};
  std::uint32_t constants = 0;
  for (const ir::Param& param : module.params) {
    const ir::Type& type = module.type(param.value);
    Slot& slot = layout.slots.emplace_back(Slot{kind_of(param, type)});
    if (slot.kind != SlotKind::scalar) {
      slot.place = slot.is_descriptor() ? layout.descriptor_count++ : constants++;
      continue;
    }
    slot.bytes = size_of(type.scalar) == 8 ? 8 : 4;
    slot.place = round_up(layout.scalar_bytes, slot.bytes);
    layout.scalar_bytes = slot.place + slot.bytes;
  }
  layout.scalars_in_buffer = layout.scalar_bytes > target.max_push_constant_bytes;
  layout.subgroup_size = module.subgroup_size;
  layout.full_subgroups =
      module.subgroup_size != 0 && module.group_threads() % module.subgroup_size == 0;
  return layout;
}

Id start_function(Assembler& out, Id function) {
  const Id nothing = out.unique_type(OpTypeVoid, {});
  const Id signature = out.new_id();
  const Id entry = out.new_id();
  out.append(Section::declarations, OpTypeFunction, {signature, nothing});
  out.append(Section::function_start, OpFunction,
             words(nothing, function, spv::FunctionControlMask::MaskNone, signature));
  out.append(Section::function_start, OpLabel, {entry});
  return entry;
}

void write_execution_modes(Assembler& out, Id function, const ir::Module& module,
                           const Target& target) {
  const auto set = [&](ExecutionMode mode, auto... operands) {
    out.append(Section::execution_modes, OpExecutionMode, words(function, mode, operands...));
  };
  set(ExecutionMode::LocalSize, module.group_size[0], module.group_size[1], module.group_size[2]);
  if (module.subgroup_size != 0 && target.maximal_reconvergence) {
    out.require_extension("SPV_KHR_maximal_reconvergence");
    out.require_feature("shaderMaximalReconvergence");
    set(ExecutionMode::MaximallyReconvergesKHR);
  }
  const auto control = [&](const std::set<DType>& offered, spv::Capability capability,
                           ExecutionMode mode, std::string_view name) {
    for (const DType type : offered) {
      if (!out.has_declared(type)) continue;
      out.require(capability);
      out.require_feature(float_control_feature(name, type));
      set(mode, size_of(type) * 8);
    }
  };
  control(target.preserves_special_values, spv::Capability::SignedZeroInfNanPreserve,
          ExecutionMode::SignedZeroInfNanPreserve, "SignedZeroInfNanPreserve");
  control(target.preserves_denormals, spv::Capability::DenormPreserve,
          ExecutionMode::DenormPreserve, "DenormPreserve");
  control(target.rounds_to_even, spv::Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE,
          "RoundingModeRTE");
}

}  // namespace

Shader write(ir::Module module, const Target& target, Overlap overlap,
             std::span<const std::uint64_t> defaults) {
  const std::set<ir::ValueId> contractible = legalize(module, target);
  Interface layout = lay_out(module, target);
  layout.overlap = overlap;
  note_accesses(module, layout);

  const MatrixUse matrices = matrix_use(module);
  Target versioned = target;
  if (matrices == MatrixUse::workgroup) versioned.minor_version = 6;
  Assembler out(versioned, /*vulkan_memory_model=*/matrices != MatrixUse::none);
  if (layout.subgroup_size != 0) out.require_feature("subgroupSizeControl");
  if (layout.full_subgroups) out.require_feature("computeFullSubgroups");
  const Id function = out.new_id();
  out.name(function, module.name);
  write_body(out, module, target, layout, defaults, contractible, start_function(out, function));
  out.emit(OpFunctionEnd);
  out.append(Section::entry_point, OpEntryPoint,
             words(spv::ExecutionModel::GLCompute, function, literal("main"), out.globals()));
  write_execution_modes(out, function, module, target);
  return {out.finish(), std::move(layout), out.features(), out.prints()};
}

}  // namespace wavekiln::spirv
