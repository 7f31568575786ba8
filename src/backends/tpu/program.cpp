#include "backends/tpu/program.h"

#include "support/log.h"
#include "support/math.h"

namespace wavekiln::tpu {

using emit::stablehlo::Launch;
using emit::stablehlo::Use;

Binding::Binding(const emit::stablehlo::Kernel& kernel, const ir::Size3& groups,
                 std::span<const hal::Argument> arguments)
    : launch{groups} {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const hal::Argument& argument = arguments[i];
    const Use& use = kernel.uses()[i];
    if (use.kind == Use::passed) passed.push_back(argument.bits);
    if (use.kind != Use::buffer) {
      launch.arguments.push_back({.bits = use.kind == Use::fixed ? argument.bits : 0});
      continue;
    }
    // Views of one allocation become one array, so they see each other's writes.
    const auto index = static_cast<std::size_t>(std::ranges::find(allocations, argument.buffer) -
                                                allocations.begin());
    if (index == allocations.size()) {
      allocations.push_back(argument.buffer);
      launch.storages.push_back({16, use.unit});
    }
    Launch::Storage& storage = launch.storages[index];
    storage = {std::max(storage.bytes, round_up(argument.offset + argument.bits, 16)),
               std::min(storage.unit, use.unit), storage.written || use.written};
    launch.arguments.push_back({index, argument.offset});
  }
}

void Program::launch(Stream& stream, Memory& memory, const ir::Size3& groups,
                     std::span<const hal::Argument> arguments) {
  Binding binding(kernel_, groups, arguments);
  std::vector<pjrt::Buffer*> inputs;
  std::vector<Allocation*> written;
  for (Launch::Storage& storage : binding.launch.storages) {
    Allocation& allocation = own(*binding.allocations[inputs.size()]);
    storage.bytes = allocation.bytes;
    inputs.push_back(memory.on_device(allocation, storage.unit));
    if (storage.written) written.push_back(&allocation);
  }
  if (written.empty()) return;
  const auto program = programs_.get(stream, binding.launch, [&] {
    log_line(LogLevel::info, "compiling {} for a new shape of launch", kernel_.module().name);
    return kernel_.source(binding.launch);
  });
  Buffer scalars;
  if (!binding.passed.empty()) {
    scalars = stream.plugin.upload(stream.chip, std::as_bytes(std::span(binding.passed)), 4);
    inputs.push_back(scalars.get());
  }
  std::vector<Buffer> outputs(written.size());
  stream.run(program, inputs, outputs);
  for (std::size_t i = 0; i < written.size(); ++i)
    Memory::replace(*written[i], std::move(outputs[i]));
}

}  // namespace wavekiln::tpu
