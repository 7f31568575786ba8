// An address is root + base + the sum of the terms, and the lane's own place if it is interleaved.
#include "simd/address.h"

#include <algorithm>

#include "simd/vector_ops.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

constexpr std::int64_t most_offset = 1 << 24;

/// Whether `pointer` leads into a variable of the vectorised code itself.
bool is_interleaved(const Lanes& lanes, ValueId pointer) {
  const Inst* step = lanes.definition(pointer);
  return step != nullptr && (step->op == Op::variable || is_interleaved(lanes, step->operands[0]));
}

}  // namespace

Address::Address(Lanes& lanes, ValueId pointer)
    : scalar(lanes.builder.types()[lanes.builder.type(pointer).element].scalar),
      interleaved(is_interleaved(lanes, pointer)),
      core_owns_memory(interleaved || lanes.builder.type(pointer).space == Space::shared),
      lanes_(lanes),
      builder_(lanes.builder) {
  trace(pointer);
}

void Address::trace(ValueId pointer) {
  const Inst* step = lanes_.definition(pointer);
  if (step == nullptr || step->op == Op::variable) {
    root_ = lanes_.held(pointer);
    base_ = builder_.integer(i64_type, 0);
    return;
  }
  trace(step->operands[0]);
  const Type& whole = builder_.types()[builder_.type(step->operands[0]).element];
  const std::uint64_t spread = interleaved ? lanes_.width : 1;
  if (step->op == Op::member) {
    const std::uint64_t at = whole.members[step->immediate(0)].offset;
    base_ = builder_.add(base_, builder_.constant_bits(i64_type, at * spread));
    return;
  }
  Term term{step->operands[1], whole.stride * spread};
  if (!lanes_.shape(term.index).uniform()) split_constant(term);
  if (lanes_.shape(term.index).uniform()) {
    base_ = builder_.add(base_, byte_offset(builder_, lanes_.held(term.index), term.scale));
  } else {
    terms_.push_back(term);
  }
}

// Accesses to one record then share each lane's distance. An index lies from 0 to 2^31, so less a
// constant in that range it is still right when read as signed.
void Address::split_constant(Term& term) {
  const Inst* sum = lanes_.definition(term.index);
  if (sum == nullptr || sum->op != Op::add || size_of(builder_.type(term.index).scalar) != 4)
    return;
  const Inst* constant = lanes_.definition(sum->operands[1]);
  if (constant == nullptr || constant->op != Op::constant ||
      constant->immediate<std::int64_t>(0) > most_offset)
    return;
  term.index = sum->operands[0];
  base_ =
      builder_.add(base_, builder_.constant_bits(i64_type, constant->immediates[0] * term.scale));
}

ValueId Address::first(std::int64_t bytes, DType type, std::uint32_t count) const {
  ValueId sum = base_;
  for (const auto& [index, scale] : terms_) {
    sum = builder_.add(sum, byte_offset(builder_, lanes_.held(index), scale));
  }
  return offset(builder_, root_, builder_.with_constant(Op::add, sum, bytes),
                builder_.types().vector(type, count));
}

std::optional<Offsets> Address::offsets(const Mask& mask) const {
  Offsets bytes(lanes_.width);
  if (interleaved) {
    if (!terms_.empty()) return std::nullopt;
    for (std::uint32_t i = 0; i < lanes_.width; ++i) {
      bytes[i] = static_cast<std::int64_t>(i * size_of(scalar));
    }
  }
  // The index of a lane that is on lies from 0 to 2^31. With small offsets that are not negative,
  // lane 0's is then no wrapped number even if it is off, so the base may be widened on its own.
  const std::int64_t least = mask.full() ? -most_offset : 0;
  for (const auto& [index, scale] : terms_) {
    const Shape shape = lanes_.shape(index);
    if (shape.varying) return std::nullopt;
    for (std::uint32_t i = 0; i < lanes_.width; ++i) {
      if (shape.offsets[i] < least || shape.offsets[i] > most_offset) return std::nullopt;
      bytes[i] += shape.offsets[i] * static_cast<std::int64_t>(scale);
    }
  }
  return bytes;
}

ValueId Address::start(std::int64_t bytes, DType type) const {
  return offset(builder_, root_, builder_.with_constant(Op::add, base_, bytes), scalar_type(type));
}

Address::Distances Address::distances() const {
  if (terms_.size() == 1 && !interleaved) {
    const ValueId index = lanes_.vector(terms_[0].index);
    const bool wide = size_of(builder_.type(index).scalar) == 8;
    return {builder_.convert(index, wide ? DType::i64 : DType::i32), terms_[0].scale};
  }
  // A variable is small, so its distances fit 32 bits, which makes a gather half as long.
  const DType type = core_owns_memory ? DType::i32 : DType::i64;
  ValueId sum =
      builder_.with_constant(Op::multiply, lane_numbers(builder_, type, lanes_.width),
                             static_cast<std::int64_t>(interleaved ? size_of(scalar) : 0));
  for (const auto& [index, scale] : terms_) {
    const ValueId indices = lanes_.vector(index);
    sum = builder_.add(sum, core_owns_memory ? builder_.with_constant(
                                                   Op::multiply, builder_.convert(indices, type),
                                                   static_cast<std::int64_t>(scale))
                                             : byte_offset(builder_, indices, scale));
  }
  return {sum, 1};
}

std::optional<Offsets> Address::likely_steps() const {
  if (terms_.size() != 1 || interleaved) return std::nullopt;
  std::optional<Offsets> steps = lanes_.likely_offsets(terms_[0].index);
  const auto is_far = [](std::int64_t step) { return step < -most_offset || step > most_offset; };
  return steps && std::ranges::none_of(*steps, is_far) ? steps : std::nullopt;
}

}  // namespace wavekiln::simd
