// The command's only file that includes nlohmann-json, which is slow to compile.
#include "cli/json.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/features.h"
#include "support/format.h"

namespace wavekiln::cli {
namespace {

using Json = nlohmann::ordered_json;

/// Rises when a member of any of the command's JSON changes its meaning.
constexpr int format_version = 1;

/// A driver's or the system's words need not be valid UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json describe(const Capabilities& may) {
  return {{"barriers", may.barriers},
          {"atomics", may.atomics},
          {"wide_atomics", may.wide_atomics},
          {"scattered_writes", may.scattered_writes},
          {"reports", may.reports},
          {"max_buffers", may.max_buffers == UINT32_MAX ? Json() : Json(may.max_buffers)}};
}

Json describe(const DeviceInfo& device) {
  Json types = Json::array();
  for (const DType type : device.types) types.push_back(to_string(type));
  const Extent& sides = device.max_group_size;
  return {{"id", device.id},
          {"backend", device.backend},
          {"name", device.name},
          {"architecture", device.architecture},
          {"kind", to_string(device.kind)},
          {"compute_units", device.compute_units},
          {"memory_bytes", device.memory_bytes},
          {"max_buffer_bytes", device.max_buffer_bytes},
          {"max_shared_bytes", device.max_shared_bytes},
          {"max_group_threads", device.max_group_threads},
          {"max_group_size", {sides.x, sides.y, sides.z}},
          {"subgroup_size", device.subgroup_size},
          {"emulates_subgroups", device.emulates_subgroups},
          {"min_subgroup_size", device.min_subgroup_size},
          {"max_subgroup_size", device.max_subgroup_size},
          {"types", types},
          {"capabilities", describe(device.capabilities)},
          {"features", feature_names(device.features)},
          {"vendor", device.vendor},
          {"family", device.family},
          {"driver", device.driver},
          {"uuid", device.uuid}};
}

Json describe(const SpirvBinding& binding) {
  constexpr std::array kinds{"storage_buffer", "storage_image", "sampled_image", "sampler"};
  Json json{{"name", binding.name},
            {"binding", binding.binding},
            {"kind", kinds.at(static_cast<std::size_t>(binding.kind))},
            {"read", binding.read},
            {"written", binding.written}};
  if (binding.dtype) json["dtype"] = to_string(*binding.dtype);
  if (binding.element_bytes != 0) json["element_bytes"] = binding.element_bytes;
  if (binding.dimensions != 0) json["dimensions"] = binding.dimensions;
  if (binding.format) json["format"] = to_string(*binding.format);
  return json;
}

Json describe(const Extent& extent) { return {extent.x, extent.y, extent.z}; }

Json describe(const Outcome& outcome) {
  Json json{{"case", outcome.name}};
  if (!outcome.error.empty()) {
    json["error"] = outcome.error;
    return json;
  }
  json["seconds"] = outcome.seconds;
  json["rate"] = outcome.work.amount / outcome.seconds;
  json["unit"] = std::string(outcome.work.unit) + "/s";
  json["peer"] = nullptr;
  json["ratio"] = nullptr;
  if (outcome.peer) {
    json["peer"] = {{"name", outcome.peer->name},
                    {"seconds", outcome.peer->seconds},
                    {"rate", outcome.work.amount / outcome.peer->seconds}};
    json["ratio"] = outcome.ratio();
  }
  return json;
}

}  // namespace

std::string to_json(const Platform& platform) {
  Json devices = Json::array();
  for (const DeviceInfo& device : platform.devices) devices.push_back(describe(device));
  Json unavailable = Json::array();
  for (const UnavailableBackend& missing : platform.unavailable) {
    unavailable.push_back({{"backend", missing.backend}, {"reason", missing.reason}});
  }
  const HostInfo& host = platform.host;
  const AccelerationPlan plan = plan_acceleration(platform);
  return dump({{"format_version", format_version},
               {"devices", devices},
               {"unavailable", unavailable},
               {"host", {{"cores", host.cores}, {"memory_bytes", host.memory_bytes}}},
               {"tier", to_string(platform.tier)},
               {"plan",
                {{"use_gpu", plan.use_gpu},
                 {"device", plan.device},
                 {"threads", plan.threads},
                 {"element_type", to_string(plan.element_type)},
                 {"flash_attention", plan.flash_attention},
                 {"label", plan.label}}}});
}

std::string to_json(const DeviceInfo& device, const std::vector<Outcome>& outcomes) {
  Json results = Json::array();
  for (const Outcome& outcome : outcomes) results.push_back(describe(outcome));
  return dump(
      {{"format_version", format_version}, {"device", describe(device)}, {"results", results}});
}

std::string to_json(const experimental::GeneratedSpirv& generated) {
  const SpirvModule& module = generated.module;
  Json bindings = Json::array();
  for (const SpirvBinding& binding : module.bindings) bindings.push_back(describe(binding));
  Json scalars = Json::array();
  for (const auto& [name, type, offset] : module.scalars) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &generated.scalars[offset], size_of(type));
    scalars.push_back(
        {{"name", name}, {"dtype", to_string(type)}, {"offset", offset}, {"bits", bits}});
  }
  Json json{{"format_version", format_version},
            {"name", module.name},
            {"bindings", bindings},
            {"scalars", scalars},
            {"scalar_bytes", module.scalar_bytes},
            {"group_size", describe(module.group_size)},
            {"groups", describe(generated.groups)},
            {"subgroup_size", module.subgroup_size},
            {"full_subgroups", module.full_subgroups},
            {"vulkan_version", text("1.{}", module.vulkan_version >> 12 & 0x3FF)},
            {"features", module.features},
            {"extensions", module.extensions}};
  if (module.scalar_binding) json["scalar_binding"] = *module.scalar_binding;
  if (module.tile_grid) json["tile_grid"] = module.tile_grid->formula;
  return dump(json);
}

std::string to_json(const Report& report) {
  Json counts = Json::object();
  for (const Verdict verdict : verdicts) counts[to_string(verdict)] = report.count(verdict);
  Json checks = Json::array();
  for (const CheckResult& check : report.checks) {
    Json json{{"name", check.name}, {"outcome", to_string(check.verdict)}};
    if (!check.detail.empty()) json["detail"] = check.detail;
    if (is_failure(check.verdict)) json["reproduce"] = report.command_for(check);
    checks.push_back(std::move(json));
  }
  const Host& host = report.host;
  return dump({{"format_version", format_version},
               {"version", report.version},
               {"passed", report.passed()},
               {"error", report.error.empty() ? Json() : Json(report.error)},
               {"host",
                {{"system", host.system},
                 {"processor", host.processor},
                 {"cores", host.cores},
                 {"memory_bytes", host.memory_bytes},
                 {"compiler", host.compiler}}},
               {"environment", report.environment},
               {"device", report.device.json.empty() ? Json() : Json::parse(report.device.json)},
               {"filters", report.filters},
               {"suite", report.with_suite},
               {"counts", counts},
               {"checks", checks}});
}

std::string to_anonymous_json(const DeviceInfo& device) {
  Json json = describe(device);
  json.erase("uuid");
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace wavekiln::cli
