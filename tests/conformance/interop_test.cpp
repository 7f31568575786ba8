// Memory and streams that are shared with other code. A second opening of the device plays that
// code: the device under test knows nothing of its memory, its streams or its work.
#include <bit>
#include <thread>

#include "conformance/conformance.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"

namespace {

using std::uint32_t;
using testing::Each;
using testing::ElementsAre;
using wk::DType;
using wk::ErrorCode;

wk::Device second_opening() {
  const wk::DeviceInfo& info = device().info();
  for (const auto& listed : wk::runtime::list_devices(wk::runtime::find_backend(info.backend))) {
    if (listed.info.id != info.id) continue;
    return wk::Device(std::make_shared<wk::detail::DeviceState>(
        listed.info, listed.backend->open(listed.index, listed.info)));
  }
  return wk::open_device(info.backend);
}

bool has_streams() {
  const wk::AddressSpace space = wk::address_space(device());
  return space == wk::AddressSpace::cuda || space == wk::AddressSpace::hip;
}

TEST(Interop, WhatADeviceLacksIsRefused) {
  const std::string& backend = device().info().backend;
  const bool on_host = backend == "cpu" || backend == "simulated";
  EXPECT_EQ(wk::address_space(device()) == wk::AddressSpace::host, on_host);
  EXPECT_EQ(has_streams(), backend == "cuda" || backend == "hip");
  if (has_streams()) return;
  const wk::Queue queue = wk::Queue::main(device());
  EXPECT_TRUE(throws(ErrorCode::unsupported, "no streams", [] { wk::wrap_stream(device(), {}); }));
  EXPECT_TRUE(throws(ErrorCode::unsupported, "no streams", [&] { wk::stream_of(queue); }));
  if (on_host) return;
  float number = 0;
  const wk::Tensor own = device().empty(DType::f32, {1});
  EXPECT_TRUE(throws(ErrorCode::unsupported, "wrap: ", [&] { wk::wrap(device(), &number, 1); }));
  EXPECT_TRUE(throws(ErrorCode::unsupported, "address_of: ", [&] { wk::address_of(own); }));
  EXPECT_TRUE(throws(ErrorCode::unsupported, "hand_over: ", [&] { wk::hand_over(own, queue); }));
}

class Wrap : public testing::Test {
 protected:
  void SetUp() override {
    if (wk::address_space(device()) == wk::AddressSpace::none) {
      GTEST_SKIP() << "the device shares no memory by address";
    }
    other = second_opening();
  }
  void TearDown() override { device().synchronize(); }

  /// Memory of the other code's that holds these values, for as long as the test runs.
  template <class T>
  T* foreign(const std::vector<T>& values) {
    const wk::Buffer<T> buffer = other->upload(values);
    other->synchronize();
    kept.push_back(wk::detail::Access::memory(buffer));
    return wk::address_of(buffer);
  }
  /// What the other code sees, after its own work alone.
  template <class T>
  std::vector<T> seen(T* address, std::size_t size) {
    return wk::wrap(*other, address, size).download();
  }

