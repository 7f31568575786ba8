// The table of a context's functions. OpenGL ES's header serves desktop OpenGL too: what both have
// has the same signature and the same numbers.
#pragma once

#include <GLES3/gl32.h>

namespace wavekiln::gl {

// NOLINTBEGIN(readability-identifier-naming): the names are OpenGL's.
struct Functions {
#define WK_GL(name) decltype(&::gl##name) name = nullptr;
#define WK_GL_COMPUTE WK_GL
#include "gl/functions.def"
#undef WK_GL_COMPUTE
#undef WK_GL

  // Each of these is null unless the version or an extension brings it.
  GLenum(GL_APIENTRY* GetGraphicsResetStatus)() = nullptr;
  void(GL_APIENTRY* BufferStorage)(GLenum, GLsizeiptr, const void*, GLbitfield) = nullptr;
  void(GL_APIENTRY* BufferPageCommitment)(GLenum, GLintptr, GLsizeiptr, GLboolean) = nullptr;
  void(GL_APIENTRY* ClearBufferSubData)(GLenum, GLenum, GLintptr, GLsizeiptr, GLenum, GLenum,
                                        const void*) = nullptr;
  void(GL_APIENTRY* QueryCounter)(GLuint, GLenum) = nullptr;
  void(GL_APIENTRY* GetQueryObjectui64v)(GLuint, GLenum, GLuint64*) = nullptr;
  void(GL_APIENTRY* GetUnsignedBytei_v)(GLenum, GLuint, GLubyte*) = nullptr;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace wavekiln::gl
