// A thread that does what it is given, in order.
#pragma once

#include <functional>
#include <memory>

namespace wavekiln::gl {

/// Work that gives more work has it done at once. The thread is gone in a child of fork(), and
/// stops when the process starts to exit, before drivers take themselves apart; `run` and `post`
/// then give false and do nothing.
class Worker {
 public:
  using Work = std::function<void()>;

  /// `rest` is called whenever posted work has run and no more waits.
  explicit Worker(Work rest = [] {});
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  /// Waits for what was posted.
  ~Worker();

  /// Waits for `work`. Throws what it threw, or in its place what posted work did before.
  [[nodiscard]] bool run(const Work& work);
  /// Waits only if the thread is far behind.
  [[nodiscard]] bool post(Work&& work);

  /// Has all workers stop before the exit handlers that exist by now. Call it after starting a
  /// driver.
  static void stop_all_at_exit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wavekiln::gl
