// A pointer becomes a sum of indices times strides, which each access turns into words.
//
// Buffers keep their layout. Variables are ours to lay out: one that is `spread` has a whole word
// for each narrow scalar, and no padding.
#include "passes/shading/lower_memory_to_words.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "ir/access.h"
#include "ir/rewrite.h"
#include "passes/lower_float_atomics.h"
#include "passes/memory_effects.h"
#include "passes/words.h"
#include "support/math.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

constexpr std::uint64_t word_bytes = 4;
constexpr std::uint64_t most_bytes = 16;  ///< That one instruction moves.

std::uint64_t slot_size(DType scalar, bool spread) {
  return std::max<std::uint64_t>(size_of(scalar), spread ? word_bytes : 1);
}

std::uint64_t spread_size(const Types& types, TypeId id) {
  const Type& type = types[id];
  if (type.kind == TypeKind::array) return type.count * spread_size(types, type.element);
  if (type.kind != TypeKind::structure) return type.width() * slot_size(type.scalar, true);
  std::uint64_t size = 0;
  for (const Member& member : type.members) size += spread_size(types, member.type);
  return size;
}

/// The shared variables that would need atomics to be written, as far as there is room for them.
ValueMap<bool> choose_spread(const Module& module, std::uint64_t max_shared_bytes) {
  const MemoryEffects memory(module);
  ValueMap<bool> has_narrow_store;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op != Op::store) return;
    if (module.types.size_of(module.type_id(inst.operands[1])) % word_bytes != 0) {
      has_narrow_store[memory.root(inst.operands[0])] = true;
    }
  });
  Values shared;
  std::uint64_t total = 0;
  const auto packed_size = [&](ValueId variable) {
    return round_up(module.types.size_of(module.type(variable).element), most_bytes);
  };
  for (const Inst& inst : module.body.body) {
    if (inst.op != Op::variable || module.type(inst.result()).space != Space::shared) continue;
    shared.push_back(inst.result());
    total += packed_size(inst.result());
  }
  ValueMap<bool> spread;
  for (const ValueId variable : shared) {
    const std::uint64_t size = spread_size(module.types, module.type(variable).element);
    const std::uint64_t grown = total - packed_size(variable) + round_up(size, most_bytes);
    if (!has_narrow_store.get(variable) || grown > max_shared_bytes) continue;
    spread[variable] = true;
    total = grown;
  }
  return spread;
}

struct Address {
  struct Step {
    ValueId index;  ///< A u32.
    std::uint64_t stride;
  };

  ValueId root = no_value;
  TypeId pointee{};
  bool spread = false;
  std::vector<Step> steps;
  std::uint64_t offset = 0;

  [[nodiscard]] std::uint64_t alignment() const {
    std::uint64_t common = std::gcd(most_bytes, offset);
    for (const Step& step : steps) common = std::gcd(common, step.stride);
    return common;
  }
};

/// Where a byte lies: both are u32.
struct Position {
  ValueId word;
  ValueId bit;
};

/// The lowering of one load, store or atomic.
class WordAccess {
 public:
  WordAccess(Builder& builder, Address address, const Type& moved)
      : b_(builder),
        address_(std::move(address)),
        space_(b_.type(address_.root).space),
        moved_(moved),
        slot_(slot_size(moved.scalar, address_.spread)),
        bytes_(slot_ * moved.width()),
        alignment_(std::max(address_.alignment(), promised_alignment())),
        piece_(std::min(alignment_, word_bytes)) {}

  ValueId load() {
    Values pieces;
    for (std::uint64_t at = 0; at < bytes_;) {
      const std::uint32_t count = words_at_once(at);
      const Position position = locate(at);
      const ValueId words = b_.load(pointer(position), count);
      for (std::uint32_t i = 0; i < count; ++i) {
        pieces.push_back(b_.op(Op::shift_right, {b_.extract(words, i), position.bit}));
      }
      at += count * piece_;
    }
    Values scalars;
    for (std::uint64_t at = 0; at < bytes_; at += slot_) {
      const ValueId low = b_.op(Op::shift_right, {pieces[at / piece_], b_.u32(at % piece_ * 8)});
      const ValueId high = slot_ > word_bytes ? pieces[at / piece_ + 1] : no_value;
      scalars.push_back(from_words(b_, moved_.scalar, std::array{low, high}));
    }
    return b_.compose(std::move(scalars));
  }

