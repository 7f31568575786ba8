// The references. They share no code with the kernels that they check.
#include "cli/bench/references.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "cli/bench/inputs.h"

namespace wavekiln::cli {
namespace {

using Numbers = std::vector<double>;

struct Sum {
  void add(double term) {
    value += term;
    magnitude += std::abs(term);
    square += term * term;
  }

  double value = 0;
  double magnitude = 0;
  double square = 0;
};

/// A few roundings in the type that the problem is computed in. Terms of random sign keep partial
/// sums small, so that in any order a sum's error stays within this part of its terms' magnitude.
double roundings(const Problem& problem) {
  return 4 * epsilon_of(problem.type == DType::f64 ? DType::f64 : DType::f32);
}

/// The same for a matrix product. Matrix units truncate as they accumulate, so their errors add up
/// instead of cancelling, and they keep fewer bits still of a sum of 8-bit floats.
double product_roundings(const Problem& problem) {
  if (problem.type == DType::i8) return problem.result_type() == DType::i32 ? 0 : 0x1p-23;
  if (is_float8(problem.type)) return 0x1p-12;
  return roundings(problem) * (size_of(problem.type) == 2 ? 16 : 1);
}

/// Both ends of an axis, and one place in each of up to so many bands of it.
std::vector<std::size_t> sample_axis(std::size_t length, std::size_t most_bands) {
  std::minstd_rand random;
  const std::size_t bands = std::min(length, most_bands);
  std::vector<std::size_t> places{0};
  for (std::size_t band = 0; band < bands; ++band) {
    const std::size_t first = band * length / bands;
    places.push_back(first + random() % ((band + 1) * length / bands - first));
  }
  places.push_back(length - 1);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

std::vector<std::size_t> sample_elements(const Problem& problem) {
  return sample_axis(problem.inputs[0].size(), 1 << 20);
}

Numbers run_of(const Array& array, std::size_t first, std::size_t count, std::size_t step = 1) {
  Numbers numbers(count);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = array[first + i * step];
  return numbers;
}

std::size_t row_length(const Problem& problem) { return problem.size[problem.size.rank() - 1]; }

/// Calls `check(first index, elements)` for rows of the first input: some four million elements.
template <class Check>
void for_sampled_rows(const Problem& problem, Check check) {
  const std::size_t length = row_length(problem);
  for (const std::size_t row : sample_axis(problem.inputs[0].size() / length, (4 << 20) / length)) {
    check(row * length, run_of(problem.inputs[0], row * length, length));
  }
}

void to_softmax(Numbers& row) {
  const double largest = std::ranges::max(row);
  double total = 0;
  for (double& element : row) total += element = std::exp(element - largest);
  for (double& element : row) element /= total;
}

/// A device's exponential or root is good to some tens of roundings, and a row's sum adds its own.
double row_roundings(const Problem& problem) {
  return roundings(problem) * (16 + std::sqrt(static_cast<double>(row_length(problem))) / 4);
}

}  // namespace

double epsilon_of(DType type) {
  switch (type) {
    case DType::f16: return 0x1p-10;
    case DType::bf16: return 0x1p-7;
    case DType::f32: return 0x1p-23;
    case DType::f64: return 0x1p-52;
    default: return 0;
  }
}

void reference_copy(const Problem& problem, const Expect& expect) {
  for (const std::size_t i : sample_elements(problem)) expect(i, problem.inputs[0][i], 0);
}

void reference_scaled_sum(const Problem& problem, const Expect& expect) {
  const double scale = problem.arguments.number("a").value_or(1);
  for (const std::size_t i : sample_elements(problem)) {
    Sum sum;
    sum.add(scale * problem.inputs[0][i]);
    sum.add(problem.inputs[1][i]);
    expect(i, sum.value, roundings(problem) * sum.magnitude);
  }
}

void reference_gelu(const Problem& problem, const Expect& expect) {
  for (const std::size_t i : sample_elements(problem)) {
    const double x = problem.inputs[0][i];
    expect(i, x * std::erfc(-x / std::numbers::sqrt2) / 2, 2 * roundings(problem) * std::abs(x));
  }
}

void reference_sum_of_products(const Problem& problem, const Expect& expect) {
  Sum sum;
  for (std::size_t i = 0, size = problem.inputs[0].size(); i < size; ++i) {
    double product = 1;
    for (const Array& input : problem.inputs) product *= input[i];
    sum.add(product);
  }
  expect(0, sum.value, roundings(problem) * sum.magnitude);
}

void reference_cumsum(const Problem& problem, const Expect& expect) {
  const std::size_t length = row_length(problem);
  Sum sum;
  std::size_t next = 0;
  for (const std::size_t i : sample_elements(problem)) {
    if (const std::size_t first = i - i % length; next <= first) {
      sum = {};
      next = first;
    }
    while (next <= i) sum.add(problem.inputs[0][next++]);
    expect(i, sum.value, roundings(problem) * sum.magnitude);
  }
}

void reference_softmax(const Problem& problem, const Expect& expect) {
  const double slack = row_roundings(problem);
  for_sampled_rows(problem, [&](std::size_t first, Numbers row) {
    to_softmax(row);
    for (std::size_t i = 0; i < row.size(); ++i) expect(first + i, row[i], slack * row[i]);
  });
}

void reference_norm(const Problem& problem, const Expect& expect) {
  const double slack = row_roundings(problem);
  const double epsilon = problem.arguments.number("epsilon").value();
  for_sampled_rows(problem, [&](std::size_t first, const Numbers& row) {
    const auto count = static_cast<double>(row.size());
    Sum sum;
    for (const double x : row) sum.add(x);
    const double mean = problem.is("layer_norm") ? sum.value / count : 0;
    Sum deviations;
    for (const double x : row) deviations.add(x - mean);
    const double spread = std::sqrt(deviations.square / count + epsilon);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const double factor = problem.inputs[1][i] / spread;
      expect(first + i, (row[i] - mean) * factor,
             slack * (std::abs(row[i]) + sum.magnitude / count) * std::abs(factor));
    }
  });
}

void reference_matmul(const Problem& problem, const Expect& expect) {
  const Array& b = problem.inputs[1];
  const std::size_t depth = problem.inputs[0].shape[1];
  const std::size_t width = problem.result_shape[1];
  const bool tf32 = problem.type == DType::f32 && problem.arguments.flag("tf32");
  const double slack = product_roundings(problem);
  std::vector<std::pair<std::size_t, Numbers>> rows;
  for (const std::size_t row : sample_axis(problem.result_shape[0], 128)) {
    rows.emplace_back(row, run_of(problem.inputs[0], row * depth, depth));
  }
  for (const std::size_t col : sample_axis(width, 16384 / std::max<std::size_t>(rows.size(), 8))) {
    const Numbers column = problem.is("quantized_matmul")          ? unpacked_row(problem, col)
                           : problem.arguments.flag("transpose_b") ? run_of(b, col * depth, depth)
                                                                   : run_of(b, col, depth, width);
    for (const auto& [row, elements] : rows) {
      Sum sum;
      for (std::size_t k = 0; k < depth; ++k) sum.add(elements[k] * column[k]);
      // Cutting both factors to ten bits of fraction shrinks every term, each by its own amount.
      const double cut = tf32 ? 0x1p-9 * (std::abs(sum.value) + 2 * std::sqrt(sum.square)) : 0;
      expect(row * width + col, sum.value, slack * sum.magnitude + cut);
    }
  }
}

void reference_attention(const Problem& problem, const Expect& expect) {
  const std::size_t tokens = problem.size[2];
  const std::size_t width = problem.size[3];
  for (const std::size_t head : sample_axis(problem.size[0] * problem.size[1], 4)) {
    const std::size_t first = head * tokens * width;
    const Numbers keys = run_of(problem.inputs[1], first, tokens * width);
    const Numbers values = run_of(problem.inputs[2], first, tokens * width);
    for (const std::size_t row : sample_axis(tokens, std::max<std::size_t>(65536 / tokens, 8))) {
      const Numbers query = run_of(problem.inputs[0], first + row * width, width);
      Numbers weights(problem.arguments.flag("causal") ? row + 1 : tokens);
      for (std::size_t key = 0; key < weights.size(); ++key) {
        double score = 0;
        for (std::size_t i = 0; i < width; ++i) score += query[i] * keys[key * width + i];
        weights[key] = score / std::sqrt(static_cast<double>(width));
      }
      to_softmax(weights);
      std::vector<Sum> sums(width);
      for (std::size_t key = 0; key < weights.size(); ++key) {
        for (std::size_t i = 0; i < width; ++i) sums[i].add(weights[key] * values[key * width + i]);
      }
      // The weights are rounded to the inputs' type for the second product.
      for (std::size_t i = 0; i < width; ++i) {
        expect(first + row * width + i, sums[i].value,
               row_roundings(problem) * sums[i].magnitude +
                   4 * epsilon_of(problem.type) * std::sqrt(sums[i].square));
      }
    }
  }
}

void reference_conv2d(const Problem& problem, const Expect& expect) {
  const std::size_t channels = problem.size[1];
  const std::size_t height = problem.size[2];
  const std::size_t width = problem.size[3];
  for (const std::size_t i : sample_axis(problem.inputs[0].size(), 4096)) {
    const std::size_t plane = i / (height * width);
    const std::size_t filter = plane % channels;
    Sum sum;
    for (std::size_t tap = 0; tap < channels * 9; ++tap) {
      // Before the image these wrap round.
      const std::size_t y = i / width % height + tap / 3 % 3 - 1;
      const std::size_t x = i % width + tap % 3 - 1;
      if (y >= height || x >= width) continue;
      sum.add(problem.inputs[0][((plane - filter + tap / 9) * height + y) * width + x] *
              problem.inputs[1][filter * channels * 9 + tap]);
    }
    expect(i, sum.value, product_roundings(problem) * sum.magnitude);
  }
}

}  // namespace wavekiln::cli
