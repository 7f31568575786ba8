// The built-in operations for C.
#include "c_api/options.h"

using namespace wavekiln::c_api;
namespace wk = wavekiln;

namespace {

/// Calls `operation` with the value of the first operand and with the options, on their queue.
template <class Options, class Operation>
WkError* operate(const char* name, const WkTensor* first, const char* first_name,
                 const Options* options, WkTensor** result, const Operation& operation) noexcept {
  return guard(name, [&] {
    if (result != nullptr) *result = nullptr;
    const Options& given = options_or_defaults(options);
    if (result == nullptr && given.out == nullptr) refuse("result and options->out are both NULL");
    const wk::Tensor& operand = get(first, first_name);
    wk::Tensor made =
        run_on(operand.device(), given.queue, [&] { return operation(operand, given); });
    if (result != nullptr) *result = std::make_unique<WkTensor>(std::move(made)).release();
  });
}

using Unary = wk::Tensor(const wk::Tensor&, const wk::Output&);
using Binary = wk::Tensor(const wk::Tensor&, const wk::Tensor&, const wk::Output&);
using Reduction = wk::Tensor(const wk::Tensor&, const wk::ReduceOptions&);
using Norm = wk::Tensor(const wk::Tensor&, const wk::NormOptions&);
using Pool = wk::Tensor(const wk::Tensor&, wk::Size2, const wk::PoolOptions&);

WkError* unary(const char* name, Unary* operation, const WkTensor* a, const WkOptions* options,
               WkTensor** result) {
  return operate(name, a, "a", options, result,
                 [&](auto& first, auto& given) { return operation(first, translate(given)); });
}

WkError* binary(const char* name, Binary* operation, const WkTensor* a, const WkTensor* b,
                const WkOptions* options, WkTensor** result) {
  return operate(name, a, "a", options, result, [&](auto& first, auto& given) {
    return operation(first, get(b, "b"), translate(given));
  });
}

WkError* reduction(const char* name, Reduction* operation, const WkTensor* a, std::int32_t axis,
                   const WkReduceOptions* options, WkTensor** result) {
  return operate(name, a, "a", options, result, [&](auto& first, auto& given) {
    return operation(first, translate(given, axis));
  });
}

WkError* norm(const char* name, Norm* operation, const WkTensor* a, const WkNormOptions* options,
              WkTensor** result) {
  return operate(name, a, "a", options, result,
                 [&](auto& first, auto& given) { return operation(first, translate(given)); });
}

WkError* pool(const char* name, Pool* operation, const WkTensor* input, wk::Size2 window,
              const WkPoolOptions* options, WkTensor** result) {
  return operate(name, input, "input", options, result, [&](auto& first, auto& given) {
    return operation(first, window, translate(given, window));
  });
}

}  // namespace

WkError* wk_add(const WkTensor* a, const WkTensor* b, const WkOptions* options, WkTensor** result) {
  return binary(__func__, wk::add, a, b, options, result);
}

WkError* wk_sub(const WkTensor* a, const WkTensor* b, const WkOptions* options, WkTensor** result) {
  return binary(__func__, wk::sub, a, b, options, result);
}

WkError* wk_mul(const WkTensor* a, const WkTensor* b, const WkOptions* options, WkTensor** result) {
  return binary(__func__, wk::mul, a, b, options, result);
}

WkError* wk_div(const WkTensor* a, const WkTensor* b, const WkOptions* options, WkTensor** result) {
  return binary(__func__, wk::div, a, b, options, result);
}

WkError* wk_scale(const WkTensor* a, double factor, const WkOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::scale(first, factor, translate(given));
  });
}

WkError* wk_saxpy(double a, const WkTensor* x, const WkTensor* y, const WkOptions* options,
                  WkTensor** result) {
  return operate(__func__, x, "x", options, result, [&](auto& first, auto& given) {
    return wk::saxpy(a, first, get(y, "y"), translate(given));
  });
}

WkError* wk_copy(const WkTensor* a, const WkOptions* options, WkTensor** result) {
  return unary(__func__, wk::copy, a, options, result);
}

