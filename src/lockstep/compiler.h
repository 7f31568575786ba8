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

}  // namespace wavekiln::lockstep
