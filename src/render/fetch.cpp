// There is a loop for each size, whose copies the compiler can see through.
#include "render/fetch.h"

#include <array>
#include <cstring>
#include <utility>

namespace wavekiln::render {
namespace {

template <std::size_t Size>
void fetch_one(AttributeSource source, std::span<const std::uint32_t> elements,
               std::uint32_t* columns) {
  for (const std::uint32_t element : elements) {
    std::array<std::uint32_t, (Size + 3) / 4> words{};
    const std::uint64_t offset = std::uint64_t{element} * source.stride;
    if (offset + Size <= source.bytes.size())
      std::memcpy(words.data(), &source.bytes[offset], Size);
    for (std::size_t i = 0; i < words.size(); ++i) columns[i * vertex_batch] = words[i];
    ++columns;
  }
}

constexpr auto by_size = []<std::size_t... Less>(std::index_sequence<Less...>) {
  return std::array{fetch_one<Less + 1>...};
}(std::make_index_sequence<16>());

}  // namespace

void fetch(std::span<const AttributeSource> sources, std::uint32_t base_instance,
           std::uint32_t count, std::uint32_t* columns) {
  const std::span<const std::uint32_t> vertices(columns, count);
  const std::span<const std::uint32_t> instances(columns + vertex_batch, count);
  columns += std::size_t{2} * vertex_batch;
  std::array<std::uint32_t, vertex_batch> shared{};
  for (const AttributeSource& source : sources) {
    std::span<const std::uint32_t> elements = source.per_instance ? instances : vertices;
    if (source.per_instance && source.divisor != 1) {
      for (std::uint32_t i = 0; i < count; ++i) {
        shared[i] = base_instance +
                    (source.divisor == 0 ? 0 : (instances[i] - base_instance) / source.divisor);
      }
      elements = std::span(shared).first(count);
    }
    if (source.size != 0) by_size[source.size - 1](source, elements, columns);
    columns += std::size_t{source.columns()} * vertex_batch;
  }
}

}  // namespace wavekiln::render
