// What the self-test needs of the operating system.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wavekiln::cli {

/// "Linux 6.1.0 x86_64"
std::string system_name();

/// The variables whose names start with WAVEKILN_.
std::map<std::string, std::string> own_variables();

/// From now on, a signal that asks this process to end only makes `was_interrupted` true.
void catch_interruptions();
bool was_interrupted();

/// A running program whose stdout and stderr are read as one. It is killed, with all that it
/// started, when this goes.
class Child {
 public:
  /// `device` becomes its WAVEKILN_DEVICE, unless it is empty.
  Child(std::vector<std::string> words, const std::string& device);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Waits no longer than `patience` for a line.
  std::optional<std::string> read_line(std::chrono::milliseconds patience);

  struct Ending {
    int status = 0;
    int signal = 0;

    /// "ended by signal 11 (Segmentation fault)"
    [[nodiscard]] std::string describe() const;
  };
  /// Nothing until it has ended and all its lines have been read.
  [[nodiscard]] std::optional<Ending> ending() const {
    return drained_ && unread_.empty() ? ending_ : std::nullopt;
  }

 private:
  void receive(std::chrono::milliseconds patience);

  int process_ = 0;
  int pipe_ = -1;
  std::string unread_;
  std::optional<Ending> ending_;
  bool drained_ = false;
};

}  // namespace wavekiln::cli
