// What the lowerings for mma.sync and for cooperative matrices share: both read their factors from
// shared memory, and this brings them there.
#pragma once

#include "tile/generic/thread_lowering.h"
#include "tile/subgroup/plan.h"
#include "tile/subgroup/trips.h"

namespace wavekiln::tile::subgroup {

/// A factor in shared memory.
struct Placed {
  ir::ValueId array = ir::no_value;
  ir::ValueId start = ir::no_value;
  std::uint32_t pitch = 0;
  bool swizzled = false;    ///< As in its `Storage`.
  bool transposed = false;  ///< The rows there are the factor's columns.
};

/// How rings are filled.
struct Pipeline {
  std::uint32_t stages = 1;  ///< At most.
  /// By `async_copy`, in two stages or more. Otherwise through registers, in one or two.
  bool async = false;
  std::uint32_t unrolled = 1;  ///< Trips in one run of a loop that only multiplies.
};

class Lowering : public ThreadLowering {
 public:
  Lowering(ir::Module& module, const DeviceInfo& device, const Plan& plan, Pipeline pipeline);

 protected:
  // lowering.cpp
  void lower(const ir::Inst& inst) override;
  Layout accumulator_layout(const ir::Inst&) override { return plan_.layout; }
  virtual void lower_product(const ir::Inst& mma, const Product& product) = 0;

  /// Brings those of the factors to shared memory that are not there yet.
  std::vector<Placed> place(const ir::Inst& mma, const std::vector<Factor>& factors);
  ir::ValueId pointer(const Placed& factor, ir::ValueId row, ir::ValueId col);
  /// What the columns of that row of the source are combined with by exclusive or.
  ir::ValueId swizzle(const Placed& factor, ir::ValueId row);
  /// Where the subgroup's block of that number starts along either side of a sum.
  ir::ValueId block_top(std::uint32_t block);
  ir::ValueId block_left(std::uint32_t block);

  const Plan& plan_;

 private:
  struct Source;
  struct Piece;

  /// Gives a source its own shared array, unless an earlier copy of its loop has.
  const Placed& reserve(ir::ValueId source, std::uint32_t stages);

  // ring.cpp
  void lower_ring(const ir::Inst& loop, const Ring& ring);
  std::vector<Source> sources_for(const Ring& ring, const Trips& trips, ir::ValueId trip,
                                  ir::ValueId stage, bool whole);
  Piece piece(const Source& source, ir::ValueId turn);
  void copy_async(const Source& source);
  ir::Values fetch(const Source& source);
  void deposit(const Source& source, const ir::Values& fetched);
  void copy_singly(const Source& source);
  void start_copies(const std::vector<Source>& sources);
  void copy_around(const std::vector<Source>& sources, ir::ValueId wanted,
                   const std::function<void()>& work);

  const Pipeline pipeline_;
  std::map<ir::ValueId, Placed> placed_;  ///< The sources in rings, and the residents.
};

/// These two take the module to the thread level. `held` is from `isolate_sums`.
void lower_to_warps(ir::Module& module, const DeviceInfo& device, const Plan& plan,
                    Pipeline pipeline, std::uint32_t capability);
void lower_to_cooperative(ir::Module& module, const DeviceInfo& device, const Plan& plan,
                          Pipeline pipeline, const ir::ValueMap<bool>& held);

}  // namespace wavekiln::tile::subgroup
