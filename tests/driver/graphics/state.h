// What the tests draw, and with what state: plain values, for the device and the reference alike.
#pragma once

#include <vulkan/vulkan.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace wavekiln::test {

using Vec4 = std::array<float, 4>;

/// Of every target: three tiles by two, and no whole number of blocks.
inline constexpr int width = 137;
inline constexpr int height = 75;
inline constexpr VkRect2D everywhere{{0, 0}, {width, height}};
inline constexpr VkViewport whole_viewport{0, 0, width, height, 0, 1};
inline constexpr VkColorComponentFlags all_channels = 15;

/// The specification's standard locations of four samples.
inline constexpr double sample_places[4][2]{
    {0.375, 0.125}, {0.875, 0.375}, {0.125, 0.625}, {0.625, 0.875}};

struct Vertex {
  Vec4 position{};
  Vec4 color{1, 1, 1, 1};
  float point_size = 1;
  std::array<float, 2> clip_distances{1, 1};
  float cull_distance = 1;
};
using Vertices = std::vector<Vertex>;

/// A vertex binding.
struct Stream {
  std::uint32_t stride = sizeof(Vertex);
  std::optional<std::uint32_t> divisor;  ///< It advances by instances if it has one.
};

struct Attribute {
  std::uint32_t offset = 0;
  std::uint32_t binding = 0;
  VkFormat format = VK_FORMAT_R32G32B32A32_SFLOAT;
};

struct DepthBias {
  float constant = 0;
  float clamp = 0;
  float slope = 0;
};

struct State {
  std::string vertex = "plain";
  std::string fragment = "plain";  ///< Empty for none.
  std::vector<Stream> streams{{}};
  std::vector<Attribute> attributes{{0}, {16}, {32}};  ///< By location.

  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool restarts = false;
  bool last_provokes = false;
  VkViewport viewport = whole_viewport;
  VkRect2D scissor = everywhere;
  bool depth_from_minus_one = false;
  bool clamps_depth = false;
  std::optional<bool> clips_depth;

  bool discards = false;
  VkPolygonMode polygon_mode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags culled = VK_CULL_MODE_NONE;
  VkFrontFace front_face = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  float line_width = 1;
  VkLineRasterizationMode line_mode = VK_LINE_RASTERIZATION_MODE_RECTANGULAR;
  bool biases_depth = false;
  DepthBias bias;

  bool shades_samples = false;
  VkSampleMask sample_mask = ~0U;
  bool alpha_to_coverage = false;
  bool alpha_to_one = false;

  bool tests_depth = false;
  bool writes_depth = true;
  VkCompareOp depth_comparison = VK_COMPARE_OP_LESS;
  bool tests_bounds = false;
  std::array<float, 2> bounds{0, 1};
  bool tests_stencil = false;
  VkStencilOpState front{};
  VkStencilOpState back{};

  std::optional<VkLogicOp> logic_op;
  /// Targets beyond these are simply written.
  std::vector<VkPipelineColorBlendAttachmentState> blends;
  Vec4 blend_constants{};

  std::vector<VkDynamicState> dynamic;

  [[nodiscard]] VkPipelineColorBlendAttachmentState blend_of(std::size_t target) const {
    if (target < blends.size()) return blends[target];
    return {.colorWriteMask = all_channels};
  }
};

/// The attachments of a rendering, and what they are cleared to.
struct Attachments {
  std::vector<VkFormat> colors{VK_FORMAT_R32G32B32A32_SFLOAT};
  VkFormat depth_stencil = VK_FORMAT_UNDEFINED;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  bool resolves = false;
  std::uint32_t layers = 1;
  std::uint32_t views = 0;
  Vec4 clear_color{};  ///< Integers are cleared to zero.
  VkClearDepthStencilValue clear_depth_stencil{1, 0};
};

inline constexpr VkPipelineColorBlendAttachmentState additive{
    VK_TRUE,         VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE,
    VK_BLEND_OP_ADD, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE,
    VK_BLEND_OP_ADD, all_channels};

/// The clip coordinates that a viewport takes to a place in pixels.
inline Vec4 at(double x, double y, double z = 0.5, double w = 1,
               const VkViewport& viewport = whole_viewport) {
  return {static_cast<float>((2 * (x - viewport.x) / viewport.width - 1) * w),
          static_cast<float>((2 * (y - viewport.y) / viewport.height - 1) * w),
          static_cast<float>(z * w), static_cast<float>(w)};
}

/// Two triangles, which run clockwise on the screen.
inline Vertices rectangle(const VkRect2D& pixels, const Vec4& color = {1, 1, 1, 1},
                          double z = 0.5) {
  Vertices vertices;
  for (const unsigned corner : {0, 1, 2, 2, 1, 3}) {
    vertices.push_back({at(pixels.offset.x + 1.0 * (corner % 2 * pixels.extent.width),
                           pixels.offset.y + 1.0 * ((corner >> 1) * pixels.extent.height), z),
                        color});
  }
  return vertices;
}

inline Vertices operator+(Vertices first, const Vertices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace wavekiln::test
