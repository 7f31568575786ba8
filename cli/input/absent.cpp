// `wavekiln input` in a build that cannot have the rest of this folder.
#include "cli/commands.h"
#include "cli/console.h"

namespace wavekiln::cli {

void serve_input(const InputOptions& /*options*/) {
  throw std::runtime_error(
      "this build has no `input`: that needs Linux, and the headers of xcb-xtest and "
      "xkbcommon-x11");
}

}  // namespace wavekiln::cli
