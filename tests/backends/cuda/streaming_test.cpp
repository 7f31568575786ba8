// The form of the accesses that keep memory busy, read from the generated source.
#include <gmock/gmock.h>
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

namespace wavekiln {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string source_of(const std::function<void(const Device&)>& work) {
  return experimental::generate_code("cuda", work).at(0).contents;
}

TEST(CudaStreaming, OnlyAnAtomicOrWithZeroIsALoad) {
  const Kernel poll = [](Span<std::uint32_t> x, Constant<std::uint32_t> bits) {
    x[1] = atomic_or(x[0], bits);
  };
  const auto with = [&](std::uint32_t bits) {
    return source_of([&](const Device& device) {
      device.launch(poll, Groups{1, 1}, device.empty<std::uint32_t>(2), bits);
    });
  };
  EXPECT_THAT(with(0), AllOf(HasSubstr("volatile u32"), Not(HasSubstr("atomicOr"))));
  EXPECT_THAT(with(4), HasSubstr("atomicOr"));
}

TEST(CudaStreaming, AnUnalignedOutputGivesNeighboursToNeighbouringThreads) {
  const auto copied_to = [](std::uint32_t first) {
    return source_of([&](const Device& device) {
      relu(device.empty(DType::bf16, {8192}),
           {.out = device.empty(DType::bf16, {9000}).slice(0, first, 8192)});
    });
  };
  EXPECT_THAT(copied_to(8), HasSubstr("const uint4"));
  EXPECT_THAT(copied_to(1), Not(HasSubstr("uint4")));
}

}  // namespace
}  // namespace wavekiln
