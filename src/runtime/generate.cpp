// A device that only generates code.
#include "runtime/generate.h"

#include <wavekiln/generate.h>

#include <cstring>

#include "hal/host_device.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "runtime/spirv_export.h"
#include "runtime/spirv_tile_grid.h"
#include "support/error.h"

namespace wavekiln::experimental {
namespace {

[[noreturn]] void refuse_download() {
  fail(ErrorCode::unsupported, "generate_code: its device holds no data to download");
}

struct EmptyImage : hal::Image {
  void write(std::span<const std::byte> /*from*/) override {}
  void read(std::span<std::byte> /*to*/) override { refuse_download(); }
};

/// Holds what to do at its first launch.
struct Program : hal::Program {
  std::function<void(const ir::Size3& groups, std::span<const hal::Argument> arguments)> note;
};

class Generator final : public hal::HostDevice {
 public:
  /// `compile` must own what it writes to, since the caller may keep the device.
  Generator(std::function<void(ir::Module, Program&)> compile, bool has_textures)
      : compile_(std::move(compile)), has_textures_(has_textures) {}

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    auto program = std::make_unique<Program>();
    compile_(std::move(module), *program);
    return program;
  }
  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    if (const auto note = std::exchange(static_cast<Program&>(program).note, {}))
      note(groups, arguments);
  }

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t /*bytes*/) override {
    return std::make_unique<hal::Allocation>();
  }
  std::unique_ptr<hal::Image> create_image(const hal::ImageDescription& /*description*/) override {
    return has_textures_ ? std::make_unique<EmptyImage>() : nullptr;
  }
  void read(hal::Place /*from*/, std::span<std::byte> /*to*/) override { refuse_download(); }
  void write(hal::Place /*to*/, std::span<const std::byte> /*from*/) override {}
  void clear(hal::Allocation& /*memory*/, std::uint64_t /*bytes*/) override {}
  void copy(hal::Place /*to*/, hal::Place /*from*/, std::uint64_t /*bytes*/) override {}

 private:
  std::byte* address_of(hal::Place /*place*/) override {
    fail(ErrorCode::unsupported, "generate_code: its device has no memory that the host can touch");
  }

  std::function<void(ir::Module, Program&)> compile_;
  bool has_textures_;
};

Device generating_device(const DeviceInfo& info,
                         std::function<void(ir::Module, Program&)> compile) {
  const bool has_textures = runtime::find_backend(info.backend).has_textures;
  return Device(std::make_shared<detail::DeviceState>(
      info, std::make_unique<Generator>(std::move(compile), has_textures)));
}

const runtime::BackendEntry& backend_for(std::string_view target) {
  std::vector<std::string_view> targets;
  for (const runtime::BackendEntry& entry : runtime::backend_entries()) {
    if (entry.target.empty()) continue;
    if (entry.target == target) return entry;
    targets.push_back(entry.target);
  }
  fail(ErrorCode::invalid_argument, "\"{}\" is no target; the targets are {}", target,
       join(targets, ", "));
}

/// `places` has the argument that each of the module's scalars takes.
void note_launch(GeneratedSpirv& generated, std::span<const std::size_t> places,
                 const ir::Size3& groups, std::span<const hal::Argument> arguments) {
  generated.groups = {groups[0], groups[1], groups[2]};
  generated.scalars.resize(generated.module.scalar_bytes);
  for (std::size_t i = 0; i < places.size(); ++i) {
    const SpirvScalar& scalar = generated.module.scalars[i];
    std::memcpy(&generated.scalars[scalar.offset], &arguments[places[i]].bits,
                size_of(scalar.dtype));
  }
}

}  // namespace

std::vector<GeneratedSpirv> generate_spirv(const SpirvOptions& options,
                                           const std::function<void(const Device&)>& work) {
  const auto all = std::make_shared<std::vector<GeneratedSpirv>>();
  const auto compile = [all, options](ir::Module module, Program& program) {
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < module.params.size(); ++i) {
      if (module.type(module.params[i].value).kind == ir::TypeKind::scalar) places.push_back(i);
    }
    all->push_back({runtime::export_spirv(std::move(module), options)});
    program.max_tile_groups = runtime::portable_group_count;
    program.note = [all, index = all->size() - 1, places](const ir::Size3& groups, auto arguments) {
      note_launch((*all)[index], places, groups, arguments);
    };
  };
  work(generating_device(runtime::spirv_exporter().device(options), compile));
  return *all;
}

std::vector<GeneratedCode> generate_code(std::string_view target,
                                         const std::function<void(const Device&)>& work) {
  const auto code = std::make_shared<std::vector<GeneratedCode>>();
  if (target == "spirv") {
    for (const GeneratedSpirv& generated : generate_spirv({}, work)) {
      const std::span words = generated.module.words;
      code->push_back({generated.module.name,
                       {reinterpret_cast<const char*>(words.data()), words.size_bytes()}});
    }
    return *code;
  }
  const runtime::BackendEntry& entry = backend_for(target);
  if (entry.instance == nullptr) {
    fail(ErrorCode::unavailable, "the {} target needs the {} back end, which is not in this build",
         target, entry.name);
  }
  std::optional<hal::CodeGenerator> found = entry.instance().code_generator();
  if (!found) internal_error("a target's back end generates code");
  found->device.backend = entry.name;
  found->device.id = text("the {} target", target);
  const auto compile = [code, generator = *found](ir::Module module, Program& program) {
    std::string name = module.name;
    if (generator.for_launch == nullptr) {
      code->push_back({std::move(name), generator.generate(std::move(module), generator.device)});
      return;
    }
    program.note = [code, name, generate = generator.for_launch(std::move(module))](
                       const ir::Size3& groups, auto arguments) {
      code->push_back({name, generate(groups, arguments)});
    };
  };
  work(generating_device(found->device, compile));
  return *code;
}

}  // namespace wavekiln::experimental

bool wavekiln::runtime::only_generates(const Device& device) {
  const hal::Device* const inner = detail::Access::state(device).device.get();
  return dynamic_cast<const experimental::Generator*>(inner) != nullptr;
}
