// A shader is a kernel for each set of specialisation values, whose module comes from the reader.
#include <wavekiln/debug.h>
#include <wavekiln/shader.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "dsl/literal.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "runtime/generate.h"
#include "runtime/launch.h"
#include "runtime/registry.h"
#include "runtime/route.h"
#include "spirv/reader/limits.h"
#include "spirv/reader/read.h"
#include "support/error.h"
#include "support/file.h"

namespace wavekiln::detail {
namespace {

namespace reader = spirv::reader;
using reader::Source;

struct Variant {
  std::shared_ptr<const KernelDefinition> kernel;
  ShaderInterface description;
  std::vector<Source> sources;  ///< For each of the kernel's parameters.
  std::uint32_t push_bytes_read = 0;
  std::vector<std::vector<std::byte>> tables;
  std::vector<Tensor> uploaded;  ///< The tables on the device of the latest launch.
};

Parameter parameter_for(const ir::Module& module, const ir::Param& param) {
  const ir::Type& type = module.type(param.value);
  switch (type.kind) {
    case ir::TypeKind::pointer:
      return {ParameterKind::span, module.types[module.types[type.element].element].scalar,
              param.read_only};
    case ir::TypeKind::image:
      return {ParameterKind::image, type.scalar, param.read_only, nullptr,
              static_cast<std::uint8_t>(type.count)};
    case ir::TypeKind::sampler: return {ParameterKind::sampler, DType::u32, true};
    default: return {ParameterKind::scalar, type.scalar, true};
  }
}

Variant make_variant(reader::Translation read) {
  Variant variant{
      nullptr, std::move(read.description), {}, read.push_bytes_read, std::move(read.tables)};
  KernelDefinition kernel{read.module.name};
  for (std::size_t i = 0; i < read.sources.size(); ++i) {
    if (read.sources[i].kind == Source::Kind::buffer_size) continue;  // A span brings its own.
    kernel.parameters.push_back(parameter_for(read.module, read.module.params[i]));
    variant.sources.push_back(read.sources[i]);
  }
  kernel.build = [written = std::move(read.module)](const KernelDefinition&, const DeviceInfo&,
                                                    const dsl::Specialisation& wanted) {
    ir::Module module = written;
    if (wanted.as_written) return module;
    passes::promote_variables(module);
    passes::simplify(module);
    return module;
  };
  variant.kernel = std::make_shared<const KernelDefinition>(std::move(kernel));
  return variant;
}

std::string describe_push_constants(const ShaderInterface& description) {
  return join(description.push_constants, ", ", [](const ShaderPushConstant& member) {
    std::string type = text("{} bytes", member.bytes);
    if (member.dtype) type = text("{} of {}", type, to_string(*member.dtype));
    if (member.dtype && member.bytes == size_of(*member.dtype)) type = to_string(*member.dtype);
    return text("{}{}at {} ({})", member.name, member.name.empty() ? "" : " ", member.offset, type);
  });
}

}  // namespace

class ShaderState {
 public:
  ShaderState(std::span<const std::byte> module, std::string_view name,
              std::string_view entry_point)
      : words_(reader::words_of(module, name)),
        plain_{.name = std::string(name), .entry_point = std::string(entry_point)},
        declared_(reader::describe(words_, plain_)) {}

  [[nodiscard]] const std::string& name() const { return plain_.name; }

  [[nodiscard]] ShaderInterface describe(const ShaderArguments& arguments) const {
    return arguments.constants_.empty() ? declared_
                                        : reader::describe(words_, options_for(arguments));
  }

  void launch(const Device& device, const Extent& groups, const ShaderArguments& arguments) {
    reader::Options options = options_for(arguments);
    options.subgroup_size = device.info().subgroup_size;
    const bool runs = !runtime::only_generates(device);
    options.tables_in_buffers = runs;
    options.fences_in_place = runs && runtime::is_interpreter(device.info());
    options.check_indices = options.fences_in_place || debug_options(device).check_bounds ||
                            runtime::route_for(Access::state(device)).checked;
    options.as_written = true;
    Variant& variant = variant_for(options);
    const std::vector<Tensor> tables = tables_on(device, variant);
    if (arguments.push_.size() < variant.push_bytes_read) {
      refuse(text("it reads {} bytes of push constants and was given {}; they are {}",
                  variant.push_bytes_read, arguments.push_.size(),
                  describe_push_constants(variant.description)));
    }
    std::vector<Argument> bound;
    bound.reserve(variant.sources.size());
    for (const Source& source : variant.sources) {
      if (source.kind == Source::Kind::push_word) {
        bound.push_back(push_word(arguments.push_, source.offset));
      } else if (source.kind == Source::Kind::table) {
        bound.push_back({.memory = &Access::memory(tables[source.resource])});
      } else {
        bound.push_back(descriptor(device, variant, source, arguments));
      }
    }
    runtime::enqueue(Access::state(device), variant.kernel,
                     Groups{groups, variant.description.group_size}, bound);
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) const {
    fail(ErrorCode::invalid_argument, "{}: {}", name(), problem);
  }

  [[nodiscard]] reader::Options options_for(const ShaderArguments& arguments) const {
    reader::Options options = plain_;
    for (const ShaderConstant& constant : declared_.constants) {
      const auto given = arguments.constants_.find(constant.id);
      if (given == arguments.constants_.end()) continue;
      const bool is_real = given->second.type == DType::f64;
      const std::optional<ir::Bits> bits = dsl::literal_bits(constant.dtype, given->second);
      if (!bits || (is_real && !is_float(constant.dtype))) {
        refuse(text("specialisation constant {}: {}", constant.id,
                    is_real ? text("it takes {}, not a float", to_string(constant.dtype))
                            : dsl::misfit_message(constant.dtype, given->second)));
      }
      options.constants[constant.id] = *bits;
    }
    for (const ShaderBinding& binding : declared_.bindings) {
      if (binding.count != 0) continue;
      std::uint32_t& count = options.descriptor_counts[{binding.set, binding.binding}];
      while (arguments.descriptors_.contains({binding.set, binding.binding, count})) ++count;
    }
    return options;
  }

