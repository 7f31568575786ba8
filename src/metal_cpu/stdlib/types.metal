// The scalar and vector types. The library is C++ for OpenCL, whose named address spaces do not mix
// and whose unqualified pointers lead into any of them.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

typedef unsigned char uchar, uint8_t;
typedef unsigned short ushort, uint16_t;
typedef unsigned int uint, uint32_t;
typedef unsigned long ulong, uint64_t, size_t, uintptr_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t, ptrdiff_t, intptr_t;
#if __METAL_VERSION__ >= 310
typedef __bf16 bfloat;
#endif

namespace metal {

template <class T, int N> struct vec;

namespace internal {

using namespace ::wavekiln::lockstep;
inline const Thread* self() { return lockstep_state.thread; }

template <class T> struct Given { using type = T; };
/// A parameter from which nothing is deduced.
template <class T> using Same = typename Given<T>::type;
template <bool Condition> struct When {};
template <> struct When<true> { using type = int; };
template <class T, class... Listed> constexpr bool is_one_of() {
  return (__is_same(T, Listed) || ...);
}

template <class T> struct Shape { using Element = T; enum { count = 1 }; };
template <class T, int N> struct Shape<vec<T, N>> { using Element = T; enum { count = N }; };

#define SWIZZLE(name, n, ...)                             \
  vec<T, n> get_##name() const { return {__VA_ARGS__}; } \
  __declspec(property(get = get_##name)) vec<T, n> name;

template <class T, int N> struct Components;
template <class T> struct Components<T, 2> {
  union { T x, r; };
  union { T y, g; };
  Components() = default;
  constexpr Components(T all) : x(all), y(all) {}
  constexpr Components(T x, T y) : x(x), y(y) {}
  SWIZZLE(xy, 2, x, y) SWIZZLE(yx, 2, y, x)
};
template <class T> struct Components<T, 3> {
  union { T x, r; };
  union { T y, g; };
  union { T z, b; };
  Components() = default;
  constexpr Components(T all) : x(all), y(all), z(all) {}
  constexpr Components(T x, T y, T z) : x(x), y(y), z(z) {}
  SWIZZLE(xy, 2, x, y) SWIZZLE(yx, 2, y, x) SWIZZLE(yz, 2, y, z) SWIZZLE(xz, 2, x, z)
  SWIZZLE(xyz, 3, x, y, z) SWIZZLE(rgb, 3, x, y, z) SWIZZLE(zyx, 3, z, y, x)
};
template <class T> struct Components<T, 4> {
  union { T x, r; };
  union { T y, g; };
  union { T z, b; };
  union { T w, a; };
  Components() = default;
  constexpr Components(T all) : x(all), y(all), z(all), w(all) {}
  constexpr Components(T x, T y, T z, T w) : x(x), y(y), z(z), w(w) {}
  SWIZZLE(xy, 2, x, y) SWIZZLE(yx, 2, y, x) SWIZZLE(yz, 2, y, z) SWIZZLE(xz, 2, x, z)
  SWIZZLE(xyz, 3, x, y, z) SWIZZLE(rgb, 3, x, y, z) SWIZZLE(zyx, 3, z, y, x)
  SWIZZLE(zw, 2, z, w) SWIZZLE(wzyx, 4, w, z, y, x)
};
#undef SWIZZLE

}  // namespace internal

template <class T, int N>
struct alignas(sizeof(T) * (N == 3 ? 4 : N)) vec : internal::Components<T, N> {
  using Base = internal::Components<T, N>;

  vec() = default;
  template <class A, typename internal::When<__is_arithmetic(A) || __is_enum(A)>::type = 0>
  constexpr vec(A all) : Base(T(all)) {}
  template <class... A, typename internal::When<sizeof...(A) == N>::type = 0>
  constexpr vec(A... each) : Base(T(each)...) {}
  template <class U> explicit vec(vec<U, N> other) {
    for (int i = 0; i < N; ++i) (*this)[i] = T(other[i]);
  }
  template <class... A, typename internal::When<(sizeof...(A) > 1 && sizeof...(A) < N &&
                                                 (internal::Shape<A>::count + ...) == N)>::type = 0>
  vec(A... parts) {
    int next = 0;
    (append(next, parts), ...);
  }

  T& operator[](int i) { return (&this->x)[i]; }
  T operator[](int i) const { return (&this->x)[i]; }

 private:
  void append(int& next, T part) { (*this)[next++] = part; }
  template <int M> void append(int& next, vec<T, M> part) {
    for (int i = 0; i < M; ++i) append(next, part[i]);
  }
};

/// Aligned as its elements are. It is for storage, and converts to and from a `vec`.
template <class T, int N> struct packed_vec : internal::Components<T, N> {
  packed_vec() = default;
  packed_vec(vec<T, N> from) : internal::Components<T, N>(from) {}
  operator vec<T, N>() const {
    vec<T, N> result;
    for (int i = 0; i < N; ++i) result[i] = (&this->x)[i];
    return result;
  }
};

#define EACH(Result, expression)                              \
  vec<Result, N> result;                                      \
  for (int i = 0; i < N; ++i) result[i] = Result(expression); \
  return result;
#define VECTOR template <class T, int N>
#define BINARY(op, Result)                                                                    \
  VECTOR vec<Result, N> operator op(vec<T, N> a, vec<T, N> b) { EACH(Result, a[i] op b[i]) }   \
  VECTOR vec<Result, N> operator op(vec<T, N> a, internal::Same<T> b) { EACH(Result, a[i] op b) } \
  VECTOR vec<Result, N> operator op(internal::Same<T> a, vec<T, N> b) { EACH(Result, a op b[i]) }
#define ARITHMETIC(op) \
  BINARY(op, T)        \
  VECTOR vec<T, N>& operator op##=(vec<T, N>& a, internal::Same<vec<T, N>> b) { return a = a op b; }
ARITHMETIC(+) ARITHMETIC(-) ARITHMETIC(*) ARITHMETIC(/) ARITHMETIC(%)
ARITHMETIC(&) ARITHMETIC(|) ARITHMETIC(^) ARITHMETIC(<<) ARITHMETIC(>>)
BINARY(==, bool) BINARY(!=, bool) BINARY(<, bool) BINARY(<=, bool) BINARY(>, bool) BINARY(>=, bool)
BINARY(&&, bool) BINARY(||, bool)
VECTOR vec<T, N> operator-(vec<T, N> a) { EACH(T, -a[i]) }
VECTOR vec<T, N> operator~(vec<T, N> a) { EACH(T, ~a[i]) }
VECTOR vec<bool, N> operator!(vec<T, N> a) { EACH(bool, !a[i]) }
#undef ARITHMETIC
#undef BINARY

}  // namespace metal

#define VECTORS_OF(T)                          \
  typedef metal::vec<T, 2> T##2;               \
  typedef metal::vec<T, 3> T##3;               \
  typedef metal::vec<T, 4> T##4;               \
  typedef metal::packed_vec<T, 2> packed_##T##2; \
  typedef metal::packed_vec<T, 3> packed_##T##3; \
  typedef metal::packed_vec<T, 4> packed_##T##4;
VECTORS_OF(bool) VECTORS_OF(char) VECTORS_OF(uchar) VECTORS_OF(short) VECTORS_OF(ushort)
VECTORS_OF(int) VECTORS_OF(uint) VECTORS_OF(long) VECTORS_OF(ulong)
VECTORS_OF(half) VECTORS_OF(float)
#if __METAL_VERSION__ >= 310
VECTORS_OF(bfloat)
#endif
#undef VECTORS_OF

template <class To, class From> To as_type(From value) {
  static_assert(sizeof(To) == sizeof(From), "as_type needs two types of one size");
  return __builtin_bit_cast(To, value);
}
