// A dispatcher's devices: which one has the work, how each has fared, and which comes next.
#pragma once

#include <wavekiln/dispatcher.h>

#include <deque>

#include "runtime/open_device.h"

namespace wavekiln::dispatcher {

class Roster {
 public:
  Roster(std::vector<runtime::DeviceSource> sources, const DispatcherOptions& options);

  /// Null between leaving one and opening the next.
  [[nodiscard]] const Device* active() const;
  /// Of the one that was active last.
  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] std::size_t rank() const { return rank_; }

  /// Every device may be tried again.
  void begin_call();
  /// Those that could not do the work that another now has done are passed over for a while.
  void end_call();

  /// Notes a failure of the active device, and gives whether it has had too many. The last resort
  /// never has.
  bool note_failure(const Error& error);
  enum class Reason : std::uint8_t {
    lost,
    failing,     ///< At every try of this call.
    unreliable,  ///< Too often of late.
    refused,
  };
  void leave(const Error& error, Reason reason);

  /// The best that this call has not left, a resting one if need be. When there is none, one that
  /// was lost or unreliable is opened once more. Gives whether it found one.
  bool open_next();
  /// Whether it has moved to one that is better than the active one, and has cooled down.
  bool open_better();

  /// Why there is no next one.
  [[nodiscard]] Error despair() const;
  [[nodiscard]] std::vector<DeviceHealth> health() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    runtime::DeviceSource source;
    std::optional<Device> device{};
    std::deque<Clock::time_point> failures{};
    std::optional<Clock::time_point> left_at{};
    std::optional<Error> last_error{};
    // In this call.
    unsigned times_left = 0;
    std::optional<Reason> reason{};  ///< Nothing if it would not open.
  };

  /// Gives whether there were any further devices.
  bool find_more();
  bool open(std::size_t rank);
  [[nodiscard]] bool is_resting(const Entry& entry) const;
  [[nodiscard]] std::uint32_t recent_failures(const Entry& entry) const;

  const DispatcherOptions& options_;
  std::deque<Entry> entries_;
  bool has_active_ = false;
  std::size_t rank_ = 0;
  DeviceInfo info_;
};

}  // namespace wavekiln::dispatcher
