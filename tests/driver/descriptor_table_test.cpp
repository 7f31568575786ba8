// Arrays of buffers that are too long to have code for each element.
#include "driver/harness.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
constexpr VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

class LongArrays : public Driver {
 protected:
  /// Binding 1 has `length` descriptors of the `most` that its layout allows.
  void make_set(std::uint32_t length, std::uint32_t most) {
    const std::vector<VkDescriptorBindingFlags> flags{
        VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
            VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT |
            VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT,
        0};
    const VkDescriptorSetLayoutBindingFlagsCreateInfo chain{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2,
        flags.data()};
    of = layout({storage, storage}, {1, most},
                VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT, &chain);
    const VkDescriptorPoolSize size{storage, 1 + length};
    VkDescriptorPool pool = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                 {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                                  VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT, 1, 1, &size});
    const VkDescriptorSetVariableDescriptorCountAllocateInfo counts{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1,
        &length};
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, &counts,
                                           pool, 1, &of.set};
    check(vkAllocateDescriptorSets(device, &info, &set));
    jobs = buffer(Words(16));
    write(set, 0, storage, {jobs.whole()});
  }

  void put(std::uint32_t element, const VkDescriptorBufferInfo& range) {
    const VkWriteDescriptorSet one{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   nullptr,
                                   set,
                                   1,
                                   element,
                                   1,
                                   storage,
                                   nullptr,
                                   &range};
    vkUpdateDescriptorSets(device, 1, &one, 0, nullptr);
  }

  /// For each thread, which buffer and which place in it.
  void start(const std::string& shader, const Words& which, const Words& places = Words(4)) {
    for (std::size_t i = 0; i < which.size(); ++i) {
      jobs.words[4 * i] = which[i];
      jobs.words[4 * i + 1] = places[i];
    }
    VkPipeline code = pipeline(shader, of);
    submit(record([&](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
      barrier(commands);
    }));
  }

  Words results() {
    check(vkQueueWaitIdle(queue));
    return jobs.contents();
  }

  Layout of;
  VkDescriptorSet set = VK_NULL_HANDLE;
  Buffer jobs;
};

TEST_F(LongArrays, EachThreadReadsWritesAndMeasuresItsOwnBuffer) {
  make_set(70'000, 500'000);
  const Buffer first = buffer({10, 0, 1, 2});
  const Buffer last = buffer({20, 0, 3, 4, 5, 6});
  const Buffer shared = buffer({30, 0, 7, 8, 40, 0, 0, 0, 0, 0, 9, 11});
  put(0, first.whole());
  put(69'999, last.whole());
  put(1024, {shared.handle, 0, 16});
  put(65'536, {shared.handle, 16, 32});
  start("looked_up", {69'999, 1024, 0, 65'536}, {1, 0, 0, 2});
  EXPECT_THAT(results(), ElementsAre(5, 6, 2, 20, 7, 8, 1, 30, 1, 2, 1, 10, 9, 11, 3, 40));
  EXPECT_THAT(last.contents(), ElementsAre(21, 0, 3, 4, 6, 5));
  EXPECT_THAT(shared.contents(), ElementsAre(31, 0, 8, 7, 41, 0, 0, 0, 0, 0, 11, 9));
}

TEST_F(LongArrays, FollowWritesAndCopiesThatComeWhileOthersAreInUse) {
  make_set(64, 64);
  for (std::uint32_t i = 0; i < 4; ++i) put(i, buffer({0, 0, i, 9}).whole());
  start("looked_up", {0, 1, 2, 3});
  put(40, buffer({50, 0, 1, 2, 3, 4}).whole());
  const VkCopyDescriptorSet copy{
      VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, set, 1, 3, set, 1, 63, 1};
  results();
  vkUpdateDescriptorSets(device, 0, nullptr, 1, &copy);
  put(1, buffer({60, 0, 7, 8}).whole());
  start("looked_up", {40, 63, 1, 2}, {1, 0, 0, 0});
  EXPECT_THAT(results(), ElementsAre(3, 4, 2, 50, 9, 3, 1, 1, 7, 8, 1, 60, 9, 2, 1, 1));
}

TEST_F(LongArrays, GiveZerosOutsideARangeTheArrayAndWhatWasWritten) {
  make_set(20, 64);
  const Buffer both = buffer({10, 0, 1, 2, 3, 4, 5, 6});
  put(0, {both.handle, 0, 20});  // It ends inside the second pair.
  put(1, buffer({20, 0, 7, 8}).whole());
  start("looked_up", {0, 1, 19, 0xFFFFFFFF}, {1, 0xFFFFFFFE, 0, 0});
  EXPECT_THAT(results(), ElementsAre(0, 0, 1, 10, 0, 0, 1, 20, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(both.contents(), ElementsAre(11, 0, 1, 2, 3, 4, 5, 6));
}

TEST_F(LongArrays, OneOfNoLengthGivesZeros) {
  make_set(0, 64);
  start("looked_up", {0, 1, 63, 0xFFFFFFFF});
  EXPECT_THAT(results(), testing::Each(0));
}

TEST_F(LongArrays, AConstantIndexSeesWhatAComputedOneWrote) {
  make_set(2001, 2001);
  put(2000, buffer({100}).whole());
  start("far_element", {2000});
  EXPECT_EQ(results()[0], 105);
}

class CheckedLongArrays : public LongArrays {
 protected:
  std::string said_of_a_stray_read(std::uint32_t length) {
    make_set(length, length);
    for (std::uint32_t i = 0; i < 4; ++i) put(i, buffer({0, 0, 1, 2}).whole());
    testing::internal::CaptureStderr();
    start("looked_up", {0, 1, 2, 3}, {0, 0, 1, 0});
    EXPECT_THAT(results(), ElementsAre(1, 2, 1, 0, 1, 2, 1, 0, 0, 0, 1, 0, 1, 2, 1, 0));
    return testing::internal::GetCapturedStderr();
  }

 private:
  ScopedVariable checks_{"WAVEKILN_CHECK", "1"};
};

TEST_F(CheckedLongArrays, AreCheckedOrSaidNotToBe) {
  EXPECT_THAT(said_of_a_stray_read(9), HasSubstr("out of bounds read at index 1"));
  EXPECT_THAT(said_of_a_stray_read(1025), HasSubstr("more than 1024 descriptors is not checked"));
}

}  // namespace
}  // namespace wavekiln::test
