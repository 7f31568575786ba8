// Reads a kernel's integer arithmetic as sums, with the numbers of one launch.
#pragma once

#include <span>

#include "ir/evaluate.h"
#include "passes/ownership/sums.h"
#include "passes/ownership/survey.h"

namespace wavekiln::passes::ownership {

/// It stands at one place in the kernel. A copy may go on to a place where more is known.
class IndexReader {
 public:
  /// At the kernel's start. `scalars` has an entry for each parameter.
  IndexReader(const Survey& survey, Sources& sources, const ir::Size3& groups,
              std::span<const ir::Bits> scalars);

  void assume(ir::ValueId condition, bool holds);
  /// Right wherever the access is within its buffer.
  Sum read(const Address& address);

  [[nodiscard]] const Facts& facts() const { return facts_; }

 private:
  /// A scalar, or an element of a vector.
  struct Scalar {
    ir::ValueId value = ir::no_value;
    std::uint32_t lane = 0;
    auto operator<=>(const Scalar&) const = default;
  };

  /// Equal to the value modulo 2 to the power of its bits.
  Sum wrapping(Scalar scalar);
  /// Equal to the value as its type reads it.
  std::optional<Sum> exact(Scalar scalar);
  Sum unknown(Scalar scalar, Interval bounds = {});

  std::optional<Sum> parameter(ir::ValueId value);
  std::optional<Sum> counter(ir::ValueId value);
  void bound_trips(const Counter& counter, const Sum& trips);
  std::optional<Sum> result(const ir::Inst& inst, Scalar scalar);
  Sum builtin(ir::Builtin which, unsigned axis);
  std::optional<Sum> folded(const ir::Inst& inst, Scalar scalar);
  std::optional<Sum> arithmetic(const ir::Inst& inst, Scalar scalar);
  std::optional<Sum> division(Scalar dividend, Number divisor, bool gives_remainder);
  std::optional<Sum> bitwise(ir::Op op, Scalar a, Scalar b);
  std::optional<Sum> choice(const ir::Inst& inst, Scalar scalar);

  /// Exact values that `value` is the `extreme` of: itself, and the operands of a min or max.
  std::vector<Sum> limits(ir::ValueId value, ir::Op extreme);
  /// That `small + gap <= large`.
  void assume_order(ir::ValueId small, ir::ValueId large, Number gap);

  [[nodiscard]] DType type_of(Scalar scalar) const;
  [[nodiscard]] Scalar operand(const ir::Inst& inst, std::size_t index, Scalar result) const;

  const Survey* survey_;
  ir::Size3 groups_;
  std::span<const ir::Bits> scalars_;
  Facts facts_;
  std::map<Scalar, Sum> sums_;
  unsigned depth_ = 0;
};

}  // namespace wavekiln::passes::ownership
