// The kernel's body stands once, in loops over the candidates. Its stores keep their addresses and
// take effect only where those fall into the block, so a needless candidate does no harm.
#include "passes/ownership/gather.h"

#include <algorithm>
#include <utility>

#include "passes/math/term.h"
#include "passes/promote_variables.h"
#include "passes/texels.h"
#include "support/format.h"

namespace wavekiln::passes::ownership {
namespace {

using namespace ir;
using math::Term;

constexpr std::uint32_t block_words = block_bytes / 4;

/// What an access moves within one word.
struct Piece {
  Term place;  ///< Of its first byte.
  Term value;  ///< In the low bits of a u32.
  std::uint32_t bytes = 0;

  [[nodiscard]] Term word() const { return place >> 2; }
  [[nodiscard]] Term shift() const { return bytes == 4 ? place.like(0) : (place & 3) << 3; }
  [[nodiscard]] Term bits() const { return value << shift(); }
  [[nodiscard]] Term mask() const { return place.like(UINT32_MAX >> (32 - 8 * bytes)) << shift(); }
};

/// Variables for the last piece that a store wrote.
struct Memo {
  ValueId word = no_value;
  ValueId bits = no_value;
  ValueId mask = no_value;
};

Term merged(Term old, Term bits, Term mask) { return old ^ ((old ^ bits) & mask); }

DType unsigned_like(DType type) {
  const std::size_t bytes = size_of(type);
  if (bytes == 8) return DType::u64;
  return bytes == 1 ? DType::u8 : bytes == 2 ? DType::u16 : DType::u32;
}

Term read(Builder& builder, ValueId variable) { return {builder, builder.load(variable)}; }

ValueId new_variable(Builder& builder, std::uint32_t initial = 0) {
  const ValueId variable = builder.variable(Space::thread, u32_type);
  builder.store(variable, builder.u32(initial));
  return variable;
}

std::vector<Piece> pieces_of(Builder& builder, const Address& address, ValueId moved) {
  Term place(builder, builder.u32(address.offset));
  for (const Address::Index& index : address.indices) {
    place = place + place.with(builder.convert(index.value, DType::u32)) * index.stride;
  }
  const Type type = builder.type(moved);
  const auto size = static_cast<std::uint32_t>(size_of(type.scalar));
  const std::uint32_t bytes = std::min(size, 4U);
  std::vector<Piece> pieces;
  for (const ValueId scalar : scalars_of(builder, moved, type.width())) {
    const Term bits(builder, builder.bitcast(scalar, unsigned_like(type.scalar)));
    for (std::uint32_t done = 0; done < size; done += bytes) {
      const ValueId part = builder.convert((bits >> 8 * done).id(), DType::u32);
      pieces.push_back({place + pieces.size() * bytes, bits.with(part), bytes});
    }
  }
  return pieces;
}

ValueId value_of(Builder& builder, const std::vector<Piece>& pieces, const Type& type) {
  const DType whole = unsigned_like(type.scalar);
  Values scalars;
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    Term bits(builder, builder.convert((piece++)->value.id(), whole));
    if (whole == DType::u64) {
      bits = bits | (bits.with(builder.convert((piece++)->value.id(), whole)) << 32);
    }
    scalars.push_back(builder.bitcast(bits.id(), type.scalar));
  }
  return builder.compose(scalars);
}

class Gather {
 public:
  Gather(const Survey& survey, const Method& method)
      : survey_(survey), method_(method), module_(survey.module) {}

