// The options of an operation, as `--arg NAME=VALUE` gives them.
#pragma once

#include <wavekiln/dtype.h>

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wavekiln::cli {

/// How `--dtype` treats a tensor, and so which type `compile` gives it.
enum class Role : std::uint8_t {
  data,   ///< It is converted.
  term,   ///< Such as a bias. It is converted to float types of 16 bits or more, and no others.
  scale,  ///< This and the rest are left alone.
  indices,
  mask,
  blocks,
};

/// The type that a tensor takes under `--dtype asked`, if that changes it.
std::optional<DType> type_under(Role role, DType asked);
/// Its type where nothing says.
DType usual_type(Role role);

enum class Kind : std::uint8_t {
  flag,
  number,
  axis,
  count,
  sides,   ///< One count, or two with an x between.
  choice,  ///< One of `Option::choices`.
  type,
  tensor,  ///< A file to read.
  result,  ///< A file to write.
};

struct Option {
  std::string_view name;
  Kind kind = Kind::flag;
  std::string_view fallback;  ///< Empty if it may be absent.
  std::string_view choices;   ///< With | between.
  Role role = Role::term;

  /// "epsilon=NUMBER (1e-5)"
  [[nodiscard]] std::string usage() const;
};

/// Checked values. An option that is absent, or that the operation does not have, reads as nothing
/// or as false; the other readers are for options with a fallback.
class Arguments {
 public:
  Arguments() = default;
  /// The fallbacks, overridden by each "NAME=VALUE". Throws `UsageError`.
  Arguments(std::string_view operation, std::span<const Option> options,
            const std::vector<std::string>& assignments);

  [[nodiscard]] std::optional<std::string> word(std::string_view name) const;
  [[nodiscard]] bool flag(std::string_view name) const { return word(name) == "true"; }
  [[nodiscard]] std::optional<double> number(std::string_view name) const;
  [[nodiscard]] std::optional<int> axis(std::string_view name) const;
  [[nodiscard]] std::optional<DType> type(std::string_view name) const;
  [[nodiscard]] std::optional<std::array<std::uint64_t, 2>> sides(std::string_view name) const;
  [[nodiscard]] std::uint64_t count(std::string_view name) const;
  /// The enumerator whose place the word has among `choices`.
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view name, std::string_view choices) const {
    return static_cast<Enum>(place_among(word(name).value(), choices).value());
  }

 private:
  static std::optional<std::size_t> place_among(std::string_view word, std::string_view choices);
  /// What the value must be, if it is not.
  static std::string complaint(const Option& option, const std::string& value);

  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace wavekiln::cli
