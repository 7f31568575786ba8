// A kernel's pipelines, and the dispatches that a launch of it comes to.
#pragma once

#include <map>

#include "backends/webgpu/stream.h"
#include "emit/wgsl/source.h"

namespace wavekiln::webgpu {

struct DeviceMemory final : hal::Allocation {
  explicit DeviceMemory(Span all) : whole(std::move(all)) {}

  Span whole;
};

/// What a device's programs are made with.
struct Compiler {
  Gpu& gpu;
  Limits limits;
  DeviceInfo device;
  emit::WgslTarget target;
};

/// The usual pipeline takes buffers that are all different or only read, that start where a binding
/// may, and one dispatch. The others are made when first needed.
class Program final : public hal::Program {
 public:
  Program(const Compiler& compiler, ir::Module module);

  void launch(Stream& stream, const ir::Size3& groups, std::span<const hal::Argument> arguments);

 private:
  struct Variant {
    std::vector<std::size_t> bound_as;  ///< See `emit::print_wgsl`.
    bool skips = false;                 ///< See `passes::offset_buffers`.
    bool in_parts = false;              ///< See `passes::offset_groups`.
    bool operator<(const Variant& other) const {
      return std::tie(bound_as, skips, in_parts) <
             std::tie(other.bound_as, other.skips, other.in_parts);
    }
  };
  struct Compiled {
    std::shared_ptr<Pipeline> pipeline;
    std::vector<emit::WgslSource::Buffer> buffers;
    std::vector<passes::ParamSource> scalars;
  };

  const Compiled& compiled(const Variant& variant);
  Variant variant_for(std::span<const hal::Argument> arguments);

  const Compiler& compiler_;
  ir::Module module_;
  std::map<Variant, Compiled> variants_;
};

}  // namespace wavekiln::webgpu
