// Random computations on the values of a pool. Each adds its result to the pool.
#pragma once

#include "random/kernels/pool.h"

namespace wavekiln::test {

Value integer_arithmetic(Pool& pool);
Value float_arithmetic(Pool& pool);
Value subgroup_operation(Pool& pool, ir::ValueId local_index);
/// An integer that is exact although it comes from floats. It stays out of the pool.
ir::ValueId integer_from_floats(Pool& pool);

}  // namespace wavekiln::test
