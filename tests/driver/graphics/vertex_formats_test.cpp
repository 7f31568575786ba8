// Every format that is offered for vertex attributes, decoded here by the rules of its name.
#include <bit>
#include <cmath>

#include "driver/graphics/fixture.h"
#include "driver/graphics/scene.h"

namespace wavekiln::test {
namespace {

enum class Number : std::uint8_t { unorm, snorm, uscaled, sscaled, uint, sint, real };

struct Field {
  int offset = 0;
  int bits = 0;
};

struct Format {
  VkFormat name;
  Number number;
  std::array<Field, 4> fields;
  std::uint32_t alignment;
};

std::vector<Format> all_formats() {
  std::vector<Format> all;
  // The registry numbers the formats of one layout in the order of `Number`.
  const auto add = [&](VkFormat first, Number from, Number to, std::array<Field, 4> fields,
                       std::uint32_t alignment) {
    for (int i = 0; i <= static_cast<int>(to) - static_cast<int>(from); ++i) {
      all.push_back({static_cast<VkFormat>(first + i),
                     static_cast<Number>(static_cast<int>(from) + i), fields, alignment});
    }
  };
  const auto in_order = [](int count, int bits) {
    std::array<Field, 4> fields{};
    for (int i = 0; i < count; ++i) fields[i] = {i * bits, bits};
    return fields;
  };
  using enum Number;
  for (int i = 0; i < 4; ++i) {
    const std::array bytes{VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_R8G8B8_UNORM,
                           VK_FORMAT_R8G8B8A8_UNORM};
    add(bytes[i], unorm, sint, in_order(i + 1, 8), 1);
    add(static_cast<VkFormat>(VK_FORMAT_R16_UNORM + 7 * i), unorm, real, in_order(i + 1, 16), 2);
    add(static_cast<VkFormat>(VK_FORMAT_R32_UINT + 3 * i), uint, real, in_order(i + 1, 32), 4);
  }
  add(VK_FORMAT_B8G8R8_UNORM, unorm, sint, {{{16, 8}, {8, 8}, {0, 8}}}, 1);
  add(VK_FORMAT_B8G8R8A8_UNORM, unorm, sint, {{{16, 8}, {8, 8}, {0, 8}, {24, 8}}}, 1);
  add(VK_FORMAT_A8B8G8R8_UNORM_PACK32, unorm, sint, in_order(4, 8), 4);
  add(VK_FORMAT_A2R10G10B10_UNORM_PACK32, unorm, sint, {{{20, 10}, {10, 10}, {0, 10}, {30, 2}}}, 4);
  add(VK_FORMAT_A2B10G10R10_UNORM_PACK32, unorm, sint, {{{0, 10}, {10, 10}, {20, 10}, {30, 2}}}, 4);
  add(VK_FORMAT_B10G11R11_UFLOAT_PACK32, real, real, {{{0, 11}, {11, 11}, {22, 10}}}, 4);
  add(VK_FORMAT_R4G4_UNORM_PACK8, unorm, unorm, {{{4, 4}, {0, 4}}}, 1);
  const auto add_short = [&](VkFormat name, std::array<Field, 4> fields) {
    add(name, unorm, unorm, fields, 2);
  };
  add_short(VK_FORMAT_R4G4B4A4_UNORM_PACK16, {{{12, 4}, {8, 4}, {4, 4}, {0, 4}}});
  add_short(VK_FORMAT_B4G4R4A4_UNORM_PACK16, {{{4, 4}, {8, 4}, {12, 4}, {0, 4}}});
  add_short(VK_FORMAT_A4R4G4B4_UNORM_PACK16, {{{8, 4}, {4, 4}, {0, 4}, {12, 4}}});
  add_short(VK_FORMAT_A4B4G4R4_UNORM_PACK16, in_order(4, 4));
  add_short(VK_FORMAT_R5G6B5_UNORM_PACK16, {{{11, 5}, {5, 6}, {0, 5}}});
  add_short(VK_FORMAT_B5G6R5_UNORM_PACK16, {{{0, 5}, {5, 6}, {11, 5}}});
  add_short(VK_FORMAT_R5G5B5A1_UNORM_PACK16, {{{11, 5}, {6, 5}, {1, 5}, {0, 1}}});
  add_short(VK_FORMAT_B5G5R5A1_UNORM_PACK16, {{{1, 5}, {6, 5}, {11, 5}, {0, 1}}});
  add_short(VK_FORMAT_A1R5G5B5_UNORM_PACK16, {{{10, 5}, {5, 5}, {0, 5}, {15, 1}}});
  return all;
}

/// Nothing for a float that is not normal, which a device need not keep.
std::optional<double> decoded(Number number, Field field, const std::uint8_t* bytes) {
  std::uint32_t code = 0;
  for (int i = 0; i < field.bits; ++i)
    code |= (bytes[(field.offset + i) / 8] >> (field.offset + i) % 8 & 1U) << i;
  const double codes = std::ldexp(1, field.bits);
  const double with_sign = code < codes / 2 ? code : code - codes;
  switch (number) {
    case Number::unorm: return code / (codes - 1);
    case Number::snorm: return std::max(with_sign / (codes / 2 - 1), -1.0);
    case Number::uscaled:
    case Number::uint: return code;
    case Number::sscaled:
    case Number::sint: return with_sign;
    default: break;
  }
  if (field.bits == 32) {
    const auto value = std::bit_cast<float>(code);
    return std::isnormal(value) ? std::optional<double>(value) : std::nullopt;
  }
  const int mantissa = field.bits == 16 ? 10 : field.bits - 5;
  const int exponent = static_cast<int>(code >> mantissa & 31);
  if (exponent == 0 || exponent == 31) return std::nullopt;
  return std::ldexp(1 + std::ldexp(code & ((1U << mantissa) - 1), -mantissa), exponent - 15) *
         (code >> 15 != 0 ? -1 : 1);
}

class VertexFormats : public Graphics {
 protected:
  static constexpr std::size_t attributes = 9;  // As in attributes.glsl.
  static constexpr std::size_t vertices = 37;

