// What arrives. `Data` needs no kernel under either transport, so the stand-in GPU can run it.
#include <dlfcn.h>

#include <bit>
#include <cmath>
#include <random>

#include "world.h"

namespace wavekiln::test {
namespace {

constexpr std::array all_reductions{Reduction::sum, Reduction::product, Reduction::min,
                                    Reduction::max};

/// From 1 to 4, and negative here and there if `is_signed`. With four ranks, all types hold the
/// sums exactly, and the products of 8-bit integers wrap.
int value_of(int rank, std::size_t index, bool is_signed) {
  const int magnitude = static_cast<int>(index >> (2 * (rank % 4)) & 3) + 1;
  return is_signed && (index + rank) % 3 == 0 ? -magnitude : magnitude;
}

std::int64_t apply(Reduction reduction, std::int64_t a, std::int64_t b) {
  if (reduction == Reduction::sum) return a + b;
  if (reduction == Reduction::product) return a * b;
  return reduction == Reduction::min ? std::min(a, b) : std::max(a, b);
}

template <class T>
T narrowed(std::int64_t value) {
  return T(static_cast<std::conditional_t<std::integral<T>, std::int64_t, float>>(value));
}

void expect_reduced(DType type, Reduction reduction) {
  SCOPED_TRACE(std::string(to_string(reduction)) + " of " + std::string(to_string(type)));
  with_type(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (!std::same_as<T, bool>) {
      const bool is_signed = !std::is_unsigned_v<T>;
      std::vector<T> own;
      std::vector<double> expected;
      for (std::size_t i = 0; i < 777; ++i) {
        own.push_back(narrowed<T>(value_of(rank(), i, is_signed)));
        std::int64_t total = value_of(0, i, is_signed);
        for (int other = 1; other < ranks(); ++other) {
          total = apply(reduction, total, value_of(other, i, is_signed));
        }
        expected.push_back(static_cast<double>(narrowed<T>(total)));
      }
      const std::vector<T> result =
          world().all_reduce(device().tensor(own), {.reduction = reduction}).template download<T>();
      EXPECT_EQ(std::vector<double>(result.begin(), result.end()), expected);
    }
  });
}

TEST(Data, ReducesTheCommonTypes) {
  for (const DType type : {DType::i8, DType::u8, DType::i32, DType::u32, DType::i64, DType::u64}) {
    for (const Reduction reduction : all_reductions) expect_reduced(type, reduction);
  }
  for (const DType type : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    expect_reduced(type, Reduction::sum);
    expect_reduced(type, Reduction::product);
  }
}

TEST(Arithmetic, ReducesWhatNcclCannot) {
  for (const DType type : {DType::i16, DType::u16, DType::f8e4m3, DType::f8e5m2}) {
    for (const Reduction reduction : all_reductions) expect_reduced(type, reduction);
  }
  for (const DType type : {DType::f16, DType::bf16, DType::f32, DType::f64}) {
    expect_reduced(type, Reduction::min);
    expect_reduced(type, Reduction::max);
  }
}

TEST(Arithmetic, ANanOnAnyRankWins) {
  std::vector<float> own(ranks() + 1, 1);
  own[rank()] = NAN;
  for (const Reduction reduction : all_reductions) {
    const auto result =
        world().all_reduce(device().tensor(own), {.reduction = reduction}).download<float>();
    for (int i = 0; i < ranks(); ++i) EXPECT_TRUE(std::isnan(result[i])) << to_string(reduction);
    EXPECT_EQ(result.back(), reduction == Reduction::sum ? ranks() : 1);
  }
}

TEST(Arithmetic, MpiAddsInTheRanksOrderAndRoundsHalvesOnce) {
  if (world().transport() != Transport::mpi || ranks() != 4) GTEST_SKIP() << "not 4 ranks over MPI";
  const std::vector<float> single{std::array{1e8F, 1.F, -1e8F, 1.F}[rank()]};
  EXPECT_EQ(world().all_reduce(device().tensor(single)).download<float>()[0], 1);
  const std::vector half{Float16(std::array{60000.F, 60000.F, -60000.F, -59968.F}[rank()])};
  EXPECT_EQ(world().all_reduce(device().tensor(half)).download<Float16>()[0], 32);
}

TEST(Data, BooleansGiveAnyAndAll) {
  const Tensor own = device().tensor(std::array{false, rank() == ranks() - 1, true});
  for (const Reduction reduction : all_reductions) {
    const bool any = reduction == Reduction::sum || reduction == Reduction::max;
    const Tensor result = world().all_reduce(own, {.reduction = reduction});
    EXPECT_EQ(result.dtype(), DType::boolean);
    EXPECT_THAT(result.reinterpret(DType::u8).download<std::uint8_t>(),
                testing::ElementsAre(0, any || ranks() == 1 ? 1 : 0, 1));
  }
}

TEST(Data, SumsAtEveryLengthAroundAShardAndAPiece) {
  for (const std::size_t size : {1, 4095, 4097, 16385, 50001, (1 << 20) + 3}) {
    const Tensor own = device().tensor(counting(rank(), size));
    const std::vector<int> result = world().all_reduce(own).download<int>();
    std::size_t wrong = 0;
    for (int i = 0; const int sum : result) wrong += sum != ranks() * (2 * i++ + ranks() - 1) / 2;
    EXPECT_EQ(result.size(), size);
    EXPECT_EQ(wrong, 0) << size;
    EXPECT_TRUE(own.download<int>() == counting(rank(), size)) << "the input has changed";
  }
}

TEST(Data, AllRanksGetTheSameBits) {
  std::mt19937 random(rank());
  std::vector<float> own(30'000);
  for (float& value : own) value = std::lognormal_distribution<float>(0, 5)(random);
  const Tensor sum = world().all_reduce(device().tensor(own)).reinterpret(DType::u32);
  const Tensor all = world().all_gather(sum);
  for (int other = 0; other < ranks(); ++other) {
    EXPECT_TRUE(all.select(0, other).download<std::uint32_t>() == sum.download<std::uint32_t>());
  }
}

TEST(Data, GatherStacksOrJoins) {
  const Tensor own = device().tensor(counting(6 * rank(), 6), {2, 3});
  const Tensor stacked = world().all_gather(own);
  EXPECT_EQ(stacked.shape(), Shape({ranks(), 2, 3}));
  EXPECT_EQ(stacked.download<int>(), counting(0, 6 * ranks()));
  const Tensor joined = world().all_gather(own, {.axis = -2});
  EXPECT_EQ(joined.shape(), Shape({2 * ranks(), 3}));
  EXPECT_EQ(joined.download<int>(), counting(0, 6 * ranks()));
  EXPECT_EQ(world().all_gather(device().tensor(std::array{rank()}, {})).download<int>(),
            counting(0, ranks()));
}

TEST(Data, GatherJoinsUnevenPartsOfOddBytes) {
  // Rank r gives r rows, so the first gives none.
  const auto bytes = [](int first_row, int rows) {
    const std::vector<int> numbers = counting(3 * first_row, 3 * rows);
    return std::vector<std::uint8_t>(numbers.begin(), numbers.end());
  };
  const Tensor own = device().tensor(bytes(rank() * (rank() - 1) / 2, rank()), {rank(), 3});
  EXPECT_EQ(world().all_gather(own, {.axis = 0}).download<std::uint8_t>(),
            bytes(0, ranks() * (ranks() - 1) / 2));
}

TEST(Data, BroadcastsFromEachRoot) {
  const Tensor own = device().tensor(counting(100 * rank(), 5));
  for (int root = 0; root < ranks(); ++root) {
    EXPECT_EQ(world().broadcast(own, {.root = root}).download<int>(), counting(100 * root, 5));
  }
  EXPECT_EQ(own.download<int>(), counting(100 * rank(), 5));
}

TEST(Data, WorksInPlace) {
  const Tensor a = device().tensor(counting(rank(), 3));
  EXPECT_TRUE(world().all_reduce(a, {.reduction = Reduction::max, .out = a}).is_same_view(a));
  EXPECT_EQ(a.download<int>(), counting(ranks() - 1, 3));

  const Tensor b = device().tensor(counting(rank(), 3));
  world().broadcast(b, {.root = ranks() - 1, .out = b});
  EXPECT_EQ(b.download<int>(), counting(ranks() - 1, 3));

  const Tensor all = device().zeros(DType::i32, {ranks(), 3});
  all.select(0, rank()).copy_from(device().tensor(counting(3 * rank(), 3)));
  world().all_gather(all.select(0, rank()), {.out = all});
  EXPECT_EQ(all.download<int>(), counting(0, 3 * ranks()));
}

TEST(Data, OutMayOverlapTheInput) {
  const Tensor line = device().tensor(counting(rank(), 5));
  world().all_reduce(line.slice(0, 0, 4),
                     {.reduction = Reduction::min, .out = line.slice(0, 1, 4)});
  EXPECT_THAT(line.download<int>(), testing::ElementsAre(rank(), 0, 1, 2, 3));

  const Tensor all = device().tensor(counting(rank(), ranks()));
  world().all_gather(all.select(0, 0), {.out = all});
  EXPECT_EQ(all.download<int>(), counting(0, ranks()));
}

TEST(Data, EmptyTensorsGiveEmptyResults) {
  const Tensor none = device().empty(DType::f16, {10, 0});
  EXPECT_EQ(world().all_reduce(none).shape(), Shape({10, 0}));
  EXPECT_EQ(world().broadcast(none).shape(), Shape({10, 0}));
  EXPECT_EQ(world().all_gather(none).shape(), Shape({ranks(), 10, 0}));
  EXPECT_EQ(world().all_gather(none, {.axis = 0}).shape(), Shape({10 * ranks(), 0}));
  EXPECT_EQ(world().all_gather(none, {.axis = 1}).shape(), Shape({10, 0}));
}

TEST(StandIn, NcclDoesNotMakeTheHostWaitForTheDevice) {
  const char* file = std::getenv("WAVEKILN_NCCL");
  void* found = file != nullptr ? dlsym(dlopen(file, RTLD_NOW), "fake_host_waits") : nullptr;
  if (found == nullptr) GTEST_SKIP() << "this is not the stand-in";
  const auto host_waits = std::bit_cast<int (*)()>(found);
  const Tensor own = device().tensor(counting(0, 1000));
  const int before = host_waits();
  const Tensor result = world().all_gather(world().broadcast(world().all_reduce(own)), {.axis = 0});
  EXPECT_EQ(host_waits() == before, world().transport() == Transport::nccl);
  EXPECT_EQ(result.download<int>().back(), 999 * ranks());
}

TEST(Large, MovesMoreBytesThanAnIntCounts) {
  const std::uint64_t part = ((1ULL << 31) / 8 + 1000) / ranks();
  const Tensor all = device().zeros(DType::u64, {part * ranks()});
  const std::array places{std::uint64_t{0}, part / 2 + 1, part - 1};
  const auto place = [&](int of, std::uint64_t index) {
    return all.slice(0, of * part + index, 1);
  };
  const auto mark_own_part = [&](std::uint64_t value) {
    for (const auto index : places)
      place(rank(), index).copy_from(device().tensor(std::array{value}));
  };
  const auto expect_marks = [&](const auto& expected) {
    for (int of = 0; of < ranks(); ++of) {
      for (const auto index : places) {
        EXPECT_EQ(place(of, index).download<std::uint64_t>()[0], expected(of))
            << of << " " << index;
      }
    }
  };
  mark_own_part(rank() + 1);
  world().all_gather(all.slice(0, rank() * part, part), {.axis = 0, .out = all});
  expect_marks([](int of) { return of + 1; });
  world().all_reduce(all, {.out = all});
  expect_marks([](int of) { return (of + 1) * ranks(); });
  mark_own_part(77);
  world().broadcast(all, {.root = ranks() - 1, .out = all});
  expect_marks([](int of) { return of == ranks() - 1 ? 77 : (of + 1) * ranks(); });
}

}  // namespace
}  // namespace wavekiln::test
