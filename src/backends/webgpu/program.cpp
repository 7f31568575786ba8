// Works around three rules: a binding's alignment, the workgroups of one dispatch, and that a
// buffer which a dispatch writes may not be bound again, to be read or to be written.
#include "backends/webgpu/program.h"

#include <algorithm>
#include <numeric>

#include "hal/split_grid.h"
#include "passes/lower_builtins.h"
#include "passes/offset_buffers.h"
#include "passes/trip_slice.h"
#include "support/error.h"
#include "tile/generic/lower.h"

namespace wavekiln::webgpu {
namespace {

/// In the least uniform buffer that any implementation can bind.
constexpr std::size_t most_scalars = 4096;

const Span& memory_of(const hal::Argument& argument) {
  return static_cast<const DeviceMemory&>(*argument.buffer).whole;
}

}  // namespace

Program::Program(const Compiler& compiler, ir::Module module)
    : compiler_(compiler), module_(std::move(module)) {
  if (module_.level == ir::Level::tile) {
    // The runtime launches a workgroup for each trip if it can count them.
    const bool group_per_trip = passes::find_trip_slice(module_).has_value();
    tile::lower_generic(module_, compiler.device, group_per_trip);
  }
  compiled({});
}

const Program::Compiled& Program::compiled(const Variant& variant) {
  if (const auto found = variants_.find(variant); found != variants_.end()) return found->second;
  ir::Module module = module_;
  if (variant.skips) passes::offset_buffers(module);
  if (variant.in_parts) passes::offset_groups(module);
  emit::WgslSource source = emit::print_wgsl(std::move(module), compiler_.target, variant.bound_as);

  const auto require = [&](std::size_t count, std::string_view what, std::size_t most) {
    if (count <= most) return;
    fail(ErrorCode::limit_exceeded, "{}: it needs {} {}, but a kernel on {} can have {}",
         module_.name, count, what, compiler_.device.name, most);
  };
  require(source.buffers.size(), "buffers", compiler_.limits.max_storage_buffers_per_shader_stage);
  require(source.scalars.size(), "words of scalars", most_scalars);

  std::vector<BindingType> bindings;
  bindings.reserve(source.buffers.size() + 1);
  for (const auto& buffer : source.buffers) {
    bindings.push_back(buffer.written ? BindingType::storage : BindingType::read_only_storage);
  }
  if (!source.scalars.empty()) bindings.push_back(BindingType::uniform);
  Compiled made{compiler_.gpu.create_pipeline(module_.name, source.text, bindings),
                std::move(source.buffers), std::move(source.scalars)};
  return variants_.emplace(variant, std::move(made)).first->second;
}

Program::Variant Program::variant_for(std::span<const hal::Argument> arguments) {
  const std::uint64_t alignment =
      std::max(compiler_.limits.min_storage_buffer_offset_alignment, 16U);
  const auto& buffers = compiled({}).buffers;
  Variant variant;
  for (const auto& buffer : buffers) {
    const hal::Argument& argument = arguments[buffer.param];
    // A binding cannot be empty either.
    variant.skips |=
        argument.offset % alignment != 0 || argument.offset >= memory_of(argument).bytes;

    const auto writer = std::ranges::find_if(buffers, [&](const auto& other) {
      return other.written && arguments[other.param].buffer == argument.buffer;
    });
    if (writer == buffers.end() || writer->param == buffer.param) continue;
    if (variant.bound_as.empty()) {
      variant.bound_as.resize(arguments.size());
      std::iota(variant.bound_as.begin(), variant.bound_as.end(), 0);
    }
    variant.bound_as[buffer.param] = writer->param;
    variant.skips |= arguments[writer->param].offset != argument.offset;
  }
  return variant;
}

void Program::launch(Stream& stream, const ir::Size3& groups,
                     std::span<const hal::Argument> arguments) {
  const std::uint32_t most = compiler_.limits.max_compute_workgroups_per_dimension;
  const ir::Size3 max_groups{most, most, most};
  Variant variant = variant_for(arguments);
  variant.in_parts = hal::needs_split(groups, max_groups);
  const Compiled& chosen = compiled(variant);

  // Any buffer can be bound whole, so a kernel that skips does it from the start.
  std::vector<Span> buffers;
  buffers.reserve(chosen.buffers.size());
  for (const auto& buffer : chosen.buffers) {
    const Span& whole = memory_of(arguments[buffer.param]);
    const std::uint64_t start = variant.skips ? 0 : arguments[buffer.param].offset;
    buffers.push_back(whole.part(start, whole.bytes - start));
  }
  std::vector<hal::Argument> extended;
  if (variant.skips) {
    extended.assign(arguments.begin(), arguments.end());
    for (const auto& [index, stride] : passes::array_params(module_)) {
      extended.push_back({.bits = arguments[index].offset / stride});
    }
    arguments = extended;
  }

  const auto dispatch = [&](const ir::Size3& part, std::span<const hal::Argument> given) {
    std::vector<std::uint32_t> scalars;
    scalars.reserve(chosen.scalars.size());
    for (const passes::ParamSource& source : chosen.scalars) {
      scalars.push_back(source.word(given[source.param].bits));
    }
    stream.dispatch(chosen.pipeline, buffers, scalars, part);
  };
  if (!variant.in_parts) return dispatch(groups, arguments);
  hal::split_grid(groups, max_groups, arguments, dispatch);
}

}  // namespace wavekiln::webgpu