  Variant& variant_for(const reader::Options& options) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = variants_.find(options); found != variants_.end()) return found->second;
    return variants_[options] = make_variant(reader::read(words_, options));
  }

  std::vector<Tensor> tables_on(const Device& device, Variant& variant) {
    if (variant.tables.empty()) return {};
    const std::scoped_lock lock(mutex_);
    if (variant.uploaded.empty() || variant.uploaded[0].device() != device) {
      const runtime::Routed at_once(Access::state(device), {});  // They outlive this launch.
      std::vector<Tensor> uploaded;
      for (const std::vector<std::byte>& table : variant.tables) {
        uploaded.push_back(device.tensor(DType::u8, table, {table.size()}));
      }
      variant.uploaded = std::move(uploaded);
    }
    return variant.uploaded;
  }

  /// The last word may be only partly there.
  static Argument push_word(std::span<const std::byte> bytes, std::size_t offset) {
    std::uint32_t word = 0;
    if (offset < bytes.size()) {
      std::memcpy(&word, &bytes[offset], std::min(sizeof word, bytes.size() - offset));
    }
    return {.scalar = word};
  }

  [[nodiscard]] Argument descriptor(const Device& device, const Variant& variant,
                                    const Source& source, const ShaderArguments& arguments) const {
    const ShaderBinding& binding = variant.description.bindings[source.resource];
    const auto complain = [&](const std::string& problem) {
      refuse(text("{} {}", reader::label_of(binding, source.element), problem));
    };
    const auto require = [&](bool given, std::string_view what) {
      if (!given) complain(text("needs {}, and none is bound to it", what));
    };
    const auto require_on = [&](const Device& home) {
      if (home == device) return;
      complain(text("is on {}, but the launch is on {}", home.info().id, device.info().id));
    };
    static const ShaderArguments::Descriptor nothing;
    const auto found = arguments.descriptors_.find({binding.set, binding.binding, source.element});
    const auto& [memory, image, sampler] =
        found != arguments.descriptors_.end() ? found->second : nothing;
    if (source.kind == Source::Kind::sampler) {
      require(sampler.has_value(), "a sampler");
      return {.object = &*sampler};
    }
    if (source.kind == Source::Kind::image) {
      require(image.has_value(), "an image");
      require_on(image->device());
      return {.object = &*image};
    }
    require(memory && memory->allocated(), "a buffer");
    require_on(memory->device());
    if (memory->offset() % 16 != 0) {
      complain(text("is a view from byte {} on, and a shader's must start at a multiple of 16",
                    memory->offset()));
    }
    if (memory->bytes() < binding.fixed_bytes) {
      complain(
          text("is too small: it has {} bytes and the shader declares {}, so accesses would be "
               "out of bounds",
               memory->bytes(), binding.fixed_bytes));
    }
    return {.memory = &*memory};
  }

  const std::vector<std::uint32_t> words_;
  const reader::Options plain_;
  const ShaderInterface declared_;
  std::mutex mutex_;
  std::map<reader::Options, Variant> variants_;
};

}  // namespace wavekiln::detail

namespace wavekiln {

ShaderArguments& ShaderArguments::bind_memory(ShaderSlot slot, const detail::Memory& memory) {
  descriptors_[slot] = {.memory = memory};
  return *this;
}

ShaderArguments& ShaderArguments::bind(ShaderSlot slot, const Tensor& tensor) {
  if (!tensor.is_contiguous()) {
    fail(ErrorCode::invalid_argument,
         "a shader takes no view with gaps or another order; bind its contiguous()");
  }
  return bind_memory(slot, detail::Access::memory(tensor));
}

ShaderArguments& ShaderArguments::bind(ShaderSlot slot, const Image& image) {
  descriptors_[slot] = {.image = image};
  return *this;
}

ShaderArguments& ShaderArguments::bind(ShaderSlot slot, const Sampler& sampler) {
  descriptors_[slot] = {.sampler = sampler};
  return *this;
}

ShaderArguments& ShaderArguments::bind(ShaderSlot slot, const Image& image,
                                       const Sampler& sampler) {
  descriptors_[slot] = {.image = image, .sampler = sampler};
  return *this;
}

ShaderArguments& ShaderArguments::push_bytes(std::span<const std::byte> bytes) {
  push_.assign(bytes.begin(), bytes.end());
  return *this;
}

Shader::Shader(std::span<const std::byte> module, std::string_view name,
               std::string_view entry_point)
    : state_(std::make_shared<detail::ShaderState>(module, name, entry_point)) {}

Shader Shader::from_file(const std::string& path, std::string_view entry_point) {
  // One word too many is enough to be refused.
  const std::uint64_t most = 4 * (spirv::reader::limits::module_words + 1);
  return Shader(InputFile(path).read(most), path, entry_point);
}

const std::string& Shader::name() const noexcept { return state_->name(); }

ShaderInterface Shader::describe(const ShaderArguments& arguments) const {
  return state_->describe(arguments);
}

void Shader::launch(const Device& device, const Extent& groups,
                    const ShaderArguments& arguments) const {
  state_->launch(device, groups, arguments);
}

}  // namespace wavekiln
