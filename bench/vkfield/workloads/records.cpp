// Workloads that read structures, or read at places that they have first read.
#include <array>
#include <bit>
#include <cmath>

#include "compute.h"
#include "workload.h"

#include "binary_search.comp.h"
#include "particles.comp.h"
#include "quantized_product.comp.h"
#include "sha256.comp.h"
#include "sparse_product.comp.h"

namespace {

// `particle` is the shader's structure as twelve floats.
void advance(std::span<float> particle, float seconds) {
  const std::span position = particle.first(3);
  const std::span velocity = particle.subspan(4, 3);
  float& life = particle[3];
  if (life <= 0) return;
  const float braking = particle[7] * std::hypot(velocity[0], velocity[1], velocity[2]);
  for (int i = 0; i < 3; ++i)
    velocity[i] += ((i == 1 ? -9.8f : 0) - braking * velocity[i]) * seconds;
  if (position[1] < 0) velocity[1] = std::abs(velocity[1]) / 2;
  for (int i = 0; i < 3; ++i) position[i] += velocity[i] * seconds;
  life -= seconds;
  const float t = std::clamp(life, 0.f, 1.f);
  particle[11] = t * t * (3 - 2 * t);
}

// `parameters` holds the initial state and then the round constants.
std::array<uint32_t, 8> compress(std::span<const uint32_t> parameters, const uint32_t* block) {
  using std::rotr;
  std::array<uint32_t, 64> w{};
  std::copy_n(block, 16, w.begin());
  for (int i = 16; i < 64; ++i)
    w[i] = w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ (w[i - 15] >> 3)) + w[i - 7] +
           (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ (w[i - 2] >> 10));
  std::array<uint32_t, 8> state{};
  std::copy_n(parameters.begin(), 8, state.begin());
  for (int i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = state;
    const uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                        parameters[8 + i] + w[i];
    const uint32_t t2 = (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    state = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (int i = 0; i < 8; ++i) state[i] += parameters[i];
  return state;
}

}  // namespace

Trial sparse_product(Device& device, Random& random) {
  constexpr uint32_t kRows = 100'000;
  const std::vector<float> x = random.floats(kRows, -1, 1);
  std::vector<uint32_t> starts{0}, columns;
  std::vector<float> values, expected(kRows);
  for (uint32_t row = 0; row < kRows; ++row) {
    for (uint32_t left = 4 + random.below(24); left > 0; --left) {
      columns.push_back((row + random.below(2000)) % kRows);
      values.push_back(random.between(-1, 1));
      expected[row] += values.back() * x[columns.back()];
    }
    starts.push_back(static_cast<uint32_t>(columns.size()));
  }

  const Buffer y = make_buffer(device, kRows * sizeof(float));
  const Pipeline kernel = make_kernel(device, sparse_product_comp,
                                      {upload(device, starts), upload(device, columns),
                                       upload(device, values), upload(device, x), y});
  return {.reset = [=] { y.poison(); },
          .commands = dispatch(kernel, kRows, group_count(kRows, 128)),
          .check = floats_match(y, expected, {.absolute = 1e-4f})};
}

Trial binary_search(Device& device, Random& random) {
  constexpr uint32_t kQueries = 300'000;
  std::vector<uint32_t> sorted = random.words(50'000);
  std::ranges::sort(sorted);
  const std::vector<uint32_t> queries = random.words(kQueries);

  std::vector<uint32_t> expected(kQueries);
  for (uint32_t i = 0; i < kQueries; ++i)
    expected[i] = std::ranges::lower_bound(sorted, queries[i]) - sorted.begin();

  const Buffer places = make_buffer(device, kQueries * sizeof(uint32_t));
  const Pipeline kernel = make_kernel(device, binary_search_comp,
                                      {upload(device, sorted), upload(device, queries), places});
  return {.reset = [=] { places.poison(); },
          .commands = dispatch(kernel, kQueries, group_count(kQueries, 64)),
          .check = words_match(places, expected)};
}

Trial particles(Device& device, Random& random) {
  constexpr struct {
    uint32_t count;
    float seconds;
  } kStep{250'000, 1.f / 60};
  constexpr size_t kFloats = 12;
  const std::vector<float> input = random.floats(kStep.count * kFloats, -0.2f, 2);

  std::vector<float> expected = input;
  for (size_t i = 0; i < expected.size(); i += kFloats)
    advance(std::span(expected).subspan(i, kFloats), kStep.seconds);

  const Buffer state = upload(device, input);
  const Pipeline kernel = make_kernel(device, particles_comp, {state});
  return {.reset = [=] { state.write(input); },
          .commands = dispatch(kernel, kStep, group_count(kStep.count, 128)),
          .check = floats_match(state, expected, {.absolute = 1e-5f})};
}

Trial quantized_product(Device& device, Random& random) {
  constexpr uint32_t kRows = 2048;
  constexpr uint32_t kColumns = 4096;
  const std::vector<float> x = random.floats(kColumns, -1, 1);

  std::vector<uint32_t> blocks;
  std::vector<float> expected;
  for (uint32_t row = 0; row < kRows; ++row) {
    double sum = 0;
    for (uint32_t first = 0; first < kColumns; first += 32) {
      // As half floats, the scale is m / 16 and the offset -m / 2, for m in [1, 2).
      const uint32_t fraction = random.below(1024);
      const double scale = (1 + fraction / 1024.0) / 16;
      blocks.push_back((0x2c00 | fraction) | (0xb800 | fraction) << 16);
      for (uint32_t column = first; column < first + 32; column += 8) {
        blocks.push_back(random.word());
        for (uint32_t i = 0; i < 8; ++i)
          sum += scale * (((blocks.back() >> (i % 4 * 8 + i / 4 * 4)) & 15) - 8.0) * x[column + i];
      }
    }
    expected.push_back(static_cast<float>(sum));
  }

  const Buffer y = make_buffer(device, kRows * sizeof(float));
  const Pipeline kernel =
      make_kernel(device, quantized_product_comp, {upload(device, blocks), upload(device, x), y});
  return {.reset = [=] { y.poison(); },
          .commands = dispatch(kernel, kColumns, kRows),
          .check = floats_match(y, expected, {.absolute = 1e-3f})};
}

Trial sha256(Device& device, Random& random) {
  constexpr uint32_t kCount = 100'000;
  const std::vector<uint32_t> parameters = random.words(8 + 64);
  const std::vector<uint32_t> blocks = random.words(size_t{16} * kCount);

  std::vector<uint32_t> expected;
  for (size_t i = 0; i < blocks.size(); i += 16)
    for (const uint32_t word : compress(parameters, &blocks[i])) expected.push_back(word);

  const Buffer digests = make_buffer(device, expected.size() * sizeof(uint32_t));
  const Pipeline kernel = make_kernel(
      device, sha256_comp, {upload(device, parameters), upload(device, blocks), digests});
  return {.reset = [=] { digests.poison(); },
          .commands = dispatch(kernel, kCount, group_count(kCount, 64)),
          .check = words_match(digests, expected)};
}
