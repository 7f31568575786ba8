// BC1 to BC5, after the Khronos Data Format Specification's chapters on S3TC and RGTC. Each value
// is the exact one, rounded once: to 8 bits, or for BC4 and BC5 to 16.
#include "raster/blocks.h"

#include <algorithm>
#include <cstring>

#include "raster/bptc.h"
#include "raster/runs.h"

namespace wavekiln::raster {
namespace {

template <class T>
using Texels = std::array<T, 16>;

std::uint64_t word_at(const std::byte* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// `step` of `steps` from one end to the other, where `old_one` becomes `new_one`.
int between(int from, int to, int step, int steps, int old_one, int new_one) {
  const int scaled = (from * (steps - step) + to * step) * new_one;
  const int divisor = steps * old_one;
  return (scaled + (scaled < 0 ? -divisor : divisor) / 2) / divisor;
}

/// Only BC1's own blocks may have three colours and a transparent black.
Texels<std::uint32_t> decode_colors(std::uint64_t block, bool is_bc1) {
  const auto first = static_cast<int>(block & 0xFFFF);
  const auto second = static_cast<int>(block >> 16 & 0xFFFF);
  const auto color = [&](int step, int steps) {
    const auto channel = [&](int shift, int mask) {
      return static_cast<std::uint32_t>(
          between(first >> shift & mask, second >> shift & mask, step, steps, mask, 255));
    };
    return channel(11, 31) | channel(5, 63) << 8 | channel(0, 31) << 16 | (is_bc1 ? 0xFF000000 : 0);
  };
  const bool has_four = !is_bc1 || first > second;
  const std::array palette{color(0, 1), color(1, 1), has_four ? color(1, 3) : color(1, 2),
                           has_four ? color(2, 3) : 0};
  Texels<std::uint32_t> texels{};
  for (unsigned i = 0; i < 16; ++i) texels[i] = palette[block >> (32 + 2 * i) & 3];
  return texels;
}

/// A block of BC4, or BC3's alpha, in which `one` stands for 1.
Texels<std::uint16_t> decode_channel(std::uint64_t block, bool is_signed, int one) {
  const auto end = [&](int shift) {
    const auto byte = static_cast<int>(block >> shift & 0xFF);
    return is_signed && byte > 127 ? byte - 256 : byte;
  };
  const auto value = [&](int step, int steps) {
    return between(std::max(end(0), -127), std::max(end(8), -127), step, steps,
                   is_signed ? 127 : 255, one);
  };
  std::array palette{value(0, 1), value(1, 1), 0, 0, 0, 0, is_signed ? -one : 0, one};
  const int steps = end(0) > end(8) ? 7 : 5;
  for (int step = 1; step < steps; ++step) palette[step + 1] = value(step, steps);
  Texels<std::uint16_t> texels{};
  for (unsigned i = 0; i < 16; ++i) {
    texels[i] = static_cast<std::uint16_t>(palette[block >> (16 + 3 * i) & 7]);
  }
  return texels;
}

Texels<std::uint32_t> decode_bc2(const std::byte* block) {
  Texels<std::uint32_t> texels = decode_colors(word_at(block + 8), false);
  for (unsigned i = 0; i < 16; ++i) {
    texels[i] |= static_cast<std::uint32_t>(word_at(block) >> 4 * i & 15) * 0x11000000;
  }
  return texels;
}

/// Puts `high` above the lowest `shift` bits of each texel.
template <class T>
Texels<std::uint32_t> joined(const Texels<T>& low, const Texels<std::uint16_t>& high, int shift) {
  Texels<std::uint32_t> texels{};
  for (unsigned i = 0; i < 16; ++i) texels[i] = low[i] | std::uint32_t{high[i]} << shift;
  return texels;
}

template <class Decode>
void for_each_block(const Surface& blocks, const Surface& texels, const Decode& decode_block) {
  constexpr std::uint64_t cost = 1024;
  for_each_row(blocks.sides, cost, [&](std::size_t y, std::size_t z) {
    const std::size_t rows = std::min<std::size_t>(block_side, texels.sides[1] - y * block_side);
    for (std::size_t x = 0; x < blocks.sides[0]; ++x) {
      const auto decoded = decode_block(blocks.at(x, y, z));
      const std::size_t left = x * block_side;
      const std::size_t columns = std::min<std::size_t>(block_side, texels.sides[0] - left);
      for (std::size_t row = 0; row < rows; ++row) {
        std::memcpy(texels.at(left, y * block_side + row, z), &decoded[row * block_side],
                    columns * sizeof decoded[0]);
      }
    }
  });
}

}  // namespace

unsigned block_bytes(Compression compression) {
  return compression <= Compression::bc1 || compression == Compression::bc4 ? 8 : 16;
}

Format decoded_format(Compression compression, Numeric numeric) {
  switch (compression) {
    case Compression::bc4: return {2, {{{0, 16, numeric}}}};
    case Compression::bc5: return {4, {{{0, 16, numeric}, {16, 16, numeric}}}};
    case Compression::bc6h:
      return {8,
              {{{0, 16, Numeric::sfloat}, {16, 16, Numeric::sfloat}, {32, 16, Numeric::sfloat}}}};
    default: break;
  }
  Format format{4, {{{0, 8, numeric}, {8, 8, numeric}, {16, 8, numeric}}}};
  if (compression != Compression::bc1_opaque) format.channels[3] = {24, 8, Numeric::unorm};
  return format;
}

void decompress(Compression compression, Numeric numeric, const Surface& blocks,
                const Surface& texels) {
  using Block = const std::byte*;
  const bool is_signed = numeric == Numeric::snorm || numeric == Numeric::sfloat;
  const auto each = [&](const auto& decode_block) { for_each_block(blocks, texels, decode_block); };
  const auto wide_channel = [&](Block block) {
    return decode_channel(word_at(block), is_signed, is_signed ? 0x7FFF : 0xFFFF);
  };
  switch (compression) {
    case Compression::none: return;
    case Compression::bc1_opaque:
    case Compression::bc1:
      return each([](Block block) { return decode_colors(word_at(block), true); });
    case Compression::bc2: return each(decode_bc2);
    case Compression::bc3:
      return each([](Block block) {
        return joined(decode_colors(word_at(block + 8), false),
                      decode_channel(word_at(block), false, 255), 24);
      });
    case Compression::bc4: return each(wide_channel);
    case Compression::bc5:
      return each(
          [&](Block block) { return joined(wide_channel(block), wide_channel(block + 8), 16); });
    case Compression::bc6h: return each([&](Block block) { return decode_bc6h(block, is_signed); });
    case Compression::bc7: return each(decode_bc7);
  }
}

}  // namespace wavekiln::raster
