// Describes a product of tensors in cuBLAS's terms.
#include "ops/cublas_provider.h"

#include <wavekiln/device.h>

#include "support/error.h"

namespace wavekiln::ops {

void multiply_with_cublas(const Tensor& /*a*/, const Tensor& /*b*/, const Tensor& c,
                          bool /*tf32*/) {
  fail(ErrorCode::unsupported, "matmul: cuBLAS cannot be used on {}", c.device().info().id);
}

}  // namespace wavekiln::ops