  std::optional<wk::Device> other;
  std::vector<wk::detail::Memory> kept;
};

TEST_F(Wrap, BothSidesSeeTheSameMemoryFromAnyElementOn) {
  float* const data = foreign(counting<float>(48));
  std::vector<float> expected = counting<float>(48);
  for (std::size_t first = 0; first <= 4; ++first) {
    const wk::Tensor x = wk::wrap(device(), data + first, DType::f32, {40});
    EXPECT_EQ(wk::address_of(x), data + first);
    EXPECT_EQ(x.alignment(), first % 4 == 0 ? 16 : first % 4 == 2 ? 8 : 4);
    wk::add(x, x, {.out = x});
    for (std::size_t i = 0; i < 40; ++i) expected[first + i] *= 2;
  }
  device().synchronize();
  EXPECT_EQ(seen(data, 48), expected);
}

TEST_F(Wrap, NarrowStoresAndCopiesLeaveTheNeighboursAlone) {
  std::uint8_t* const data = foreign(std::vector<std::uint8_t>(16, 9));
  wk::fill(wk::wrap(device(), data + 1, DType::u8, {2}), 1);
  wk::wrap(device(), data + 5, 1).upload(std::vector<std::uint8_t>{2});
  wk::wrap(device(), data + 11, 3).copy_from(device().zeros<std::uint8_t>(3));
  device().synchronize();
  EXPECT_THAT(seen(data, 16), ElementsAre(9, 1, 1, 9, 9, 2, 9, 9, 9, 9, 9, 0, 0, 0, 9, 9));
}

TEST_F(Wrap, AProductTakesFactorsAndAResultThatAreAlignedOnlyAsElements) {
  constexpr std::size_t side = 16;
  constexpr std::size_t size = side * side;
  std::vector<float> host(3 * size + 4, -1);
  for (std::size_t i = 0; i <= 2 * size; ++i) host[i] = static_cast<float>(i % 7);
  float* const data = foreign(host);
  const auto matrix = [&](std::size_t at) {
    return wk::wrap(device(), data + at, DType::f32, {side, side});
  };
  wk::matmul(matrix(1), matrix(1 + size), {.out = matrix(3 + 2 * size)});
  for (std::size_t i = 0; i < size; ++i) {
    float& sum = host[3 + 2 * size + i] = 0;
    for (std::size_t k = 0; k < side; ++k) {
      sum += host[1 + i / side * side + k] * host[1 + size + k * side + i % side];
    }
  }
  EXPECT_EQ(seen(data, host.size()), host);
}

TEST_F(Wrap, StridesPickTheElements) {
  int* const data = foreign(counting<int>(12));
  const auto view = [&](const wk::Shape& shape, std::vector<std::uint64_t> strides) {
    return wk::wrap(device(), data + 1, DType::i32, shape, {.strides = std::move(strides)});
  };
  EXPECT_THAT(view({2, 3}, {2, 4}).download<int>(), ElementsAre(1, 5, 9, 3, 7, 11));
  EXPECT_THAT(view({2, 2}, {0, 1}).download<int>(), ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(view({}, {}).download<int>(), ElementsAre(1));
  EXPECT_TRUE(view({1, 3}, {UINT64_MAX, 1}).is_contiguous());
}

TEST_F(Wrap, VectorsNeedOnlyTheAlignmentOfTheirType) {
  const wk::Kernel turn = [](wk::Span<wk::Vec3f> all) {
    const wk::Val v = all[wk::global_id().x];
    all[wk::global_id().x] = wk::vec(v.y, v.z, v.x);
  };
  float* const data = foreign(counting<float>(9));
  // At most one of these addresses is a multiple of the 12 bytes of an element.
  for (const int first : {1, 5}) {
    device().launch(turn, wk::Groups{1, 1},
                    wk::wrap(device(), reinterpret_cast<wk::Vec3f*>(data + first), 1));
  }
  EXPECT_THAT(seen(data, 9), ElementsAre(0, 2, 3, 1, 4, 6, 7, 5, 8));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "no multiple of 16, which vectors of 4 f32",
                     [&] { wk::wrap(device(), reinterpret_cast<wk::Vec4f*>(data + 2), 1); }));
}

TEST_F(Wrap, WrapsOfTheSameBytesOverlap) {
  float* const data = foreign(counting<float>(600));
  const auto part = [&](std::size_t first, std::size_t size) {
    return wk::wrap(device(), data + first, DType::f32, {size});
  };
  EXPECT_TRUE(part(0, 5).may_overlap(part(4, 5)));
  EXPECT_FALSE(part(0, 5).may_overlap(part(5, 5)));
  EXPECT_TRUE(part(0, 9).slice(0, 2, 3).is_same_view(part(2, 3)));
  EXPECT_FALSE(part(1, 3).is_same_view(part(2, 3)));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "overlap", [&] {
    wk::wrap(device(), data, 4).copy_from(wk::wrap(device(), data + 3, 4));
  }));

  wk::add(part(0, 599), part(0, 599), {.out = part(1, 599)});
  const std::vector<float> shifted = seen(data, 600);
  for (std::size_t i = 1; i < 600; ++i) ASSERT_EQ(shifted[i], 2 * (i - 1));
}

