// Each node gets hardware of its own, in the earliest stage that its inputs allow, and values are
// delayed to the stages that read them. All stages move together, unless a port stalls them.
#include "emit/verilog/pipeline.h"

#include <algorithm>

#include "emit/verilog/circuit.h"

namespace wavekiln::emit::verilog {
namespace {

using Kind = Node::Kind;

/// Memory that answers some cycles sooner than this never holds up the pipeline.
constexpr unsigned load_stages = 64;

struct Timing {
  bool needed = false;
  unsigned start = 0;       ///< The stage in which it reads its inputs.
  unsigned ready = 0;       ///< The stage that has its result.
  unsigned depth = 0;       ///< Of the logic between a register and that result.
  std::set<unsigned> taps;  ///< The later stages in which it is read.
};

class Pipeline {
 public:
  Pipeline(const ir::Module& module, const Options& options, const Graph& graph)
      : options_(options), graph_(graph), circuit_(module, options, graph), times_(graph.size()) {}

  std::string write() {
    find_needed();
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (times_[id].needed) schedule(id);
    }
    circuit_.line("// A name that ends in _at7 is that value, held for the thread in stage 7.");
    circuit_.line("wire advance;");
    circuit_.line("reg [{}:1] occupied;", last_stage_);
    circuit_.line("wire [{}:0] live = {{occupied, thread_valid}};", last_stage_);
    circuit_.may_be_unread("live");
    circuit_.line(
        "always @(posedge clk) if (reset) occupied <= 0; "
        "else if (advance) occupied <= live[{}:0];",
        last_stage_ - 1);
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (times_[id].needed) write_node(id);
    }
    circuit_.line("");
    circuit_.line("assign advance = {};",
                  stalls_.empty() ? "1'b1" : text("~|{{{}}}", join(stalls_, ", ")));
    circuit_.line("assign take = advance;");
    circuit_.line("assign running = |occupied;");
    if (!holders_.empty()) circuit_.line("assign holding = |{{{}}};", join(holders_, ", "));
    return circuit_.finish(text("through a pipeline of {} stages", last_stage_ + 1));
  }

