// An entry is a file named after its key: a line with the format's version, 32 digits that hash the
// key with the contents, and the contents. It is written under another name and then renamed, so
// readers need no lock, and the hash catches what a crash or a full disk left behind.
#include "support/disk_cache.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <memory>
#include <random>
#include <vector>

#include "support/error.h"
#include "support/host.h"
#include "support/log.h"
#include "support/parse_number.h"

#if !defined(_WIN32)
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view version_line = "wavekiln cache 1\n";
constexpr std::size_t key_digits = 32;
constexpr std::size_t header_bytes = version_line.size() + key_digits;

std::uint64_t size_limit() {
  const std::string setting = environment("WAVEKILN_CACHE_MB").value_or("1024");
  const auto megabytes = parse_number<std::uint32_t>(setting);
  if (!megabytes) {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_CACHE_MB is \"{}\"; set it to a whole number of megabytes, or 0 for no cache",
         setting);
  }
  return std::uint64_t{*megabytes} << 20;
}

std::optional<fs::path> cache_root() {
  if (const auto named = environment("WAVEKILN_CACHE_DIR")) return *named;
#if defined(__EMSCRIPTEN__)
  // A page's files end with it, and the browser keeps compiled shaders by itself.
#elif defined(_WIN32)
  if (const auto local = environment("LOCALAPPDATA")) return fs::path(*local) / "wavekiln";
#elif defined(__APPLE__)
  if (const auto home = environment("HOME")) return fs::path(*home) / "Library/Caches/wavekiln";
#else
  // The XDG specification says to ignore a relative path.
  if (const fs::path xdg = environment("XDG_CACHE_HOME").value_or(""); xdg.is_absolute()) {
    return xdg / "wavekiln";
  }
  if (const auto home = environment("HOME")) return fs::path(*home) / ".cache/wavekiln";
#endif
  return std::nullopt;
}

/// Entries are run as code, so they lie in a folder that only this user can have written to.
std::optional<fs::path> private_folder(bool create) {
  const std::optional<fs::path> root = cache_root();
  if (!root || size_limit() == 0) return std::nullopt;
  std::error_code ignored;
#if defined(_WIN32)
  fs::path folder = *root / "kernels";
  if (create) fs::create_directories(folder, ignored);
#else
  fs::path folder = *root / text("kernels-{}", geteuid());
  if (create) {
    fs::create_directories(*root, ignored);
    mkdir(folder.c_str(), S_IRWXU);
  }
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0) {
    if (create) log_line(LogLevel::info, "not caching: {} cannot be made", folder.string());
    return std::nullopt;
  }
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    log_line(LogLevel::info, "not caching: others may write to {}", folder.string());
    return std::nullopt;
  }
#endif
  return folder;
}

/// Whoever may write to a folder above ours could swap it after it was checked.
bool is_own([[maybe_unused]] std::FILE* entry) {
#if defined(_WIN32)
  return true;
#else
  struct stat status{};
  return fstat(fileno(entry), &status) == 0 && status.st_uid == geteuid();
#endif
}

std::string header_for(const CacheKey& key, std::string_view contents) {
  return std::string(version_line) + CacheKey({key.digits(), contents}).digits();
}

/// An entry, or one that was being written.
bool is_ours(const std::string& name) {
  return name.size() >= key_digits && name.find_first_not_of("0123456789abcdef") == name.npos;
}

void evict(const fs::path& folder, std::uint64_t bytes_to_keep) {
  struct Entry {
    fs::file_time_type used;
    std::uint64_t bytes;
    fs::path file;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error), end; !error && next != end;
       next.increment(error)) {
    if (!is_ours(next->path().filename().string())) continue;
    std::error_code gone;
    const fs::file_time_type used = next->last_write_time(gone);
    const std::uint64_t bytes = next->file_size(gone);
    if (!gone) entries.push_back({used, bytes, next->path()});
  }
  std::ranges::sort(entries, std::greater{}, &Entry::used);
  std::uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > bytes_to_keep) fs::remove(entry.file, error);
  }
}

/// Listing the folder is slow, so it is done at a process's first store, and then each time that a
/// sixteenth of the limit has been added. It leaves room for that sixteenth.
void make_room(const fs::path& folder, std::uint64_t bytes, std::uint64_t limit) {
  static std::atomic<std::uint64_t> added = UINT64_MAX / 2;
  if (added.fetch_add(bytes) + bytes <= limit / 16) return;
  added = 0;
  evict(folder, limit - limit / 16 - bytes);
}

}  // namespace

CacheKey::CacheKey(std::initializer_list<std::string_view> parts) {
  // Each part is hashed alone, so that no text can pass from one to the next unnoticed.
  std::vector<XXH128_hash_t> hashes;
  for (const std::string_view part : parts)
    hashes.push_back(XXH3_128bits(part.data(), part.size()));
  const XXH128_hash_t hash = XXH3_128bits(hashes.data(), hashes.size() * sizeof hashes[0]);
  digits_ = text("{:016x}{:016x}", hash.high64, hash.low64);
}

std::optional<std::string> load_cached(const CacheKey& key) {
  const std::optional<fs::path> folder = private_folder(/*create=*/false);
  if (!folder) return std::nullopt;
  const fs::path file = *folder / key.digits();
  std::error_code error;
  const std::uint64_t bytes = fs::file_size(file, error);
  if (error || bytes < header_bytes || bytes > size_limit()) return std::nullopt;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(
      std::fopen(file.string().c_str(), "rb"), [](std::FILE* open) { return std::fclose(open); });
  if (!stream || !is_own(stream.get())) return std::nullopt;

  std::string header(header_bytes, '\0');
  std::string contents(bytes - header_bytes, '\0');
  const auto fill = [&](std::string& part) {
    return std::fread(part.data(), 1, part.size(), stream.get()) == part.size();
  };
  if (!fill(header) || !fill(contents) || header != header_for(key, contents)) {
    log_line(LogLevel::info, "ignoring {}, which is damaged or of another version", file.string());
    return std::nullopt;
  }
  fs::last_write_time(file, fs::file_time_type::clock::now(), error);
  return contents;
}

void store_cached(const CacheKey& key, std::string_view contents) {
  const std::uint64_t bytes = header_bytes + contents.size();
  const std::uint64_t limit = size_limit();
  if (bytes > limit / 2) return;
  const std::optional<fs::path> folder = private_folder(/*create=*/true);
  if (!folder) return;
  make_room(*folder, bytes, limit);

  std::random_device random;
  const fs::path fresh = *folder / text("{}{:08x}{:08x}", key.digits(), random(), random());
  std::ofstream stream(fresh, std::ios::binary);
  stream << header_for(key, contents) << contents;
  stream.close();
  std::error_code error;
  if (stream) fs::rename(fresh, *folder / key.digits(), error);
  if (stream && !error) return;
  fs::remove(fresh, error);
  log_line(LogLevel::info, "not caching: {} is full or read-only", folder->string());
}

std::optional<std::string> cache_folder(bool create) {
  const std::optional<fs::path> folder = private_folder(create);
  return folder ? std::optional(folder->string()) : std::nullopt;
}

void check_cache_settings() { size_limit(); }

}  // namespace wavekiln
