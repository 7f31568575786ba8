// Users' structs, which host and device lay out alike.
#include "conformance/conformance.h"

namespace {

enum class Kind : std::uint32_t { dust, rock };

struct Motion {
  wk::Vec3f velocity;
  float drag;
  bool operator==(const Motion&) const = default;
};
WK_STRUCT(Motion, velocity, drag);

struct Particle {
  Kind kind;
  wk::Vec4f position;  // After 12 bytes of padding.
  Motion history[2];
  std::array<int, 3> hits;
  bool operator==(const Particle&) const = default;
};
WK_STRUCT(Particle, kind, position, history, hits);

std::vector<Particle> particles(int count) {
  std::vector<Particle> all;
  for (int i = 0; i < count; ++i) {
    const auto x = static_cast<float>(i);
    all.push_back({static_cast<Kind>(i % 2),
                   {x, 1, 2, 3},
                   {{{1, x, 3}, 0.5F}, {{4, 5, x}, 2}},
                   {i, i + 1, i + 2}});
  }
  return all;
}

TEST(Struct, FieldsAreReadAndWrittenInPlace) {
  const wk::Kernel step = [](wk::Span<Particle> all, wk::Val<Motion> wind) {
    const auto i = wk::global_id().x;
    WK_IF (i < all.size()) {
      const wk::Val motion = all[i].history[all[i].kind];
      all[i].position += wk::vec((motion.velocity + wind.velocity) * motion.drag, wind.drag);
      all[i].history[0].velocity.y = -1;
      ++all[i].hits[i % 3];
    }
  };
  std::vector<Particle> host = particles(70);
  const auto all = device().upload(host);
  device().launch(step, wk::Threads{70}, all, Motion{{10, 20, 30}, 7});
  for (std::size_t i = 0; i < host.size(); ++i) {
    const auto [v, drag] = host[i].history[i % 2];
    const wk::Vec4f p = host[i].position;
    host[i].position = {p.x + (v.x + 10) * drag, p.y + (v.y + 20) * drag, p.z + (v.z + 30) * drag,
                        10};
    host[i].history[0].velocity.y = -1;
    ++host[i].hits[i % 3];
  }
  EXPECT_TRUE(all.download() == host);
}

struct Cursors {
  int read;
  int write;
};
WK_STRUCT(Cursors, read, write);

TEST(Struct, AFieldMayBeCalledRead) {
  const wk::Kernel catch_up = [](wk::Span<Cursors> all) { all[0].read = all[0].write; };
  const auto all = device().upload({Cursors{1, 7}});
  device().launch(catch_up, wk::Groups{1, 1}, all);
  EXPECT_EQ(all.download()[0].read, 7);
}

wk::Val<Motion> slowed(const wk::Val<Motion>& motion) { return {motion.velocity / 2, 0}; }

TEST(Struct, WholeValuesMoveThroughVariablesAndArrays) {
  const wk::Kernel shuffle = [](wk::Span<const Particle> in, wk::Span<Particle> out) {
    const auto i = wk::local_index();
    wk::Var mine = in[7 - i];
    if (wk::target().capabilities.barriers) {
      const wk::Shared<Particle> held(8);
      held[7 - i] = in[i];
      wk::barrier();
      mine = held[i];
    }
    const wk::Val before = mine;
    const wk::Local<Motion> motions(2);
    for (auto k : wk::range(2)) motions[1 - k] = before.history[k];
    for (auto trip : wk::range(i % 3)) {
      mine.history[trip] = slowed(motions[trip]);
      mine.hits = std::array{7, 8, 9};
    }
    mine.hits[0] += before.hits[i % 3];
    out[i] = mine;
    WK_IF (i == 0) {
      wk::Var<Particle> fresh;
      fresh.history[1] = Motion{{1, 2, 3}, 4};
      out[8] = fresh;
    }
  };
  const std::vector<Particle> host = particles(8);
  const auto out = device().empty<Particle>(9);
  device().launch(shuffle, wk::Groups{1, 8}, device().upload(host), out);
  std::vector<Particle> expected(host.rbegin(), host.rend());
  for (std::size_t i = 0; i < 8; ++i) {
    const Particle before = expected[i];
    for (std::size_t trip = 0; trip < i % 3; ++trip) {
      expected[i].history[trip] = {before.history[1 - trip].velocity / 2, 0};
      expected[i].hits = {7, 8, 9};
    }
    expected[i].hits[0] += before.hits[i % 3];
  }
  expected.push_back({.history = {{}, {{1, 2, 3}, 4}}});
  EXPECT_TRUE(out.download() == expected);
}

struct Mixed {
  bool alive;
  double weight;
  std::int16_t level;
  wk::Float16 shade;
  bool seen[3];
  std::uint64_t id;
};
WK_STRUCT(Mixed, alive, weight, level, shade, seen, id);

TEST(Struct, FieldsOfEverySizeKeepTheirPlaces) {
  REQUIRE_TYPE(double);
  REQUIRE_TYPE(wk::Float16);
  REQUIRE_TYPE(std::uint8_t);
  const wk::Kernel change = [](wk::Span<Mixed> all, wk::Val<Mixed> by) {
    const auto i = wk::global_id().x;
    wk::Var mine = all[i];
    mine.alive = mine.alive ^ by.seen[i];
    mine.weight *= by.weight;
    mine.level -= by.level;
    mine.shade += by.shade;
    mine.seen[i] = by.alive;
    mine.id += by.id;
    all[i] = mine;
  };
  const Mixed start{true, 1.5, -3, wk::Float16(0.5F), {}, 1};
  const auto all = device().upload(std::array{start, start});
  device().launch(change, wk::Groups{1, 2}, all,
                  Mixed{true, 4, 300, wk::Float16(2), {false, true, false}, 1ULL << 40});
  for (int i = 0; const Mixed& got : all.download()) {
    EXPECT_EQ(std::tuple(got.alive, got.weight, got.level, float{got.shade}, got.id),
              std::tuple(i == 0, 6.0, -303, 2.5F, (1ULL << 40) + 1));
    EXPECT_THAT(got.seen, testing::ElementsAre(i == 0, i == 1, false));
    ++i;
  }
}

struct Totals {
  std::uint32_t count;
  wk::Vec2f sum;
  int table[100];
};
WK_STRUCT(Totals, count, sum, table);

TEST(Struct, FieldsTakeAtomicsAndLongArraysAreCopied) {
  REQUIRE(atomics);
  const wk::Kernel gather = [](wk::Span<Totals> totals) {
    const auto i = wk::global_id().x;
    wk::atomic_add(totals[0].count, 1);
    wk::atomic_add(totals[0].sum.y, 0.5F);
    wk::atomic_max(totals[0].table[i % 100], wk::cast<int>(i));
  };
  const wk::Kernel copy = [](wk::Span<Totals> totals) { totals[1] = totals[0]; };
  const auto totals = device().zeros<Totals>(2);
  device().launch(gather, wk::Groups{4, 50}, totals);
  device().launch(copy, wk::Groups{1, 1}, totals);
  const Totals got = totals.download()[1];
  EXPECT_EQ(got.count, 200);
  EXPECT_EQ(got.sum, (wk::Vec2f{0, 100}));
  for (int i = 0; i < 100; ++i) EXPECT_EQ(got.table[i], 100 + i);
}

TEST(Struct, ATileKernelTakesOneAndUsesVectors) {
  const wk::Kernel scale = [](wk::Matrix<float> m, wk::Val<Motion> by) {
    for (auto i : wk::distribute(1)) {
      const auto tiles = m.tiles(2, 2);
      const auto along = [&](wk::Val<float> x) {
        wk::Var v = by.velocity;
        v.x = x;
        return wk::dot(v, v);
      };
      tiles.store(i, i, wk::map(along, tiles.load(i, i)) * by.drag);
    }
  };
  const wk::Tensor m = device().tensor(std::array{1.F, 2.F, 3.F, 4.F}, {2, 2});
  device().launch(scale, m, Motion{{0, 1, 2}, 10});
  EXPECT_THAT(m.download<float>(), testing::ElementsAre(60, 90, 140, 210));
}

}  // namespace
