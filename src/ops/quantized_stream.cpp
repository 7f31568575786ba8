// A few vectors times packed weights on a GPU, where each weight is read once and may cost about
// two instructions.
//
// Two blocks are a whole, odd number of words. A thread keeps the 64 elements of x that go with one
// such pair in registers, and takes that pair from each of its rows. The workgroup fetches rows in
// 16-byte pieces, a step ahead, and deals them out through shared memory, whose banks an odd
// stride never makes collide.
#include <wavekiln/tune.h>

#include <bit>
#include <cmath>
#include <deque>

#include "ops/quantized_product.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

/// Threads that share the first level of a row's sum.
constexpr std::uint32_t ways = 8;
/// Words from one thread's block of x to the next one's, so that 16-byte reads do not collide.
constexpr std::uint32_t x_pitch = block_weights + 4;
constexpr std::uint32_t bits_of_two_to_23 = 0x4B000000;

struct Plan {
  BlockFormat format;
  DType x_type;
  Activation activation;
  bool wide;              ///< Rows are runs of aligned 16-byte pieces.
  bool denormals;         ///< The device computes with them, at full speed.
  std::uint32_t vectors;  ///< Of x, for a workgroup.
  std::uint32_t across;   ///< Threads along a row.
  std::uint32_t down;     ///< Rows side by side.
  std::uint32_t each;     ///< Rows for a thread in one step.
  std::uint32_t steps;
  auto operator<=>(const Plan&) const = default;

  [[nodiscard]] std::uint32_t threads() const { return across * down; }
  [[nodiscard]] std::uint32_t step_rows() const { return down * each; }
  [[nodiscard]] std::uint32_t group_rows() const { return step_rows() * steps; }
  [[nodiscard]] std::uint32_t pair_words() const { return block_halves(format); }
  [[nodiscard]] std::uint32_t step_words() const { return step_rows() * across * pair_words(); }
  [[nodiscard]] std::uint32_t stage_words() const {
    return std::max(step_words(), across * x_pitch);
  }
  [[nodiscard]] std::uint32_t sums_pitch() const { return across + ways; }
  [[nodiscard]] std::uint32_t sums() const { return group_rows() * vectors * sums_pitch(); }
};

/// The weights, of which one form is empty, and their stride in its elements.
struct Source {
  Span<const Vec4u> pieces;
  Span<const std::uint16_t> halves;
  Word stride;
};

/// One step's rows on their way from memory, through registers, to the stage.
class Fetch {
 public:
  Fetch(const Plan& plan, const Source& source)
      : plan_(plan),
        source_(source),
        unit_(plan.wide ? 4 : 1),
        units_(plan.step_words() / unit_),
        row_units_(units_ / plan.step_rows()) {
    for (std::uint32_t i = 0; i < ceil_div(units_, plan.threads()) * unit_; ++i) {
      words_.emplace_back(0U);
    }
  }

  /// What lies past a row's end, or past the last row, is read too and never used.
  void start(Word first_row, Word part) {
    for (std::uint32_t i = 0; i < words_.size() / unit_; ++i) {
      const Word unit = min(local_index() + i * plan_.threads(), units_ - 1);
      const std::uint32_t size = plan_.wide ? 1 : 2;
      const Word at = (first_row * source_.stride + part * (row_units_ * size)) +
                      (unit / row_units_ * source_.stride + unit % row_units_ * size);
      if (plan_.wide) {
        const Val<Vec4u> piece = source_.pieces[min(at, source_.pieces.size() - 1U)];
        const std::array parts{piece.x, piece.y, piece.z, piece.w};
        for (std::uint32_t j = 0; j < 4; ++j) words_[4 * i + j] = parts[j];
      } else {
        const auto half = [&](Word index) {
          return cast<std::uint32_t>(source_.halves[min(index, source_.halves.size() - 1U)]);
        };
        words_[i] = half(at) | (half(at + 1U) << 16U);
      }
    }
  }

