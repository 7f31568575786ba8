// Seeded kernels that use the whole thread level, and whose results no device may disagree on.
//
// They have no race, read nothing unwritten, stay within bounds, and all threads reach each
// barrier. Integers come out exactly. A float never steers a branch or an index, and comes out
// within `float_tolerance`.
#pragma once

#include <wavekiln/device_info.h>

#include <optional>
#include <string>
#include <vector>

#include "ir/module.h"

namespace wavekiln::test {

/// The contents of each parameter's buffer, or one word for a scalar.
using Buffers = std::vector<std::vector<std::uint32_t>>;

struct RandomKernel {
  ir::Module module;
  ir::Size3 groups{2, 1, 1};
  Buffers buffers;
  std::vector<DType> scalars;  ///< What each buffer is made of.
};

/// A seed gives the same kernel on any host; multiples of 20 give larger ones, and of 100 the
/// largest. With a subgroup size of 0 it uses no subgroups.
RandomKernel random_kernel(unsigned seed, std::uint32_t subgroup_size = 32);
/// One within the capabilities and the shared memory of `device`, with f64 only if it has that.
RandomKernel random_kernel(unsigned seed, const DeviceInfo& device);

/// How far two devices' f32 and f64 results may be apart, in units of the type's epsilon. No result
/// is larger than 2. The 16-bit floats must be equal, apart from denormals of bf16.
inline constexpr double float_tolerance = 64;

/// Describes the first element in which two runs of `kernel` differ by more than they may.
std::optional<std::string> find_difference(const RandomKernel& kernel, const Buffers& expected,
                                           const Buffers& actual);

}  // namespace wavekiln::test
