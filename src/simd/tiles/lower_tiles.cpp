// Scalar code stays as it is. This file decides which tiles get a buffer: those that constructs
// carry, sums and reductions, recipes that would be worked out more than once at some cost, and
// loads that a store could overtake.
#include "simd/tiles/lower_tiles.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "ir/search.h"
#include "passes/cost.h"
#include "simd/tiles/multiply.h"

namespace wavekiln::simd {
namespace {

using namespace ir;
using Tiles = std::vector<TilePointer>;

/// A recipe that costs no more than this is as quick to work out again as to store and load.
constexpr unsigned cheap = 3;

unsigned own_cost(const Inst& recipe) {
  if (recipe.op == Op::tile_full) return 0;
  if (recipe.op == Op::tile_transpose) return 4 * cheap;
  unsigned cost = 0;
  for (const Region& region : recipe.regions) {
    for_each_inst(region, [&](const Inst& inst) {
      const bool slow = passes::is_slow(inst.op) || info(inst.op).effect == Effect::reads ||
                        !inst.regions.empty();
      cost += slow ? 4 * cheap : inst.op == Op::constant || inst.op == Op::exit ? 0 : 1;
    });
  }
  return std::max(cost, 1U);
}

/// The vectoriser knows nothing of values from outside a map, so each gets constants of its own.
/// It can then follow an index through multiples and divisions, as in reading a packed format.
void sink_constants(Module& module) {
  std::map<ValueId, Inst> constants;
  for_each_inst(module.body, [&](Inst& inst) {
    if (inst.op == Op::constant) constants.emplace(inst.result(), inst);
    if (inst.op != Op::tile_map) return;
    std::vector<Inst> copies;
    for_each_inst(inst.regions[0], [&](Inst& user) {
      for (ValueId& operand : user.operands) {
        const auto found = constants.find(operand);
        if (found == constants.end()) continue;
        operand = module.new_value(module.type_id(operand));
        copies.emplace_back(found->second).results = {operand};
      }
    });
    std::vector<Inst>& body = inst.regions[0].body;
    body.insert(body.begin(), copies.begin(), copies.end());
  });
}

class TileLowering {
 public:
  TileLowering(Module& module, const Target& target, Overlap overlap)
      : module_(module),
        builder_(module, module.body),
        loops_(builder_, target),
        overlap_(overlap) {}

  void run(const Region& kernel) {
    for (const Param& param : module_.params) {
      if (param.read_only) read_only_.insert(param.value);
    }
    survey(kernel, 0);
    lower(kernel);
  }

 private:
  /// The buffers that take the tiles of a jump to a construct.
  struct Carried {
    Tiles results;
    Tiles params;
  };

  [[nodiscard]] bool is_tile(ValueId value) const {
    return module_.type(value).kind == TypeKind::tile;
  }

  /// Finds what is stored to, and the tiles whose elements are needed more than once.
  void survey(const Region& region, int loop_depth) {
    for (const ValueId param : region.params) loop_depths_[param] = loop_depth;
    for (const Inst& inst : region.body) {
      multiplies_ = multiplies_ || inst.op == Op::tile_mma;
      if (inst.op == Op::tile_store) stored_.insert(inst.operands[0]);
      if ((inst.op == Op::element || inst.op == Op::member) &&
          read_only_.contains(inst.operands[0])) {
        read_only_.insert(inst.result());
      }
      for (const ValueId operand : inst.operands) {
        if (!is_tile(operand)) continue;
        const Type& type = module_.type(operand);
        const bool repeated =
            inst.op == Op::tile_map && (type.rows != module_.type(inst.result()).rows ||
                                        type.cols != module_.type(inst.result()).cols);
        uses_[operand] += repeated || loop_depths_.get(operand) != loop_depth ? 2 : 1;
      }
      for (const ValueId result : inst.results) loop_depths_[result] = loop_depth;
      const bool loops = inst.op == Op::loop || inst.op == Op::for_ || inst.op == Op::distribute;
      for (const Region& inner : inst.regions) survey(inner, loop_depth + (loops ? 1 : 0));
    }
  }

