// Views, copies, queues, events, graphs and preparing.
#include <thread>

#include "conformance/conformance.h"
#include "random_schedule.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using enum wk::ErrorCode;

template <class T>
const wk::Kernel<wk::Span<const T>, wk::Span<T>> double_into{
    "double_into", [](wk::Span<const T> from, wk::Span<T> to) {
      const auto i = wk::global_id().x;
      WK_IF (i < to.size()) {
        const wk::Val value = from[i];
        to[i] = value + value;
      }
    }};

const wk::Kernel add_number{"add_number", [](wk::Val<int> number, wk::Span<int> x) {
                              const auto i = wk::global_id().x;
                              WK_IF (i < x.size()) {
                                x[i] += number;
                              }
                            }};

/// Both views are of one buffer, and start at every element in turn.
template <class T>
void expect_views_start_anywhere(const std::function<T(int)>& make) {
  for (const int first : {0, 1, 2, 3, 5, 16, 21, 64, 67}) {
    std::vector<T> host;
    for (int i = 0; i < 120; ++i) host.push_back(make(i));
    const auto buffer = device().upload(host);
    device().launch(double_into<T>, wk::Threads{19}, buffer.view(first + 30, 19),
                    buffer.view(first, 40).view(0, 19));
    for (int i = 0; i < 19; ++i) host[first + i] = make(2 * (first + 30 + i));
    EXPECT_TRUE(buffer.download() == host) << "from " << first;
  }
}

TEST(Views, StartAtAnyElementAndWriteNothingOutside) {
  expect_views_start_anywhere<float>([](int i) { return static_cast<float>(i); });
  expect_views_start_anywhere<wk::Vec<int, 3>>([](int i) { return wk::Vec<int, 3>{i, -i, 3 * i}; });
  expect_views_start_anywhere<wk::Vec<int, 4>>([](int i) { return wk::Vec<int, 4>{i, -i, i, 0}; });
  REQUIRE_TYPE(std::uint8_t);
  expect_views_start_anywhere<std::uint8_t>([](int i) { return static_cast<std::uint8_t>(i); });
}

TEST(Views, OperationsOnASliceEqualThoseOnACopy) {
  for (const wk::DType type : {wk::DType::f32, wk::DType::f16}) {
    if (!device().info().supports(type)) continue;
    const wk::Tensor all = to_device(type, random_numbers(type, 1 + 72 * 32, 1), {1 + 72 * 32});
    const wk::Tensor b = to_device(type, random_numbers(type, 32UL * 16, 2), {32, 16});
    for (const int first : {0, 1}) {
      const wk::Tensor slice = all.slice(0, first, 72 * 32).reshape({72, 32}).slice(0, 3, 64);
      const wk::Tensor copy = to_device(type, to_host(slice), {64, 32});
      EXPECT_EQ(to_host(copy)[0], to_host(all)[first + 3 * 32]);
      const double step = 8 * epsilon_of(type);
      EXPECT_TRUE(
          all_close(to_host(wk::matmul(slice, b)), to_host(wk::matmul(copy, b)), step, step));
      EXPECT_TRUE(all_close(to_host(wk::sum(slice)), to_host(wk::sum(copy)), 50 * step));
      EXPECT_EQ(to_host(wk::add(slice, slice)), to_host(wk::add(copy, copy)));
    }
  }
}

TEST(Views, BoundsAreThoseOfTheView) {
  REQUIRE(reports);
  const wk::DebugOptions before = wk::debug_options(device());
  wk::set_debug_options(device(), {.check_bounds = true, .optimize = before.optimize});
  const auto buffer = device().upload(std::array{1, 2, 3, 4});
  device().launch(double_into<int>, wk::Threads{2}, buffer.view(3, 1), buffer.view(1, 2));
  EXPECT_TRUE(throws(kernel_fault, "index 1", [] { device().synchronize(); }));
  wk::set_debug_options(device(), before);
}

TEST(Views, WhatLiesOutsideOrOverlapsIsRefused) {
  const auto buffer = device().zeros<int>(12);
  const wk::Tensor tensor(buffer, {3, 4});
  EXPECT_EQ(buffer.view(12, 0).download().size(), 0);
  EXPECT_TRUE(throws(invalid_argument, "2 elements from 11 on do not lie within 12",
                     [&] { static_cast<void>(buffer.view(11, 2)); }));
  EXPECT_TRUE(throws(invalid_argument, "do not lie within 12",
                     [&] { static_cast<void>(buffer.view(2, UINT64_MAX)); }));
  EXPECT_TRUE(throws(invalid_argument, "within axis 0 of the shape 3x4",
                     [&] { static_cast<void>(tensor.slice(0, 2, 2)); }));
  EXPECT_TRUE(
      throws(invalid_argument, "overlap", [&] { buffer.view(0, 4).copy_from(buffer.view(3, 4)); }));
  EXPECT_TRUE(throws(invalid_argument, "the source has 8 bytes, but the target has 48",
                     [&] { buffer.copy_from(buffer.view(0, 2)); }));
  EXPECT_TRUE(throws(invalid_argument, "the source is 1x4 i32, but the target is 3x4 i32",
                     [&] { tensor.copy_from(tensor.slice(0, 0, 1)); }));
  EXPECT_TRUE(throws(invalid_argument, "a view from byte 4 on", [&] {
    const wk::Tensor part(buffer.view(1, 4), {4});
    device().launch(double_into<wk::Vec<int, 4>>, wk::Threads{1}, part, part);
  }));
}

