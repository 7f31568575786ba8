// Devices of the kernel's, which every desktop on the machine's seat takes for real ones. Nothing
// can be read back through them, so the screen's size and the layout have to be given.
#include <fcntl.h>
#include <linux/uinput.h>
#include <sys/ioctl.h>

#include <array>
#include <chrono>
#include <thread>

#include "cli/input/layout.h"

namespace wavekiln::cli::input {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::uint16_t, 5> button_codes{BTN_LEFT, BTN_MIDDLE, BTN_RIGHT, BTN_SIDE,
                                                    BTN_EXTRA};
constexpr KeyCode xkb_offset = 8;
/// The kernel drops a position that equals the last, though the pointer may have moved since. So a
/// pixel has several positions, and moves take turns between two of them.
constexpr int steps_in_a_pixel = 4;

class Device {
 public:
  struct Event {
    std::uint16_t type;
    std::uint16_t code;
    int value;
  };

  explicit Device(const std::string& path)
      : path_(path), file_(checked(open(path.c_str(), O_WRONLY | O_CLOEXEC), "open", path)) {}

  template <class Argument>
  void set(unsigned long request, Argument argument) const {
    checked(ioctl(file_.get(), request, argument), "make a device with", path_);
  }

  /// Closing the file destroys it.
  void create(std::string_view name) const {
    uinput_setup setup{.id = {.bustype = BUS_VIRTUAL}};
    name.copy(setup.name, sizeof setup.name - 1);
    set(UI_DEV_SETUP, &setup);
    set(UI_DEV_CREATE, 0);
  }

  /// A reader's buffer is short, and the kernel drops what does not fit: hence the pause.
  void report(std::initializer_list<Event> events, std::chrono::milliseconds pause = 1ms) const {
    std::vector<input_event> all;
    for (const auto [type, code, value] : events)
      all.push_back({.type = type, .code = code, .value = value});
    all.push_back({.type = EV_SYN, .code = SYN_REPORT});
    checked(write(file_.get(), all.data(), all.size() * sizeof all[0]), "write to", path_);
    std::this_thread::sleep_for(pause);
  }

 private:
  std::string path_;
  Descriptor file_;
};

Layout layout_named(const std::string& name) {
  const xkb_rule_names names{.layout = name.c_str()};
  xkb_keymap* keymap =
      xkb().xkb_keymap_new_from_names(xkb().context, &names, XKB_KEYMAP_COMPILE_NO_FLAGS);
  if (keymap == nullptr) fail(ErrorCode::invalid_argument, "XKB has no layout \"{}\"", name);
  return {keymap, nullptr};
}

class Uinput : public Backend {
 public:
  Uinput(const std::string& path, std::optional<Point> screen, const std::string& layout)
      : keyboard_(path), mouse_(path), screen_(screen), layout_(layout_named(layout)) {
    keyboard_.set(UI_SET_EVBIT, EV_KEY);
    for (KeyCode code = first_key; code <= last_key; ++code)
      keyboard_.set(UI_SET_KEYBIT, code - xkb_offset);
    keyboard_.create("Wavekiln keyboard");

    for (const int type : {EV_KEY, EV_REL}) mouse_.set(UI_SET_EVBIT, type);
    for (const int code : button_codes) mouse_.set(UI_SET_KEYBIT, code);
    for (const int axis : {REL_X, REL_Y, REL_WHEEL, REL_HWHEEL}) mouse_.set(UI_SET_RELBIT, axis);
    mouse_.create("Wavekiln mouse");

    if (screen) create_pointer(pointer_.emplace(path), *screen);
    // Events are lost until the desktop has opened the devices, and nothing says when it has.
    std::this_thread::sleep_for(1s);
  }

  [[nodiscard]] std::string_view name() const override { return "uinput"; }

  Point screen_size() override {
    if (screen_) return *screen_;
    fail(ErrorCode::unsupported,
         "uinput does not know the screen's size; start `wavekiln input` with --screen WxH");
  }

  Point position() override { fail(ErrorCode::unsupported, "uinput cannot see the pointer"); }

  void move(Point to) override {
    within_pixel_ = 3 - within_pixel_;
    pointer_.value().report({{EV_ABS, ABS_X, to.x * steps_in_a_pixel + within_pixel_},
                             {EV_ABS, ABS_Y, to.y * steps_in_a_pixel + within_pixel_}});
  }

  void move_by(Point step) override {
    mouse_.report({{EV_REL, REL_X, step.x}, {EV_REL, REL_Y, step.y}});
  }

  /// libinput takes changes within 25 ms for the bouncing of a switch.
  void button(Button which, bool down) override {
    mouse_.report({{EV_KEY, button_codes.at(static_cast<std::size_t>(which)), down}}, 30ms);
  }

  void scroll(Point notches) override {
    mouse_.report({{EV_REL, REL_HWHEEL, notches.x}, {EV_REL, REL_WHEEL, -notches.y}});
  }

  bool offers(Symbol symbol) override { return layout_.find(symbol).has_value(); }
  std::optional<Stroke> stroke_for(std::span<const Symbol> coming) override {
    return layout_.find(coming[0]);
  }

  void key(KeyCode code, bool down) override {
    keyboard_.report({{EV_KEY, static_cast<std::uint16_t>(code - xkb_offset), down}});
  }

 private:
  /// Desktops take a device as either relative or absolute, and for a pointer only if it has a
  /// button.
  static void create_pointer(const Device& pointer, Point screen) {
    for (const int type : {EV_KEY, EV_ABS}) pointer.set(UI_SET_EVBIT, type);
    pointer.set(UI_SET_KEYBIT, BTN_LEFT);
    for (const auto& [axis, pixels] : {std::pair(ABS_X, screen.x), std::pair(ABS_Y, screen.y)}) {
      const uinput_abs_setup range{static_cast<std::uint16_t>(axis),
                                   {.maximum = pixels * steps_in_a_pixel - 1}};
      pointer.set(UI_SET_ABSBIT, axis);
      pointer.set(UI_ABS_SETUP, &range);
    }
    pointer.create("Wavekiln pointer");
  }

  Device keyboard_;
  Device mouse_;
  std::optional<Device> pointer_;
  std::optional<Point> screen_;
  Layout layout_;
  int within_pixel_ = 1;
};

}  // namespace

std::unique_ptr<Backend> open_uinput(const std::string& device, std::optional<Point> screen,
                                     const std::string& layout) {
  return std::make_unique<Uinput>(device, screen, layout);
}

}  // namespace wavekiln::cli::input
