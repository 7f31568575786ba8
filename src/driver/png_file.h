// Encoding a picture with libpng, which is loaded at the first use.
#pragma once

#include <vector>

#include "driver/picture.h"

namespace wavekiln::driver {

/// The colours as they are stored, marked as sRGB, without alpha. Throws if libpng is missing.
std::vector<std::byte> encode_png(const Picture& picture);

}  // namespace wavekiln::driver
