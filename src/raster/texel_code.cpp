// Each channel is cut out of its word and converted on its own, so unused ones cost nothing.
#include "raster/texel_code.h"

#include <cmath>

namespace wavekiln::raster {
namespace {

using ir::Op;

Term convert(Term x, DType to) { return x.with(x.builder().convert(x.id(), to)); }
Term bitcast(Term x, DType to) { return x.with(x.builder().bitcast(x.id(), to)); }
Term round_to_integer(Term x) { return x.apply(Op::rint).to_signed(); }
Term from_half(Term bits) {
  return convert(bitcast(convert(bits, DType::u16), DType::f16), DType::f32);
}
/// `exponent` is an i32.
Term power_of_two(Term exponent) { return ((exponent + 127) << 23).as_float(); }
Term power(Term x, double exponent) {
  return (x.apply(Op::fast_log2) * exponent).apply(Op::fast_exp2);
}

/// A NaN becomes 0.
Term saturate(Term x, double low, double high) {
  if (low != 0) x = select(not_equal(x, x), 0, x);
  return min(max(x, low), high);
}

Term fraction(Channel channel, Term code) {
  const auto highest = static_cast<float>(channel.highest());
  const Term number = code.as_signed().to_float();
  // A product is faster, and will do if the highest code gives exactly 1.
  const float step = 1 / highest;
  return channel.bits <= 16 && highest * step == 1 ? number * step : number / highest;
}

Term from_srgb(Term x) {
  const Term curve = select(x < 1, power(fma(x, 1 / 1.055, 0.055 / 1.055), 2.4), x);
  return select(x <= 0.04045, x * (1 / 12.92), curve);
}

Term to_srgb(Term x) {
  return select(x <= 0.0031308, x * 12.92, fma(power(x, 1 / 2.4), 1.055, -0.055));
}

Term decode_channel(Channel channel, const Terms& words, DType scalar) {
  const Term word = words[channel.offset / 32];
  if (channel.bits == 32) return bitcast(word, scalar);
  const int shift = channel.offset % 32;
  const int spare = 32 - channel.bits;
  const Term code = channel.is_signed() ? (word.as_signed() << (spare - shift)) >> spare
                                        : (word >> shift) & channel.mask();
  switch (channel.numeric) {
    case Numeric::unorm: return fraction(channel, code);
    case Numeric::snorm: return max(fraction(channel, code), -1);
    case Numeric::srgb: return from_srgb(fraction(channel, code));
    case Numeric::uscaled:
    case Numeric::sscaled: return code.as_signed().to_float();
    case Numeric::sfloat: return from_half(code);
    case Numeric::ufloat: return from_half(code << (15 - channel.bits));
    case Numeric::shared_exponent:
      return code.as_signed().to_float() *
             power_of_two((word >> shared_exponent_offset).as_signed() - shared_exponent_bias);
    case Numeric::uint:
    case Numeric::sint: break;
  }
  return code;
}

Term encode_ufloat(Channel channel, Term value) {
  const int fraction_bits = channel.bits - 5;
  const Term finite = saturate(value, 0, highest_ufloat(channel));
  const Term exponent = max((finite.as_signed() >> 23) - 127, -14);
  // The leading one, where there is one, adds itself to the exponent's field.
  const Term code = ((exponent + 14) << fraction_bits) +
                    round_to_integer(finite * power_of_two(fraction_bits - exponent));
  return select(not_equal(value, value), channel.mask(),
                select(equal(value, HUGE_VAL), 31 << fraction_bits, code));
}

Term encode_shared_exponent(const Terms& channels) {
  Terms values;
  for (std::size_t i = 0; i < 3; ++i) {
    values.push_back(saturate(channels[i], 0, shared_exponent_highest));
  }
  const Term largest = max(max(values[0], values[1]), values[2]);
  Term exponent = max((largest.as_signed() >> 23) - 127, -16) + 16;
  const auto mantissa = [&](Term value) {
    return fma(value, power_of_two(shared_exponent_bias - exponent), 0.5).to_signed();
  };
  exponent = exponent + (mantissa(largest) >> 9);
  return (mantissa(values[0]) | mantissa(values[1]) << 9 | mantissa(values[2]) << 18 |
          exponent << shared_exponent_offset)
      .as_unsigned();
}

/// Gives an integer, which may have a sign beyond the channel's bits.
Term encode_channel(Channel channel, Term value) {
  if (channel.bits == 32) return value;
  const auto highest = static_cast<double>(channel.highest());
  switch (channel.numeric) {
    case Numeric::unorm: return round_to_integer(saturate(value, 0, 1) * highest);
    case Numeric::snorm: return round_to_integer(saturate(value, -1, 1) * highest);
    case Numeric::srgb: return round_to_integer(to_srgb(saturate(value, 0, 1)) * highest);
    case Numeric::uscaled:
    case Numeric::sscaled:
      return round_to_integer(saturate(value, static_cast<double>(channel.lowest()), highest));
    case Numeric::uint: return min(value, channel.highest());
    case Numeric::sint: return min(max(value, channel.lowest()), channel.highest());
    case Numeric::ufloat: return encode_ufloat(channel, value);
    default: return convert(bitcast(convert(value, DType::f16), DType::u16), DType::u32);
  }
}

ir::Values ids_of(const Terms& terms) {
  ir::Values ids;
  for (const Term term : terms) ids.push_back(term.id());
  return ids;
}

}  // namespace

Terms decode(const Format& format, const Terms& words) {
  ir::Builder& builder = words[0].builder();
  Terms channels;
  for (std::size_t i = 0; i < 4; ++i) {
    channels.push_back(
        format.channels[i].bits != 0
            ? decode_channel(format.channels[i], words, format.scalar())
            : Term(builder, builder.integer(ir::scalar_type(format.scalar()), i == 3 ? 1 : 0)));
  }
  return channels;
}

Terms encode(const Format& format, const Terms& channels) {
  if (format.channels[0].numeric == Numeric::shared_exponent) {
    return {encode_shared_exponent(channels)};
  }
  ir::Builder& builder = channels[0].builder();
  Terms words((format.bytes + 3U) / 4, Term(builder, builder.u32(0)));
  for (std::size_t i = 0; i < 4; ++i) {
    const Channel channel = format.channels[i];
    if (channel.bits == 0) continue;
    Term code = encode_channel(channel, channels[i]).as_unsigned();
    if (channel.is_signed()) code = code & channel.mask();
    Term& word = words[channel.offset / 32];
    word = word | code << channel.offset % 32;
  }
  return words;
}

Terms choose(Term condition, const std::function<Terms()>& then,
             const std::function<Terms()>& otherwise) {
  Terms results;
  for (const ir::ValueId value : condition.builder().if_else(
           condition.id(), [&] { return ids_of(then()); }, [&] { return ids_of(otherwise()); })) {
    results.push_back(condition.with(value));
  }
  return results;
}

}  // namespace wavekiln::raster
