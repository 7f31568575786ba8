// A failure only fills in a few variables: a checked kernel has one for each access, and writing a
// record at each would multiply its size.
#include "passes/lower_reports.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/rewrite.h"
#include "ir/search.h"
#include "passes/words.h"
#include "support/error.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using namespace report_buffer;

bool has_workgroup_barrier(const Region& region) {
  return any_inst(region, [](const Inst& inst) {
    return inst.op == Op::barrier && inst.immediate<Scope>(0) != Scope::subgroup;
  });
}

/// The type in which a value travels: one of 32 or 64 bits, or a bool.
DType widened(DType type) {
  if (size_of(type) >= 4 || type == DType::boolean) return type;
  if (is_float(type)) return DType::f32;
  return is_signed_integer(type) ? DType::i32 : DType::u32;
}

Values words_of(Builder& b, const Values& values) {
  Values words;
  for (const ValueId value : values) {
    const Values own = to_words(b, b.convert(value, widened(b.type(value).scalar)));
    words.insert(words.end(), own.begin(), own.end());
  }
  return words;
}

class Lowering {
 public:
  explicit Lowering(Module& module)
      : module_(module),
        buffer_(module.add_param(
            module.types.pointer(Space::global, module.types.array(u32_type, 0)), "reports")),
        launch_(module.add_param(u32_type, "launch")) {}

  std::vector<ReportSite> run() {
    survey(module_.body, nullptr);
    Region start;
    Builder builder(module_, start);
    for (std::uint32_t i = 0; i < failure_words_; ++i) {
      failure_.push_back(builder.variable(Space::thread, u32_type));
      builder.store(failure_.back(), builder.u32(i == 0 ? no_site : 0));
    }
    const Label whole = module_.new_label();
    replace_instructions(module_, [&](Builder& b, const Inst& inst) -> Replacement {
      b.line = no_line;
      if (inst.op == Op::print) {
        append_record(b, prints, b.u32(inst.immediates[0]), words_of(b, inst.operands));
      } else if (inst.op == Op::fail) {
        note_failure(b, inst);
      } else if (inst.op == Op::return_ && !failure_.empty()) {
        b.exit(whole);
      } else {
        return std::nullopt;
      }
      return Values{};
    });
    if (!failure_.empty()) report_at_end(std::move(start), whole);
    return std::move(sites_);
  }

 private:
  static constexpr std::uint32_t no_site = UINT32_MAX;

  /// Gives each report the number of its site in place of that of its text.
  void survey(Region& region, const Inst* loop_to_leave) {
    for (Inst& inst : region.body) {
      const bool leavable = loop_to_leave == nullptr && inst.op == Op::loop &&
                            !has_workgroup_barrier(inst.regions[0]);
      for (Region& inner : inst.regions) survey(inner, leavable ? &inst : loop_to_leave);
      if (inst.op != Op::print && inst.op != Op::fail) continue;
      ReportSite site{parse_message(module_.texts[inst.immediate(0)]), {}, module_.line(inst)};
      for (const ValueId value : inst.operands) {
        site.types.push_back(widened(module_.type(value).scalar));
        site.words += size_of(site.types.back()) == 8 ? 2 : 1;
      }
      if (site.words > most_record_words) {
        fail_at(module_, inst, ErrorCode::limit_exceeded,
                text("a message's values take {} bytes, over the limit of {}",
                     (site.words - head_words) * 4, (most_record_words - head_words) * 4));
      }
      if (inst.op == Op::fail) {
        failure_words_ = std::max(failure_words_, site.words - head_words + 1);
        failure_sites_.push_back(sites_.size());
        if (loop_to_leave != nullptr) {
          exits_[sites_.size()] = {loop_to_leave->label, loop_to_leave->results};
        }
      }
      inst.immediates[0] = sites_.size();
      sites_.push_back(std::move(site));
    }
  }

