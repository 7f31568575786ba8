// The entry point of opengles.
#include "backends/gl_compute/backend.h"

#include "backends/backends.h"

wavekiln::hal::Backend& wavekiln::backends::opengles() {
  // Never destroyed: a device may be opened from the destructor of a user's static object.
  static hal::Backend* const backend = gl_compute::make_backend(gl::Api::opengles).release();
  return *backend;
}