  void store(ValueId value, bool atomics) {
    Values pieces(ceil_div(bytes_, piece_), b_.u32(0));
    for (std::uint32_t i = 0; i < moved_.width(); ++i) {
      const std::uint64_t at = i * slot_;
      std::size_t piece = at / piece_;
      for (const ValueId word : to_words(b_, b_.extract(value, i))) {
        const ValueId placed = b_.op(Op::shift_left, {word, b_.u32(at % piece_ * 8)});
        pieces[piece] = b_.bit_or(pieces[piece], placed);
        ++piece;
      }
    }
    for (std::uint64_t at = 0; at < bytes_;) {
      const std::uint32_t count = words_at_once(at);
      const std::span part = std::span(pieces).subspan(at / piece_, count);
      if (const std::uint64_t size = std::min(piece_, bytes_ - at); size < word_bytes) {
        store_part(locate(at), part[0], size, atomics);
      } else {
        b_.store(pointer(locate(at)), b_.compose({part.begin(), part.end()}));
      }
      at += count * piece_;
    }
  }

  ValueId atomic(const Inst& inst) {
    if (size_of(moved_.scalar) > word_bytes) {
      fail_at(b_.module(), inst, ErrorCode::unsupported, "this device has no 64-bit atomics");
    }
    Values operands{pointer(locate(0))};
    for (const ValueId value : std::span(inst.operands).subspan(1)) {
      operands.push_back(b_.bitcast(value, DType::u32));
    }
    const auto combine = inst.op == Op::atomic ? inst.immediate<Combine>(0) : Combine::exchange;
    if (moved_.scalar == DType::i32 && (combine == Combine::min || combine == Combine::max)) {
      return signed_extreme(operands[0], inst);
    }
    return b_.bitcast(b_.emit(inst.op, u32_type, operands, inst.immediates), moved_.scalar);
  }

 private:
  /// A scalar is aligned to its size, and neighbours to the size of them all. Spreading keeps the
  /// latter where the index alone gives the place.
  [[nodiscard]] std::uint64_t promised_alignment() const {
    const bool neighbours = b_.types()[address_.pointee].kind == TypeKind::scalar;
    const bool kept = !address_.spread || (address_.steps.size() == 1 && address_.offset == 0);
    if (neighbours && kept) return std::min(bytes_, most_bytes);
    return address_.spread ? word_bytes : slot_;
  }

  [[nodiscard]] std::uint32_t words_at_once(std::uint64_t at) const {
    if (space_ == Space::thread) return 1;
    std::uint64_t size = std::gcd(alignment_, at);
    while (size > bytes_ - at) size /= 2;
    return static_cast<std::uint32_t>(std::max<std::uint64_t>(size / word_bytes, 1));
  }

  /// Strides of whole words are summed apart, so that bytes are counted only where they must be.
  Position locate(std::uint64_t at) {
    const std::uint64_t offset = address_.offset + at;
    std::uint64_t unit = std::gcd(word_bytes, offset);
    for (const Address::Step& step : address_.steps) unit = std::gcd(unit, step.stride);
    ValueId words = b_.u32(0);
    ValueId units = b_.u32(0);
    for (const auto& [index, stride] : address_.steps) {
      const bool whole = stride % word_bytes == 0;
      ValueId& sum = whole ? words : units;
      sum = b_.add(sum, b_.multiply(index, b_.u32(stride / (whole ? word_bytes : unit))));
    }
    units = b_.add(units, b_.u32(offset % word_bytes / unit));
    const std::uint64_t per_word = word_bytes / unit;
    words = b_.add(words, b_.op(Op::shift_right, {units, b_.u32(per_word / 2)}));
    const ValueId rest = b_.bit_and(units, b_.u32(piece_ == word_bytes ? 0 : per_word - 1));
    return {b_.add(words, b_.u32(offset / word_bytes)), b_.multiply(rest, b_.u32(unit * 8))};
  }

  ValueId pointer(const Position& position) { return b_.element(address_.root, position.word); }

  void store_part(const Position& position, ValueId bits, std::uint64_t size, bool atomics) {
    const ValueId ones = b_.u32((std::uint64_t{1} << size * 8) - 1);
    const ValueId others = b_.op(Op::bit_not, {b_.op(Op::shift_left, {ones, position.bit})});
    const ValueId placed = b_.op(Op::shift_left, {bits, position.bit});
    const ValueId word = pointer(position);
    if (!atomics) return b_.store(word, b_.bit_or(b_.bit_and(b_.load(word), others), placed));
    const Scope scope = space_ == Space::shared ? Scope::workgroup : Scope::device;
    b_.emit(Op::atomic, u32_type, {word, others},
            immediates(Combine::bit_and, scope, Order::relaxed));
    b_.emit(Op::atomic, u32_type, {word, placed},
            immediates(Combine::bit_or, scope, Order::relaxed));
  }

