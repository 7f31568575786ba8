// Moves each lane's scalars with plain loads, stores and shuffles, which cost far less than gathers
// and scatters wherever lanes lie near each other or have several scalars side by side.
#pragma once

#include "ir/builder.h"
#include "simd/shape.h"
#include "simd/target.h"

namespace wavekiln::simd {

/// A pointer and so many bytes more.
struct Place {
  ir::ValueId origin = ir::no_value;
  std::int64_t offset = 0;
  auto operator<=>(const Place&) const = default;
};

/// Processors shuffle fastest within blocks of so many bytes. It is also the most that one lane
/// moves at once.
inline constexpr std::uint32_t block_bytes = 16;

/// The scalars that each lane moves in one piece: `count` of `type`, `bytes` on from its pointer.
struct Piece {
  std::int64_t bytes;
  DType type;
  std::uint32_t count;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(size_of(type)); }
  [[nodiscard]] std::int64_t at(std::uint32_t index) const { return bytes + index * size(); }
};

/// Whether any two of `steps`, each of `scale` bytes, are within `reach` bytes of each other.
bool has_neighbours(Offsets steps, std::uint64_t scale, std::uint64_t reach);

/// Loads `length` scalars from `start`, to which `pointer` points.
using RunLoad =
    std::function<ir::ValueId(const Place& start, ir::ValueId pointer, std::uint32_t length)>;

// There is a place for each lane, and a vector for each of the neighbouring scalars that start
// there. Those are a power of two, and fill at most a block.

/// May also read what lies between near places of one origin. Without `load`, loads are plain.
ir::Values read_places(ir::Builder& builder, const Target& target, std::span<const Place> places,
                       DType type, std::uint32_t count, const RunLoad& load = {});
void write_places(ir::Builder& builder, std::span<const Place> places, const ir::Values& vectors);

/// A copy of `vectors` in memory, for a loop over the lanes. Each lane's scalars lie side by side.
class StagedRows {
 public:
  /// There are no more `vectors` than each has lanes.
  StagedRows(ir::Builder& builder, const ir::Values& vectors);

  /// A lane's scalar, or the vector of its several.
  [[nodiscard]] ir::ValueId row(ir::ValueId lane) const;

 private:
  ir::Builder& builder_;
  ir::Type vector_;
  std::uint32_t count_;
  ir::ValueId array_;
};

}  // namespace wavekiln::simd
