// Declarations are made at first use, so that a module asks only for what it needs.
#include "spirv/writer/memory.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "ir/rewrite.h"
#include "support/math.h"

namespace wavekiln::spirv {
namespace {

using enum spv::Op;
using ir::TypeKind;
using spv::Capability;
using spv::Decoration;
using spv::StorageClass;

DType carrier_of(const ir::Type& scalar) {
  return size_of(scalar.scalar) < 4 ? DType::u32 : scalar.scalar;
}

/// Vectors of `count` from a list of scalars.
Ids group(Assembler& out, const Ids& scalars, DType scalar, std::uint32_t count) {
  Ids vectors;
  for (auto first = scalars.begin(); first != scalars.end(); first += count) {
    vectors.push_back(out.compose(Ids(first, first + count), scalar));
  }
  return vectors;
}

}  // namespace

Memory::Memory(Assembler& out, const ir::Module& module, const Target& target,
               const Interface& layout)
    : out_(out), module_(module), layout_(layout) {
  const bool wants_shared_views = find_whole_accesses();
  if (wants_shared_views && target.explicit_shared_layout) lay_out_shared_arrays(target);
  for (std::size_t i = 0; i < module.params.size(); ++i) {
    const ir::Param& param = module.params[i];
    if (layout.slots[i].kind != SlotKind::buffer) continue;
    paths_[param.value].root =
        &(roots_[param.value] = {module.type(param.value).element, StorageClass::StorageBuffer,
                                 true, &param, &layout.slots[i]});
  }
}

/// Gives whether shared memory has wide accesses of another kind too.
bool Memory::find_whole_accesses() {
  const ir::ValueMap<const ir::Inst*> definitions = ir::find_definitions(module_);
  bool others = false;
  ir::for_each_inst(module_.body, [&](const ir::Inst& inst) {
    if (inst.op != ir::Op::load && inst.op != ir::Op::store) return;
    const ir::ValueId value = inst.op == ir::Op::load ? inst.result() : inst.operands[1];
    const std::uint32_t width = module_.type(value).width();
    const ir::Type& pointer = module_.type(inst.operands[0]);
    if (width == 1 || pointer.space == ir::Space::thread) return;
    ir::TypeId whole = pointer.element;
    if (module_.types[whole].kind == TypeKind::scalar) {
      whole = module_.type(definitions.get(inst.operands[0])->operands[0]).element;
    }
    const bool short_enough = width <= 4 && module_.types.size_of(whole) <= widest_access;
    if (module_.types[whole].count == width && short_enough) {
      accessed_whole_.insert(whole);
    } else {
      others |= pointer.space == ir::Space::shared;
    }
  });
  return others;
}

/// With an explicit layout all shared variables start at one address, which is what allows views.
/// It is not used if the padding would not fit.
void Memory::lay_out_shared_arrays(const Target& target) {
  std::uint64_t end = 0;
  ir::for_each_inst(module_.body, [&](const ir::Inst& inst) {
    if (inst.op != ir::Op::variable || module_.type(inst.result()).space != ir::Space::shared)
      return;
    shared_offsets_[inst.result()] = static_cast<std::uint32_t>(end);
    end += round_up(module_.types.size_of(module_.type(inst.result()).element), widest_access);
  });
  if (end > target.max_shared_bytes) shared_offsets_.clear();
}

bool Memory::is_vector(const Root& root, ir::TypeId id, std::uint32_t alignment) const {
  return root.storage != StorageClass::Function && accessed_whole_.contains(id) &&
         std::bit_ceil(module_.types.size_of(id)) <= alignment;
}

/// Of an array's elements, or of one member of a structure. Vulkan aligns both like the widest
/// vector in them, and lets nothing else lie in the padding that this puts at their end.
std::uint32_t Memory::part_alignment(const ir::Type& whole, std::size_t member,
                                     std::uint32_t alignment) const {
  if (whole.kind == TypeKind::array) return std::gcd(alignment, whole.stride);
  const auto [type, offset] = whole.members[member];
  alignment = std::gcd(alignment, offset);
  if (member + 1 == whole.members.size() || accessed_whole_.contains(type)) return alignment;
  const std::uint64_t end = offset + module_.types.size_of(type);
  while (round_up(end, alignment) > whole.members[member + 1].offset) alignment /= 2;
  return alignment;
}

void Memory::decorate_buffers() {
  const bool apart = layout_.overlap == Overlap::none;
  for (const auto& [value, root] : roots_) {
    if (root.param == nullptr) continue;
    // SwiftShader takes NonWritable memory for constant, even if it is Aliased.
    const bool constant =
        module_.type(value).space == ir::Space::uniform || (apart && !root.slot->written);
    const bool alone = constant || (apart && root.variables.size() == 1);
    for (const auto& [type, variable] : root.variables) {
      out_.name(variable, root.param->name);
      out_.bind(variable, root.slot->place);
      out_.decorate(variable, alone ? Decoration::Restrict : Decoration::Aliased);
      if (constant) out_.decorate(variable, Decoration::NonWritable);
      if (root.slot->coherent && !out_.has_vulkan_memory_model())
        out_.decorate(variable, Decoration::Coherent);
    }
  }
}

Id Memory::declare_scalars() {
  Ids members;
  Words offsets;
  std::vector<std::string_view> names;
  for (std::size_t i = 0; i < module_.params.size(); ++i) {
    if (layout_.slots[i].kind != SlotKind::scalar) continue;
    members.push_back(out_.type(carrier_of(module_.type(module_.params[i].value))));
    offsets.push_back(layout_.slots[i].place);
    names.emplace_back(module_.params[i].name);
  }
  const Id block = out_.new_structure(members, offsets);
  out_.decorate(block, Decoration::Block);
  for (std::size_t i = 0; i < names.size(); ++i) {
    out_.name_member(block, i, names[i]);
  }
  if (!layout_.scalars_in_buffer) return out_.variable(StorageClass::PushConstant, block);
  const Id variable = out_.variable(StorageClass::StorageBuffer, block);
  out_.bind(variable, layout_.descriptor_count);
  out_.decorate(variable, Decoration::NonWritable);
  return variable;
}

Id Memory::load_param(std::size_t index) {
  if (scalars_ == 0) scalars_ = declare_scalars();
  const ir::Type& type = module_.type(module_.params[index].value);
  const auto member =
      std::ranges::count(std::span(layout_.slots).first(index), SlotKind::scalar, &Slot::kind);
  const Id carrier = out_.type(carrier_of(type));
  const Id pointer = out_.pointer_type(
      layout_.scalars_in_buffer ? StorageClass::StorageBuffer : StorageClass::PushConstant,
      carrier);
  const Id word = out_.compute(OpLoad, carrier,
                               out_.compute(OpAccessChain, pointer, scalars_, out_.u32(member)));
  if (size_of(type.scalar) >= 4) return word;
  if (type.scalar != DType::f16) return out_.compute(OpUConvert, out_.type(type.scalar), word);
  const Id bits = out_.compute(OpUConvert, out_.type(DType::u16), word);
  return out_.compute(OpBitcast, out_.type(DType::f16), bits);
}

void Memory::variable(const ir::Inst& inst) {
  const ir::Type& pointer = module_.type(inst.result());
  Root& root = roots_[inst.result()];
  root.type = pointer.element;
  root.storage =
      pointer.space == ir::Space::shared ? StorageClass::Workgroup : StorageClass::Function;
  if (const auto offset = shared_offsets_.find(inst.result()); offset != shared_offsets_.end()) {
    root.explicit_layout = true;
    root.offset = offset->second;
  }
  paths_[inst.result()].root = &root;
}

void Memory::step(const ir::Inst& inst, Id index, DType index_type) {
  Path& path = paths_[inst.result()] = paths_[inst.operands[0]];
  path.indices.push_back(index);
  path.last_index_type = index_type;
  const ir::TypeId id = module_.type(inst.operands[0]).element;
  const ir::Type& whole = module_.types[id];
  if (is_vector(*path.root, id, path.alignment)) path.vector_width = whole.count;
  const std::size_t member = inst.op == ir::Op::member ? inst.immediate(0) : 0;
  path.alignment = part_alignment(whole, member, path.alignment);
}

Id Memory::scalar_in(const Root& root, DType scalar, std::uint32_t count) {
  if (root.explicit_layout && size_of(scalar) < 4) {
    const bool byte = size_of(scalar) == 1;
    using enum Capability;
    if (root.param != nullptr) {
      out_.require(byte ? StorageBuffer8BitAccess : StorageBuffer16BitAccess);
    } else {
      out_.require(byte ? WorkgroupMemoryExplicitLayout8BitAccessKHR
                        : WorkgroupMemoryExplicitLayout16BitAccessKHR);
    }
  }
  return out_.type(scalar, count);
}

Id Memory::new_structure(const Root& root, const ir::Type& type, std::uint32_t alignment) {
  Ids members;
  Words offsets;
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    members.push_back(type_in(root, type.members[i].type, part_alignment(type, i, alignment)));
    if (root.explicit_layout) offsets.push_back(type.members[i].offset);
  }
  return out_.new_structure(members, offsets);
}

