// Each way in which lanes may be spread over memory, against the interpreter. Buffers end at a
// guard page, right behind the last scalar that a thread touches.
#include <gtest/gtest.h>

#include <algorithm>

#include "harness.h"
#include "ir/builder.h"
#include "ir/text.h"
#include "support/math.h"

namespace wavekiln::test {
namespace {

using namespace ir;

constexpr std::uint32_t group_threads = 32;
constexpr std::uint32_t threads = 2 * group_threads;
/// The kernel learns these from a buffer, so no compiler knows them.
constexpr std::uint32_t zero_at = 0;
constexpr std::uint32_t pitch_at = 1;
constexpr std::uint32_t pitch = 11;

/// Thread t's record is ((t + shift) ^ flip) / divisor * high + the remainder * low.
struct Pattern {
  std::uint32_t divisor, high, low;
  std::uint32_t flip = 0;
  std::uint32_t shift = 0;  ///< Unknown to the compiler if it is not 0.
  bool looked_up = false;   ///< Nothing is known of the thread's number.

  [[nodiscard]] std::uint32_t record(std::uint32_t thread) const {
    const std::uint32_t t = (thread + shift) ^ flip;
    return t / divisor * high + t % divisor * low;
  }
  [[nodiscard]] bool is_one_to_one() const { return low != 0 && high != 0; }
};

constexpr std::array patterns{
    Pattern{1, 1, 1},       Pattern{1, 2, 1},       Pattern{1, 9, 1},
    Pattern{4, 1, 0},       Pattern{4, 0, 17},      Pattern{4, 9, 1},
    Pattern{2, 4, 1},       Pattern{1, 1, 1, 5},    Pattern{8, pitch, 1},
    Pattern{4, 5, 1, 0, 4}, Pattern{4, 5, 1, 0, 3}, Pattern{1, 1, 1, 9, 0, true}};

struct Case {
  Pattern pattern;
  DType type;
  std::uint32_t count;  ///< Scalars in a record.
  bool masked;          ///< Some threads of the second workgroup, its first too, do nothing.
  bool shared;          ///< The records are copied to shared memory and back.

  [[nodiscard]] std::uint32_t scalars() const {
    std::uint32_t last = 0;
    for (std::uint32_t t = 0; t < threads; ++t) last = std::max(last, pattern.record(t));
    return (last + 1) * count;
  }
};

/// Copies each thread's record from one buffer to another, its scalars reversed.
class Kernel {
 public:
  explicit Kernel(const Case& tested) : case_(tested), b_(module_, module_.body) {
    module_.name = "patterns";
    module_.group_size = {group_threads, 1, 1};
    numbers_ = add_buffer(DType::u32);
    const ValueId input = add_buffer(case_.type);
    const ValueId output = add_buffer(case_.type);
    thread_ = b_.builtin(Builtin::global_id);
    const ValueId from = record(case_.pattern);
    const ValueId to = case_.pattern.is_one_to_one() ? from : record(patterns[0]);
    if (case_.shared) {
      const TypeId array = module_.types.array(scalar_type(case_.type), 1024 * case_.count);
      const ValueId staged = b_.variable(Space::shared, array);
      copy(input, from, staged, to);
      b_.barrier();
      copy(staged, to, output, to);
    } else {
      copy(input, from, output, to);
    }
    b_.return_();
  }

  [[nodiscard]] const Module& module() const { return module_; }

 private:
  ValueId add_buffer(DType type) {
    const TypeId array = module_.types.array(scalar_type(type), 0);
    return module_.add_param(module_.types.pointer(Space::global, array), "buffer");
  }

  ValueId number(ValueId at) { return b_.load(b_.element(numbers_, at)); }

  ValueId record(const Pattern& pattern) {
    ValueId t = b_.with_constant(Op::add, thread_, pattern.shift);
    if (pattern.shift != 0) t = b_.add(t, number(b_.u32(zero_at)));
    if (pattern.looked_up) t = number(b_.with_constant(Op::add, t, pitch_at + 1));
    t = b_.with_constant(Op::bit_xor, t, pattern.flip);
    const ValueId high = pattern.high == pitch ? number(b_.u32(pitch_at)) : b_.u32(pattern.high);
    const ValueId rest = b_.with_constant(Op::remainder, t, pattern.divisor);
    return b_.add(b_.multiply(b_.with_constant(Op::divide, t, pattern.divisor), high),
                  b_.with_constant(Op::multiply, rest, pattern.low));
  }

  void copy(ValueId source, ValueId from, ValueId target, ValueId to) {
    const auto scalar = [&](ValueId array, ValueId record, std::uint32_t i) {
      const ValueId first = b_.with_constant(Op::multiply, record, case_.count);
      return b_.element(array, b_.with_constant(Op::add, first, i));
    };
    const ValueId rests =
        b_.bit_and(b_.with_constant(Op::equal, b_.with_constant(Op::remainder, thread_, 3), 2),
                   b_.less(b_.u32(group_threads - 1), thread_));
    b_.if_then(case_.masked ? b_.op(Op::bit_not, {rests}) : b_.boolean(true), [&] {
      Values loaded;
      for (std::uint32_t i = 0; i < case_.count; ++i)
        loaded.push_back(b_.load(scalar(source, from, i)));
      for (std::uint32_t i = 0; i < case_.count; ++i) {
        b_.store(scalar(target, to, case_.count - 1 - i), loaded[i]);
      }
    });
  }

  Case case_;
  Module module_;
  Builder b_;
  ValueId numbers_ = no_value;
  ValueId thread_ = no_value;
};

Buffers buffers_for(const Case& tested) {
  const auto words = [&](std::size_t scalars) {
    return ceil_div(scalars * size_of(tested.type), std::size_t{4});
  };
  Buffers buffers{{0, pitch}, std::vector<std::uint32_t>(words(tested.scalars())), {}};
  for (std::uint32_t t = 0; t < threads; ++t) buffers[0].push_back(t);
  std::uint32_t noise = 1;
  for (std::uint32_t& word : buffers[1]) word = noise = noise * 1664525 + 1013904223;
  buffers[2].resize(words(std::max(tested.scalars(), threads * tested.count)), 0xABCDEF12);
  return buffers;
}

TEST(CpuAccessPatterns, MoveWhatTheInterpreterMoves) {
  constexpr std::array<std::pair<DType, std::uint32_t>, 7> records{{{DType::u32, 1},
                                                                    {DType::u32, 2},
                                                                    {DType::u32, 7},
                                                                    {DType::u64, 2},
                                                                    {DType::u16, 11},
                                                                    {DType::u8, 2},
                                                                    {DType::u8, 9}}};
  std::size_t turn = 0;
  for (const Pattern& pattern : patterns) {
    for (const auto& [type, count] : records) {
      for (const bool masked : {false, true}) {
        // Targets and spaces take turns, since compiling takes most of the time.
        const simd::Target& target = cpu_targets[++turn % 3];
        const Case tested{pattern, type, count, masked, turn / 2 % 4 == 0};
        const Kernel kernel(tested);
        const Buffers buffers = buffers_for(tested);
        const Buffers expected = interpret(kernel.module(), {2, 1, 1}, buffers);
        ASSERT_NE(expected[2], buffers[2]);
        ASSERT_EQ(run_natively(kernel.module(), target, {2, 1, 1}, buffers), expected)
            << target.name << ":\n"
            << print(kernel.module());
      }
    }
  }
}

}  // namespace
}  // namespace wavekiln::test
