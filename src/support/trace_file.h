// A file in Chrome's trace format, which Perfetto opens. It is whole JSON after every `flush`, so a
// process that crashes leaves one that can be read. Any thread may use it.
#pragma once

#include <chrono>
#include <fstream>
#include <mutex>
#include <string>

namespace wavekiln {

class TraceFile {
 public:
  /// Throws `invalid_argument` if it cannot be written.
  explicit TraceFile(const std::string& path);

  /// A row of the viewer.
  using Track = std::uint32_t;
  Track add_track(std::string_view name);

  struct Span {
    std::string name;
    std::string_view category;
    std::string detail;
    double start = 0;  ///< As `now` counts.
    double seconds = 0;
  };
  void add(Track track, const Span& span);
  void flush();

  /// Seconds since the file was opened.
  [[nodiscard]] double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - opened_).count();
  }

 private:
  const std::string path_;
  const std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::ofstream stream_;
  std::string unwritten_;
  Track tracks_ = 0;
};

/// The one that WAVEKILN_TRACE names, opened at the first call; null if that is unset.
TraceFile* wanted_trace_file();

}  // namespace wavekiln
