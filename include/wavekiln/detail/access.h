// The library's way into the public handles.
#pragma once

namespace wavekiln::detail {

struct Access {
  static const auto& memory(const auto& buffer_or_tensor) { return buffer_or_tensor.memory_; }
  static const auto& definition(const auto& kernel) { return kernel.definition_; }
  static auto& state(const auto& device) { return *device.state_; }
  static const auto& shared_state(const auto& device) { return device.state_; }
  static const auto& value(const auto& holder) { return holder.value_; }
  static auto place(const auto& element) { return element.place_; }
};

}  // namespace wavekiln::detail
