// The kernels of a matrix product. Each form makes a tile of sums in its own way, and all finish it
// alike: scales, bias, activation, the user's epilogue, and the conversion to the result's type.
#include "ops/activation.h"
#include "ops/matmul/product.h"
#include "ops/operands.h"

namespace wavekiln {
namespace {

using ops::Product;
using ops::ProductForm;
using In = Matrix<const Any>;
using Index = Val<std::uint32_t>;
using ProductKernel = Kernel<std::uint32_t, In, In, Matrix<Any>, In, In, In, In, In, In, In>;

/// What a kernel is traced for, besides its arguments' types and layouts.
struct Variant {
  ops::ProductSchedule schedule;  ///< Its `parts` says only whether there are several.
  DType factors;
  bool tf32;
  Activation activation;
  std::array<bool, Product::fused_count> has_rows;
  std::array<bool, Product::fused_count> has_cols;
  auto operator<=>(const Variant&) const = default;
};

/// One trip of `distribute`.
struct Trip {
  const Variant& variant;
  const detail::EpilogueBody& epilogue;
  In a;
  In b;
  const std::array<In, Product::fused_count>& fused;
  Index parts;
  Index batch;
  Index part;
  Index row;
  Index col;

  [[nodiscard]] Index batch_of(const In& matrix) const { return min(batch, matrix.batches() - 1); }

  /// Runs `step` on this part's share of the tiles along the inner axis.
  void for_each_step(const std::function<void(Index)>& step) const {
    const Index all = (a.cols() + (variant.schedule.k - 1)) / variant.schedule.k;
    const Index each = (all + parts - 1) / parts;
    const Index first = min(part * each, all);
    for (auto i : pipelined(min(all - first, each))) step(first + i);
  }

  template <class T, class Sum>
  [[nodiscard]] Val<Tile<Sum>> multiply_tiles() const {
    const auto [form, m, n, k, several] = variant.schedule;
    const auto a_tiles = a.tiles(m, k, batch_of(a));
    const auto b_tiles = b.tiles(k, n, batch_of(b));
    const MmaPrecision precision = variant.tf32 ? MmaPrecision::tf32 : MmaPrecision::full;
    Var total = zeros<Sum>(m, n);
    for_each_step([&](Index step) {
      const auto x = a_tiles.load<T>(row, step);
      const auto y = b_tiles.load<T>(step, col);
      if constexpr (is_float8(dtype_of<T>)) {
        total += mma(x, y, zeros<Sum>(m, n));
      } else {
        total = mma(x, y, total, precision);
      }
    });
    return total;
  }

  /// The vector comes as a row on either side.
  template <class Sum>
  [[nodiscard]] Val<Tile<Sum>> multiply_vector() const {
    const ops::ProductSchedule& sides = variant.schedule;
    const bool right = sides.form == ProductForm::vector_right;
    const auto terms = [&](Index step) {
      const auto x = a.tiles(sides.m, sides.k, batch_of(a)).load<Sum>(row, step);
      return right ? x * b.tiles(1, sides.k, batch_of(b)).load<Sum>(0, step)
                   : b.tiles(sides.k, sides.n, batch_of(b)).load<Sum>(step, col) * transposed(x);
    };
    const int axis = right ? 1 : 0;
    if (target().kind == DeviceKind::cpu) {
      Var total = zeros<Sum>(sides.m, sides.n);
      for_each_step([&](Index step) { total += reduce_sum(terms(step), axis); });
      return total;
    }
    // On a GPU a sum crosses threads, so it is made only once.
    Var wide = right ? zeros<Sum>(sides.m, sides.k) : zeros<Sum>(sides.k, sides.n);
    for_each_step([&](Index step) { wide += terms(step); });
    return reduce_sum(wide, axis);
  }