TEST_F(Wrap, OurOwnMemoryComesBackAsAView) {
  std::optional<wk::Tensor> own = device().tensor(counting<float>(8));
  float* const data = static_cast<float*>(wk::address_of(*own));
  auto owner = std::make_shared<int>();
  const std::weak_ptr watched = owner;
  std::optional<wk::Tensor> back =
      wk::wrap(device(), data + 2, DType::f32, {3}, {.owner = std::move(owner)});
  EXPECT_TRUE(back->is_same_view(own->slice(0, 2, 3)));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "only in part",
                     [&] { wk::wrap(device(), data + 2, 7); }));
  own.reset();
  const wk::Tensor reuser = device().zeros(DType::f32, {8});
  EXPECT_THAT(back->download<float>(), ElementsAre(2, 3, 4));
  EXPECT_FALSE(watched.expired());
  back.reset();
  EXPECT_TRUE(watched.expired());
}

TEST_F(Wrap, AHostBufferComesBackAsAViewToo) {
  const wk::HostBuffer<int> pinned = device().host_buffer<int>(4);
  const wk::Tensor view = wk::wrap(device(), pinned.span().data(), DType::i32, {4});
  wk::fill(view, 3);
  EXPECT_THAT(pinned.span(), Each(3));
}

TEST_F(Wrap, WhatOtherCodeWritesToOurMemoryCountsAsWritten) {
  const wk::Tensor own = device().empty(DType::f32, {3});
  device().synchronize();
  wk::fill(wk::wrap(*other, wk::address_of(own), DType::f32, {3}), 2);
  EXPECT_THAT(wk::sum(own).download<float>(), ElementsAre(6));
}

TEST_F(Wrap, NoElementsNeedNoAddress) {
  const wk::Tensor none = wk::wrap(device(), nullptr, DType::f32, {3, 0}, {.strides = {5, 1}});
  EXPECT_EQ(none.shape(), wk::Shape({3, 0}));
  EXPECT_THAT(wk::sum(none).download<float>(), ElementsAre(0));
  EXPECT_EQ(wk::wrap<int>(device(), nullptr, 0).size(), 0U);
}

TEST_F(Wrap, MistakesAreNamed) {
  std::uint8_t* const data = foreign(std::vector<std::uint8_t>(16));
  const auto refuses = [&](ErrorCode code, const char* words, void* address, const wk::Shape& shape,
                           const std::vector<std::uint64_t>& strides = {}) {
    EXPECT_TRUE(throws(code, words, [&] {
      wk::wrap(device(), address, DType::f32, shape, {.strides = strides});
    })) << words;
  };
  refuses(ErrorCode::invalid_argument, "the address is null", nullptr, {1});
  refuses(ErrorCode::invalid_argument, "no multiple of 4, which f32", data + 2, {1});
  refuses(ErrorCode::invalid_argument, "takes 2 strides, not 1", data, {2, 2}, {1});
  refuses(ErrorCode::limit_exceeded, "do not fit in memory", data, {1ULL << 62});
  refuses(ErrorCode::limit_exceeded, "more than 2^64", data, {1ULL << 40, 1ULL << 40});
  refuses(ErrorCode::limit_exceeded, "cannot be negative", data, {2}, {UINT64_MAX});
  refuses(ErrorCode::limit_exceeded, "along axis 1", data, {2, 2}, {1ULL << 62, 1ULL << 62});
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "no memory", [] { wk::address_of({}); }));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "made in prepare",
                     [] { device().prepare([] { wk::address_of(device().empty<int>(1)); }); }));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "but the queue is on", [&] {
    wk::hand_over(other->empty(DType::f32, {1}), wk::Queue::main(device()));
  }));
}

TEST_F(Wrap, AGraphKeepsTheOwnerAndPrepareWritesNothing) {
  float* const data = foreign(std::vector<float>{1, 2});
  auto owner = std::make_shared<int>();
  const std::weak_ptr watched = owner;
  std::optional<wk::Graph> doubling;
  {
    const wk::Tensor x = wk::wrap(device(), data, DType::f32, {2}, {.owner = std::move(owner)});
    device().prepare([&] { wk::add(x, x, {.out = x}); });
    doubling.emplace(device(), [&] { wk::add(x, x, {.out = x}); });
  }
  doubling->launch();
  doubling->launch();
  device().synchronize();
  EXPECT_THAT(seen(data, 2), ElementsAre(4, 8));
  EXPECT_FALSE(watched.expired());
  doubling.reset();
  device().synchronize();
  EXPECT_TRUE(watched.expired());
}

