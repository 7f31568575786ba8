// Works around two rules: a kernel's arguments may not overlap, and a thread's position in the grid
// must fit in 32 bits.
#include "backends/metal/program.h"

#include <cstring>

#include "backends/metal/tiles.h"
#include "hal/aliasing.h"
#include "hal/split_grid.h"
#include "passes/lower_builtins.h"
#include "passes/trip_slice.h"

namespace wavekiln::metal {
namespace {

/// For each argument, the first that lies in the same allocation.
std::vector<std::size_t> first_in_allocation(std::span<const hal::Argument> arguments) {
  std::vector<std::size_t> firsts(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto first = std::ranges::find(arguments, arguments[i].buffer, &hal::Argument::buffer);
    firsts[i] = first->buffer != nullptr ? static_cast<std::size_t>(first - arguments.begin()) : i;
  }
  return firsts;
}

}  // namespace

Program::Program(const Gpu& gpu, ir::Module module) : gpu_(gpu), module_(std::move(module)) {
  // The runtime launches a workgroup for each trip if it can count them.
  const bool group_per_trip =
      module_.level == ir::Level::tile && passes::find_trip_slice(module_).has_value();
  lower_tiles(module_, gpu.info, group_per_trip);
  const ir::Size3& size = compiled({}, false).source.group_size;
  for (std::size_t axis = 0; axis < 3; ++axis) max_groups_[axis] = UINT32_MAX / size[axis];
}

const Program::Compiled& Program::compiled(const std::vector<std::size_t>& bound_as,
                                           bool in_parts) {
  const std::pair variant(bound_as, in_parts);
  if (const auto found = variants_.find(variant); found != variants_.end()) return found->second;
  ir::Module module = module_;
  if (in_parts) passes::offset_groups(module);
  Compiled made{.source = emit::print_msl(std::move(module), target_for(gpu_.hardware), bound_as)};
  made.pipeline = gpu_.compile(module_.name, made.source);
  made.source.text = std::string();
  return variants_.emplace(variant, std::move(made)).first->second;
}

void Program::Compiled::dispatch(Stream& stream, const ir::Size3& groups,
                                 std::span<const hal::Argument> arguments) const {
  std::array<Binding, emit::msl_max_buffers> bindings;
  for (std::size_t i = 0; i < source.buffers.size(); ++i) {
    const hal::Argument& argument = arguments[source.buffers[i].param];
    Buffer& buffer = buffer_of(*argument.buffer);
    // An empty view may start at the buffer's end, where nothing can be bound.
    const bool from_start = source.buffers[i].whole || argument.offset >= buffer.bytes;
    bindings.at(i) = {&buffer, from_start ? 0 : argument.offset};
  }
  std::vector<std::byte> scalars(source.scalar_bytes);
  for (const emit::MslSource::Scalar& scalar : source.scalars) {
    const hal::Argument& argument = arguments[scalar.param];
    std::memcpy(&scalars[scalar.offset],
                argument.buffer != nullptr ? &argument.offset : &argument.bits, scalar.size);
  }
  stream.dispatch(pipeline, std::span(bindings).first(source.buffers.size()), scalars, groups,
                  source.group_size);
}

void Program::launch(Stream& stream, const ir::Size3& groups,
                     std::span<const hal::Argument> arguments) {
  const bool overlap = hal::writes_aliased_buffer(module_.params, arguments);
  const bool in_parts = hal::needs_split(groups, max_groups_);
  const Compiled& chosen =
      compiled(overlap ? first_in_allocation(arguments) : std::vector<std::size_t>(), in_parts);
  if (!in_parts) return chosen.dispatch(stream, groups, arguments);
  hal::split_grid(groups, max_groups_, arguments,
                  [&](const ir::Size3& part, std::span<const hal::Argument> extended) {
                    chosen.dispatch(stream, part, extended);
                  });
}

}  // namespace wavekiln::metal
