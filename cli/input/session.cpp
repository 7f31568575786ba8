// A request is read and checked whole before its first event. None takes long, so that clients take
// turns; pauses are the clients' business.
#include "cli/input/session.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/input/layout.h"

namespace wavekiln::cli::input {
namespace {

using Json = nlohmann::json;

/// Raised only if a request changes its meaning or goes away.
constexpr int protocol = 1;
constexpr int farthest = 32767;
constexpr int most_notches = 1000;
constexpr std::size_t most_keys = 8;
constexpr std::size_t most_characters = 256;
constexpr std::array<std::string_view, 5> button_names{"left", "middle", "right", "back",
                                                       "forward"};

template <class... Args>
[[noreturn]] void wrong(fmt::format_string<Args...> pattern, Args&&... arguments) {
  fail(ErrorCode::invalid_argument, pattern, std::forward<Args>(arguments)...);
}

std::string line_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

[[noreturn]] void cannot_make(std::string_view key, const Backend& backend) {
  fail(ErrorCode::unsupported, "{} has no key for \"{}\" in this keyboard layout", backend.name(),
       key);
}

/// Gives whether the first holder has come or the last has gone.
bool count_holder(int& holders, bool down) { return down ? ++holders == 1 : --holders == 0; }

}  // namespace

class Session::Request {
 public:
  explicit Request(std::string_view line) {
    const auto shallow = [](int depth, Json::parse_event_t, const Json&) {
      if (depth > 2) wrong("a request has nothing deeper than a list of keys");
      return true;
    };
    members_ = Json::parse(line, shallow, /*allow_exceptions=*/false);
    if (!members_.is_object()) wrong("a request is a JSON object on one line, in valid Unicode");
    op = string("op");
  }

  /// A member that is not understood may be an option of a later version, so it is never ignored.
  void finish() const {
    if (!members_.empty()) wrong("{} takes no \"{}\"", op, members_.begin().key());
  }

  std::string string(const char* name) {
    const Json value = take(name);
    if (!value.is_string()) wrong("\"{}\" must be a string, not {}", name, value.dump());
    return value;
  }

  int integer(const char* name, int limit) {
    const Json value = take(name);
    if (!value.is_number_integer() || std::abs(value.get<double>()) > limit)
      wrong("\"{0}\" must be an integer from -{1} to {1}, not {2}", name, limit, value.dump());
    return value;
  }

  /// These take all that is left of a request.
  Point point(const char* x, const char* y, int limit) {
    const Point given{integer(x, limit), integer(y, limit)};
    finish();
    return given;
  }

  std::string_view button_name() {
    const std::string name = string("button");
    finish();
    const auto* found = std::ranges::find(button_names, name);
    if (found != button_names.end()) return *found;
    wrong("there is no button \"{}\"; there are {}", name, join(button_names, ", "));
  }

  std::vector<std::string> keys() {
    const Json list = take("keys");
    finish();
    if (!list.is_array() || list.empty() || list.size() > most_keys ||
        !std::all_of(list.begin(), list.end(), [](const Json& key) { return key.is_string(); })) {
      wrong("\"keys\" must be a list of 1 to {} strings, not {}", most_keys, list.dump());
    }
    return list;
  }

  std::vector<std::string> characters() {
    const std::string words = string("text");
    finish();
    const std::vector<std::string_view> all = characters_of(words);
    if (all.size() > most_characters)
      wrong("\"text\" has {} characters; send at most {} at a time", all.size(), most_characters);
    return {all.begin(), all.end()};
  }

  std::string op;
  Json reply = Json::object();

 private:
  Json take(const char* name) {
    if (!members_.contains(name)) wrong("the request lacks \"{}\"", name);
    Json value = std::move(members_[name]);
    members_.erase(name);
    return value;
  }

