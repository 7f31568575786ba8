// Descriptor sets and their layouts. A set is one array, in the order of the bindings' numbers.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "driver/object.h"
#include "raster/view.h"
#include "support/host_memory.h"

namespace wavekiln::driver {

/// One that was never written is all null.
struct Descriptor {
  std::span<std::byte> bytes;  ///< Of a buffer, or of an inline block.
  std::size_t room = 0;        ///< From the first of those to the buffer's end.
  raster::View view;           ///< Of an image or a texel buffer.
  raster::Sampler sampler;
};

/// It is shared, since the application may destroy its handle while sets and pipelines need it.
struct SetLayout {
  struct Binding {
    VkDescriptorType type{};
    std::uint32_t count = 0;  ///< Of an inline block, its bytes; it takes one descriptor.
    std::uint32_t first = 0;
    std::uint32_t first_dynamic = 0;  ///< Among the set's dynamic offsets.
    bool has_variable_count = false;
    /// Shaders look a computed index up, and need no code for each element.
    bool has_table = false;
    /// The application may write some of its descriptors while a queue reads the rest.
    bool changes_in_use = false;
    std::vector<raster::Sampler> samplers;  ///< Immutable ones.

    [[nodiscard]] bool needs_lock() const { return has_table || changes_in_use; }
    [[nodiscard]] bool is_inline() const { return type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK; }
    [[nodiscard]] bool is_dynamic() const {
      return type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
             type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
    }
  };

  explicit SetLayout(const VkDescriptorSetLayoutCreateInfo& info);

  std::map<std::uint32_t, Binding> bindings;  ///< None is empty.
  std::uint64_t descriptors = 0;
  std::uint32_t dynamic_offsets = 0;
};
using SetLayouts = std::vector<std::shared_ptr<const SetLayout>>;

struct SetLayoutObject : Object {
  explicit SetLayoutObject(const VkDescriptorSetLayoutCreateInfo& info)
      : layout(std::make_shared<SetLayout>(info)) {}
  const std::shared_ptr<const SetLayout> layout;
};
WK_HANDLE(VkDescriptorSetLayout, SetLayoutObject);

struct PipelineLayout : Object {
  explicit PipelineLayout(const VkPipelineLayoutCreateInfo& info);
  SetLayouts sets;
};
WK_HANDLE(VkPipelineLayout, PipelineLayout);

class DescriptorTable;

struct DescriptorSet : Object {
  DescriptorSet(std::shared_ptr<const SetLayout> of, std::uint32_t variable_count);
  ~DescriptorSet();

  void put(const SetLayout::Binding& binding, std::uint32_t element, const Descriptor& descriptor);

  const std::shared_ptr<const SetLayout> layout;
  std::vector<Descriptor> descriptors;
  std::vector<HostMemory> inline_blocks;
  /// By the place of their first descriptor.
  std::map<std::uint32_t, std::unique_ptr<DescriptorTable>> tables;
  mutable std::mutex mutex;  ///< For the bindings that need a lock, and their tables.
};
WK_HANDLE(VkDescriptorSet, DescriptorSet);

}  // namespace wavekiln::driver
