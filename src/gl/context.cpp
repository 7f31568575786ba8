// Loads the functions, and turns the driver's error flags into errors.
#include "gl/context.h"

#include <type_traits>

#include "support/error.h"

namespace wavekiln::gl {
namespace {

constexpr GLenum context_lost_webgl = 0x9242;

std::string string_of(const GLubyte* characters) {
  return characters != nullptr ? reinterpret_cast<const char*>(characters) : "";
}

/// EGL may give an address for any name at all, so only the version and the extensions tell what
/// may be called.
void load_optional(Functions& gl, const Driver& driver,
                   const std::function<void*(const char*)>& find) {
  const auto offer = [&](auto& function, bool offered, const char* name) {
    if (function != nullptr || !offered) return;
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(find(name));
  };
  const bool desktop = driver.api == Api::opengl;
  offer(gl.GetGraphicsResetStatus, driver.version >= (desktop ? Version{4, 5} : Version{3, 2}),
        "glGetGraphicsResetStatus");
  offer(gl.GetGraphicsResetStatus, driver.has("GL_KHR_robustness"),
        desktop ? "glGetGraphicsResetStatus" : "glGetGraphicsResetStatusKHR");
  offer(gl.GetGraphicsResetStatus, driver.has("GL_ARB_robustness"), "glGetGraphicsResetStatusARB");
  offer(gl.GetGraphicsResetStatus, driver.has("GL_EXT_robustness"), "glGetGraphicsResetStatusEXT");
  offer(gl.BufferStorage, driver.has("GL_ARB_buffer_storage"), "glBufferStorage");
  offer(gl.BufferStorage, driver.has("GL_EXT_buffer_storage"), "glBufferStorageEXT");
  offer(gl.BufferPageCommitment, driver.has("GL_ARB_sparse_buffer"), "glBufferPageCommitmentARB");
  offer(gl.ClearBufferSubData, desktop, "glClearBufferSubData");
  const bool timers = desktop || driver.has("GL_EXT_disjoint_timer_query");
  offer(gl.QueryCounter, timers, desktop ? "glQueryCounter" : "glQueryCounterEXT");
  offer(gl.GetQueryObjectui64v, timers,
        desktop ? "glGetQueryObjectui64v" : "glGetQueryObjectui64vEXT");
  offer(gl.GetUnsignedBytei_v, driver.has("GL_EXT_memory_object"), "glGetUnsignedBytei_vEXT");
}

}  // namespace

std::string to_string(Api api, Version version) {
  return text("OpenGL {}{}.{}", api == Api::opengles ? "ES " : "", version.major, version.minor);
}

void Context::load(Api api, const std::function<void*(const char*)>& find) {
  Functions& gl = functions_;
#define WK_GL(name) gl.name = reinterpret_cast<decltype(gl.name)>(find("gl" #name));
#define WK_GL_COMPUTE WK_GL
#include "gl/functions.def"
#undef WK_GL_COMPUTE
#undef WK_GL
  if (gl.GetString == nullptr) {
    fail(ErrorCode::unavailable, "the driver gives no addresses for OpenGL's core functions");
  }
  driver_ = {.api = api,
             .version = {static_cast<int>(integer(GL_MAJOR_VERSION)),
                         static_cast<int>(integer(GL_MINOR_VERSION))},
             .vendor = string_of(gl.GetString(GL_VENDOR)),
             .renderer = string_of(gl.GetString(GL_RENDERER)),
             .release = string_of(gl.GetString(GL_VERSION))};
  for (auto i = static_cast<GLuint>(integer(GL_NUM_EXTENSIONS)); i-- > 0;) {
    driver_.extensions.insert(string_of(gl.GetStringi(GL_EXTENSIONS, i)));
  }
  load_optional(gl, driver_, find);
}

void Context::run(const Work& work) {
  require_alive();
  execute([&] {
    work();
    check();
  });
}

void Context::post(Work work) {
  require_alive();
  enqueue(std::move(work));
}

void Context::post_cleanup(Work work) noexcept {
  try {
    if (!lost_) enqueue(std::move(work));
  } catch (...) {  // NOLINT(bugprone-empty-catch): the object goes with the context.
  }
}

void Context::check() {
  const Functions& gl = functions_;
  const GLenum error = gl.GetError();
  // There is a flag for each kind of error, and a lost context may raise its own for ever.
  for (int i = 0; error != GL_NO_ERROR && i < 8 && gl.GetError() != GL_NO_ERROR;) ++i;
  const GLenum reset =
      gl.GetGraphicsResetStatus != nullptr ? gl.GetGraphicsResetStatus() : GL_NO_ERROR;
  if (reset == GL_GUILTY_CONTEXT_RESET) lose("a kernel faulted or ran for too long");
  if (reset != GL_NO_ERROR || error == GL_CONTEXT_LOST || error == context_lost_webgl) {
    lose("the driver reset it");
  }
  if (error == GL_OUT_OF_MEMORY) {
    fail(ErrorCode::out_of_memory, "{} is out of memory", driver_.renderer);
  }
  if (error != GL_NO_ERROR) {
    internal_error(text("{} reports the OpenGL error {:#06x}", driver_.renderer, error));
  }
}

std::int64_t Context::integer(GLenum name) const {
  GLint64 value = 0;
  functions_.GetInteger64v(name, &value);
  return value;
}

std::int64_t Context::integer(GLenum name, GLuint index) const {
  GLint value = 0;
  functions_.GetIntegeri_v(name, index, &value);
  return value;
}

void Context::lose(std::string_view why) {
  lost_ = true;
  fail(ErrorCode::device_lost, "the context on {} is lost: {}; open the device again",
       driver_.renderer, why);
}

void Context::require_alive() const {
  if (lost_) {
    fail(ErrorCode::device_lost, "the context on {} was lost earlier; open the device again",
         driver_.renderer);
  }
}

}  // namespace wavekiln::gl
