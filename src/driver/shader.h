// One stage of a pipeline, and the variants of its code.
#pragma once

#include <list>
#include <mutex>

#include "driver/addresses.h"
#include "driver/image_slots.h"

namespace wavekiln::driver {

class Device;

/// All that a shader is compiled from. It needs none of the application's objects.
struct ShaderSource {
  ShaderSource(const Device& device, const VkPipelineShaderStageCreateInfo& stage,
               VkPipelineLayout layout);

  std::shared_ptr<const std::vector<std::uint32_t>> words;
  spirv::reader::Options options;
  SetLayouts layouts;
  bool robust = false;
  const AddressBook* addresses = nullptr;  ///< The device's.
};

/// Makes the module what is to run: with no reports, and guarded if it is to be `robust`. With
/// `leaves_loads`, `simd::lower` has to be given `Parameters::lengths_of_left_loads`.
Parameters prepare(spirv::reader::Translation& read, const SetLayouts& layouts, bool robust,
                   bool leaves_loads = false);

/// Code is specialised on a `State`, and on the states of the images and samplers that it reaches.
/// Each combination is compiled when it is first wanted. Several queues may ask at once.
template <class State, class Code>
class Variants {
 public:
  /// Reads the shader, so that its faults are found now.
  explicit Variants(ShaderSource source)
      : source_(std::move(source)),
        first_(spirv::reader::read(*source_.words, source_.options)),
        ports_(first_->ports),
        images_(*first_, source_.layouts) {
    if (reaches_images()) first_.reset();
  }

  [[nodiscard]] bool reaches_images() const { return !images_.empty(); }
  [[nodiscard]] const raster::StageInterface& ports() const { return ports_; }

  /// A new `Code` is made from a translation, the source, the state and `more`.
  template <class... More>
  Code& get(const State& state, const Bindings& bindings, const More&... more) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find_if(variants_, [&](const Variant& variant) {
      return variant.state == state && images_.have(variant.images, bindings);
    });
    if (found != variants_.end()) {
      variants_.splice(variants_.begin(), variants_, found);
      return found->code;
    }
    std::optional<spirv::reader::Translation> read = std::exchange(first_, std::nullopt);
    if (!read) {
      source_.options.bound_images = images_.states_in(bindings);
      read = spirv::reader::read(*source_.words, source_.options);
    }
    return variants_.emplace_front(std::move(*read), source_, state, more...).code;
  }

 private:
  struct Variant {
    template <class... More>
    Variant(spirv::reader::Translation read, const ShaderSource& source, const State& given,
            const More&... more)
        : state(given), images(read.images_used), code(std::move(read), source, state, more...) {}

    State state;
    ImageSlots::States images;
    Code code;
  };

  ShaderSource source_;
  std::optional<spirv::reader::Translation> first_;  ///< Until a variant has been made of it.
  raster::StageInterface ports_;
  ImageSlots images_;
  std::mutex mutex_;
  std::list<Variant> variants_;  ///< The last that was used comes first.
};

}  // namespace wavekiln::driver
