// A device gets a folder of its own at its first frame, so one that never presents leaves nothing.
#include "driver/frame_files.h"

#include <unistd.h>

#include <cerrno>

#include "driver/call.h"
#include "support/file.h"
#include "support/host.h"
#include "support/log.h"
#include "support/parse_number.h"

namespace wavekiln::driver {
namespace {

/// Raised only when a member changes its meaning or goes away.
constexpr int json_version = 1;

/// Cuts `words` at the first `mark`, and gives what came after it.
std::optional<std::string_view> split_off(std::string_view& words, char mark) {
  const std::size_t place = words.find(mark);
  if (place == std::string_view::npos) return std::nullopt;
  return std::exchange(words, words.substr(0, place)).substr(place + 1);
}

}  // namespace

std::unique_ptr<FrameFiles> FrameFiles::if_wanted() {
  const std::optional<std::string> folder = environment("WAVEKILN_FRAMES");
  if (!folder) return nullptr;
  auto files = std::make_unique<FrameFiles>();
  files->folder_ = std::filesystem::absolute(*folder);
  files->chosen_ = parse(environment("WAVEKILN_FRAME_IMAGES").value_or("all"));
  return files;
}

std::vector<FrameFiles::Range> FrameFiles::parse(std::string_view choice) {
  if (choice == "none") return {};
  if (choice == "all") return {Range{}};
  std::vector<Range> ranges;
  for (std::optional rest = choice; rest;) {
    std::string_view item = *rest;
    rest = split_off(item, ',');
    const auto step = parse_number<std::uint64_t>(split_off(item, '/').value_or("1"));
    const std::optional<std::string_view> end = split_off(item, '-');
    const auto first = parse_number<std::uint64_t>(item);
    const auto last = end == "" ? UINT64_MAX : parse_number<std::uint64_t>(end.value_or(item));
    if (!first || !last || !step || *last < *first || *step == 0) {
      refuse(VK_ERROR_INITIALIZATION_FAILED,
             "WAVEKILN_FRAME_IMAGES is \"{}\"; it takes all, none, or frames such as "
             "0,10-20,100-/50",
             choice);
    }
    ranges.push_back({*first, *last, *step});
  }
  return ranges;
}

void FrameFiles::open() {
  std::filesystem::create_directories(folder_);
  // Making a folder is atomic, which also parts processes that have one id in several containers.
  const std::string stem = text("{}-{}", program_invocation_short_name, getpid());
  std::string name = stem;
  for (int next = 2; !std::filesystem::create_directory(folder_ / name); ++next)
    name = text("{}-{}", stem, next);
  folder_ /= name;
  lines_.open(folder_ / "frames.jsonl", std::ios::binary);
  log_line(LogLevel::info, "saving frames in {}", folder_.string());
}

std::string FrameFiles::save_image(const Picture& picture) try {
  const auto has_frame = [&](const Range& range) {
    return frame_ >= range.first && frame_ <= range.last &&
           (frame_ - range.first) % range.step == 0;
  };
  if (std::ranges::none_of(chosen_, has_frame)) return {};
  std::string name = text("{:06}.png", frame_);
  write_file(folder_ / name, {encode_png(picture)});
  return name;
} catch (const std::exception& error) {
  log_line(LogLevel::warning, "WAVEKILN_FRAMES: no more images are saved: {}", error.what());
  chosen_.clear();
  return {};
}

// No name here needs escaping, and the JSON library's objects allocate in their destructors.
void FrameFiles::save(const Picture& picture, std::uint64_t swapchain) {
  const std::scoped_lock lock(mutex_);
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - frame_start_;
  const auto [counts, seconds_by_shader] = counters.take();
  if (broken_) return;
  try {
    if (frame_ == 0) open();
    const std::string image = save_image(picture);
    std::vector<std::string> shaders;
    for (const auto& [name, seconds] : seconds_by_shader)
      shaders.push_back(text(R"("{}":{:.9f})", name, seconds));
    lines_ << text(R"({{"format_version":{},"frame":{},"swapchain":{},"width":{},"height":{},)"
                   R"("image":{},"seconds":{:.9f},"draws":{},"triangles":{},"pixels":{},)"
                   R"("dispatches":{},"shader_seconds":{{{}}}}})"
                   "\n",
                   json_version, frame_, swapchain, picture.extent.width, picture.extent.height,
                   image.empty() ? "null" : '"' + image + '"', taken.count(), counts.draws,
                   counts.triangles, counts.pixels, counts.dispatches, join(shaders, ","))
           << std::flush;
    if (!lines_) throw std::system_error(errno, std::generic_category());
  } catch (const std::system_error& error) {
    log_line(LogLevel::warning, "WAVEKILN_FRAMES: cannot write in {}: {}; no frames are saved",
             folder_.string(), error.code().message());
    broken_ = true;
  }
  ++frame_;
  frame_start_ = std::chrono::steady_clock::now();
}

}  // namespace wavekiln::driver