  void finish(const Shared<std::uint32_t>& stage) {
    for (std::uint32_t i = 0; i < words_.size() / unit_; ++i) {
      const Word unit = local_index() + i * plan_.threads();
      WK_IF (unit < units_) {
        for (std::uint32_t j = 0; j < unit_; ++j) stage[unit * unit_ + j] = words_[i * unit_ + j];
      }
    }
  }

 private:
  const Plan& plan_;
  const Source& source_;
  std::uint32_t unit_;  ///< Words that move together.
  std::uint32_t units_;
  std::uint32_t row_units_;
  std::deque<Var<std::uint32_t>> words_;
};

using Floats = std::vector<Val<float>>;

Floats floats_of(DType type, const Val<Vec4u>& piece) {
  Floats values;
  for (const Word& word : {piece.x, piece.y, piece.z, piece.w}) {
    if (type == DType::f32) {
      values.push_back(bit_cast<float>(word));
    } else if (type == DType::bf16) {
      values.push_back(bit_cast<float>(word << 16U));
      values.push_back(bit_cast<float>(word & 0xFFFF0000U));
    } else {
      values.push_back(from_f16_bits(word));
      values.push_back(from_f16_bits(word >> 16U));
    }
  }
  return values;
}

/// This thread's 64 elements of x, where the workgroup's start at block `first`. They come through
/// the stage: threads that each read their own would be served one by one, and NVIDIA's compiler
/// would keep them packed and convert them again in every step.
Floats load_pair(const Plan& plan, const Span<const Vec4u>& x, Word first,
                 const Shared<std::uint32_t>& stage) {
  const auto block_pieces = static_cast<std::uint32_t>(block_weights * size_of(plan.x_type) / 16);
  const std::uint32_t pieces = plan.across * block_pieces;
  std::array<std::vector<Val<Vec4u>>, 2> fetched;
  for (std::uint32_t i = 0; i < pieces; i += plan.threads()) {
    const Word piece = local_index() + i;
    const Word at = (first + piece / block_pieces * 2U) * block_pieces + piece % block_pieces;
    for (std::uint32_t block = 0; block < 2; ++block) {
      fetched[block].emplace_back(x[min(at + block * block_pieces, x.size() - 1U)]);
    }
  }
  Floats held;
  for (const std::vector<Val<Vec4u>>& own : fetched) {
    barrier();
    for (std::uint32_t i = 0; i < own.size(); ++i) {
      const Word piece = local_index() + i * plan.threads();
      WK_IF (piece < pieces) {
        const Word place =
            piece / block_pieces * x_pitch + piece % block_pieces * (block_weights / block_pieces);
        const Floats values = floats_of(plan.x_type, own[i]);
        for (std::uint32_t j = 0; j < values.size(); ++j)
          stage[place + j] = bit_cast<std::uint32_t>(values[j]);
      }
    }
    barrier();
    for (std::uint32_t i = 0; i < block_weights; ++i) {
      held.push_back(bit_cast<float>(Word(stage[local_index() % plan.across * x_pitch + i])));
    }
  }
  return held;
}

/// Where a weight lies among its block's halves of codes.
struct CodePlace {
  std::uint32_t half;
  std::uint32_t shift;
};

CodePlace place_of(BlockFormat format, std::uint32_t weight) {
  const std::uint32_t byte = format == BlockFormat::q4_0 ? weight % 16 : weight;
  return {byte / 2, byte % 2 * 8 + (weight - byte) / 4};
}

/// What a code, read as unsigned, is for the weight 0.
std::uint32_t zero_code(BlockFormat format) { return format == BlockFormat::q4_0 ? 8 : 128; }

/// A block of x, ready for `code_at`. Its product with a block of weights is the sum of `start` and
/// of each value times its code, times the weights' scale and both factors.
struct Held {
  Floats values;
  Val<float> start;
  float first_factor;
  Val<float> second_factor;
};

