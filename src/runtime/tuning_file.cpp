// A tuning file is JSON: a version, and objects by device, then name, then problem.
#include "runtime/tuning_file.h"

#include <nlohmann/json.hpp>

#include "support/error.h"

namespace wavekiln::runtime {
namespace {

using Json = nlohmann::json;

constexpr const char* version_field = "wavekiln_tuning";
/// The file names a device and an operation once, but each choice has its own copy of both.
constexpr std::uint64_t most_copied_bytes = 64 << 20;

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view contents, std::string_view path) {
  try {
    return Json::parse(contents, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail(ErrorCode::invalid_argument, "{} is no tuning file, which is JSON in UTF-8: {}", path,
         json_text(reason.substr(reason.find("] ") + 2)));
  }
}

const Json::object_t& members(const Json& value, std::string_view path, const std::string& what) {
  if (!value.is_object()) {
    fail(ErrorCode::invalid_argument, "{}: {} must be an object, but is of type {}", path,
         json_text(what), value.type_name());
  }
  return value.get_ref<const Json::object_t&>();
}

bool is_schedule(const Json& value) {
  return value.is_array() && std::all_of(value.begin(), value.end(), [](const Json& number) {
           return number.is_number_unsigned() && number.get<std::uint64_t>() <= UINT32_MAX;
         });
}

}  // namespace

Choices parse_choices(std::string_view contents, std::string_view path) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (contents.starts_with(byte_order_mark)) contents.remove_prefix(byte_order_mark.size());
  if (contents.find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
  const Json file = parse_json(contents, path);
  if (!file.contains(version_field) || !file.at(version_field).is_number() ||
      !file.contains("devices")) {
    fail(ErrorCode::invalid_argument, R"({} is no tuning file: it lacks "{}": {} or "devices")",
         path, version_field, tuning_version);
  }
  if (file.at(version_field) != tuning_version) {
    fail(ErrorCode::invalid_argument,
         "{} is a tuning file of version {}, and this Wavekiln reads version {}; tune again", path,
         json_text(file.at(version_field)), tuning_version);
  }
  Choices choices;
  std::uint64_t copied = 0;
  for (const auto& [device, names] : members(file.at("devices"), path, "devices")) {
    for (const auto& [name, problems] : members(names, path, device)) {
      copied += std::uint64_t{problems.size()} * (device.size() + name.size());
      if (copied > most_copied_bytes) {
        fail(ErrorCode::invalid_argument,
             "{} is no tuning file: its names, counted for each choice, have over {} bytes", path,
             most_copied_bytes);
      }
      for (const auto& [problem, schedule] : members(problems, path, name)) {
        if (!is_schedule(schedule)) {
          fail(ErrorCode::invalid_argument,
               "{}: the schedule of {} for {} must be a list of whole numbers from 0 to {}", path,
               json_text(name), json_text(problem), UINT32_MAX);
        }
        choices[{device, name, problem}] = schedule.get<Schedule>();
      }
    }
  }
  return choices;
}

std::string print_choices(const Choices& choices) {
  std::string printed = text("{{\n  \"{}\": {},\n  \"devices\": {{", version_field, tuning_version);
  const TuningKey* last = nullptr;
  for (const auto& [key, schedule] : choices) {
    const bool new_device = last == nullptr || key.device != last->device;
    const bool new_name = new_device || key.name != last->name;
    if (last != nullptr)
      printed += new_device ? "\n      }\n    }," : new_name ? "\n      }," : ",";
    if (new_device) printed += text("\n    {}: {{", json_text(key.device));
    if (new_name) printed += text("\n      {}: {{", json_text(key.name));
    printed += text("\n        {}: [{}]", json_text(key.problem), join(schedule, ", "));
    last = &key;
  }
  return printed + (last != nullptr ? "\n      }\n    }\n  " : "") + "}\n}\n";
}

}  // namespace wavekiln::runtime
