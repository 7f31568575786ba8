// Barriers, fences and atomics. One thread runs at a time and gives way only where it waits for
// others, so plain accesses are atomic and ordered.

// OpenCL has types of these names.
#define atomic_int atomic_int_in_metal
#define atomic_uint atomic_uint_in_metal
#define atomic_float atomic_float_in_metal

namespace metal {

enum class mem_flags { mem_none = 0, mem_device = 1, mem_threadgroup = 2, mem_texture = 4 };
constexpr mem_flags operator|(mem_flags a, mem_flags b) { return mem_flags(int(a) | int(b)); }

inline void threadgroup_barrier(mem_flags) { internal::lockstep_state.barrier(); }
inline void simdgroup_barrier(mem_flags) { internal::lockstep_state.meet(nullptr, nullptr); }

#if __METAL_VERSION__ >= 320
enum memory_order { memory_order_relaxed, memory_order_seq_cst };
enum thread_scope {
  thread_scope_thread, thread_scope_simdgroup, thread_scope_threadgroup, thread_scope_device
};
inline void atomic_thread_fence(mem_flags, memory_order, thread_scope = thread_scope_device) {}
#else
enum memory_order { memory_order_relaxed };
#endif

template <class T> struct atomic {
  static_assert(internal::is_one_of<T, int, uint, bool>() ||
                    (__METAL_VERSION__ >= 300 && __is_same(T, float)),
                "an atomic holds an int, a uint, a bool or, from Metal 3 on, a float");
  atomic() = default;
  atomic(const atomic&) = delete;
  atomic& operator=(const atomic&) = delete;
  T held;
};
typedef atomic<int> atomic_int;
typedef atomic<uint> atomic_uint;
typedef atomic<bool> atomic_bool;
#if __METAL_VERSION__ >= 300
typedef atomic<float> atomic_float;
#endif

#define RELAXED(order) \
  __attribute__((enable_if(order == memory_order_relaxed, "it must be memory_order_relaxed")))
#define ALLOWED(floats) \
  static_assert(floats || !__is_same(T, float), "this is no atomic operation on a float")
#define UPDATE(space, floats, name, value)                                                        \
  template <class T>                                                                              \
  T atomic_##name##_explicit(volatile space atomic<T>* object, internal::Same<T> x,               \
                             memory_order order) RELAXED(order) {                                 \
    ALLOWED(floats);                                                                              \
    const T old = object->held;                                                                   \
    object->held = value;                                                                         \
    return old;                                                                                   \
  }
#define ATOMICS(space, floats)                                                                    \
  template <class T>                                                                              \
  T atomic_load_explicit(const volatile space atomic<T>* object, memory_order order)              \
      RELAXED(order) {                                                                            \
    ALLOWED(floats);                                                                              \
    return object->held;                                                                          \
  }                                                                                               \
  template <class T>                                                                              \
  void atomic_store_explicit(volatile space atomic<T>* object, internal::Same<T> x,               \
                             memory_order order) RELAXED(order) {                                 \
    ALLOWED(floats);                                                                              \
    object->held = x;                                                                             \
  }                                                                                               \
  template <class T>                                                                              \
  bool atomic_compare_exchange_weak_explicit(                                                     \
      volatile space atomic<T>* object, __private T* expected, internal::Same<T> x,               \
      memory_order success, memory_order failure) RELAXED(success) RELAXED(failure) {             \
    ALLOWED(floats);                                                                              \
    const T old = object->held;                                                                   \
    const bool stores = internal::bits_of(old) == internal::bits_of(*expected) &&                 \
                        !internal::fails_spuriously();                                            \
    if (stores) object->held = x;                                                                 \
    *expected = old;                                                                              \
    return stores;                                                                                \
  }                                                                                               \
  UPDATE(space, floats, exchange, x)                                                              \
  UPDATE(space, floats, fetch_add, old + x) UPDATE(space, floats, fetch_sub, old - x)             \
  UPDATE(space, false, fetch_min, min(old, x)) UPDATE(space, false, fetch_max, max(old, x))       \
  UPDATE(space, false, fetch_and, old & x) UPDATE(space, false, fetch_or, old | x)                \
  UPDATE(space, false, fetch_xor, old ^ x)

namespace internal {
template <class T> uint bits_of(T value) { return value; }
inline uint bits_of(float value) { return as_type<uint>(value); }
inline bool fails_spuriously() {
  static uint tries;
  return ++tries % 3 == 0;
}
}  // namespace internal

ATOMICS(__global, true)
ATOMICS(__local, false)
#undef ATOMICS
#undef UPDATE
#undef ALLOWED
#undef RELAXED

}  // namespace metal
