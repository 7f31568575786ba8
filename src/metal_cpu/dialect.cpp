#include "metal_cpu/dialect.h"

#include <map>

#include "support/format.h"

namespace wavekiln::metal_cpu {

const lockstep::Language& language_for(const Dialect& dialect) {
  static std::mutex mutex;
  static std::map<Dialect, lockstep::Language> languages;
  const std::scoped_lock lock(mutex);
  const auto [found, is_new] = languages.try_emplace(dialect);
  lockstep::Language& language = found->second;
  if (!is_new) return language;
  language.kind = "clcpp";
  language.flags = {"-cl-std=clc++2021",
                    "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64",
                    "-cl-single-precision-constant",
                    "-fdeclspec",
                    "-fwrapv",
                    text("-D__METAL_VERSION__={}", dialect.version)};
  if (dialect.matrices) language.flags.emplace_back("-D__HAVE_SIMDGROUP_MATRIX__");
  if (dialect.fast_math) language.flags.emplace_back("-D__FAST_MATH__");
  language.prelude =
#include <stdlib.inc>
      ;
  language.collectives = {"threadgroup_barrier", "simdgroup_barrier", "simdgroup_store",
                          "simdgroup_multiply", "simdgroup_multiply_accumulate"};
  for (const char* name : {"sum",
                           "product",
                           "min",
                           "max",
                           "and",
                           "or",
                           "xor",
                           "prefix_inclusive_sum",
                           "prefix_exclusive_sum",
                           "prefix_inclusive_product",
                           "prefix_exclusive_product",
                           "ballot",
                           "active_threads_mask",
                           "any",
                           "all",
                           "is_first",
                           "shuffle",
                           "shuffle_xor",
                           "shuffle_up",
                           "shuffle_down",
                           "broadcast",
                           "broadcast_first"}) {
    language.collectives.push_back(text("simd_{}", name));
  }
  return language;
}

}  // namespace wavekiln::metal_cpu
