// Factors of zero and one are left out here, since no pass may fold a float's product with zero.
#include "render/code/attachment_code.h"

#include "raster/comparison_code.h"

namespace wavekiln::render {
namespace {

using raster::max;
using raster::min;
using raster::Numeric;

constexpr auto& constants = Parameters<FragmentConstants>::fields;
constexpr raster::Format stencil_format{1, {{{0, 8, Numeric::uint}}}};

Term updated(StencilOp op, Term old, Term reference) {
  switch (op) {
    case StencilOp::keep: return old;
    case StencilOp::zero: return old.like(0);
    case StencilOp::replace: return reference;
    case StencilOp::increment_and_clamp: return min(old + 1, 255);
    case StencilOp::decrement_and_clamp: return max(old, 1) - 1;
    case StencilOp::invert: return negation(old);
    case StencilOp::increment_and_wrap: return old + 1;
    default: return old - 1;
  }
}

/// The colours that factors are taken from.
struct Colors {
  Terms source;
  Terms second;
  Terms target;
  Terms constant;
  bool is_snorm = false;
};

Term factor_of(BlendFactor factor, const Colors& colors, std::size_t channel) {
  switch (factor) {
    case BlendFactor::source_color: return colors.source[channel];
    case BlendFactor::target_color: return colors.target[channel];
    case BlendFactor::constant_color: return colors.constant[channel];
    case BlendFactor::second_color: return colors.second[channel];
    case BlendFactor::source_alpha: return colors.source[3];
    case BlendFactor::target_alpha: return colors.target[3];
    case BlendFactor::constant_alpha: return colors.constant[3];
    case BlendFactor::second_alpha: return colors.second[3];
    case BlendFactor::source_alpha_saturate:
      return channel == 3 ? colors.source[3].like(1) : min(colors.source[3], 1 - colors.target[3]);
    default: break;
  }
  const Term rest =
      1 - factor_of(static_cast<BlendFactor>(static_cast<int>(factor) - 1), colors, channel);
  // Factors are clamped to a fixed-point target's range, and only these can leave it.
  return colors.is_snorm ? min(rest, 1) : rest;
}

Term blend_channel(const BlendEquation& equation, const Colors& colors, std::size_t channel) {
  const Term source = colors.source[channel];
  const Term target = colors.target[channel];
  if (equation.op == BlendOp::min) return min(source, target);
  if (equation.op == BlendOp::max) return max(source, target);
  std::optional<Term> sum;
  const auto add = [&](Term value, BlendFactor factor, bool negated) {
    if (factor == BlendFactor::zero) return;
    if (factor != BlendFactor::one) value = value * factor_of(factor, colors, channel);
    if (negated) value = value.apply(ir::Op::negate);
    sum = sum ? *sum + value : value;
  };
  add(source, equation.source, equation.op == BlendOp::reverse_subtract);
  add(target, equation.target, equation.op == BlendOp::subtract);
  return sum.value_or(source.like(0));
}

Term combined(unsigned truth_table, Term source, Term target) {
  Term result = source.like(0);
  for (unsigned row = 0; row < 4; ++row) {
    if ((truth_table >> row & 1) == 0) continue;
    result = result |
             ((row < 2 ? source : negation(source)) & (row % 2 == 0 ? target : negation(target)));
  }
  return result;
}

/// The bits of a texel's word that stay as they are.
std::uint32_t kept_bits(const ColorState& target, std::size_t word) {
  std::uint32_t bits = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const raster::Channel& channel = target.format.channels[i];
    if ((target.write_mask >> i & 1) == 0 && channel.offset / 32U == word)
      bits |= static_cast<std::uint32_t>(channel.mask() << channel.offset % 32);
  }
  return bits;
}

}  // namespace

raster::ViewCode AttachmentCode::plane(unsigned index, const raster::Format& format) const {
  return {builder_, {format}, {}, [this, index](raster::Argument, ir::TypeId type) {
            return call_.typed(Parameters<FragmentCall>::fields.planes[index], type);
          }};
}

Term AttachmentCode::encoded_depth(Term depth) const {
  depth = min(max(draw_.scalar(constants.depth_clamp[0], DType::f32), depth),
              draw_.scalar(constants.depth_clamp[1], DType::f32));
  if (state_.depth_format.channels[0].bits == 32) return depth;
  return raster::encode(state_.depth_format, Terms(4, depth))[0].as_signed();
}