TEST_F(Wrap, AnOwnerEndsAfterTheWorkOnTheCallersThreadAndMayUseTheDevice) {
  int* const data = foreign(std::vector{0, 0});
  std::vector<int> at_the_end;
  std::shared_ptr<const void> owner(data, [&, caller = std::this_thread::get_id()](int* address) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    at_the_end = seen(address, 2);
    device().synchronize();
  });
  wk::fill(wk::wrap(device(), data, DType::i32, {2}, {.owner = std::move(owner)}), 7);
  device().synchronize();
  EXPECT_THAT(at_the_end, ElementsAre(7, 7));
}

/// Work that lacks a wait overtakes `step`: on a GPU since that is slow, and on a stand-in since
/// that runs nothing before it must.
class Streams : public Wrap {
 protected:
  void SetUp() override {
    if (!has_streams()) GTEST_SKIP() << "the device has no streams";
    Wrap::SetUp();
    // Loading a kernel may wait for the device, which would hide a missing order.
    for (const wk::Device& on : {device(), *other}) {
      step(wk::Queue::main(on), on.zeros<uint32_t>(1), 0);
      on.synchronize();
    }
    theirs = wk::Queue(*other);
  }

  /// Appends a decimal digit to a number. Only the first of several steps need be slow.
  void step(const wk::Queue& queue, const wk::Buffer<uint32_t>& number, uint32_t digit) const {
    const uint32_t rounds = digit == 1 && !is_slow_device() ? 4'000'000 : 1;
    queue.launch(append_, wk::Groups{1, 1}, number, digit, rounds);
  }
  [[nodiscard]] wk::Queue borrowed() const {
    return wk::wrap_stream(device(), wk::stream_of(*theirs));
  }
  /// Dropping it does not wait.
  static wk::Buffer<uint32_t> ours(uint32_t* address) {
    return wk::wrap(device(), address, 1, std::make_shared<int>());
  }
  void their_step(uint32_t* address, uint32_t digit) const {
    step(*theirs, wk::wrap(*other, address, 1, std::make_shared<int>()), digit);
  }

  std::optional<wk::Queue> theirs;

 private:
  wk::Kernel<wk::Span<uint32_t>, uint32_t, uint32_t> append_ =
      [](wk::Span<uint32_t> number, wk::Val<uint32_t> digit, wk::Val<uint32_t> rounds) {
        // Zero is the only state that this generator never reaches.
        wk::Var<uint32_t> state = rounds;
        for ([[maybe_unused]] auto round : wk::range(rounds)) {
          state ^= state << 13U;
          state ^= state >> 17U;
          state ^= state << 5U;
        }
        WK_IF (state != 0U) number[0] = number[0] * 10U + digit;
      };
};

TEST_F(Streams, OurWorkTakesItsTurnOnTheCallersStream) {
  uint32_t* const number = foreign(std::vector{0U});
  EXPECT_EQ(wk::stream_of(borrowed()), wk::stream_of(*theirs));
  their_step(number, 1);
  step(borrowed(), ours(number), 2);
  their_step(number, 3);
  borrowed().launch(wk::Graph(device(), [&] { step(wk::Queue::main(device()), ours(number), 4); }));
  their_step(number, 5);
  EXPECT_THAT(seen(number, 1), ElementsAre(12345));
}

TEST_F(Streams, SeparateWrapsAreOrderedBetweenQueuesAndDefaultStreams) {
  uint32_t* const number = foreign(std::vector{0U});
  void* const per_thread = std::bit_cast<void*>(std::uintptr_t{2});
  const std::array queues{wk::Queue(device()),
                          borrowed(),
                          wk::wrap_stream(device(), nullptr),
                          wk::wrap_stream(device(), per_thread),
                          wk::Queue::main(device()),
                          wk::wrap_stream(device(), std::bit_cast<void*>(std::uintptr_t{1}))};
  for (uint32_t digit = 1; const wk::Queue& queue : queues) step(queue, ours(number), digit++);
  EXPECT_THAT(ours(number).download(), ElementsAre(123456));
}

