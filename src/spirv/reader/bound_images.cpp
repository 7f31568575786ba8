// Image instructions as plain code on buffers, made by raster/ for the descriptors that are bound.
// This file only takes the instructions apart.
#include <algorithm>
#include <utility>

#include "raster/sample_code.h"
#include "spirv/reader/descriptors.h"
#include "spirv/reader/images.h"
#include "spirv/reader/resources.h"
#include "spirv/reader/stages.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;
using Option = spv::ImageOperandsShift;

/// Where an optional operand stands, if the mask at `mask_at` has it.
std::optional<std::size_t> find_option(const Reader& reader, std::size_t mask_at, Option option) {
  const std::uint32_t mask = mask_at < reader.operand_count() ? reader.word(mask_at) : 0;
  const auto has = [&](Option flag) { return (mask >> static_cast<unsigned>(flag) & 1) != 0; };
  if (!has(option)) return std::nullopt;
  std::size_t at = mask_at + 1;
  for (const Option other :
       {Option::Bias, Option::Lod, Option::Grad, Option::Grad, Option::ConstOffset, Option::Offset,
        Option::ConstOffsets, Option::Sample, Option::MinLod, Option::MakeTexelAvailable,
        Option::MakeTexelVisible}) {
    if (other < option && has(other)) ++at;
  }
  return at;
}

std::optional<Term> scalar_option(Reader& reader, std::size_t mask_at, Option option, DType type) {
  const std::optional<std::size_t> at = find_option(reader, mask_at, option);
  if (!at) return std::nullopt;
  return coordinates_at(reader, *at, type, 1)[0];
}

/// None, one for each axis, or a gather's four pairs.
Terms offsets_option(Reader& reader, std::size_t mask_at, std::uint32_t axes) {
  for (const Option option : {Option::ConstOffset, Option::Offset}) {
    if (const auto at = find_option(reader, mask_at, option)) {
      return coordinates_at(reader, *at, DType::i32, axes);
    }
  }
  for (const Option option : {Option::ConstOffsets, Option::Offsets}) {
    const auto at = find_option(reader, mask_at, option);
    if (!at) continue;
    const ir::Values& pairs = reader.operand(*at).scalars;
    if (pairs.size() != 8 || axes != 2) reader.malformed("its offsets are not four pairs");
    return each(8, [&](std::size_t i) { return convert(reader.term(pairs[i]), DType::i32); });
  }
  return {};
}

/// One descriptor of an image or a sampler.
class Descriptor {
 public:
  Descriptor(Reader& reader, const Pointer& pointer, Element element, Source::Kind kind)
      : reader_(reader),
        source_{kind, pointer.object->resource, element.number},
        element_(element) {}

  /// Its state among those that are bound, which is noted as used.
  template <class State>
  State state(std::map<DescriptorPlace, State> BoundImages::* states) const {
    if (element_.is_looked_up())
      return std::get<State>(state_of(reader_, source_.resource, element_));
    const ShaderBinding& binding = reader_.binding(source_.resource);
    const DescriptorPlace place{binding.set, binding.binding, source_.element};
    State& used = (reader_.out.images_used.*states)[place];
    if (const std::optional<BoundImages>& bound = reader_.options.bound_images) {
      const auto found = (*bound.*states).find(place);
      if (found != (*bound.*states).end()) used = found->second;
    }
    return used;
  }

  [[nodiscard]] raster::Parameters parameters(bool writes) const {
    return [this, writes](raster::Argument argument, ir::TypeId type) {
      if (element_.is_looked_up())
        return look_up_argument(reader_, source_, element_, argument, type);
      ir::Module& module = reader_.out.module;
      const auto [entry, added] = reader_.image_parameters.try_emplace(
          {source_.resource, source_.element, argument}, module.params.size());
      if (added) {
        module.add_param(type, label_of(reader_.binding(source_.resource), source_.element),
                         module.types[type].kind == ir::TypeKind::pointer);
        reader_.out.sources.emplace_back(source_).argument = argument;
      }
      ir::Param& param = module.params[entry->second];
      if (writes && argument == raster::Argument::texels) param.read_only = false;
      return param.value;
    };
  }

