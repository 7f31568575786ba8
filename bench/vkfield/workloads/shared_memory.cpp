// Workloads whose threads cooperate through shared memory and barriers.
#include <bit>
#include <complex>
#include <numbers>

#include "compute.h"
#include "workload.h"

#include "bitonic_sort.comp.h"
#include "blocked_matmul.comp.h"
#include "fft.comp.h"
#include "transpose.comp.h"

Trial transpose(Device& device, Random& random) {
  constexpr struct {
    uint32_t width, height;
  } kSize{1500, 1100};
  const std::vector<uint32_t> source = [&] {
    std::vector<uint32_t> bits;
    for (const float value : random.floats(size_t{kSize.width} * kSize.height, -1, 1))
      bits.push_back(std::bit_cast<uint32_t>(value));
    return bits;
  }();

  std::vector<uint32_t> expected;
  for (uint32_t x = 0; x < kSize.width; ++x)
    for (uint32_t y = 0; y < kSize.height; ++y) expected.push_back(source[y * kSize.width + x]);

  const Buffer result = make_buffer(device, expected.size() * sizeof(float));
  const Pipeline kernel = make_kernel(device, transpose_comp, {upload(device, source), result});
  return {.reset = [=] { result.poison(); },
          .commands =
              dispatch(kernel, kSize, group_count(kSize.width, 32), group_count(kSize.height, 32)),
          .check = words_match(result, expected)};
}

Trial bitonic_sort(Device& device, Random& random) {
  constexpr uint32_t kCount = 250'000;
  constexpr uint32_t kBlock = 512;
  const std::vector<uint32_t> input = random.words(kCount);

  std::vector<uint32_t> expected = input;
  for (uint32_t first = 0; first < kCount; first += kBlock)
    std::sort(expected.begin() + first, expected.begin() + std::min(first + kBlock, kCount));

  const Buffer keys = upload(device, input);
  const Pipeline kernel = make_kernel(device, bitonic_sort_comp, {keys});
  return {.reset = [=] { keys.write(input); },
          .commands = dispatch(kernel, kCount, group_count(kCount, kBlock)),
          .check = words_match(keys, expected)};
}

Trial fft(Device& device, Random& random) {
  constexpr size_t kPoints = 256;
  constexpr uint32_t kSignals = 1024;
  const std::vector<float> signals = random.floats(2 * kPoints * kSignals, -1, 1);

  std::vector<std::complex<double>> roots(kPoints);
  for (size_t i = 0; i < kPoints; ++i)
    roots[i] = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i) / kPoints);
  std::vector<float> expected;
  for (size_t first = 0; first < signals.size(); first += 2 * kPoints) {
    for (size_t k = 0; k < kPoints; ++k) {
      std::complex<double> sum;
      for (size_t i = 0; i < kPoints; ++i)
        sum += std::complex<double>(signals[first + 2 * i], signals[first + 2 * i + 1]) *
               roots[i * k % kPoints];
      expected.insert(expected.end(),
                      {static_cast<float>(sum.real()), static_cast<float>(sum.imag())});
    }
  }

  const Buffer spectra = make_buffer(device, expected.size() * sizeof(float));
  const Pipeline kernel = make_kernel(device, fft_comp, {upload(device, signals), spectra});
  // Vulkan allows sin and cos an error of 2^-11.
  return {.reset = [=] { spectra.poison(); },
          .commands = dispatch(kernel, -1.f, kSignals),
          .check = floats_match(spectra, expected, {.absolute = 0.05f})};
}

Trial blocked_matmul(Device& device, Random& random) {
  constexpr uint32_t kSide = 512;
  const std::vector<float> a = random.floats(size_t{kSide} * kSide, -1, 1);
  const std::vector<float> b = random.floats(a.size(), -1, 1);

  std::vector<float> expected(a.size());
  for (uint32_t row = 0; row < kSide; ++row)
    for (uint32_t k = 0; k < kSide; ++k)
      for (uint32_t column = 0; column < kSide; ++column)
        expected[row * kSide + column] += a[row * kSide + k] * b[k * kSide + column];

  const Buffer c = make_buffer(device, expected.size() * sizeof(float));
  const Pipeline kernel =
      make_kernel(device, blocked_matmul_comp, {upload(device, a), upload(device, b), c});
  return {.reset = [=] { c.poison(); },
          .commands = dispatch(kernel, kSide, kSide / 64, kSide / 64),
          .check = floats_match(c, expected, {.absolute = 1e-3f})};
}
