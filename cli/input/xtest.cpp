// Events made by the X server that DISPLAY names. Each call returns once the server has dealt with
// it. A character that the layout lacks is put on a key that has no meaning, until the end.
#include <xcb/xtest.h>
#include <xkbcommon/xkbcommon-x11.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <map>
#include <thread>

#include "cli/input/layout.h"
#include "support/host.h"

// This header has a member that is named as a keyword of C++.
#define explicit explicit_  // NOLINT(readability-identifier-naming)
#include <xcb/xkb.h>
#undef explicit

namespace wavekiln::cli::input {
namespace {

using Clock = std::chrono::steady_clock;

/// How long the layout stays as it is after a key. A program asks what the key means only when it
/// gets to the event, and Xlib misses a change that comes while it first asks.
constexpr std::chrono::milliseconds time_to_read{250};

constexpr std::array<std::uint8_t, 5> button_numbers{1, 2, 3, 8, 9};
enum Wheel : std::uint8_t { wheel_up = 4, wheel_down, wheel_left, wheel_right };

struct Libraries {
  SharedLibrary core = load("libxcb", "libxcb.so.1");
  WK_LOADED(core, xcb_change_keyboard_mapping_checked);
  WK_LOADED(core, xcb_connect);
  WK_LOADED(core, xcb_connection_has_error);
  WK_LOADED(core, xcb_disconnect);
  WK_LOADED(core, xcb_get_extension_data);
  WK_LOADED(core, xcb_get_file_descriptor);
  WK_LOADED(core, xcb_get_geometry);
  WK_LOADED(core, xcb_get_geometry_reply);
  WK_LOADED(core, xcb_get_setup);
  WK_LOADED(core, xcb_poll_for_event);
  WK_LOADED(core, xcb_query_pointer);
  WK_LOADED(core, xcb_query_pointer_reply);
  WK_LOADED(core, xcb_request_check);
  WK_LOADED(core, xcb_screen_next);
  WK_LOADED(core, xcb_setup_roots_iterator);
  SharedLibrary test = load("libxcb-xtest", "libxcb-xtest.so.0");
  WK_LOADED(test, xcb_test_fake_input_checked);
  WK_LOADED(test, xcb_test_id);
  SharedLibrary locks = load("libxcb-xkb", "libxcb-xkb.so.1");
  WK_LOADED(locks, xcb_xkb_latch_lock_state_checked);
  SharedLibrary keys = load("libxkbcommon-x11", "libxkbcommon-x11.so.0");
  WK_LOADED(keys, xkb_x11_get_core_keyboard_device_id);
  WK_LOADED(keys, xkb_x11_keymap_new_from_device);
  WK_LOADED(keys, xkb_x11_setup_xkb_extension);
  WK_LOADED(keys, xkb_x11_state_new_from_device);
};

template <class T>
auto owned(T* reply) {
  return std::unique_ptr<T, void (*)(void*)>(reply, std::free);
}

class Xtest : public Backend, private Libraries {
 public:
  explicit Xtest(const std::string& display) : display_(display) {
    int number = 0;
    connection_.reset(xcb_connect(display.c_str(), &number));
    if (xcb_connection_has_error(x()) != 0)
      fail(ErrorCode::unavailable, "cannot connect to the X display {}", display);
    const xcb_query_extension_reply_t* extension = xcb_get_extension_data(x(), xcb_test_id);
    if (extension == nullptr || extension->present == 0 ||
        xkb_x11_setup_xkb_extension(x(), 1, 0, XKB_X11_SETUP_XKB_EXTENSION_NO_FLAGS, nullptr,
                                    nullptr, nullptr, nullptr) == 0) {
      fail(ErrorCode::unavailable, "the X display {} lacks XTEST or XKB", display);
    }
    xcb_screen_iterator_t screen = xcb_setup_roots_iterator(xcb_get_setup(x()));
    for (; number > 0; --number) xcb_screen_next(&screen);
    root_ = screen.data->root;
    fetch_layout();
  }

  ~Xtest() override {
    try {
      fetch_layout();
      for (const auto& [code, loan] : loans_)
        set_meaning(code, {XKB_KEY_NoSymbol, XKB_KEY_NoSymbol});
    } catch (const std::exception&) {
      // The display has gone.
    }
  }

  [[nodiscard]] std::string_view name() const override { return "xtest"; }
  [[nodiscard]] int descriptor() const override { return xcb_get_file_descriptor(x()); }

  void attend() override {
    while (owned(xcb_poll_for_event(x()))) continue;
    require(xcb_connection_has_error(x()) == 0);
  }

  Point screen_size() override {
    const auto root = owned(xcb_get_geometry_reply(x(), xcb_get_geometry(x(), root_), nullptr));
    require(root != nullptr);
    return {root->width, root->height};
  }

  Point position() override {
    const auto found = owned(xcb_query_pointer_reply(x(), xcb_query_pointer(x(), root_), nullptr));
    require(found != nullptr);
    return {found->root_x, found->root_y};
  }

  void move(Point to) override { fake(XCB_MOTION_NOTIFY, 0, to); }
  void move_by(Point step) override { fake(XCB_MOTION_NOTIFY, 1, step); }

  void button(Button which, bool down) override {
    fake(down ? XCB_BUTTON_PRESS : XCB_BUTTON_RELEASE,
         button_numbers.at(static_cast<std::size_t>(which)));
  }

  void scroll(Point notches) override {
    turn(notches.x < 0 ? wheel_left : wheel_right, std::abs(notches.x));
    turn(notches.y < 0 ? wheel_up : wheel_down, std::abs(notches.y));
  }

  void read_layout() override {
    // The core keyboard has the layout of the last device that was used. Releasing a key that is
    // not down makes that XTEST's, and no program hears of it.
    fake(XCB_KEY_RELEASE, first_key - 1);
    fetch_layout();
  }