WkError* wk_fill(const WkTensor* target, WkDType type, const void* value, const WkQueue* queue) {
  return guard(__func__, [&] {
    const wk::Tensor& filled = get(target, "target");
    run_on(filled.device(), queue,
           [&] { with_number(type, value, [&](auto number) { wk::fill(filled, number); }); });
  });
}

WkError* wk_cast(const WkTensor* a, WkDType type, const WkOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::cast(first, dtypes.value_of(type), translate(given));
  });
}

WkError* wk_relu(const WkTensor* a, const WkOptions* options, WkTensor** result) {
  return unary(__func__, wk::relu, a, options, result);
}

WkError* wk_sigmoid(const WkTensor* a, const WkOptions* options, WkTensor** result) {
  return unary(__func__, wk::sigmoid, a, options, result);
}

WkError* wk_tanh(const WkTensor* a, const WkOptions* options, WkTensor** result) {
  return unary(__func__, wk::tanh, a, options, result);
}

WkError* wk_silu(const WkTensor* a, const WkOptions* options, WkTensor** result) {
  return unary(__func__, wk::silu, a, options, result);
}

WkError* wk_swiglu(const WkTensor* gate, const WkTensor* up, const WkOptions* options,
                   WkTensor** result) {
  return operate(__func__, gate, "gate", options, result, [&](auto& first, auto& given) {
    return wk::swiglu(first, get(up, "up"), translate(given));
  });
}

WkError* wk_gelu(const WkTensor* a, const WkGeluOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result,
                 [&](auto& first, auto& given) { return wk::gelu(first, translate(given)); });
}

WkError* wk_sum(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                WkTensor** result) {
  return reduction(__func__, wk::sum, a, axis, options, result);
}

WkError* wk_prod(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                 WkTensor** result) {
  return reduction(__func__, wk::prod, a, axis, options, result);
}

WkError* wk_max(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                WkTensor** result) {
  return reduction(__func__, wk::max, a, axis, options, result);
}

WkError* wk_min(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                WkTensor** result) {
  return reduction(__func__, wk::min, a, axis, options, result);
}

WkError* wk_argmax(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                   WkTensor** result) {
  return reduction(__func__, wk::argmax, a, axis, options, result);
}

WkError* wk_dot(const WkTensor* a, const WkTensor* b, int32_t axis, const WkReduceOptions* options,
                WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::dot(first, get(b, "b"), translate(given, axis));
  });
}

WkError* wk_cumsum(const WkTensor* a, int32_t axis, const WkOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::cumsum(first, {.axis = axis, .out = translate(given).out});
  });
}

WkError* wk_softmax(const WkTensor* a, int32_t axis, const WkOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::softmax(first, {.axis = axis, .out = translate(given).out});
  });
}

WkError* wk_transpose(const WkTensor* a, int32_t first, int32_t second, const WkOptions* options,
                      WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& operand, auto& given) {
    return wk::transpose(operand, {.first = first, .second = second, .out = translate(given).out});
  });
}

WkError* wk_normalize(const WkTensor* a, int32_t axis, const WkLengthOptions* options,
                      WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::normalize(first, translate(given, axis));
  });
}

WkError* wk_cosine_similarity(const WkTensor* a, const WkTensor* b, int32_t axis,
                              const WkLengthOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::cosine_similarity(first, get(b, "b"), translate(given, axis));
  });
}

WkError* wk_layer_norm(const WkTensor* a, const WkNormOptions* options, WkTensor** result) {
  return norm(__func__, wk::layer_norm, a, options, result);
}

WkError* wk_rms_norm(const WkTensor* a, const WkNormOptions* options, WkTensor** result) {
  return norm(__func__, wk::rms_norm, a, options, result);
}

WkError* wk_rope(const WkTensor* a, const WkRopeOptions* options, WkTensor** result) {
  return operate(__func__, a, "a", options, result,
                 [&](auto& first, auto& given) { return wk::rope(first, translate(given)); });
}

WkError* wk_embedding(const WkTensor* table, const WkTensor* indices, const WkOptions* options,
                      WkTensor** result) {
  return operate(__func__, table, "table", options, result, [&](auto& first, auto& given) {
    return wk::embedding(first, get(indices, "indices"), translate(given));
  });
}