TEST(Queues, RandomWorkGivesTheResultsOfItsOrder) {
  for (unsigned seed = 0; seed < 6; ++seed) wk::test::RandomSchedule(device(), seed).run(200);
}

TEST(Queues, ThreadsEachUseTheirOwn) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 4; ++seed) {
    threads.emplace_back([seed] { wk::test::RandomSchedule(device(), seed).run(100); });
  }
}

/// Long enough on a GPU for a missing wait to show.
TEST(Queues, APipelineOfCopiesAndKernelsReusesTwoBuffers) {
  const std::size_t chunk = is_slow_device() ? 500 : 1 << 21;
  constexpr std::size_t chunks = 8;
  const auto host = device().host_buffer<int>(chunk * chunks);
  std::ranges::copy(counting<int>(host.size()), host.span().begin());
  const std::array buffers{device().empty<int>(chunk), device().empty<int>(chunk)};
  const wk::Queue in(device());
  const wk::Queue out(device());
  for (std::size_t i = 0; i < chunks; ++i) {
    const auto part = host.view(i * chunk, chunk);
    const auto& buffer = buffers[i % 2];
    in.run([&] { buffer.copy_from(part); });
    device().launch(add_number, wk::Threads{chunk}, 5, buffer);
    out.run([&] { part.copy_from(buffer); });
  }
  std::vector<int> expected = counting<int>(host.size() + 5);
  EXPECT_TRUE(std::ranges::equal(host.span(), std::span(expected).subspan(5)));
}

TEST(Queues, OperationsAndImagesFollowTheQueueThatTheyRunOn) {
  const wk::Queue queue(device());
  const wk::Tensor a = device().tensor(std::array{1.F, 2.F, 3.F, 4.F}, {2, 2});
  const wk::Tensor square = queue.run([&] { return wk::matmul(a, a); });
  EXPECT_THAT(wk::sum(square).download<float>(), ElementsAre(54));

  const wk::Image image(device(), wk::ImageFormat::r32_float, 2, 1);
  image.upload(std::array{1.F, 2.F});
  const wk::Kernel swap = [](wk::ImageView<wk::Vec4f> texels) {
    const auto at = wk::global_id().xy();
    texels.write(at, texels.read(at + wk::Vec<std::uint32_t, 2>{1, 0}));
  };
  queue.launch(swap, wk::Groups{1, 1}, image);
  EXPECT_THAT(image.download<float>(), ElementsAre(2, 2));
}

TEST(Queues, EventsMeasureTheWorkBetweenThem) {
  const wk::Queue queue(device());
  const auto before = std::chrono::steady_clock::now();
  const wk::Event start = queue.mark();
  queue.run([] { static_cast<void>(device().zeros<int>(1 << 20)); });
  const wk::Event stop = queue.mark();
  const double seconds = stop.seconds_since(start);
  EXPECT_TRUE(start.is_done() && stop.is_done());
  EXPECT_GT(seconds, 0);
  EXPECT_LE(seconds,
            std::chrono::duration<double>(std::chrono::steady_clock::now() - before).count());
}

TEST(Graphs, RunNothingUntilLaunchedAndThenAllOfIt) {
  const auto x = device().zeros<int>(3);
  const wk::Graph graph(device(), [&] {
    for (int i = 1; i <= 200; ++i) device().launch(add_number, wk::Threads{3}, i, x);
  });
  EXPECT_THAT(x.download(), Each(0));
  for (int i = 0; i < 3; ++i) graph.launch();
  EXPECT_THAT(x.download(), Each(3 * 20100));
  wk::Graph(device(), [&] {
    graph.launch();
    graph.launch();
  }).launch();
  EXPECT_THAT(x.download(), Each(5 * 20100));
}

TEST(Graphs, ReadWhatTheirBuffersHoldAtEachLaunchAndKeepTheirOwn) {
  const wk::DType type = device().info().supports(wk::DType::f16) ? wk::DType::f16 : wk::DType::f32;
  constexpr std::size_t size = 65;  // Odd, so that tensor cores need scratch memory.
  const wk::Tensor in = device().empty(type, {size, size});
  wk::Tensor out;
  const wk::Graph graph(device(), [&] {
    const wk::Tensor ones = to_device(type, std::vector(size * size, 1.0), {size, size});
    out = wk::add(wk::matmul(in, ones), device().zeros(type, {size, size}));
  });
  for (const double value : {1.0, 2.0, -3.0}) {
    in.copy_from(to_device(type, std::vector(size * size, value), {size, size}));
    graph.launch();
    EXPECT_THAT(to_host(out), Each(value * size));
  }
}

