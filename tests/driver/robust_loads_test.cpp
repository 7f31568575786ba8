// Loads at the edges of a buffer, for each form of index that the vectoriser tells apart.
#include <algorithm>
#include <array>

#include "driver/harness.h"

namespace wavekiln::test {
namespace {

constexpr std::uint32_t threads = 64;
constexpr std::uint32_t forms = 9;
constexpr std::uint32_t bound_words = 150;
constexpr std::uint32_t margin = 16;
constexpr std::uint32_t untouched = 7;
constexpr std::size_t results_each = 8;

/// The shader's push constants.
struct Numbers {
  std::uint32_t start, row, threads_on, skipped;
};

std::uint32_t index_of(std::uint32_t form, const Numbers& numbers, std::uint32_t t) {
  const std::uint32_t start = numbers.start;
  const std::uint32_t row = numbers.row;
  const std::array<std::uint32_t, forms> indices{start,
                                                 start + t,
                                                 start - 4 * t,
                                                 (start + 8 * t) / 32 * 9 + t % 4 * 2,
                                                 (start + t) / row * 3 + (start + t) % row,
                                                 ((start + t) & 15) + ((start + t) & ~7U) * 2,
                                                 std::min(start + t, row),
                                                 start + t / 4 * row + t % 4,
                                                 start + t * t % 61};
  return indices.at(form);
}

/// Of the whole buffer. No half of it is zero.
std::uint32_t word_at(std::uint32_t index) { return (2 * index + 2) << 16 | (2 * index + 1); }

Words expected(std::uint32_t form, std::uint32_t neighbours, const Numbers& numbers) {
  Words results(threads * results_each, untouched);
  for (std::uint32_t t = 0; t < numbers.threads_on; ++t) {
    for (std::size_t i = 0; i < neighbours && t != numbers.skipped; ++i) {
      const auto at = static_cast<std::uint32_t>(index_of(form, numbers, t) + i);
      results[t * results_each + 2 * i] = at < bound_words ? word_at(margin + at) : 0;
      results[t * results_each + 2 * i + 1] = at < 2 * bound_words ? 2 * margin + at + 1 : 0;
    }
  }
  return results;
}

class RobustLoads : public Driver, public testing::WithParamInterface<std::uint32_t> {};

TEST_P(RobustLoads, GiveZeroForEachScalarOutsideTheBoundRangeAndNoOther) {
  Words contents;
  for (std::uint32_t i = 0; i < bound_words + 2 * margin; ++i) contents.push_back(word_at(i));
  const Layout of = storage_layout(2);
  const Buffer results = buffer(Words(threads * results_each));
  VkDescriptorSet set = storage_set(
      of, {{buffer(contents).handle, VkDeviceSize{4} * margin, VkDeviceSize{4} * bound_words},
           results.whole()});
  for (const std::uint32_t neighbours : {1U, 4U}) {
    const Words values{GetParam(), neighbours};
    const std::vector<VkSpecializationMapEntry> entries{{0, 0, 4}, {1, 4, 4}};
    const VkSpecializationInfo constants{2, entries.data(), 8, values.data()};
    VkComputePipelineCreateInfo info = pipeline_info(spirv("robust_loads"), of);
    info.stage.pSpecializationInfo = &constants;
    VkPipeline code = pipeline(info);
    for (const std::uint32_t start :
         {0U, 5U, 8U, 86U, 128U, 147U, 256U, 297U, 0x7FFFFFF0U, 0xFFFFFFE0U, 0xFFFFFFFFU}) {
      for (const Numbers& numbers : {Numbers{start, 64, threads, threads}, Numbers{start, 5, 41, 0},
                                     Numbers{start, 160, 8, threads}}) {
        std::ranges::fill(results.words, untouched);
        run([&](VkCommandBuffer commands) {
          bind(commands, code, of, set);
          vkCmdPushConstants(commands, of.pipeline, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof numbers,
                             &numbers);
          vkCmdDispatch(commands, 1, 1, 1);
        });
        ASSERT_EQ(results.contents(), expected(GetParam(), neighbours, numbers))
            << neighbours << " neighbours from " << start << " in rows of " << numbers.row;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Forms, RobustLoads, testing::Range(0U, forms));

}  // namespace
}  // namespace wavekiln::test
