// `print` and `fail`.
#include "interp/workgroup.h"
#include "ir/message.h"
#include "support/format.h"
#include "support/printout.h"

namespace wavekiln::interp {

using namespace ir;

namespace {

/// Lines wait so that each thread's stand together, but a loop that never ends must show too.
constexpr std::size_t most_lines_waiting = 100'000;

}  // namespace

void Workgroup::execute_message(const Inst& inst, const Threads& active) {
  const std::vector<MessagePiece> message = parse_message(module_.texts[inst.immediate(0)]);
  for (const ValueId value : inst.operands) require_defined(inst, value, active, "is printed");
  for (const std::uint32_t thread : active) {
    std::vector<MessageValue> values;
    for (const ValueId value : inst.operands) {
      values.push_back({module_.type(value).scalar, slot(value)[thread]});
    }
    std::string line = format_message(message, values);
    if (inst.op == Op::fail) fault(inst, text("{}, in {}", line, who(thread)));
    printed_.emplace(thread, std::move(line));
  }
  if (printed_.size() > most_lines_waiting) show_printed();
}

void Workgroup::show_printed() {
  Printout output;
  for (const auto& [thread, line] : printed_) output.add_line(line);
  output.show();
  printed_.clear();
}

}  // namespace wavekiln::interp
