// Each call is one of the driver's, inside the context.
#include "backends/cuda/queue.h"

#include "backends/cuda/program.h"

namespace wavekiln::cuda {
namespace {

class Event final : public hal::Event {
 public:
  Event(Context& context, hal::Timing timing) : context_(context) {
    EventHandle event = nullptr;
    context.check(
        context.driver.create_event(&event, timing == hal::Timing::timed ? 0 : event_untimed),
        "creating an event");
    event_ = context.own_unqueued(event, context.driver.destroy_event);
  }

  [[nodiscard]] EventHandle handle() const { return event_.get(); }

  bool is_done() override {
    const auto scope = context_.enter();
    const int status = context_.driver.query_event(handle());
    if (status != error_not_ready) context_.check(status, "running queued work");
    return status == success;
  }

  void wait() override {
    const auto scope = context_.enter();
    context_.check(context_.driver.wait_for_event(handle()), "running queued work");
  }

  double seconds_since(hal::Event& earlier) override {
    const auto scope = context_.enter();
    float milliseconds = 0;
    context_.check(context_.driver.get_elapsed_time(
                       &milliseconds, static_cast<Event&>(earlier).handle(), handle()),
                   "reading a timer");
    return milliseconds / 1000.0;
  }

 private:
  Context& context_;
  Owned<EventHandle> event_;
};

struct Recording final : hal::Recording {
  Owned<ExecutableHandle> graph;
};

}  // namespace

void Queue::clear(hal::Allocation& memory, std::uint64_t bytes) {
  const auto scope = context_.enter();
  context_.check(context_.driver.fill_words(address_of(memory), 0, bytes / 4, stream_),
                 "zeroing memory");
}

void Queue::copy(hal::Place to, hal::Place from, std::uint64_t bytes) {
  const auto scope = context_.enter();
  context_.check(context_.driver.copy(address_of(to), address_of(from), bytes, stream_), "copying");
}

void Queue::launch(hal::Program& program, const ir::Size3& groups,
                   std::span<const hal::Argument> arguments) {
  const auto scope = context_.enter();
  static_cast<Launchable&>(program).launch(context_, stream_, groups, arguments);
}

void Queue::write(hal::Place to, std::span<const std::byte> from) {
  const auto scope = context_.enter();
  context_.check(context_.driver.copy_to_device(address_of(to), from.data(), from.size(), stream_),
                 "copying to the device");
  context_.wait(stream_);  // Until then the driver may still read `from`, as it does if pinned.
}

void Queue::read(hal::Place from, std::span<std::byte> to) {
  const auto scope = context_.enter();
  context_.check(context_.driver.copy_to_host(to.data(), address_of(from), to.size(), stream_),
                 "copying from the device");
  context_.wait(stream_);
}

void Queue::replay(hal::Recording& recording) {
  const auto scope = context_.enter();
  context_.check(
      context_.driver.launch_graph(static_cast<Recording&>(recording).graph.get(), stream_),
      "launching a graph");
}

std::shared_ptr<hal::Event> Queue::mark(hal::Timing timing) {
  const auto scope = context_.enter();
  auto event = std::make_shared<Event>(context_, timing);
  context_.check(context_.driver.record_event(event->handle(), stream_), "recording an event");
  return event;
}

void Queue::wait_for(hal::Event& event) {
  const auto scope = context_.enter();
  context_.check(context_.driver.follow_event(stream_, static_cast<Event&>(event).handle(), 0),
                 "ordering two queues");
}

void Queue::synchronize() {
  const auto scope = context_.enter();
  context_.wait(stream_);
}

std::unique_ptr<hal::Recording> Queue::capture(const std::function<void(hal::Commands&)>& issue) {
  const Driver& driver = context_.driver;
  const auto scope = context_.enter();
  // The stricter modes would forbid the application's own threads to allocate meanwhile.
  context_.check(driver.begin_capture(stream_, capture_relaxed), "recording a graph");
  std::exception_ptr failure;
  try {
    issue(*this);
  } catch (...) {
    failure = std::current_exception();
  }
  GraphHandle captured = nullptr;
  const int status = driver.end_capture(stream_, &captured);
  const Owned<GraphHandle> graph = context_.own_unqueued(captured, driver.destroy_graph);
  if (failure) std::rethrow_exception(failure);
  context_.check(status, "recording a graph");

  auto recording = std::make_unique<Recording>();
  ExecutableHandle executable = nullptr;
  context_.check(driver.instantiate(&executable, captured, 0), "building a graph");
  recording->graph = context_.own_unqueued(executable, driver.destroy_executable);
  return recording;
}

}  // namespace wavekiln::cuda
