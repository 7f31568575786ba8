// Each flush writes over the closing bracket of the one before.
#include "support/trace_file.h"

#include <cerrno>
#include <map>
#include <nlohmann/json.hpp>
#include <system_error>

#include "support/error.h"
#include "support/host.h"
#include "support/log.h"

namespace wavekiln {
namespace {

constexpr std::string_view ending = "\n]}\n";

/// A kernel's name need not be valid UTF-8.
std::string json_string(std::string_view words) {
  return nlohmann::json(words).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

TraceFile::TraceFile(const std::string& path) : path_(path), stream_(path, std::ios::binary) {
  stream_ << R"({"traceEvents":[)" << '\n'
          << R"({"ph":"M","pid":1,"name":"process_name","args":{"name":"Wavekiln"}})" << ending;
  if (!stream_.flush() || !stream_.seekp(-std::ssize(ending), std::ios::end)) {
    fail(ErrorCode::invalid_argument, "WAVEKILN_TRACE: cannot write {}: {}", path,
         std::generic_category().message(errno));
  }
}

TraceFile::Track TraceFile::add_track(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  unwritten_ += ",\n";
  unwritten_ += text(R"({{"ph":"M","pid":1,"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                     ++tracks_, json_string(name));
  return tracks_;
}

void TraceFile::add(Track track, const Span& span) {
  const std::string event = text(
      R"({{"ph":"X","pid":1,"tid":{},"name":{},"cat":"{}","ts":{:.3f},"dur":{:.3f},"args":{{"detail":{}}}}})",
      track, json_string(span.name), span.category, span.start * 1e6, span.seconds * 1e6,
      json_string(span.detail));
  const std::scoped_lock lock(mutex_);
  unwritten_ += ",\n" + event;
}

void TraceFile::flush() {
  const std::scoped_lock lock(mutex_);
  if (stream_ && !unwritten_.empty()) {
    stream_ << unwritten_ << ending << std::flush;
    if (!stream_.seekp(-std::ssize(ending), std::ios::end)) {
      log_line(LogLevel::warning, "the trace in {} is cut short: the disk may be full", path_);
    }
  }
  unwritten_.clear();
}

TraceFile* wanted_trace_file() {
  const std::optional<std::string> path = environment("WAVEKILN_TRACE");
  if (!path) return nullptr;
  static std::mutex mutex;
  // Never destroyed: a device may be held by a static object of the user's.
  static auto& files = *new std::map<std::string, TraceFile>;
  const std::scoped_lock lock(mutex);
  return &files.try_emplace(*path, *path).first->second;
}

}  // namespace wavekiln