/// The IR's other vectors are declared as arrays, which may have any length and alignment.
Id Memory::type_in(const Root& root, ir::TypeId id, std::uint32_t alignment) {
  const ir::Type& type = module_.types[id];
  if (type.kind == TypeKind::scalar) return scalar_in(root, type.scalar);
  if (type.kind == TypeKind::structure) {
    Id& known = structures_[{&root, id, alignment}];
    if (known == 0) known = new_structure(root, type, alignment);
    return known;
  }
  const bool is_array = type.kind == TypeKind::array;
  const DType scalar = is_array ? module_.types[type.element].scalar : type.scalar;
  if (is_vector(root, id, alignment)) return scalar_in(root, scalar, type.count);
  const auto stride = is_array ? type.stride : static_cast<std::uint32_t>(size_of(scalar));
  const Id element = is_array ? type_in(root, type.element, part_alignment(type, 0, alignment))
                              : scalar_in(root, scalar);
  return out_.array_type(element, type.count, root.explicit_layout ? stride : 0);
}

/// The variable that holds `root` as `type`. With an explicit layout that is a block: `type` itself
/// if `is_block`, and otherwise one around it.
Id Memory::declare(Root& root, Id type, bool is_block) {
  Id& variable = root.variables[type];
  if (variable != 0) return variable;
  if (!root.explicit_layout) return variable = out_.variable(root.storage, type);

  const Id block = is_block ? type : out_.new_structure({type}, {root.offset});
  out_.decorate(block, Decoration::Block);
  variable = out_.variable(root.storage, block);
  if (root.param == nullptr) {
    out_.decorate(variable, Decoration::Aliased);
    out_.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
  }
  return variable;
}

