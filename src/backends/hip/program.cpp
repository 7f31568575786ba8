// Loading a code object, and launching it on a grid of any size.
#include "backends/hip/program.h"

#include "hal/split_grid.h"

namespace wavekiln::hip {

static_assert(std::endian::native == std::endian::little,
              "a narrow argument is read from the start of its 64 bits");

Program::Program(Context& context, const Compiler& compiler, const emit::CudaSource& source,
                 std::size_t params)
    : image_(streams::cached_image("hip", CacheKey({compiler.identity(), source.text}), compiler,
                                   source)),
      group_size_(source.group_size),
      max_groups_{std::min<std::uint32_t>(UINT32_MAX / group_size_[0], INT32_MAX), 65535, 65535},
      values_(params + 6) {
  for (std::uint64_t& value : values_) pointers_.push_back(&value);
  const Runtime& runtime = context.driver;
  const std::string doing = "loading " + source.entry;
  ModuleHandle loaded = nullptr;
  context.check(runtime.load_module(&loaded, image_.data()), doing);
  module_ = context.own(loaded, runtime.unload_module);
  context.check(runtime.get_function(&function_, loaded, source.entry.c_str()), doing);
}

void Program::take(std::span<const hal::Argument> arguments) {
  for (std::size_t i = 0; const auto& [buffer, bits, offset] : arguments) {
    values_[i++] = buffer != nullptr ? address_of({*buffer, offset}) : bits;
  }
}

void Program::launch(Context& context, StreamHandle stream, const ir::Size3& groups,
                     std::span<const hal::Argument> arguments) {
  const auto dispatch = [&](const ir::Size3& part) {
    context.check(
        context.driver.launch(function_, part[0], part[1], part[2], group_size_[0], group_size_[1],
                              group_size_[2], 0, stream, pointers_.data(), nullptr),
        "launching a kernel");
  };
  if (hal::needs_split(groups, max_groups_)) {
    return hal::split_grid(groups, max_groups_, arguments,
                           [&](const ir::Size3& part, std::span<const hal::Argument> extended) {
                             take(extended);
                             dispatch(part);
                           });
  }
  take(arguments);
  const std::span added = std::span(values_).last(6);
  std::ranges::fill(added.first(3), 0);
  std::ranges::copy(groups, added.last(3).begin());
  dispatch(groups);
}

}  // namespace wavekiln::hip
