// More queues, so that copies and kernels overlap; events; and graphs, which queue much work in one
// cheap call. Any thread may use each of these, and copies of one name the same thing.
#pragma once

#include <wavekiln/device.h>

#include <optional>

namespace wavekiln {

namespace detail {
struct EventState;
struct GraphState;
struct QueueState;
}  // namespace detail

/// A point in a queue.
class WK_API Event {
 public:
  // Moving copies, so that no event is ever empty.
  Event(const Event&) = default;
  Event& operator=(const Event&) = default;

  /// Whether the work before it has run. Both throw if the device failed.
  [[nodiscard]] bool is_done() const;
  void wait() const;
  /// Waits for both, and gives the seconds between them by the device's clock.
  [[nodiscard]] double seconds_since(const Event& earlier) const;

 private:
  friend class Queue;
  explicit Event(std::shared_ptr<detail::EventState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::EventState> state_;
};

/// Work that was recorded once, with its buffers and scalars, to be queued many times.
class WK_API Graph {
 public:
  /// Records, and does not run, all that this thread queues on `device` inside `work`. That may
  /// allocate and upload, but not wait or download. The graph keeps its buffers alive.
  Graph(const Device& device, const std::function<void()>& work);
  Graph(const Graph&) = default;
  Graph& operator=(const Graph&) = default;

  /// Queues the work on its device.
  void launch() const;

 private:
  friend detail::Access;

  std::shared_ptr<detail::GraphState> state_;
};

/// Runs its work in order, and beside that of the device's other queues. Results are always those
/// of the order of the calls: work waits for another queue's where both touch the same memory.
class WK_API Queue {
 public:
  /// A new queue. It starts after the work that the main queue has now.
  explicit Queue(const Device& device);
  /// The queue that `device.launch` uses.
  [[nodiscard]] static Queue main(const Device& device);
  Queue(const Queue&) = default;
  Queue& operator=(const Queue&) = default;

  /// Whose queue it is.
  [[nodiscard]] const Device& device() const noexcept { return device_; }

  /// Calls `work` and gives its result. What this thread queues on the device meanwhile goes here:
  /// launches, operations, shaders, copies and graphs.
  template <std::invocable Work>
  std::invoke_result_t<Work&> run(Work&& work) const {
    if constexpr (std::is_void_v<std::invoke_result_t<Work&>>) {
      route(std::ref(work));
    } else {
      std::optional<std::invoke_result_t<Work&>> result;
      run([&] { result.emplace(work()); });
      return *std::move(result);
    }
  }

  /// Takes what `Device::launch` takes.
  template <class... Parameters, class... Arguments>
  void launch(const Kernel<Parameters...>& kernel, const Arguments&... arguments) const {
    run([&] { device_.launch(kernel, arguments...); });
  }
  /// Queues a graph of the same device.
  void launch(const Graph& graph) const;

  /// Marks the present end of the queue.
  [[nodiscard]] Event mark() const;
  /// Later work here starts after `event`, which is of the same device. The host does not wait.
  void wait_for(const Event& event) const;
  /// Waits for this queue's work, and throws if any of it failed.
  void synchronize() const;

 private:
  friend detail::QueueState;

  Queue(const Device& device, std::shared_ptr<detail::QueueState> state)
      : device_(device), state_(std::move(state)) {}

  void route(const std::function<void()>& work) const;

  Device device_;
  std::shared_ptr<detail::QueueState> state_;  ///< Null for the main queue.
};

}  // namespace wavekiln
