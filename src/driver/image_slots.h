// The descriptors of images and samplers that a shader reaches. A pipeline has a variant of its
// code for each combination of their states.
#pragma once

#include "driver/parameters.h"

namespace wavekiln::driver {

class ImageSlots {
 public:
  using States = spirv::reader::BoundImages;

  ImageSlots(const spirv::reader::Translation& read, const SetLayouts& layouts);
  ImageSlots() = default;

  [[nodiscard]] bool empty() const {
    return views_.empty() && samplers_.empty() && tables_.empty();
  }
  [[nodiscard]] States states_in(const Bindings& bindings) const;
  /// Whether `states_in` would give these. It allocates nothing.
  [[nodiscard]] bool have(const States& states, const Bindings& bindings) const;

 private:
  std::map<spirv::reader::DescriptorPlace, Slot> views_;
  std::map<spirv::reader::DescriptorPlace, Slot> samplers_;
  std::map<spirv::reader::DescriptorPlace, Slot> tables_;
};

}  // namespace wavekiln::driver