  /// Finds the loads that serve only the next store, element for element and at its own indices.
  /// That store reads each element before it writes it, so it overtakes nothing.
  void find_updates(const Region& region) {
    const Inst* store = nullptr;
    std::map<ValueId, int> serving;  // A use that repeats has counted twice in `uses_`.
    const auto serves_only_it = [&](const Inst& inst) {
      return store != nullptr && serving[inst.result()] == uses_.get(inst.result());
    };
    const auto indices = [](const Inst& access) {
      return std::span(access.operands).subspan(1, 3);
    };
    for (const Inst& inst : std::views::reverse(region.body)) {
      if (inst.op == Op::tile_store) {
        store = &inst;
        serving = {{inst.operands.back(), 1}};
      } else if (inst.op == Op::tile_map && serves_only_it(inst)) {
        for (const ValueId operand : inst.operands) ++serving[operand];
      } else if (inst.op == Op::tile_load && serves_only_it(inst)) {
        if (std::ranges::equal(indices(inst), indices(*store))) updated_.insert(inst.result());
      } else if (any_within(inst, [](const Inst& inner) { return inner.op == Op::tile_store; })) {
        store = nullptr;
      }
    }
  }

  [[nodiscard]] bool may_be_overtaken(const Inst& recipe) const {
    const bool overlap = overlap_ != Overlap::none;
    if (recipe.op == Op::tile_load) {
      if (overlap_ != Overlap::any && updated_.contains(recipe.result())) return false;
      return overlap || stored_.contains(recipe.operands[0]);
    }
    return any_within(recipe, [&](const Inst& inst) {
      return inst.op == Op::load && (overlap || !read_only_.contains(inst.operands[0]));
    });
  }

  void lower(const Region& region) {
    find_updates(region);
    for (const Inst& inst : region.body) {
      builder_.line = inst.line;
      lower(inst);
    }
  }

  void lower(const Inst& inst) {
    switch (inst.op) {
      case Op::tile_load:
      case Op::tile_full:
      case Op::tile_iota:
      case Op::tile_map:
      case Op::tile_transpose: tiles_[inst.result()] = recipe(inst); break;
      case Op::tile_store: {
        const ValueId tile = inst.operands.back();
        loops_.store(*tiles_[tile], Window::of(builder_, inst, module_.type(tile)));
        break;
      }
      case Op::tile_reduce:
        tiles_[inst.result()] =
            loops_.reduce(*tiles_[inst.operands[0]], inst.immediate<Combine>(0), inst.immediate(1));
        break;
      case Op::tile_mma: tiles_[inst.result()] = multiply(inst); break;
      case Op::distribute: distribute(inst); break;
      case Op::exit:
      case Op::next: {
        const Carried& carried = carried_[inst.label];
        assign(inst.op == Op::exit ? carried.results : carried.params, inst.operands);
        builder_.append({inst.op, inst.label, inst.line, scalars(inst.operands)});
        break;
      }
      default: inst.regions.empty() ? builder_.append(inst) : lower_construct(inst);
    }
  }

  TilePointer recipe(const Inst& inst) {
    const Type& type = module_.type(inst.result());
    Tile tile{.element = type.scalar, .sides = {type.rows, type.cols}, .recipe = &inst};
    tile.cost = own_cost(inst);
    for (const ValueId operand : inst.operands) {
      if (!is_tile(operand)) continue;
      tile.inputs.push_back(tiles_[operand]);
      tile.cost += tile.inputs.back()->cost;
    }
    // A matrix's columns may fall into few sets of the cache, and a buffer's do not. A product
    // packs its factors itself.
    if (inst.op == Op::tile_transpose && !multiplies_ && tile.inputs[0]->recipe != nullptr) {
      tile.inputs[0] = loops_.buffered(*tile.inputs[0]);
    }
    if (inst.op == Op::tile_load) tile.window = Window::of(builder_, inst, type);
    if (may_be_overtaken(inst) || (uses_.get(inst.result()) > 1 && tile.cost > cheap)) {
      return loops_.buffered(tile);
    }
    return std::make_shared<Tile>(std::move(tile));
  }

