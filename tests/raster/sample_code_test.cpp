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
  return run_code(
      rows,
      [&](const Terms& row, const Parameters& parameters) {
        return operation({row[0].builder(), view.state, picture.kind, parameters},
                         {reference.sampler.state, parameters}, lookup_of(row, reference));
      },
      view, reference.sampler);
}

void expect_samples(Picture& picture, Reference reference) {
  const std::vector<Row> rows = places();
  const std::vector<Row> found = run(picture, reference, rows, sample);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (reference.depth) reference.depth = real(rows[i][5]);
    ASSERT_NEAR(real(found[i][0]),
                reference.sample(point_of(rows[i]), real(rows[i][3]), real(rows[i][4]),
                                 static_cast<int>(picture.view().levels)),
                2e-5)
        << "row " << i << " in " << picture.kind.axes << " axes, cube " << picture.kind.cube;
    ASSERT_EQ(Row(found[i].begin() + 1, found[i].end()), (Row{0, 0, bits(1)}));
  }
}

Sampler sampler_of(unsigned filters, std::size_t wrap) {
  const auto filter = [&](int bit) { return static_cast<Filtering>(filters >> bit & 1); };
  return {{.magnify = filter(0),
           .minify = filter(1),
           .between_levels = filter(2),
           .wrap = {wraps[wrap], wraps[(wrap + 1) % 5], wraps[(wrap + 3) % 5]},
           .comparison = Comparison::less_equal,
           .border = {bits(0.75), bits(9), bits(9), bits(9)}}};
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
    const auto found = run(picture, reference, rows, [&](auto& view, auto& sampler, Lookup lookup) {
      const Term x = lookup.coordinates[0];
      lookup.lod.reset();
      lookup.min_lod = x.like(0.5);
      for (std::size_t i = 0; i < 2; ++i) {
        for (const double step : steps[i]) lookup.gradients[i].push_back(x.like(step));
      }
      return sample(view, sampler, lookup);
    });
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
