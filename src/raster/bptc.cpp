// BC6H and BC7, after the Khronos Data Format Specification's "BPTC Compressed Texture Image
// Formats", whose tables these are.
#include "raster/bptc.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

namespace wavekiln::raster {
namespace {

/// Each subset has a texel, its anchor, whose index lacks the top bit. The first's is texel 0.
struct Partition {
  std::uint32_t subsets = 0;  ///< Two bits for each texel.
  std::uint8_t second_anchor = 0;
  std::uint8_t third_anchor = 0;

  [[nodiscard]] std::size_t subset_of(unsigned texel) const { return subsets >> 2 * texel & 3; }
};

constexpr Partition in_two[]{
    {0x50505050, 15}, {0x40404040, 15}, {0x54545454, 15}, {0x54505040, 15}, {0x50404000, 15},
    {0x55545450, 15}, {0x55545040, 15}, {0x54504000, 15}, {0x50400000, 15}, {0x55555450, 15},
    {0x55544000, 15}, {0x54400000, 15}, {0x55555440, 15}, {0x55550000, 15}, {0x55555500, 15},
    {0x55000000, 15}, {0x55150100, 15}, {0x00004054, 2},  {0x15010000, 8},  {0x00405054, 2},
    {0x00004050, 2},  {0x15050100, 8},  {0x05010000, 8},  {0x40505054, 15}, {0x00404050, 2},
    {0x05010100, 8},  {0x14141414, 2},  {0x05141450, 2},  {0x01155440, 8},  {0x00555500, 8},
    {0x15014054, 2},  {0x05414150, 2},  {0x44444444, 15}, {0x55005500, 15}, {0x11441144, 6},
    {0x05055050, 8},  {0x05500550, 2},  {0x11114444, 8},  {0x41144114, 15}, {0x44111144, 15},
    {0x15055054, 2},  {0x01055040, 8},  {0x05041050, 2},  {0x05455150, 2},  {0x14414114, 2},
    {0x50050550, 15}, {0x41411414, 15}, {0x00141400, 6},  {0x00041504, 6},  {0x00105410, 2},
    {0x10541000, 6},  {0x04150400, 8},  {0x50410514, 15}, {0x41051450, 15}, {0x05415014, 2},
    {0x14054150, 2},  {0x41050514, 15}, {0x41505014, 15}, {0x40011554, 15}, {0x54150140, 15},
    {0x50505500, 15}, {0x00555050, 2},  {0x15151010, 2},  {0x54540404, 15}};
constexpr Partition in_three[]{
    {0xAA685050, 3, 15}, {0x6A5A5040, 3, 8},   {0x5A5A4200, 15, 8},  {0x5450A0A8, 15, 3},
    {0xA5A50000, 8, 15}, {0xA0A05050, 3, 15},  {0x5555A0A0, 15, 3},  {0x5A5A5050, 15, 8},
    {0xAA550000, 8, 15}, {0xAA555500, 8, 15},  {0xAAAA5500, 6, 15},  {0x90909090, 6, 15},
    {0x94949494, 6, 15}, {0xA4A4A4A4, 5, 15},  {0xA9A59450, 3, 15},  {0x2A0A4250, 3, 8},
    {0xA5945040, 3, 15}, {0x0A425054, 3, 8},   {0xA5A5A500, 8, 15},  {0x55A0A0A0, 15, 3},
    {0xA8A85454, 3, 15}, {0x6A6A4040, 3, 8},   {0xA4A45000, 6, 15},  {0x1A1A0500, 10, 8},
    {0x0050A4A4, 5, 3},  {0xAAA59090, 8, 15},  {0x14696914, 8, 6},   {0x69691400, 6, 10},
    {0xA08585A0, 8, 15}, {0xAA821414, 5, 15},  {0x50A4A450, 15, 10}, {0x6A5A0200, 15, 8},
    {0xA9A58000, 8, 15}, {0x5090A0A8, 15, 3},  {0xA8A09050, 3, 15},  {0x24242424, 5, 10},
    {0x00AA5500, 6, 10}, {0x24924924, 10, 8},  {0x24499224, 8, 9},   {0x50A50A50, 15, 10},
    {0x500AA550, 15, 6}, {0xAAAA4444, 3, 15},  {0x66660000, 15, 8},  {0xA5A0A5A0, 5, 15},
    {0x50A050A0, 15, 3}, {0x69286928, 15, 6},  {0x44AAAA44, 15, 6},  {0x66666600, 15, 8},
    {0xAA444444, 3, 15}, {0x54A854A8, 15, 3},  {0x95809580, 5, 15},  {0x96969600, 5, 15},
    {0xA85454A8, 5, 15}, {0x80959580, 8, 15},  {0xAA141414, 5, 15},  {0x96960000, 10, 15},
    {0xAAAA1414, 5, 15}, {0xA05050A0, 10, 15}, {0xA0A5A5A0, 8, 15},  {0x96000000, 13, 15},
    {0x40804080, 15, 3}, {0xA9A8A9A8, 12, 15}, {0xAAAAAA44, 3, 15},  {0x2A4A5254, 3, 8}};

/// Reads a block from its lowest bit on.
class Bits {
 public:
  explicit Bits(const std::byte* block) { std::memcpy(halves_.data(), block, sizeof halves_); }

