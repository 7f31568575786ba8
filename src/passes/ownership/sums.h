// Whole numbers as sums of digits of a few unknowns, and the bounds that are known of such sums.
#pragma once

#include <compare>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

namespace wavekiln::passes::ownership {

using Number = std::int64_t;

/// Both ends belong to it. One that lies at `far` bounds nothing.
struct Interval {
  static constexpr Number far = Number{1} << 56;

  Number low = -far;
  Number high = far;

  [[nodiscard]] Number count() const { return high - low + 1; }
  [[nodiscard]] bool is_bounded() const { return -far < low && high < far; }
  [[nodiscard]] bool within(Interval other) const { return other.low <= low && high <= other.high; }
};

/// `source / low % extent`, rounding down. An extent of 0 takes all that is left.
struct Digit {
  std::size_t source = 0;
  Number low = 1;
  Number extent = 0;
  auto operator<=>(const Digit&) const = default;
};

/// Digits and their factors, none of which is 0.
using Terms = std::map<Digit, Number>;

struct Sum {
  Terms terms;
  Number constant = 0;

  Sum() = default;
  explicit Sum(Number number) : constant(number) {}
  explicit Sum(Digit digit) : terms{{digit, 1}} {}

  [[nodiscard]] bool is_constant() const { return terms.empty(); }
  /// Adds `other` times `factor`. A factor or constant that reaches `far` stays there.
  Sum& add(const Sum& other, Number factor = 1);
  /// Whether that has not happened, and the sum is short enough to work with.
  [[nodiscard]] bool is_modest() const;
  auto operator<=>(const Sum&) const = default;
};

/// An unknown.
struct Source {
  enum class Kind : std::uint8_t {
    coordinate,  ///< A thread's global id along the axis `id`.
    trip,        ///< The trips that the loop with the label `id` has made.
    data,        ///< A value that is no such sum.
    spread,      ///< Which of several evenly spaced accesses.
    sum,
  };
  Kind kind = Kind::sum;
  std::uint64_t id = 0;
  Sum sum;
  auto operator<=>(const Source&) const = default;
};

/// A sum comes after the sources of its digits.
class Sources {
 public:
  /// All of the source, as one digit.
  Digit intern(const Source& source);
  const Source& operator[](std::size_t index) const { return sources_[index]; }

  /// Calls `visit` with the index of each source under `terms` that is no sum.
  template <class Visit>
  void for_each_leaf(const Terms& terms, const Visit& visit) const {
    for (const auto& [digit, factor] : terms) {
      const Source& source = sources_[digit.source];
      source.kind == Source::Kind::sum ? for_each_leaf(source.sum.terms, visit)
                                       : visit(digit.source);
    }
  }

 private:
  std::deque<Source> sources_;
  std::map<Source, std::size_t> indices_;
};

/// What is known at one place in a kernel, and the arithmetic that this allows.
class Facts {
 public:
  explicit Facts(Sources& sources) : sources_(&sources) {}

  [[nodiscard]] Sources& sources() const { return *sources_; }
  /// Whether they contradict each other, so that no thread gets here.
  [[nodiscard]] bool is_unreachable() const { return unreachable_; }

  void assume(const Sum& sum, Interval bounds);
  /// Keeps what holds both here and there.
  void join(const Facts& other);

  [[nodiscard]] Interval range(Digit digit) const;
  [[nodiscard]] Interval range(const Sum& sum) const;
  /// The same number, with one digit for each proper part of it that has bounds of its own.
  [[nodiscard]] Sum grouped(Sum sum) const;

  /// The quotient and the remainder. `sum` is not negative, and `divisor` is positive.
  [[nodiscard]] std::pair<Sum, Sum> divide(const Sum& sum, Number divisor) const;
  /// The same number, with neighbouring digits joined.
  [[nodiscard]] Sum recombined(Sum sum) const;

 private:
  void record(const Sum& sum, Interval bounds);
  [[nodiscard]] Interval recorded(const Sum& sum) const;
  [[nodiscard]] Interval term_by_term(const Sum& sum) const;
  /// A digit as a sum, which for all of a sum is that one.
  [[nodiscard]] Sum expanded(Digit digit) const;
  bool recombine_once(Sum& sum) const;

  Sources* sources_;
  std::map<Terms, Interval> bounds_;  ///< The factors are coprime, and the first is positive.
  bool unreachable_ = false;
};

}  // namespace wavekiln::passes::ownership