  bool offers(Symbol symbol) override {
    return find(symbol) || (is_character(symbol) && key_to_borrow(uses_));
  }

  std::optional<Stroke> stroke_for(std::span<const Symbol> coming) override {
    if (!find(coming[0])) borrow_for(coming);
    return use(coming[0]);
  }

  void key(KeyCode code, bool down) override {
    const auto loan = loans_.find(code);
    // Whether Shift undoes Caps Lock for a borrowed key depends on the server's idea of a letter.
    const bool unlocks = down && loan != loans_.end() && layout_->has_caps_lock();
    if (unlocks) set_caps_lock(false);
    fake(down ? XCB_KEY_PRESS : XCB_KEY_RELEASE, code);
    if (unlocks) set_caps_lock(true);
    if (loan != loans_.end()) loan->second.is_down = down;
    last_key_ = Clock::now();
  }

 private:
  struct Loan {
    Symbol symbol = XKB_KEY_NoSymbol;
    std::uint64_t last_use = 0;  ///< As `uses_` counts.
    bool is_down = false;
  };

  [[nodiscard]] xcb_connection_t* x() const { return connection_.get(); }

  void require(bool answered) const {
    if (!answered) fail(ErrorCode::unavailable, "the X display {} no longer answers", display_);
  }

  void finish(xcb_void_cookie_t request) const {
    if (const auto error = owned(xcb_request_check(x(), request)))
      fail(ErrorCode::unsupported, "the X server refused with error {}", error->error_code);
    require(xcb_connection_has_error(x()) == 0);
  }

  void fake(std::uint8_t type, std::uint8_t detail, Point place = {}) const {
    finish(xcb_test_fake_input_checked(x(), type, detail, XCB_CURRENT_TIME, root_, place.x, place.y,
                                       0));
  }

  void turn(Wheel way, int notches) const {
    for (int i = 0; i < notches; ++i) {
      fake(XCB_BUTTON_PRESS, way);
      fake(XCB_BUTTON_RELEASE, way);
    }
  }

  void set_meaning(KeyCode code, const std::array<Symbol, 2>& symbols) const {
    std::this_thread::sleep_until(last_key_ + time_to_read);
    finish(xcb_change_keyboard_mapping_checked(x(), 1, code, symbols.size(), symbols.data()));
  }

  void set_caps_lock(bool on) const {
    finish(xcb_xkb_latch_lock_state_checked(x(), XCB_XKB_ID_USE_CORE_KBD, lock_modifier,
                                            on ? lock_modifier : 0, 0, 0, 0, 0, 0));
  }

  /// As many as there are keys for, since a change of the layout costs a pause.
  void borrow_for(std::span<const Symbol> symbols) {
    const std::uint64_t before = uses_;
    for (const Symbol symbol : symbols) {
      if (use(symbol) || !is_character(symbol)) continue;
      const std::optional<KeyCode> code = key_to_borrow(before);
      if (!code) return;
      set_meaning(*code, {symbol, xkb().xkb_keysym_to_upper(symbol)});
      loans_[*code] = {symbol, ++uses_};
    }
  }

  std::optional<Stroke> use(Symbol symbol) {
    std::optional<Stroke> stroke = find(symbol);
    if (stroke && loans_.contains(stroke->back())) loans_[stroke->back()].last_use = ++uses_;
    return stroke;
  }

  /// The layout knows the borrowed keys only as they were when it was fetched.
  [[nodiscard]] std::optional<Stroke> find(Symbol symbol) const {
    for (const auto& [code, loan] : loans_) {
      if (loan.symbol == symbol) return Stroke{code};
    }
    std::optional<Stroke> stroke = layout_->find(symbol);
    return stroke && !loans_.contains(stroke->back()) ? stroke : std::nullopt;
  }

  void fetch_layout() {
    const std::int32_t device = xkb_x11_get_core_keyboard_device_id(x());
    require(device >= 0);
    xkb_keymap* keymap =
        xkb_x11_keymap_new_from_device(xkb().context, x(), device, XKB_KEYMAP_COMPILE_NO_FLAGS);
    require(keymap != nullptr);
    layout_.emplace(keymap, xkb_x11_state_new_from_device(keymap, x(), device));
    // A new layout ends the loans.
    std::erase_if(loans_, [&](const auto& loan) {
      return layout_->plain_symbol(loan.first) != loan.second.symbol;
    });
  }

  /// An unused one, or else the borrowed one that has rested longest, if since `latest`.
  [[nodiscard]] std::optional<KeyCode> key_to_borrow(std::uint64_t latest) const {
    for (KeyCode code = last_key; code >= first_key; --code) {
      if (layout_->is_unused(code) && !loans_.contains(code)) return code;
    }
    std::optional<KeyCode> oldest;
    for (const auto& [code, loan] : loans_) {
      if (loan.is_down || loan.last_use > latest) continue;
      oldest = code;
      latest = loan.last_use;
    }
    return oldest;
  }

  std::string display_;
  std::unique_ptr<xcb_connection_t, void (*)(xcb_connection_t*)> connection_{nullptr,
                                                                             xcb_disconnect};
  xcb_window_t root_ = XCB_NONE;
  std::optional<Layout> layout_;
  std::map<KeyCode, Loan> loans_;
  std::uint64_t uses_ = 0;
  Clock::time_point last_key_;
};

}  // namespace

std::unique_ptr<Backend> open_xtest() {
  const std::optional<std::string> display = environment("DISPLAY");
  if (!display) fail(ErrorCode::unavailable, "DISPLAY is not set");
  return std::make_unique<Xtest>(*display);
}

}  // namespace wavekiln::cli::input