  template <class Sum>
  [[nodiscard]] Val<Tile<Sum>> add_parts() const {
    const ops::ProductSchedule& sides = variant.schedule;
    Var total = zeros<Sum>(sides.m, sides.n);
    for (auto i : pipelined(parts))
      total += a.tiles(sides.m, sides.n, batch * parts + i).load<Sum>(row, col);
    return total;
  }

  template <class Real>
  [[nodiscard]] Val<Tile<Real>> load_fused(std::size_t i) const {
    const bool rows = variant.has_rows[i];
    const bool cols = variant.has_cols[i];
    return fused[i]
        .tiles(rows ? variant.schedule.m : 1, cols ? variant.schedule.n : 1, batch_of(fused[i]))
        .load<Real>(rows ? row : Index(0), cols ? col : Index(0));
  }

  [[nodiscard]] Val<Tile<float>> apply_epilogue(Val<Tile<float>> tile) const {
    // `map` takes a fixed number of tiles, so the product stands in for operands that are missing.
    const auto operand = [&](std::size_t i) {
      return fused[Product::first_operand + i].given()
                 ? load_fused<float>(Product::first_operand + i)
                 : tile;
    };
    return map([&](auto... elements) { return epilogue(std::array{elements...}); }, tile,
               operand(0), operand(1), operand(2), operand(3));
  }

  template <class Real>
  [[nodiscard]] Val<Tile<Real>> finish(Val<Tile<Real>> sum) const {
    Var x = sum;
    if (fused[Product::a_scale].given()) x *= load_fused<Real>(Product::a_scale);
    if (fused[Product::b_scale].given()) x *= load_fused<Real>(Product::b_scale);
    if (fused[Product::bias].given()) x += load_fused<Real>(Product::bias);
    const Val activated = ops::activate<Tile<Real>>(variant.activation, x);
    return epilogue ? cast<Real>(apply_epilogue(cast<float>(activated))) : activated;
  }

  template <class Sum>
  void store(const Tiles<Any>& out, Val<Tile<Sum>> sum) const {
    if (variant.activation == Activation::none && !epilogue &&
        std::ranges::none_of(fused, &In::given)) {
      return out.store(row, col, sum);
    }
    using Real = std::conditional_t<sizeof(Sum) == 8, double, float>;
    out.store(row, col, finish<Real>(cast<Real>(sum)));
  }

  void run(const Tiles<Any>& out) const {
    with_type(variant.factors, [&]<class T>(std::type_identity<T>) {
      using Sum = ops::Accumulator<T>;
      if constexpr (!std::same_as<T, bool>) {
        const ProductForm form = variant.schedule.form;
        store(out, form == ProductForm::tiles   ? multiply_tiles<T, Sum>()
                   : form == ProductForm::parts ? add_parts<Sum>()
                                                : multiply_vector<Sum>());
      }
    });
  }
};

ProductKernel make_kernel(const Variant& variant, const detail::EpilogueBody& epilogue) {
  const auto body = [variant, epilogue](Index given_parts, In a, In b, Matrix<Any> c,
                                        auto... rest) {
    const std::array<In, Product::fused_count> fused{rest...};
    const auto [form, m, n, k, several] = variant.schedule;
    const Index parts = several > 1 ? given_parts : Index(1);
    // Partial sums go to batches of their own.
    const Index outputs = form == ProductForm::parts ? Index(1) : parts;
    const auto grid = c.tiles(m, n);
    for (auto [index, row, col] : distribute(c.batches(), grid.rows(), grid.cols())) {
      Trip{variant, epilogue, a, b, fused, parts, index / outputs, index % outputs, row, col}.run(
          c.tiles(m, n, index));
    }
  };
  return {variant.schedule.form == ProductForm::parts ? "matmul_finish" : "matmul", body};
}

}  // namespace

struct detail::EpilogueState {
  std::size_t operands = 0;
  EpilogueBody body;  ///< Empty for products that have no epilogue.
  std::mutex mutex;
  std::map<Variant, ProductKernel> kernels;

