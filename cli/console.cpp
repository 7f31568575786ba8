// Writes results, messages and the progress line.
#include "cli/console.h"

#include <array>
#include <cstdio>

#include "support/file.h"
#include "support/host.h"
#include "support/log.h"

namespace wavekiln::cli {

void print(std::string_view result, const std::string& path) {
  show_progress("");
  write_file(path, {std::as_bytes(std::span(result))});
}

void tell(std::string_view message) {
  show_progress("");
  write_log(message);
}

void show_progress(std::string_view activity) {
  static std::size_t shown = 0;
  if ((shown == 0 && activity.empty()) || !stderr_is_terminal()) return;
  // Spaces wipe the last line on any terminal. A line that wrapped could not be wiped.
  activity = activity.substr(0, 79);
  std::fputs(text("\r{}\r{}", std::string(shown, ' '), activity).c_str(), stderr);
  shown = activity.size();
}

std::string with_prefix(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 9> prefixes{"n", "u", "m", "", "k", "M", "G", "T", "P"};
  std::size_t prefix = 0;
  for (value *= 1e9; value >= 999.95 && prefix + 1 < prefixes.size(); value /= 1000) ++prefix;
  return text("{:.{}f} {}{}", value, value < 9.995 ? 2 : 1, prefixes[prefix], unit);
}

std::string describe_bytes(std::uint64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 1024 ? text("{:.0f} MiB", mebibytes) : text("{:.1f} GiB", mebibytes / 1024);
}

}  // namespace wavekiln::cli