  void append_record(Builder& b, const Area& area, ValueId site, const Values& words) const {
    Values record{launch_, site, b.builtin(Builtin::local_index)};
    for (unsigned axis = 0; axis < 3; ++axis) record.push_back(b.builtin(Builtin::group_id, axis));
    record.insert(record.end(), words.begin(), words.end());
    const auto update = [&](std::uint32_t counter, Combine combine, std::uint64_t value) {
      return b.emit(Op::atomic, u32_type, {b.element(buffer_, b.u32(counter)), b.u32(value)},
                    immediates(combine, Scope::device, Order::relaxed));
    };
    const ValueId start = update(area.used, Combine::add, record.size());
    const auto write = [&] {
      for (std::uint32_t i = 0; i < record.size(); ++i) {
        b.store(b.element(buffer_, b.with_constant(Op::add, start, area.first + i)), record[i]);
      }
      return Values{};
    };
    const auto drop = [&] {
      update(area.used, Combine::min, area.capacity);  // So that it never wraps.
      update(area.dropped, Combine::add, 1);
      return Values{};
    };
    b.if_else(b.with_constant(Op::less, start, area.capacity), write, drop);
  }

  void note_failure(Builder& b, const Inst& inst) {
    Values words = words_of(b, inst.operands);
    words.insert(words.begin(), b.u32(inst.immediates[0]));
    const ValueId first = b.equal(b.load(failure_[0]), b.u32(no_site));
    for (std::size_t i = 0; i < words.size(); ++i) {
      b.store(failure_[i], b.select(first, words[i], b.load(failure_[i])));
    }
    const auto found = exits_.find(inst.immediates[0]);
    if (found == exits_.end()) return;
    // The rest of the region must stay, since later code uses what it defines.
    b.if_then(b.boolean(true), [&] {
      Values zeros;
      for (const TypeId type : b.types_of(found->second.results)) {
        zeros.push_back(b.constant_bits(type, 0));
      }
      b.exit(found->second.label, zeros);
    });
  }

  void report_at_end(Region start, Label whole) {
    std::vector<Region> thread(1);
    for (Inst& inst : std::exchange(module_.body, std::move(start)).body) {
      const bool shared =
          inst.op == Op::variable && module_.type(inst.result()).space == Space::shared;
      (shared ? module_.body : thread[0]).body.push_back(std::move(inst));
    }
    Builder b(module_, module_.body);
    b.construct(Op::scope, whole, {}, {}, std::move(thread));
    const ValueId site = b.load(failure_[0]);
    b.if_then(b.op(Op::not_equal, {site, b.u32(no_site)}), [&] {
      Values words;
      for (std::size_t i = 1; i < failure_.size(); ++i) words.push_back(b.load(failure_[i]));
      append_record(b, failures, site, words);
    });
    b.return_();
    for (const std::size_t index : failure_sites_) {
      sites_[index].words = head_words + failure_words_ - 1;
    }
  }

  struct Exit {
    Label label;
    Values results;
  };

  Module& module_;
  ValueId buffer_;
  ValueId launch_;
  std::vector<ReportSite> sites_;
  std::vector<std::size_t> failure_sites_;
  std::map<std::size_t, Exit> exits_;  ///< By site.
  std::uint32_t failure_words_ = 0;
  Values failure_;  ///< Variables for the site and the values.
};

void restrict_prints(Module& module, Region& region, bool distributed) {
  Builder b(module, region);
  for (Inst& inst : std::exchange(region.body, {})) {
    for (Region& inner : inst.regions) {
      if (inst.op != Op::tile_map)
        restrict_prints(module, inner, distributed || inst.op == Op::distribute);
    }
    if (inst.op != Op::print) {
      b.append(std::move(inst));
      continue;
    }
    ValueId place = b.builtin(Builtin::local_index);
    if (!distributed) place = b.bit_or(place, b.builtin(Builtin::group_id));
    b.if_then(b.with_constant(Op::equal, place, 0), [&] { b.append(inst); });
  }
}

}  // namespace

std::vector<ReportSite> lower_reports(ir::Module& module) { return Lowering(module).run(); }

bool end_failed_threads(ir::Module& module) {
  if (module.level != Level::thread || has_workgroup_barrier(module.body)) return false;
  replace_instructions(module, [](Builder& b, const Inst& inst) -> Replacement {
    if (inst.op != Op::fail) return std::nullopt;
    b.append(inst);
    b.if_then(b.boolean(true), [&] { b.return_(); });
    return Values{};
  });
  return true;
}

void print_once(ir::Module& module) { restrict_prints(module, module.body, false); }

}  // namespace wavekiln::passes
