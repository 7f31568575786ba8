// Each context is current on a thread of its own for all its life. EGL's state belongs to a thread,
// so the application's stays as it was, even a context from GLX, beside which none of EGL's can be
// current. Nor does a launch pay for changing contexts, which makes a driver flush.
#include "gl/platform.h"

#include <array>

#include "gl/egl/library.h"
#include "gl/egl/worker.h"
#include "support/error.h"

namespace wavekiln::gl {
namespace {

/// The oldest version is asked for; a driver gives the newest that is compatible with it.
EGLContext create_context(const Egl& egl, EGLDisplay display, Api api, Version version) {
  const bool es = api == Api::opengles;
  if (egl.BindAPI(es ? EGL_OPENGL_ES_API : EGL_OPENGL_API) == EGL_FALSE) return EGL_NO_CONTEXT;
  const std::array wanted{EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE,
                          es ? EGL_OPENGL_ES3_BIT : EGL_OPENGL_BIT, EGL_NONE};
  EGLConfig config = nullptr;  // With none, EGL_KHR_no_config_context may still serve.
  EGLint count = 0;
  egl.ChooseConfig(display, wanted.data(), &config, 1, &count);
  const EGLint reset_strategy = es ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT
                                   : EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY;
  // Not every driver can tell of a reset; then the list ends before that.
  for (const EGLint last : {reset_strategy, EGL_NONE}) {
    const std::array attributes{
        EGL_CONTEXT_MAJOR_VERSION, version.major, EGL_CONTEXT_MINOR_VERSION, version.minor, last,
        EGL_LOSE_CONTEXT_ON_RESET, EGL_NONE};
    EGLContext context = egl.CreateContext(display, config, EGL_NO_CONTEXT, attributes.data());
    if (context != EGL_NO_CONTEXT) return context;
  }
  return EGL_NO_CONTEXT;
}

class EglContext final : public Context {
 public:
  EglContext(const Egl& egl, EGLDisplay display) : egl_(egl), display_(display) {}

  ~EglContext() override {
    [[maybe_unused]] const bool posted = worker_.post([this] {
      egl_.MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
      if (context_ != EGL_NO_CONTEXT) egl_.DestroyContext(display_, context_);
      egl_.ReleaseThread();
      context_ = EGL_NO_CONTEXT;
    });
  }

  void start(Api api, Version version) {
    execute([&] {
      // The application may have terminated the display since it was listed.
      if (egl_.Initialize(display_, nullptr, nullptr) == EGL_TRUE) {
        context_ = create_context(egl_, display_, api, version);
      }
      if (context_ == EGL_NO_CONTEXT ||
          egl_.MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) == EGL_FALSE) {
        fail(ErrorCode::unavailable, "EGL makes no {} context without a window: error {:#06x}",
             to_string(api, version), egl_.GetError());
      }
      load(api,
           [&](const char* name) { return reinterpret_cast<void*>(egl_.GetProcAddress(name)); });
    });
    Worker::stop_all_at_exit();
  }

 private:
  void execute(const Work& work) override { require(worker_.run(work)); }
  void enqueue(Work&& work) override { require(worker_.post(std::move(work))); }

  void require(bool taken) {
    if (!taken) lose("the process is exiting, or was made by fork()");
  }

  const Egl& egl_;
  EGLDisplay display_;
  EGLContext context_ = EGL_NO_CONTEXT;
  /// A driver may hold commands back until it is flushed.
  Worker worker_{[this] {
    if (context_ != EGL_NO_CONTEXT) functions().Flush();
  }};
};

}  // namespace

std::vector<Adapter> find_adapters() {
  const Egl& egl = load_egl();
  std::vector<EGLDisplay> displays;
  // Here even the error code of the application's last call stays as it was.
  const bool ran = Worker().run([&] {
    displays = open_displays(egl);
    egl.ReleaseThread();
  });
  if (!ran || displays.empty()) {
    fail(
        ErrorCode::unavailable,
        "EGL finds no device; install the GPU's driver, or Mesa's (libegl-mesa0, libgl1-mesa-dri)");
  }
  std::vector<Adapter> adapters;
  adapters.reserve(displays.size());
  for (EGLDisplay display : displays) {
    adapters.emplace_back([&egl, display](Api api, Version version) -> std::unique_ptr<Context> {
      auto context = std::make_unique<EglContext>(egl, display);
      context->start(api, version);
      return context;
    });
  }
  return adapters;
}

}  // namespace wavekiln::gl
