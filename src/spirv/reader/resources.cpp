// Parameters are made at first use, so a launch needs only what the code can reach.
#include "spirv/reader/resources.h"

#include <algorithm>
#include <bit>
#include <set>

#include "spirv/reader/descriptors.h"
#include "spirv/reader/limits.h"
#include "support/math.h"

namespace wavekiln::spirv::reader {
namespace {

using spv::StorageClass;

bool is_buffer(ShaderBindingKind kind) { return kind <= ShaderBindingKind::uniform_buffer; }

/// As the shader's source spells it, as nearly as the module tells.
std::string name_of_block(const Notes& variable, const Type& block) {
  const std::string& outer = variable.name.empty() ? block.notes->name : variable.name;
  if (block.members.size() != 1 || block.members[0].notes->name.empty()) return outer;
  return (outer.empty() ? "" : outer + ".") + block.members[0].notes->name;
}

void check_block(const Reader& reader, const Type& block) {
  if (block.kind != Kind::structure || !block.has_layout()) {
    reader.malformed("its type is no structure of numbers");
  }
  reader.limit(block.bytes, limits::block_bytes, "bytes in the fixed part of a block");
}

void describe_buffer(const Reader& reader, const Notes& notes, const Type& block,
                     ShaderBinding& into) {
  check_block(reader, block);
  const bool storage =
      reader.result_type().storage == StorageClass::StorageBuffer || block.notes->buffer_block;
  into.name = name_of_block(notes, block);
  into.kind = storage ? ShaderBindingKind::storage_buffer : ShaderBindingKind::uniform_buffer;
  into.read_only = !storage || notes.read_only ||
                   std::ranges::all_of(block.members, [](auto& it) { return it.notes->read_only; });
  into.fixed_bytes = block.bytes;
  if (block.open) into.element_bytes = block.members.back().type->notes->array_stride;
  into.dtype = block.only_scalar();
}

void describe_handle(const Reader& reader, const Notes& notes, const Type& type,
                     ShaderBinding& into) {
  into.name = notes.name;
  if (type.kind == Kind::sampler) {
    into.kind = ShaderBindingKind::sampler;
    return;
  }
  if (type.kind != Kind::image && type.kind != Kind::sampled_image) {
    reader.unsupported("uniforms outside a block");
  }
  const Type& image = type.kind == Kind::image ? type : *type.element;
  const bool storage = (*image.declaration)[6] == 2;
  into.kind = type.kind == Kind::sampled_image ? ShaderBindingKind::image_with_sampler
              : storage                        ? ShaderBindingKind::storage_image
                                               : ShaderBindingKind::sampled_image;
  into.read_only = into.kind != ShaderBindingKind::storage_image || notes.read_only;
  into.dtype = image.scalar;
  into.format = format_of(image);
  into.dimensions = dimensions_of(image);
}

ShaderBinding describe_variable(Reader& reader) {
  const Notes& notes = reader.notes_of(reader.word(1));
  if (!notes.binding) reader.malformed("it has no Binding");
  ShaderBinding resource{.set = notes.set.value_or(0), .binding = *notes.binding};
  const Type* type = reader.result_type().element;
  if (type->kind == Kind::array) {
    check_descriptor_count(reader, resource, type->count);
    resource.count = type->count;
    type = type->element;
  }
  reader.spend(256 + type->members.size());
  if (reader.result_type().storage == StorageClass::UniformConstant) {
    describe_handle(reader, notes, *type, resource);
  } else {
    describe_buffer(reader, notes, *type, resource);
  }
  return resource;
}

/// An image and a sampler on one binding are the halves of a combined one.
void merge_alias(ShaderBinding& into, ShaderBinding alias) {
  using enum ShaderBindingKind;
  if (into.kind == sampler) std::swap(into, alias);
  if (into.kind == sampled_image && (alias.kind == sampler || alias.kind == image_with_sampler)) {
    into.kind = image_with_sampler;
  }
  if (into.count != 0) into.count = alias.count == 0 ? 0 : std::max(into.count, alias.count);
  into.read_only &= alias.read_only;
  into.fixed_bytes = std::max(into.fixed_bytes, alias.fixed_bytes);
  if (into.element_bytes == 0) into.element_bytes = alias.element_bytes;
  if (is_buffer(into.kind) && into.dtype != alias.dtype) into.dtype.reset();
}

void describe_push_constants(Reader& reader) {
  const Type& block = *reader.result_type().element;
  check_block(reader, block);
  reader.limit(block.bytes, limits::push_bytes, "bytes of push constants");
  ShaderInterface& description = reader.out.description;
  if (block.bytes <= description.push_bytes) return;  // Another entry point's.
  description.push_bytes = static_cast<std::uint32_t>(block.bytes);
  description.push_constants.clear();
  for (const Member& member : block.members) {
    reader.spend(64);
    description.push_constants.push_back({member.notes->name, member.notes->offset.value_or(0),
                                          static_cast<std::uint32_t>(bytes_of(member)),
                                          member.type->only_scalar()});
  }
}

ir::ValueId push_parameter(Reader& reader, std::uint32_t offset) {
  ir::ValueId& word = reader.push_words[offset];
  if (word != ir::no_value) return word;
  std::string name = text("push constants at {}", offset);
  for (const ShaderPushConstant& member : reader.out.description.push_constants) {
    if (member.offset == offset && !member.name.empty()) name = member.name;
  }
  add_parameter(reader, ir::u32_type, name, {.kind = Source::Kind::push_word, .offset = offset});
  return word = reader.out.module.params.back().value;
}

/// For an index that is no constant, each thread gets a copy of the words.
ir::ValueId push_array(Reader& reader) {
  if (reader.push_array != ir::no_value) return reader.push_array;
  ir::Builder& start = reader.prologue;
  const std::uint32_t words = std::max(ceil_div(reader.out.description.push_bytes, 4), 1U);
  const ir::TypeId type = start.types().array(ir::u32_type, words);
  reader.push_array = start.emit(ir::Op::variable, start.types().pointer(ir::Space::thread, type),
                                 {}, {0, 1 + reader.add_text("the push constants")});
  for (std::uint32_t i = 0; i < words; ++i) {
    start.store(start.element(reader.push_array, start.u32(i)), push_parameter(reader, 4 * i));
  }
  reader.out.push_bytes_read = reader.out.description.push_bytes;
  return reader.push_array;
}

}  // namespace

void declare_globals(Reader& reader, std::span<const Instruction* const> variables) {
  std::vector<ShaderBinding>& resources = reader.out.description.bindings;
  std::map<std::tuple<std::uint32_t, std::uint32_t, bool>, std::size_t> places;
  for (const Instruction* variable : variables) {
    reader.current = variable;
    const Id id = reader.word(1);
    if (reader.result_type().kind != Kind::pointer) reader.malformed("its type is no pointer");
    if (reader.values.contains(id) || !reader.globals.emplace(id, variable).second) {
      reader.malformed("%{} is defined twice", id);
    }
    const StorageClass storage = reader.result_type().storage;
    if (storage == StorageClass::PushConstant) describe_push_constants(reader);
    if (storage != StorageClass::Uniform && storage != StorageClass::StorageBuffer &&
        storage != StorageClass::UniformConstant) {
      continue;
    }
    ShaderBinding resource = describe_variable(reader);
    const auto [place, added] = places.try_emplace(
        {resource.set, resource.binding, is_buffer(resource.kind)}, resources.size());
    reader.resource_of[id] = place->second;
    if (added) {
      resources.push_back(std::move(resource));
    } else {
      merge_alias(resources[place->second], std::move(resource));
    }
  }
}

std::string label_of(const ShaderBinding& binding, std::uint32_t element) {
  std::string place = binding.set == 0 ? text("binding {}", binding.binding)
                                       : text("binding {}.{}", binding.set, binding.binding);
  if (binding.count != 1) place += text("[{}]", element);
  return binding.name.empty() ? place : text("{} ({})", binding.name, place);
}

std::size_t add_parameter(Reader& reader, ir::TypeId type, std::string name, Source source) {
  reader.spend(64);
  const bool is_scalar = reader.out.module.types[type].kind == ir::TypeKind::scalar;
  reader.out.module.add_param(type, std::move(name), !is_scalar);
  reader.out.sources.push_back(source);
  return reader.out.sources.size() - 1;
}

std::size_t buffer_parameter(Reader& reader, const Object& buffer, std::uint32_t element,
                             DType scalar, bool exact) {
  constexpr auto kind = Source::Kind::buffer;
  const auto first = reader.parameters.lower_bound({buffer.resource, element, kind, DType{}});
  const auto last = reader.parameters.lower_bound({buffer.resource, element + 1, kind, DType{}});
  for (auto view = first; view != last; ++view) {
    const DType held = std::get<DType>(view->first);
    if (exact ? held == scalar : size_of(held) == size_of(scalar)) return view->second;
  }
  ir::Types& types = reader.builder.types();
  const std::string name = label_of(reader.binding(buffer.resource), element);
  const std::size_t index = add_parameter(
      reader, types.pointer(ir::Space::global, types.array(ir::scalar_type(scalar), 0)), name,
      {kind, buffer.resource, element});
  add_parameter(reader, ir::u32_type, name + " size",
                {Source::Kind::buffer_size, buffer.resource, element});
  return reader.parameters[{buffer.resource, element, kind, scalar}] = index;
}

ir::ValueId memory_at(Reader& reader, Term address, DType scalar) {
  if (scalar == DType::boolean) reader.malformed("a buffer cannot hold a boolean");
  const auto [entry, added] = reader.memory_parameters.try_emplace(scalar);
  if (added) {
    ir::Types& types = reader.builder.types();
    const ir::TypeId rows = types.array(types.array(ir::scalar_type(scalar), 1), 0);
    entry->second = add_parameter(reader, types.pointer(ir::Space::global, rows),
                                  "a buffer reached by address", {Source::Kind::memory});
  }
  const Term row = address >> std::countr_zero(size_of(scalar));
  return reader.builder.element(reader.out.module.params[entry->second].value, row.id());
}

std::size_t handle_parameter(Reader& reader, const Object& handle, std::uint32_t element,
                             Source::Kind kind, ir::TypeId type) {
  const auto [entry, added] = reader.parameters.try_emplace(
      {handle.resource, element, kind, reader.builder.types()[type].scalar});
  if (added) {
    entry->second = add_parameter(reader, type, label_of(reader.binding(handle.resource), element),
                                  {kind, handle.resource, element});
  }
  return entry->second;
}

void settle_writes(Reader& reader) {
  std::vector<ir::Param>& params = reader.out.module.params;
  std::set<std::pair<std::size_t, std::uint32_t>> written;
  for (const bool marking : {false, true}) {
    for (std::size_t i = 0; i < params.size(); ++i) {
      const Source& source = reader.out.sources[i];
      if (source.kind == Source::Kind::memory) params[i].read_only = false;
      if (source.kind != Source::Kind::buffer) continue;
      if (!params[i].read_only) written.emplace(source.resource, source.element);
      if (marking) params[i].read_only = !written.contains({source.resource, source.element});
    }
  }
  std::set<ir::ValueId> writable;
  for (const ir::Param& param : params) {
    if (!param.read_only) writable.insert(param.value);
  }
  ir::for_each_inst(reader.out.module.body, [&](const ir::Inst& inst) {
    if (inst.op == ir::Op::image_sample && writable.contains(inst.operands[0])) {
      reader.malformed("it both samples and writes one image");
    }
  });
}

Term push_word(Reader& reader, const Offset& offset, std::size_t bytes) {
  if (offset.steps.empty() && offset.constant < reader.out.description.push_bytes) {
    const auto at = static_cast<std::uint32_t>(offset.constant);
    reader.out.push_bytes_read =
        std::max(reader.out.push_bytes_read, at + static_cast<std::uint32_t>(bytes));
    return reader.term(push_parameter(reader, at / 4 * 4));
  }
  ir::Builder& builder = reader.builder;
  const Term index = reader.term(offset.emit(builder)) >> 2;
  return reader.term(builder.load(builder.element(push_array(reader), index.id())));
}

}  // namespace wavekiln::spirv::reader
