// Enough of C++'s lexical structure to find constructs in source and to edit them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace wavekiln::lockstep {

/// Views of the source, without its comments. Punctuation comes a character at a time, but for
/// `::` and `->`.
class Tokens {
 public:
  void add(std::string_view token) { tokens_.push_back(token); }
  [[nodiscard]] std::size_t size() const { return tokens_.size(); }

  /// Empty outside the list, on either side.
  std::string_view operator[](std::size_t i) const {
    return i < size() ? tokens_[i] : std::string_view();
  }

  /// The bracket that closes the one at `open`, which may be `<`; `size()` if none does.
  [[nodiscard]] std::size_t closing(std::size_t open) const;
  /// The first `token` from `from` on that is in no further brackets; `size()` if there is none.
  [[nodiscard]] std::size_t find(std::string_view token, std::size_t from) const;

 private:
  std::vector<std::string_view> tokens_;
};

struct Scanned {
  Tokens code;
  std::vector<Tokens> directives;  ///< The preprocessor's lines, each from its `#`.
};

Scanned scan(std::string_view source);

bool is_name(std::string_view token);

/// A function's definition, by the positions of its tokens.
struct Definition {
  std::size_t first;  ///< Of the declaration.
  std::size_t name;
  std::size_t parameters;  ///< The opening parenthesis.
  std::size_t body;        ///< The opening brace.
  std::size_t last;
};

/// Those in namespaces and classes too, in order.
std::vector<Definition> find_definitions(const Tokens& code);

/// Changes to source, which leave every line with its number. Insertions at one place keep the
/// order in which they were made.
class Edits {
 public:
  explicit Edits(std::string_view source) : source_(source) {}

  void before(std::string_view token, std::string text);
  void after(std::string_view token, std::string text);
  /// From the start of one token to the end of another.
  void replace(std::string_view first, std::string_view last, std::string text);

  [[nodiscard]] std::string apply();

 private:
  struct Edit {
    const char* begin;
    const char* end;
    std::string text;
  };

  std::string_view source_;
  std::vector<Edit> edits_;
};

}  // namespace wavekiln::lockstep
