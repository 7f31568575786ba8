// Through posix_spawn, which is safe in a process that has threads.
#include "support/process.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "support/error.h"
#include "support/file.h"
#include "support/host.h"

#if defined(__linux__)
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

namespace wavekiln {

namespace fs = std::filesystem;

#if defined(__linux__)

std::optional<std::string> find_program(std::string_view name) {
  const auto runnable = [](const fs::path& file) -> std::optional<std::string> {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) || access(file.c_str(), X_OK) != 0) return std::nullopt;
    return fs::absolute(file, ignored).string();
  };
  if (name.find('/') != std::string_view::npos) return runnable(name);
  const std::string folders = environment("PATH").value_or("/usr/bin:/bin");
  for (std::size_t begin = 0, end = 0; begin < folders.size(); begin = end + 1) {
    end = std::min(folders.find(':', begin), folders.size());
    if (end == begin) continue;
    if (auto found = runnable(fs::path(folders.substr(begin, end - begin)) / name)) return found;
  }
  return std::nullopt;
}

std::string run_program(std::vector<std::string> words, const std::string& folder) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  const ScratchFolder scratch;
  const std::string messages = scratch.file("messages");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, messages.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  pid_t child = 0;
  const int failure = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    fail(ErrorCode::unavailable, "{} did not start: {}", words[0],
         std::generic_category().message(failure));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno == EINTR) continue;
    fail(ErrorCode::unavailable, "cannot tell how {} ended; does this program ignore SIGCHLD?",
         words[0]);
  }
  std::string said = scratch.read("messages");
  if (status == 0) return said;
  if (WIFSIGNALED(status)) {
    said += text("{} was ended by signal {}", words[0], WTERMSIG(status));
  } else if (said.empty()) {
    said = text("{} ended with status {}", words[0], WEXITSTATUS(status));
  }
  throw_error(ErrorCode::compile_failed, said);
}

ScratchFolder::ScratchFolder() {
  std::error_code ignored;
  const fs::path parent = fs::absolute(environment("TMPDIR").value_or("/tmp"), ignored);
  path_ = parent / "wavekiln-XXXXXX";
  if (mkdtemp(path_.data()) != nullptr) return;
  fail(ErrorCode::unavailable, "cannot make a folder in {}: {}; set TMPDIR to another",
       parent.string(), std::generic_category().message(errno));
}

#else

std::optional<std::string> find_program(std::string_view /*name*/) { return std::nullopt; }

std::string run_program(std::vector<std::string> words, const std::string& /*folder*/) {
  fail(ErrorCode::unavailable, "Wavekiln runs {} only on Linux", words[0]);
}

ScratchFolder::ScratchFolder() {
  fail(ErrorCode::unavailable, "Wavekiln runs other programs only on Linux");
}

#endif

std::string file_identity(const std::string& path) {
  std::error_code ignored;
  return text(
      "{} {} {}", path, fs::file_size(path, ignored),
      static_cast<std::int64_t>(fs::last_write_time(path, ignored).time_since_epoch().count()));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchFolder::file(std::string_view name) const { return text("{}/{}", path_, name); }

std::string ScratchFolder::write(std::string_view name, std::string_view contents) const {
  std::string path = file(name);
  std::ofstream stream(path, std::ios::binary);
  if (!(stream << contents << std::flush)) {
    fail(ErrorCode::unavailable, "cannot write {}; is the disk full?", path);
  }
  return path;
}

std::string ScratchFolder::read(std::string_view name) const {
  const std::vector<std::byte> bytes = InputFile(file(name)).read(UINT32_MAX);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace wavekiln
