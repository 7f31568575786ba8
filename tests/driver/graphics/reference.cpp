// Follows the specification's "Fragment Operations", "The Framebuffer" and "Fixed-Point Data
// Conversions".
#include "driver/graphics/reference.h"

#include <bit>
#include <cmath>

namespace wavekiln::test {
namespace {

bool is_float(Channel channel) {
  return channel.kind == Kind::sfloat || channel.kind == Kind::ufloat;
}

double largest_code(Channel channel) {
  return static_cast<double>((1ULL << (channel.bits - (channel.kind == Kind::snorm ? 1 : 0))) - 1);
}

Range within(Channel channel, Range value) {
  if (is_float(channel) || channel.kind == Kind::uint) return value;
  return value.clamped(channel.kind == Kind::snorm ? -1 : 0, 1);
}

/// Not yet rounded.
double code_of(Channel channel, double value) {
  if (channel.kind == Kind::uint) return value;
  if (channel.kind == Kind::srgb)
    value = value <= 0.0031308 ? 12.92 * value : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
  return value * largest_code(channel);
}

double value_of(Channel channel, double code) {
  if (channel.kind == Kind::uint) return code;
  const double value = code / largest_code(channel);
  if (channel.kind != Kind::srgb) return value;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

/// What a channel may hold after a write. A fixed-point one rounds to nearest, from `slack` steps
/// around; a float may round either way.
Range stored(Channel channel, Range value, double slack = 0.1) {
  if (channel.kind == Kind::uint || channel.bits == 0) return value;
  if (is_float(channel)) {
    if (value.magnitude() > 6e4) return Range::anything();
    if (channel.bits == 32) return value;
    const int mantissa = channel.kind == Kind::sfloat ? 10 : channel.bits - 5;
    value = value.widened(std::ldexp(std::max(value.magnitude(), 0x1p-14), -mantissa));
    return channel.kind == Kind::ufloat ? value.clamped(0, 1e30) : value;
  }
  if (channel.bits == 24) slack = 1;  // A float has no bits to spare for these.
  value = within(channel, value);
  const auto rounded = [&](double end, double by) {
    const bool is_exact = slack <= 1 && value.low == value.high && (end == 0 || end == 1);
    return is_exact ? end : value_of(channel, std::round(code_of(channel, end) + by));
  };
  return within(channel, {rounded(value.low, -slack), rounded(value.high, slack)});
}

bool holds(Channel channel, Range allowed, double found) {
  if (channel.bits == 0 || allowed.magnitude() >= 1e30) return true;
  if (!is_float(channel)) found = value_of(channel, std::round(code_of(channel, found)));
  return allowed.low - 1e-12 <= found && found <= allowed.high + 1e-12;
}

Answer compare(VkCompareOp op, Range a, Range b) {
  // The bits of the enumeration stand for less, equal and greater.
  const unsigned possible = (a.low < b.high ? 1 : 0) |
                            (a.low <= b.high && b.low <= a.high ? 2 : 0) | (a.high > b.low ? 4 : 0);
  if ((possible & op) == 0) return Answer::no;
  return (possible & op) == possible ? Answer::yes : Answer::open;
}

unsigned stencil_after(VkStencilOp op, unsigned old, unsigned reference) {
  switch (op) {
    case VK_STENCIL_OP_KEEP: return old;
    case VK_STENCIL_OP_ZERO: return 0;
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return old == 255 ? old : old + 1;
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return old == 0 ? old : old - 1;
    case VK_STENCIL_OP_INVERT: return ~old;
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return old + 1;
    default: return old - 1;
  }
}

std::uint32_t logic(VkLogicOp op, std::uint32_t s, std::uint32_t d) {
  const std::array results{0U,       s & d,    s & ~d, s,      ~s & d, d,      s ^ d,    s | d,
                           ~(s | d), ~(s ^ d), ~d,     s | ~d, ~s,     ~s | d, ~(s & d), ~0U};
  return results.at(op);
}

Range combined(VkLogicOp op, Channel channel, Range source, Range old) {
  if (source.low != source.high || old.low != old.high) return within(channel, Range::anything());
  const auto bits = [&](Range value) { return std::llround(code_of(channel, value.low)); };
  return value_of(channel, logic(op, bits(source), bits(old)) & ~0U >> (32 - channel.bits));
}

Range lesser(Range a, Range b) { return {std::min(a.low, b.low), std::min(a.high, b.high)}; }

struct Blend {
  Color source;
  Color second;
  Color target;
  Color constant;

  [[nodiscard]] Range factor(VkBlendFactor which, std::size_t c) const {
    switch (which) {
      case VK_BLEND_FACTOR_ZERO: return 0;
      case VK_BLEND_FACTOR_ONE: return 1;
      case VK_BLEND_FACTOR_SRC_COLOR: return source[c];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC_COLOR: return 1 - source[c];
      case VK_BLEND_FACTOR_DST_COLOR: return target[c];
      case VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR: return 1 - target[c];
      case VK_BLEND_FACTOR_SRC_ALPHA: return source[3];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA: return 1 - source[3];
      case VK_BLEND_FACTOR_DST_ALPHA: return target[3];
      case VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA: return 1 - target[3];
      case VK_BLEND_FACTOR_CONSTANT_COLOR: return constant[c];
      case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_COLOR: return 1 - constant[c];
      case VK_BLEND_FACTOR_CONSTANT_ALPHA: return constant[3];
      case VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA: return 1 - constant[3];
      case VK_BLEND_FACTOR_SRC_ALPHA_SATURATE: return c == 3 ? 1 : lesser(source[3], 1 - target[3]);
      case VK_BLEND_FACTOR_SRC1_COLOR: return second[c];
      case VK_BLEND_FACTOR_ONE_MINUS_SRC1_COLOR: return 1 - second[c];
      case VK_BLEND_FACTOR_SRC1_ALPHA: return second[3];
      default: return 1 - second[3];
    }
  }

  [[nodiscard]] Range result(const VkPipelineColorBlendAttachmentState& how, Channel channel,
                             std::size_t c) const {
    const bool is_alpha = c == 3;
    const VkBlendOp op = is_alpha ? how.alphaBlendOp : how.colorBlendOp;
    // What may be an infinity or a NaN spoils all that it touches.
    for (const Range& operand : {source[c], source[3], second[c], target[c], target[3]}) {
      if (operand.magnitude() >= 1e30) return Range::anything();
    }
    if (op == VK_BLEND_OP_MIN) return lesser(source[c], target[c]);
    if (op == VK_BLEND_OP_MAX) return 0 - lesser(0 - source[c], 0 - target[c]);
    const auto term = [&](Range value, VkBlendFactor which) {
      const Range product = value * within(channel, factor(which, c));
      return product.widened((value.magnitude() + product.magnitude()) * 0x1p-22);
    };
    const Range s = term(source[c], is_alpha ? how.srcAlphaBlendFactor : how.srcColorBlendFactor);
    const Range d = term(target[c], is_alpha ? how.dstAlphaBlendFactor : how.dstColorBlendFactor);
    return op == VK_BLEND_OP_ADD ? s + d : op == VK_BLEND_OP_SUBTRACT ? s - d : d - s;
  }
};

Range bias_of(const State& state, const Shape& shape, Channel format, double scale, double offset) {
  const Plane plane = shape.depth() * scale;
  // What is left of a clipped triangle has rounded corners, and so a slope of its own.
  const bool is_cut = shape.exact_edges.empty();
  Range slope(std::max(std::abs(plane.x), std::abs(plane.y)), std::hypot(plane.x, plane.y));
  slope = slope * (is_cut ? Range(0.9, 1.1) : Range(0.99, 1.01));
  Range step(1 / largest_code(format), std::ldexp(2, -format.bits));
  if (is_float(format)) {
    double farthest = 0;
    for (const Shape::Corner& corner : shape.corners) {
      const double w = corner.position[3];
      farthest =
          std::max(farthest, w > 0 ? std::abs(offset + scale * corner.position[2] / w) : 1e30);
    }
    if (state.clips_depth.value_or(!state.clamps_depth)) farthest = std::min(farthest, 1.0);
    step = std::ldexp(1, std::ilogb(farthest) - 23);
    if (is_cut) step.low = 0;
  }
  const auto [constant, clamp, factor] = state.bias;
  return (slope * factor + step * constant)
      .clamped(clamp < 0 ? clamp : -1e30, clamp > 0 ? clamp : 1e30);
}

testing::AssertionResult is_resolved(const Channels& format, bool averages, const Picture& samples,
                                     const Picture& resolved) {
  for (std::size_t i = 0; i < resolved.texels.size(); ++i) {
    for (std::size_t c = 0; c < 4 && format[c].bits != 0; ++c) {
      Range allowed = samples.texels[4 * i][c];
      if (averages) {
        Range mean = 0;
        for (std::size_t s = 0; s < 4; ++s) {
          const double value = samples.texels[4 * i + s][c];
          mean = mean + Range(value / 4).widened(std::abs(value) * 0x1p-22);
        }
        allowed = std::isfinite(mean.low) ? stored(format[c], mean, 0.49) : Range::anything();
      }
      const double found = resolved.texels[i][c];
      if (averages ? holds(format[c], allowed, found) : found == allowed.low) continue;
      return testing::AssertionFailure()
             << "channel " << c << " of " << resolved.place_of(i) << " is resolved to " << found
             << ", not to between " << allowed.low << " and " << allowed.high;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace

Reference::Reference(const Scene& scene)
    : attachments_(scene.attachments), depth_(depth_of(attachments_.depth_stencil)) {
  Sample cleared{.stencil = static_cast<std::uint8_t>(attachments_.clear_depth_stencil.stencil)};
  cleared.depth = attachments_.clear_depth_stencil.depth;
  for (const VkFormat format : attachments_.colors) {
    const Channels channels = formats_.emplace_back(channels_of(format));
    Color& color = cleared.colors.emplace_back(Color{0, 0, 0, 1});
    for (std::size_t c = 0; c < 4 && channels[c].bits != 0; ++c)
      color[c] =
          channels[c].kind == Kind::uint ? 0 : stored(channels[c], attachments_.clear_color[c]);
  }
  samples_.assign(width * height * attachments_.samples, cleared);
  for (int number = 0; const Draw& one : scene.draws) {
    for (const Shape& shape : shapes_of(one)) draw(one, number, shape);
    ++number;
  }
}

void Reference::draw(const Draw& draw, int number, const Shape& shape) {
  const State& state = draw.state;
  const int count = attachments_.samples;
  const Range columns = shape.columns.clamped(0, width);
  const Range rows = shape.rows.clamped(0, height);
  for (int y = static_cast<int>(rows.low); y < rows.high; ++y) {
    for (int x = static_cast<int>(columns.low); x < columns.high; ++x) {
      if (!Place{x, y}.in(state.scissor)) continue;
      std::optional<Color> color;
      for (int s = 0; s < count; ++s) {
        Sample& sample = samples_[(y * width + x) * count + s];
        const double column = x + (count == 1 ? 0.5 : sample_places[s][0]);
        const double row = y + (count == 1 ? 0.5 : sample_places[s][1]);
        if (sample.is_open || (state.sample_mask >> s & 1) == 0) continue;
        Answer passes = shape.covers(column, row);
        if (passes == Answer::yes) {
          const std::optional<Range> depth = depth_at(state, shape, column, row);
          passes = depth ? test(state, shape.is_back, *depth, sample) : Answer::open;
        }
        sample.is_open = passes == Answer::open;
        if (passes != Answer::yes) continue;
        if (!color) color = shape.color_at(x + 0.5, y + 0.5, draw.interpolation, count > 1);
        write(state, *color, shape.flat_color, sample);
        sample.last_draw = number;
      }
    }
  }
}

/// Nothing where it is undefined.
std::optional<Range> Reference::depth_at(const State& state, const Shape& shape, double x,
                                         double y) const {
  if (depth_.bits == 0 || !state.tests_depth) return 0;
  const double near = state.viewport.minDepth;
  const double far = state.viewport.maxDepth;
  const double scale = state.depth_from_minus_one ? (far - near) / 2 : far - near;
  const double offset = state.depth_from_minus_one ? (far + near) / 2 : near;
  Range depth = shape.depth_at(x, y) * scale + offset;
  if (state.biases_depth && shape.corners.size() == 3)
    depth = depth + bias_of(state, shape, depth_, scale, offset);
  if (state.clamps_depth) depth = depth.clamped(std::min(near, far), std::max(near, far));
  if (depth.low < 0 || depth.high > 1) return std::nullopt;
  return depth;
}

Answer Reference::test(const State& state, bool is_back, Range depth, Sample& sample) const {
  const Range held = stored(depth_, sample.depth);
  if (depth_.bits != 0 && state.tests_bounds) {
    const auto bound = [&](float value) { return Range(value).widened(0x1p-16); };
    const Answer inside =
        std::min(compare(VK_COMPARE_OP_GREATER_OR_EQUAL, held, bound(state.bounds[0])),
                 compare(VK_COMPARE_OP_LESS_OR_EQUAL, held, bound(state.bounds[1])));
    if (inside != Answer::yes) return inside;
  }
  const bool tests_depth = depth_.bits != 0 && state.tests_depth;
  // However one value is rounded, it is rounded the same way twice.
  const bool is_same = compare(VK_COMPARE_OP_EQUAL, depth, sample.depth) == Answer::yes;
  Answer passes = !tests_depth ? Answer::yes
                  : is_same    ? compare(state.depth_comparison, 0, 0)
                               : compare(state.depth_comparison, stored(depth_, depth), held);
  if (has_stencil(attachments_.depth_stencil) && state.tests_stencil) {
    const VkStencilOpState& face = is_back ? state.back : state.front;
    const unsigned mask = face.compareMask & 255;
    VkStencilOp op = passes == Answer::yes ? face.passOp : face.depthFailOp;
    if (compare(face.compareOp, face.reference & mask, sample.stencil & mask) == Answer::no) {
      op = face.failOp;
      passes = Answer::no;
    }
    sample.stencil = (stencil_after(op, sample.stencil, face.reference) & face.writeMask) |
                     (sample.stencil & ~face.writeMask);
  }
  if (passes == Answer::yes && tests_depth && state.writes_depth) sample.depth = depth;
  return passes;
}

void Reference::write(const State& state, const Color& color, const Vec4& flat,
                      Sample& sample) const {
  for (std::size_t target = 0; target < formats_.size(); ++target) {
    const Channels& format = formats_[target];
    // The outputs are those of scene_inputs.glsl.
    Blend blend{.target = sample.colors[target]};
    for (std::size_t c = 0; c < 4; ++c) {
      blend.source[c] = within(format[0], color[(c + target) % 4]);
      blend.second[c] = within(format[0], color[(c + 1) % 4]);
      blend.constant[c] = within(format[0], state.blend_constants[c]);
      if (format[0].kind == Kind::uint)
        blend.source[c] = std::bit_cast<std::uint32_t>(flat[c]) & ~0U >> (32 - format[0].bits);
    }
    const VkPipelineColorBlendAttachmentState how = state.blend_of(target);
    for (std::size_t c = 0; c < 4; ++c) {
      if (format[c].bits == 0 || (how.colorWriteMask >> c & 1) == 0) continue;
      Range& held = sample.colors[target][c];
      if (how.blendEnable == VK_TRUE && !state.logic_op) {
        // Blending needs only the precision of the target.
        held = stored(format[c], blend.result(how, format[0], c), 1.01);
      } else if (state.logic_op && !is_float(format[0]) && format[0].kind != Kind::srgb) {
        held = combined(*state.logic_op, format[c], stored(format[c], blend.source[c]), held);
      } else {
        held = stored(format[c], blend.source[c]);
      }
    }
  }
}

testing::AssertionResult Reference::allows(const std::vector<Picture>& pictures) const {
  std::vector<Channels> formats = formats_;
  if (depth_.bits != 0) formats.push_back({depth_});
  if (has_stencil(attachments_.depth_stencil)) formats.push_back({Channel{Kind::uint, 8}});
  testing::AssertionResult failure = testing::AssertionFailure();
  bool fails = false;
  for (std::size_t p = 0; p < formats.size(); ++p) {
    const Channels& format = formats[p];
    const bool is_color = p < formats_.size();
    int wrong = 0;
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      const Sample& sample = samples_[i];
      const Range other =
          format[0].kind == Kind::uint ? sample.stencil : stored(depth_, sample.depth);
      for (std::size_t c = 0; c < 4 && !sample.is_open; ++c) {
        const Range allowed = is_color ? sample.colors[p][c] : other;
        const double found = pictures.at(p).texels[i][c];
        if (holds(format[c], allowed, found) || wrong++ > 0) continue;
        failure << "\nin attachment " << p << ", channel " << c << " of " << pictures[p].place_of(i)
                << " is " << found << ", not between " << allowed.low << " and " << allowed.high
                << ", after draw " << sample.last_draw;
      }
    }
    if (wrong > 0) failure << "; " << wrong << " values are wrong";
    fails |= wrong > 0;
    if (!attachments_.resolves) continue;
    const testing::AssertionResult resolved =
        is_resolved(format, is_color && format[0].kind != Kind::uint, pictures[p],
                    pictures.at(formats.size() + p));
    if (!resolved) failure << "\nin attachment " << p << ", " << resolved.message();
    fails |= !resolved;
  }
  return fails ? failure : testing::AssertionSuccess();
}

double Reference::share_drawn() const {
  const auto is_drawn = [](const Sample& one) { return one.last_draw >= 0 && !one.is_open; };
  return 1.0 * std::ranges::count_if(samples_, is_drawn) / samples_.size();
}

double Reference::share_vague() const {
  const auto is_vague = [](const Sample& one) {
    const Range& first = one.colors[0][0];
    return one.is_open || first.high - first.low > std::max(first.magnitude(), 1.0) / 32;
  };
  return 1.0 * std::ranges::count_if(samples_, is_vague) / samples_.size();
}

}  // namespace wavekiln::test