  Module run() {
    module_.body = {};
    module_.group_size = {1, 1, 1};
    for (Param& param : module_.params) {
      param.read_only = module_.type(param.value).kind == TypeKind::pointer;
    }
    const TypeId words = module_.types.pointer(Space::global, module_.types.array(u32_type, 0));
    const ValueId before = module_.add_param(words, "old contents", true);
    const ValueId after = module_.add_param(words, "new contents");
    for (ValueId& count : group_counts_) count = next_number();
    const ValueId attempts = next_number();

    first_word_ = builder_.with_constant(Op::multiply, builder_.builtin(Builtin::global_id), 4);
    for (ValueId& word : words_) word = new_variable(builder_);
    written_ = new_variable(builder_);
    // No thread has this id.
    for (std::size_t i = 0; i < 3 + method_.cut_loops.size(); ++i) {
      last_.push_back(new_variable(builder_, UINT32_MAX));
    }
    repeat(method_.formulas.size(), [&](ValueId formula) {
      const auto each_unit = [&](ValueId attempt) {
        repeat(block_bytes / method_.unit, [&](ValueId unit) {
          const Term place = term(first_word_) * 4 + term(unit) * method_.unit;
          run_if_new(candidate(formula, 0, place.id(), attempt));
        });
      };
      method_.searches ? builder_.repeat(attempts, each_unit) : each_unit(builder_.u32(0));
    });
    builder_.store(builder_.element(after, first_word_), completed(before));
    builder_.return_();
    promote_variables(module_);
    return std::move(module_);
  }

 private:
  Term term(ValueId value) { return {builder_, value}; }
  ValueId next_number() { return module_.add_param(u32_type, text("number {}", numbers_++)); }

  void repeat(std::size_t count, const std::function<void(ValueId)>& body) {
    count == 1 ? body(builder_.u32(0)) : builder_.repeat(builder_.u32(count), body);
  }

  // Finding threads. A candidate is its global id, the trips of the cut loops, and a bool for
  // whether there is one.

  Values evaluate(const Formula& formula, ValueId place, ValueId attempt) {
    Values values{place, attempt};
    ValueId exists = builder_.boolean(true);
    for (const auto& [op, a, b] : formula.steps) {
      values.push_back(op == Op::constant ? next_number()
                                          : builder_.op(op, {values[a], values[b]}));
      if (op == Op::less) exists = builder_.bit_and(exists, values.back());
    }
    Values found;
    for (const Formula::Value axis : formula.thread) found.push_back(values[axis]);
    for (const Label loop : method_.cut_loops) found.push_back(values[formula.trips.at(loop)]);
    found.push_back(exists);
    return found;
  }

  /// By the formula `which`, which is not before `first`.
  Values candidate(ValueId which, std::size_t first, ValueId place, ValueId attempt) {
    const auto by_first = [&] { return evaluate(method_.formulas[first], place, attempt); };
    if (first + 1 == method_.formulas.size()) return by_first();
    return builder_.if_else(equal(term(which), first).id(), by_first,
                            [&] { return candidate(which, first + 1, place, attempt); });
  }

  /// A thread often writes several units of a block, and has then done so in its first run.
  void run_if_new(const Values& candidate) {
    Term is_new = term(builder_.boolean(false));
    for (std::size_t i = 0; i < last_.size(); ++i) {
      is_new = is_new | not_equal(read(builder_, last_[i]), term(candidate[i]));
    }
    builder_.if_then((is_new & term(candidate.back())).id(), [&] {
      for (std::size_t i = 0; i < last_.size(); ++i) builder_.store(last_[i], candidate[i]);
      run_thread(candidate);
    });
  }

  // Running one.

  void run_thread(const Values& candidate) {
    std::copy_n(candidate.begin(), 3, thread_.begin());
    std::size_t next = 3;
    for (const Label loop : method_.cut_loops) trips_[loop] = candidate[next++];
    for (const auto& [load, stores] : method_.forwarded) {
      for (const std::size_t store : stores) add_memos(store);
    }
    whole_ = module_.new_label();
    std::vector<Region> body;
    body.push_back(copy(survey_.module.body));
    builder_.construct(Op::scope, whole_, {}, {}, std::move(body));
    builder_.line = no_line;
  }

