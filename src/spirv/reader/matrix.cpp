// Linear algebra on the scalars of vectors and matrices, which are held column by column.
#include "spirv/reader/instructions.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

struct Matrix {
  Terms scalars;
  std::size_t rows = 0;

  [[nodiscard]] std::size_t columns() const { return scalars.size() / rows; }
  [[nodiscard]] Terms row(std::size_t index) const {
    return each(columns(), [&](std::size_t i) { return scalars[i * rows + index]; });
  }
  [[nodiscard]] Terms column(std::size_t index) const {
    return each(rows, [&](std::size_t i) { return scalars[index * rows + i]; });
  }
};

/// A vector is one column, or one row if `lying`.
Matrix matrix_at(Reader& reader, std::size_t index, bool lying = false) {
  const Type& shape = reader.shape(index);
  if (shape.cooperative) reader.malformed("it cannot take a cooperative matrix");
  const std::size_t rows = shape.kind == Kind::matrix ? shape.element->count
                           : lying                    ? 1
                                                      : shape.scalars;
  return {reader.terms(index, reader.result_shape(is_float).scalar, shape.scalars), rows};
}

void multiply(Reader& reader, const Matrix& a, const Matrix& b) {
  if (a.columns() != b.rows) reader.malformed("inner sizes differ: {} and {}", a.columns(), b.rows);
  reader.give(each(a.rows * b.columns(), [&](std::size_t i) {
    return dot(reader, a.row(i % a.rows), b.column(i / a.rows));
  }));
}

/// The determinant without one row and one column, with its sign on the chessboard.
Term cofactor(const Terms& matrix, std::size_t side, std::size_t row, std::size_t column) {
  Terms rest;
  for (std::size_t i = 0; i < matrix.size(); ++i) {
    if (i % side != row && i / side != column) rest.push_back(matrix[i]);
  }
  const Term minor = determinant(rest, side - 1);
  return (row + column) % 2 == 0 ? minor : minor.apply(ir::Op::negate);
}

}  // namespace

Term dot(Reader& reader, const Terms& a, const Terms& b) {
  Term sum = product(reader, a[0], b[0]);
  for (std::size_t i = 1; i < a.size(); ++i) sum = sum + product(reader, a[i], b[i]);
  return sum;
}

Term determinant(const Terms& matrix, std::size_t side) {
  if (side == 1) return matrix[0];
  Term sum = matrix[0] * cofactor(matrix, side, 0, 0);
  for (std::size_t row = 1; row < side; ++row)
    sum = sum + matrix[row] * cofactor(matrix, side, row, 0);
  return sum;
}

Terms inverse(const Terms& matrix, std::size_t side) {
  const Term scale = 1 / determinant(matrix, side);
  return each(matrix.size(),
              [&](std::size_t i) { return cofactor(matrix, side, i / side, i % side) * scale; });
}

bool read_matrix(Reader& reader) {
  switch (reader.op()) {
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: {
      const Type& shape = reader.shape(2);
      const Terms a = shape.cooperative ? reader.terms(2, shape) : matrix_at(reader, 2).scalars;
      const Term factor = reader.terms(3, a[0].scalar(), 1)[0];
      reader.give(each(a.size(), [&](std::size_t i) { return product(reader, a[i], factor); }));
      break;
    }
    case OpDot:
    case OpVectorTimesMatrix:
      multiply(reader, matrix_at(reader, 2, true), matrix_at(reader, 3));
      break;
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix: multiply(reader, matrix_at(reader, 2), matrix_at(reader, 3)); break;
    case OpOuterProduct: multiply(reader, matrix_at(reader, 2), matrix_at(reader, 3, true)); break;
    case OpTranspose: {
      const Matrix a = matrix_at(reader, 2);
      reader.give(each(a.scalars.size(),
                       [&](std::size_t i) { return a.row(i / a.columns())[i % a.columns()]; }));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
