// Statements and control flow. The generator knows which values are the same in a whole workgroup,
// and puts barriers only where no thread can have gone another way.
#include "random/kernels/random_kernel.h"

#include <algorithm>

#include "random/kernels/arithmetic.h"
#include "random/kernels/memory.h"
#include "support/format.h"

namespace wavekiln::test {
namespace {

using namespace ir;

constexpr std::size_t deepest = 5;

struct Budget {
  int constructs;
  int statements;  ///< Other than constructs.
  std::uint32_t shared_arrays;
};

/// Compiling takes nearly all the time, so most kernels are small.
Budget budget_for(unsigned seed) {
  if (seed % 100 == 0) return {8, 36, 2};
  return seed % 20 == 0 ? Budget{5, 12, 1}
                        : Budget{2 + static_cast<int>(seed % 2), 3, seed % 7 == 0 ? 1U : 0U};
}

/// A construct that is being built.
struct Open {
  Op op = Op::scope;
  Label label = no_label;  ///< None for the kernel itself.
  std::vector<TypeId> results;
  std::vector<TypeId> carried;  ///< Other than a counter.
  Values params;                ///< Of a loop: the counter, then what is carried.
  std::int64_t step = 0;
  bool parted = false;  ///< Until its end, some threads may be elsewhere.
  bool has_barrier = false;

  [[nodiscard]] bool loops() const { return op == Op::loop || op == Op::for_; }
};

class Generator {
 public:
  Generator(RandomKernel& kernel, Pool& pool, Budget budget)
      : pool_(pool),
        b_(pool.b),
        dice_(pool.dice),
        memory_(pool, kernel, budget.shared_arrays),
        left_(budget) {}

  void run() {
    open_.emplace_back();
    while (left_.constructs > 0 || left_.statements > 0) statements(3);
    memory_.observe(pool_.integer());
    jump(open_[0], false);
  }

 private:
  [[nodiscard]] bool together() const { return std::ranges::none_of(open_, &Open::parted); }

  /// Gives the value that it computed, if any.
  std::optional<Value> statement() {
    const std::uint32_t kind = dice_.below(24);
    const bool nests = open_.size() < deepest && left_.constructs > 0;
    if (nests && (kind < (open_.size() == 1 ? 4 : 10) || left_.statements <= left_.constructs))
      return construct();
    if (left_.statements == 0) return std::nullopt;
    --left_.statements;
    if (kind >= 21 && together() && pool_.device.capabilities.barriers) {
      for (Open& construct : open_) construct.has_barrier = true;
      return memory_.read_neighbour();
    }
    if (kind >= 16 && b_.module().subgroup_size != 0)
      return subgroup_operation(pool_, memory_.local_index());
    switch (dice_.below(16)) {
      case 0: return memory_.read_input();
      case 1:
      case 2: return memory_.read_own();
      case 3:
      case 4: memory_.write_own(); break;
      case 5: memory_.declare_local(); break;
      case 6:
        pool_.device.capabilities.atomics ? memory_.update_atomically() : memory_.write_own();
        break;
      case 7:
      case 8: return float_arithmetic(pool_);
      case 9:
        if (dice_.one_in(2)) return Value{integer_from_floats(pool_)};
        [[fallthrough]];
      default: return integer_arithmetic(pool_);
    }
    return std::nullopt;
  }

  void statements(std::uint32_t most) {
    for (std::uint32_t count = 1 + dice_.below(most); count > 0; --count) {
      const std::optional<Value> value = statement();
      if (value && (count == 1 || !dice_.one_in(3))) memory_.observe(*value);
    }
  }

  /// At times what a loop carries is passed on as it is.
  Values values_for(const std::vector<TypeId>& types, const Open& target) {
    Values values;
    for (const TypeId type : types) {
      const std::size_t place = values.size() + 1;
      const bool may_keep =
          place < target.params.size() && b_.type_id(target.params[place]) == type;
      values.push_back(may_keep && dice_.one_in(3) ? target.params[place] : pool_.of(type).id);
    }
    return values;
  }

  void jump(const Open& target, bool restart) {
    if (target.label == no_label) {
      memory_.save_hash();
      return b_.return_();
    }
    Values values = values_for(restart ? target.carried : target.results, target);
    if (!restart) return b_.exit(target.label, values);
    if (target.op == Op::loop)
      values.insert(values.begin(), b_.with_constant(Op::add, target.params[0], target.step));
    b_.next(target.label, values);
  }

