// Images and samplers. A value of either kind is the pointer that it was loaded from.
//
// The IR's images have two or three dimensions. Layers are one more dimension, and an image of one
// dimension is a single row.
#include "spirv/reader/images.h"

#include <algorithm>

#include "ir/image.h"
#include "spirv/reader/descriptors.h"
#include "spirv/reader/instructions.h"
#include "spirv/reader/resources.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

/// An image that the current instruction takes.
class Image {
 public:
  Image(Reader& reader, std::size_t operand)
      : reader_(reader), pointer_(&image_at(reader, operand)) {
    const Type& type = image_type_of(*pointer_);
    const ImageType image(type);
    if (image.multisampled) reader.unsupported("multisampled images");
    if ((image.dim > spv::Dim::Dim3D && image.dim != spv::Dim::Buffer) ||
        (image.dim == spv::Dim::Dim3D && image.arrayed)) {
      reader.unsupported(text("{} images", name_of(image.dim)));
    }
    if (image.format != spv::ImageFormat::Unknown && !format_of(type)) {
      reader.unsupported(text("the image format {}", name_of(image.format)));
    }
    scalar = type.scalar;
    if (size_of(scalar) != 4) reader.unsupported(text("images of {}", to_string(scalar)));
    if (const auto format = format_of(type); format && ir::texel_scalar(*format) != scalar) {
      reader.malformed("an image of {} is not read as {}", to_string(*format), to_string(scalar));
    }
    axes = image.axes();
    layered = image.arrayed;
    dimensions = dimensions_of(type);
    type_ = ir::image_type(reader.builder.types(), scalar, dimensions, format_of(type));
  }

  /// Calls `access` with the image's parameter. It gives `count` scalars of `type`.
  Terms use(DType type, std::size_t count, const std::function<Terms(ir::Param&)>& access) const {
    return with_descriptor(reader_, *pointer_, std::vector(count, type), [&](Element element) {
      const std::size_t index =
          handle_parameter(reader_, *pointer_->object, element.number, Source::Kind::image, type_);
      ir::Param& param = reader_.out.module.params[index];
      if (reader_.builder.type_id(param.value) != type_) {
        reader_.unsupported("one binding that is seen as images of different kinds");
      }
      return access(param);
    });
  }

  [[nodiscard]] Terms size(ir::ValueId image) const {
    return each(dimensions, [&](std::uint64_t axis) {
      return reader_.term(reader_.builder.emit(ir::Op::image_size, ir::u32_type, {image}, {axis}));
    });
  }

  [[nodiscard]] Terms texel(ir::Op op, ir::Values operands) const {
    ir::Builder& builder = reader_.builder;
    const ir::ValueId all =
        builder.emit(op, builder.types().vector(scalar, 4), std::move(operands));
    return each(4, [&](std::uint32_t i) { return reader_.term(builder.extract(all, i)); });
  }

  [[nodiscard]] std::uint32_t coordinate_count() const { return axes + (layered ? 1 : 0); }

  /// The texel offset among the image operands that start at `at`. Images have one level, so the
  /// level of detail and the gradients change nothing.
  [[nodiscard]] std::optional<Terms> offset(std::size_t at) const {
    using enum spv::ImageOperandsShift;
    const std::uint32_t mask = at < reader_.operand_count() ? reader_.word(at) : 0;
    const auto has = [&](auto flag) { return mask >> static_cast<unsigned>(flag) & 1; };
    if (has(ConstOffsets) + has(Offsets) != 0) reader_.unsupported("textureGatherOffsets");
    if (has(ConstOffset) + has(Offset) == 0) return std::nullopt;
    return coordinates_at(reader_, at + 1 + has(Bias) + has(Lod) + 2 * has(Grad), DType::i32, axes);
  }

  [[nodiscard]] ir::ValueId place(std::size_t operand, std::size_t options) const {
    Terms at = coordinates_at(reader_, operand, DType::i32, coordinate_count());
    if (const std::optional<Terms> moved = offset(options)) {
      for (std::size_t i = 0; i < axes; ++i) at[i] = at[i] + (*moved)[i];
    }
    if (at.size() < dimensions) at.push_back(at[0].like(0));
    return reader_.builder.compose(ids_of(at));
  }

