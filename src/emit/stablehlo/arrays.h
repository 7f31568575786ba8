// A scalar of the kernel as an array with an element for each thread, or each element of each tile.
// It has only the axes along which it varies.
#pragma once

#include "emit/stablehlo/affine.h"
#include "emit/stablehlo/writer.h"

namespace wavekiln::emit::stablehlo {

struct Array : Tensor {
  Dims dims = uniform;
  std::optional<ir::Bits> constant;
  std::optional<Affine> affine;
  ir::Op made_by = ir::Op::constant;
  Box holds;  ///< Bounds where a bool is true,
  Box fails;  ///< and where it is false.

  [[nodiscard]] bool is(ir::Bits bits) const { return constant == bits; }
};
using Axes = std::vector<Axis>;

/// Those of `dims` that are not 1.
Sides sides_of(const Dims& dims);

/// The IR's arithmetic on arrays. It works out at once what is known already.
class Arrays {
 public:
  explicit Arrays(Writer& code) : writer(code) {}

  Array constant(DType type, ir::Bits bits);
  Array integer(DType type, std::int64_t value);
  Array boolean(bool value) { return constant(DType::boolean, value ? 1 : 0); }
  Array affine(DType type, const Affine& form);
  /// 0, 1, 2... along an axis.
  Array count(DType type, Axis axis, std::uint64_t length);

  /// Any element-wise `op`, on operands that `widen_half_arithmetic` and `guard_arithmetic` leave.
  Array apply(ir::Op op, const std::vector<Array>& operands, DType result);
  /// The same, for one whose operands give its type.
  Array apply(ir::Op op, const Array& a, const Array& b);
  Array apply(ir::Op op, const Array& a, std::int64_t b) {
    return apply(op, a, integer(a.type, b));
  }
  Array convert(const Array& x, DType type) { return apply(ir::Op::convert, {x}, type); }
  Array bitcast(const Array& x, DType type) { return apply(ir::Op::bitcast, {x}, type); }
  Array both(const Array& a, const Array& b) { return apply(ir::Op::bit_and, a, b); }
  Array negation(const Array& x) { return apply(ir::Op::bit_not, {x}, x.type); }
  Array select(const Array& condition, const Array& a, const Array& b);

  /// `x` with all of `dims`, and with nothing known about it.
  Array spread(const Array& x, const Dims& dims);
  /// From a tensor whose elements lie in the order of `axes`, and back.
  Array arrange(const Tensor& x, const Axes& axes, const Dims& dims);
  Tensor lay_out(const Array& x, const Axes& axes, const Dims& dims);
  /// Leaves those axes of `x` that `kept` has.
  Array reduce(ir::Op op, const Array& x, const Dims& kept, const Array& neutral);
  Array any(const Array& mask);

  Writer& writer;

 private:
  std::optional<Array> work_out(ir::Op op, const std::vector<Array>& operands, DType result);
  Array compute(ir::Op op, const std::vector<Array>& operands, DType result);
  Array native(std::string_view name, const std::vector<Array>& operands, DType result,
               std::string_view attributes = "");
  std::vector<Array> fenced(ir::Op op, std::vector<Array> operands);
  Array reverse_bits(const Array& x);
};

}  // namespace wavekiln::emit::stablehlo
