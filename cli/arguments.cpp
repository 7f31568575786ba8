// Checks and reads the values of `--arg`.
#include "cli/arguments.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/options.h"
#include "support/parse_number.h"

namespace wavekiln::cli {
namespace {

std::optional<std::array<std::uint64_t, 2>> parse_sides(std::string_view value) {
  const std::vector<std::string_view> parts = split(value, 'x');
  const auto first = parse_number<std::uint64_t>(parts.front());
  const auto second = parse_number<std::uint64_t>(parts.back());
  if (parts.size() > 2 || !first || !second) return std::nullopt;
  return std::array{*first, *second};
}

std::string_view placeholder(const Option& option) {
  switch (option.kind) {
    case Kind::flag: return "true|false";
    case Kind::number: return "NUMBER";
    case Kind::axis:
    case Kind::count: return "N";
    case Kind::sides: return "N|HxW";
    case Kind::choice: return option.choices;
    case Kind::type: return "TYPE";
    case Kind::tensor: return "IN.npy";
    case Kind::result: break;
  }
  return "OUT.npy";
}

}  // namespace

std::optional<DType> type_under(Role role, DType asked) {
  const bool wide_float = is_float(asked) && !is_float8(asked);
  if (role == Role::data || (role == Role::term && wide_float)) return asked;
  return std::nullopt;
}

DType usual_type(Role role) {
  if (role == Role::indices) return DType::i32;
  if (role == Role::mask) return DType::boolean;
  return role == Role::blocks ? DType::u8 : DType::f32;
}

std::string Option::usage() const {
  return text("{}={}{}", name, placeholder(*this), fallback.empty() ? "" : text(" ({})", fallback));
}

Arguments::Arguments(std::string_view operation, std::span<const Option> options,
                     const std::vector<std::string>& assignments) {
  for (const Option& option : options) {
    if (!option.fallback.empty()) values_.emplace(option.name, option.fallback);
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) wrong_usage("--arg takes NAME=VALUE, not \"{}\"", assignment);
    const std::string name = assignment.substr(0, equals);
    const auto option = std::ranges::find(options, name, &Option::name);
    if (option == options.end()) {
      const std::string names = join(options, ", ", [](const Option& one) { return one.name; });
      wrong_usage("{} has no argument \"{}\"; it takes {}", operation, name,
                  names.empty() ? "none" : names);
    }
    const std::string& value = values_[name] = assignment.substr(equals + 1);
    if (const std::string wanted = complaint(*option, value); !wanted.empty()) {
      wrong_usage("{}: the value must be {}", assignment, wanted);
    }
  }
}

std::string Arguments::complaint(const Option& option, const std::string& value) {
  const auto unless = [](bool right, const std::string& wanted) { return right ? "" : wanted; };
  switch (option.kind) {
    case Kind::flag: return unless(value == "true" || value == "false", "true or false");
    case Kind::number:
      return unless(parse_number<double>(value).has_value(), "a number, such as 0.5");
    case Kind::axis:
      return unless(parse_number<int>(value).has_value(), "an axis, such as 0, or -1 for the last");
    case Kind::count:
      return unless(parse_number<std::uint64_t>(value).has_value(), "a whole number, 0 or more");
    case Kind::sides: return unless(parse_sides(value).has_value(), "a size, such as 2 or 2x3");
    case Kind::choice:
      return unless(place_among(value, option.choices).has_value(),
                    "one of " + join(split(option.choices, '|'), ", "));
    case Kind::type: parse_type(value); return {};
    case Kind::tensor:
    case Kind::result: break;
  }
  return unless(!value.empty(), "a file's name");
}

std::optional<std::size_t> Arguments::place_among(std::string_view word, std::string_view choices) {
  const std::vector<std::string_view> names = split(choices, '|');
  const auto found = std::ranges::find(names, word);
  if (found == names.end()) return std::nullopt;
  return found - names.begin();
}

std::optional<std::string> Arguments::word(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<double> Arguments::number(std::string_view name) const {
  return parse_number<double>(word(name).value_or(""));
}

std::optional<int> Arguments::axis(std::string_view name) const {
  return parse_number<int>(word(name).value_or(""));
}

std::optional<DType> Arguments::type(std::string_view name) const {
  const std::optional<std::string> given = word(name);
  return given ? std::optional(parse_type(*given)) : std::nullopt;
}

std::optional<std::array<std::uint64_t, 2>> Arguments::sides(std::string_view name) const {
  return parse_sides(word(name).value_or(""));
}

std::uint64_t Arguments::count(std::string_view name) const {
  return parse_number<std::uint64_t>(word(name).value()).value();
}

}  // namespace wavekiln::cli
