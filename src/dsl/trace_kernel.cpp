// Declares a kernel's parameters, runs its function, and cleans up what was recorded.
#include "dsl/trace_kernel.h"

#include "dsl/composite.h"
#include "dsl/image.h"
#include "dsl/layout.h"
#include "ir/verify.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"

namespace wavekiln::dsl {
namespace {

using detail::ParameterKind;
using namespace ir;

ValueId declare_scalar(Step& step, DType type, std::string name, bool specialised = false) {
  const TypeId passed = type == DType::boolean ? u32_type : scalar_type(type);
  const ValueId value = step.module().add_param(passed, std::move(name));
  step.module().params.back().specialised = specialised;
  return step.convert(value, type);
}

detail::ParameterValues declare_memory(Step& step, const detail::Parameter& parameter,
                                       const std::string& name, bool aligned, bool column_major) {
  Module& module = step.module();
  const detail::Layout& element =
      parameter.layout != nullptr ? *parameter.layout : scalar_layout(parameter.type);
  const TypeId array = array_type(module.types, element, 0, Space::global);
  const detail::Value data = step.give(
      module.add_param(module.types.pointer(Space::global, array), name, parameter.read_only));
  const auto size = [&](std::string_view what, TypeId type = u32_type) {
    return step.give(module.add_param(type, text("{} {}", name, what)));
  };
  if (parameter.kind != ParameterKind::matrix) {
    return {{data, size("size", parameter.kind == ParameterKind::span ? u32_type : u64_type)},
            parameter.type};
  }
  step.require_tiles("a Matrix parameter");
  module.params.back().matrix = true;
  module.params.back().aligned = aligned;
  step.tracer.column_major[step.take(data)] = column_major;
  std::array values{data, size("batches"), size("rows"), size("cols")};
  if (column_major) std::swap(values[2], values[3]);
  size("row stride");
  size("batch stride");
  return {values, parameter.type};
}

std::vector<detail::ParameterValues> declare(Step& step,
                                             std::span<const detail::Parameter> parameters,
                                             const Specialisation& specialisation) {
  std::vector<detail::ParameterValues> values;
  auto fixed = specialisation.constants.begin();
  for (detail::Parameter parameter : parameters) {
    const std::size_t index = values.size();
    const std::string name = text("argument {}", index + 1);
    const auto only = [&](ValueId value) { values.push_back({{step.give(value)}}); };
    const auto has_bit = [&](std::uint64_t bits) { return index < 64 && (bits >> index & 1) != 0; };
    if (parameter.any) {
      const std::uint64_t type = *fixed++;
      if (type == not_given) {
        values.emplace_back();
        continue;
      }
      parameter.type = static_cast<DType>(type);
    }
    switch (parameter.kind) {
      case ParameterKind::scalar: only(declare_scalar(step, parameter.type, name)); break;
      case ParameterKind::constant:
        only(specialisation.exported ? declare_scalar(step, parameter.type, name, true)
                                     : step.constant_bits(scalar_type(parameter.type), *fixed));
        ++fixed;
        break;
      case ParameterKind::composite:
        only(build_value(step, *parameter.layout, [&](DType type, std::uint32_t offset) {
          return declare_scalar(step, type, text("{} at byte {}", name, offset));
        }));
        break;
      case ParameterKind::image:
      case ParameterKind::sampler:
        values.push_back(declare_image(step, parameter, name, *fixed++));
        break;
      default:
        values.push_back(declare_memory(step, parameter, name, has_bit(specialisation.aligned),
                                        has_bit(specialisation.column_major)));
    }
  }
  return values;
}

Module trace(const detail::KernelDefinition& kernel, const detail::KernelBody& body,
             detail::Location where, const DeviceInfo& device,
             const Specialisation& specialisation) {
  Module module;
  module.name = kernel.name;
  module.level = specialisation.tiles ? Level::tile : Level::thread;
  module.group_size = specialisation.group_size;
  {
    Tracer tracer(module, device);
    Step start(where);
    body(declare(start, kernel.parameters, specialisation));

    Step end(where);
    if (specialisation.tiles && !tracer.distributed) {
      end.refuse("a kernel launched without Threads or Groups must have a distribute loop");
    }
    tracer.end_region(no_label, Op::return_);
    module.body = std::move(tracer.innermost().region);
    module.body.body.insert(module.body.body.begin(), tracer.shared.begin(), tracer.shared.end());
  }
  if (specialisation.as_written) return module;
  passes::promote_variables(module);
  verify(module);
  passes::simplify(module);
  return module;
}

}  // namespace
}  // namespace wavekiln::dsl

namespace wavekiln::detail {

std::shared_ptr<const KernelDefinition> define_kernel(std::string_view name,
                                                      std::initializer_list<Parameter> parameters,
                                                      KernelBody body, Location where) {
  auto build = [body = std::move(body), where](const KernelDefinition& kernel,
                                               const DeviceInfo& device,
                                               const dsl::Specialisation& specialisation) {
    return dsl::trace(kernel, body, where, device, specialisation);
  };
  KernelDefinition kernel{std::string(name), parameters, std::move(build)};
  if (name == "kernel") kernel.where = {where.file_name(), where.line()};
  return std::make_shared<const KernelDefinition>(std::move(kernel));
}

const std::string& name_of(const KernelDefinition& kernel) noexcept { return kernel.name; }

}  // namespace wavekiln::detail
