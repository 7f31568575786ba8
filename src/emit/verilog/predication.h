// A kernel without loops as one graph, in which a thread goes down both sides of every branch.
#pragma once

#include <optional>

#include "emit/verilog/graph.h"
#include "emit/verilog/source.h"

namespace wavekiln::emit::verilog {

/// Each access has a last input that says whether the thread makes it. The graph is right for any
/// overlap of buffers if a thread makes all its loads first, and then its stores in any order.
///
/// Nothing if the kernel has a loop, an array, an atomic or a fence, or more accesses than ports.
std::optional<Graph> predicate(const ir::Module& module, const Options& options);

}  // namespace wavekiln::emit::verilog
