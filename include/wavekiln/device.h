// An open device: its memory, and the main queue, on which its work runs in order.
#pragma once

#include <wavekiln/device_info.h>
#include <wavekiln/kernel.h>

#include <variant>

namespace wavekiln {

namespace detail {
class DeviceState;
/// A tile kernel has no grid: its `distribute` loop says how much work there is.
using Grid = std::variant<std::monostate, Threads, Groups>;

template <class K>
inline constexpr std::size_t parameter_count = SIZE_MAX;
template <class... Parameters>
inline constexpr std::size_t parameter_count<const Kernel<Parameters...>&> = sizeof...(Parameters);

template <class Parameters, class... Arguments>
struct LaunchMismatch : Mismatch<Parameters, std::tuple<Arguments...>> {};
template <class Parameters, std::convertible_to<Grid> First, class... Arguments>
struct LaunchMismatch<Parameters, First, Arguments...>
    : Mismatch<Parameters, std::tuple<Arguments...>> {};
/// A bare size has an error of its own.
template <class... Parameters, std::convertible_to<Extent> First, class... Arguments>
  requires(sizeof...(Parameters) == sizeof...(Arguments))
struct LaunchMismatch<std::tuple<Parameters...>, First, Arguments...> {
  using Type = void;
};
}  // namespace detail

/// Copies of a `Device` name the same device, and any thread may use it.
class WK_API Device {
 public:
  explicit Device(std::shared_ptr<detail::DeviceState> state) : state_(std::move(state)) {}
  // Moving copies, so that no device is ever empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;
  bool operator==(const Device&) const = default;

  /// What it is and what it can do. The reference lasts as long as any handle to the device.
  [[nodiscard]] const DeviceInfo& info() const noexcept;

  /// A buffer with no defined contents.
  template <Storable T>
  [[nodiscard]] Buffer<T> empty(Count size) const {
    return Buffer<T>(allocate(detail::layout_of<T>, size));
  }
  /// A buffer whose every byte is 0.
  template <Storable T>
  [[nodiscard]] Buffer<T> zeros(Count size) const {
    return Buffer<T>(cleared(allocate(detail::layout_of<T>, size)));
  }
  /// Pinned host memory with no defined contents.
  template <Storable T>
  [[nodiscard]] HostBuffer<T> host_buffer(Count size) const {
    return HostBuffer<T>(allocate(detail::layout_of<T>, size, /*pinned=*/true));
  }
  /// A buffer holding a copy of any contiguous range.
  template <detail::HostData Range>
  [[nodiscard]] auto upload(const Range& host) const {
    auto buffer = empty<std::ranges::range_value_t<Range>>(std::ranges::size(host));
    detail::Access::memory(buffer).write(detail::bytes_of(host));
    return buffer;
  }
  /// `upload({1.f, 2.f})`, or `upload<float>({1, 2})`.
  template <Storable T>
  [[nodiscard]] Buffer<T> upload(std::initializer_list<T> host) const {
    return upload(std::span(host));
  }
  WK_DETAIL_REFUSE(WK_DETAIL_NO_LAYOUT,
                   void upload(const detail::HostDataWithNoLayout auto&) const);

  /// A tensor with no defined contents.
  [[nodiscard]] Tensor empty(DType type, const Shape& shape) const;
  /// A tensor of zeros.
  [[nodiscard]] Tensor zeros(DType type, const Shape& shape) const;
  /// A tensor holding a copy of any contiguous range, in row-major order.
  template <detail::HostData Range>
  [[nodiscard]] Tensor tensor(const Range& host, const Shape& shape) const {
    return tensor(dtype_of<std::ranges::range_value_t<Range>>, detail::bytes_of(host), shape);
  }
  /// The same with one axis.
  template <detail::HostData Range>
  [[nodiscard]] Tensor tensor(const Range& host) const {
    return tensor(host, {std::ranges::size(host)});
  }
  /// `tensor({1.f, 2.f}, {2, 1})`, or `tensor<float>({1, 2}, {2, 1})`.
  template <Component T>
  [[nodiscard]] Tensor tensor(std::initializer_list<T> host, const Shape& shape) const {
    return tensor(std::span(host), shape);
  }
  /// The same with one axis.
  template <Component T>
  [[nodiscard]] Tensor tensor(std::initializer_list<T> host) const {
    return tensor(std::span(host));
  }
  /// From bytes, for an element type known only at run time.
  [[nodiscard]] Tensor tensor(DType type, std::span<const std::byte> host,
                              const Shape& shape) const;

