// The order of the values follows dsl/trace_kernel.h. They are written in place: copying each from
// a temporary stalls the processor for a sixth of a launch's time.
#include "runtime/arguments.h"

#include <wavekiln/image.h>

#include "dsl/layout.h"
#include "dsl/literal.h"
#include "runtime/image.h"
#include "support/error.h"
#include "support/matrix_layout.h"

namespace wavekiln::runtime {
namespace {

using detail::ParameterKind;

constexpr std::uint64_t max_narrow_elements = INT32_MAX;

struct Binder {
  const detail::KernelDefinition& kernel;
  detail::DeviceState& device;
  std::vector<hal::Argument>& bound;
  std::size_t index = 0;

  [[noreturn]] void refuse(ErrorCode code, const std::string& problem) const {
    throw_error(code, text("{}: argument {}: {}", kernel.name, index + 1, problem), kernel.where);
  }

  void check_home(const detail::DeviceState& home) const {
    if (&home == &device) return;
    refuse(ErrorCode::invalid_argument,
           text("it is on {}, but the launch is on {}", home.name_beside(device), device.info.id));
  }

  [[nodiscard]] ir::Bits bits_of(DType type, const detail::Literal& literal) const {
    const std::optional<ir::Bits> bits = dsl::literal_bits(type, literal);
    if (!bits) refuse(ErrorCode::invalid_argument, dsl::misfit_message(type, literal));
    return *bits;
  }

  void check_tensor(const detail::Parameter& parameter, const Tensor& tensor) const {
    if (!parameter.any && tensor.dtype() != parameter.type) {
      refuse(ErrorCode::invalid_argument,
             text("it holds {}, but the kernel takes {}", to_string(tensor.dtype()),
                  to_string(parameter.type)));
    }
    if (tensor.is_contiguous()) return;
    if (parameter.kind != ParameterKind::matrix) {
      refuse(ErrorCode::invalid_argument,
             "a Span takes no view with gaps or another order; pass its contiguous(), or its "
             "storage()");
    }
    if (!parameter.read_only && has_repeats(tensor)) {
      refuse(ErrorCode::invalid_argument, "it is a broadcast view, which cannot be written");
    }
  }

  /// Gives the number of elements.
  std::uint64_t bind_memory(const detail::Parameter& parameter, const detail::Argument& argument) {
    if (!argument.memory->allocated()) {
      refuse(ErrorCode::invalid_argument, "it was default-constructed or moved from");
    }
    const detail::Block& block = *argument.memory->block();
    const std::uint64_t bytes = argument.memory->bytes();
    const std::uint64_t offset = argument.memory->offset();
    check_home(*block.state);
    if (argument.tensor != nullptr) check_tensor(parameter, *argument.tensor);
    const std::uint64_t size =
        parameter.layout != nullptr
            ? parameter.layout->size
            : size_of(parameter.any ? argument.tensor->dtype() : parameter.type);
    if (parameter.layout != nullptr && bytes % size != 0) {
      refuse(ErrorCode::invalid_argument, text("its {} bytes are no whole number of {}", bytes,
                                               dsl::plural_name(*parameter.layout)));
    }
    if (parameter.layout != nullptr && block.is_exposed) {
      if (const std::uint32_t needed = dsl::alignment_of(*parameter.layout); offset % needed != 0) {
        refuse(ErrorCode::invalid_argument,
               text("its address is no multiple of {}, which {} must be aligned to", needed,
                    dsl::plural_name(*parameter.layout)));
      }
    } else if (parameter.layout != nullptr && offset % size != 0) {
      refuse(ErrorCode::invalid_argument,
             text("it is a view from byte {} on, which is no whole number of {}", offset,
                  dsl::plural_name(*parameter.layout)));
    }
    const std::uint64_t elements = bytes / size;
    if (elements > max_narrow_elements && parameter.kind != ParameterKind::wide_span) {
      refuse(ErrorCode::limit_exceeded,
             text("it has {} elements, over the limit of {} for 32-bit indices{}", elements,
                  max_narrow_elements,
                  parameter.kind == ParameterKind::span ? "; take a Span<T, uint64_t>" : ""));
    }
    bound.emplace_back() = {block.piece.allocation.get(), bytes, offset};
    device.touches.emplace_back() = {argument.memory->block().get(),
                                     {offset, offset + bytes, !parameter.read_only}};
    return elements;
  }

  void bind_sides(const Tensor& tensor) {
    const std::optional<MatrixLayout> layout = matrix_layout(tensor);
    if (!layout || (layout->column_major && index >= 64)) {
      refuse(ErrorCode::invalid_argument,
             "a Matrix takes a view only if the elements of its rows or of its columns are "
             "neighbours, and its batches are evenly spaced; pass its contiguous()");
    }
    if (std::max({layout->batches, layout->rows, layout->cols}) > max_narrow_elements) {
      refuse(ErrorCode::limit_exceeded, text("the shape {} has a side over {}",
                                             to_string(tensor.shape()), max_narrow_elements));
    }
    for (const std::uint64_t value :
         {layout->batches, layout->rows, layout->cols, layout->row_stride, layout->batch_stride}) {
      bound.emplace_back().bits = value;
    }
    if (index >= 64) return;
    device.variant.aligned |= std::uint64_t{layout->aligned} << index;
    device.variant.column_major |= std::uint64_t{layout->column_major} << index;
  }
};

}  // namespace

void bind_arguments(const detail::KernelDefinition& kernel,
                    std::span<const detail::Argument> arguments, detail::DeviceState& device) {
  std::vector<hal::Argument>& bound = device.arguments;
  dsl::Specialisation& variant = device.variant;
  bound.clear();
  device.touches.clear();
  variant.aligned = 0;
  variant.column_major = 0;
  variant.constants.clear();
  for (Binder binder{kernel, device, bound}; binder.index < arguments.size(); ++binder.index) {
    const detail::Parameter& parameter = kernel.parameters[binder.index];
    const detail::Argument& argument = arguments[binder.index];
    if (parameter.any) {
      variant.constants.push_back(argument.tensor != nullptr
                                      ? static_cast<std::uint64_t>(argument.tensor->dtype())
                                      : dsl::not_given);
      if (argument.tensor == nullptr) continue;
    }
    switch (parameter.kind) {
      case ParameterKind::scalar:
        bound.emplace_back().bits = binder.bits_of(parameter.type, argument.scalar);
        break;
      case ParameterKind::constant:
        variant.constants.push_back(binder.bits_of(parameter.type, argument.scalar));
        break;
      case ParameterKind::composite:
        dsl::for_each_scalar(*parameter.layout, [&](DType type, std::uint32_t offset) {
          bound.emplace_back().bits = dsl::scalar_bits(argument.object, type, offset);
        });
        break;
      case ParameterKind::image:
        binder.check_home(
            detail::Access::state(static_cast<const Image*>(argument.object)->device()));
        [[fallthrough]];
      case ParameterKind::sampler:
        variant.constants.push_back(bind_image(parameter, argument, device));
        break;
      case ParameterKind::matrix:
        binder.bind_memory(parameter, argument);
        binder.bind_sides(*argument.tensor);
        break;
      default: {
        const std::uint64_t elements = binder.bind_memory(parameter, argument);
        bound.emplace_back().bits = elements;
      }
    }
  }
}

}  // namespace wavekiln::runtime