  int take(int count) {
    if (count == 0) return 0;
    const auto field = static_cast<int>(halves_[0] & ((1U << count) - 1));
    halves_ = {halves_[0] >> count | halves_[1] << (64 - count), halves_[1] >> count};
    return field;
  }

  /// An index for each texel, as a weight from 0 to 64.
  std::array<int, 16> take_weights(int bits, const Partition& partition) {
    const int highest = (1 << bits) - 1;
    const int step = (64 << 16) / highest;
    std::array<int, 16> weights{};
    for (unsigned texel = 0; texel < 16; ++texel) {
      const bool is_anchor =
          texel == 0 || texel == partition.second_anchor || texel == partition.third_anchor;
      weights[texel] = (take(is_anchor ? bits - 1 : bits) * step + (1 << 15)) >> 16;
    }
    return weights;
  }

 private:
  std::array<std::uint64_t, 2> halves_{};
};

int interpolate(int from, int to, int weight) {
  return ((64 - weight) * from + weight * to + 32) >> 6;
}

/// For each channel, the two ends of each subset.
using Endpoints = std::array<std::array<int, 6>, 4>;

/// In bits, but for the first.
struct Bc7Mode {
  int subsets, partition, rotation, index_choice, color, alpha;
  int own_low_bit, shared_low_bit;  ///< Of an endpoint, or of the two of a subset.
  int index, second_index;
};

constexpr Bc7Mode bc7_modes[]{{3, 4, 0, 0, 4, 0, 1, 0, 3, 0}, {2, 6, 0, 0, 6, 0, 0, 1, 3, 0},
                              {3, 6, 0, 0, 5, 0, 0, 0, 2, 0}, {2, 6, 0, 0, 7, 0, 1, 0, 2, 0},
                              {1, 0, 2, 1, 5, 6, 0, 0, 2, 3}, {1, 0, 2, 0, 7, 8, 0, 0, 2, 2},
                              {1, 0, 0, 0, 7, 7, 1, 0, 4, 0}, {2, 6, 0, 0, 5, 5, 1, 0, 2, 0}};

Endpoints take_endpoints(Bits& bits, const Bc7Mode& mode) {
  const std::array widths{mode.color, mode.color, mode.color, mode.alpha};
  Endpoints ends{};
  for (std::size_t channel = 0; channel < 4; ++channel) {
    for (int end = 0; end < 2 * mode.subsets; ++end)
      ends[channel][end] = bits.take(widths[channel]);
  }
  const int low_bits = mode.own_low_bit + mode.shared_low_bit;
  for (int end = 0, low = 0; end < 2 * mode.subsets; ++end) {
    if (mode.own_low_bit != 0 || end % 2 == 0) low = bits.take(low_bits);
    for (std::size_t channel = 0; channel < 4; ++channel) {
      const int width = widths[channel] + low_bits;
      const int top = (ends[channel][end] << low_bits | low) << (8 - width);
      ends[channel][end] = widths[channel] == 0 ? 255 : top | top >> width;
    }
  }
  return ends;
}

struct Bc6hMode {
  int number;
  int precision;
  std::array<int, 3> deltas;  ///< Bits of each channel's differences from the first end, if any.
  /// The fields in the block's order. Each has four letters: the channel, the end, and in
  /// hexadecimal the bits of that end which come first and last.
  std::string_view fields;
};

constexpr Bc6hMode bc6h_modes[]{
    {0,
     10,
     {5, 5, 5},
     "g244 b244 b344 r009 g009 b009 r104 g344 g203 g104 b300 g303 b104 b311 b203 r204 b322 r304 "
     "b333"},
    {1,
     7,
     {6, 6, 6},
     "g255 g344 g355 r006 b300 b311 b244 g006 b255 b322 g244 b006 b333 b355 b344 r105 g203 g105 "
     "g303 b105 b203 r205 r305"},
    {2,
     11,
     {5, 4, 4},
     "r009 g009 b009 r104 r0AA g203 g103 g0AA b300 g303 b103 b0AA b311 b203 r204 b322 r304 b333"},
    {6,
     11,
     {4, 5, 4},
     "r009 g009 b009 r103 r0AA g344 g203 g104 g0AA g303 b103 b0AA b311 b203 r203 b300 b322 r303 "
     "g244 b333"},
    {10,
     11,
     {4, 4, 5},
     "r009 g009 b009 r103 r0AA b244 g203 g103 g0AA b300 g303 b104 b0AA b203 r203 b311 b322 r303 "
     "b344 b333"},
    {14,
     9,
     {5, 5, 5},
     "r008 b244 g008 g244 b008 b344 r104 g344 g203 g104 b300 g303 b104 b311 b203 r204 b322 r304 "
     "b333"},
    {18,
     8,
     {6, 5, 5},
     "r007 g344 b244 g007 b322 g244 b007 b333 b344 r105 g203 g104 b300 g303 b104 b311 b203 r205 "
     "r305"},
    {22,
     8,
     {5, 6, 5},
     "r007 b300 b244 g007 g255 g244 b007 g355 b344 r104 g344 g203 g105 g303 b104 b311 b203 r204 "
     "b322 r304 b333"},
    {26,
     8,
     {5, 5, 6},
     "r007 b311 b244 g007 b255 g244 b007 b355 b344 r104 g344 g203 g104 b300 g303 b105 b203 r204 "
     "b322 r304 b333"},
    {30,
     6,
     {},
     "r005 g344 b300 b311 b244 g005 g255 b255 b322 g244 b005 g355 b333 b355 b344 r105 g203 g105 "
     "g303 b105 b203 r205 r305"},
    {3, 10, {}, "r009 g009 b009 r109 g109 b109"},
    {7, 11, {9, 9, 9}, "r009 g009 b009 r108 r0AA g108 g0AA b108 b0AA"},
    {11, 12, {8, 8, 8}, "r009 g009 b009 r107 r0BA g107 g0BA b107 b0BA"},
    {15, 16, {4, 4, 4}, "r009 g009 b009 r103 r0FA g103 g0FA b103 b0FA"}};

int sign_extended(int value, int bits) { return value << (32 - bits) >> (32 - bits); }

/// To 16 bits, with the sign if there is one.
int unquantized(int value, int precision, bool is_signed) {
  const int bits = is_signed ? precision - 1 : precision;
  const int size = std::abs(value);
  if (precision == 16 || size == 0) return value;
  const int largest = is_signed ? 0x7FFF : 0xFFFF;
  const int wide = size >= (1 << bits) - 1 ? largest : ((size << 15) + 0x4000) >> (precision - 1);
  return value < 0 ? -wide : wide;
}

Endpoints take_endpoints(Bits& bits, const Bc6hMode& mode, bool is_signed) {
  Endpoints ends{};
  const auto digit = [](char letter) { return letter <= '9' ? letter - '0' : letter - 'A' + 10; };
  for (std::size_t at = 0; at < mode.fields.size(); at += 5) {
    const std::string_view field = mode.fields.substr(at, 4);
    int& end = ends[std::string_view("rgb").find(field[0])][digit(field[1])];
    const int first = digit(field[2]);
    const int last = digit(field[3]);
    if (first < last) end |= bits.take(last - first + 1) << first;
    for (int bit = first; bit >= last; --bit) end |= bits.take(1) << bit;
  }
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const int base = ends[channel][0];
    for (std::size_t i = 0; i < 4; ++i) {
      int& end = ends[channel][i];
      if (i != 0 && mode.deltas[channel] != 0) {
        end = (base + sign_extended(end, mode.deltas[channel])) & ((1 << mode.precision) - 1);
      }
      end = unquantized(is_signed ? sign_extended(end, mode.precision) : end, mode.precision,
                        is_signed);
    }
  }
  return ends;
}

}  // namespace

