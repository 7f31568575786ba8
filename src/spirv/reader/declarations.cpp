// The sections before the functions: capabilities, entry points, names and decorations.
#include <algorithm>

#include "spirv/reader/instructions.h"
#include "spirv/reader/limits.h"
#include "spirv/reader/resources.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

/// Any other capability matters only once an instruction needs it.
void read_capability(Reader& reader) {
  using enum spv::Capability;
  switch (static_cast<spv::Capability>(reader.word(0))) {
    case Kernel: reader.unsupported("OpenCL kernels: this is no Vulkan shader");
    case PhysicalStorageBufferAddresses: require_device_addresses(reader); break;
    case ClipDistance: reader.has_clip_distances = true; break;
    case CullDistance: reader.has_cull_distances = true; break;
    case AtomicFloat32MinMaxEXT:
    case AtomicFloat64MinMaxEXT: reader.has_float_extreme_atomics = true; break;
    default: break;
  }
}

InstructionSet set_called(std::string_view name) {
  if (name == "GLSL.std.450") return InstructionSet::glsl;
  if (name.starts_with("NonSemantic.Shader.DebugInfo.1")) return InstructionSet::debug_info;
  if (name == "NonSemantic.DebugPrintf") return InstructionSet::debug_printf;
  const bool only_informs =
      name.starts_with("NonSemantic.") || name == "DebugInfo" || name == "OpenCL.DebugInfo.100";
  return only_informs ? InstructionSet::ignored : InstructionSet::unknown;
}

std::string name_at(const Reader& reader, std::size_t operand) {
  return reader.current->string(operand).substr(0, limits::name_bytes);
}

/// The decoration is the operand `at`.
void decorate(Reader& reader, Notes& notes, std::size_t at) {
  using enum spv::Decoration;
  const auto argument = [&] { return reader.word(at + 1); };
  switch (static_cast<spv::Decoration>(reader.word(at))) {
    case DescriptorSet: notes.set = argument(); break;
    case Binding: notes.binding = argument(); break;
    case SpecId: notes.spec_id = argument(); break;
    case Offset: notes.offset = argument(); break;
    case BuiltIn: notes.builtin = static_cast<spv::BuiltIn>(argument()); break;
    case FPRoundingMode: notes.rounding = static_cast<spv::FPRoundingMode>(argument()); break;
    case ArrayStride: notes.array_stride = argument(); break;
    case MatrixStride: notes.matrix_stride = argument(); break;
    case RowMajor: notes.row_major = true; break;
    case Block: notes.block = true; break;
    case BufferBlock: notes.buffer_block = true; break;
    case NonWritable: notes.read_only = true; break;
    case Volatile: notes.is_volatile = true; break;
    case Location: notes.location = argument(); break;
    case Component: notes.component = argument(); break;
    case Index: notes.second_source = argument() != 0; break;
    case Flat: notes.interpolation = raster::Port::Interpolation::flat; break;
    case NoPerspective: notes.interpolation = raster::Port::Interpolation::linear; break;
    case Centroid: notes.sampling = raster::Port::Sampling::centroid; break;
    case Sample: notes.sampling = raster::Port::Sampling::sample; break;
    case Invariant: reader.has_invariant_outputs = reader.options.stage == ir::Stage::vertex; break;
    case NoContraction: notes.precise = reader.out.has_precise = true; break;
    default: break;
  }
}

/// Gives `notes` the decorations of the group that the current instruction names first.
void decorate_as_group(Reader& reader, Notes& notes) {
  const Instruction* const use = reader.current;
  for (const Instruction& inst : reader.binary.declarations) {
    if (&inst == use) break;
    reader.spend(1);
    if (inst.op != OpDecorate || inst[0] != (*use)[0]) continue;
    reader.current = &inst;
    decorate(reader, notes, 1);
    reader.current = use;
  }
}

bool read_annotation(Reader& reader) {
  const auto member = [&](std::size_t at = 0) -> Notes& {
    reader.spend(8);
    return reader.member_notes[{reader.word(at), reader.word(at + 1)}];
  };
  const auto whole = [&](std::size_t at = 0) -> Notes& {
    if (reader.word(at) == 0) reader.malformed("0 is no id");
    reader.spend(8);
    return reader.notes[reader.word(at)];
  };
  switch (reader.op()) {
    case OpCapability: read_capability(reader); break;
    case OpExtInstImport:
      reader.sets[reader.word(0)] = {set_called(name_at(reader, 1)), name_at(reader, 1)};
      break;
    case OpMemoryModel:
      if (const auto model = static_cast<spv::AddressingModel>(reader.word(0));
          model == spv::AddressingModel::PhysicalStorageBuffer64) {
        require_device_addresses(reader);
      } else if (model != spv::AddressingModel::Logical) {
        reader.unsupported("physical addressing");
      }
      break;
    case OpString: reader.strings[reader.word(0)] = reader.current->string(1); break;
    case OpName: whole().name = name_at(reader, 1); break;
    case OpMemberName: member().name = name_at(reader, 2); break;
    case OpDecorate: decorate(reader, whole(), 1); break;
    case OpMemberDecorate: decorate(reader, member(), 2); break;
    case OpGroupDecorate:
      for (std::size_t i = 1; i < reader.operand_count(); ++i) decorate_as_group(reader, whole(i));
      break;
    case OpGroupMemberDecorate:
      for (std::size_t i = 1; i < reader.operand_count(); i += 2) {
        decorate_as_group(reader, member(i));
      }
      break;
    case OpDecorationGroup:
    case OpEntryPoint:
    case OpExecutionMode:
    case OpExecutionModeId:
    case OpExtension:
    case OpSource:
    case OpSourceContinued:
    case OpSourceExtension:
    case OpModuleProcessed:
    case OpDecorateId:
    case OpDecorateString:
    case OpMemberDecorateString: break;
    default: return false;
  }
  return true;
}

