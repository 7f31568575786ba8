// What a lowering for subgroups decides before it builds anything: which products go to the matrix
// units, how subgroups share their sums, and where their factors wait in shared memory.
#pragma once

#include <map>

#include "tile/generic/layout.h"
#include "tile/subgroup/lower.h"

namespace wavekiln::tile::subgroup {

/// An operand of a product, traced back through any transpositions.
struct Factor {
  ir::ValueId source = ir::no_value;
  bool transposed = false;
};

/// The source's rows in shared memory, with room for whole blocks. The pitch counts elements, and
/// spreads a column over the banks.
struct Storage {
  DType scalar{};
  std::uint32_t rows = 0;
  std::uint32_t pitch = 0;
  /// The rows have no padding. Instead each has its pieces of 16 bytes in an order of its own.
  bool swizzled = false;

  [[nodiscard]] std::uint32_t elements() const { return rows * pitch; }
  [[nodiscard]] std::uint32_t bytes() const {
    return elements() * static_cast<std::uint32_t>(size_of(scalar));
  }
};

struct Product {
  MatrixUnit unit;
  Factor left;
  Factor right;
};

/// The loads of one pipelined loop that go straight to shared memory, trips ahead.
struct Ring {
  ir::ValueId index = ir::no_value;
  std::vector<ir::Inst> placing;  ///< The arithmetic from the index to the loads' places.
  std::vector<ir::Inst> loads;
  std::uint32_t stages = 0;  ///< That the kernel asks for; 0 if it leaves that open.
};

struct Plan {
  bool group_per_trip = false;  ///< As for `lower_generic`.
  std::uint32_t lanes = 0;      ///< In a subgroup.
  /// Block (i, j) of a sum belongs to subgroup `i % down + j % across * down`.
  std::uint32_t down = 1;
  std::uint32_t across = 1;
  std::uint32_t block_rows = 0;
  std::uint32_t block_cols = 0;
  Layout layout;  ///< Of all sums. Each thread's elements lie in its own subgroup's blocks.

  std::map<ir::ValueId, Product> products;  ///< By result.
  std::map<ir::ValueId, Storage> storage;   ///< By source.
  std::map<ir::Label, Ring> rings;
  ir::ValueMap<bool> in_ring;  ///< Their tiles, and the transposes of those.
  /// Sources that a loop multiplies but does not change, which go to shared memory only once.
  ir::Values residents;

  [[nodiscard]] std::uint32_t threads() const { return lanes * down * across; }
  /// The blocks of a sum that each subgroup has along either side.
  [[nodiscard]] std::uint32_t row_blocks(const ir::Type& sum) const;
  [[nodiscard]] std::uint32_t col_blocks(const ir::Type& sum) const;
  [[nodiscard]] std::uint32_t stage_bytes() const;
  [[nodiscard]] std::uint32_t resident_bytes() const;
};

/// Whether `unit` takes the types and the depth of `mma`.
bool takes(const MatrixUnit& unit, const ir::Module& module, const ir::Inst& mma);

/// It has no products if none suits the units. Only if `roomy` has it rings and residents.
Plan make_plan(const ir::Module& module, const DeviceInfo& device, const MatrixUnits& offered,
               bool roomy);

}  // namespace wavekiln::tile::subgroup
