// Keys' names, and which keys make a symbol in a keyboard layout, as libxkbcommon works it out.
#pragma once

#include <xkbcommon/xkbcommon.h>

#include "cli/input/backend.h"
#include "cli/input/system.h"

namespace wavekiln::cli::input {

struct Xkb {
  SharedLibrary library = load("libxkbcommon", "libxkbcommon.so.0");
  WK_LOADED(library, xkb_context_new);
  WK_LOADED(library, xkb_keymap_key_get_syms_by_level);
  WK_LOADED(library, xkb_keymap_new_from_names);
  WK_LOADED(library, xkb_keymap_num_layouts_for_key);
  WK_LOADED(library, xkb_keymap_unref);
  WK_LOADED(library, xkb_keysym_to_upper);
  WK_LOADED(library, xkb_keysym_to_utf32);
  WK_LOADED(library, xkb_state_key_get_one_sym);
  WK_LOADED(library, xkb_state_new);
  WK_LOADED(library, xkb_state_serialize_layout);
  WK_LOADED(library, xkb_state_serialize_mods);
  WK_LOADED(library, xkb_state_unref);
  WK_LOADED(library, xkb_state_update_key);
  WK_LOADED(library, xkb_state_update_mask);
  xkb_context* context = xkb_context_new(XKB_CONTEXT_NO_FLAGS);
};
const Xkb& xkb();

/// The X protocol has no others, and 8 is no key of the kernel's.
inline constexpr KeyCode first_key = 9;
inline constexpr KeyCode last_key = 255;
/// Caps Lock's bit among the modifiers.
inline constexpr std::uint8_t lock_modifier = 2;

/// Each as its bytes. The text must be valid UTF-8.
std::vector<std::string_view> characters_of(std::string_view words);
/// Of a key's name or one character. Throws `invalid_argument` for anything else.
Symbol symbol_of(std::string_view key);
/// Whether it is printed, unlike Return or Shift.
bool is_character(Symbol symbol);

class Layout {
 public:
  /// Takes over both. Of `current`, which may be null, only the locks count, such as Caps Lock: a
  /// modifier that is held is meant to change what keys do.
  Layout(xkb_keymap* keymap, xkb_state* current);

  [[nodiscard]] std::optional<Stroke> find(Symbol symbol) const;
  /// What a key means with no modifier.
  [[nodiscard]] Symbol plain_symbol(KeyCode code) const;
  [[nodiscard]] bool is_unused(KeyCode code) const;
  [[nodiscard]] bool has_caps_lock() const;

 private:
  using State = std::unique_ptr<xkb_state, void (*)(xkb_state*)>;

  std::unique_ptr<xkb_keymap, void (*)(xkb_keymap*)> keymap_;
  std::vector<std::pair<Stroke, State>> levels_;  ///< Modifiers, and the state that they make.
};

}  // namespace wavekiln::cli::input