 private:
  void find_needed() {
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (graph_[id].kind == Kind::store) times_[id].needed = true;
      if (!times_[id].needed) continue;
      for (const NodeId input : graph_[id].inputs) times_[input].needed = true;
    }
  }

  void schedule(NodeId id) {
    const Node& node = graph_[id];
    Timing& time = times_[id];
    // Stores come last in the graph, and wait for every load.
    if (node.kind == Kind::store) time.start = loads_done_;
    for (const NodeId input : node.inputs) time.start = std::max(time.start, times_[input].ready);
    unsigned before = 0;
    for (const NodeId input : node.inputs) {
      if (times_[input].ready == time.start) before = std::max(before, times_[input].depth);
    }
    const unsigned own = node.kind == Kind::logic ? node.depth : depth::stage;
    if (before + own > depth::stage) {
      ++time.start;
      before = 0;
    }
    if (node.kind == Kind::logic) time.depth = before + own;
    time.ready = time.start + (node.kind == Kind::load ? load_stages : node.unit.latency);
    if (node.kind == Kind::load) loads_done_ = std::max(loads_done_, time.ready);
    last_stage_ = std::max(last_stage_, time.ready);
    for (const NodeId input : node.inputs) {
      if (const unsigned stage = tap(input, time.start); stage != times_[input].ready)
        times_[input].taps.insert(stage);
    }
  }

  /// The stage from which `stage` reads the value. One that is the same for all threads stays as it
  /// is once the first has passed, so it needs one register at most, to cut its logic off.
  [[nodiscard]] unsigned tap(NodeId id, unsigned stage) const {
    const Timing& time = times_[id];
    return graph_[id].uniform ? std::min(stage, time.ready + (time.depth > 0 ? 1 : 0)) : stage;
  }

  [[nodiscard]] std::string signal(NodeId id, unsigned stage) const {
    stage = tap(id, stage);
    return stage == times_[id].ready ? circuit_.name(id)
                                     : text("{}_at{}", circuit_.name(id), stage);
  }

  void write_access(NodeId id, const std::vector<std::string>& inputs) {
    const Node& node = graph_[id];
    const std::string port = text("{}{}", node.kind == Kind::load ? "load" : "store", id);
    const std::string sizes = text(".WIDTH({}), .DATA_BITS({})", node.width, options_.data_bits);
    std::string wanted = text("live[{}]", times_[id].start);
    if (graph_.known(node.inputs.back()) != 1U) wanted += " && " + inputs.back();
    for (const std::string& input : inputs) circuit_.read(input);
    stalls_.push_back(port + "_stall");
    const std::string common =
        text(".reset(reset), .stall({}), .address({})", stalls_.back(), inputs[0]);
    if (node.kind == Kind::load) {
      circuit_.line("wire {};", stalls_.back());
      circuit_.declare("wire", node.width, circuit_.name(id));
      circuit_.instance("wk_read_port", text("{}, .STAGES({})", sizes, load_stages), port,
                        text("{}, .start(start), .advance(advance), .wanted({}), .value({}), {}",
                             common, wanted, circuit_.name(id), circuit_.read_port()));
      return;
    }
    holders_.push_back(port + "_holding");
    circuit_.line("wire {}, {};", stalls_.back(), holders_.back());
    circuit_.instance(
        "wk_write_port", sizes, port,
        text("{}, .store(advance && {}), .value({}), .bytes({}), .flush(flush), .holding({}), {}",
             common, wanted, inputs[1], literal(node.width / 8, (1U << (node.width / 8)) - 1),
             holders_.back(), circuit_.write_port()));
  }

  void write_delays(NodeId id) {
    const unsigned width = graph_.width(id);
    unsigned from = times_[id].ready;
    for (const unsigned to : times_[id].taps) {
      const std::string early = circuit_.read(signal(id, from));
      const std::string late = signal(id, to);
      circuit_.declare(to == from + 1 ? "reg" : "wire", width, late);
      if (to == from + 1) {
        circuit_.line("always @(posedge clk) if (advance) {} <= {};", late, early);
      } else {
        circuit_.instance("wk_delay", text(".WIDTH({}), .DEPTH({})", width, to - from),
                          "delay_" + late,
                          text(".enable(advance), .a({}), .result({})", early, late));
      }
      from = to;
    }
  }

  void write_node(NodeId id) {
    const Node& node = graph_[id];
    const auto at_start = [&](NodeId input) { return signal(input, times_[id].start); };
    std::vector<std::string> inputs;
    for (const NodeId input : node.inputs) inputs.push_back(at_start(input));
    if (!inputs.empty()) circuit_.mention(node.line);
    if (node.kind == Kind::logic) {
      circuit_.declare("wire", node.width, circuit_.name(id), circuit_.expression(id, at_start));
    } else if (node.kind == Kind::unit) {
      circuit_.declare("wire", node.width, circuit_.name(id));
      circuit_.instance(node.unit, false, text("{}_v{}", node.unit.name, id), "advance", inputs,
                        circuit_.name(id));
    } else if (node.kind == Kind::load || node.kind == Kind::store) {
      write_access(id, inputs);
    }
    write_delays(id);
  }

  Options options_;
  const Graph& graph_;
  Circuit circuit_;
  std::vector<Timing> times_;
  unsigned loads_done_ = 0;
  unsigned last_stage_ = 1;
  std::vector<std::string> stalls_;
  std::vector<std::string> holders_;
};

}  // namespace

std::string write_pipeline(const ir::Module& module, const Options& options, const Graph& graph) {
  return Pipeline(module, options, graph).write();
}

}  // namespace wavekiln::emit::verilog
