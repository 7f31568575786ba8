// A device with every feature of drawing on, and short ways to draw and to read the result.
#pragma once

#include <map>

#include "driver/graphics/picture.h"
#include "driver/image/fixture.h"

namespace wavekiln::test {

struct Scene;

class Graphics : public ImageFixture {
 protected:
  struct Target {
    Image image{};
    VkImageView view = VK_NULL_HANDLE;
  };

  /// Attachments, and how `begin_rendering` and `pipeline` are to use them.
  struct Frame {
    Attachments format;
    std::vector<Target> colors;
    Target depth_stencil;
    std::vector<Target> resolved_colors;
    Target resolved_depth_stencil;
    VkRect2D area = everywhere;
    VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_CLEAR;
    VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
    VkImageLayout layout = general;  ///< That the attachments are in.
    VkRenderPass pass = VK_NULL_HANDLE;
    std::uint32_t subpass = 0;
  };

  /// The bindings of `shared_layout`.
  enum Slot : std::uint8_t { results_slot, texture_slot, first_input_slot, second_input_slot };

  void SetUp() override;

  template <class Function>
  Function extension(const char* name) {
    return reinterpret_cast<Function>(vkGetDeviceProcAddr(device, name));
  }

  Target target(VkFormat format, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT,
                std::uint32_t layers = 1);
  Frame frame(const Attachments& format = {});
  /// The first of its aspects, unless one is named.
  Picture read(const Target& from, VkImageAspectFlags aspect = 0);
  Picture read(const Frame& from) { return read(from.colors.at(0)); }
  Picture read_stencil(const Target& from) { return read(from, VK_IMAGE_ASPECT_STENCIL_BIT); }
  /// Every colour, depth and stencil, and then those that they were resolved to.
  std::vector<Picture> read_all(const Frame& from);

  using Driver::pipeline;
  VkPipeline pipeline(const State& state, const Frame& into);
  /// Sets those parts to what `state` says.
  void set_state(VkCommandBuffer commands, const State& state,
                 const std::vector<VkDynamicState>& parts);
  /// Binds a new pipeline, and sets its dynamic state.
  void use(VkCommandBuffer commands, const State& state, const Frame& into);

  template <class T>
  void bind_vertices(VkCommandBuffer commands, const std::vector<T>& data,
                     std::uint32_t binding = 0) {
    const VkDeviceSize offset = 0;
    const Buffer made = buffer_of(data);
    vkCmdBindVertexBuffers(commands, binding, 1, &made.handle, &offset);
  }
  /// Narrowed to so many bytes each.
  void bind_indices(VkCommandBuffer commands, const Words& indices, unsigned bytes = 4);
  void push(VkCommandBuffer commands, const Words& constants) const;
  void push(VkCommandBuffer commands, const Buffer& results);
  void push(VkCommandBuffer commands, Slot slot, VkImageView image,
            VkSampler filter = VK_NULL_HANDLE, VkImageLayout layout = general);

  static void begin_rendering(VkCommandBuffer commands, const Frame& into,
                              VkRenderingFlags flags = 0);
  /// A secondary buffer, for the rendering or the subpass that `outer` describes.
  VkCommandBuffer record_inside(VkCommandBufferInheritanceInfo outer, const Recording& work);
  void draw(VkCommandBuffer commands, const Vertices& vertices);
  void draw(VkCommandBuffer commands, const State& state, const Vertices& vertices,
            const Frame& into);
  /// Runs `work` inside a rendering, and waits.
  void render(const Frame& into, const Recording& work);
  void render(const Frame& into, const State& state, const Vertices& vertices);
  Frame render(const Scene& scene);
  /// The first colour of a new frame with one draw.
  Picture drawn(const State& state, const Vertices& vertices, const Attachments& format = {});

  bool robust = false;  ///< Of the device.
  /// Of every pipeline: a set to be pushed, and four words of constants.
  VkPipelineLayout shared_layout = VK_NULL_HANDLE;

 private:
  VkPipelineShaderStageCreateInfo stage(const std::string& file, VkShaderStageFlagBits kind);
  void set_vertex_input(VkCommandBuffer commands, const State& state);

  Layout fetch_layout_;
  std::map<std::string, VkPipeline> fetchers_;
};

}  // namespace wavekiln::test
