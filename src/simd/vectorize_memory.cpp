// Loads, stores and atomics of a vector of threads, each in the cheapest form that its address
// allows. A lane that is off never faults, and changes nothing that another core could see.
//
// A thread variable holds all the lanes interleaved: the scalar at byte n for one thread becomes a
// vector at byte n * width. An index that is the same in all lanes then gives a plain vector
// access.
#include <algorithm>
#include <bit>

#include "simd/lanes.h"
#include "simd/target.h"
#include "simd/vector_ops.h"
#include "support/format.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// Up to this many scalars from lane to lane, it pays to load them all and keep some.
constexpr std::uint32_t longest_shuffled_step = 4;
constexpr std::uint64_t largest_thread_variable = 1 << 20;

/// Where the lanes point: at root + base + stride * lane + the sum of the terms, in bytes.
struct Address {
  struct Term {
    ValueId index;  ///< Of the thread's code.
    std::uint64_t scale;
  };

  ValueId root = no_value;
  ValueId base = no_value;
  std::uint64_t stride = 0;
  std::vector<Term> terms;

  [[nodiscard]] bool linear() const { return terms.empty(); }
  [[nodiscard]] bool uniform() const { return linear() && stride == 0; }
};

/// Whether `pointer` leads into a variable of the vectorised code itself.
bool is_interleaved(const Lanes& lanes, ValueId pointer) {
  const Inst* step = lanes.definition(pointer);
  return step != nullptr && (step->op == Op::variable || is_interleaved(lanes, step->operands[0]));
}

class Access {
 public:
  Access(Lanes& lanes, ValueId pointer, const Mask& mask)
      : lanes_(lanes),
        builder_(lanes.builder),
        mask_(mask),
        space_(builder_.type(pointer).space),
        scalar_(builder_.types()[builder_.type(pointer).element].scalar),
        size_(static_cast<std::uint32_t>(size_of(scalar_))),
        spread_(is_interleaved(lanes, pointer) ? lanes.width : 1),
        address_(trace(pointer)) {}

  /// Gives `count` neighbouring scalars for each lane, each as it is held.
  Values load(std::uint32_t count, bool varying) {
    Values parts(count);
    const std::uint32_t width = lanes_.width;
    if (count > 1 && packed(count)) {
      const ValueId all = load_run(0, width * count, repeated_mask(count));
      for (std::uint32_t i = 0; i < count; ++i) {
        parts[i] = shuffle(builder_, all, all, width, [&](auto lane) { return lane * count + i; });
      }
      return parts;
    }
    for (std::uint32_t i = 0; i < count; ++i) {
      if (!address_.uniform()) {
        parts[i] = load_lanes(i * spread_);
        continue;
      }
      parts[i] = builder_.load(pointer_to(i, 1));
      if (varying) parts[i] = broadcast(builder_, parts[i], width);
    }
    return parts;
  }

  /// Takes neighbouring scalars of the thread's code.
  void store(const Values& parts) {
    const auto count = static_cast<std::uint32_t>(parts.size());
    if (std::has_single_bit(count) && packed(count)) {
      store_run(0, interleave(parts), repeated_mask(count));
      return;
    }
    for (std::uint32_t i = 0; i < count; ++i) store_lanes(i * spread_, parts[i]);
  }

  ValueId atomic(const Inst& inst) {
    const bool combines = inst.op == Op::atomic && inst.immediate<Combine>(0) != Combine::exchange;
    if (!combines || !address_.uniform()) return atomic_by_lane(inst);
    // One update for all the lanes, each of which sees those before it as done.
    const auto combine = inst.immediate<Combine>(0);
    const ValueId all = lanes_.contributions(inst.operands[1], combine, mask_);
    const ValueId old = update(inst, {pointer_to(0, 1), reduce(builder_, combine, all)});
    return builder_.op(op_for(combine), {broadcast(builder_, old, lanes_.width),
                                         scan(builder_, combine, all, true)});
  }

 private:
  [[nodiscard]] ValueId bytes(std::uint64_t count) const {
    return builder_.constant_bits(i64_type, count);
  }

