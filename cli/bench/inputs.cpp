// Makes a problem's inputs, on all cores. Each element depends only on its place.
#include "cli/bench/inputs.h"

#include <cmath>

#include "cli/console.h"
#include "support/error.h"
#include "support/host.h"
#include "support/thread_pool.h"

namespace wavekiln::cli {
namespace {

/// The output function of SplitMix64, for the `index`th number of a stream.
std::uint64_t random_bits(std::uint64_t stream, std::uint64_t index) {
  std::uint64_t bits = ((stream << 48) + index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

/// Three even spreads over [-1, 1) add up to a bell of variance 1. A GPU's power, and so its clock,
/// depends on the data, and peers are usually timed on a normal distribution.
double nearly_normal(std::uint64_t bits) {
  constexpr std::uint64_t part = (1 << 21) - 1;
  const auto sum = static_cast<std::int32_t>((bits & part) + (bits >> 21 & part) + (bits >> 43));
  return sum * (2.0 / part) - 3;
}

template <class Body>
void for_each_index(std::size_t count, Body body) {
  struct Loop final : ParallelWork {
    explicit Loop(Body each) : body(each) {}
    void run(unsigned /*thread*/, std::uint64_t begin, std::uint64_t end) const noexcept override {
      for (std::uint64_t i = begin; i < end; ++i) body(i);
    }
    Body body;
  };
  run_in_parallel(Loop(body), count, usable_threads());
}

template <class T>
T narrowed(double value) {
  return static_cast<T>(static_cast<std::conditional_t<std::is_class_v<T>, float, double>>(value));
}

Array random_numbers(DType type, const Shape& shape, std::uint64_t stream) {
  Array array = Array::zeros(type, shape);
  with_type(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::same_as<T, std::int8_t>) {
      for_each_index(array.size(),
                     [&](std::size_t i) { array.set(i, static_cast<T>(random_bits(stream, i))); });
    } else if constexpr (!std::integral<T>) {
      for_each_index(array.size(), [&](std::size_t i) {
        array.set(i, narrowed<T>(nearly_normal(random_bits(stream, i))));
      });
    }
  });
  return array;
}

/// Scales are powers of two, so that a peer can be given the very same weights in 16 bits.
Array random_blocks(const Shape& shape, std::size_t bytes_each, std::uint64_t stream) {
  Array blocks = Array::zeros(DType::u8, shape);
  for_each_index(blocks.size() / 2, [&](std::size_t i) {
    const std::uint64_t bits = random_bits(stream, i);
    if (i % (bytes_each / 2) != 0) return blocks.set(i, static_cast<std::uint16_t>(bits));
    blocks.set(
        i, Float16(std::ldexp(bits % 2 == 0 ? 1.0F : -1.0F, -3 - static_cast<int>(bits >> 62))));
  });
  return blocks;
}

/// The system would grant the memory and end the process once it was touched.
void require_host_memory(const Case& of) {
  const Shapes shapes = of.shapes();
  auto needed = static_cast<double>(bytes_for(of.result_type(), shapes.result));
  for (const Shape& shape : shapes.inputs) needed += static_cast<double>(bytes_for(of.type, shape));
  // Each array is here, on a device that may use the host's memory, and at the peer.
  needed *= 3;
  const std::uint64_t memory = host_info().memory_bytes;
  if (needed > static_cast<double>(memory)) {
    fail(ErrorCode::out_of_memory, "it needs about {:.1f} GiB of the host's memory, which has {}",
         needed / (1 << 30), describe_bytes(memory));
  }
}

}  // namespace

std::size_t block_bytes(const Arguments& arguments) {
  return 2 + (arguments.word("format") == "q4_0" ? block_weights / 2 : block_weights);
}

// After its f16 scale, a Q8_0 block has a signed byte for each weight. A Q4_0 block has the first
// half of its weights in the low nibbles and the second in the high ones, each with 8 added.
std::vector<double> unpacked_row(const Problem& problem, std::size_t row) {
  const Array& blocks = problem.inputs[1];
  const std::size_t bytes_each = block_bytes(problem.arguments);
  const bool nibbles = bytes_each < block_weights;
  std::vector<double> weights;
  for (std::size_t at = row * blocks.shape[1], end = at + blocks.shape[1]; at < end;
       at += bytes_each) {
    const double scale = blocks.get<Float16>(at / 2);
    for (std::size_t i = 0; i < block_weights; ++i) {
      const int whole = nibbles
                            ? (blocks.get<std::uint8_t>(at + 2 + i % 16) >> (i / 16 * 4) & 15) - 8
                            : blocks.get<std::int8_t>(at + 2 + i);
      weights.push_back(scale * whole);
    }
  }
  return weights;
}

Array unpacked_weights(const Problem& problem) {
  const std::size_t rows = problem.result_shape[1];
  const std::size_t depth = problem.inputs[0].shape[1];
  Array weights = Array::zeros(problem.type, {rows, depth});
  with_type(problem.type, [&]<class T>(std::type_identity<T>) {
    if constexpr (Float<T>) {
      for_each_index(rows, [&](std::size_t row) {
        std::size_t at = row * depth;
        for (const double weight : unpacked_row(problem, row))
          weights.set(at++, narrowed<T>(weight));
      });
    }
  });
  return weights;
}

Problem random_problem(const Case& of) {
  require_host_memory(of);
  const Shapes shapes = of.shapes();
  Problem problem{of, {}, shapes.result};
  for (const Shape& shape : shapes.inputs) {
    const std::size_t index = problem.inputs.size();
    problem.inputs.push_back(of.is("quantized_matmul") && index == 1
                                 ? random_blocks(shape, block_bytes(of.arguments), index)
                                 : random_numbers(of.type, shape, index));
  }
  return problem;
}

}  // namespace wavekiln::cli
