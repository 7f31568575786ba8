// The conditions under which a product is a wgmma, and a load can be made early.
#include "tile/hopper/plan.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ir/rewrite.h"
#include "ir/search.h"
#include "tile/hopper/shared_tile.h"

namespace wavekiln::tile::hopper {
namespace {

using namespace ir;

/// More hide no more latency.
constexpr std::uint32_t enough_stages = 8;

/// Of a consumer's registers; the rest hold addresses and whatever follows the product.
std::uint32_t most_sums_in_a_thread(std::uint32_t warpgroups) {
  return warpgroups == 3 ? 128 : 192;
}

bool is_pipelined(const Inst& inst) { return inst.op == Op::for_ && inst.immediate(0) != 0; }

class Planner {
 public:
  explicit Planner(const Module& module) : module_(module), definitions_(find_definitions(module)) {
    for_each_inst(module.body, [&](const Inst& inst) {
      for (const ValueId operand : inst.operands) ++uses_[operand];
      if (inst.op == Op::tile_store) stored_.insert(inst.operands[0]);
      if (inst.op == Op::tile_mma) mmas_.push_back(&inst);
      positions_.emplace(&inst, positions_.size());
    });
  }

  std::optional<Plan> run() {
    plan_.tensor_cores =
        std::ranges::any_of(mmas_, [&](const Inst* mma) { return suits_wgmma(*mma); });
    if (!choose_products()) return std::nullopt;
    find_fetches(module_.body, nullptr, /*stored=*/false);
    const auto is_streamed = [](const auto& entry) {
      return entry.second.a.streamed && entry.second.b.streamed;
    };
    if (!plan_.tensor_cores && !std::ranges::all_of(plan_.products, is_streamed))
      return std::nullopt;
    for_each_inst(module_.body, [&](const Inst& inst) {
      if (inst.op == Op::for_ && plan_.tensor_cores) find_carried_factors(inst);
    });
    return std::move(plan_);
  }

 private:
  using Body = std::vector<Inst>;
  /// A fetch, as places in the body of its region.
  struct Span {
    Values loads;
    Body::const_iterator start, first_use, last_use;
  };

  [[nodiscard]] bool suits_wgmma(const Inst& mma) const {
    const Type& a = module_.type(mma.operands[0]);
    const Type& sum = module_.type(mma.result());
    const bool floats = a.scalar == DType::f16 || a.scalar == DType::bf16 ||
                        mma.immediate<Factors>(0) != Factors::plain;
    return (floats ? sum.scalar == DType::f32
                   : a.scalar == DType::i8 && sum.scalar == DType::i32) &&
           a.rows % wgmma_m == 0 && a.cols * size_of(a.scalar) % wgmma_k_bytes == 0 &&
           sum.cols % 16 == 0 && sum.cols <= 256;
  }

  [[nodiscard]] bool suits_plain_arithmetic(const Inst& mma) const {
    const Type& a = module_.type(mma.operands[0]);
    const Type& sum = module_.type(mma.result());
    return a.scalar == DType::f32 && sum.scalar == DType::f32 && sum.rows % 64 == 0 &&
           sum.cols % 64 == 0 && a.cols % 8 == 0;
  }

  /// False if the kernel is better left to another lowering.
  bool choose_products() {
    std::uint32_t most_sums = 0;
    std::set<std::uint32_t> heights;
    for (const Inst* mma : mmas_) {
      if (!(plan_.tensor_cores ? suits_wgmma(*mma) : suits_plain_arithmetic(*mma))) {
        if (plan_.tensor_cores && mma->immediate<Factors>(0) < Factors::e4m3) continue;
        return false;
      }
      plan_.products[mma->result()] = {factor(mma->operands[0], true),
                                       factor(mma->operands[1], false)};
      const Type& sum = module_.type(mma->result());
      heights.insert(sum.rows);
      most_sums = std::max(most_sums, sum.rows * sum.cols);
    }
    const auto splits_in_two = [](std::uint32_t rows) { return rows % (2 * wgmma_m) == 0; };
    plan_.warpgroups = !plan_.tensor_cores || std::ranges::all_of(heights, splits_in_two) ? 2
                       : heights == std::set{3 * wgmma_m}                                 ? 3
                                                                                          : 1;
    return !heights.empty() && most_sums <= most_sums_in_a_thread(plan_.warpgroups) *
                                                warpgroup_threads * plan_.warpgroups;
  }

