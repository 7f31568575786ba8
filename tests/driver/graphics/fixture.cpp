// Attachments are read by a compute shader, since Vulkan has no other way to single samples.
#include "driver/graphics/fixture.h"

#include <bit>

#include "driver/graphics/scene.h"

namespace wavekiln::test {
namespace {

constexpr VkShaderStageFlags both_stages =
    VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

bool is_integer(VkFormat format) { return channels_of(format)[0].kind == Kind::uint; }

VkImageAspectFlags aspects_of(VkFormat format) {
  VkImageAspectFlags aspects = 0;
  if (depth_of(format).bits != 0) aspects |= VK_IMAGE_ASPECT_DEPTH_BIT;
  if (has_stencil(format)) aspects |= VK_IMAGE_ASPECT_STENCIL_BIT;
  return aspects != 0 ? aspects : VkImageAspectFlags{VK_IMAGE_ASPECT_COLOR_BIT};
}

}  // namespace

void Graphics::SetUp() {
  VkPhysicalDeviceDepthClipControlFeaturesEXT range{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_CONTROL_FEATURES_EXT};
  VkPhysicalDeviceDepthClipEnableFeaturesEXT clip{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_ENABLE_FEATURES_EXT, &range};
  VkPhysicalDeviceExtendedDynamicState2FeaturesEXT dynamic{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_2_FEATURES_EXT, &clip};
  VkPhysicalDeviceIndexTypeUint8Features bytes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES, &dynamic};
  VkPhysicalDeviceLineRasterizationFeatures lines{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_LINE_RASTERIZATION_FEATURES, &bytes};
  VkPhysicalDevicePrimitiveTopologyListRestartFeaturesEXT restart{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT, &lines};
  VkPhysicalDeviceProvokingVertexFeaturesEXT provoking{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROVOKING_VERTEX_FEATURES_EXT, &restart};
  VkPhysicalDeviceVertexAttributeDivisorFeatures divisors{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES, &provoking};
  VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT input{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT, &divisors};
  VkPhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT loops{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ATTACHMENT_FEEDBACK_LOOP_LAYOUT_FEATURES_EXT, &input};
  device_features = &loops;
  device_extensions.insert(
      device_extensions.end(),
      {"VK_EXT_attachment_feedback_loop_layout", "VK_EXT_depth_clip_control",
       "VK_EXT_depth_clip_enable", "VK_EXT_extended_dynamic_state2", "VK_EXT_index_type_uint8",
       "VK_EXT_line_rasterization", "VK_EXT_load_store_op_none",
       "VK_EXT_primitive_topology_list_restart", "VK_EXT_provoking_vertex",
       "VK_EXT_shader_stencil_export", "VK_EXT_vertex_attribute_divisor",
       "VK_EXT_vertex_input_dynamic_state"});
  open(robust);
  device_features = nullptr;

  constexpr auto pushed = VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT;
  const VkDescriptorSetLayoutBinding bindings[]{
      {results_slot, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, both_stages},
      {texture_slot, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, both_stages},
      {first_input_slot, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1, VK_SHADER_STAGE_FRAGMENT_BIT},
      {second_input_slot, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, 1, VK_SHADER_STAGE_FRAGMENT_BIT}};
  VkDescriptorSetLayout set =
      make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
           {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, pushed, 4, bindings});
  const VkPushConstantRange constants{both_stages, 0, 16};
  shared_layout =
      make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
           {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &constants});
  fetch_layout_ = layout({VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE});
}

Graphics::Target Graphics::target(VkFormat format, VkSampleCountFlagBits samples,
                                  std::uint32_t layers) {
  Image wanted{.format = format, .extent = {width, height, 1}, .layers = layers};
  wanted.samples = samples;
  wanted.aspects = aspects_of(format);
  wanted.usage |= VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  wanted.usage |= wanted.aspects == VK_IMAGE_ASPECT_COLOR_BIT
                      ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT
                      : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  const Image image = make(wanted);
  return {image, view(image, layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D)};
}

Graphics::Frame Graphics::frame(const Attachments& format) {
  Frame made{format};
  const auto add = [&](VkSampleCountFlagBits samples, auto& colors, Target& depth_stencil) {
    for (const VkFormat color : format.colors)
      colors.push_back(target(color, samples, format.layers));
    if (format.depth_stencil != VK_FORMAT_UNDEFINED)
      depth_stencil = target(format.depth_stencil, samples, format.layers);
  };
  add(format.samples, made.colors, made.depth_stencil);
  if (format.resolves)
    add(VK_SAMPLE_COUNT_1_BIT, made.resolved_colors, made.resolved_depth_stencil);
  return made;
}

