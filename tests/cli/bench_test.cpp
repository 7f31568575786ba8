// The parts of `bench`: its default cases, its check, its way of timing, and its peers.
#include <gmock/gmock.h>
#include <wavekiln/device.h>
#include <wavekiln/error.h>

#include <cmath>

#include "cli/bench/cases.h"
#include "cli/bench/check.h"
#include "cli/bench/resident.h"
#include "cli/bench/timing.h"
#include "scratch.h"
#include "support/shared_library.h"

namespace wavekiln::cli {
namespace {

using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::ThrowsMessage;

Problem problem_of(const std::string& word, const DeviceInfo& device = {}) {
  return random_problem(complete_cases(parse_cases({word}), device).front());
}

std::vector<std::string> default_cases(const DeviceInfo& device) {
  std::vector<std::string> names;
  for (const Case& one : complete_cases(parse_cases({}), device)) names.push_back(one.name());
  return names;
}

TEST(BenchCases, DefaultsSuitTheDevice) {
  DeviceInfo gpu{.kind = DeviceKind::discrete_gpu,
                 .memory_bytes = 80ULL << 30,
                 .max_buffer_bytes = 4ULL << 30,
                 .types = {DType::bf16, DType::f32}};
  EXPECT_THAT(default_cases(gpu),
              IsSupersetOf({"matmul:bf16:4096x4096x4096", "matmul:bf16:8192x8192x8192",
                            "add:f32:134217728", "sum:f32:134217728"}));
  EXPECT_THAT(default_cases({.kind = DeviceKind::cpu}),
              IsSupersetOf({"matmul:f32:1024x1024x1024", "saxpy:f32:8388608"}));
  gpu.memory_bytes = 2ULL << 30;
  EXPECT_EQ(default_cases(gpu), default_cases({.kind = DeviceKind::cpu}));
}

TEST(BenchCases, OnAGpuALapTakesTurnsAmongCopiesOfTheInputs) {
  EXPECT_EQ(problem_of("add:8", {.kind = DeviceKind::cpu}).lap.calls, 1U);
  const Problem problem = problem_of("saxpy:8", {.kind = DeviceKind::discrete_gpu});
  ASSERT_EQ(std::pair(problem.lap.calls, problem.lap.sets), std::pair(8U, 4U));
  ResidentProblem resident(problem, open_device("simulated"));
  resident.lap();
  // saxpy works in place, so the last set has had two calls of the lap, and now has a third.
  EXPECT_NEAR(download(resident.call(3))[7], 6 * problem.inputs[0][7] + problem.inputs[1][7], 1e-5);
}

TEST(BenchCases, InputsAreSpreadLikeAStandardNormalAndDiffer) {
  const Problem problem = problem_of("dot:bf16:100000");
  double sum = 0;
  double square = 0;
  double product = 0;
  for (std::size_t i = 0; i < 100'000; ++i) {
    sum += problem.inputs[0][i];
    square += problem.inputs[0][i] * problem.inputs[0][i];
    product += problem.inputs[0][i] * problem.inputs[1][i];
  }
  EXPECT_NEAR(sum / 1e5, 0, 0.02);
  EXPECT_NEAR(square / 1e5, 1, 0.02);
  EXPECT_NEAR(product / 1e5, 0, 0.02);
}

TEST(BenchCheck, PassesEachOperationAndCatchesASmallErrorInItsLastElement) {
  const Device device = open_device("simulated");
  // Sums of 8-bit floats are allowed so much that, where terms cancel, it would hide the error.
  std::vector<std::string> words{"attention:causal", "matmul:5x7x9:transpose_b", "cumsum:3x50",
                                 "quantized_matmul:2x5x64:format=q8_0",
                                 "matmul:f8e4m3:3x5x1:transpose_b"};
  for (const Workload& workload : workloads()) words.emplace_back(workload.name);
  for (const std::string& word : words) {
    SCOPED_TRACE(word);
    const Problem problem = problem_of(word);
    Array result = download(ResidentProblem(problem, device).call());
    EXPECT_NO_THROW(check_result(problem, result));
    const std::size_t last = result.size() - 1;
    for (const float wrong : {result.get<float>(last) * 1.002F, NAN}) {
      result.set(last, wrong);
      EXPECT_THAT([&] { check_result(problem, result); },
                  ThrowsMessage<Error>(HasSubstr("element " + std::to_string(last) + " is")));
    }
  }
}

/// Reports made-up times, of which every fifth is far too long.
class Scripted final : public Contender {
 public:
  Scripted(char letter, double seconds, std::string& log)
      : letter_(letter), seconds_(seconds), log_(log) {}

