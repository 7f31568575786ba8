// A stream of CUDA or HIP as a queue, with its events, and graphs as recordings. Each call is one
// of the driver's, inside the context.
#pragma once

#include "hal/streams/context.h"

namespace wavekiln::streams {

/// What a queue launches: a kernel of ours, or a call of a vendor's library.
template <class Context>
class Launchable : public hal::Program {
 public:
  virtual void launch(Context& context, StreamHandle stream, const ir::Size3& groups,
                      std::span<const hal::Argument> arguments) = 0;

  bool only_queues = false;  ///< Its next launch is sure not to allocate, load or wait.
};

template <class Context>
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

template <class Context>
class Queue final : public hal::Queue {
 public:
  Queue(Context& context, StreamHandle stream) : context_(context), stream_(stream) {}
  Queue(Context& context, Owned<StreamHandle> own)
      : context_(context), own_(std::move(own)), stream_(own_.get()) {}

  [[nodiscard]] StreamHandle stream() const { return stream_; }

  void clear(hal::Allocation& memory, std::uint64_t bytes) override {
    const auto scope = context_.enter();
    context_.check(context_.driver.zero(address_of(memory), bytes, stream_), "zeroing memory");
  }

  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override {
    const auto scope = context_.enter();
    context_.check(context_.driver.copy(address_of(to), address_of(from), bytes, stream_),
                   "copying");
  }

  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    auto& launchable = static_cast<Launchable<Context>&>(program);
    const auto scope = context_.enter(launchable.only_queues);
    launchable.launch(context_, stream_, groups, arguments);
  }

  void write(hal::Place to, std::span<const std::byte> from) override {
    const auto scope = context_.enter();
    context_.check(
        context_.driver.copy_to_device(address_of(to), from.data(), from.size(), stream_),
        "copying to the device");
    context_.wait(stream_);  // Until then the driver may still read `from`, as it does if pinned.
  }

  void read(hal::Place from, std::span<std::byte> to) override {
    const auto scope = context_.enter();
    context_.check(context_.driver.copy_to_host(to.data(), address_of(from), to.size(), stream_),
                   "copying from the device");
    context_.wait(stream_);
  }

  void replay(hal::Recording& recording) override {
    const auto scope = context_.enter();
    context_.check(
        context_.driver.launch_graph(static_cast<Recording&>(recording).graph.get(), stream_),
        "launching a graph");
  }

  std::shared_ptr<hal::Event> mark(hal::Timing timing) override {
    const auto scope = context_.enter();
    auto event = std::make_shared<Event<Context>>(context_, timing);
    record(*event);
    return event;
  }

  /// Moves an event to the present end of the queue.
  void record(hal::Event& event) {
    const auto scope = context_.enter();
    context_.check(
        context_.driver.record_event(static_cast<Event<Context>&>(event).handle(), stream_),
        "recording an event");
  }

  void wait_for(hal::Event& event) override {
    const auto scope = context_.enter();
    context_.check(
        context_.driver.follow_event(stream_, static_cast<Event<Context>&>(event).handle(), 0),
        "ordering two queues");
  }

  void synchronize() override {
    const auto scope = context_.enter();
    context_.wait(stream_);
  }

  /// Makes a graph of what `issue` asks of this queue, which nothing else uses meanwhile.
  std::unique_ptr<hal::Recording> capture(const std::function<void(hal::Commands&)>& issue) {
    const auto& driver = context_.driver;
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
    recording->graph = Context::Driver::keeps_queued_graphs
                           ? context_.own_unqueued(executable, driver.destroy_executable)
                           : context_.own(executable, driver.destroy_executable);
    return recording;
  }

 private:
  struct Recording final : hal::Recording {
    Owned<ExecutableHandle> graph;
  };

  Context& context_;
  Owned<StreamHandle> own_;
  StreamHandle stream_;
};

}  // namespace wavekiln::streams
