// What holds of a kernel's buffer accesses in every launch: their addresses, and the conditions and
// loops around them.
#pragma once

#include <map>
#include <optional>

#include "ir/rewrite.h"
#include "passes/ranges.h"

namespace wavekiln::passes::ownership {

/// Bytes from the start of a buffer: a constant, plus indices times strides.
struct Address {
  struct Index {
    ir::ValueId value = ir::no_value;
    std::uint32_t stride = 0;
    std::uint32_t count = 0;  ///< Of an array within the buffer; 0 if the buffer's end bounds it.
  };
  std::size_t param = 0;
  std::uint32_t offset = 0;
  std::vector<Index> indices;
};

/// A condition that is known from here on. It adds to the guard `outer`; guard 0 knows nothing.
struct Guard {
  std::size_t outer = 0;
  ir::ValueId condition = ir::no_value;
  bool holds = true;
};

/// A load from or a store to a buffer.
struct Site {
  const ir::Inst* inst = nullptr;
  Address address;
  std::uint32_t bytes = 0;
  std::size_t guard = 0;
  std::vector<ir::Label> loops;  ///< Around it, outermost first.

  [[nodiscard]] bool stores() const { return inst->op == ir::Op::store; }
};

/// A loop's value that is `first` plus `step` for each trip that has been made.
struct Counter {
  const ir::Inst* loop = nullptr;
  ir::ValueId first = ir::no_value;
  ir::ValueId step = ir::no_value;
  /// A `for`'s index is below this. In a `loop`, another trip follows only while the counter is.
  ir::ValueId end = ir::no_value;
};

/// The module must outlive it, unchanged.
struct Survey {
  /// Throws `unsupported` if threads work together in any way.
  explicit Survey(const ir::Module& surveyed);

  const ir::Module& module;
  ir::ValueMap<const ir::Inst*> definitions;
  Ranges ranges;
  /// The axes along which a thread asks for its place. Along any other, all threads do the same.
  std::array<bool, 3> asked{};
  std::vector<Site> sites;  ///< In the order of the code.
  std::vector<Guard> guards{1};
  std::map<ir::ValueId, Counter> counters;
  ir::ValueMap<ir::Label> loop_of;  ///< The innermost loop around each value's definition.
  /// Whether a loop's trips leave nothing to each other or to later code, but in buffers.
  std::map<ir::Label, bool> independent;
};

[[nodiscard]] bool accesses_buffer(const ir::Module& module, const ir::Inst& inst);

}  // namespace wavekiln::passes::ownership
