// Collectives on a stream of their own, so that they overlap with work that does not need them.
#include <wavekiln/interop.h>
#include <wavekiln/ops.h>

#include <map>

#include "collectives/engine.h"
#include "collectives/job.h"
#include "collectives/watchdog.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln::collectives {
namespace {

/// The most elements that a reduction with temporaries takes at once, over all ranks.
constexpr std::uint64_t slice_elements = 1 << 25;

class NcclEngine final : public Engine {
 public:
  NcclEngine(const Nccl& nccl, Link& link, const Device& device)
      : nccl_(nccl), link_(link), queue_(device), stream_(stream_of(queue_)) {
    Nccl::check_cuda(nccl_.get_stream_context(stream_, &context_), "find the stream's device");
  }

  [[nodiscard]] Nccl::UniqueId new_id() const {
    const CurrentContext current(nccl_, context_);
    Nccl::UniqueId id{};
    nccl_.check(nccl_.get_unique_id(&id), "start");
    return id;
  }

  void connect(const Nccl::UniqueId& id) {
    const CurrentContext current(nccl_, context_);
    void* made = nullptr;
    nccl_.check(nccl_.init_rank(&made, link_.size(), id, link_.rank()),
                "connect the ranks (WAVEKILN_TRANSPORT=mpi does without it)");
    communicator_ = made;
    watchdog_.emplace(nccl_, context_, communicator_, stream_, link_);
  }

  ~NcclEngine() override {
    if (communicator_ == nullptr || is_process_ending()) return;
    // Every rank has agreed to what is queued, so it ends, or else the watchdog ends the job.
    if (!link_.breakage()) wait_for_queue();
    watchdog_.reset();
    link_.leave();
    poll_until([&] { return link_.has_ended(); }, grace);
    // ncclCommDestroy may wait for the machine's other ranks to call it.
    const CurrentContext current(nccl_, context_);
    (link_.all_left() ? nccl_.destroy : nccl_.abort)(communicator_);
  }

  void reduce(const Tensor& source, const Tensor& target, Reduction reduction) override {
    const DType type = source.dtype();
    // NCCL's least and greatest pass over a NaN.
    const bool compares_floats =
        is_float(type) && (reduction == Reduction::min || reduction == Reduction::max);
    if (Nccl::data_type(type) && !compares_floats)
      return reduce_directly(source, target, reduction);

    const std::uint64_t size = source.size();
    const std::uint64_t step = slice_elements / link_.size();
    for (std::uint64_t first = 0; first < size; first += step) {
      const std::uint64_t count = std::min(step, size - first);
      const Tensor from = source.reshape({size}).slice(0, first, count);
      const Tensor to = target.reshape({size}).slice(0, first, count);
      // Booleans never come here, and neither wider type loses anything.
      const Tensor wide =
          Nccl::data_type(type) ? from : cast(from, is_float(type) ? DType::f32 : DType::i32);
      if (compares_floats) {
        cast(compared(wide, reduction), type, {.out = to});
      } else {
        reduce_directly(wide, wide, reduction);
        cast(wide, type, {.out = to});
      }
    }
  }

  void gather(const Tensor& source, const Tensor& target,
              std::span<const std::uint64_t> parts) override {
    queue(source, target, [&](const std::byte* from, std::byte* to) {
      if (std::ranges::count(parts, parts[0]) == link_.size()) {
        return nccl_.all_gather(from, to, parts[0], byte_type_, communicator_, stream_);
      }
      int status = nccl_.group_start();
      if (status != 0) return status;
      for (int rank = 0; rank < link_.size() && status == 0; to += parts[rank++]) {
        if (parts[rank] == 0) continue;
        status = nccl_.broadcast(rank == link_.rank() ? from : to, to, parts[rank], byte_type_,
                                 rank, communicator_, stream_);
      }
      const int ended = nccl_.group_end();
      return status != 0 ? status : ended;
    });
  }

  void broadcast(const Tensor& source, const Tensor& target, int root) override {
    queue(source, target, [&](const std::byte* from, std::byte* to) {
      return nccl_.broadcast(from, to, bytes_in(target), byte_type_, root, communicator_, stream_);
    });
  }

