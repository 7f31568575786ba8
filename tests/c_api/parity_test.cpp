// Each operation and each of its options gives the same bytes from C as from C++, and each
// description the same values.
#include <gtest/gtest.h>
#include <wavekiln/c_api.h>
#include <wavekiln/wavekiln.h>

#include <numbers>
#include <random>
#include <set>

namespace {

namespace wk = wavekiln;
using wk::DType;

void ok(WkError* error) {
  if (error == nullptr) return;
  const std::string message = wk_error_message(error);
  wk_error_release(error);
  throw std::runtime_error(message);
}

WkDType in_c(DType type) { return static_cast<WkDType>(type) + WK_DTYPE_BOOL; }

struct Contents {
  WkDType type;
  std::vector<std::uint64_t> shape;
  std::vector<std::byte> bytes;

  bool operator==(const Contents&) const = default;
};

Contents contents_of(const wk::Tensor& tensor) {
  Contents contents{in_c(tensor.dtype()), {tensor.shape().begin(), tensor.shape().end()}};
  contents.bytes.resize(tensor.size() * size_of(tensor.dtype()));
  tensor.download_bytes(contents.bytes);
  return contents;
}

Contents contents_of(const WkTensor* tensor) {
  const std::uint64_t* shape = wk_tensor_shape(tensor);
  Contents contents{wk_tensor_dtype(tensor), {shape, shape + wk_tensor_rank(tensor)}};
  contents.bytes.resize(wk_tensor_size(tensor) * wk_dtype_size(contents.type));
  ok(wk_tensor_download(tensor, contents.bytes.data(), contents.bytes.size(), nullptr));
  return contents;
}

using CTensor = std::unique_ptr<WkTensor, decltype(&wk_tensor_release)>;

const wk::Device& device() {
  static const wk::Device opened = wk::open_device();
  return opened;
}

CTensor upload(const Contents& from) {
  WkDevice* opened = nullptr;
  ok(wk_open_device(device().info().id.c_str(), &opened));
  WkTensor* tensor = nullptr;
  ok(wk_tensor_from_host(opened, from.type, from.shape.data(), from.shape.size(), from.bytes.data(),
                         from.bytes.size(), &tensor));
  wk_device_release(opened);
  return {tensor, wk_tensor_release};
}

/// A C++ tensor, and a copy of it that stands in wherever C wants one.
struct Both : wk::Tensor {
  Both(const wk::Tensor& tensor) : Tensor(tensor), copy(upload(contents_of(tensor))) {}
  operator const WkTensor*() const { return copy.get(); }

  CTensor copy;
};

wk::Tensor random(const wk::Shape& shape, float low = -2, float high = 2) {
  static std::minstd_rand engine(1);
  std::vector<float> values(shape.elements());
  for (float& value : values) value = std::uniform_real_distribution(low, high)(engine);
  return device().tensor(values, shape);
}

/// Compares one C function with what C++ gave, under one set of arguments after another.
template <class Options>
class Parity {
 public:
  using Call = std::function<WkError*(const Options*, WkTensor**)>;
  /// `operands` are what the function takes before its options.
  template <class Function, class... Operands>
  explicit Parity(Function function, const Operands&... operands)
      : call_(bind(function, as_argument(operands)...)) {}

  /// Without options, with zeros, and with `out`.
  Parity& plain(const wk::Tensor& expected) {
    EXPECT_EQ(result_of(nullptr), contents_of(expected));
    return with({}, expected);
  }

  /// The result differs from all before it, which shows that these options had an effect.
  Parity& with(Options options, const wk::Tensor& expected) {
    SCOPED_TRACE("case " + std::to_string(seen_.size()));
    const Contents wanted = contents_of(expected);
    EXPECT_EQ(std::ranges::count(seen_, wanted), 0);
    seen_.push_back(wanted);
    EXPECT_EQ(result_of(&options), wanted);

    Contents blank = wanted;
    std::ranges::fill(blank.bytes, std::byte{0x55});
    const CTensor out = upload(blank);
    options.out = out.get();
    ok(call_(&options, nullptr));
    EXPECT_EQ(contents_of(out.get()), wanted);
    return *this;
  }