  void add_memos(std::size_t store) {
    if (memos_.contains(store)) return;
    const Site& site = survey_.sites[store];
    const std::size_t size = size_of(module_.type(site.inst->operands[1]).scalar);
    for (std::size_t done = 0; done < site.bytes; done += std::min<std::size_t>(size, 4)) {
      memos_[store].push_back(
          {new_variable(builder_), new_variable(builder_), new_variable(builder_)});
    }
  }

  /// The copy keeps the original's values and labels, which stand nowhere else in this module.
  Region copy(const Region& original) {
    Region made = builder_.region({}, [&](const Values&) {
      for (const Inst& inst : original.body) {
        builder_.line = inst.line;
        copy(inst);
      }
    });
    made.params = original.params;
    return made;
  }

  void copy(const Inst& original) {
    if (original.op == Op::return_) return builder_.exit(whole_);
    if (original.op == Op::builtin) return renamed_.bind(original.result(), builtin(original));
    Inst inst{original.op,      original.label,     original.line, renamed_(original.operands),
              original.results, original.immediates};
    if (inst.op == Op::for_ && trips_.contains(inst.label)) cut(inst);
    for (const Region& region : original.regions) inst.regions.push_back(copy(region));
    if (!accesses_buffer(module_, inst)) return builder_.append(std::move(inst));

    const std::size_t site = sites_++;
    Address address = survey_.sites[site].address;
    for (Address::Index& index : address.indices) index.value = renamed_(index.value);
    if (inst.op == Op::store) return store(site, pieces_of(builder_, address, inst.operands[1]));
    const ValueId loaded = inst.result();
    builder_.append(std::move(inst));
    if (method_.forwarded.contains(site)) renamed_.bind(loaded, forward(site, address, loaded));
  }

  ValueId builtin(const Inst& inst) {
    const Size3& size = survey_.module.group_size;
    const unsigned axis = inst.immediate(1);
    const auto local = [&](unsigned side) {
      return term(thread_.at(side)).apply(Op::remainder, size.at(side));
    };
    switch (inst.immediate<Builtin>(0)) {
      case Builtin::global_id:
        return builder_.convert(thread_.at(axis), module_.type(inst.result()).scalar);
      case Builtin::local_id: return local(axis).id();
      case Builtin::group_id: return (term(thread_.at(axis)) / size.at(axis)).id();
      case Builtin::group_count: return group_counts_.at(axis);
      case Builtin::local_index: break;
    }
    const Term row = local(2) * size[1];
    const Term first = (row + local(1)) * size[0];
    return (first + local(0)).id();
  }

  /// Leaves a `for` the one trip that is wanted, if it has that trip.
  void cut(Inst& loop) {
    const Term begin = term(loop.operands[0]);
    const Term end = term(loop.operands[1]);
    const Term step = term(loop.operands[2]);
    const Term skipped = step * term(builder_.convert(trips_.at(loop.label), begin.scalar()));
    const Term room = (end - begin).as_unsigned();
    const Term fits = skipped.as_unsigned() < room;
    const Term has_trip = fits & (begin < end);
    const Term first = begin + skipped;
    loop.operands[0] = first.id();
    loop.operands[1] = select(has_trip, first + 1, first).id();
  }

  void store(std::size_t site, const std::vector<Piece>& pieces) {
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      if (method_.stores.contains(site)) capture(pieces[i]);
      if (memos_.contains(site)) remember(site, memos_[site][i], pieces[i]);
    }
  }

  void capture(const Piece& piece) {
    const Term at = piece.word() - term(first_word_);
    const Term bits = piece.bits();
    const Term mask = piece.mask();
    for (std::uint32_t i = 0; i < block_words; ++i) {
      const Term old = read(builder_, words_.at(i));
      const Term word = piece.bytes == 4 ? bits : merged(old, bits, mask);
      builder_.store(words_.at(i), select(equal(at, i), word, old).id());
    }
    const Term old = read(builder_, written_);
    const Term more = old | (((1 << piece.bytes) - 1) << (piece.place & (block_bytes - 1)));
    builder_.store(written_, select(at < block_words, more, old).id());
  }

