// Work that outlives its device: the dispatcher logs each step since the last commit, and after a
// failure restores the data on the next device and does those steps again.
#pragma once

#include <wavekiln/device.h>
#include <wavekiln/error.h>
#include <wavekiln/managed.h>
#include <wavekiln/ops.h>

#include <chrono>
#include <optional>

namespace wavekiln {

/// Something that a dispatcher did about a failure.
struct DispatchEvent {
  /// What it did.
  enum class Kind : std::uint8_t {
    retry,     ///< The work is tried again on `device`, after `delay`.
    failover,  ///< The work moves from `device` to `next_device`.
    returned,  ///< It moves from `device` back to `next_device`, which is preferred.
    fault,     ///< A logged kernel faulted on `device`, and the work since the commit is dropped.
    stranded,  ///< `device` was the last that could be tried.
  };
  Kind kind = Kind::retry;  ///< Which of those it was.
  std::string device;
  std::string next_device;             ///< Empty unless the work moves.
  std::optional<Error> cause;          ///< The failure, where there was one.
  std::chrono::milliseconds delay{0};  ///< Before a retry.
};

/// One line for a log.
WK_API std::string describe(const DispatchEvent& event);

struct DispatcherOptions {
  /// How often one call is tried on one device, while its errors are transient.
  std::uint32_t tries = 3;
  /// The wait before the second try. It doubles for each further one.
  std::chrono::milliseconds first_delay{100};
  /// A device is left after this many failures within `failure_window`.
  std::uint32_t max_failures = 3;
  std::chrono::milliseconds failure_window{30'000};  ///< Older failures do not count.
  /// How long a device that was left is passed over.
  std::chrono::milliseconds cool_down{60'000};
  /// Called on the thread whose call met the event, before that returns. It may use the
  /// dispatcher. Without it, events are logged as warnings.
  std::function<void(const DispatchEvent&)> on_event{};
};

/// How one of a dispatcher's devices has fared.
struct DeviceHealth {
  /// The part that it plays.
  enum class State : std::uint8_t {
    active,   ///< It has the work.
    standby,  ///< It has not been needed, or has cooled down.
    resting,  ///< It failed or would not open, and is cooling down.
  };
  std::string device;
  State state = State::standby;       ///< When `health` was called.
  std::uint32_t recent_failures = 0;  ///< Within the options' `failure_window`.
  std::string last_error;             ///< Its message; empty if there was none.
};

/// Counts since the dispatcher was made.
struct DispatcherStatistics {
  std::uint64_t steps = 0;
  std::uint64_t commits = 0;         ///< Those that succeeded.
  std::uint64_t retries = 0;         ///< Events of the kind `retry`.
  std::uint64_t failovers = 0;       ///< Events of the kind `failover`.
  std::uint64_t returns = 0;         ///< Events of the kind `returned`.
  std::uint64_t replayed_steps = 0;  ///< Done again to restore the data.
  std::uint64_t logged_steps = 0;    ///< Now, since the last commit.
  std::uint64_t saved_bytes = 0;     ///< Copied to the host by commits.
};

namespace detail {

class DispatcherState;

enum class Keeping : std::uint8_t { constant, checkpointed, scratch };

/// One logged step. It takes the device's own copy of each managed argument, a buffer as bytes.
using Step = std::function<Tensor(const Device&, std::span<const Tensor>)>;

/// How the log holds an argument, and what it becomes on a device.
template <class A>
struct Logged {
  static_assert(!std::same_as<A, Tensor> && !std::same_as<A, Image>,
                "a dispatcher takes its own buffers and tensors, not a device's");
  static_assert(
      (!std::is_pointer_v<A> || std::is_function_v<std::remove_pointer_t<A>>) &&
          !std::ranges::view<A>,
      "a step may run again later, so give it a copy of the data and not a pointer or view");
  Logged(const A& given, std::vector<Managed>& /*managed*/) : value(given) {}
  [[nodiscard]] const A& on(std::span<const Tensor> /*live*/) const { return value; }
  A value;
};
template <class T>
struct Logged<Buffer<T>> : Logged<std::conditional_t<true, Tensor, T>> {};
template <class T>
struct Logged<HostBuffer<T>> : Logged<Buffer<T>> {};
template <>
struct Logged<ManagedTensor> {
  Logged(const auto& given, std::vector<Managed>& managed) : index(managed.size()) {
    managed.push_back(Access::memory(given));
  }
  [[nodiscard]] const Tensor& on(std::span<const Tensor> live) const { return live[index]; }
  std::size_t index;
};
template <class T>
struct Logged<ManagedBuffer<T>> : Logged<ManagedTensor> {
  using Logged<ManagedTensor>::Logged;
  [[nodiscard]] Buffer<T> on(std::span<const Tensor> live) const {
    return Buffer<T>(Access::memory(live[index]));
  }
};

template <class A>
  requires std::derived_from<Logged<A>, Logged<ManagedTensor>>
struct Logged<std::vector<A>> {
  Logged(const std::vector<A>& given, std::vector<Managed>& managed) {
    for (const A& item : given) items.emplace_back(item, managed);
  }
  [[nodiscard]] auto on(std::span<const Tensor> live) const {
    std::vector<std::decay_t<decltype(items[0].on(live))>> all;
    for (const Logged<A>& item : items) all.push_back(item.on(live));
    return all;
  }
  std::vector<Logged<A>> items;
};

}  // namespace detail

/// Copies of a `Dispatcher` name the same one. Any thread may use it: calls take turns, and all
/// threads share one log, so a commit or a roll-back takes everyone's steps.
class WK_API Dispatcher {
 public:
  /// Takes devices in order of preference, as `open_device` does; with none, all but the simulator.
  /// Throws unless one of them opens.
  explicit Dispatcher(std::string_view spec = {}, DispatcherOptions options = {});
  explicit Dispatcher(std::shared_ptr<detail::DispatcherState> state) : state_(std::move(state)) {}
  // Moving copies, so that no dispatcher is ever empty.
  Dispatcher(const Dispatcher&) = default;
  Dispatcher& operator=(const Dispatcher&) = default;

  /// Data that no step may write. The host keeps its copy.
  template <detail::HostData Range>
  [[nodiscard]] auto constant(const Range& host) const {
    return buffer(detail::Keeping::constant, host);
  }
  WK_DETAIL_REFUSE(WK_DETAIL_NO_LAYOUT,
                   void constant(const detail::HostDataWithNoLayout auto&) const);
  template <detail::HostData Range>
  [[nodiscard]] ManagedTensor constant(const Range& host, const Shape& shape) const {
    return tensor(detail::Keeping::constant, host, shape);
  }

  /// Data that each commit saves, if a step may have changed it.
  template <detail::HostData Range>
  [[nodiscard]] auto checkpointed(const Range& host) const {
    return buffer(detail::Keeping::checkpointed, host);
  }
  WK_DETAIL_REFUSE(WK_DETAIL_NO_LAYOUT,
                   void checkpointed(const detail::HostDataWithNoLayout auto&) const);
  template <detail::HostData Range>
  [[nodiscard]] ManagedTensor checkpointed(const Range& host, const Shape& shape) const {
    return tensor(detail::Keeping::checkpointed, host, shape);
  }

  /// Data that is never saved. It holds zeros at first, and again after each commit.
  template <Storable T>
  [[nodiscard]] ManagedBuffer<T> scratch(Count size) const {
    return ManagedBuffer<T>(manage(detail::Keeping::scratch, DType::u8, {size, sizeof(T)}, {}));
  }
  [[nodiscard]] ManagedTensor scratch(DType type, const Shape& shape) const {
    return ManagedTensor(manage(detail::Keeping::scratch, type, shape, {}));
  }

  /// A step that launches a kernel, as `Device::launch` does but on managed buffers and tensors.
  template <class... Parameters, class... Arguments>
  void launch(const Kernel<Parameters...>& kernel, const Arguments&... arguments) const {
    call([kernel](const Device& device, const auto&... live) { device.launch(kernel, live...); },
         arguments...);
  }

  /// A step that calls `work(device, arguments...)`, where each managed argument has become a
  /// `Buffer` or `Tensor`, in a `std::vector` too. If that gives a `Tensor`, this gives it as a
  /// checkpointed one. `work` and the arguments are copied, and may be called again until the next
  /// commit.
  template <class Work, class... Arguments>
  auto call(Work work, const Arguments&... arguments) const {
    std::vector<detail::Managed> managed;
    return log(managed, std::move(work), detail::Logged<Arguments>(arguments, managed)...);
  }

  /// Waits, saves all checkpointed data or none of it, and empties the log.
  void commit() const;
  /// Drops the steps since the last commit, and with them the tensors that they gave.
  void roll_back() const;
  /// Waits for the steps so far, and saves nothing.
  void synchronize() const;

  /// Does `Device::prepare` on the device that has the work.
  void prepare(const std::function<void(const Device&)>& work) const;

  // These three never wait for another thread's call.
  /// The device that has the work now, or that had it last.
  [[nodiscard]] DeviceInfo device_info() const;
  /// In order of preference.
  [[nodiscard]] std::vector<DeviceHealth> health() const;
  /// What it has done so far.
  [[nodiscard]] DispatcherStatistics statistics() const;

 private:
  template <class Work, class... Held>
  auto log(const std::vector<detail::Managed>& managed, Work work, const Held&... held) const {
    const auto bound = [work = std::move(work), held...](
                           const Device& device, [[maybe_unused]] std::span<const Tensor> live) {
      return work(device, held.on(live)...);
    };
    using Result = std::invoke_result_t<decltype(bound), const Device&, std::span<const Tensor>>;
    if constexpr (std::is_void_v<Result>) {
      static_cast<void>(
          step(managed, false, [bound](const Device& device, std::span<const Tensor> live) {
            bound(device, live);
            return Tensor();
          }));
    } else {
      static_assert(std::same_as<Result, Tensor>, "a step gives a Tensor, or nothing");
      return ManagedTensor(step(managed, true, bound));
    }
  }

  template <class Range, class T = std::ranges::range_value_t<Range>>
  [[nodiscard]] ManagedBuffer<T> buffer(detail::Keeping keeping, const Range& host) const {
    return ManagedBuffer<T>(
        manage(keeping, DType::u8, {std::ranges::size(host), sizeof(T)}, detail::bytes_of(host)));
  }
  template <class Range>
  [[nodiscard]] ManagedTensor tensor(detail::Keeping keeping, const Range& host,
                                     const Shape& shape) const {
    return ManagedTensor(manage(keeping, dtype_of<std::ranges::range_value_t<Range>>, shape,
                                detail::bytes_of(host)));
  }
  [[nodiscard]] detail::Managed manage(detail::Keeping keeping, DType type, const Shape& shape,
                                       std::span<const std::byte> host) const;
  [[nodiscard]] detail::Managed step(std::span<const detail::Managed> arguments, bool gives_tensor,
                                     detail::Step work) const;

  std::shared_ptr<detail::DispatcherState> state_;
};

inline Dispatcher ManagedTensor::dispatcher() const { return memory_.dispatcher(); }

namespace detail {
/// Its step keeps a copy of `options`.
template <class Work, class Options, class... Arguments>
ManagedTensor managed_operation(const char* name, const Dispatcher& dispatcher, Work work,
                                const Options& options, const Arguments&... arguments) {
  if (options.out) {
    throw Error(ErrorCode::invalid_argument,
                std::string(name) +
                    ": out is a device's tensor; to write to a managed one, pass it "
                    "to the dispatcher's call()");
  }
  return dispatcher.call(work, arguments..., options);
}
}  // namespace detail

// Each operation of wavekiln/ops.h that has one result, as a step of its operands' dispatcher.
// Options that are tensors cannot be managed ones: use `Dispatcher::call` for those. Being
// templates, these cost a program nothing to compile until it uses them.
#define WK_DETAIL_STEP_OF(operation, first, ...)                                                \
  return detail::managed_operation(                                                             \
      #operation, (first).dispatcher(),                                                         \
      [](const Device&, const auto&... live) { return wavekiln::operation(live...); }, options, \
      __VA_ARGS__)
#define WK_DETAIL_MANAGED_1(operation, Options)                      \
  template <std::same_as<ManagedTensor> M>                           \
  ManagedTensor operation(const M& a, const Options& options = {}) { \
    WK_DETAIL_STEP_OF(operation, a, a);                              \
  }
#define WK_DETAIL_MANAGED_2(operation, Second, Options)                               \
  template <std::same_as<ManagedTensor> M>                                            \
  ManagedTensor operation(const M& a, const Second& b, const Options& options = {}) { \
    WK_DETAIL_STEP_OF(operation, a, a, b);                                            \
  }
#define WK_DETAIL_MANAGED_3(operation, First, Third, Options)         \
  template <std::same_as<ManagedTensor> M>                            \
  ManagedTensor operation(const First& a, const M& b, const Third& c, \
                          const Options& options = {}) {              \
    WK_DETAIL_STEP_OF(operation, b, a, b, c);                         \
  }
WK_DETAIL_MANAGED_2(add, M, Output)
WK_DETAIL_MANAGED_2(sub, M, Output)
WK_DETAIL_MANAGED_2(mul, M, Output)
WK_DETAIL_MANAGED_2(div, M, Output)
WK_DETAIL_MANAGED_2(scale, double, Output)
WK_DETAIL_MANAGED_3(saxpy, double, M, Output)
WK_DETAIL_MANAGED_1(copy, Output)
WK_DETAIL_MANAGED_2(cast, DType, Output)
WK_DETAIL_MANAGED_1(relu, Output)
WK_DETAIL_MANAGED_1(sigmoid, Output)
WK_DETAIL_MANAGED_1(tanh, Output)
WK_DETAIL_MANAGED_1(silu, Output)
WK_DETAIL_MANAGED_2(swiglu, M, Output)
WK_DETAIL_MANAGED_1(gelu, GeluOptions)
WK_DETAIL_MANAGED_1(sum, ReduceOptions)
WK_DETAIL_MANAGED_1(prod, ReduceOptions)
WK_DETAIL_MANAGED_1(max, ReduceOptions)
WK_DETAIL_MANAGED_1(min, ReduceOptions)
WK_DETAIL_MANAGED_1(argmax, ReduceOptions)
WK_DETAIL_MANAGED_2(dot, M, ReduceOptions)
WK_DETAIL_MANAGED_1(cumsum, AxisOptions)
WK_DETAIL_MANAGED_1(normalize, LengthOptions)
WK_DETAIL_MANAGED_2(cosine_similarity, M, LengthOptions)
WK_DETAIL_MANAGED_1(transpose, TransposeOptions)
WK_DETAIL_MANAGED_1(softmax, AxisOptions)
WK_DETAIL_MANAGED_1(layer_norm, NormOptions)
WK_DETAIL_MANAGED_1(rms_norm, NormOptions)
WK_DETAIL_MANAGED_1(rope, RopeOptions)
WK_DETAIL_MANAGED_2(embedding, M, Output)
WK_DETAIL_MANAGED_2(matmul, M, MatmulOptions)
WK_DETAIL_MANAGED_3(attention, M, M, AttentionOptions)
WK_DETAIL_MANAGED_2(conv2d, M, Conv2dOptions)
WK_DETAIL_MANAGED_2(max_pool2d, Size2, PoolOptions)
WK_DETAIL_MANAGED_2(avg_pool2d, Size2, PoolOptions)
WK_DETAIL_MANAGED_1(batch_norm, BatchNormOptions)
WK_DETAIL_MANAGED_2(quantize, BlockFormat, Output)
WK_DETAIL_MANAGED_2(dequantize, BlockFormat, Output)
WK_DETAIL_MANAGED_3(quantized_matmul, M, BlockFormat, QuantizedMatmulOptions)
#undef WK_DETAIL_MANAGED_3
#undef WK_DETAIL_MANAGED_2
#undef WK_DETAIL_MANAGED_1
#undef WK_DETAIL_STEP_OF

template <std::same_as<ManagedTensor> M, Scalar T>
ManagedTensor fill(const M& target, T value) {
  target.dispatcher().call([value](const Device&, const Tensor& live) { fill(live, value); },
                           target);
  return target;
}

template <std::same_as<ManagedTensor> M>
ManagedTensor index_copy(const M& target, const M& indices, const M& source,
                         const IndexOptions& options = {}) {
  target.dispatcher().call(
      [options](const Device&, const auto&... live) { index_copy(live..., options); }, target,
      indices, source);
  return target;
}

}  // namespace wavekiln
