// A texel beyond an edge is found with no table of neighbours: its centre is folded down over the
// edge, and the face is selected again.
#include "raster/cube.h"

namespace wavekiln::raster {
namespace {

Term negated(Term x) { return x.apply(ir::Op::negate); }

}  // namespace

CubeFace::CubeFace(const Vector& direction)
    : is_z_(max(abs(direction[0]), abs(direction[1])) <= abs(direction[2])),
      is_y_(abs(direction[0]) <= abs(direction[1])),
      sign_(select(by_axis(direction[0], direction[1], direction[2]) < 0, -1,
                   direction[0].like(1))) {}

Term CubeFace::by_axis(Term x, Term y, Term z) const {
  return select(is_z_, z, select(is_y_, y, x));
}

Term CubeFace::number() const {
  const Term positive = by_axis(sign_.like(0), sign_.like(2), sign_.like(4));
  return (positive + fma(sign_, -0.5, 0.5)).to_signed();
}

Vector CubeFace::to_face(const Vector& vector) const {
  const auto& [x, y, z] = vector;
  return {by_axis(negated(sign_ * z), x, sign_ * x), by_axis(negated(y), sign_ * z, negated(y)),
          sign_ * by_axis(x, y, z)};
}

Vector CubeFace::from_face(const Vector& parts) const {
  const auto& [s, t, out] = parts;
  return {by_axis(sign_ * out, s, sign_ * s), by_axis(negated(t), sign_ * out, negated(t)),
          by_axis(negated(sign_ * s), sign_ * t, sign_ * out)};
}

Vector CubeFace::texel(Term i, Term j, Term side) const {
  // In half texels from the cube's centre, where the faces lie at `length`.
  const Term length = side.to_float();
  const Term s = (i * 2 + 1 - side).to_float();
  const Term t = (j * 2 + 1 - side).to_float();
  const auto on_cube = [&](Term x) { return min(max(x, negated(length)), length); };
  const Term out = select(length < max(abs(s), abs(t)), length - 1, length);
  const Vector centre = from_face({on_cube(s), on_cube(t), out});
  const CubeFace found(centre);
  const Vector there = found.to_face(centre);
  const auto index = [&](Term x) { return min((x.to_signed() + side) >> 1, side - 1); };
  return {index(there[0]), index(there[1]), found.number()};
}

}  // namespace wavekiln::raster
