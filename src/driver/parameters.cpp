// Descriptors are read when a dispatch or a draw runs, so they may be updated after they are bound.
#include "driver/parameters.h"

#include <cstring>
#include <utility>

#include "driver/descriptor_table.h"
#include "support/error.h"

namespace wavekiln::driver {

using spirv::reader::Source;

Slot::Slot(const SetLayouts& layouts, const ShaderBinding& binding, std::uint32_t element)
    : set(binding.set) {
  if (set >= layouts.size() || !layouts[set]->bindings.contains(binding.binding)) {
    refuse(VK_ERROR_UNKNOWN, "the shader uses {}, which the pipeline's layout lacks",
           spirv::reader::label_of(binding, element));
  }
  const SetLayout::Binding& found = layouts[set]->bindings.at(binding.binding);
  // A shader may declare a longer array than it uses.
  index = element < found.count ? found.first + element : UINT32_MAX;
  if (found.is_dynamic()) dynamic = found.first_dynamic + element;
  needs_lock = found.needs_lock();
}

std::unique_lock<std::mutex> Slot::hold(const Bindings& bindings) const {
  const DescriptorSet* const owner = needs_lock ? bindings.sets[set].owner : nullptr;
  return owner != nullptr ? std::unique_lock(owner->mutex) : std::unique_lock<std::mutex>();
}

const Descriptor& Slot::in(const Bindings& bindings) const {
  static constexpr Descriptor none;
  const std::vector<Descriptor>* const descriptors = bindings.sets[set].descriptors;
  return descriptors == nullptr || index >= descriptors->size() ? none : (*descriptors)[index];
}

std::span<std::byte> Slot::bytes_in(const Bindings& bindings) const {
  const Descriptor& found = in(bindings);
  const std::span offsets = bindings.sets[set].dynamic_offsets;
  if (!dynamic || *dynamic >= offsets.size()) return found.bytes;
  const std::size_t offset = std::min<std::size_t>(offsets[*dynamic], found.room);
  return {found.bytes.data() + offset, std::min(found.bytes.size(), found.room - offset)};
}

DescriptorTable& Slot::table_in(const Bindings& bindings) const {
  // Not thread_local: glibc ends the process if it has no memory to note a destructor.
  static DescriptorTable none({});
  const DescriptorSet* const owner = bindings.sets[set].owner;
  if (owner == nullptr) return none;
  const auto found = owner->tables.find(index);
  return found != owner->tables.end() ? *found->second : none;
}

Parameters::Parameters(spirv::reader::Translation& read, const SetLayouts& layouts) {
  const ir::Module& module = read.module;
  for (const Source& source : read.sources) {
    const ir::Type& type = module.type(module.params[origins_.size()].value);
    Origin& origin = origins_.emplace_back(Origin{source});
    if (type.kind == ir::TypeKind::pointer) origin.scalar_bytes = module.types[type.element].stride;
    if (source.kind == Source::Kind::buffer || source.kind == Source::Kind::image ||
        source.kind == Source::Kind::sampler || source.kind == Source::Kind::descriptor_rows ||
        source.kind == Source::Kind::descriptor_column) {
      origin.slot = {layouts, read.description.bindings[source.resource], source.element};
    } else if (source.kind == Source::Kind::push_word && source.offset >= most_push_bytes) {
      refuse(VK_ERROR_UNKNOWN, "{}: it reads more than {} bytes of push constants", module.name,
             most_push_bytes);
    }
  }
  for (const std::vector<std::byte>& table : std::exchange(read.tables, {}))
    std::ranges::copy(table, tables_.emplace_back(table.size()).data());
}

void Parameters::write_words(const Bindings& bindings, std::vector<std::uint64_t>& words) const {
  words.resize(count());
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto [memory, bits] = argument(i, bindings);
    words[i] = memory.data() != nullptr ? reinterpret_cast<std::uintptr_t>(memory.data()) : bits;
  }
}

simd::Lengths Parameters::lengths_of_left_loads(const ir::Module& module) const {
  simd::Lengths lengths;
  for (std::size_t i = 0; i < lengths_.size(); ++i) {
    if (!lengths_[i].leaves_loads) continue;
    lengths[module.params[lengths_[i].buffer].value] = module.params[origins_.size() + i].value;
  }
  return lengths;
}

bool Parameters::look_descriptors_up() const {
  return std::ranges::any_of(origins_, [](const Origin& origin) {
    return origin.source.kind == Source::Kind::descriptor_rows;
  });
}

Argument Parameters::argument(std::size_t index, const Bindings& bindings) const {
  if (index >= origins_.size()) {
    const passes::LengthParam& length = lengths_[index - origins_.size()];
    return {.bits = length.value(argument(length.buffer, bindings).memory.size())};
  }
  const Source& source = origins_[index].source;
  const Slot& slot = origins_[index].slot;
  const auto lock = slot.hold(bindings);
  switch (source.kind) {
    case Source::Kind::buffer: return {slot.bytes_in(bindings)};
    case Source::Kind::image: {
      const auto [bits, memory, bytes] = value_of(slot.in(bindings).view, source.argument);
      return {{static_cast<std::byte*>(const_cast<void*>(memory)), bytes}, bits};
    }
    case Source::Kind::sampler:
      return {.bits = value_of(slot.in(bindings).sampler, source.argument).bits};
    case Source::Kind::descriptor_rows: return {.bits = slot.table_in(bindings).rows()};
    case Source::Kind::descriptor_column:
      return {
          std::as_writable_bytes(slot.table_in(bindings).column(source.column, source.argument))};
    case Source::Kind::memory: return {};
    case Source::Kind::table:
      return {{tables_[source.resource].data(), tables_[source.resource].size()}};
    case Source::Kind::buffer_size: {
      const std::size_t bytes = argument(index - 1, bindings).memory.size();
      return {.bits = std::min<std::uint64_t>(bytes / origins_[index - 1].scalar_bytes, INT32_MAX)};
    }
    case Source::Kind::push_word: {
      std::uint32_t word = 0;
      std::memcpy(&word, &bindings.push_constants[source.offset], sizeof word);
      return {.bits = word};
    }
    default: internal_error("a parameter has no origin");
  }
}

}  // namespace wavekiln::driver
