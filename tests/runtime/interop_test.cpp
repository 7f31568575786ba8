// Wrapped host memory: nothing outside it is touched, and the simulator's checks see into it.
#include <wavekiln/wavekiln.h>

#include <list>

#include "throws.h"

#if defined(__linux__)
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace wavekiln {
namespace {

using testing::ElementsAre;

TEST(WrappedOnTheSimulator, AnAccessBeyondTheWrapIsAFault) {
  const Device device = open_device("simulated");
  const Kernel poke = [](Span<int> x, Val<int> at) { x[at] = 1; };
  alignas(16) std::array<int, 4> host{};
  for (const int at : {-1, 2}) {
    device.launch(poke, Threads{1}, wrap(device, &host[1], 2), at);
    EXPECT_TRUE(throws(ErrorCode::kernel_fault, "out of bounds", [&] { device.synchronize(); }));
  }
  EXPECT_THAT(host, testing::Each(0));
}

TEST(WrappedOnTheSimulator, ARaceBetweenTwoWrapsIsFound) {
  const Device device = open_device("simulated");
  const Kernel move = [](Span<const int> from, Span<int> to) {
    to[local_index()] = from[local_index()];
  };
  std::array<int, 64> host{};
  device.launch(move, Groups{1, 32}, wrap(device, host.data(), 32), wrap(device, &host[32], 32));
  device.synchronize();
  device.launch(move, Groups{1, 32}, wrap(device, host.data(), 32), wrap(device, &host[21], 32));
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, "race", [&] { device.synchronize(); }));
}

TEST(WrappedInADispatcher, AWriteByAddressIsCommittedAndAWrappedResultIsCopied) {
  const Dispatcher dispatcher("simulated");
  const ManagedTensor state = dispatcher.checkpointed(std::vector{1, 2}, {2});
  dispatcher.call(
      [](const Device&, const Tensor& live) { *static_cast<int*>(address_of(live)) = 5; }, state);
  dispatcher.commit();
  dispatcher.roll_back();
  EXPECT_THAT(state.download<int>(), ElementsAre(5, 2));

  int host = 3;
  const ManagedTensor result =
      dispatcher.call([&](const Device& device) { return wrap(device, &host, DType::i32, {1}); });
  host = 4;
  EXPECT_THAT(result.download<int>(), ElementsAre(3));
}

TEST(WrappedInADispatcher, AWriteByAddressIsUndoneIfItsStepThrows) {
  const Dispatcher dispatcher("simulated");
  const ManagedTensor state = dispatcher.checkpointed(std::vector{1, 2}, {2});
  const auto spoil = [](const Device&, const Tensor& live) {
    *static_cast<int*>(address_of(live)) = 5;
    throw std::runtime_error("half done");
  };
  EXPECT_THROW(dispatcher.call(spoil, state), std::runtime_error);
  EXPECT_THAT(state.download<int>(), ElementsAre(1, 2));
}

#if defined(__linux__)

/// Memory between two pages that no access may touch.
class Fenced {
 public:
  explicit Fenced(std::size_t bytes)
      : room_((bytes + page_ - 1) / page_ * page_),
        all_(static_cast<std::byte*>(
            mmap(nullptr, room_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(begin(), room_, PROT_READ | PROT_WRITE), 0);
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(all_, room_ + 2 * page_); }

  [[nodiscard]] std::byte* begin() const { return all_ + page_; }
  [[nodiscard]] std::byte* end() const { return begin() + room_; }

 private:
  std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::size_t room_;
  std::byte* all_;
};

using Tensors = std::vector<Tensor>;
using Out = std::optional<Tensor>;

class BetweenGuardPages : public testing::Test {
 protected:
  void SetUp() override {
    if (!is_available("cpu")) GTEST_SKIP() << "there is no cpu back end";
    cpu = open_device("cpu");
  }

  /// Small whole numbers, so that the order of a sum does not matter.
  Tensor numbers(const Shape& shape, DType type = DType::f32) {
    std::vector<float> host(shape.elements());
    for (float& number : host) number = static_cast<float>((seed_ = seed_ * 75 % 65537) % 4);
    return cast(cpu->tensor(host, shape), type);
  }

  /// Runs an operation with every tensor at the start of its pages, and then at their end, where it
  /// is aligned only as its size makes it. The results must be those in our own memory.
  void check(const Tensors& inputs, const std::function<Tensor(const Tensors&, const Out&)>& run) {
    const Tensor expected = run(inputs, {});
    for (const bool at_end : {false, true}) {
      std::list<Fenced> pages;
      const auto place = [&](const Tensor& like) {
        const std::size_t bytes = like.size() * size_of(like.dtype());
        const Fenced& fenced = pages.emplace_back(bytes);
        return wrap(*cpu, at_end ? fenced.end() - bytes : fenced.begin(), like.dtype(),
                    like.shape());
      };
      Tensors wrapped;
      for (const Tensor& input : inputs) wrapped.emplace_back(place(input)).copy_from(input);
      const Tensor out = place(expected);
      run(wrapped, out);
      EXPECT_THAT(cast(out, DType::f32).download<float>(),
                  testing::Pointwise(testing::FloatNear(0.01F),
                                     cast(expected, DType::f32).download<float>()));
    }
  }