Id Memory::add_to_index(Id index, DType type, std::uint32_t amount) {
  if (amount == 0) return index;
  return out_.compute(OpIAdd, out_.type(type), index, out_.constant(type, amount));
}

/// In Vulkan's memory model, barriers order only the accesses that say so.
Words Memory::access(ir::ValueId pointer) const {
  const Root& root = *paths_.get(pointer).root;
  const bool handed_on =
      root.slot != nullptr ? root.slot->coherent : root.storage == StorageClass::Workgroup;
  if (!handed_on || !out_.has_vulkan_memory_model()) return {};
  return words(spv::MemoryAccessMask::NonPrivatePointer);
}

Id Memory::chain(Root& root, Ids indices, Id pointee) {
  // A run-time array may only be a member of the block itself.
  const bool is_block =
      root.param != nullptr && module_.types[root.type].kind == TypeKind::structure;
  if (root.explicit_layout && !is_block) indices.insert(indices.begin(), out_.u32(0));
  const Id variable = declare(root, type_in(root, root.type, widest_access), is_block);
  if (indices.empty()) return variable;
  return out_.compute(OpAccessChain, out_.pointer_type(root.storage, pointee), variable, indices);
}

std::optional<Id> Memory::vector_address(ir::ValueId pointer, const ir::Type& type) {
  Path path = paths_[pointer];
  if (path.vector_width == type.width()) {
    path.indices.pop_back();  // Only from the first element is there room for all of them.
  } else if (!is_vector(*path.root, module_.type(pointer).element, path.alignment)) {
    return std::nullopt;
  }
  return chain(*path.root, path.indices, out_.type(type.scalar, type.width()));
}

/// Of a vector's element, or of a scalar's neighbour.
Id Memory::scalar_address(ir::ValueId pointer, std::uint32_t element) {
  Path path = paths_[pointer];
  const ir::Type& pointee = module_.types[module_.type(pointer).element];
  if (pointee.kind == TypeKind::vector) {
    path.indices.push_back(out_.u32(element));
  } else if (element != 0) {
    path.indices.back() = add_to_index(path.indices.back(), path.last_index_type, element);
  }
  return chain(*path.root, path.indices, out_.type(pointee.scalar));
}

Id Memory::address(ir::ValueId pointer) { return scalar_address(pointer, 0); }

