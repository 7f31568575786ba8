// What the parts of the vectoriser share: where code goes, and what stands for each thread value.
#pragma once

#include <optional>

#include "ir/builder.h"
#include "simd/lengths.h"
#include "simd/shapes.h"
#include "simd/target.h"

namespace wavekiln::simd {

/// The lanes that are on. Wherever memory is touched, at least one is.
struct Mask {
  ir::ValueId lanes = ir::no_value;  ///< No value where all are known to be on.
  bool may_be_full = true;
  /// The code runs only at the edges of the data, so it had better be short than fast.
  bool is_rare = false;

  [[nodiscard]] bool full() const { return lanes == ir::no_value; }
  [[nodiscard]] Mask with(ir::ValueId fewer) const { return {fewer, may_be_full, is_rare}; }
};

class Lanes {
 public:
  /// `construct` is canonical. It and `lengths` must outlive this.
  Lanes(ir::Builder& output, const Target& processor, const ir::Inst& construct,
        std::uint32_t lane_count, const Lengths& lengths);

  ir::Builder& builder;
  const Target& target;
  const std::uint32_t width;

  [[nodiscard]] Shape shape(ir::ValueId value) const { return shapes_.values.get(value); }
  [[nodiscard]] const Flow& flow(ir::Label label) const { return shapes_.flows.at(label); }
  /// The offsets that an integer likely has within each of the longest segments of the vector for
  /// which they can be told. They are as many as a segment has lanes.
  std::optional<Offsets> likely_offsets(ir::ValueId value);
  /// Whether a condition only orders values that are not varying, and so is the same in all lanes
  /// of most vectors.
  [[nodiscard]] bool is_edge(ir::ValueId condition) const;
  /// No value for an array whose loads are not to be bounded.
  [[nodiscard]] ir::ValueId length(ir::ValueId array) const {
    const auto found = lengths_.find(array);
    return found != lengths_.end() ? found->second : ir::no_value;
  }
  /// Null for a value from outside, and for a parameter.
  [[nodiscard]] const ir::Inst* definition(ir::ValueId value) const {
    return definitions_.get(value);
  }

  /// A varying value is held as a vector, any other as its base.
  [[nodiscard]] ir::TypeId held_type(ir::ValueId value) const;
  [[nodiscard]] ir::ValueId held(ir::ValueId value) const;
  void bind(ir::ValueId value, ir::ValueId held) { held_[value] = held; }
  void bind(const ir::Values& values, const ir::Values& held);
  /// A thread's own vector is held as its scalars.
  ir::Values& parts(ir::ValueId value) { return parts_[value]; }

  [[nodiscard]] ir::TypeId vector_type(DType scalar) const;
  /// `value` as a vector, whatever its shape.
  [[nodiscard]] ir::ValueId vector(ir::ValueId value) const;
  /// `value` in the form in which `other` is held.
  [[nodiscard]] ir::ValueId held_like(ir::ValueId other, ir::ValueId value) const;

  [[nodiscard]] ir::ValueId vector(const Mask& mask) const;
  /// `on` in the lanes that are on, `off` in the others.
  [[nodiscard]] ir::ValueId blend(const Mask& mask, ir::ValueId on, ir::ValueId off) const;
  /// `value` as a vector whose lanes that are off leave `combine` unchanged.
  [[nodiscard]] ir::ValueId contributions(ir::ValueId value, ir::Combine combine,
                                          const Mask& mask) const;
  /// The element of `vector` in the first lane that is on.
  [[nodiscard]] ir::ValueId first_on(ir::ValueId vector, const Mask& mask) const;
  /// A loop over the lanes that are on, of which there is at least one.
  void for_each_on(const Mask& mask, const std::function<void(ir::ValueId lane)>& body) const;

 private:
  const ir::Inst& construct_;
  const Lengths& lengths_;
  Shapes shapes_;
  std::map<std::uint32_t, ir::ValueMap<Shape>> guesses_;  ///< By the segments' length.
  ir::ValueMap<const ir::Inst*> definitions_;
  ir::ValueMap<bool> edges_;
  ir::ValueMap<ir::ValueId> held_;
  ir::ValueMap<ir::Values> parts_;
};

// Each emits one instruction of its family for the lanes that are on.
void vectorize_memory(Lanes& lanes, const ir::Inst& inst, const Mask& mask);
void vectorize_atomic(Lanes& lanes, const ir::Inst& inst, const Mask& mask);
void vectorize_convergent(Lanes& lanes, const ir::Inst& inst, const Mask& mask);

}  // namespace wavekiln::simd