  ProductKernel kernel(const Variant& variant) {
    const std::scoped_lock lock(mutex);
    const auto found = kernels.find(variant);
    return (found != kernels.end() ? found
                                   : kernels.emplace(variant, make_kernel(variant, body)).first)
        ->second;
  }
};

std::shared_ptr<detail::EpilogueState> detail::define_epilogue(std::size_t operands,
                                                               EpilogueBody body) {
  auto state = std::make_shared<EpilogueState>();
  state->operands = operands;
  state->body = std::move(body);
  return state;
}

namespace ops {
namespace {

void launch(const Product& product, ProductSchedule schedule, const std::optional<Tensor>& b);

/// For a device that allows too few buffers: the user's epilogue gets a kernel of its own.
void launch_apart(const Product& product, const ProductSchedule& schedule,
                  const std::optional<Tensor>& b) {
  Product first = product;
  first.c = product.c.device().empty(DType::f32, product.c.shape());
  first.epilogue = nullptr;
  Product second{.c = product.c, .epilogue = product.epilogue};
  for (std::size_t i = Product::first_operand; i < Product::fused_count; ++i)
    std::swap(first.fused[i], second.fused[i]);
  launch(first, schedule, b);
  finish_product(second, first.c);
}

void launch(const Product& product, ProductSchedule schedule, const std::optional<Tensor>& b) {
  const auto& fused = product.fused;
  const auto buffers =
      (b ? 3 : 2) + std::ranges::count_if(fused, [](const auto& one) { return one.has_value(); });
  const bool has_own =
      b || fused[Product::a_scale] || fused[Product::b_scale] || fused[Product::bias];
  if (has_own && product.epilogue != nullptr &&
      std::cmp_greater(buffers, product.c.device().info().capabilities.max_buffers)) {
    return launch_apart(product, schedule, b);
  }
  static detail::EpilogueState no_epilogue;
  const std::uint32_t parts = std::exchange(schedule.parts, std::min(schedule.parts, 2U));
  Variant variant{schedule, product.factors, product.tf32, product.activation};
  for (std::size_t i = 0; i < fused.size(); ++i) {
    const std::optional<Tensor>& tensor = fused[i];
    variant.has_rows[i] = tensor && tensor->shape()[1] > 1;
    variant.has_cols[i] = tensor && tensor->shape()[2] > 1;
  }
  const ProductKernel kernel =
      (product.epilogue != nullptr ? *product.epilogue : no_epilogue).kernel(variant);
  std::apply(
      [&](const auto&... rest) {
        product.c.device().launch(kernel, parts, product.a, b, product.c, rest...);
      },
      fused);
}

}  // namespace

std::size_t operand_count(const Epilogue& epilogue) {
  return detail::Access::state(epilogue).operands;
}

void finish_product(const Product& product, const Tensor& sums) {
  Product adding = product;
  adding.a = sums;
  adding.factors = sums.dtype();
  adding.tf32 = false;
  const auto n =
      static_cast<std::uint32_t>(std::bit_ceil(std::min<std::uint64_t>(product.cols(), 256)));
  launch(adding,
         {ProductForm::parts, product.rows() == 1 ? 1 : 1024 / n, n, 1,
          static_cast<std::uint32_t>(sums.shape()[0] / product.batches())},
         std::nullopt);
}

void launch_product(const Product& product, const ProductSchedule& schedule) {
  const Tensor b = schedule.form == ProductForm::vector_right ? product.b.transposed() : product.b;
  if (schedule.parts == 1) return launch(product, schedule, b);
  const Tensor sums = product.c.device().empty(
      sum_type(product.factors),
      {product.batches() * schedule.parts, product.rows(), product.cols()});
  launch({.a = product.a, .c = sums, .factors = product.factors, .tf32 = product.tf32}, schedule,
         b);
  finish_product(product, sums);
}

}  // namespace ops
}  // namespace wavekiln
