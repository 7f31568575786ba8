// One walk collects, in each stretch of straight code, the accesses whose indices differ only by
// constants. A second makes each chain of neighbours one load at its first, or one store at its
// last.
#include "simd/merge_accesses.h"

#include <algorithm>
#include <map>

#include "ir/rewrite.h"
#include "passes/memory_effects.h"
#include "simd/places.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

constexpr std::size_t most_terms = 8;
constexpr std::size_t most_open_groups = 32;
constexpr std::size_t most_members = 64;
/// Scalars in one store. Its blocks share a loop over the lanes, which a load's have no need of.
constexpr std::uint32_t longest_store = 16;

/// A 32-bit integer as a constant plus multiples of values, all of it wrapping.
struct Sum {
  std::map<ValueId, std::uint32_t> terms;
  std::uint32_t constant = 0;

  void add(const Sum& other, std::uint32_t factor) {
    constant += other.constant * factor;
    for (const auto& [value, times] : other.terms) {
      terms[value] += times * factor;
      if (terms[value] == 0) terms.erase(value);
    }
  }
};

struct Member {
  const Inst* inst;
  std::uint32_t constant;  ///< Of its index.
  std::uint32_t count;
};

/// Loads, or stores, that could all take place at one point.
struct Group {
  ValueId array;
  std::map<ValueId, std::uint32_t> terms;
  std::vector<Member> members;

  [[nodiscard]] const Inst& first() const { return *members.front().inst; }
};

struct Chain {
  Values scalars;
  std::size_t waiting = 0;  ///< Its accesses that have not been rewritten.
};

/// An access's part of a chain.
struct Link {
  Chain* chain = nullptr;
  std::uint32_t first = 0;
};

class Merger {
 public:
  explicit Merger(Module& module)
      : module_(module), effects_(module), definitions_(find_definitions(module)) {}

  void run() {
    survey(module_.body);
    // Rewriting moves the instructions, but meets the loads and stores in the same order.
    std::vector<Link> in_order;
    for_each_inst(module_.body, [&](const Inst& inst) {
      if (inst.op == Op::load || inst.op == Op::store) in_order.push_back(links_[&inst]);
    });
    auto link = in_order.begin();
    replace_instructions(module_, [&](Builder& builder, const Inst& inst) -> Replacement {
      if (inst.op == Op::element) elements_[inst.result()] = inst.operands;
      if (inst.op != Op::load && inst.op != Op::store) return std::nullopt;
      const Link own = *link++;
      return own.chain != nullptr ? Replacement(rewrite(builder, inst, own)) : std::nullopt;
    });
  }

 private:
  [[nodiscard]] Sum sum_of(ValueId value) const {
    const auto found = sums_.find(value);
    return found != sums_.end() ? found->second : Sum{{{value, 1}}};
  }

  [[nodiscard]] bool is_word(ValueId value) const {
    return module_.type_id(value) == u32_type || module_.type_id(value) == i32_type;
  }

  void note_sum(const Inst& inst) {
    if (!is_word(inst.result())) return;
    Sum sum;
    if (inst.op == Op::constant) {
      sum.constant = inst.immediate(0);
    } else if (inst.op == Op::add || inst.op == Op::subtract) {
      sum = sum_of(inst.operands[0]);
      sum.add(sum_of(inst.operands[1]), inst.op == Op::add ? 1 : UINT32_MAX);
    } else if (inst.op == Op::bitcast && is_word(inst.operands[0])) {
      sum = sum_of(inst.operands[0]);
    } else if (inst.op == Op::multiply || inst.op == Op::shift_left) {
      const Sum by = sum_of(inst.operands[1]);
      if (!by.terms.empty()) return;
      sum.add(sum_of(inst.operands[0]),
              inst.op == Op::multiply ? by.constant : 1U << by.constant % 32);
    } else {
      return;
    }
    if (sum.terms.size() <= most_terms) sums_[inst.result()] = std::move(sum);
  }

  void survey(const Region& region) {
    std::vector<Group> open;
    for (const Inst& inst : region.body) {
      if (inst.op == Op::load || inst.op == Op::store) {
        add_access(inst, open);
      } else if (info(inst.op).effect == Effect::pure) {
        note_sum(inst);
      } else if (inst.op != Op::variable) {
        for (Group& group : open) close(group);
        open.clear();
        for (const Region& inner : inst.regions) survey(inner);
      }
    }
  }

