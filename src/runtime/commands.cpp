// With one queue and no pinned memory, ordering comes to counting.
#include "runtime/commands.h"

#include <algorithm>

#include "support/error.h"

namespace wavekiln::runtime {
namespace {

using detail::Block;
using detail::DeviceState;
using detail::Touch;

void require_memory(Touches touches) {
  for (const Touch& touch : touches) {
    if (touch.block->kind != Block::Kind::placeholder) continue;
    fail(ErrorCode::invalid_argument, "a buffer or tensor that was made in prepare has no memory");
  }
}

void record(detail::GraphState& graph, detail::Command command) {
  require_memory(command.touches);
  for (const Touch& touch : command.touches)
    graph.blocks.push_back(touch.block->shared_from_this());
  graph.commands.push_back(std::move(command));
}

/// Other code's graph runs unseen, so the work that it conflicts with is waited for now, and our
/// memory in it is never used for anything else.
void capture(DeviceState& state, QueueId queue, Touches touches) {
  state.queues.wait_for_own_work(queue);
  for (const auto& [block, reach] : touches) {
    if (reach.begin != reach.end) {
      for (const Mark& mark : state.queues.marks_after(block->uses_at(reach), reach)) {
        mark.event->wait();
        state.queues.note_done(mark);
      }
    }
    if (block->kind != Block::Kind::wrapped) state.captured_memory.insert(block->piece.allocation);
  }
}

/// The simulator and the cpu finish a launch at once. Their lines show at once too, but a fault
/// waits to be thrown as it does on any device.
void launch(DeviceState& state, const Route& route,
            const std::shared_ptr<const detail::CompiledKernel>& kernel, const ir::Size3& groups,
            Touches touches) {
  const auto& reports = kernel->plan.reports;
  if (state.queues.is_captured(route.queue)) {
    if (reports != nullptr) {
      fail(ErrorCode::invalid_argument,
           "{}: a kernel that prints or checks cannot go to a stream that is being captured",
           reports->kernel);
    }
    state.captured_kernels.insert(kernel);
  }
  if (reports != nullptr) state.reports.bind(reports, route, state.arguments);
  hal::Queue& target = begin_command(state, route.queue, touches);
  if (reports != nullptr) state.reports.note_use(route.queue);
  try {
    target.launch(*kernel->program, groups, state.arguments);
  } catch (const Error& error) {
    if (state.info.kind != DeviceKind::simulator || error.code() != ErrorCode::kernel_fault) throw;
    state.reports.defer(error, route);
  }
  if (reports != nullptr && state.info.kind == DeviceKind::cpu) state.reports.collect();
}

}  // namespace

hal::Queue& begin_command(DeviceState& state, QueueId queue, Touches touches) {
  require_memory(touches);
  if (state.queues.is_captured(queue)) {
    capture(state, queue, touches);
    return state.queues[queue];
  }
  state.queues.count_command(queue);
  for (const auto& [block, reach] : touches) {
    if (reach.writes) ++block->version;
    const bool host_may_wait =
        block->kind == Block::Kind::pinned || block->kind == Block::Kind::wrapped;
    if ((state.queues.are_several() || host_may_wait) && reach.begin != reach.end) {
      state.queues.note_use(queue, block->uses_at(reach), reach);
    }
  }
  return state.queues[queue];
}

void end_command(DeviceState& state, QueueId queue, Touches touches) {
  const auto is_pinned = [](const Touch& touch) {
    return touch.block->kind == Block::Kind::pinned;
  };
  if (std::ranges::any_of(touches, is_pinned)) state.queues.mark(queue);
}

void submit(DeviceState& state, const Route& route, const detail::Command& command) {
  if (route.prepares) return;
  if (route.graph != nullptr) return record(*route.graph, command);
  if (command.kernel != nullptr) {
    state.arguments = command.arguments;
    return launch(state, route, command.kernel, command.groups, command.touches);
  }
  command.transfer(begin_command(state, route.queue, command.touches));
  end_command(state, route.queue, command.touches);
}

void submit_launch(DeviceState& state, const Route& route,
                   const std::shared_ptr<const detail::CompiledKernel>& kernel,
                   const ir::Size3& groups) {
  if (route.prepares) return;
  if (route.graph == nullptr) return launch(state, route, kernel, groups, state.touches);
  record(*route.graph, {kernel, groups, state.arguments, {}, state.touches});
}

void wait_for_queue(DeviceState& state, std::unique_lock<std::mutex>& lock, QueueId queue) {
  hal::Queue& target = state.queues[queue];
  const Mark end = state.queues.end_of(queue);
  lock.unlock();
  target.synchronize();
  if (end.event != nullptr) end.event->wait();
  lock.lock();
  state.queues.note_done(end);
}

void wait_for_marks(DeviceState& state, std::unique_lock<std::mutex>& lock,
                    std::span<const Mark> marks) {
  lock.unlock();
  for (const Mark& mark : marks) mark.event->wait();
  lock.lock();
  for (const Mark& mark : marks) state.queues.note_done(mark);
}

}  // namespace wavekiln::runtime