  std::optional<Device> cpu;

 private:
  std::uint32_t seed_ = 1;
};

#define CHECK_OPERATION(call, ...) \
  check({__VA_ARGS__}, [&](const Tensors& in, const Out& out) { return call; })

TEST_F(BetweenGuardPages, ElementsOfEveryWidthAreMoved) {
  for (const DType type : {DType::u8, DType::bf16, DType::f32, DType::i64}) {
    for (const std::uint64_t size : {1, 67, 4099}) {
      CHECK_OPERATION(add(in[0], in[1], {out}), numbers({size}, type), numbers({size}, type));
      CHECK_OPERATION(copy(in[0].slice(0, 0, (size + 1) / 2, 2), {out}), numbers({size}, type));
    }
    CHECK_OPERATION(transpose(in[0], {.out = out}), numbers({19, 35}, type));
  }
  CHECK_OPERATION(cast(in[0], DType::f16, {out}), numbers({37}, DType::i8));
  CHECK_OPERATION(embedding(in[0], in[1], {out}), numbers({4, 13}), numbers({21}, DType::i32));
}

TEST_F(BetweenGuardPages, LinesAreReducedAndRescaled) {
  for (const DType type : {DType::f16, DType::f32}) {
    const Tensor x = numbers({5, 131}, type);
    for (const int axis : {0, 1}) {
      CHECK_OPERATION(sum(in[0], {.axis = axis, .out = out}), x);
      CHECK_OPERATION(softmax(in[0], {.axis = axis, .out = out}), x);
    }
    CHECK_OPERATION(argmax(in[0], {.out = out}), x);
    CHECK_OPERATION(cumsum(in[0], {.out = out}), x);
    CHECK_OPERATION(rms_norm(in[0], {.weight = in[1], .out = out}), x, numbers({131}, type));
    CHECK_OPERATION(rope(in[0], {.out = out}), numbers({3, 14}, type));
  }
}

TEST_F(BetweenGuardPages, MatricesAreMultiplied) {
  for (const DType type : {DType::i8, DType::bf16, DType::f32}) {
    for (const std::uint64_t rows : {1, 37}) {
      const Tensor a = numbers({rows, 27}, type);
      CHECK_OPERATION(matmul(in[0], in[1], {.out = out}), a, numbers({27, 45}, type));
      CHECK_OPERATION(matmul(in[0], in[1].transposed(), {.out = out}), a, numbers({45, 27}, type));
    }
  }
  for (const BlockFormat format : {BlockFormat::q8_0, BlockFormat::q4_0}) {
    const Tensor weights = quantize(numbers({7, 96}), format);
    CHECK_OPERATION(quantize(in[0], format, {out}), numbers({3, 32}));
    CHECK_OPERATION(dequantize(in[0], format, {out}), weights);
    for (const std::uint64_t rows : {1, 19}) {
      CHECK_OPERATION(quantized_matmul(in[0], in[1], format, {.out = out}), numbers({rows, 96}),
                      weights);
    }
  }
}

TEST_F(BetweenGuardPages, WindowsSlideAndQueriesAttend) {
  const Tensor image = numbers({1, 3, 9, 11});
  CHECK_OPERATION(conv2d(in[0], in[1], {.padding = 1, .out = out}), image, numbers({5, 3, 3, 3}));
  CHECK_OPERATION(conv2d(in[0], in[1], {.stride = 2, .padding = 1, .groups = 3, .out = out}), image,
                  numbers({3, 1, 3, 3}));
  CHECK_OPERATION(max_pool2d(in[0], 3, {.stride = 2, .padding = 1, .out = out}), image);
  for (const std::uint64_t queries : {1, 19}) {
    CHECK_OPERATION(attention(in[0], in[1], in[2], {.causal = true, .out = out}),
                    numbers({1, queries, 13}), numbers({1, 21, 13}), numbers({1, 21, 13}));
  }
}

TEST_F(BetweenGuardPages, AThreadKernelsLastVectorStopsAtTheEnd) {
  const Kernel spread = [](Span<const std::uint8_t> from, Span<std::uint8_t> to) {
    const auto i = global_id().x;
    WK_IF (i < to.size()) to[i] = from[i] + from[i * 3] + from[from.size() - 1 - i];
  };
  check({numbers({3 * 36 + 1}, DType::u8)}, [&](const Tensors& in, const Out& out) {
    const Tensor to = out.value_or(cpu->empty(DType::u8, {37}));
    cpu->launch(spread, Threads{37}, in[0], to);
    return to;
  });
}

#endif

}  // namespace
}  // namespace wavekiln