  /// Queues a kernel on `Threads` or `Groups`, and may return before it has run. A scalar parameter
  /// takes a host number that fits it, a vector or struct its own type, a `Span` a `Buffer` or
  /// `Tensor`, a `Matrix` a `Tensor`.
  template <class... Parameters, class... Arguments>
    requires std::is_void_v<detail::MismatchOf<std::tuple<Parameters...>, Arguments...>>
  void launch(const Kernel<Parameters...>& kernel, const detail::Grid& grid,
              const Arguments&... arguments) const {
    enqueue(detail::Access::definition(kernel), grid,
            std::array<detail::Argument, sizeof...(Arguments)>{detail::argument(arguments)...});
  }
  /// Queues a tile kernel, whose `distribute` loop takes the place of a grid.
  template <class... Parameters, class... Arguments>
    requires std::is_void_v<detail::MismatchOf<std::tuple<Parameters...>, Arguments...>>
  void launch(const Kernel<Parameters...>& kernel, const Arguments&... arguments) const {
    launch(kernel, detail::Grid{}, arguments...);
  }
  template <class... Parameters, class... Arguments,
            class Mistake =
                typename detail::LaunchMismatch<std::tuple<Parameters...>, Arguments...>::Type>
    requires(!std::is_void_v<Mistake>)
  void launch(const Kernel<Parameters...>&, const Arguments&...) const = delete;  // See `Mistake`.
  // clang-format off
  WK_DETAIL_REFUSE("a number is no grid: write Threads{n}, or Groups{count, size}",
                   void launch(const auto& kernel, const std::convertible_to<Extent> auto&,
                               const auto&... arguments) const
                   requires(detail::parameter_count<decltype(kernel)> == sizeof...(arguments)));
  WK_DETAIL_REFUSE("make a Kernel of the lambda, and keep it: it holds the compiled code",
                   void launch(const detail::Declares auto&, const auto&...) const);
  // clang-format on

  /// Compiles what `launch` would with these arguments, and runs nothing.
  template <class... Parameters, class... Arguments>
  void prepare(const Kernel<Parameters...>& kernel, const Arguments&... arguments) const {
    prepare([&] { launch(kernel, arguments...); });
  }
  /// Compiles every kernel, shader and operation that `work` would run on this device, and runs
  /// none. The buffers and tensors that it makes take no memory, and are of no use afterwards.
  void prepare(const std::function<void()>& work) const;

  /// Waits for the work of all queues, and throws if any of it failed.
  void synchronize() const;

  /// Runs `work`, waits, and gives the seconds that the device took over what `work` queued.
  double time(const std::function<void()>& work) const;

 private:
  friend detail::Access;

  [[nodiscard]] detail::Memory allocate(const detail::Layout& element, std::uint64_t elements,
                                        bool pinned = false) const;
  [[nodiscard]] detail::Memory cleared(detail::Memory memory) const;
  void enqueue(const std::shared_ptr<const detail::KernelDefinition>& kernel,
               const detail::Grid& grid, std::span<const detail::Argument> arguments) const;

  std::shared_ptr<detail::DeviceState> state_;
};

template <Storable T>
Device Buffer<T>::device() const {
  return memory_.device();
}

/// Opens the first device in `spec` that can be used: "cpu", "cuda:1", "vulkan,cpu". A back end's
/// name alone means its best device. With no spec, `WAVEKILN_DEVICE` is read, and without that the
/// best device of all is opened. Opening a device that is already open gives the same `Device`,
/// unless that was lost.
WK_API Device open_device(std::string_view spec = {});

}  // namespace wavekiln