  [[nodiscard]] Address trace(ValueId pointer) const {
    const Inst* step = lanes_.definition(pointer);
    if (step == nullptr || step->op == Op::variable) {
      return {lanes_.held(pointer), bytes(0), spread_ > 1 ? size_ : 0};
    }
    Address address = trace(step->operands[0]);
    const Type& whole = builder_.types()[builder_.type(step->operands[0]).element];
    if (step->op == Op::member) {
      const std::uint64_t at = whole.members[step->immediate(0)].offset;
      address.base = builder_.add(address.base, bytes(at * spread_));
      return address;
    }
    // The index of a lane that is on lies from 0 to 2^31. With a small stride that is not negative,
    // lane 0's is then no wrapped number either, so the base may be widened on its own.
    const ValueId index = step->operands[1];
    const Shape shape = lanes_.shape(index);
    const std::uint64_t scale = std::uint64_t{whole.stride} * spread_;
    if (shape.varying || shape.stride < 0 || shape.stride > UINT16_MAX) {
      address.terms.push_back({index, scale});
    } else {
      address.base = builder_.add(address.base, byte_offset(builder_, lanes_.held(index), scale));
      address.stride += static_cast<std::uint64_t>(shape.stride) * scale;
    }
    return address;
  }

  /// Whether each lane's `count` scalars follow directly on those of the lane before.
  [[nodiscard]] bool packed(std::uint32_t count) const {
    return address_.linear() && address_.stride == std::uint64_t{size_} * count &&
           (count == 1 || spread_ == 1);
  }

  /// A pointer to `count` scalars, `first` scalars on from lane 0's.
  [[nodiscard]] ValueId pointer_to(std::uint32_t first, std::uint32_t count) const {
    return offset(builder_, address_.root,
                  builder_.add(address_.base, bytes(std::uint64_t{first} * size_)),
                  builder_.types().vector(scalar_, count));
  }

  [[nodiscard]] bool core_owns_memory() const { return spread_ > 1 || space_ == Space::shared; }

  /// Whether a run of scalars may be touched as a whole, whichever lanes are on.
  [[nodiscard]] bool may_touch(std::uint32_t count) const {
    return mask_.full() || (core_owns_memory() && count * size_ <= shared_margin);
  }

  [[nodiscard]] ValueId repeated_mask(std::uint32_t count) const {
    if (mask_.full() || count == 1) return mask_.lanes;
    return shuffle(builder_, mask_.lanes, mask_.lanes, lanes_.width * count,
                   [&](auto i) { return i / count; });
  }

  ValueId load_run(std::uint32_t first, std::uint32_t count, ValueId mask) {
    const ValueId pointer = pointer_to(first, count);
    if (may_touch(count)) return builder_.load(pointer);
    return builder_.emit(Op::masked_load, builder_.type(pointer).element, {pointer, mask});
  }

  void store_run(std::uint32_t first, ValueId value, ValueId mask) {
    const std::uint32_t count = builder_.type(value).count;
    const ValueId pointer = pointer_to(first, count);
    if (mask_.full()) {
      builder_.store(pointer, value);
    } else if (may_touch(count) && scalar_ != DType::boolean) {
      // Much faster than a masked store on many processors. Another variable's bytes would not
      // survive being read as booleans.
      builder_.store(pointer, builder_.select(mask, value, builder_.load(pointer)));
    } else {
      builder_.emit_void(Op::masked_store, {pointer, value, mask});
    }
  }

  /// The first scalar of every lane, then the second, become each lane's scalars side by side.
  ValueId interleave(const Values& parts) {
    if (parts.size() == 1) return lanes_.vector(parts[0]);
    std::array<Values, 2> alternate;
    for (std::size_t i = 0; i < parts.size(); ++i) alternate[i % 2].push_back(parts[i]);
    const ValueId even = interleave(alternate[0]);
    const ValueId odd = interleave(alternate[1]);
    const std::uint32_t count = builder_.type(even).count;
    return shuffle(builder_, even, odd, 2 * count, [&](auto i) { return i / 2 + i % 2 * count; });
  }

  /// Each lane's distance from the base, as signed indices and the bytes of one step.
  [[nodiscard]] Address::Term distances() const {
    if (address_.terms.size() == 1 && address_.stride == 0) {
      const ValueId index = lanes_.vector(address_.terms[0].index);
      const bool wide = size_of(builder_.type(index).scalar) == 8;
      return {builder_.convert(index, wide ? DType::i64 : DType::i32), address_.terms[0].scale};
    }
    if (address_.linear()) {
      return {lane_numbers(builder_, DType::i32, lanes_.width), address_.stride};
    }
    ValueId sum =
        byte_offset(builder_, lane_numbers(builder_, DType::i64, lanes_.width), address_.stride);
    for (const auto& [index, scale] : address_.terms) {
      sum = builder_.add(sum, byte_offset(builder_, lanes_.vector(index), scale));
    }
    return {sum, 1};
  }

