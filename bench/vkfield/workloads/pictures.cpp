// Workloads on a two-dimensional grid, in workgroups of 8x8.
#include <array>
#include <cmath>

#include "compute.h"
#include "workload.h"

#include "life.comp.h"
#include "median.comp.h"
#include "ray_march.comp.h"

namespace {

struct Size {
  uint32_t width, height;
};

template <class Constants>
Commands dispatch_over(Size size, const Pipeline& kernel, const Constants& constants) {
  return dispatch(kernel, constants, group_count(size.width, 8), group_count(size.height, 8));
}

uint32_t median_pixel(const std::vector<uint32_t>& source, Size size, uint32_t x, uint32_t y) {
  uint32_t pixel = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    std::array<uint32_t, 9> window{};
    for (uint32_t i = 0; i < 9; ++i) {
      const uint32_t row = std::clamp(y + i / 3, 1U, size.height) - 1;
      const uint32_t column = std::clamp(x + i % 3, 1U, size.width) - 1;
      window[i] = (source[row * size.width + column] >> shift) & 255;
    }
    std::ranges::sort(window);
    pixel |= window[4] << shift;
  }
  return pixel;
}

struct View {
  std::array<float, 3> eye;
  uint32_t side;
};

uint32_t march(const View& view, uint32_t x, uint32_t y) {
  const double across = 1.0 * x / view.side - 0.5;
  const double up = 1.0 * y / view.side - 0.7;
  const double length = std::hypot(across, up, 1.0);
  const auto in_cell = [](double p) { return p - 4 * std::floor(p / 4) - 2; };
  double travelled = 0;
  for (uint32_t i = 0; i < 96; ++i) {
    const double t = travelled / length;
    const double height = view.eye[1] + up * t;
    const double to_centre =
        std::hypot(in_cell(view.eye[0] + across * t), height, in_cell(view.eye[2] + t));
    const double free = std::min(to_centre - 0.9, height + 1);
    if (free < 0.01) return i | 256;
    travelled += free;
    if (travelled > 40) return i;
  }
  return 96;
}

}  // namespace

Trial life(Device& device, Random& random) {
  constexpr Size kWords{250, 2000};
  constexpr uint32_t kCells = 32 * kWords.width;
  const std::vector<uint32_t> before = random.words(size_t{kWords.width} * kWords.height);
  const auto alive = [&](uint32_t x, uint32_t y) {
    return (before[y % kWords.height * kWords.width + x % kCells / 32] >> x % 32) & 1;
  };

  std::vector<uint32_t> expected(before.size());
  for (uint32_t y = 0; y < kWords.height; ++y) {
    for (uint32_t x = 0; x < kCells; ++x) {
      uint32_t square = 0;
      for (uint32_t i = 0; i < 9; ++i)
        square += alive(x + kCells + i % 3 - 1, y + kWords.height + i / 3 - 1);
      if (square == 3 || (square == 4 && alive(x, y)))
        expected[y * kWords.width + x / 32] |= 1U << x % 32;
    }
  }

  const Buffer after = make_buffer(device, expected.size() * sizeof(uint32_t));
  const Pipeline kernel = make_kernel(device, life_comp, {upload(device, before), after});
  return {.reset = [=] { after.poison(); },
          .commands = dispatch_over(kWords, kernel, kWords),
          .check = words_match(after, expected)};
}

Trial median(Device& device, Random& random) {
  constexpr Size kSize{854, 480};
  const std::vector<uint32_t> source = random.words(size_t{kSize.width} * kSize.height);

  std::vector<uint32_t> expected;
  for (uint32_t y = 0; y < kSize.height; ++y)
    for (uint32_t x = 0; x < kSize.width; ++x)
      expected.push_back(median_pixel(source, kSize, x, y));

  const Buffer result = make_buffer(device, expected.size() * sizeof(uint32_t));
  const Pipeline kernel = make_kernel(device, median_comp, {upload(device, source), result});
  return {.reset = [=] { result.poison(); },
          .commands = dispatch_over(kSize, kernel, kSize),
          .check = words_match(result, expected)};
}

Trial ray_march(Device& device, Random& random) {
  const View view{{random.between(-0.5f, 0.5f), 2, random.between(-0.5f, 0.5f)}, 600};

  std::vector<uint32_t> expected;
  for (uint32_t y = 0; y < view.side; ++y)
    for (uint32_t x = 0; x < view.side; ++x) expected.push_back(march(view, x, y));

  const Buffer steps = make_buffer(device, expected.size() * sizeof(uint32_t));
  const Pipeline kernel = make_kernel(device, ray_march_comp, {steps});
  // Rounding moves a few rays across a threshold.
  return {.reset = [=] { steps.poison(); },
          .commands = dispatch_over({view.side, view.side}, kernel, view),
          .check = words_match(steps, expected, 0.002)};
}
