// The plain scalar rasterizer that the driver's is held to: a sample at a time, in doubles and
// 64-bit integers, from the Vulkan specification. Where that allows several values it keeps their
// range.
#pragma once

#include "driver/graphics/shapes.h"

namespace wavekiln::test {

class Reference {
 public:
  explicit Reference(const Scene& scene);

  /// Takes the pictures in the order of `Graphics::read_all`.
  [[nodiscard]] testing::AssertionResult allows(const std::vector<Picture>& pictures) const;

  // Shares of all samples, which show that a comparison means something.

  /// Those that a fragment was written to, and that are not left open.
  [[nodiscard]] double share_drawn() const;
  /// Those left open, or with a first colour that is known no better than to a 32nd.
  [[nodiscard]] double share_vague() const;

 private:
  struct Sample {
    std::vector<Color> colors;
    Range depth;  ///< Before it is rounded to the format.
    std::uint8_t stencil = 0;
    int last_draw = -1;    ///< That wrote to it.
    bool is_open = false;  ///< Its coverage or a test was, so nothing is known of it.
  };

  void draw(const Draw& draw, int number, const Shape& shape);
  [[nodiscard]] std::optional<Range> depth_at(const State& state, const Shape& shape, double x,
                                              double y) const;
  Answer test(const State& state, bool is_back, Range depth, Sample& sample) const;
  void write(const State& state, const Color& color, const Vec4& flat, Sample& sample) const;

  Attachments attachments_;
  std::vector<Channels> formats_;
  Channel depth_;
  std::vector<Sample> samples_;
};

}  // namespace wavekiln::test
