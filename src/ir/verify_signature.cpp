// Checks what a module declares: its sizes, its types and its parameters.
#include <bit>

#include "ir/image.h"
#include "ir/inst_check.h"
#include "ir/text.h"
#include "support/error.h"

namespace wavekiln::ir {
namespace {

bool is_storable(const Types& types, TypeId id) {
  const TypeKind kind = types[id].kind;
  return kind <= TypeKind::structure && kind != TypeKind::tile && kind != TypeKind::cooperative;
}

bool holds_bool(const Types& types, TypeId id) {
  const Type& type = types[id];
  for (const Member& member : type.members) {
    if (holds_bool(types, member.type)) return true;
  }
  if (type.kind == TypeKind::array) return holds_bool(types, type.element);
  return is_scalar_or_vector(type) && type.scalar == DType::boolean;
}

/// A type's parts were interned before it, and so have been checked before it.
bool is_well_formed(const Types& types, const Type& type, Level level) {
  switch (type.kind) {
    case TypeKind::vector: return type.count >= 2 && type.count <= 1024;
    case TypeKind::cooperative:
    case TypeKind::tile: return type.rows > 0 && type.cols > 0;
    case TypeKind::image:
      return type.count >= 1 && type.count <= 3 && size_of(type.scalar) == 4 &&
             (!type.format || texel_scalar(*type.format) == type.scalar);
    case TypeKind::array:
      return is_storable(types, type.element) && types.size_of(type.element) > 0 &&
             types.size_of(type.element) <= type.stride;
    case TypeKind::structure: {
      std::uint64_t end = 0;
      for (const Member& member : type.members) {
        if (!is_storable(types, member.type) || member.offset < end) return false;
        end = member.offset + types.size_of(member.type);
      }
      return !type.members.empty();
    }
    case TypeKind::pointer:
      if (type.space == Space::thread) return types[type.element].kind <= TypeKind::structure;
      return is_storable(types, type.element) &&
             (level == Level::lane || !holds_bool(types, type.element));
    default: return true;
  }
}

bool is_parameter_type(const Type& type) {
  if (type.kind == TypeKind::pointer) {
    return type.space == Space::global || type.space == Space::uniform;
  }
  if (type.kind == TypeKind::scalar) return type.scalar != DType::boolean;
  return type.kind == TypeKind::image || type.kind == TypeKind::sampler;
}

bool is_matrix(const Module& module, std::size_t first) {
  if (first + MatrixParam::param_count > module.params.size()) return false;
  for (std::size_t i = 1; i < MatrixParam::param_count; ++i) {
    if (module.type_id(module.params[first + i].value) != u32_type) return false;
  }
  const Type& pointer = module.type(module.params[first].value);
  const Type& array = module.types[pointer.element];
  return pointer.kind == TypeKind::pointer && array.kind == TypeKind::array &&
         module.types[array.element].kind == TypeKind::scalar &&
         array.stride == module.types.size_of(array.element);
}

}  // namespace

void check_signature(const Module& module) {
  const auto refuse = [&](const std::string& message) {
    fail(ErrorCode::invalid_kernel, "{}: {}", module.name, message);
  };
  for (const std::uint32_t side : module.group_size) {
    if (side == 0 || side > 1024) refuse(text("a workgroup's side is {}, not 1 to 1024", side));
  }
  if (module.subgroup_size > 128 || std::popcount(module.subgroup_size) > 1) {
    refuse(text("the subgroup size {} is no power of two up to 128", module.subgroup_size));
  }
  for (std::size_t i = 0; i < module.types.size(); ++i) {
    const auto id = static_cast<TypeId>(i);
    if (!is_well_formed(module.types, module.types[id], module.level)) {
      refuse(text("there can be no type {}", print(module.types, id)));
    }
  }
  for (std::size_t i = 0; i < module.params.size(); ++i) {
    const Param& param = module.params[i];
    if (!is_parameter_type(module.type(param.value))) {
      refuse(
          text("parameter {} cannot be a {}", i, print(module.types, module.type_id(param.value))));
    }
    if (param.specialised && module.type(param.value).kind != TypeKind::scalar) {
      refuse(text("parameter {} is specialised, and so must be a scalar", i));
    }
    if (param.matrix && !is_matrix(module, i)) {
      refuse(text("matrix parameter {} must be an array of scalars with five u32 after it", i));
    }
  }
}

}  // namespace wavekiln::ir
