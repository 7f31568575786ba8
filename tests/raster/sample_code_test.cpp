// Samples and gathers against the specification's formulas.
#include <gtest/gtest.h>

#include "raster/reference.h"

namespace wavekiln::raster::testing {
namespace {

constexpr std::array wraps{Wrap::repeat, Wrap::mirror, Wrap::edge, Wrap::border, Wrap::mirror_once};
constexpr int levels = 4;

std::vector<Picture> pictures(unsigned count) {
  return {{{1}, {13, 1, 1}, count},
          {{1, false, true}, {9, 1, 3}, count},
          {{2}, {11, 6, 1}, count},
          {{2, false, true}, {5, 8, 3}, count},
          {{3}, {5, 9, 4}, count},
          {{2, true}, {8, 8, 6}, count},
          {{2, true, true}, {9, 9, 12}, count}};
}

/// Three coordinates, a layer, a level of detail, and a depth.
std::vector<Row> places() {
  std::mt19937 random(3);
  std::vector<Row> rows(128);
  const auto between = [&](double low, double high) {
    return bits(low + (high - low) * static_cast<double>(random()) / 0x1p32);
  };
  for (Row& row : rows) {
    row = {between(-2.5, 2.5), between(-2.5, 2.5), between(-2.5, 2.5),
           between(-1, 4),     between(-2, 5),     between(0, 1)};
  }
  return rows;
}

Point point_of(const Row& row) { return {real(row[0]), real(row[1]), real(row[2])}; }

Lookup lookup_of(const Terms& row, const Reference& reference) {
  const ImageKind kind = reference.picture.kind;
  Lookup lookup{.lod = row[4].as_float()};
  for (unsigned axis = 0; axis < (kind.cube ? 3 : kind.axes); ++axis) {
    lookup.coordinates.push_back(row[axis].as_float());
    if (reference.offset != Index{}) {
      lookup.offsets.push_back(row[0].as_signed().like(reference.offset[axis]));
    }
  }
  if (kind.arrayed) lookup.coordinates.push_back(row[3].as_float());
  if (reference.depth) lookup.reference = row[5].as_float();
  return lookup;
}

using Operation = std::function<Terms(const ViewCode&, const SamplerCode&, Lookup)>;

std::vector<Row> run(Picture& picture, const Reference& reference, const std::vector<Row>& rows,
                     const Operation& operation) {
  const View view = picture.view();
  // Some kinds run with subgroups and some without, for the code differs.
  return run_code(
      rows,
      [&](const Terms& row, const Parameters& parameters) {
        return operation({row[0].builder(), view.state, picture.kind, parameters},
                         {reference.sampler.state, parameters}, lookup_of(row, reference));
      },
      view, reference.sampler, picture.kind.arrayed ? 0 : 4);
}

void expect_samples(const std::vector<Row>& found, Reference reference,
                    const std::vector<Row>& rows) {
  const Picture& picture = reference.picture;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (reference.depth) reference.depth = real(rows[i][5]);
    for (std::size_t& k = reference.channel = 0; k < 4; ++k) {
      if (picture.format.channels[k].bits == 0) {
        ASSERT_EQ(found[i][k], bits(k == 3 ? 1 : 0));
        continue;
      }
      ASSERT_NEAR(real(found[i][k]),
                  reference.sample(point_of(rows[i]), real(rows[i][3]), real(rows[i][4]),
                                   picture.level_count()),
                  picture.format.channels[k].numeric == Numeric::srgb ? 5e-5 : 2e-5)
          << "row " << i << " in " << picture.kind.axes << " axes, cube " << picture.kind.cube;
    }
  }
}

void expect_samples(Picture& picture, const Reference& reference) {
  expect_samples(run(picture, reference, places(), sample), reference, places());
}

Sampler sampler_of(unsigned filters, std::size_t wrap) {
  const auto filter = [&](int bit) { return static_cast<Filtering>(filters >> bit & 1); };
  return {{.magnify = filter(0),
           .minify = filter(1),
           .between_levels = filter(2),
           .wrap = {wraps[wrap], wraps[(wrap + 1) % 5], wraps[(wrap + 3) % 5]},
           .comparison = Comparison::less_equal,
           .border = {bits(0.75), bits(0.5), bits(0), bits(1)}}};
}

TEST(Sample, FollowsTheSpecificationForEachKindFilterAndWrap) {
  for (const unsigned count : {1, levels}) {
    for (Picture& picture : pictures(count)) {
      for (unsigned filters = 0; filters < 8; ++filters) {
        for (std::size_t wrap = 0; wrap < (picture.kind.cube ? 1 : wraps.size()); ++wrap) {
          SCOPED_TRACE(::testing::Message() << "filters " << filters << ", wrap " << wrap);
          expect_samples(picture, {picture, sampler_of(filters, wrap)});
        }
      }
    }
  }
}

TEST(Sample, FiltersEachChannelOfTexelsOfEverySize) {
  using enum Numeric;
  for (const Format& format : {packed(unorm, {8}), packed(unorm, {8, 8}), packed(unorm, {5, 6, 5}),
                               packed(srgb, {8, 8, 8}), packed(unorm, {8, 8, 8, 8}),
                               packed(unorm, {10, 10, 10, 2}), packed(sfloat, {16, 16, 16, 16}),
                               packed(snorm, {16, 16}), packed(sfloat, {32, 32, 32, 32})}) {
    Picture picture({2}, {11, 6, 1}, levels, format);
    for (std::size_t wrap = 0; wrap < wraps.size(); ++wrap) {
      expect_samples(picture, {picture, sampler_of(7, wrap)});
    }
  }
}

/// Blocks of 4x4 pixels. Most are upright, some of those mirrored or much shrunk; some are slanted.
std::vector<Row> blocks() {
  std::mt19937 random(8);
  const auto any = [&] { return static_cast<double>(random()) / 0x1p31 - 1; };
  std::vector<Row> rows;
  for (int block = 0; block < 48; ++block) {
    const Point corner{any() * 0.7 + 0.5, any() * 0.7 + 0.5, block % 4 == 0 ? any() * 2 : 0};
    const Point step{any() * (block % 3 == 0 ? 0.2 : 0.05), any() * 0.1, block % 5 == 0 ? 0.01 : 0};
    for (int y = 0; y < 4; ++y) {
      for (int x = 0; x < 4; ++x) {
        rows.push_back({bits(corner[0] + x * step[0]), bits(corner[1] + y * step[1] + x * step[2]),
                        0, 0, bits(corner[2]), 0});
      }
    }
  }
  return rows;
}

TEST(Sample, FragmentsFindTheSameTexelsWhetherOrNotTheyShareRuns) {
  std::vector<Row> rows = blocks();
  rows.resize(rows.size() - 3);  // The last subgroup is not full.
  using Numeric::unorm;
  for (const auto& [format, lanes] : {std::pair(packed(unorm, {8}), 16),
                                      {packed(unorm, {8, 8}), 8},
                                      {packed(unorm, {8, 8, 8, 8}), 16}}) {
    Picture picture({2}, {41, 23, 1}, levels, format);
    View view = picture.view();
    view.state.block_lanes = static_cast<std::uint8_t>(lanes);
    for (std::size_t i = 0; i < 2 * wraps.size(); ++i) {
      const Reference reference{picture, sampler_of(i % 2 * 7, i / 2)};
      const auto code = [&](const Terms& row, const Parameters& parameters) {
        ir::Builder& builder = row[0].builder();
        builder.module().stage = ir::Stage::fragment;
        Terms texel = sample({builder, view.state, picture.kind, parameters},
                             {reference.sampler.state, parameters}, lookup_of(row, reference));
        builder.module().stage = ir::Stage::compute;
        return texel;
      };
      expect_samples(run_code(rows, code, view, reference.sampler, view.state.block_lanes),
                     reference, rows);
    }
  }
}

TEST(Sample, TheHighestCodeFiltersToExactlyOne) {
  for (const Numeric numeric : {Numeric::unorm, Numeric::srgb}) {
    Picture picture({2}, {11, 6, 1}, levels, packed(numeric, {8, 8, 8, 8}));
    std::fill_n(picture.view().texels, picture.view().bytes, std::byte{0xFF});
    for (const Row& texel : run(picture, {picture, sampler_of(7, 0)}, places(), sample)) {
      ASSERT_EQ(texel, Row(4, bits(1)));
    }
  }
}

TEST(Sample, ReducesToTheLeastOrGreatestTexelThatHasWeight) {
  for (Picture& picture : pictures(levels)) {
    for (const Reduction reduction : {Reduction::min, Reduction::max}) {
      Sampler sampler = sampler_of(6, 2);
      sampler.state.reduction = reduction;
      expect_samples(picture, {picture, sampler});
    }
  }
}

TEST(Sample, ACubeWithSeamsWrapsEachFaceOnItsOwn) {
  Picture picture({2, true, true}, {9, 9, 12}, levels);
  for (std::size_t wrap = 0; wrap < wraps.size(); ++wrap) {
    Sampler sampler = sampler_of(7, wrap);
    sampler.state.seamless = false;
    expect_samples(picture, {picture, sampler});
  }
}

/// `operation` where the coordinates change by these steps.
Operation with_gradients(const std::array<Point, 2>& steps, const Operation& operation) {
  return [=](const ViewCode& view, const SamplerCode& sampler, Lookup lookup) {
    lookup.lod.reset();
    for (std::size_t i = 0; i < 2; ++i) {
      for (const double step : steps[i])
        lookup.gradients[i].push_back(lookup.coordinates[0].like(step));
    }
    return operation(view, sampler, lookup);
  };
}

TEST(Sample, AnAnisotropicFilterAveragesProbesAlongTheLongerGradient) {
  Picture picture({2}, {32, 32, 1}, levels);
  const std::vector<Row> rows = places();
  // The footprint is 2 texels by 16.
  const Operation slanted = with_gradients({{{2.0 / 32, 0}, {-0.3, 0.4}}}, sample);
  for (const int most : {4, 16}) {
    Reference reference{picture, sampler_of(7, 0)};
    reference.sampler.state.anisotropic = true;
    reference.sampler.max_anisotropy = static_cast<float>(most);
    const int count = std::min(most, 8);
    const std::vector<Row> found = run(picture, reference, rows, slanted);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      double mean = 0;
      for (int probe = 0; probe < count; ++probe) {
        const double along = (probe + 0.5) / count - 0.5;
        const Point place{real(rows[i][0]) - 0.3 * along, real(rows[i][1]) + 0.4 * along};
        mean += reference.sample(place, 0, std::log2(16.0 / count), levels) / count;
      }
      ASSERT_NEAR(real(found[i][0]), mean, 1e-4);
    }
  }
}

