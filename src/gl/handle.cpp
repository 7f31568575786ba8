// The calls that make and delete each kind of object.
#include "gl/handle.h"

namespace wavekiln::gl {
namespace {

GLuint create(const Functions& gl, Object kind) {
  GLuint name = 0;
  switch (kind) {
    case Object::buffer: gl.GenBuffers(1, &name); break;
    case Object::texture: gl.GenTextures(1, &name); break;
    case Object::framebuffer: gl.GenFramebuffers(1, &name); break;
    case Object::vertex_array: gl.GenVertexArrays(1, &name); break;
    case Object::query: gl.GenQueries(1, &name); break;
    case Object::program: return gl.CreateProgram();
    case Object::vertex_shader: return gl.CreateShader(GL_VERTEX_SHADER);
    case Object::fragment_shader: return gl.CreateShader(GL_FRAGMENT_SHADER);
    case Object::compute_shader: return gl.CreateShader(GL_COMPUTE_SHADER);
  }
  return name;
}

void destroy(const Functions& gl, Object kind, GLuint name) {
  switch (kind) {
    case Object::buffer: return gl.DeleteBuffers(1, &name);
    case Object::texture: return gl.DeleteTextures(1, &name);
    case Object::framebuffer: return gl.DeleteFramebuffers(1, &name);
    case Object::vertex_array: return gl.DeleteVertexArrays(1, &name);
    case Object::query: return gl.DeleteQueries(1, &name);
    case Object::program: return gl.DeleteProgram(name);
    case Object::vertex_shader:
    case Object::fragment_shader:
    case Object::compute_shader: return gl.DeleteShader(name);
  }
}

}  // namespace

Handle::Handle(Context& context, Object kind)
    : context_(&context), kind_(kind), name_(create(context.functions(), kind)) {}

Handle::~Handle() {
  if (name_ == 0) return;
  context_->post_cleanup(
      [&gl = context_->functions(), kind = kind_, name = name_] { destroy(gl, kind, name); });
}

}  // namespace wavekiln::gl
