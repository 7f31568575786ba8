#include "lockstep/mark_paths.h"

#include <set>

#include "lockstep/tokens.h"

namespace wavekiln::lockstep {
namespace {

/// The last token of the statement that starts at `i`.
std::size_t statement_end(const Tokens& tokens, std::size_t i) {
  const std::string_view first = tokens[i];
  if (first == "{") return tokens.closing(i);
  if (first == "do") return tokens.find(";", statement_end(tokens, i + 1) + 1);
  if (first != "if" && first != "for" && first != "while" && first != "switch") {
    return tokens.find(";", i);
  }
  const std::size_t last = statement_end(tokens, tokens.closing(tokens.find("(", i)) + 1);
  return first == "if" && tokens[last + 1] == "else" ? statement_end(tokens, last + 2) : last;
}

class Marker {
 public:
  Marker(std::string_view source, std::span<const std::string> collectives)
      : scanned_(scan(source)),
        edits_(source),
        functions_(collectives.begin(), collectives.end()) {}

  std::string run() {
    const Tokens& code = scanned_.code;
    const std::vector<Definition> definitions = find_definitions(code);
    for (std::size_t known = 0; known != functions_.size() + macros_.size();) {
      known = functions_.size() + macros_.size();
      for (const Definition& definition : definitions) learn(definition);
      for (const Tokens& line : scanned_.directives) {
        if (line[1] == "define" && waits(line, 3, line.size())) macros_.insert(line[2]);
      }
    }
    for (const Definition& definition : definitions) mark(code, definition.body, definition.last);
    for (const Tokens& line : scanned_.directives) {
      if (line[1] == "define") mark(line, 3, line.size());
      // A hint must stand right before its loop, where the Step goes.
      if (line[1] == "pragma" && (line[2].ends_with("unroll") || line[3] == "loop")) {
        edits_.replace(line[0], line[line.size() - 1], "");
      }
    }
    return edits_.apply();
  }

 private:
  [[nodiscard]] bool waits(const Tokens& tokens, std::size_t begin, std::size_t end) const {
    for (std::size_t i = begin; i < end; ++i) {
      if (!is_name(tokens[i])) continue;
      if (functions_.contains(tokens[i]) || macros_.contains(tokens[i])) return true;
    }
    return false;
  }

  void learn(const Definition& definition) {
    const Tokens& code = scanned_.code;
    if (!waits(code, definition.body, definition.last)) return;
    if (is_name(code[definition.name])) functions_.insert(code[definition.name]);
    for (std::size_t i = definition.body; i < definition.last; ++i) {
      if (code[i + 1] == "=" && code[i + 2] == "[" && waits(code, i + 2, code.find(";", i))) {
        functions_.insert(code[i]);
      }
    }
  }

  void mark(const Tokens& tokens, std::size_t begin, std::size_t end, bool in_arguments = false) {
    std::set<std::size_t> ends_of_do;
    for (std::size_t i = begin; i < end; ++i) {
      const std::string_view token = tokens[i];
      if (token == "do") ends_of_do.insert(statement_end(tokens, i + 1) + 1);
      if (token == "do" || token == "for" || (token == "while" && !ends_of_do.contains(i))) {
        mark_loop(tokens, i);
      } else if (token == "_Pragma" && tokens[i + 2].find("unroll") != std::string_view::npos) {
        edits_.replace(token, tokens[i + 3].empty() ? token : tokens[i + 3], "");
      } else if (is_name(token) && functions_.contains(token)) {
        i = mark_call(tokens, i, in_arguments);
      }
    }
  }

  /// A trip is counted between a loop's body and its condition.
  void mark_loop(const Tokens& tokens, std::size_t i) {
    if (!waits(tokens, i, statement_end(tokens, i))) return;
    const std::size_t head = tokens[i] == "do" ? i : tokens.closing(i + 1);
    if (head >= tokens.size()) return;
    edits_.before(tokens[i], "if (LOCKSTEP_STEP(1)) {} else ");
    edits_.after(tokens[head], tokens[i] == "do" ? " if (++*lockstep_step.place, false) {} else "
                                                 : " if (LOCKSTEP_TRIP) {} else ");
  }

  /// Gives the call's last token.
  std::size_t mark_call(const Tokens& tokens, std::size_t name, bool in_arguments) {
    const std::size_t open = tokens[name + 1] == "<" ? tokens.closing(name + 1) + 1 : name + 1;
    if (tokens[open] != "(" || tokens.closing(open) == tokens.size()) return name;
    const std::size_t close = tokens.closing(open);
    std::size_t first = name;
    while (tokens[first - 1] == "::" || tokens[first - 1] == "." || tokens[first - 1] == "->") {
      --first;
      const std::string_view owner = tokens[first - 1];
      if (owner == ")" || owner == "]" || owner == ">") return name;
      if (is_name(owner) && owner != "return" && owner != "else") --first;
    }
    edits_.before(tokens[first], in_arguments ? "({ LOCKSTEP_STEP(0); " : "({ LOCKSTEP_STEP(1); ");
    mark(tokens, open, close, true);
    edits_.after(tokens[close], "; })");
    return close;
  }

  Scanned scanned_;
  Edits edits_;
  std::set<std::string_view> functions_;
  std::set<std::string_view> macros_;
};

}  // namespace

std::string mark_paths(std::string_view source, std::span<const std::string> collectives) {
  return Marker(source, collectives).run();
}

}  // namespace wavekiln::lockstep
