// Follows the specification's "Drawing", "Fixed-Function Vertex Post-Processing" and
// "Rasterization". Triangles are never cut: each sample is tested against the clip planes where its
// ray meets them.
#include "driver/graphics/shapes.h"

#include <cmath>

namespace wavekiln::test {
namespace {

constexpr double subpixel = 0x1p-8;
/// What a few operations on floats may lose, relative to their operands.
constexpr double rounding = 0x1p-20;

using Corner = Shape::Corner;
using Indices = std::vector<std::uint32_t>;

/// The vertices of each primitive in a run with no restart, and which of them is the last
/// provoking.
struct Primitive {
  Indices vertices;
  std::size_t last;
};

void assemble(VkPrimitiveTopology topology, const Indices& v, std::vector<Primitive>& all) {
  for (std::size_t i = 0; i < v.size(); ++i) {
    const auto has = [&](std::size_t index) { return index < v.size(); };
    switch (topology) {
      case VK_PRIMITIVE_TOPOLOGY_POINT_LIST: all.push_back({{v[i]}, 0}); break;
      case VK_PRIMITIVE_TOPOLOGY_LINE_LIST:
        if (has(2 * i + 1)) all.push_back({{v[2 * i], v[2 * i + 1]}, 1});
        break;
      case VK_PRIMITIVE_TOPOLOGY_LINE_STRIP:
        if (has(i + 1)) all.push_back({{v[i], v[i + 1]}, 1});
        break;
      case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST:
        if (has(3 * i + 2)) all.push_back({{v[3 * i], v[3 * i + 1], v[3 * i + 2]}, 2});
        break;
      case VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP:
        if (has(i + 2)) all.push_back({{v[i], v[i + 1 + i % 2], v[i + 2 - i % 2]}, 2 - i % 2});
        break;
      default:
        if (has(i + 2)) all.push_back({{v[i + 1], v[i + 2], v[0]}, 1});
    }
  }
}

std::vector<Primitive> primitives_of(const Draw& draw) {
  std::vector<Primitive> all;
  Indices run;
  const bool indexed = !draw.indices.empty();
  for (std::size_t i = draw.first; i < (indexed ? draw.indices.size() : draw.vertices.size());
       ++i) {
    if (indexed && draw.indices[i] == ~0U) {
      assemble(draw.state.topology, run, all);
      run.clear();
    } else {
      run.push_back(indexed ? draw.indices[i] + draw.vertex_offset : i);
    }
  }
  assemble(draw.state.topology, run, all);
  return all;
}

/// From each plane that bounds the clip volume. Negative outside.
std::vector<double> distances_of(const Corner& corner, const State& state) {
  const auto [x, y, z, w] = corner.position;
  std::vector distances{w + x, w - x, w + y, w - y};
  if (state.clips_depth.value_or(!state.clamps_depth))
    distances.insert(distances.end(), {state.depth_from_minus_one ? w + z : z, w - z});
  if (state.vertex == "clipping") {
    for (const float distance : corner.vertex.clip_distances) distances.push_back(distance);
  }
  return distances;
}

/// How far inside the clip volume, relative to its size there.
double depth_inside(const Corner& corner, const State& state) {
  return std::ranges::min(distances_of(corner, state)) / std::abs(corner.position[3]);
}

/// Framebuffer coordinates times w, and w.
std::array<double, 3> homogeneous(const std::array<double, 4>& clip, const VkViewport& view) {
  const double w = clip[3];
  return {view.width / 2 * (clip[0] + w) + view.x * w, view.height / 2 * (clip[1] + w) + view.y * w,
          w};
}

std::array<std::int64_t, 2> snapped(const Corner& corner, const VkViewport& view) {
  const auto [x, y, w] = homogeneous(corner.position, view);
  return {std::llround(x / w / subpixel), std::llround(y / w / subpixel)};
}

void bound(Shape& shape, const VkViewport& view, double margin) {
  Range columns(1e30, -1e30);
  Range rows = columns;
  for (const Corner& corner : shape.corners) {
    const auto [x, y, w] = homogeneous(corner.position, view);
    if (w <= 0) return;
    columns = {std::min(columns.low, x / w), std::max(columns.high, x / w)};
    rows = {std::min(rows.low, y / w), std::max(rows.high, y / w)};
  }
  shape.columns = columns.widened(margin + 1);
  shape.rows = rows.widened(margin + 1);
}

bool make_point(Shape& shape, const State& state) {
  Corner& corner = shape.corners[0];
  const double inside = depth_inside(corner, state);
  if (inside < -rounding) return false;
  if (inside < rounding) shape.rounded_edges.emplace_back();  // Zero everywhere, so all is open.
  const auto [x, y] = snapped(corner, state.viewport);
  const std::int64_t half = std::llround(corner.vertex.point_size / 2 / subpixel);
  shape.exact_edges = {
      {1, 0, half - x}, {-1, 0, x + half - 1}, {0, 1, half - y}, {0, -1, y + half - 1}};
  corner.weight = {0, 0, 1 / corner.position[3]};
  bound(shape, state.viewport, corner.vertex.point_size / 2);
  return true;
}

bool make_line(Shape& shape, const State& state) {
  std::vector<Corner>& corners = shape.corners;
  const std::vector from = distances_of(corners[0], state);
  const std::vector to = distances_of(corners[1], state);
  std::array<double, 2> kept{0, 1};
  for (std::size_t i = 0; i < from.size(); ++i) {
    const double noise = rounding * std::abs(corners[0].position[3]);
    if (std::abs(from[i]) < noise && std::abs(to[i]) < noise) {
      shape.rounded_edges.emplace_back();  // It lies in the plane.
      continue;
    }
    if (from[i] < 0 && to[i] < 0) return false;
    if (from[i] < 0) kept[0] = std::max(kept[0], from[i] / (from[i] - to[i]));
    if (to[i] < 0) kept[1] = std::min(kept[1], from[i] / (from[i] - to[i]));
  }
  std::array<std::array<double, 3>, 2> ends{};
  for (std::size_t end = 0; end < 2; ++end) {
    std::array<double, 4> clip{};
    for (std::size_t i = 0; i < 4; ++i)
      clip[i] = std::lerp(corners[0].position[i], corners[1].position[i], kept[end]);
    const auto [x, y, w] = homogeneous(clip, state.viewport);
    ends[end] = {x / w, y / w, w};
  }
  const double run = ends[1][0] - ends[0][0];
  const double rise = ends[1][1] - ends[0][1];
  const double length = std::hypot(run, rise);
  if (kept[0] >= kept[1] || length < subpixel / 2) return false;

  const Plane one{0, 0, 1};
  const Plane along =
      Plane{run, rise, -run * ends[0][0] - rise * ends[0][1]} * (1 / length / length);
  const Plane across = Plane{-rise, run, rise * ends[0][0] - run * ends[0][1]} * (1 / length);
  const Plane half = one * (state.line_width / 2);
  const std::array shares{one + along * -1, along};
  shape.rounded_edges.insert(shape.rounded_edges.end(),
                             {shares[0], shares[1], half + across, half + across * -1});
  for (std::size_t end = 0; end < 2; ++end) {
    corners[0].weight = corners[0].weight + shares[end] * ((1 - kept[end]) / ends[end][2]);
    corners[1].weight = corners[1].weight + shares[end] * (kept[end] / ends[end][2]);
  }
  // A rounded end turns the whole rectangle.
  const bool is_cut = kept[0] > 0 || kept[1] < 1;
  shape.play = is_cut ? subpixel * (1 + state.line_width / length) : subpixel / 2 + shape.play;
  bound(shape, state.viewport, state.line_width / 2);
  return true;
}

/// False if it has no area.
bool add_exact_edges(Shape& shape, const VkViewport& view) {
  for (std::size_t i = 0; i < 3; ++i) {
    const auto [x0, y0] = snapped(shape.corners[i], view);
    const auto [x1, y1] = snapped(shape.corners[(i + 1) % 3], view);
    const auto [x2, y2] = snapped(shape.corners[(i + 2) % 3], view);
    std::int64_t a = y0 - y1;
    std::int64_t b = x1 - x0;
    const std::int64_t opposite = a * (x2 - x0) + b * (y2 - y0);
    if (opposite == 0) return false;
    if (opposite < 0) a = -a, b = -b;
    const bool is_left_or_top = a > 0 || (a == 0 && b > 0);
    shape.exact_edges.push_back({a, b, -a * x0 - b * y0 - (is_left_or_top ? 0 : 1)});
  }
  return true;
}

bool make_triangle(Shape& shape, const State& state) {
  // The weights are the inverse of the matrix of the corners.
  std::vector<Corner>& corners = shape.corners;
  for (std::size_t i = 0; i < 3; ++i) {
    const auto a = homogeneous(corners[(i + 1) % 3].position, state.viewport);
    const auto b = homogeneous(corners[(i + 2) % 3].position, state.viewport);
    if (a == b) return false;
    corners[i].weight = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                         a[0] * b[1] - a[1] * b[0]};
  }
  const auto [x, y, w] = homogeneous(corners[0].position, state.viewport);
  const Plane first = corners[0].weight;
  const double determinant = first.x * x + first.y * y + first.constant * w;
  if (determinant == 0) return false;
  for (Corner& corner : corners) corner.weight = corner.weight * (1 / determinant);
  // The specification's area has the opposite sign.
  shape.is_back = (determinant < 0) != (state.front_face == VK_FRONT_FACE_COUNTER_CLOCKWISE);
  if ((state.culled & (shape.is_back ? VK_CULL_MODE_BACK_BIT : VK_CULL_MODE_FRONT_BIT)) != 0)
    return false;
  bound(shape, state.viewport, 0);
  const auto is_inside = [&](const Corner& one) { return depth_inside(one, state) > rounding; };
  if (std::ranges::all_of(corners, is_inside)) return add_exact_edges(shape, state.viewport);

