// Finds how each value differs between the lanes of a vector, and where the lanes may part ways.
#pragma once

#include <map>

#include "ir/module.h"
#include "simd/shape.h"

namespace wavekiln::simd {

/// How lanes pass through a construct.
struct Flow {
  /// Its condition or selector differs between lanes.
  bool splits = false;
  /// Lanes may reach its end at different times, and wait there for the others.
  bool gathers = false;
  /// Fewer lanes may reach its end than went in, since some have left for a construct further out.
  bool loses_lanes = false;
  /// It is no loop, and all that reach its end take one exit, which ends one of its own regions.
  bool single_exit = false;
};

struct Shapes {
  ir::ValueMap<Shape> values;
  std::map<ir::Label, Flow> flows;
};

/// `construct` is canonical. Its first parameter is the lane, below `width`; the others are
/// varying.
Shapes find_shapes(const ir::Module& module, const ir::Inst& construct, std::uint32_t width);

/// The likely shapes within any `length` lanes that start at a multiple of `length`.
ir::ValueMap<Shape> guess_shapes(const ir::Module& module, const ir::Inst& construct,
                                 std::uint32_t length);

}  // namespace wavekiln::simd
