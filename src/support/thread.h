// Starts the threads that we keep in other people's processes.
#pragma once

#include <functional>
#include <thread>

namespace wavekiln {

/// The thread takes none of the signals that are sent to the process. A program that blocks one in
/// its own threads, to read it with `sigwait` or `signalfd`, would otherwise be ended by it.
std::thread start_thread(std::function<void()> work);

/// The bytes left on the caller's stack; 0 where that is not known, as on a fiber.
std::size_t stack_room();

}  // namespace wavekiln
