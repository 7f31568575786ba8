// Each collective checks its operands and takes its memory, puts the outcome to the ranks' vote,
// and only then moves data. So one rank's mistake is an error on all, and leaves `out` as it was.
#include <unistd.h>
#include <wavekiln/detail/ranks.h>

#include <numeric>

#include "collectives/engine.h"
#include "collectives/job.h"
#include "collectives/machine.h"
#include "support/error.h"
#include "support/host.h"
#include "support/log.h"

namespace wavekiln {

using collectives::bytes_in, collectives::Link;

namespace {

/// What `work` throws, if anything.
std::optional<Error> attempt(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(ErrorCode::out_of_memory, "the host is out of memory");
  }
}

std::optional<Transport> wanted_transport(const CommunicatorOptions& options) {
  const std::optional<std::string> name = environment("WAVEKILN_TRANSPORT");
  if (options.transport || !name) return options.transport;
  for (const Transport transport : {Transport::mpi, Transport::nccl}) {
    if (*name == to_string(transport)) return transport;
  }
  fail(ErrorCode::invalid_argument, "WAVEKILN_TRANSPORT is \"{}\"; it may be mpi or nccl", *name);
}

std::string describe(const Tensor& tensor) {
  return text("{} {}", to_string(tensor.shape()), to_string(tensor.dtype()));
}

bool is_broadcast(const Tensor& tensor) {
  for (int axis = 0; const std::uint64_t length : tensor.shape()) {
    if (tensor.stride(axis++) == 0 && length > 1) return tensor.size() != 0;
  }
  return false;
}

/// Leaves the link, also when a constructor throws.
struct Membership {
  ~Membership() { link->leave(); }
  std::shared_ptr<Link> link;
};

/// The memory of one call.
struct Operands {
  Tensor result;
  Tensor ordered;  ///< A view of the result, in whose row-major order the data comes.
  Tensor source;   ///< These two are as an engine wants them.
  Tensor target;
};

}  // namespace

class detail::CommunicatorState {
 public:
  explicit CommunicatorState(const CommunicatorOptions& options)
      : membership_{collectives::join_job(options.mpi_communicator,
                                          collectives::Seconds(options.timeout_seconds))},
        link(*membership_.link),
        seat(collectives::find_seat(link)) {
    limit_threads(seat.threads);
    std::optional<Transport> wanted;
    const std::optional<Error> refusal = attempt([&] {
      wanted = wanted_transport(options);
      device = open_device_in_turn(options.device, seat.local_rank);
      engine = collectives::start_mpi_engine(link, *device);
    });
    link.agree("Communicator", text("it for {}", wanted ? to_string(*wanted) : "any transport"),
               refusal);
    if (wanted != Transport::mpi) {
      if (auto nccl = collectives::start_nccl_engine(link, *device, wanted.has_value())) {
        engine = std::move(nccl);
        transport = Transport::nccl;
      }
    }
    log_line(LogLevel::info, "rank {} of {} has {} and {} threads, over {}", link.rank(),
             link.size(), device->info().id, seat.threads, to_string(transport));
  }

  /// Returns if `check` does on every rank, and all have the same `call`. Gives whether the call is
  /// to run: inside `Device::prepare` it does not, and no other rank is asked.
  bool agree(std::string_view operation, const std::string& call,
             const std::function<void()>& check) {
    if (is_preparing(*device)) {
      check();
      return false;
    }
    collectives::require_mpi_thread(operation);
    link.agree(operation, call, attempt([&] {
                 refuse_in_graph(*device, operation);
                 check();
               }));
    return true;
  }

  void require_own(std::string_view operation, std::string_view name, const Tensor& tensor) const {
    if (tensor.device() == *device) return;
    fail(ErrorCode::invalid_argument, "{}: {} is on {}, but the communicator's device is {}",
         operation, name, tensor.device().info().id, device->info().id);
  }