Term AttachmentCode::stored_depth(Term index) const {
  const raster::Channel& channel = state_.depth_format.channels[0];
  const Term bits = plane(depth_plane, state_.depth_format).load(index)[0];
  return channel.bits == 32 ? bits.as_float() : (bits & channel.mask()).as_signed();
}

Term AttachmentCode::passes_depth(const Sample& sample) const {
  if (state_.depth_format.bytes == 0) return sample.covered.with(builder_.boolean(true));
  return raster::compare(state_.depth_comparison, encoded_depth(sample.depth),
                         stored_depth(sample.index));
}

Term AttachmentCode::test(const Sample& sample, Term is_back, std::optional<Term> reference) const {
  Term covered = sample.covered;
  if (state_.tests_depth_bounds) {
    const Term depth =
        raster::decode(state_.depth_format, {stored_depth(sample.index).as_unsigned()})[0];
    covered = covered & (draw_.scalar(constants.depth_bounds[0], DType::f32) <= depth) &
              (depth <= draw_.scalar(constants.depth_bounds[1], DType::f32));
  }
  const Term deep_enough = passes_depth(sample);
  if (state_.tests_stencil()) {
    const auto of_face = [&](const std::array<Word, 2>& field) {
      return select(is_back, draw_.scalar(field[1], DType::u32),
                    draw_.scalar(field[0], DType::u32));
    };
    const raster::ViewCode stencil = plane(stencil_plane, stencil_format);
    const Term old = stencil.load(sample.index)[0];
    const Term wanted = reference.value_or(of_face(constants.stencil_reference));
    const Term compared = of_face(constants.stencil_compare_mask) & 0xFF;
    Terms passes;
    Terms values;
    for (const StencilState& face : state_.stencil) {
      passes.push_back(raster::compare(face.comparison, wanted & compared, old & compared));
      const Term after_depth = select(deep_enough, updated(face.pass, old, wanted),
                                      updated(face.depth_fail, old, wanted));
      values.push_back(select(passes.back(), after_depth, updated(face.fail, old, wanted)));
    }
    const Term changes =
        (select(is_back, values[1], values[0]) ^ old) & of_face(constants.stencil_write_mask);
    stencil.store(sample.index, {select(covered, old ^ changes, old)});
    covered = covered & select(is_back, passes[1], passes[0]);
  }
  covered = covered & deep_enough;
  if (state_.writes_depth) {
    const Term depth = select(covered, encoded_depth(sample.depth), stored_depth(sample.index));
    plane(depth_plane, state_.depth_format).store(sample.index, {depth.as_unsigned()});
  }
  return covered;
}

Terms AttachmentCode::blended(const ColorState& target, Terms source, Terms second,
                              const Terms& old) const {
  Colors colors{std::move(source), std::move(second), raster::decode(target.format, old), {}};
  for (const Word& field : constants.blend)
    colors.constant.push_back(draw_.scalar(field, DType::f32));
  const Numeric numeric = target.format.channels[0].numeric;
  colors.is_snorm = numeric == Numeric::snorm;
  if (numeric == Numeric::unorm || numeric == Numeric::srgb || colors.is_snorm) {
    for (Terms* const color : {&colors.source, &colors.second, &colors.constant}) {
      for (Term& value : *color)
        value = min(value.like(1), max(value.like(colors.is_snorm ? -1 : 0), value));
    }
  }
  Terms result;
  for (std::size_t i = 0; i < 4; ++i)
    result.push_back(blend_channel(i == 3 ? target.alpha : target.color, colors, i));
  return result;
}

void AttachmentCode::write_color(unsigned index, const Sample& sample, const Terms& color,
                                 const Terms& second) const {
  const ColorState& target = state_.colors[index];
  const auto typed = [&](Terms channels) {
    for (Term& channel : channels) channel = bitcast(channel, target.format.scalar());
    return channels;
  };
  const raster::ViewCode texels = plane(index, target.format);
  const Terms old = texels.load(sample.index);
  const bool blends = target.color != BlendEquation{} || target.alpha != BlendEquation{};
  Terms words = raster::encode(
      target.format, blends ? blended(target, typed(color), typed(second), old) : typed(color));
  // Floats and sRGB pass a logical operation unchanged.
  const bool logical = state_.logic_op && target.format.channels[0].numeric < Numeric::sfloat;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (logical) words[i] = combined(*state_.logic_op, words[i], old[i]);
    if (const std::uint32_t kept = kept_bits(target, i); kept != 0)
      words[i] = (words[i] & ~kept) | (old[i] & kept);
    words[i] = select(sample.covered, words[i], old[i]);
  }
  texels.store(sample.index, words);
}

}  // namespace wavekiln::render