 private:
  Reader& reader_;
  Source source_;
  Element element_;
};

/// An image that the current instruction takes.
class Image {
 public:
  Image(Reader& reader, const Pointer& pointer, const Type& type)
      : scalar(type.scalar), reader_(reader), pointer_(pointer) {
    const ImageType image(type);
    kind = {image.axes(), image.dim == spv::Dim::Cube, image.arrayed};
    multisampled = image.multisampled;
    is_attachment_ = image.dim == spv::Dim::SubpassData;
    if (is_attachment_) {
      require_fragment_stage(reader);
      kind = {.axes = 2, .arrayed = true};
    } else if ((image.dim > spv::Dim::Cube && image.dim != spv::Dim::Buffer) ||
               (image.dim == spv::Dim::Dim3D && image.arrayed)) {
      reader.unsupported(text("{} images", name_of(image.dim)));
    }
    if (size_of(scalar) != 4) reader.unsupported(text("images of {}", to_string(scalar)));
  }
  Image(Reader& reader, const Pointer& pointer) : Image(reader, pointer, image_type_of(pointer)) {}

  /// Calls `access` with the view. It gives `count` scalars of the size of `type`, and a descriptor
  /// with no image gives zeros.
  Terms use(DType type, std::size_t count, bool writes,
            const std::function<Terms(const raster::ViewCode&)>& access) const {
    return with_descriptor(reader_, pointer_, std::vector(count, type), [&](Element element) {
      const Descriptor descriptor(reader_, pointer_, element, Source::Kind::image);
      const raster::ViewState state = descriptor.state(&BoundImages::views);
      if (state.format.bytes == 0) return Terms(count, bitcast(reader_.u32(0), type));
      reader_.spend(64);
      const Terms results =
          access(raster::ViewCode(reader_.builder, state, kind, descriptor.parameters(writes)));
      return each(count, [&](std::size_t i) { return bitcast(results[i], type); });
    });
  }

  /// Of a texel. A cube's layer and face share the third.
  [[nodiscard]] std::uint32_t integer_coordinates() const {
    return kind.axes + (kind.arrayed || kind.cube ? 1 : 0);
  }

  [[nodiscard]] raster::TexelPlace place(std::size_t operand, std::size_t mask_at) const {
    raster::TexelPlace found{
        is_attachment_ ? own_pixel()
                       : coordinates_at(reader_, operand, DType::i32, integer_coordinates()),
        scalar_option(reader_, mask_at, Option::Lod, DType::i32),
        scalar_option(reader_, mask_at, Option::Sample, DType::i32)};
    if (const Terms offsets = offsets_option(reader_, mask_at, kind.axes); !offsets.empty()) {
      for (std::size_t i = 0; i < kind.axes; ++i) {
        found.coordinates[i] = found.coordinates[i] + offsets[i];
      }
    }
    return found;
  }

  DType scalar;
  raster::ImageKind kind;
  bool multisampled = false;

 private:
  [[nodiscard]] Terms own_pixel() const {
    using Name = raster::Port::Name;
    return {port_value(reader_, {Name::frag_coord, 0}, DType::f32).to_signed(),
            port_value(reader_, {Name::frag_coord, 1}, DType::f32).to_signed(),
            port_value(reader_, {Name::layer}, DType::i32)};
  }

  Reader& reader_;
  const Pointer& pointer_;
  bool is_attachment_ = false;
};

void read_texel(Reader& reader) {
  const Image image(reader, image_at(reader, 2));
  const raster::TexelPlace place = image.place(3, 4);
  give_texel(reader, image.use(image.scalar, 4, false,
                               [&](const raster::ViewCode& view) { return view.read(place); }));
}

void write_texel(Reader& reader) {
  const Image image(reader, image_at(reader, 0));
  const raster::TexelPlace place = image.place(1, 3);
  const Terms given = reader.terms(2, image.scalar, reader.shape(2).scalars);
  image.use(image.scalar, 0, true, [&](const raster::ViewCode& view) {
    view.write(place, each(4, [&](std::size_t i) {
                 return bitcast(i < given.size() ? given[i] : given[0].like(0),
                                view.state().format.scalar());
               }));
    return Terms{};
  });
}

