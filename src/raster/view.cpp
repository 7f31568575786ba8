// The arguments of code that reaches images.
#include "raster/view.h"

#include <bit>

#include "support/error.h"

namespace wavekiln::raster {

ArgumentValue value_of(const View& view, Argument argument) {
  switch (argument) {
    case Argument::texels: return {.memory = view.texels, .bytes = view.bytes};
    case Argument::first_chroma:
    case Argument::second_chroma: {
      const std::span plane = view.chroma[argument == Argument::first_chroma ? 0 : 1];
      return {.memory = plane.data(), .bytes = plane.size()};
    }
    case Argument::level_starts: return {.memory = view.level_starts, .bytes = sizeof(LevelStarts)};
    case Argument::width: return {view.width};
    case Argument::height: return {view.height};
    case Argument::depth: return {view.depth};
    case Argument::levels: return {view.levels};
    case Argument::samples: return {view.samples};
    default: internal_error("a view is asked for an argument of a sampler");
  }
}

ArgumentValue value_of(const Sampler& sampler, Argument argument) {
  switch (argument) {
    case Argument::lod_bias: return {std::bit_cast<std::uint32_t>(sampler.lod_bias)};
    case Argument::min_lod: return {std::bit_cast<std::uint32_t>(sampler.min_lod)};
    case Argument::max_lod: return {std::bit_cast<std::uint32_t>(sampler.max_lod)};
    case Argument::max_anisotropy: return {std::bit_cast<std::uint32_t>(sampler.max_anisotropy)};
    default: internal_error("a sampler is asked for an argument of a view");
  }
}

}  // namespace wavekiln::raster
