// Where a pointer of a thread's code leads in each lane.
//
// A thread variable holds all the lanes interleaved: the scalar at byte n for one thread becomes a
// vector at byte n * width. An index that is the same in all lanes then gives a plain vector
// access.
#pragma once

#include "simd/lanes.h"

namespace wavekiln::simd {

class Address {
 public:
  /// Each lane's distance from `start`, as a vector of signed indices and the bytes of one step.
  struct Distances {
    ir::ValueId indices;
    std::uint64_t scale;
  };

  Address(Lanes& lanes, ir::ValueId pointer);

  const DType scalar;
  const bool interleaved;
  /// No other core can see the memory.
  const bool core_owns_memory;

  [[nodiscard]] bool uniform() const { return terms_.empty() && !interleaved; }
  /// Lane 0's pointer, and `bytes` more, to `count` of `type`.
  [[nodiscard]] ir::ValueId first(std::int64_t bytes, DType type, std::uint32_t count = 1) const;
  /// The bytes from lane 0's place to each lane's, if they are constant for the lanes that are on.
  [[nodiscard]] std::optional<Offsets> offsets(const Mask& mask) const;

  /// The part of the pointer that all lanes share, and `bytes` more.
  [[nodiscard]] ir::ValueId start(std::int64_t bytes, DType type) const;
  [[nodiscard]] Distances distances() const;
  /// `Lanes::likely_offsets` of the indices that `distances` gives.
  [[nodiscard]] std::optional<Offsets> likely_steps() const;

 private:
  struct Term {
    ir::ValueId index;  ///< Of the thread's code.
    std::uint64_t scale;
  };

  void trace(ir::ValueId pointer);
  void split_constant(Term& term);

  Lanes& lanes_;
  ir::Builder& builder_;
  ir::ValueId root_ = ir::no_value;
  ir::ValueId base_ = ir::no_value;  ///< In bytes.
  std::vector<Term> terms_;          ///< The indices that differ between lanes.
};

}  // namespace wavekiln::simd