  shape.play = subpixel;
  shape.rounded_edges.resize(distances_of(corners[0], state).size());
  for (const Corner& corner : corners) {
    const std::vector distances = distances_of(corner, state);
    for (std::size_t i = 0; i < distances.size(); ++i)
      shape.rounded_edges[i] = shape.rounded_edges[i] + corner.weight * distances[i];
    shape.rounded_edges.push_back(corner.weight);
  }
  return true;
}

double change_within(const Plane& plane, double play) {
  return (std::abs(plane.x) + std::abs(plane.y)) * play;
}

}  // namespace

Answer Shape::covers(double x, double y) const {
  for (const auto& [a, b, c] : exact_edges) {
    if (a * std::llround(x / subpixel) + b * std::llround(y / subpixel) + c < 0) return Answer::no;
  }
  Answer answer = Answer::yes;
  for (const Plane& edge : rounded_edges) {
    if (edge.at(x, y) < -change_within(edge, play)) return Answer::no;
    if (edge.at(x, y) <= change_within(edge, play)) answer = Answer::open;
  }
  return answer;
}

Plane Shape::depth() const {
  Plane plane;
  for (const Corner& corner : corners) plane = plane + corner.weight * corner.position[2];
  return plane;
}

Range Shape::depth_at(double x, double y) const {
  const Plane plane = depth();
  return Range(plane.at(x, y)).widened(change_within(plane, play) + 2 * rounding);
}

