// Keeps a report from telling whose machine it was made on.
#pragma once

#include <string>
#include <string_view>

namespace wavekiln::cli {

/// `words` with the home folder as ~, the user's name as <user> and the machine's as <host>.
std::string without_private_names(std::string_view words);

}  // namespace wavekiln::cli
