// Each kernel repeats one thing. Every repetition differs and counts towards the result, so that no
// pass can merge or drop them.
#include <deque>

#include "growth.h"

namespace wk = wavekiln;

namespace {

using In = wk::Span<const float>;
using Out = wk::Span<float>;
using Index = wk::Val<std::uint32_t>;

float number(int i) { return static_cast<float>(i) + 0.5F; }

/// `Step` changes the sum, or stores something, `Count` times for each unit of scale.
template <int Count, void (*Step)(int, const Index&, const In&, const Out&, wk::Var<float>&)>
Grown repeated(int scale) {
  return [scale](In in, Out out) {
    const Index at = wk::global_id().x;
    wk::Var<float> sum = in[at];
    for (int i = 0; i < Count * scale; ++i) Step(i, at, in, out, sum);
    out[at] = sum;
  };
}

void compute(int i, const Index&, const In&, const Out&, wk::Var<float>& sum) {
  sum = wk::max(sum * sum + number(i), sum);
}

void access(int i, const Index& at, const In& in, const Out& out, wk::Var<float>& sum) {
  sum += in[at + 64 * i];
  out[at + 64 * i] = sum;
}

void branch(int i, const Index& at, const In& in, const Out& out, wk::Var<float>& sum) {
  WK_IF (sum > number(i)) {
    sum -= in[at + i];
  } else {
    out[at + 64 * i] = sum;
  }
}

void leave(int i, const Index& at, const In& in, const Out&, wk::Var<float>& sum) {
  sum += in[at + 64 * i];
  WK_IF (sum == number(i)) {
    wk::return_();
  }
}

void loop(int i, const Index& at, const In& in, const Out&, wk::Var<float>& sum) {
  for (auto k : wk::range(in.size())) sum = sum * number(i) + in[at + k];
}

Grown variables(int scale) {
  return [scale](In in, Out out) {
    const Index at = wk::global_id().x;
    std::deque<wk::Var<float>> sums;
    for (int i = 0; i < 32 * scale; ++i) sums.emplace_back(number(i));
    for (auto k : wk::range(in.size())) {
      const wk::Val<float> next = in[at + k];
      WK_IF (next > 0) {
        for (wk::Var<float>& sum : sums) sum = sum * next + 1;
      }
    }
    for (int i = 0; i < 32 * scale; ++i) out[at + 64 * i] = sums[i];
  };
}

Grown barriers(int scale) {
  return [scale](In in, Out out) {
    wk::Shared<float> passed(64);
    const Index at = wk::local_index();
    wk::Var<float> sum = in[at];
    for (int i = 0; i < 12 * scale; ++i) {
      passed[at] = sum;
      wk::barrier();
      sum = sum * number(i) + passed[(at + i + 1) % 64];
      wk::barrier();
    }
    out[at] = sum;
  };
}

Grown cases(int scale) {
  return [scale](In in, Out out) {
    const Index at = wk::global_id().x;
    wk::Var<float> sum = in[at];
    WK_SWITCH (wk::cast<int>(sum)) {
      for (int i = 0; i < 32 * scale; ++i) {
        WK_CASE (i) {
          sum = sum * number(i) + in[at + i];
        }
      }
    }
    out[at] = sum;
  };
}

void nest(int depth, const Index& at, const In& in, const Out& out, wk::Var<float>& sum) {
  if (depth == 0) return;
  access(depth, at, in, out, sum);
  if (depth % 4 == 0) {
    for (auto k : wk::range(in.size())) {
      sum += in[at + k];
      nest(depth - 1, at, in, out, sum);
    }
  } else {
    WK_IF (sum > number(depth)) {
      nest(depth - 1, at, in, out, sum);
    }
  }
}

Grown nesting(int scale) {
  return [scale](In in, Out out) {
    const Index at = wk::global_id().x;
    wk::Var<float> sum = in[at];
    nest(8 * scale, at, in, out, sum);
    out[at] = sum;
  };
}

constexpr Shape all[]{{"arithmetic", repeated<64, compute>},
                      {"accesses", repeated<32, access>},
                      {"branches", repeated<16, branch>},
                      {"returns", repeated<16, leave>},
                      {"loops", repeated<16, loop>},
                      {"variables", variables},
                      {"barriers", barriers},
                      {"cases", cases},
                      {"nesting", nesting}};

}  // namespace

std::span<const Shape> shapes() { return all; }
