// A sum is taken apart from its largest factor down, as a number in a mixed radix. Its digits are
// put together into their sources, and a source that is a sum is taken apart in turn. What this
// leaves open is tried out.
#include "passes/ownership/inverse.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>

namespace wavekiln::passes::ownership {
namespace {

using ir::Op;
using Kind = Source::Kind;
using Value = Formula::Value;

constexpr Number word_values = Number{1} << 32;

/// A term that runs from 0 to `count - 1` in steps of a positive `stride`.
struct Column {
  Digit digit;
  Interval range;
  Number stride = 0;
  bool falls = false;
};

class Solver {
 public:
  Solver(const Facts& facts, bool groups, Number most_attempts)
      : facts_(facts), sources_(facts.sources()), groups_(groups), most_attempts_(most_attempts) {}

  /// For `run` bytes from `address` on.
  std::optional<Inverse> run(const Sum& address, Number run) {
    inverse_.unit = std::gcd(std::gcd(Number{16}, run), address.constant);
    for (const auto& [digit, factor] : address.terms) {
      inverse_.unit = std::gcd(inverse_.unit, factor);
    }
    take_apart(address, Formula::place, run);
    while (!failed_) {
      const auto open = std::find_if(digits_.rbegin(), digits_.rend(), [&](const auto& entry) {
        return sources_[entry.first.source].kind == Kind::sum &&
               !done_.contains(entry.first.source);
      });
      if (open == digits_.rend()) break;
      solve_sum(open->first.source);
    }
    for (unsigned axis = 0; axis < 3; ++axis) {
      inverse_.formula.thread.at(axis) = assemble(sources_.intern({Kind::coordinate, axis}).source);
    }
    for (const auto& [digit, value] : std::map(digits_)) {
      const Source& source = sources_[digit.source];
      if (source.kind == Kind::trip && done_.insert(digit.source).second &&
          is_complete(digit.source)) {
        inverse_.formula.trips[static_cast<ir::Label>(source.id)] = assemble(digit.source);
      }
    }
    if (inverse_.attempts > 1) require_below(Formula::attempt, inverse_.attempts);
    return failed_ ? std::nullopt : std::optional(inverse_);
  }

 private:
  Value step(Op op, Value a, Value b) {
    inverse_.formula.steps.push_back({op, a, b});
    return static_cast<Value>(inverse_.formula.steps.size() - 1 + Formula::first_step);
  }
  Value number(Number value) {
    inverse_.numbers.push_back(static_cast<std::uint32_t>(value));
    return step(Op::constant, 0, 0);
  }
  Value plus(Value a, Number b) { return b == 0 ? a : step(Op::add, a, number(b)); }
  Value times(Value a, Number b) { return b == 1 ? a : step(Op::multiply, a, number(b)); }
  Value over(Value a, Number b) {
    const auto divisor = static_cast<std::uint64_t>(b);
    if (!std::has_single_bit(divisor)) return step(Op::divide, a, number(b));
    return b == 1 ? a : step(Op::shift_right, a, number(std::countr_zero(divisor)));
  }
  void require_below(Value value, Number end) {
    if (end < word_values) step(Op::less, value, number(end));
  }

  /// A value that goes from 0 to `count - 1` over the attempts.
  Value try_out(Number count) {
    failed_ |= count < 1 || count > most_attempts_ / inverse_.attempts;
    if (failed_) return Formula::attempt;
    const Value rest = over(Formula::attempt, inverse_.attempts);
    inverse_.attempts *= count;
    return step(Op::subtract, rest, times(over(rest, count), count));
  }

  [[nodiscard]] bool is_wanted(Digit digit) const {
    const Kind kind = sources_[digit.source].kind;
    return kind != Kind::data && kind != Kind::spread;
  }

  /// Finds the digits of `sum` from a `value` that is less than `run` above it.
  void take_apart(const Sum& whole, Value value, Number run) {
    const Sum sum = groups_ ? facts_.grouped(whole) : whole;
    std::vector<Column> columns;
    Number least = sum.constant;
    Number span = run;
    for (const auto& [digit, factor] : sum.terms) {
      const Interval range = facts_.range(digit);
      const Number stride = std::abs(factor);
      const Number reach = std::max(std::abs(range.low), std::abs(range.high));
      failed_ |= range.count() < 1 || reach > 2 * word_values / stride;
      if (failed_) return;
      least += factor * (factor < 0 ? range.high : range.low);
      span += stride * (range.count() - 1);
      if (range.count() > 1) {
        columns.push_back({digit, range, stride, factor < 0});
      } else if (is_wanted(digit)) {
        digits_.try_emplace(digit, number(range.low));
      }
    }
    failed_ |= span >= word_values;
    std::ranges::stable_sort(columns, std::greater{}, &Column::stride);
    while (!columns.empty() && !is_wanted(columns.back().digit)) columns.pop_back();

    // Only an address keeps a term of 0, since it moves with every view of a buffer.
    Value rest =
        value == Formula::place ? step(Op::add, value, number(-least)) : plus(value, -least);
    for (const Column& column : columns) {
      const Number count = column.range.count();
      span -= column.stride * (count - 1);
      // The smaller terms may add up to more than one stride.
      const Number choices = (span - 1) / column.stride + 1;
      Value found = choices >= count ? try_out(count) : over(rest, column.stride);
      if (choices > 1 && choices < count) found = step(Op::subtract, found, try_out(choices));
      require_below(found, count);
      rest = step(Op::subtract, rest, times(found, column.stride));
      digits_.try_emplace(column.digit, column.falls
                                            ? step(Op::subtract, number(column.range.high), found)
                                            : plus(found, column.range.low));
    }
    require_below(rest, span);
  }

