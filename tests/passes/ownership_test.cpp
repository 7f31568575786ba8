// Seeded kernels, gathered by block, against the same kernels run thread by thread.
#include <gtest/gtest.h>

#include <random>

#include "ir/text.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "passes/ownership/gather.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "random/kernels/run.h"

namespace wavekiln::test {
namespace {

using namespace ir;
namespace ownership = passes::ownership;

constexpr std::uint32_t buffer_words = 256;

/// Two views of one buffer, as words and as bytes, and three small scalars.
class Maker {
 public:
  explicit Maker(unsigned seed) : random_(seed) {
    module.name = "made";
    module.group_size = {1 + below(4), 1 + below(2), 1};
    groups = {1 + below(3), 1 + below(2), 1};
    for (const TypeId element : {u32_type, u8_type}) {
      module.add_param(module.types.pointer(Space::global, module.types.array(element, 0)), "y");
      buffers.emplace_back(buffer_words);
    }
    for (std::uint32_t& word : buffers[0]) word = static_cast<std::uint32_t>(random_());
    for (int i = 0; i < 3; ++i) {
      uniforms_.push_back(module.add_param(u32_type, "n"));
      buffers.push_back({below(9)});
    }
  }

  /// Stores at any indices at all. A word's value depends on its place alone, so the order of
  /// threads does not matter.
  void store_anywhere() {
    for (const Builtin which : {Builtin::global_id, Builtin::local_id, Builtin::group_id}) {
      for (const unsigned axis : {0, 0, 1}) pool_.push_back(b_.builtin(which, axis));
    }
    pool_.push_back(b_.builtin(Builtin::local_index));
    nest(3, [&] {
      const ValueId first = number(3);
      for (std::uint32_t count = 1 + below(3); count-- > 0;) {
        const ValueId index = b_.add(first, b_.u32(std::uint64_t{count} * below(20)));
        b_.if_then(b_.less(index, b_.u32(buffer_words)),
                   [&] { b_.store(b_.element(module.params[0].value, index), index); });
      }
    });
    b_.return_();
  }

  /// Each of 12 threads works on 64 bytes of its own, and reads back what it likes.
  void work_in_place() {
    module.group_size = {4, 1, 1};
    groups = {3, 1, 1};
    const ValueId thread = b_.builtin(Builtin::global_id);
    const ValueId total = b_.variable(Space::thread, u32_type);
    b_.store(total, thread);
    const auto place = [&](bool bytes) {
      ValueId index = b_.with_constant(Op::multiply, thread, bytes ? 64 : 16);
      if (!trips_.empty() && below(3) != 0) index = b_.add(index, pick(trips_));
      return b_.element(module.params[bytes ? 1 : 0].value, b_.add(index, b_.u32(below(2))));
    };
    const auto access = [&] {
      const bool bytes = below(4) == 0;
      const ValueId target = place(bytes);
      const ValueId old = b_.load(below(3) == 0 ? place(below(4) == 0) : target);
      ValueId value = b_.with_constant(Op::multiply, b_.convert(old, DType::u32), 3);
      if (below(3) == 0) b_.store(total, value = b_.add(value, b_.load(total)));
      if (!trips_.empty()) value = b_.add(value, trips_.back());
      b_.store(target, b_.convert(value, bytes ? DType::u8 : DType::u32));
    };
    const std::function<void(unsigned)> block = [&](unsigned depth) {
      for (std::uint32_t count = 1 + below(2); count-- > 0;) {
        const std::uint32_t kind = depth == 0 ? 0 : below(trips_.empty() ? 4 : 5);
        if (kind == 4) {
          // In a single trip, an index that moves with the loop stands still.
          b_.if_then(b_.with_constant(Op::equal, pick(trips_), below(3)),
                     [&] { block(depth - 1); });
          if (below(2) == 0) access();
        } else if (kind == 1) {
          const ValueId tested = trips_.empty() ? thread : trips_.back();
          b_.if_then(comparison(tested, pick(uniforms_)), [&] { block(depth - 1); });
        } else if (kind == 2) {
          b_.repeat(pick(uniforms_), [&](ValueId trip) {
            trips_.push_back(trip);
            block(depth - 1);
            trips_.pop_back();
          });
        } else {
          access();
        }
      }
    };
    block(3);
    b_.return_();
    passes::promote_variables(module);
  }

  Module module;
  Size3 groups{};
  Buffers buffers;