  /// A group with `access` alone, if that is on a packed array of scalars that threads share.
  [[nodiscard]] std::optional<Group> group_for(const Inst& access) const {
    const Inst* element = definitions_.get(access.operands[0]);
    if (element == nullptr || element->op != Op::element || !is_word(element->operands[1])) {
      return std::nullopt;
    }
    const Type& pointer = module_.type(element->operands[0]);
    const Type& array = module_.types[pointer.element];
    const Type& item = module_.types[array.element];
    if (pointer.space == Space::thread || item.kind != TypeKind::scalar ||
        array.stride != size_of(item.scalar)) {
      return std::nullopt;
    }
    Sum index = sum_of(element->operands[1]);
    const ValueId moved = access.op == Op::load ? access.result() : access.operands[1];
    return Group{element->operands[0],
                 std::move(index.terms),
                 {{&access, index.constant, module_.type(moved).width()}}};
  }

  static bool takes(const Group& group, const Group& lone) {
    const Member& added = lone.members[0];
    const auto overlaps = [&](const Member& member) {
      return added.constant - member.constant < member.count ||
             member.constant - added.constant < added.count;
    };
    return group.first().op == added.inst->op && group.array == lone.array &&
           group.terms == lone.terms && group.members.size() < most_members &&
           (added.inst->op == Op::load || std::ranges::none_of(group.members, overlaps));
  }

  void add_access(const Inst& access, std::vector<Group>& open) {
    std::optional<Group> lone = group_for(access);
    std::vector<Group> kept;
    for (Group& group : open) {
      if (lone && takes(group, *lone)) {
        group.members.push_back(lone->members[0]);
        lone.reset();
      } else if (effects_.may_change(access, group.array) ||
                 effects_.may_change(group.first(), access.operands[0])) {
        close(group);
        continue;
      }
      kept.push_back(std::move(group));
    }
    if (lone) kept.push_back(std::move(*lone));
    if (kept.size() > most_open_groups) {
      close(kept.front());
      kept.erase(kept.begin());
    }
    open = std::move(kept);
  }

  void close(Group& group) {
    const Type& array = module_.types[module_.type(group.array).element];
    std::vector<Member>& members = group.members;
    std::ranges::stable_sort(members, {}, [](const Member& member) {
      return static_cast<std::int32_t>(member.constant);
    });
    const std::uint64_t longest =
        group.first().op == Op::store ? longest_store : block_bytes / array.stride;
    for (auto begin = members.begin(), end = begin; begin != members.end(); begin = end) {
      std::uint32_t count = end++->count;
      while (end != members.end() && end->constant == begin->constant + count &&
             count + end->count <= longest) {
        count += end++->count;
      }
      if (end - begin == 1) continue;
      Chain& chain =
          chains_.emplace_back(Chain{Values(count), static_cast<std::size_t>(end - begin)});
      for (const Member& member : std::span(begin, end)) {
        links_[member.inst] = {&chain, member.constant - begin->constant};
      }
    }
  }

  Values rewrite(Builder& builder, const Inst& access, const Link& link) {
    Values& scalars = link.chain->scalars;
    const auto start = [&] {
      const Values& element = elements_[access.operands[0]];
      return builder.element(element[0],
                             builder.with_constant(Op::subtract, element[1], link.first));
    };
    if (access.op == Op::store) {
      const ValueId value = access.operands[1];
      for (std::uint32_t i = 0; i < builder.type(value).width(); ++i) {
        scalars[link.first + i] = builder.extract(value, i);
      }
      if (--link.chain->waiting == 0) builder.store(start(), builder.compose(scalars));
      return {};
    }
    if (scalars[0] == no_value) {
      const auto count = static_cast<std::uint32_t>(scalars.size());
      const ValueId all = builder.load(start(), count);
      for (std::uint32_t i = 0; i < count; ++i) scalars[i] = builder.extract(all, i);
    }
    const auto own = scalars.begin() + link.first;
    return {builder.compose({own, own + builder.type(access.result()).width()})};
  }

  Module& module_;
  passes::MemoryEffects effects_;
  ValueMap<const Inst*> definitions_;
  std::map<ValueId, Sum> sums_;
  std::deque<Chain> chains_;
  std::map<const Inst*, Link> links_;
  ValueMap<Values> elements_;  ///< The operands of each `element`, as rewritten.
};

}  // namespace

void merge_accesses(Module& module) { Merger(module).run(); }

}  // namespace wavekiln::simd
