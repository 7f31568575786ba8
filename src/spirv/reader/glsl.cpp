// The extended instructions of GLSL.std.450. Vulkan asks little of the 32-bit sine, exponential and
// logarithm, and a shader's author counts on their speed, so they become the IR's fast ones.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <numbers>

#include "passes/lower_half.h"
#include "passes/math/library.h"
#include "spirv/reader/instructions.h"
#include "spirv/reader/memory.h"
#include "spirv/reader/stages.h"

namespace wavekiln::spirv::reader {
namespace {

namespace math = passes::math;
using ir::Op;

constexpr std::size_t first_argument = 4;

Term min(Term a, Term b) { return a.apply(Op::min, b); }
Term max(Term a, Term b) { return a.apply(Op::max, b); }
Term clamped(Term x, double low, double high) { return min(max(x, x.like(low)), x.like(high)); }
Term negated(Term x) { return x.apply(Op::negate); }

bool is_f32(Term x) { return x.scalar() == DType::f32; }
Term sine(Term x) { return x.apply(is_f32(x) ? Op::fast_sin : Op::sin); }
Term cosine(Term x) { return x.apply(is_f32(x) ? Op::fast_cos : Op::cos); }
Term power_of_two(Term x) { return is_f32(x) ? x.apply(Op::fast_exp2) : math::exp2(x); }
Term binary_log(Term x) { return is_f32(x) ? x.apply(Op::fast_log2) : math::log2(x); }

Term sign(Term x) { return select(0 < x, 1, select(x < 0, -1, x)); }
/// -1 for 0.
Term highest_bit(Term x) { return x.bit_count() - 1 - x.apply(Op::leading_zeros); }

Term smooth_step(Term low, Term high, Term x) {
  const Term t = clamped((x - low) / (high - low), 0, 1);
  return t * t * (3 - 2 * t);
}

enum class Takes : std::uint8_t {
  floats,
  wide_floats,  ///< A 16-bit float is worked on as an f32.
  signed_integers,
  unsigned_integers,
};

/// A function of each component of its arguments, which all have the type of its result.
struct Form {
  GLSLstd450 function;
  Takes takes;
  std::size_t arguments;
  Term (*compute)(const Terms&);
};

template <Op Which>
Term apply(const Terms& x) {
  return x[0].with(x[0].builder().op(Which, ids_of(x)));
}
template <Term (*Function)(Term)>
Term call(const Terms& x) {
  return Function(x[0]);
}
Term clamp(const Terms& x) { return min(max(x[0], x[1]), x[2]); }

using enum Takes;
using X = const Terms&;
constexpr std::array forms = std::to_array<Form>({
    {GLSLstd450Round, floats, 1, apply<Op::rint>},
    {GLSLstd450RoundEven, floats, 1, apply<Op::rint>},
    {GLSLstd450Trunc, floats, 1, apply<Op::trunc>},
    {GLSLstd450Floor, floats, 1, apply<Op::floor>},
    {GLSLstd450Ceil, floats, 1, apply<Op::ceil>},
    {GLSLstd450Fract, floats, 1, [](X x) { return x[0] - x[0].apply(Op::floor); }},
    {GLSLstd450FAbs, floats, 1, apply<Op::abs>},
    {GLSLstd450SAbs, signed_integers, 1, apply<Op::abs>},
    {GLSLstd450FSign, floats, 1, call<sign>},
    {GLSLstd450SSign, signed_integers, 1, call<sign>},
    {GLSLstd450Radians, wide_floats, 1, [](X x) { return x[0] * (std::numbers::pi / 180); }},
    {GLSLstd450Degrees, wide_floats, 1, [](X x) { return x[0] * (180 / std::numbers::pi); }},
    {GLSLstd450Sin, wide_floats, 1, call<sine>},
    {GLSLstd450Cos, wide_floats, 1, call<cosine>},
    {GLSLstd450Tan, wide_floats, 1, [](X x) { return sine(x[0]) / cosine(x[0]); }},
    {GLSLstd450Asin, wide_floats, 1, call<math::asin>},
    {GLSLstd450Acos, wide_floats, 1, call<math::acos>},
    {GLSLstd450Atan, wide_floats, 1, call<math::atan>},
    {GLSLstd450Atan2, wide_floats, 2, [](X x) { return math::atan2(x[0], x[1]); }},
    {GLSLstd450Sinh, wide_floats, 1, call<math::sinh>},
    {GLSLstd450Cosh, wide_floats, 1, call<math::cosh>},
    {GLSLstd450Tanh, floats, 1, apply<Op::tanh>},
    {GLSLstd450Asinh, wide_floats, 1, call<math::asinh>},
    {GLSLstd450Acosh, wide_floats, 1, call<math::acosh>},
    {GLSLstd450Atanh, wide_floats, 1, call<math::atanh>},
    {GLSLstd450Pow, wide_floats, 2, [](X x) { return power_of_two(x[1] * binary_log(x[0])); }},
    {GLSLstd450Exp, wide_floats, 1, [](X x) { return power_of_two(x[0] * std::numbers::log2e); }},
    {GLSLstd450Log, wide_floats, 1, [](X x) { return binary_log(x[0]) * std::numbers::ln2; }},
    {GLSLstd450Exp2, wide_floats, 1, call<power_of_two>},
    {GLSLstd450Log2, wide_floats, 1, call<binary_log>},
    {GLSLstd450Sqrt, floats, 1, apply<Op::sqrt>},
    {GLSLstd450InverseSqrt, floats, 1, apply<Op::rsqrt>},
    {GLSLstd450FMin, floats, 2, apply<Op::min>},
    {GLSLstd450NMin, floats, 2, apply<Op::min>},
    {GLSLstd450UMin, unsigned_integers, 2, apply<Op::min>},
    {GLSLstd450SMin, signed_integers, 2, apply<Op::min>},
    {GLSLstd450FMax, floats, 2, apply<Op::max>},
    {GLSLstd450NMax, floats, 2, apply<Op::max>},
    {GLSLstd450UMax, unsigned_integers, 2, apply<Op::max>},
    {GLSLstd450SMax, signed_integers, 2, apply<Op::max>},
    {GLSLstd450FClamp, floats, 3, clamp},
    {GLSLstd450NClamp, floats, 3, clamp},
    {GLSLstd450UClamp, unsigned_integers, 3, clamp},
    {GLSLstd450SClamp, signed_integers, 3, clamp},
    {GLSLstd450FMix, floats, 3, [](X x) { return x[0] * (1 - x[2]) + x[1] * x[2]; }},
    {GLSLstd450Step, floats, 2, [](X x) { return select(x[1] < x[0], 0, x[0].like(1)); }},
    {GLSLstd450SmoothStep, floats, 3, [](X x) { return smooth_step(x[0], x[1], x[2]); }},
    {GLSLstd450Fma, floats, 3, apply<Op::fma>},
    {GLSLstd450FindILsb, unsigned_integers, 1,
     [](X x) { return highest_bit(x[0] & negated(x[0])); }},
    {GLSLstd450FindUMsb, unsigned_integers, 1, call<highest_bit>},
    {GLSLstd450FindSMsb, signed_integers, 1,
     [](X x) { return highest_bit(x[0] ^ x[0] >> (x[0].bit_count() - 1)); }},
});

Term widened(Term x) { return x.bit_count() < 32 ? convert(x, DType::f32) : x; }

/// Pow leaves a negative base undefined, yet drivers multiply out small whole powers, and shaders
/// have come to rely on pow(x, 2.0).
std::optional<Term> small_power(Reader& reader, const Terms& arguments) {
  const std::optional<ir::Bits> bits = reader.known.get(arguments[1].id());
  const double power = bits ? ir::to_double(arguments[1].scalar(), *bits) : 0;
  const Term x = arguments[0];
  if (power == 1) return x;
  if (power == 2) return x * x;
  if (power == 3) return x * x * x;
  if (power == 4) return (x * x) * (x * x);
  return std::nullopt;
}

void read_form(Reader& reader, const Form& form) {
  const bool real = form.takes <= wide_floats;
  const Type& shape = reader.result_shape(real ? is_float : is_integer);
  const DType type =
      real ? shape.scalar : integer_of_size(size_of(shape.scalar), form.takes == signed_integers);
  std::vector<Terms> arguments;
  for (std::size_t i = 0; i < form.arguments; ++i) {
    arguments.push_back(reader.terms(first_argument + i, type, shape.scalars));
  }
  reader.give(each(shape.scalars, [&](std::size_t i) {
    Terms x = each(form.arguments, [&](std::size_t which) { return arguments[which][i]; });
    if (form.function == GLSLstd450Pow) {
      if (const std::optional<Term> power = small_power(reader, x)) return *power;
    }
    if (form.takes == wide_floats) std::ranges::transform(x, x.begin(), widened);
    return convert(form.compute(x), type);
  }));
}

Terms floats_at(Reader& reader, std::size_t argument) {
  const Type& shape = reader.shape(first_argument + argument);
  if (!is_float(shape.scalar)) reader.malformed("it cannot take {}", to_string(shape.scalar));
  return reader.terms(first_argument + argument, shape);
}

/// A fraction from 0.5 up to 1, and the exponent as an i32.
std::pair<Term, Term> split_exponent(Term given) {
  const Term x = widened(given);
  const Term bits = math::normalized_bits(abs(x));
  const Term exponent = (bits >> x.fraction_bits()) - (x.exponent_bias() - 1);
  const Term fraction = (bits - (exponent << x.fraction_bits())).as_float();
  const Term ordinary = (0 < abs(x)) & (abs(x) < std::numeric_limits<double>::infinity());
  return {convert(select(ordinary, flip_sign(fraction, sign_bit(x)), x), given.scalar()),
          convert(select(ordinary, exponent, exponent.like(0)), DType::i32)};
}

std::pair<Term, Term> split_whole(Term x) {
  const Term whole = x.apply(Op::trunc);
  const Term fraction = select(equal(x, whole), 0, widened(x - whole));
  return {convert(math::copysign(fraction, widened(x)), x.scalar()), whole};
}

/// The second halves go through a pointer, or follow the first in a structure.
void read_split(Reader& reader, std::pair<Term, Term> (*split)(Term), bool through_pointer) {
  Terms first;
  Terms second;
  for (const Term x : floats_at(reader, 0)) {
    const auto [fraction, other] = split(x);
    first.push_back(fraction);
    second.push_back(other);
  }
  const Type& holder =
      through_pointer ? *reader.pointer(first_argument + 1).type : reader.result_type();
  if (const std::vector<DType>& types = reader.scalar_types(holder); !types.empty()) {
    for (Term& x : second) x = convert(x, types.back());
  }
  if (through_pointer) {
    store(reader, reader.pointer(first_argument + 1), ids_of(second));
  } else {
    first.insert(first.end(), second.begin(), second.end());
  }
  reader.give(first);
}

void read_ldexp(Reader& reader) {
  const Terms x = floats_at(reader, 0);
  const Terms exponents = reader.integers(first_argument + 1, x.size());
  reader.give(each(x.size(), [&](std::size_t i) {
    Term exponent = with_sign(exponents[i], true);
    // Cut to 32 bits, a huge exponent could change its sign or become small.
    if (exponent.bit_count() > 32) exponent = clamped(exponent, INT32_MIN, INT32_MAX);
    return convert(math::ldexp(widened(x[i]), convert(exponent, DType::i32)), x[i].scalar());
  }));
}

enum class Packing : std::uint8_t { unorm, snorm, half };

double largest_code(int bits, Packing packing) {
  return static_cast<double>((1 << (packing == Packing::snorm ? bits - 1 : bits)) - 1);
}

void pack(Reader& reader, int count, Packing packing) {
  const int bits = 32 / count;
  Term word = reader.u32(0);
  int shift = 0;
  for (const Term x : reader.terms(first_argument, DType::f32, count)) {
    const auto code = [&] {
      const Term scaled =
          clamped(x, packing == Packing::snorm ? -1 : 0, 1) * largest_code(bits, packing);
      return scaled.apply(Op::rint).to_signed().as_unsigned() & ((1 << bits) - 1);
    };
    word = word | (packing == Packing::half ? half_bits(x) : code()) << shift;
    shift += bits;
  }
  reader.give(word);
}

void unpack(Reader& reader, int count, Packing packing) {
  const int bits = 32 / count;
  const Term word =
      reader.terms(first_argument, packing == Packing::snorm ? DType::i32 : DType::u32, 1)[0];
  reader.give(each(count, [&](int i) {
    const Term code = word << (32 - bits * (i + 1)) >> (32 - bits);
    if (packing == Packing::half) return from_half_bits(code);
    const Term x = code.to_float() / largest_code(bits, packing);
    return packing == Packing::snorm ? max(x, x.like(-1)) : x;
  }));
}

void read_square_matrix(Reader& reader, bool inverts) {
  const Type& shape = reader.shape(first_argument);
  if (shape.kind != Kind::matrix || shape.count != shape.element->count) {
    reader.malformed("it needs a square matrix");
  }
  const Terms matrix = floats_at(reader, 0);
  reader.give(inverts ? inverse(matrix, shape.count) : Terms{determinant(matrix, shape.count)});
}

Term length(Reader& reader, const Terms& x) {
  return x.size() == 1 ? abs(x[0]) : dot(reader, x, x).apply(Op::sqrt);
}

Terms refract(Reader& reader, const Terms& incident, const Terms& normal) {
  const Terms given = floats_at(reader, 2);
  const Term ratio = convert(given[0], incident[0].scalar());
  const Term along = dot(reader, normal, incident);
  const Term k = 1 - ratio * ratio * (1 - along * along);
  const Term bend = ratio * along + k.apply(Op::sqrt);
  return each(incident.size(), [&](std::size_t i) {
    return select(k < 0, 0, ratio * incident[i] - bend * normal[i]);
  });
}

Terms geometry(Reader& reader, GLSLstd450 function) {
  const Terms a = floats_at(reader, 0);
  const std::size_t n = a.size();
  if (function == GLSLstd450Length) return {length(reader, a)};
  if (function == GLSLstd450Normalize) {
    const Term scale = dot(reader, a, a).apply(Op::rsqrt);
    return each(n, [&](std::size_t i) { return a[i] * scale; });
  }
  const Terms b = reader.terms(first_argument + 1, a[0].scalar(), n);
  switch (function) {
    case GLSLstd450Distance:
      return {length(reader, each(n, [&](std::size_t i) { return a[i] - b[i]; }))};
    case GLSLstd450Cross:
      return each(n, [&](std::size_t i) {
        return a[(i + 1) % n] * b[(i + 2) % n] - a[(i + 2) % n] * b[(i + 1) % n];
      });
    case GLSLstd450FaceForward: {
      const Term facing = dot(reader, reader.terms(first_argument + 2, a[0].scalar(), n), b) < 0;
      return each(n, [&](std::size_t i) { return select(facing, a[i], negated(a[i])); });
    }
    case GLSLstd450Reflect: {
      const Term twice = 2 * dot(reader, b, a);
      return each(n, [&](std::size_t i) { return a[i] - twice * b[i]; });
    }
    default: return refract(reader, a, b);
  }
}

}  // namespace

Term half_bits(Term x) {
  return x.with(passes::narrow_bits(x.builder(), DType::f16, x.as_unsigned().id()));
}

Term from_half_bits(Term bits) {
  return bits.with(passes::widen_bits(bits.builder(), DType::f16, bits.id())).as_float();
}

void read_glsl(Reader& reader) {
  const auto function =
      static_cast<GLSLstd450>(std::min<std::uint32_t>(reader.word(3), GLSLstd450Count));
  if (const auto* form = std::ranges::find(forms, function, &Form::function); form != forms.end()) {
    return read_form(reader, *form);
  }
  if (function >= GLSLstd450Length && function <= GLSLstd450Refract) {
    return reader.give(geometry(reader, function));
  }
  switch (function) {
    case GLSLstd450Determinant: return read_square_matrix(reader, false);
    case GLSLstd450MatrixInverse: return read_square_matrix(reader, true);
    case GLSLstd450Modf: return read_split(reader, split_whole, true);
    case GLSLstd450ModfStruct: return read_split(reader, split_whole, false);
    case GLSLstd450Frexp: return read_split(reader, split_exponent, true);
    case GLSLstd450FrexpStruct: return read_split(reader, split_exponent, false);
    case GLSLstd450Ldexp: return read_ldexp(reader);
    case GLSLstd450PackSnorm4x8: return pack(reader, 4, Packing::snorm);
    case GLSLstd450PackUnorm4x8: return pack(reader, 4, Packing::unorm);
    case GLSLstd450PackSnorm2x16: return pack(reader, 2, Packing::snorm);
    case GLSLstd450PackUnorm2x16: return pack(reader, 2, Packing::unorm);
    case GLSLstd450PackHalf2x16: return pack(reader, 2, Packing::half);
    case GLSLstd450UnpackSnorm4x8: return unpack(reader, 4, Packing::snorm);
    case GLSLstd450UnpackUnorm4x8: return unpack(reader, 4, Packing::unorm);
    case GLSLstd450UnpackSnorm2x16: return unpack(reader, 2, Packing::snorm);
    case GLSLstd450UnpackUnorm2x16: return unpack(reader, 2, Packing::unorm);
    case GLSLstd450UnpackHalf2x16: return unpack(reader, 2, Packing::half);
    case GLSLstd450PackDouble2x32:
      return reader.give(repack(reader.terms(first_argument, DType::u32, 2), DType::f64));
    case GLSLstd450UnpackDouble2x32:
      return reader.give(repack(reader.terms(first_argument, DType::f64, 1), DType::u32));
    case GLSLstd450InterpolateAtCentroid:
    case GLSLstd450InterpolateAtSample:
    case GLSLstd450InterpolateAtOffset: return read_interpolation(reader);
    default: reader.malformed("there is no GLSL.std.450 function {}", reader.word(3));
  }
}

}  // namespace wavekiln::spirv::reader
