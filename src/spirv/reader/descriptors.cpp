// What is looked up is reached by address. Code for buffers is then the same for every element, and
// that for images has a branch for each different state.
#include "spirv/reader/descriptors.h"

#include "spirv/reader/limits.h"
#include "spirv/reader/resources.h"

namespace wavekiln::spirv::reader {
namespace {

bool has_table(const Reader& reader, const ShaderBinding& resource) {
  return reader.options.descriptor_tables.contains({resource.set, resource.binding});
}

DescriptorPlace first_of(const ShaderBinding& resource) {
  return {resource.set, resource.binding, 0};
}

std::uint32_t descriptor_count(const Reader& reader, const ShaderBinding& resource) {
  if (resource.count != 0) return resource.count;
  const auto given = reader.options.descriptor_counts.find({resource.set, resource.binding});
  if (given == reader.options.descriptor_counts.end()) return 1;
  check_descriptor_count(reader, resource, given->second);
  return std::max(given->second, 1U);
}

ir::ValueId table_parameter(Reader& reader, const Source& source, ir::TypeId type) {
  const auto [entry, added] = reader.table_parameters.try_emplace(
      {source.resource, source.kind, source.column, source.argument});
  if (added) {
    add_parameter(reader, type, "the table of " + label_of(reader.binding(source.resource), 0),
                  source);
    entry->second = reader.out.module.params.back().value;
  }
  return entry->second;
}

/// Calls `access` with each number below `count`, in a branch of its own, and `otherwise` in a
/// last.
Terms branch_on(Reader& reader, Term number, std::size_t count, const std::vector<DType>& results,
                const std::function<Terms(std::uint32_t)>& access,
                const std::function<void()>& otherwise) {
  ir::Builder& builder = reader.builder;
  const ir::Label label = reader.out.module.new_label();
  std::vector<ir::TypeId> types;
  for (const DType scalar : results) types.push_back(ir::scalar_type(scalar));
  std::vector<ir::Region> regions;
  ir::Immediates cases;
  for (std::uint32_t i = 0; i < count; ++i) {
    reader.spend(16);
    cases.push_back(i);
    regions.push_back(
        builder.region({}, [&](const ir::Values&) { builder.exit(label, ids_of(access(i))); }));
  }
  regions.push_back(builder.region({}, [&](const ir::Values&) {
    otherwise();
    ir::Values zeros;
    for (const ir::TypeId type : types) zeros.push_back(builder.constant_bits(type, 0));
    builder.exit(label, std::move(zeros));
  }));
  const ir::Values values = builder.construct(ir::Op::switch_, label, {number.id()}, types,
                                              std::move(regions), std::move(cases));
  return each(values.size(), [&](std::size_t i) { return reader.term(values[i]); });
}

Terms with_row(Reader& reader, const Object& object, Term index, const std::vector<DType>& results,
               const DescriptorAccess& access) {
  const ir::ValueId rows =
      table_parameter(reader, {Source::Kind::descriptor_rows, object.resource}, ir::u32_type);
  const ir::ValueId row = index.apply(ir::Op::min, reader.term(rows)).id();
  if (object.home == Object::Home::buffer) return access({.row = row});

  const DescriptorPlace place = first_of(reader.binding(object.resource));
  std::vector<DescriptorState>& states = reader.out.images_used.tables[place];
  if (const std::optional<BoundImages>& bound = reader.options.bound_images) {
    if (const auto found = bound->tables.find(place); found != bound->tables.end())
      states = found->second;
  }
  const Term state = look_up(reader, object.resource, {.row = row}, Source::Column::state);
  // Even with no states there is a branch, so that the descriptors inside it are seen to be used.
  return branch_on(
      reader, convert(state, DType::u32), std::max<std::size_t>(states.size(), 1), results,
      [&](std::uint32_t number) { return access({number, row}); }, [] {});
}

}  // namespace

void check_descriptor_count(const Reader& reader, const ShaderBinding& resource,
                            std::uint64_t count) {
  if (has_table(reader, resource)) return;
  reader.limit(count, limits::descriptors_in_array, "descriptors in an array");
}

Terms with_descriptor(Reader& reader, const Pointer& pointer, const std::vector<DType>& results,
                      const DescriptorAccess& access) {
  if (pointer.element) return access(*pointer.element);
  if (pointer.at_descriptors) reader.unsupported("copies of whole arrays of descriptors");
  const ShaderBinding& resource = reader.binding(pointer.object->resource);
  const std::uint32_t count = descriptor_count(reader, resource);
  const Offset& which = pointer.descriptor;
  // A constant index may go further in an open array: the launch then finds the binding missing.
  const std::uint64_t further = resource.count == 0 ? limits::descriptors_in_array : 0;
  if (which.steps.empty() && which.constant < std::max<std::uint64_t>(count, further)) {
    return access({static_cast<std::uint32_t>(which.constant)});
  }
  const Term index = convert(reader.term(which.emit(reader.builder)), DType::u32);
  if (has_table(reader, resource)) return with_row(reader, *pointer.object, index, results, access);
  const auto report = [&] {
    if (!reader.options.check_indices) return;
    const std::string message = text(
        "out of bounds index {{}} into the {} descriptors of binding {}", count, resource.binding);
    reader.builder.emit_void(ir::Op::fail, {index.id()}, {reader.add_text(message)});
  };
  return branch_on(
      reader, index, count, results, [&](std::uint32_t number) { return access({number}); },
      report);
}

Term look_up(Reader& reader, std::size_t resource, Element element, Source::Column column,
             raster::Argument argument) {
  ir::Builder& builder = reader.builder;
  const ir::TypeId words = builder.types().array(ir::scalar_type(DType::u64), 0);
  const ir::ValueId values = table_parameter(reader,
                                             {.kind = Source::Kind::descriptor_column,
                                              .resource = resource,
                                              .argument = argument,
                                              .column = column},
                                             builder.types().pointer(ir::Space::global, words));
  return reader.term(builder.load(builder.element(values, element.row)));
}

ir::ValueId look_up_argument(Reader& reader, const Source& source, Element element,
                             raster::Argument argument, ir::TypeId type) {
  const Source::Column column =
      source.kind == Source::Kind::image ? Source::Column::image : Source::Column::sampler;
  const Term bits = look_up(reader, source.resource, element, column, argument);
  const ir::Types& types = reader.builder.types();
  if (types[type].kind == ir::TypeKind::pointer)
    return memory_at(reader, bits, types[types[types[type].element].element].scalar);
  const DType scalar = types[type].scalar;
  return bitcast(convert(bits, integer_of_size(size_of(scalar))), scalar).id();
}

DescriptorState state_of(const Reader& reader, std::size_t resource, Element element) {
  const auto& states = reader.out.images_used.tables.at(first_of(reader.binding(resource)));
  return states.empty() ? DescriptorState{} : states[element.number];
}

}  // namespace wavekiln::spirv::reader
