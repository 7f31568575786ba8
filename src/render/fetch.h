// Gathers a batch of vertices' attributes into columns, so that compiled code needs only plain
// vector loads. Doing it there lane by lane would take most of a vertex shader's time to compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace wavekiln::render {

/// The vertices in one call of a vertex program. A column has a u32 for each.
inline constexpr std::uint32_t vertex_batch = 64;

struct AttributeSource {
  std::span<const std::byte> bytes;  ///< From the first element to the end of the buffer.
  std::uint32_t stride = 0;
  std::uint32_t size = 0;  ///< Of an element; at most 16.
  bool per_instance = false;
  std::uint32_t divisor = 1;  ///< Instances that share an element. 0 stands for all.

  [[nodiscard]] std::uint32_t columns() const { return (size + 3) / 4; }
};

/// The first two columns have `count` vertices' indices and instances. This fills those after them
/// with the words of each attribute in turn. An element that reaches beyond its buffer is zero.
void fetch(std::span<const AttributeSource> sources, std::uint32_t base_instance,
           std::uint32_t count, std::uint32_t* columns);

}  // namespace wavekiln::render
