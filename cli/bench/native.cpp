// A compiled C++ loop on every thread, as the peer of saxpy and add on a CPU.
#include <algorithm>
#include <optional>

#include "cli/bench/contender.h"
#include "cli/bench/host_copy.h"
#include "cli/bench/native_loops.h"
#include "cli/bench/thread_team.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::cli {
namespace {

void require_extensions() {
#if defined(__x86_64__) && defined(__GNUC__)
  const bool* used = native::extensions_used;
#define WAVEKILN_REQUIRE(macro, name)                                                        \
  if (*used++ && !__builtin_cpu_supports(name)) {                                            \
    fail(ErrorCode::unavailable,                                                             \
         "the native loops were built for a CPU with {}; build Wavekiln on this one", name); \
  }
  WAVEKILN_X86_EXTENSIONS(WAVEKILN_REQUIRE)
#undef WAVEKILN_REQUIRE
#endif
}

class NativeLoop final : public Contender {
 public:
  NativeLoop(const Problem& problem, unsigned threads)
      : x_(problem.inputs[0]), y_(problem.inputs[1]), team_(threads) {
    if (problem.is("add")) {
      sum_.emplace(problem.inputs[0]);
    } else {
      scale_ = static_cast<float>(problem.arguments.number("a").value());
    }
  }

  [[nodiscard]] std::string name() const override {
    return text("native loop (threads: {})", team_.size());
  }

  std::optional<Array> first_result() override {
    time(1);
    return (sum_ ? *sum_ : y_).to_array();
  }

  double time(unsigned calls) override {
    constexpr std::size_t cache_line = 64 / sizeof(float);
    const std::size_t size = x_.shape().elements();
    const std::size_t share = round_up(ceil_div(size, team_.size()), cache_line);
    const ThreadTeam::Job job = [&](unsigned member) {
      const std::size_t first = std::min(member * share, size);
      const std::size_t count = std::min(share, size - first);
      if (sum_) {
        native::add(x_.data() + first, y_.data() + first, sum_->data() + first, count);
      } else {
        native::saxpy(scale_, x_.data() + first, y_.data() + first, count);
      }
    };
    return time_on_host(calls, [&] { team_.run(job); });
  }

 private:
  HostCopy<float> x_;
  HostCopy<float> y_;
  std::optional<HostCopy<float>> sum_;  ///< saxpy works in place, and has none.
  float scale_ = 0;
  ThreadTeam team_;
};

}  // namespace

std::unique_ptr<Contender> native_peer(const Problem& problem, unsigned threads) {
  if ((!problem.is("saxpy") && !problem.is("add")) || problem.type != DType::f32) return nullptr;
  require_extensions();
  return std::make_unique<NativeLoop>(problem, threads);
}

}  // namespace wavekiln::cli
