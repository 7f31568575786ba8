// An edge is always cut from its inner end, so two triangles that share it get the same new vertex.
#include "render/clipper.h"

#include <cmath>

#include "render/tile.h"

namespace wavekiln::render {
namespace {

/// Clipping stays so many pixels short of the guard band's end, which leaves room for rounding.
constexpr float margin = 256;
constexpr unsigned first_clip_distance = std::countr_zero(outside::clip_distances);
constexpr unsigned first_cull_distance = std::countr_zero(outside::cull_distances);

/// To the nearest subpixel. Adding this number leaves a float's whole part in its low bits.
std::int32_t snapped(float pixels) {
  constexpr double shift = 0x1.8p52;
  // A NaN takes the lowest value.
  const float inside = std::min<float>(guard_band_high, std::max<float>(guard_band_low, pixels));
  return static_cast<std::int32_t>(
      std::bit_cast<std::int64_t>(double{inside} * (1 << subpixel_bits) + shift));
}

}  // namespace

Clipper::Clipper(Records& records, const VertexLayout& layout, const PrimitiveState& state)
    : records_(records), layout_(layout) {
  const auto& [x, y, width, height, near, far] = state.viewport;
  scale_ = {width / 2, height / 2, state.depth_from_minus_one ? (far - near) / 2 : far - near};
  centre_ = {x + width / 2, y + height / 2, state.depth_from_minus_one ? (near + far) / 2 : near};
  if (state.clips_depth) {
    planes_[0] = {2, 1, state.depth_from_minus_one ? 1.0F : 0.0F};
    planes_[1] = {2, -1, 1};
  }
  for (unsigned axis = 0; axis < 2; ++axis) {
    planes_[2 + 2 * axis] = {axis, scale_[axis], centre_[axis] - (guard_band_low + margin)};
    planes_[3 + 2 * axis] = {axis, -scale_[axis], guard_band_high - margin - centre_[axis]};
    planes_[6 + 2 * axis] = {axis, 1, 1};
    planes_[7 + 2 * axis] = {axis, -1, 1};
  }
}

double Clipper::distance(Vertex vertex, unsigned plane) const {
  if (plane >= first_clip_distance)
    return records_.get(vertex, layout_.clip_distances.first + plane - first_clip_distance);
  const auto& [axis, of_axis, of_w] = planes_[plane];
  return double{of_axis} * records_.get(vertex, word::position + axis) +
         double{of_w} * records_.get(vertex, word::position + 3);
}

void Clipper::project(Vertex vertex) {
  std::array<float, 4> position{};
  std::memcpy(position.data(), records_.data() + vertex + word::position, sizeof position);
  const auto [x, y, z, w] = position;
  const float inverse_w = 1 / w;
  const float column = x * inverse_w * scale_[0] + centre_[0];
  const float row = y * inverse_w * scale_[1] + centre_[1];
  std::uint32_t beyond = 0;
  // Most vertices lie in view, where no plane of ours can cut.
  const bool in_view = std::abs(x) <= w && std::abs(y) <= w && 0 <= z && z <= w && w < HUGE_VALF &&
                       std::min(column, row) >= 0 && std::max(column, row) <= longest_target_side;
  if (!in_view) {
    if (!std::ranges::all_of(position, [](float one) { return std::isfinite(one); }))
      beyond = outside::not_finite;
    for (unsigned plane = 0; plane < planes_.size(); ++plane)
      beyond |= distance(vertex, plane) < 0 ? 1U << plane : 0;
  }
  for (std::uint32_t i = 0; i < layout_.clip_distances.count; ++i) {
    const double clip = distance(vertex, first_clip_distance + i);
    beyond |= std::isnan(clip) ? outside::not_finite
              : clip < 0       ? 1U << (first_clip_distance + i)
                               : 0;
  }
  for (std::uint32_t i = 0; i < layout_.cull_distances.count; ++i) {
    if (records_.get(vertex, layout_.cull_distances.first + i) < 0)
      beyond |= 1U << (first_cull_distance + i);
  }
  // Only the eye itself is inside every plane with no positive w, and it has no place on the
  // screen.
  if (!(w > 0) && (beyond & outside::guard_band) == 0) beyond = outside::not_finite;
  records_.set(vertex, word::x, snapped(column));
  records_.set(vertex, word::y, snapped(row));
  records_.set(vertex, word::depth, z * inverse_w * scale_[2] + centre_[2]);
  records_.set(vertex, word::inverse_w, inverse_w);
  records_.set(vertex, word::outside, beyond);
}

bool Clipper::is_linear(std::uint32_t at) const {
  return layout_.port(at).interpolation == raster::Port::Interpolation::linear;
}

Vertex Clipper::cut(Vertex inside, Vertex beyond, unsigned plane, Vertex first_made) {
  constexpr std::uint32_t w = word::position + 3;
  const double near = distance(inside, plane);
  const double share = near / (near - distance(beyond, plane));
  const Vertex made = records_.add(layout_.size());
  for (std::uint32_t at = word::position; at < layout_.size(); ++at) {
    const auto value = [&](Vertex end) {
      return records_.get(end, at) *
             (end < first_made && is_linear(at) ? double{records_.get(end, w)} : 1);
    };
    records_.set(made, at,
                 static_cast<float>(value(inside) + share * (value(beyond) - value(inside))));
  }
  // Between ends that lie far out, rounding would leave it anywhere.
  if (plane < first_clip_distance) {
    const auto& [axis, of_axis, of_w] = planes_[plane];
    if (of_axis != 0)
      records_.set(made, word::position + axis, -of_w / of_axis * records_.get(made, w));
  }
  project(made);
  return made;
}

Polygon Clipper::clip(std::span<const Vertex> corners, std::uint32_t planes) {
  Polygon polygon;
  if ((planes & outside::not_finite) != 0) return polygon;
  for (const Vertex corner : corners) polygon.corners[polygon.count++] = corner;
  const Vertex first_made = records_.add(0);
  const bool closed = corners.size() > 2;
  for (; planes != 0; planes &= planes - 1) {
    const auto plane = static_cast<unsigned>(std::countr_zero(planes));
    Polygon left;
    const auto keep = [&](Vertex corner) {
      if (left.count < left.corners.size()) left.corners[left.count++] = corner;
    };
    for (std::size_t i = 0; i < polygon.count; ++i) {
      const Vertex from = polygon.corners[i];
      const Vertex to = polygon.corners[(i + 1) % polygon.count];
      const bool starts_inside = distance(from, plane) >= 0;
      if (starts_inside) keep(from);
      if (starts_inside != (distance(to, plane) >= 0) && (closed || i == 0))
        keep(starts_inside ? cut(from, to, plane, first_made) : cut(to, from, plane, first_made));
    }
    polygon = left;
  }
  for (const Vertex corner : polygon.all()) {
    const float w = records_.get(corner, word::position + 3);
    if (!(w > 0)) return {};
    for (std::uint32_t at = word::position; corner >= first_made && at < layout_.size(); ++at) {
      if (is_linear(at)) records_.set(corner, at, records_.get(corner, at) / w);
    }
  }
  return polygon;
}

}  // namespace wavekiln::render
