// Circuits give what the interpreter gives, however the bus behaves, and pipelines keep their pace.
#include <random>

#include "backends/fpga/fixture.h"
#include "passes/optimize.h"
#include "random/kernels/run.h"

namespace wavekiln::fpga {
namespace {

using std::uint32_t;

/// Calm, as quick as can be, and stalling: with short queues of answers, and with long ones.
constexpr std::array<BusOptions, 5> buses{{{}, {1, 0}, {1, 1}, {16, 2}, {100, 3}}};

const Kernel add = [](Span<const float> x, Span<const float> y, Span<float> sum) {
  const auto i = global_id().x;
  WK_IF (i < sum.size()) sum[i] = x[i] + y[i];
};

const Kernel saxpy = [](Val<float> a, Span<const float> x, Span<float> y) {
  const auto i = global_id().x;
  WK_IF (i < y.size()) y[i] = fma(a, Val(x[i]), Val(y[i]));
};

const Kernel dot = [](Span<const float> x, Span<const float> y, Span<float> result) {
  Var<float> sum = 0.F;
  for (auto i : range(x.size())) sum = fma(Val(x[i]), Val(y[i]), Val(sum));
  result[0] = sum;
};

const Kernel matmul = [](Val<uint32_t> n, Val<uint32_t> k, Span<const float> a, Span<const float> b,
                         Span<float> c) {
  const auto i = global_id().x;
  WK_IF (i < c.size()) {
    const Val<uint32_t> row = i / n;
    const Val<uint32_t> column = i - row * n;
    Var<float> sum = 0.F;
    for (auto j : range(k)) sum = fma(Val(a[row * k + j]), Val(b[j * n + column]), Val(sum));
    c[i] = sum;
  }
};

std::vector<float> numbers(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

/// Every rounding is spelled out in these kernels, so the results are equal to the bit.
void expect_as_interpreted(const std::function<std::vector<float>(const Device&)>& compute) {
  const std::vector<float> expected = compute(open_device("simulated"));
  for (const BusOptions& bus : buses) {
    const Device device = open(bus);
    // The second launch finds the circuit as the first one left it.
    for (int launch = 0; launch < 2; ++launch) {
      EXPECT_EQ(compute(device), expected)
          << "latency " << bus.latency << ", seed " << bus.stall_seed;
    }
  }
}

TEST_F(Fpga, AddsAsTheInterpreterDoes) {
  expect_as_interpreted([](const Device& on) {
    const auto sum = on.zeros<float>(1001);
    on.launch(add, Threads{1001}, on.upload(numbers(1001, 1)), on.upload(numbers(1001, 2)), sum);
    return sum.download();
  });
}

TEST_F(Fpga, ComputesSaxpyInPlaceAsTheInterpreterDoes) {
  expect_as_interpreted([](const Device& on) {
    const auto y = on.upload(numbers(777, 3));
    on.launch(saxpy, Threads{777}, 1.7F, on.upload(numbers(777, 4)), y);
    return y.download();
  });
}

TEST_F(Fpga, ComputesADotProductAsTheInterpreterDoes) {
  expect_as_interpreted([](const Device& on) {
    const auto result = on.zeros<float>(1);
    on.launch(dot, Groups{1, 1}, on.upload(numbers(203, 5)), on.upload(numbers(203, 6)), result);
    return result.download();
  });
}

TEST_F(Fpga, MultipliesMatricesAsTheInterpreterDoes) {
  expect_as_interpreted([](const Device& on) {
    const auto c = on.zeros<float>(5 * 7);
    on.launch(matmul, Groups{5, 8}, 7U, 9U, on.upload(numbers(5 * 9, 7)),
              on.upload(numbers(9 * 7, 8)), c);
    return c.download();
  });
}

TEST_F(Fpga, RunsRandomKernelsAsTheInterpreterDoes) {
  for (const unsigned seed : {1, 2, 3}) {
    const test::RandomKernel kernel = test::random_kernel(seed, device_info());
    const test::Buffers expected = simulate(kernel, kernel.module);
    ir::Module module = kernel.module;
    passes::optimize(module);
    for (const BusOptions& bus : {BusOptions{}, BusOptions{4, seed}}) {
      const auto actual = test::run(*open_insides(bus), module, kernel.groups, kernel.buffers);
      EXPECT_EQ(find_difference(kernel, expected, actual), std::nullopt) << "seed " << seed;
    }
  }
}

TEST_F(Fpga, StraightLineKernelsTakeOneCycleForEachElement) {
  const Device device = open();
  const auto cycles_for = [&](uint32_t count) {
    const auto x = device.upload(numbers(count, 1));
    const auto y = device.upload(numbers(count, 2));
    const auto z = device.upload(numbers(count, 3));
    return std::pair(cycles_of(device, [&] { device.launch(add, Threads{count}, x, y, z); }),
                     cycles_of(device, [&] { device.launch(saxpy, Threads{count}, 2.F, x, y); }));
  };
  const auto few = cycles_for(1024);
  const auto many = cycles_for(1024 + 4096);
  EXPECT_EQ(many.first - few.first, 4096);
  EXPECT_EQ(many.second - few.second, 4096);
  // The rest is the time to fill the pipeline.
  EXPECT_LT(std::max(few.first, few.second), 1024 + 256);
}

TEST_F(Fpga, BuiltInElementWiseOperationsTakeOneCycleForEachElement) {
  const Device device = open();
  const auto cycles_for = [&](uint32_t count) {
    const std::vector<float> values = numbers(count, 1);
    const Tensor x(device.upload(values), {count});
    const Tensor y(device.upload(numbers(count, 2)), {count});
    const auto sum = device.zeros<float>(count);
    const std::int64_t cycles =
        cycles_of(device, [&] { wavekiln::add(x, y, {.out = Tensor(sum, {count})}); });
    EXPECT_EQ(sum.download().back(), values.back() + numbers(count, 2).back());
    return cycles;
  };
  EXPECT_EQ(cycles_for(4096 + 8192) - cycles_for(4096), 8192);
}

TEST_F(Fpga, StallsCostCyclesAndASeedRepeatsThem) {
  const auto cycles_on = [](const BusOptions& bus) {
    const Device device = open(bus);
    const auto x = device.zeros<float>(4096);
    const auto y = device.zeros<float>(4096);
    return cycles_of(device, [&] { device.launch(add, Threads{4096}, x, x, y); });
  };
  EXPECT_GT(cycles_on({16, 1}), cycles_on({}));
  EXPECT_GT(cycles_on({500, 0}), cycles_on({}));
  EXPECT_EQ(cycles_on({16, 1}), cycles_on({16, 1}));
  EXPECT_NE(cycles_on({16, 1}), cycles_on({16, 2}));
}

}  // namespace
}  // namespace wavekiln::fpga
