// How values pass between C++ and the JavaScript beside it.
#pragma once

#include <cstdlib>
#include <memory>
#include <string>

namespace wavekiln::browser {

/// Takes what `stringToNewUTF8` made.
inline std::string take_text(char* characters) {
  const std::unique_ptr<char, void (*)(void*)> owned(characters, std::free);
  return characters != nullptr ? characters : "";
}

}  // namespace wavekiln::browser
