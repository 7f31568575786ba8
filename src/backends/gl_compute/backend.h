// The back end of compute shaders, on OpenGL 4.3 and on OpenGL ES 3.1.
#pragma once

#include "gl/context.h"
#include "hal/backend.h"

namespace wavekiln::gl_compute {

std::unique_ptr<hal::Backend> make_backend(gl::Api api);

}  // namespace wavekiln::gl_compute
