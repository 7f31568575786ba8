// What GLSL, GLSL ES and WGSL share: the list of passes that leaves only what all of them have.
#pragma once

#include <vector>

#include "ir/evaluate.h"
#include "ir/module.h"

namespace wavekiln::passes {

/// What a target has beyond the least. The defaults are right for any target with atomics.
struct ShadingOptions {
  /// Without it a kernel that uses f64 is refused. With it u64 remains as a pair of words, which is
  /// only made and taken apart: `constant`, `bitcast` to and from f64, `convert` to and from u32,
  /// `bit_or`, and shifts whose count is the constant 32.
  bool f64 = false;
  /// Its own conversions of f16 keep denormals, infinities and NaNs, and round to even. Then u16
  /// and f16 remain, as bits that are only passed on: `convert` between u32 and u16, `bitcast`
  /// between u16 and f16, and `convert` between f16 and f32. The upper bits of such a u32 are zero.
  bool converts_f16 = false;
  /// It has `fma`, into which products and their sums are then fused.
  bool fma = false;
  /// `bit_count`, `leading_zeros` and `bit_reverse`, of u32.
  bool bit_operations = false;
  /// The dialect forbids the driver to reassociate (GLSL's `precise`), and can spell any constant.
  /// Otherwise f32 constants are finite, normal or +0, and the sums and products that a driver
  /// might regroup are hidden from it.
  bool precise = false;
  /// Without them, storing part of a word is a plain load and store of all of it, so the back end
  /// must run the threads that share a word one after the other.
  bool atomics = true;
  /// Shared arrays of narrow elements get a word for each, and so need no atomics, if all shared
  /// memory then fits in this.
  std::uint64_t max_shared_bytes = 0;
};

/// Where a parameter of a lowered kernel gets its value.
struct ParamSource {
  enum class Part : std::uint8_t {
    whole,  ///< A buffer, an image, a sampler, or the low word of a scalar's bits.
    high,   ///< The high word of a scalar's bits.
    zero,   ///< A u32 that is always 0, which the driver cannot know.
  };
  std::size_t param = 0;  ///< Among the parameters before the lowering.
  Part part = Part::whole;

  /// The word to pass for a scalar, given the bits of the argument for `param`.
  [[nodiscard]] std::uint32_t word(ir::Bits bits) const {
    if (part == Part::zero) return 0;
    return static_cast<std::uint32_t>(part == Part::high ? bits >> 32 : bits);
  }
};

/// Takes a thread-level kernel, after any `offset_buffers` and emulation of subgroups, and gives a
/// source for each of its parameters. Those that it had keep their places; u32 may follow them.
/// Throws `unsupported` for 64-bit atomics. Afterwards, apart from what `options` allows:
///
/// - Values are bool, u32, i32 and f32, and vectors of them; arithmetic takes scalars. Scalar
/// parameters are u32, i32
///   or f32.
/// - Memory is as `lower_memory_to_words` leaves it.
/// - No integer is divided by 0 or -1, `remainder` takes only u32, shift counts are below 32, and a
///   float that is converted to an integer is within its range. `negate`, `abs`, `min` and `max`
///   still take u32 and i32; `and`, `or`, `xor`, `not`, `equal` and `convert` still take bool.
/// - The functions of floats are sqrt, rsqrt, floor, ceil, trunc, rint and the four fast ones.
/// - No arithmetic has only constants for operands.
/// - No barrier is added or moved. Subgroup operations stay, on the types above.
std::vector<ParamSource> lower_for_shading(ir::Module& module, const ShadingOptions& options);

}  // namespace wavekiln::passes
