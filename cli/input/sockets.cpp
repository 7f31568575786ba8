// Whoever can open these sockets can type as their owner. So the folder, each socket's mode and
// each client's user are all checked.
#include "cli/input/sockets.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "support/host.h"

namespace wavekiln::cli::input {

std::string usual_folder() {
  if (const auto given = environment("WAVEKILN_INPUT_DIR")) return *given;
  if (const auto runtime = environment("XDG_RUNTIME_DIR")) return *runtime + "/wavekiln-input";
  return text("/tmp/wavekiln-input-{}", geteuid());
}

Descriptor lock_folder(const std::string& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) checked(-1, "make", folder);
  struct stat found{};
  checked(lstat(folder.c_str(), &found), "open", folder);
  if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() ||
      (found.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    fail(ErrorCode::unavailable,
         "{} must be a folder of yours that nobody else can write to, and no link", folder);
  }
  Descriptor lock(checked(open(folder.c_str(), O_RDONLY | O_CLOEXEC), "open", folder));
  const int locked = flock(lock.get(), LOCK_EX | LOCK_NB);
  if (locked != 0 && errno == EWOULDBLOCK) {
    fail(ErrorCode::unavailable, "another `wavekiln input` is serving {}; give this one a --dir",
         folder);
  }
  checked(locked, "lock", folder);
  return lock;
}

Listener::Listener(const std::string& folder, std::string_view of_device)
    : device(of_device),
      socket(checked(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "make",
                     "a socket")),
      path_(text("{}/{}.sock", folder, device)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path_.size() >= sizeof address.sun_path) {
    fail(ErrorCode::invalid_argument,
         "{} is longer than the {} bytes that a socket's path may have", path_,
         sizeof address.sun_path - 1);
  }
  path_.copy(address.sun_path, path_.size());
  if (struct stat found{}; lstat(path_.c_str(), &found) == 0) {
    if (!S_ISSOCK(found.st_mode)) fail(ErrorCode::unavailable, "{} exists and is no socket", path_);
    checked(unlink(path_.c_str()), "remove", path_);
  }
  const mode_t mask = umask(S_IXUSR | S_IRWXG | S_IRWXO);
  const int bound = bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
  umask(mask);
  checked(bound, "make", path_);
  checked(listen(socket.get(), SOMAXCONN), "listen on", path_);
}

Listener::~Listener() { unlink(path_.c_str()); }

Descriptor Listener::accept() const {
  Descriptor client(accept4(socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (client.get() < 0 && errno != EAGAIN && errno != ECONNABORTED)
    checked(-1, "take a client on", path_);
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_owner =
      getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
  return is_owner ? std::move(client) : Descriptor(-1);
}

}  // namespace wavekiln::cli::input