  /// `out`, or else a new tensor.
  [[nodiscard]] Tensor result_for(std::string_view operation, const Tensor& a, const Shape& shape,
                                  const std::optional<Tensor>& out) const {
    require_own(operation, "a", a);
    if (!out) return device->empty(a.dtype(), shape);
    require_own(operation, "out", *out);
    if (out->dtype() != a.dtype() || out->shape() != shape) {
      fail(ErrorCode::invalid_argument, "{}: the result is {} {}, but out is {}", operation,
           to_string(shape), to_string(a.dtype()), describe(*out));
    }
    if (is_broadcast(*out)) {
      fail(ErrorCode::invalid_argument, "{}: out is a broadcast view, which cannot be written",
           operation);
    }
    return *out;
  }

  /// `source` belongs `start` elements into `ordered`. Without one, this rank sends nothing.
  [[nodiscard]] Operands arrange(const Tensor& result, const Tensor& ordered,
                                 const std::optional<Tensor>& source, std::uint64_t start) const {
    Operands operands{result, ordered, source ? source->contiguous() : Tensor(), ordered};
    const auto is_in_the_way = [&](const Tensor& from) {
      const Tensor own_part = ordered.storage().slice(0, start, from.size());
      return from.may_overlap(ordered) && !from.storage().is_same_view(own_part);
    };
    if (!ordered.is_contiguous() || (source && is_in_the_way(operands.source))) {
      operands.target = device->empty(ordered.dtype(), ordered.shape());
    }
    if (!source) operands.source = operands.target;
    if (!is_preparing(*device)) engine->reserve(bytes_in(result));
    return operands;
  }

  /// Has `move` fill the target, if the call `runs`, and gives the result.
  Tensor finish(bool runs, const Operands& operands, const std::function<void()>& move) {
    if (operands.result.size() == 0) return operands.result;
    try {
      if (runs) move();
    } catch (const std::exception& error) {
      link.break_off(text("rank {} failed in a collective: {}", link.rank(), error.what()));
      throw;
    }
    if (!operands.target.may_overlap(operands.result)) operands.ordered.copy_from(operands.target);
    return operands.result;
  }

 private:
  Membership membership_;

 public:
  Link& link;
  const collectives::Seat seat;
  std::optional<Device> device;
  Transport transport = Transport::mpi;
  std::unique_ptr<collectives::Engine> engine;
  std::mutex mutex;  ///< Held for each call.
};

std::string_view to_string(Transport transport) noexcept {
  return transport == Transport::nccl ? "nccl" : "mpi";
}

std::string_view to_string(Reduction reduction) noexcept {
  switch (reduction) {
    case Reduction::sum: return "sum";
    case Reduction::product: return "product";
    case Reduction::min: return "min";
    case Reduction::max: break;
  }
  return "max";
}

Communicator::Communicator(const CommunicatorOptions& options) {
  if (!(options.timeout_seconds > 0)) {
    fail(ErrorCode::invalid_argument, "Communicator: timeout_seconds is {}; it must be above 0",
         options.timeout_seconds);
  }
  // A forked child is no rank: it must not leave in its parent's name.
  const auto leave = [rank = getpid()](const detail::CommunicatorState* state) {
    if (getpid() == rank) delete state;
  };
  state_ = {new detail::CommunicatorState(options), leave};
}

int Communicator::rank() const noexcept { return state_->link.rank(); }
int Communicator::size() const noexcept { return state_->link.size(); }
int Communicator::local_rank() const noexcept { return state_->seat.local_rank; }
int Communicator::local_size() const noexcept { return state_->seat.local_size; }
const Device& Communicator::device() const noexcept { return *state_->device; }
Transport Communicator::transport() const noexcept { return state_->transport; }