std::array<std::uint32_t, 16> decode_bc7(const std::byte* block) {
  std::array<std::uint32_t, 16> texels{};
  const int number = std::countr_zero(std::to_integer<std::uint8_t>(block[0]));
  if (number == 8) return texels;
  const Bc7Mode& mode = bc7_modes[number];
  Bits bits(block);
  bits.take(number + 1);
  const int shape = bits.take(mode.partition);
  const Partition partition =
      mode.subsets == 1 ? Partition{} : (mode.subsets == 2 ? in_two : in_three)[shape];
  const int rotation = bits.take(mode.rotation);
  const bool swaps_indices = bits.take(mode.index_choice) != 0;
  const Endpoints ends = take_endpoints(bits, mode);
  std::array<int, 16> color = bits.take_weights(mode.index, partition);
  std::array<int, 16> alpha =
      mode.second_index == 0 ? color : bits.take_weights(mode.second_index, partition);
  if (swaps_indices) std::swap(color, alpha);
  std::array shifts{0, 8, 16, 24};
  if (rotation != 0) std::swap(shifts[3], shifts[rotation - 1]);
  for (unsigned texel = 0; texel < 16; ++texel) {
    const std::size_t first = 2 * partition.subset_of(texel);
    for (std::size_t channel = 0; channel < 4; ++channel) {
      const int value = interpolate(ends[channel][first], ends[channel][first + 1],
                                    (channel == 3 ? alpha : color)[texel]);
      texels[texel] |= static_cast<std::uint32_t>(value) << shifts[channel];
    }
  }
  return texels;
}

