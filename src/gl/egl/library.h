// EGL, loaded at run time, and the displays on which it can make contexts with no window.
#pragma once

#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <string_view>
#include <vector>

namespace wavekiln::gl {

// NOLINTBEGIN(readability-identifier-naming): the names are EGL's.
struct Egl {
  PFNEGLBINDAPIPROC BindAPI = nullptr;
  PFNEGLCHOOSECONFIGPROC ChooseConfig = nullptr;
  PFNEGLCREATECONTEXTPROC CreateContext = nullptr;
  PFNEGLDESTROYCONTEXTPROC DestroyContext = nullptr;
  PFNEGLGETDISPLAYPROC GetDisplay = nullptr;
  PFNEGLGETERRORPROC GetError = nullptr;
  PFNEGLGETPROCADDRESSPROC GetProcAddress = nullptr;
  PFNEGLINITIALIZEPROC Initialize = nullptr;
  PFNEGLMAKECURRENTPROC MakeCurrent = nullptr;
  PFNEGLQUERYSTRINGPROC QueryString = nullptr;
  PFNEGLRELEASETHREADPROC ReleaseThread = nullptr;
};
// NOLINTEND(readability-identifier-naming)

/// Throws `unavailable`. WAVEKILN_EGL names another file than the system's.
const Egl& load_egl();

/// Whether a list of extensions, which may be null, has this one.
bool lists(const char* extensions, std::string_view name);

/// A display for each device; failing that Mesa's surfaceless one, or else the default one. They
/// are initialised and stay so: EGL gives the application the very same ones, and counts no users.
std::vector<EGLDisplay> open_displays(const Egl& egl);

}  // namespace wavekiln::gl
