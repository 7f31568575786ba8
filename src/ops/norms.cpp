// Softmax and the norms: their operands and outputs.
#include <wavekiln/ops/layers.h>

#include "ops/rescale_lines.h"
#include "ops/working_type.h"

namespace wavekiln {
namespace {

using ops::Rescaling;

/// A tensor with no axes counts as one line of one element.
std::size_t line_axis(std::string_view operation, const Shape& shape, int axis) {
  return shape.rank() == 0 && (axis == 0 || axis == -1) ? 0
                                                        : ops::find_axis(operation, shape, axis);
}

ops::Result like_input(std::string_view operation, std::vector<ops::Input> inputs,
                       const std::optional<Tensor>& out) {
  const Tensor& a = *inputs[0].tensor;
  // Only a barrier keeps a line from being written while other threads still measure it.
  const bool in_place = ops::common_device(operation, inputs).info().capabilities.barriers;
  return {operation,     std::move(inputs), ops::fraction_type(a.dtype()), a.shape(), out,
          ops::any_view, in_place};
}

Tensor rescaled(const ops::RescaleWork& work, const std::optional<Tensor>& out) {
  return ops::produce(like_input(work.operation, {{"a", work.a}}, out),
                      [&](const Tensor& target) { ops::rescale_lines(work, target); });
}

void check_residual_out(std::string_view operation, const Tensor& a, const NormOptions& options) {
  if (!options.residual_out) return;
  const Tensor& sum = *options.residual_out;
  ops::common_device(operation, {{"a", a}, {"residual_out", sum}});
  if (!options.residual) {
    fail(ErrorCode::invalid_argument, "{}: residual_out is given, but no residual", operation);
  }
  const DType type = ops::fraction_type(a.dtype());
  if (sum.dtype() != type || sum.shape() != a.shape()) {
    fail(ErrorCode::invalid_argument, "{}: the sum is {} {}, but residual_out is {} {}", operation,
         to_string(a.shape()), to_string(type), to_string(sum.shape()), to_string(sum.dtype()));
  }
  if (options.out && sum.size() != 0 && sum.is_same_view(*options.out)) {
    fail(ErrorCode::invalid_argument, "{}: out and residual_out are the same tensor", operation);
  }
}

Tensor norm(std::string_view operation, Rescaling rescaling, const Tensor& a,
            const NormOptions& options) {
  const std::size_t axis = line_axis(operation, a.shape(), -1);
  const ops::Input weight{"weight", options.weight};
  const ops::Input bias{"bias", options.bias};
  const ops::Input residual{"residual", options.residual};
  const Shape line{a.shape().rank() == 0 ? 1 : a.shape()[axis]};
  ops::require_broadcast(operation, weight, line);
  ops::require_broadcast(operation, bias, line);
  ops::require_broadcast(operation, residual, a.shape());
  ops::require_epsilon(operation, options.epsilon);
  check_residual_out(operation, a, options);

  const std::vector<ops::Input> inputs{{"a", a}, weight, bias, residual};
  ops::RescaleWork work{operation,       rescaling,     a,           axis,
                        options.epsilon, weight.tensor, bias.tensor, residual.tensor};
  return ops::produce(like_input(operation, inputs, options.out), [&](const Tensor& out) {
    if (!options.residual_out) return ops::rescale_lines(work, out);
    ops::produce(like_input(operation, inputs, options.residual_out), [&](const Tensor& sum) {
      work.residual_out = &sum;
      ops::rescale_lines(work, out);
    });
  });
}

}  // namespace

Tensor softmax(const Tensor& a, const AxisOptions& options) {
  return rescaled({"softmax", Rescaling::softmax, a, line_axis("softmax", a.shape(), options.axis)},
                  options.out);
}

Tensor normalize(const Tensor& a, const LengthOptions& options) {
  ops::require_epsilon("normalize", options.epsilon);
  return rescaled({"normalize", Rescaling::unit_length, a,
                   line_axis("normalize", a.shape(), options.axis), options.epsilon},
                  options.out);
}

Tensor layer_norm(const Tensor& a, const NormOptions& options) {
  return norm("layer_norm", Rescaling::layer_norm, a, options);
}

Tensor rms_norm(const Tensor& a, const NormOptions& options) {
  return norm("rms_norm", Rescaling::rms_norm, a, options);
}

}  // namespace wavekiln
