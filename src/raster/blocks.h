// Compressed blocks of 4x4 texels. They are decoded once, on the host, so that shaders sample them
// with the same short code as any other texels.
#pragma once

#include "raster/transfer.h"

namespace wavekiln::raster {

enum class Compression : std::uint8_t { none, bc1_opaque, bc1, bc2, bc3, bc4, bc5, bc6h, bc7 };

inline constexpr std::uint32_t block_side = 4;

unsigned block_bytes(Compression compression);
/// What blocks become. `numeric` is that of their colour: unorm, snorm, srgb, ufloat or sfloat.
Format decoded_format(Compression compression, Numeric numeric);

/// Each element of `blocks` is one. Where `texels` ends inside a block, the rest is dropped.
/// `numeric` is as above.
void decompress(Compression compression, Numeric numeric, const Surface& blocks,
                const Surface& texels);

}  // namespace wavekiln::raster
