// Vertices in view lie on the grid of subpixels, so that no choice of rounding moves them, and
// often on that of the samples, so that edges run through samples.
#include "driver/graphics/scene.h"

#include <cmath>

#include "driver/graphics/picture.h"

namespace wavekiln::test {
namespace {

constexpr VkFormat first_formats[]{VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB,
                                   VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_B8G8R8A8_UNORM,
                                   VK_FORMAT_R16G16B16A16_SFLOAT};
constexpr VkFormat second_formats[]{VK_FORMAT_R8_UNORM,
                                    VK_FORMAT_A2B10G10R10_UNORM_PACK32,
                                    VK_FORMAT_R5G6B5_UNORM_PACK16,
                                    VK_FORMAT_R8G8B8A8_SNORM,
                                    VK_FORMAT_R16G16_SFLOAT,
                                    VK_FORMAT_R16G16B16A16_UNORM,
                                    VK_FORMAT_B10G11R11_UFLOAT_PACK32,
                                    VK_FORMAT_R8G8_UNORM,
                                    VK_FORMAT_B4G4R4A4_UNORM_PACK16,
                                    VK_FORMAT_R32_SFLOAT,
                                    VK_FORMAT_A1R5G5B5_UNORM_PACK16};
constexpr VkFormat integer_formats[]{VK_FORMAT_R32_UINT, VK_FORMAT_R8G8B8A8_UINT,
                                     VK_FORMAT_R16_UINT, VK_FORMAT_R32G32_UINT,
                                     VK_FORMAT_R32G32B32A32_UINT};
constexpr VkFormat depth_formats[]{
    VK_FORMAT_D16_UNORM,          VK_FORMAT_D24_UNORM_S8_UINT,   VK_FORMAT_D32_SFLOAT,
    VK_FORMAT_D32_SFLOAT_S8_UINT, VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_S8_UINT,
    VK_FORMAT_UNDEFINED};

/// How a draw's vertices are spread.
struct Spread {
  unsigned count = 0;
  double reach = 0;      ///< In pixels, around a centre that moves about.
  double step = 0x1p-8;  ///< Of the grid.
  bool is_wild = false;  ///< Some lie beyond the clip planes, far away, or behind the eye.
};

unsigned corners_of(VkPrimitiveTopology topology) {
  if (topology == VK_PRIMITIVE_TOPOLOGY_POINT_LIST) return 1;
  return topology <= VK_PRIMITIVE_TOPOLOGY_LINE_STRIP ? 2 : 3;
}

Vertex random_vertex(Random& random, const State& state, const Spread& spread, double x, double y) {
  const auto rarely = [&] { return spread.is_wild && random.one_in(7); };
  const double reach = rarely() ? random.pick({500.0, 1e5}) : spread.reach;
  x = random.between(x - reach, x + reach, spread.step);
  y = random.between(y - reach, y + reach, spread.step);
  double z = rarely() ? random.between(-1, 2) : random.between(0.1, 0.9);
  if (state.depth_from_minus_one) z = 2 * z - 1;
  const double w = random.between(0.5, 3);
  Vertex vertex{at(x, y, z, w, state.viewport), random.color()};
  if (rarely()) vertex.position[2] = vertex.position[3] = -random.between(0.1, 1);
  if (vertex.position[3] < 0) vertex.position[2] -= 0.5F;
  vertex.point_size = random.between(1, 1 + spread.reach / 2, 2 * spread.step);
  if (!spread.is_wild) return vertex;
  for (float& distance : vertex.clip_distances) distance = random.between(-0.3, 1);
  vertex.cull_distance = random.between(-1, 1);
  return vertex;
}

Vertices random_vertices(Random& random, const State& state, const Spread& spread) {
  const VkViewport& view = state.viewport;
  const double left = std::max(view.x, 0.F) + spread.reach / 2;
  const double right = std::min<double>(view.x + view.width, width) - spread.reach / 2;
  const double top = std::max(std::min(view.y, view.y + view.height), 0.F) + spread.reach / 2;
  const double bottom =
      std::min<double>(std::max(view.y, view.y + view.height), height) - spread.reach / 2;
  // A fan stays around its first vertex.
  const double stride = state.topology == VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN ? 0 : 2 * spread.reach;
  double x = random.between(left, right);
  double y = random.between(top, bottom);
  Vertices vertices;
  while (vertices.size() < spread.count) {
    if (vertices.size() % corners_of(state.topology) == 0) {
      x = random.between(std::max(left, x - stride), std::min(right, x + stride));
      y = random.between(std::max(top, y - stride), std::min(bottom, y + stride));
    }
    vertices.push_back(random_vertex(random, state, spread, x, y));
  }
  return vertices;
}

void add_indices(Random& random, Draw& draw) {
  const auto count = static_cast<std::uint32_t>(draw.vertices.size());
  draw.index_bytes = count < 200 ? random.pick({1, 2, 4}) : random.pick({2, 4});
  draw.vertex_offset = random.pick({0, 2, -40});
  for (std::uint32_t i = 6; i < count; ++i) {
    if (draw.state.restarts && random.one_in(count < 200 ? 8 : 400)) draw.indices.push_back(~0U);
    // Other steps back would repeat a triangle, and leave its depth test open.
    const std::uint32_t vertex = random.one_in(6) ? i - random.pick({1, 4}) : i;
    draw.indices.push_back(vertex - draw.vertex_offset);
  }
}

VkStencilOpState random_face(Random& random) {
  const auto op = [&] { return static_cast<VkStencilOp>(random.below(8)); };
  return {op(), op(), op(),
          random.one_in(3) ? VK_COMPARE_OP_ALWAYS : static_cast<VkCompareOp>(random.below(8))};
}

/// What a pipeline's code depends on, and the rest of what cannot be dynamic.
State random_pipeline(Random& random, const Attachments& attachments, unsigned corners) {
  State state = scene_state();
  if (random.one_in(2)) state.vertex = "clipping";
  state.topology = corners == 3   ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
                   : corners == 2 ? VK_PRIMITIVE_TOPOLOGY_LINE_LIST
                                  : VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
  state.last_provokes = random.one_in(2);
  state.depth_from_minus_one = random.one_in(4);
  state.clamps_depth = random.one_in(3);
  if (state.clamps_depth && random.one_in(3)) state.clips_depth = true;
  if (attachments.samples > 1 && random.one_in(3)) state.sample_mask = 1 + random.below(14);
  state.tests_depth = !random.one_in(5);
  state.writes_depth = !random.one_in(5);
  state.depth_comparison = random.pick({VK_COMPARE_OP_LESS, VK_COMPARE_OP_LESS_OR_EQUAL,
                                        VK_COMPARE_OP_GREATER, VK_COMPARE_OP_GREATER_OR_EQUAL});
  state.tests_bounds = random.one_in(5);
  state.tests_stencil = !random.one_in(4);
  state.front = random_face(random);
  state.back = random_face(random);
  const auto factor = [&] { return static_cast<VkBlendFactor>(random.below(15)); };
  const auto op = [&] { return static_cast<VkBlendOp>(random.below(5)); };
  for (int target = 0; target < 2; ++target) {
    state.blends.push_back({random.one_in(2), factor(), factor(), op(), factor(), factor(), op(),
                            random.one_in(4) ? random.below(16) : all_channels});
  }
  state.dynamic = {VK_DYNAMIC_STATE_VIEWPORT,
                   VK_DYNAMIC_STATE_SCISSOR,
                   VK_DYNAMIC_STATE_LINE_WIDTH,
                   VK_DYNAMIC_STATE_CULL_MODE,
                   VK_DYNAMIC_STATE_FRONT_FACE,
                   VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY,
                   VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE,
                   VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE,
                   VK_DYNAMIC_STATE_DEPTH_BIAS,
                   VK_DYNAMIC_STATE_DEPTH_BOUNDS,
                   VK_DYNAMIC_STATE_BLEND_CONSTANTS,
                   VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
                   VK_DYNAMIC_STATE_STENCIL_WRITE_MASK,
                   VK_DYNAMIC_STATE_STENCIL_REFERENCE};
  return state;
}

void vary_dynamic_state(Random& random, State& state, const Spread& spread) {
  const auto real = [&](double low, double high, double step) {
    return static_cast<float>(random.between(low, high, step));
  };
  const unsigned corners = corners_of(state.topology);
  if (corners == 2) state.topology = static_cast<VkPrimitiveTopology>(1 + random.below(2));
  if (corners == 3) state.topology = static_cast<VkPrimitiveTopology>(3 + random.below(3));
  VkViewport& view = state.viewport;
  view =
      random.pick({whole_viewport,
                   {-100, -90, 350, 256, 0, 1},
                   {real(-20, 30, 1), real(-20, 10, 1), real(90, 150, 1), real(70, 90, 1), 0, 1}});
  if (random.one_in(3)) view = {view.x, view.y + view.height, view.width, -view.height, 0, 1};
  if (random.one_in(3))
    view = {view.x, view.y, view.width, view.height, real(0.7, 1, 0x1p-20), real(0, 0.3, 0x1p-20)};
  if (random.one_in(3)) {
    state.scissor = {{static_cast<int>(random.below(70)), static_cast<int>(random.below(40))},
                     {20 + random.below(120), 20 + random.below(60)}};
  }
  state.line_width = random.one_in(3) ? 1 : real(1, 1 + spread.reach / 6, 0x1p-7);
  state.culled = random.one_in(2) ? 0 : random.below(4);
  state.front_face = static_cast<VkFrontFace>(random.below(2));
  state.restarts = random.one_in(2);
  state.biases_depth = random.one_in(4);
  state.bias = {real(-100, 100, 1), random.pick({0.F, 0.002F, -0.002F}), real(-0.2, 0.2, 0x1p-8)};
  state.bounds = {real(0, 0.55, 0x1p-20), real(0.62, 1, 0x1p-20)};
  state.blend_constants = random.color();
  for (VkStencilOpState* face : {&state.front, &state.back}) {
    face->compareMask = random.one_in(2) ? ~0U : random.below(256);
    face->writeMask = random.one_in(2) ? ~0U : random.below(256);
    face->reference = random.pick({0U, 1U, 255U, random.below(256)});
  }
}

Draw random_draw(Random& random, const State& state, bool is_long) {
  const unsigned corners = corners_of(state.topology);
  Spread spread = random.pick<Spread>({{14, 60}, {18, 35}, {60, 12}, {150, 4}});
  if (is_long) spread = {3500 + random.below(4000), 1.5};
  spread.step = random.pick({0x1p-8, 0.125, 0.5});
  spread.is_wild = spread.reach > 20 && !random.one_in(3);
  if (corners < 3 && !is_long) spread.count = std::min(spread.count, 60U);
  Draw draw{state};
  vary_dynamic_state(random, draw.state, spread);
  // Every line has edges of its own to be unsure of, so thousands of them are kept to a band.
  if (is_long && corners == 2) draw.state.scissor = {{0, 56}, {width, 16}};
  draw.interpolation = static_cast<Interpolation>(random.below(3));
  draw.vertices = random_vertices(random, draw.state, spread);
  if (!random.one_in(3)) add_indices(random, draw);
  draw.first = random.below(3);
  draw.first_instance = random.below(2);
  draw.shifts.resize(draw.first_instance + (random.one_in(3) ? 2 : 1));
  const VkViewport& view = draw.state.viewport;
  for (Vec4& shift : draw.shifts) {
    shift[0] = random.between(-8, 8, 0.5) * 2 / view.width;
    shift[1] = random.between(-8, 8, 0.5) * 2 / view.height;
    shift[2] = random.between(-0.03, 0.03);
  }
  return draw;
}

}  // namespace

double Random::between(double low, double high, double step) {
  return std::floor(between(low, high) / step) * step;
}

Vec4 Random::color() {
  Vec4 color{};
  for (float& channel : color) channel = (static_cast<float>(below(316)) - 30) / 255;
  return color;
}

State scene_state() {
  return {.vertex = "scene",
          .fragment = "scene",
          .streams = {{}, {sizeof(Vec4), 1}},
          .attributes = {{0}, {16}, {32}, {0, 1}}};
}

Draw random_triangles(Random& random, const State& state) {
  Draw draw{.state = state, .interpolation = Interpolation::flat};
  draw.state.viewport = {-128, -128, 512, 512, 0, 1};
  draw.vertices = random_vertices(random, draw.state, {120, 40});
  return draw;
}

Scene random_scene(unsigned seed) {
  Random random(seed);
  const auto in_turn = [&](const auto& formats) { return formats[seed % std::size(formats)]; };
  Scene scene{{.colors = {in_turn(first_formats), in_turn(second_formats),
                          integer_formats[seed / 2 % std::size(integer_formats)]},
               .depth_stencil = in_turn(depth_formats),
               .samples = seed % 3 == 2 ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT,
               .resolves = seed % 3 == 2,
               .clear_color = random.color(),
               .clear_depth_stencil = {0.6F, random.pick({0U, 1U, 254U, 255U})}}};
  for (const unsigned corners : {3U, 1 + seed % 2 + (seed % 8 == 7 ? 1 : 0), 3U}) {
    const State state = random_pipeline(random, scene.attachments, corners);
    for (int i = 0; i < 4; ++i) {
      scene.draws.push_back(random_draw(random, state, seed % 4 == seed / 4 % 4 && i == 1));
      scene.draws.back().keeps_pipeline = i > 0;
    }
  }
  return scene;
}

}  // namespace wavekiln::test