TEST(Graphs, CopyToAndFromPinnedMemoryAtEachLaunch) {
  const auto host = device().host_buffer<int>(1);
  const wk::Graph graph(device(), [&] {
    const auto buffer = device().empty<int>(1);
    buffer.copy_from(host);
    device().launch(add_number, wk::Threads{1}, 10, buffer);
    host.copy_from(buffer);
  });
  for (const int value : {1, 2}) {
    host.span()[0] = value;
    graph.launch();
    EXPECT_EQ(host.span()[0], value + 10);
  }
}

TEST(Graphs, AssertAtEachLaunch) {
  REQUIRE(reports);
  const wk::Kernel check{"check", [](wk::Span<const int> x) { WK_ASSERT(x[0] < 2, "{}", x[0]); }};
  const auto x = device().zeros<int>(1);
  const wk::Graph graph(device(), [&] {
    device().launch(add_number, wk::Threads{1}, 1, x);
    device().launch(check, wk::Groups{1, 1}, x);
  });
  graph.launch();
  device().synchronize();
  graph.launch();
  EXPECT_TRUE(throws(kernel_fault, "x[0] < 2", [] { device().synchronize(); }));
}

TEST(Graphs, NameTheKernelThatFailedWhateverWasQueuedBeforeThem) {
  REQUIRE(reports);
  const auto body = [](wk::Span<const int> x, wk::Val<int> bad) { WK_ASSERT(x[0] != bad); };
  const wk::Kernel first{"first", body};
  const wk::Kernel second{"second", body};
  const wk::Kernel alone{"alone", body};
  const auto x = device().zeros<int>(1);
  const wk::Graph graph(device(), [&] {
    device().launch(add_number, wk::Threads{1}, 1, x);
    device().launch(first, wk::Groups{1, 1}, x, 3);
    device().launch(second, wk::Groups{1, 1}, x, 1);
  });
  const auto wait = [] { device().synchronize(); };
  graph.launch();
  EXPECT_TRUE(throws(kernel_fault, "second: ", wait));
  graph.launch();
  device().launch(alone, wk::Groups{1, 1}, x, 2);
  EXPECT_TRUE(throws(kernel_fault, "alone: ", wait));
  device().launch(alone, wk::Groups{1, 1}, x, 0);
  graph.launch();
  EXPECT_TRUE(throws(kernel_fault, "first: ", wait));
  graph.launch();
  wait();
}

TEST(Graphs, CannotWaitAndLeaveTheDeviceUsable) {
  const auto x = device().zeros<int>(1);
  EXPECT_TRUE(throws(invalid_argument, "a download cannot be recorded in a graph", [&] {
    const wk::Graph graph(device(), [&] {
      device().launch(add_number, wk::Threads{1}, 1, x);
      static_cast<void>(x.download());
    });
  }));
  EXPECT_TRUE(throws(invalid_argument, "waiting cannot be recorded",
                     [] { const wk::Graph graph(device(), [] { device().synchronize(); }); }));
  const auto host = device().host_buffer<int>(1);
  EXPECT_TRUE(throws(invalid_argument, "pinned memory cannot be recorded",
                     [&] { const wk::Graph graph(device(), [&] { host.span()[0] = 1; }); }));
  EXPECT_THAT(x.download(), Each(0));
}

TEST(Prepare, CompilesWhatALaunchNeedsAndRunsNothing) {
  const auto traces = std::make_shared<int>(0);
  const wk::Kernel mark = [traces](wk::Span<int> x) {
    ++*traces;
    x[0] = 1;
  };
  const auto x = device().zeros<int>(1);
  device().prepare(mark, wk::Groups{1, 1}, x);
  EXPECT_EQ(*traces, 1);
  EXPECT_THAT(x.download(), Each(0));
  device().launch(mark, wk::Groups{1, 1}, x);
  EXPECT_EQ(*traces, 1);
  EXPECT_THAT(x.download(), Each(1));
}

TEST(Prepare, TakesNoMemoryAndSaysSoIfItsTensorsAreUsed) {
  wk::Tensor kept;
  device().prepare([&] {
    std::vector<wk::Buffer<int>> more_than_there_is;
    const std::uint64_t bytes = device().info().max_buffer_bytes / 2;
    while (more_than_there_is.size() * bytes < 4 * device().info().memory_bytes) {
      more_than_there_is.push_back(device().zeros<int>(bytes / 4));
    }
    const wk::Tensor a = device().tensor(std::array{1.F, 2.F, 3.F, 4.F}, {2, 2});
    kept = wk::matmul(a, a);
    EXPECT_TRUE(throws(invalid_argument, "a download cannot be part of prepare",
                       [&] { static_cast<void>(kept.download<float>()); }));
  });
  EXPECT_TRUE(throws(invalid_argument, "made in prepare", [&] { wk::sum(kept); }));
  EXPECT_TRUE(throws(invalid_argument, "made in prepare",
                     [&] { static_cast<void>(kept.download<float>()); }));
}

}  // namespace
