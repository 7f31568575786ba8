// The matrix product, and what can be fused into it.
#pragma once

#include <wavekiln/kernel.h>
#include <wavekiln/ops/output.h>

namespace wavekiln {

/// The operation of that name, fused into another. `gelu_tanh` is the approximate `gelu`.
enum class Activation : std::uint8_t { none, relu, sigmoid, tanh, gelu, gelu_tanh, silu };

/// Who multiplies. A vendor's library is loaded at its first use.
enum class Provider : std::uint8_t {
  wavekiln,
  cublas,   ///< Only on `cuda`.
  hipblas,  ///< Only on `hip`.
  mps,      ///< Metal Performance Shaders, only on `metal`.
};

namespace detail {
struct EpilogueState;
using EpilogueBody = std::function<Val<float>(std::span<const Val<float>>)>;
WK_API std::shared_ptr<EpilogueState> define_epilogue(std::size_t operands, EpilogueBody body);
}  // namespace detail

/// The user's last step for each element of a product, which is compiled into the product's kernel.
/// Make it once and keep it: copies share their compiled code.
class Epilogue {
 public:
  /// Beside the element itself.
  static constexpr std::size_t max_operands = 4;

  /// `function` takes the element as a `Val<float>`, and one more for each of the options'
  /// `operands`. It gives a `Val<float>`, and must capture by value.
  template <class Function, std::size_t Count = std::tuple_size_v<detail::ParametersOf<Function>>>
    requires(Count >= 1 && Count <= max_operands + 1)
  explicit Epilogue(Function function)
      : state_(detail::define_epilogue(
            Count - 1, [body = std::move(function)](std::span<const Val<float>> values) {
              return [&]<std::size_t... I>(std::index_sequence<I...>) {
                // No other types are taken, so they stay free to ask for another precision.
                static_assert(std::same_as<detail::ParametersOf<Function>,
                                           std::tuple<detail::TypeOf<decltype(values[I])>...>>,
                              "an epilogue takes Val<float>s");
                return Val<float>(body(values[I]...));
              }(std::make_index_sequence<Count>{});
            })) {}
  // Moving copies, so that no epilogue is ever empty.
  Epilogue(const Epilogue&) = default;
  Epilogue& operator=(const Epilogue&) = default;

 private:
  friend detail::Access;

  std::shared_ptr<detail::EpilogueState> state_;
};

/// The result is `epilogue(activation(a b * a_scale * b_scale + bias), operands...)`. The scales,
/// the bias and the operands may be of any type, and broadcast to the result's shape.
struct MatmulOptions {
  std::optional<Tensor> a_scale{};  ///< Usually one number, or one for each row.
  std::optional<Tensor> b_scale{};  ///< Usually one number, or one for each column.
  std::optional<Tensor> bias{};
  Activation activation = Activation::none;
  std::optional<Epilogue> epilogue{};
  std::vector<Tensor> operands{};
  /// Of the result. Without it: that of `out`, or else the factors', with integers widened to 32
  /// bits. 8-bit floats give f32, and so do integers if anything is fused.
  std::optional<DType> dtype{};
  bool tf32 = false;  ///< f32 factors may lose all but 10 bits of their fraction, for speed.
  Count split_k = 0;  ///< Parts of the inner axis that are summed apart; 0 lets the library choose.
  Provider provider = Provider::wavekiln;
  std::optional<Tensor> out{};
};

/// The matrix product over the last two axes; earlier axes are batches and broadcast. A vector
/// counts as a row on the left and as a column on the right. Floats narrower than f32 are summed in
/// f32, and integers narrower than 32 bits in 32 bits.
WK_API Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options = {});

}  // namespace wavekiln
