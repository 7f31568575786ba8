// A thread's work as operations on plain bits, with no timing yet. A node's inputs come before it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emit/verilog/units.h"
#include "ir/module.h"

namespace wavekiln::emit::verilog {

using NodeId = std::uint32_t;
using Nodes = std::vector<NodeId>;

/// Rough depths of logic. A stage of a pipeline holds a chain of up to `stage`.
namespace depth {
inline constexpr unsigned wiring = 0;
inline constexpr unsigned gate = 1;
inline constexpr unsigned carry = 2;
inline constexpr unsigned stage = 4;
}  // namespace depth

struct Node {
  enum class Kind : std::uint8_t {
    constant,
    input,    ///< The signal `text`: a parameter, or a part of the thread's position.
    carried,  ///< A register that jumps assign.
    logic,    ///< The expression `text`, in which each @ stands for the next input.
    unit,
    load,   ///< (address), and in a pipeline whether the thread makes it.
    store,  ///< (address, value), and likewise.
  };

  Kind kind{};
  unsigned width = 0;  ///< For a store, of its value.
  Nodes inputs;
  std::string text;
  std::uint64_t bits = 0;   ///< Of a constant.
  unsigned depth = 0;       ///< Of logic.
  bool drops_bits = false;  ///< It reads only a part of its input.
  bool uniform = false;     ///< The same for all threads of a launch.
  bool scratch = false;     ///< An access to the thread's own arrays.
  Unit unit;
  ir::LineId line = ir::no_line;
};

/// The operations here work on unsigned bits, and fold what is evident.
class Graph {
 public:
  /// The source line that new nodes get.
  ir::LineId line = ir::no_line;

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  [[nodiscard]] unsigned width(NodeId id) const { return nodes_[id].width; }
  [[nodiscard]] std::optional<std::uint64_t> known(NodeId id) const;

  NodeId add_node(Node node);
  /// Equal logic and units are made once. After this call, those made so far are not used again.
  void forget() { made_.clear(); }

  NodeId constant(unsigned width, std::uint64_t bits);
  NodeId logic(unsigned width, std::string expression, Nodes inputs, unsigned depth);
  NodeId unit(Unit unit, Nodes inputs);

  NodeId slice(NodeId a, unsigned low, unsigned width);
  /// The first part is the lowest.
  NodeId concatenate(const Nodes& parts);
  /// Cuts or extends.
  NodeId resize(NodeId a, unsigned width, bool is_signed = false);

  NodeId add(NodeId a, NodeId b);
  NodeId multiply(NodeId a, std::uint64_t factor);
  NodeId equal(NodeId a, NodeId b);
  NodeId less(NodeId a, NodeId b, bool is_signed);
  NodeId select(NodeId condition, NodeId yes, NodeId no);
  NodeId invert(NodeId a);
  /// Of single bits.
  NodeId both(NodeId a, NodeId b);
  NodeId either(NodeId a, NodeId b);

 private:
  NodeId add_once(Node node);

  std::vector<Node> nodes_;
  std::map<std::pair<std::string, Nodes>, NodeId> made_;
};

/// A sized Verilog number.
std::string literal(unsigned width, std::uint64_t bits);

}  // namespace wavekiln::emit::verilog
