// Reads numbers exactly: none passes through another type, and none that does not fit is taken.
#include "cli/shader_options.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <set>

#include "cli/console.h"
#include "cli/options.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::cli {
namespace {

template <class T>
std::optional<T> parse_number(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  if constexpr (std::same_as<T, bool>) {
    if (word == "true" || word == "1") return true;
    return word == "false" || word == "0" ? std::optional(false) : std::nullopt;
  } else if constexpr (std::is_class_v<T>) {
    const std::optional<float> wide = parse_number<float>(word);
    if (!wide || (std::isinf(T(*wide)) && !std::isinf(*wide))) return std::nullopt;
    return T(*wide);
  } else {
    T value{};
    const char* const last = word.data() + word.size();
    std::from_chars_result read{};
    if constexpr (Integer<T>) {
      const bool hex =
          (word.starts_with("0x") || word.starts_with("0X")) && !word.substr(2).starts_with('-');
      read = std::from_chars(word.data() + (hex ? 2 : 0), last, value, hex ? 16 : 10);
    } else {
      read = std::from_chars(std::to_address(word.begin()), last, value);
    }
    return read.ec == std::errc{} && read.ptr == last ? std::optional(value) : std::nullopt;
  }
}

/// Calls `take` with `word` as a number of the C++ type that `type` stands for.
template <class Take>
void with_number(std::string_view option, DType type, std::string_view word, const Take& take) {
  with_type(type, [&]<class T>(std::type_identity<T>) {
    if constexpr (Scalar<T>) {
      if (const std::optional<T> value = parse_number<T>(word)) return take(*value);
    }
    wrong_usage("{}: \"{}\" is no {}", option, word, to_string(type));
  });
}

/// What stands before the first `separator`, and what stands after it.
std::pair<std::string_view, std::string_view> halves(std::string_view use, char separator) {
  const std::size_t at = use.find(separator);
  if (at == std::string_view::npos) return {use, {}};
  return {use.substr(0, at), use.substr(at + 1)};
}

std::optional<ShaderSlot> parse_slot(std::string_view word) {
  std::optional<std::uint32_t> element = 0;
  if (word.ends_with(']')) {
    const auto [before, inside] = halves(word.substr(0, word.size() - 1), '[');
    word = before;
    element = parse_number<std::uint32_t>(inside);
  }
  const bool has_set = word.find('.') != std::string_view::npos;
  const auto set = parse_number<std::uint32_t>(has_set ? halves(word, '.').first : "0");
  const auto binding = parse_number<std::uint32_t>(has_set ? halves(word, '.').second : word);
  if (!set || !binding || !element) return std::nullopt;
  return ShaderSlot(*set, *binding, *element);
}

const ShaderConstant& find_constant(const Shader& shader, const ShaderInterface& declared,
                                    std::string_view key) {
  const std::optional<std::uint32_t> id = parse_number<std::uint32_t>(key);
  for (const ShaderConstant& constant : declared.constants) {
    if (id ? constant.id == *id : constant.name == key) return constant;
  }
  const std::string known = join(declared.constants, ", ", [](const ShaderConstant& constant) {
    return text("{} ({}{}{})", constant.id, to_string(constant.dtype),
                constant.name.empty() ? "" : " ", constant.name);
  });
  fail(ErrorCode::invalid_argument, "{} has no specialisation constant {}; it has {}",
       shader.name(), key, known.empty() ? "none" : known);
}

}  // namespace

Extent parse_groups(std::string_view counts) {
  const std::vector<std::string_view> words = split(counts, ',');
  std::array<std::uint64_t, 3> groups{1, 1, 1};
  for (std::size_t axis = 0; axis < words.size(); ++axis) {
    const std::optional<std::uint64_t> count = parse_number<std::uint64_t>(words[axis]);
    if (!count || axis == groups.size()) {
      wrong_usage("--groups: \"{}\" is not X, X,Y or X,Y,Z in whole numbers", counts);
    }
    groups[axis] = *count;
  }
  return {groups[0], groups[1], groups[2]};
}

std::map<ShaderSlot, std::string> parse_slots(std::string_view option,
                                              const std::vector<std::string>& uses) {
  std::map<ShaderSlot, std::string> values;
  for (const std::string& use : uses) {
    const auto [key, value] = halves(use, '=');
    const std::optional<ShaderSlot> slot = parse_slot(key);
    if (!slot || value.empty()) {
      wrong_usage("{}: \"{}\" is not N=VALUE or SET.N=VALUE, where N is a binding", option, use);
    }
    if (!values.emplace(*slot, value).second) {
      wrong_usage("{} names binding {} twice", option, to_string(*slot));
    }
  }
  return values;
}

std::string to_string(const ShaderSlot& slot) {
  return text("{}{}{}", slot.set == 0 ? "" : text("{}.", slot.set), slot.binding,
              slot.element == 0 ? "" : text("[{}]", slot.element));
}

Sampler parse_sampler(std::string_view words) {
  constexpr std::array<std::string_view, 4> edges{"clamp", "repeat", "mirror", "border"};
  Sampler sampler;
  for (const std::string_view word : split(words, ',')) {
    if (const auto* const edge = std::ranges::find(edges, word); edge != edges.end()) {
      sampler = {sampler.filter, static_cast<Addressing>(edge - edges.begin())};
    } else if (word == "nearest" || word == "linear") {
      sampler.filter = word == "nearest" ? Filter::nearest : Filter::linear;
    } else {
      wrong_usage("--sampler: \"{}\" is none of nearest, linear, {}", word, join(edges, ", "));
    }
  }
  return sampler;
}

PushData parse_push(const std::vector<std::string>& lists) {
  PushData data;
  const auto append = [&]<class T>(T value) {
    data.bytes.resize(round_up(data.bytes.size(), sizeof(T)));
    data.types[data.bytes.size()] = dtype_of<T>;
    for (const std::byte byte : std::as_bytes(std::span(&value, 1))) data.bytes.push_back(byte);
  };
  for (const std::string& list : lists) {
    for (const std::string_view item : split(list, ',')) {
      const auto [type, value] = halves(item, ':');
      if (value.empty()) wrong_usage("--push: \"{}\" is not TYPE:VALUE, such as u32:7", item);
      with_number("--push", parse_type(type), value, [&]<class T>(T number) {
        // A shader's bool takes four bytes.
        append(static_cast<std::conditional_t<std::same_as<T, bool>, std::uint32_t, T>>(number));
      });
    }
  }
  return data;
}

void specialise(ShaderArguments& arguments, const Shader& shader,
                const std::vector<std::string>& uses) {
  const ShaderInterface declared = shader.describe();
  std::set<std::uint32_t> given;
  for (const std::string& use : uses) {
    const auto [key, value] = halves(use, '=');
    if (key.empty() || value.empty()) wrong_usage("--spec: \"{}\" is not ID=VALUE", use);
    const ShaderConstant& constant = find_constant(shader, declared, key);
    if (!given.insert(constant.id).second) wrong_usage("--spec names {} twice", constant.id);
    with_number(text("--spec {}", key), constant.dtype, value,
                [&](auto number) { arguments.specialize(constant.id, number); });
  }
}

}  // namespace wavekiln::cli
