#include "lockstep/clang.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <list>
#include <mutex>

#include "support/error.h"
#include "support/process.h"

namespace wavekiln::lockstep {
namespace {

class Server {
 public:
  Server() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) refuse(errno);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    std::string path = WAVEKILN_CLANG_SERVER;
    const std::array<char*, 2> words{path.data(), nullptr};
    const int failure = posix_spawn(&child_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (failure == 0) return;
    close(socket_);
    refuse(failure);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    if (is_ours()) {
      shutdown(socket_, SHUT_RDWR);
      while (waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
      }
    }
    close(socket_);
  }

  /// A forked child must start its own.
  [[nodiscard]] bool is_ours() const { return getpid() == parent_; }

  [[nodiscard]] std::string ask(std::string_view request) const {
    while (!request.empty()) {
      request.remove_prefix(moved(send(socket_, request.data(), request.size(), MSG_NOSIGNAL)));
    }
    std::string answer;
    std::array<char, 4096> part{};
    while (!answer.ends_with('\0')) {
      answer.append(part.data(), moved(recv(socket_, part.data(), part.size(), 0)));
    }
    answer.pop_back();
    return answer;
  }

 private:
  [[noreturn]] static void refuse(int reason) {
    fail(ErrorCode::unavailable, "{} did not start: {}", WAVEKILN_CLANG_SERVER,
         std::strerror(reason));
  }

  static std::size_t moved(ssize_t result) {
    if (result < 0 && errno == EINTR) return 0;
    if (result <= 0) fail(ErrorCode::compile_failed, "clang ended without an answer");
    return result;
  }

  pid_t parent_ = getpid();
  pid_t child_ = 0;
  int socket_ = -1;
};

}  // namespace

std::string clang_identity() {
  if (!find_program(WAVEKILN_CLANG_SERVER)) {
    fail(ErrorCode::unavailable, "{} is missing; build it again", WAVEKILN_CLANG_SERVER);
  }
  return file_identity(WAVEKILN_CLANG_LIBRARY);
}

void run_clang(std::span<const std::string> arguments) {
  static std::mutex mutex;
  static std::list<Server> idle;
  std::list<Server> taken;
  std::unique_lock lock(mutex);
  idle.remove_if([](const Server& server) { return !server.is_ours(); });
  if (!idle.empty()) taken.splice(taken.end(), idle, idle.begin());
  lock.unlock();
  if (taken.empty()) taken.emplace_back();

  std::string request;
  for (const std::string& argument : arguments) request += argument + '\0';
  const std::string answer = taken.front().ask(request + '\0');
  lock.lock();
  idle.splice(idle.begin(), taken);
  if (!answer.starts_with('1')) throw_error(ErrorCode::compile_failed, answer.substr(1));
}

}  // namespace wavekiln::lockstep
