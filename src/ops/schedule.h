// Tile sizes of the operations that stream through memory. They depend only on the device and the
// operands' shapes and strides, and on the tuner's choice, so the order of a sum does too.
#pragma once

#include "ops/planes.h"

namespace wavekiln::ops {

/// Each schedule below follows from one number, its size. This calls `launch` with `usual`, or with
/// the size that the tuner found faster for such planes of the type and device of `a`.
void with_tuned_size(std::string_view operation, const Tensor& a, const Planes& planes,
                     std::uint32_t usual, const std::function<void(std::uint32_t)>& launch);

struct TileShape {
  std::uint32_t rows = 1;
  std::uint32_t cols = 1;
  auto operator<=>(const TileShape&) const = default;
};

/// The elements in a tile, for an operation on each element alone that gives `type`.
std::uint32_t element_size(const DeviceInfo& device, DType type, const Planes& planes);
TileShape element_tile(std::uint32_t size, const Planes& planes);

/// A tile of an operation along an axis: `along` elements from each of `across` lines.
struct LineTile {
  std::uint32_t along = 1;
  std::uint32_t across = 1;
  bool down = false;  ///< As in `Planes`.
  auto operator<=>(const LineTile&) const = default;
};

/// The lines that one pass goes over.
struct Lines {
  std::uint64_t length = 0;
  std::uint64_t count = 0;  ///< In each plane.
  std::uint64_t planes = 0;
  bool down = false;

  static Lines of(const Planes& all) {
    return {all.along().length, all.across().length, all.count(), all.down};
  }
};

struct ReduceSchedule {
  LineTile tile;
  std::uint32_t trips = 0;  ///< Tiles that go into one partial result.
};
/// The elements in a tile, for a reduction that keeps `bytes` for each.
std::uint32_t reduce_size(const DeviceInfo& device, std::size_t bytes, const Lines& lines);
ReduceSchedule reduce_schedule(const DeviceInfo& device, std::uint32_t size, const Lines& lines);

/// The elements in a tile, for an operation that measures each line and then goes over it again.
std::uint32_t rescale_size(const DeviceInfo& device, DType type, const Lines& lines);
/// The tile grows to hold whole lines if it can, since those are read only once.
LineTile rescale_tile(const DeviceInfo& device, DType type, std::uint32_t size, const Lines& lines);
/// For merging the measures of the tiles of such lines.
LineTile merge_tile(const DeviceInfo& device, const Lines& lines);

/// A team of threads goes along one part of a line.
struct ScanSchedule {
  std::uint32_t lanes = 1;  ///< In a team: a subgroup, or one thread.
  std::uint32_t steps = 1;  ///< Elements that a thread holds at a time.
  std::uint32_t teams = 1;  ///< In a workgroup.
  std::uint64_t part = 0;   ///< Its length.
  bool chained = false;     ///< Workgroups wait for earlier ones, so that one pass will do.
};
/// For running sums along the rows of `planes`. The size is the most steps.
std::uint32_t scan_size(const DeviceInfo& device, DType type, const Planes& planes);
ScanSchedule scan_schedule(const DeviceInfo& device, std::uint32_t size, const Planes& planes);

/// Whether `fast::` functions are exact enough for results of `type`, special values included.
bool may_approximate(const DeviceInfo& device, DType type);

}  // namespace wavekiln::ops
