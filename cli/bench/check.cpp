// Compares a result with the operation's float64 reference.
#include "cli/bench/check.h"

#include <cmath>

#include "cli/bench/references.h"
#include "support/error.h"

namespace wavekiln::cli {
namespace {

/// The step between the smallest numbers, or the smallest that no device flushes to zero.
double smallest_step(DType type) {
  if (!is_float(type)) return 0;
  return type == DType::f16 ? 0x1p-24 : type == DType::f64 ? 0x1p-1022 : 0x1p-126;
}

}  // namespace

void check_result(const Problem& problem, const Array& result) {
  if (result.type != problem.result_type() || result.shape != problem.result_shape) {
    fail(ErrorCode::internal, "wrong result: it is {} {}, not {} {}", to_string(result.shape),
         to_string(result.type), to_string(problem.result_shape), to_string(problem.result_type()));
  }
  const auto expect = [&](std::size_t index, double value, double slack) {
    const double tolerance =
        epsilon_of(result.type) * std::abs(value) + slack + smallest_step(result.type);
    if (!(std::abs(result[index] - value) <= tolerance)) {
      fail(ErrorCode::internal, "wrong result: element {} is {}, not {} within {:.2g}", index,
           result[index], value, tolerance);
    }
  };
  problem.workload->reference(problem, expect);
}

}  // namespace wavekiln::cli
