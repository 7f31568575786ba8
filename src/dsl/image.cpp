// Images and samplers as a kernel's parameters, and what a kernel does with them.
#include "dsl/image.h"

#include <wavekiln/image.h>

#include "ir/image.h"

namespace wavekiln {

using namespace ir;

detail::ParameterValues dsl::declare_image(Step& step, const detail::Parameter& parameter,
                                           const std::string& name, std::uint64_t /*fixed*/) {
  const bool is_image = parameter.kind == detail::ParameterKind::image;
  step.require_threads(is_image ? "an image" : "a sampler");
  const TypeId type = is_image ? image_type(step.types(), parameter.type, parameter.dimensions)
                               : sampler_type(step.types());
  return {{step.give(step.module().add_param(type, name, parameter.read_only))}};
}

namespace detail {
namespace {

TypeId texel_type(dsl::Step& step, ValueId image) {
  return step.types().vector(step.type(image).scalar, 4);
}

/// An unsigned coordinate that turns negative here was outside the image anyway.
ValueId texel_place(dsl::Step& step, Value at) { return step.bitcast(step.take(at), DType::i32); }

}  // namespace

Value image_size(Value image, Location where) {
  dsl::Step step(where);
  const ValueId id = step.take(image);
  Values sides;
  for (std::uint32_t axis = 0; axis < step.type(id).count; ++axis) {
    sides.push_back(step.emit(Op::image_size, u32_type, {id}, {axis}));
  }
  return step.give(step.compose(std::move(sides)));
}

Value image_read(Value image, Value at, Location where) {
  dsl::Step step(where);
  const ValueId id = step.take(image);
  return step.give(step.emit(Op::image_read, texel_type(step, id), {id, texel_place(step, at)}));
}

void image_write(Value image, Value at, Value texel, Location where) {
  dsl::Step step(where);
  step.emit_void(Op::image_write, {step.take(image), texel_place(step, at), step.take(texel)});
}

Value image_sample(Value image, Value sampler, Value at, Location where) {
  dsl::Step step(where);
  const ValueId id = step.take(image);
  return step.give(step.emit(Op::image_sample, texel_type(step, id),
                             {id, step.take(sampler), step.take(at), step.real(f32_type, 0)}));
}

}  // namespace detail
}  // namespace wavekiln
