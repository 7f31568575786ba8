// Which elements of which tiles it takes to work out a given element.
#pragma once

#include <map>
#include <set>

#include "ir/module.h"

namespace wavekiln::tile::element {

/// Stands for a row or column that a reduction or product has yet to run over.
inline constexpr ir::ValueId varying = ir::no_value;

struct Element {
  ir::ValueId tile;
  ir::ValueId row;
  ir::ValueId col;
  auto operator<=>(const Element&) const = default;

  [[nodiscard]] bool varies() const { return row == varying || col == varying; }
};
using Elements = std::vector<Element>;

/// What a new loop, or a copy of a construct, has to have.
struct Needs {
  Elements before;   ///< The same in every trip, and so worked out in front of it.
  Elements carried;  ///< Of the construct's own parameters and results.
};

/// How tiles flow through a kernel.
class TileFlow {
 public:
  /// `zero` is the row of a tile that has only one, and likewise the column.
  TileFlow(const ir::Module& module, const ir::Region& body, ir::ValueId zero);

  /// Null for a region's parameter.
  [[nodiscard]] const ir::Inst* definition(ir::ValueId tile) const {
    return definitions_.get(tile);
  }
  /// A single row or column answers for every one.
  [[nodiscard]] Element at(ir::ValueId tile, ir::ValueId row, ir::ValueId col) const;
  /// The elements that one of a tile instruction's result is made of. `step` says how far along a
  /// reduction or a product is; the sum that a product adds to comes last.
  [[nodiscard]] Elements inputs(const Element& element, ir::ValueId step) const;
  /// For the `wanted` elements, within `construct` or, if that is null, within a new loop.
  [[nodiscard]] Needs needs(Elements wanted, const ir::Inst* construct) const;

 private:
  void survey(const ir::Region& region, const ir::Inst* home);

  const ir::Module& module_;
  ir::ValueId zero_;
  ir::ValueMap<const ir::Inst*> definitions_;
  ir::ValueMap<const ir::Inst*> homes_;  ///< The construct whose region has the value.
  ir::ValueMap<ir::Values> sources_;     ///< What a construct's parameter or result may be given.
  std::map<ir::Label, const ir::Inst*> constructs_;
};

/// The parameters that a loop's initial values, and each `next`, are for.
ir::Values carried_params(const ir::Inst& construct);
/// A loop's operands for those.
ir::Values initial_values(const ir::Inst& construct);

}  // namespace wavekiln::tile::element
