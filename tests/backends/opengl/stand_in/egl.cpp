// The system's EGL, which this library links, with a driver that can be reset at will and that
// counts the shaders that it compiles.
#include <GLES3/gl32.h>
#include <dlfcn.h>

#include <atomic>
#include <string_view>

namespace {

std::atomic<bool> reset = false;
std::atomic<int> compiled = 0;

void* real_address(const char* name) {
  static void* const find = dlsym(dlopen("libEGL.so.1", RTLD_NOW), "eglGetProcAddress");
  return reinterpret_cast<void* (*)(const char*)>(find)(name);
}

GLenum reset_status() { return reset ? GL_UNKNOWN_CONTEXT_RESET : GL_NO_ERROR; }

void compile_shader(GLuint shader) {
  ++compiled;
  reinterpret_cast<PFNGLCOMPILESHADERPROC>(real_address("glCompileShader"))(shader);
}

}  // namespace

extern "C" {

// NOLINTNEXTLINE(readability-identifier-naming)
[[gnu::visibility("default")]] void* eglGetProcAddress(const char* name) {
  const std::string_view wanted = name;
  if (wanted.starts_with("glGetGraphicsResetStatus")) return reinterpret_cast<void*>(reset_status);
  if (wanted == "glCompileShader") return reinterpret_cast<void*>(compile_shader);
  return real_address(name);
}

[[gnu::visibility("default")]] void stand_in_report_reset(bool reported) { reset = reported; }
[[gnu::visibility("default")]] int stand_in_compiled_shaders() { return compiled; }
}
