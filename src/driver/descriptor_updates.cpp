// Writing, copying and pushing descriptors, with templates or without. Every write becomes a
// template's entry and the memory that it reads.
#include <cstring>

#include "driver/command_buffer.h"
#include "driver/descriptors.h"
#include "driver/memory.h"
#include "driver/views.h"

namespace wavekiln::driver {
namespace {

using Entry = VkDescriptorUpdateTemplateEntry;

struct UpdateTemplate : Object {
  explicit UpdateTemplate(const VkDescriptorUpdateTemplateCreateInfo& info)
      : entries(copy_of(info.pDescriptorUpdateEntries, info.descriptorUpdateEntryCount)),
        point(info.pipelineBindPoint) {}
  const std::vector<Entry> entries;
  const VkPipelineBindPoint point;  ///< If it is for pushing.
};

/// Walks a set's descriptors, or its inline blocks' bytes, on from one binding into the next.
class Cursor {
 public:
  Cursor(const SetLayout& layout, std::uint32_t binding, std::uint32_t element)
      : at_(layout.bindings.lower_bound(binding)), end_(layout.bindings.end()), next_(element) {}

  struct Place {
    const SetLayout::Binding& binding;
    std::uint32_t element;

    [[nodiscard]] const Descriptor& descriptor(const DescriptorSet& set) const {
      return set.descriptors.at(binding.first + element);
    }
    [[nodiscard]] std::byte& byte(DescriptorSet& set) const {
      return set.descriptors.at(binding.first).bytes[element];
    }
  };

  Place take() {
    while (at_ != end_ && next_ >= at_->second.count) next_ -= (at_++)->second.count;
    if (at_ == end_) refuse(VK_ERROR_UNKNOWN, "an update runs past the set's last binding");
    return {at_->second, next_++};
  }

 private:
  std::map<std::uint32_t, SetLayout::Binding>::const_iterator at_, end_;
  std::uint32_t next_;
};

/// A template's data need not be aligned.
template <class T>
T read(const std::byte* source) {
  T value{};
  std::memcpy(&value, source, sizeof(T));
  return value;
}

/// Reads only the fields that the type uses, since the others may hold anything.
Descriptor described(const Cursor::Place& place, const std::byte* source) {
  const auto sampler = [&] {
    return place.binding.samplers.empty() ? sampler_of(read<VkDescriptorImageInfo>(source).sampler)
                                          : place.binding.samplers[place.element];
  };
  switch (place.binding.type) {
    case VK_DESCRIPTOR_TYPE_SAMPLER: return {.sampler = sampler()};
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      return {.view = view_of(read<VkDescriptorImageInfo>(source).imageView), .sampler = sampler()};
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
      return {.view = view_of(read<VkDescriptorImageInfo>(source).imageView)};
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER:
      return {.view = view_of(read<VkBufferView>(source))};
    default: {
      auto [handle, offset, range] = read<VkDescriptorBufferInfo>(source);
      const Buffer* buffer = pointer_to(handle);
      if (buffer == nullptr) return {};
      return {buffer->range(offset, range), buffer->range(offset).size()};
    }
  }
}

/// Calls `visit` with each place that the entry names, and the source of what goes there.
template <class Visit>
void for_each_place(const SetLayout& layout, const Entry& entry, const void* data,
                    const Visit& visit) {
  Cursor cursor(layout, entry.dstBinding, entry.dstArrayElement);
  const bool bytes = entry.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  for (std::size_t i = 0; i < entry.descriptorCount; ++i) {
    visit(cursor.take(),
          static_cast<const std::byte*>(data) + entry.offset + i * (bytes ? 1 : entry.stride));
  }
}

void write(DescriptorSet& set, const Entry& entry, const void* data) {
  for_each_place(*set.layout, entry, data,
                 [&](const Cursor::Place& place, const std::byte* source) {
                   if (place.binding.is_inline()) {
                     place.byte(set) = *source;
                   } else {
                     set.put(place.binding, place.element, described(place, source));
                   }
                 });
}

std::pair<Entry, const void*> as_entry(const VkWriteDescriptorSet& write) {
  const auto with = [&]<class T>(const T* data) {
    return std::pair<Entry, const void*>(
        {write.dstBinding, write.dstArrayElement, write.descriptorCount, write.descriptorType, 0,
         sizeof(T)},
        data);
  };
  switch (write.descriptorType) {
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER:
    case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
    case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC: return with(write.pBufferInfo);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER:
    case VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER: return with(write.pTexelBufferView);
    case VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK:
      return with(static_cast<const std::byte*>(
          find_in<VkWriteDescriptorSetInlineUniformBlock>(
              write.pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK)
              ->pData));
    default:
      // Immutable samplers need no array, and are not read from one.
      return with(write.pImageInfo);
  }
}

void copy(const VkCopyDescriptorSet& wanted) {
  DescriptorSet& source = from(wanted.srcSet);
  DescriptorSet& target = from(wanted.dstSet);
  Cursor reader(*source.layout, wanted.srcBinding, wanted.srcArrayElement);
  Cursor writer(*target.layout, wanted.dstBinding, wanted.dstArrayElement);
  for (std::uint32_t i = 0; i < wanted.descriptorCount; ++i) {
    const Cursor::Place in = reader.take();
    const Cursor::Place out = writer.take();
    if (out.binding.is_inline()) {
      out.byte(target) = in.byte(source);
      continue;
    }
    Descriptor copied = in.descriptor(source);
    if (!out.binding.samplers.empty()) copied.sampler = out.binding.samplers[out.element];
    target.put(out.binding, out.element, copied);
  }
}

/// Descriptors on their way into a command buffer. Those that are not pushed stay as they were.
class Push {
 public:
  Push(VkPipelineLayout layout, std::uint32_t set)
      : layout_(*from(layout).sets.at(set)), set_(set) {
    for (const auto& [number, binding] : layout_.bindings) {
      for (std::uint32_t i = 0;
           binding.type == VK_DESCRIPTOR_TYPE_SAMPLER && i < binding.samplers.size(); ++i)
        changes_.push_back({binding.first + i, {.sampler = binding.samplers[i]}});
    }
  }

