// Copies, fills and blits on the host.
#include "raster/transfer.h"

#include <numeric>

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
