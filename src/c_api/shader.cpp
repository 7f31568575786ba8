// SPIR-V kernels for C.
#include <wavekiln/shader.h>

#include "c_api/handles.h"

using namespace wavekiln;
using namespace wavekiln::c_api;

struct WkShader {
  explicit WkShader(const Shader& shader) : value(shader) {}

  Shader value;
};

struct WkShaderArguments {
  ShaderArguments value;
};

namespace {

constexpr Numbering binding_kinds{
    "WkShaderBindingKind", WK_SHADER_BINDING_KIND_STORAGE_BUFFER,
    std::array{ShaderBindingKind::storage_buffer, ShaderBindingKind::uniform_buffer,
               ShaderBindingKind::storage_image, ShaderBindingKind::sampled_image,
               ShaderBindingKind::sampler, ShaderBindingKind::image_with_sampler}};

WkDType number_of(std::optional<DType> type) { return type ? dtypes.number_of(*type) : 0; }

WkShaderBinding describe_binding(const ShaderBinding& one) {
  return {.name = one.name.c_str(),
          .fixed_bytes = one.fixed_bytes,
          .element_bytes = one.element_bytes,
          .set = one.set,
          .binding = one.binding,
          .count = one.count,
          .kind = binding_kinds.number_of(one.kind),
          .dtype = number_of(one.dtype),
          .read_only = one.read_only};
}

WkShaderPushConstant describe_push_constant(const ShaderPushConstant& one) {
  return {one.name.c_str(), one.offset, one.bytes, number_of(one.dtype)};
}

WkShaderConstant describe_constant(const ShaderConstant& one) {
  return {one.name.c_str(), one.default_bits, one.id, number_of(one.dtype)};
}

/// Owns all that its base points to.
class DescribedShader : public WkShaderInterface {
 public:
  explicit DescribedShader(ShaderInterface description)
      : WkShaderInterface{.group_size = {description.group_size.x, description.group_size.y,
                                         description.group_size.z},
                          .push_bytes = description.push_bytes},
        source_(std::move(description)),
        bindings_(source_.bindings, describe_binding),
        push_constants_(source_.push_constants, describe_push_constant),
        constants_(source_.constants, describe_constant) {
    entry_point = source_.entry_point.c_str();
    bindings = bindings_.data();
    binding_count = bindings_.size();
    push_constants = push_constants_.data();
    push_constant_count = push_constants_.size();
    constants = constants_.data();
    constant_count = constants_.size();
  }

 private:
  const ShaderInterface source_;
  const List<WkShaderBinding> bindings_;
  const List<WkShaderPushConstant> push_constants_;
  const List<WkShaderConstant> constants_;
};

const ShaderArguments& or_none(const WkShaderArguments* arguments) {
  static const ShaderArguments none;
  return arguments != nullptr ? arguments->value : none;
}

}  // namespace

WkError* wk_shader_create(const void* module, size_t bytes, const char* name,
                          const char* entry_point, WkShader** result) {
  return create(__func__, result, [&] {
    return Shader(host_bytes(module, bytes, "module"), text_or(name, "shader"),
                  text_or(entry_point));
  });
}

WkError* wk_shader_from_file(const char* path, const char* entry_point, WkShader** result) {
  return create(__func__, result,
                [&] { return Shader::from_file(&required(path, "path"), text_or(entry_point)); });
}

void wk_shader_release(WkShader* shader) { delete shader; }

WkError* wk_shader_arguments_create(WkShaderArguments** result) {
  return give(__func__, result, [] { return new WkShaderArguments; });
}

void wk_shader_arguments_release(WkShaderArguments* arguments) { delete arguments; }

WkError* wk_shader_arguments_bind_buffer(WkShaderArguments* arguments, uint32_t set,
                                         uint32_t binding, uint32_t element,
                                         const WkBuffer* buffer) {
  return guard(__func__, [&] {
    get(arguments, "arguments").bind({set, binding, element}, get(buffer, "buffer"));
  });
}

WkError* wk_shader_arguments_bind_tensor(WkShaderArguments* arguments, uint32_t set,
                                         uint32_t binding, uint32_t element,
                                         const WkTensor* tensor) {
  return guard(__func__, [&] {
    get(arguments, "arguments").bind({set, binding, element}, get(tensor, "tensor"));
  });
}

WkError* wk_shader_arguments_push(WkShaderArguments* arguments, const void* data, size_t bytes) {
  return guard(__func__,
               [&] { get(arguments, "arguments").push_bytes(host_bytes(data, bytes, "data")); });
}

WkError* wk_shader_arguments_specialize(WkShaderArguments* arguments, uint32_t id, WkDType type,
                                        const void* value) {
  return guard(__func__, [&] {
    ShaderArguments& changed = get(arguments, "arguments");
    with_number(type, value, [&](auto number) { changed.specialize(id, number); });
  });
}

WkError* wk_shader_launch(const WkShader* shader, const WkDevice* device, uint64_t groups_x,
                          uint64_t groups_y, uint64_t groups_z, const WkShaderArguments* arguments,
                          const WkQueue* queue) {
  return guard(__func__, [&] {
    const Device& where = get(device, "device");
    run_on(where, queue, [&] {
      get(shader, "shader").launch(where, {groups_x, groups_y, groups_z}, or_none(arguments));
    });
  });
}

WkError* wk_shader_describe(const WkShader* shader, const WkShaderArguments* arguments,
                            WkShaderInterface** result) {
  return give(__func__, result, [&] {
    return new DescribedShader(get(shader, "shader").describe(or_none(arguments)));
  });
}

void wk_shader_interface_release(WkShaderInterface* description) {
  delete static_cast<DescribedShader*>(description);
}
