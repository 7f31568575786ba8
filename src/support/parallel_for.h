// `run_in_parallel` for a lambda.
#pragma once

#include "support/thread_pool.h"

namespace wavekiln {

/// Calls `work(thread, begin, end)`, which must not throw, for ranges that cover 0 to `count`.
template <class Work>
void parallel_for(std::uint64_t count, unsigned threads, const Work& work) {
  class Adapter final : public ParallelWork {
   public:
    explicit Adapter(const Work& each) : each_(each) {}
    void run(unsigned thread, std::uint64_t begin, std::uint64_t end) const noexcept override {
      each_(thread, begin, end);
    }

   private:
    const Work& each_;
  };
  run_in_parallel(Adapter(work), count, threads);
}

}  // namespace wavekiln
