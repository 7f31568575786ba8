// SPIR-V compute shaders, on tensors.
#include <wavekiln/shader.h>

#include "module.h"

namespace wavekiln::python {
namespace {

using ShaderObject = Held<Shader>;
using Self = const ShaderObject&;

std::span<const std::byte> bytes_in(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

nb::dict dict_from(nb::handle mapping) {
  return nb::borrow<nb::dict>(call(reinterpret_cast<PyObject*>(&PyDict_Type), mapping));
}

ShaderArguments with_constants(nb::handle constants) {
  ShaderArguments arguments;
  if (constants.is_none()) return arguments;
  for (const auto [key, value] : dict_from(constants)) {
    const Count id = integer_from(key);
    const detail::Literal number = required_number("a specialisation constant", value);
    switch (number.type) {
      case DType::f64: arguments.specialize(id, number.real); break;
      case DType::u64: arguments.specialize(id, number.integer); break;
      default: arguments.specialize(id, static_cast<std::int64_t>(number.integer));
    }
  }
  return arguments;
}

/// One to three numbers, filled up with `rest`.
Extent triple_from(nb::handle numbers, std::int64_t rest, const char* rule) {
  std::vector<std::int64_t> all = integers_from(numbers);
  if (all.empty() || all.size() > 3) refuse(rule);
  all.resize(3, rest);
  return {all[0], all[1], all[2]};
}

ShaderSlot slot_from(nb::handle key) {
  if (!PyTuple_Check(key.ptr())) return integer_from(key);
  const char* const rule = "a slot is a binding, (set, binding) or (set, binding, element)";
  if (nb::len(key) < 2) refuse(rule);
  const Extent place = triple_from(key, 0, rule);
  return {place.x, place.y, place.z};
}

void launch(Self shader, const DeviceObject& device, nb::handle groups, nb::handle bindings,
            const nb::bytes& push, nb::handle constants) {
  const Extent count = triple_from(groups, 1, "groups takes one to three numbers");
  ShaderArguments arguments = with_constants(constants);
  arguments.push_bytes(bytes_in(push));
  std::vector<std::pair<ShaderSlot, const TensorObject*>> read_only;
  const auto bind = [&](ShaderSlot slot, nb::handle value) {
    const TensorObject* const tensor = as_tensor(value);
    if (tensor == nullptr) refuse_type("a binding takes a tensor", value);
    arguments.bind(slot, **tensor);
    if (tensor->is_read_only()) read_only.emplace_back(slot, tensor);
  };
  const bool in_order = PyList_Check(bindings.ptr()) || PyTuple_Check(bindings.ptr());
  const nb::object held = in_order ? nb::object(nb::tuple(bindings)) : dict_from(bindings);
  if (in_order) {
    for (std::size_t i = 0; i < nb::len(held); ++i) bind(i, held[i]);
  } else {
    for (const auto [key, value] : nb::borrow<nb::dict>(held)) bind(slot_from(key), value);
  }

  const Unlocked guard;
  if (!read_only.empty()) {
    for (const ShaderBinding& declared : shader->describe(arguments).bindings) {
      for (const auto& [slot, tensor] : read_only) {
        if (declared.read_only || slot.set != declared.set || slot.binding != declared.binding)
          continue;
        static_cast<void>(tensor->writable("binding " + std::to_string(slot.binding)));
      }
    }
  }
  shader->launch(*device, count, arguments);
}

nb::object object_of(const std::optional<DType>& type) {
  return type ? python::object_of(*type) : nb::none();
}

nb::object record_of(const ShaderBinding& binding) {
  constexpr const char* kinds[] = {"storage_buffer", "uniform_buffer", "storage_image",
                                   "sampled_image",  "sampler",        "image_with_sampler"};
  return record("ShaderBinding", text_of(binding.name), binding.set, binding.binding,
                kinds[static_cast<std::size_t>(binding.kind)], binding.count, binding.read_only,
                object_of(binding.dtype), binding.fixed_bytes, binding.element_bytes);
}

nb::object record_of(const ShaderPushConstant& member) {
  return record("ShaderPushConstant", text_of(member.name), member.offset, member.bytes,
                object_of(member.dtype));
}

nb::object record_of(const ShaderConstant& constant) {
  return record("ShaderConstant", text_of(constant.name), constant.id, object_of(constant.dtype),
                constant.default_bits);
}

nb::object describe(Self shader, nb::handle constants) {
  const ShaderArguments arguments = with_constants(constants);
  const ShaderInterface found = unlocked([&] { return shader->describe(arguments); });
  const auto records = [](const auto& all) {
    return tuple_of(all, [](const auto& one) { return record_of(one); });
  };
  return record("ShaderInterface", text_of(found.entry_point), tuple_of(found.group_size),
                records(found.bindings), records(found.push_constants), found.push_bytes,
                records(found.constants));
}

ShaderObject from_file(nb::handle path, std::string_view entry_point) {
  const auto encoded = nb::borrow<nb::bytes>(call(find("os", "fsencode"), path));
  const std::string name(encoded.c_str(), encoded.size());
  if (name.find('\0') != std::string::npos) refuse("from_file: the path holds a null character");
  return ShaderObject(unlocked([&] { return Shader::from_file(name, entry_point); }));
}

}  // namespace

void bind_shader(nb::module_& module) {
  nb::class_<ShaderObject>(module, "Shader", nb::is_final(),
                           "A Vulkan compute shader in SPIR-V, which runs on any back end.")
      .def(
          "__init__",
          [](ShaderObject* self, const nb::bytes& code, std::string_view name,
             std::string_view entry_point) {
            const std::span<const std::byte> bytes = bytes_in(code);
            new (self) ShaderObject(unlocked([&] { return Shader(bytes, name, entry_point); }));
          },
          "module"_a, "name"_a = "shader", "entry_point"_a = "")
      .def_static("from_file", from_file, "path"_a, "entry_point"_a = "")
      .def_prop_ro("name", [](Self shader) { return text_of(shader->name()); })
      .def("describe", describe, nb::kw_only(), "constants"_a = nb::none(),
           "All that the module declares, with these specialisation constants.")
      .def("launch", launch, "device"_a, "groups"_a, "bindings"_a, nb::kw_only(),
           "push"_a = nb::bytes(""), "constants"_a = nb::none(),
           "Queues this many workgroups. bindings is a list for set 0, or a mapping from slots.");
}

}  // namespace wavekiln::python