/// Nothing, if the access has to be made a scalar at a time.
std::optional<Memory::Chunk> Memory::chunk_for(ir::ValueId pointer, const ir::Type& type) const {
  const Path path = paths_.get(pointer);
  const ir::Type& array = module_.types[path.root->type];
  if (type.width() == 1 || !std::has_single_bit(type.width()) || !path.root->explicit_layout ||
      array.kind != TypeKind::array || path.indices.size() != 1) {
    return std::nullopt;
  }
  const auto size = static_cast<std::uint32_t>(size_of(type.scalar));
  const std::uint32_t bytes = std::min(type.width() * size, widest_access);
  const bool of_vectors = module_.types[array.element].kind == TypeKind::vector;
  if (of_vectors && array.stride % bytes != 0) return std::nullopt;
  // SPIR-V's vectors have at most four elements, so more travel packed in words.
  if (bytes / size > 4) return Chunk{DType::u32, bytes / 4, bytes};
  return Chunk{type.scalar, bytes / size, bytes};
}

Id Memory::chunk_address(ir::ValueId pointer, const Chunk& chunk, std::uint32_t number) {
  const Path& path = paths_[pointer];
  Root* const root = path.root;
  const DType index_type = path.last_index_type;
  const ir::Type& array = module_.types[root->type];
  Id index = path.indices[0];
  if (array.stride < chunk.bytes) {
    index = out_.compute(OpShiftRightLogical, out_.type(index_type), index,
                         out_.u32(std::countr_zero(chunk.bytes / array.stride)));
  } else if (array.stride > chunk.bytes) {
    index = out_.compute(OpIMul, out_.type(index_type), index,
                         out_.constant(index_type, array.stride / chunk.bytes));
  }
  index = add_to_index(index, index_type, number);

  const Id vector = scalar_in(*root, chunk.scalar, chunk.count);
  const auto length =
      static_cast<std::uint32_t>(ceil_div(module_.types.size_of(root->type), chunk.bytes));
  const Id view = declare(*root, out_.array_type(vector, length, chunk.bytes), false);
  const Id first_member = out_.u32(0);
  return out_.compute(OpAccessChain, out_.pointer_type(root->storage, vector), view, first_member,
                      index);
}

Ids Memory::load(ir::ValueId pointer, const ir::Type& type) {
  if (const std::optional<Id> whole = vector_address(pointer, type)) {
    const Id vector =
        out_.compute(OpLoad, out_.type(type.scalar, type.width()), *whole, access(pointer));
    return out_.split(vector, type.scalar, type.width());
  }
  Ids scalars;
  const std::optional<Chunk> chunk = chunk_for(pointer, type);
  const auto per_word = static_cast<std::uint32_t>(4 / size_of(type.scalar));
  for (std::uint32_t i = 0; scalars.size() < type.width(); ++i) {
    if (!chunk) {
      scalars.push_back(out_.compute(OpLoad, out_.type(type.scalar), scalar_address(pointer, i),
                                     access(pointer)));
      continue;
    }
    const Id address = chunk_address(pointer, *chunk, i);
    const Id vector =
        out_.compute(OpLoad, out_.type(chunk->scalar, chunk->count), address, access(pointer));
    for (const Id part : out_.split(vector, chunk->scalar, chunk->count)) {
      if (chunk->scalar == type.scalar) {
        scalars.push_back(part);
      } else {
        const Id unpacked = out_.compute(OpBitcast, out_.type(type.scalar, per_word), part);
        scalars = words(scalars, out_.split(unpacked, type.scalar, per_word));
      }
    }
  }
  return scalars;
}

void Memory::store(ir::ValueId pointer, const ir::Type& type, const Ids& scalars) {
  if (const std::optional<Id> whole = vector_address(pointer, type)) {
    return out_.emit(OpStore, *whole, out_.compose(scalars, type.scalar), access(pointer));
  }
  const std::optional<Chunk> chunk = chunk_for(pointer, type);
  Ids parts = scalars;
  if (chunk && chunk->scalar != type.scalar) {
    parts = group(out_, parts, type.scalar, static_cast<std::uint32_t>(4 / size_of(type.scalar)));
    for (Id& part : parts) part = out_.compute(OpBitcast, out_.type(chunk->scalar), part);
  }
  if (chunk) parts = group(out_, parts, chunk->scalar, chunk->count);
  for (std::uint32_t i = 0; i < parts.size(); ++i) {
    out_.emit(OpStore, chunk ? chunk_address(pointer, *chunk, i) : scalar_address(pointer, i),
              parts[i], access(pointer));
  }
}

}  // namespace wavekiln::spirv
