// A stand-in for the CUDA driver and NVRTC. It runs nothing: a test sets what it reports, makes
// calls fail, and reads what was asked of it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "backends/cuda/abi.h"

namespace fake {

struct Launch {
  std::array<unsigned, 3> grid{};
  unsigned shared_bytes = 0;
  void* stream = nullptr;
  std::vector<std::array<std::uint32_t, 4>> wide_arguments;  ///< Those that `State` asks for.
};

struct Map {
  std::uint64_t address = 0;
  std::array<std::uint64_t, 3> sides{};
  std::array<std::uint64_t, 2> strides{};
};

/// Memory of the application's.
struct Range {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;
  int type = 2;  ///< On the device.
  int ordinal = 0;
  bool managed = false;
  bool has_context = true;
};

struct State {
  int driver_version = 13000;
  int nvrtc_major = 13;
  std::vector<int> architectures{75, 80, 86, 90};
  std::vector<int> capabilities{90};  ///< One for each device.
  bool pools = true;
  /// The status that a function gives, by its symbol, this many more times.
  std::map<std::string, std::pair<int, int>, std::less<>> failures;
  std::vector<std::size_t> recorded_arguments;  ///< Positions of 16-byte arguments to keep.
  std::vector<Range> ranges;
  void* captured_stream = nullptr;
  void* stream_of_another_context = nullptr;

  std::map<std::string, int, std::less<>> calls;
  int current_contexts = 0;
  int calls_without_context = 0;
  int capture_mode = 0;
  int calls_in_strict_mode = 0;     ///< Those that could spoil a capture.
  int launches_in_strict_mode = 0;  ///< They are not among those calls.
  int dynamic_shared_limit = 0;
  std::string architecture_option;
  std::vector<Launch> launches;
  std::vector<Map> maps;
};

/// The library exports this as `fake_cuda_state`; a test, which loads it, has its own way there.
State& state();

/// Counts a call and gives its status.
int call(const char* symbol);

}  // namespace fake
