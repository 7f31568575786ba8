// Chooses the workgroup, binds the arguments, compiles on first use, sizes the grid, and hands it
// to the back end.
#include "runtime/launch.h"

#include <algorithm>
#include <bit>
#include <chrono>

#include "runtime/arguments.h"
#include "runtime/commands.h"
#include "runtime/image.h"
#include "runtime/registry.h"
#include "runtime/requirements.h"
#include "support/error.h"
#include "support/log.h"
#include "support/math.h"

namespace wavekiln {
namespace {

using detail::CompiledKernel;
using detail::DeviceState;
using KernelPointer = std::shared_ptr<const detail::KernelDefinition>;

constexpr std::uint64_t max_groups = INT32_MAX;

/// Long along x, where neighbours touch neighbouring memory.
Extent group_for(const Extent& threads, const DeviceInfo& device) {
  const std::uint64_t total = std::bit_floor(std::min(device.max_group_threads, 256U));
  const std::uint64_t depth = threads.z > 1 ? 2 : 1;
  const std::uint64_t height = threads.y > 1 ? total / 32 / depth : 1;
  return {std::min(total / height / depth, device.max_group_size.x), height, depth};
}

ir::Module build(const detail::KernelDefinition& kernel, const DeviceInfo& device,
                 dsl::Specialisation variant, const DebugOptions& options) {
  variant.as_written = true;
  ir::Module module = kernel.build(kernel, device, variant);
  if (!variant.tiles || runtime::is_interpreter(device) ||
      !runtime::runs_as_threads(module, options)) {
    return module;
  }
  // The back end's own tile sides may be too large for that; the simulator's are made for it.
  DeviceInfo generic = device;
  generic.backend = runtime::interpreter_name;
  return kernel.build(kernel, generic, variant);
}

/// Compiles the device's `variant`. It lets go of the lock meanwhile: other threads go on, and the
/// user's function may use the device.
void compile(DeviceState& state, std::unique_lock<std::mutex>& lock, const KernelPointer& kernel,
             bool checked) {
  const auto start = std::chrono::steady_clock::now();
  const dsl::Specialisation variant = state.variant;
  const DebugOptions of_device = state.options;
  DebugOptions options = of_device;
  // A dispatcher's checks are a precaution, which must not cost it a device that cannot report.
  const Capabilities& has = state.info.capabilities;
  options.check_bounds |= checked && has.reports && state.touches.size() < has.max_buffers;
  lock.unlock();
  ir::Module module = build(*kernel, state.info, variant, options);
  runtime::settle_images(module, *kernel, variant);
  auto compiled = std::make_shared<CompiledKernel>();
  compiled->definition = kernel;
  compiled->plan = runtime::prepare(module, state.info, options);
  compiled->program = state.device->compile(std::move(module));
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  log_line(LogLevel::info, "compiled {} for {} in {:.1f} ms", kernel->name, state.info.id,
           taken.count());

  lock.lock();
  const auto is_gone = [](const auto& entry) { return entry.second->definition.expired(); };
  if (std::ranges::any_of(state.kernels, is_gone)) {
    state.queues.before_unloading();
    std::erase_if(state.kernels, is_gone);
  }
  if (state.options == of_device)
    state.kernels.emplace(std::tuple(kernel.get(), checked, variant), compiled);
}

ir::Size3 thread_groups(const std::string& name, const CompiledKernel& compiled,
                        const detail::Grid& grid, const ir::Size3& size) {
  const auto* const threads = std::get_if<Threads>(&grid);
  const Extent& given = threads != nullptr ? threads->count : std::get<Groups>(grid).count;
  const std::array counts{given.x, given.y, given.z};
  ir::Size3 groups{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t count =
        threads != nullptr ? ceil_div(counts[axis], size[axis]) : counts[axis];
    if (count > max_groups) {
      fail(ErrorCode::limit_exceeded, "{}: {} workgroups along {} are over the limit of {}", name,
           count, "xyz"[axis], max_groups);
    }
    if (compiled.plan.narrow_ids[axis] && count * size[axis] > max_groups + 1) {
      fail(ErrorCode::limit_exceeded,
           "{}: {} threads along {} are over the limit of {} for 32-bit indices; use "
           "global_id<uint64_t>()",
           name, count * size[axis], "xyz"[axis], max_groups + 1);
    }
    groups[axis] = static_cast<std::uint32_t>(count);
  }
  return groups;
}

ir::Size3 tile_groups(const std::string& name, const CompiledKernel& compiled, DeviceState& state) {
  const std::uint64_t trips = compiled.plan.trips
                                  ? compiled.plan.trips->evaluate(state.arguments, state.scratch)
                                  : runtime::groups_to_fill_a_device;
  if (trips > max_groups) {
    fail(ErrorCode::limit_exceeded, "{}: distribute has {} trips, over the limit of {}", name,
         trips, max_groups);
  }
  return {std::min(static_cast<std::uint32_t>(trips), compiled.program->max_tile_groups), 1, 1};
}

}  // namespace

void Device::enqueue(const KernelPointer& kernel, const detail::Grid& grid,
                     std::span<const detail::Argument> arguments) const {
  runtime::enqueue(*state_, kernel, grid, arguments);
}

void runtime::enqueue(DeviceState& state, const KernelPointer& kernel, const detail::Grid& grid,
                      std::span<const detail::Argument> arguments) {
  const bool tiles = std::holds_alternative<std::monostate>(grid);
  ir::Size3 group_size{1, 1, 1};
  if (!tiles) {
    const auto* const groups = std::get_if<Groups>(&grid);
    group_size = runtime::checked_group_size(
        kernel->name,
        groups != nullptr ? groups->size : group_for(std::get<Threads>(grid).count, state.info),
        state.info);
  }
  const Route route = route_for(state);
  for (auto lock = state.enter();; compile(state, lock, kernel, route.checked)) {
    state.variant.tiles = tiles;
    state.variant.group_size = group_size;
    runtime::bind_arguments(*kernel, arguments, state);
    const auto found =
        state.kernels.find(std::forward_as_tuple(kernel.get(), route.checked, state.variant));
    if (found == state.kernels.end() || found->second->definition.expired()) continue;
    const CompiledKernel& compiled = *found->second;
    for (const passes::LengthParam& length : compiled.plan.lengths) {
      state.arguments.push_back({.bits = length.value(state.arguments[length.buffer].bits)});
    }
    const ir::Size3 groups = tiles ? tile_groups(kernel->name, compiled, state)
                                   : thread_groups(kernel->name, compiled, grid, group_size);
    if (std::ranges::min(groups) != 0) submit_launch(state, route, found->second, groups);
    return;
  }
}

}  // namespace wavekiln
