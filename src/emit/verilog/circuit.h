// The top module as it is being written: a kernel's own part, inside what all circuits share.
//
// That part may use `clk`, `reset`, `start`, `flush`, `bus_error`, `thread_valid`, the thread's
// position and the parameters. It drives `take` (the thread on offer moves on), `running` (some
// thread is under way) and `holding` (some store has not left its port).
#pragma once

#include <functional>
#include <set>

#include "emit/verilog/graph.h"
#include "emit/verilog/source.h"
#include "support/format.h"

namespace wavekiln::emit::verilog {

/// Each port of a direction has an ID of its own on the bus.
inline constexpr unsigned max_ports = 16;

class Circuit {
 public:
  Circuit(const ir::Module& module, const Options& options, const Graph& graph)
      : module_(module), options_(options), graph_(graph) {}

  /// Appends a line. `begin`, `end` and `case` decide the indentation.
  template <class... Args>
  void line(fmt::format_string<Args...> pattern, Args&&... arguments) {
    append(text(pattern, std::forward<Args>(arguments)...));
  }
  /// Says which line of the kernel follows, unless it is the one that was said last.
  void mention(ir::LineId source);
  /// `kind` is "wire" or "reg".
  void declare(std::string_view kind, unsigned width, const std::string& name,
               std::string_view value = "");
  /// `connections` are written as in Verilog; `clk` is added.
  void instance(const std::string& module, std::string_view parameters, std::string_view name,
                std::string_view connections);
  void instance(const Unit& unit, bool serial, std::string_view name, std::string_view enable,
                const std::vector<std::string>& operands, std::string_view result);

  /// Each gives the connections of one more port to the bus.
  std::string read_port();
  std::string write_port();

  /// A constant's literal, an input's own name, or one made for the node.
  [[nodiscard]] std::string name(NodeId id) const;
  /// Notes that all of a signal's bits are read, and gives its name back.
  std::string read(std::string signal);
  /// The expression of a logic node, given the signal that holds each input.
  std::string expression(NodeId id, const std::function<std::string(NodeId)>& signal);
  /// Notes a signal that may be left unread, in whole or in part, with no fault in that.
  void may_be_unread(const std::string& signal) { spare_.push_back(signal); }

  /// The whole file. `how` ends a sentence on the way that threads run.
  std::string finish(std::string_view how);

 private:
  void append(std::string_view statement);
  void write_params();
  void write_bus();
  void write_unread();

  const ir::Module& module_;
  Options options_;
  const Graph& graph_;
  std::string text_;
  std::size_t depth_ = 1;
  ir::LineId mentioned_ = ir::no_line;
  unsigned read_ports_ = 0;
  unsigned write_ports_ = 0;
  std::set<std::string> modules_;
  std::set<std::string> read_;
  std::set<std::string> partly_read_;
  std::vector<std::string> spare_;
};

}  // namespace wavekiln::emit::verilog
