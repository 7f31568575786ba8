// `matmul`: checks the operands, and brings them into the form of a `Product`.
#include <bit>

#include "ops/matmul/product.h"
#include "ops/operands.h"
#include "support/matrix_layout.h"

namespace wavekiln {
namespace {

using ops::Product;
using Lengths = std::vector<std::uint64_t>;

/// The sizes of a product, with a vector counted as a row on the left and a column on the right.
struct Sizes {
  Shape batch;
  std::uint64_t rows = 1;
  std::uint64_t cols = 1;
  std::uint64_t depth = 0;
  Shape result;
};

Shape followed_by(const Shape& shape, const Lengths& more) {
  Lengths lengths(shape.begin(), shape.end());
  lengths.insert(lengths.end(), more.begin(), more.end());
  return lengths;
}

Sizes sizes_of(const Shape& a, const Shape& b) {
  const auto refuse = [&](std::string_view problem) {
    return Error(ErrorCode::invalid_argument,
                 text("matmul: {}: a is {}, b is {}", problem, to_string(a), to_string(b)));
  };
  if (a.rank() == 0 || b.rank() == 0) throw refuse("each side needs an axis");
  const auto batch_of = [](const Shape& shape) {
    return shape.rank() <= 2 ? Shape{} : Shape(Lengths(shape.begin(), shape.end() - 2));
  };
  Sizes sizes{.depth = a[a.rank() - 1]};
  if (sizes.depth != b[std::max<std::size_t>(b.rank(), 2) - 2]) throw refuse("inner sizes differ");
  if (sizes.depth > ops::index_reach) {
    fail(ErrorCode::limit_exceeded, "matmul: the inner size is {}, over the limit of {}",
         sizes.depth, ops::index_reach);
  }
  const std::optional<Shape> batch = ops::broadcast_shape(batch_of(a), batch_of(b));
  if (!batch) throw refuse("the batch axes do not fit together");
  Lengths sides;
  if (a.rank() > 1) sides.push_back(sizes.rows = a[a.rank() - 2]);
  if (b.rank() > 1) sides.push_back(sizes.cols = b[b.rank() - 1]);
  sizes.batch = *batch;
  sizes.result = followed_by(*batch, sides);
  return sizes;
}

/// Cuts an axis that only repeats down to length 1.
Tensor without_repeats(const Tensor& tensor, int axis) {
  return tensor.stride(axis) == 0 && tensor.size() != 0 ? tensor.slice(axis, 0, 1) : tensor;
}

/// [batch..., rows, columns] with three axes. It is copied only if no `Matrix` can take it.
Tensor as_batches(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const Shape batch(Lengths(shape.begin(), shape.end() - 2));
  return ops::as_matrix(without_repeats(
      tensor.reshape({batch.elements(), shape[shape.rank() - 2], shape[shape.rank() - 1]}), 0));
}

Tensor as_fused(const ops::Input& input, const Sizes& sizes) {
  if (ops::broadcast_shape(input.tensor->shape(), sizes.result) != sizes.result) {
    fail(ErrorCode::invalid_argument,
         "matmul: {} is {}, which does not broadcast to the result's {}", input.name,
         to_string(input.tensor->shape()), to_string(sizes.result));
  }
  const Tensor whole = input.tensor->broadcast_to(sizes.result)
                           .reshape(followed_by(sizes.batch, {sizes.rows, sizes.cols}));
  return as_batches(without_repeats(without_repeats(whole, -1), -2));
}

/// With one right side for all, the batch is only more rows, and no tile is left half empty.
void fold_batches_into_rows(Product& product) {
  const std::uint64_t batches = product.batches();
  const std::uint64_t rows = product.rows();
  if (batches == 1 || product.b.shape()[0] != 1) return;
  const auto fold = [&](Tensor& tensor) {
    const std::uint64_t cols = tensor.shape()[2];
    const Tensor whole = tensor.broadcast_to({batches, rows, cols});
    if (!whole.can_view_as({1, batches * rows, cols})) return false;
    tensor = whole.reshape({1, batches * rows, cols});
    return matrix_layout(tensor).has_value();
  };
  Product folded = product;
  if (!fold(folded.a) || !fold(folded.c)) return;
  for (std::optional<Tensor>& tensor : folded.fused) {
    if (!tensor) continue;
    if (!fold(*tensor)) return;
    tensor = without_repeats(*tensor, 1);
  }
  product = std::move(folded);
}

/// Calls `work` with pieces of the product whose tensors are within a kernel's reach.
void for_each_piece(Product product, const std::function<void(Product)>& work) {
  const bool tall = !ops::is_within_reach(product.c) || ops::is_too_large(product.a);
  if (!tall && !ops::is_too_large(product.b)) {
    product.a = ops::within_reach(product.a);
    product.b = ops::within_reach(product.b);
    for (std::optional<Tensor>& tensor : product.fused) {
      if (tensor) tensor = ops::within_reach(*tensor);
    }
    return work(std::move(product));
  }
  const int axis = (tall ? product.c : product.b).shape()[0] > 1 ? 0
                   : tall && product.rows() > 1                  ? 1
                                                                 : 2;
  const std::uint64_t length = product.c.shape()[axis];
  // A power of two keeps both pieces aligned.
  const std::uint64_t middle = std::bit_floor(length - 1);
  for (const auto& range : {std::pair{std::uint64_t{0}, middle}, {middle, length - middle}}) {
    const auto cut = [&](Tensor& tensor) {
      if (tensor.shape()[axis] > 1) tensor = tensor.slice(axis, range.first, range.second);
    };
    Product piece = product;
    cut(piece.c);
    if (axis != 2) cut(piece.a);
    if (axis != 1) cut(piece.b);
    for (std::optional<Tensor>& tensor : piece.fused) {
      if (tensor) cut(*tensor);
    }
    for_each_piece(std::move(piece), work);
  }
}

Product product_for(const Tensor& a, const Tensor& b, const MatmulOptions& options,
                    std::span<const ops::Input> fused, const Sizes& sizes) {
  const DType common = promote(a.dtype(), b.dtype());
  // Booleans are counted, and a count above zero is true.
  Product product{
      .factors = common == DType::boolean ? DType::i32 : common,
      .activation = options.activation,
      .epilogue = options.epilogue ? &detail::Access::state(*options.epilogue) : nullptr,
      .tf32 = options.tf32 && common == DType::f32};
  const std::size_t wanted = options.epilogue ? ops::operand_count(*options.epilogue) : 0;
  if (options.operands.size() != wanted) {
    fail(ErrorCode::invalid_argument, "matmul: {} operands were given, but {}",
         options.operands.size(),
         options.epilogue ? text("the epilogue takes {}", wanted) : "no epilogue");
  }
  for (std::size_t i = 0; i < fused.size(); ++i) {
    if (fused[i].tensor != nullptr) product.fused[i] = as_fused(fused[i], sizes);
  }
  return product;
}

}  // namespace

bool Product::fuses() const {
  return activation != Activation::none || epilogue != nullptr ||
         std::ranges::any_of(fused, [](const auto& one) { return one.has_value(); });
}

Product Product::transposed() const {
  Product other = *this;
  other.a = b.transposed();
  other.b = a.transposed();
  other.c = c.transposed();
  for (std::optional<Tensor>& tensor : other.fused) {
    if (tensor) tensor = tensor->transposed();
  }
  return other;
}

DType ops::sum_type(DType factors) {
  return with_type(factors,
                   []<class T>(std::type_identity<T>) { return dtype_of<Accumulator<T>>; });
}

Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions& options) {
  std::vector<ops::Input> inputs{{"a", a},
                                 {"b", b},
                                 {"a_scale", options.a_scale},
                                 {"b_scale", options.b_scale},
                                 {"bias", options.bias}};
  for (const Tensor& operand : options.operands) inputs.emplace_back("an operand", operand);
  ops::common_device("matmul", inputs);
  const Sizes sizes = sizes_of(a.shape(), b.shape());
  Product product = product_for(a, b, options, std::span(inputs).subspan(2), sizes);

  DType type = promote(a.dtype(), b.dtype());
  if (is_float8(type) || (!is_float(type) && product.fuses())) type = DType::f32;
  if (is_integer(type)) type = ops::sum_type(type);
  type = options.dtype.value_or(options.out ? options.out->dtype() : type);
  const Shape three{sizes.batch.elements(), sizes.rows, sizes.cols};
  const auto takes_view = [&](const Tensor& out) {
    return out.can_view_as(three) && matrix_layout(out.reshape(three)) &&
           (out.is_contiguous() || ops::is_within_reach(out));
  };
  return ops::produce(
      {"matmul", inputs, type, sizes.result, options.out, takes_view}, [&](const Tensor& c) {
        const Tensor right = b.shape().rank() == 1 ? b.reshape({sizes.depth, 1}) : b;
        product.a = as_batches(a.broadcast_to(followed_by(sizes.batch, {sizes.rows, sizes.depth})));
        product.b =
            as_batches(right.broadcast_to(followed_by(sizes.batch, {sizes.depth, sizes.cols})));
        product.c = c.reshape(three);
        fold_batches_into_rows(product);
        for_each_piece(std::move(product), [&](Product piece) {
          if (options.provider != Provider::wavekiln) {
            return ops::multiply_elsewhere(piece, options.provider);
          }
          // A part takes at least one step, and the sums of all are one tensor.
          const auto parts = static_cast<std::uint32_t>(
              std::min<std::uint64_t>({options.split_k, std::max<std::uint64_t>(sizes.depth, 1),
                                       1024, ops::index_reach / piece.c.size()}));
          ops::multiply(std::move(piece), parts);
        });
      });
}

}  // namespace wavekiln