 private:
  void reduce_directly(const Tensor& source, const Tensor& target, Reduction reduction) {
    queue(source, target, [&](const std::byte* from, std::byte* to) {
      return nccl_.all_reduce(from, to, source.size(), *Nccl::data_type(source.dtype()),
                              Nccl::operation(reduction), communicator_, stream_);
    });
  }

  Tensor compared(const Tensor& line, Reduction reduction) {
    const Tensor all = line.device().empty(line.dtype(), {link_.size(), line.size()});
    gather(line, all, std::vector(link_.size(), bytes_in(line)));
    return reduction == Reduction::min ? min(all, {.axis = 0}) : max(all, {.axis = 0});
  }

  /// Has `call` queue its work after ours on both tensors, and before what comes later.
  template <class Call>
  void queue(const Tensor& source, const Tensor& target, const Call& call) {
    watchdog_->check_for_error();
    const bool has_source = source.size() != 0;
    if (has_source) hand_over(source, queue_);
    hand_over(target, queue_);
    auto* to = static_cast<std::byte*>(address_of(target));
    const auto* from = has_source ? static_cast<const std::byte*>(address_of(source)) : nullptr;
    {
      const CurrentContext current(nccl_, context_);
      nccl_.check(call(from, to), "queue a collective");
    }
    watchdog_->note_work();
    if (has_source) take_back(source, queue_);
    take_back(target, queue_);
  }

  void wait_for_queue() const noexcept {
    try {
      queue_.synchronize();
    } catch (const std::exception& error) {
      log_line(LogLevel::warning, "while leaving a communicator: {}", error.what());
    }
  }

  const Nccl nccl_;
  Link& link_;
  Queue queue_;
  void* stream_;
  void* context_ = nullptr;
  void* communicator_ = nullptr;
  const int byte_type_ = *Nccl::data_type(DType::u8);
  std::optional<Watchdog> watchdog_;
};

/// Why not every rank has a CUDA device of its own; empty if they have.
std::string check_devices(const Link& link, const DeviceInfo& own) {
  const std::vector<std::string> cards =
      link.exchange(own.backend == "cuda" ? "+" + own.uuid : own.id);
  std::map<std::string, int> holders;
  for (int rank = 0; rank < link.size(); ++rank) {
    if (cards[rank][0] != '+') return text("rank {} has {}, not a CUDA device", rank, cards[rank]);
    const auto [holder, is_new] = holders.emplace(cards[rank], rank);
    if (!is_new) return text("ranks {} and {} share a GPU", holder->second, rank);
  }
  return {};
}

}  // namespace

std::unique_ptr<Engine> start_nccl_engine(Link& link, const Device& device, bool required) {
  const auto do_without = [&](LogLevel level, const std::string& reason) {
    if (required) fail(ErrorCode::unavailable, "Communicator: NCCL cannot be used: {}", reason);
    if (link.rank() == 0) log_line(level, "collectives go through host memory: {}", reason);
    return nullptr;
  };
  if (const std::string reason = check_devices(link, device.info()); !reason.empty()) {
    return do_without(LogLevel::info, reason);
  }

  std::unique_ptr<NcclEngine> engine;
  Nccl::UniqueId id{};
  std::string failure;
  try {
    engine = std::make_unique<NcclEngine>(Nccl::load(), link, device);
    if (link.rank() == 0) id = engine->new_id();
  } catch (const Error& error) {
    failure = text("on rank {}, {}", link.rank(), error.what());
  }
  for (const std::string& reason : link.exchange(failure)) {
    if (reason.empty()) continue;
    return do_without(link.size() > 1 ? LogLevel::warning : LogLevel::info, reason);
  }

  link.transfer(MPI_Ibcast, &id, int{sizeof id}, MPI_BYTE, 0);
  try {
    engine->connect(id);
  } catch (const std::exception& error) {
    // The others may be inside NCCL, waiting for this rank.
    link.break_off(error.what());
    throw;
  }
  return engine;
}

}  // namespace wavekiln::collectives
