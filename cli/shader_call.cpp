// Reads a launch's options and files, holds them against the shader, and binds them on a device.
#include "cli/shader_call.h"

#include "cli/console.h"
#include "cli/npy.h"
#include "cli/shader_options.h"
#include "support/math.h"

namespace wavekiln::cli {
namespace {

using Paths = ShaderCall::Paths;
using Arrays = std::map<ShaderSlot, Array>;

/// Tells of values that look out of step with the shader's block.
void check_push(const ShaderInterface& shader, const PushData& push) {
  if (push.bytes.size() > round_up(shader.push_bytes, 16)) {
    tell(text("--push has {} bytes, and the shader takes only {}", push.bytes.size(),
              shader.push_bytes));
  }
  for (const ShaderPushConstant& member : shader.push_constants) {
    const auto given = push.types.find(member.offset);
    if (!member.dtype || given == push.types.end()) continue;
    if (is_float(given->second) != is_float(*member.dtype) ||
        size_of(given->second) != size_of(*member.dtype)) {
      tell(text("--push has {} at byte {}, where the shader has {} {}", to_string(given->second),
                member.offset, to_string(*member.dtype), member.name));
    }
  }
}

Arrays read_inputs(const ShaderInterface& shader, const Paths& inputs) {
  Arrays arrays;
  for (const auto& [slot, path] : inputs) {
    const Array& array = arrays[slot] = read_npy(path);
    if (const ShaderBinding* const binding = find_binding(shader, slot)) {
      check_fit(*binding, path, array);
    } else {  // spirv-opt removes a binding that is not used.
      tell(text("the shader has no binding {}, so it does not see {}", to_string(slot), path));
    }
  }
  return arrays;
}

void add_unbound_outputs(const ShaderInterface& shader, const Extent& groups, const Paths& outputs,
                         Arrays& arrays) {
  for (const auto& [slot, path] : outputs) {
    if (arrays.contains(slot)) continue;
    const ShaderBinding* const binding = find_binding(shader, slot);
    if (binding == nullptr) {
      throw Error(ErrorCode::invalid_argument,
                  text("the shader has no binding {} to save in {}", to_string(slot), path));
    }
    const Extent& size = shader.group_size;
    const Extent threads{Shape{groups.x, size.x}.elements(), Shape{groups.y, size.y}.elements(),
                         Shape{groups.z, size.z}.elements()};
    const Array& zeros = arrays[slot] = zeros_for(*binding, threads);
    tell(text("binding {} has no --bind, so it starts as {} zeros of {}", to_string(slot),
              to_string(zeros.shape), to_string(zeros.type)));
  }
}

}  // namespace

ShaderCall::ShaderCall(const LaunchOptions& options, const Paths& outputs)
    : groups_(parse_groups(options.launch.groups)) {
  const Paths inputs = parse_slots("--bind", options.launch.inputs);
  const PushData push = parse_push(options.launch.push);
  for (const auto& [slot, words] : parse_slots("--sampler", options.launch.samplers)) {
    samplers_[slot] = parse_sampler(words);
  }

  shader_ = Shader::from_file(options.shader, options.entry_point);
  specialise(fixed_.push_bytes(push.bytes), *shader_, options.constants);
  declared_ = shader_->describe(fixed_);
  check_push(declared_, push);
  bind_samplers(fixed_, declared_);
  for (const auto& [slot, sampler] : samplers_) fixed_.bind(slot, sampler);
  arrays_ = read_inputs(declared_, inputs);
  add_unbound_outputs(declared_, groups_, outputs, arrays_);
}

std::map<ShaderSlot, BoundArray> ShaderCall::launch_on(const Device& device) const {
  ShaderArguments arguments = fixed_;
  std::map<ShaderSlot, BoundArray> bound;
  for (const auto& [slot, array] : arrays_) {
    const auto sampler = samplers_.find(slot);
    bound.try_emplace(slot, device, find_binding(declared_, slot), array)
        .first->second.bind(
            arguments, slot,
            sampler != samplers_.end() ? std::optional(sampler->second) : std::nullopt);
  }
  shader_->launch(device, groups_, arguments);
  return bound;
}

}  // namespace wavekiln::cli