  Json members_;
};

Session::~Session() {
  try {
    for (; !keys_.empty(); keys_.pop_back()) hold(keys_.back().second, false);
    for (const Button button : buttons_) hold(button, false);
  } catch (const std::exception&) {
    // The desktop has gone, and the server is about to find that out.
  }
}

std::string Session::greeting() const {
  return line_of({{"protocol", protocol}, {"device", device_}, {"backend", desk_.backend->name()}});
}

std::string Session::refusal(ErrorCode code, std::string_view message) {
  return line_of({{"error", to_string(code)}, {"message", message}});
}

std::string Session::answer(std::string_view line) try {
  Request request(line);
  device_ == "mouse" ? act_with_mouse(request) : act_with_keyboard(request);
  return line_of(request.reply);
} catch (const Error& error) {
  return refusal(error.code(), error.what());
}

void Session::act_with_mouse(Request& request) {
  Backend& backend = *desk_.backend;
  const std::string& op = request.op;
  if (op == "move") {
    const auto [x, y] = request.point("x", "y", farthest);
    const auto [width, height] = backend.screen_size();
    if (x < 0 || y < 0 || x >= width || y >= height)
      wrong("({}, {}) is outside the screen of {}x{}", x, y, width, height);
    backend.move({x, y});
  } else if (op == "move_by") {
    backend.move_by(request.point("dx", "dy", farthest));
  } else if (op == "scroll") {
    backend.scroll(request.point("dx", "dy", most_notches));
  } else if (op == "down" || op == "up") {
    const std::string_view name = request.button_name();
    const auto button =
        static_cast<Button>(std::ranges::find(button_names, name) - button_names.begin());
    const bool down = op == "down";
    if (down == (std::ranges::count(buttons_, button) != 0))
      wrong("the {} button is {} held by this client", name, down ? "already" : "not");
    std::erase(buttons_, button);
    if (down) buttons_.push_back(button);
    hold(button, down);
  } else if (op == "position") {
    request.finish();
    const auto [x, y] = backend.position();
    request.reply = {{"x", x}, {"y", y}};
  } else if (op == "screen_size") {
    request.finish();
    const auto [width, height] = backend.screen_size();
    request.reply = {{"width", width}, {"height", height}};
  } else {
    wrong(
        "the mouse has no op \"{}\"; it has move, move_by, down, up, scroll, position, screen_size",
        op);
  }
}

void Session::act_with_keyboard(Request& request) {
  Backend& backend = *desk_.backend;
  const std::string& op = request.op;
  const bool is_text = op == "type" || op == "check";
  if (!is_text && op != "tap" && op != "down" && op != "up")
    wrong("the keyboard has no op \"{}\"; it has tap, down, up, type, check", op);
  const std::vector<std::string> keys = is_text ? request.characters() : request.keys();
  const auto held = [&](const std::string& key) {
    return std::ranges::find(keys_, symbol_of(key), &std::pair<Symbol, Stroke>::first);
  };

  if (op != "up") backend.read_layout();
  std::vector<Symbol> symbols;
  for (const std::string& key : keys) {
    const Symbol symbol = symbols.emplace_back(symbol_of(key));
    if (!is_text && std::ranges::count(symbols, symbol) > 1) wrong("\"{}\" is given twice", key);
    if (op == (held(key) != keys_.end() ? "down" : "up"))
      wrong("\"{}\" is {} held by this client", key, op == "down" ? "already" : "not");
    if (op != "up" && !backend.offers(symbol)) cannot_make(key, backend);
  }

  const auto stroke = [&](std::size_t i) {
    std::optional<Stroke> found = backend.stroke_for(std::span(symbols).subspan(i));
    if (!found) cannot_make(keys[i], backend);
    return std::move(*found);
  };
  if (op == "type") {
    for (std::size_t i = 0; i < keys.size(); ++i) tap(stroke(i));
  } else if (op == "tap") {
    Stroke chord;
    for (std::size_t i = 0; i < keys.size(); ++i)
      std::ranges::copy(stroke(i), std::back_inserter(chord));
    tap(chord);
  } else if (op == "down") {
    for (std::size_t i = 0; i < keys.size(); ++i)
      hold(keys_.emplace_back(symbols[i], stroke(i)).second, true);
  } else if (op == "up") {
    for (const std::string& key : std::views::reverse(keys)) {
      hold(held(key)->second, false);
      keys_.erase(held(key));
    }
  }
}

void Session::hold(Button button, bool down) {
  if (count_holder(desk_.button_holders[button], down)) desk_.backend->button(button, down);
}

void Session::hold(const Stroke& stroke, bool down) {
  for (std::size_t i = 0; i < stroke.size(); ++i) {
    const KeyCode code = stroke[down ? i : stroke.size() - 1 - i];
    if (count_holder(desk_.key_holders[code], down)) desk_.backend->key(code, down);
  }
}

void Session::tap(Stroke stroke) {
  const KeyCode last = stroke.back();
  stroke.pop_back();
  hold(stroke, true);
  // A key that is held has to come up to be pressed again.
  const bool is_down = desk_.key_holders[last] > 0;
  desk_.backend->key(last, !is_down);
  desk_.backend->key(last, is_down);
  hold(stroke, false);
}

}  // namespace wavekiln::cli::input
