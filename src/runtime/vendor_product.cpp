// A vendor's product is a program like a compiled kernel, so queues, graphs, tuning and tracing
// treat it as one.
#include <bit>

#include "runtime/commands.h"
#include "runtime/generate.h"
#include "support/error.h"
#include "support/gemm.h"

namespace wavekiln {
namespace {

/// It is kept among the device's kernels, under a definition that stands for it.
std::shared_ptr<const detail::CompiledKernel> program_of(detail::DeviceState& state,
                                                         std::string_view library) {
  static const Kernel<>& name = *new Kernel<>("vendor_product", [] {});
  const auto& definition = detail::Access::definition(name);
  const std::tuple key(definition.get(), false, dsl::Specialisation{});
  if (const auto found = state.kernels.find(key); found != state.kernels.end())
    return found->second;
  auto compiled = std::make_shared<detail::CompiledKernel>();
  compiled->definition = definition;
  compiled->program = state.device->load_vendor_product();
  ensure(compiled->program != nullptr, "a back end with a provider gives its product");
  compiled->program->name = library;
  return state.kernels[key] = compiled;
}

}  // namespace

void enqueue_vendor_product(std::string_view library, const Gemm& gemm, const Tensor& a,
                            const Tensor& b, const Tensor& c) {
  const Device device = c.device();
  if (runtime::only_generates(device)) {
    fail(ErrorCode::unsupported, "matmul: {} has no code to generate", library);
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
  command.kernel = program_of(state, library);
  runtime::submit(state, runtime::route_for(state), command);
}

}  // namespace wavekiln
