// Loads, stores and atomics, with every one checked.
#include <algorithm>
#include <bit>
#include <cstring>

#include "interp/workgroup.h"
#include "ir/message.h"
#include "support/error.h"

namespace wavekiln::interp {

using namespace ir;

namespace {

static_assert(std::endian::native == std::endian::little, "a scalar is the low bytes of its Bits");

/// Calls `visit` with a constant, so that a copy of that size needs no call.
template <class Visit>
void with_size(std::size_t size, const Visit& visit) {
  switch (size) {
    case 1: return visit(std::integral_constant<std::size_t, 1>{});
    case 2: return visit(std::integral_constant<std::size_t, 2>{});
    case 4: return visit(std::integral_constant<std::size_t, 4>{});
    default: return visit(std::integral_constant<std::size_t, 8>{});
  }
}

Bits read_bits(const std::byte* place, std::size_t size) {
  Bits bits = 0;
  std::memcpy(&bits, place, size);
  return bits;
}

std::int64_t signed_index(Bits bits, bool narrow) {
  return narrow ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

}  // namespace

void Workgroup::offset_pointer(const Inst& inst, const Threads& active) {
  const Type& whole = module_.types[module_.type(inst.operands[0]).element];
  const Bits* const base = slot(inst.operands[0]);
  Bits* const result = slot(inst.result());
  if (inst.op == Op::member) {
    const std::uint32_t offset = whole.members[inst.immediate(0)].offset;
    for (const std::uint32_t thread : active) result[thread] = base[thread] + offset;
    return;
  }
  // Each access checks first that this is within bounds.
  const bool narrow = size_of(module_.type(inst.operands[1]).scalar) == 4;
  const Bits* const indices = slot(inst.operands[1]);
  for (const std::uint32_t thread : active) {
    result[thread] =
        base[thread] + static_cast<Bits>(signed_index(indices[thread], narrow)) * whole.stride;
  }
}

void Workgroup::check_bound(const Site& site, const Bound& bound, const Threads& active) {
  const auto length = static_cast<std::int64_t>(bound.length(site.object->size));
  const bool indexed = bound.index != no_value;
  if (indexed) require_defined(*site.inst, bound.index, active, "is an index");
  const bool narrow = indexed && size_of(module_.type(bound.index).scalar) == 4;
  const Bits* const indices = indexed ? slot(bound.index) : nullptr;
  for (const std::uint32_t thread : active) {
    const std::int64_t index = signed_index(indexed ? indices[thread] : bound.first_byte, narrow);
    if (index >= 0 && index <= length - bound.neighbours) continue;
    const std::string message = out_of_bounds_message(
        site.inst->op, bound, object_name(module_, definitions_, site.access.object));
    const std::array<MessageValue, 2> values{
        {{DType::i64, static_cast<Bits>(index < 0 ? index : std::max(index, length))},
         {DType::i64, static_cast<Bits>(length)}}};
    fault(*site.inst,
          text("{}, in {}", format_message(parse_message(message), values), who(thread)));
  }
}

void Workgroup::check_alignment(const Site& site, const Threads& active) {
  const Inst& inst = *site.inst;
  const Type& type = accessed_type(module_, inst);
  // Only neighbours are aligned as a whole; a vector in memory lies where its type puts it.
  const bool whole = module_.types[module_.type(inst.operands[0]).element].width() == 1 &&
                     std::has_single_bit(type.width());
  const std::size_t alignment =
      std::min<std::size_t>(size_of(type.scalar) * (whole ? type.width() : 1), 16);
  const Bits* const offsets = slot(inst.operands[0]);
  for (const std::uint32_t thread : active) {
    if ((offsets[thread] & (alignment - 1)) == 0) continue;
    fault(inst, text("misaligned {} at {}, in {}", access_word(inst.op),
                     place_of(site, offsets[thread]), who(thread)));
  }
}

void Workgroup::load(const Site& site, const Threads& active) {
  const Object& object = *site.object;
  const ValueId value = site.inst->result();
  const Bits* const offsets = slot(site.inst->operands[0]);
  for (std::size_t e = 0; e < module_.type(value).width(); ++e) {
    Bits* const results = slot(value) + e * threads_;
    if (!taints_.empty()) {
      Bits* const taints = slot(value, taints_) + e * threads_;
      for (const std::uint32_t thread : active) taints[thread] = 0;
    }
    with_size(size_of(module_.type(value).scalar), [&](auto size) {
      for (const std::uint32_t thread : active) {
        const std::uint64_t at = thread * object.thread_stride + offsets[thread] + e * size;
        results[thread] = read_bits(&object.memory[at], size);
        if (object.initialised != nullptr && !object.initialised->has_scalar(at, size)) {
          taint_loaded(site, thread, e);
        }
      }
    });
  }
}

void Workgroup::store(const Site& site, const Threads& active) {
  const Object& object = *site.object;
  const ValueId value = site.inst->operands[1];
  const Bits* const offsets = slot(site.inst->operands[0]);
  for (std::size_t e = 0; e < module_.type(value).width(); ++e) {
    const Bits* const values = slot(value) + e * threads_;
    with_size(size_of(module_.type(value).scalar), [&](auto size) {
      for (const std::uint32_t thread : active) {
        const std::uint64_t at = thread * object.thread_stride + offsets[thread] + e * size;
        std::memcpy(&object.memory[at], &values[thread], size);
        if (object.initialised != nullptr) object.initialised->set_scalar(at, size, true);
      }
    });
  }
  if (!taints_.empty()) taint_stored(site, active);
}

void Workgroup::update_atomically(const Site& site, const Threads& active) {
  const Inst& inst = *site.inst;
  const Object& object = *site.object;
  const DType type = module_.type(inst.result()).scalar;
  const std::size_t size = size_of(type);
  const bool compares = inst.op == Op::compare_exchange;
  const Combine combine = compares ? Combine::exchange : inst.immediate<Combine>(0);
  const bool shared = module_.type(inst.operands[0]).space == Space::shared;
  const Scope scope = shared ? Scope::workgroup : inst.immediate<Scope>(inst.immediates.size() - 2);
  const auto order = inst.immediate<Order>(inst.immediates.size() - 1);
  for (const ValueId value : std::span(inst.operands).subspan(1)) {
    require_defined(inst, value, active, "goes into an atomic");
  }
  // The IR has no other way to say "atomic load".
  const Inst* const source = definitions_.get(inst.operands[1]);
  const bool only_reads = combine == Combine::bit_or && source != nullptr &&
                          source->op == Op::constant && source->immediates[0] == 0;
  Touch kind = shared || scope == Scope::device ? Touch::atomic : Touch::group_atomic;
  if (only_reads) kind = Touch::atomic_read;

  for (const std::uint32_t thread : active) {
    const auto operand = [&](std::size_t index) { return slot(inst.operands[index])[thread]; };
    const std::uint64_t at = operand(0);
    if (const auto race = object.races->touch(kind, at, size, thread, site.number)) {
      report_race(site, thread, *race);
    }
    if (!taints_.empty()) slot(inst.result(), taints_)[thread] = 0;
    if (object.initialised != nullptr && !object.initialised->has_scalar(at, size)) {
      if (compares || combine != Combine::exchange) {
        fault(inst,
              text("atomic on uninitialised memory at {}, in {}", place_of(site, at), who(thread)));
      }
      taint_loaded(site, thread, 0);
      object.initialised->set_scalar(at, size, true);
    }
    const Bits old = read_bits(&object.memory[at], size);
    const bool writes = compares ? old == operand(1) : !only_reads;
    const Bits updated = combine == Combine::exchange
                             ? operand(compares ? 2 : 1)
                             : evaluate(op_for(combine), type, type, old, operand(1));
    if (writes) std::memcpy(&object.memory[at], &updated, size);
    slot(inst.result())[thread] = old;
    for (Ordering& ordering : orderings_) {
      ordering.atomic(thread, &object.memory[at], scope, order, writes);
    }
  }
}

void Workgroup::access_memory(const Inst& inst, const Threads& active) {
  if (inst.op == Op::variable) return forget_contents(*object_of_.get(inst.result()), active);
  if (!is_access(inst.op)) return offset_pointer(inst, active);
  const Site& site = *site_of_.at(&inst);
  if (site.object->by_address) return access_by_address(site, active);
  for (const Bound& bound : site.access.bounds) check_bound(site, bound, active);
  check_alignment(site, active);
  access_object(site, active);
}

/// Each thread in turn accesses the buffer that its address lies in.
void Workgroup::access_by_address(const Site& site, const Threads& active) {
  const Inst& inst = *site.inst;
  for (const Bound& bound : site.access.bounds) {
    require_defined(inst, bound.index, active, "is part of an address");
  }
  const Type& type = accessed_type(module_, inst);
  const std::size_t bytes = size_of(type.scalar) * type.width();
  Site within = site;
  Threads one(1);
  for (const std::uint32_t thread : active) {
    Bits& pointer = slot(inst.operands[0])[thread];
    const Bits address = pointer;
    const auto after = reachable_.upper_bound(address);
    auto* const buffer = after == reachable_.begin() ? nullptr : &*std::prev(after);
    const Bits offset = buffer == nullptr ? 0 : address - buffer->first;
    if (buffer == nullptr || offset >= buffer->second.size ||
        bytes > buffer->second.size - offset) {
      fault(inst, text("out of bounds {} at address {:#x}, where no buffer has {} bytes, in {}",
                       access_word(inst.op), address, bytes, who(thread)));
    }
    if (address % std::min<std::size_t>(bytes, 16) != 0) {
      fault(inst, text("misaligned {} of {} bytes at address {:#x}, in {}", access_word(inst.op),
                       bytes, address, who(thread)));
    }
    within.object = &buffer->second;
    one[0] = thread;
    pointer = within.object->start + offset;
    access_object(within, one);
    pointer = address;
  }
}

void Workgroup::access_object(const Site& site, const Threads& active) {
  const Inst& inst = *site.inst;
  if (inst.op != Op::load && inst.op != Op::store) return update_atomically(site, active);

  if (RaceDetector* const races = site.object->races) {
    const Type& type = accessed_type(module_, inst);
    const std::size_t bytes = size_of(type.scalar) * type.width();
    const Touch kind = inst.op == Op::load ? Touch::read : Touch::write;
    const Bits* const offsets = slot(inst.operands[0]);
    for (const std::uint32_t thread : active) {
      if (const auto race = races->touch(kind, offsets[thread], bytes, thread, site.number)) {
        report_race(site, thread, *race);
      }
    }
  }
  inst.op == Op::load ? load(site, active) : store(site, active);
}

}  // namespace wavekiln::interp
