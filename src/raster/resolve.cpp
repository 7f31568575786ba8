// Most pixels lie inside one triangle and have equal samples, which need no conversion.
#include "raster/resolve.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wavekiln::raster {
namespace {

bool is_of_bytes(const Format& format) {
  return std::ranges::all_of(format.channels, [](const Channel& channel) {
    return channel.bits == 0 || (channel.bits == 8 && channel.numeric == Numeric::unorm);
  });
}

/// In pieces of a fixed size, which compilers vectorise. Gives how many bytes it did.
std::size_t average_four_bytes(const std::byte* from, std::size_t sample_bytes, std::size_t bytes,
                               std::byte* to) {
  using Piece = std::array<std::uint8_t, 16>;
  std::size_t done = 0;
  for (; done + sizeof(Piece) <= bytes; done += sizeof(Piece)) {
    std::array<Piece, 4> in{};
    for (std::size_t s = 0; s < 4; ++s)
      std::memcpy(&in[s], from + s * sample_bytes + done, sizeof(Piece));
    Piece mean{};
    for (std::size_t i = 0; i < mean.size(); ++i)
      mean[i] = static_cast<std::uint8_t>((in[0][i] + in[1][i] + in[2][i] + in[3][i] + 2) / 4);
    std::memcpy(to + done, &mean, sizeof mean);
  }
  return done;
}

void average(const Format& format, const std::byte* from, std::size_t sample_bytes,
             unsigned samples, std::byte* to) {
  bool all_equal = true;
  for (unsigned s = 1; s < samples; ++s)
    all_equal = all_equal && std::memcmp(from, from + s * sample_bytes, format.bytes) == 0;
  if (all_equal) {
    std::memmove(to, from, format.bytes);
    return;
  }
  std::array<float, 4> mean{};
  for (unsigned s = 0; s < samples; ++s) {
    const Color color = decode(format, from + s * sample_bytes);
    for (std::size_t i = 0; i < 4; ++i)
      mean[i] += std::bit_cast<float>(color[i]) / static_cast<float>(samples);
  }
  encode(format, std::bit_cast<Color>(mean), to);
}

}  // namespace

void resolve(const Format& format, const std::byte* from, std::size_t sample_bytes,
             unsigned samples, std::size_t texels, std::byte* to) {
  const std::size_t bytes = texels * format.bytes;
  if (format.scalar() != DType::f32) {
    std::memmove(to, from, bytes);
    return;
  }
  const bool in_pieces = samples == 4 && is_of_bytes(format) && std::has_single_bit(format.bytes);
  for (std::size_t done = in_pieces ? average_four_bytes(from, sample_bytes, bytes, to) : 0;
       done < bytes; done += format.bytes) {
    average(format, from + done, sample_bytes, samples, to + done);
  }
}

}  // namespace wavekiln::raster
