// The table of formats. Plain ones are made from vk.xml's components, and the others from the order
// of Vulkan's enumeration.
#include "driver/image/formats.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "support/error.h"

namespace wavekiln::driver {
namespace {

using raster::Numeric;

struct Component {
  char name;
  unsigned bits;
  std::string_view numeric;
};

struct Row {
  VkFormat format;
  unsigned bytes;
  unsigned packed_bits;
  std::array<Component, 4> components;
};

#define WK_COMPONENT(name, bits, numeric) {#name[0], bits, #numeric}
#define WK_FORMAT(format, bytes, width, height, packed, ...) \
  {format, bytes, packed, {{__VA_ARGS__}}},
constexpr Row rows[] = {
#include <driver/formats.inc>
};
#undef WK_FORMAT
#undef WK_COMPONENT

Numeric numeric_of(std::string_view name) {
  constexpr std::array<std::string_view, 9> names{"UNORM", "SNORM",  "USCALED", "SSCALED", "UINT",
                                                  "SINT",  "SFLOAT", "UFLOAT",  "SRGB"};
  return static_cast<Numeric>(std::ranges::find(names, name) - names.begin());
}

/// The core's formats of Vulkan 1.3, but for those with channels of 64 bits.
bool is_offered(const Row& row) {
  return (row.format <= VK_FORMAT_D32_SFLOAT_S8_UINT ||
          row.format == VK_FORMAT_A4R4G4B4_UNORM_PACK16 ||
          row.format == VK_FORMAT_A4B4G4R4_UNORM_PACK16) &&
         row.components[0].bits <= 32;
}

/// A packed format names its components from the highest bits down, and any other from the lowest.
Planes describe(Row row) {
  if (row.packed_bits != 0) std::ranges::reverse(row.components);
  Planes planes;
  unsigned offset = 0;
  for (const auto& [name, bits, numeric] : row.components) {
    if (bits == 0) continue;
    raster::Channel channel{0, static_cast<std::uint8_t>(bits), numeric_of(numeric)};
    if (name == 'D' || name == 'S') {
      // Named, since under UBSan g++ 12 miscompiles an assignment to the conditional itself.
      raster::Format& plane = name == 'D' ? planes.main : planes.stencil;
      plane = {static_cast<std::uint8_t>(std::bit_ceil(bits) / 8), {channel}};
      planes.has_depth |= name == 'D';
      continue;
    }
    if (row.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32) channel.numeric = Numeric::shared_exponent;
    channel.offset = static_cast<std::uint8_t>(std::exchange(offset, offset + bits));
    planes.main.bytes = static_cast<std::uint8_t>(row.bytes);
    planes.main.channels.at(std::string_view("RGBA").find(name)) = channel;
  }
  return planes;
}

using Table = std::map<VkFormat, Planes>;

void add_compressed(Table& table) {
  using raster::Compression;
  int number = VK_FORMAT_BC1_RGB_UNORM_BLOCK;
  for (const Compression compression :
       {Compression::bc1_opaque, Compression::bc1, Compression::bc2, Compression::bc3,
        Compression::bc4, Compression::bc5, Compression::bc6h, Compression::bc7}) {
    std::array numerics{Numeric::unorm, Numeric::srgb};
    if (compression == Compression::bc4 || compression == Compression::bc5)
      numerics[1] = Numeric::snorm;
    if (compression == Compression::bc6h) numerics = {Numeric::ufloat, Numeric::sfloat};
    for (const Numeric numeric : numerics) {
      // A block has no channels, and the first says only what its numbers are.
      table[static_cast<VkFormat>(number++)] = {
          .main = {static_cast<std::uint8_t>(block_bytes(compression)), {{{.numeric = numeric}}}},
          .block = {raster::block_side, raster::block_side},
          .compression = compression,
          .sampled = decoded_format(compression, numeric)};
    }
  }
}

/// A word of one or two bytes for each letter. R, G and B are unorm in the top `bits` of theirs.
raster::Format words_of(std::string_view letters, std::size_t bits) {
  const std::size_t word = std::bit_ceil(bits);
  raster::Format format{static_cast<std::uint8_t>(letters.size() * word / 8)};
  for (std::size_t i = 0; i < 3; ++i) {
    const std::size_t at = letters.find("RGB"[i]);
    if (at == std::string_view::npos) continue;
    format.channels[i] = {static_cast<std::uint8_t>((at + 1) * word - bits),
                          static_cast<std::uint8_t>(bits)};
  }
  return format;
}

/// Seven formats follow each other from `first` on. The eighth came later.
void add_ycbcr(Table& table, std::size_t bits, int first, VkFormat two_planes_444) {
  const auto packed = [&](std::string_view luma, std::string_view chroma) {
    return Planes{.main = words_of(chroma, bits),
                  .block = {2, 1},
                  .sampled = words_of(luma, bits),
                  .ycbcr = raster::Ycbcr{{words_of(chroma, bits)}, {true, false}}};
  };
  const auto planar = [&](int planes, std::array<bool, 2> halved) {
    const std::array chroma{words_of(planes == 2 ? "BR" : "B", bits),
                            words_of(planes == 2 ? "" : "R", bits)};
    return Planes{.main = words_of("G", bits),
                  .sampled = words_of("G", bits),
                  .ycbcr = raster::Ycbcr{chroma, halved}};
  };
  for (const Planes& planes : {packed("G-", "-B-R"), packed("-G", "B-R-"), planar(3, {true, true}),
                               planar(2, {true, true}), planar(3, {true, false}),
                               planar(2, {true, false}), planar(3, {})}) {
    table[static_cast<VkFormat>(first++)] = planes;
  }
  table[two_planes_444] = planar(2, {});
}

Table make_table() {
  Table table;
  for (const Row& row : rows) {
    if (is_offered(row)) table[row.format] = describe(row);
  }
  add_compressed(table);
  add_ycbcr(table, 8, VK_FORMAT_G8B8G8R8_422_UNORM, VK_FORMAT_G8_B8R8_2PLANE_444_UNORM);
  add_ycbcr(table, 10, VK_FORMAT_G10X6B10X6G10X6R10X6_422_UNORM_4PACK16,
            VK_FORMAT_G10X6_B10X6R10X6_2PLANE_444_UNORM_3PACK16);
  add_ycbcr(table, 12, VK_FORMAT_G12X4B12X4G12X4R12X4_422_UNORM_4PACK16,
            VK_FORMAT_G12X4_B12X4R12X4_2PLANE_444_UNORM_3PACK16);
  add_ycbcr(table, 16, VK_FORMAT_G16B16G16R16_422_UNORM, VK_FORMAT_G16_B16R16_2PLANE_444_UNORM);
  // For views of their planes.
  table[VK_FORMAT_R10X6_UNORM_PACK16] = {words_of("R", 10)};
  table[VK_FORMAT_R10X6G10X6_UNORM_2PACK16] = {words_of("RG", 10)};
  table[VK_FORMAT_R12X4_UNORM_PACK16] = {words_of("R", 12)};
  table[VK_FORMAT_R12X4G12X4_UNORM_2PACK16] = {words_of("RG", 12)};
  return table;
}

}  // namespace

const raster::Format& Planes::of(VkImageAspectFlags aspects) const {
  static constexpr raster::Format none;
  switch (aspects) {
    case VK_IMAGE_ASPECT_STENCIL_BIT: return stencil;
    case decoded_aspect: return is_compressed() ? sampled : none;
    case VK_IMAGE_ASPECT_PLANE_1_BIT:
    case VK_IMAGE_ASPECT_PLANE_2_BIT:
      return ycbcr && is_multi_planar()
                 ? ycbcr->chroma[aspects == VK_IMAGE_ASPECT_PLANE_1_BIT ? 0 : 1]
                 : none;
    default: return main;
  }
}

std::array<std::uint32_t, 2> Planes::element_of(VkImageAspectFlags aspects) const {
  if (aspects == decoded_aspect) return {1, 1};
  if (!ycbcr || aspects < VK_IMAGE_ASPECT_PLANE_1_BIT) return block;
  return {ycbcr->halved[0] ? 2U : 1U, ycbcr->halved[1] ? 2U : 1U};
}

const Table& all_formats() {
  static const Table table = make_table();
  return table;
}

const Planes& planes_of(VkFormat format) {
  const auto found = all_formats().find(format);
  if (found == all_formats().end()) {
    fail(ErrorCode::unsupported, "VkFormat {} is not supported", static_cast<int>(format));
  }
  return found->second;
}

}  // namespace wavekiln::driver