  void add(const Entry& entry, const void* data) {
    for_each_place(layout_, entry, data, [&](const Cursor::Place& place, const std::byte* source) {
      changes_.emplace_back(place.binding.first + place.element, described(place, source));
    });
  }

  void record(VkCommandBuffer commands, VkPipelineBindPoint point) {
    from(commands).record([point, set = set_, size = layout_.descriptors,
                           changes = std::move(changes_)](Execution& run) {
      std::vector<Descriptor>& pushed = run.bindings(point).pushed;
      pushed.resize(size);
      for (const auto& [index, descriptor] : changes) pushed[index] = descriptor;
      run.bindings(point).sets[set] = {&pushed};
    });
  }

 private:
  const SetLayout& layout_;
  std::uint32_t set_;
  std::vector<std::pair<std::uint32_t, Descriptor>> changes_;
};

}  // namespace

WK_HANDLE(VkDescriptorUpdateTemplate, UpdateTemplate);

void api::update_descriptor_sets(VkDevice, std::uint32_t write_count,
                                 const VkWriteDescriptorSet* writes, std::uint32_t copy_count,
                                 const VkCopyDescriptorSet* copies) {
  for (const VkWriteDescriptorSet& one : std::span(writes, write_count)) {
    const auto [entry, data] = as_entry(one);
    write(from(one.dstSet), entry, data);
  }
  std::for_each(copies, copies + copy_count, copy);
}

VkResult api::create_descriptor_update_template(VkDevice,
                                                const VkDescriptorUpdateTemplateCreateInfo* info,
                                                const VkAllocationCallbacks*,
                                                VkDescriptorUpdateTemplate* made) {
  return create(made, *info);
}

void api::destroy_descriptor_update_template(VkDevice, VkDescriptorUpdateTemplate made,
                                             const VkAllocationCallbacks*) {
  destroy(made);
}

void api::update_descriptor_set_with_template(VkDevice, VkDescriptorSet set,
                                              VkDescriptorUpdateTemplate pattern,
                                              const void* data) {
  for (const Entry& entry : from(pattern).entries) write(from(set), entry, data);
}

void api::cmd_push_descriptor_set(VkCommandBuffer commands, VkPipelineBindPoint point,
                                  VkPipelineLayout layout, std::uint32_t set, std::uint32_t count,
                                  const VkWriteDescriptorSet* writes) {
  Push push(layout, set);
  for (const VkWriteDescriptorSet& one : std::span(writes, count)) {
    const auto [entry, data] = as_entry(one);
    push.add(entry, data);
  }
  push.record(commands, point);
}

void api::cmd_push_descriptor_set_with_template(VkCommandBuffer commands,
                                                VkDescriptorUpdateTemplate pattern,
                                                VkPipelineLayout layout, std::uint32_t set,
                                                const void* data) {
  Push push(layout, set);
  for (const Entry& entry : from(pattern).entries) push.add(entry, data);
  push.record(commands, from(pattern).point);
}

}  // namespace wavekiln::driver