  DType scalar{};
  std::uint32_t axes = 0;
  bool layered = false;
  std::uint32_t dimensions = 0;  ///< In the IR.

 private:
  Reader& reader_;
  const Pointer* pointer_ = nullptr;
  ir::TypeId type_{};
};

void read_texel(Reader& reader) {
  const Image image(reader, 2);
  const ir::ValueId at = image.place(3, 4);
  give_texel(reader, image.use(image.scalar, 4, [&](const ir::Param& param) {
    return image.texel(ir::Op::image_read, {param.value, at});
  }));
}

void write_texel(Reader& reader) {
  const Image image(reader, 0);
  const ir::ValueId at = image.place(1, 3);
  const Terms given = reader.terms(2, image.scalar, reader.shape(2).scalars);
  const Terms texel =
      each(4, [&](auto i) { return i < given.size() ? given[i] : given[0].like(0); });
  image.use(image.scalar, 0, [&](ir::Param& param) {
    param.read_only = false;
    reader.builder.emit_void(ir::Op::image_write,
                             {param.value, at, reader.builder.compose(ids_of(texel))});
    return Terms{};
  });
}

/// Samples at coordinates from 0 to 1 along each of the IR's dimensions.
using Sample = std::function<Terms(const Terms& at)>;

/// One component of the four texels that a linear filter would blend, each sampled at its centre.
Terms gather(const Terms& at, const Terms& size, std::size_t component, const Sample& sample) {
  constexpr std::array<std::array<double, 2>, 4> centres{
      {{0.5, 1.5}, {1.5, 1.5}, {1.5, 0.5}, {0.5, 0.5}}};
  return each(4, [&](std::size_t corner) {
    Terms centre = at;
    for (std::size_t i = 0; i < 2; ++i) {
      centre[i] = ((at[i] * size[i] - 0.5).apply(ir::Op::floor) + centres[corner][i]) / size[i];
    }
    return sample(centre)[component];
  });
}

void sample(Reader& reader) {
  const Image image(reader, 2);
  const Pointer& holder = sampler_at(reader, 2);
  Terms given = coordinates_at(reader, 3, DType::f32, image.coordinate_count());
  if (reader.op() == OpImageSampleProjExplicitLod) {
    const Term divisor = coordinates_at(reader, 3, DType::f32, image.axes + 1).back();
    for (Term& x : given) x = x / divisor;
  }
  const bool gathers = reader.op() == OpImageGather;
  const std::size_t component = gathers ? reader.constant(reader.word(4)) & 3 : 0;
  const std::optional<Terms> offset = image.offset(gathers ? 5 : 4);
  ir::Builder& builder = reader.builder;
  give_texel(reader, image.use(image.scalar, 4, [&](const ir::Param& param) {
    const ir::ValueId texels = param.value;  // The sampler's parameter may move `param`.
    Terms size = image.size(texels);
    for (Term& side : size) side = side.to_float();
    const Terms at = each(image.dimensions, [&](std::size_t i) {
      if (i < image.axes) return offset ? given[i] + (*offset)[i].to_float() / size[i] : given[i];
      if (!image.layered) return size[i].like(0.5);
      const Term layer = given[i].apply(ir::Op::rint).apply(ir::Op::max, 0);
      return (layer.apply(ir::Op::min, size[i] - 1) + 0.5) / size[i];
    });
    return with_descriptor(reader, holder, std::vector(4, image.scalar), [&](Element element) {
      const std::size_t index =
          handle_parameter(reader, *holder.object, element.number, Source::Kind::sampler,
                           ir::sampler_type(builder.types()));
      const Sample once = [&](const Terms& place) {
        return image.texel(ir::Op::image_sample,
                           {texels, reader.out.module.params[index].value,
                            builder.compose(ids_of(place)), builder.real(ir::f32_type, 0)});
      };
      return gathers ? gather(at, size, component, once) : once(at);
    });
  }));
}

