// The calls that the language's templates forward to. Each records one step of the kernel being
// traced on this thread, and throws where there is none.
#pragma once

#include <wavekiln/detail/access.h>
#include <wavekiln/detail/layout.h>
#include <wavekiln/shape.h>

#include <cstdint>
#include <source_location>
#include <span>

namespace wavekiln::detail {

using Location = std::source_location;

/// A recorded value. `trace` tells a value that outlived its kernel from a live one.
struct Value {
  std::uint32_t id = 0;
  std::uint32_t trace = 0;
};

// Compiled programs hold these numbers: add at the end only.
enum class Operation : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  remainder,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  equal,
  not_equal,
  less,
  less_equal,
  negate,
  bit_not,
  abs,
  select,
  fma,
  sqrt,
  rsqrt,
  exp,
  log,
  sin,
  cos,
  tanh,
  pow,
  floor,
  ceil,
  trunc,
  rint,
  popcount,
  countl_zero,
  bit_reverse,
  exchange,
  all_equal,
  any_differs,
  isnan,
  isinf,
  isfinite,
  countr_zero,
  multiply_high,
  cbrt,
  exp2,
  expm1,
  log2,
  log10,
  log1p,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  asinh,
  acosh,
  atanh,
  erf,
  round,
  atan2,
  hypot,
  copysign,
  ldexp,
  fast_sin,
  fast_cos,
  fast_exp2,
  fast_log2,
  fast_exp,
  fast_log,
};
enum class Coordinate : std::uint8_t {
  global_id,
  local_id,
  group_id,
  group_count,
  local_index,
  subgroup_lane,
  subgroup_id,
};
enum class Fold : std::uint8_t { whole, inclusive, exclusive };
enum class Jump : std::uint8_t { break_loop, continue_loop, return_kernel };
enum class Storage : std::uint8_t { thread, workgroup };

/// A host number of any type, held without loss.
struct Literal {
  template <Scalar T>
  Literal(T value) {
    if constexpr (Float<T>) {
      type = DType::f64;
      real = static_cast<double>(value);
    } else {
      type = std::is_signed_v<T> ? DType::i64 : DType::u64;
      integer = static_cast<std::uint64_t>(+value);
    }
  }
  template <class T>
    requires std::is_enum_v<T>
  Literal(T value) : Literal(static_cast<SeenAs<T>>(value)) {}

  DType type;
  std::uint64_t integer = 0;
  double real = 0;
};

WK_API bool is_tracing() noexcept;
/// Until the matching `leave_inlined`, steps take this line in place of their own. An empty
/// `Location`, here and elsewhere, stands for the line of the step before.
WK_API void enter_inlined(Location where);
WK_API void leave_inlined() noexcept;
/// Gives this line to what follows with none of its own, such as taking `value` apart.
WK_API void note_use(Value value, Location where);

// Values. Where an operand is a vector or tile, the step applies to each of its elements.
WK_API Value constant(DType type, Literal literal, Location where);
WK_API Value apply(Operation operation, std::span<const Value> operands, Location where);
WK_API Value convert(DType type, Value value, Location where);
WK_API Value reinterpret(DType type, Value value, Location where);
WK_API Value from_float8(unsigned fraction_bits, Value bits, Location where);
WK_API Value to_float8(unsigned fraction_bits, Value value, Location where);

// Values with parts. One of an array or struct is a variable that nothing writes again.
WK_API Value composite_constant(const Layout& layout, const void* host, Location where);
WK_API Value assemble(const Layout& layout, std::span<const Value> pieces);
/// A vector stays as it is.
WK_API Value broadcast(Value value, std::uint32_t width, Location where);
WK_API Value value_part(const Layout& part, Value whole, std::uint32_t index);
WK_API Value value_element(const Layout& element, Value whole, Value index, Location where);

// Memory.
WK_API Value declare_variable(const Layout& layout, Value initial, Location where);
WK_API Value declare_zeros(const Layout& layout, Location where);
WK_API Value declare_array(Storage storage, const Layout& element, std::uint64_t size,
                           Location where);
WK_API Value element(Value array, Value index, Location where);
WK_API Value place_part(Value whole, std::uint32_t index, Location where);
WK_API Value load(const Layout& layout, Value place, Location where);
WK_API void store(const Layout& layout, Value place, Value value, Location where);
WK_API Value atomic(Operation operation, Value place, Value value, Location where);
WK_API Value compare_exchange(Value place, Value expected, Value desired, Location where);

// Threads.
WK_API Value coordinate(Coordinate which, unsigned axis, DType type, Location where);
WK_API Value subgroup_fold(Operation operation, Fold fold, Value value, Location where);
WK_API Value subgroup_shuffle(Value value, Value lane, Location where);
WK_API Value subgroup_ballot(Value condition, Location where);

// Control flow. Each `open_` call starts a construct that `close_construct` ends.
WK_API void open_if(Value condition, Location where);
WK_API void open_else();
WK_API void open_loop(Location where);
WK_API void leave_loop_unless(Value condition, Location where);
/// Closes the open loop, which something in it must leave.
WK_API void close_loop();
/// Closes the open loop as code that runs once.
WK_API void close_as_block();
WK_API void open_switch(Value selector, Location where);
/// With no values, the default.
WK_API void open_case(std::span<const Literal> values, Location where);
WK_API void end_case() noexcept;
WK_API Value open_for(Value begin, Value end, Value step, Location where);
WK_API Value open_pipelined(Value count, std::uint64_t stages, Location where);
WK_API void open_distribute(std::span<const Value, 3> counts, std::span<Value, 3> indices,
                            Location where);
WK_API void close_construct();
/// Host code left the construct that began at `where` without closing it.
WK_API void abandon_construct(Location where) noexcept;
WK_API void jump(Jump jump, Location where);

// Tiles.
struct TileSides {
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
};
struct TilePlace {
  Value matrix;
  Value batch;
  Value row;
  Value col;
};
WK_API Value tile_count(Value length, std::uint64_t side, Location where);
WK_API Value tile_load(const TilePlace& place, TileSides sides, Value fill, Location where);
WK_API void tile_store(const TilePlace& place, TileSides sides, Value tile, Location where);
WK_API Value tile_full(TileSides sides, Value value, Location where);
WK_API Value tile_iota(TileSides sides, unsigned axis, Location where);
WK_API Value tile_reduce(Operation operation, Value tile, unsigned axis, Location where);
/// `factors` is their element type. With `tf32`, f32 factors may be rounded to that.
WK_API Value tile_mma(Value a, Value b, Value sum, DType factors, bool tf32, Location where);
WK_API Value tile_transpose(Value tile, Location where);
/// Replaces each of `tiles` by a value that stands for one element of it.
WK_API void open_map(std::span<Value> tiles, Location where);
WK_API Value close_map(Value element, Location where);

}  // namespace wavekiln::detail
