// The two kinds of compressed block that have modes and partitions. Each has 16 bytes and gives
// 4x4 texels, row by row. A reserved mode gives zeros.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wavekiln::raster {

/// Red, green and blue as half floats, from the lowest bits up.
std::array<std::uint64_t, 16> decode_bc6h(const std::byte* block, bool is_signed);
/// Red, green, blue and alpha as bytes, from the lowest up.
std::array<std::uint32_t, 16> decode_bc7(const std::byte* block);

}  // namespace wavekiln::raster
