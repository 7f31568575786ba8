// A few vectors times packed weights on a GPU, where each weight is read once and may cost about
// three instructions.
//
// Two blocks are a whole, odd number of words. A thread keeps the 64 elements of x that go with one
// such pair in registers, and takes that pair from each of its rows. The workgroup fetches rows in
// 16-byte pieces, some steps ahead, and deals them out through shared memory, whose banks an odd
// stride never makes collide.
#include <wavekiln/tune.h>

#include <bit>
#include <deque>

#include "ops/quantized_product.h"
#include "support/host.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

constexpr std::uint32_t pair_weights = 2 * block_weights;
/// Threads that share the first level of a row's sum.
constexpr std::uint32_t ways = 8;
constexpr std::uint32_t bits_of_two_to_23 = 0x4B000000;

struct Plan {
  BlockFormat format;
  DType x_type;
  Activation activation;
  bool wide;              ///< Rows are runs of aligned 16-byte pieces.
  std::uint32_t vectors;  ///< Of x, for a workgroup.
  std::uint32_t across;   ///< Threads along a row.
  std::uint32_t down;     ///< Rows side by side.
  std::uint32_t each;     ///< Rows for a thread in one step.
  std::uint32_t ahead;    ///< Steps in flight.
  std::uint32_t steps;
  std::uint32_t mode;
  auto operator<=>(const Plan&) const = default;

