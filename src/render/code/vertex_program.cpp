// The code around a vertex shader: it decodes columns of attributes, and writes columns of outputs.
#include <utility>

#include "render/code/shader_code.h"
#include "render/fetch.h"

namespace wavekiln::render {
namespace {

constexpr auto& constants = Parameters<VertexConstants>::fields;
constexpr auto& given = Parameters<VertexCall>::fields;

ir::Module build(Shader shader, const VertexState& state, const VertexLayout& layout) {
  ShaderCode code(std::move(shader));
  ir::Builder& builder = code.builder;
  const Parameters<VertexConstants> draw(builder);
  const Parameters<VertexCall> call(builder);
  const Term slot(builder, builder.builtin(ir::Builtin::global_id));
  std::uint32_t column = 0;
  const auto next_column = [&] {
    return load_at(call.array(given.inputs, DType::u32), slot + column++ * vertex_batch);
  };
  const Term vertex = next_column();
  const Term instance = next_column();
  std::map<std::uint32_t, Terms> attributes;
  for (const auto& [location, format] : state) {
    Terms words;
    while (words.size() * 4 < format.bytes) words.push_back(next_column());
    if (!words.empty()) attributes.emplace(location, raster::decode(format, words));
  }
  const auto input = [&](const Port& port) {
    switch (port.name) {
      case Port::Name::vertex_index: return vertex;
      case Port::Name::instance_index: return instance;
      case Port::Name::base_instance: return draw.scalar(constants.base_instance, DType::u32);
      case Port::Name::base_vertex: return draw.scalar(constants.base_vertex, DType::u32);
      case Port::Name::draw_index: return draw.scalar(constants.draw_index, DType::u32);
      case Port::Name::view_index: return draw.scalar(constants.view_index, DType::u32);
      default: break;
    }
    const auto found = attributes.find(port.index / 4);
    return found != attributes.end() ? found->second[port.index % 4] : slot.like(0);
  };
  code.run(input, slot < call.scalar(given.count, DType::u32));

  for (std::uint32_t at = word::position; at < layout.size(); ++at) {
    const Port& port = layout.port(at);
    const Term place = slot + (at - word::position) * vertex_batch;
    builder.store(builder.element(call.array(given.outputs, DType::u32), place.id()),
                  code.output(port.name, port.index).value_or(slot.like(0)).id());
  }
  return code.finish();
}

}  // namespace

VertexProgram::VertexProgram(Shader shader, const VertexState& state, VertexLayout of_records)
    : name(shader.module.name),
      layout(std::move(of_records)),
      code(build(std::move(shader), state, layout)) {}

}  // namespace wavekiln::render