TEST_F(Streams, WorkOnAnotherThreadsDefaultStreamIsWaitedFor) {
  const auto number = device().zeros<uint32_t>(1);
  const wk::Queue queue = wk::wrap_stream(device(), std::bit_cast<void*>(std::uintptr_t{2}));
  std::thread([&] { step(queue, number, 1); }).join();
  step(queue, number, 2);
  EXPECT_THAT(number.download(), ElementsAre(12));
}

TEST_F(Streams, ATensorIsHandedOverAndTakenBack) {
  // A device that has never had a second queue, and so has noted no use of its memory.
  const wk::Device fresh = second_opening();
  const wk::Queue main = wk::Queue::main(fresh);
  const auto number = fresh.zeros<uint32_t>(1);
  const wk::Tensor tensor(number, {1});
  for (const uint32_t expected : {12U, 123412U}) {
    step(main, number, 1);
    wk::hand_over(tensor, wk::wrap_stream(fresh, wk::stream_of(*theirs)));
    their_step(wk::address_of(number), 2);
    EXPECT_THAT(seen(wk::address_of(number), 1), ElementsAre(expected));
    their_step(wk::address_of(number), 3);
    wk::take_back(tensor, wk::wrap_stream(fresh, wk::stream_of(*theirs)));
    step(main, number, 4);
  }
  EXPECT_THAT(number.download(), ElementsAre(12341234));
}

TEST_F(Streams, WhatIsTakenBackIsReadAndReusedOnlyAfterTheCallersWork) {
  std::optional number = device().zeros<uint32_t>(1);
  for (const bool drops : {false, true}) {
    wk::hand_over({*number, {1}}, borrowed());
    their_step(wk::address_of(*number), 1);
    wk::take_back({*number, {1}}, borrowed());
    if (drops) {
      number.reset();
      number = device().zeros<uint32_t>(1);
      device().synchronize();
      theirs->synchronize();
    }
    EXPECT_THAT(number->download(), ElementsAre(drops ? 0 : 1));
  }
}

TEST_F(Streams, OtherCodeMayUseOurStream) {
  const wk::Queue queue(device());
  const auto number = device().zeros<uint32_t>(1);
  step(wk::Queue::main(device()), number, 1);
  wk::hand_over({number, {1}}, queue);
  step(wk::wrap_stream(*other, wk::stream_of(queue)),
       wk::wrap(*other, wk::address_of(number), 1, std::make_shared<int>()), 2);
  wk::take_back({number, {1}}, queue);
  EXPECT_THAT(number.download(), ElementsAre(12));
}

TEST_F(Streams, DroppingAWrapWaitsOnlyIfItHasNoOwner) {
  uint32_t* const number = foreign(std::vector{0U});
  auto owner = std::make_shared<int>();
  const std::weak_ptr watched = owner;
  step(borrowed(), wk::wrap(device(), number, 1, std::move(owner)), 1);
  if (is_slow_device()) {
    EXPECT_FALSE(watched.expired());  // A real device may have finished.
  }
  step(wk::Queue::main(device()), wk::wrap(device(), number, 1), 1);
  EXPECT_THAT(seen(number, 1), ElementsAre(11));
  EXPECT_TRUE(watched.expired());
}

TEST_F(Streams, AStreamMayEndOnceItsQueueIsDropped) {
  const auto number = device().zeros<uint32_t>(1);
  for (int round = 0; round < 2; ++round) {
    wk::fill({number, {1}}, 0);
    for (uint32_t digit = 2; digit <= 9; ++digit) {
      const wk::Device owner_of_the_stream = second_opening();
      step(wk::wrap_stream(device(), wk::stream_of(wk::Queue::main(owner_of_the_stream))), number,
           digit);
    }
    ASSERT_THAT(number.download(), ElementsAre(23456789));
  }
}

TEST_F(Streams, OrdinaryHostMemoryIsRefused) {
  std::vector<float> host(4);
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "is not in device, managed or pinned memory",
                     [&] { wk::wrap(device(), host.data(), host.size()); }));
}

}  // namespace
