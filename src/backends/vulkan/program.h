// A kernel's pipelines, and the dispatches that a launch of it comes to.
#pragma once

#include <functional>
#include <set>

#include "backends/vulkan/pipeline.h"

namespace wavekiln::vulkan {

/// The usual pipeline takes buffers that lie apart, which lets the driver move and merge accesses,
/// that start where a descriptor may, and one dispatch. The others are made when first needed.
class Program : public hal::Program {
 public:
  Program(const Context& context, ir::Module module);

  /// The groups are within the device's limits, and each buffer starts where a descriptor may.
  using Dispatch = std::function<void(const std::shared_ptr<const Pipeline>&, const ir::Size3&,
                                      std::span<const hal::Argument>)>;
  void launch(const ir::Size3& groups, std::span<const hal::Argument> arguments,
              const Dispatch& dispatch);

 private:
  struct Variant {
    spirv::Overlap overlap = spirv::Overlap::none;
    bool skips = false;      ///< See `passes::offset_buffers`.
    bool in_parts = false;   ///< See `passes::offset_groups`.
    bool irregular = false;  ///< One of `tensors_` is empty, or its rows overlap.
    auto operator<=>(const Variant&) const = default;
  };

  const std::shared_ptr<const Pipeline>& pipeline(const Variant& variant);
  [[nodiscard]] bool has_irregular_matrix(std::span<const hal::Argument> arguments) const;

  const Context& context_;
  ir::Module module_;
  std::span<const std::uint32_t, 3> max_groups_;
  std::uint64_t alignment_;        ///< Of a descriptor's offset, and enough for the widest access.
  std::set<std::size_t> tensors_;  ///< The matrix parameters that tensor addressing reaches.
  std::map<Variant, std::shared_ptr<const Pipeline>> pipelines_;
};

}  // namespace wavekiln::vulkan