Picture Graphics::read(const Target& from, VkImageAspectFlags aspect) {
  const Image& image = from.image;
  if (aspect == 0) aspect = 1U << std::countr_zero(image.aspects);
  const bool integers = aspect == VK_IMAGE_ASPECT_STENCIL_BIT || is_integer(image.format);
  const std::string name = std::string(integers ? "fetch_integer" : "fetch_float") +
                           (image.samples > 1 ? "_samples" : "");
  VkPipeline& fetcher = fetchers_[name];
  if (fetcher == VK_NULL_HANDLE) fetcher = pipeline("graphics/" + name + ".comp", fetch_layout_);

  Picture picture{image.samples, std::vector<Texel>(width * height * image.layers * image.samples)};
  const Buffer words = buffer(Words(4 * picture.texels.size()));
  VkDescriptorSet set = storage_set(fetch_layout_, {words.whole()});
  const auto of_aspect = [&](VkImageViewCreateInfo& info) {
    info.subresourceRange.aspectMask = aspect;
  };
  const VkDescriptorImageInfo texels{VK_NULL_HANDLE,
                                     view(image, VK_IMAGE_VIEW_TYPE_2D_ARRAY, of_aspect), general};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 1, 0, 1,
                                   VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,       &texels};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  run([&](VkCommandBuffer commands) {
    bind(commands, fetcher, fetch_layout_, set);
    vkCmdDispatch(commands, (width + 31) / 32, height, image.layers);
  });
  const std::uint32_t* word = words.words.data();
  for (Texel& texel : picture.texels) {
    for (double& value : texel) value = integers ? 1.0 * *word++ : std::bit_cast<float>(*word++);
    if (aspect != VK_IMAGE_ASPECT_COLOR_BIT) texel = red(texel[0]);
  }
  return picture;
}

std::vector<Picture> Graphics::read_all(const Frame& from) {
  std::vector<Picture> pictures;
  const auto add = [&](const std::vector<Target>& colors, const Target& other) {
    for (const Target& color : colors) pictures.push_back(read(color));
    if (depth_of(other.image.format).bits != 0) pictures.push_back(read(other));
    if (has_stencil(other.image.format)) pictures.push_back(read_stencil(other));
  };
  add(from.colors, from.depth_stencil);
  add(from.resolved_colors, from.resolved_depth_stencil);
  return pictures;
}

void Graphics::bind_indices(VkCommandBuffer commands, const Words& indices, unsigned bytes) {
  std::vector<std::uint8_t> narrow;
  for (const std::uint32_t index : indices) {
    for (unsigned byte = 0; byte < bytes; ++byte) narrow.push_back(index >> 8 * byte);
  }
  vkCmdBindIndexBuffer(commands, buffer_of(narrow).handle, 0,
                       bytes == 4   ? VK_INDEX_TYPE_UINT32
                       : bytes == 2 ? VK_INDEX_TYPE_UINT16
                                    : VK_INDEX_TYPE_UINT8);
}

void Graphics::push(VkCommandBuffer commands, const Words& constants) const {
  Words all = constants;
  all.resize(4);
  vkCmdPushConstants(commands, shared_layout, both_stages, 0, 16, all.data());
}

void Graphics::push(VkCommandBuffer commands, const Buffer& results) {
  const VkDescriptorBufferInfo whole = results.whole();
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstBinding = results_slot,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = &whole};
  extension<PFN_vkCmdPushDescriptorSet>("vkCmdPushDescriptorSetKHR")(
      commands, VK_PIPELINE_BIND_POINT_GRAPHICS, shared_layout, 0, 1, &write);
}

void Graphics::push(VkCommandBuffer commands, Slot slot, VkImageView image, VkSampler filter,
                    VkImageLayout layout) {
  const VkDescriptorImageInfo info{filter, image, layout};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstBinding = slot,
                                   .descriptorCount = 1,
                                   .descriptorType = slot == texture_slot
                                                         ? VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
                                                         : VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
                                   .pImageInfo = &info};
  extension<PFN_vkCmdPushDescriptorSet>("vkCmdPushDescriptorSetKHR")(
      commands, VK_PIPELINE_BIND_POINT_GRAPHICS, shared_layout, 0, 1, &write);
}

