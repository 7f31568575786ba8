// Floating-point, integer, relational and geometric functions. As in Metal each has an overload for
// each type, so that a call with mixed types is ambiguous.
#define INFINITY __builtin_inff()
#define HUGE_VALF __builtin_inff()
#define NAN __builtin_nanf("")
#define MAXFLOAT 0x1.fffffep127f
#define FLT_MAX MAXFLOAT
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define HALF_MAX 65504.0h
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 4294967295u
#define M_PI_F 3.14159265358979323846f
#define M_E_F 2.71828182845904523536f
#define M_LN2_F 0.69314718055994530942f
#define M_LOG2E_F 1.44269504088896340736f
#define M_SQRT2_F 1.41421356237309504880f

#define LIFT1(name) VECTOR vec<T, N> name(vec<T, N> x) { EACH(T, name(x[i])) }
#define LIFT2(name) \
  VECTOR vec<T, N> name(vec<T, N> x, internal::Same<vec<T, N>> y) { EACH(T, name(x[i], y[i])) }
#define LIFT3(name)                                                                               \
  VECTOR vec<T, N> name(vec<T, N> x, internal::Same<vec<T, N>> y, internal::Same<vec<T, N>> z) { \
    EACH(T, name(x[i], y[i], z[i]))                                                               \
  }
#define REAL1(name, value)                           \
  inline float name(float x) { return value; }       \
  inline half name(half x) { return name(float(x)); } \
  LIFT1(name)
#define REAL2(name, value)                                               \
  inline float name(float x, float y) { return value; }                  \
  inline half name(half x, half y) { return name(float(x), float(y)); } \
  LIFT2(name)
#define REAL3(name, value)                                                                 \
  inline float name(float x, float y, float z) { return value; }                           \
  inline half name(half x, half y, half z) { return name(float(x), float(y), float(z)); } \
  LIFT3(name)
#define FROM_C1(name) REAL1(name, __builtin_##name##f(x))
#define FROM_C2(name) REAL2(name, __builtin_##name##f(x, y))
#define TEST(name, value)                               \
  inline bool name(float x) { return value; }           \
  inline bool name(half x) { return name(float(x)); } \
  VECTOR vec<bool, N> name(vec<T, N> x) { EACH(bool, name(x[i])) }

