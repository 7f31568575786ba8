// Timing work on the caller's own memory, and leaving no trace of it there.
#pragma once

#include "runtime/commands.h"

namespace wavekiln::runtime {

/// Some work, recorded and compiled but not yet run.
class Rehearsal {
 public:
  Rehearsal(const Device& device, const std::function<void()>& work);

  /// Runs it several times, each from the memory's present contents, and puts those back, even if
  /// it throws. Gives the seconds of each run.
  [[nodiscard]] std::vector<double> time(unsigned runs) const;

 private:
  /// Bytes that the work may write, and room for what they hold now.
  struct Kept {
    detail::Touch touch;
    std::shared_ptr<detail::Block> copy;  ///< Null for an image, which is kept on the host.
  };
  class Snapshot;

  [[nodiscard]] std::vector<detail::Touch> written() const;

  detail::GraphState graph_;
  std::vector<Kept> kept_;
  std::shared_ptr<detail::Block> ballast_;
};

}  // namespace wavekiln::runtime
