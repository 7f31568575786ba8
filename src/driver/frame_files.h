// Saves what a device presents, as WAVEKILN_FRAMES and WAVEKILN_FRAME_IMAGES ask: each frame's
// counters as a line of JSON, and the chosen frames as PNG.
#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <vector>

#include "driver/frame_counters.h"
#include "driver/png_file.h"

namespace wavekiln::driver {

class FrameFiles {
 public:
  /// Null unless WAVEKILN_FRAMES is set. Refuses a choice of frames that it cannot read.
  static std::unique_ptr<FrameFiles> if_wanted();

  /// Ends a frame. After a failure, which it logs, it no longer saves what failed.
  void save(const Picture& picture, std::uint64_t swapchain);

  FrameCounters counters;

 private:
  /// Both ends are included.
  struct Range {
    std::uint64_t first = 0;
    std::uint64_t last = UINT64_MAX;
    std::uint64_t step = 1;
  };

  static std::vector<Range> parse(std::string_view choice);
  void open();
  /// The file's name, or nothing if this frame gets none.
  std::string save_image(const Picture& picture);

  std::mutex mutex_;
  std::filesystem::path folder_;  ///< The user's, and once that is open, ours within it.
  std::vector<Range> chosen_;
  std::ofstream lines_;
  bool broken_ = false;
  std::uint64_t frame_ = 0;
  std::chrono::steady_clock::time_point frame_start_ = std::chrono::steady_clock::now();
};

}  // namespace wavekiln::driver
