#include "emit/stablehlo/affine.h"

#include <algorithm>
#include <cstdlib>

namespace wavekiln::emit::stablehlo {
namespace {

using ir::Op;

/// Bounds each term, so that sums and differences of whole forms are safe.
constexpr std::int64_t largest_term = std::int64_t{1} << 56;

/// a + factor * b, modulo 2^64.
Affine sum(Affine a, const Affine& b, std::int64_t factor) {
  const auto add = [&](std::int64_t& to, std::int64_t term) {
    to = static_cast<std::int64_t>(static_cast<ir::Bits>(to) +
                                   static_cast<ir::Bits>(term) * static_cast<ir::Bits>(factor));
  };
  add(a.base, b.base);
  for (const Axis axis : all_axes) {
    add(a.steps[axis], b.steps[axis]);
    a.dims[axis] = a.steps[axis] == 0 ? 1 : std::max(a.dims[axis], b.dims[axis]);
  }
  return a;
}

/// The quotient, where the terms that `divisor` does not divide add up to less than it.
std::optional<Affine> quotient(const Affine& a, std::int64_t divisor) {
  if (divisor <= 0 || a.least() < 0) return std::nullopt;
  Affine whole{a.base / divisor, {}, a.dims};
  for (const Axis axis : all_axes) {
    if (a.steps[axis] % divisor == 0) whole.steps[axis] = a.steps[axis] / divisor;
  }
  const Affine rest = sum(a, whole, -divisor);
  if (rest.least() < 0 || rest.most() >= divisor) return std::nullopt;
  return whole;
}

/// Of operands that do not wrap.
std::optional<Affine> combine_numbers(Op op, const Affine& a, const Affine& b) {
  if (op == Op::convert) return a;
  if (op == Op::min || op == Op::max) {
    const Affine lead = sum(a, b, -1);
    if (lead.least() >= 0) return op == Op::max ? a : b;
    if (lead.most() <= 0) return op == Op::max ? b : a;
  }
  if (b.dims != uniform) return std::nullopt;
  if (op == Op::divide) return quotient(a, b.base);
  if (op == Op::shift_right && b.base < 56) return quotient(a, std::int64_t{1} << b.base);
  const bool low_bits = op == Op::bit_and && (b.base & (b.base + 1)) == 0;
  if (op != Op::remainder && !low_bits) return std::nullopt;
  const std::int64_t divisor = b.base + (low_bits ? 1 : 0);
  const std::optional<Affine> whole = quotient(a, divisor);
  return whole ? std::optional(sum(a, *whole, -divisor)) : std::nullopt;
}

Box below(Axis axis, std::int64_t limit) {
  Box box{.exact = true};
  box.limits[axis] = static_cast<std::uint64_t>(limit);
  return box;
}

}  // namespace

Dims united(Dims a, const Dims& b) {
  for (const Axis axis : all_axes) a[axis] = std::max(a[axis], b[axis]);
  return a;
}

std::int64_t Affine::least() const {
  std::int64_t total = base;
  for (const Axis axis : all_axes)
    total += std::min<std::int64_t>(steps[axis], 0) * static_cast<std::int64_t>(dims[axis] - 1);
  return total;
}

std::int64_t Affine::most() const { return -sum({}, *this, -1).least(); }

bool Affine::fits(DType type) const {
  if (!is_signed_integer(type) && least() < 0) return false;
  if (size_of(type) == 8) return true;
  const std::int64_t past = std::int64_t{1}
                            << (8 * size_of(type) - (is_signed_integer(type) ? 1 : 0));
  return least() >= -past && most() < past;
}

std::optional<Axis> Affine::only_axis() const {
  const auto varies = [&](Axis axis) { return steps[axis] != 0; };
  if (std::ranges::count_if(all_axes, varies) != 1) return std::nullopt;
  return *std::ranges::find_if(all_axes, varies);
}

std::optional<Affine> wrapped(Affine x, DType type) {
  const std::size_t spare = 64 - 8 * size_of(type);
  const auto cut = [&](std::int64_t& term, std::uint64_t length) {
    term = static_cast<std::int64_t>(static_cast<ir::Bits>(term) << spare) >> spare;
    const std::int64_t most = largest_term / static_cast<std::int64_t>(length);
    return term >= -most && term <= most;
  };
  if (!cut(x.base, 1)) return std::nullopt;
  for (const Axis axis : all_axes) {
    if (x.dims[axis] == 1) x.steps[axis] = 0;
    if (!cut(x.steps[axis], x.dims[axis])) return std::nullopt;
    if (x.steps[axis] == 0) x.dims[axis] = 1;
  }
  return x;
}

std::optional<Affine> combine(Op op, DType operand, DType result, const Affine& a,
                              const Affine& b) {
  std::optional<Affine> exact;
  if (op == Op::add || op == Op::subtract) {
    exact = sum(a, b, op == Op::add ? 1 : -1);
  } else if (op == Op::multiply && (a.dims == uniform || b.dims == uniform)) {
    exact = a.dims == uniform ? sum({}, b, a.base) : sum({}, a, b.base);
  } else if (op == Op::shift_left && b.dims == uniform) {
    exact = sum({}, a, std::int64_t{1} << b.base);
  } else if ((op == Op::convert || op == Op::bitcast) && size_of(result) <= size_of(operand)) {
    exact = a;
  } else if (a.fits(operand) && b.fits(operand)) {
    exact = combine_numbers(op, a, b);
  }
  return exact ? wrapped(*exact, result) : std::nullopt;
}

Box intersection(Box a, const Box& b) {
  for (const Axis axis : all_axes) a.limits[axis] = std::min(a.limits[axis], b.limits[axis]);
  a.exact = a.exact && b.exact;
  return a;
}

Condition compare(Op op, DType type, const Affine& a, const Affine& b) {
  if (!a.fits(type) || !b.fits(type)) return {};
  Affine margin = sum(b, a, -1);
  const std::optional<Axis> axis = margin.only_axis();
  if (op == Op::equal || op == Op::not_equal) {
    const bool equal = op == Op::equal;
    if (margin.least() > 0 || margin.most() < 0) return {!equal};
    if (margin.dims == uniform) return {equal};
    if (!axis || margin.base != 0) return {};
    return equal ? Condition{.holds = below(*axis, 1)} : Condition{.fails = below(*axis, 1)};
  }
  // From here on the condition is that the margin is not negative.
  if (op == Op::less) --margin.base;
  if (margin.least() >= 0 || margin.most() < 0) return {margin.least() >= 0};
  if (!axis) return {};
  const std::int64_t step = margin.steps[*axis];
  if (step < 0) return {.holds = below(*axis, margin.base / -step + 1)};
  return {.fails = below(*axis, (step - 1 - margin.base) / step)};
}

}  // namespace wavekiln::emit::stablehlo
