// A way to make the events of a mouse and a keyboard. What it cannot do throws `unsupported`.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavekiln::cli::input {

struct Point {
  int x = 0;
  int y = 0;
};

enum class Button : std::uint8_t { left, middle, right, back, forward };

/// XKB's number for a key, which is the kernel's plus 8.
using KeyCode = std::uint32_t;
/// Keys in the order in which they go down: any modifiers, and then the key itself.
using Stroke = std::vector<KeyCode>;
/// An X keysym: what a key means.
using Symbol = std::uint32_t;

class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  /// A descriptor that is readable when `attend` should be called, or -1.
  [[nodiscard]] virtual int descriptor() const { return -1; }
  /// Throws if the desktop has gone.
  virtual void attend() {}

  virtual Point screen_size() = 0;
  virtual Point position() = 0;
  virtual void move(Point to) = 0;
  virtual void move_by(Point step) = 0;
  virtual void button(Button which, bool down) = 0;
  /// In notches, along the screen's axes.
  virtual void scroll(Point notches) = 0;

  /// Comes before each request's questions about keys, since the user may change the layout.
  virtual void read_layout() {}
  /// Whether `stroke_for` would find a way. It changes nothing.
  virtual bool offers(Symbol symbol) = 0;
  /// For the first of these. The others are about to be asked for.
  virtual std::optional<Stroke> stroke_for(std::span<const Symbol> coming) = 0;
  virtual void key(KeyCode code, bool down) = 0;
};

/// These throw `unavailable` with the reason.
std::unique_ptr<Backend> open_uinput(const std::string& device, std::optional<Point> screen,
                                     const std::string& layout);
std::unique_ptr<Backend> open_xtest();

}  // namespace wavekiln::cli::input