 private:
  std::uint32_t below(std::uint32_t end) { return static_cast<std::uint32_t>(random_() % end); }
  ValueId pick(const Values& values) {
    return values[below(static_cast<std::uint32_t>(values.size()))];
  }

  ValueId factor() {
    const std::uint32_t kind = below(8);
    if (kind == 0) return b_.integer(u32_type, -std::int64_t{1} - below(4));
    if (kind == 1) return b_.builtin(Builtin::group_count);
    return kind < 5 ? pick(uniforms_) : b_.u32(below(12));
  }

  /// Numbers are used again, as a quotient and its remainder are.
  ValueId number(unsigned depth) {
    if (depth == 0) return below(5) == 0 ? factor() : pick(pool_);
    const ValueId a = number(depth - 1);
    const ValueId by = factor();
    const auto with = [&](Op op, ValueId other) { return b_.op(op, {a, other}); };
    ValueId made = no_value;
    switch (below(16)) {
      case 0: made = with(Op::divide, by); break;
      case 1: made = with(Op::remainder, by); break;
      case 2: made = with(below(2) == 0 ? Op::shift_left : Op::shift_right, by); break;
      case 3: made = with(Op::bit_and, by); break;
      case 4: made = b_.bit_or(with(Op::shift_left, by), number(0)); break;
      case 5: made = with(below(2) == 0 ? Op::min : Op::max, by); break;
      case 6: made = with(Op::subtract, b_.multiply(with(Op::divide, by), by)); break;
      case 7: made = b_.select(condition(0), with(Op::add, by), a); break;
      case 8:
        made = b_.convert(b_.convert(a, below(2) == 0 ? DType::i8 : DType::u64), DType::u32);
        break;
      case 9: made = with(Op::subtract, number(depth - 1)); break;
      case 10: {
        const ValueId rows = b_.multiply(with(Op::divide, by), factor());
        made = b_.add(rows, with(Op::remainder, by));
        break;
      }
      default: {
        const ValueId scaled = with(Op::multiply, by);
        made = b_.add(scaled, number(below(depth)));
      }
    }
    return pool_.emplace_back(made);
  }

  ValueId comparison(ValueId a, ValueId other) {
    constexpr std::array ops{Op::less, Op::less, Op::less_equal, Op::equal, Op::not_equal};
    const DType type = below(3) == 0 ? DType::i32 : DType::u32;
    if (below(4) == 0) std::swap(a, other);
    return b_.op(ops.at(below(ops.size())), {b_.bitcast(a, type), b_.bitcast(other, type)});
  }

  ValueId condition(unsigned depth) {
    const ValueId tested = number(below(2));
    const ValueId first = comparison(tested, below(4) == 0 ? number(0) : factor());
    switch (depth == 0 ? 0 : below(6)) {
      case 1: return b_.bit_and(first, condition(depth - 1));
      case 2: return b_.op(Op::bit_not, {b_.bit_or(first, condition(depth - 1))});
      case 3: return b_.select(first, condition(depth - 1), b_.boolean(depth == 1));
      default: return first;
    }
  }

  /// Puts `body` under conditions and into loops.
  void nest(unsigned depth, const std::function<void()>& body) {
    if (depth == 0) return body();
    const auto inner = [&](const Values& counters) {
      const std::size_t visible = pool_.size();
      for (int i = 0; i < 4; ++i) pool_.insert(pool_.end(), counters.begin(), counters.end());
      nest(depth - 1, body);
      pool_.resize(visible);
    };
    const std::uint32_t kind = below(6);
    if (kind == 0) return b_.if_then(condition(2), [&] { inner({}); });
    if (kind == 1) b_.if_then(condition(1), [&] { b_.return_(); });
    if (kind != 2 && kind != 3) return inner({});
    const ValueId begin = below(2) == 0 ? b_.u32(0) : b_.builtin(Builtin::local_id);
    const ValueId end = b_.op(Op::min, {pick(uniforms_), number(0)});
    const ValueId step = b_.u32(1 + below(4));
    if (kind == 2) {
      const ValueId pitch = factor();
      b_.for_loop(begin, end, step, {number(0)}, [&](ValueId index, const Values& carried) {
        inner({index, carried[0]});
        return Values{b_.add(carried[0], pitch)};
      });
      return;
    }
    const Label label = module.new_label();
    std::vector<Region> regions;
    regions.push_back(b_.region(std::array{u32_type}, [&](const Values& counter) {
      if (below(2) == 0) inner(counter);
      b_.if_then(b_.op(Op::less_equal, {pick(uniforms_), counter[0]}), [&] { b_.exit(label); });
      inner(counter);
      b_.next(label, {b_.add(counter[0], step)});
    }));
    b_.construct(Op::loop, label, {begin}, {}, std::move(regions));
  }