  ValueId load_lanes(std::uint32_t first) {
    const std::uint32_t width = lanes_.width;
    if (packed(1)) return load_run(first, width, mask_.lanes);
    const std::uint64_t step = address_.stride / size_;
    if (address_.linear() && address_.stride % size_ == 0 && step <= longest_shuffled_step &&
        may_touch(width * longest_shuffled_step)) {
      return load_spaced(first, static_cast<std::uint32_t>(step));
    }
    Address::Term distance = distances();
    // Lanes that are off read what the first that is on reads, which needs no branch for each lane.
    if (!mask_.full()) {
      const ValueId safe = broadcast(builder_, lanes_.first_on(distance.index, mask_), width);
      distance.index = lanes_.blend(mask_, distance.index, safe);
    }
    return try_as_run(
        first, distance, [&](ValueId run) { return Values{builder_.load(run)}; },
        [&](ValueId start) {
          return Values{builder_.emit(Op::gather, lanes_.vector_type(scalar_),
                                      {start, distance.index}, {distance.scale})};
        })[0];
  }

  /// Indices that are clamped, wrapped or looked up are often consecutive all the same, and finding
  /// that out costs far less than going lane by lane.
  Values try_as_run(std::uint32_t first, const Address::Term& distance,
                    const std::function<Values(ValueId run)>& as_run,
                    const std::function<Values(ValueId start)>& by_lane) {
    const ValueId start = pointer_to(first, 1);
    if (!mask_.full() || address_.linear() || distance.scale != size_) return by_lane(start);
    const ValueId lowest = builder_.extract(distance.index, 0);
    const ValueId numbers = lane_numbers(builder_, builder_.type(lowest).scalar, lanes_.width);
    const ValueId expected = builder_.add(broadcast(builder_, lowest, lanes_.width), numbers);
    const auto whole = [&] {
      return as_run(offset(builder_, start, byte_offset(builder_, lowest, size_),
                           lanes_.vector_type(scalar_)));
    };
    return builder_.if_else(all_lanes_on(builder_, builder_.equal(distance.index, expected)), whole,
                            [&] { return by_lane(start); });
  }

  /// Two runs that reach from the first lane's scalar to the last's, and no further.
  ValueId load_spaced(std::uint32_t first, std::uint32_t step) {
    const std::uint32_t width = lanes_.width;
    const std::uint32_t run = std::bit_ceil(width * step) / 2;
    const std::uint32_t second = (width - 1) * step + 1 - run;
    const ValueId low = builder_.load(pointer_to(first, run));
    const ValueId high = builder_.load(pointer_to(first + second, run));
    return shuffle(builder_, low, high, width, [&](std::uint32_t lane) {
      return lane * step < run ? lane * step : lane * step - second + run;
    });
  }

  void store_lanes(std::uint32_t first, ValueId value) {
    if (address_.uniform()) {
      builder_.store(pointer_to(first, 1), lanes_.shape(value).uniform()
                                               ? lanes_.held(value)
                                               : lanes_.first_on(lanes_.vector(value), mask_));
    } else if (packed(1)) {
      store_run(first, lanes_.vector(value), mask_.lanes);
    } else {
      scatter(first, lanes_.vector(value));
    }
  }

  void scatter(std::uint32_t first, ValueId vector) {
    const Address::Term distance = distances();
    const auto as_run = [&](ValueId run) {
      builder_.store(run, vector);
      return Values{};
    };
    try_as_run(first, distance, as_run, [&](ValueId start) {
      builder_.emit_void(Op::scatter, {start, distance.index, vector, lanes_.vector(mask_)},
                         {distance.scale});
      return Values{};
    });
  }

