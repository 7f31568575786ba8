// A kernel as runs of nodes with jumps between them.
#pragma once

#include "emit/verilog/graph.h"
#include "emit/verilog/source.h"

namespace wavekiln::emit::verilog {

struct Jump {
  static constexpr std::size_t thread_end = SIZE_MAX;

  std::size_t target = thread_end;  ///< A block.
  Nodes registers;                  ///< These take `values`, all at once.
  Nodes values;
  bool repeats = false;  ///< It starts a loop's next trip.
};

struct Block {
  NodeId first = 0;  ///< Its nodes, with the accesses in their order.
  NodeId end = 0;
  /// The first jump whose condition holds is taken. The last has none.
  Nodes conditions;
  std::vector<Jump> jumps;
  ir::LineId line = ir::no_line;  ///< Of the jumps.
};

struct Blocks {
  Graph graph;
  std::vector<Block> blocks;  ///< A thread starts in the first.
  std::uint64_t scratch_bytes = 0;
};

Blocks split_into_blocks(const ir::Module& module, const Options& options);

}  // namespace wavekiln::emit::verilog
