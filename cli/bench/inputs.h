// The packed weights among a problem's inputs, read on the host.
#pragma once

#include "cli/bench/cases.h"

namespace wavekiln::cli {

inline constexpr std::size_t block_weights = 32;
/// Of the format that `arguments` names.
std::size_t block_bytes(const Arguments& arguments);

/// One row of a quantized product's weights.
std::vector<double> unpacked_row(const Problem& problem, std::size_t row);
/// All rows, in the problem's type, which holds them exactly.
Array unpacked_weights(const Problem& problem);

}  // namespace wavekiln::cli