void Graphics::begin_rendering(VkCommandBuffer commands, const Frame& into,
                               VkRenderingFlags flags) {
  const Attachments& format = into.format;
  const auto info_of = [&](const Target& own, const Target& resolved, bool averages) {
    VkRenderingAttachmentInfo info{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                   nullptr,
                                   own.view,
                                   into.layout,
                                   VK_RESOLVE_MODE_NONE,
                                   resolved.view,
                                   general,
                                   into.load,
                                   into.store};
    if (format.resolves)
      info.resolveMode = averages ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_SAMPLE_ZERO_BIT;
    if (averages) info.clearValue.color = std::bit_cast<VkClearColorValue>(format.clear_color);
    return info;
  };
  std::vector<VkRenderingAttachmentInfo> colors;
  for (std::size_t i = 0; i < into.colors.size(); ++i) {
    colors.push_back(info_of(into.colors[i], format.resolves ? into.resolved_colors[i] : Target{},
                             !is_integer(format.colors[i])));
  }
  VkRenderingAttachmentInfo other = info_of(into.depth_stencil, into.resolved_depth_stencil, false);
  other.clearValue.depthStencil = format.clear_depth_stencil;
  const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                             nullptr,
                             flags,
                             into.area,
                             format.layers,
                             format.views,
                             static_cast<std::uint32_t>(colors.size()),
                             colors.data(),
                             depth_of(format.depth_stencil).bits != 0 ? &other : nullptr,
                             has_stencil(format.depth_stencil) ? &other : nullptr};
  vkCmdBeginRendering(commands, &info);
}

VkCommandBuffer Graphics::record_inside(VkCommandBufferInheritanceInfo outer,
                                        const Recording& work) {
  VkCommandBuffer commands = begin(VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  check(vkResetCommandBuffer(commands, 0));
  outer.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO;
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT |
                                          VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT,
                                      &outer};
  check(vkBeginCommandBuffer(commands, &info));
  work(commands);
  check(vkEndCommandBuffer(commands));
  return commands;
}

void Graphics::draw(VkCommandBuffer commands, const Vertices& vertices) {
  bind_vertices(commands, vertices);
  vkCmdDraw(commands, vertices.size(), 1, 0, 0);
}

void Graphics::draw(VkCommandBuffer commands, const State& state, const Vertices& vertices,
                    const Frame& into) {
  use(commands, state, into);
  draw(commands, vertices);
}

void Graphics::render(const Frame& into, const Recording& work) {
  run([&](VkCommandBuffer commands) {
    begin_rendering(commands, into);
    work(commands);
    vkCmdEndRendering(commands);
  });
}

void Graphics::render(const Frame& into, const State& state, const Vertices& vertices) {
  render(into, [&](VkCommandBuffer commands) { draw(commands, state, vertices, into); });
}

Graphics::Frame Graphics::render(const Scene& scene) {
  Frame into = frame(scene.attachments);
  const int integer_bits = channels_of(scene.attachments.colors.back())[0].bits;
  render(into, [&](VkCommandBuffer commands) {
    for (const Draw& one : scene.draws) {
      one.keeps_pipeline ? set_state(commands, one.state, one.state.dynamic)
                         : use(commands, one.state, into);
      push(commands, {static_cast<std::uint32_t>(one.interpolation), ~0U >> (32 - integer_bits)});
      bind_vertices(commands, one.vertices);
      bind_vertices(commands, one.shifts, 1);
      const auto instances = static_cast<std::uint32_t>(one.shifts.size()) - one.first_instance;
      if (one.indices.empty()) {
        vkCmdDraw(commands, one.vertices.size() - one.first, instances, one.first,
                  one.first_instance);
      } else {
        bind_indices(commands, one.indices, one.index_bytes);
        vkCmdDrawIndexed(commands, one.indices.size() - one.first, instances, one.first,
                         one.vertex_offset, one.first_instance);
      }
    }
  });
  return into;
}

Picture Graphics::drawn(const State& state, const Vertices& vertices, const Attachments& format) {
  const Frame into = frame(format);
  render(into, state, vertices);
  return read(into);
}

}  // namespace wavekiln::test
