// What hipRTC declares ahead of a kernel, as far as Wavekiln's source uses it, for the host.
using wavekiln::lockstep::lockstep_state;

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static __attribute__((section("shared"), used))
#define asm(...)

struct StandInArgument {
  const void* slots;
  int index;
  template <class T>
  operator T() const { return *(const T*)((const unsigned long*)slots + index); }
};

struct dim3 { unsigned x, y, z; };
#define threadIdx (*(const dim3*)lockstep_state.thread->local_id)
#define blockIdx (*(const dim3*)lockstep_state.group_id)
#define gridDim (*(const dim3*)lockstep_state.group_count)

struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(16) ulonglong2 { unsigned long long x, y; };
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
inline ulonglong2 make_ulonglong2(unsigned long long x, unsigned long long y) { return {x, y}; }

#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, (double)(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))
#define __popc __builtin_popcount
#define __brev __builtin_bitreverse32
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }

#define UNARY(name) extern "C" float name##f(float); extern "C" double name(double);
#define BINARY(name) extern "C" float name##f(float, float); extern "C" double name(double, double);
UNARY(fabs) UNARY(sqrt) UNARY(exp) UNARY(exp2) UNARY(log) UNARY(log2) UNARY(sin) UNARY(cos)
UNARY(tanh) UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint)
BINARY(fmod) BINARY(fmin) BINARY(fmax) BINARY(pow)
extern "C" float fmaf(float, float, float);
extern "C" double fma(double, double, double);
inline float rsqrtf(float x) { return 1 / sqrt(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
#define __builtin_amdgcn_exp2f exp2f
#define __builtin_amdgcn_logf log2f
#define __sinf sinf
#define __cosf cosf

// One thread runs at a time, so every access is atomic and every fence holds.
#define __threadfence()
#define __threadfence_block()
#define __builtin_amdgcn_fence(order, scope)
#define ATOMIC(name, T, next) inline T name(T* at, T x) { const T old = *at; *at = next; return old; }
#define ORDERED(T) ATOMIC(atomicMin, T, x < old ? x : old) ATOMIC(atomicMax, T, old < x ? x : old)
#define UNSIGNED(T) \
  ORDERED(T) ATOMIC(atomicAdd, T, old + x) ATOMIC(atomicExch, T, x) ATOMIC(atomicAnd, T, old & x) \
  ATOMIC(atomicOr, T, old | x) ATOMIC(atomicXor, T, old ^ x) \
  inline T atomicCAS(T* at, T expected, T x) { return atomicExch(at, *at == expected ? x : *at); }
UNSIGNED(unsigned) UNSIGNED(unsigned long long) ORDERED(int) ORDERED(long long)
ATOMIC(atomicAdd, float, old + x) ATOMIC(atomicAdd, double, old + x)

inline unsigned __lane_id() { return lockstep_state.thread->lane; }
inline void __syncthreads() { lockstep_state.barrier(); }
inline void __builtin_amdgcn_wave_barrier() { lockstep_state.ballot(true); }
inline unsigned long long __ballot(int vote) { return lockstep_state.ballot(vote != 0); }

inline unsigned long stand_in_shuffle(unsigned long bits, unsigned lane, unsigned width) {
  if (width != lockstep_state.subgroup_size) lockstep_state.fail("it is for other wavefronts");
  return lockstep_state.shuffle(bits, lane & (width - 1));
}
#define SHUFFLES(T, Bits) \
  inline T __shfl(T x, int lane, int width) { \
    return __builtin_bit_cast(T, (Bits)stand_in_shuffle(__builtin_bit_cast(Bits, x), lane, width)); \
  } \
  inline T __shfl_xor(T x, int mask, int width) { return __shfl(x, __lane_id() ^ mask, width); } \
  inline T __shfl_up(T x, unsigned by, int width) { \
    return __shfl(x, __lane_id() < by ? __lane_id() : __lane_id() - by, width); \
  }
SHUFFLES(int, unsigned) SHUFFLES(unsigned, unsigned) SHUFFLES(float, unsigned)
SHUFFLES(long long, unsigned long) SHUFFLES(unsigned long long, unsigned long)
SHUFFLES(double, unsigned long)
