// An operation is tried in each lane on a sample of its operands, the one whose unknown bits are 0.
// The rules then only have to say when every other sample would give the same offsets.
#include "simd/shape.h"

#include <algorithm>
#include <bit>

namespace wavekiln::simd {
namespace {

using namespace ir;

/// A value that changes from trip to trip loses its known bits one walk at a time, and more than
/// these say nothing about a vector's lanes.
constexpr unsigned most_joined_bits = 12;

unsigned bits_in(DType type) { return static_cast<unsigned>(size_of(type)) * 8; }
bool has_offsets(DType type) { return is_integer(type) && size_of(type) >= 4; }
Bits low_mask(unsigned bits) { return bits >= 64 ? ~Bits{0} : (Bits{1} << bits) - 1; }

/// Low bits of the base that are known to be 0.
unsigned zeros(const Shape& shape) {
  return std::min(shape.known, static_cast<unsigned>(std::countr_zero(shape.low)));
}

class Rules {
 public:
  Rules(Op op, DType type, DType result, Shape a, Shape b)
      : op_(op),
        type_(type),
        result_(result),
        bits_(bits_in(type)),
        a_(std::move(a)),
        b_(std::move(b)),
        lanes_(std::max(a_.offsets.size(), b_.offsets.size())) {}

  Shape apply(Certainty certainty) {
    normalize(certainty);
    if (lanes_ == 0 || is_proved()) return sampled();
    return certainty == Certainty::likely ? guessed() : Shape{.varying = true};
  }

 private:
  [[nodiscard]] bool is_known(const Shape& shape) const { return shape.known >= bits_; }
  [[nodiscard]] bool is_constant(const Shape& shape) const {
    return shape.uniform() && is_known(shape);
  }
  [[nodiscard]] unsigned count() const { return static_cast<unsigned>(b_.low % bits_); }

  [[nodiscard]] Bits sample(const Shape& shape, std::size_t lane) const {
    const Bits offset = shape.offsets.empty() ? 0 : static_cast<Bits>(shape.offsets[lane]);
    return (shape.low + offset) & low_mask(bits_);
  }

  /// The lanes agree in all but so many low bits. Above 64 if a carry may leave the known ones.
  [[nodiscard]] unsigned reach(const Shape& shape) const {
    Bits differences = 0;
    for (std::size_t lane = 0; lane < lanes_; ++lane)
      differences |= sample(shape, lane) ^ shape.low;
    const auto bits = static_cast<unsigned>(std::bit_width(differences));
    return bits <= shape.known ? bits : 65;
  }

  /// Puts the simpler operand on the right, and writes powers of two as shifts and masks.
  void normalize(Certainty certainty) {
    const bool commutes = op_ == Op::multiply || op_ == Op::bit_and || op_ == Op::bit_or ||
                          op_ == Op::bit_xor || op_ == Op::min || op_ == Op::max;
    // b <= a is the opposite of a < b, and so has its shape.
    if (op_ == Op::less_equal || (commutes && (is_constant(a_) || !b_.uniform())))
      std::swap(a_, b_);
    if (op_ == Op::less_equal) op_ = Op::less;
    const bool natural = !is_signed_integer(type_) || certainty == Certainty::likely;
    if (!natural || !is_constant(b_) || !std::has_single_bit(b_.low)) return;
    if (op_ == Op::divide) {
      op_ = Op::shift_right;
      b_.low = static_cast<Bits>(std::countr_zero(b_.low));
    } else if (op_ == Op::remainder) {
      op_ = Op::bit_and;
      --b_.low;
    }
  }

  [[nodiscard]] bool is_proved() const {
    if (is_known(a_) && is_known(b_)) return true;
    // No multiple of b then lies among a's lanes, except at the lowest.
    const auto below_b = [&] { return b_.uniform() && reach(a_) <= zeros(b_); };
    switch (op_) {
      case Op::add:
      case Op::subtract:
      case Op::negate:
      case Op::bit_not:
      case Op::bitcast: return true;
      case Op::multiply:
      case Op::shift_left: return is_constant(b_);
      case Op::shift_right: return is_constant(b_) && reach(a_) <= 64;
      case Op::bit_and:
        if (is_constant(b_) && b_.low <= low_mask(a_.known)) return true;
        [[fallthrough]];
      case Op::bit_or:
      case Op::bit_xor: return std::max(reach(a_), reach(b_)) <= std::min(a_.known, b_.known);
      case Op::divide:
      case Op::remainder: return !is_signed_integer(type_) && below_b();
      case Op::less: return below_b();
      case Op::convert:
        return has_offsets(result_) && (bits_in(result_) <= bits_ || reach(a_) <= 64);
      default: return false;
    }
  }

