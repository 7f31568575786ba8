// The folder of the sockets, which one server at a time has to itself, and the sockets in it.
#pragma once

#include <string>

#include "cli/input/system.h"

namespace wavekiln::cli::input {

/// WAVEKILN_INPUT_DIR, or else one for this user. The Python package has the same rule.
std::string usual_folder();

/// Makes it if need be. The lock ends with the descriptor, however the process ends. Throws if
/// another server has it, or if anyone else could put a socket there.
Descriptor lock_folder(const std::string& folder);

class Listener {
 public:
  /// The folder must be locked, so that a socket found there is known to be stale.
  Listener(const std::string& folder, std::string_view of_device);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// It is -1 if the client has gone again, or is another user's.
  [[nodiscard]] Descriptor accept() const;

  const std::string_view device;
  const Descriptor socket;

 private:
  std::string path_;
};

}  // namespace wavekiln::cli::input
