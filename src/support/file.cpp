// Files through C streams, with the system's own calls for what those cannot do.
#include "support/file.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <optional>
#include <random>
#include <thread>

#include "support/error.h"
#include "support/host.h"

#if defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#include <share.h>
#include <sys/stat.h>
#else
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
constexpr int stdout_descriptor = 1;

Stream owned(std::FILE* stream) {
  return {stream, [](std::FILE* open) { return std::fclose(open); }};
}

#if defined(_WIN32)

Stream binary_stdin() {
  _setmode(_fileno(stdin), _O_BINARY);
  return {stdin, [](std::FILE*) { return 0; }};
}
Stream duplicate(int descriptor) {
  const int copy = _dup(descriptor);
  if (copy >= 0) _setmode(copy, _O_BINARY);
  return owned(copy < 0 ? nullptr : _fdopen(copy, "wb"));
}
bool may_write(const fs::path& file) { return _waccess(file.c_str(), 2) == 0; }
bool copy_permissions(const fs::path& /*from*/, std::FILE* /*to*/) { return true; }
bool reach_disk(std::FILE* stream) { return _commit(_fileno(stream)) == 0; }
Stream try_to_lock(const fs::path& folder, bool& is_held) {
  int descriptor = -1;
  is_held = _wsopen_s(&descriptor, (folder / ".wavekiln-lock").c_str(),
                      _O_CREAT | _O_RDWR | _O_TEMPORARY, _SH_DENYRW, _S_IWRITE) == EACCES;
  return owned(descriptor < 0 ? nullptr : _fdopen(descriptor, "r+"));
}

#else