  /// Each has a binding of its own, with no more alignment than it needs.
  void expect_decoded(const std::string& shader, std::vector<Format> formats) {
    formats.resize(attributes, formats[0]);
    State state{shader, "", {}, {}, VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    state.discards = true;
    for (std::uint32_t i = 0; i < attributes; ++i) {
      state.streams.push_back({17 * formats[i].alignment});
      state.attributes.push_back({3 * formats[i].alignment, i, formats[i].name});
    }
    std::vector<std::uint8_t> bytes(4096);
    for (std::uint8_t& byte : bytes) byte = random_.pick({0U, 128U, 255U, random_.below(256)});
    const Buffer results = buffer(Words(vertices * attributes * 4));
    const Frame into = frame({.colors = {}});
    render(into, [&](VkCommandBuffer commands) {
      use(commands, state, into);
      push(commands, results);
      for (std::uint32_t i = 0; i < attributes; ++i) bind_vertices(commands, bytes, i);
      vkCmdDraw(commands, vertices, 1, 0, 0);
    });
    for (std::size_t i = 0; i < results.words.size(); ++i) {
      const Format& format = formats[i / 4 % attributes];
      const std::size_t vertex = i / 4 / attributes;
      const Field field = format.fields[i % 4];
      const std::optional<double> expected =
          field.bits == 0
              ? i % 4 == 3
              : decoded(format.number, field, &bytes[(3 + 17 * vertex) * format.alignment]);
      const std::uint32_t word = results.words[i];
      const double found = format.number == Number::uint   ? 1.0 * word
                           : format.number == Number::sint ? 1.0 * static_cast<std::int32_t>(word)
                                                           : std::bit_cast<float>(word);
      ASSERT_TRUE(!expected ||
                  std::abs(found - *expected) <= (format.number <= Number::snorm ? 2e-7 : 0))
          << "VkFormat " << format.name << ", vertex " << vertex << ", channel " << i % 4 << ": "
          << found << ", not " << *expected;
    }
  }

 private:
  Random random_{6};
};

TEST_F(VertexFormats, AreAllDecoded) {
  std::map<std::string, std::vector<Format>> by_shader;
  int offered = 0;
  for (const Format& format : all_formats()) {
    VkFormatProperties properties{};
    vkGetPhysicalDeviceFormatProperties(physical, format.name, &properties);
    if ((properties.bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT) == 0) continue;
    ++offered;
    by_shader[format.number == Number::uint   ? "attributes_uint"
              : format.number == Number::sint ? "attributes_int"
                                              : "attributes_float"]
        .push_back(format);
  }
  EXPECT_GE(offered, 45) << "Vulkan requires so many";
  for (const auto& [shader, formats] : by_shader) {
    for (std::size_t i = 0; i < formats.size(); i += attributes)
      expect_decoded(shader, {formats.begin() + i, formats.end()});
  }
}

}  // namespace
}  // namespace wavekiln::test
