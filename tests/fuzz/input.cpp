// Each line of `wavekiln input`'s protocol gets one line of JSON, a refused one makes no event, and
// nothing stays down when the clients have gone. The desktop is a stand-in that keeps count.
#include <nlohmann/json.hpp>
#include <set>

#include "cli/input/session.h"
#include "fuzz/harness.h"

namespace wavekiln::fuzz {
namespace {

using namespace cli::input;

/// Its keyboard has ASCII and the named keys, and half of them need Shift.
struct Desktop final : Backend {
  [[nodiscard]] std::string_view name() const override { return "stand-in"; }
  Point screen_size() override { return {640, 480}; }
  Point position() override { return {}; }
  void move(Point to) override { event(to.x >= 0 && to.x < 640 && to.y >= 0 && to.y < 480); }
  void move_by(Point step) override { event(within(step, 32767)); }
  void scroll(Point notches) override { event(within(notches, 1000)); }
  void button(Button which, bool down) override { key(1000 + static_cast<KeyCode>(which), down); }
  void key(KeyCode code, bool down) override {
    event(down ? held.insert(code).second : held.erase(code) == 1);
  }
  bool offers(Symbol symbol) override { return symbol < 0x80 || symbol >> 8 == 0xff; }
  std::optional<Stroke> stroke_for(std::span<const Symbol> coming) override {
    const auto code_of = [](Symbol symbol) { return symbol % 0x100 / 2; };
    constexpr Symbol shift = 0xffe1;
    const KeyCode code = code_of(coming[0]);
    return coming[0] % 2 == 0 && coming[0] < 0x80 ? Stroke{code_of(shift), code} : Stroke{code};
  }

  static bool within(Point point, int limit) {
    return std::abs(point.x) <= limit && std::abs(point.y) <= limit;
  }
  void event(bool is_possible) {
    ++events;
    all_possible = all_possible && is_possible;
  }

  std::set<KeyCode> held;
  std::size_t events = 0;
  bool all_possible = true;
};

}  // namespace

void try_input(std::string_view input) {
  Desk desk{std::make_unique<Desktop>()};
  const auto& desktop = static_cast<const Desktop&>(*desk.backend);
  {
    std::array<Session, 4> clients{
        {{desk, "mouse"}, {desk, "mouse"}, {desk, "keyboard"}, {desk, "keyboard"}}};
    while (!input.empty()) {
      const std::string_view line = input.substr(0, input.find('\n'));
      input.remove_prefix(std::min(line.size() + 1, input.size()));
      // A space in front makes it another client's.
      for (std::size_t client = line.starts_with(' ') ? 1 : 0; client < 4; client += 2) {
        const std::size_t events = desktop.events;
        const std::string reply = clients[client].answer(line);
        ensure(reply.find('\n') == reply.size() - 1, "a reply is one line");
        const std::string error = nlohmann::json::parse(reply).value("error", "");
        if (error.empty()) continue;
        ensure(error == "invalid_argument" || error == "unsupported", "the request is blamed");
        ensure(desktop.events == events, "a wrong request changes nothing");
      }
    }
  }
  ensure(desktop.all_possible, "a mouse and a keyboard could make each event");
  ensure(desktop.held.empty(), "all is released");
}

}  // namespace wavekiln::fuzz
