// Turns instructions into nodes. Control flow and the order of accesses are left to a subclass.
#pragma once

#include "emit/verilog/graph.h"
#include "emit/verilog/source.h"

namespace wavekiln::emit::verilog {

/// The name of a parameter's register.
std::string param_name(const ir::Module& module, std::size_t index);
/// A buffer is a 32-bit address.
unsigned param_width(const ir::Module& module, std::size_t index);

class Translator {
 public:
  Translator(const Translator&) = delete;
  Translator& operator=(const Translator&) = delete;
  virtual ~Translator() = default;

 protected:
  Translator(const ir::Module& module, const Options& options, Graph& graph);

  /// Takes anything but a construct or a terminator.
  void translate(const ir::Inst& inst);
  /// An access is a power of two of bytes, aligned to that, and no wider than the bus.
  virtual NodeId load(NodeId address, unsigned width, bool scratch) = 0;
  virtual void store(NodeId address, NodeId value, bool scratch) = 0;

  /// The scalars of all these values in a row. A pointer is an address in bytes.
  [[nodiscard]] Nodes scalars(const ir::Values& values) const;
  void bind(const ir::Values& values, const Nodes& scalars);
  /// For each region of an `if` or `switch` but the last, whether it is the one that runs.
  Nodes conditions(const ir::Inst& branch);

  [[nodiscard]] const ir::Module& module() const { return module_; }
  [[nodiscard]] Graph& graph() const { return graph_; }
  [[nodiscard]] std::uint64_t scratch_bytes() const { return scratch_bytes_; }

 private:
  NodeId input(const std::string& name, unsigned width, bool uniform);
  NodeId builtin(ir::Builtin which, unsigned axis, unsigned width);
  NodeId variable(const ir::Inst& inst);
  NodeId offset(NodeId address, std::uint64_t bytes);
  Nodes access(const ir::Inst& inst);
  NodeId atomic(const ir::Inst& inst);
  Nodes results_of(const ir::Inst& inst);

  const ir::Module& module_;
  Options options_;
  Graph& graph_;
  ir::ValueMap<Nodes> values_;
  std::map<std::string, NodeId> inputs_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace wavekiln::emit::verilog
