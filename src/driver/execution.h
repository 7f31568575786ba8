// What recorded commands work with while a queue carries them out.
#pragma once

#include "driver/call.h"
#include "driver/capabilities.h"
#include "driver/descriptors.h"
#include "driver/frame_counters.h"
#include "driver/monitor.h"
#include "native/runner.h"
#include "support/trace_file.h"

namespace wavekiln::driver {

class ComputePipeline;

/// Draws that are waiting for their rendering to end.
class Draws {
 public:
  virtual ~Draws() = default;
  virtual void flush() = 0;
};

/// What shaders read. Commands leave it undefined at the start of each command buffer.
struct Bindings {
  struct Set {
    const std::vector<Descriptor>* descriptors = nullptr;
    std::span<const std::uint32_t> dynamic_offsets;
    const DescriptorSet* owner = nullptr;  ///< Pushed descriptors have none.
  };

  std::array<Set, most_bound_sets> sets;
  std::vector<Descriptor> pushed;  ///< A pipeline layout has at most one set of these.
  std::array<std::byte, most_push_bytes> push_constants{};
};

class Execution {
 public:
  Execution(Monitor& of_device, FrameCounters* of_frame, std::string_view name)
      : monitor(of_device),
        counters(of_frame),
        trace(wanted_trace_file()),
        track_(trace != nullptr ? trace->add_track(name) : 0) {}

  Bindings& bindings(VkPipelineBindPoint point) {
    return point == VK_PIPELINE_BIND_POINT_COMPUTE ? compute : graphics;
  }
  void finish_draws() const {
    if (draws) draws->flush();
  }

  /// Throws if the device is lost meanwhile.
  void wait(Callback<bool()> holds) const {
    if (monitor.wait(holds) != VK_SUCCESS)
      refuse(VK_ERROR_DEVICE_LOST, "a queue was still waiting");
  }

  /// Calls `work`, and gives it a span in any trace. `describe` is called only then.
  template <class Work, class Describe>
  void traced(std::string_view name, std::string_view category, const Describe& describe,
              const Work& work) const {
    if (trace == nullptr) return work();
    const double start = trace->now();
    work();
    trace->add(track_, {std::string(name), category, describe(), start, trace->now() - start});
  }

  Monitor& monitor;
  FrameCounters* const counters;  ///< Null unless they are wanted.
  TraceFile* const trace;
  native::Runner runner;
  std::vector<std::uint64_t> arguments;  ///< Kept, so that a dispatch allocates nothing.

  ComputePipeline* pipeline = nullptr;
  Bindings compute;
  Bindings graphics;
  std::uint64_t compute_invocations = 0;  ///< Ever, on this queue.
  std::unique_ptr<Draws> draws;           ///< A queue that never draws has none.

 private:
  TraceFile::Track track_;
};

}  // namespace wavekiln::driver
