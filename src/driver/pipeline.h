// A compute pipeline. Code that reaches images is compiled at the first dispatch with each
// combination of their states, and any other when the pipeline is made.
#pragma once

#include <list>

#include "driver/image/image_slots.h"
#include "driver/program.h"

namespace wavekiln::driver {

class Device;

class Pipeline : public Object {
 public:
  Pipeline(const Device& device, const VkComputePipelineCreateInfo& info, native::CodeStore* cache);

  /// Several queues may call it at once.
  void dispatch(Execution& run, const Grid& grid);

 private:
  struct Variant {
    Variant(spirv::reader::Translation read, const ShaderSource& source, native::CodeStore* cache,
            bool checks);

    ImageSlots::States states;
    Program program;
    std::optional<Checker> checker;
  };

  Variant& variant_for(const Bindings& bindings);

  ShaderSource source_;
  bool checks_;
  ImageSlots images_;
  std::mutex mutex_;
  std::list<Variant> variants_;  ///< The last that was used comes first.
};
WK_HANDLE(VkPipeline, Pipeline);

}  // namespace wavekiln::driver
