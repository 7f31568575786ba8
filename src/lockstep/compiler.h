// From source to a shared object, by running clang and the linker.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lockstep/program.h"

namespace wavekiln::lockstep {

/// The file's contents. Throws as `Program` does.
std::string compile(const Language& language, std::string_view source, bool optimise);

/// The same, only if the disk cache has it.
std::optional<std::string> find_compiled(const Language& language, std::string_view source,
                                         bool optimise);

/// A new file that only this user can read, and that goes when this does.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view contents = {});
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string read() const;

 private:
  std::string path_;
  int owner_;  ///< The process, so that a forked child leaves the file alone.
};

}  // namespace wavekiln::lockstep