  void remember(std::size_t site, const Memo& memo, const Piece& piece) {
    builder_.store(memo.word, piece.word().id());
    builder_.store(memo.bits, piece.bits().id());
    builder_.store(memo.mask, piece.mask().id());
    // Loads take memos in the order of the code, which in a loop is not that of time.
    const std::vector<Label>& loops = survey_.sites[site].loops;
    for (auto later = memos_.upper_bound(site); later != memos_.end() && !loops.empty(); ++later) {
      const std::vector<Label>& others = survey_.sites[later->first].loops;
      if (others.empty() || others[0] != loops[0] || !have_a_load(site, later->first)) continue;
      for (const Memo& stale : later->second) {
        const Term mask = read(builder_, stale.mask);
        const Term rest = mask & piece.mask().apply(Op::bit_not);
        const Term word = read(builder_, stale.word);
        builder_.store(stale.mask, select(equal(word, piece.word()), rest, mask).id());
      }
    }
  }

  [[nodiscard]] bool have_a_load(std::size_t store, std::size_t other) const {
    return std::ranges::any_of(method_.forwarded, [&](const auto& load) {
      return load.second.contains(store) && load.second.contains(other);
    });
  }

  ValueId forward(std::size_t site, const Address& address, ValueId loaded) {
    std::vector<Piece> pieces = pieces_of(builder_, address, loaded);
    for (Piece& piece : pieces) {
      Term word = piece.bits();
      for (const std::size_t store : method_.forwarded.at(site)) {
        for (const Memo& memo : memos_.at(store)) {
          const Term bits = read(builder_, memo.bits);
          const Term changed = merged(word, bits, read(builder_, memo.mask));
          const Term place = read(builder_, memo.word);
          word = select(equal(place, piece.word()), changed, word);
        }
      }
      piece.value = word >> piece.shift();
    }
    return value_of(builder_, pieces, module_.type(loaded));
  }

  /// The block, with its old contents wherever nothing was written.
  ValueId completed(ValueId before) {
    Values words;
    for (const ValueId word : words_) words.push_back(builder_.load(word));
    const Term written = read(builder_, written_);
    const auto as_it_is = [&] { return words; };
    const auto with_old = [&] {
      const ValueId old = builder_.load(builder_.element(before, first_word_), block_words);
      Values mixed;
      for (std::uint32_t i = 0; i < block_words; ++i) {
        // The first product takes each of four bits to the bottom of a byte.
        const Term mask = ((((written >> 4 * i) & 15) * 0x204081) & 0x01010101) * 0xff;
        mixed.push_back(merged(term(builder_.extract(old, i)), term(words[i]), mask).id());
      }
      return mixed;
    };
    return builder_.compose(builder_.if_else(equal(written, 0xffff).id(), as_it_is, with_old));
  }

  const Survey& survey_;
  const Method& method_;
  Module module_;
  Builder builder_{module_, module_.body};
  std::size_t numbers_ = 0;
  std::array<ValueId, 3> group_counts_{};

  // The block.
  ValueId first_word_ = no_value;
  std::array<ValueId, block_words> words_{};
  ValueId written_ = no_value;  ///< A variable with a bit for each byte.
  Values last_;                 ///< Variables for the candidate that ran last.

  // The thread.
  std::array<ValueId, 3> thread_{};
  std::map<Label, ValueId> trips_;
  std::map<std::size_t, std::vector<Memo>> memos_;
  Label whole_ = no_label;
  Cloner renamed_;
  std::size_t sites_ = 0;
};

}  // namespace

Module gather_writes(const Survey& survey, const Method& method) {
  return Gather(survey, method).run();
}

}  // namespace wavekiln::passes::ownership