  [[nodiscard]] Factor factor(ValueId tile, bool k_major) const {
    const Inst* source = definitions_.get(tile);
    if (source != nullptr && source->op == Op::tile_transpose)
      return factor(source->operands[0], !k_major);
    return {tile, k_major,
            plan_.tensor_cores && !k_major && size_of(module_.type(tile).scalar) != 2};
  }

  /// The copy engine fills with zeros only.
  [[nodiscard]] bool can_stream(const Inst& inst) const {
    if (inst.op != Op::tile_load || !SharedTile::suits(module_.type(inst.result()))) return false;
    const Inst* fill = definitions_.get(inst.operands[4]);
    return fill != nullptr && fill->op == Op::constant && fill->immediates[0] == 0;
  }

  /// Whether `outer` is or holds a product that could read `tile` from a ring.
  [[nodiscard]] bool reads(const Inst& outer, ValueId tile) const {
    return any_within(outer, [&](const Inst& inst) {
      if (inst.op != Op::tile_mma || !plan_.products.contains(inst.result())) return false;
      const auto& [a, b] = plan_.products.at(inst.result());
      return (a.tile == tile && !a.flipped) || (b.tile == tile && !b.flipped);
    });
  }

  /// The producer runs ahead of the consumers, so it must not fetch what they may have stored in
  /// the same trip of `distribute`. A pipelined loop's own stores are promised to be apart.
  void find_fetches(const Region& region, const Inst* loop, bool stored) {
    const Body& body = region.body;
    std::vector<Span> spans;
    for (auto load = body.begin(); load != body.end(); ++load) {
      if (!can_stream(*load)) continue;
      if (stored_.contains(load->operands[0]) && (loop == nullptr || stored)) continue;
      const auto uses = [&](const Inst& inst) { return reads(inst, load->result()); };
      const auto first = std::find_if(load, body.end(), uses);
      if (first == body.end()) continue;
      const auto last = std::find_if(body.rbegin(), body.rend(), uses).base() - 1;
      // A stage that is begun must be filled and given back.
      if (std::any_of(load, last + 1, jumps_out)) continue;
      spans.push_back({{load->result()}, load, first, last});
      for (auto& [result, product] : plan_.products) {
        for (Factor* factor : {&product.a, &product.b}) {
          factor->streamed |= factor->tile == load->result() && !factor->flipped;
        }
      }
    }
    const bool runs = loop != nullptr && !spans.empty() && find_running_sums(*loop);
    for (const Span& span : merged(std::move(spans), runs)) add_fetch(span, loop);

    for (const Inst& inst : body) {
      const bool repeats = inst.op == Op::for_ || inst.op == Op::loop;
      const bool stores = any_within(inst, [](const Inst& it) { return it.op == Op::tile_store; });
      plan_.takes_turns |= loop != nullptr && !runs && inst.op == Op::tile_mma &&
                           plan_.tensor_cores && plan_.warpgroups > 1;
      for (const Region& inner : inst.regions) {
        find_fetches(inner, is_pipelined(inst) ? &inst : nullptr,
                     stored || (repeats && stores && !is_pipelined(inst)));
      }
      stored = stored || stores;
    }
  }

  /// Loads that are needed together share a stage, as do all those of running sums.
  static std::vector<Span> merged(std::vector<Span> spans, bool all) {
    std::vector<Span> kept;
    for (Span& span : spans) {
      const auto partner = std::ranges::find_if(kept, [&](const Span& other) {
        return all || (other.first_use == span.first_use && other.last_use == span.last_use);
      });
      if (partner == kept.end()) {
        kept.push_back(std::move(span));
        continue;
      }
      partner->loads.push_back(span.loads[0]);
      partner->first_use = std::min(partner->first_use, span.first_use);
      partner->last_use = std::max(partner->last_use, span.last_use);
    }
    return kept;
  }

  /// Fetches come in program order, those of a region before those nested in it.
  void add_fetch(const Span& span, const Inst* loop) {
    const std::pair held(positions_.at(&*span.start), positions_.at(&*(span.last_use + 1)));
    const auto alike = [&](ValueId a, ValueId b) {
      return module_.type_id(a) == module_.type_id(b) &&
             definitions_.get(a)->operands[0] == definitions_.get(b)->operands[0];
    };
    const auto overlaps = [&](const auto& other) {
      return other.first < held.second && held.first < other.second;
    };
    std::size_t ring = 0;
    while (ring < plan_.rings.size() &&
           (!std::ranges::equal(plan_.rings[ring].loads, span.loads, alike) ||
            std::ranges::any_of(held_[ring], overlaps))) {
      ++ring;
    }
    if (ring == plan_.rings.size()) plan_.rings.push_back({span.loads});
    held_[ring].push_back(held);
    if (loop != nullptr) {
      plan_.rings[ring].pipelined = true;
      plan_.rings[ring].most_stages = loop->immediate(0) > 1 ? loop->immediate(0) : enough_stages;
    }
    for (const ValueId load : span.loads) plan_.fetch_of[load] = plan_.fetches.size();
    plan_.fetches.push_back({span.loads, site_of(*span.first_use), site_of(*span.last_use), ring});
  }

