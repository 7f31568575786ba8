// A kernel's pipelines, and the dispatches that a launch of it comes to.
#pragma once

#include <map>

#include "backends/metal/stream.h"

namespace wavekiln::metal {

/// A compiled kernel, or the product of Metal Performance Shaders.
class Launchable : public hal::Program {
 public:
  virtual void launch(Stream& stream, const ir::Size3& groups,
                      std::span<const hal::Argument> arguments) = 0;
};

/// The usual pipeline takes one dispatch, and buffers that overlap only where they are all read.
/// The others are made when first needed.
class Program final : public Launchable {
 public:
  Program(const Gpu& gpu, ir::Module module);

  void launch(Stream& stream, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override;

 private:
  struct Compiled {
    std::shared_ptr<const Pipeline> pipeline;
    emit::MslSource source;  ///< Without its text.

    void dispatch(Stream& stream, const ir::Size3& groups,
                  std::span<const hal::Argument> arguments) const;
  };

  /// See `emit::print_msl` and `passes::offset_groups`.
  const Compiled& compiled(const std::vector<std::size_t>& bound_as, bool in_parts);

  const Gpu& gpu_;
  ir::Module module_;
  ir::Size3 max_groups_{};
  std::map<std::pair<std::vector<std::size_t>, bool>, Compiled> variants_;
};

}  // namespace wavekiln::metal