/// Masked where it lies, a code is a denormal: itself times 2^(shift - 149). So x is brought up
/// to just under 2^127 by a power of two, and the codes' zero is taken off for the whole block.
Held for_denormals(BlockFormat format, std::span<const Val<float>> x) {
  Var greatest = 0.5F;
  for (const Val<float>& value : x) greatest = max(greatest, abs(value));
  const Word power = min(bit_cast<std::uint32_t>(Val(greatest)) & (255U << 23), 254U << 23);
  Floats values;
  Var sum = 0.F;
  for (std::uint32_t i = 0; i < block_weights; ++i) {
    const std::uint32_t shift = place_of(format, i).shift;
    values.push_back(x[i] * bit_cast<float>(((380 - shift) << 23) - power));
    sum = fma(values[i], std::ldexp(1.F, static_cast<int>(shift) - 60), sum);
  }
  return {values, sum * (-0x1p-89F * zero_code(format)), 0x1p23F, bit_cast<float>(power)};
}

std::vector<Held> hold(const Plan& plan, const std::vector<Floats>& pairs) {
  std::vector<Held> held;
  for (const std::span<const Val<float>> pair : pairs) {
    for (const auto block : {pair.first(block_weights), pair.last(block_weights)}) {
      held.push_back(plan.denormals ? for_denormals(plan.format, block)
                                    : Held{{block.begin(), block.end()}, -0.F, 1, 1.F});
    }
  }
  return held;
}

/// Without denormals, a code is put under the exponent that makes its lowest bit count 1.
/// `two_to_23` is no constant because one instruction can mask and merge only if one of its two
/// patterns is in a register.
Val<float> code_at(const Plan& plan, Word half, std::uint32_t shift, Word two_to_23) {
  const std::uint32_t zero = zero_code(plan.format);
  const Word code =
      (plan.format == BlockFormat::q4_0 ? half : half ^ 0x8080U) & ((2 * zero - 1) << shift);
  if (plan.denormals) return bit_cast<float>(code);
  return bit_cast<float>(code | (two_to_23 - (shift << 23))) -
         static_cast<float>((1U << (23 - shift)) + zero);
}

/// Adds the pair of blocks at word `first` of the stage, times each vector's two, to `totals`.
void add_pair(const Plan& plan, const Shared<std::uint32_t>& stage, Word first,
              const std::vector<Held>& x, Word blocks_left, Word two_to_23,
              std::deque<Var<float>>& totals) {
  std::vector<Word> halves;
  for (std::uint32_t i = 0; i < plan.pair_words(); ++i) {
    const Word word = stage[first + i];
    halves.push_back(word);
    halves.push_back(word >> 16U);
  }
  for (std::uint32_t block = 0; block < 2; ++block) {
    const auto own = std::span(halves).subspan(block * plan.pair_words(), plan.pair_words());
    std::deque<Var<float>> sums;
    for (std::uint32_t v = 0; v < plan.vectors; ++v) sums.emplace_back(x[2 * v + block].start);
    for (std::uint32_t byte = 0; byte < 2 * (own.size() - 1); ++byte) {
      for (std::uint32_t i = byte; i < block_weights; i += 2 * (own.size() - 1)) {
        const CodePlace place = place_of(plan.format, i);
        const Val<float> code = code_at(plan, own[1 + place.half], place.shift, two_to_23);
        for (std::uint32_t v = 0; v < plan.vectors; ++v) {
          sums[v] = fma(code, x[2 * v + block].values[i], sums[v]);
        }
      }
    }
    for (std::uint32_t v = 0; v < plan.vectors; ++v) {
      const Held& held = x[2 * v + block];
      const Val<float> product = sums[v] * (from_f16_bits(own[0]) * held.first_factor);
      totals[v] =
          select(block < blocks_left, fma(product, held.second_factor, totals[v]), totals[v]);
    }
  }
}

