// The values that a random kernel has in scope, what is known of each, and the dice.
#pragma once

#include <wavekiln/device_info.h>

#include <array>
#include <random>

#include "ir/builder.h"

namespace wavekiln::test {

/// C++ leaves the order of a call's arguments open, so at most one of them may throw dice; the
/// elements of a braced list are in order.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(engine_() % limit); }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

struct Value {
  ir::ValueId id = ir::no_value;
  bool alike = false;  ///< In all threads of the workgroup that get here.
  // Of a float: bounds on its size, and on its distance from the true result in epsilons.
  double size = 0;
  double error = 0;
};

/// A float that is stored, carried or computed with is first scaled to lie within these bounds.
inline constexpr double settled_size = 2;
inline constexpr double settled_error = 32;

class Pool {
 public:
  Pool(ir::Builder& builder, unsigned seed, const DeviceInfo& target)
      : b(builder), dice(seed), device(target) {}

  ir::Builder& b;
  Dice dice;
  const DeviceInfo& device;

  void add(const Value& value) { values_.push_back(value); }
  [[nodiscard]] std::size_t size() const { return values_.size(); }
  void forget_from(std::size_t first) { values_.resize(first); }
  /// What is known of a value that was loaded or carried.
  [[nodiscard]] Value settled(ir::ValueId id) const;

  DType integer_type();
  DType float_type();
  /// A scalar or a vector of numbers.
  ir::TypeId number_type();

  /// An integer or bool, as it is. Half of the time it is a recent one.
  Value integer();
  /// A u32, more often than others one that is alike.
  Value selector();
  /// A bool that holds for some of the values that integers take.
  Value condition();
  /// A value of any scalar or vector type; a float is settled.
  Value of(ir::TypeId type);
  Value constant(ir::TypeId type);
  /// A float that is made from a small integer, and so is exact in every type.
  Value exact(ir::TypeId type);
  /// Scales a float by a power of two.
  Value settle(Value value);

 private:
  Value reshape(Value value, ir::TypeId type);
  Value real(ir::TypeId type);

  std::vector<Value> values_;
};

}  // namespace wavekiln::test
