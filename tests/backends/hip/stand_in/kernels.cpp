// The stand-in's compiler and modules. A code object is a line with the target, and the source.
#include <cstring>
#include <iostream>

#include "lockstep/program.h"
#include "state.h"
#include "support/error.h"

namespace stand_in {
namespace {

using wavekiln::text;
namespace lockstep = wavekiln::lockstep;

struct Compilation {
  std::string source;
  std::string code;
  std::string log;
};

struct Module {
  const char* image = nullptr;  ///< HIP does not copy it.
  std::string code;
  std::string entry;
  std::vector<std::size_t> parameter_bytes;
  unsigned most_threads = 0;
  unsigned wavefront = 0;
  int device = 0;
  std::unique_ptr<lockstep::Program> program;
};

const lockstep::Language& language() {
  static const auto& hip =
      *new lockstep::Language{.flags = {"-std=c++17"},
                              .prelude =
#include <hip_prelude.inc>
                                  ,
                              .collectives = {"__syncthreads", "__ballot", "__shfl", "__shfl_up",
                                              "__shfl_xor", "__builtin_amdgcn_wave_barrier"}};
  return hip;
}

std::string_view between(std::string_view whole, std::string_view before, std::string_view after) {
  const std::size_t start = whole.find(before);
  require(start != whole.npos, "the stand-in knows only kernels as Wavekiln prints them");
  whole.remove_prefix(start + before.size());
  return whole.substr(0, whole.find(after));
}

/// Reads `__launch_bounds__(64) name(`, and then a parameter a line: `const u32 p0,`.
void read_signature(Module& module) {
  const std::string_view signature = between(module.code, "__launch_bounds__(", ") {\n");
  module.most_threads = std::stoul(std::string(signature));
  module.entry = between(signature, ") ", "(");
  for (std::size_t at = 0; (at = signature.find('\n', at)) != signature.npos; ++at) {
    const std::string_view line = between(signature.substr(at), "\n", "\n");
    const std::string type(between(line, "const ", " "));
    const std::size_t digits = type.find_first_of("0123456789");
    module.parameter_bytes.push_back(line.find('*') != line.npos ? 8
                                     : digits == type.npos       ? 1
                                                           : std::stoul(type.substr(digits)) / 8);
  }
}

std::string source_with_entry(const Module& module) {
  std::string arguments;
  for (std::size_t i = 0; i < module.parameter_bytes.size(); ++i) {
    arguments += text("{}StandInArgument{{slots, {}}}", i > 0 ? ", " : "", i);
  }
  return text("{}\nextern \"C\" void entry(const void* slots) {{ {}({}); }}\n",
              module.code.substr(module.code.find('\n') + 1), module.entry, arguments);
}

void run(const Module& module, const lockstep::Grid& grid,
         const std::vector<std::uint64_t>& slots) {
  require(module.code == module.image, "a module's image stays where it was loaded from");
  try {
    module.program->run("entry", grid, slots.data());
  } catch (const wavekiln::Error& error) {
    std::cerr << module.entry << ": " << error.what() << '\n';
    note_fault();
  }
}

}  // namespace

extern "C" {

const char* hiprtcGetErrorString(int /*status*/) { return "HIPRTC_ERROR_COMPILATION"; }

int hiprtcCreateProgram(ProgramHandle* program, const char* source, const char* /*name*/,
                        int /*headers*/, const char** /*texts*/, const char** /*names*/) {
  WK_ENTER();
  create<Compilation>(program).source = source;
  return success;
}

int hiprtcDestroyProgram(ProgramHandle* program) {
  WK_ENTER();
  return destroy<Compilation>(*program);
}

int hiprtcCompileProgram(ProgramHandle program, int count, const char** options) {
  const Call call(__func__);
  Compilation& compilation = *owner_of<Compilation>(program);
  controls().options.assign(options, options + count);
  if (call.status != success) compilation.log = "the stand-in was told to refuse";
  constexpr std::string_view flag = "--offload-arch=";
  for (const std::string& option : controls().options) {
    if (!option.starts_with(flag)) continue;
    compilation.code = option.substr(flag.size()) + "\n" + compilation.source;
  }
  return call.status;
}

int hiprtcGetProgramLogSize(ProgramHandle program, std::size_t* bytes) {
  *bytes = owner_of<Compilation>(program)->log.size();
  return success;
}

int hiprtcGetProgramLog(ProgramHandle program, char* log) {
  owner_of<Compilation>(program)->log.copy(log, std::string::npos);
  return success;
}

int hiprtcGetCodeSize(ProgramHandle program, std::size_t* bytes) {
  *bytes = owner_of<Compilation>(program)->code.size();
  return success;
}

int hiprtcGetCode(ProgramHandle program, char* code) {
  owner_of<Compilation>(program)->code.copy(code, std::string::npos);
  return success;
}

int hipModuleLoadData(ModuleHandle* handle, const void* image) {
  WK_ENTER();
  const std::string& target = controls().targets[current_device()];
  Module module{.image = static_cast<const char*>(image),
                .code = static_cast<const char*>(image),
                .wavefront = wavefront_of(target),
                .device = current_device()};
  if (!module.code.starts_with(target + "\n")) return error_no_binary;
  read_signature(module);
  try {
    if (controls().runs_kernels) {
      module.program = std::make_unique<lockstep::Program>(language(), source_with_entry(module));
    }
  } catch (const wavekiln::Error& error) {
    std::cerr << error.what() << '\n';
    return error_invalid_image;
  }
  create<Module>(handle) = std::move(module);
  return success;
}

int hipModuleUnload(ModuleHandle module) {
  WK_ENTER();
  return destroy<Module>(module);
}

int hipModuleGetFunction(FunctionHandle* function, ModuleHandle module, const char* name) {
  WK_ENTER();
  if (owner_of<Module>(module)->entry != name) return error_invalid_value;
  *function = reinterpret_cast<FunctionHandle>(module);
  return success;
}

int hipModuleLaunchKernel(FunctionHandle function, unsigned x, unsigned y, unsigned z,
                          unsigned width, unsigned height, unsigned depth, unsigned shared_bytes,
                          StreamHandle stream, void** arguments, void** extra) {
  WK_ENTER();
  const auto& module = owner_of<Module>(function);
  require(module->device == current_device(), "a kernel runs on the device that loaded it");
  if (x == 0 || y == 0 || z == 0 || x > INT32_MAX || y > 65536 || z > 65536 ||
      std::uint64_t{x} * width > UINT32_MAX || shared_bytes != 0 || extra != nullptr) {
    return error_invalid_value;
  }
  if (width * height * depth > module->most_threads) return error_launch_failed;
  std::vector<std::uint64_t> slots(module->parameter_bytes.size());
  for (std::size_t i = 0; i < slots.size(); ++i) {
    std::memcpy(&slots[i], arguments[i], module->parameter_bytes[i]);
  }
  if (!module->program) controls().launches.push_back({{x, y, z}, slots});
  const lockstep::Grid grid{.groups = {x, y, z},
                            .group_size = {width, height, depth},
                            .subgroup_size = module->wavefront,
                            .barriers_skip_finished = true};
  stream_of(stream).add([weak = std::weak_ptr(module), grid, slots] {
    const std::shared_ptr<Module> loaded = weak.lock();
    require(loaded != nullptr, "a module outlives its launches");
    if (loaded->program) run(*loaded, grid, slots);
  });
  return success;
}

}  // extern "C"

}  // namespace stand_in
