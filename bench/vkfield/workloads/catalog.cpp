#include "workload.h"

// Each is defined in a file of this folder.
SetUp transpose, bitonic_sort, fft, blocked_matmul;
SetUp sparse_product, binary_search, particles, quantized_product, sha256;
SetUp life, median, ray_march;

std::span<const Workload> all_workloads() {
  static constexpr Workload kWorkloads[]{
      {"transpose", "compute", transpose},
      {"bitonic_sort", "compute", bitonic_sort},
      {"fft", "compute", fft},
      {"blocked_matmul", "compute", blocked_matmul},
      {"sparse_product", "compute", sparse_product},
      {"binary_search", "compute", binary_search},
      {"particles", "compute", particles},
      {"quantized_product", "compute", quantized_product},
      {"sha256", "compute", sha256},
      {"life", "compute", life},
      {"median", "compute", median},
      {"ray_march", "compute", ray_march},
  };
  return kWorkloads;
}