  /// Ends a region, at times by a jump to a construct further out.
  void finish(bool may_go_far) {
    std::size_t depth = open_.size() - 1;
    // Mostly not as far as a return, which is depth 0.
    if (may_go_far && depth > 1 && !dice_.one_in(4)) {
      depth = 1 + dice_.below(depth - 1);
    } else if (may_go_far && dice_.one_in(4)) {
      depth = 0;
    }
    const bool restart = open_[depth].loops() && !dice_.one_in(depth + 1 == open_.size() ? 12 : 2);
    const auto left = open_.begin() + static_cast<std::ptrdiff_t>(depth) + (restart ? 1 : 0);
    const auto waits_again = [](const Open& it) { return it.loops() && it.has_barrier; };
    if (!together() && std::any_of(left, open_.end(), waits_again)) {
      return jump(open_.back(), open_.back().loops());
    }
    open_[depth].parted |= !together();
    jump(open_[depth], restart);
  }

  /// `start` builds the beginning of the region from its parameters.
  Region region(const std::vector<TypeId>& params, bool may_go_far,
                const std::function<void(const Values&)>& start = {}) {
    return b_.region(params, [&](const Values& values) {
      const std::size_t visible_values = pool_.size();
      const std::size_t visible_arrays = memory_.array_count();
      if (start) start(values);
      if (!params.empty() || !dice_.one_in(4)) statements(3);
      if (left_.statements == 0 && dice_.one_in(2)) memory_.observe(pool_.constant(u32_type));
      finish(may_go_far);
      pool_.forget_from(visible_values);
      memory_.forget_from(visible_arrays);
    });
  }

  std::vector<TypeId> some_types() {
    std::vector<TypeId> types(dice_.among({0U, 1U, 1U, 2U}));
    for (TypeId& type : types) type = dice_.one_in(8) ? bool_type : pool_.number_type();
    return types;
  }

  Values branch(Open construct) {
    const bool is_if = construct.op == Op::if_;
    Values operands;
    Immediates cases;
    if (construct.op != Op::scope) {
      const Value selector = is_if ? pool_.condition() : pool_.selector();
      construct.parted = !selector.alike;
      operands = {selector.id};
    }
    if (construct.op == Op::switch_) {
      const bool with_sign = dice_.one_in(3);
      operands[0] = b_.with_constant(Op::bit_and, operands[0], 3);
      if (with_sign)
        operands[0] = b_.with_constant(Op::subtract, b_.bitcast(operands[0], DType::i32), 1);
      cases = {2, with_sign ? UINT32_MAX : 0};
      cases.resize(1 + dice_.below(2));
    }
    open_.push_back(construct);
    std::vector<Region> regions(is_if ? 2 : cases.size() + 1);
    // One region mostly stays, or little of what follows would ever run.
    const std::size_t staying = dice_.one_in(8) ? regions.size() : dice_.below(regions.size());
    for (std::size_t i = 0; i < regions.size(); ++i) regions[i] = region({}, i != staying);
    open_.pop_back();
    return b_.construct(construct.op, construct.label, operands, construct.results,
                        std::move(regions), cases);
  }

  /// The test at the start of a `loop`, in one of the forms that front ends give it.
  void leave_at(ValueId end) {
    const Open& loop = open_.back();
    const ValueId counter = loop.params[0];
    const bool rises = loop.step > 0;
    ValueId stays = no_value;
    switch (dice_.below(4)) {
      case 0: stays = b_.op(Op::not_equal, {counter, end}); break;
      case 1:
        stays = b_.op(Op::less_equal, rises ? Values{counter, end} : Values{end, counter});
        break;
      default: stays = rises ? b_.less(counter, end) : b_.less(end, counter);
    }
    const auto leave = [&] {
      Values values;
      for (const TypeId type : loop.results) {
        const auto same =
            std::ranges::find(loop.params, type, [&](ValueId it) { return b_.type_id(it); });
        values.push_back(same != loop.params.end() ? *same : pool_.constant(type).id);
      }
      b_.exit(loop.label, values);
      return Values{};
    };
    if (dice_.one_in(2)) return b_.if_then(b_.op(Op::bit_not, {stays}), leave);
    b_.if_else(stays, [] { return Values{}; }, leave);
  }

