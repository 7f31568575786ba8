// Both go by way of the unsigned integer of the scalar's size.
#include "passes/words.h"

#include "ir/bit_types.h"

namespace wavekiln::passes {

using namespace ir;

Values to_words(Builder& builder, ValueId value) {
  const DType type = builder.type(value).scalar;
  if (type == DType::boolean) return {builder.convert(value, DType::u32)};
  const ValueId bits = builder.bitcast(value, unsigned_of_size(size_of(type)));
  const ValueId low = builder.convert(bits, DType::u32);
  if (size_of(type) < 8) return {low};
  return {low, builder.convert(builder.with_constant(Op::shift_right, bits, 32), DType::u32)};
}

ValueId from_words(Builder& builder, DType type, std::span<const ValueId> words) {
  ValueId bits = builder.convert(words[0], unsigned_of_size(size_of(type)));
  if (size_of(type) == 8) {
    const ValueId high = builder.convert(words[1], DType::u64);
    bits = builder.bit_or(bits, builder.with_constant(Op::shift_left, high, 32));
  }
  return type == DType::boolean ? builder.convert(bits, type) : builder.bitcast(bits, type);
}

}  // namespace wavekiln::passes
