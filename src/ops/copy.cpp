// Copies between views, with or without conversion.
#include "ops/operands.h"

namespace wavekiln {
namespace {

/// `axes` holds a length and the two strides for each axis, last axis first.
void copy_elements(Span<const Any> in, Span<const std::uint32_t> axes, Val<std::uint32_t> size,
                   Span<Any> out) {
  const auto i = global_id().x;
  WK_IF (i < size) {
    Var rest = i;
    Var source = 0U;
    Var target = 0U;
    for (auto axis : range(axes.size() / 3)) {
      const Val length = axes[3 * axis];
      source += rest % length * axes[3 * axis + 1];
      target += rest % length * axes[3 * axis + 2];
      rest /= length;
    }
    with_type(in.dtype(),
              [&]<class T>(std::type_identity<T>) { out.store(target, in.load<T>(source)); });
  }
}

Tensor copy_as(std::string_view operation, const Tensor& a, DType type, const Output& options) {
  const ops::Result result{operation, {{"a", a}},  type,
                           a.shape(), options.out, [](const Tensor&) { return true; }};
  return ops::produce(result, [&](const Tensor& out) {
    std::vector<std::uint32_t> axes;
    for (int axis = static_cast<int>(a.shape().rank()); axis-- > 0;) {
      for (const std::uint64_t value : {a.shape()[axis], a.stride(axis), out.stride(axis)}) {
        axes.push_back(static_cast<std::uint32_t>(value));
      }
    }
    static const Kernel kernel{"copy", &copy_elements};
    a.device().launch(kernel, Threads{a.size()}, a.storage(), a.device().upload(axes), a.size(),
                      out.storage());
  });
}

}  // namespace

Tensor copy(const Tensor& a, const Output& options) {
  return copy_as("copy", options.out ? a.broadcast_to(options.out->shape()) : a, a.dtype(),
                 options);
}

Tensor cast(const Tensor& a, DType type, const Output& options) {
  return copy_as("cast", a, type, options);
}

Tensor Tensor::contiguous() const { return is_contiguous() ? *this : copy(*this); }

void Tensor::copy_from(const Tensor& from) const {
  if (from.dtype_ != dtype_ || from.shape_ != shape_) {
    fail(ErrorCode::invalid_argument, "copy_from: the source is {} {}, but the target is {} {}",
         to_string(from.shape_), to_string(from.dtype_), to_string(shape_), to_string(dtype_));
  }
  if (is_contiguous() && from.is_contiguous()) return memory_.copy_from(from.memory_);
  copy(from, {.out = *this});
}

}  // namespace wavekiln