  std::mt19937 random_;
  Builder b_{module, module.body};
  Values uniforms_;
  Values pool_;
  Values trips_;
};

std::vector<std::size_t> sources_of(const Module& module) {
  std::vector<std::size_t> sources(module.params.size());
  for (std::size_t i = 2; i < sources.size(); ++i) sources[i] = i;
  return sources;
}

/// How often each feature of a plan was met, so that a change cannot make the tests idle.
struct Tally {
  unsigned refused = 0;
  unsigned searched = 0;
  unsigned direct = 0;
  unsigned cut = 0;
  unsigned forwarded = 0;
};

/// Nothing if the launch is refused.
std::optional<std::vector<std::uint32_t>> gather(const Maker& made, Tally& tally) {
  const ownership::Survey survey(made.module);
  ownership::Launch launch{made.groups, {0, 0}};
  for (std::size_t i = 2; i < made.buffers.size(); ++i)
    launch.arguments.push_back(made.buffers[i][0]);
  std::vector<ownership::Output> outputs;
  try {
    outputs = plan_launch(survey, launch);
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::unsupported) << error.what();
    ++tally.refused;
    return std::nullopt;
  }
  std::vector<std::uint32_t> words = made.buffers[0];
  for (const ownership::Output& output : outputs) {
    ++(output.method.searches ? tally.searched : tally.direct);
    tally.cut += output.method.cut_loops.empty() ? 0 : 1;
    tally.forwarded += output.method.forwarded.empty() ? 0 : 1;
    Module gathered = gather_writes(survey, output.method);
    verify(gathered);
    passes::simplify(gathered);
    gathered.group_size = {buffer_words / 4, 1, 1};
    Buffers buffers = made.buffers;
    buffers.insert(buffers.end(), 2, made.buffers[0]);
    for (const std::uint32_t number : output.numbers) buffers.push_back({number});
    const std::vector<std::uint32_t> after = run(simulator(), gathered, {1, 1, 1}, buffers,
                                                 sources_of(gathered))[made.buffers.size() + 1];
    for (std::uint32_t i = 0; i < buffer_words; ++i) {
      const ownership::Number byte = ownership::Number{4} * i;
      if (output.bytes.low <= byte + 3 && byte <= output.bytes.high) words[i] = after[i];
    }
  }
  return words;
}

void check(Maker& made, const Module& reference, unsigned seed, Tally& tally) {
  verify(reference);
  const Buffers expected =
      run(simulator(), reference, made.groups, made.buffers, sources_of(reference));
  if (seed % 2 == 0) passes::optimize_for_gpu(made.module);
  if (const auto words = gather(made, tally)) {
    ASSERT_EQ(*words, expected[0]) << "seed " << seed << "\n" << print(made.module);
  }
}

TEST(Ownership, NoWriterOfAnAcceptedIndexIsMissed) {
  Tally tally;
  for (unsigned seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    Maker made(seed);
    made.store_anywhere();
    // The simulator would report the threads that meet.
    Module reference = made.module;
    replace_instructions(reference, [](Builder& builder, const Inst& inst) -> Replacement {
      if (inst.op != Op::store) return std::nullopt;
      builder.emit(Op::atomic, u32_type, inst.operands,
                   immediates(Combine::exchange, Scope::device, Order::relaxed));
      return Values{};
    });
    check(made, reference, seed, tally);
  }
  EXPECT_GT(tally.refused, 50);
  EXPECT_GT(tally.searched, 100);
  EXPECT_GT(tally.direct, 50);
}

TEST(Ownership, AThreadReadsBackItsOwnWritesOrIsRefused) {
  Tally tally;
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    Maker made(seed);
    made.work_in_place();
    check(made, Module(made.module), seed, tally);
  }
  EXPECT_GT(tally.refused, 20);
  EXPECT_GT(tally.forwarded, 100);
  EXPECT_GT(tally.cut, 2);
}

}  // namespace
}  // namespace wavekiln::test
