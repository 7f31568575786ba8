// SIMD-group functions, which work on the active lanes, and matrices, which need them all.
namespace metal {
namespace internal {

template <class T> struct Exchangeable {
  static_assert(is_one_of<typename Shape<T>::Element, char, signed char, uchar, short, ushort, int,
                          uint, half, float>(),
                "SIMD-group functions take no bool, bfloat, long or ulong");
};

template <class T> T shuffle(T value, uint lane, Exchangeable<T> = {}) {
  union { Word word; T value; } both{0};
  both.value = value;
  both.word = lockstep_state.shuffle(both.word, lane);
  return both.value;
}
VECTOR vec<T, N> shuffle(vec<T, N> value, uint lane) { EACH(T, shuffle(value[i], lane)) }

enum class Fold { whole, inclusive, exclusive };

template <class Operation, Fold kind, class T> void fold_slots(void* const* slots, Mask active) {
  T total = T(Operation::identity);
  for (Mask rest = active; rest != 0; rest &= rest - 1) {
    T* const slot = static_cast<T*>(slots[__builtin_ctzl(rest)]);
    const T before = total;
    total = rest == active ? *slot : T(Operation::apply(total, *slot));
    *slot = kind == Fold::exclusive ? before : total;
  }
  for (Mask rest = active; kind == Fold::whole && rest != 0; rest &= rest - 1) {
    *static_cast<T*>(slots[__builtin_ctzl(rest)]) = total;
  }
}

template <class Operation, Fold kind, class T> T fold(T value, Exchangeable<T> = {}) {
  lockstep_state.meet(&value, fold_slots<Operation, kind, T>);
  return value;
}

}  // namespace internal

#define FOLD(function, name, kind)                                        \
  template <class T> T function(T value) {                                \
    return internal::fold<internal::Of_##name, internal::Fold::kind>(value); \
  }
#define REDUCTION(name, start, value)                                  \
  namespace internal {                                                 \
  struct Of_##name {                                                   \
    enum { identity = start };                                         \
    template <class T> static T apply(T a, T b) { return value; }      \
  };                                                                   \
  }                                                                    \
  FOLD(simd_##name, name, whole)
REDUCTION(sum, 0, a + b) REDUCTION(product, 1, a * b)
REDUCTION(min, 0, min(a, b)) REDUCTION(max, 0, max(a, b))
REDUCTION(and, 0, a & b) REDUCTION(or, 0, a | b) REDUCTION(xor, 0, a ^ b)
FOLD(simd_prefix_inclusive_sum, sum, inclusive) FOLD(simd_prefix_exclusive_sum, sum, exclusive)
FOLD(simd_prefix_inclusive_product, product, inclusive)
FOLD(simd_prefix_exclusive_product, product, exclusive)
#undef REDUCTION
#undef FOLD

class simd_vote {
 public:
  typedef ulong vote_t;
  explicit constexpr simd_vote(vote_t votes = 0) : votes_(votes) {}
  explicit constexpr operator vote_t() const { return votes_; }

 private:
  vote_t votes_;
};

inline simd_vote simd_ballot(bool vote) { return simd_vote(internal::lockstep_state.ballot(vote)); }
inline simd_vote simd_active_threads_mask() { return simd_ballot(true); }
inline bool simd_any(bool vote) { return internal::lockstep_state.ballot(vote) != 0; }
inline bool simd_all(bool vote) { return !simd_any(!vote); }
inline bool simd_is_first() { return ctz(ulong(simd_ballot(true))) == internal::self()->lane; }

template <class T> T simd_shuffle(T value, ushort lane) { return internal::shuffle(value, lane); }
template <class T> T simd_broadcast(T value, ushort lane) { return internal::shuffle(value, lane); }
template <class T> T simd_broadcast_first(T value) {
  return internal::shuffle(value, ctz(ulong(simd_ballot(true))));
}
template <class T> T simd_shuffle_xor(T value, ushort mask) {
  return internal::shuffle(value, internal::self()->lane ^ mask);
}
// These two do not wrap around: lanes at the end keep their value.
template <class T> T simd_shuffle_up(T value, ushort delta) {
  const uint lane = internal::self()->lane;
  return internal::shuffle(value, lane >= delta ? lane - delta : lane);
}
template <class T> T simd_shuffle_down(T value, ushort delta) {
  const uint lane = internal::self()->lane;
  const bool inside = lane + delta < internal::lockstep_state.subgroup_size;
  return internal::shuffle(value, inside ? lane + delta : lane);
}

#ifdef __HAVE_SIMDGROUP_MATRIX__
/// Lane i holds elements 2i and 2i + 1, counted row by row.
template <class T, int Columns, int Rows = Columns> struct simdgroup_matrix {
  static_assert(Columns == 8 && Rows == 8 && internal::is_one_of<T, half, __bf16, float>(),
                "a simdgroup_matrix is 8 by 8, of half, bfloat or float");
  simdgroup_matrix() = default;
  explicit simdgroup_matrix(T diagonal) {
    const uint lane = internal::self()->lane;
    first = lane / 4 == lane % 4 * 2 ? diagonal : T(0.0f);
    second = lane / 4 == lane % 4 * 2 + 1 ? diagonal : T(0.0f);
  }
  T first, second;
};
typedef simdgroup_matrix<half, 8, 8> simdgroup_half8x8;
typedef simdgroup_matrix<float, 8, 8> simdgroup_float8x8;
#if __METAL_VERSION__ >= 310
typedef simdgroup_matrix<bfloat, 8, 8> simdgroup_bfloat8x8;
#endif

namespace internal {

inline void require_all_lanes(Mask active) {
  if (active != 0xffffffff) lockstep_state.fail("a simdgroup_matrix needs all 32 lanes");
}

typedef float Pair __attribute__((ext_vector_type(2)));
typedef float Row __attribute__((ext_vector_type(8)));
struct Shares { Pair a, b, sums; };

inline void multiply_slots(void* const* slots, Mask active) {
  if (active != 0xffffffff) return;
  union Rows { Pair pairs[32]; Row rows[8]; } a, b, sums;
  for (int lane = 0; lane < 32; ++lane) {
    const Shares* const own = static_cast<Shares*>(slots[lane]);
    a.pairs[lane] = own->a;
    b.pairs[lane] = own->b;
    sums.pairs[lane] = own->sums;
  }
  for (int row = 0; row < 8; ++row) {
    const Row x = a.rows[row];
    sums.rows[row] += x.s0 * b.rows[0] + x.s1 * b.rows[1] + x.s2 * b.rows[2] + x.s3 * b.rows[3] +
                      x.s4 * b.rows[4] + x.s5 * b.rows[5] + x.s6 * b.rows[6] + x.s7 * b.rows[7];
  }
  for (int lane = 0; lane < 32; ++lane) static_cast<Shares*>(slots[lane])->sums = sums.pairs[lane];
}

}  // namespace internal

template <class T, int Columns, int Rows = Columns>
simdgroup_matrix<T, Columns, Rows> make_filled_simdgroup_matrix(T value) {
  simdgroup_matrix<T, Columns, Rows> filled;
  filled.first = filled.second = value;
  return filled;
}

// The origin is a column and a row of memory, transposed or not.
#define PLACE(memory)                                               \
  const ulong lane = internal::self()->lane;                        \
  const ulong step = transpose ? stride : 1;                        \
  memory += origin.y * stride + origin.x;                           \
  memory += lane % 4 * 2 * step + lane / 4 * (transpose ? 1 : stride);
#define TRANSFERS(space)                                                                           \
  template <class T>                                                                               \
  void simdgroup_load(__private simdgroup_matrix<T, 8, 8>& to, const space T* from,                \
                      ulong stride = 8, ulong2 origin = 0, bool transpose = false) {               \
    PLACE(from)                                                                                    \
    to.first = from[0];                                                                            \
    to.second = from[step];                                                                        \
  }                                                                                                \
  template <class T>                                                                               \
  void simdgroup_store(simdgroup_matrix<T, 8, 8> from, space T* to, ulong stride = 8,              \
                       ulong2 origin = 0, bool transpose = false) {                                \
    internal::require_all_lanes(internal::lockstep_state.meet(nullptr, nullptr));         \
    PLACE(to)                                                                                      \
    to[0] = from.first;                                                                            \
    to[step] = from.second;                                                                        \
  }
TRANSFERS(__global)
TRANSFERS(__local)
#undef TRANSFERS
#undef PLACE

template <class R, class A, class B, class C>
void simdgroup_multiply_accumulate(__private simdgroup_matrix<R, 8, 8>& result,
                                   simdgroup_matrix<A, 8, 8> a, simdgroup_matrix<B, 8, 8> b,
                                   simdgroup_matrix<C, 8, 8> c) {
  internal::Shares own{{float(a.first), float(a.second)},
                       {float(b.first), float(b.second)},
                       {float(c.first), float(c.second)}};
  internal::require_all_lanes(internal::lockstep_state.meet(&own, internal::multiply_slots));
  result.first = R(own.sums.x);
  result.second = R(own.sums.y);
}

template <class R, class A, class B>
void simdgroup_multiply(__private simdgroup_matrix<R, 8, 8>& result, simdgroup_matrix<A, 8, 8> a,
                        simdgroup_matrix<B, 8, 8> b) {
  simdgroup_multiply_accumulate(result, a, b, make_filled_simdgroup_matrix<float, 8, 8>(0));
}
#endif

}  // namespace metal
