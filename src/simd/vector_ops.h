// Builds the lane level's instructions, and the reductions and scans that are made of them.
#pragma once

#include <functional>

#include "ir/builder.h"

namespace wavekiln::simd {

ir::ValueId broadcast(ir::Builder& builder, ir::ValueId scalar, std::uint32_t width);
ir::ValueId lane_numbers(ir::Builder& builder, DType type, std::uint32_t width);
ir::ValueId constant_vector(ir::Builder& builder, DType type,
                            std::span<const std::int64_t> numbers);
ir::ValueId extract_lane(ir::Builder& builder, ir::ValueId vector, ir::ValueId lane);

/// A vector of `width` whose element i is element `pick(i)` of `a` followed by `b`.
ir::ValueId shuffle(ir::Builder& builder, ir::ValueId a, ir::ValueId b, std::uint32_t width,
                    const std::function<std::uint32_t(std::uint32_t)>& pick);

/// The elements of `vector` at a vector of u32 `indices`, which are below its width.
ir::ValueId permuted(ir::Builder& builder, ir::ValueId vector, ir::ValueId indices);

/// Scalars, or vectors of one type, end to end. The last is repeated to make them a power of two.
ir::ValueId concatenate(ir::Builder& builder, ir::Values parts);

/// `rows` are a power of two of vectors, each as wide as they are many.
void transpose(ir::Builder& builder, ir::Values& rows);

ir::ValueId mask_bits(ir::Builder& builder, ir::ValueId mask);
ir::ValueId no_lane_on(ir::Builder& builder, ir::ValueId mask);
ir::ValueId all_lanes_on(ir::Builder& builder, ir::ValueId mask);
ir::ValueId lowest_bit(ir::Builder& builder, ir::ValueId bits);

/// `pointer` moved by `bytes`, an i64, and now pointing at a `pointee`.
ir::ValueId offset(ir::Builder& builder, ir::ValueId pointer, ir::ValueId bytes,
                   ir::TypeId pointee);
/// An index, read as signed, times `scale`, as an i64 or a vector of them.
ir::ValueId byte_offset(ir::Builder& builder, ir::ValueId index, std::uint64_t scale);

/// A copy of a vector in memory, for a loop over its lanes. Such a loop is short to compile, and on
/// AMD's processors runs many times faster than updates at indices taken straight from a register.
class LaneArray {
 public:
  LaneArray(ir::Builder& builder, ir::ValueId vector);

  /// Points at a lane's element.
  ir::ValueId operator[](ir::ValueId lane) const;
  [[nodiscard]] ir::ValueId vector() const { return builder_.load(whole_); }

 private:
  ir::Builder& builder_;
  DType scalar_;
  ir::ValueId whole_ = ir::no_value;
};

// The width of `vector` is a power of two.
ir::ValueId reduce(ir::Builder& builder, ir::Combine combine, ir::ValueId vector);
ir::ValueId scan(ir::Builder& builder, ir::Combine combine, ir::ValueId vector, bool exclusive);

}  // namespace wavekiln::simd
