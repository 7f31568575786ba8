// Reads a tile kernel and decides which of its products and loads Hopper's units take.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "ir/module.h"

namespace wavekiln::tile::hopper {

inline constexpr std::uint32_t warp_threads = 32;
inline constexpr std::uint32_t warpgroup_threads = 128;
/// What is fixed about one wgmma: its rows, and the bytes along K.
inline constexpr std::uint32_t wgmma_m = 64;
inline constexpr std::uint32_t wgmma_k_bytes = 32;

/// An operand of a product, seen through any transposes.
struct Factor {
  ir::ValueId tile = ir::no_value;
  bool k_major = true;    ///< K runs along the rows of `tile`.
  bool flipped = false;   ///< wgmma cannot read this type that way round, and needs the transpose.
  bool streamed = false;  ///< The product reads it from a ring.
};

struct Product {
  Factor a;
  Factor b;
};

/// Names a product or a construct, in any copy of the module.
using Site = std::pair<ir::ValueId, ir::Label>;
Site site_of(const ir::Inst& inst);

/// Loads that the copy engine makes ahead of time into one stage of a ring. The consumers hold the
/// stage from one instruction of the loads' region to another.
struct Fetch {
  ir::Values loads;  ///< In program order.
  Site first_use;
  Site last_use;
  std::size_t ring = 0;
};

/// Fetches of like tiles share a ring if they never hold stages at the same time, as those of a
/// loop and of a trip that was peeled off it.
struct RingPlan {
  ir::Values loads;  ///< Of one of them.
  bool pipelined = false;
  std::uint32_t most_stages = 2;
};

struct Plan {
  /// Otherwise all products are of f32, and are formed in plain arithmetic straight from the rings.
  bool tensor_cores = true;
  std::uint32_t warpgroups = 1;  ///< Of consumers; they share each product's rows.
  /// Warpgroups start their products in turn, so that one has the tensor cores while the others do
  /// the arithmetic between products.
  bool takes_turns = false;
  std::map<ir::ValueId, Product> products;
  std::vector<Fetch> fetches;
  std::map<ir::ValueId, std::size_t> fetch_of;  ///< For each of their loads.
  std::vector<RingPlan> rings;
  /// For a pipelined loop whose products only add to tiles that nothing else in it touches, their
  /// positions among what it carries. A trip starts its products before the last trip's have ended.
  std::map<ir::Label, std::vector<std::size_t>> running_sums;
  /// Tiles of 16 bits that a loop only hands on to products as their left factor. They travel two
  /// to a register, or ptxas would keep what they were rounded from until the product.
  std::set<ir::ValueId> carried_factors;
};

/// Nothing if the kernel has no product for this lowering.
std::optional<Plan> make_plan(const ir::Module& module);

}  // namespace wavekiln::tile::hopper