  [[nodiscard]] std::uint32_t threads() const { return across * down; }
  [[nodiscard]] std::uint32_t step_rows() const { return down * each; }
  [[nodiscard]] std::uint32_t group_rows() const { return step_rows() * steps; }
  [[nodiscard]] std::uint32_t pair_words() const { return block_halves(format); }
  [[nodiscard]] std::uint32_t stage_words() const { return step_rows() * across * pair_words(); }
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
        units_(plan.stage_words() / unit_),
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

/// The 64 elements from block `block` on.
Floats load_pair(const Span<const Vec4u>& x, DType type, Word block) {
  const auto pieces = static_cast<std::uint32_t>(block_weights * size_of(type) / 16);
  Floats values;
  for (std::uint32_t i = 0; i < 2 * pieces; ++i) {
    const Val<Vec4u> piece = x[min(block * pieces + i, x.size() - 1U)];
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
  }
  return values;
}

/// The code at bit `shift` of `half`, exactly. It is left where it lies, under the exponent that
/// makes its lowest bit count 1. `two_to_23` is no constant because one instruction can mask and
/// merge only if one of its two patterns is in a register.
Val<float> code_at(BlockFormat format, Word half, std::uint32_t shift, Word two_to_23) {
  const bool narrow = format == BlockFormat::q4_0;
  const Word pattern = two_to_23 + ((narrow ? 0U : 128U << shift) - (shift << 23));
  const auto zero = static_cast<float>((1U << (23 - shift)) + (narrow ? 8 : 128));
  return bit_cast<float>((half & ((narrow ? 15U : 255U) << shift)) ^ pattern) - zero;
}

/// Adds the pair of blocks at word `first` of the stage, times each vector, to `totals`.
void add_pair(const Plan& plan, const Shared<std::uint32_t>& stage, Word first,
              const std::vector<Floats>& x, Word blocks_left, Word two_to_23,
              std::deque<Var<float>>& totals, const Floats& offsets) {
  std::vector<Word> halves;
  for (std::uint32_t i = 0; i < plan.pair_words(); ++i) {
    const Word word = stage[first + i];
    halves.push_back(word);
    halves.push_back(word >> 16U);
  }
  const std::uint32_t bits = plan.format == BlockFormat::q4_0 ? 4 : 8;
  for (std::uint32_t block = 0; block < 2; ++block) {
    const auto own = std::span(halves).subspan(block * plan.pair_words(), plan.pair_words());
    std::deque<Var<float>> sums;
    for (std::uint32_t v = 0; v < plan.vectors; ++v) plan.mode == 0 ? sums.emplace_back(-0.F) : sums.emplace_back(offsets[block]);
    for (std::uint32_t i = 0; i + 1 < own.size(); ++i) {
      for (std::uint32_t shift = 0; shift < 16; shift += bits) {
        const std::uint32_t hh = block * plan.pair_words() + i + 1; //X
        const std::uint32_t by = hh % 2 * 16 + shift / 8 * 8; //X
        const Val<float> code =
            plan.mode == 1 ? bit_cast<float>(((by < 15 ? halves[hh / 2 * 2] << (15 - by) : halves[hh / 2 * 2] >> (by - 15)) & (15U << (15 + shift % 8))) | (two_to_23 - ((15 + shift % 8) << 23))) : //X
            plan.mode == 2 ? bit_cast<float>(own[i + 1] & (15U << shift)) : //X
            code_at(plan.format, own[i + 1], shift, two_to_23);
        const std::uint32_t index = block * block_weights + 2 * i + shift / 8 + shift % 8 * 4;
        for (std::uint32_t v = 0; v < plan.vectors; ++v) sums[v] = fma(code, x[v][index], sums[v]);
      }
    }
    const Val<float> scale = from_f16_bits(own[0]) * (plan.mode == 2 ? 0x1p49F : 1.F);
    for (std::uint32_t v = 0; v < plan.vectors; ++v) {
      totals[v] = select(block < blocks_left, fma(scale, sums[v], totals[v]), totals[v]);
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
    std::deque<Fetch> fetches;
    for (std::uint32_t i = 0; i < plan.ahead; ++i) {
      fetches.emplace_back(plan, source).start(first_row + i * plan.step_rows(), part);
    }
    const Word block = min((part * plan.across + column) * 2U, blocks);
    std::vector<Floats> held;
    for (std::uint32_t v = 0; v < plan.vectors; ++v) {
      held.push_back(load_pair(x, plan.x_type, (group_id().y * plan.vectors + v) * blocks + block));
    }
    Floats offsets; //X
    if (plan.mode != 0) { //X
      Floats scaled; //X
      for (std::uint32_t b = 0; b < 2; ++b) { //X
        Var<float> o = 0.F; //X
        for (std::uint32_t i = 0; i < 32; ++i) { //X
          o = fma(held[0][b * 32 + i], plan.mode == 2 ? -0x1p-46F : i < 16 ? -264.F : -24.F, o); //X
          scaled.push_back(held[0][b * 32 + i] * (0x1p100F / float(1 << (i % 2 * 8 + i / 16 * 4)))); //X
        } //X
        offsets.push_back(o); //X
      } //X
      if (plan.mode == 2) { held.clear(); held.push_back(scaled); } //X
    } //X
    const auto take_step = [&](Word step, Fetch& fetch) {
      barrier();
      fetch.finish(stage);
      WK_IF (step + plan.ahead < plan.steps) {
        fetch.start(first_row + (step + plan.ahead) * plan.step_rows(), part);
      }
      barrier();
      for (std::uint32_t i = 0; i < plan.each; ++i) {
        const Word row = lane_row + i * plan.down;
        std::deque<Var<float>> totals;
        for (std::uint32_t v = 0; v < plan.vectors; ++v) {
          totals.emplace_back(0.F);
          WK_IF (part != 0U) { totals[v] = sums[place(step * plan.step_rows() + row, v)]; }
        }
        add_pair(plan, stage, (row * plan.across + column) * plan.pair_words(), held, blocks - block,
                 two_to_23, totals, offsets);
        for (std::uint32_t v = 0; v < plan.vectors; ++v) {
          sums[place(step * plan.step_rows() + row, v)] = totals[v];
        }
      }
    };
    for (auto turn : range(ceil_div(plan.steps, plan.ahead))) {
      for (std::uint32_t i = 0; i < plan.ahead; ++i) {
        const Word step = turn * plan.ahead + i;
        WK_IF (step < plan.steps) { take_step(step, fetches[i]); }
      }
    }
  }
}

auto make_kernel(const Plan& plan) {
  return Kernel("quantized_matvec", [plan](Span<const Vec4u> pieces,
                                           Span<const std::uint16_t> halves, Word stride,
                                           Word blocks, Word rows, Word two_to_23,
                                           Span<const Vec4u> x, Span<const Any> bias,
                                           Val<Vec2u> bias_strides, Span<Any> out) {
    const Shared<float> sums(plan.sums());
    sum_shares(plan, {pieces, halves, stride}, x, blocks, two_to_23, sums);
    const auto add_up = [&](Word first, std::uint32_t count, std::uint32_t step) -> Val<float> {
      Var<float> total = sums[first];
      for (std::uint32_t i = 1; i < count; ++i) total += sums[first + i * step];
      return total;
    };
    const std::uint32_t results = plan.group_rows() * plan.vectors;
    barrier();
    for (auto job : range(local_index(), results * ways, plan.threads())) {
      const Word first = job / ways * plan.sums_pitch() + job % ways;
      sums[first] = add_up(first, plan.across / ways, ways);
    }
    barrier();
    for (auto result : range(local_index(), results, plan.threads())) {
      const Word row = group_id().x * plan.group_rows() + result / plan.vectors;
      const Word vector = group_id().y * plan.vectors + result % plan.vectors;
      WK_IF ((row < rows) & (vector * rows < out.size())) {
        const Val<float> sum = add_up(result * plan.sums_pitch(), ways, 1);
        out.store(vector * rows + row,
                  finish_sum(sum, vector, row, bias, bias_strides, plan.activation));
      }
    }
  });
}

/// A schedule is the least threads in a workgroup, `each`, `ahead`, and the threads for each
/// multiprocessor among which the rows are shared out.
Plan make_plan(const QuantizedProduct& product, const DeviceInfo& device, const Schedule& schedule) {
  const Packed& weights = product.weights;
  const std::uint64_t pairs = ceil_div(weights.blocks, 2U);
  const std::uint32_t most = std::min({device.max_group_threads, device.max_shared_bytes / 128, 256U});
  const std::uint64_t share = ceil_div(pairs, ceil_div(pairs, std::bit_floor(most)));
  Plan plan{.format = weights.format,
            .x_type = product.x.dtype(),
            .activation = product.activation,
            .wide = weights.halves.alignment() == 16 && weights.stride % 8 == 0 &&
                    weights.blocks % 8 == 0,
            .vectors = product.vectors() > 1 ? 2U : 1U,
            .across = static_cast<std::uint32_t>(
                share < 32 ? std::max<std::uint64_t>(std::bit_ceil(share), ways) : round_up(share, 32)),
            .each = schedule[1],
            .mode = schedule.size() > 4 ? schedule[4] : 0};
  plan.down = std::max(std::min(schedule[0], most) / plan.across, 1U);
  const std::uint64_t units = device.compute_units != 0 ? device.compute_units : 32;
  const std::uint64_t groups = units * std::max(schedule[3] / plan.vectors / plan.threads(), 1U);
  const auto rows = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(ceil_div(weights.rows, groups * plan.down), 32));
  plan.each = std::min(plan.each, rows);
  plan.steps = ceil_div(rows, plan.each);
  while (4 * (plan.stage_words() + plan.sums()) > device.max_shared_bytes &&
         plan.each * plan.steps > 1) {
    std::uint32_t& larger =
        plan.each > 1 && (plan.steps == 1 || plan.stage_words() > plan.sums()) ? plan.each : plan.steps;
    larger = ceil_div(larger, 2U);
  }
  plan.ahead = std::min(schedule[2], plan.steps);
  return plan;
}

std::vector<Schedule> other_schedules() {
  std::vector<Schedule> all;
  for (const std::uint32_t threads : {64, 128}) {
    for (const std::uint32_t resident : {256, 384, 512}) {
      for (const auto& [each, ahead] : {std::pair{1U, 2U}, {2U, 1U}, {2U, 2U}, {4U, 1U}}) {
        all.push_back({threads, each, ahead, resident});
      }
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
    device.launch(kernel_for(plan, [&] { return make_kernel(plan); }), Groups{groups, plan.threads()},
                  plan.wide ? weights.halves.reinterpret(DType::u32) : x.view(0, 0),
                  plan.wide ? weights.halves.view(0, 0) : weights.halves,
                  weights.stride / (plan.wide ? 8 : 1), weights.blocks, weights.rows,
                  bits_of_two_to_23, x, product.bias, product.bias_strides, product.out);
  };
  if (const auto e = environment("QS")) { Schedule s(5); std::sscanf(e->c_str(), "%u,%u,%u,%u,%u", &s[0], &s[1], &s[2], &s[3], &s[4]); return launch(s); } //X
  run_tuned(device, "quantized_matvec",
            {format_name("quantized_matmul", weights.format), product.x.dtype(), product.vectors(),
             weights.rows, weights.blocks * block_weights},
            {64, 2, 2, 448}, other_schedules, launch);
}

}  // namespace wavekiln::ops
