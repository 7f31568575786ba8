// Mistakes in a kernel are refused, at compile time where C++ can see them and else with their
// line.
#include <wavekiln/wavekiln.h>

#include <optional>

#include "throws.h"

namespace wk = wavekiln;

namespace {

using Floats = wk::Span<float>;
using F = wk::Val<float>;

static_assert(std::same_as<decltype(wk::Kernel([](F, wk::Span<const float>, const Floats&) {})),
                           wk::Kernel<float, wk::Span<const float>, Floats>>);

template <class A, class B>
concept Adds = requires(A a, B b) { std::forward<A>(a) + std::forward<B>(b); };
template <class A, class B>
concept ShortCircuits = requires(A a, B b) { a&& b; };
template <class... Arguments>
concept Launches =
    requires(wk::Device device, wk::Kernel<int, Floats> kernel, Arguments... arguments) {
      device.launch(kernel, wk::Threads{1}, arguments...);
    };

static_assert(Adds<F, int> && Adds<wk::Var<float>&, wk::Ref<const float>> &&
              Adds<F, wk::Val<wk::Tile<float>>>);
static_assert(!Adds<F, wk::Val<int>>, "types do not mix without a cast");
static_assert(!Adds<wk::Val<int>, double>, "a fraction is not cut silently");
static_assert(!Adds<F, wk::Ref<float>&>, "a named element would be a late load");
static_assert(!ShortCircuits<wk::Val<bool>, wk::Val<bool>>);
static_assert(!std::is_constructible_v<bool, wk::Val<bool>>);
static_assert(std::same_as<decltype(!std::declval<wk::Var<bool>&>()), wk::Val<bool>>);
static_assert(!std::is_assignable_v<F&, F> && !std::is_copy_constructible_v<wk::Var<float>>);
static_assert(std::is_assignable_v<wk::Ref<float>, F> &&
              !std::is_assignable_v<wk::Ref<const float>, F>);
static_assert(!std::is_swappable_v<Floats> && !std::is_swappable_v<wk::Shared<int>> &&
              !std::is_swappable_v<wk::Matrix<float>> &&
              !std::is_copy_constructible_v<wk::Local<int>>);
static_assert(Launches<long, wk::Buffer<float>> && Launches<int, wk::Tensor>);
static_assert(!Launches<float, wk::Buffer<float>> && !Launches<int, wk::Buffer<int>> &&
              !Launches<int>);

/// Marks the line on which a mistake is made.
#define HERE (mistake_line = __LINE__)
int mistake_line = 0;

testing::AssertionResult names_the_line(
    wk::ErrorCode code, const std::string& words,
    const std::function<void(const wk::Device&, wk::Tensor)>& launch) {
  const wk::Device device = wk::open_device("simulated");
  const auto call = [&] { launch(device, device.zeros(wk::DType::f32, {4, 4})); };
  const auto result = throws(code, words, call);
  if (!result) return result;
  return throws(code, "mistakes_test.cpp:" + std::to_string(mistake_line) + ": ", call);
}

testing::AssertionResult thread_mistake(const std::string& words, const wk::Kernel<Floats>& kernel,
                                        wk::ErrorCode code = wk::ErrorCode::invalid_kernel) {
  return names_the_line(code, words, [&](const wk::Device& device, const wk::Tensor& x) {
    device.launch(kernel, wk::Threads{4}, x);
  });
}

testing::AssertionResult tile_mistake(const std::string& words,
                                      const wk::Kernel<wk::Matrix<float>>& kernel,
                                      wk::ErrorCode code = wk::ErrorCode::invalid_kernel) {
  return names_the_line(code, words, [&](const wk::Device& device, const wk::Tensor& x) {
    device.launch(kernel, x);
  });
}

TEST(Mistakes, AHostReturnInsideABranch) {
  const auto body = [](Floats x) {
    WK_IF (HERE, x[0] > 0) {
      return;
    }
    x[0] = 1;
  };
  EXPECT_TRUE(thread_mistake("a host return or break", body));
}

TEST(Mistakes, AHostBreakInsideABranchOrLoop) {
  const auto in_branch = [](Floats x) {
    for (auto i : wk::range(4)) {
      WK_IF (HERE, x[i] > 0) {
        break;
      }
    }
  };
  const auto in_loop = [](Floats x) {
    for (HERE; auto i : wk::range(4)) {
      x[i] = 1;
      break;
    }
  };
  EXPECT_TRUE(thread_mistake("a host return or break", in_branch));
  EXPECT_TRUE(thread_mistake("a host return or break", in_loop));
}

TEST(Mistakes, AValueOutsideItsBranchOrKernel) {
  const auto escapes = [](Floats x) {
    std::optional<F> kept;
    WK_IF (x[0] > 0) {
      kept.emplace(x[1] + 1);
    }
    HERE, x[2] = *kept;
  };
  EXPECT_TRUE(thread_mistake("inside a branch or loop that has ended", escapes));

  std::optional<F> foreign;
  const wk::Device device = wk::open_device("simulated");
  device.launch(wk::Kernel([&](F value) { foreign.emplace(value); }), wk::Threads{1}, 1.0F);
  const auto borrows = [&](Floats x) { HERE, x[0] = *foreign; };
  EXPECT_TRUE(thread_mistake("belongs to another kernel", borrows));
  EXPECT_TRUE(
      throws(wk::ErrorCode::invalid_kernel, "only inside a kernel", [] { wk::global_id(); }));
}

TEST(Mistakes, NumbersThatDoNotFit) {
  const auto negative = [](Floats x) { HERE, x[x.size() + -1] = 0; };
  const auto beyond = [](Floats) { HERE, wk::Shared<int>(4)[4] = 0; };
  const auto huge = [](Floats) { HERE, wk::Shared<int>(1 << 20); };
  const auto stuck = [](Floats) { HERE, wk::range(0, 4, 0).begin(); };
  EXPECT_TRUE(thread_mistake("-1 does not fit in u32; cast<int> the other side", negative));
  EXPECT_TRUE(thread_mistake("index 4 is out of bounds for an array of 4", beyond));
  EXPECT_TRUE(thread_mistake("limit of 65536 bytes", huge, wk::ErrorCode::limit_exceeded));
  EXPECT_TRUE(thread_mistake("cannot step by 0", stuck));
}

TEST(Mistakes, ThingsInTheWrongKindOfKernel) {
  const auto jumps = [](Floats) { HERE, wk::break_(); };
  const auto tiles = [](Floats) { HERE, wk::zeros<float>(2, 2); };
  const auto threads = [](wk::Matrix<float>) { HERE, wk::global_id(); };
  const auto undistributed = [](wk::Matrix<float> m) { HERE, m.tiles(2, 2).store(0, 0, 1.0F); };
  EXPECT_TRUE(thread_mistake("outside any device loop", jumps));
  EXPECT_TRUE(thread_mistake("is for tile kernels", tiles));
  EXPECT_TRUE(tile_mistake("launched on Threads or Groups", threads));
  EXPECT_TRUE(tile_mistake("only inside distribute", undistributed));
}

TEST(Mistakes, SwitchesThatAreMalformed) {
  const auto twice = [](Floats x) {
    WK_SWITCH (x.size()) {
      WK_CASE (1, 2) {
      }
      WK_CASE ((HERE, 2)) {
      }
    }
  };
  const auto late = [](Floats x) {
    WK_SWITCH (x.size()) {
      WK_DEFAULT {}
      WK_CASE ((HERE, 1)) {
      }
    }
  };
  const auto loose = [](Floats x) {
    WK_SWITCH (x.size()) {
      WK_CASE (1) {
      }
      HERE, x[0] = 1;
    }
  };
  const auto alone = [](Floats) {
    WK_CASE ((HERE, 1)) {
    }
  };
  const auto returns = [](Floats x) {
    WK_SWITCH (HERE, x.size()) {
      WK_CASE (1) return;
    }
  };
  EXPECT_TRUE(thread_mistake("already has a case for 2", twice));
  EXPECT_TRUE(thread_mistake("WK_DEFAULT must be the last", late));
  EXPECT_TRUE(thread_mistake("must stand inside a WK_CASE", loose));
  EXPECT_TRUE(thread_mistake("directly inside a WK_SWITCH", alone));
  EXPECT_TRUE(thread_mistake("a host return or break", returns));
}

TEST(Mistakes, VectorsAndArraysBeyondTheirLimits) {
  const auto beyond = [](Floats x) { HERE, x[0] = wk::vec(x[0], x[1])[2]; };
  const auto vast = [](Floats) { HERE, wk::Var<std::array<float, 9000>>(); };
  const auto escapes = [](Floats x) {
    std::optional<wk::Val<wk::Vec2f>> kept;
    WK_IF (x[0] > 0) kept.emplace(x[1], x[2]);
    HERE, wk::length(*kept);
  };
  EXPECT_TRUE(thread_mistake("index 2 is out of bounds", beyond));
  EXPECT_TRUE(thread_mistake("36000 bytes is over the limit", vast, wk::ErrorCode::limit_exceeded));
  EXPECT_TRUE(thread_mistake("inside a branch or loop that has ended", escapes));
}

TEST(Mistakes, AnEndlessHostLoop) {
  const auto endless = [](Floats) {
    WK_WHILE (HERE, true) {
    }
  };
  const auto never_left = [](Floats) {
    ++(HERE);
    WK_WHILE (true) {
    }
  };
  const auto breaks = [](Floats x) {
    int trips = 0;
    WK_WHILE (trips++ < 3) {
      WK_IF (x[0] > 0) HERE, wk::break_();
    }
  };
  EXPECT_TRUE(thread_mistake("nothing has ended it", endless));
  EXPECT_TRUE(thread_mistake("never ends", never_left));
  EXPECT_TRUE(thread_mistake("break_ cannot leave a loop whose condition is a host", breaks));
}

TEST(Mistakes, TilesThatDoNotFit) {
  const auto sum = [](wk::Matrix<float>) { HERE, wk::zeros<float>(2, 3) + wk::zeros<float>(3, 3); };
  const auto product = [](wk::Matrix<float>) {
    const auto tile = wk::zeros<float>(2, 3);
    HERE, wk::mma(tile, tile, tile);
  };
  const auto vast = [](wk::Matrix<float> m) {
    for (auto i : wk::distribute(1)) HERE, m.tiles(1024, 1024).store(i, i, 1.0F);
  };
  EXPECT_TRUE(tile_mistake("do not fit together", sum));
  EXPECT_TRUE(tile_mistake("a is 2x3, b is 2x3, the sum is 2x3", product));
  EXPECT_TRUE(tile_mistake("1024x1024 is too large", vast, wk::ErrorCode::limit_exceeded));
}

TEST(Mistakes, AVariableCarriedAcrossDistribute) {
  const auto carries = [](wk::Matrix<float>) {
    wk::Var count = 0U;
    for (auto i : wk::distribute(4)) HERE, count += i;
  };
  EXPECT_TRUE(tile_mistake("cannot be assigned inside distribute", carries));
}

}  // namespace
