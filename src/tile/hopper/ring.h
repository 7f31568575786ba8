// The stages in shared memory through which fetched tiles pass from producer to consumers.
#pragma once

#include "ir/builder.h"
#include "tile/hopper/plan.h"

namespace wavekiln::tile::hopper {

/// A stage holds the tiles of one fetch. It has two mbarriers: `full` ends a phase when the copies
/// have landed, and `empty` when every consumer warp has finished reading.
class Ring {
 public:
  /// The shared memory that each stage of such a ring takes.
  static std::uint32_t bytes_per_stage(const ir::Module& module, const RingPlan& plan);

  /// Declares the shared memory.
  Ring(ir::Builder& b, const RingPlan& plan, std::uint32_t stages);
  /// For one thread to run, before a barrier.
  void initialise(ir::Builder& b, std::uint32_t consumer_warps) const;

  /// A thread's own variable for its place in the ring, which the calls below take.
  static ir::ValueId new_cursor(ir::Builder& b);
  void advance(ir::Builder& b, ir::ValueId cursor) const;
  /// It has the element type of the first tile.
  [[nodiscard]] ir::ValueId array() const { return tiles_; }
  /// The byte of that array at which the current stage has tile number `index`.
  ir::ValueId place(ir::Builder& b, ir::ValueId cursor, std::size_t index) const;

  // The producer's side.
  /// Waits until the stage is free, and says how many bytes will fill it.
  void claim(ir::Builder& b, ir::ValueId cursor) const;
  ir::ValueId full_barrier(ir::Builder& b, ir::ValueId cursor) const;

  // The consumers' side.
  void wait_until_full(ir::Builder& b, ir::ValueId cursor) const;
  /// Gives back the stage before the current one, for the whole warp.
  void release_previous(ir::Builder& b, ir::ValueId cursor) const;

 private:
  ir::ValueId stage(ir::Builder& b, ir::ValueId cursor, std::uint32_t ahead = 0) const;
  ir::ValueId parity(ir::Builder& b, ir::ValueId cursor) const;

  std::uint32_t stages_;
  std::uint32_t stage_bytes_ = 0;
  std::uint32_t copied_bytes_ = 0;  ///< `stage_bytes_` without the padding.
  std::vector<std::uint32_t> offsets_;
  ir::ValueId tiles_;
  ir::ValueId full_;
  ir::ValueId empty_;
};

/// Whether this thread is the first of its warp.
ir::ValueId leads_warp(ir::Builder& b);

}  // namespace wavekiln::tile::hopper