/// What sets the sampling instructions apart.
struct Form {
  bool gathers = false;
  bool compares = false;
  bool projects = false;
  bool queries = false;   ///< It gives the level of detail, and no texel.
  bool implicit = false;  ///< Neighbouring fragments give the level of detail.
};

raster::Lookup read_lookup(Reader& reader, raster::ImageKind kind, Form form) {
  const std::uint32_t directions = kind.cube ? 3 : kind.axes;
  const std::size_t mask_at = form.gathers || form.compares ? 5 : 4;
  raster::Lookup lookup{
      .coordinates = coordinates_at(reader, 3, DType::f32,
                                    directions + (kind.arrayed && !form.queries ? 1 : 0)),
      .offsets = offsets_option(reader, mask_at, kind.axes),
      .lod = scalar_option(reader, mask_at, Option::Lod, DType::f32),
      .bias = scalar_option(reader, mask_at, Option::Bias, DType::f32),
      .min_lod = scalar_option(reader, mask_at, Option::MinLod, DType::f32)};
  if (form.gathers && kind.axes != 2) reader.malformed("its image has no two dimensions");
  if (kind.cube && !lookup.offsets.empty()) reader.malformed("a cube takes no offsets");
  if (form.compares) lookup.reference = coordinates_at(reader, 4, DType::f32, 1)[0];
  if (const auto at = find_option(reader, mask_at, Option::Grad)) {
    lookup.gradients = {coordinates_at(reader, *at, DType::f32, directions),
                        coordinates_at(reader, *at + 1, DType::f32, directions)};
  }
  if (form.projects) {
    const Term divisor = coordinates_at(reader, 3, DType::f32, directions + 1).back();
    for (Term& x : lookup.coordinates) x = x / divisor;
    if (lookup.reference) lookup.reference = *lookup.reference / divisor;
  }
  for (unsigned axis = 0; form.implicit && axis < 2; ++axis) {
    lookup.gradients[axis] = each(
        directions, [&](std::size_t i) { return derivative(reader, lookup.coordinates[i], axis); });
  }
  return lookup;
}

void sample(Reader& reader, Form form) {
  const Image image(reader, image_at(reader, 2));
  const Pointer& holder = sampler_at(reader, 2);
  const raster::Lookup lookup = read_lookup(reader, image.kind, form);
  const auto channel = static_cast<unsigned>(
      form.gathers && !form.compares ? reader.constant(reader.word(4)) & 3 : 0);
  const std::size_t count = form.queries ? 2 : 4;
  const DType scalar = form.queries ? DType::f32 : image.scalar;
  const auto with_sampler = [&](Element element) {
    const Descriptor descriptor(reader, holder, element, Source::Kind::sampler);
    const raster::SamplerCode sampler{descriptor.state(&BoundImages::samplers),
                                      descriptor.parameters(false)};
    // A combined descriptor's image is the same element, which spares a second switch.
    Pointer texels = image_at(reader, 2);
    if (texels.object == holder.object &&
        texels.descriptor.constant == holder.descriptor.constant &&
        std::ranges::equal(texels.descriptor.steps, holder.descriptor.steps, [](auto a, auto b) {
          return a.index == b.index && a.scale == b.scale;
        })) {
      texels.element = element;
    }
    return Image(reader, texels).use(scalar, count, false, [&](const raster::ViewCode& view) {
      reader.spend(512);
      if (form.queries) return query_lod(view, sampler, lookup);
      return form.gathers ? gather(view, sampler, lookup, channel)
                          : raster::sample(view, sampler, lookup);
    });
  };
  give_texel(reader, with_descriptor(reader, holder, std::vector(count, scalar), with_sampler));
}

