// What the harnesses share. Any exception that leaves one is a finding.
#pragma once

#include <algorithm>
#include <optional>

#include "support/error.h"

namespace wavekiln::fuzz {

/// Each harness defines this. It states what must hold with `ensure`.
void try_input(std::string_view input);

/// What `parse` gives, or nothing if it throws an error that blames the input: one with one of
/// `codes`, whose message has `words`.
template <class Parse>
auto unless_refused(std::initializer_list<ErrorCode> codes, std::string_view words, Parse parse)
    -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    const bool has_words = std::string_view(error.what()).find(words) != std::string_view::npos;
    if (!has_words || std::ranges::count(codes, error.code()) == 0) throw;
    return std::nullopt;
  }
}

}  // namespace wavekiln::fuzz
