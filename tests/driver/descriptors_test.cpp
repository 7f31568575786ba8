// Every way in which a buffer reaches a shader.
#include "driver/harness.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;
constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkDescriptorType uniform = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;

class Descriptors : public Driver {
 protected:
  void run_once(const std::string& name, const Layout& of, VkDescriptorSet set,
                const Words& offsets = {}) {
    VkPipeline code = pipeline(name, of);
    run([&](VkCommandBuffer commands) {
      bind(commands, code, of, set, offsets);
      vkCmdDispatch(commands, 1, 1, 1);
    });
  }

  /// For shaders/add.comp: `y` comes first in the data, and the entries are not in order either.
  VkDescriptorUpdateTemplate reversed(const Layout& of, VkDescriptorUpdateTemplateType type) {
    const std::vector<VkDescriptorUpdateTemplateEntry> entries{
        {1, 0, 1, storage, 0, 0}, {0, 0, 1, storage, sizeof(VkDescriptorBufferInfo), 0}};
    return make(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 2,
                 entries.data(), type, of.set, VK_PIPELINE_BIND_POINT_COMPUTE, of.pipeline, 0});
  }
};

TEST_F(Descriptors, DynamicOffsetsGoToBindingsInTheOrderOfTheirNumbers) {
  const Layout of = layout({VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, uniform,
                            VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC});
  const Buffer in = buffer({1, 2, 0, 0, 3, 4, 0, 0, 5, 6, 0, 0});
  const Buffer out = buffer(Words(8));
  VkDescriptorSet set = allocate_set(of);
  write(set, 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, {{in.handle, 0, 8}});
  write(set, 1, uniform, {{in.handle, 16, 8}});
  write(set, 2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, {{out.handle, 0, 12}});
  run_once("uniforms", of, set, {32, 16});
  EXPECT_THAT(out.contents(), ElementsAre(0, 0, 0, 0, 4365, 3, 0, 0));
}

TEST_F(Descriptors, InlineBlocksAreWrittenAndCopiedByTheByte) {
  constexpr VkDescriptorType block = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const Layout of = layout({block, block, storage}, {8, 8});
  const Buffer out = buffer(Words(2));
  VkDescriptorSet first = allocate_set(of);
  VkDescriptorSet second = allocate_set(of);
  write(first, 2, storage, {out.whole()});
  const Words data{7, 8};
  const VkWriteDescriptorSetInlineUniformBlock bytes{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK, nullptr, 8, data.data()};
  const std::vector<VkWriteDescriptorSet> writes{
      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &bytes, first, 0, 0, 8, block},
      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &bytes, second, 0, 0, 8, block}};
  constexpr VkStructureType copy = VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET;
  const std::vector<VkCopyDescriptorSet> copies{{copy, nullptr, first, 0, 4, second, 1, 0, 4},
                                                {copy, nullptr, first, 0, 0, second, 1, 4, 4},
                                                {copy, nullptr, first, 2, 0, second, 2, 0, 1}};
  vkUpdateDescriptorSets(device, 2, writes.data(), 3, copies.data());
  run_once("uniforms", of, second);
  EXPECT_THAT(out.contents(), ElementsAre(7887, 2));
}

TEST_F(Descriptors, EachThreadPicksItsOwnFromAPartlyBoundArrayThatIsFilledAfterBinding) {
  const std::vector<VkDescriptorBindingFlags> flags{
      VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
          VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT,
      0, 0};
  const VkDescriptorSetLayoutBindingFlagsCreateInfo chain{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 3, flags.data()};
  const Layout of = layout({storage, uniform, storage}, {1, 2, 8},
                           VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT, &chain);
  const std::uint32_t length = 5;
  const VkDescriptorSetVariableDescriptorCountAllocateInfo counts{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1,
      &length};
  VkDescriptorSet set = allocate_set(of, &counts);
  const Buffer out = buffer({2, 0, 1});
  write(set, 0, storage, {out.whole()});
  write(set, 1, uniform, {buffer({1}).whole(), buffer({10}).whole()});
  VkPipeline code = pipeline("indexed", of);
  VkCommandBuffer recorded = record([&](VkCommandBuffer commands) {
    bind(commands, code, of, set);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  write(set, 2, storage, {buffer({5}).whole(), buffer({6}).whole(), buffer({7}).whole()});
  submit(recorded);
  check(vkQueueWaitIdle(queue));
  EXPECT_THAT(out.contents(), ElementsAre(7, 50, 6));
}

TEST_F(Descriptors, ATemplateReadsWhereItsEntriesSay) {
  const Layout of = storage_layout(2);
  const Buffer y = buffer({10, 20, 30, 40});
  const std::vector data{y.whole(), buffer({1, 2, 3, 4}).whole()};
  VkDescriptorSet set = allocate_set(of);
  vkUpdateDescriptorSetWithTemplate(
      device, set, reversed(of, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_DESCRIPTOR_SET), data.data());
  run_once("add", of, set);
  EXPECT_THAT(y.contents(), ElementsAre(11, 22, 33, 44));
}

TEST_F(Descriptors, PushedOnesAreCopiedAtOnceAndKeepThoseNotNamed) {
  const Layout of =
      layout({storage, storage}, {}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT);
  const auto push = reinterpret_cast<PFN_vkCmdPushDescriptorSet>(
      vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetKHR"));
  const auto push_all = reinterpret_cast<PFN_vkCmdPushDescriptorSetWithTemplate>(
      vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetWithTemplateKHR"));
  const Buffer y = buffer(Words(4));
  VkPipeline code = pipeline("add", of);
  run([&](VkCommandBuffer commands) {
    std::vector data{y.whole(), buffer({1, 2, 3, 4}).whole()};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, code);
    push_all(commands, reversed(of, VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS),
             of.pipeline, 0, data.data());
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    data[1] = buffer({10, 10, 10, 10}).whole();
    const VkWriteDescriptorSet one{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .descriptorCount = 1,
                                   .descriptorType = storage,
                                   .pBufferInfo = &data[1]};
    push(commands, VK_PIPELINE_BIND_POINT_COMPUTE, of.pipeline, 0, 1, &one);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  EXPECT_THAT(y.contents(), ElementsAre(11, 12, 13, 14));
}

TEST_F(Descriptors, RobustAccessStaysInsideTheBoundRange) {
  const Buffer all = buffer(Words(12));
  dispatch("scatter", {buffer({1, 4, 0xFFFFFFFF, 0x40000000}).whole(), {all.handle, 16, 16}});
  EXPECT_THAT(all.contents(), ElementsAre(0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0));
}

}  // namespace
}  // namespace wavekiln::test