namespace metal {

FROM_C1(sin) FROM_C1(cos) FROM_C1(tan) FROM_C1(asin) FROM_C1(acos) FROM_C1(atan)
FROM_C1(sinh) FROM_C1(cosh) FROM_C1(tanh) FROM_C1(asinh) FROM_C1(acosh) FROM_C1(atanh)
FROM_C1(exp) FROM_C1(exp2) FROM_C1(exp10) FROM_C1(log) FROM_C1(log2) FROM_C1(log10)
FROM_C1(sqrt) FROM_C1(fabs) FROM_C1(floor) FROM_C1(ceil) FROM_C1(trunc) FROM_C1(rint)
FROM_C1(round) FROM_C2(atan2) FROM_C2(pow) FROM_C2(fmod) FROM_C2(fmin) FROM_C2(fmax) FROM_C2(fdim)
FROM_C2(copysign)
REAL1(abs, fabs(x))
REAL1(rsqrt, 1.0f / sqrt(x))
REAL1(fract, x != x ? x : fmin(x - floor(x), 0x1.fffffep-1f))
REAL1(saturate, fmin(fmax(x, 0.0f), 1.0f))
REAL1(sign, x != x ? 0.0f : x == 0 ? x : copysign(1.0f, x))
REAL2(powr, x < 0 ? NAN : pow(x, y))
REAL2(divide, x / y)
REAL2(min, fmin(x, y))
REAL2(max, fmax(x, y))
REAL2(step, y < x ? 0.0f : 1.0f)
REAL3(fma, __builtin_fmaf(x, y, z))
REAL3(clamp, fmin(fmax(x, y), z))
REAL3(mix, x + (y - x) * z)
inline float ldexp(float x, int exponent) { return __builtin_ldexpf(x, exponent); }
#ifdef __FAST_MATH__
// A compiler may take fast math at its word.
TEST(isnan, false) TEST(isinf, false) TEST(isfinite, true)
#else
TEST(isnan, __builtin_isnan(x))
TEST(isinf, __builtin_isinf(x))
TEST(isfinite, __builtin_isfinite(x))
#endif
TEST(signbit, as_type<int>(x) < 0)

// Both are as exact as the C library, which is within what Metal asks of either.
#define VARIANTS                                                                                  \
  using metal::sin, metal::cos, metal::tan, metal::asin, metal::acos, metal::atan, metal::atan2, \
      metal::sinh, metal::cosh, metal::tanh, metal::asinh, metal::acosh, metal::atanh, metal::exp, \
      metal::exp2, metal::exp10, metal::log, metal::log2, metal::log10, metal::sqrt, metal::rsqrt, \
      metal::pow, metal::powr, metal::divide, metal::fmod, metal::fmin, metal::fmax, metal::min,  \
      metal::max, metal::clamp, metal::fabs, metal::abs, metal::floor, metal::ceil, metal::trunc, \
      metal::rint, metal::round, metal::fract, metal::saturate, metal::fma, metal::copysign;
namespace precise { VARIANTS }
namespace fast { VARIANTS }

#define INTEGER(T, Bits, width)                                                                   \
  inline T abs(T x) { return x < 0 ? T(-Bits(x)) : x; }                                           \
  inline T min(T x, T y) { return y < x ? y : x; }                                                \
  inline T max(T x, T y) { return x < y ? y : x; }                                                \
  inline T clamp(T x, T low, T high) { return min(max(x, low), high); }                           \
  inline T popcount(T x) { return __builtin_popcountg(Bits(x)); }                                 \
  inline T clz(T x) { return __builtin_clzg(Bits(x), width); }                                    \
  inline T ctz(T x) { return __builtin_ctzg(Bits(x), width); }                                    \
  inline T reverse_bits(T x) { return __builtin_bitreverse64(Bits(x)) >> (64 - width); }          \
  inline T rotate(T x, T by) { return __builtin_rotateleft##width(x, by); }                       \
  inline T mulhi(T x, T y) { return __int128(x) * (unsigned __int128)y >> width; }
INTEGER(char, uchar, 8) INTEGER(uchar, uchar, 8)
INTEGER(short, ushort, 16) INTEGER(ushort, ushort, 16)
INTEGER(int, uint, 32) INTEGER(uint, uint, 32) INTEGER(long, ulong, 64) INTEGER(ulong, ulong, 64)
LIFT1(popcount) LIFT1(clz) LIFT1(ctz) LIFT1(reverse_bits) LIFT2(rotate) LIFT2(mulhi)

template <class T> T select(T no, T yes, bool condition) { return condition ? yes : no; }
VECTOR vec<T, N> select(vec<T, N> no, vec<T, N> yes, vec<bool, N> condition) {
  EACH(T, condition[i] ? yes[i] : no[i])
}
template <int N> bool any(vec<bool, N> x) {
  for (int i = 0; i < N; ++i) {
    if (x[i]) return true;
  }
  return false;
}
template <int N> bool all(vec<bool, N> x) { return !any(!x); }

VECTOR T dot(vec<T, N> x, vec<T, N> y) {
  static_assert(internal::is_one_of<T, half, float>(), "dot takes vectors of half or float");
  T sum = 0;
  for (int i = 0; i < N; ++i) sum += x[i] * y[i];
  return sum;
}
VECTOR T length_squared(vec<T, N> x) { return dot(x, x); }
VECTOR T length(vec<T, N> x) { return sqrt(dot(x, x)); }
VECTOR T distance(vec<T, N> x, vec<T, N> y) { return length(x - y); }
VECTOR vec<T, N> normalize(vec<T, N> x) { return x / length(x); }
template <class T> vec<T, 3> cross(vec<T, 3> a, vec<T, 3> b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

}  // namespace metal

#undef LIFT1
#undef LIFT2
#undef LIFT3
#undef REAL1
#undef REAL2
#undef REAL3
#undef FROM_C1
#undef FROM_C2
#undef TEST
#undef VARIANTS
#undef INTEGER
