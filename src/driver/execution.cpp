// A queue that never draws has none of what drawing needs.
#include "driver/execution.h"

#include "driver/graphics/drawing.h"

namespace wavekiln::driver {

Execution::Execution(Monitor& of_device, FrameCounters* of_frame, std::string_view name)
    : monitor(of_device),
      counters(of_frame),
      trace(wanted_trace_file()),
      track_(trace != nullptr ? trace->add_track(name) : 0) {}

Execution::~Execution() = default;

Drawing& Execution::drawing() {
  if (!drawing_) drawing_ = std::make_unique<Drawing>(*this);
  return *drawing_;
}

void Execution::finish_draws() {
  if (drawing_) drawing_->flush();
}

}  // namespace wavekiln::driver
