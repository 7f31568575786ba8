// Compiling unless the disk cache has the code, loading and launching.
#include "backends/cuda/function.h"

#include <algorithm>

#include "support/binary_identity.h"

namespace wavekiln::cuda {

Function::Function(Context& context, const Compiler& compiler, const emit::CudaSource& source)
    : context_(context),
      group_size_(source.group_size),
      shared_bytes_(source.dynamic_shared_bytes) {
  const Driver& driver = context.driver;
  const CacheKey key({compiler.identity(), to_string(driver.version()),
                      binary_identity(driver.initialize), source.text});
  const std::string image = streams::cached_image("cuda", key, compiler, source);
  const std::string doing = "loading " + source.entry;
  ModuleHandle loaded = nullptr;
  context.check(driver.load_module(&loaded, image.data()), doing);
  module_ = context.own(loaded, driver.unload_module);
  context.check(driver.get_function(&function_, loaded, source.entry.c_str()), doing);
  if (shared_bytes_ > 0) {
    context.check(driver.set_function_attribute(function_, function_dynamic_shared,
                                                static_cast<int>(shared_bytes_)),
                  doing);
  }
}

void Function::launch(StreamHandle stream, const ir::Size3& groups, std::span<void*> arguments) {
  constexpr std::uint32_t most = 65535;
  emit::GridPart part{.count_y = groups[1], .count_z = groups[2]};
  arguments.back() = &part;
  for (part.first_z = 0; part.first_z < groups[2]; part.first_z += most) {
    for (part.first_y = 0; part.first_y < groups[1]; part.first_y += most) {
      context_.check(context_.driver.launch(
                         function_, groups[0], std::min(most, groups[1] - part.first_y),
                         std::min(most, groups[2] - part.first_z), group_size_[0], group_size_[1],
                         group_size_[2], shared_bytes_, stream, arguments.data(), nullptr),
                     "launching a kernel");
    }
  }
}

std::uint32_t Function::resident_groups() const {
  const auto threads = static_cast<int>(group_size_[0] * group_size_[1] * group_size_[2]);
  int groups = 0;
  context_.check(context_.driver.get_occupancy(&groups, function_, threads, shared_bytes_),
                 "sizing a grid");
  return static_cast<std::uint32_t>(std::max(groups, 1));
}

}  // namespace wavekiln::cuda
