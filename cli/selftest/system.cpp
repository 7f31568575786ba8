// Through POSIX alone, so that it serves macOS too.
#include "cli/selftest/system.h"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "support/error.h"

#if !defined(_WIN32)
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" char**
    environ;  // NOLINT(readability-redundant-declaration): macOS has no header for it.
#endif

namespace wavekiln::cli {
namespace {

using namespace std::chrono_literals;

volatile std::sig_atomic_t interrupted = 0;

extern "C" void note_interruption(int /*signal*/) { interrupted = 1; }

}  // namespace

bool was_interrupted() { return interrupted != 0; }

std::optional<std::string> Child::read_line(std::chrono::milliseconds patience) {
  constexpr std::size_t longest = 1 << 20;
  if (unread_.find('\n') == std::string::npos && !drained_) receive(patience);
  const std::size_t end = unread_.find('\n');
  if (end == std::string::npos && (unread_.empty() || (!drained_ && unread_.size() < longest))) {
    return std::nullopt;
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, line.size() + 1);
  return line;
}

#if !defined(_WIN32)

std::string system_name() {
  utsname names{};
  uname(&names);
  return text("{} {} {}", +names.sysname, +names.release, +names.machine);
}

std::map<std::string, std::string> own_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t equals = assignment.find('=');
    if (assignment.starts_with("WAVEKILN_") && equals < assignment.size() - 1) {
      variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
    }
  }
  return variables;
}

void catch_interruptions() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // As under nohup, one that is ignored stays so.
    if (std::signal(signal, note_interruption) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  std::signal(SIGPIPE, SIG_IGN);  // The report outlives a reader of the progress.
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, no child's status could be had.
}

std::string Child::Ending::describe() const {
  return signal != 0 ? text("ended by signal {} ({})", signal, strsignal(signal))
                     : text("ended with status {}", status);
}

Child::Child(std::vector<std::string> words, const std::string& device) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::string choice = "WAVEKILN_DEVICE=" + device;
  std::vector<char*> variables;
  if (!device.empty()) variables.push_back(choice.data());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    // GoogleTest's own variables could repeat, shard or colour the suite.
    const std::string_view assignment = *entry;
    const bool replaced = !device.empty() && assignment.starts_with("WAVEKILN_DEVICE=");
    if (!replaced && !assignment.starts_with("GTEST_")) variables.push_back(*entry);
  }
  variables.push_back(nullptr);

  std::array<int, 2> ends{};
  int failure = pipe(ends.data()) == 0 ? 0 : errno;
  if (failure == 0) {
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    // A group of its own takes in the compilers that it starts. SIGPIPE ends it if we are killed.
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    failure = posix_spawn(&process_, arguments[0], &actions, &attributes, arguments.data(),
                          variables.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    pipe_ = ends[0];
  }
  if (failure == 0) return;
  if (pipe_ >= 0) close(pipe_);
  fail(ErrorCode::unavailable, "{} did not start: {}", words[0],
       std::generic_category().message(failure));
}

Child::~Child() {
  close(pipe_);
  kill(-process_, SIGKILL);
  // A process that is stuck in a driver may never end.
  for (int tries = 0; tries < 1000 && waitpid(process_, nullptr, WNOHANG) == 0; ++tries) {
    std::this_thread::sleep_for(5ms);
  }
}

// The pipe's end does not tell of the program's, since what it started may hold the pipe too.
void Child::receive(std::chrono::milliseconds patience) {
  // It stays a zombie, so that its id is still its own when the group is killed.
  siginfo_t info{};
  if (waitid(P_PID, process_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0) {
    ending_ = info.si_code == CLD_EXITED ? Ending{.status = info.si_status}
                                         : Ending{.signal = info.si_status};
    kill(-process_, SIGKILL);
  }
  pollfd wanted{pipe_, POLLIN, 0};
  const int ready = poll(&wanted, 1, ending_ ? 0 : static_cast<int>(patience.count()));
  std::array<char, 4096> bytes{};
  const ssize_t count = ready > 0 ? read(pipe_, bytes.data(), bytes.size()) : ready;
  if (count > 0) unread_.append(bytes.data(), count);
  if (count != 0) return;
  drained_ = ending_.has_value();
  if (ready > 0 && !drained_) std::this_thread::sleep_for(2ms);
}

#else

std::string system_name() { return "Windows"; }
std::map<std::string, std::string> own_variables() { return {}; }
void catch_interruptions() { std::signal(SIGINT, note_interruption); }
std::string Child::Ending::describe() const { return text("ended with status {}", status); }
Child::Child(std::vector<std::string> /*words*/, const std::string& /*device*/) {
  fail(ErrorCode::unavailable, "selftest runs only on Linux and macOS");
}
Child::~Child() = default;
void Child::receive(std::chrono::milliseconds /*patience*/) {}

#endif

}  // namespace wavekiln::cli