void read_query(Reader& reader) {
  const Image image(reader, image_at(reader, 2));
  const spv::Op op = reader.op();
  const bool counts = op == OpImageQueryLevels || op == OpImageQuerySamples;
  std::optional<Term> level;
  if (op == OpImageQuerySizeLod) level = coordinates_at(reader, 3, DType::i32, 1)[0];
  const std::size_t count = counts ? 1 : image.kind.axes + (image.kind.arrayed ? 1 : 0);
  const Terms found = image.use(DType::i32, count, false, [&](const raster::ViewCode& view) {
    if (!counts) return view.size(level);
    return Terms{view.argument(op == OpImageQueryLevels ? raster::Argument::levels
                                                        : raster::Argument::samples)};
  });
  const DType wanted = reader.result_shape(is_integer).scalar;
  reader.give(each(count, [&](std::size_t i) { return convert(found[i], wanted); }));
}

void read_texel_pointer(Reader& reader) {
  Pointer pointer = reader.pointer(2);
  const Type& result = reader.result_type();
  if (pointer.type->kind != Kind::image || pointer.object->home != Object::Home::handle) {
    reader.malformed("it does not point into an image");
  }
  if (result.kind != Kind::pointer || result.element->kind != Kind::scalar ||
      result.element->scalar != pointer.type->scalar) {
    reader.malformed("it has the wrong type");
  }
  const Image image(reader, pointer);
  pointer.texel = ids_of(coordinates_at(reader, 3, DType::i32, image.integer_coordinates()));
  if (image.multisampled) pointer.texel.push_back(coordinates_at(reader, 4, DType::i32, 1)[0].id());
  pointer.image = std::exchange(pointer.type, result.element);
  reader.define(reader.word(1), {&result, {}, {std::move(pointer)}});
}

}  // namespace

Term update_texel(Reader& reader, const Pointer& pointer,
                  const std::function<Term(ir::ValueId)>& update) {
  const Image image(reader, pointer, *pointer.image);
  raster::TexelPlace place{
      each(image.integer_coordinates(), [&](auto i) { return reader.term(pointer.texel[i]); })};
  if (image.multisampled) place.sample = reader.term(pointer.texel.back());
  return image.use(image.scalar, 1, true, [&](const raster::ViewCode& view) {
    if (const unsigned bytes = view.state().format.bytes; bytes != 4) {
      // A computed index need never reach this one of the array's images.
      if (!pointer.descriptor.steps.empty()) return Terms{reader.u32(0)};
      reader.refuse(ErrorCode::invalid_argument,
                    text("an atomic needs texels of 4 bytes, but those bound have {}", bytes));
    }
    return Terms{view.update(place, image.scalar, [&](ir::ValueId address) {
      return bitcast(update(address), image.scalar);
    })};
  })[0];
}

bool read_bound_image(Reader& reader) {
  switch (reader.op()) {
    case OpImageFetch:
    case OpImageRead: read_texel(reader); break;
    case OpImageWrite: write_texel(reader); break;
    case OpImageSampleExplicitLod: sample(reader, {}); break;
    case OpImageSampleProjExplicitLod: sample(reader, {.projects = true}); break;
    case OpImageSampleDrefExplicitLod: sample(reader, {.compares = true}); break;
    case OpImageSampleProjDrefExplicitLod:
      sample(reader, {.compares = true, .projects = true});
      break;
    case OpImageSampleImplicitLod: sample(reader, {.implicit = true}); break;
    case OpImageSampleProjImplicitLod: sample(reader, {.projects = true, .implicit = true}); break;
    case OpImageSampleDrefImplicitLod: sample(reader, {.compares = true, .implicit = true}); break;
    case OpImageSampleProjDrefImplicitLod:
      sample(reader, {.compares = true, .projects = true, .implicit = true});
      break;
    case OpImageQueryLod: sample(reader, {.queries = true, .implicit = true}); break;
    case OpImageGather: sample(reader, {.gathers = true}); break;
    case OpImageDrefGather: sample(reader, {.gathers = true, .compares = true}); break;
    case OpImageQuerySize:
    case OpImageQuerySizeLod:
    case OpImageQueryLevels:
    case OpImageQuerySamples: read_query(reader); break;
    case OpImageTexelPointer: read_texel_pointer(reader); break;
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