const Instruction& choose_entry_point(const Reader& reader) {
  const std::string& wanted = reader.options.entry_point;
  constexpr std::array models{spv::ExecutionModel::GLCompute, spv::ExecutionModel::Vertex,
                              spv::ExecutionModel::Fragment};
  constexpr std::array stage_names{"compute", "vertex", "fragment"};
  const auto stage = static_cast<std::size_t>(reader.options.stage);
  const spv::ExecutionModel model = models[stage];
  std::vector<const Instruction*> candidates;
  const Instruction* other = nullptr;
  for (const Instruction& inst : reader.binary.declarations) {
    if (inst.op != OpEntryPoint) continue;
    if (static_cast<spv::ExecutionModel>(inst[0]) != model) {
      other = &inst;
    } else if (inst.string(2) == (wanted.empty() ? "main" : wanted)) {
      return inst;
    } else {
      candidates.push_back(&inst);
    }
  }
  if (candidates.size() == 1 && wanted.empty()) return *candidates[0];
  if (!candidates.empty()) {
    const std::string names =
        join(candidates, ", ", [](const Instruction* inst) { return inst->string(2); });
    candidates[0]->refuse(ErrorCode::invalid_argument,
                          wanted.empty()
                              ? text("name one of the entry points {}", names)
                              : text("no entry point is called {}; it has {}", wanted, names));
  }
  if (other == nullptr) refuse_at(5, ErrorCode::invalid_kernel, "the module has no entry point");
  other->refuse(ErrorCode::unsupported,
                text("this is a {} shader, and a {} shader is wanted",
                     name_of(static_cast<spv::ExecutionModel>((*other)[0])), stage_names[stage]));
}

bool has_mode(const Reader& reader, const Instruction& entry, spv::ExecutionMode mode) {
  return std::ranges::any_of(reader.binary.declarations, [&](const Instruction& inst) {
    return inst.op == OpExecutionMode && inst[0] == entry[1] &&
           static_cast<spv::ExecutionMode>(inst[1]) == mode;
  });
}

/// A constant that is decorated as the WorkgroupSize goes before any execution mode.
ir::Size3 find_group_size(Reader& reader, const Instruction& entry,
                          const Instruction* size_constant) {
  ir::Size3 size{};
  if (size_constant != nullptr) {
    reader.current = size_constant;
    const ir::Values& sides = reader.operand(1).scalars;
    if (sides.size() != 3) reader.malformed("a workgroup has three sides");
    for (std::size_t i = 0; i < 3; ++i) {
      size[i] = static_cast<std::uint32_t>(reader.known.get(sides[i]).value_or(0));
    }
    return size;
  }
  for (const Instruction& inst : reader.binary.declarations) {
    if ((inst.op != OpExecutionMode && inst.op != OpExecutionModeId) || inst[0] != entry[1])
      continue;
    const auto mode = static_cast<spv::ExecutionMode>(inst[1]);
    const bool by_id = mode == spv::ExecutionMode::LocalSizeId;
    if (mode != spv::ExecutionMode::LocalSize && !by_id) continue;
    reader.current = &inst;
    for (std::size_t i = 0; i < 3; ++i) {
      size[i] = by_id ? static_cast<std::uint32_t>(reader.constant(inst[2 + i])) : inst[2 + i];
    }
    return size;
  }
  entry.refuse(ErrorCode::invalid_kernel, "it has no workgroup size");
}

}  // namespace

void require_device_addresses(const Reader& reader) {
  if (reader.options.device_addresses) return;
  reader.unsupported("buffer device addresses (GL_EXT_buffer_reference)");
}

/// Ends with the instruction that gave the workgroup's size as the current one.
void read_declarations(Reader& reader) {
  const Instruction& entry = choose_entry_point(reader);
  reader.entry_point = &entry;
  reader.out.description.entry_point = entry.string(2);
  if (!reader.binary.functions.contains(entry[1])) {
    entry.refuse(ErrorCode::invalid_kernel, text("%{} is no function", entry[1]));
  }
  const Instruction* size_constant = nullptr;
  std::vector<const Instruction*> variables;
  for (const Instruction& inst : reader.binary.declarations) {
    reader.current = &inst;
    reader.spend(1);
    if (inst.op == OpVariable) {
      variables.push_back(&inst);
    } else if (read_constant(reader)) {
      if (reader.notes_of(inst[1]).builtin == spv::BuiltIn::WorkgroupSize) size_constant = &inst;
    } else if (!read_annotation(reader) && !read_type(reader) && !read_extended(reader)) {
      reader.unsupported("this declaration");
    }
  }
  for (const Instruction& inst : reader.binary.declarations) {
    if (inst.op == OpTypeForwardPointer && reader.type(inst[0]).element == nullptr) {
      inst.refuse(ErrorCode::invalid_kernel, text("no OpTypePointer defines %{}", inst[0]));
    }
  }
  declare_globals(reader, variables);
  reader.locals.clear();
  reader.out.ports.early_tests = has_mode(reader, entry, spv::ExecutionMode::EarlyFragmentTests);
  const auto [x, y, z] = reader.options.stage == ir::Stage::compute
                             ? find_group_size(reader, entry, size_constant)
                             : ir::Size3{1, 1, 1};
  reader.out.description.group_size = {x, y, z};
}

}  // namespace wavekiln::spirv::reader