  [[nodiscard]] unsigned known_bits() const {
    if (is_known(a_) && is_known(b_)) return 64;
    const unsigned common = std::min(a_.known, b_.known);
    switch (op_) {
      case Op::add:
      case Op::subtract:
      case Op::negate:
      case Op::bit_not:
      case Op::bit_or:
      case Op::bit_xor:
      case Op::convert:
      case Op::bitcast: return common;
      case Op::multiply: return std::min(a_.known + zeros(b_), b_.known + zeros(a_));
      case Op::shift_left: return is_known(b_) ? a_.known + count() : zeros(a_);
      case Op::shift_right: return is_known(b_) ? a_.known - std::min(a_.known, count()) : 0;
      case Op::bit_and:
        return static_cast<unsigned>(std::countr_one(
            low_mask(common) | (low_mask(a_.known) & ~a_.low) | (low_mask(b_.known) & ~b_.low)));
      case Op::remainder: return is_signed_integer(type_) ? 0 : std::min(a_.known, zeros(b_));
      default: return 0;
    }
  }

  [[nodiscard]] Shape sampled() const {
    if (lanes_ == 0 && !has_offsets(result_)) return {};
    const Bits base = evaluate(op_, type_, result_, a_.low, b_.low);
    Shape shape;
    const DType as_signed = size_of(result_) == 8 ? DType::i64 : DType::i32;
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      const Bits own = evaluate(op_, type_, result_, sample(a_, lane), sample(b_, lane));
      shape.offsets.push_back(to_int64(as_signed, (own - base) & low_mask(bits_in(as_signed))));
    }
    if (std::ranges::count(shape.offsets, 0) == std::ssize(shape.offsets)) shape.offsets.clear();
    if (!has_offsets(result_)) return {.varying = !shape.offsets.empty()};
    shape.known = std::min(known_bits(), bits_in(result_));
    shape.low = base & low_mask(shape.known);
    return shape;
  }

  [[nodiscard]] Shape guessed() const {
    if (result_ == DType::boolean) return {};
    Shape unchanged{.offsets = a_.offsets};
    switch (op_) {
      case Op::min:
      case Op::max: return unchanged;
      case Op::bit_and:
        if (b_.uniform() && !is_known(b_)) return unchanged;
        [[fallthrough]];
      case Op::bit_or:
      case Op::bit_xor:
      case Op::convert: return sampled();
      case Op::shift_right: return is_constant(b_) ? sampled() : Shape{.varying = true};
      case Op::divide:
      case Op::remainder:
        if (!b_.uniform() || (is_known(b_) && b_.low < 2 * lanes_)) break;
        return op_ == Op::divide ? Shape{} : unchanged;
      default: break;
    }
    return {.varying = true};
  }

  Op op_;
  DType type_;
  DType result_;
  unsigned bits_;
  Shape a_;
  Shape b_;
  std::size_t lanes_;  ///< 0 if both are uniform.
};

}  // namespace

Shape constant_shape(DType type, Bits bits) {
  return has_offsets(type) ? Shape{.known = bits_in(type), .low = bits} : Shape{};
}

Shape join(const Shape& a, const Shape& b) {
  if (a == b) return a;
  if (a.varying || b.varying || a.offsets != b.offsets) return {.varying = true};
  const unsigned known = std::min(
      {a.known, b.known, static_cast<unsigned>(std::countr_zero(a.low ^ b.low)), most_joined_bits});
  return {.offsets = a.offsets, .known = known, .low = a.low & low_mask(known)};
}

Shape integer_shape(Op op, DType type, DType result, Shape a, Shape b, Certainty certainty) {
  if (!has_offsets(type)) return {};
  return Rules(op, type, result, std::move(a), std::move(b)).apply(certainty);
}

}  // namespace wavekiln::simd
