// The thread-level code of a planned kernel. One warpgroup, the producer, runs ahead and has the
// copy engine fill the rings. The others, the consumers, hold the tiles and do all the rest. Both
// follow the kernel's control flow, which no tile can steer, and so stay in step.
#pragma once

#include "tile/generic/thread_lowering.h"
#include "tile/hopper/ring.h"
#include "tile/hopper/shared_tile.h"

namespace wavekiln::tile::hopper {

class Lowering final : public ThreadLowering {
 public:
  /// `stages` has a number for each of the plan's rings.
  Lowering(ir::Module& module, const DeviceInfo& device, const Plan& plan,
           std::vector<std::uint32_t> stages);

 private:
  /// wgmma's sums for a tile: a thread's array for each 64 rows that its warpgroup has.
  using Sums = ir::Values;

  /// A factor of a product where wgmma can read it.
  struct Operand {
    ir::ValueId address = ir::no_value;  ///< In shared memory; `no_value` if it is in registers.
    ir::Values words;                    ///< Otherwise, what `pack` gave.
    ir::Type type;                       ///< As it is stored.
    bool k_major = true;
  };

  /// A product that has not been waited for.
  struct UnderWay {
    ir::ValueId result;
    Sums sums;
    std::vector<std::size_t> rings;  ///< Those that get a stage back once it has ended.
  };

  // lowering.cpp
  void lower_kernel() override;
  void lower(const ir::Inst& inst) override;
  Layout accumulator_layout(const ir::Inst& mma) override;
  [[nodiscard]] std::vector<ir::TypeId> share_types(ir::ValueId tile) const override;
  void barrier(bool buffers_too) override;
  void run_role(bool producer);
  void produce(const ir::Inst& inst);
  void fetch(const ir::Inst& load);
  /// The batch, first row and first column of what a load or store of `tile` touches.
  ir::Values corner(const ir::Inst& inst, const ir::Type& tile);
  ir::ValueId shared_array(DType type, std::uint32_t bytes);
  /// Where a streamed tile starts in its ring, in bytes.
  ir::ValueId place_in_ring(ir::ValueId load);
  [[nodiscard]] const Ring& ring_of(ir::ValueId load) const;

  // consumer.cpp
  void consume(const ir::Inst& inst);
  void consume_plain(const ir::Inst& inst);
  [[nodiscard]] bool can_run_beside_products(const ir::Inst& construct) const;
  /// Waits for the products whose results or stages `inst` needs.
  void finish_for(const ir::Inst& inst);
  /// Waits for the first `count` products that are under way, and takes their results.
  void finish(std::size_t count);
  /// The rings of the fetches whose first, or last, use this is.
  [[nodiscard]] std::vector<std::size_t> rings_at(const ir::Inst& inst, Site Fetch::* use) const;
  void release(const std::vector<std::size_t>& rings);
  void take_turn();
  void end_turn();

  // product.cpp
  void lower_running_sums(const ir::Inst& loop);
  void start_product(const ir::Inst& mma, const std::vector<std::size_t>& last_to_use);
  void issue(const ir::Inst& mma, const Operand& left, const Operand& right, const Sums& sums,
             bool keeps);
  Operand operand(const Factor& factor, bool is_a);
  [[nodiscard]] bool reads_registers(const Factor& a) const;
  /// Whether the fragment of `tile` holds what `pack` gave, in place of its elements.
  [[nodiscard]] bool travels_packed(ir::ValueId tile) const;
  /// Readies a tile that the consumers have just computed for the products that will read it.
  void prepare_factor(const ir::Inst& source, ir::ValueId tile);
  /// Puts a tile into shared memory, and gives its address.
  ir::ValueId share(const Fragment& held);
  /// Four words for each 64 rows and 16 columns, by columns and then by rows.
  ir::Values pack(const Fragment& held);
  Sums new_sums(const Fragment& tile, bool keeps);
  void take_sums(ir::ValueId tile, const Sums& sums);

  // plain_product.cpp
  [[nodiscard]] Layout plain_layout(const ir::Inst& mma) const;
  void multiply_plainly(const ir::Inst& mma);

  // store.cpp
  [[nodiscard]] bool can_copy_out(const ir::Inst& store) const;
  void copy_out(const ir::Inst& store);
  void write_panel(const Fragment& tile, std::uint32_t block, std::uint32_t first_col,
                   const SharedTile& strip, ir::ValueId start);

  const Plan& plan_;
  const std::vector<std::uint32_t> stages_;
  const Layout sum_layout_;
  std::vector<Ring> rings_;
  ir::Values cursors_;
  bool producing_ = false;
  unsigned loops_ = 0;  ///< Around the consumers' current instruction, not counting `distribute`.
  ir::ValueId warpgroup_ = ir::no_value;
  bool has_turn_ = false;

  ir::ValueMap<bool> zeros_;  ///< Scalars and tiles that are known to hold nothing else.
  /// The shared address of each tile that has one, by whether that holds its transpose.
  std::map<std::pair<ir::ValueId, bool>, ir::ValueId> shared_copies_;
  std::map<ir::ValueId, ir::Values> packed_;
  std::map<ir::ValueId, Sums> running_;          ///< Tiles that stay in their sums through a loop.
  std::vector<std::size_t> running_rings_;       ///< What that loop's trips give back a trip late.
  ir::ValueId after_first_trip_ = ir::no_value;  ///< Of that loop.
  std::vector<UnderWay> under_way_;              ///< Other products, oldest first.
  std::map<DType, ir::ValueId> outgoing_;        ///< Where tiles wait for the copy engine.
};

/// The eight scalars that a thread holds of the 16 columns from `first_col` on, in block number
/// `block` of 64 rows, in the order that wgmma and store_matrices take them.
ir::ValueId sixteen_columns(ir::Builder& b, const Fragment& tile, std::uint32_t block,
                            std::uint32_t first_col);

/// Waits for the thread's own warp, and orders its accesses to shared memory.
void wait_for_warp(ir::Builder& b);

}  // namespace wavekiln::tile::hopper
