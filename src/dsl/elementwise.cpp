// Constants, arithmetic and conversions, on scalars, vectors and tiles.
#include "dsl/elementwise.h"

#include <algorithm>

#include "dsl/literal.h"
#include "dsl/operations.h"

namespace wavekiln {

using namespace ir;

namespace dsl {

detail::TileSides common_sides(const Step& step, const Values& operands) {
  detail::TileSides sides;
  const auto fits = [](std::uint64_t a, std::uint64_t b) { return a <= 1 || b == 1 || a == b; };
  for (const ValueId operand : operands) {
    const Type& type = step.type(operand);
    if (type.kind != TypeKind::tile) continue;
    step.require_tiles("a tile");
    if (!fits(sides.rows, type.rows) || !fits(sides.cols, type.cols)) {
      step.refuse("tiles of {}x{} and {}x{} do not fit together: each side must be equal, or 1",
                  sides.rows, sides.cols, type.rows, type.cols);
    }
    sides = {std::max<std::uint64_t>(sides.rows, type.rows),
             std::max<std::uint64_t>(sides.cols, type.cols)};
  }
  return sides;
}

ValueId elementwise(Step& step, const Values& operands,
                    const std::function<ValueId(const Values&)>& scalar) {
  if (const Type& first = step.type(operands[0]); first.kind == TypeKind::vector) {
    Values components;
    for (std::uint32_t i = 0; i < first.count; ++i) {
      Values scalars;
      for (const ValueId operand : operands) scalars.push_back(step.extract(operand, i));
      components.push_back(scalar(scalars));
    }
    return step.compose(components);
  }
  const detail::TileSides sides = common_sides(step, operands);
  if (sides.rows == 0) return scalar(operands);
  Values tiles;
  std::vector<TypeId> elements;
  for (const ValueId operand : operands) {
    if (step.type(operand).kind != TypeKind::tile) continue;
    tiles.push_back(operand);
    elements.push_back(scalar_type(step.type(operand).scalar));
  }
  const Label label = step.module().new_label();
  TypeId result{};
  std::vector<Region> body;
  body.push_back(step.region(elements, [&](const Values& params) {
    Values scalars = operands;
    auto param = params.begin();
    for (ValueId& operand : scalars) {
      if (step.type(operand).kind == TypeKind::tile) operand = *param++;
    }
    const ValueId element = scalar(scalars);
    result = step.types().tile(step.type(element).scalar, static_cast<std::uint32_t>(sides.rows),
                               static_cast<std::uint32_t>(sides.cols));
    step.exit(label, {element});
  }));
  return step.construct(Op::tile_map, label, tiles, {&result, 1}, std::move(body))[0];
}

ValueId stretch(Step& step, ValueId value, TypeId wanted) {
  if (step.type_id(value) == wanted) return value;
  const Type& have = step.type(value);
  const Type& want = step.types()[wanted];
  if (have.kind != TypeKind::tile) return step.emit(Op::tile_full, wanted, {value});
  if ((have.rows != 1 && have.rows != want.rows) || (have.cols != 1 && have.cols != want.cols)) {
    step.refuse("a tile of {}x{} cannot stand where one of {}x{} belongs", have.rows, have.cols,
                want.rows, want.cols);
  }
  const ValueId frame = stretch(step, step.constant_bits(scalar_type(want.scalar), 0), wanted);
  return elementwise(step, {value, frame}, [](const Values& elements) { return elements[0]; });
}

}  // namespace dsl

namespace detail {

Value constant(DType type, Literal literal, Location where) {
  dsl::Step step(where);
  const std::optional<Bits> bits = dsl::literal_bits(type, literal);
  if (!bits) {
    const bool lacks_sign = !is_signed_integer(type) && literal.type == DType::i64 &&
                            static_cast<std::int64_t>(literal.integer) < 0;
    step.refuse("{}{}", dsl::misfit_message(type, literal),
                lacks_sign ? "; cast<int> the other side, or in a loop write range<int>" : "");
  }
  const ValueId value = step.constant_bits(scalar_type(type), *bits);
  step.tracer.constants[value] = bits;
  return step.give(value);
}

Value apply(Operation operation, std::span<const Value> operands, Location where) {
  dsl::Step step(where);
  Values values;
  for (const Value operand : operands) values.push_back(step.take(operand));
  const bool all = operation == Operation::all_equal;
  const bool folds = all || operation == Operation::any_differs;
  if (folds) operation = all ? Operation::equal : Operation::not_equal;
  const ValueId each = dsl::elementwise(step, values, [&](const Values& scalars) {
    return dsl::build_operation(step, operation, scalars);
  });
  if (!folds || step.type(each).kind != TypeKind::vector) return step.give(each);
  ValueId folded = step.extract(each, 0);
  for (std::uint32_t i = 1; i < step.type(each).count; ++i) {
    folded = step.op(all ? Op::bit_and : Op::bit_or, {folded, step.extract(each, i)});
  }
  return step.give(folded);
}

Value convert(DType type, Value value, Location where) {
  dsl::Step step(where);
  if (step.type(step.take(value)).scalar == type) return value;
  return step.give(dsl::elementwise(step, {step.take(value)}, [&](const Values& scalars) {
    return step.convert(scalars[0], type);
  }));
}

Value reinterpret(DType type, Value value, Location where) {
  dsl::Step step(where);
  return step.give(dsl::elementwise(step, {step.take(value)}, [&](const Values& scalars) {
    return step.bitcast(scalars[0], type);
  }));
}

}  // namespace detail
}  // namespace wavekiln
