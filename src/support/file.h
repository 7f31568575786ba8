// Reading and writing the files that a user names: pipes and devices too, and "-" for the standard
// streams. Failures throw `invalid_argument` with the file's name and the system's reason.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wavekiln {

class InputFile {
 public:
  explicit InputFile(const std::string& path);

  /// The next `count` bytes, or as many as there are. Memory is taken only for bytes that exist,
  /// so `count` may come from the file itself.
  std::vector<std::byte> read(std::uint64_t count);

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::uint64_t size_ = 0;  ///< Where the system knows it.
};

using FileParts = std::initializer_list<std::span<const std::byte>>;

/// Replaces a file whole or not at all, keeping its permissions and following symbolic links. A
/// pipe, a device or an open descriptor such as /dev/stdout is simply written to.
void write_file(const std::string& path, FileParts parts);

/// Writes what `contents` gives, as `write_file` does. Threads and processes that update one file
/// take turns, so `contents` may read it first; it is told whether there is a file to read.
void update_file(const std::string& path, const std::function<std::string(bool exists)>& contents);

/// Whether writing to both would write to one place, however they spell it.
bool is_same_destination(const std::string& one, const std::string& other);

/// Whether writing to `path` would write to the terminal that stdout is.
bool leads_to_terminal(const std::string& path);

}  // namespace wavekiln
