// The webgl2 back end's contexts in a browser. Work runs at once, on the calling thread.
#include <emscripten/html5_webgl.h>

#include "gl/platform.h"
#include "support/error.h"

extern "C" {
int wavekiln_gl_create();
void wavekiln_gl_destroy(int handle);
int wavekiln_gl_make_current(int handle);
bool wavekiln_gl_is_lost(int handle);
}

namespace wavekiln::gl {
namespace {

// WEBGL_debug_renderer_info
constexpr GLenum unmasked_vendor = 0x9245;
constexpr GLenum unmasked_renderer = 0x9246;

/// The usual names are "WebKit" and "WebKit WebGL", from which software cannot be told.
const GLubyte* get_unmasked_string(GLenum name) {
  if (name == GL_VENDOR || name == GL_RENDERER) {
    const GLubyte* const words =
        glGetString(name == GL_VENDOR ? unmasked_vendor : unmasked_renderer);
    if (words != nullptr) return words;
    // A browser that withholds the extension raises an error, and Emscripten a second.
    glGetError();
    glGetError();
  }
  return glGetString(name);
}

void* find_function(const char* name) {
  if (std::string_view(name) == "glGetString") return reinterpret_cast<void*>(get_unmasked_string);
  return emscripten_webgl_get_proc_address(name);
}

class Canvas {
 public:
  Canvas() {
    if (handle == 0) fail(ErrorCode::unavailable, "the browser gives no WebGL 2 context");
  }
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;
  ~Canvas() { wavekiln_gl_destroy(handle); }

  const int handle = wavekiln_gl_create();
};

/// The page may draw with a context of its own, through the same OpenGL ES functions.
class Current {
 public:
  explicit Current(const Canvas& canvas) : before_(wavekiln_gl_make_current(canvas.handle)) {}
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current() { wavekiln_gl_make_current(before_); }

 private:
  int before_;
};

class BrowserContext final : public Context {
 public:
  BrowserContext() {
    const Current current(canvas_);
    load(Api::opengles, find_function);
  }

 private:
  /// WebGL reports a loss through `glGetError` only once, and then does nothing without complaint.
  void execute(const Work& work) override {
    if (wavekiln_gl_is_lost(canvas_.handle)) lose("the browser took it away");
    const Current current(canvas_);
    work();
  }

  Canvas canvas_;
};

}  // namespace

std::vector<Adapter> find_adapters() {
  return {[](Api api, Version version) -> std::unique_ptr<Context> {
    if (api != Api::opengles || version > Version{3, 0}) {
      fail(ErrorCode::unavailable, "a browser has only WebGL 2, which is OpenGL ES 3.0");
    }
    return std::make_unique<BrowserContext>();
  }};
}

}  // namespace wavekiln::gl
