// One chip's programs in flight. PJRT orders them by the buffers that they share.
#pragma once

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "backends/tpu/plugin.h"
#include "hal/queue.h"

namespace wavekiln::tpu {

class Stream {
 public:
  Stream(const Plugin& owner, const Chip& device) : plugin(owner), chip(device) {}

  /// Until it has ended, the program is kept alive.
  void run(std::shared_ptr<const Executable> program, std::span<pjrt::Buffer* const> inputs,
           std::span<Buffer> outputs);
  std::shared_ptr<hal::Event> mark(hal::Timing timing);
  /// Any thread may call this one at any time.
  void synchronize();
  [[nodiscard]] bool is_lost() const { return lost_; }

  const Plugin& plugin;
  const Chip& chip;

 private:
  struct Work {
    std::shared_ptr<const Executable> program;
    Completion done;
  };
  class Mark;

  /// Waits for the oldest work, and forgets it even if it failed.
  void retire();

  std::atomic<bool> lost_ = false;
  std::mutex mutex_;
  std::deque<std::shared_ptr<const Work>> pending_;
};

/// Compiled programs, of which the longest unused are dropped.
template <class Key>
class ProgramCache {
 public:
  std::shared_ptr<const Executable> get(const Stream& stream, const Key& key, const auto& source) {
    auto found = programs_.find(key);
    if (found == programs_.end()) {
      auto program =
          std::make_shared<const Executable>(stream.plugin.compile(stream.chip, source()));
      if (programs_.size() == most) {
        programs_.erase(std::ranges::min_element(
            programs_, {}, [](const auto& entry) { return entry.second.last_use; }));
      }
      found = programs_.emplace(key, Entry{std::move(program)}).first;
    }
    found->second.last_use = ++uses_;
    return found->second.program;
  }

 private:
  static constexpr std::size_t most = 256;
  struct Entry {
    std::shared_ptr<const Executable> program;
    std::uint64_t last_use = 0;
  };

  std::map<Key, Entry> programs_;
  std::uint64_t uses_ = 0;
};

}  // namespace wavekiln::tpu