  [[nodiscard]] Contents result_of(const Options* options) const {
    WkTensor* result = nullptr;
    ok(call_(options, &result));
    return contents_of(CTensor(result, wk_tensor_release).get());
  }

 private:
  static const WkTensor* as_argument(const Both& tensor) { return tensor; }
  static auto as_argument(const auto& number) { return number; }
  static Call bind(auto function, auto... operands) {
    return [=](const Options* options, WkTensor** result) {
      return function(operands..., options, result);
    };
  }

  Call call_;
  std::vector<Contents> seen_;
};
using Plain = Parity<WkOptions>;

TEST(Parity, Elementwise) {
  const Both a = random({3, 4});
  const Both b = random({4});
  Plain(wk_add, a, b).plain(wk::add(a, b));
  Plain(wk_sub, a, b).plain(wk::sub(a, b));
  Plain(wk_mul, a, b).plain(wk::mul(a, b));
  Plain(wk_div, a, b).plain(wk::div(a, b));
  Plain(wk_scale, a, 0.3).plain(wk::scale(a, 0.3));
  Plain(wk_saxpy, 0.3, a, b).plain(wk::saxpy(0.3, a, b));
  Plain(wk_copy, a).plain(wk::copy(a));
  Plain(wk_cast, a, WK_DTYPE_BF16).plain(wk::cast(a, DType::bf16));
  Plain(wk_relu, a).plain(wk::relu(a));
  Plain(wk_sigmoid, a).plain(wk::sigmoid(a));
  Plain(wk_tanh, a).plain(wk::tanh(a));
  Plain(wk_silu, a).plain(wk::silu(a));
  Plain(wk_swiglu, a, b).plain(wk::swiglu(a, b));
  Parity<WkGeluOptions>(wk_gelu, a)
      .plain(wk::gelu(a))
      .with({.approximate = true}, wk::gelu(a, {.approximate = true}));
  ok(wk_fill(a, WK_DTYPE_F64, &std::numbers::pi, nullptr));
  EXPECT_EQ(contents_of(a.copy.get()), contents_of(wk::fill(a, std::numbers::pi)));
}

TEST(Parity, Reductions) {
  const Both a = random({3, 4});
  const Both b = random({3, 4});
  using Reduction = wk::Tensor(const wk::Tensor&, const wk::ReduceOptions&);
  const std::pair<decltype(&wk_sum), Reduction*> reductions[]{{wk_sum, wk::sum},
                                                              {wk_prod, wk::prod},
                                                              {wk_max, wk::max},
                                                              {wk_min, wk::min},
                                                              {wk_argmax, wk::argmax}};
  for (const auto& [c, cpp] : reductions) {
    Parity<WkReduceOptions>(c, a, WK_ALL_AXES).plain(cpp(a, {}));
    Parity<WkReduceOptions>(c, a, 0)
        .plain(cpp(a, {.axis = 0}))
        .with({.keep_axis = true}, cpp(a, {.axis = 0, .keep_axis = true}));
  }
  Parity<WkReduceOptions>(wk_dot, a, b, WK_ALL_AXES).plain(wk::dot(a, b));
  Parity<WkReduceOptions>(wk_dot, a, b, -1)
      .with({.keep_axis = true}, wk::dot(a, b, {.axis = -1, .keep_axis = true}));
}

TEST(Parity, AlongAnAxis) {
  const Both a = random({2, 3, 4});
  Plain(wk_cumsum, a, 0).plain(wk::cumsum(a, {.axis = 0}));
  Plain(wk_softmax, a, -2).plain(wk::softmax(a, {.axis = -2}));
  Plain(wk_transpose, a, 0, 1).plain(wk::transpose(a, {.first = 0, .second = 1}));

  const Both tiny = random({3, 4}, -1e-14f, 1e-14f);
  const Both b = random({3, 4});
  Parity<WkLengthOptions>(wk_normalize, tiny, 0)
      .plain(wk::normalize(tiny, {.axis = 0}))
      .with({.epsilon = 0.5}, wk::normalize(tiny, {.axis = 0, .epsilon = 0.5}))
      .with({.has_epsilon = true}, wk::normalize(tiny, {.axis = 0, .epsilon = 0}));
  Parity<WkLengthOptions>(wk_cosine_similarity, tiny, b, 0)
      .plain(wk::cosine_similarity(tiny, b, {.axis = 0}))
      .with({.epsilon = 0.5}, wk::cosine_similarity(tiny, b, {.axis = 0, .epsilon = 0.5}));
}

TEST(Parity, Norms) {
  const Both a = random({3, 4}, -0.1f, 0.1f);
  const Both row = random({4});
  const Both residual = random({3, 4});
  using Norm = wk::Tensor(const wk::Tensor&, const wk::NormOptions&);
  const std::pair<decltype(&wk_rms_norm), Norm*> norms[]{{wk_layer_norm, wk::layer_norm},
                                                         {wk_rms_norm, wk::rms_norm}};
  for (const auto& [c, cpp] : norms) {
    const Both sum = random({3, 4});
    Parity<WkNormOptions>(c, a)
        .plain(cpp(a, {}))
        .with({.weight = row}, cpp(a, {.weight = row}))
        .with({.bias = row}, cpp(a, {.bias = row}))
        .with({.epsilon = 0.5}, cpp(a, {.epsilon = 0.5}))
        .with({.has_epsilon = true}, cpp(a, {.epsilon = 0}))
        .with({.residual = residual, .residual_out = sum}, cpp(a, {.residual = residual}));
    EXPECT_EQ(contents_of(sum.copy.get()), contents_of(wk::add(a, residual)));
  }
}

TEST(Parity, Positions) {
  const Both a = random({3, 8});
  const Both positions = device().tensor(std::array{2, 0, 1});
  Parity<WkRopeOptions>(wk_rope, a)
      .plain(wk::rope(a))
      .with({.positions = positions}, wk::rope(a, {.positions = positions}))
      .with({.offset = 5}, wk::rope(a, {.offset = 5}))
      .with({.base = 100}, wk::rope(a, {.base = 100}))
      .with({.rotated = 4}, wk::rope(a, {.rotated = 4}))
      .with({.interleaved = true}, wk::rope(a, {.interleaved = true}));
  Plain(wk_embedding, a, positions).plain(wk::embedding(a, positions));

  const Both source = random({3, 3});
  ok(wk_index_copy(a, positions, source, 1, nullptr));
  EXPECT_EQ(contents_of(a.copy.get()),
            contents_of(wk::index_copy(a, positions, source, {.axis = 1})));
}

TEST(Parity, Attention) {
  const Both q = random({1, 1, 3, 8});
  const Both k = random({1, 1, 4, 8});
  const Both v = random({1, 1, 4, 8});
  const Both mask = random({3, 4});
  const Both length = device().tensor(std::array{2});
  Parity<WkAttentionOptions>(wk_attention, q, k, v)
      .plain(wk::attention(q, k, v))
      .with({.mask = mask}, wk::attention(q, k, v, {.mask = mask}))
      .with({.key_lengths = length}, wk::attention(q, k, v, {.key_lengths = length}))
      .with({.scale = 0.1}, wk::attention(q, k, v, {.scale = 0.1}))
      .with({.has_scale = true}, wk::attention(q, k, v, {.scale = 0.0}))
      .with({.causal = true}, wk::attention(q, k, v, {.causal = true}));
}

TEST(Parity, Matmul) {
  const Both a = random({3, 200}, -0.3f, 0.3f);
  const Both b = random({200, 4});
  const Both column = random({3, 1});
  const Both row = random({4});
  Parity<WkMatmulOptions> matmul(wk_matmul, a, b);
  matmul.plain(wk::matmul(a, b))
      .with({.a_scale = column}, wk::matmul(a, b, {.a_scale = column}))
      .with({.b_scale = row}, wk::matmul(a, b, {.b_scale = row}))
      .with({.bias = row}, wk::matmul(a, b, {.bias = row}))
      .with({.split_k = 3}, wk::matmul(a, b, {.split_k = 3}))
      .with({.dtype = WK_DTYPE_F16}, wk::matmul(a, b, {.dtype = DType::f16}));
  using enum wk::Activation;
  for (const auto& [c, cpp] : {std::pair(WK_ACTIVATION_RELU, relu),
                               {WK_ACTIVATION_SIGMOID, sigmoid},
                               {WK_ACTIVATION_TANH, tanh},
                               {WK_ACTIVATION_GELU, gelu},
                               {WK_ACTIVATION_GELU_TANH, gelu_tanh},
                               {WK_ACTIVATION_SILU, silu}}) {
    matmul.with({.activation = c}, wk::matmul(a, b, {.activation = cpp}));
  }
}

TEST(Parity, Tf32) {
  if (!device().info().features.tf32) GTEST_SKIP() << "the option has no effect without tf32";
  const Both a = random({128, 128});
  Parity<WkMatmulOptions>(wk_matmul, a, a)
      .plain(wk::matmul(a, a))
      .with({.tf32 = true}, wk::matmul(a, a, {.tf32 = true}));
}

std::string outcome_of(const std::function<Contents()>& work) try {
  return testing::PrintToString(work().bytes);
} catch (const std::runtime_error& error) {
  return error.what();
}

/// A provider that the device lacks is named in the error.
TEST(Parity, Providers) {
  const Both a = random({4, 4});
  std::set<std::string> outcomes;
  for (const auto& pair : {std::pair(WK_PROVIDER_CUBLAS, wk::Provider::cublas),
                           {WK_PROVIDER_HIPBLAS, wk::Provider::hipblas},
                           {WK_PROVIDER_MPS, wk::Provider::mps}}) {
    const WkMatmulOptions options{.provider = pair.first};
    const std::string expected =
        outcome_of([&] { return contents_of(wk::matmul(a, a, {.provider = pair.second})); });
    EXPECT_EQ(
        outcome_of([&] { return Parity<WkMatmulOptions>(wk_matmul, a, a).result_of(&options); }),
        expected);
    EXPECT_TRUE(outcomes.insert(expected).second) << expected;
  }
}

TEST(Parity, Blocks) {
  const Both weights = random({4, 32});
  const Both x = random({2, 32});
  const Both bias = random({4});
  for (const auto& [c, cpp] : {std::pair(WK_BLOCK_FORMAT_Q8_0, wk::BlockFormat::q8_0),
                               {WK_BLOCK_FORMAT_Q4_0, wk::BlockFormat::q4_0}}) {
    const Both blocks = wk::quantize(weights, cpp);
    Plain(wk_quantize, weights, c).plain(blocks);
    Plain(wk_dequantize, blocks, c).plain(wk::dequantize(blocks, cpp));
    Parity<WkQuantizedMatmulOptions>(wk_quantized_matmul, x, blocks, c)
        .plain(wk::quantized_matmul(x, blocks, cpp))
        .with({.bias = bias}, wk::quantized_matmul(x, blocks, cpp, {.bias = bias}))
        .with({.activation = WK_ACTIVATION_SILU},
              wk::quantized_matmul(x, blocks, cpp, {.activation = wk::Activation::silu}))
        .with({.dtype = WK_DTYPE_F16}, wk::quantized_matmul(x, blocks, cpp, {.dtype = DType::f16}));
  }
}

TEST(Parity, Scales) {
  const Both a = random({3, 4});
  const auto expect = [&](WkDType type, std::int32_t axis, const wk::ScaledTensor& expected) {
    WkTensor* values = nullptr;
    WkTensor* scale = nullptr;
    ok(wk_quantize_scaled(a, type, axis, nullptr, &values, &scale));
    EXPECT_EQ(contents_of(values), contents_of(expected.values));
    EXPECT_EQ(contents_of(scale), contents_of(expected.scale));
    wk_tensor_release(values);
    wk_tensor_release(scale);
  };
  expect(WK_DTYPE_I8, WK_ALL_AXES, wk::quantize_scaled(a, DType::i8));
  expect(WK_DTYPE_F8E4M3, 0, wk::quantize_scaled(a, DType::f8e4m3, {.axis = 0}));

  const wk::ScaledTensor expected = wk::quantize_scaled(a, DType::i8, {.axis = 1});
  WkTensor* values = nullptr;
  WkTensor* scale = nullptr;
  ok(wk_quantize_scaled(Both(random({3, 4})), WK_DTYPE_I8, 1, nullptr, &values, &scale));
  const WkQuantizeScaledOptions into{.out = values, .scale_out = scale};
  ok(wk_quantize_scaled(a, WK_DTYPE_I8, 1, &into, nullptr, nullptr));
  EXPECT_EQ(contents_of(values), contents_of(expected.values));
  EXPECT_EQ(contents_of(scale), contents_of(expected.scale));
  wk_tensor_release(values);
  wk_tensor_release(scale);
}

TEST(Parity, Convolution) {
  const Both image = random({1, 2, 5, 6});
  const Both weight = random({2, 2, 2, 2});
  const Both bias = random({2});
  Parity<WkConv2dOptions>(wk_conv2d, image, weight)
      .plain(wk::conv2d(image, weight))
      .with({.bias = bias}, wk::conv2d(image, weight, {.bias = bias}))
      .with({.stride = {2, 3}}, wk::conv2d(image, weight, {.stride = {2, 3}}))
      .with({.stride = {0, 2}}, wk::conv2d(image, weight, {.stride = {1, 2}}))
      .with({.padding = {1, 0}}, wk::conv2d(image, weight, {.padding = {1, 0}}))
      .with({.dilation = {2, 3}}, wk::conv2d(image, weight, {.dilation = {2, 3}}))
      .with({.activation = WK_ACTIVATION_RELU},
            wk::conv2d(image, weight, {.activation = wk::Activation::relu}));
  const Both depthwise = random({2, 1, 2, 2});
  Parity<WkConv2dOptions>(wk_conv2d, image, depthwise)
      .with({.groups = 2}, wk::conv2d(image, depthwise, {.groups = 2}));
}

TEST(Parity, Pooling) {
  const Both image = random({2, 5, 6});
  Parity<WkPoolOptions>(wk_max_pool2d, image, 2, 3)
      .plain(wk::max_pool2d(image, {2, 3}))
      .with({.stride = {1, 2}}, wk::max_pool2d(image, {2, 3}, {.stride = wk::Size2(1, 2)}))
      .with({.stride = {1, 0}}, wk::max_pool2d(image, {2, 3}, {.stride = wk::Size2(1, 3)}));
  Parity<WkPoolOptions>(wk_avg_pool2d, image, 2, 3)
      .plain(wk::avg_pool2d(image, {2, 3}))
      .with({.padding = {0, 1}}, wk::avg_pool2d(image, {2, 3}, {.padding = {0, 1}}))
      .with({.padding = {0, 1}, .exclude_padding = true},
            wk::avg_pool2d(image, {2, 3}, {.padding = {0, 1}, .count_padding = false}));
}

TEST(Parity, BatchNorm) {
  const Both a = random({2, 3, 4}, -0.1f, 0.1f);
  const Both any = random({3});
  const Both positive = random({3}, 1, 2);
  Parity<WkBatchNormOptions>(wk_batch_norm, a)
      .plain(wk::batch_norm(a))
      .with({.mean = any, .variance = positive},
            wk::batch_norm(a, {.mean = any, .variance = positive}))
      .with({.weight = any}, wk::batch_norm(a, {.weight = any}))
      .with({.bias = any}, wk::batch_norm(a, {.bias = any}))
      .with({.epsilon = 0.5}, wk::batch_norm(a, {.epsilon = 0.5}))
      .with({.has_epsilon = true}, wk::batch_norm(a, {.epsilon = 0}));
}

std::uint32_t bits_of(std::initializer_list<bool> lowest_first) {
  std::uint32_t bits = 0;
  for (std::uint32_t place = 0; const bool bit : lowest_first)
    bits |= std::uint32_t{bit} << place++;
  return bits;
}

void expect_same(const WkDeviceInfo& c, const wk::DeviceInfo& cpp) {
  const auto plain_fields = [](const auto& info) {
    return std::tuple(std::vector<std::string>{info.id, info.backend, info.name, info.architecture,
                                               info.vendor, info.family, info.driver, info.uuid},
                      info.memory_bytes, info.max_buffer_bytes, info.max_group_threads,
                      info.max_shared_bytes, info.compute_units, info.subgroup_size,
                      info.min_subgroup_size, info.max_subgroup_size, static_cast<int>(info.kind),
                      info.emulates_subgroups);
  };
  EXPECT_EQ(plain_fields(c), plain_fields(cpp));
  EXPECT_EQ(wk::Extent(c.max_group_size[0], c.max_group_size[1], c.max_group_size[2]),
            cpp.max_group_size);
  const wk::DeviceFeatures& has = cpp.features;
  EXPECT_EQ(c.features, bits_of({has.f16, has.bf16, has.tf32, has.fp8, has.int8, has.f64,
                                 has.tensor_cores, has.ray_tracing_cores, has.mesh_shaders}));
  const wk::Capabilities& may = cpp.capabilities;
  EXPECT_EQ(c.capabilities, bits_of({may.barriers, may.atomics, may.wide_atomics,
                                     may.scattered_writes, may.reports}));
  EXPECT_EQ(c.max_buffers, may.max_buffers);
  for (WkDType type = WK_DTYPE_BOOL; type <= WK_DTYPE_F8E5M2; ++type) {
    EXPECT_EQ(std::count(c.types, c.types + c.type_count, type),
              cpp.supports(wk::parse_dtype(wk_dtype_name(type))));
  }
}

TEST(Parity, Platform) {
  const wk::Platform cpp = wk::detect_platform();
  WkPlatform* c = nullptr;
  ok(wk_detect_platform(&c));
  ASSERT_EQ(c->device_count, cpp.devices.size());
  for (std::size_t i = 0; i < c->device_count; ++i) expect_same(*c->devices[i], cpp.devices[i]);
  ASSERT_EQ(c->unavailable_count, cpp.unavailable.size());
  for (std::size_t i = 0; i < c->unavailable_count; ++i) {
    EXPECT_EQ(c->unavailable[i]->backend, cpp.unavailable[i].backend);
    EXPECT_EQ(c->unavailable[i]->reason, cpp.unavailable[i].reason);
  }
  EXPECT_EQ(c->description, wk::describe(cpp));
  EXPECT_EQ(c->host_memory_bytes, cpp.host.memory_bytes);
  EXPECT_EQ(c->host_cores, cpp.host.cores);
  EXPECT_EQ(c->tier, static_cast<WkTier>(cpp.tier));

  const auto plain_fields = [](const auto& plan) {
    return std::tuple(std::string(plan.device), std::string(plan.label), plan.threads, plan.use_gpu,
                      plan.flash_attention);
  };
  const wk::AccelerationPlan plan = wk::plan_acceleration(cpp);
  EXPECT_EQ(plain_fields(*c->plan), plain_fields(plan));
  EXPECT_EQ(c->plan->element_type, in_c(plan.element_type));
  wk_platform_release(c);
}

}  // namespace