TEST(QueryLod, GivesTheLevelThatIsReadAndTheUnboundedLevelOfDetail) {
  Picture picture({2}, {32, 32, 1}, levels);
  for (const double lod : {-3.0, 0.3, 1.7, 2.0, 6.2}) {
    const Operation query = with_gradients({{{0, std::exp2(lod - 0.25) / 32}, {}}}, query_lod);
    for (const unsigned filters : {0, 7}) {
      const Reference reference{picture, {sampler_of(filters, 0).state, 0.25F}};
      const Row found = run(picture, reference, {Row(6)}, query)[0];
      EXPECT_NEAR(real(found[0]), std::clamp(filters == 0 ? std::round(lod) : lod, 0.0, 3.0), 1e-4);
      EXPECT_NEAR(real(found[1]), lod, 1e-4);
    }
  }
}

TEST(Sample, OffsetsMayPassAWholeSmallLevel) {
  for (Picture& picture : pictures(levels)) {
    for (std::size_t wrap = 0; wrap < wraps.size() && !picture.kind.cube; ++wrap) {
      expect_samples(picture, {picture, sampler_of(6, wrap), {-8, 7, 3}});
    }
  }
}

TEST(Sample, ComparesDepthsBeforeItFilters) {
  for (Picture& picture : pictures(levels)) {
    expect_samples(picture, {picture, sampler_of(7, 3), {}, 0});
  }
}

