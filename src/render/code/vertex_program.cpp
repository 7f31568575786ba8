// The code around a vertex shader. Every fetch is checked, and gives zeros outside its buffer.
#include <utility>

#include "render/code/shader_code.h"

namespace wavekiln::render {
namespace {

struct AttributeWords {
  Word units = 0;
  Word stride = 0;    ///< In units.
  Word elements = 0;  ///< That lie wholly inside the buffer.
};

/// An attribute is aligned only to one channel, or to the whole if it is packed.
unsigned unit_of(const raster::Format& format) {
  const unsigned bits = format.channels[0].bits;
  const bool even = std::ranges::all_of(format.channels, [&](const auto& channel) {
    return channel.bits == 0 || channel.bits == bits;
  });
  return even && bits % 8 == 0 ? bits / 8 : format.bytes;
}

Terms fetch(const Parameters<AttributeWords>& words, const raster::Format& format, Term element) {
  constexpr auto& fields = Parameters<AttributeWords>::fields;
  const unsigned unit = unit_of(format);
  const ir::ValueId units = words.array(fields.units, unit == 4   ? DType::u32
                                                      : unit == 2 ? DType::u16
                                                                  : DType::u8);
  const Term inside = element < words.scalar(fields.elements, DType::u32);
  const Term first =
      select(inside, element * words.scalar(fields.stride, DType::u32), element.like(0));
  Terms bits((format.bytes + 3U) / 4, element.like(0));
  for (unsigned byte = 0; byte < format.bytes; byte += unit) {
    const Term part = cast(load_at(units, first + byte / unit), DType::u32);
    bits[byte / 4] = bits[byte / 4] | part << byte % 4 * 8;
  }
  for (Term& word : bits) word = select(inside, word, word.like(0));
  return raster::decode(format, bits);
}

ir::Module build(Shader shader, const VertexState& state, const VertexLayout& layout) {
  ShaderCode code(std::move(shader));
  ir::Builder& builder = code.builder;
  const Parameters<VertexConstants> draw(builder);
  std::vector<Parameters<AttributeWords>> attributes;
  while (attributes.size() < state.size()) attributes.emplace_back(builder);
  const Parameters<VertexCall> call(builder);
  constexpr auto& constants = Parameters<VertexConstants>::fields;
  constexpr auto& arrays = Parameters<VertexCall>::fields;

  const Term slot(builder, builder.builtin(ir::Builtin::global_id));
  const Term vertex = load_at(call.array(arrays.vertex_indices, DType::u32), slot);
  const Term instance = load_at(call.array(arrays.instance_indices, DType::u32), slot);
  const Term base_instance = draw.scalar(constants.base_instance, DType::u32);
  std::map<std::uint32_t, Terms> fetched;
  for (std::size_t i = 0; i < state.size(); ++i) {
    // Division by zero gives zero.
    const Term element = state[i].per_instance
                             ? (instance - base_instance) / state[i].divisor + base_instance
                             : vertex;
    fetched.emplace(state[i].location, fetch(attributes[i], state[i].format, element));
  }
  const auto input = [&](const Port& port) {
    switch (port.name) {
      case Port::Name::vertex_index: return vertex;
      case Port::Name::instance_index: return instance;
      case Port::Name::base_instance: return base_instance;
      case Port::Name::base_vertex: return draw.scalar(constants.base_vertex, DType::u32);
      case Port::Name::draw_index: return draw.scalar(constants.draw_index, DType::u32);
      case Port::Name::view_index: return draw.scalar(constants.view_index, DType::u32);
      default: break;
    }
    const auto found = fetched.find(port.index / 4);
    return found != fetched.end() ? found->second[port.index % 4] : slot.like(0);
  };
  code.run(input, slot < call.scalar(arrays.count, DType::u32));

  const ir::ValueId records = call.array(arrays.records, DType::u32);
  const Term first = slot * layout.size();
  for (std::uint32_t at = word::position; at < layout.size(); ++at) {
    const Term value =
        code.output(layout.port(at).name, layout.port(at).index).value_or(slot.like(0));
    builder.store(builder.element(records, (first + at).id()), value.id());
  }
  return code.finish();
}

}  // namespace

VertexProgram::VertexProgram(Shader shader, const VertexState& state, VertexLayout of_records)
    : name(shader.module.name),
      layout(std::move(of_records)),
      code(build(std::move(shader), state, layout)) {}

void VertexProgram::add_attribute(std::vector<Word>& arguments, const Attribute& attribute,
                                  std::span<const std::byte> bytes, std::uint32_t stride) {
  alignas(4) static constexpr std::array<std::byte, raster::largest_texel> nothing{};
  const unsigned unit = unit_of(attribute.format);
  AttributeWords words{reinterpret_cast<std::uintptr_t>(nothing.data())};
  if (bytes.size() >= attribute.format.bytes) {
    // An index into the units has to fit an i32.
    const Word last = std::min<Word>(bytes.size(), Word{INT32_MAX} * unit) - attribute.format.bytes;
    words = {reinterpret_cast<std::uintptr_t>(bytes.data()), stride / unit,
             stride == 0 ? UINT32_MAX : std::min<Word>(last / stride + 1, UINT32_MAX)};
  }
  append_words(arguments, words);
}

}  // namespace wavekiln::render
