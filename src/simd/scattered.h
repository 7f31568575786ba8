// Loads and stores whose lanes may lie anywhere. A lane that is off never faults.
#pragma once

#include "simd/address.h"
#include "simd/places.h"

namespace wavekiln::simd {

/// A piece to be stored, with a vector for each of its scalars.
struct FilledPiece {
  Piece piece;
  ir::Values vectors;
};

class Scattered {
 public:
  /// `address` must outlive this.
  Scattered(Lanes& lanes, const Address& address, const Mask& mask)
      : lanes_(lanes),
        builder_(lanes.builder),
        width_(lanes.width),
        address_(address),
        mask_(mask) {}

  // There is a vector for each scalar of the piece. Code that `is_rare` is made short, not fast.
  ir::Values load(const Piece& piece, bool is_rare);
  void store(std::span<const FilledPiece> pieces, bool is_rare);

  /// The first lane of each segment is at its distance, and the others `steps` from that.
  [[nodiscard]] std::vector<Place> places_at(const Piece& piece,
                                             const Address::Distances& distances,
                                             const Offsets& steps) const;

 private:
  [[nodiscard]] ir::ValueId like_first_on(ir::ValueId vector) const;
  ir::Values gather_pairs(const Piece& piece, const Address::Distances& distances);
  void for_each_lane(const Address::Distances& distances,
                     const std::function<void(ir::ValueId, ir::ValueId)>& visit);
  ir::Values load_in_loop(const Piece& piece, const Address::Distances& distances);
  void store_in_loop(std::span<const FilledPiece> pieces, const Address::Distances& distances);

  Lanes& lanes_;
  ir::Builder& builder_;
  std::uint32_t width_;
  const Address& address_;
  Mask mask_;
};

}  // namespace wavekiln::simd
