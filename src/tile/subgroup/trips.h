// Counts the trips of a loop, and those of them whose loads need no clipping, so that a lowering
// can give these a loop of their own.
#pragma once

#include "ir/rewrite.h"

namespace wavekiln::tile {

class Trips {
 public:
  /// `loop` is a `for` with a 32-bit index, and `scalars` has the values from outside it.
  Trips(ir::Builder& builder, const ir::Cloner& scalars, const ir::Inst& loop);

  [[nodiscard]] ir::ValueId count() const { return count_; }
  [[nodiscard]] ir::ValueId index(ir::ValueId trip) const;
  /// Whether the tile is that of a load whose place stays, or goes up with the index.
  [[nodiscard]] bool is_steady(ir::ValueId tile) const;
  /// The first trips, in which those steady tiles lie wholly in their matrices: all, all but the
  /// last, or none.
  [[nodiscard]] ir::ValueId whole(const ir::Values& tiles) const;

 private:
  [[nodiscard]] ir::ValueId inside_until(const ir::Values& tiles, ir::ValueId last_trip) const;

  ir::Builder& builder_;
  const ir::Cloner& scalars_;
  ir::ValueId index_;
  ir::ValueId begin_;
  ir::ValueId step_;
  ir::ValueId count_;
  std::vector<ir::Inst> steady_;  ///< Those loads, and their arithmetic.
};

}  // namespace wavekiln::tile
