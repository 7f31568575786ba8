// Finding mistakes in kernels: printing, assertions, bounds checks and the simulator.
#pragma once

#include <wavekiln/value.h>

#include <initializer_list>
#include <string_view>

namespace wavekiln {

class Device;

/// How a device compiles kernels. It starts with what the environment says.
struct DebugOptions {
  /// An access that is out of bounds is skipped, and the next wait throws. `WAVEKILN_CHECK_BOUNDS`.
  /// The simulator always checks.
  bool check_bounds = false;
  /// Whether Wavekiln's own optimiser runs. `WAVEKILN_OPTIMIZE`. The simulator starts without it,
  /// since it can hide faults.
  bool optimize = true;
  /// On `cpu`, a debugger can stop at each line of a kernel, which then runs unoptimised.
  /// `WAVEKILN_BREAKPOINTS`; without that variable it is on under gdb.
  bool breakpoints = false;

  bool operator==(const DebugOptions&) const = default;
};

/// Those that hold now.
WK_API DebugOptions debug_options(const Device& device);
/// Holds for all later launches on the device, through any handle.
WK_API void set_debug_options(const Device& device, const DebugOptions& options);

/// Makes every later use of `device` throw `device_lost`, to test how a program recovers.
WK_API void simulate_device_loss(const Device& device);

/// A new `simulated` device, apart from all others, whose subgroups have this many threads: a power
/// of two up to 64, or 0 for a device without subgroup operations.
WK_API Device open_simulator(std::uint32_t subgroup_size);

namespace detail {

/// A text with the line it was written on.
struct Format {
  template <std::convertible_to<std::string_view> Text>
  Format(const Text& characters, Location line = Location::current())
      : text(characters), where(line) {}

  std::string_view text;
  Location where;
};

/// A device value, some host scalars, or a string. It points into the caller's objects.
struct Shown {
  Value value;
  const void* scalars = nullptr;
  DType type{};
  std::size_t count = 0;
  std::string_view string;
};

template <class T>
concept Printable = std::convertible_to<T, std::string_view> ||
                    (Scalar<ElementOf<TypeOf<T>>> && !TileType<TypeOf<T>>);

template <Printable A>
Shown shown(A&& value, Location where) {
  if constexpr (Expression<A>) {
    return {std::forward<A>(value).wavekiln_value(where), nullptr, {}, 0, {}};
  } else if constexpr (std::convertible_to<A, std::string_view>) {
    return {{}, nullptr, {}, 0, value};
  } else {
    return {{}, &value, dtype_of<ElementOf<TypeOf<A>>>, Form<TypeOf<A>>::width, {}};
  }
}

WK_API void print_line(Format format, std::initializer_list<Shown> values);
WK_API void fail_assertion(Format source, std::string_view format,
                           std::initializer_list<Shown> values);

template <class Condition, Printable... Values>
void assert_that(Format source, Condition&& condition, std::string_view format = {},
                 Values&&... values) {
  if constexpr (Expression<Condition>) {
    static_assert(std::same_as<TypeOf<Condition>, bool>, "WK_ASSERT takes one bool");
    const Value holds = std::forward<Condition>(condition).wavekiln_value(source.where);
    open_if(record<bool>(Operation::bit_not, source.where, holds).wavekiln_value(source.where),
            source.where);
    fail_assertion(source, format, {shown(std::forward<Values>(values), source.where)...});
    open_else();
    close_construct();
  } else if (!condition) {
    fail_assertion(source, format, {shown(std::forward<Values>(values), source.where)...});
  }
}

}  // namespace detail

/// Writes a line to stdout: in a kernel from each thread that gets there, by the next wait at the
/// latest, and outside one at once. Each `{}`, `{:#x}` or `{:8.3f}` takes a scalar, a vector or a
/// host string.
template <detail::Printable... Values>
void print(detail::Format format, Values&&... values) {
  detail::print_line(format, {detail::shown(std::forward<Values>(values), format.where)...});
}

}  // namespace wavekiln

/// `WK_ASSERT(condition)` or `WK_ASSERT(condition, "text {}", values...)`. Where the condition is
/// false, `kernel_fault` is thrown: for a kernel by the next wait, and outside one at once.
#define WK_ASSERT(condition, ...) \
  ::wavekiln::detail::assert_that(#condition, condition __VA_OPT__(, ) __VA_ARGS__)
