// An input or output is a private variable that is copied from or to its ports, so it may be
// indexed and passed around like any other.
#include "spirv/reader/stages.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <utility>

#include "spirv/reader/instructions.h"
#include "spirv/reader/memory.h"
#include "spirv/reader/variables.h"

namespace wavekiln::spirv::reader {
namespace {

using raster::Port;
using Name = Port::Name;

constexpr std::pair<spv::BuiltIn, Name> builtin_names[] = {
    {spv::BuiltIn::VertexIndex, Name::vertex_index},
    {spv::BuiltIn::InstanceIndex, Name::instance_index},
    {spv::BuiltIn::BaseVertex, Name::base_vertex},
    {spv::BuiltIn::BaseInstance, Name::base_instance},
    {spv::BuiltIn::DrawIndex, Name::draw_index},
    {spv::BuiltIn::ViewIndex, Name::view_index},
    {spv::BuiltIn::Position, Name::position},
    {spv::BuiltIn::PointSize, Name::point_size},
    {spv::BuiltIn::ClipDistance, Name::clip_distance},
    {spv::BuiltIn::CullDistance, Name::cull_distance},
    {spv::BuiltIn::Layer, Name::layer},
    {spv::BuiltIn::FragCoord, Name::frag_coord},
    {spv::BuiltIn::PointCoord, Name::point_coord},
    {spv::BuiltIn::FrontFacing, Name::front_facing},
    {spv::BuiltIn::SampleId, Name::sample_id},
    {spv::BuiltIn::SamplePosition, Name::sample_position},
    {spv::BuiltIn::SampleMask, Name::sample_mask},
    {spv::BuiltIn::FragDepth, Name::frag_depth},
    {spv::BuiltIn::FragStencilRefEXT, Name::stencil_reference},
};

/// Hands out ports to the words of a type, by Vulkan's rules of location assignment.
class PortList {
 public:
  PortList(Reader& reader, const Type& type, const Notes& notes) : reader_(reader) {
    add(type, notes, {});
  }

  std::vector<Port> ports;

 private:
  void add(const Type& type, const Notes& notes, Port port) {
    if (notes.interpolation) port.interpolation = *notes.interpolation;
    if (notes.sampling) port.sampling = *notes.sampling;
    if (notes.second_source) port.name = Name::second_source;
    if (notes.location) location_ = notes.location;
    if (notes.builtin) return add_builtin(type, *notes.builtin, port);
    add_parts(type, notes.component, port);
  }

  void add_builtin(const Type& type, spv::BuiltIn builtin, Port port) {
    const auto* const found = std::ranges::find_if(
        builtin_names, [&](const auto& entry) { return entry.first == builtin; });
    if (found == std::end(builtin_names))
      reader_.unsupported(text("the built-in {}", name_of(builtin)));
    reader_.limit(type.scalars, raster::most_distances, "scalars in a built-in variable");
    port.name = found->second;
    for (port.index = 0; port.index < type.scalars; ++port.index) ports.push_back(port);
  }

  void add_parts(const Type& type, std::uint32_t component, Port port) {
    if (type.scalars == 0) return;  // However many empty parts it has.
    if (type.kind == Kind::structure) {
      for (const Member& member : type.members) add(*member.type, *member.notes, port);
    } else if (type.kind == Kind::array || type.kind == Kind::matrix) {
      for (std::uint32_t i = 0; i < type.count; ++i) add_parts(*type.element, component, port);
    } else if (!type.is_numeric() || size_of(type.scalar) < 4) {
      reader_.unsupported("inputs and outputs with other than 32 or 64 bits");
    } else if (!location_) {
      reader_.malformed("it has no Location");
    } else {
      const std::uint64_t end = component + type.scalars * size_of(type.scalar) / 4;
      reader_.limit(*location_ + (end + 3) / 4, raster::most_locations, "locations");
      for (std::uint32_t word = component; word < end; ++word) {
        port.index = 4 * *location_ + word;
        ports.push_back(port);
      }
      *location_ += static_cast<std::uint32_t>((end + 3) / 4);
    }
  }