std::array<std::uint64_t, 16> decode_bc6h(const std::byte* block, bool is_signed) {
  std::array<std::uint64_t, 16> texels{};
  Bits bits(block);
  int number = bits.take(2);
  const bool has_two_subsets = number != 3;
  if (number >= 2) number |= bits.take(3) << 2;
  const Bc6hMode* const mode = std::ranges::find(bc6h_modes, number, &Bc6hMode::number);
  if (mode == std::end(bc6h_modes)) return texels;
  const Endpoints ends = take_endpoints(bits, *mode, is_signed);
  const Partition partition = has_two_subsets ? in_two[bits.take(5)] : Partition{};
  const std::array<int, 16> weights = bits.take_weights(has_two_subsets ? 3 : 4, partition);
  for (unsigned texel = 0; texel < 16; ++texel) {
    const std::size_t first = 2 * partition.subset_of(texel);
    for (std::size_t channel = 0; channel < 3; ++channel) {
      const int value = interpolate(ends[channel][first], ends[channel][first + 1], weights[texel]);
      const int half = std::abs(value) * 31 >> (is_signed ? 5 : 6) | (value < 0 ? 0x8000 : 0);
      texels[texel] |= static_cast<std::uint64_t>(half) << 16 * channel;
    }
  }
  return texels;
}

}  // namespace wavekiln::raster
