// `wavekiln input`: one thread, which gives each client in turn one request.
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <list>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/input/session.h"
#include "cli/input/sockets.h"
#include "support/parse_number.h"

namespace wavekiln::cli {
namespace input {
namespace {

constexpr std::size_t longest_request = 16384;
constexpr std::size_t most_clients = 64;

class Client {
 public:
  Client(Descriptor socket, Desk& desk, std::string_view device)
      : socket_(std::move(socket)), session_(desk, device), unsent_(session_.greeting()) {}

  /// One that does not read its replies is not heard until it does. One with a request waiting
  /// needs only room for the reply.
  [[nodiscard]] pollfd awaited() const {
    const bool has_work = !unsent_.empty() || unread_.find('\n') != std::string::npos;
    return {socket_.get(), static_cast<short>(has_work ? POLLOUT : POLLIN)};
  }

  /// Makes this its last reply.
  void dismiss(ErrorCode code, std::string_view message) {
    unsent_ = Session::refusal(code, message);
    is_dismissed_ = true;
  }

  /// False once it has gone.
  bool take_turn() {
    if (awaited().events == POLLIN) {
      std::array<char, 4096> bytes{};
      const ssize_t count = read(socket_.get(), bytes.data(), bytes.size());
      if (count <= 0) return count < 0 && errno == EAGAIN;
      unread_.append(bytes.data(), count);
    }
    if (unsent_.empty()) {
      const std::size_t end = unread_.find('\n');
      if (std::min(end, unread_.size()) > longest_request) {
        dismiss(ErrorCode::invalid_argument,
                text("a request has at most {} bytes", longest_request));
      } else if (end != std::string::npos) {
        unsent_ = session_.answer(std::string_view(unread_).substr(0, end));
        unread_.erase(0, end + 1);
      } else {
        return true;
      }
    }
    const ssize_t count = write(socket_.get(), unsent_.data(), unsent_.size());
    if (count < 0) return errno == EAGAIN;
    unsent_.erase(0, count);
    return !(is_dismissed_ && unsent_.empty());
  }

 private:
  Descriptor socket_;  ///< It closes after the session has released all, so a client can wait.
  Session session_;
  std::string unread_;
  std::string unsent_;
  bool is_dismissed_ = false;
};

/// Readable once a signal asks the process to end. One that is ignored, as by nohup, stays so.
Descriptor watch_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return Descriptor(checked(signalfd(-1, &set, SFD_CLOEXEC), "watch", "signals"));
}

std::optional<Point> screen_of(const std::string& given) {
  if (given.empty()) return std::nullopt;
  const std::size_t cross = given.find('x');
  const auto width = parse_number<std::int16_t>(given.substr(0, cross));
  const auto height = parse_number<std::int16_t>(given.substr(cross + 1));
  if (cross == std::string::npos || width.value_or(0) <= 0 || height.value_or(0) <= 0)
    wrong_usage("--screen takes a size such as 1920x1080, not {}", given);
  return Point{*width, *height};
}

std::unique_ptr<Backend> open_backend(const InputOptions& options, std::optional<Point> screen) {
  std::string reasons;
  for (const std::string name : {"uinput", "xtest"}) {
    if (!options.backend.empty() && options.backend != name) continue;
    try {
      return name == "xtest" ? open_xtest() : open_uinput(options.uinput, screen, options.layout);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::unavailable) throw;
      reasons += text("\n  {}: {}", name, error.what());
    }
  }
  fail(ErrorCode::unavailable, "there is no way to make input events:{}", reasons);
}

void serve(Desk& desk, const std::array<Listener, 2>& listeners, const Descriptor& signals) {
  std::list<Client> clients;
  while (true) {
    desk.backend->attend();
    std::vector<pollfd> awaited{{signals.get(), POLLIN}, {desk.backend->descriptor(), POLLIN}};
    for (const Client& client : clients) awaited.push_back(client.awaited());
    for (const Listener& listener : listeners) awaited.push_back({listener.socket.get(), POLLIN});
    if (poll(awaited.data(), awaited.size(), -1) < 0 && errno != EINTR)
      checked(-1, "wait for", "clients");
    if (awaited[0].revents != 0) return;

    const pollfd* next = &awaited[2];
    for (auto client = clients.begin(); client != clients.end(); ++next)
      client = next->revents == 0 || client->take_turn() ? ++client : clients.erase(client);
    for (const Listener& listener : listeners) {
      if ((next++)->revents == 0) continue;
      Descriptor socket = listener.accept();
      if (socket.get() < 0) continue;
      Client& client = clients.emplace_back(std::move(socket), desk, listener.device);
      if (clients.size() > most_clients)
        client.dismiss(ErrorCode::unavailable,
                       text("the server has {} clients already", most_clients));
    }
  }
}

}  // namespace
}  // namespace input

void serve_input(const InputOptions& options) {
  using namespace input;
  const std::optional<Point> screen = screen_of(options.screen);
  const std::string folder = options.folder.empty() ? usual_folder() : options.folder;
  const Descriptor signals = watch_signals();
  const Descriptor lock = lock_folder(folder);
  Desk desk{open_backend(options, screen)};
  const std::array<Listener, 2> listeners{{{folder, "mouse"}, {folder, "keyboard"}}};
  tell(text("serving a mouse and a keyboard through {}", desk.backend->name()));
  print(folder + '\n');
  serve(desk, listeners, signals);
}

}  // namespace wavekiln::cli
