// A stroke is found by trying every key under Shift, AltGr, both and neither.
#include "cli/input/layout.h"

namespace wavekiln::cli::input {
namespace {

constexpr std::pair<std::string_view, Symbol> named_keys[] = {{"enter", XKB_KEY_Return},
                                                              {"tab", XKB_KEY_Tab},
                                                              {"space", XKB_KEY_space},
                                                              {"backspace", XKB_KEY_BackSpace},
                                                              {"escape", XKB_KEY_Escape},
                                                              {"insert", XKB_KEY_Insert},
                                                              {"delete", XKB_KEY_Delete},
                                                              {"home", XKB_KEY_Home},
                                                              {"end", XKB_KEY_End},
                                                              {"page_up", XKB_KEY_Prior},
                                                              {"page_down", XKB_KEY_Next},
                                                              {"left", XKB_KEY_Left},
                                                              {"right", XKB_KEY_Right},
                                                              {"up", XKB_KEY_Up},
                                                              {"down", XKB_KEY_Down},
                                                              {"shift", XKB_KEY_Shift_L},
                                                              {"ctrl", XKB_KEY_Control_L},
                                                              {"alt", XKB_KEY_Alt_L},
                                                              {"super", XKB_KEY_Super_L},
                                                              {"right_shift", XKB_KEY_Shift_R},
                                                              {"right_ctrl", XKB_KEY_Control_R},
                                                              {"right_alt", XKB_KEY_Alt_R},
                                                              {"right_super", XKB_KEY_Super_R},
                                                              {"alt_gr", XKB_KEY_ISO_Level3_Shift},
                                                              {"caps_lock", XKB_KEY_Caps_Lock},
                                                              {"num_lock", XKB_KEY_Num_Lock},
                                                              {"scroll_lock", XKB_KEY_Scroll_Lock},
                                                              {"print_screen", XKB_KEY_Print},
                                                              {"pause", XKB_KEY_Pause},
                                                              {"menu", XKB_KEY_Menu}};
constexpr Symbol function_keys = 12;
constexpr Symbol unicode_symbols = 0x1000000;

/// Beyond it lie keys that many keyboards lack, and that some programs do not know.
constexpr KeyCode last_usual_key = 93;

char32_t code_point_of(std::string_view character) {
  const auto first = static_cast<unsigned char>(character[0]);
  char32_t point = character.size() == 1 ? first : first & (0x7fU >> character.size());
  for (const char byte : character.substr(1)) point = point << 6 | (byte & 0x3f);
  return point;
}

bool is_control(char32_t point) { return point < 0x20 || (point >= 0x7f && point < 0xa0); }

/// A character may have two keysyms. The keypad's are no substitute for it.
bool means(Symbol found, Symbol wanted) {
  if (found == wanted) return true;
  if (found >= XKB_KEY_KP_Space && found <= XKB_KEY_KP_Equal) return false;
  return is_character(wanted) &&
         xkb().xkb_keysym_to_utf32(found) == xkb().xkb_keysym_to_utf32(wanted);
}

}  // namespace

const Xkb& xkb() {
  static const Xkb functions;
  if (functions.context == nullptr) fail(ErrorCode::unavailable, "XKB's data is not installed");
  return functions;
}

std::vector<std::string_view> characters_of(std::string_view words) {
  std::vector<std::string_view> characters;
  while (!words.empty()) {
    std::size_t size = 1;
    while (size < words.size() && (words[size] & 0xc0) == 0x80) ++size;
    characters.push_back(words.substr(0, size));
    words.remove_prefix(size);
  }
  return characters;
}

Symbol symbol_of(std::string_view key) {
  if (key == "\n") return XKB_KEY_Return;
  if (key == "\t") return XKB_KEY_Tab;
  if (characters_of(key).size() == 1) {
    const char32_t point = code_point_of(key);
    // Most characters have an older keysym too, but libraries differ on what some of those mean.
    if (!is_control(point)) return point < 0x100 ? point : unicode_symbols + point;
    fail(ErrorCode::invalid_argument, "U+{:04X} is no character that a key makes",
         static_cast<std::uint32_t>(point));
  }
  for (const auto& [name, symbol] : named_keys) {
    if (name == key) return symbol;
  }
  for (Symbol i = 0; i < function_keys; ++i) {
    if (key == text("f{}", i + 1)) return XKB_KEY_F1 + i;
  }
  fail(ErrorCode::invalid_argument,
       "there is no key \"{}\"; give each key apart, as one character or as f1 to f{}, {}", key,
       function_keys, join(named_keys, ", ", [](const auto& one) { return one.first; }));
}

bool is_character(Symbol symbol) { return !is_control(xkb().xkb_keysym_to_utf32(symbol)); }

Layout::Layout(xkb_keymap* keymap, xkb_state* current) : keymap_(keymap, xkb().xkb_keymap_unref) {
  const State now(current, xkb().xkb_state_unref);
  std::vector<Stroke> choices{{}};
  for (const Symbol modifier : {XKB_KEY_Shift_L, XKB_KEY_ISO_Level3_Shift}) {
    // From the top, since layouts also have AltGr on a low key that no keyboard has.
    KeyCode code = last_key;
    while (code >= first_key && plain_symbol(code) != modifier) --code;
    if (code < first_key) continue;
    for (Stroke more : std::vector(choices)) {
      more.push_back(code);
      choices.push_back(more);
    }
  }
  for (const Stroke& modifiers : choices) {
    State state(xkb().xkb_state_new(keymap), xkb().xkb_state_unref);
    if (!state) throw std::bad_alloc();
    if (now) {
      xkb().xkb_state_update_mask(
          state.get(), 0, 0, xkb().xkb_state_serialize_mods(current, XKB_STATE_MODS_LOCKED), 0, 0,
          xkb().xkb_state_serialize_layout(current, XKB_STATE_LAYOUT_LOCKED));
    }
    for (const KeyCode code : modifiers)
      xkb().xkb_state_update_key(state.get(), code, XKB_KEY_DOWN);
    levels_.emplace_back(modifiers, std::move(state));
  }
}

std::optional<Stroke> Layout::find(Symbol symbol) const {
  for (const KeyCode last : {is_character(symbol) ? last_usual_key : last_key, last_key}) {
    for (const auto& [modifiers, state] : levels_) {
      for (KeyCode code = first_key; code <= last; ++code) {
        if (!means(xkb().xkb_state_key_get_one_sym(state.get(), code), symbol)) continue;
        Stroke stroke = modifiers;
        stroke.push_back(code);
        return stroke;
      }
    }
  }
  return std::nullopt;
}

Symbol Layout::plain_symbol(KeyCode code) const {
  const xkb_keysym_t* symbols = nullptr;
  const int count = xkb().xkb_keymap_key_get_syms_by_level(keymap_.get(), code, 0, 0, &symbols);
  return count > 0 ? symbols[0] : XKB_KEY_NoSymbol;
}

bool Layout::is_unused(KeyCode code) const {
  return xkb().xkb_keymap_num_layouts_for_key(keymap_.get(), code) == 0;
}

bool Layout::has_caps_lock() const {
  return (xkb().xkb_state_serialize_mods(levels_[0].second.get(), XKB_STATE_MODS_LOCKED) &
          lock_modifier) != 0;
}

}  // namespace wavekiln::cli::input
