// IR for what a fragment does to one sample of the tile buffer, after the Vulkan specification's
// "Fragment Operations" and "The Framebuffer". No lane is ever off: one that is not covered stores
// what it loaded.
#pragma once

#include "raster/view_code.h"
#include "render/code/shader_code.h"

namespace wavekiln::render {

struct Sample {
  Term index;  ///< In a plane of the tile buffer.
  Term covered;
  Term depth;
};

class AttachmentCode {
 public:
  AttachmentCode(ir::Builder& builder, const FragmentState& state,
                 const Parameters<FragmentConstants>& draw, const Parameters<FragmentCall>& call)
      : builder_(builder), state_(state), draw_(draw), call_(call) {}

  /// Only the comparison; nothing is written.
  [[nodiscard]] Term passes_depth(const Sample& sample) const;
  /// The bounds, stencil and depth tests, with their writes. Gives whether it is still covered.
  /// A shader may have set the stencil's reference.
  [[nodiscard]] Term test(const Sample& sample, Term is_back, std::optional<Term> reference) const;
  /// Both colours are four u32.
  void write_color(unsigned index, const Sample& sample, const Terms& color,
                   const Terms& second) const;

 private:
  [[nodiscard]] raster::ViewCode plane(unsigned index, const raster::Format& format) const;
  /// As it lies in memory, in a type that compares as depths do.
  [[nodiscard]] Term encoded_depth(Term depth) const;
  [[nodiscard]] Term stored_depth(Term index) const;
  [[nodiscard]] Terms blended(const ColorState& target, Terms source, Terms second,
                              const Terms& old) const;

  ir::Builder& builder_;
  const FragmentState& state_;
  const Parameters<FragmentConstants>& draw_;
  const Parameters<FragmentCall>& call_;
};

}  // namespace wavekiln::render
