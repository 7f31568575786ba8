// Where contexts come from. One implementation is linked: EGL's, in egl/, or a browser's.
#pragma once

#include <memory>
#include <vector>

#include "gl/context.h"

namespace wavekiln::gl {

/// Makes a context of at least this version on one device. Throws `unavailable`, with the reason.
using Adapter = std::function<std::unique_ptr<Context>(Api api, Version version)>;

/// Throws `unavailable`, with the reason and the remedy, rather than give none.
std::vector<Adapter> find_adapters();

}  // namespace wavekiln::gl