  /// An `or` with 0 reads the word. Most updates of an extreme change nothing, and end with that.
  ValueId signed_extreme(ValueId word, const Inst& inst) {
    const Immediates order{inst.immediates[1], inst.immediates[2]};
    const ValueId first = b_.emit(Op::atomic, u32_type, {word, b_.u32(0)},
                                  immediates(Combine::bit_or, order[0], order[1]));
    const Label label = b_.module().new_label();
    std::vector<Region> regions;
    regions.push_back(b_.region(std::array{u32_type}, [&](const Values& seen) {
      const ValueId old = b_.bitcast(seen[0], DType::i32);
      const ValueId wanted = b_.op(op_for(inst.immediate<Combine>(0)), {old, inst.operands[1]});
      b_.if_then(b_.equal(wanted, old), [&] { b_.exit(label, {old}); });
      const ValueId found = b_.emit(Op::compare_exchange, u32_type,
                                    {word, seen[0], b_.bitcast(wanted, DType::u32)}, order);
      b_.if_then(b_.equal(found, seen[0]), [&] { b_.exit(label, {old}); });
      b_.next(label, {found});
    }));
    return b_.construct(Op::loop, label, {first}, std::array{i32_type}, std::move(regions))[0];
  }

  Builder& b_;
  Address address_;
  Space space_;
  const Type& moved_;
  std::uint64_t slot_;  ///< Bytes from one scalar to the next.
  std::uint64_t bytes_;
  std::uint64_t alignment_;
  std::uint64_t piece_;  ///< So many bytes are known to lie in one word.
};

Address step_into(Builder& builder, Address address, const Inst& inst) {
  const Types& types = builder.types();
  const Type& whole = types[address.pointee];
  if (inst.op == Op::element) {
    address.pointee = whole.element;
    address.steps.push_back({builder.convert(inst.operands[1], DType::u32),
                             address.spread ? spread_size(types, whole.element) : whole.stride});
    return address;
  }
  const std::size_t which = inst.immediate(0);
  address.pointee = whole.members[which].type;
  if (!address.spread) address.offset += whole.members[which].offset;
  for (std::size_t i = 0; address.spread && i < which; ++i) {
    address.offset += spread_size(types, whole.members[i].type);
  }
  return address;
}

/// Retypes a parameter or a variable as `count` words.
Address declare(Module& module, ValueId root, bool spread, std::uint64_t count) {
  const Type& pointer = module.type(root);
  const TypeId words = module.types.array(u32_type, static_cast<std::uint32_t>(count));
  module.set_type(root, module.types.pointer(pointer.space, words));
  return {.root = root, .pointee = pointer.element, .spread = spread};
}

}  // namespace

void lower_memory_to_words(Module& module, const ShadingOptions& options) {
  lower_float_atomics(module, [](Space, DType) { return false; });
  const ValueMap<bool> spread_shared = choose_spread(module, options.max_shared_bytes);
  ValueMap<Address> addresses;
  for (const Param& param : module.params) {
    if (module.type(param.value).kind != TypeKind::pointer) continue;
    addresses[param.value] = declare(module, param.value, false, 0);
  }
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (inst.op == Op::variable) {
      const Type& pointer = module.type(inst.result());
      const bool own = pointer.space == Space::thread;
      const bool spread = own || spread_shared.get(inst.result());
      const std::uint64_t size = spread ? spread_size(module.types, pointer.element)
                                        : module.types.size_of(pointer.element);
      addresses[inst.result()] = declare(module, inst.result(), spread, ceil_div(size, word_bytes));
      inst.immediates[0] = own ? 0 : most_bytes;
      return std::nullopt;
    }
    if (inst.op == Op::element || inst.op == Op::member) {
      addresses[inst.result()] = step_into(builder, addresses[inst.operands[0]], inst);
      return Values{};
    }
    if (!is_access(inst.op)) return std::nullopt;
    WordAccess access(builder, addresses[inst.operands[0]], accessed_type(module, inst));
    if (inst.op == Op::load) return Values{access.load()};
    if (inst.op != Op::store) return Values{access.atomic(inst)};
    access.store(inst.operands[1], options.atomics);
    return Values{};
  });
}

}  // namespace wavekiln::passes
