// A matrix product as its kernels see it.
#pragma once

#include <wavekiln/ops/matmul.h>

#include <array>

namespace wavekiln::ops {

/// All tensors are [batches, rows, columns] and fit a `Matrix`. Those beside `c` may have one batch
/// that serves all, and those that are fused may have one row or one column.
struct Product {
  /// The places in `fused`.
  enum Fused : std::uint8_t { a_scale, b_scale, bias, first_operand };
  static constexpr std::size_t fused_count = first_operand + Epilogue::max_operands;

  Tensor a;
  Tensor b;
  Tensor c;
  DType factors = DType::f32;  ///< What `a` and `b` are multiplied as.
  std::array<std::optional<Tensor>, fused_count> fused;
  Activation activation = Activation::none;
  detail::EpilogueState* epilogue = nullptr;
  bool tf32 = false;

  [[nodiscard]] std::uint64_t batches() const { return c.shape()[0]; }
  [[nodiscard]] std::uint64_t rows() const { return c.shape()[1]; }
  [[nodiscard]] std::uint64_t cols() const { return c.shape()[2]; }
  [[nodiscard]] std::uint64_t depth() const { return a.shape()[2]; }
  /// Whether anything but a conversion follows the sum.
  [[nodiscard]] bool fuses() const;
  /// The same work, as the product of the transposes in the other order.
  [[nodiscard]] Product transposed() const;
};

/// The type that products of `factors` are summed in.
DType sum_type(DType factors);

enum class ProductForm : std::uint8_t {
  tiles,         ///< With `mma`.
  vector_right,  ///< A row-major matrix times one column.
  vector_left,   ///< One row times a row-major matrix.
  parts,         ///< `a` holds partial sums, which are only added up and finished.
};

struct ProductSchedule {
  ProductForm form = ProductForm::tiles;
  std::uint32_t m = 1;
  std::uint32_t n = 1;
  std::uint32_t k = 1;
  std::uint32_t parts = 1;  ///< Of the inner axis.
  auto operator<=>(const ProductSchedule&) const = default;
};

std::size_t operand_count(const Epilogue& epilogue);

/// Launches one kernel, or two if the inner axis is split.
void launch_product(const Product& product, const ProductSchedule& schedule);
/// Writes `product.c` from sums of [batches * parts, rows, columns].
void finish_product(const Product& product, const Tensor& sums);

/// Chooses the form and the schedule, and launches. `parts` may be 0 to choose that too.
void multiply(Product product, std::uint32_t parts);
/// Has a vendor's library form the sums.
void multiply_elsewhere(const Product& product, Provider provider);

}  // namespace wavekiln::ops