  /// Whether each trip runs to its end.
  static bool has_one_jump(const Inst& loop) {
    const Body& body = loop.regions[0].body;
    return body.back().op == Op::next && body.back().label == loop.label &&
           std::none_of(body.begin(), body.end() - 1, jumps_out);
  }

  void find_carried_factors(const Inst& loop) {
    if (!has_one_jump(loop)) return;
    const Region& body = loop.regions[0];
    const auto only_multiplied = [&](ValueId tile) {
      const auto as_left = std::ranges::count_if(mmas_, [&](const Inst* mma) {
        return mma->operands[0] == tile && plan_.products.contains(mma->result());
      });
      return std::cmp_equal(as_left, uses_.get(tile));
    };
    const auto only_carried = [&](ValueId tile) {
      const Inst* source = definitions_.get(tile);
      return uses_.get(tile) == 1 && source != nullptr && source->op == Op::tile_map;
    };
    for (std::size_t i = 0; i < loop.results.size(); ++i) {
      const Values tiles{loop.operands[i + 3], body.body.back().operands[i], body.params[i + 1],
                         loop.results[i]};
      if (size_of(module_.type(tiles[0]).scalar) == 2 && only_carried(tiles[0]) &&
          only_carried(tiles[1]) && only_multiplied(tiles[2]) && uses_.get(tiles[2]) != 0 &&
          only_multiplied(tiles[3])) {
        plan_.carried_factors.insert(tiles.begin(), tiles.end());
      }
    }
  }

  bool find_running_sums(const Inst& loop) {
    const Region& body = loop.regions[0];
    const Inst& next = body.body.back();
    if (!plan_.tensor_cores || !has_one_jump(loop)) return false;
    // A stage is given back a trip late, so each product must have one of this loop's.
    const auto is_in_body = [&](ValueId value) {
      return std::ranges::any_of(
          body.body, [&](const Inst& inst) { return &inst == definitions_.get(value); });
    };
    const auto fully_streamed = [&](ValueId value) {
      if (!plan_.products.contains(value) || !is_in_body(value)) return false;
      const auto& [a, b] = plan_.products.at(value);
      return a.streamed && b.streamed && (is_in_body(a.tile) || is_in_body(b.tile));
    };
    std::vector<std::size_t> positions;
    std::set<ValueId> chained;
    for (std::size_t i = 0; i < next.operands.size(); ++i) {
      Values chain;
      ValueId sum = next.operands[i];
      for (; fully_streamed(sum) && uses_.get(sum) == 1; sum = definitions_.get(sum)->operands[2]) {
        chain.push_back(sum);
      }
      if (chain.empty() || sum != body.params[i + 1] || uses_.get(sum) != 1) continue;
      positions.push_back(i);
      chained.insert(chain.begin(), chain.end());
    }
    const bool others = any_within(loop, [&](const Inst& inst) {
      return inst.op == Op::tile_mma && !chained.contains(inst.result());
    });
    if (others || positions.empty()) return false;
    plan_.running_sums[loop.label] = std::move(positions);
    return true;
  }

  const Module& module_;
  ValueMap<const Inst*> definitions_;
  ValueMap<std::size_t> uses_;
  std::set<ValueId> stored_;
  std::vector<const Inst*> mmas_;
  std::map<const Inst*, std::size_t> positions_;  ///< In program order.
  /// For each ring, the positions between which its fetches hold a stage.
  std::map<std::size_t, std::vector<std::pair<std::size_t, std::size_t>>> held_;
  Plan plan_;
};

}  // namespace

Site site_of(const Inst& inst) {
  return {inst.op == Op::tile_mma ? inst.result() : no_value,
          inst.regions.empty() ? no_label : inst.label};
}

std::optional<Plan> make_plan(const Module& module) { return Planner(module).run(); }

}  // namespace wavekiln::tile::hopper
