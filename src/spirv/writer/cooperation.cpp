// Scopes, memory semantics and the tables of combining instructions.
#include "spirv/writer/cooperation.h"

#include <array>

#include "spirv/writer/arithmetic.h"
#include "support/error.h"

namespace wavekiln::spirv {
namespace {

using enum spv::Op;
using ir::Combine;
using ir::Order;
using ir::Space;
using spv::Capability;

Id scope(Assembler& out, ir::Scope which) {
  constexpr std::array scopes{spv::Scope::Subgroup, spv::Scope::Workgroup, spv::Scope::Device};
  if (which == ir::Scope::subgroup) out.require(Capability::GroupNonUniform);
  // In Vulkan's memory model that is what a device's scope has always meant.
  if (which == ir::Scope::device && out.has_vulkan_memory_model()) {
    return out.u32(spv::Scope::QueueFamily);
  }
  return out.u32(scopes.at(static_cast<std::size_t>(which)));
}

constexpr unsigned mask_of(Space space) { return 1U << static_cast<unsigned>(space); }

/// Vulkan wants an order exactly when some memory is ordered.
Id semantics(Assembler& out, Order order, unsigned spaces, bool orders_images) {
  using Mask = spv::MemorySemanticsMask;
  constexpr std::array orders{Mask::MaskNone, Mask::Acquire, Mask::Release, Mask::AcquireRelease};
  Mask memory = Mask::MaskNone;
  if ((spaces & mask_of(Space::shared)) != 0) memory = memory | Mask::WorkgroupMemory;
  if ((spaces & mask_of(Space::global)) != 0) {
    memory = memory | Mask::UniformMemory | (orders_images ? Mask::ImageMemory : Mask::MaskNone);
  }
  if (order == Order::relaxed || memory == Mask::MaskNone) return out.u32(0);
  if (out.has_vulkan_memory_model()) {
    if (order != Order::acquire) memory = memory | Mask::MakeAvailable;
    if (order != Order::release) memory = memory | Mask::MakeVisible;
  }
  return out.u32(memory | orders.at(static_cast<std::size_t>(order)));
}

spv::Op atomic_instruction(Combine combine, DType type) {
  switch (combine) {
    case Combine::add: return is_float(type) ? OpAtomicFAddEXT : OpAtomicIAdd;
    case Combine::min: return is_signed_integer(type) ? OpAtomicSMin : OpAtomicUMin;
    case Combine::max: return is_signed_integer(type) ? OpAtomicSMax : OpAtomicUMax;
    case Combine::bit_and: return OpAtomicAnd;
    case Combine::bit_or: return OpAtomicOr;
    case Combine::bit_xor: return OpAtomicXor;
    case Combine::exchange: return OpAtomicExchange;
    default: internal_error("no atomic multiplies");
  }
}

spv::Op subgroup_instruction(Combine combine, DType type) {
  const bool boolean = type == DType::boolean;
  switch (combine) {
    case Combine::add: return is_float(type) ? OpGroupNonUniformFAdd : OpGroupNonUniformIAdd;
    case Combine::multiply: return is_float(type) ? OpGroupNonUniformFMul : OpGroupNonUniformIMul;
    case Combine::min:
      return by_kind(type, OpGroupNonUniformFMin, OpGroupNonUniformSMin, OpGroupNonUniformUMin);
    case Combine::max:
      return by_kind(type, OpGroupNonUniformFMax, OpGroupNonUniformSMax, OpGroupNonUniformUMax);
    case Combine::bit_and:
      return boolean ? OpGroupNonUniformLogicalAnd : OpGroupNonUniformBitwiseAnd;
    case Combine::bit_or: return boolean ? OpGroupNonUniformLogicalOr : OpGroupNonUniformBitwiseOr;
    case Combine::bit_xor:
      return boolean ? OpGroupNonUniformLogicalXor : OpGroupNonUniformBitwiseXor;
    default: internal_error("no subgroup operation exchanges");
  }
}

}  // namespace

Id write_atomic(Assembler& out, const ir::Module& module, const ir::Inst& inst, Id pointer,
                const Ids& values, bool orders_images) {
  const DType type = module.type(inst.result()).scalar;
  const bool wide = size_of(type) == 8;
  if (is_float(type)) {
    out.require(wide ? Capability::AtomicFloat64AddEXT : Capability::AtomicFloat32AddEXT);
  } else if (wide) {
    out.require(Capability::Int64Atomics);
  }
  if (is_float(type) || wide) {
    out.require_feature(atomic_feature(module.type(inst.operands[0]).space, type));
  }
  constexpr unsigned all_memory = mask_of(Space::shared) | mask_of(Space::global);
  const std::size_t last = inst.immediates.size() - 1;
  const auto order = inst.immediate<Order>(last);
  const Id who = scope(out, inst.immediate<ir::Scope>(last - 1));
  const Id how = semantics(out, order, all_memory, orders_images);
  if (inst.op == ir::Op::atomic) {
    return out.compute(atomic_instruction(inst.immediate<Combine>(0), type), out.type(type),
                       pointer, who, how, values);
  }
  // An exchange that fails writes nothing, so it cannot release.
  const bool acquires = order == Order::acquire || order == Order::acquire_release;
  const Id if_unequal =
      semantics(out, acquires ? Order::acquire : Order::relaxed, all_memory, orders_images);
  return out.compute(OpAtomicCompareExchange, out.type(type), pointer, who, how, if_unequal,
                     values[1], values[0]);
}

void write_barrier(Assembler& out, const ir::Inst& inst, bool orders_images) {
  const Id who_waits = scope(out, inst.immediate<ir::Scope>(0));
  const Id who_sees = scope(out, inst.immediate<ir::Scope>(1));
  out.emit(OpControlBarrier, who_waits, who_sees,
           semantics(out, inst.immediate<Order>(2), inst.immediate(3), orders_images));
}

Id write_subgroup(Assembler& out, const ir::Inst& inst, DType type, const Ids& operands) {
  const Id subgroup = scope(out, ir::Scope::subgroup);
  if (type != DType::boolean && size_of(type) != 4 && type != DType::f64) {
    out.require_feature("shaderSubgroupExtendedTypes");
  }
  if (inst.op == ir::Op::subgroup_shuffle) {
    out.require(Capability::GroupNonUniformShuffle);
    return out.compute(OpGroupNonUniformShuffle, out.type(type), subgroup, operands);
  }
  out.require(Capability::GroupNonUniformArithmetic);
  using enum spv::GroupOperation;
  const auto scan = inst.immediates.back() != 0 ? ExclusiveScan : InclusiveScan;
  return out.compute(subgroup_instruction(inst.immediate<Combine>(0), type), out.type(type),
                     subgroup, inst.op == ir::Op::subgroup_scan ? scan : Reduce, operands);
}

Ids write_ballot(Assembler& out, Id condition) {
  out.require(Capability::GroupNonUniformBallot);
  const Id subgroup = scope(out, ir::Scope::subgroup);
  const Id lanes =
      out.compute(OpGroupNonUniformBallot, out.type(DType::u32, 4), subgroup, condition);
  const Id word = out.type(DType::u32);
  return {out.compute(OpCompositeExtract, word, lanes, 0),
          out.compute(OpCompositeExtract, word, lanes, 1)};
}

}  // namespace wavekiln::spirv
