// Input past a limit is refused with a message that names it. Each case has a process of its own,
// in which a refusal that came only after much work would meet a cap on memory or on processor
// time. The limits of SPIR-V modules are tried in tests/shaders, and the driver's in tests/driver.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

#include <iostream>
#include <sstream>

namespace wavekiln {
namespace {

constexpr rlim_t most_bytes = rlim_t{1} << 30;
constexpr rlim_t most_seconds = 10;

constexpr std::uint64_t past_31 = std::uint64_t{1} << 31;
constexpr std::uint64_t past_32 = std::uint64_t{1} << 32;
constexpr std::uint64_t vast = std::uint64_t{1} << 60;

using Work = std::function<void(const Device&)>;

struct Case {
  std::string name;
  std::string words;  ///< A regular expression.
  Work work;          ///< It is given the `cpu` device.
};

/// On a device of the target that holds no data, so that tensors may have any size.
Work on(const char* target, const Work& work) {
  return [=](const Device&) { experimental::generate_code(target, work); };
}

Tensor floats(const Device& device, const Shape& shape) { return device.empty(DType::f32, shape); }

Work kernel(const std::function<void(Span<float>)>& body) {
  return [body](const Device& device) {
    const Kernel<Span<float>> traced = [body](Span<float> x) { body(x); };
    device.launch(traced, Threads{1}, floats(device, {1}));
  };
}

template <class Grid>
Work launch(Grid grid) {
  return [grid](const Device& device) {
    const Kernel mark = [](Span<float> x) { x[global_id().x] = 1; };
    device.launch(mark, grid, floats(device, {1}));
  };
}

Work tiles(std::uint64_t rows, std::uint64_t cols, std::uint64_t stages = 1) {
  return [=](const Device& device) {
    const Kernel twice = [=](Matrix<float> x) {
      auto all = x.tiles(rows, cols);
      for (auto [row, col] : distribute(all)) {
        for (auto trip : pipelined(2, stages)) all.store(row, col, all.load(row + trip, col) * 2);
      }
    };
    device.launch(twice, floats(device, {4, 4}));
  };
}

Work command(const std::string& line) {
  return [line](const Device&) {
    std::istringstream stream("wavekiln " + line);
    std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    execv(WAVEKILN_COMMAND, arguments.data());
  };
}

void nest(int depth, const Span<float>& x) {
  if (depth == 0) return;
  x[0] += 1;
  WK_IF (x[0] > 2) {
    nest(depth - 1, x);
  }
}

std::vector<Case> kernel_cases() {
  return {{"Nesting", "over the limit of 1023", kernel([](auto x) { nest(100'000, x); })},
          {"AHostLoopWithoutEnd", "over the limit of 2097152", kernel([](auto x) {
             for (std::uint64_t i = 0; i < vast; ++i) x[0] += 1;
           })},
          {"AWhileWithoutEnd", "nothing has ended it", kernel([](auto) {
             const int trips = 1;
             WK_WHILE (trips != 0) {
             }
           })},
          {"ALocalArray", "over the limit of 32768", kernel([](auto) { Local<float> all(8193); })},
          {"AVastLocalArray", "over the limit", kernel([](auto) { Local<float> all(4 * vast); })},
          {"ASharedArray", "over the limit", kernel([](auto) { Shared<float> all(past_32 + 1); })},
          {"AllSharedArrays", "the shared arrays so far", kernel([](auto x) {
             for (int i = 0; i < 1000; ++i) {
               Shared<float> all(4096);
               all[cast<int>(x[0])] = 1;
               x[0] = all[cast<int>(x[1])];
             }
           })},
          {"ATile", "from 1 to 1048576 elements", tiles(1024, 1025)},
          {"ATileWhoseSizeWraps", "from 1 to 1048576 elements", tiles(past_32, past_32)},
          {"ATileUnderCuda", "up to 512 elements", on("cuda", tiles(1024, 1024))},
          {"ATileUnderVulkan", "up to 512 elements", on("spirv", tiles(1, 1 << 20))},
          {"Stages", "16 is the most", tiles(4, 4, vast)}};
}

std::vector<Case> launch_cases() {
  return {{"Threads", "over the limit", launch(Threads{past_32})},
          {"VastThreads", "over the limit", launch(Threads{UINT64_MAX})},
          {"Groups", "over the limit", launch(Groups{{1, past_32}, 1})},
          {"GroupsInAll", "more than 2.63", launch(Groups{{past_31 - 1, past_31 - 1, 1 << 30}, 1})},
          {"AWorkgroup", "too large", launch(Groups{1, 1 << 20})},
          {"AWorkgroupWhoseSizeWraps", "too large", launch(Groups{1, {past_32, past_32, 1}})},
          {"ASpan", "for 32-bit indices", on("cuda", [](const Device& device) {
             const Kernel mark = [](Span<float> x) { x[0] = 1; };
             device.launch(mark, Threads{1}, floats(device, {past_31}));
           })}};
}

std::vector<Case> memory_cases() {
  const auto image = [](std::uint64_t width, std::uint64_t height) {
    return [=](const Device& device) { Image(device, ImageFormat::r8_unorm, width, height); };
  };
  return {
      {"ATensor", "over the limit", [](auto& device) { floats(device, {vast}); }},
      {"AShape", "more than 2.64", [](auto& device) { floats(device, {past_32, past_32, 2}); }},
      {"Zeros", "over the limit", [](auto& device) { (void)device.zeros(DType::f64, {4 * vast}); }},
      {"MemoryUnderTheCap", "cannot allocate|out of memory",
       [](auto& device) { (void)device.zeros(DType::u8, {most_bytes}); }},
      {"ACopyOfABroadcast", "over the limit",
       [](auto& device) { (void)floats(device, {1}).broadcast_to({vast}).contiguous(); }},
      {"ADownloadOfABroadcast", "over the limit|cannot allocate",
       [](const Device& device) {
         (void)floats(device, {1}).broadcast_to({vast}).download<float>();
       }},
      {"AStridedView", "as_strided",
       [](auto& device) { (void)floats(device, {4}).as_strided({5}, {4 * vast}, 0); }},
      {"AnImagesSide", "over the limits", image((1 << 24) + 1, 1)},
      {"AnImagesTexels", "over the limits", image(1 << 16, 1 << 15)},
      {"MemoryToCompile", "too little memory", [](const Device& device) {
         kernel([](auto x) { x[0] = 1; })(device);
         std::vector<std::unique_ptr<char[]>> blocks;
         blocks.reserve(most_bytes >> 20);
         while (char* block = new (std::nothrow) char[1 << 20]) blocks.emplace_back(block);
         blocks.resize(blocks.size() - 6);
         kernel([](auto x) { x[0] = 2; })(device);
       }}};
}

std::vector<Case> operation_cases() {
  using Inputs = std::vector<Tensor>;
  const auto of = [](const std::vector<Shape>& shapes, Tensor (*operation)(const Inputs&)) {
    return on("cuda", [=](const Device& device) {
      Inputs inputs;
      for (const Shape& shape : shapes) inputs.push_back(floats(device, shape));
      operation(inputs);
    });
  };
  return {
      {"ALine", "over the limit", of({{past_31}}, [](const Inputs& x) { return softmax(x[0]); })},
      {"Argmax", "over the limit",
       of({{2, past_31}}, [](const Inputs& x) { return argmax(x[0]); })},
      {"AnInnerSize", "the inner size",
       of({{1, past_31}, {past_31, 1}}, [](const Inputs& x) { return matmul(x[0], x[1]); })},
      {"AProduct", "over the limit",
       of({{1 << 30, 1}, {1, 1 << 30}}, [](const Inputs& x) { return matmul(x[0], x[1]); })},
      {"AttentionsWidth", "widths go up to 1024",
       of({{1, 1, 4, 1025}}, [](const Inputs& x) { return attention(x[0], x[0], x[0]); })},
      {"AConvolution", "over the limit",
       of({{1, 1, 1 << 16, 1 << 15}, {1, 1, 1, 1}},
          [](const Inputs& x) { return conv2d(x[0], x[1]); })},
      {"AWindow", "limit|must be from",
       of({{1, 1, 4, 4}}, [](const Inputs& x) { return max_pool2d(x[0], {1 << 30, 1 << 30}); })},
      {"Quantizing", "over the limit", of({{1 << 16, 1 << 15}}, [](const Inputs& x) {
         return quantize(x[0], BlockFormat::q8_0);
       })}};
}

std::vector<Case> command_cases() {
  return {
      {"AShapeToCompile", "over the limit",
       command("compile add --target cuda --shape 1000000000x1000000000")},
      {"AShapeThatWraps", "2.64",
       command("compile add --target cuda --shape 4294967296x4294967296x2")},
      {"ASizeToTime", "too large|over the limit|memory", command("bench add:2^50 --device cpu")},
      {"AProductToTime", "too large|over the limit|memory",
       command("bench matmul:1000000 --device cpu")},
      {"AnArrayWithoutEnd", "npy", command("run relu /dev/zero -o /dev/null --device cpu")},
      {"AShaderWithoutEnd", "limit|SPIR-V", command("launch /dev/zero --groups 1 --device cpu")}};
}

[[noreturn]] void try_under_caps(const Work& work) {
  const rlimit memory{most_bytes, most_bytes};
  const rlimit time{most_seconds, most_seconds};
  if (setrlimit(RLIMIT_DATA, &memory) != 0 || setrlimit(RLIMIT_CPU, &time) != 0) _exit(3);
  setenv("WAVEKILN_CACHE_MB", "0", /*overwrite=*/1);
  setenv("WAVEKILN_THREADS", "2", /*overwrite=*/1);  // Their stacks count.
  try {
    const Device device = open_device("cpu");
    work(device);
    device.synchronize();
  } catch (const Error& error) {
    std::cerr << error.what();
    _exit(1);
  }
  _exit(0);
}

using PastTheLimit = testing::TestWithParam<Case>;

TEST_P(PastTheLimit, IsRefused) {
  const auto is_refusal = [](int status) {
    return testing::ExitedWithCode(1)(status) || testing::ExitedWithCode(2)(status);
  };
  EXPECT_EXIT(try_under_caps(GetParam().work), is_refusal, GetParam().words);
}

std::string name_of(const testing::TestParamInfo<Case>& info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(Kernels, PastTheLimit, testing::ValuesIn(kernel_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Launches, PastTheLimit, testing::ValuesIn(launch_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Memory, PastTheLimit, testing::ValuesIn(memory_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Operations, PastTheLimit, testing::ValuesIn(operation_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Command, PastTheLimit, testing::ValuesIn(command_cases()), name_of);

}  // namespace
}  // namespace wavekiln
