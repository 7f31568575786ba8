// Either side spins for a moment before it sleeps: waking a thread takes longer than a launch.
#include "gl/egl/worker.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "support/thread.h"

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace wavekiln::gl {
namespace {

constexpr std::size_t most_waiting = 1024;
constexpr std::chrono::microseconds spin_time{100};

void spin_until(const auto& ready) {
  const auto end = std::chrono::steady_clock::now() + spin_time;
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

class Worker::State {
 public:
  struct Living {
    std::mutex mutex;
    std::set<State*> workers;
  };

  /// Never destroyed. A child of fork() takes a new one.
  static Living& living() {
    static Living* current = [] {
#if !defined(_WIN32)
      pthread_atfork(nullptr, nullptr, [] { current = new Living; });
#endif
      return new Living;
    }();
    return *current;
  }

  explicit State(Work rest) : rest_(std::move(rest)), thread_(start_thread([this] { serve(); })) {}

  [[nodiscard]] bool is_inherited() const { return born_among_ != &living(); }
  [[nodiscard]] bool is_own_thread() const { return std::this_thread::get_id() == id_; }

  bool run(const Work& work) {
    std::exception_ptr thrown;
    const std::uint64_t number = add(
        [&] {
          thrown = std::exchange(failure_, nullptr);
          if (!thrown) thrown = attempt(work);
        },
        true);
    if (number == 0) return false;
    const auto done = [&] { return done_ >= number; };
    spin_until(done);
    if (!done()) {
      std::unique_lock lock(mutex_);
      progressed_.wait(lock, done);
    }
    if (thrown) std::rethrow_exception(thrown);
    return true;
  }

  /// Gives the work's number, or 0.
  std::uint64_t add(Work&& work, bool awaited) {
    std::unique_lock lock(mutex_);
    progressed_.wait(lock, [&] { return waiting_.size() < most_waiting; });
    if (stopping_) return 0;
    waiting_.push_back({std::move(work), awaited});
    const std::uint64_t number = ++added_;
    lock.unlock();
    given_.notify_one();
    return number;
  }

  void stop() {
    if (is_own_thread() || !thread_.joinable()) return;
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    given_.notify_one();
    thread_.join();
  }

 private:
  struct Item {
    Work work;
    bool awaited = false;
  };

  static std::exception_ptr attempt(const Work& work) {
    try {
      work();
    } catch (...) {
      return std::current_exception();
    }
    return nullptr;
  }

  bool take(std::vector<Item>& batch) {
    spin_until([&] { return added_ != done_; });
    std::unique_lock lock(mutex_);
    given_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    batch.swap(waiting_);
    if (batch.size() >= most_waiting) progressed_.notify_all();
    return !batch.empty();
  }

  void serve() {
    id_ = std::this_thread::get_id();
    for (std::vector<Item> batch; take(batch); batch.clear()) {
      for (Item& item : batch) {
        const std::exception_ptr thrown = attempt(std::exchange(item.work, nullptr));
        if (!failure_) failure_ = thrown;
        ++done_;
        if (!item.awaited) continue;
        const std::scoped_lock lock(mutex_);
        progressed_.notify_all();
      }
      if (added_ == done_ && !batch.back().awaited) rest_();
    }
    id_ = std::thread::id();
  }

  const Living* born_among_ = &living();
  Work rest_;
  std::mutex mutex_;
  std::condition_variable given_;
  std::condition_variable progressed_;
  std::vector<Item> waiting_;
  bool stopping_ = false;
  std::atomic<std::uint64_t> added_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::exception_ptr failure_;  ///< Of posted work. Only the thread touches it.
  std::atomic<std::thread::id> id_;
  std::thread thread_;
};

Worker::Worker(Work rest) : state_(std::make_unique<State>(std::move(rest))) {
  const std::scoped_lock lock(State::living().mutex);
  State::living().workers.insert(state_.get());
}

Worker::~Worker() {
  if (state_->is_inherited()) {
    // Its thread cannot be joined, and its mutex may be locked for good.
    [[maybe_unused]] const State* const abandoned = state_.release();
    return;
  }
  const std::scoped_lock lock(State::living().mutex);
  State::living().workers.erase(state_.get());
  state_->stop();
}

bool Worker::run(const Work& work) {
  if (state_->is_inherited()) return false;
  if (!state_->is_own_thread()) return state_->run(work);
  work();
  return true;
}

bool Worker::post(Work&& work) {
  if (state_->is_inherited()) return false;
  return state_->is_own_thread() ? run(work) : state_->add(std::move(work), false) != 0;
}

void Worker::stop_all_at_exit() {
  std::atexit([] {
    const std::scoped_lock lock(State::living().mutex);
    for (State* worker : State::living().workers) worker->stop();
  });
}

}  // namespace wavekiln::gl
