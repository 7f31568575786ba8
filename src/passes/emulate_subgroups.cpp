// Once all threads reach every subgroup operation, each writes its value to shared memory and reads
// those that it needs. Folding them in the order of the lanes takes two barriers, where a tree
// would take ten, and every lane of a subgroup reads the same word at the same time.
#include "passes/emulate_subgroups.h"

#include <bit>

#include "ir/rewrite.h"
#include "ir/search.h"
#include "passes/predicate_control.h"
#include "passes/votes.h"
#include "passes/words.h"
#include "support/error.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

/// A barrier at which a subgroup waits is only a fence if more than the subgroup sees the memory.
bool is_meeting(const Inst& inst) {
  if (inst.op != Op::barrier) return info(inst.op).rule == Rule::subgroup;
  return inst.immediate<Scope>(1) == Scope::subgroup;
}

std::uint32_t scratch_words(std::uint32_t threads, std::uint32_t size) {
  return (threads + size - 1) / size * size;
}

/// The code for one operation.
class Exchange {
 public:
  Exchange(Builder& b, ValueId scratch, std::uint32_t size)
      : b_(b),
        scratch_(scratch),
        size_(size),
        index_(b.builtin(Builtin::local_index)),
        lane_(b.with_constant(Op::bit_and, index_, size - 1)),
        first_(b.subtract(index_, lane_)) {}

  ValueId emulate(const Inst& inst) {
    const ValueId x = inst.operands[0];
    if (inst.op == Op::subgroup_shuffle) return shuffle(x, inst.operands[1]);
    if (inst.op == Op::subgroup_ballot) return ballot(x);
    const auto combine = inst.immediate<Combine>(0);
    if (inst.op == Op::subgroup_reduce) return fold(x, combine, lane_count());
    return fold(x, combine, inst.immediates[1] != 0 ? lane_ : b_.with_constant(Op::add, lane_, 1));
  }

 private:
  /// The value of a lane, counted from the first of the round.
  using Read = std::function<ValueId(ValueId place)>;
  using Round = std::function<void(std::uint32_t first_lane, std::uint32_t lanes, const Read&)>;

  /// There is a word for each lane, so values of two words take two rounds.
  void share(ValueId value, const Round& round) {
    const Values words = to_words(b_, value);
    const auto width = static_cast<std::uint32_t>(words.size());
    const std::uint32_t lanes = size_ / width;
    const auto word = [&](ValueId place, std::uint32_t which) {
      const ValueId start = b_.add(first_, b_.with_constant(Op::multiply, place, width));
      return b_.element(scratch_, b_.with_constant(Op::add, start, which));
    };
    const Read read = [&](ValueId place) {
      Values found;
      for (std::uint32_t i = 0; i < width; ++i) found.push_back(b_.load(word(place, i)));
      const DType type = b_.type(value).scalar;
      return type == DType::boolean ? b_.convert(found[0], type) : from_words(b_, type, found);
    };
    for (std::uint32_t first_lane = 0; first_lane < size_; first_lane += lanes) {
      const ValueId place = b_.with_constant(Op::subtract, lane_, first_lane);
      const auto write = [&] {
        for (std::uint32_t i = 0; i < width; ++i) b_.store(word(place, i), words[i]);
      };
      lanes == size_ ? write() : b_.if_then(b_.with_constant(Op::less, place, lanes), write);
      b_.barrier();
      round(first_lane, lanes, read);
      b_.barrier();
    }
  }

  /// The last subgroup may be short.
  ValueId lane_count() {
    const std::uint32_t threads = b_.module().group_threads();
    if (threads % size_ == 0) return b_.u32(size_);
    return b_.with_constant(Op::min, b_.subtract(b_.u32(threads), first_), size_);
  }