  Reader& reader_;
  std::optional<std::uint32_t> location_;
};

std::vector<Port> ports_of(Reader& reader, const Pointer& variable) {
  return PortList(reader, *variable.type, reader.notes_of(variable.object->variable)).ports;
}

/// glslang declares distances whether or not the shader has any.
bool is_unused(const Reader& reader, Port port) {
  return (port.name == Name::clip_distance && !reader.has_clip_distances) ||
         (port.name == Name::cull_distance && !reader.has_cull_distances);
}

ir::ValueId declare(ir::Builder& builder, ir::Space space, std::vector<Port>& ports, Port port) {
  ports.push_back(port);
  return builder.emit(ir::Op::variable, builder.types().pointer(space, ir::u32_type), {},
                      {0, ports.size() - 1});
}

/// With the u32 that `word_of` gives for each of its ports.
void fill(Reader& reader, const Pointer& variable, const std::function<Term(Port)>& word_of) {
  const std::vector<Port> ports = ports_of(reader, variable);
  ir::Values scalars;
  auto port = ports.begin();
  for (const DType scalar : reader.scalar_types(*variable.type)) {
    const Terms words = each(std::max<std::size_t>(size_of(scalar) / 4, 1), [&](std::size_t) {
      if (port == ports.end()) reader.malformed("it has the wrong type");
      return word_of(*port++);
    });
    scalars.push_back(scalar == DType::boolean ? not_equal(words[0], 0).id()
                                               : repack(words, scalar)[0].id());
  }
  store(reader, variable, scalars);
}

/// Both an input times this and this itself are linear on the screen, so their derivatives are
/// exact.
Term weight_for(Reader& reader, Port::Interpolation kind) {
  if (kind == Port::Interpolation::perspective)
    return port_value(reader, {Name::frag_coord, 3}, DType::f32);
  return reader.term(reader.builder.real(ir::f32_type, 1));
}

/// What a copy of an input holds.
enum class Copy : std::uint8_t { slope_x, slope_y, at_centre, at_centroid };

/// Loads the same place in a copy of the input. Slopes are those of the weighted input. They are
/// taken before any index, which may differ within a quad.
Terms load_copy(Reader& reader, Pointer pointer, Copy kind) {
  const Id variable = pointer.object->variable;
  const auto word_of = [&](Port port) {
    port.sampling = kind == Copy::at_centroid ? Port::Sampling::centroid : Port::Sampling::centre;
    const Term value = port_value(reader, port, DType::f32);
    if (kind >= Copy::at_centre) return value.as_unsigned();
    return derivative(reader, value * weight_for(reader, port.interpolation),
                      static_cast<unsigned>(kind))
        .as_unsigned();
  };
  const Object*& copy = reader.input_copies[{variable, static_cast<unsigned>(kind)}];
  if (copy == nullptr) {
    copy = copy_of_global(reader, variable, [&](const Pointer& made) {
             fill(reader, made, word_of);
           }).object;
  }
  pointer.object = copy;
  const ir::Values scalars = load(reader, pointer);
  return each(scalars.size(), [&](std::size_t i) { return reader.term(scalars[i]); });
}

Port::Interpolation interpolation_of(const Reader& reader, const Pointer& pointer) {
  if (pointer.member != nullptr && pointer.member->interpolation)
    return *pointer.member->interpolation;
  return reader.notes_of(pointer.object->variable)
      .interpolation.value_or(Port::Interpolation::perspective);
}

/// From the pixel's centre.
Terms offset_of_sample(Reader& reader, Term sample) {
  const Term is_alone = equal(port_value(reader, {Name::sample_count}, DType::u32), 1);
  return each(2, [&](std::size_t axis) {
    Term offset = convert(sample, DType::f32).like(0);
    for (std::size_t i = 0; i < raster::sample_places.size(); ++i)
      offset = select(equal(sample, i), raster::sample_places[i][axis] - 0.5, offset);
    return select(is_alone, 0, offset);
  });
}

}  // namespace

void require_fragment_stage(const Reader& reader) {
  if (reader.options.stage != ir::Stage::fragment)
    reader.malformed("it can stand only in a fragment shader");
}

Term port_value(Reader& reader, Port port, DType type) {
  ir::ValueId& word = reader.port_values[port];
  if (word == ir::no_value) {
    word = reader.prologue.load(
        declare(reader.prologue, ir::Space::input, reader.out.ports.inputs, port));
  }
  return bitcast(reader.term(word), type);
}

ir::ValueId helper_flag(Reader& reader) {
  if (reader.helper_flag == ir::no_value) {
    ir::Builder& start = reader.prologue;
    const ir::ValueId word = port_value(reader, {Name::helper}, DType::u32).id();
    reader.helper_flag = start.variable(ir::Space::thread, ir::bool_type);
    start.store(reader.helper_flag, start.with_constant(ir::Op::not_equal, word, 0));
  }
  return reader.helper_flag;
}

Term derivative(Reader& reader, Term value, unsigned axis) {
  require_fragment_stage(reader);
  return reader.term(reader.builder.emit(ir::Op::derivative, ir::scalar_type(value.scalar()),
                                         {value.id()}, {axis}));
}

void connect_input(Reader& reader, const Pointer& variable) {
  fill(reader, variable, [&](Port port) { return port_value(reader, port, DType::u32); });
}

void connect_output(Reader& reader, const Pointer& variable) {
  reader.outputs.emplace_back(variable, ports_of(reader, variable));
}

void initialise_outputs(Reader& reader) {
  const Instruction& entry_point = *reader.entry_point;
  const std::size_t name_words = entry_point.string(2).size() / 4 + 1;
  for (std::size_t i = 2 + name_words; i < entry_point.size(); ++i) {
    const auto found = reader.globals.find(entry_point[i]);
    if (found == reader.globals.end()) continue;
    const Instruction& variable = *found->second;
    if (static_cast<spv::StorageClass>(variable[2]) == spv::StorageClass::Output &&
        variable.size() > 3) {
      reader.value(entry_point[i]);
    }
  }
}

void write_outputs(Reader& reader) {
  for (const auto& [variable, ports] : reader.outputs) {
    auto port = ports.begin();
    for (const ir::ValueId scalar : load(reader, variable)) {
      if (size_of(reader.builder.type(scalar).scalar) < 4)
        reader.malformed("an output is too narrow");
      for (const Term word : repack({reader.term(scalar)}, DType::u32)) {
        if (port == ports.end()) reader.malformed("an output has the wrong type");
        if (!is_unused(reader, *port)) {
          reader.builder.store(
              declare(reader.prologue, ir::Space::output, reader.out.ports.outputs, *port),
              word.id());
        }
        ++port;
      }
    }
  }
}

bool read_fragment_operation(Reader& reader) {
  using enum spv::Op;
  const auto give_each = [&](const std::function<Term(Term)>& make) {
    const Terms values = reader.terms(2, reader.result_shape(is_float));
    reader.give(each(values.size(), [&](std::size_t i) { return make(values[i]); }));
  };
  switch (reader.op()) {
    case OpDPdx:
    case OpDPdxFine:
    case OpDPdxCoarse: give_each([&](Term x) { return derivative(reader, x, 0); }); break;
    case OpDPdy:
    case OpDPdyFine:
    case OpDPdyCoarse: give_each([&](Term x) { return derivative(reader, x, 1); }); break;
    case OpFwidth:
    case OpFwidthFine:
    case OpFwidthCoarse:
      give_each(
          [&](Term x) { return abs(derivative(reader, x, 0)) + abs(derivative(reader, x, 1)); });
      break;
    case OpDemoteToHelperInvocation:
      require_fragment_stage(reader);
      reader.builder.emit_void(ir::Op::demote, {});
      reader.builder.store(helper_flag(reader), reader.builder.boolean(true));
      break;
    case OpIsHelperInvocationEXT:
      require_fragment_stage(reader);
      reader.give(reader.term(reader.builder.load(helper_flag(reader))));
      break;
    default: return false;
  }
  return true;
}

void read_interpolation(Reader& reader) {
  require_fragment_stage(reader);
  const std::uint32_t function = reader.word(3);
  const Pointer pointer = reader.pointer(4);
  if (reader.operand(4).type->storage != spv::StorageClass::Input ||
      pointer.object->home != Object::Home::leaves || !pointer.type->is_numeric() ||
      pointer.type->scalar != DType::f32 || reader.result_shape().scalar != DType::f32) {
    reader.malformed("it does not interpolate an input of 32-bit floats");
  }
  if (function == GLSLstd450InterpolateAtCentroid)
    return reader.give(load_copy(reader, pointer, Copy::at_centroid));
  const Terms values = load_copy(reader, pointer, Copy::at_centre);
  const Port::Interpolation kind = interpolation_of(reader, pointer);
  if (kind == Port::Interpolation::flat) return reader.give(values);
  const Terms offset = function == GLSLstd450InterpolateAtSample
                           ? offset_of_sample(reader, reader.number(5))
                           : reader.terms(5, DType::f32, 2);
  const auto moved = [&](Term at_centre, Term along_x, Term along_y) {
    return fma(along_x, offset[0], fma(along_y, offset[1], at_centre));
  };
  const Term weight = weight_for(reader, kind);
  const Term there = moved(weight, derivative(reader, weight, 0), derivative(reader, weight, 1));
  const Terms along_x = load_copy(reader, pointer, Copy::slope_x);
  const Terms along_y = load_copy(reader, pointer, Copy::slope_y);
  reader.give(each(values.size(), [&](std::size_t i) {
    return moved(values[i] * weight, along_x[i], along_y[i]) / there;
  }));
}

}  // namespace wavekiln::spirv::reader
