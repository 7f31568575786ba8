// Encoding and interning.
#include "spirv/writer/assembler.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>

#include <algorithm>
#include <bit>
#include <climits>

#include "support/error.h"

namespace wavekiln::spirv {

using spv::Op;

namespace {

/// Names are only for people, and an instruction's length is limited.
constexpr std::size_t longest_name = 1024;

/// What comes with a capability. The extension is needed before SPIR-V 1.`core_in`.
struct Companions {
  spv::Capability capability;
  std::string_view feature;
  std::string_view extension;
  unsigned core_in = UINT_MAX;
};

using spv::Capability;
constexpr auto companions = std::to_array<Companions>({
    {Capability::Int8, "shaderInt8"},
    {Capability::Int16, "shaderInt16"},
    {Capability::Int64, "shaderInt64"},
    {Capability::Float16, "shaderFloat16"},
    {Capability::Float64, "shaderFloat64"},
    {Capability::StorageBuffer8BitAccess, "storageBuffer8BitAccess", "SPV_KHR_8bit_storage", 5},
    {Capability::StorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {Capability::StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"},
    {Capability::StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"},
    {Capability::SignedZeroInfNanPreserve, {}, "SPV_KHR_float_controls", 4},
    {Capability::DenormPreserve, {}, "SPV_KHR_float_controls", 4},
    {Capability::RoundingModeRTE, {}, "SPV_KHR_float_controls", 4},
    {Capability::AtomicFloat32AddEXT, {}, "SPV_EXT_shader_atomic_float_add"},
    {Capability::AtomicFloat64AddEXT, {}, "SPV_EXT_shader_atomic_float_add"},
    {Capability::WorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout",
     "SPV_KHR_workgroup_memory_explicit_layout"},
    {Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
     "workgroupMemoryExplicitLayout8BitAccess"},
    {Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
     "workgroupMemoryExplicitLayout16BitAccess"},
    {Capability::CooperativeMatrixKHR, {}, "SPV_KHR_cooperative_matrix"},
    {Capability::BFloat16TypeKHR, {}, "SPV_KHR_bfloat16"},
    {Capability::TensorAddressingNV, {}, "SPV_NV_tensor_addressing"},
    {Capability::CooperativeMatrixTensorAddressingNV, {}, "SPV_NV_cooperative_matrix2"},
    {Capability::CooperativeMatrixPerElementOperationsNV, {}, "SPV_NV_cooperative_matrix2"},
});

/// The bytes of the UTF-8 character that `source` starts with; 0 if it starts with none, or with 0.
std::size_t character_length(std::string_view source) {
  const auto first = static_cast<unsigned char>(source[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length == 0) return first != 0 ? 1 : 0;
  if (length == 1 || length > 4 || length > source.size()) return 0;
  std::uint32_t code = first & (0x7FU >> length);
  for (const char byte : source.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3FU);
  }
  constexpr std::array<std::uint32_t, 3> least{0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least.at(length - 2) && code <= 0x10FFFF && !surrogate ? length : 0;
}

Words value_words(DType scalar, std::uint64_t bits) {
  return size_of(scalar) == 8 ? words(bits, bits >> 32) : words(bits);
}

}  // namespace

std::string well_formed(std::string_view source) {
  std::string plain;
  while (!source.empty()) {
    const std::size_t length = character_length(source);
    plain += length != 0 ? std::string(source.substr(0, length))
                         : text("<{:02X}>", static_cast<unsigned char>(source[0]));
    source.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return plain;
}

Words literal(std::string_view source) {
  const std::string plain = well_formed(source);
  Words packed(plain.size() / 4 + 1);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    packed[i / 4] |= Word{static_cast<unsigned char>(plain[i])} << (i % 4 * 8);
  }
  return packed;
}

Assembler::Assembler(const Target& target, bool vulkan_memory_model)
    : minor_version_(target.minor_version),
      debug_info_(target.debug_info),
      vulkan_memory_model_(vulkan_memory_model) {
  require(spv::Capability::Shader);
  if (vulkan_memory_model) require(spv::Capability::VulkanMemoryModel);
  append(Section::imports, Op::OpExtInstImport,
         words(standard_functions_, literal("GLSL.std.450")));
  append(Section::memory_model, Op::OpMemoryModel,
         words(spv::AddressingModel::Logical,
               vulkan_memory_model ? spv::MemoryModel::Vulkan : spv::MemoryModel::GLSL450));
}

void Assembler::append(Section section, Op op, const Words& operands) {
  const std::size_t count = operands.size() + 1;
  if (count > UINT16_MAX) {
    fail(ErrorCode::limit_exceeded, "a SPIR-V instruction holds {} words, but the kernel needs {}",
         UINT16_MAX, count);
  }
  if (op == Op::OpLabel) line_.clear();
  Words& list = sections_.at(static_cast<std::size_t>(section));
  list.push_back(static_cast<Word>(count) << spv::WordCountShift | static_cast<Word>(op));
  list.insert(list.end(), operands.begin(), operands.end());
}

void Assembler::write_helper(const std::function<void()>& write) {
  Words& code = sections_.at(static_cast<std::size_t>(Section::code));
  Words& helpers = sections_.at(static_cast<std::size_t>(Section::helpers));
  code.swap(helpers);
  write();
  code.swap(helpers);
  line_.clear();
}

void Assembler::print(std::string_view format, const Ids& arguments) {
  if (print_functions_ == 0) {
    if (minor_version_ < 6) require_extension("SPV_KHR_non_semantic_info");
    print_functions_ = new_id();
    append(Section::imports, Op::OpExtInstImport,
           words(print_functions_, literal("NonSemantic.DebugPrintf")));
  }
  const Id string = new_id();
  append(Section::strings, Op::OpString, words(string, literal(format)));
  compute(Op::OpExtInst, unique_type(Op::OpTypeVoid, {}), print_functions_,
          NonSemanticDebugPrintfDebugPrintf, string, arguments);
}

Id Assembler::compose(const Ids& scalars, DType scalar) {
  const auto count = static_cast<std::uint32_t>(scalars.size());
  return count == 1 ? scalars[0] : compute(Op::OpCompositeConstruct, type(scalar, count), scalars);
}

Ids Assembler::split(Id vector, DType scalar, std::uint32_t count) {
  if (count == 1) return {vector};
  Ids scalars;
  for (std::uint32_t i = 0; i < count; ++i) {
    scalars.push_back(compute(Op::OpCompositeExtract, type(scalar), vector, i));
  }
  return scalars;
}

void Assembler::require(spv::Capability capability) {
  if (!capabilities_.insert(capability).second) return;
  append(Section::capabilities, Op::OpCapability, words(capability));
  const auto* const row = std::ranges::find(companions, capability, &Companions::capability);
  if (row == companions.end()) return;
  if (!row->feature.empty()) require_feature(std::string(row->feature));
  if (!row->extension.empty() && minor_version_ < row->core_in) require_extension(row->extension);
}

void Assembler::require_extension(std::string_view extension) {
  if (extensions_.insert(extension).second) {
    append(Section::extensions, Op::OpExtension, literal(extension));
  }
}

void Assembler::bind(Id variable, std::uint32_t binding) {
  decorate(variable, spv::Decoration::DescriptorSet, 0);
  decorate(variable, spv::Decoration::Binding, binding);
}

void Assembler::name(Id target, std::string_view source) {
  if (debug_info_ == DebugInfo::none) return;
  append(Section::names, Op::OpName, words(target, literal(source.substr(0, longest_name))));
}

void Assembler::name_member(Id structure, std::size_t member, std::string_view source) {
  if (debug_info_ == DebugInfo::none) return;
  append(Section::names, Op::OpMemberName,
         words(structure, member, literal(source.substr(0, longest_name))));
}

void Assembler::line(const SourceLine& where) {
  if (debug_info_ != DebugInfo::lines || where.line == 0) return;
  const Words path = literal(where.file);
  const auto [file, added] = intern(words(Op::OpString, path));
  if (added) {
    append(Section::strings, Op::OpString, words(file, path));
    append(Section::strings, Op::OpSource, words(spv::SourceLanguage::Unknown, 0, file));
  }
  const Words operands{file, where.line, 0};
  if (std::exchange(line_, operands) != operands) emit(Op::OpLine, operands);
}

std::pair<Id, bool> Assembler::intern(Words key) {
  const auto [entry, added] = interned_.try_emplace(std::move(key));
  if (added) entry->second = new_id();
  return {entry->second, added};
}

Id Assembler::unique_type(Op op, const Words& operands) {
  const auto [id, added] = intern(words(op, operands));
  if (added) append(Section::declarations, op, words(id, operands));
  return id;
}

Id Assembler::type(DType scalar, std::uint32_t count) {
  if (count > 1) return unique_type(Op::OpTypeVector, {type(scalar), count});
  ensure(scalar != DType::bf16, "bf16 has been lowered");
  scalars_.insert(scalar);
  if (scalar == DType::boolean) return unique_type(Op::OpTypeBool, {});
  const std::size_t bits = size_of(scalar) * 8;
  using enum spv::Capability;
  if (bits == 8) require(Int8);
  if (bits == 16) require(is_float(scalar) ? Float16 : Int16);
  if (bits == 64) require(is_float(scalar) ? Float64 : Int64);
  return is_float(scalar) ? unique_type(Op::OpTypeFloat, words(bits))
                          : unique_type(Op::OpTypeInt, words(bits, 0));
}

Id Assembler::pointer_type(spv::StorageClass storage, Id pointee) {
  return unique_type(Op::OpTypePointer, words(storage, pointee));
}

Id Assembler::array_type(Id element, std::uint32_t count, std::uint32_t stride) {
  const auto [id, added] = intern(words(Op::OpTypeArray, element, count, stride));
  if (!added) return id;
  if (count == 0) {
    append(Section::declarations, Op::OpTypeRuntimeArray, {id, element});
  } else {
    append(Section::declarations, Op::OpTypeArray, {id, element, u32(count)});
  }
  if (stride != 0) decorate(id, spv::Decoration::ArrayStride, stride);
  return id;
}

Id Assembler::new_structure(const Ids& members, const Words& offsets) {
  const Id id = new_id();
  append(Section::declarations, Op::OpTypeStruct, words(id, members));
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    append(Section::decorations, Op::OpMemberDecorate,
           words(id, i, spv::Decoration::Offset, offsets[i]));
  }
  return id;
}

Id Assembler::constant(DType scalar, std::uint64_t bits) {
  Op op = Op::OpConstant;
  Words value = value_words(scalar, bits);
  if (scalar == DType::boolean) {
    op = bits != 0 ? Op::OpConstantTrue : Op::OpConstantFalse;
    value.clear();
  }
  return unique_constant(op, type(scalar), value);
}

Id Assembler::unique_constant(Op op, Id type, const Words& operands) {
  const auto [id, added] = intern(words(op, type, operands));
  if (added) append(Section::declarations, op, words(type, id, operands));
  return id;
}

Id Assembler::specialisation_constant(DType scalar, std::uint32_t number,
                                      std::uint64_t default_bits) {
  const Id type_id = type(scalar);
  const Id id = new_id();
  append(Section::declarations, Op::OpSpecConstant,
         words(type_id, id, value_words(scalar, default_bits)));
  decorate(id, spv::Decoration::SpecId, number);
  return id;
}

Id Assembler::variable(spv::StorageClass storage, Id pointee) {
  const bool local = storage == spv::StorageClass::Function;
  const Id id = new_id();
  append(local ? Section::function_start : Section::declarations, Op::OpVariable,
         words(pointer_type(storage, pointee), id, storage));
  // Before SPIR-V 1.4 an entry point lists only its inputs and outputs.
  if (minor_version_ >= 4 ? !local : storage == spv::StorageClass::Input) globals_.push_back(id);
  return id;
}

Words Assembler::finish() const {
  const Word version = 1U << 16 | minor_version_ << 8;
  constexpr Word unregistered_generator = 0;
  Words module{spv::MagicNumber, version, unregistered_generator, bound_, 0};
  for (const Words& section : sections_)
    module.insert(module.end(), section.begin(), section.end());
  return module;
}

}  // namespace wavekiln::spirv
