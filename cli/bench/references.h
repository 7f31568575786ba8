// Each workload in plain float64 on the host. Of a small result they give every element, and of a
// large one a sample that covers it, edges included.
#pragma once

#include "cli/bench/cases.h"

namespace wavekiln::cli {

/// The step from 1 to the next number; 0 for integers.
double epsilon_of(DType type);

void reference_copy(const Problem& problem, const Expect& expect);
/// `add` or `saxpy`.
void reference_scaled_sum(const Problem& problem, const Expect& expect);
void reference_gelu(const Problem& problem, const Expect& expect);
/// `sum` of one input, or `dot` of two.
void reference_sum_of_products(const Problem& problem, const Expect& expect);
void reference_cumsum(const Problem& problem, const Expect& expect);
void reference_softmax(const Problem& problem, const Expect& expect);
/// `rms_norm` or `layer_norm`.
void reference_norm(const Problem& problem, const Expect& expect);
/// With packed weights too.
void reference_matmul(const Problem& problem, const Expect& expect);
void reference_attention(const Problem& problem, const Expect& expect);
void reference_conv2d(const Problem& problem, const Expect& expect);

}  // namespace wavekiln::cli
