// Loads from a flat array of scalars, by what is known of the index and of the array's length.
//
// With a length, a scalar outside the array reads as zero. That takes one scalar test for a vector
// whose index has a forecast, and lets lanes that are off load like the others.
#pragma once

#include "simd/forecast.h"
#include "simd/places.h"

namespace wavekiln::simd {

class ArrayLoad {
 public:
  /// Loads a piece with no help from here, and no bounds. It is told if it will seldom run.
  using Unaided = std::function<ir::Values(bool is_rare)>;

  /// Of `count` neighbours in each lane. `pointer` may lead anywhere; what is no flat array is left
  /// to `Unaided`.
  ArrayLoad(Lanes& lanes, ir::ValueId pointer, const Mask& mask, std::uint32_t count);

  /// A vector for each scalar of the piece.
  [[nodiscard]] ir::Values read(const Piece& piece, const Unaided& unaided) const;
  /// All the neighbours as scalars, where every lane has the same index.
  [[nodiscard]] ir::Values read_shared(const std::function<ir::Values()>& unaided) const;

 private:
  [[nodiscard]] bool clips(const Piece& piece) const;
  [[nodiscard]] ir::ValueId pointer_at(ir::ValueId index, DType type) const;
  [[nodiscard]] ir::ValueId load_if_inside(ir::ValueId index, DType type) const;
  [[nodiscard]] ir::ValueId starts_for(std::int64_t scalars) const;
  [[nodiscard]] ir::ValueId lowest_index() const;
  [[nodiscard]] ir::ValueId forecast_fits() const;
  [[nodiscard]] ir::Values read_forecast(const Piece& piece, bool clipped) const;
  [[nodiscard]] ir::Values read_if_inside(const Piece& piece,
                                          const std::function<ir::Values()>& inside) const;
  [[nodiscard]] ir::Values gather_inside(const Piece& piece) const;
  [[nodiscard]] ir::Values read_by_lane(const Piece& piece) const;

  Lanes& lanes_;
  ir::Builder& builder_;
  Mask mask_;
  std::uint32_t count_;
  DType scalar_{};
  std::int64_t size_ = 0;
  ir::ValueId array_ = ir::no_value;
  ir::ValueId index_ = ir::no_value;   ///< Of the thread's code.
  ir::ValueId length_ = ir::no_value;  ///< No value if the load has no bounds.
  std::optional<Forecast> forecast_;
};

}  // namespace wavekiln::simd