TEST(Sample, KnowsEveryComparison) {
  Picture picture({1}, {1, 1, 1}, 1);
  std::vector<Row> rows;
  for (const double step : {-0.25, 0.0, 0.25}) {
    rows.push_back({0, 0, 0, 0, 0, bits(picture.at(0, {}) + step)});
  }
  // VkCompareOp has a bit for each of less, equal and greater.
  for (unsigned op = 0; op < 8; ++op) {
    const Sampler sampler{{.comparison = static_cast<Comparison>(op)}};
    const std::vector<Row> found = run(picture, {picture, sampler, {}, 0}, rows, sample);
    for (unsigned i = 0; i < 3; ++i) EXPECT_EQ(real(found[i][0]), op >> i & 1) << op;
  }
}

TEST(Sample, TheSamplerShiftsAndBoundsTheLevel) {
  Picture picture({2}, {11, 6, 1}, levels);
  expect_samples(picture, {picture, {sampler_of(5, 0).state, -0.75F, 0.25F, 2.25F}});
}

TEST(Sample, TakesCoordinatesInTexels) {
  Picture picture({2}, {3, 2, 1}, 1);
  for (const unsigned filters : {0, 3}) {
    Sampler sampler = sampler_of(filters, 2);
    sampler.state.unnormalized = true;
    expect_samples(picture, {picture, sampler});
  }
}

