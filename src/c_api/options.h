// The operations' options as C++ has them. A zero in C leaves C++'s own default in place.
#pragma once

#include <wavekiln/ops.h>

#include "c_api/handles.h"

namespace wavekiln::c_api {

BlockFormat block_format(WkBlockFormat format);

Output translate(const WkOptions& given);
GeluOptions translate(const WkGeluOptions& given);
ReduceOptions translate(const WkReduceOptions& given, std::int32_t axis);
LengthOptions translate(const WkLengthOptions& given, std::int32_t axis);
NormOptions translate(const WkNormOptions& given);
RopeOptions translate(const WkRopeOptions& given);
AttentionOptions translate(const WkAttentionOptions& given);
MatmulOptions translate(const WkMatmulOptions& given);
QuantizedMatmulOptions translate(const WkQuantizedMatmulOptions& given);
QuantizeScaledOptions translate(const WkQuantizeScaledOptions& given, std::int32_t axis);
Conv2dOptions translate(const WkConv2dOptions& given);
PoolOptions translate(const WkPoolOptions& given, Size2 window);
BatchNormOptions translate(const WkBatchNormOptions& given);

}  // namespace wavekiln::c_api
