// Puts a problem's inputs on a device.
#include "cli/bench/resident.h"

namespace wavekiln::cli {

ResidentProblem::ResidentProblem(const Problem& problem, const Device& device)
    : operation_(find_operation(problem.workload->name)), calls_(problem.lap.calls) {
  std::vector<Tensor> tensors;
  for (const Array& input : problem.inputs) tensors.push_back(upload(device, input));
  // As in BLAS, saxpy works in place. Zeros cannot be a right answer that was left in the memory.
  std::optional<Tensor> out;
  if (!problem.is("saxpy")) out = device.zeros(problem.result_type(), problem.result_shape);

  while (sets_.size() < problem.lap.sets) {
    Call call{problem.arguments};
    for (const Tensor& first : tensors) {
      const Tensor own = sets_.empty() ? first : device.empty(first.dtype(), first.shape());
      if (!sets_.empty()) own.copy_from(first);
      if (call.inputs.size() < operation_.inputs.size()) {
        call.inputs.push_back(own);
      } else {
        call.named[problem.workload->named_input] = own;
      }
    }
    call.out = out.value_or(call.inputs.back());
    sets_.push_back(std::move(call));
  }
}

}  // namespace wavekiln::cli
