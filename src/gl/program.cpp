// An entry of the cache is the binary's format, then the binary.
#include "gl/program.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/disk_cache.h"
#include "support/error.h"

namespace wavekiln::gl {
namespace {

GLint property(decltype(Functions::GetShaderiv) get, const Handle& object, GLenum name) {
  GLint value = 0;
  get(object.name(), name, &value);
  return value;
}

[[noreturn]] void refuse(Context& context, decltype(Functions::GetShaderInfoLog) get_log,
                         const Handle& object, std::string_view kernel) {
  context.check();  // Nothing compiles on a lost context.
  std::string log(2000, '\0');
  GLsizei length = 0;
  get_log(object.name(), static_cast<GLsizei>(log.size()), &length, log.data());
  log.resize(static_cast<std::size_t>(length));
  fail(ErrorCode::compile_failed, "{}: the driver of {} cannot compile the kernel: {}", kernel,
       context.driver().renderer, log);
}

void compile_and_link(Context& context, const Handle& program, std::span<const Shader> shaders,
                      std::string_view kernel) {
  const Functions& gl = context.functions();
  for (const auto& [stage, source] : shaders) {
    const Handle shader(context, stage);
    const char* const characters = source.data();
    const auto length = static_cast<GLint>(source.size());
    gl.ShaderSource(shader.name(), 1, &characters, &length);
    gl.CompileShader(shader.name());
    if (property(gl.GetShaderiv, shader, GL_COMPILE_STATUS) == GL_FALSE) {
      refuse(context, gl.GetShaderInfoLog, shader, kernel);
    }
    gl.AttachShader(program.name(), shader.name());
  }
  gl.LinkProgram(program.name());
  if (property(gl.GetProgramiv, program, GL_LINK_STATUS) == GL_FALSE) {
    refuse(context, gl.GetProgramInfoLog, program, kernel);
  }
}

std::vector<GLint> binary_formats(const Context& context) {
  const Functions& gl = context.functions();
  if (gl.ProgramBinary == nullptr) return {};
  std::vector<GLint> formats(
      static_cast<std::size_t>(context.integer(GL_NUM_PROGRAM_BINARY_FORMATS)));
  if (!formats.empty()) gl.GetIntegerv(GL_PROGRAM_BINARY_FORMATS, formats.data());
  return formats;
}

/// A driver may turn down any binary, even its own.
bool restore(const Functions& gl, const Handle& program, std::span<const GLint> formats,
             std::string_view entry) {
  GLint format = 0;
  if (entry.size() <= sizeof format) return false;
  std::memcpy(&format, entry.data(), sizeof format);
  entry.remove_prefix(sizeof format);
  if (std::ranges::find(formats, format) == formats.end()) return false;
  gl.ProgramBinary(program.name(), static_cast<GLenum>(format), entry.data(),
                   static_cast<GLsizei>(entry.size()));
  return property(gl.GetProgramiv, program, GL_LINK_STATUS) != GL_FALSE;
}

std::string entry_of(const Functions& gl, const Handle& program) {
  GLsizei length = property(gl.GetProgramiv, program, GL_PROGRAM_BINARY_LENGTH);
  if (length <= 0) return {};
  GLenum format = 0;
  std::string entry(sizeof format + static_cast<std::size_t>(length), '\0');
  gl.GetProgramBinary(program.name(), length, &length, &format, entry.data() + sizeof format);
  std::memcpy(entry.data(), &format, sizeof format);
  entry.resize(sizeof format + static_cast<std::size_t>(length));
  return entry;
}

}  // namespace

Handle link_program(Context& context, std::span<const Shader> shaders, std::string_view kernel) {
  const Functions& gl = context.functions();
  const Driver& driver = context.driver();
  const std::string sources = join(shaders, "\n", [](const Shader& one) { return one.source; });
  const CacheKey key({driver.vendor, driver.renderer, driver.release, sources});
  const std::string kept = load_cached(key).value_or("");

  Handle program;
  std::string made;
  context.run([&] {
    program = Handle(context, Object::program);
    const std::vector<GLint> formats = binary_formats(context);
    if (restore(gl, program, formats, kept)) return;
    if (!formats.empty()) {
      gl.ProgramParameteri(program.name(), GL_PROGRAM_BINARY_RETRIEVABLE_HINT, GL_TRUE);
    }
    compile_and_link(context, program, shaders, kernel);
    if (!formats.empty()) made = entry_of(gl, program);
  });
  if (!made.empty()) store_cached(key, made);
  return program;
}

}  // namespace wavekiln::gl