  TilePointer multiply(const Inst& inst) {
    TilePointer sum = tiles_[inst.operands[2]];
    const bool in_place = sum->recipe == nullptr && uses_.get(inst.operands[2]) == 1 &&
                          sum->pitch % loops_.register_width(sum->element) == 0;
    if (!in_place) {
      const TilePointer initial =
          std::exchange(sum, loops_.new_buffer(sum->element, sum->sides, true));
      loops_.copy(*initial, *sum);
    }
    multiply_tiles(loops_, *tiles_[inst.operands[0]], *tiles_[inst.operands[1]], *sum);
    return sum;
  }

  [[nodiscard]] Values scalars(Values values) const {
    std::erase_if(values, [&](ValueId value) { return is_tile(value); });
    return values;
  }

  /// Gives each tile among `values` its buffer, from `buffers` or else a new one.
  Tiles place(const Values& values, Tiles buffers = {}) {
    std::size_t count = 0;
    for (const ValueId value : values) {
      if (!is_tile(value)) continue;
      const Type& type = module_.type(value);
      if (count == buffers.size())
        buffers.push_back(loops_.new_buffer(type.scalar, {type.rows, type.cols}));
      tiles_[value] = buffers[count++];
    }
    return buffers;
  }

  /// Copies the tiles among `values` into `buffers`, as if all at once.
  void assign(const Tiles& buffers, const Values& values) {
    Tiles sources;
    for (const ValueId value : values) {
      if (is_tile(value)) sources.push_back(tiles_[value]);
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      bool spoiled = sources[i]->reads(*buffers[i], true);
      for (std::size_t before = 0; before < i; ++before) {
        spoiled |= sources[before] != buffers[before] && sources[i]->reads(*buffers[before], false);
      }
      if (spoiled) sources[i] = loops_.buffered(*sources[i]);
    }
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (sources[i] != buffers[i]) loops_.copy(*sources[i], *buffers[i]);
    }
  }

  void lower_construct(const Inst& inst) {
    Carried& carried = carried_[inst.label];
    carried.results = place(inst.results);
    // What a counted loop carries is its result.
    carried.params = place(inst.regions[0].params, inst.op == Op::for_ ? carried.results : Tiles{});
    assign(carried.params, inst.operands);
    Inst lowered{
        inst.op,        inst.label, inst.line, scalars(inst.operands), scalars(inst.results),
        inst.immediates};
    for (const Region& region : inst.regions) {
      lowered.regions.push_back(builder_.region({}, [&](const Values&) { lower(region); }));
      lowered.regions.back().params = scalars(region.params);
    }
    builder_.append(std::move(lowered));
  }

  void distribute(const Inst& inst) {
    const auto wide = [&](ValueId value) { return builder_.convert(value, DType::u64); };
    const std::array counts{wide(inst.operands[0]), wide(inst.operands[1]), wide(inst.operands[2])};
    const Values bounds{wide(builder_.builtin(Builtin::group_id)),
                        builder_.multiply(builder_.multiply(counts[0], counts[1]), counts[2]),
                        wide(builder_.builtin(Builtin::group_count))};
    const Region& body = inst.regions[0];
    std::vector<Region> regions;
    regions.push_back(builder_.region(std::array{u64_type}, [&](const Values& trip) {
      ValueId rest = trip[0];
      for (std::size_t axis = 3; axis-- > 0;) {
        const ValueId index = axis == 0 ? rest : builder_.op(Op::remainder, {rest, counts[axis]});
        builder_.append({Op::convert, no_label, inst.line, {index}, {body.params[axis]}});
        rest = builder_.op(Op::divide, {rest, counts[axis]});
      }
      lower(body);
    }));
    builder_.construct(Op::for_, inst.label, bounds, {}, std::move(regions), {0});
  }

  Module& module_;
  Builder builder_;
  TileLoops loops_;
  Overlap overlap_;
  bool multiplies_ = false;
  std::set<ValueId> stored_;
  std::set<ValueId> updated_;    ///< Loads.
  std::set<ValueId> read_only_;  ///< Pointers.
  ValueMap<int> uses_;
  ValueMap<int> loop_depths_;
  ValueMap<TilePointer> tiles_;
  std::map<Label, Carried> carried_;
};

}  // namespace

void lower_tiles(Module& module, const Target& target, Overlap overlap) {
  sink_constants(module);
  const Region kernel = std::exchange(module.body, {});
  module.level = Level::lane;
  TileLowering(module, target, overlap).run(kernel);
}

}  // namespace wavekiln::simd
