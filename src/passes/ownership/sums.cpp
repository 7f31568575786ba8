// Interval arithmetic that saturates, and the identities of division.
#include "passes/ownership/sums.h"

#include <algorithm>
#include <numeric>

namespace wavekiln::passes::ownership {
namespace {

constexpr Number far = Interval::far;
constexpr std::size_t most_terms = 24;

bool is_far(Number number) { return number <= -far || number >= far; }

Number times(Number a, Number b) {
  if (b == 0 || std::abs(a) <= far / std::abs(b)) return a * b;
  return (a < 0) == (b < 0) ? far : -far;
}

Number plus(Number a, Number b) {
  return is_far(a) || is_far(b) ? far : std::clamp(a + b, -far, far);
}

Number floor_div(Number a, Number b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

/// A low end at `far` would be lost in a later sum, so it bounds nothing either.
Interval tidy(Number low, Number high) {
  return {is_far(low) ? -far : low, is_far(high) ? far : high};
}

Interval operator+(Interval a, Interval b) {
  return tidy(plus(a.low, b.low), plus(a.high, b.high));
}

Interval operator*(Interval a, Number factor) {
  if (factor < 0) std::swap(a.low, a.high);
  return tidy(times(a.low, factor), times(a.high, factor));
}

Interval operator&(Interval a, Interval b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

/// The numbers that `factor` takes into `bounds`.
Interval unscaled(Interval bounds, Number factor) {
  if (factor < 0) return unscaled(bounds * -1, -factor);
  return {is_far(bounds.low) ? -far : -floor_div(-bounds.low, factor),
          is_far(bounds.high) ? far : floor_div(bounds.high, factor)};
}

/// Divides the terms by what this gives, which leaves them as `bounds_` keeps them.
Number normalise(Terms& terms) {
  Number common = 0;
  for (const auto& [digit, factor] : terms) common = std::gcd(common, factor);
  if (terms.begin()->second < 0) common = -common;
  for (auto& [digit, factor] : terms) factor /= common;
  return common;
}

Sum sum_of(Terms terms) {
  Sum sum;
  sum.terms = std::move(terms);
  return sum;
}

/// How many times `whole` holds all the terms of `part`; 0 if it does not.
Number multiple_in(const Terms& whole, const Terms& part) {
  Number multiple = 0;
  for (const auto& [digit, factor] : part) {
    const auto found = whole.find(digit);
    if (found == whole.end()) return 0;
    if (multiple == 0) multiple = found->second / factor;
    if (times(multiple, factor) != found->second) return 0;
  }
  return multiple;
}

}  // namespace

Sum& Sum::add(const Sum& other, Number factor) {
  constant = plus(constant, times(other.constant, factor));
  for (const auto& [digit, own] : other.terms) {
    Number& total = terms[digit];
    total = plus(total, times(own, factor));
    if (total == 0) terms.erase(digit);
  }
  return *this;
}

bool Sum::is_modest() const {
  return !is_far(constant) && terms.size() <= most_terms &&
         std::ranges::none_of(terms, is_far, &Terms::value_type::second);
}

Digit Sources::intern(const Source& source) {
  const auto [entry, is_new] = indices_.try_emplace(source, sources_.size());
  if (is_new) sources_.push_back(source);
  return {entry->second};
}

void Facts::record(const Sum& sum, Interval bounds) {
  Terms key = sum.terms;
  const Number factor = normalise(key);
  Interval& known = bounds_[key];
  known = known & unscaled(bounds + Interval{-sum.constant, -sum.constant}, factor);
}

Interval Facts::recorded(const Sum& sum) const {
  if (sum.is_constant()) return {};
  Terms key = sum.terms;
  const Number factor = normalise(key);
  const auto found = bounds_.find(key);
  if (found == bounds_.end()) return {};
  return found->second * factor + Interval{sum.constant, sum.constant};
}

void Facts::assume(const Sum& sum, Interval bounds) {
  if (!sum.is_modest() || unreachable_) return;
  if (!sum.is_constant()) record(sum, bounds);
  for (const auto& [digit, factor] : sum.terms) {
    const Sum term = Sum().add(Sum(digit), factor);
    record(term, bounds + term_by_term(Sum(sum).add(term, -1)) * -1);
    unreachable_ |= range(digit).count() <= 0;
  }
  unreachable_ |= (range(sum) & bounds).count() <= 0;
}

void Facts::join(const Facts& other) {
  std::map<Terms, Interval> both = bounds_;
  both.insert(other.bounds_.begin(), other.bounds_.end());
  for (auto& [key, bounds] : both) {
    const Interval here = range(sum_of(key));
    const Interval there = other.range(sum_of(key));
    bounds = {std::min(here.low, there.low), std::max(here.high, there.high)};
  }
  bounds_ = std::move(both);
}

Interval Facts::range(Digit digit) const {
  const Source& source = (*sources_)[digit.source];
  Interval found = recorded(Sum(Digit{digit.source}));
  if (source.kind == Source::Kind::sum) found = found & range(source.sum);
  if (!is_far(found.low)) found.low = floor_div(found.low, digit.low);
  if (!is_far(found.high)) found.high = floor_div(found.high, digit.low);
  if (digit.extent != 0) {
    const Number start = floor_div(found.low, digit.extent) * digit.extent;
    const bool wraps = !found.is_bounded() || found.high - start >= digit.extent;
    found = wraps ? Interval{0, digit.extent - 1} : Interval{found.low - start, found.high - start};
  }
  return found & recorded(Sum(digit));
}

Interval Facts::term_by_term(const Sum& sum) const {
  Interval total{sum.constant, sum.constant};
  for (const auto& [digit, factor] : sum.terms) total = total + range(digit) * factor;
  return total;
}

Interval Facts::range(const Sum& sum) const {
  if (!sum.is_modest()) return {};
  const Interval plain = term_by_term(sum) & recorded(sum);
  if (sum.terms.size() <= 2) return plain;
  const Sum parts = grouped(sum);
  return parts == sum ? plain : plain & term_by_term(parts);
}

Sum Facts::grouped(Sum sum) const {
  for (std::size_t size = sum.terms.size(); size-- > 2;) {
    for (const auto& [key, bounds] : bounds_) {
      const Number multiple = key.size() == size ? multiple_in(sum.terms, key) : 0;
      if (multiple == 0) continue;
      const Sum part = sum_of(key);
      sum.add(part, -multiple).add(Sum(sources_->intern({.sum = part})), multiple);
    }
  }
  return sum;
}

Sum Facts::expanded(Digit digit) const {
  const Source& source = (*sources_)[digit.source];
  const bool whole = digit == Digit{digit.source};
  return whole && source.kind == Source::Kind::sum ? source.sum : Sum(digit);
}

std::pair<Sum, Sum> Facts::divide(const Sum& sum, Number divisor) const {
  Sum quotient;
  Sum rest(sum.constant);
  for (const auto& [digit, factor] : sum.terms) {
    factor % divisor == 0 ? quotient.terms[digit] = factor / divisor : rest.terms[digit] = factor;
  }
  const Interval left = range(rest);
  if (left.is_bounded() && floor_div(left.low, divisor) == floor_div(left.high, divisor)) {
    quotient.constant = floor_div(left.low, divisor);
    return {quotient, rest.add(Sum(divisor), -quotient.constant)};
  }
  Digit digit = sum.terms.begin()->first;
  if (sum != Sum(digit) || digit.extent % divisor != 0 || is_far(times(digit.low, divisor))) {
    digit = sources_->intern({.sum = sum});
  }
  return {Sum(Digit{digit.source, digit.low * divisor, digit.extent / divisor}),
          Sum(Digit{digit.source, digit.low, divisor})};
}

bool Facts::recombine_once(Sum& sum) const {
  // The terms are copied, because a match changes them.
  for (const auto& [upper, upper_factor] : Terms(sum.terms)) {
    if (upper.low == 1) continue;
    // x / d * d + x % d is x.
    for (const auto& [lower, factor] : Terms(sum.terms)) {
      if (lower.source != upper.source || lower.extent == 1 ||
          times(lower.low, lower.extent) != upper.low ||
          times(factor, lower.extent) != upper_factor) {
        continue;
      }
      sum.terms.erase(lower);
      sum.terms.erase(upper);
      sum.add(expanded({lower.source, lower.low, times(lower.extent, upper.extent)}), factor);
      return true;
    }
    // x - x / d * d is x % d, where x may itself be a digit.
    std::vector<Digit> dividends;
    if (upper.extent == 0) dividends.push_back({upper.source});
    for (const auto& [digit, factor] : sum.terms) {
      if (digit.source == upper.source && digit.low < upper.low && upper.low % digit.low == 0 &&
          times(digit.low, digit.extent) == times(upper.low, upper.extent)) {
        dividends.push_back(digit);
      }
    }
    for (const Digit dividend : dividends) {
      const Sum x = expanded(dividend);
      const Number divisor = upper.low / dividend.low;
      const Number multiple = multiple_in(sum.terms, x.terms);
      if (times(multiple, divisor) != -upper_factor) continue;
      sum.terms.erase(upper);
      sum.add(x, -multiple).add(Sum(Digit{upper.source, dividend.low, divisor}), multiple);
      return true;
    }
  }
  return false;
}

Sum Facts::recombined(Sum sum) const {
  for (std::size_t step = 0; step < most_terms && sum.terms.size() > 1; ++step) {
    if (!sum.is_modest() || !recombine_once(sum)) break;
  }
  return sum;
}

}  // namespace wavekiln::passes::ownership