  /// Digits that make up all of a source: those that are known, where they fit, and gaps.
  [[nodiscard]] std::vector<Digit> layout(std::size_t source) const {
    if (digits_.contains({source})) return {{source}};
    std::vector<Digit> parts;
    Number low = 1;
    for (auto known = digits_.lower_bound({source, 0});
         low != 0 && known != digits_.end() && known->first.source == source; ++known) {
      const Digit digit = known->first;
      if (digit.low % low != 0) continue;
      if (digit.low > low) parts.push_back({source, low, digit.low / low});
      parts.push_back(digit);
      low = digit.low * digit.extent;
    }
    if (low != 0) parts.push_back({source, low, 0});
    return parts;
  }

  [[nodiscard]] bool is_complete(std::size_t source) const {
    return std::ranges::all_of(layout(source), [&](Digit digit) {
      return digits_.contains(digit) || facts_.range(digit).count() == 1;
    });
  }

  Value assemble(std::size_t source) {
    const std::vector<Digit> parts = layout(source);
    const Interval range = facts_.range(Digit{source});
    failed_ |= !range.within({-word_values, word_values - 1});
    std::optional<Value> total;
    Number offset = 0;
    for (const Digit digit : parts) {
      std::optional<Value> value;
      if (const auto known = digits_.find(digit); known != digits_.end()) {
        value = known->second;
      } else if (!failed_) {
        const Interval gap = facts_.range(digit);
        offset += gap.low * digit.low;
        if (gap.count() != 1) value = try_out(gap.count());
      }
      if (!value) continue;
      value = times(*value, digit.low);
      total = total ? step(Op::add, *total, *value) : *value;
    }
    if (!total) return number(offset);
    total = plus(*total, offset);
    if (parts.size() > 1) require_below(plus(*total, -range.low), range.count());
    return *total;
  }

  void solve_sum(std::size_t source) {
    done_.insert(source);
    const Sum& sum = sources_[source].sum;
    bool needed = is_complete(source);
    sources_.for_each_leaf(sum.terms, [&](std::size_t leaf) {
      needed = needed || (sources_[leaf].kind == Kind::coordinate && !is_complete(leaf));
    });
    if (needed) take_apart(sum, assemble(source), 1);
  }

  const Facts& facts_;
  Sources& sources_;
  bool groups_;
  Number most_attempts_;
  Inverse inverse_;
  std::map<Digit, Value> digits_;
  std::set<std::size_t> done_;
  bool failed_ = false;
};

/// In order, with those that touch joined.
std::vector<Interval> coalesced(std::vector<Interval> runs) {
  std::ranges::sort(runs, {}, &Interval::low);
  std::vector<Interval> joined;
  for (const Interval run : runs) {
    if (joined.empty() || run.low > joined.back().high + 1) joined.push_back(run);
    joined.back().high = std::max(joined.back().high, run.high);
  }
  return joined;
}

}  // namespace

std::optional<Inverse> invert(const Terms& terms, std::vector<Interval> runs, const Facts& facts,
                              Number most_attempts) {
  runs = coalesced(std::move(runs));
  Sum address(runs.front().low);
  address.terms = terms;
  if (!address.is_modest()) return std::nullopt;
  std::optional<Inverse> best;
  const auto consider = [&](const Facts& known, Number run) {
    for (const bool groups : {false, true}) {
      const Number most = best ? best->attempts - 1 : most_attempts;
      if (most == 0) return;
      if (auto found = Solver(known, groups, most).run(address, run)) best = std::move(found);
    }
  };
  // Several runs are covered by one from the first to the last, or by evenly spaced ones.
  Number longest = 0;
  Number spacing = 0;
  for (const Interval run : runs) {
    longest = std::max(longest, run.count());
    spacing = std::gcd(spacing, run.low - address.constant);
  }
  consider(facts, runs.back().high - address.constant + 1);
  if (spacing != 0) {
    const Sum which(facts.sources().intern({Kind::spread}));
    Facts more = facts;
    more.assume(which, {0, (runs.back().low - address.constant) / spacing});
    address.add(which, spacing);
    consider(more, longest);
  }
  return best;
}

}  // namespace wavekiln::passes::ownership