Tensor Communicator::all_reduce(const Tensor& a, const AllReduceOptions& options) const {
  const std::scoped_lock lock(state_->mutex);
  const std::string call = text("all_reduce ({}) of {}", to_string(options.reduction), describe(a));
  Operands operands;
  const bool runs = state_->agree("all_reduce", call, [&] {
    const Tensor result = state_->result_for("all_reduce", a, a.shape(), options.out);
    operands = state_->arrange(result, result, a, 0);
  });
  return state_->finish(runs, operands, [&] {
    if (a.dtype() != DType::boolean) {
      return state_->engine->reduce(operands.source, operands.target, options.reduction);
    }
    const bool any = options.reduction == Reduction::sum || options.reduction == Reduction::max;
    state_->engine->reduce(operands.source.reinterpret(DType::u8),
                           operands.target.reinterpret(DType::u8),
                           any ? Reduction::max : Reduction::min);
  });
}

Tensor Communicator::all_gather(const Tensor& a, const AllGatherOptions& options) const {
  const std::scoped_lock lock(state_->mutex);
  std::vector<std::uint64_t> shape(a.shape().begin(), a.shape().end());
  std::vector<std::uint64_t> lengths(size(), 1);
  std::string call = text("all_gather of {}", describe(a));
  int axis = 0;
  if (options.axis) {
    const auto axes = static_cast<int>(shape.size());
    axis = *options.axis < 0 ? *options.axis + axes : *options.axis;
    int next = 0;
    const auto side = [&](std::uint64_t one) { return next++ == axis ? "N" : text("{}", one); };
    call = text("all_gather along N of {} {}", join(shape, "x", side), to_string(a.dtype()));
    const bool runs = state_->agree("all_gather", call, [&] {
      if (axis >= 0 && axis < axes) return;
      fail(ErrorCode::invalid_argument, "all_gather: the shape {} has no axis {}",
           to_string(a.shape()), *options.axis);
    });
    if (!runs && options.out) return *options.out;  // Its length need not be that of even parts.
    lengths.assign(size(), shape[axis]);
    if (runs) {
      state_->link.transfer(MPI_Iallgather, &shape[axis], 1, MPI_UINT64_T, lengths.data(), 1,
                            MPI_UINT64_T);
    }
  } else {
    shape.insert(shape.begin(), 1);
  }

  // With that axis first, the ranks' parts lie one after another.
  std::vector<int> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + axis, order.begin() + axis + 1);
  Operands operands;
  std::vector<std::uint64_t> parts;
  const bool runs = state_->agree("all_gather", call, [&] {
    const Tensor source = a.reshape(shape).permute(order);
    shape[axis] = 1;
    const std::uint64_t step = Shape(shape).elements();
    shape[axis] = std::reduce(lengths.begin(), lengths.end());
    const Tensor result = state_->result_for("all_gather", a, shape, options.out);
    const std::uint64_t start = std::reduce(lengths.begin(), lengths.begin() + rank()) * step;
    operands = state_->arrange(result, result.permute(order), source, start);
    for (const std::uint64_t length : lengths) parts.push_back(length * step * size_of(a.dtype()));
  });
  return state_->finish(runs, operands,
                        [&] { state_->engine->gather(operands.source, operands.target, parts); });
}

Tensor Communicator::broadcast(const Tensor& a, const BroadcastOptions& options) const {
  const std::scoped_lock lock(state_->mutex);
  const int root = options.root;
  const std::string call = text("broadcast from rank {} of {}", root, describe(a));
  Operands operands;
  const bool runs = state_->agree("broadcast", call, [&] {
    if (root < 0 || root >= size()) {
      fail(ErrorCode::invalid_argument, "broadcast: the root is {}, but the ranks are 0 to {}",
           root, size() - 1);
    }
    const Tensor result = state_->result_for("broadcast", a, a.shape(), options.out);
    operands = state_->arrange(result, result, rank() == root ? std::optional(a) : std::nullopt, 0);
  });
  return state_->finish(runs, operands,
                        [&] { state_->engine->broadcast(operands.source, operands.target, root); });
}

void Communicator::barrier() const {
  const std::scoped_lock lock(state_->mutex);
  state_->agree("barrier", "barrier", [&] {
    if (!detail::is_preparing(device())) device().synchronize();
  });
}

}  // namespace wavekiln