TEST(Sample, TheLongerGradientGivesTheLevel) {
  const std::array<Point, 2> steps{{{0.3, -0.2, 0.1}, {0.05, 0.4, -0.5}}};
  for (Picture& picture : pictures(levels)) {
    const Reference reference{picture, sampler_of(7, 0)};
    const std::vector<Row> rows = places();
    const auto found = run(picture, reference, rows,
                           with_gradients(steps, [](auto& view, auto& sampler, Lookup lookup) {
                             lookup.min_lod = lookup.coordinates[0].like(0.5);
                             return sample(view, sampler, lookup);
                           }));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Point here = point_of(rows[i]);
      double longest = 0;
      for (const Point& step : steps) {
        constexpr double h = 1e-7;
        const Point near{here[0] + h * step[0], here[1] + h * step[1], here[2] + h * step[2]};
        const Point from = picture.kind.cube ? face_of(here) : here;
        const Point to = picture.kind.cube ? face_of(near) : near;
        double length = 0;
        for (unsigned axis = 0; axis < picture.kind.axes; ++axis) {
          length = std::hypot(length, (to[axis] - from[axis]) / h * picture.size_at(0)[axis]);
        }
        longest = std::max(longest, length);
      }
      ASSERT_NEAR(
          real(found[i][0]),
          reference.sample(here, real(rows[i][3]), std::max(std::log2(longest), 0.5), levels),
          1e-4);
    }
  }
}

TEST(Gather, GivesTheFourTexelsOfTheFirstLevelInOrder) {
  for (Picture& picture : pictures(levels)) {
    for (std::size_t wrap = 0; wrap < wraps.size() && picture.kind.axes == 2; ++wrap) {
      const Reference reference{picture, sampler_of(0, wrap),
                                picture.kind.cube ? Index{} : Index{2, -9}};
      const std::vector<Row> rows = places();
      const auto found =
          run(picture, reference, rows, [](auto& view, auto& sampler, const auto& lookup) {
            return gather(view, sampler, lookup, 0);
          });
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto [x, y, z] =
            reference.locate(0, point_of(rows[i]), real(rows[i][3]), Filtering::linear).first;
        const std::array<Index, 4> corners{
            {{x, y + 1, z}, {x + 1, y + 1, z}, {x + 1, y, z}, {x, y, z}}};
        for (std::size_t k = 0; k < 4; ++k) {
          ASSERT_NEAR(real(found[i][k]), reference.texel(0, corners[k]), 1e-6);
        }
      }
    }
  }
}

TEST(Sample, StaysInsideWhateverTheCoordinatesAndTheKindOfView) {
  constexpr std::array<double, 8> wild{NAN, HUGE_VAL, -HUGE_VAL, 3e38, -3e9, 0, -1e-30, 1};
  std::mt19937 random(4);
  std::vector<Row> rows(128, Row(6));
  for (Row& row : rows) std::ranges::generate(row, [&] { return bits(wild[random() % 8]); });
  for (Picture& picture : pictures(levels)) {
    for (const Picture& declared : pictures(1)) {
      const Reference reference{declared, sampler_of(6, random() % 5),
                                declared.kind.cube ? Index{} : Index{INT32_MAX, INT32_MIN, 5}};
      const View view = picture.view();
      const auto code = [&](const Terms& row, const Parameters& parameters) {
        return sample({row[0].builder(), view.state, declared.kind, parameters},
                      {reference.sampler.state, parameters}, lookup_of(row, reference));
      };
      for (const Row& texel : run_code(rows, code, view)) {
        ASSERT_TRUE(real(texel[0]) >= 0 && real(texel[0]) <= 1) << real(texel[0]);
      }
    }
  }
}

}  // namespace
}  // namespace wavekiln::raster::testing
