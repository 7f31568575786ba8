// The descriptors through which Hopper's copy engine sees a kernel's matrices, made at each launch.
#pragma once

#include <map>
#include <optional>

#include "backends/cuda/function.h"

namespace wavekiln::cuda {

/// A kernel that copies a matrix of such elements to one whose rows are padded to 16 bytes. It
/// takes both pointers, then u32s: rows, columns, the source's row and batch strides, and the
/// number of 16-byte pieces in a padded row and in all. A thread writes one piece.
ir::Module repack_kernel(DType element);

class TensorMaps {
 public:
  static constexpr std::uint64_t spare_bytes = 32;

  /// `spare` is zeroed memory that stands in for an empty matrix, which no map can describe: one
  /// half to read, and one to write.
  TensorMaps(Context& context, const Compiler& compiler, std::vector<emit::TensorMapUse> uses,
             const Memory& spare);

  /// Describes the matrices among `arguments`. The copy engine takes only distinct rows that start
  /// at multiples of 16 bytes, so this queues a padded copy of any other matrix that is read.
  void prepare(StreamHandle stream, std::span<const hal::Argument> arguments);
  /// Frees those copies, once the launch is queued.
  void finish();

  /// They stay at their addresses.
  [[nodiscard]] std::span<TensorMap> maps() { return maps_; }

 private:
  struct View;
  Function& repacker(DType element);
  View repacked(StreamHandle stream, DType element, const View& matrix,
                std::optional<Memory>& copy);
  void encode(const emit::TensorMapUse& use, const View& view, TensorMap& map);

  Context& context_;
  std::vector<emit::TensorMapUse> uses_;
  std::vector<TensorMap> maps_;
  std::vector<std::optional<Memory>> copies_;  ///< One for each use.
  const Compiler& compiler_;
  std::map<DType, Function> repackers_;
  Address spare_;
};

}  // namespace wavekiln::cuda
