// The list of passes.
#include "simd/lower.h"

#include "passes/expand_math.h"
#include "passes/guard_arithmetic.h"
#include "passes/lower_half.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "passes/widen_factors.h"
#include "simd/arithmetic.h"
#include "simd/lower_threads.h"
#include "simd/prefetch_streams.h"
#include "simd/tiles/lower_tiles.h"

namespace wavekiln::simd {

void lower(ir::Module& module, const Options& options) {
  if (module.level == ir::Level::tile) {
    passes::widen_float8_factors(module, DType::f32);
    lower_tiles(module, options.target, options.overlap);
    passes::promote_variables(module);
  } else {
    lower_threads(module, options.target, options.lengths);
  }
  passes::simplify(module);
  passes::widen_half_arithmetic(module);
  passes::lower_half_to_bits(module, DType::bf16);
  if (!options.target.converts_f16) passes::lower_half_to_bits(module, DType::f16);
  passes::guard_arithmetic(module);
  cheapen_arithmetic(module, options.target);
  passes::expand_math(module, [](ir::Op, DType) { return true; });
  passes::expand_fast_math(module);
  if (!options.target.has_fma) widen_fma(module);
  passes::simplify(module);
  prefetch_streams(module);
}

}  // namespace wavekiln::simd
