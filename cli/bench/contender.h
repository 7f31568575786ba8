// One side of a comparison: Wavekiln, or what a user would pick instead.
#pragma once

#include <wavekiln/device_info.h>

#include <chrono>
#include <memory>

#include "cli/bench/cases.h"

namespace wavekiln::cli {

/// Holds its own copy of whatever it changes.
class Contender {
 public:
  Contender() = default;
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  virtual ~Contender() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  /// Does the work once and gives its result. It is called first, as work may be done in place.
  /// Only a peer in another process gives none.
  virtual std::optional<Array> first_result() = 0;
  /// The seconds that this many of the problem's laps take in a row.
  virtual double time(unsigned laps) = 0;
  /// Returns once it leaves the host's cores to the other side.
  virtual void rest();
};

/// For work that is done when `call` returns.
template <class Call>
double time_on_host(unsigned calls, Call call) {
  const auto start = std::chrono::steady_clock::now();
  for (unsigned i = 0; i < calls; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Each gives null for a problem that it has no routine for, and throws if it cannot run here.
std::unique_ptr<Contender> openblas_peer(const Problem& problem, unsigned threads);
std::unique_ptr<Contender> native_peer(const Problem& problem, unsigned threads);
/// On the same card as `device`, whichever back end drives that.
std::unique_ptr<Contender> cublas_peer(const Problem& problem, const DeviceInfo& device);

/// The program at the other end of stdout and stdin; see docs/command.md.
std::unique_ptr<Contender> outside_peer(const Problem& problem);

/// A size as BLAS takes it. Throws if it does not fit.
int blas_size(std::uint64_t size);

/// Removes the variables that would hold OpenBLAS back. Call it before any thread starts.
void free_openblas_from_environment();

}  // namespace wavekiln::cli