Stream binary_stdin() {
  return {stdin, [](std::FILE*) { return 0; }};
}
Stream duplicate(int descriptor) {
  const int copy = dup(descriptor);
  return owned(copy < 0 ? nullptr : fdopen(copy, "wb"));
}
bool may_write(const fs::path& file) { return access(file.c_str(), W_OK) == 0; }
bool copy_permissions(const fs::path& from, std::FILE* to) {
  struct stat old{};
  if (stat(from.c_str(), &old) != 0) return false;
  // Only root may give a file away, but anyone may keep a group that they are in.
  [[maybe_unused]] const bool kept = fchown(fileno(to), old.st_uid, old.st_gid) == 0 ||
                                     fchown(fileno(to), getuid(), old.st_gid) == 0;
  // Some file systems have no permissions to set.
  return fchmod(fileno(to), old.st_mode & 0777) == 0 || errno == ENOTSUP || errno == EPERM;
}
bool reach_disk(std::FILE* stream) { return fsync(fileno(stream)) == 0 || errno == EINVAL; }
Stream try_to_lock(const fs::path& folder, bool& is_held) {
  Stream lock = owned(std::fopen(folder.c_str(), "re"));
  is_held = lock && flock(fileno(lock.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return lock;
}

#endif

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void refuse(std::string_view action, const std::string& path, std::error_code reason) {
  fail(ErrorCode::invalid_argument, "cannot {} {}: {}", action, path, reason.message());
}

/// Where a path leads once its links are followed. The file need not exist.
struct Destination {
  fs::path file;
  std::optional<int> descriptor;
};

Destination destination_of(const std::string& path) {
  if (path == "-") return {.descriptor = stdout_descriptor};
  fs::path file = path;
  std::error_code error;
  for (int links = 0; links < 40; ++links) {
    if (fs::equivalent(file.parent_path(), "/dev/fd", error)) {
      const std::string name = file.filename().string();
      int descriptor = -1;
      std::from_chars(name.data(), name.data() + name.size(), descriptor);
      return {.descriptor = descriptor};
    }
    const fs::path target = fs::read_symlink(file, error);
    if (error) return {.file = file};
    file = file.parent_path() / target;
  }
  refuse("write", path, std::make_error_code(std::errc::too_many_symbolic_link_levels));
}

bool write_parts(const Stream& stream, FileParts parts) {
  const auto written = [&](std::span<const std::byte> part) {
    return part.empty() || std::fwrite(part.data(), 1, part.size(), stream.get()) == part.size();
  };
  return stream && std::ranges::all_of(parts, written) && std::fflush(stream.get()) == 0;
}

/// Writes a new file beside `file` and renames it, which the system does in one step.
std::error_code replace(const fs::path& file, bool exists, FileParts parts) {
  if (exists && !may_write(file)) return last_error();
  std::random_device random;
  const fs::path fresh = file.parent_path() / text(".wavekiln-{:08x}{:08x}", random(), random());
  Stream stream = owned(std::fopen(fresh.string().c_str(), "wbx"));
  if (!stream) return last_error();
  const bool whole = (!exists || copy_permissions(file, stream.get())) &&
                     write_parts(stream, parts) && reach_disk(stream.get());
  std::error_code error = whole ? std::error_code{} : last_error();
  stream.reset();
  if (!error) fs::rename(fresh, file, error);
  if (std::error_code ignored; error) fs::remove(fresh, ignored);
  return error;
}

/// The folder is locked, since the file itself gets replaced. Where there are no locks, or another
/// program sits on this one, going without risks only another writer's update.
Stream lock_folder_of(const fs::path& file) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  for (bool is_held = false;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
    Stream lock = try_to_lock(file.has_parent_path() ? file.parent_path() : ".", is_held);
    if (!is_held || std::chrono::steady_clock::now() > deadline) return lock;
  }
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : path_(path), stream_(path == "-" ? binary_stdin() : owned(std::fopen(path.c_str(), "rb"))) {
  if (!stream_) refuse("read", path_, last_error());
  std::error_code unknown;
  const std::uintmax_t size = fs::file_size(path, unknown);
  if (!unknown && path != "-") size_ = size;
}

std::vector<std::byte> InputFile::read(std::uint64_t count) {
  std::vector<std::byte> bytes;
  // One byte more than the file's size finds its end at the first try. A pipe's room doubles.
  for (std::uint64_t room = std::max<std::uint64_t>(size_ + 1, 1 << 16); bytes.size() < count;
       room *= 2) {
    const std::size_t had = bytes.size();
    bytes.resize(std::min(room, count));
    const std::size_t got = std::fread(&bytes[had], 1, bytes.size() - had, stream_.get());
    if (had + got < bytes.size()) {
      if (std::ferror(stream_.get()) != 0) refuse("read", path_, last_error());
      bytes.resize(had + got);
      break;
    }
  }
  return bytes;
}

void write_file(const std::string& path, FileParts parts) {
  const Destination to = destination_of(path);
  std::error_code absent;
  const fs::file_status status = fs::status(to.file, absent);
  if (to.descriptor || (fs::exists(status) && !fs::is_regular_file(status))) {
    const Stream stream =
        to.descriptor ? duplicate(*to.descriptor) : owned(std::fopen(path.c_str(), "wb"));
    if (!write_parts(stream, parts)) refuse("write", path == "-" ? "stdout" : path, last_error());
  } else if (const std::error_code error = replace(to.file, fs::exists(status), parts)) {
    refuse("write", path, error);
  }
}

void update_file(const std::string& path, const std::function<std::string(bool exists)>& contents) {
  const Destination to = destination_of(path);
  const Stream lock = to.descriptor ? owned(nullptr) : lock_folder_of(to.file);
  std::error_code absent;
  const std::string fresh = contents(!to.descriptor && fs::is_regular_file(to.file, absent));
  write_file(path, {std::as_bytes(std::span(fresh))});
}

bool is_same_destination(const std::string& one, const std::string& other) {
  const auto place_of = [](const std::string& path) {
    const Destination to = destination_of(path);
    std::error_code error;
    const fs::path whole = fs::weakly_canonical(fs::absolute(to.file, error), error);
    return std::pair(to.descriptor, error ? to.file : whole);
  };
  return place_of(one) == place_of(other);
}

bool leads_to_terminal(const std::string& path) {
  return destination_of(path).descriptor == stdout_descriptor && stdout_is_terminal();
}

}  // namespace wavekiln
