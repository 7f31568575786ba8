// The process that runs worker.py, which describes the messages.
#pragma once

#include <string>
#include <vector>

/// Starts the process at the first call. Gives the reply without its first part, and throws that
/// as a `std::runtime_error` unless it is empty.
std::vector<std::string> ask_worker(const std::vector<std::string>& request);