  [[nodiscard]] std::string name() const override { return {letter_}; }
  std::optional<Array> first_result() override { return {}; }
  double time(unsigned calls) override {
    if (calls > 1) log_ += letter_;
    return calls * seconds_ * (++batches_ % 5 == 0 ? 50 : 1);
  }

 private:
  char letter_;
  double seconds_;
  std::string& log_;
  int batches_ = 0;
};

TEST(BenchTiming, SidesTakeTurnsAndOutliersDoNotCount) {
  std::string log;
  Scripted a('a', 0x1p-10, log);
  Scripted b('b', 0x1p-12, log);
  const std::array<Contender*, 2> both{&a, &b};
  EXPECT_THAT(time_in_turns(both, false, "test"), ::testing::ElementsAre(0x1p-10, 0x1p-12));
  EXPECT_THAT(log, HasSubstr("abbaabbaabba"));
}

TEST(BenchPeers, NativeLoopsAreRightHoweverTheWorkDivides) {
  for (const char* word : {"saxpy:1", "saxpy:1001", "add:1001"}) {
    const Problem problem = problem_of(word);
    for (const unsigned threads : {1, 3}) {
      EXPECT_NO_THROW(check_result(problem, *native_peer(problem, threads)->first_result()))
          << word;
    }
  }
}

TEST(BenchPeers, CublasIsCalledAsItsHeadersSayAndEverythingIsReleased) {
#if defined(FAKE_CUBLAS)
  const test::ScopedVariable driver("WAVEKILN_CUDA_DRIVER", FAKE_CUBLAS);
  const test::ScopedVariable cublas("WAVEKILN_CUBLAS", FAKE_CUBLAS);
  int (*resources_held)() = nullptr;
  SharedLibrary({.variable = "WAVEKILN_CUBLAS"}).bind(resources_held, "fake_resources_held");
  const DeviceInfo gpu{.id = "vulkan:0", .name = "NVIDIA Second", .kind = DeviceKind::discrete_gpu};
  bool (*used_tf32)() = nullptr;
  SharedLibrary({.variable = "WAVEKILN_CUBLAS"}).bind(used_tf32, "fake_used_tf32");
  for (const char* word : {"matmul:bf16:5x7x3:transpose_b", "matmul:f16:5x7x3", "matmul:f32:5x7x3",
                           "matmul:5x7x3:tf32", "matmul:f64:5x7x3", "quantized_matmul:bf16:1x5x64",
                           "quantized_matmul:f16:2x5x64:format=q8_0", "dot:bf16:9", "dot:f32:9",
                           "dot:f64:9", "saxpy:9"}) {
    const Problem problem = problem_of(word, gpu);
    const auto peer = cublas_peer(problem, gpu);
    EXPECT_NO_THROW(check_result(problem, *peer->first_result())) << word;
    EXPECT_DOUBLE_EQ(peer->time(4), 4e-3 * problem.lap.calls) << "a call takes a millisecond";
    EXPECT_EQ(used_tf32(), problem.arguments.flag("tf32")) << word;
    EXPECT_GT(resources_held(), 0);
  }
  EXPECT_EQ(resources_held(), 0);
#else
  GTEST_SKIP() << "the CUDA toolkit's headers were not found";
#endif
}

}  // namespace
}  // namespace wavekiln::cli
