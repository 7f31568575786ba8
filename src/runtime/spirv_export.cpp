// Builds a kernel for a described device, as a launch does for a real one.
#include "runtime/spirv_export.h"

#include <charconv>
#include <set>

#include "dsl/literal.h"
#include "dsl/trace_kernel.h"
#include "passes/lower_images.h"
#include "passes/lower_reports.h"
#include "passes/optimize.h"
#include "runtime/image.h"
#include "runtime/registry.h"
#include "runtime/requirements.h"
#include "runtime/spirv_tile_grid.h"
#include "support/error.h"

namespace wavekiln::runtime {
namespace {

using detail::ParameterKind;

/// The tracer calls the parts of a kernel's third parameter "argument 3", "argument 3 size" and so
/// on.
struct Origin {
  std::size_t index = 0;
  std::string part;
};

std::optional<Origin> origin_of(std::string_view name) {
  constexpr std::string_view prefix = "argument ";
  if (!name.starts_with(prefix)) return std::nullopt;
  std::size_t number = 0;
  const char* const end = name.data() + name.size();
  const char* const rest = std::from_chars(name.data() + prefix.size(), end, number).ptr;
  if (number == 0) return std::nullopt;
  Origin origin{number - 1, {rest, end}};
  std::ranges::replace(origin.part, ' ', '_');
  if (origin.part.starts_with('_')) origin.part[0] = '.';
  return origin;
}

const SpirvParameter* options_for(const ir::Param& param, const SpirvOptions& options) {
  const std::optional<Origin> origin = origin_of(param.name);
  return origin && origin->index < options.parameters.size() ? &options.parameters[origin->index]
                                                             : nullptr;
}

void name_parameters(ir::Module& module, const SpirvOptions& options) {
  std::set<std::string> taken;
  for (ir::Param& param : module.params) {
    const std::optional<Origin> origin = origin_of(param.name);
    if (!origin) continue;
    const SpirvParameter* const given = options_for(param, options);
    const bool named = given != nullptr && !given->name.empty();
    param.name = (named ? given->name : text("argument{}", origin->index + 1)) + origin->part;
    if (!taken.insert(param.name).second) {
      fail(ErrorCode::invalid_argument, "{}: two parameters are called \"{}\"", module.name,
           param.name);
    }
  }
}

std::vector<std::uint64_t> defaults_of(const ir::Module& module, const SpirvOptions& options) {
  std::vector<std::uint64_t> defaults;
  for (const ir::Param& param : module.params) {
    if (!param.specialised) continue;
    const SpirvParameter* const given = options_for(param, options);
    const auto initial = given != nullptr ? detail::Access::value(*given) : std::nullopt;
    const DType type = module.type(param.value).scalar;
    defaults.push_back(initial ? dsl::literal_bits(type, *initial).value_or(0) : 0);
  }
  return defaults;
}

void check_parameters(const detail::KernelDefinition& kernel, const SpirvOptions& options) {
  if (options.parameters.size() > kernel.parameters.size()) {
    fail(ErrorCode::invalid_argument, "{}: the options describe {} parameters, but it has {}",
         kernel.name, options.parameters.size(), kernel.parameters.size());
  }
  if (std::ranges::any_of(kernel.parameters, &detail::Parameter::any)) {
    fail(ErrorCode::invalid_argument, "{}: an exported kernel must name its element types, not Any",
         kernel.name);
  }
  for (std::size_t i = 0; i < options.parameters.size(); ++i) {
    const std::string& name = options.parameters[i].name;
    const auto& value = detail::Access::value(options.parameters[i]);
    const std::optional<ImageFormat> format = options.parameters[i].format;
    const detail::Parameter& parameter = kernel.parameters[i];
    std::string problem;
    if (value && parameter.kind != ParameterKind::constant) {
      problem = "only a Constant has a default";
    } else if (value && !dsl::literal_bits(parameter.type, *value)) {
      problem = dsl::misfit_message(parameter.type, *value);
    } else if (format) {
      problem = parameter.kind == ParameterKind::image ? format_misfit(*format, parameter.type)
                                                       : "only an image has a format";
    }
    if (!problem.empty())
      fail(ErrorCode::invalid_argument, "{}: {}: {}", kernel.name, name, problem);
  }
}

void set_formats(ir::Module& module, const SpirvOptions& options) {
  for (const ir::Param& param : module.params) {
    const SpirvParameter* const given = options_for(param, options);
    if (given == nullptr || !given->format) continue;
    ir::Type type = module.type(param.value);
    type.format = given->format;
    module.set_type(param.value, module.types.intern(type));
  }
}

}  // namespace

hal::SpirvExporter spirv_exporter() {
  const BackendEntry& entry = find_backend("vulkan");
  const auto exporter =
      entry.instance != nullptr ? entry.instance().spirv_exporter() : std::nullopt;
  if (!exporter) {
    fail(ErrorCode::unavailable,
         "the spirv target needs the vulkan back end, which is not in this build");
  }
  return *exporter;
}

SpirvModule export_spirv(ir::Module module, const SpirvOptions& options) {
  const std::vector<std::uint64_t> defaults = defaults_of(module, options);
  name_parameters(module, options);
  SpirvModule described = spirv_exporter().write(module, options, defaults);
  if (module.level == ir::Level::tile) described.tile_grid = describe_tile_grid(module, described);
  return described;
}

}  // namespace wavekiln::runtime

wavekiln::SpirvModule wavekiln::detail::to_spirv(const KernelDefinition& kernel,
                                                 const SpirvOptions& options) {
  const DeviceInfo device = runtime::spirv_exporter().device(options);
  runtime::check_parameters(kernel, options);
  // A tile kernel can store only to a matrix, and no other kernel may have one.
  dsl::Specialisation variant{
      .tiles = std::ranges::count(kernel.parameters, ParameterKind::matrix, &Parameter::kind) > 0,
      .aligned = options.aligned_matrices ? UINT64_MAX : 0,
      .constants = std::vector<std::uint64_t>(kernel.parameters.size()),
      .exported = true};
  if (!variant.tiles) {
    variant.group_size = runtime::checked_group_size(kernel.name, options.group_size, device);
  }
  ir::Module module = kernel.build(kernel, device, variant);
  runtime::set_formats(module, options);
  passes::guard_images(module);
  if (options.debug_info) passes::end_failed_threads(module);
  passes::optimize_for_gpu(module);
  runtime::check_requirements(module, device);
  if (variant.tiles) passes::print_once(module);
  return runtime::export_spirv(std::move(module), options);
}
