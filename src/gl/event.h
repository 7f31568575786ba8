// Events from a context's fences and timers.
#pragma once

#include "gl/context.h"
#include "hal/queue.h"

namespace wavekiln::gl {

/// Marks the present end of the context's work. Waiting for it blocks on a fence, which a browser
/// does not allow.
std::shared_ptr<hal::Event> mark(Context& context, hal::Timing timing);

}  // namespace wavekiln::gl
