// The protocol: what one client asks for, and what it holds down. docs/input.md is its reference.
#pragma once

#include <wavekiln/error.h>

#include <map>

#include "cli/input/backend.h"

namespace wavekiln::cli::input {

/// What all clients share. A key or a button is down while any of them holds it.
struct Desk {
  std::unique_ptr<Backend> backend;
  std::map<KeyCode, int> key_holders;
  std::map<Button, int> button_holders;
};

class Session {
 public:
  /// `device` is "mouse" or "keyboard".
  Session(Desk& desk, std::string_view device) : desk_(desk), device_(device) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  /// Releases what the client still holds.
  ~Session();

  /// Each is a line of JSON. A request that is wrong changes nothing.
  [[nodiscard]] std::string greeting() const;
  std::string answer(std::string_view line);
  static std::string refusal(ErrorCode code, std::string_view message);

 private:
  class Request;

  void act_with_mouse(Request& request);
  void act_with_keyboard(Request& request);
  void hold(Button button, bool down);
  void hold(const Stroke& stroke, bool down);
  void tap(Stroke stroke);

  Desk& desk_;
  std::string_view device_;
  std::vector<Button> buttons_;
  std::vector<std::pair<Symbol, Stroke>> keys_;  ///< In the order in which they went down.
};

}  // namespace wavekiln::cli::input
