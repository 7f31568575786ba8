#include "worker.h"

#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <stdexcept>

namespace {

/// Gives the socket. The worker ends when that closes.
int start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error("there is no socket for the worker");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], 3);
  std::array<std::string, 3> words{PYTHON, WORKER, JAX_FOLDER};
  const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t child = 0;
  const int failure = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure == 0) return ends[0];
  close(ends[0]);
  throw std::runtime_error("cannot start " + words[0]);
}

template <class Byte, class Move>
void move_all(Byte* data, std::size_t size, const Move& move) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t moved = move(data + done, size - done);
    if (moved <= 0) throw std::runtime_error("the worker has ended");
    done += static_cast<std::size_t>(moved);
  }
}

}  // namespace

std::vector<std::string> ask_worker(const std::vector<std::string>& request) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  static const int channel = start();
  const auto put = [](const char* data, std::size_t size) {
    return send(channel, data, size, MSG_NOSIGNAL);
  };
  const auto get = [](char* data, std::size_t size) { return recv(channel, data, size, 0); };
  const auto put_number = [&](std::uint64_t number) {
    move_all(reinterpret_cast<const char*>(&number), 8, put);
  };
  const auto get_number = [&] {
    std::uint64_t number = 0;
    move_all(reinterpret_cast<char*>(&number), 8, get);
    return number;
  };
  put_number(request.size());
  for (const std::string& part : request) {
    put_number(part.size());
    move_all(part.data(), part.size(), put);
  }
  std::vector<std::string> reply(get_number());
  for (std::string& part : reply) {
    part.resize(get_number());
    move_all(part.data(), part.size(), get);
  }
  if (!reply.at(0).empty()) throw std::runtime_error(reply[0]);
  reply.erase(reply.begin());
  return reply;
}