WkError* wk_index_copy(const WkTensor* target, const WkTensor* indices, const WkTensor* source,
                       int32_t axis, const WkIndexOptions* options) {
  return guard(__func__, [&] {
    const wk::Tensor& to = get(target, "target");
    run_on(to.device(), options_or_defaults(options).queue, [&] {
      wk::index_copy(to, get(indices, "indices"), get(source, "source"), {.axis = axis});
    });
  });
}

WkError* wk_attention(const WkTensor* q, const WkTensor* k, const WkTensor* v,
                      const WkAttentionOptions* options, WkTensor** result) {
  return operate(__func__, q, "q", options, result, [&](auto& first, auto& given) {
    return wk::attention(first, get(k, "k"), get(v, "v"), translate(given));
  });
}

WkError* wk_matmul(const WkTensor* a, const WkTensor* b, const WkMatmulOptions* options,
                   WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::matmul(first, get(b, "b"), translate(given));
  });
}

WkError* wk_quantize(const WkTensor* a, WkBlockFormat format, const WkOptions* options,
                     WkTensor** result) {
  return operate(__func__, a, "a", options, result, [&](auto& first, auto& given) {
    return wk::quantize(first, block_format(format), translate(given));
  });
}

WkError* wk_dequantize(const WkTensor* blocks, WkBlockFormat format, const WkOptions* options,
                       WkTensor** result) {
  return operate(__func__, blocks, "blocks", options, result, [&](auto& first, auto& given) {
    return wk::dequantize(first, block_format(format), translate(given));
  });
}

WkError* wk_quantized_matmul(const WkTensor* x, const WkTensor* weights, WkBlockFormat format,
                             const WkQuantizedMatmulOptions* options, WkTensor** result) {
  return operate(__func__, x, "x", options, result, [&](auto& first, auto& given) {
    return wk::quantized_matmul(first, get(weights, "weights"), block_format(format),
                                translate(given));
  });
}

WkError* wk_quantize_scaled(const WkTensor* a, WkDType type, int32_t axis,
                            const WkQuantizeScaledOptions* options, WkTensor** values,
                            WkTensor** scale) {
  return guard(__func__, [&] {
    for (WkTensor** result : {values, scale}) {
      if (result != nullptr) *result = nullptr;
    }
    const WkQuantizeScaledOptions& given = options_or_defaults(options);
    if (values == nullptr && given.out == nullptr) refuse("values and options->out are both NULL");
    if (scale == nullptr && given.scale_out == nullptr) {
      refuse("scale and options->scale_out are both NULL");
    }
    const wk::Tensor& operand = get(a, "a");
    const wk::ScaledTensor made = run_on(operand.device(), given.queue, [&] {
      return wk::quantize_scaled(operand, dtypes.value_of(type), translate(given, axis));
    });
    auto first = std::make_unique<WkTensor>(made.values);
    if (scale != nullptr) *scale = new WkTensor(made.scale);
    if (values != nullptr) *values = first.release();
  });
}

WkError* wk_conv2d(const WkTensor* input, const WkTensor* weight, const WkConv2dOptions* options,
                   WkTensor** result) {
  return operate(__func__, input, "input", options, result, [&](auto& first, auto& given) {
    return wk::conv2d(first, get(weight, "weight"), translate(given));
  });
}

WkError* wk_max_pool2d(const WkTensor* input, uint64_t window_height, uint64_t window_width,
                       const WkPoolOptions* options, WkTensor** result) {
  return pool(__func__, wk::max_pool2d, input, {window_height, window_width}, options, result);
}

WkError* wk_avg_pool2d(const WkTensor* input, uint64_t window_height, uint64_t window_width,
                       const WkPoolOptions* options, WkTensor** result) {
  return pool(__func__, wk::avg_pool2d, input, {window_height, window_width}, options, result);
}

WkError* wk_batch_norm(const WkTensor* input, const WkBatchNormOptions* options,
                       WkTensor** result) {
  return operate(__func__, input, "input", options, result,
                 [&](auto& first, auto& given) { return wk::batch_norm(first, translate(given)); });
}