Color Shape::color_at(double x, double y, Interpolation kind, bool multisampled) const {
  if (kind == Interpolation::flat)
    return {flat_color[0], flat_color[1], flat_color[2], flat_color[3]};
  Color color;
  color.fill(Range::anything());
  // A device may cut a clipped triangle into pieces, and reach a pixel's centre from a sliver.
  const bool in_pieces = multisampled && corners.size() == 3 && exact_edges.empty();
  if (in_pieces && covers(x, y) != Answer::yes) return color;
  // The centre may lie outside, where rounded corners move values further.
  const double reach = multisampled && exact_edges.empty() ? 8 * play : play;
  Color found;
  found.fill({1e30, -1e30});
  for (const auto& [across, down] : {std::pair{-1, -1}, {-1, 1}, {1, -1}, {1, 1}}) {
    Texel sum{};
    double total = 0;
    double size = 0;
    for (const Corner& corner : corners) {
      const double weight = corner.weight.at(x + across * reach, y + down * reach) *
                            (kind == Interpolation::linear ? corner.position[3] : 1);
      for (std::size_t c = 0; c < 4; ++c) sum[c] += weight * corner.vertex.color[c];
      total += weight;
      size += std::abs(weight);
    }
    if (total <= 0) return color;
    for (std::size_t c = 0; c < 4; ++c) {
      const Range here = Range(sum[c] / total).widened(4 * rounding * size / total);
      found[c] = {std::min(found[c].low, here.low), std::max(found[c].high, here.high)};
    }
  }
  return found;
}

std::vector<Shape> shapes_of(const Draw& draw) {
  const State& state = draw.state;
  const std::vector<Primitive> primitives = primitives_of(draw);
  std::vector<Shape> shapes;
  for (std::size_t instance = draw.first_instance; instance < draw.shifts.size(); ++instance) {
    for (const auto& [vertices, last] : primitives) {
      Shape shape;
      bool is_culled = state.vertex == "clipping";
      for (const std::uint32_t index : vertices) {
        const Vertex& vertex = draw.vertices.at(index);
        Corner& corner = shape.corners.emplace_back(Corner{{}, vertex});
        for (std::size_t i = 0; i < 4; ++i)
          corner.position[i] =
              vertex.position[i] + 1.0 * draw.shifts[instance][i] * vertex.position[3];
        is_culled &= vertex.cull_distance < 0;
      }
      shape.flat_color = shape.corners[state.last_provokes ? last : 0].vertex.color;
      constexpr std::array makers{make_point, make_line, make_triangle};
      if (!is_culled && makers[vertices.size() - 1](shape, state)) shapes.push_back(shape);
    }
  }
  return shapes;
}

}  // namespace wavekiln::test