/// Leaves each thread's share of each of the workgroup's results in `sums`.
void sum_shares(const Plan& plan, const Source& source, const Span<const Vec4u>& x, Word blocks,
                Word two_to_23, const Shared<float>& sums) {
  const Shared<std::uint32_t> stage(plan.stage_words());
  const Word column = local_index() % plan.across;
  const Word lane_row = local_index() / plan.across;
  const Word first_row = group_id().x * plan.group_rows();
  const auto place = [&](Word row, std::uint32_t v) {
    return (row * plan.vectors + v) * plan.sums_pitch() + column;
  };
  for (auto part : range((blocks + (2 * plan.across - 1)) / (2 * plan.across))) {
    Fetch fetch(plan, source);
    fetch.start(first_row, part);
    const Word first_block = part * (2 * plan.across);
    std::vector<Floats> pairs;
    for (std::uint32_t v = 0; v < plan.vectors; ++v) {
      pairs.push_back(
          load_pair(plan, x, (group_id().y * plan.vectors + v) * blocks + first_block, stage));
    }
    const std::vector<Held> held = hold(plan, pairs);
    const Word blocks_left = blocks - min(first_block + column * 2U, blocks);
    for (auto step : range(plan.steps)) {
      barrier();
      fetch.finish(stage);
      WK_IF (step + 1U < plan.steps) {
        fetch.start(first_row + (step + 1U) * plan.step_rows(), part);
      }
      barrier();
      for (std::uint32_t i = 0; i < plan.each; ++i) {
        const Word row = lane_row + i * plan.down;
        std::deque<Var<float>> totals;
        for (std::uint32_t v = 0; v < plan.vectors; ++v) {
          totals.emplace_back(0.F);
          WK_IF (part != 0U) {
            totals[v] = sums[place(step * plan.step_rows() + row, v)];
          }
        }
        add_pair(plan, stage, (row * plan.across + column) * plan.pair_words(), held, blocks_left,
                 two_to_23, totals);
        for (std::uint32_t v = 0; v < plan.vectors; ++v) {
          sums[place(step * plan.step_rows() + row, v)] = totals[v];
        }
      }
    }
  }
}

/// Has the workgroup's threads do `work` for each of so many jobs, after a barrier.
template <class Work>
void share_out(const Plan& plan, std::uint32_t jobs, Work work) {
  barrier();
  for (auto turn : range(ceil_div(jobs, plan.threads()))) {
    const Word job = turn * plan.threads() + local_index();
    WK_IF (job < jobs) {
      work(job);
    }
  }
}

Val<float> add_up(const Shared<float>& sums, Word first, std::uint32_t count, std::uint32_t step) {
  Var<float> total = sums[first];
  for (std::uint32_t i = 1; i < count; ++i) total += sums[first + i * step];
  return total;
}

auto make_kernel(const Plan& plan) {
  const auto body = [plan](Span<const Vec4u> pieces, Span<const std::uint16_t> halves, Word stride,
                           Word blocks, Word rows, Word two_to_23, Span<const Vec4u> x,
                           Span<const Any> bias, Val<Vec2u> bias_strides, Span<Any> out) {
    const Shared<float> sums(plan.sums());
    sum_shares(plan, {pieces, halves, stride}, x, blocks, two_to_23, sums);
    const std::uint32_t results = plan.group_rows() * plan.vectors;
    share_out(plan, results * ways, [&](Word job) {
      const Word first = job / ways * plan.sums_pitch() + job % ways;
      sums[first] = add_up(sums, first, plan.across / ways, ways);
    });
    share_out(plan, results, [&](Word result) {
      const Word row = group_id().x * plan.group_rows() + result / plan.vectors;
      const Word vector = group_id().y * plan.vectors + result % plan.vectors;
      WK_IF ((row < rows) & (vector * rows < out.size())) {
        const Val<float> sum = add_up(sums, result * plan.sums_pitch(), ways, 1);
        out.store(vector * rows + row,
                  finish_sum(sum, vector, row, bias, bias_strides, plan.activation));
      }
    });
  };
  return Kernel("quantized_matvec", body);
}