  /// One scalar atomic, with `inst`'s kind of operands. Gives the old value.
  ValueId update(const Inst& inst, Values operands) {
    if (!core_owns_memory()) {
      return builder_.emit(inst.op, scalar_type(scalar_), std::move(operands), inst.immediates);
    }
    const ValueId old = builder_.load(operands[0]);
    ValueId updated = operands[1];
    if (inst.op == Op::compare_exchange) {
      updated = builder_.select(builder_.equal(old, operands[1]), operands[2], old);
    } else if (inst.immediate<Combine>(0) != Combine::exchange) {
      updated = builder_.op(op_for(inst.immediate<Combine>(0)), {old, updated});
    }
    builder_.store(operands[0], updated);
    return old;
  }

  ValueId atomic_by_lane(const Inst& inst) {
    const Address::Term distance = distances();
    Values vectors;
    for (std::size_t i = 1; i < inst.operands.size(); ++i) {
      vectors.push_back(lanes_.vector(inst.operands[i]));
    }
    const ValueId start = pointer_to(0, 1);
    const auto update_lane = [&](ValueId lane, ValueId olds) {
      const ValueId index = extract_lane(builder_, distance.index, lane);
      Values operands{offset(builder_, start, byte_offset(builder_, index, distance.scale),
                             scalar_type(scalar_))};
      for (const ValueId vector : vectors) operands.push_back(extract_lane(builder_, vector, lane));
      return builder_.emit(Op::insert_lane, builder_.type_id(olds),
                           {olds, lane, update(inst, std::move(operands))});
    };
    ValueId olds = builder_.constant_bits(lanes_.vector_type(scalar_), 0);
    if (!mask_.full()) return for_each_lane_on(olds, update_lane);
    for (std::uint32_t i = 0; i < lanes_.width; ++i) olds = update_lane(builder_.u32(i), olds);
    return olds;
  }

  /// A loop that carries one value through `body(lane, value)`.
  ValueId for_each_lane_on(ValueId initial, const std::function<ValueId(ValueId, ValueId)>& body) {
    const Label loop = builder_.module().new_label();
    const Values operands{mask_bits(builder_, mask_.lanes), initial};
    std::vector<Region> regions;
    regions.push_back(builder_.region(builder_.types_of(operands), [&](const Values& carried) {
      const ValueId value = body(lowest_bit(builder_, carried[0]), carried[1]);
      const ValueId rest =
          builder_.bit_and(carried[0], builder_.with_constant(Op::subtract, carried[0], 1));
      builder_.if_then(builder_.with_constant(Op::equal, rest, 0),
                       [&] { builder_.exit(loop, {value}); });
      builder_.next(loop, {rest, value});
    }));
    return builder_.construct(Op::loop, loop, operands, builder_.types_of({initial}),
                              std::move(regions))[0];
  }

  Lanes& lanes_;
  Builder& builder_;
  Mask mask_;
  Space space_;
  DType scalar_;
  std::uint32_t size_;
  std::uint32_t spread_;  ///< By how much interleaving stretches one thread's distances.
  Address address_;
};

ValueId declare_interleaved(const Lanes& lanes, const Inst& inst) {
  Types& types = lanes.builder.types();
  const std::uint64_t bytes = types.size_of(lanes.builder.type(inst.result()).element);
  if (bytes > largest_thread_variable) {
    fail_at(lanes.builder.module(), inst, ErrorCode::limit_exceeded,
            text("a thread's own array takes {} bytes; the most is {}", bytes,
                 largest_thread_variable));
  }
  return lanes.builder.variable(
      Space::thread, types.array(types.vector(DType::u8, lanes.width),
                                 static_cast<std::uint32_t>(std::max<std::uint64_t>(bytes, 1))));
}

}  // namespace

void vectorize_memory(Lanes& lanes, const Inst& inst, const Mask& mask) {
  if (inst.op == Op::variable) {
    lanes.bind(inst.result(), declare_interleaved(lanes, inst));
    return;
  }
  Access access(lanes, inst.operands[0], mask);
  if (inst.op == Op::load) {
    const ValueId result = inst.result();
    lanes.parts(result) =
        access.load(lanes.builder.type(result).width(), lanes.shape(result).varying);
    lanes.bind(result, lanes.parts(result)[0]);
  } else if (inst.op == Op::store) {
    const ValueId value = inst.operands[1];
    const bool composed = lanes.builder.type(value).kind == TypeKind::vector;
    access.store(composed ? lanes.definition(value)->operands : Values{value});
  } else {
    lanes.bind(inst.result(), access.atomic(inst));
  }
}

}  // namespace wavekiln::simd
