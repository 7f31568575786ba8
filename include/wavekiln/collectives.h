// Tensors between the processes of an MPI job, over MPI or NCCL. This is a library of its own:
// link wavekiln::collectives.
#pragma once

#include <wavekiln/device.h>
#include <wavekiln/error.h>

#include <optional>

namespace wavekiln {

/// How tensors travel between ranks.
enum class Transport : std::uint8_t {
  mpi,   ///< Through host memory, between devices of any kind.
  nccl,  ///< From GPU to GPU, where every rank has a CUDA device of its own.
};
/// How `all_reduce` combines elements.
enum class Reduction : std::uint8_t { sum, product, min, max };

/// The enumerator's own name.
WK_API std::string_view to_string(Transport transport) noexcept;
WK_API std::string_view to_string(Reduction reduction) noexcept;

struct CommunicatorOptions {
  /// What `open_device` takes. Unless it has an index, the ranks of a machine take turns among the
  /// devices of the back end that it leads to.
  std::string device{};
  /// Without one, `WAVEKILN_TRANSPORT` is read, and without that NCCL is used wherever it can be.
  std::optional<Transport> transport{};
  /// `MPI_Comm_c2f` of a communicator of the program's own. Without one, all ranks of the job.
  std::optional<int> mpi_communicator{};
  /// How long a rank waits for the others. It may be infinite.
  double timeout_seconds = 1800;
};

struct AllReduceOptions {
  Reduction reduction = Reduction::sum;
  std::optional<Tensor> out{};
};
struct AllGatherOptions {
  /// The tensors are joined along this axis, whose length may differ between the ranks. Without
  /// one, they are stacked along a new first axis.
  std::optional<int> axis{};
  std::optional<Tensor> out{};
};
struct BroadcastOptions {
  int root = 0;
  std::optional<Tensor> out{};
};

namespace detail {
class CommunicatorState;
}

/// This process's place among the ranks, and its device. All ranks make it, and make the same calls
/// on it in the same order; where they differ, all of them throw. Copies name the same one, and the
/// rank leaves when the last is gone. Tensors and `out` may be views, as for any operation.
class WK_API Communicator {
 public:
  /// Starts MPI, unless the program has. Without a launcher, this is the only rank.
  explicit Communicator(const CommunicatorOptions& options = {});
  // Moving copies, so that no communicator is ever empty.
  Communicator(const Communicator&) = default;
  Communicator& operator=(const Communicator&) = default;

  [[nodiscard]] int rank() const noexcept;
  [[nodiscard]] int size() const noexcept;
  /// Its place among the ranks on this machine.
  [[nodiscard]] int local_rank() const noexcept;
  /// How many those are.
  [[nodiscard]] int local_size() const noexcept;
  /// Where all tensors that are given to it must be.
  [[nodiscard]] const Device& device() const noexcept;
  [[nodiscard]] Transport transport() const noexcept;

  /// Combines the ranks' tensors element by element, into the same type. All get the same bits.
  Tensor all_reduce(const Tensor& a, const AllReduceOptions& options = {}) const;
  /// The tensors of all ranks, in the ranks' order.
  Tensor all_gather(const Tensor& a, const AllGatherOptions& options = {}) const;
  /// The root's tensor. Those of the others give only the shape and the type.
  Tensor broadcast(const Tensor& a, const BroadcastOptions& options = {}) const;
  /// Waits until every rank has come here and its device has done its work.
  void barrier() const;

 private:
  std::shared_ptr<detail::CommunicatorState> state_;
};

}  // namespace wavekiln