/// CUDA always does. The simulator computes as the host does, which a program may set to flush
/// them.
bool has_denormals(const DeviceInfo& device) {
  const volatile float least = std::numeric_limits<float>::denorm_min();
  return device.backend == "cuda" || (device.backend == "simulated" && least * 2 > 0);
}

/// A schedule is the least threads in a workgroup, `each`, and the threads for each
/// multiprocessor among which the rows are shared out.
Plan make_plan(const QuantizedProduct& product, const DeviceInfo& device,
               const Schedule& schedule) {
  const Packed& weights = product.weights;
  const std::uint64_t pairs = ceil_div(weights.blocks, 2U);
  const std::uint32_t most =
      std::min({device.max_group_threads, device.max_shared_bytes / 192, 256U});
  const std::uint64_t share = ceil_div(pairs, ceil_div(pairs, std::bit_floor(most)));
  Plan plan{
      .format = weights.format,
      .x_type = product.x.dtype(),
      .activation = product.activation,
      .wide =
          weights.halves.alignment() == 16 && weights.stride % 8 == 0 && weights.blocks % 8 == 0,
      .denormals = has_denormals(device),
      .vectors = product.vectors() > 1 ? 2U : 1U,
      .across = static_cast<std::uint32_t>(
          share < 32 ? std::max<std::uint64_t>(std::bit_ceil(share), ways) : round_up(share, 32)),
      .each = schedule[1]};
  plan.down = std::max(std::min(schedule[0], device.max_group_threads) / plan.across, 1U);
  const std::uint64_t units = device.compute_units != 0 ? device.compute_units : 32;
  const std::uint64_t groups = units * std::max(schedule[2] / plan.vectors / plan.threads(), 1U);
  const auto rows = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(ceil_div(weights.rows, groups * plan.down), 32));
  plan.each = std::min(plan.each, rows);
  plan.steps = ceil_div(rows, plan.each);
  while (4 * (plan.stage_words() + plan.sums()) > device.max_shared_bytes &&
         plan.each * plan.steps > 1) {
    std::uint32_t& larger = plan.each > 1 && (plan.steps == 1 || plan.step_words() > plan.sums())
                                ? plan.each
                                : plan.steps;
    larger = ceil_div(larger, 2U);
  }
  return plan;
}

std::vector<Schedule> other_schedules() {
  std::vector<Schedule> all;
  for (const std::uint32_t threads : {64, 128, 256}) {
    for (const std::uint32_t resident : {384, 512}) {
      for (const std::uint32_t each : {1, 2, 4}) all.push_back({threads, each, resident});
    }
  }
  return all;
}

}  // namespace

void stream_blocks(const QuantizedProduct& product) {
  const Device device = product.x.device();
  const Packed& weights = product.weights;
  const Tensor x = aligned(product.x).storage().reinterpret(DType::u32);
  const auto launch = [&](const Schedule& schedule) {
    const Plan plan = make_plan(product, device.info(), schedule);
    const Extent groups{ceil_div(weights.rows, plan.group_rows()),
                        ceil_div(product.vectors(), plan.vectors)};
    device.launch(kernel_for(plan, [&] { return make_kernel(plan); }),
                  Groups{groups, plan.threads()},
                  plan.wide ? weights.halves.reinterpret(DType::u32) : x.slice(0, 0, 0),
                  plan.wide ? weights.halves.slice(0, 0, 0) : weights.halves,
                  weights.stride / (plan.wide ? 8 : 1), weights.blocks, weights.rows,
                  bits_of_two_to_23, x, product.bias, product.bias_strides, product.out);
  };
  // A step takes 72 bytes or so for each thread: with more, 512 threads have too few registers.
  run_tuned(device, "quantized_matvec",
            {format_name("quantized_matmul", weights.format), product.x.dtype(), product.vectors(),
             weights.rows, weights.blocks * block_weights},
            {128, weights.format == BlockFormat::q4_0 ? 2U : 1U, 512}, other_schedules, launch);
}

}  // namespace wavekiln::ops
