#include "lockstep/tokens.h"

#include <algorithm>
#include <utility>

namespace wavekiln::lockstep {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) {
  return ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || (c & 128) != 0;
}
bool opens(std::string_view token) { return token == "(" || token == "[" || token == "{"; }
bool closes(std::string_view token) { return token == ")" || token == "]" || token == "}"; }

std::size_t token_length(std::string_view rest) {
  const char first = rest[0];
  std::size_t n = 1;
  if (is_letter(first)) {
    while (n < rest.size() && (is_letter(rest[n]) || is_digit(rest[n]))) ++n;
  } else if (is_digit(first)) {
    while (n < rest.size() &&
           (is_letter(rest[n]) || is_digit(rest[n]) || rest[n] == '.' || rest[n] == '\'')) {
      ++n;
    }
  } else if (first == '"' || first == '\'') {
    while (n < rest.size() && rest[n] != first && rest[n] != '\n') n += rest[n] == '\\' ? 2 : 1;
    if (n < rest.size() && rest[n] == first) ++n;
  } else if (rest.starts_with("::") || rest.starts_with("->")) {
    n = 2;
  }
  return std::min(n, rest.size());
}

}  // namespace

bool is_name(std::string_view token) { return !token.empty() && is_letter(token[0]); }

std::size_t Tokens::closing(std::size_t open) const {
  const bool angles = (*this)[open] == "<";
  int depth = 0;
  for (std::size_t i = open; i < size(); ++i) {
    const std::string_view token = tokens_[i];
    if (angles) {
      if (token == ";" || closes(token)) break;
      if (opens(token)) i = closing(i);
    }
    depth += angles ? (token == "<") - (token == ">") : opens(token) - closes(token);
    if (depth == 0) return i;
  }
  return size();
}

std::size_t Tokens::find(std::string_view token, std::size_t from) const {
  for (std::size_t i = from; i < size(); ++i) {
    if (tokens_[i] == token) return i;
    if (opens(tokens_[i])) i = closing(i);
  }
  return size();
}

Scanned scan(std::string_view source) {
  Scanned scanned;
  bool in_directive = false;
  while (!source.empty()) {
    std::size_t length = 1;
    if (source.starts_with("//")) {
      length = source.find('\n');
    } else if (source.starts_with("/*")) {
      length = std::min(source.find("*/", 2), source.size()) + 2;
    } else if (source.starts_with("\\\n") || source.starts_with("\\\r\n")) {
      length = source.find('\n') + 1;
    } else if (source[0] == '\n') {
      in_directive = false;
    } else if (static_cast<unsigned char>(source[0]) > ' ') {
      if (source[0] == '#' && !std::exchange(in_directive, true)) scanned.directives.emplace_back();
      length = token_length(source);
      (in_directive ? scanned.directives.back() : scanned.code).add(source.substr(0, length));
    }
    source.remove_prefix(std::min(length, source.size()));
  }
  return scanned;
}

std::vector<Definition> find_definitions(const Tokens& code) {
  std::vector<Definition> found;
  std::size_t first = 0;
  std::size_t parameters = 0;
  bool trailing_type = false;
  for (std::size_t i = 0; i < code.size(); ++i) {
    const std::string_view token = code[i];
    const std::string_view previous = code[i - 1];
    if (token == "(" || token == "[") {
      const bool decoration =
          previous == "__attribute__" || previous == "noexcept" || previous == "decltype";
      if (token == "(" && !decoration) parameters = i;
      i = code.closing(i);
    } else if (token == "->") {
      trailing_type = true;
    } else if (token == "{" || token == "}" || token == ";") {
      const bool after_parameters = trailing_type || previous == ")" || previous == "]" ||
                                    previous == "const" || previous == "noexcept";
      if (token == "{" && parameters != 0 && after_parameters) {
        found.push_back({first, parameters - 1, parameters, i, code.closing(i)});
        i = found.back().last;
      }
      first = i + 1;
      parameters = 0;
      trailing_type = false;
    }
  }
  return found;
}

void Edits::before(std::string_view token, std::string text) {
  edits_.push_back({token.begin(), token.begin(), std::move(text)});
}

void Edits::after(std::string_view token, std::string text) {
  edits_.push_back({token.end(), token.end(), std::move(text)});
}

void Edits::replace(std::string_view first, std::string_view last, std::string text) {
  text.append(std::count(first.begin(), last.end(), '\n'), '\n');
  edits_.push_back({first.begin(), last.end(), std::move(text)});
}

std::string Edits::apply() {
  std::ranges::stable_sort(edits_, {}, [](const Edit& e) { return std::pair(e.begin, e.end); });
  std::string edited;
  const char* next = source_.begin();
  for (const Edit& edit : edits_) {
    if (edit.begin < next) continue;  // It lies in what an earlier one replaced.
    edited.append(next, edit.begin).append(edit.text);
    next = edit.end;
  }
  return edited.append(next, source_.end());
}

}  // namespace wavekiln::lockstep
