// Copying, filling and updating buffers. Long runs are shared among the threads.
#include <cstring>

#include "driver/command_buffer.h"
#include "driver/memory.h"
#include "support/math.h"
#include "support/parallel_for.h"

namespace wavekiln::driver {
namespace {

/// Less is not worth waking a thread for.
constexpr std::size_t piece_bytes = 256 << 10;

/// Calls `work` with the offset and the size of each piece.
template <class Work>
void in_pieces(const Execution& run, std::string_view name, std::size_t bytes, const Work& work) {
  const auto pieces = [&](unsigned /*thread*/, std::uint64_t begin, std::uint64_t end) {
    work(begin * piece_bytes, std::min(end * piece_bytes, bytes) - begin * piece_bytes);
  };
  if (bytes == 0) return;
  const std::size_t count = ceil_div(bytes, piece_bytes);
  const auto threads = static_cast<unsigned>(std::min<std::size_t>(count, usable_threads()));
  run.traced(
      name, "copy", [&] { return text("{} bytes", bytes); },
      [&] { parallel_for(count, threads, pieces); });
}

template <class Region>
void record_copies(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                   std::span<const Region> regions) {
  for (const Region& region : regions) {
    const std::span in = from(source).range(region.srcOffset, region.size);
    const std::span out = from(target).range(region.dstOffset, in.size());
    from(commands).record([in, out](Execution& run) {
      in_pieces(run, "copy buffer", out.size(), [&](std::size_t offset, std::size_t bytes) {
        std::memmove(&out[offset], &in[offset], bytes);
      });
    });
  }
}

}  // namespace

void api::cmd_copy_buffer2(VkCommandBuffer commands, const VkCopyBufferInfo2* info) {
  record_copies(commands, info->srcBuffer, info->dstBuffer,
                std::span(info->pRegions, info->regionCount));
}

void api::cmd_copy_buffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                          std::uint32_t count, const VkBufferCopy* regions) {
  record_copies(commands, source, target, std::span(regions, count));
}

void api::cmd_fill_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                          VkDeviceSize size, std::uint32_t word) {
  from(commands).record([out = from(buffer).range(offset, size), word](Execution& run) {
    // With VK_WHOLE_SIZE, bytes after the last whole word stay as they are.
    in_pieces(run, "fill buffer", out.size(), [&](std::size_t first, std::size_t bytes) {
      std::fill_n(reinterpret_cast<std::uint32_t*>(&out[first]), bytes / sizeof word, word);
    });
  });
}

void api::cmd_update_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                            VkDeviceSize size, const void* data) {
  const std::span out = from(buffer).range(offset, size);
  from(commands).record([out, bytes = copy_of(static_cast<const std::byte*>(data),
                                              static_cast<std::uint32_t>(out.size()))](Execution&) {
    std::ranges::copy(bytes, out.begin());
  });
}

}  // namespace wavekiln::driver
