// cuBLAS's product is a program like a compiled kernel, so queues, graphs, tuning and tracing treat
// it as one.
#include <bit>

#include "backends/backends.h"
#include "runtime/commands.h"
#include "runtime/generate.h"
#include "support/error.h"
#include "support/gemm.h"

namespace wavekiln {
namespace {

std::unique_ptr<hal::Program> load_program() {
#if defined(WAVEKILN_WITH_CUDA)
  return backends::cublas_gemm();
#else
  internal_error("only a build with the cuda back end has its devices");
#endif
}

/// It is kept among the device's kernels, under a definition that stands for it.
std::shared_ptr<const detail::CompiledKernel> program_of(detail::DeviceState& state) {
  static const Kernel<>& name = *new Kernel<>("cuBLAS", [] {});
  const auto& definition = detail::Access::definition(name);
  const std::tuple key(definition.get(), false, dsl::Specialisation{});
  if (const auto found = state.kernels.find(key); found != state.kernels.end())
    return found->second;
  auto compiled = std::make_shared<detail::CompiledKernel>();
  compiled->definition = definition;
  compiled->program = load_program();
  compiled->program->name = name.name();
  return state.kernels[key] = compiled;
}

}  // namespace

void enqueue_on_cublas(const Gemm& gemm, const Tensor& a, const Tensor& b, const Tensor& c) {
  const Device device = c.device();
  if (runtime::only_generates(device)) {
    fail(ErrorCode::unsupported, "matmul: cuBLAS has no code to generate");
  }
  detail::Command command{.groups = {1, 1, 1}};
  for (const Tensor* tensor : {&a, &b, &c}) {
    const detail::Memory& memory = detail::Access::memory(*tensor);
    command.arguments.push_back(
        {memory.block()->piece.allocation.get(), memory.bytes(), memory.offset()});
    command.touches.push_back(detail::touch_of(memory, /*writes=*/tensor == &c));
  }
  for (const std::uint64_t word : std::bit_cast<GemmWords>(gemm)) {
    command.arguments.push_back({.bits = word});
  }
  detail::DeviceState& state = detail::Access::state(device);
  const auto lock = state.enter();
  command.kernel = program_of(state);
  runtime::submit(state, runtime::route_for(state), command);
}

}  // namespace wavekiln
