// Drivers complain on stderr about devices that they cannot open, so those are never tried.
#include "gl/egl/library.h"

#include <fstream>
#include <set>
#include <string>

#include "support/format.h"
#include "support/shared_library.h"

namespace wavekiln::gl {
namespace {

Egl load() {
  const SharedLibrary library({.title = "EGL",
                               .names = {"libEGL.so.1", "libEGL.so", "libEGL.dll", "libEGL.dylib"},
                               .variable = "WAVEKILN_EGL",
                               .remedy = "install the GPU's driver, and libegl1 or its like"});
  Egl egl;
  library.bind(egl.BindAPI, "eglBindAPI");
  library.bind(egl.ChooseConfig, "eglChooseConfig");
  library.bind(egl.CreateContext, "eglCreateContext");
  library.bind(egl.DestroyContext, "eglDestroyContext");
  library.bind(egl.GetDisplay, "eglGetDisplay");
  library.bind(egl.GetError, "eglGetError");
  library.bind(egl.GetProcAddress, "eglGetProcAddress");
  library.bind(egl.Initialize, "eglInitialize");
  library.bind(egl.MakeCurrent, "eglMakeCurrent");
  library.bind(egl.QueryString, "eglQueryString");
  library.bind(egl.ReleaseThread, "eglReleaseThread");
  return egl;
}

template <class Function>
Function extension(const Egl& egl, const char* name) {
  return reinterpret_cast<Function>(egl.GetProcAddress(name));
}

/// Mesa lists every card, even one that a vendor's own driver has listed before it.
std::vector<EGLDeviceEXT> usable_devices(const Egl& egl) {
  const auto enumerate = extension<PFNEGLQUERYDEVICESEXTPROC>(egl, "eglQueryDevicesEXT");
  const auto ask = extension<PFNEGLQUERYDEVICESTRINGEXTPROC>(egl, "eglQueryDeviceStringEXT");
  EGLint count = 0;
  if (enumerate == nullptr || ask == nullptr || enumerate(0, nullptr, &count) == EGL_FALSE)
    return {};
  std::vector<EGLDeviceEXT> devices(static_cast<std::size_t>(count));
  if (count == 0 || enumerate(count, devices.data(), &count) == EGL_FALSE) return {};
  devices.resize(static_cast<std::size_t>(count));

  std::vector<EGLDeviceEXT> usable;
  std::set<std::string> cards;
  for (EGLDeviceEXT device : devices) {
    const char* const extensions = ask(device, EGL_EXTENSIONS);
    const auto file = [&](std::string_view needs, EGLint which) {
      return lists(extensions, needs) ? ask(device, which) : nullptr;
    };
    const char* const card = file("EGL_EXT_device_drm", EGL_DRM_DEVICE_FILE_EXT);
    if (card != nullptr && !cards.insert(card).second) continue;
    const char* node = file("EGL_EXT_device_drm_render_node", EGL_DRM_RENDER_NODE_FILE_EXT);
    if (node == nullptr) node = card;
    // NVIDIA's driver does without the node, which a container seldom has.
    if (node == nullptr || lists(extensions, "EGL_NV_device_cuda") || std::ifstream(node)) {
      usable.push_back(device);
    }
  }
  return usable;
}

}  // namespace

const Egl& load_egl() {
  static const Egl egl = load();
  return egl;
}

bool lists(const char* extensions, std::string_view name) {
  return extensions != nullptr &&
         text(" {} ", extensions).find(text(" {} ", name)) != std::string::npos;
}

std::vector<EGLDisplay> open_displays(const Egl& egl) {
  std::vector<EGLDisplay> displays;
  const auto open = [&](EGLDisplay display) {
    if (display != EGL_NO_DISPLAY && egl.Initialize(display, nullptr, nullptr) == EGL_TRUE) {
      displays.push_back(display);
    }
  };
  const char* const extensions = egl.QueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  const auto display_of =
      extension<PFNEGLGETPLATFORMDISPLAYEXTPROC>(egl, "eglGetPlatformDisplayEXT");
  if (lists(extensions, "EGL_EXT_platform_device")) {
    for (EGLDeviceEXT device : usable_devices(egl)) {
      open(display_of(EGL_PLATFORM_DEVICE_EXT, device, nullptr));
    }
  }
  if (displays.empty() && lists(extensions, "EGL_MESA_platform_surfaceless")) {
    open(display_of(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr));
  }
  if (displays.empty()) open(egl.GetDisplay(EGL_DEFAULT_DISPLAY));
  return displays;
}

}  // namespace wavekiln::gl
