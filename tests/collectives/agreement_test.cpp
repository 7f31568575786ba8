// One rank's mistake is an error on all of them, after which the communicator still works.
#include <cmath>

#include "world.h"

namespace wavekiln::test {
namespace {

bool is_last() { return rank() == ranks() - 1; }
std::string last() { return "rank " + std::to_string(ranks() - 1); }

/// The others are told where it happened.
std::string from_last(const std::string& words) {
  return is_last() ? words : "on " + last() + ": " + words;
}

class Mistake : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(a.download<int>(), counting(0, 6));
    EXPECT_EQ(world().all_reduce(a).download<int>()[1], ranks());
  }

  static void expect_refusal(const std::string& words, const std::function<void()>& call) {
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, words, call));
  }

  const Tensor a = device().tensor(counting(0, 6), {2, 3});
};

class Disagreement : public Mistake {
 protected:
  void SetUp() override {
    if (ranks() == 1) GTEST_SKIP() << "one rank cannot disagree";
  }

  static void expect(const std::string& first, const std::string& other,
                     const std::function<void()>& call) {
    expect_refusal(
        "the ranks disagree: rank 0 calls " + first + ", but " + last() + " calls " + other, call);
  }
};

TEST_F(Disagreement, OnShapeOrType) {
  const auto reduce = [&](const Tensor& odd) {
    const Tensor own = is_last() ? odd : a;
    return [own] { world().all_reduce(own, {.out = own}); };
  };
  const std::string usual = "all_reduce (sum) of 2x3 i32";
  expect(usual, "all_reduce (sum) of 3x2 i32", reduce(a.reshape({3, 2})));
  expect(usual, "all_reduce (sum) of 0x3 i32", reduce(a.slice(0, 0, 0)));
  expect(usual, "all_reduce (sum) of 2x3 f32", reduce(a.reinterpret(DType::f32)));
}

TEST_F(Disagreement, OnTheCollectiveOrItsOptions) {
  expect("all_gather of 2x3 i32", "barrier",
         [&] { is_last() ? world().barrier() : static_cast<void>(world().all_gather(a)); });
  expect("all_reduce (sum) of 2x3 i32", "all_reduce (max) of 2x3 i32", [&] {
    world().all_reduce(a, {.reduction = is_last() ? Reduction::max : Reduction::sum});
  });
  expect("broadcast from rank 0 of 2x3 i32", "broadcast from rank 1 of 2x3 i32",
         [&] { world().broadcast(a, {.root = is_last() ? 1 : 0}); });
  expect("all_gather along N of Nx3 i32", "all_gather along N of 2xN i32",
         [&] { world().all_gather(a, {.axis = is_last() ? 1 : 0}); });
  expect("all_gather along N of Nx3 i32", "all_gather along N of Nx2 i32",
         [&] { world().all_gather(is_last() ? a.reshape({3, 2}) : a, {.axis = 0}); });
}

TEST_F(Disagreement, OnTheTransport) {
  expect("it for nccl", "it for mpi",
         [] { Communicator({.transport = is_last() ? Transport::mpi : Transport::nccl}); });
}

TEST_F(Mistake, InOut) {
  const auto reduce_into = [&](const Tensor& out) {
    return [=, this] { world().all_reduce(a, {.out = is_last() ? out : a}); };
  };
  expect_refusal(from_last("all_reduce: the result is 2x3 i32, but out is 6 i32"),
                 reduce_into(a.reshape({6})));
  expect_refusal(from_last("all_reduce: the result is 2x3 i32, but out is 2x3 u32"),
                 reduce_into(a.reinterpret(DType::u32)));
  expect_refusal(from_last("all_reduce: out is a broadcast view"),
                 reduce_into(a.slice(0, 0, 1).broadcast_to({2, 3})));
  expect_refusal("but out is 1x3 i32", [&] {
    world().all_gather(
        a, {.axis = 0, .out = is_last() ? std::optional(a.slice(0, 0, 1)) : std::nullopt});
  });
}

TEST_F(Mistake, InTheInput) {
  expect_refusal(from_last("this buffer or tensor has no memory"),
                 [&] { world().all_gather(is_last() ? Tensor() : a); });
  const Communicator elsewhere({.device = "simulated", .transport = Transport::mpi});
  const Tensor ours = elsewhere.device().tensor(counting(0, 6), {2, 3});
  if (elsewhere.all_reduce(elsewhere.device().tensor(std::array{device() == ours.device()}))
          .download<bool>()[0]) {
    return;
  }
  expect_refusal(from_last("broadcast: a is on simulated:0, but the communicator's device is"),
                 [&] { world().broadcast(is_last() ? ours : a); });
}

TEST_F(Mistake, InTheOptions) {
  for (const int wrong : {-1, ranks()}) {
    expect_refusal("broadcast: the root is " + std::to_string(wrong) + ", but the ranks are 0 to",
                   [&] { world().broadcast(a, {.root = wrong}); });
  }
  for (const int wrong : {-3, 2}) {
    expect_refusal(from_last("all_gather: the shape 2x3 has no axis " + std::to_string(wrong)),
                   [&] { world().all_gather(a, {.axis = is_last() ? wrong : 0}); });
  }
}

TEST_F(Mistake, OfSize) {
  const Tensor huge = a.slice(0, 0, 1).broadcast_to({1ULL << 44, 3});
  EXPECT_THROW(world().all_reduce(huge), Error);
}

TEST_F(Mistake, InMakingOne) {
  expect_refusal(from_last("\"abacus\" is no back end"),
                 [] { Communicator({.device = is_last() ? "abacus" : "simulated"}); });
  expect_refusal("timeout_seconds is 0", [] { Communicator({.timeout_seconds = 0}); });
  expect_refusal("timeout_seconds is nan", [] { Communicator({.timeout_seconds = NAN}); });
  EXPECT_TRUE(throws(ErrorCode::unavailable, "NCCL cannot be used: rank 0 has simulated:0, not a",
                     [] { Communicator({.device = "simulated", .transport = Transport::nccl}); }));
}

}  // namespace
}  // namespace wavekiln::test
