// A few vectors times packed weights on a CPU. A workgroup is one vector register wide, and its
// lanes take neighbouring bytes of one block, so that every load is a plain run.
#include <wavekiln/tune.h>

#include <deque>

#include "ops/quantized_product.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

/// A workgroup's results are `rows` by `vectors`.
struct Plan {
  BlockFormat format;
  Activation activation;
  std::uint32_t rows;
  std::uint32_t vectors;
  auto operator<=>(const Plan&) const = default;
};

auto make_kernel(const Plan& plan) {
  const auto body = [plan](Span<const std::int8_t> bytes, Span<const std::uint16_t> halves,
                           Word stride, Word blocks, Word rows, Word vectors, Span<const float> x,
                           Span<const Any> bias, Val<Vec2u> bias_strides, Span<Any> out) {
    const auto lanes = static_cast<std::uint32_t>(group_size().x);
    // Rows lie far apart, so that each place in the workgroups reads one long run of memory.
    const auto row_at = [&](Word r) { return r * group_count().y + group_id().y; };
    const auto row = [&](std::uint32_t r) { return min(row_at(r), rows - 1U); };
    const auto vector = [&](std::uint32_t v) {
      return min(group_id().x * plan.vectors + v, vectors - 1U);
    };
    std::deque<Var<float>> totals;
    for (std::uint32_t i = 0; i < plan.rows * plan.vectors; ++i) totals.emplace_back(0.F);
    for (auto block : range(blocks)) {
      for (std::uint32_t r = 0; r < plan.rows; ++r) {
        const Word first = row(r) * stride + block * block_halves(plan.format);
        const Val<float> scale = from_f16_bits(cast<std::uint32_t>(halves[first]));
        const std::vector<Val<float>> codes =
            lane_codes(plan.format, bytes, first, local_index(), lanes);
        for (std::uint32_t v = 0; v < plan.vectors; ++v) {
          const Word start = (vector(v) * blocks + block) * block_weights + local_index();
          Var<float>& total = totals[r * plan.vectors + v];
          // The scale goes to the codes, which all vectors share, or to the sums if those are
          // fewer.
          if (plan.vectors > codes.size()) {
            for (std::uint32_t i = 0; i < codes.size(); ++i)
              total += codes[i] * scale * x[start + i * lanes];
          } else {
            Var<float> sum = codes[0] * x[start];
            for (std::uint32_t i = 1; i < codes.size(); ++i) sum += codes[i] * x[start + i * lanes];
            total += sum * scale;
          }
        }
      }
    }
    const Shared<float> sums(totals.size());
    for (std::uint32_t i = 0; i < totals.size(); ++i) {
      const Val<float> sum = subgroup_sum(totals[i]);
      WK_IF (local_index() == 0U) {
        sums[i] = sum;
      }
    }
    barrier();
    for (auto i : range(local_index(), sums.size(), lanes)) {
      const Word r = row_at(i / plan.vectors);
      const Word v = group_id().x * plan.vectors + i % plan.vectors;
      WK_IF ((r < rows) & (v < vectors)) {
        out.store(v * rows + r, finish_sum(sums[i], v, r, bias, bias_strides, plan.activation));
      }
    }
  };
  return Kernel("quantized_matvec", body);
}

}  // namespace

void sweep_blocks(const QuantizedProduct& product) {
  const Device device = product.x.device();
  const Packed& weights = product.weights;
  const Tensor x = converted(product.x, DType::f32).contiguous();
  const std::uint32_t lanes = std::min(device.info().subgroup_size, most_lanes);
  const auto launch = [&](const Schedule& schedule) {
    const Plan plan{weights.format, product.activation, schedule[0], schedule[1]};
    const Extent groups{ceil_div(product.vectors(), plan.vectors),
                        ceil_div(weights.rows, plan.rows)};
    device.launch(kernel_for(plan, [&] { return make_kernel(plan); }), Groups{groups, lanes},
                  weights.halves.reinterpret(DType::i8), weights.halves, weights.stride,
                  weights.blocks, weights.rows, product.vectors(), x, product.bias,
                  product.bias_strides, product.out);
  };
  // With 16 lanes come 32 registers, and with fewer 16. Half of them hold totals.
  const auto together = static_cast<std::uint32_t>(
      ceil_div(product.vectors(), ceil_div(product.vectors(), lanes == most_lanes ? 8U : 4U)));
  const auto others = [&] {
    return std::vector<Schedule>{
        {1, together}, {2, together}, {4, together}, {2, ceil_div(together, 2U)}};
  };
  run_tuned(device, "quantized_matvec",
            {format_name("quantized_matmul", weights.format), product.vectors(), weights.rows,
             weights.blocks * block_weights},
            {together == 1 ? 4U : 2U, together}, others, launch);
}

}  // namespace wavekiln::ops
