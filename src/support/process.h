// Running other programs, such as compilers. No shell is involved, so arguments stay text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavekiln {

/// The absolute path of a program: `name` itself if it has a slash, or else the first on the PATH.
std::optional<std::string> find_program(std::string_view name);

/// Changes when the file is replaced, for the keys of cached code.
std::string file_identity(const std::string& path);

/// Runs the program whose path is the first word, in `folder` if one is given, and waits for it.
/// Gives what it wrote to stdout and stderr. Throws `unavailable` if it does not start, and
/// `compile_failed`, with that text, if it fails.
std::string run_program(std::vector<std::string> words, const std::string& folder = {});

/// A new folder that only this user can enter. It goes, with all in it, when this does.
class ScratchFolder {
 public:
  /// Throws `unavailable`.
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const;
  /// Gives the file's path. Throws `unavailable`.
  std::string write(std::string_view name, std::string_view contents) const;
  [[nodiscard]] std::string read(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace wavekiln
