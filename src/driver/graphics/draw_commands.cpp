// Binding vertices and indices, and drawing.
#include <cstring>

#include "driver/command_buffer.h"
#include "driver/graphics/drawing.h"
#include "driver/memory.h"

namespace wavekiln::driver {
namespace {

/// A null buffer has no bytes.
std::span<const std::byte> bytes_of(VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size) {
  return buffer != VK_NULL_HANDLE ? from(buffer).range(offset, size) : std::span<std::byte>();
}

/// Beyond the buffer's end it is all zero.
template <class T>
T read_at(std::span<const std::byte> bytes, std::uint64_t offset) {
  T value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

DrawCall call_of(const VkDrawIndirectCommand& numbers) {
  return {false, numbers.vertexCount,  numbers.instanceCount, numbers.firstVertex,
          0,     numbers.firstInstance};
}

DrawCall call_of(const VkDrawIndexedIndirectCommand& numbers) {
  return {true,
          numbers.indexCount,
          numbers.instanceCount,
          numbers.firstIndex,
          numbers.vertexOffset,
          numbers.firstInstance};
}

void record_draw(VkCommandBuffer commands, const DrawCall& call) {
  from(commands).record([call](Execution& run) { drawing_of(run).draw(call); });
}

/// `count_buffer` may be null, and then `most` is the count.
template <class Numbers>
void record_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                     VkBuffer count_buffer, VkDeviceSize count_offset, std::uint32_t most,
                     std::uint32_t stride) {
  from(commands).record([=, bytes = from(buffer).range(offset),
                         counted = bytes_of(count_buffer, count_offset, 4)](Execution& run) {
    const std::uint32_t count =
        count_buffer != VK_NULL_HANDLE ? std::min(read_at<std::uint32_t>(counted, 0), most) : most;
    for (std::uint32_t i = 0; i < count; ++i) {
      DrawCall call = call_of(read_at<Numbers>(bytes, std::uint64_t{i} * stride));
      call.index = i;
      drawing_of(run).draw(call);
    }
  });
}

}  // namespace

void api::cmd_bind_vertex_buffers2(VkCommandBuffer commands, std::uint32_t first,
                                   std::uint32_t count, const VkBuffer* buffers,
                                   const VkDeviceSize* offsets, const VkDeviceSize* sizes,
                                   const VkDeviceSize* strides) {
  if (first > most_vertex_bindings || count > most_vertex_bindings - first) {
    refuse(VK_ERROR_UNKNOWN, "{} bindings from {} on do not fit in the {} that there are", count,
           first, most_vertex_bindings);
  }
  for (std::uint32_t i = 0; i < count; ++i) {
    const auto bytes =
        bytes_of(buffers[i], offsets[i], sizes != nullptr ? sizes[i] : VK_WHOLE_SIZE);
    std::optional<std::uint32_t> stride;
    if (strides != nullptr) stride = static_cast<std::uint32_t>(strides[i]);
    from(commands).record([binding = first + i, bytes, stride](Execution& run) {
      drawing_of(run).vertex_buffers[binding] = bytes;
      if (stride) drawing_of(run).change_state().strides[binding] = *stride;
    });
  }
}

void api::cmd_bind_vertex_buffers(VkCommandBuffer commands, std::uint32_t first,
                                  std::uint32_t count, const VkBuffer* buffers,
                                  const VkDeviceSize* offsets) {
  cmd_bind_vertex_buffers2(commands, first, count, buffers, offsets, nullptr, nullptr);
}

void api::cmd_bind_index_buffer2(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                 VkDeviceSize size, VkIndexType type) {
  from(commands).record([bytes = bytes_of(buffer, offset, size), type](Execution& run) {
    drawing_of(run).indices = bytes;
    drawing_of(run).index_bytes = type == VK_INDEX_TYPE_UINT32   ? 4
                                  : type == VK_INDEX_TYPE_UINT16 ? 2
                                                                 : 1;
  });
}

void api::cmd_bind_index_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                VkIndexType type) {
  cmd_bind_index_buffer2(commands, buffer, offset, VK_WHOLE_SIZE, type);
}

void api::cmd_draw(VkCommandBuffer commands, std::uint32_t vertices, std::uint32_t instances,
                   std::uint32_t first_vertex, std::uint32_t first_instance) {
  record_draw(commands,
              call_of(VkDrawIndirectCommand{vertices, instances, first_vertex, first_instance}));
}

void api::cmd_draw_indexed(VkCommandBuffer commands, std::uint32_t indices, std::uint32_t instances,
                           std::uint32_t first_index, std::int32_t vertex_offset,
                           std::uint32_t first_instance) {
  record_draw(commands, {true, indices, instances, first_index, vertex_offset, first_instance});
}

void api::cmd_draw_indirect_count(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                  VkBuffer count_buffer, VkDeviceSize count_offset,
                                  std::uint32_t most, std::uint32_t stride) {
  record_indirect<VkDrawIndirectCommand>(commands, buffer, offset, count_buffer, count_offset, most,
                                         stride);
}

void api::cmd_draw_indexed_indirect_count(VkCommandBuffer commands, VkBuffer buffer,
                                          VkDeviceSize offset, VkBuffer count_buffer,
                                          VkDeviceSize count_offset, std::uint32_t most,
                                          std::uint32_t stride) {
  record_indirect<VkDrawIndexedIndirectCommand>(commands, buffer, offset, count_buffer,
                                                count_offset, most, stride);
}

void api::cmd_draw_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                            std::uint32_t count, std::uint32_t stride) {
  cmd_draw_indirect_count(commands, buffer, offset, VK_NULL_HANDLE, 0, count, stride);
}

void api::cmd_draw_indexed_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                                    std::uint32_t count, std::uint32_t stride) {
  cmd_draw_indexed_indirect_count(commands, buffer, offset, VK_NULL_HANDLE, 0, count, stride);
}

}  // namespace wavekiln::driver
