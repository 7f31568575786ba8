// Surfaces that nobody sees. WAVEKILN_FRAMES is the way to look at them.
#include <vector>

#include "driver/present/surface.h"
#include "support/host_memory.h"

namespace wavekiln::driver {
namespace {

class UnseenScreen : public Screen {
 public:
  std::byte* allocate(std::size_t bytes) override { return memory_.emplace_back(bytes).data(); }
  VkExtent2D show(const Picture& picture, const VkRect2D&) override { return picture.extent; }

 private:
  std::vector<HostMemory> memory_;
};

class Headless : public WindowSystem {
 public:
  [[nodiscard]] Traits traits() const override {
    return {.formats = surface_formats, .is_seen = false};
  }
  [[nodiscard]] std::unique_ptr<Screen> open_screen() const override {
    return std::make_unique<UnseenScreen>();
  }
};

}  // namespace

VkResult api::create_headless_surface_ext(VkInstance, const VkHeadlessSurfaceCreateInfoEXT*,
                                          const VkAllocationCallbacks*, VkSurfaceKHR* surface) {
  return create(surface, std::make_unique<Headless>());
}

}  // namespace wavekiln::driver
