// Lanes of a GPU part at a branch and are together again after it, and on each trip of a loop.
// Fibers know nothing of the kind, so the source is made to record how far each thread has come.
// The scheduler then lets those go first that are furthest behind.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wavekiln::lockstep {

/// Puts a `Step` around each call and loop that leads to one of `collectives`, directly or through
/// the source's own functions, named lambdas and macros.
std::string mark_paths(std::string_view source, std::span<const std::string> collectives);

}  // namespace wavekiln::lockstep
