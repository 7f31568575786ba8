// IR that reads, writes and measures a view. Whatever the coordinates, and whatever kind of image
// the shader takes the view for, it touches only the view's own memory.
#pragma once

#include <optional>

#include "raster/texel_code.h"
#include "raster/view.h"

namespace wavekiln::raster {

/// Gives the module's parameter for an argument, which it makes with `type` at the first call.
using Parameters = std::function<ir::ValueId(Argument, ir::TypeId type)>;

/// The type of a parameter that points to `count` of `scalar`, or with 0 to any number.
inline ir::TypeId buffer_of(ir::Types& types, DType scalar, std::uint32_t count = 0) {
  return types.pointer(ir::Space::global, types.array(ir::scalar_type(scalar), count));
}

/// What the shader takes an image for.
struct ImageKind {
  unsigned axes = 2;  ///< Without the layers. A cube has 2, and a buffer 1.
  bool cube = false;
  bool arrayed = false;
};

/// All its terms are i32.
struct TexelPlace {
  /// One for each axis, and then the layer if there are layers. Faces count as layers.
  Terms coordinates;
  std::optional<Term> level;
  std::optional<Term> sample;
};

class ViewCode {
 public:
  /// A level of the view, in i32.
  struct Level {
    std::array<Term, 3> sides;  ///< The last counts layers, if the view is no volume.
    Term start;
  };

  /// The state must be that of an image, with a format.
  ViewCode(ir::Builder& builder, const ViewState& state, ImageKind kind, Parameters parameters);

  [[nodiscard]] const ViewState& state() const { return state_; }
  [[nodiscard]] ImageKind kind() const { return kind_; }
  /// One of the view's scalars, as an i32.
  [[nodiscard]] Term argument(Argument which) const;
  /// The length of each axis, and then the number of layers or of cubes if the image is arrayed.
  [[nodiscard]] Terms size(std::optional<Term> level) const;

  /// Four channels of the format's scalar. Outside the view, those of a texel whose bits are 0.
  [[nodiscard]] Terms read(const TexelPlace& place) const;
  /// Does nothing outside the view.
  void write(const TexelPlace& place, const Terms& channels) const;
  /// Gives what `change` gives for a pointer to the first unit of a texel; outside the view, 0.
  Term update(const TexelPlace& place, DType result,
              const std::function<Term(ir::ValueId pointer)>& change) const;

  // The pieces that sampling is made of.
  /// The first level, or the one with a number that exists.
  [[nodiscard]] Level level(std::optional<Term> number = std::nullopt) const;
  /// Of the texel at x, y and z in a level.
  [[nodiscard]] static Term texel_number(const Level& level, const std::array<Term, 3>& at);
  /// One of the planes of a view with `ycbcr`, as a plain view. The first is that of luma.
  [[nodiscard]] ViewCode plane(unsigned index) const;
  [[nodiscard]] Terms swizzled(const Terms& channels) const;

  // The u32 that hold the texel with this number, which must lie inside the view.
  [[nodiscard]] Terms load(Term texel) const;
  void store(Term texel, const Terms& words) const;

 private:
  struct Located {
    Term inside;
    Term texel;
  };

  [[nodiscard]] Term integer(std::int32_t value) const;
  [[nodiscard]] Level nearest_level(std::optional<Term> number) const;
  [[nodiscard]] Located locate(const TexelPlace& place) const;
  [[nodiscard]] ir::ValueId pointer(Term texel, unsigned unit) const;

  ir::Builder* builder_;
  ViewState state_;
  ImageKind kind_;
  Parameters parameters_;
};

}  // namespace wavekiln::raster
