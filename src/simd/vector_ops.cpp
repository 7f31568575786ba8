// Result types of the lane level's instructions; reductions and scans as shuffles.
#include "simd/vector_ops.h"

#include <bit>

namespace wavekiln::simd {

using namespace ir;

ValueId broadcast(Builder& builder, ValueId scalar, std::uint32_t width) {
  return builder.emit(Op::broadcast, builder.types().vector(builder.type(scalar).scalar, width),
                      {scalar});
}

ValueId lane_numbers(Builder& builder, DType type, std::uint32_t width) {
  return builder.emit(Op::lane_numbers, builder.types().vector(type, width), {});
}

ValueId constant_vector(Builder& builder, DType type, std::span<const std::int64_t> numbers) {
  Values elements;
  for (const std::int64_t n : numbers) elements.push_back(builder.integer(scalar_type(type), n));
  return builder.compose(std::move(elements));
}

ValueId extract_lane(Builder& builder, ValueId vector, ValueId lane) {
  return builder.emit(Op::extract_lane, scalar_type(builder.type(vector).scalar), {vector, lane});
}

ValueId shuffle(Builder& builder, ValueId a, ValueId b, std::uint32_t width,
                const std::function<std::uint32_t(std::uint32_t)>& pick) {
  Immediates picks(width);
  bool keeps_a = width == builder.type(a).count;
  for (std::uint32_t i = 0; i < width; ++i) {
    picks[i] = pick(i);
    keeps_a &= picks[i] == i;
  }
  if (keeps_a) return a;
  return builder.emit(Op::shuffle, builder.types().vector(builder.type(a).scalar, width), {a, b},
                      std::move(picks));
}

ValueId permuted(Builder& builder, ValueId vector, ValueId indices) {
  const TypeId type =
      builder.types().with_scalar(builder.type_id(indices), builder.type(vector).scalar);
  return builder.emit(Op::extract_lane, type, {vector, indices});
}

ValueId concatenate(Builder& builder, Values parts) {
  parts.resize(std::bit_ceil(parts.size()), ValueId{parts.back()});
  if (builder.type(parts[0]).kind == TypeKind::scalar) return builder.compose(std::move(parts));
  for (std::size_t left = parts.size() / 2; left > 0; left /= 2) {
    const std::uint32_t width = 2 * builder.type(parts[0]).count;
    for (std::size_t i = 0; i < left; ++i) {
      parts[i] = shuffle(builder, parts[2 * i], parts[2 * i + 1], width, [](auto j) { return j; });
    }
  }
  return parts[0];
}

// Each round exchanges the blocks off the diagonal in squares of twice its size.
void transpose(Builder& builder, Values& rows) {
  const auto width = static_cast<std::uint32_t>(rows.size());
  for (std::uint32_t size = 1; size < width; size *= 2) {
    for (std::uint32_t upper = 0; upper < width; ++upper) {
      if ((upper & size) != 0) continue;
      const ValueId a = rows[upper];
      const ValueId b = rows[upper + size];
      for (const std::uint32_t half : {0U, size}) {
        rows[upper + half] = shuffle(builder, a, b, width, [&](std::uint32_t i) {
          return ((i & size) != 0 ? width + i - size : i) + half;
        });
      }
    }
  }
}

ValueId mask_bits(Builder& builder, ValueId mask) {
  return builder.emit(Op::mask_bits, u64_type, {mask});
}

ValueId no_lane_on(Builder& builder, ValueId mask) {
  return builder.with_constant(Op::equal, mask_bits(builder, mask), 0);
}

ValueId all_lanes_on(Builder& builder, ValueId mask) {
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - builder.type(mask).count);
  return builder.with_constant(Op::equal, mask_bits(builder, mask), static_cast<std::int64_t>(all));
}

ValueId lowest_bit(Builder& builder, ValueId bits) {
  return builder.emit(Op::lowest_bit, u32_type, {bits});
}

ValueId offset(Builder& builder, ValueId pointer, ValueId bytes, TypeId pointee) {
  return builder.emit(Op::offset, builder.types().pointer(builder.type(pointer).space, pointee),
                      {pointer, bytes});
}

ValueId byte_offset(Builder& builder, ValueId index, std::uint64_t scale) {
  if (builder.type(index).scalar == DType::u32) index = builder.convert(index, DType::i32);
  return builder.with_constant(Op::multiply, builder.convert(index, DType::i64),
                               static_cast<std::int64_t>(scale));
}

LaneArray::LaneArray(Builder& builder, ValueId vector)
    : builder_(builder), scalar_(builder.type(vector).scalar) {
  const TypeId array = builder.types().array(scalar_type(scalar_), builder.type(vector).count);
  whole_ = offset(builder, builder.variable(Space::thread, array), builder.integer(i64_type, 0),
                  builder.type_id(vector));
  builder.store(whole_, vector);
}

ValueId LaneArray::operator[](ValueId lane) const {
  return offset(builder_, whole_, byte_offset(builder_, lane, size_of(scalar_)),
                scalar_type(scalar_));
}

ValueId reduce(Builder& builder, Combine combine, ValueId vector) {
  for (std::uint32_t half = builder.type(vector).count / 2; half > 1; half /= 2) {
    const ValueId low = shuffle(builder, vector, vector, half, [](auto i) { return i; });
    const ValueId high = shuffle(builder, vector, vector, half, [&](auto i) { return half + i; });
    vector = builder.op(op_for(combine), {low, high});
  }
  return builder.op(op_for(combine), {builder.extract(vector, 0), builder.extract(vector, 1)});
}

ValueId scan(Builder& builder, Combine combine, ValueId vector, bool exclusive) {
  const std::uint32_t width = builder.type(vector).count;
  const ValueId identity = builder.identity(combine, builder.type_id(vector));
  const auto moved_up = [&](std::uint32_t by) {
    return shuffle(builder, identity, vector, width, [&](auto i) { return width + i - by; });
  };
  if (exclusive) vector = moved_up(1);
  for (std::uint32_t by = 1; by < width; by *= 2) {
    vector = builder.op(op_for(combine), {moved_up(by), vector});
  }
  return vector;
}

}  // namespace wavekiln::simd
