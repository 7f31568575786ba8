#include "metal_cpu/library.h"

#include <algorithm>

#include "metal_cpu/dialect.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::metal_cpu {
namespace {

// MTLLibraryError.
constexpr const char* library_domain = "MTLLibraryErrorDomain";
constexpr Int unsupported = 1;
constexpr Int internal = 2;
constexpr Int compile_failure = 3;

struct CompileOptions : Object {
  UInt version = 0;  ///< 0 for the newest.
  bool fast_math = true;
};

struct Library : Object {
  Ref<Device> device;
  std::shared_ptr<lockstep::Program> program;
  std::vector<Kernel> kernels;
};

struct Function : Object {
  Ref<Library> library;
  const Kernel* kernel = nullptr;
};

struct PipelineDescriptor : Object {
  Ref<Function> function;
  UInt max_threads = 0;
};

Ref<Library> compile(Device& device, const std::string& source, const CompileOptions& options,
                     Failure** error) {
  const UInt version = options.version != 0 ? options.version : device.profile->newest_language;
  const UInt major = version >> 16;
  const UInt minor = version & 0xffff;
  if (major < 2 || minor > 4 || version > device.profile->newest_language) {
    report(error, make_failure(library_domain, unsupported,
                               text("language version {}.{} is not supported", major, minor)));
    return {};
  }
  const Dialect dialect{major * 100 + minor * 10, options.fast_math,
                        device.profile->apple && version >= 0x20003};
  try {
    Translation translation = translate(source);
    Ref<Library> library = make<Library>();
    library->device = &device;
    library->program =
        std::make_shared<lockstep::Program>(language_for(dialect), translation.source);
    library->kernels = reflect(*library->program, std::move(translation.kernels));
    return library;
  } catch (const Error& failure) {
    const Int code = failure.code() == ErrorCode::compile_failed ? compile_failure : internal;
    report(error, make_failure(library_domain, code, failure.what()));
    return {};
  }
}

Ref<Pipeline> make_pipeline(const Function& function, UInt max_threads, Failure** error) {
  const Kernel& kernel = *function.kernel;
  require(max_threads == 0 || kernel.max_threads == 0 || max_threads == kernel.max_threads,
          "the descriptor allows {} threads, and the kernel's attribute {}", max_threads,
          kernel.max_threads);
  const UInt asked = std::max(max_threads, kernel.max_threads);
  require(asked <= max_group_threads, "{} threads are more than a threadgroup's {}", asked,
          max_group_threads);
  Ref<Pipeline> pipeline = make<Pipeline>();
  pipeline->device = function.library->device;
  pipeline->program = function.library->program;
  pipeline->kernel = kernel;
  pipeline->max_threads = asked != 0 ? asked : max_group_threads;
  pipeline->threadgroup_bytes = round_up<UInt>(pipeline->program->shared_bytes(kernel.entry()), 16);
  if (pipeline->threadgroup_bytes <= max_threadgroup_bytes) return pipeline;
  report(error, make_failure(library_domain, compile_failure,
                             text("threadgroup memory size ({}) exceeds the maximum allowed ({})",
                                  pipeline->threadgroup_bytes, max_threadgroup_bytes)));
  return {};
}

void define_options() {
  Define<CompileOptions>("MTLCompileOptions")
      .with_new()
      .on("setLanguageVersion:", [](CompileOptions& self, UInt version) { self.version = version; })
      .on("setFastMathEnabled:", [](CompileOptions& self, bool fast) { self.fast_math = fast; })
      .on("setMathMode:",
          [](CompileOptions& self, Int mode) {
            require_recent_system();
            require(mode >= 0 && mode <= 2, "{} is no MTLMathMode", mode);
            self.fast_math = mode == 2;
          })
      // These two allow what this library never does.
      .on("setMathFloatingPointFunctions:",
          [](CompileOptions&, Int functions) {
            require_recent_system();
            require(functions == 0 || functions == 1, "{} is neither fast nor precise", functions);
          })
      .on("setOptimizationLevel:", [](CompileOptions&, Int level) {
        require_recent_system();
        require(level == 0 || level == 1, "{} is no MTLLibraryOptimizationLevel", level);
      });
  Define<PipelineDescriptor>("MTLComputePipelineDescriptor")
      .with_new()
      .on("setComputeFunction:",
          [](PipelineDescriptor& self, Function* function) { self.function = function; })
      .on("setMaxTotalThreadsPerThreadgroup:",
          [](PipelineDescriptor& self, UInt threads) { self.max_threads = threads; });
}

}  // namespace

void define_libraries(Definition& device) {
  define_options();
  device
      .on("newLibraryWithSource:options:error:",
          [](Device& self, String& source, CompileOptions* options, Failure** error) {
            const CompileOptions defaults;
            return compile(self, source.text, options != nullptr ? *options : defaults, error);
          })
      .on("newComputePipelineStateWithFunction:error:",
          [](Device&, Function& function, Failure** error) {
            return make_pipeline(function, 0, error);
          })
      .on("newComputePipelineStateWithDescriptor:options:reflection:error:",
          [](Device&, PipelineDescriptor& descriptor, UInt options, void*, Failure** error) {
            require(static_cast<bool>(descriptor.function), "computeFunction is nil");
            require(options == 0, "this library has no reflection or binary archives");
            return make_pipeline(*descriptor.function, descriptor.max_threads, error);
          });

  Define<Library>("WKMetalLibrary")
      .on("functionNames",
          [](Library& self) {
            Ref<Array> names = make<Array>();
            for (const Kernel& kernel : self.kernels) {
              names->items.emplace_back(make_string(kernel.name).get());
            }
            return names;
          })
      .on("newFunctionWithName:", [](Library& self, String& name) -> Ref<Function> {
        const auto found = std::ranges::find(self.kernels, name.text, &Kernel::name);
        if (found == self.kernels.end()) return {};
        Ref<Function> function = make<Function>();
        function->library = &self;
        function->kernel = &*found;
        return function;
      });
  Define<Function>("WKMetalFunction").on("name", [](Function& self) {
    return make_string(self.kernel->name);
  });
  Define<Pipeline>("WKMetalComputePipelineState")
      .on("maxTotalThreadsPerThreadgroup", [](Pipeline& self) { return self.max_threads; })
      .on("threadExecutionWidth",
          [](Pipeline& self) -> UInt { return self.device->profile->simd_width; })
      .on("staticThreadgroupMemoryLength", [](Pipeline& self) { return self.threadgroup_bytes; });
}

}  // namespace wavekiln::metal_cpu
