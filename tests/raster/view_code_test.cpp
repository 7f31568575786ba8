// Reads and writes of single texels.
#include <gtest/gtest.h>

#include "raster/reference.h"

namespace wavekiln::raster::testing {
namespace {

TEST(ViewCode, ReadsEachLevelAndGivesZerosOutside) {
  Picture picture({2, false, true}, {5, 3, 2}, 3);
  View view = picture.view();
  view.state.swizzle = {Swizzle::alpha, Swizzle::red, Swizzle::zero, Swizzle::one};
  std::vector<Row> rows;
  for (std::uint32_t i = 0; i < 7 * 5 * 4 * 5; ++i) {
    rows.push_back({i % 7 - 1, i / 7 % 5 - 1, i / 35 % 4 - 1, i / 140 - 1});
  }
  const auto read = [&](const Terms& row, const Parameters& parameters) {
    return ViewCode(row[0].builder(), view.state, picture.kind, parameters)
        .read({{row[0].as_signed(), row[1].as_signed(), row[2].as_signed()}, row[3].as_signed()});
  };
  const std::vector<Row> found = run_code(rows, read, view);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto number = [&](std::size_t k) { return static_cast<int>(rows[i][k]); };
    bool inside = rows[i][3] < 3;
    for (std::size_t k = 0; k < 3 && inside; ++k) {
      inside = number(k) >= 0 && number(k) < picture.size_at(number(3))[k];
    }
    const double red = inside ? picture.at(number(3), {number(0), number(1), number(2)}) : 0;
    ASSERT_EQ(found[i], (Row{bits(1), bits(red), 0, bits(1)})) << i;
  }
}

TEST(ViewCode, WritesAndReadsTexelsOfEverySize) {
  using Numeric::uint;
  for (const Format& format :
       {packed(uint, {8}), packed(uint, {8, 8}), packed(uint, {8, 8, 8}), packed(uint, {16, 16}),
        packed(uint, {16, 16, 16}), packed(uint, {32, 32}), packed(uint, {32, 32, 32}),
        packed(uint, {32, 32, 32, 32})}) {
    std::vector<std::byte> memory(std::size_t{format.bytes} * 3);
    const View view{.state = {format}, .width = 3, .texels = memory.data(), .bytes = memory.size()};
    const std::vector<Row> rows{{~0U}, {0}, {1}, {2}, {3}};
    const auto write = [&](const Terms& row, const Parameters& parameters) {
      const ViewCode code(row[0].builder(), view.state, {1}, parameters);
      const TexelPlace place{{row[0].as_signed()}};
      code.write(place, {row[0] + 10, row[0] + 20, row[0] + 30, row[0] + 40});
      return code.read(place);
    };
    const std::vector<Row> found = run_code(rows, write, view);
    for (std::uint32_t x = 0; x < 3; ++x) {
      const Color held = decode(format, &memory[std::size_t{x} * format.bytes]);
      EXPECT_EQ(found[x + 1], Row(held.begin(), held.end()));
      for (std::uint32_t i = 0; i < 4 && format.channels[i].bits != 0; ++i) {
        EXPECT_EQ(held[i], x + 10 * (i + 1));
      }
    }
    EXPECT_EQ(found[0][0] | found[4][0], 0U);
  }
}

}  // namespace
}  // namespace wavekiln::raster::testing
