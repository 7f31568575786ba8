// Copies, fills and blits on the host.
#include "raster/transfer.h"

#include <numeric>
#include <random>

#include "raster/run_code.h"
#include "throws.h"

namespace wavekiln::raster::testing {
namespace {

template <class T>
Surface surface_of(std::vector<T>& texels, const Format& format, Sides sides) {
  return {format, reinterpret_cast<std::byte*>(texels.data()), sides, sides[0] * sizeof(T),
          sizeof(T) * sides[0] * sides[1]};
}

const Format byte_format = packed(Numeric::unorm, {8});
const Format float_format = packed(Numeric::sfloat, {32});

TEST(Transfer, ALargeCopyMovesOnlyItsBox) {
  const Format format = packed(Numeric::uint, {32});
  std::vector<std::uint32_t> from(std::size_t{400} * 300 * 3);
  std::iota(from.begin(), from.end(), 1);
  std::vector<std::uint32_t> to(from.size());
  copy(surface_of(from, format, {400, 300, 3}).part({0, 0, 0}, {399, 298, 3}),
       surface_of(to, format, {400, 300, 3}).part({1, 2, 0}, {399, 298, 3}));
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < to.size(); ++i) {
    wrong += to[i] != (i % 400 >= 1 && i / 400 % 300 >= 2 ? from[i - 801] : 0) ? 1 : 0;
  }
  EXPECT_EQ(wrong, 0U);
}

TEST(Transfer, AFillEncodesItsColor) {
  std::vector<std::uint8_t> texels(8, 7);
  fill(surface_of(texels, byte_format, {4, 2, 1}).part({1, 0, 0}, {3, 2, 1}), {bits(0.2)});
  EXPECT_THAT(texels, ::testing::ElementsAre(7, 51, 51, 51, 7, 51, 51, 51));
}

TEST(Transfer, ABlitScalesMirrorsAndConverts) {
  std::vector<std::uint8_t> from{0, 255};
  std::vector<float> to(4);
  const auto blitted = [&](const std::array<Corner, 2>& corners, Filtering filter) {
    blit(surface_of(from, byte_format, {2, 1, 1}), {{{0, 0, 0}, {2, 1, 1}}},
         surface_of(to, float_format, {4, 1, 1}), corners, filter);
    return to;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(blitted({{{0, 0, 0}, {4, 1, 1}}}, Filtering::linear), ElementsAre(0, 0.25, 0.75, 1));
  EXPECT_THAT(blitted({{{4, 0, 0}, {0, 1, 1}}}, Filtering::nearest), ElementsAre(1, 1, 0, 0));
  EXPECT_THAT(blitted({{{2, 0, 0}, {3, 1, 1}}}, Filtering::linear), ElementsAre(1, 1, 0.5, 0));
}

TEST(Transfer, BlitsOfBytesAgreeWithThoseOfFloats) {
  const Format floats = packed(Numeric::sfloat, {32, 32, 32, 32});
  const Format rgba = packed(Numeric::unorm, {8, 8, 8, 8});
  Format bgra = rgba;
  std::swap(bgra.channels[0], bgra.channels[2]);
  Format srgb = packed(Numeric::srgb, {8, 8, 8, 8});
  srgb.channels[3] = rgba.channels[3];
  const Format two = packed(Numeric::unorm, {8, 8});
  std::vector<std::uint32_t> source(std::size_t{12} * 10);
  std::ranges::generate(source, std::mt19937(5));
  for (const auto& [from, to] : {std::pair(rgba, rgba),
                                 {rgba, bgra},
                                 {srgb, srgb},
                                 {bgra, srgb},
                                 {srgb, rgba},
                                 {two, two},
                                 {byte_format, byte_format}}) {
    for (const Corner& size : {Corner{6, 5, 1}, Corner{12, 10, 1}, Corner{17, 7, 1}}) {
      const Sides sides{static_cast<std::uint32_t>(size[0]), static_cast<std::uint32_t>(size[1]),
                        1};
      std::vector<std::uint32_t> found(std::size_t{sides[0]} * sides[1]);
      std::vector<Color> exact(found.size());
      const Surface target = surface_of(found, to, sides);
      for (const Surface& each : {target, surface_of(exact, floats, sides)}) {
        blit(surface_of(source, from, {12, 10, 1}), {{{}, {12, 10, 1}}}, each, {{{}, size}},
             Filtering::linear);
      }
      for (std::size_t i = 0; i < found.size(); ++i) {
        std::array<std::byte, 4> expected{};
        encode(to, exact[i], expected.data());
        for (std::size_t k = 0; k < to.bytes; ++k) {
          ASSERT_NEAR(std::to_integer<int>(target.at(i % sides[0], i / sides[0], 0)[k]),
                      std::to_integer<int>(expected[k]),
                      size[0] == 12 && from != srgb && to != srgb ? 0 : 1);
        }
      }
    }
  }
}

TEST(Transfer, HalvingBytesGivesTheRoundedMeanOfFour) {
  constexpr std::uint32_t width = 37;
  using Numeric::unorm;
  for (const Format& format : {byte_format, packed(unorm, {8, 8}), packed(unorm, {8, 8, 8, 8})}) {
    std::vector<std::uint32_t> source(std::size_t{2} * (2 * width + 1));
    std::ranges::generate(source, std::mt19937(6));
    std::vector<std::uint32_t> target(width);
    const Surface from = surface_of(source, format, {2 * width + 1, 2, 1});
    const Surface to = surface_of(target, format, {width, 1, 1});
    blit(from, {{{1, 0, 0}, {2 * width + 1, 2, 1}}}, to, {{{}, {width, 1, 1}}}, Filtering::linear);
    for (std::size_t i = 0; i < std::size_t{width} * format.bytes; ++i) {
      int sum = 2;
      for (std::size_t k = 0; k < 4; ++k) {
        sum += std::to_integer<int>(
            from.at(1 + i / format.bytes * 2 + k % 2, k / 2, 0)[i % format.bytes]);
      }
      ASSERT_EQ(std::to_integer<int>(to.first[i]), sum / 4) << i;
    }
  }
}

TEST(Transfer, HalvingAVolumeAveragesEightTexels) {
  std::vector<float> from{1, 2, 4, 8, 16, 32, 64, 128};
  std::vector<float> to(1);
  blit(surface_of(from, float_format, {2, 2, 2}), {{{0, 0, 0}, {2, 2, 2}}},
       surface_of(to, float_format, {1, 1, 1}), {{{0, 0, 0}, {1, 1, 1}}}, Filtering::linear);
  EXPECT_EQ(to[0], 255.0F / 8);
}

TEST(Transfer, RefusesARegionThatReachesOutside) {
  std::vector<std::uint8_t> texels(8);
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "3x2x1 texels at (2, 0, 0) reaches outside", [&] {
    fill(surface_of(texels, byte_format, {4, 2, 1}).part({2, 0, 0}, {3, 2, 1}), {});
  }));
}

}  // namespace
}  // namespace wavekiln::raster::testing
