// Copies the buffers in, launches, and copies them out.
#include "random/kernels/run.h"

#include "backends/backends.h"
#include "support/math.h"

namespace wavekiln::test {

Buffers run(hal::Device& device, const ir::Module& module, const ir::Size3& groups, Buffers buffers,
            std::span<const std::size_t> sources) {
  std::vector<std::unique_ptr<hal::Allocation>> allocations(buffers.size());
  std::vector<hal::Argument> arguments;
  std::vector<std::size_t> written;
  for (const ir::Param& param : module.params) {
    const std::size_t i = sources.empty() ? arguments.size() : sources[arguments.size()];
    if (module.type(param.value).kind == ir::TypeKind::scalar) {
      arguments.push_back({nullptr, buffers[i][0]});
      continue;
    }
    const std::span bytes = std::as_bytes(std::span(buffers[i]));
    if (!allocations[i]) {
      allocations[i] = device.allocate(round_up(bytes.size(), 16));
      device.queue().write(*allocations[i], bytes);
    }
    arguments.push_back({allocations[i].get(), bytes.size()});
    if (!param.read_only) written.push_back(i);
  }
  const auto program = device.compile(module);
  device.queue().launch(*program, groups, arguments);
  for (const std::size_t i : written) {
    device.queue().read(*allocations[i], std::as_writable_bytes(std::span(buffers[i])));
  }
  return buffers;
}

hal::Device& simulator() {
  static const auto device = backends::simulated().open(0, backends::simulated().list_devices()[0]);
  return *device;
}

}  // namespace wavekiln::test
