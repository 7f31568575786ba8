// The host's conversions against values worked out from the specification, and the IR's against
// the host's.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "raster/run_code.h"

namespace wavekiln::raster::testing {
namespace {

using enum Numeric;

const Format rgb9e5 = packed(shared_exponent, {9, 9, 9});
const Format r11g11b10 = packed(ufloat, {11, 11, 10});

Row encoded(const Format& format, const Color& color) {
  Row words((format.bytes + 3U) / 4);
  encode(format, color, reinterpret_cast<std::byte*>(words.data()));
  return words;
}
std::uint32_t encoded(const Format& format, double r, double g = 0, double b = 0, double a = 0) {
  return encoded(format, {bits(r), bits(g), bits(b), bits(a)})[0];
}
Color decoded(const Format& format, const Row& words) {
  return decode(format, reinterpret_cast<const std::byte*>(words.data()));
}
Color reals(double r, double g, double b, double a) { return {bits(r), bits(g), bits(b), bits(a)}; }

std::vector<Format> many_formats() {
  std::vector<Format> formats{rgb9e5,
                              r11g11b10,
                              packed(unorm, {5, 6, 5}),
                              packed(unorm, {1, 4, 7, 4}),
                              packed(sfloat, {16, 16, 16}),
                              packed(sfloat, {32, 32, 32, 32}),
                              packed(sint, {32, 32})};
  for (const Numeric numeric : {unorm, snorm, uscaled, sscaled, Numeric::uint, sint}) {
    formats.push_back(packed(numeric, {8}));
    formats.push_back(packed(numeric, {10, 10, 10, 2}));
    formats.push_back(packed(numeric, {16, 16, 16, 16}));
  }
  return formats;
}

TEST(Format, FractionsSaturateAndRoundToNearest) {
  EXPECT_EQ(encoded(packed(unorm, {8, 8, 8, 8}), 0.2, 7, -1, NAN), 0x0000FF33U);
  EXPECT_EQ(encoded(packed(snorm, {8, 8, 8, 8}), -0.25, 7, -7, NAN), 0x00817FE0U);
  EXPECT_EQ(encoded(packed(unorm, {5, 6, 5}), 1, 0.51, 0), 31U | 32U << 5);
  EXPECT_EQ(encoded(packed(unorm, {24}), 1), 0xFFFFFFU);
  EXPECT_EQ(decoded(packed(snorm, {8, 8, 8}), {0x7F8180}), reals(-1, -1, 1, 1));
}

TEST(Format, IntegersKeepTheirSignAndSaturate) {
  const auto negative = [](int value) { return static_cast<std::uint32_t>(-value); };
  EXPECT_EQ(decoded(packed(sint, {8, 8}), {0x05FE}), (Color{negative(2), 5, 0, 1}));
  EXPECT_EQ(encoded(packed(sint, {8, 8}), Color{negative(300), 300}), Row{0x7F80});
  EXPECT_EQ(encoded(packed(Numeric::uint, {8, 8}), Color{negative(1), 9}), Row{0x09FF});
  EXPECT_EQ(decoded(packed(sscaled, {8}), {0xFE}), reals(-2, 0, 0, 1));
}

TEST(Format, SrgbFollowsItsCurveAndKeepsEveryCode) {
  const Format format = packed(srgb, {8});
  EXPECT_EQ(encoded(format, 0.5), 188U);
  EXPECT_NEAR(real(decoded(format, {128})[0]), 0.2158605, 1e-6);
  for (std::uint32_t code = 0; code < 256; ++code) {
    EXPECT_EQ(encoded(format, decoded(format, {code})), Row{code});
  }
}

TEST(Format, SmallFloatsHaveNoSignAndStopAtTheirLargest) {
  EXPECT_EQ(encoded(r11g11b10, 1, -3, 0.75), 15U << 6 | (14U << 5 | 16) << 22);
  EXPECT_EQ(encoded(r11g11b10, 1e9, INFINITY, -INFINITY), 0x7BFU | 0x7C0U << 11);
  EXPECT_EQ(encoded(r11g11b10, 0x3p-20), 3U);
  EXPECT_EQ(decoded(r11g11b10, {0x7BFU | 1U << 11 | 0x3DFU << 22}),
            reals(65024, 0x1p-20, 64512, 1));
  EXPECT_TRUE(std::isnan(real(decoded(r11g11b10, {encoded(r11g11b10, NAN)})[0])));
}

TEST(Format, TheLargestChannelSetsTheSharedExponent) {
  EXPECT_EQ(encoded(rgb9e5, 1, 0.5, -1), 256U | 128U << 9 | 16U << 27);
  EXPECT_EQ(encoded(rgb9e5, 0.9999), 256U | 16U << 27);
  EXPECT_EQ(decoded(rgb9e5, {encoded(rgb9e5, 1e9, 128, 0)}), reals(65408, 128, 0, 1));
}

TEST(TexelCode, DecodesAsTheHostDoes) {
  std::mt19937 random(1);
  for (const Format& format : many_formats()) {
    std::vector<Row> rows(200, Row((format.bytes + 3U) / 4, ~0U));
    for (std::size_t i = 1; i < rows.size(); ++i) std::ranges::generate(rows[i], std::ref(random));
    const auto found = run_code(
        rows, [&](const Terms& words, const Parameters&) { return decode(format, words); });
    for (std::size_t i = 0; i < rows.size() * 4; ++i) {
      const std::uint32_t expected = decoded(format, rows[i / 4])[i % 4];
      const std::uint32_t got = found[i / 4][i % 4];
      if (format.scalar() != DType::f32 || real(expected) == 1) {
        ASSERT_EQ(got, expected);
      } else if (got != expected) {
        ASSERT_THAT(real(got), ::testing::NanSensitiveFloatNear(real(expected), 1e-6F));
      }
    }
  }
}

TEST(TexelCode, SrgbStaysCloseToItsCurveAndKeepsEveryCode) {
  const Format format = packed(srgb, {8});
  std::vector<Row> rows;
  for (std::uint32_t code = 0; code < 256; ++code) {
    // The numbers that lie 0.45 of a code to either side.
    const auto curve = [&](double off) {
      const double x = (code + off) / 255;
      return bits(x <= 0.04045 ? x / 12.92 : std::pow((x + 0.055) / 1.055, 2.4));
    };
    rows.push_back({code, curve(-0.45), curve(0.45)});
  }
  const auto found = run_code(rows, [&](const Terms& row, const Parameters&) {
    const Terms color = decode(format, {row[0]});
    return Terms{color[0], encode(format, color)[0], encode(format, {row[1].as_float()})[0],
                 encode(format, {row[2].as_float()})[0]};
  });
  for (std::uint32_t code = 0; code < 256; ++code) {
    EXPECT_NEAR(real(found[code][0]), real(decoded(format, {code})[0]), code % 255 == 0 ? 0 : 3e-5);
    EXPECT_EQ(Row(found[code].begin() + 1, found[code].end()), Row(3, code));
  }
}

TEST(TexelCode, EncodesAsTheHostDoes) {
  std::mt19937 random(2);
  std::vector<Row> rows;
  for (const double special : {0.0, -0.0, 1.0, -1.0, 0.9999, 1e-7, 1e30, HUGE_VAL, -HUGE_VAL}) {
    rows.emplace_back(4, bits(special));
  }
  while (rows.size() < 200) {
    const int scale = rows.size() < 100 ? 0 : static_cast<int>(random() % 40) - 22;
    std::ranges::generate(rows.emplace_back(4), [&] {
      return bits(std::ldexp(static_cast<double>(random() % 199) / 64 - 1.1015625, scale));
    });
  }
  for (const Format& format : many_formats()) {
    const auto found = run_code(rows, [&](Terms channels, const Parameters&) {
      for (Term& x : channels) x = x.with(x.builder().bitcast(x.id(), format.scalar()));
      return encode(format, channels);
    });
    for (std::size_t i = 0; i < rows.size(); ++i) {
      ASSERT_EQ(found[i], encoded(format, {rows[i][0], rows[i][1], rows[i][2], rows[i][3]}))
          << "row " << i << " as kind " << static_cast<int>(format.channels[0].numeric);
    }
  }
}

}  // namespace
}  // namespace wavekiln::raster::testing
