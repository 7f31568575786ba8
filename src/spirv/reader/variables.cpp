// Local, private and shared variables, and inputs and outputs, which are private ones too.
#include "spirv/reader/variables.h"

#include <algorithm>
#include <bit>

#include "spirv/reader/limits.h"
#include "spirv/reader/memory.h"
#include "spirv/reader/stages.h"
#include "support/math.h"

namespace wavekiln::spirv::reader {
namespace {

using spv::StorageClass;
using Home = Object::Home;

/// An array unless `count` is 0.
ir::ValueId declare(Reader& reader, ir::Space space, DType scalar, std::uint64_t count,
                    const std::string& name) {
  reader.limit(count, limits::variable_scalars, "scalars in one variable");
  reader.variable_scalars += count;
  reader.limit(reader.variable_scalars, limits::all_variable_scalars, "scalars in all variables");
  ir::Types& types = reader.builder.types();
  ir::TypeId type = ir::scalar_type(scalar);
  if (count != 0) type = types.array(type, static_cast<std::uint32_t>(count));
  const bool shared = space == ir::Space::shared;
  return reader.builder.emit(ir::Op::variable, types.pointer(space, type), {},
                             {shared ? 16U : 0U, name.empty() ? 0 : 1 + reader.add_text(name)});
}

/// `count` is how many of `type` there are, or 0 outside any array.
void declare_leaves(Reader& reader, Object& object, ir::Space space, const Type& type,
                    std::uint64_t count, const std::string& name) {
  reader.spend(1 + name.size() / 16);
  if (type.leaves == 0) return;
  if (type.kind == Kind::structure) {
    for (const Member& member : type.members) {
      const bool named = !name.empty() && !member.notes->name.empty();
      declare_leaves(reader, object, space, *member.type, count,
                     named ? name + "." + member.notes->name : name);
    }
  } else if (type.kind == Kind::pointer) {
    declare_leaves(reader, object, space, *type.held_as, count, name);
  } else if (type.kind != Kind::scalar) {
    if (type.count == 0) reader.malformed("it holds an array whose length is not positive");
    declare_leaves(reader, object, space, *type.element,
                   std::max<std::uint64_t>(count, 1) * type.count, name);
  } else {
    const bool shared = space == ir::Space::shared;
    if (shared && count == 0) count = 1;
    DType scalar = type.scalar;
    if (scalar == DType::boolean && count != 0) scalar = DType::u32;
    // A float's minimum or maximum is a loop around compare_exchange, which takes integers.
    if (shared && reader.has_float_extreme_atomics) scalar = integer_of_size(size_of(scalar));
    object.leaves.push_back(declare(reader, space, scalar, count, name));
  }
}

Value pointer_to(Reader& reader, Object object) {
  reader.spend(16 + object.name.size() / 16);
  const Type& type = reader.result_type();
  object.variable = reader.word(1);
  Pointer pointer{.object = &reader.objects.emplace_back(std::move(object)), .type = type.element};
  pointer.is_volatile = reader.notes_of(reader.word(1)).is_volatile;
  return {&type, {}, {pointer}};
}

Value own_variable(Reader& reader, ir::Space space) {
  const Type& type = *reader.result_type().element;
  if (!type.is_data || type.open) reader.malformed("a variable cannot have its type");
  reader.limit(type.scalars, limits::variable_scalars, "scalars in one variable");
  Object object{Home::leaves, reader.notes_of(reader.word(1)).name};
  declare_leaves(reader, object, space, type, 0, object.name);
  return pointer_to(reader, std::move(object));
}

/// The threads share the work, and wait until it is done.
void clear_shared(Reader& reader, const ir::Values& arrays) {
  ir::Builder& builder = reader.builder;
  for (const ir::ValueId array : arrays) {
    const ir::Type& type = builder.types()[builder.type(array).element];
    const ir::ValueId first = builder.builtin(ir::Builtin::local_index);
    const ir::ValueId end = builder.u32(type.count);
    builder.for_loop(first, end, builder.u32(reader.out.module.group_threads()), {},
                     [&](ir::ValueId index, const ir::Values&) {
                       const ir::ValueId zero = builder.constant_bits(type.element, 0);
                       builder.store(builder.element(array, index), zero);
                       return ir::Values{};
                     });
  }
  builder.barrier();
}

/// The scalar that memory which is seen as all of these is made of.
DType common_unit(std::uint32_t scalar_mask, bool as_bits) {
  const DType smallest = smallest_scalar(scalar_mask);
  return std::has_single_bit(scalar_mask) && !as_bits ? smallest
                                                      : integer_of_size(size_of(smallest));
}

/// Shared blocks all start at one address. Members that overlap, in whichever block, get one array.
void lay_out_shared_blocks(Reader& reader) {
  struct Extent {
    std::uint64_t end = 0;
    std::uint32_t scalar_mask = 0;
    std::string_view name;
  };
  std::multimap<std::uint64_t, Extent> extents;
  bool cleared = false;
  for (const Instruction& inst : reader.binary.declarations) {
    reader.spend(1);
    if (inst.op != spv::Op::OpVariable) continue;
    const Type& pointer = reader.type(inst[0]);
    if (pointer.storage != StorageClass::Workgroup || !pointer.element->notes->block) continue;
    if (!pointer.element->has_layout() || pointer.element->open) {
      inst.refuse(ErrorCode::invalid_kernel, "its type is no structure of numbers");
    }
    cleared |= inst.size() > 3;
    for (const Member& member : pointer.element->members) {
      reader.spend(16);
      const std::uint64_t begin = member.notes->offset.value_or(0);
      if (bytes_of(member) == 0) continue;
      extents.insert(
          {begin, {begin + bytes_of(member), member.type->scalar_mask, member.notes->name}});
    }
  }
  ir::Values arrays;
  for (auto next = extents.begin(); next != extents.end();) {
    auto [begin, all] = *next;
    for (; next != extents.end() && next->first < all.end; ++next) {
      all.end = std::max(all.end, next->second.end);
      all.scalar_mask |= next->second.scalar_mask;
    }
    const DType unit = common_unit(all.scalar_mask, reader.has_float_extreme_atomics);
    arrays.push_back(declare(reader, ir::Space::shared, unit,
                             ceil_div(all.end - begin, size_of(unit)), std::string(all.name)));
    reader.shared_segments.push_back({begin, all.end, arrays.back()});
  }
  if (cleared) clear_shared(reader, arrays);
}

Value shared_variable(Reader& reader) {
  const Type& type = *reader.result_type().element;
  if (type.notes->block) {
    if (reader.shared_segments.empty()) lay_out_shared_blocks(reader);
    return pointer_to(reader, {Home::shared_block, type.notes->name});
  }
  Value variable = own_variable(reader, ir::Space::shared);
  // Its initial value can only be a null constant.
  if (reader.operand_count() > 3) clear_shared(reader, variable.pointers[0].object->leaves);
  return variable;
}

Value descriptor(Reader& reader, Home home) {
  const std::size_t index = reader.resource_of.at(reader.word(1));
  const ShaderBinding& resource = reader.binding(index);
  Value variable = pointer_to(
      reader, {home, resource.name, {}, index, resource.kind != ShaderBindingKind::uniform_buffer});
  variable.pointers[0].at_descriptors = reader.result_type().element->kind == Kind::array;
  return variable;
}

bool is_of_every_stage(spv::BuiltIn builtin) {
  using enum spv::BuiltIn;
  return builtin == DeviceIndex || builtin == SubgroupSize ||
         builtin == SubgroupLocalInvocationId ||
         (builtin >= SubgroupEqMask && builtin <= SubgroupLtMask);
}

Value input(Reader& reader) {
  const Notes& notes = reader.notes_of(reader.word(1));
  if (notes.builtin == spv::BuiltIn::HelperInvocation) {
    require_fragment_stage(reader);
    const Type& type = *reader.result_type().element;
    if (type.kind != Kind::scalar || type.scalar != DType::boolean)
      reader.malformed("it has the wrong type");
    return pointer_to(reader, {Home::leaves, notes.name, {helper_flag(reader)}});
  }
  Value variable = own_variable(reader, ir::Space::thread);
  if (reader.options.stage != ir::Stage::compute &&
      !(notes.builtin && is_of_every_stage(*notes.builtin))) {
    connect_input(reader, variable.pointers[0]);
  } else if (notes.builtin) {
    store(reader, variable.pointers[0], ids_of(builtin_value(reader, *notes.builtin)));
  } else {
    reader.malformed("a compute shader has no inputs but built-in ones");
  }
  return variable;
}

Value output(Reader& reader) {
  if (reader.options.stage == ir::Stage::compute)
    reader.malformed("a compute shader has no outputs");
  Value variable = realise_local(reader);
  connect_output(reader, variable.pointers[0]);
  return variable;
}

Value global(Reader& reader) {
  switch (const StorageClass storage = reader.result_type().storage) {
    case StorageClass::Private: return realise_local(reader);
    case StorageClass::Input: return input(reader);
    case StorageClass::Output: return output(reader);
    case StorageClass::Workgroup: return shared_variable(reader);
    case StorageClass::Uniform:
    case StorageClass::StorageBuffer: return descriptor(reader, Home::buffer);
    case StorageClass::UniformConstant: return descriptor(reader, Home::handle);
    case StorageClass::PushConstant:
      return pointer_to(
          reader, {.home = Home::push_constants, .name = "push constants", .writable = false});
    default: reader.unsupported(text("the storage class {}", name_of(storage)));
  }
}

}  // namespace

Value realise_local(Reader& reader) {
  if (reader.result_type().kind != Kind::pointer) reader.malformed("its type is no pointer");
  Value variable = own_variable(reader, ir::Space::thread);
  if (reader.operand_count() > 3) {
    store(reader, variable.pointers[0], reader.scalars_of(reader.word(3)));
  }
  return variable;
}

Value realise_global(Reader& reader) {
  const ir::Builder in_code = std::exchange(reader.builder, reader.prologue);
  reader.limit(++reader.globals_under_way, limits::call_depth,
               "variables that initialise each other");
  Value variable = global(reader);
  --reader.globals_under_way;
  reader.builder = in_code;
  return variable;
}

Pointer copy_of_global(Reader& reader, Id variable,
                       const std::function<void(const Pointer&)>& fill) {
  const auto declaration = std::ranges::find_if(reader.binary.declarations, [&](const auto& inst) {
    return inst.op == spv::Op::OpVariable && inst[1] == variable;
  });
  if (declaration == reader.binary.declarations.end()) reader.malformed("it needs a global");
  const Instruction* const user = std::exchange(reader.current, &*declaration);
  const ir::Builder in_code = std::exchange(reader.builder, reader.prologue);
  Pointer copy = own_variable(reader, ir::Space::thread).pointers[0];
  fill(copy);
  reader.builder = in_code;
  reader.current = user;
  return copy;
}

Terms builtin_value(Reader& reader, spv::BuiltIn which) {
  using enum spv::BuiltIn;
  const auto axes = [&](ir::Builtin builtin) {
    return each(3,
                [&](unsigned axis) { return reader.term(reader.builder.builtin(builtin, axis)); });
  };
  const auto index = [&] { return reader.term(reader.builder.builtin(ir::Builtin::local_index)); };
  const auto lane = [&] { return index() & (reader.subgroup_size() - 1); };
  const auto lanes_between = [&](Term begin, Term end) {
    return each(4, [&](std::uint32_t word) {
      const auto below = [&](Term bound) {
        const Term bits = bound.apply(ir::Op::max, 32 * word) - 32 * word;
        return select(bits < 32, (1 << bits) - 1, reader.u32(UINT32_MAX));
      };
      return below(end) ^ below(begin);
    });
  };
  switch (which) {
    case GlobalInvocationId: return axes(ir::Builtin::global_id);
    case LocalInvocationId: return axes(ir::Builtin::local_id);
    case WorkgroupId: return axes(ir::Builtin::group_id);
    case NumWorkgroups: return axes(ir::Builtin::group_count);
    case LocalInvocationIndex: return {index()};
    case WorkgroupSize:
      return each(3, [&](std::size_t i) { return reader.u32(reader.out.module.group_size[i]); });
    case DeviceIndex: return {reader.u32(0)};
    case SubgroupSize: return {reader.u32(reader.subgroup_size())};
    case NumSubgroups:
      return {reader.u32(ceil_div(reader.out.module.group_threads(), reader.subgroup_size()))};
    case SubgroupId: return {index() >> std::countr_zero(reader.subgroup_size())};
    case SubgroupLocalInvocationId: return {lane()};
    case SubgroupEqMask: return lanes_between(lane(), lane() + 1);
    case SubgroupGeMask: return lanes_between(lane(), reader.u32(reader.subgroup_size()));
    case SubgroupGtMask: return lanes_between(lane() + 1, reader.u32(reader.subgroup_size()));
    case SubgroupLeMask: return lanes_between(reader.u32(0), lane() + 1);
    case SubgroupLtMask: return lanes_between(reader.u32(0), lane());
    default: reader.unsupported(text("the built-in {}", name_of(which)));
  }
}

}  // namespace wavekiln::spirv::reader