  Values loop(Open construct) {
    const bool counted = construct.op == Op::for_;
    const TypeId type = scalar_type(pool_.integer_type());
    const DType scalar = b_.types()[type].scalar;
    const std::int64_t stride = dice_.among({1, 1, 1, 2, 3});
    // No counter comes near the ends of its type, even an i8.
    const Value low =
        dice_.one_in(4)
            ? Value{b_.with_constant(Op::add, b_.convert(memory_.local_index(), scalar), 3)}
            : Value{b_.integer(type, is_signed_integer(scalar) && dice_.one_in(2) ? -2 : 3), true};
    Value trips =
        dice_.one_in(2) ? pool_.selector() : Value{b_.u32(dice_.among({0U, 1U, 2U, 3U, 3U})), true};
    trips.id = b_.convert(b_.with_constant(Op::bit_and, trips.id, 3), scalar);
    const ValueId high = b_.add(low.id, b_.with_constant(Op::multiply, trips.id, stride));
    const bool rises = counted || !dice_.one_in(4);
    construct.step = rises ? stride : -stride;
    construct.parted = !trips.alike;
    construct.carried = counted || dice_.one_in(2) ? construct.results : some_types();
    if (!counted && dice_.one_in(4)) construct.results.push_back(type);

    Values operands =
        counted ? Values{low.id, high, b_.integer(type, stride)} : Values{rises ? low.id : high};
    for (const TypeId carried : construct.carried) operands.push_back(pool_.of(carried).id);
    std::vector<TypeId> params = construct.carried;
    params.insert(params.begin(), type);
    open_.push_back(construct);
    ++memory_.loops;
    std::vector<Region> regions;
    regions.push_back(region(params, dice_.one_in(6), [&](const Values& values) {
      open_.back().params = values;
      if (!counted) leave_at(rises ? high : low.id);
      for (const ValueId carried : std::span(values).subspan(1)) pool_.add(pool_.settled(carried));
      pool_.add({values[0], low.alike && (rises || trips.alike)});
    }));
    --memory_.loops;
    open_.pop_back();
    return b_.construct(construct.op, construct.label, operands, construct.results,
                        std::move(regions), Immediates(counted ? 1 : 0));
  }

  std::optional<Value> construct() {
    --left_.constructs;
    const Open open{dice_.among({Op::if_, Op::if_, Op::if_, Op::switch_, Op::scope, Op::for_,
                                 Op::for_, Op::loop, Op::loop}),
                    b_.module().new_label(), some_types()};
    std::optional<Value> last;
    for (const ValueId result : open.loops() ? loop(open) : branch(open)) {
      if (last) memory_.observe(*last);
      last = pool_.settled(result);
      pool_.add(*last);
    }
    return last;
  }

  Pool& pool_;
  Builder& b_;
  Dice& dice_;
  Memory memory_;
  std::deque<Open> open_;
  Budget left_;
};

}  // namespace

RandomKernel random_kernel(unsigned seed, std::uint32_t subgroup_size) {
  return random_kernel(seed, DeviceInfo{.max_shared_bytes = UINT32_MAX,
                                        .subgroup_size = subgroup_size,
                                        .types = {DType::f64}});
}

RandomKernel random_kernel(unsigned seed, const DeviceInfo& device) {
  RandomKernel kernel;
  Builder builder(kernel.module, kernel.module.body);
  Pool pool(builder, seed, device);
  kernel.module.name = text("seed {}", seed);
  kernel.module.group_size = pool.dice.among<Size3>({{64, 1, 1},
                                                     {64, 1, 1},
                                                     {96, 1, 1},
                                                     {37, 1, 1},
                                                     {3, 1, 1},
                                                     {16, 4, 1},
                                                     {8, 3, 2},
                                                     {5, 7, 1},
                                                     {32, 1, 1},
                                                     {1, 1, 1}});
  if (pool.dice.one_in(3)) kernel.module.subgroup_size = device.subgroup_size;
  Generator(kernel, pool, budget_for(seed)).run();
  return kernel;
}

}  // namespace wavekiln::test
