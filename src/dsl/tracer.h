// The state of the trace under way on this thread, and the context of one step in it.
#pragma once

#include <wavekiln/detail/trace.h>
#include <wavekiln/device_info.h>

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "ir/builder.h"
#include "support/error.h"

namespace wavekiln::dsl {

/// While it lives, the language's calls on this thread record into its module.
class Tracer {
 public:
  /// A construct being traced. The outermost one stands for the kernel.
  struct Open {
    ir::Inst inst;
    ir::Region region;
    std::uint32_t serial = 0;  ///< Of `region`; no two regions share one.

    // Of a switch.
    std::vector<std::vector<std::uint64_t>> cases;  ///< The default has no values.
    std::set<std::uint64_t> case_values;
    bool in_case = false;
    std::size_t case_length = 0;  ///< The instructions of `region` that are its case's.
  };

  Tracer(ir::Module& traced, const DeviceInfo& target);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer();

  /// Null outside a kernel.
  static Tracer* current() noexcept;

  Open& innermost() { return open.back(); }
  [[nodiscard]] bool inside(ir::Op op) const;
  /// Starts the innermost construct's next region.
  void begin_region();
  /// Ends the current region with a terminator, or at the first one that the user put in it.
  void end_region(ir::Label label, ir::Op terminator, ir::Values values = {});
  ir::LineId line_of(detail::Location where);

  ir::Module& module;
  const DeviceInfo& device;
  const std::uint32_t serial;
  std::deque<Open> open;
  std::vector<ir::Inst> shared;  ///< Workgroup arrays, which belong at the kernel's start.
  ir::ValueMap<std::uint32_t> region_of;
  ir::ValueMap<std::optional<std::uint64_t>> constants;
  /// Matrices whose columns lie in memory as rows. The IR sees them that way.
  ir::ValueMap<bool> column_major;
  bool distributed = false;
  std::optional<detail::Location> abandoned;
  unsigned inlined = 0;      ///< Above 0, the line stays what it is.
  std::uint32_t blocks = 0;  ///< Trips of host loops written with `WK_WHILE`.
  std::uint32_t steps = 0;

 private:
  Tracer* outer_;
  std::uint32_t regions_ = 0;
  ir::LineId line_ = ir::no_line;
  std::map<std::pair<const char*, std::uint32_t>, ir::LineId> lines_;
};

/// One call of the language: a builder at the current point, with the user's line.
class Step : public ir::Builder {
 public:
  /// Throws outside a kernel, or if host code has jumped out of a construct.
  explicit Step(detail::Location where);

  /// Checks that the user's value may be used here.
  [[nodiscard]] ir::ValueId take(detail::Value value) const;
  /// Hands a value to the user.
  detail::Value give(ir::ValueId value);

  /// Opens a construct, and gives the parameters of its first region. The step ends with this.
  std::vector<detail::Value> open(ir::Inst construct, std::span<const ir::TypeId> params = {});

  /// `what` names the feature for the message.
  void require_threads(std::string_view what) const;
  void require_tiles(std::string_view what) const;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> pattern, Args&&... arguments) const {
    fail_here(ErrorCode::invalid_kernel, text(pattern, std::forward<Args>(arguments)...));
  }
  [[noreturn]] void fail_here(ErrorCode code, const std::string& message) const;

  Tracer& tracer;

 private:
  Step(Tracer& active, detail::Location where);
};

/// Makes the innermost construct, a switch, complete.
void finish_switch(Tracer& tracer);

}  // namespace wavekiln::dsl
