#include "lockstep/program.h"

#include <algorithm>
#include <cstring>

#include "lockstep/compiler.h"
#include "lockstep/image.h"
#include "lockstep/mark_paths.h"
#include "lockstep/scheduler.h"
#include "support/error.h"

namespace wavekiln::lockstep {
namespace {

using namespace std::chrono_literals;

/// Roughly what optimising takes.
std::chrono::duration<double> cost_of_optimising(std::string_view source) {
  return 120ms + 15us * source.size();
}

void place_group(State& state, const Grid& grid, std::uint64_t group) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const std::uint64_t id = group % grid.groups[axis];
    const std::uint64_t size = grid.group_size[axis];
    group /= grid.groups[axis];
    state.group_id[axis] = id;
    state.group_count[axis] = grid.groups[axis];
    state.group_size[axis] =
        grid.threads[axis] == 0 ? size : std::min(size, grid.threads[axis] - id * size);
  }
  state.subgroup_size = grid.subgroup_size;
}

}  // namespace

Program::Program(const Language& language, std::string_view source)
    : language_(language), source_(mark_paths(source, language.collectives)) {
  const std::optional<std::string> optimised = find_compiled(language_, source_, true);
  optimised_ = optimised.has_value();
  image_ = std::make_unique<Image>(optimised ? *optimised : compile(language_, source_, false));
}

Program::~Program() = default;

bool Program::has(const std::string& entry) const {
  const std::scoped_lock lock(mutex_);
  return image_->entry(entry) != nullptr;
}

std::size_t Program::shared_bytes(const std::string& entry) const {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const std::span<std::byte> part : image_->shared_memory(entry)) bytes += part.size();
  return bytes;
}

void Program::run(const std::string& entry, const Grid& grid, const void* arguments) {
  const auto [x, y, z] = grid.group_size;
  const std::uint64_t threads = std::uint64_t{x} * y * z;
  ensure(threads >= 1 && threads <= Scheduler::max_threads, "a group has 1 to 1024 threads");
  ensure(grid.subgroup_size - 1 < Scheduler::max_lanes, "a subgroup has 1 to 64 lanes");
  const std::uint64_t groups = std::uint64_t{grid.groups[0]} * grid.groups[1] * grid.groups[2];
  const std::scoped_lock lock(mutex_);
  Scheduler& scheduler = Scheduler::get();
  for (std::uint64_t group = 0; group < groups;) {
    const Entry function = image_->entry(entry);
    ensure(function != nullptr, "the program has the entry");
    State& state = image_->state();
    const std::vector<std::span<std::byte>> shared = image_->shared_memory(entry);
    const Clock::time_point start = Clock::now();
    bool hot = false;
    while (group < groups && !hot) {
      place_group(state, grid, group++);
      for (const std::span<std::byte> part : shared) std::memset(part.data(), 0xff, part.size());
      scheduler.run(state, function, arguments, grid.barriers_skip_finished);
      if (optimised_) continue;
      // Groups leave nothing behind in the image, so the rest may run in another.
      const std::chrono::duration<double> taken = Clock::now() - start;
      const double whole = taken > 20ms ? static_cast<double>(groups) / group : 1;
      hot = spent_ + taken * whole > cost_of_optimising(source_) && (group < groups || spent_ > 0s);
    }
    spent_ += Clock::now() - start;
    if (hot) {
      image_ = std::make_unique<Image>(compile(language_, source_, true));
      optimised_ = true;
    }
  }
}

}  // namespace wavekiln::lockstep