void read_size(Reader& reader) {
  const Image image(reader, 2);
  const Terms size = image.use(DType::u32, image.dimensions,
                               [&](const ir::Param& param) { return image.size(param.value); });
  reader.give(each(image.coordinate_count(), [&](std::size_t i) { return size[i]; }));
}

const Pointer& handle_at(Reader& reader, std::size_t operand, Kind kind) {
  const Value& value = reader.operand(operand);
  if (value.type->kind != kind) reader.malformed("%{} has the wrong type", reader.word(operand));
  return value.pointers.front();
}

void define_handle(Reader& reader, Kind kind, std::vector<Pointer> pointers) {
  if (reader.result_type().kind != kind) reader.malformed("it has the wrong type");
  reader.define(reader.word(1), {&reader.result_type(), {}, std::move(pointers)});
}

}  // namespace

const Pointer& image_at(Reader& reader, std::size_t operand) {
  const Value& value = reader.operand(operand);
  if (value.type->kind != Kind::image && value.type->kind != Kind::sampled_image) {
    reader.malformed("%{} is no image", reader.word(operand));
  }
  return value.pointers.front();
}

const Pointer& sampler_at(Reader& reader, std::size_t operand) {
  const Value& both = reader.operand(operand);
  if (both.pointers.size() != 2) reader.malformed("%{} has no sampler", reader.word(operand));
  return both.pointers[1];
}

const Type& image_type_of(const Pointer& pointer) {
  return pointer.type->kind == Kind::image ? *pointer.type : *pointer.type->element;
}

Terms coordinates_at(Reader& reader, std::size_t operand, DType type, std::uint32_t count) {
  const Type& shape = reader.shape(operand);
  if (shape.scalars < count || is_float(shape.scalar) != is_float(type)) {
    reader.malformed("its coordinates do not suit the image");
  }
  const Terms given = reader.terms(operand, shape);
  return each(count, [&](std::size_t i) { return convert(given[i], type); });
}

void give_texel(Reader& reader, Terms texel) {
  const std::uint64_t wanted = reader.result_shape().scalars;
  while (texel.size() > wanted) texel.pop_back();
  reader.give(texel);
}

std::uint32_t dimensions_of(const Type& image) {
  const ImageType type(image);
  return std::clamp(type.axes() + (type.arrayed ? 1 : 0), 2U, 3U);
}

std::optional<ImageFormat> format_of(const Type& image) {
  // "Rgba8Snorm" is "rgba8_snorm", and so on.
  const std::string name = name_of(ImageType(image).format);
  for (unsigned i = 0; i < ir::image_format_count; ++i) {
    const auto format = static_cast<ImageFormat>(i);
    const DType channel = channel_type(format);
    const bool is_signed = is_signed_integer(channel);
    const char* const kind = is_float(channel)           ? "f"
                             : ir::is_normalized(format) ? (is_signed ? "Snorm" : "")
                             : is_signed                 ? "i"
                                                         : "ui";
    const std::string_view channels = std::string_view("Rgba").substr(0, channel_count(format));
    if (name == text("{}{}{}", channels, size_of(channel) * 8, kind)) return format;
  }
  return std::nullopt;
}

bool read_image(Reader& reader) {
  if (reader.options.bound_images && read_bound_image(reader)) return true;
  switch (reader.op()) {
    case OpSampledImage:
      define_handle(reader, Kind::sampled_image,
                    {handle_at(reader, 2, Kind::image), handle_at(reader, 3, Kind::sampler)});
      break;
    case OpImage:
      define_handle(reader, Kind::image, {handle_at(reader, 2, Kind::sampled_image)});
      break;
    case OpImageFetch:
    case OpImageRead: read_texel(reader); break;
    case OpImageWrite: write_texel(reader); break;
    case OpImageGather:
    case OpImageSampleExplicitLod:
    case OpImageSampleProjExplicitLod: sample(reader); break;
    case OpImageQuerySize:
    case OpImageQuerySizeLod: read_size(reader); break;
    case OpImageQueryLevels: reader.give(reader.u32(1)); break;
    case OpImageTexelPointer: reader.unsupported("atomics on images");
    case OpImageSampleDrefExplicitLod:
    case OpImageDrefGather: reader.unsupported("shadow samplers");
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
