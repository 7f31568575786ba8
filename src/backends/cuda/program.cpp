// Lays the arguments out as emit/cuda/source.h says.
#include "backends/cuda/program.h"

#include <bit>

#include "backends/cuda/image.h"

namespace wavekiln::cuda {

static_assert(std::endian::native == std::endian::little,
              "a narrow argument is read from the start of its 64 bits");

Program::Program(Context& context, const Compiler& compiler, const LoweredKernel& kernel,
                 std::size_t params, const Memory& spare)
    : function_(context, compiler, kernel.source),
      maps_(context, compiler, kernel.source.tensor_maps, spare),
      textures_(kernel.textures),
      is_image_(params),
      values_(params + textures_.size()) {
  for (const std::size_t index : kernel.surfaces) is_image_[index] = true;
  for (std::uint64_t& value : values_) pointers_.push_back(&value);
  for (TensorMap& map : maps_.maps()) pointers_.push_back(&map);
  pointers_.push_back(nullptr);
}

void Program::launch(Context& /*context*/, StreamHandle stream, const ir::Size3& groups,
                     std::span<const hal::Argument> arguments) {
  for (std::size_t i = 0; i < is_image_.size(); ++i) {
    const auto& [buffer, bits, offset] = arguments[i];
    if (is_image_[i]) {
      values_[i] = static_cast<const Image&>(*buffer).surface();
    } else {
      values_[i] = buffer != nullptr ? address_of({*buffer, offset}) : bits;
    }
  }
  for (std::size_t i = is_image_.size(); const auto& [image, sampler] : textures_) {
    values_[i++] = static_cast<Image&>(*arguments[image].buffer).texture(arguments[sampler].bits);
  }
  try {
    maps_.prepare(stream, arguments);
    function_.launch(stream, groups, pointers_);
  } catch (...) {
    maps_.finish();
    throw;
  }
  maps_.finish();
  // At a first launch the driver may still load the code, or enlarge the threads' stacks.
  only_queues = textures_.empty() && maps_.maps().empty();
}

}  // namespace wavekiln::cuda
