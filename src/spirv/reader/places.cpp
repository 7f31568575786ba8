// Units that are aligned move as one vector.
#include "spirv/reader/places.h"

#include <algorithm>

#include "spirv/reader/descriptors.h"
#include "spirv/reader/resources.h"

namespace wavekiln::spirv::reader {
namespace {

using Home = Object::Home;

DType unit_of(const Reader& reader, ir::ValueId base) {
  const ir::Type& pointee = reader.builder.types()[reader.builder.type(base).element];
  return pointee.kind == ir::TypeKind::array ? reader.builder.types()[pointee.element].scalar
                                             : pointee.scalar;
}

Place in_shared_block(const Reader& reader, const Pointer& pointer) {
  const std::vector<Segment>& segments = reader.shared_segments;
  auto segment = std::ranges::upper_bound(segments, pointer.offset.constant, {}, &Segment::begin);
  if (segment == segments.begin()) reader.malformed("it reaches outside its block");
  --segment;
  Place place{segment->variable, unit_of(reader, segment->variable), pointer.offset};
  place.offset.constant -= segment->begin;
  place.step = size_of(place.unit);
  if (place.step > size_of(pointer.type->scalar)) reader.malformed("it reaches outside its block");
  return place;
}

Place at_address(Reader& reader, const Pointer& pointer, DType unit) {
  Place place{ir::no_value, unit, pointer.offset, size_of(unit), pointer.alignment};
  // What an index of 32 bits could not hold goes into the address.
  constexpr std::int64_t near = 1 << 30;
  const auto far =
      static_cast<std::uint64_t>(static_cast<std::int64_t>(place.offset.constant) / near * near);
  place.offset.constant -= far;
  place.base = memory_at(reader, reader.term(pointer.address) + far, unit);
  return place;
}

Place in_table(Reader& reader, const Pointer& pointer, Element descriptor, DType unit) {
  const Term start = look_up(reader, pointer.object->resource, descriptor, Source::Column::address);
  Place place{memory_at(reader, start, unit), unit, pointer.offset, size_of(unit)};
  place.length = units_in(reader, *pointer.object, descriptor, unit).id();
  return place;
}

/// How many of `count` units can move at once.
std::uint32_t access_width(const Reader& reader, const Place& place, std::uint64_t count) {
  if (reader.builder.type(place.base).space == ir::Space::thread) return 1;
  const std::uint64_t most = std::max<std::uint64_t>(place.alignment / size_of(place.unit), 1);
  auto width = static_cast<std::uint32_t>(std::min(count & -count, most));
  while (width > 1 && !place.offset.is_multiple_of(width * place.step)) width /= 2;
  return width;
}

}  // namespace

Term units_in(Reader& reader, const Object& buffer, Element descriptor, DType unit) {
  if (descriptor.is_looked_up()) {
    const Term bytes = look_up(reader, buffer.resource, descriptor, Source::Column::bytes);
    return convert(bytes, DType::u32) / size_of(unit);
  }
  const std::size_t view = buffer_parameter(reader, buffer, descriptor.number, unit);
  return reader.term(reader.out.module.params[view + 1].value);
}

Place locate(Reader& reader, const Pointer& pointer, Element descriptor, bool writes,
             std::optional<DType> wanted) {
  const Object& object = *pointer.object;
  if (object.home == Home::leaves) {
    const ir::ValueId leaf = object.leaves[pointer.leaf];
    return {leaf, unit_of(reader, leaf), pointer.offset};
  }
  if (object.home == Home::shared_block) return in_shared_block(reader, pointer);
  const DType scalar = wanted.value_or(pointer.type->scalar);
  if (object.home == Home::address) return at_address(reader, pointer, scalar);
  if (descriptor.is_looked_up()) return in_table(reader, pointer, descriptor, scalar);
  const std::size_t index =
      buffer_parameter(reader, object, descriptor.number, scalar, wanted.has_value());
  ir::Param& param = reader.out.module.params[index];
  param.read_only &= !writes;
  const DType unit = unit_of(reader, param.value);
  return {param.value, unit, pointer.offset, size_of(unit)};
}

Terms if_inside(Reader& reader, Term inside, const std::vector<DType>& results,
                const std::function<Terms()>& run) {
  const auto zeros = [&] {
    ir::Values values;
    for (const DType type : results) {
      values.push_back(reader.builder.constant_bits(ir::scalar_type(type), 0));
    }
    return values;
  };
  const ir::Values values =
      reader.builder.if_else(inside.id(), [&] { return ids_of(run()); }, zeros);
  return each(values.size(), [&](std::size_t i) { return reader.term(values[i]); });
}

Terms at_units(Reader& reader, Place place, std::uint64_t units_further, std::uint32_t width,
               const std::vector<DType>& results,
               const std::function<Terms(ir::ValueId address)>& access) {
  ir::Builder& builder = reader.builder;
  if (builder.types()[builder.type(place.base).element].kind != ir::TypeKind::array) {
    return access(place.base);
  }
  place.offset.constant += units_further * place.step;
  const Term index = reader.term(place.offset.emit(builder, place.step));
  const auto run = [&] { return access(builder.element(place.base, index.id())); };
  if (place.length == ir::no_value) return run();
  const Term first = with_sign(index, false);
  const Term end = convert(reader.term(place.length) & ~(width - 1), first.scalar());
  return if_inside(reader, first < end, results, run);
}

Terms load_units(Reader& reader, const Place& place, std::uint64_t count) {
  ir::Builder& builder = reader.builder;
  const std::uint32_t width = access_width(reader, place, count);
  Terms units;
  const auto load = [&](ir::ValueId address) {
    const ir::ValueId all = builder.load(address, width);
    return each(width, [&](std::uint32_t i) { return reader.term(builder.extract(all, i)); });
  };
  while (units.size() < count) {
    const Terms run =
        at_units(reader, place, units.size(), width, std::vector(width, place.unit), load);
    units.insert(units.end(), run.begin(), run.end());
  }
  return units;
}

void store_units(Reader& reader, const Place& place, const Terms& units) {
  const std::uint32_t width = access_width(reader, place, units.size());
  const ir::Values ids = ids_of(units);
  for (auto first = ids.begin(); first != ids.end(); first += width) {
    const ir::ValueId all = reader.builder.compose({first, first + width});
    at_units(reader, place, first - ids.begin(), width, {}, [&](ir::ValueId address) {
      reader.builder.store(address, all);
      return Terms{};
    });
  }
}

}  // namespace wavekiln::spirv::reader