  /// Combines the first `count` lanes.
  ValueId fold(ValueId x, Combine combine, ValueId count) {
    const DType type = b_.type(x).scalar;
    const DType wide = is_float(type) && size_of(type) < 4 ? DType::f32 : type;
    ValueId total = b_.identity(combine, scalar_type(wide));
    share(
        b_.convert(x, wide), [&](std::uint32_t first_lane, std::uint32_t lanes, const Read& read) {
          const auto step = [&](ValueId thread, const Values& before) {
            const ValueId lane = b_.subtract(thread, first_);
            const ValueId value = read(b_.with_constant(Op::subtract, lane, first_lane));
            const ValueId after = b_.op(op_for(combine), {before[0], value});
            // No float leaves both NaN and -0 unchanged.
            if (!is_float(type) || first_lane != 0) return Values{after};
            return Values{b_.select(b_.with_constant(Op::equal, lane, 0), value, after)};
          };
          // Counting threads, not lanes, keeps drivers from unrolling this, which is slow to
          // compile.
          const ValueId begin = b_.with_constant(Op::add, first_, first_lane);
          const ValueId end = b_.add(first_, b_.with_constant(Op::min, count, first_lane + lanes));
          total = b_.for_loop(begin, end, b_.u32(1), {total}, step)[0];
        });
    return b_.convert(total, type);
  }

  ValueId shuffle(ValueId x, ValueId source) {
    ValueId found = no_value;
    share(x, [&](std::uint32_t first_lane, std::uint32_t lanes, const Read& read) {
      const ValueId value = read(b_.with_constant(Op::bit_and, source, lanes - 1));
      found = first_lane == 0
                  ? value
                  : b_.select(b_.with_constant(Op::less, source, first_lane), found, value);
    });
    return found;
  }

  ValueId ballot(ValueId condition) {
    const ValueId zero = b_.u32(0);
    const ValueId bit = b_.op(Op::shift_left, {b_.convert(condition, DType::u32), lane_});
    if (size_ <= 32) return b_.compose({fold(bit, Combine::bit_or, lane_count()), zero});
    const ValueId low = b_.with_constant(Op::less, lane_, 32);
    return b_.compose({fold(b_.select(low, bit, zero), Combine::bit_or, lane_count()),
                       fold(b_.select(low, zero, bit), Combine::bit_or, lane_count())});
  }

  Builder& b_;
  ValueId scratch_;
  std::uint32_t size_;
  ValueId index_;
  ValueId lane_;
  ValueId first_;  ///< The subgroup's first thread, and its first word.
};

}  // namespace

std::uint32_t emulation_shared_bytes(std::uint32_t threads, std::uint32_t size) {
  return 4 * scratch_words(threads, size) + 2 * Votes::shared_bytes;
}

void require_subgroup_size(const Module& module, std::uint32_t size) {
  if (module.subgroup_size == 0 || module.subgroup_size == size) return;
  fail(ErrorCode::unsupported, "{}: it is made for subgroups of {}, but the device's have {}",
       module.name, module.subgroup_size, size);
}

void emulate_subgroups(Module& module, std::uint32_t size) {
  ensure(std::has_single_bit(size) && size >= 2 && size <= 64, "a subgroup has 2 to 64 lanes");
  const bool used = any_inst(module.body, is_meeting);
  if (used) require_subgroup_size(module, size);
  module.subgroup_size = 0;
  if (!used) return;

  predicate_control(module, is_meeting);
  ValueId scratch = no_value;
  replace_instructions(module, [&](Builder& b, Inst& inst) -> Replacement {
    if (!is_meeting(inst)) return std::nullopt;
    if (inst.op == Op::barrier) {
      inst.immediates[0] = inst.immediates[1] = static_cast<std::uint64_t>(Scope::workgroup);
      return std::nullopt;
    }
    if (scratch == no_value) {
      const std::uint32_t words = scratch_words(module.group_threads(), size);
      scratch = b.variable(Space::shared, b.types().array(u32_type, words));
    }
    return Values{Exchange(b, scratch, size).emulate(inst)};
  });
}

}  // namespace wavekiln::passes
